import gzip
import io

import numpy as np
import openpyxl
import pytest
from rdkit import Chem

from gda_core.data import molecules
from gda_core.data.cache import DataCache
from gda_core.data.loading import Ambiguous, ReadOptions, from_smiles, load, preview
from gda_core.errors import BadData, BadSetting
from tests.reading import labels, read, said, save, tags, zipped

CLEAN = "name,smiles,label\nété,CCO,1\nb,c1ccccc1,0\nc,CC(=O)O,1\nd,CCN,0\n"
SEMI = CLEAN.replace(",", ";")


def table(**columns):
    size = len(next(iter(columns.values())))
    rows = zip(["C" * (at + 1) for at in range(size)], *columns.values(), strict=True)
    return "\n".join([";".join(["smiles", *columns]), *(";".join(map(str, r)) for r in rows)])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SEMI.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "|"),
        CLEAN.replace("smiles,label", "SMILES ,Label"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("CCO", '"CCO" ').replace("é", "e\u0301"),
        CLEAN.replace("O,1\nd", "O,１\0\nd"),
        "My assay, March\nSource,ChEMBL\nRows,4\n\n" + CLEAN,
        "Results;;\n;;\n" + SEMI,
        "sep=;\n" + SEMI,
        "```csv\n" + CLEAN + "```\n",
        CLEAN.replace("c,CC(", "name,smiles,label\nc,CC("),
    ],
    ids=lambda _: "",
)
def test_a_table_as_people_save_it_equals_the_clean_one(tmp_path, content):
    graphs = read(tmp_path, "messy.csv", content)
    assert graphs.fingerprint == read(tmp_path, "clean.csv", CLEAN).fingerprint
    assert not graphs.skipped


@pytest.mark.parametrize("word", ["€", "™", "µM", "ÄÖÜ", "°C", "Müller"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32"])
def test_one_sign_is_enough_to_tell_the_encoding(tmp_path, word, encoding):
    graphs = read(tmp_path, "a.csv", CLEAN.replace("été", word).encode(encoding))
    assert graphs.columns["name"][0] == word


@pytest.mark.parametrize(("word", "encoding"), [("日本、薬", "shift_jis"), ("Ťažký", "cp1250")])
def test_any_other_encoding_can_be_named(tmp_path, word, encoding):
    content = CLEAN.replace("été", word).encode(encoding)
    for wrong in ("", "utf-8"):
        with pytest.raises(BadData, match="name its encoding with --encoding"):
            read(tmp_path, "a.csv", content, encoding=wrong)
    graphs = read(tmp_path, "a.csv", encoding=encoding)
    assert (graphs.columns["name"][0], graphs.reading.encodings) == (word, [encoding])
    with pytest.raises(BadSetting, match="no encoding"):
        read(tmp_path, "a.csv", encoding="base64")


@pytest.mark.parametrize("sign", "β×→Δ≥€")
def test_utf8_is_never_taken_for_a_code_page(tmp_path, sign):
    graphs = read(tmp_path, "a.csv", "smiles,y\n" + f"CCO,{sign}\nCCN,{sign}2\n" * 20)
    assert (graphs.classes, graphs.reading.encodings) == ((sign, f"{sign}2"), ["utf-8"])


def test_workbooks_and_gzip(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet("Data")
    for row in [["A title"], [], *(line.split(",") for line in CLEAN.split())]:
        page.append([float(cell) if cell.isdigit() else cell for cell in row])
    book.save(data := io.BytesIO())
    graphs, clean = read(tmp_path, "a.xlsx", data.getvalue()), read(tmp_path, "a.csv", CLEAN)
    assert graphs.fingerprint == clean.fingerprint
    assert graphs.rows.tolist() == [4, 5, 6, 7]
    assert (
        read(tmp_path, "a.csv.gz", gzip.compress(CLEAN.encode())).fingerprint == clean.fingerprint
    )
    with pytest.raises(BadData, match="'Sheet', 'Data'"):
        read(tmp_path, "a.xlsx", sheet="Other")


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.smi"])
@pytest.mark.parametrize(
    "typed", [["CCO", "CCN", "CCC"], ["C"], ["oops", "C1CC", "O", "[Na+].[Cl-]"]]
)
def test_a_bare_list_loses_no_row(tmp_path, name, typed):
    graphs = read(tmp_path, name, "\n".join(typed), labelled=False)
    assert [skip.cells["smiles"] for skip in graphs.skipped] + list(graphs.smiles) == typed
    guessed = preview(tmp_path / name).options.changed()
    assert read(tmp_path, name, labelled=False, **guessed).smiles == graphs.smiles


def test_rows_to_predict_keep_their_order_and_text(tmp_path):
    graphs = read(tmp_path, "a.csv", "id,smiles\n007,CCO\n\nb,C1CC\nc,c1ccccc1\n", labelled=False)
    assert graphs.columns == {"id": ("007", "c"), "smiles": ("CCO", "c1ccccc1")}
    assert (graphs.rows.tolist(), labels(graphs)) == ([2, 5], [None, None])
    (skip,) = graphs.skipped
    assert (skip.row, skip.cells) == (4, {"id": "b", "smiles": "C1CC"})
    assert "not valid SMILES" in skip.reason


def test_a_file_of_bad_rows_can_be_predicted_but_not_trained_on(tmp_path):
    graphs = read(tmp_path, "a.csv", "smiles,label\nxx,1\nC(,0\n", labelled=False)
    assert (len(graphs), [skip.row for skip in graphs.skipped]) == (0, [2, 3])
    with pytest.raises(BadData, match=r"no usable graph.*row 2"):
        read(tmp_path, "a.csv")


def test_a_bad_row_shifts_no_label_and_adds_no_class(tmp_path):
    text = 'smiles,label\nnot_a_smiles,z\nCCO,a\nCC,b,c\nCCC,\n"CCN,a\nCCCl,b\nCF,N/A\n'
    graphs = read(tmp_path, "a.csv", text)
    assert (graphs.smiles, labels(graphs), graphs.classes) == (
        ("CCO", "CCCl"),
        ["a", "b"],
        ("a", "b"),
    )
    assert [skip.row for skip in graphs.skipped] == [2, 4, 5, 6, 8]


@pytest.mark.parametrize("text", ["CCO ethanol", "CC O", "CCO²", "CC\tO", "CCО", "", "C" * 10_001])
def test_a_molecule_is_read_whole_or_not_at_all(text):
    graphs = from_smiles([text, "CCO |$;;R$|"])
    assert ([skip.row for skip in graphs.skipped], graphs.rows.tolist()) == ([1], [2])


@pytest.mark.parametrize(
    ("written", "classes", "counts"),
    [
        (["Active", "active ", "ACTIVE.", "Active", "non-toxic", "Non toxic"], 2, [4, 2]),
        (["1", "1.0", "1,0", "0", "0.00", "unknown", "?", "inf"], 2, [2, 3]),
        (["yes", "Y", "TRUE", "1", "no", "false", "-"], 2, [2, 4]),
        (["none", "mild", "severe", "NA"], 3, [1, 1, 1]),
        (["-", "+", "++", "+"], 3, [2, 1, 1]),
        (["10", "9", "−1", "-1"], 3, [2, 1, 1]),
    ],
)
def test_spellings_and_gaps_are_no_classes(tmp_path, written, classes, counts):
    graphs = read(tmp_path, "a.csv", table(label=written))
    assert (len(graphs.classes), graphs.class_counts.tolist()) == (classes, counts)
    assert len(graphs.skipped) == len(written) - sum(counts)


WEIGHTS = [100.5 + 7.3 * at for at in range(12)]


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"num": range(12), "p_np": "01" * 6}, "p_np"),
        ({"mw": WEIGHTS, "active": "01" * 6, "set": ["train", "test"] * 6}, "active"),
        ({"series": "abc" * 4, "Label": "xy" * 6}, "Label"),
        ({"target": ["EGFR"] * 12, "hit": "01" * 6}, "hit"),
        ({"activity": ["CI", "CM", "CA"] * 4, "HIV_active": "011" * 4}, None),
        ({"target": ["EGFR", "ABL"] * 6, "hit": "011" * 4}, None),
        ({"pIC50": WEIGHTS, "batch": "AB" * 6}, None),
    ],
)
def test_the_label_is_guessed_only_without_a_rival(tmp_path, columns, chosen):
    seen = preview(save(tmp_path, "a.csv", table(**columns)))
    assert (seen.options.label_column or None) == chosen
    if chosen:
        assert labels(read(tmp_path, "a.csv")) == list(columns[chosen])
        return
    with pytest.raises(Ambiguous, match="--label-column") as caught:
        read(tmp_path, "a.csv")
    assert caught.value.candidates == seen.label_candidates == tuple(columns)
    assert seen.question == str(caught.value)
    assert not read(tmp_path, "a.csv", labelled=False).classes


def test_a_measurement_is_a_number_until_a_threshold_cuts_it(tmp_path):
    values = [f"{value:.1f}".replace(".", ",") for value in WEIGHTS]
    numbers = read(tmp_path, "a.csv", table(ic50=[*values, ">100", ">1000"]))
    assert numbers.targets.tolist() == pytest.approx([*np.round(WEIGHTS, 1), 100, 1000])
    assert numbers.bounds.tolist() == [0] * 12 + [1, 1]
    with pytest.raises(BadData, match=r"--threshold; its median is 140.65"):
        read(tmp_path, "a.csv", task="classes")
    graphs = read(tmp_path, "a.csv", threshold="115,1")
    assert labels(graphs) == ["below 115.1"] * 2 + ["115.1 or more"] * 11
    assert "'>100'" in graphs.skipped[0].reason
    with pytest.raises(BadData, match="another --threshold"):
        read(tmp_path, "a.csv", threshold=0)


def test_the_column_decides_what_a_comma_means(tmp_path):
    grouped = read(tmp_path, "a.csv", table(y=["1,200", "3.5", "2,000.5"]), threshold=1000)
    assert grouped.labels.tolist() == [1, 0, 1]
    unclear = read(tmp_path, "a.csv", table(y=["1,200", "7,250"]), threshold=5)
    assert "'1,200' was read as 1.2" in said(unclear)


def test_a_preview_shows_a_table_whose_columns_must_be_named(tmp_path):
    seen = preview(save(tmp_path, "a.csv", "net,left,right\nx,1,2\nx,2,3\n"))
    assert seen.tables["graphs"].cells(0) == {"net": "x", "left": "1", "right": "2"}
    assert "--source-column" in seen.question


def test_smi_files(tmp_path):
    graphs = read(tmp_path, "a.smi", "# mine\nCCO ethyl alcohol 1\nCCN amine 0\nC1C bad 0\n")
    assert (graphs.columns["name"], labels(graphs)) == (("ethyl alcohol", "amine"), ["1", "0"])
    assert graphs.skipped[0].row == 4
    files = {"toxic/a.smi": "CCO\nCCN", "safe/a.smi": "O\nC"}
    assert labels(read(tmp_path, "a.zip", zipped(files))) == ["safe"] * 2 + ["toxic"] * 2


def test_sd_files(tmp_path):
    def record(smiles, label):
        block = Chem.MolToMolBlock(Chem.AddHs(Chem.MolFromSmiles(smiles)))
        return f"{block}> <Class>  (1)\n{label}\n\n$$$$\n"

    first = record("CCO", "a")
    short = record("CC", "b").replace("  8  7  0", "  8  6  0")
    graphs = read(tmp_path, "a.sdf", first + short + "junk\n$$$$\n\n" + record("CN", "b"))
    assert (graphs.smiles, labels(graphs)) == (("CCO", "CN"), ["a", "b"])
    assert [skip.row for skip in graphs.skipped][:1] == [first.count("\n") + 1]
    assert len(graphs.skipped) == 2


def codes(group):
    return np.column_stack([tags.codes for tags in group.values()]).tolist()


def test_features_are_those_of_ogb():
    ethanol, benzene = from_smiles(["CCO"]), from_smiles(["c1ccccc1"])
    assert codes(ethanol.node_tags)[0] == [5, 0, 4, 5, 3, 0, 2, 0, 0]
    assert codes(ethanol.edge_tags) == [[0, 0, 0]] * 2
    assert codes(benzene.node_tags) == [[5, 0, 3, 5, 1, 0, 1, 1, 1]] * 6
    assert codes(benzene.edge_tags) == [[3, 0, 1]] * 6
    assert [len(t.values) for t in ethanol.node_tags.values()] == [119, 5, 12, 12, 10, 6, 6, 2, 2]
    assert [len(t.values) for t in ethanol.edge_tags.values()] == [5, 6, 2]


def test_bond_features_stay_with_their_bonds():
    graphs = from_smiles(["xx", "C1=CC(C#N)CC1", "O=C1CCC=1"])
    for at, smiles in enumerate(graphs.smiles):
        molecule, bonds = Chem.MolFromSmiles(smiles), graphs.edge_tags["bond"]
        own = bonds.codes[graphs.topology.edge_slice(at)]
        for (u, v), code in zip(graphs.topology.local_edges(at).tolist(), own, strict=True):
            assert (
                bonds.values[code] == molecule.GetBondBetweenAtoms(u, v).GetBondType().name.lower()
            )


def test_salts_stay_whole():
    graphs = from_smiles(["C", "O", "[Na+].[Cl-]", "*"])
    assert tags(graphs, "element") == ["C", "O", "Na", "Cl", "other"]
    assert graphs.topology.edges.shape == (0, 2)
    assert "kept whole: 1 molecule" in said(graphs)


def test_scaffolds_and_fingerprints():
    chiral = "C1CC[C@H]2CCNC[C@@H]2C1"
    assert molecules.scaffolds(["CCO", "Cc1ccccc1"]) == ["", "c1ccccc1"]
    assert "@" in molecules.scaffolds([chiral])[0]
    assert "@" not in molecules.scaffolds([chiral], chirality=False)[0]
    one, same, other = molecules.morgan_fingerprints(["CCO", "OCC", "CCN"])
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_chembl_joins_its_labels(tmp_path):
    graphs = load("chembl", ReadOptions(threshold="5.5"), cache=DataCache(tmp_path))
    assert (len(graphs), graphs.skipped) == (1017, ())
    assert (graphs.columns["name"][0], graphs.columns["Act"][0]) == ("1520012", "5.48")
    assert labels(graphs)[0] == "below 5.5"


def test_moleculenet_files_by_path(benchmark_data, tmp_path):
    cache = DataCache(tmp_path)
    graphs = load(next(benchmark_data.rglob("BBBP.csv")), cache=cache)
    assert (len(graphs), len(graphs.skipped), graphs.skipped[0].row) == (2039, 11, 61)
    with pytest.raises(Ambiguous, match="'activity', 'HIV_active'"):
        load(next(benchmark_data.rglob("HIV.csv")), cache=cache)


@pytest.mark.parametrize("header", ["", "Nr;Struktur;Wirkung\n"])
def test_columns_are_found_by_their_content(tmp_path, header):
    graphs = read(tmp_path, "a.csv", header + "a;CCO;ja\nb;CCN;nein\nc;C;ja\nd;CN;nein\n")
    assert (graphs.smiles, labels(graphs)) == (("CCO", "CCN", "C", "CN"), ["ja", "nein"] * 2)
