"""Each column and file has a role, which is guessed only without a rival, and can be changed."""

import io

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gda_core as gda
from gda_core.data.graph_names import graph_names
from gda_core.data.loading import Ambiguous, ReadOptions, preview
from gda_core.data.readers.options import roles_in
from gda_core.errors import BadData, BadSetting
from tests.reading import CASES, labels, read, said, save, tags, zipped

EDGES = CASES / "row-counter/net_edges.csv"
COHORT = pd.read_csv(CASES / "row-counter/cohort.csv")
TRUTH = COHORT.sort_values("participant")["diagnosis"].tolist()
VECTORS = (CASES / "projector/vectors.tsv").read_text()
ANIMALS = (CASES / "projector/metadata.tsv").read_text().split()


def molecules(**columns):
    size = len(next(iter(columns.values())))
    smiles = ["C" * (at + 1) + "O" for at in range(size)]
    return pd.DataFrame({"smiles": smiles} | columns).to_csv(index=False)


def embeddings(**columns):
    values = np.random.default_rng(0).normal(size=(40, 3)).round(3)
    return pd.DataFrame(values, columns=["e0", "e1", "e2"]).assign(**columns)


@pytest.mark.parametrize("counter", ["No", "id", "graph_id", "Lfd. Nr."])
@pytest.mark.parametrize("ids", ["{}", "P{:03}"])
def test_a_row_counter_beside_the_ids_is_a_question(tmp_path, counter, ids):
    table = COHORT.rename(columns={"No": counter})
    table["participant"] = table["participant"].map(ids.format)
    file = save(tmp_path, "cohort.csv", table.to_csv(index=False))
    with pytest.raises(Ambiguous, match="--id-column") as caught:
        read(tmp_path, EDGES, labels_file=file)
    assert caught.value.candidates == (counter, "participant")
    graphs = read(tmp_path, EDGES, labels_file=file, id_column="participant")
    assert (labels(graphs), labels(graphs)[5]) == (TRUTH, "patient")
    assert graphs.reading.tables["labels"] == {
        counter: "unused",
        "participant": "id",
        "diagnosis": "label",
    }


def test_a_row_counter_is_no_id_in_file_names_either(tmp_path):
    files = {f"sub-{at:02}_dti.edgelist": "0 1\n" for at in range(1, 7)}
    files["cohort.csv"] = "No,participant,dx\n" + "".join(
        f"{row},sub-{at:02},{'ab'[at % 2]}\n" for row, at in enumerate([2, 4, 6, 1, 3, 5], 1)
    )
    with pytest.raises(Ambiguous, match="'No', 'participant'"):
        read(tmp_path, "a.zip", zipped(files))
    assert labels(read(tmp_path, "a.zip", id_column="participant")) == list("bababa")


@given(st.permutations(range(1, 13)), st.sampled_from(["No", "", "index"]), st.booleans())
def test_no_order_of_rows_or_columns_gives_a_wrong_label(tmp_path_factory, order, counter, flip):
    folder = tmp_path_factory.mktemp("join")
    table = pd.DataFrame({counter: range(1, 13), "who": order, "dx": ["abc"[n % 3] for n in order]})
    file = save(folder, "l.csv", table.iloc[:, :: -1 if flip else 1].to_csv(index=False))
    edges = "graph,u,v\n" + "".join(f"{at},a,b\n" for at in range(1, 13))
    try:
        graphs = read(folder, "e.csv", edges, labels_file=file, label_column="dx")
    except Ambiguous:
        assert list(order) != sorted(order)
        graphs = read(folder, "e.csv", labels_file=file, label_column="dx", id_column="who")
    assert labels(graphs) == ["abc"[n % 3] for n in range(1, 13)]


@pytest.mark.parametrize(
    ("metadata", "suffix"),
    [
        ("\n".join(ANIMALS), ""),
        ("word\tlabel\n" + "".join(f"w{at}\t{name}\n" for at, name in enumerate(ANIMALS)), ""),
        ("".join(f"{name} cell\n" for name in ANIMALS), " cell"),
        ("Cell type\n" + "".join(f"{name} cell, type 1\n" for name in ANIMALS), " cell, type 1"),
    ],
    ids=["bare", "columns", "spaces", "commas"],
)
def test_projectors_metadata_is_taken_in_order(tmp_path, metadata, suffix):
    file = save(tmp_path, "set/metadata.tsv", metadata)
    apart = read(tmp_path, "set/vectors.tsv", VECTORS, labels_file=file)
    assert (labels(apart), len(apart.node_values)) == ([name + suffix for name in ANIMALS], 6)
    assert read(tmp_path, "set").fingerprint == apart.fingerprint


@pytest.mark.parametrize("header", ["", "label\n", "cell type\n"])
def test_one_column_of_labels_with_spaces(tmp_path, header):
    right = ["T cell", "B cell", "NK"] * 20
    file = save(tmp_path, "l.csv", header + "\n".join(right))
    assert labels(read(tmp_path, "v.tsv", VECTORS, labels_file=file)) == right
    save(tmp_path, "l.csv", header + "\n".join(right[:-1]))
    with pytest.raises(BadData, match="59 rows for 60 graphs"):
        read(tmp_path, "v.tsv", labels_file=file)


def test_only_the_numbered_columns_are_features_until_the_user_adds_one(tmp_path):
    table = embeddings(batch=[1, 2, 3, 4] * 10, age=np.arange(40) + 0.5, label=list("ab") * 20)
    graphs = read(tmp_path, "a.csv", table.to_csv())
    assert list(graphs.node_values) == ["e0", "e1", "e2"]
    assert graphs.reading.columns("unused") == ["column 1", "batch", "age"]
    changed = read(tmp_path, "a.csv", roles={"Age": "feature", "e1": "unused", "batch": "group"})
    assert (list(changed.node_values), changed.group_column) == (["e0", "e2", "age"], "batch")


@pytest.mark.parametrize(
    ("label", "copy"),
    [(list("ab") * 20, [0, 1] * 20), (np.arange(1, 41) / 3, -np.log(np.arange(1, 41)))],
)
def test_a_copy_of_the_label_is_no_feature(tmp_path, label, copy):
    table = embeddings(code=copy, label=label).rename(columns={"e0": "a", "e1": "b", "e2": "c"})
    graphs = read(tmp_path, "a.csv", table.to_csv(index=False))
    assert (list(graphs.node_values), "'code' gives the label away" in said(graphs)) == (
        list("abc"),
        True,
    )
    assert "code" in read(tmp_path, "a.csv", roles="code=feature").node_values


@pytest.mark.parametrize(("index", "label"), [(False, "label"), (True, "species")])
def test_a_numbered_header_is_no_vector(tmp_path, index, label):
    table = embeddings().set_axis(range(3), axis=1).assign(**{label: list("ab") * 20})
    graphs = read(tmp_path, "a.csv", table.to_csv(index=index))
    assert (labels(graphs), list(graphs.node_values)) == (list("ab") * 20, ["0", "1", "2"])


def test_a_vector_of_another_length_costs_only_its_row(tmp_path):
    text = "label;vec\na;[1 2.5]\nb;[3 4]\nb;[5]\na;[6 7]\n"
    graphs = read(tmp_path, "a.csv", text)
    assert (graphs.node_values["vec_2"].tolist(), graphs.skipped[0].row) == ([2.5, 4, 7], 4)


@pytest.mark.parametrize("names", [("solvent_smiles", "solute_smiles"), ("solvent", "solute")])
def test_two_columns_of_molecules_are_a_question(tmp_path, names):
    table = pd.read_csv(CASES / "two-molecules/train.csv").set_axis([*names, "logS"], axis=1)
    seen = preview(save(tmp_path, "a.csv", table.to_csv(index=False)))
    assert (seen.option, set(seen.answers)) == ("smiles_column", set(names))
    graphs = read(tmp_path, "a.csv", roles={names[0]: "unused"}, label_column="logS")
    assert len(set(graphs.smiles)) == 25


def test_rows_to_predict_under_several_conditions_are_named(store):
    graphs = gda.load(CASES / "condition/new.csv", labelled=False)
    assert "3 rows repeat a molecule with another value of 'temperature_K'" in said(graphs)
    one = gda.load(CASES / "condition/train.csv", keep="temperature_K=278")
    assert (len(one), "repeat" in said(one)) == (30, False)


def test_a_qualifier_goes_only_with_its_own_value(tmp_path):
    path = CASES / "shared-qualifier/train.csv"
    assert not read(tmp_path, path, label_column="IC50 (lab B)").task.censored
    assert read(tmp_path, path, label_column="Value", task="number").bounds.sum() == 6
    save(tmp_path, "a.csv", path.read_text().replace("Value", "IC50 (lab A)"))
    with pytest.raises(Ambiguous, match=r"belong to any of 'IC50 .lab A.', 'IC50 .lab B.'"):
        read(tmp_path, "a.csv", label_column="IC50 (lab B)")
    for role, count in (("bound", 6), ("unused", 0)):
        graphs = read(tmp_path, "a.csv", label_column="IC50 (lab B)", roles={"Qualifier": role})
        assert graphs.bounds.sum() == count


@pytest.mark.parametrize("form", ["{} ± 0.1", "{}+/-0.1", "{} (0.1)", "{} µM", "{}±1 nM (n=3)"])
def test_a_number_with_its_error_or_unit_is_that_number(tmp_path, form):
    values = [at + 0.5 for at in range(1, 21)]
    graphs = read(tmp_path, "a.csv", molecules(IC50=list(map(form.format, values))))
    assert graphs.targets.tolist() == values


def test_units_in_the_cells_must_agree(tmp_path):
    with pytest.raises(BadData, match="mixes 'nM', 'uM'"):
        read(tmp_path, "a.csv", molecules(y=[f"{at}.5 {'nu'[at % 2]}M" for at in range(20)]))


@pytest.mark.parametrize("column", ["Type", "Endpoint", "Activity type"])
def test_kinds_of_measurement_are_treated_as_units_are(tmp_path, column):
    kinds = {column: ["IC50", "Ki", "EC50"] * 12, "Value": np.arange(36) + 1.5, "Unit": "nM"}
    options = {"label_column": "Value"}
    with pytest.raises(BadData, match=f"mixes 'IC50', 'Ki', 'EC50' .*--keep .{column}=IC50"):
        read(tmp_path, "a.csv", molecules(**kinds), keep="Unit=nM", **options)
    assert len(read(tmp_path, "a.csv", keep={column: "Ki"}, **options)) == 12
    assert len(read(tmp_path, "a.csv", keep={column: ["Ki", "IC50"]}, **options)) == 24


def test_whole_numbers_are_classes_a_number_or_a_question():
    def task(values, **options):
        return gda.load(np.ones((len(values), 2)), values, **options).task.kind

    assert task([*range(100)] * 3) == "classes"
    assert task([at * at for at in range(40)]) == "number"
    assert task([7 * at for at in range(101)] * 3) == "number"
    with pytest.raises(BadData, match=r"101 different whole numbers.*task='number'"):
        task([*range(101)] * 3)
    assert task([*range(101)] * 3, task="number") == "number"


WRITERS = {
    "graphml": nx.generate_graphml,
    "gml": nx.generate_gml,
    "gexf": nx.generate_gexf,
}


@pytest.mark.parametrize("format", WRITERS)
def test_codes_declared_as_text_are_categories_and_any_property_can_be_unused(tmp_path, format):
    files = {}
    for at in range(4):
        graph = nx.Graph([(0, 1, {"weight": 2.5}), (1, 2, {"weight": 0.5})])
        for node in graph:
            graph.nodes[node].update(
                region="10" if node else "20", size=10 * node, mass=f"{node}.5"
            )
        files[f"{'ab'[at // 2]}/{at}.{format}"] = "\n".join(WRITERS[format](graph))
    graphs = read(tmp_path, "a.zip", zipped(files))
    assert (labels(graphs), tags(graphs, "region")) == (list("aabb"), ["20", "10", "10"] * 4)
    assert list(graphs.node_values) == ["mass", "size"]
    assert graphs.topology.weights.tolist() == [2.5, 0.5] * 4
    assert preview(tmp_path / "a.zip").reading.tables == graphs.reading.tables
    fewer = read(tmp_path, "a.zip", roles="size=unused; weight=unused")
    assert (list(fewer.node_values), fewer.topology.weights) == (["mass"], None)


@pytest.mark.parametrize("space", ["gexf.net/1.3", "www.gexf.net/1.3", "www.gexf.net/1.1draft"])
def test_gexf_as_gephi_writes_it(tmp_path, space):
    text = f"""<?xml version='1.0' encoding='UTF-8'?>
    <gexf xmlns="http://{space}" xmlns:viz="http://{space}/viz"><graph defaultedgetype="directed">
    <attributes class="node"><attribute id="m" title="mass" type="double"><default>2</default>
    </attribute></attributes><nodes><node id="a"><viz:size value="9"/></node><node id="b">
    <attvalues><attvalue for="m" value="3"/></attvalues></node></nodes>
    <edges><edge id="0" source="a" target="b"/></edges></graph></gexf>"""
    graphs = read(tmp_path, "a.gexf", text, labelled=False)
    assert {name: own.tolist() for name, own in graphs.node_values.items()} == {"mass": [2, 3]}
    assert (graphs.node_tags, len(graphs.topology.edges)) == ({}, 1)
    with pytest.raises(BadData, match="entities"):
        read(tmp_path, "a.gexf", '<!DOCTYPE gexf [<!ENTITY e "x">]><gexf>&e;</gexf>')


def test_files_have_roles_too(tmp_path):
    files = {
        "set/links.csv": "graph,u,v\n1,a,b\n2,a,b\n",
        "set/march.csv": "graph,dx\n1,a\n2,b\n",
        "set/april.csv": "graph,dx\n1,b\n2,a\n",
        "set/atlas.csv": "net,region,mass\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n",
    }
    with pytest.raises(Ambiguous, match="holds the labels") as caught:
        read(tmp_path, "a.zip", zipped(files))
    assert "set/march.csv=labels" in caught.value.candidates
    roles = "april.csv=labels; atlas.csv=nodes; net=node-graph; region=node"
    graphs = read(tmp_path, "a.zip", roles=roles)
    assert (labels(graphs), graphs.node_values["mass"].tolist()) == (["b", "a"], [1, 2, 3, 4])
    assert list(graphs.reading.files.values()) == ["labels", "nodes", "graphs", "unused"]

    twins = {"a.csv": "smiles,y\nC,a\nN,b\n", "b.csv": "smiles,y\nO,a\nS,b\n"}
    for roles in ("b.csv=graphs; a.csv=unused", "a.csv=unused", "b.csv=graphs"):
        assert read(tmp_path, "b.zip", zipped(twins), roles=roles).smiles == ("O", "S")


def test_two_sheets_of_data_are_a_question(tmp_path):
    book = openpyxl.Workbook()
    for page, smiles in ((book.active, "CN"), (book.create_sheet("New"), "OS")):
        for row in [("smiles", "y"), *zip(smiles, "ab", strict=True)]:
            page.append(row)
    book.save(data := io.BytesIO())
    with pytest.raises(Ambiguous, match=r"'Sheet', 'New'.*--sheet"):
        read(tmp_path, "a.xlsx", data.getvalue())
    assert read(tmp_path, "a.xlsx", sheet="new").smiles == ("O", "S")


def test_subjects_with_several_networks(tmp_path):
    rows = [f"p{at // 2},s{at},a,b,{'xy'[at // 2 % 2]}" for at in range(24)]
    text = "\n".join(["subject,sample,u,v,label", *rows])
    with pytest.raises(Ambiguous, match=r"'sample', 'subject'.*--graph-column"):
        read(tmp_path, "e.csv", text.replace(",s1,", ",s2,"))
    assert read(tmp_path, "e.csv", text).group_column == "subject"
    assert read(tmp_path, "e.csv", roles="subject=unused").group_column == ""


def test_the_id_column_names_the_graphs(tmp_path):
    text = molecules(name=["m", "n"], code=["x7", "x8"], y=list("ab"))
    assert graph_names(read(tmp_path, "a.csv", text)) == ("m", "n")
    assert graph_names(read(tmp_path, "a.csv", id_column="code")) == ("x7", "x8")
    file = save(tmp_path, "l.csv", "lot,label\nx8,c\nx7,d\n")
    assert labels(
        read(tmp_path, "a.csv", id_column="code", labels_file=file, label_column="label")
    ) == ["d", "c"]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ("agee=unused", "no column or file 'agee'"),
        ("age=feature", "'age' cannot have the role 'feature'"),
        ("age=feture", "Did you mean 'feature'"),
        ("age", "NAME=ROLE"),
        ("age=label; y=label", "Only one column"),
        ("y=group", "No column of labels"),
        ("a.csv=unused", "No file is left"),
    ],
)
def test_a_role_that_cannot_hold_is_refused(tmp_path, roles, message):
    with pytest.raises((BadData, BadSetting), match=message):
        read(tmp_path, "a.csv", molecules(age=[1, 2, 3, 4], y=list("abab")), roles=roles)


@given(st.text("a;= \\,", min_size=1).map(str.strip).filter(bool))
def test_any_name_can_be_given_a_role(name):
    roles = {name: "unused", "z": "feature"}
    assert roles_in(ReadOptions(roles=roles).roles) == roles
