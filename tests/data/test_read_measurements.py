"""Chemists' exports: bounds, units, chosen rows, wrappers and blemished SD files."""

import datetime
import io
import re

import openpyxl
import pytest
from rdkit import Chem

from gda_core.errors import BadData, BadSetting
from tests.reading import labels, read, said, save

LOW, HIGH = "below 10", "10 or more"
ASSAYS = """smiles,Standard Type,Standard Relation,Standard Value,Standard Units,pIC50
C,IC50,'=',1,nM,9
CC,IC50,'>',50,nM,7.3
CCC,Ki,'=',2,nM,8.7
CCCC,IC50,'=',3,µM,5.5
CO,IC50,'=',30,uM,4.5
CN,IC50,'=',4,,8.4
"""
VALUE = {"label_column": "Standard Value", "threshold": "10"}


@pytest.mark.parametrize(
    ("sign", "classes"),
    [
        ("<", [LOW, LOW, None]),
        ("<=", [LOW, None, None]),
        ("≤ ", [LOW, None, None]),
        (">", [None, HIGH, HIGH]),
        (">= ", [None, HIGH, HIGH]),
        ("=", [LOW, HIGH, HIGH]),
        ("~", [LOW, HIGH, HIGH]),
    ],
)
@pytest.mark.parametrize("between", ["", ";"])
def test_only_a_bound_that_leaves_the_class_open_is_skipped(tmp_path, sign, classes, between):
    rows = [f"C;{sign}{between}{value}" for value in ("9,5", "10", "11")]
    rows += [f"N;{between}1", f"O;{between}99"]
    text = "\n".join([f"smiles;{'Ki qualifier;' if between else ''}Ki (nM)", *rows])
    graphs = read(tmp_path, "a.csv", text, label_column="Ki (nM)", threshold=10)
    found = dict(zip(graphs.rows.tolist(), labels(graphs), strict=True))
    assert [found.get(line) for line in (2, 3, 4)] == classes
    assert all("either side of 10" in skip.reason for skip in graphs.skipped)


def test_each_value_takes_its_own_qualifier(tmp_path):
    text = "smiles,Ki op,Ki,IC50 relation,IC50\nC,>,5,=,5\nN,=,5,>,5\nO,=,50,=,50\nS,=,1,=,1"
    for column, line in (("Ki", 2), ("IC50", 3)):
        graphs = read(tmp_path, "a.csv", text, label_column=column, threshold=10)
        assert [skip.row for skip in graphs.skipped] == [line]


def test_a_logarithm_takes_no_bound_of_another_column(tmp_path):
    graphs = read(tmp_path, "a.csv", ASSAYS, label_column="pIC50", threshold=8)
    assert (len(graphs), "were not applied to 'pIC50'" in said(graphs)) == (6, True)
    exact = read(tmp_path, "a.csv", label_column="pIC50", threshold=8, keep="Standard Relation==")
    assert exact.smiles == ("C", "CCC", "CCCC", "CO", "CN")


def test_units_are_never_put_on_one_scale(tmp_path):
    with pytest.raises(BadData, match=r"mixes 'nM', 'µM' .*--keep .Standard Units=nM"):
        read(tmp_path, "a.csv", ASSAYS, **VALUE)
    with pytest.raises(BadData, match=r"mixes 'IC50', 'Ki' .*--keep .Standard Type=IC50"):
        read(tmp_path, "a.csv", keep="Standard Units=nM", **VALUE)
    both = "standard_units=nM; Standard Units=; Standard Type=IC50; Standard Type=Ki"
    graphs = read(tmp_path, "a.csv", keep=both, **VALUE)
    assert (labels(graphs), graphs.skipped[0].reason) == (
        [LOW, HIGH, LOW],
        "No unit in 'Standard Units'.",
    )
    assert read(tmp_path, "a.csv", keep="Standard Units=uM", **VALUE).smiles == ("CCCC", "CO")


def test_rows_are_kept_by_their_values(tmp_path):
    keep = {"Standard Units": "nM", "Standard Type": ["IC50", "EC50"]}
    graphs = read(tmp_path, "a.csv", ASSAYS, keep=keep, **VALUE)
    assert (graphs.smiles, graphs.rows.tolist(), graphs.skipped) == (("C", "CC"), [2, 3], ())
    assert "Kept the 2 of 6" in said(graphs)
    for keep, message in [("Standard Type=Kd", "holds 'IC50', 'Ki'"), ("Kind=a", "no column")]:
        with pytest.raises(BadData, match=message):
            read(tmp_path, "a.csv", keep=keep, **VALUE)
    with pytest.raises(BadSetting, match="COLUMN=VALUE"):
        read(tmp_path, "a.csv", keep="nM")


def test_rows_of_edges_and_of_labels_are_kept_too(tmp_path):
    text = "graph,u,v,band\n1,a,b,alpha\n1,b,c,beta\n2,a,b,alpha\n2,a,c,alpha\n3,a,b,beta\n"
    file = save(tmp_path, "l.csv", "graph,visit,label\n1,1,a\n1,2,b\n2,1,a\n2,2,a\n3,2,b\n")
    graphs = read(tmp_path, "e.csv", text, labels_file=file, keep="band=alpha; visit=2")
    assert (labels(graphs), graphs.topology.edge_counts.tolist()) == (["b", "a"], [1, 2])
    assert not graphs.skipped


def test_a_table_inside_a_wrapper(tmp_path):
    above = ["<datawarrior-fileinfo>", '<version="3.3">', "</datawarrior-fileinfo>"]
    above += ["<explanation>", "Made in March, by us", "</explanation>", *['<a="b\tc">'] * 80]
    below = ["<hitlist data>", "name", "</hitlist data>", *['<axis="x,y">'] * 300]
    text = "\n".join([*above, "Smiles\tlabel", "CCO\ta", "CCN\tb", *below])
    for name in ("a.dwar", "a.txt", "a.csv"):
        graphs = read(tmp_path, name, text)
        assert (graphs.smiles, graphs.rows.tolist(), graphs.skipped) == (
            ("CCO", "CCN"),
            [88, 89],
            (),
        )
        assert "lines 87 to 89" in said(graphs)


@pytest.mark.parametrize(
    "text",
    [
        "ZINC01\tCCO\nZINC02\tc1ccccc1\n",
        "ZINC01 CCO\nZINC02 c1ccccc1\n",
        "name smiles\nZINC01 CCO\nZINC02 c1ccccc1\n",
        "ethyl alcohol CCO\nZINC02 c1ccccc1\n",
    ],
)
def test_the_smiles_need_not_come_first(tmp_path, text):
    graphs = read(tmp_path, "a.smi", text, labelled=False)
    assert (graphs.smiles, graphs.columns["name"][1]) == (("CCO", "c1ccccc1"), "ZINC02")


MOLECULES = ("C[C@H](N)C(=O)[O-]", "[13CH3]/C=C/Cl", "C" * 120)
RECORDS = "".join(
    f"m{at}{Chem.MolToMolBlock(Chem.MolFromSmiles(text))}> <label>\n{at % 2}\n\n$$$$\n"
    for at, text in enumerate(MOLECULES)
)
BLEMISHES = {
    "no end": ("M  END\n", ""),
    "one space in the end": ("M  END", "M END"),
    "a gap before the end": ("M  END", "\nM  END"),
    "no version": (" V2000", ""),
    "a small version": ("V2000", "v2000"),
    "a shifted version": ("999 V2000", "999  V2000"),
    "decimal commas": (r"(\d)\.(\d{4})", r"\1,\2"),
    "single spaces": (" +", " "),
    "tabs": (r"(?<=\d) +", "\t"),
    "trimmed lines": ("(?m)^ +", ""),
    "short atom lines": (r"(?m)(?<=[A-Za-z]) +0(  0)+$", ""),
    "capitals": ("Cl", "CL"),
    "a loose charge": (r"M  CHG +1 +6 +-1", "M  CHG 1 6 -1"),
}


@pytest.mark.parametrize("blemish", BLEMISHES)
def test_a_blemish_in_every_record_changes_no_molecule(tmp_path, blemish):
    text, changes = re.subn(*BLEMISHES[blemish], RECORDS)
    graphs = read(tmp_path, "a.sdf", text)
    assert changes
    assert (graphs.smiles, labels(graphs)) == (tuple(map(Chem.CanonSmiles, MOLECULES)), list("010"))


@pytest.mark.parametrize(
    ("right", "wrong", "reason"),
    [
        ("  6  5  0", "  7  5  0", r"Line 11 .* should be an atom"),
        ("  6  5  0", "  6  4  0", r"Line 15 .* should be M  END"),
        ("  2  3  1", "  2  9  1", r"Line 12 .* two atoms from 1 to 6"),
    ],
)
def test_a_record_in_doubt_is_skipped_with_its_line(tmp_path, right, wrong, reason):
    (skip,) = read(tmp_path, "a.sdf", RECORDS.replace(right, wrong, 1)).skipped
    assert re.search(reason, skip.reason)


def test_columns_to_predict_stay_as_they_were_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["# ID", "smiles", "made", "read", "lot", "sign"])
    book.active.append(
        [1, "CCO", datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30), 7, "+"]
    )
    book.active["A2"].number_format, book.active["E2"].number_format = "00000", '"L-"000'
    book.save(data := io.BytesIO())
    assert read(tmp_path, "a.xlsx", data.getvalue(), labelled=False).columns == {
        "# ID": ("00001",),
        "smiles": ("CCO",),
        "made": ("2024-03-01",),
        "read": ("2024-03-01 09:30:00",),
        "lot": ("L-007",),
        "sign": ("+",),
    }


@pytest.mark.parametrize(
    ("name", "text", "empty"),
    [
        ("a.csv", 'smiles\nC\n""\nN\n\n\n', [3]),
        ("a.txt", "C\nO\n\n\nN\n", [3, 4]),
        ("a.smi", "# mine\n\nC\nO\n\n# more\nN\n", [5]),
        ("a.csv", "smiles\n\nC\n\nN\n\n", []),
    ],
)
def test_a_blank_line_in_one_column_is_a_row_unless_all_are_spaced(tmp_path, name, text, empty):
    assert [skip.row for skip in read(tmp_path, name, text, labelled=False).skipped] == empty
