import json

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gda_core.data.convert import from_graphs
from gda_core.data.examples import example
from gda_core.data.loading import ReadOptions, preview
from gda_core.data.readers.options import FORMATS
from gda_core.errors import BadData
from tests.reading import edges, labels, read, said, save, tags, zipped

EDGES = "Graph ID;From;To;Weight\ng1;ann;bo;0,5\ng2;1;2;1\ng1;bo;ann;1,5\ng1;cy;;\ng2;2.0;3;2\n"
LABELS = "graph,class,site\ng2,b,x\nG1,a,y\ng3,a,x\ng9,b,x\n"
NODES = "graph,node,Type,size\ng1,ann,1,1.5\ng1,bo,2,\ng1,cy,1,3\ng3,solo,2,4\n"
WRITERS = {
    "graphml": lambda graph: "\n".join(nx.generate_graphml(graph)),
    "gml": lambda graph: "\n".join(nx.generate_gml(graph)),
    "json": lambda graph: json.dumps(nx.node_link_data(graph, edges="edges")),
}


@pytest.mark.parametrize("format", FORMATS)
def test_each_example_loads_and_follows_its_rule(tmp_path, format):
    made = example(format)
    graphs = read(tmp_path, made.file_name, made.data)
    assert (graphs.class_counts.tolist(), graphs.skipped) == ([24, 24], ())
    if graphs.smiles:
        from rdkit import Chem

        acid = Chem.MolFromSmarts("C(=O)[OH]")
        holds = [Chem.MolFromSmiles(text).HasSubstructMatch(acid) for text in graphs.smiles]
    elif graphs.is_vectors:
        holds = [row.split(b",")[-1] == b"b" for row in made.data.split()[1:]]
    else:
        holds = [not nx.is_forest(nx.Graph(own)) for own in edges(graphs)]
    assert holds == [label in ("acid", "cycle", "b") for label in labels(graphs)]
    seen = preview(tmp_path / made.file_name)
    assert (seen.format, seen.question) == (format, "")
    assert (
        read(tmp_path, made.file_name, **seen.options.changed()).fingerprint == graphs.fingerprint
    )


def test_a_node_id_with_an_exponent_is_the_same_node(tmp_path):
    rows = "g,1e+05,2,a\ng,100000,3.0E+00,a\ng,3,2,a\nh,1E5,100000,b\n"
    graphs = read(tmp_path, "e.csv", "graph,source,target,label\n" + rows)
    assert edges(graphs) == [[[0, 1], [0, 2], [1, 2]], [[0, 1]]]


def test_a_node_id_in_wide_digits_is_the_same_node(tmp_path):
    rows = "g,１２,2,a\ng,12,３,a\ng,3,2,a\nh,1,2,b\n"
    graphs = read(tmp_path, "e.csv", "graph,source,target,label\n" + rows)
    assert edges(graphs) == [[[0, 1], [0, 2], [1, 2]], [[0, 1]]]


@pytest.mark.parametrize(("node", "gap"), [("1", "inf"), ("1", "#DIV/0!"), ("Ann", "#REF!")])
def test_a_failed_cell_is_no_node(tmp_path, node, gap):
    rows = f"g,{node},2,a\ng,2,{gap},a\nh,{node},2,b\n"
    graphs = read(tmp_path, "e.csv", "graph,source,target,label\n" + rows)
    assert graphs.topology.node_counts.tolist() == [2, 2]
    assert "1 row named one node only, and gave no edge." in graphs.notices


def test_an_edge_table_with_labels_and_nodes_beside_it(tmp_path):
    further = {"labels_file": save(tmp_path, "l.csv", LABELS)}
    further["nodes_file"] = save(tmp_path, "n.csv", NODES)
    graphs = read(tmp_path, "e.csv", EDGES, **further)
    assert (graphs.columns["Graph ID"], labels(graphs)) == (("g1", "g2", "g3"), ["a", "b", "a"])
    assert (graphs.topology.node_counts.tolist(), graphs.columns["site"]) == (
        [3, 3, 1],
        tuple("yxx"),
    )
    assert edges(graphs) == [[[0, 1]], [[0, 1], [1, 2]], []]
    assert graphs.topology.weights.tolist() == [1, 1, 2]
    assert tags(graphs, "type") == ["1", "2", "1", *["(missing)"] * 3, "2"]
    assert graphs.node_values["size"].tolist() == [1.5, 0, 3, 0, 0, 0, 4]
    for notice in ("their mean", "lacks 3 nodes", "0 for 4 nodes", "1 row could not be matched"):
        assert notice in said(graphs)
    packed = zipped({"edges.csv": EDGES, "labels.csv": LABELS, "nodes.csv": NODES})
    assert read(tmp_path, "all.zip", packed).fingerprint == graphs.fingerprint


def test_a_changed_labels_file_is_read_again(tmp_path):
    file = save(tmp_path, "l.csv", "graph,label\ng1,a\ng2,b\n")
    assert labels(read(tmp_path, "e.csv", EDGES, labels_file=file)) == ["a", "b"]
    save(tmp_path, "l.csv", "graph,label\ng1,b\ng2,a\n")
    assert labels(read(tmp_path, "e.csv", labels_file=file)) == ["b", "a"]


def test_a_row_counter_is_not_taken_for_the_ids(tmp_path):
    file = save(tmp_path, "l.csv", ",graph_id,label\n0,2,c\n1,0,a\n2,1,b\n")
    graphs = read(tmp_path, "e.csv", ",graph,u,v\n0,0,1,2\n1,1,1,2\n2,2,1,2\n", labels_file=file)
    assert labels(graphs) == ["a", "b", "c"]


def test_positions_count_from_zero_or_from_one_but_never_in_part(tmp_path):
    graphs = '{"nodes": [1]}\n' * 3
    for ids in ("201", "312"):
        file = save(tmp_path, "l.csv", "id,label\n{},c\n{},a\n{},b\n".format(*ids))
        assert labels(read(tmp_path, "g.jsonl", graphs, labels_file=file)) == list("abc")
    file = save(tmp_path, "l.csv", "id,label\n3,a\n2,b\n4,a\n")
    with pytest.raises(BadData, match="names these graphs"):
        read(tmp_path, "g.jsonl", labels_file=file)


def test_faults_in_an_edge_table_cost_only_their_graph(tmp_path):
    rows = [
        "1,a,b,1,x",
        "1,b,c,1,",
        "2,a,b,1,y",
        "3,a,b,-1,y",
        "4,a,b,1,x",
        "4,b,c,1,y",
        ",a,b,1,x",
    ]
    graphs = read(tmp_path, "e.csv", "\n".join(["graph,source,target,weight,label", *rows]))
    assert (labels(graphs), graphs.topology.weights) == (["x", "y"], None)
    reasons = {skip.row: skip.reason for skip in graphs.skipped}
    assert list(reasons) == [5, 6, 8]
    assert "'-1'" in reasons[5]
    assert "two values" in reasons[6]
    assert len(read(tmp_path, "e.csv", weight_column="none")) == 3


def test_one_edge_list_to_predict_needs_no_graph_column(tmp_path):
    graphs = read(tmp_path, "e.txt", "source target\n1 2\n2 3\n", labelled=False)
    assert edges(graphs) == [[[0, 1], [1, 2]]]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=12), st.booleans())
def test_every_format_gives_the_simple_graph_that_networkx_does(tmp_path_factory, arcs, directed):
    graph = (nx.MultiDiGraph if directed else nx.MultiGraph)()
    graph.add_nodes_from((n, {"kind": "aé"[n % 2], "size": n / 2}) for n in range(6))
    graph.add_edges_from(arcs)
    expected = sorted(sorted(pair) for pair in nx.Graph(graph).edges if pair[0] != pair[1])
    folder = tmp_path_factory.mktemp("formats")
    found = [read(folder, f"g.{end}", write(graph), False) for end, write in WRITERS.items()]
    for graphs in [*found, from_graphs([graph], labelled=False)]:
        assert edges(graphs) == [expected]
        assert tags(graphs, "kind") == list("aéaéaé")
        assert graphs.node_values["size"].tolist() == [0, 0.5, 1, 1.5, 2, 2.5]
        assert ("Directions are ignored" in said(graphs)) >= directed


def test_a_zip_takes_labels_from_a_table_or_from_folders(tmp_path):
    files = {"a/g10.graphml": WRITERS["graphml"](nx.path_graph(3))}
    files |= {"a/g2.gml": WRITERS["gml"](nx.path_graph(2)), "b/g3.graphml": "<graphml><gr"}
    files |= {"b/g4.graphml": WRITERS["graphml"](nx.empty_graph(1))}
    graphs = read(tmp_path, "a.zip", zipped(files))
    assert (labels(graphs), graphs.topology.node_counts.tolist()) == (["a", "a", "b"], [2, 3, 1])
    assert "b/g3.graphml, line 1" in graphs.skipped[0].reason
    files["labels.csv"] = "graph,label\ng4,x\ng10.graphml,y\ng2,x\n"
    assert labels(read(tmp_path, "a.zip", zipped(files))) == ["x", "y", "x"]


def test_graphml_defaults_and_faults(tmp_path):
    text = """<graphml><key id="k" for="node" attr.name="Color"><default>red</default></key>
    <graph id="one"><node id="a"/><node id="b"><data key="k">blue</data></node></graph>
    <graph id="stray"><node id="a"/><edge source="a" target="z"/></graph>
    <graph id="nested"><node id="a"><graph><node id="b"/></graph></node></graph>
    <graph id="empty"/></graphml>"""
    graphs = read(tmp_path, "a.graphml", text, labelled=False)
    assert tags(graphs, "color") == ["red", "blue"]
    assert [(s.row, s.cells["id"]) for s in graphs.skipped] == [
        (3, "stray"),
        (4, "nested"),
        (5, "empty"),
    ]


@pytest.mark.parametrize(
    ("own", "ids", "links"),
    [
        ({"label": "x"}, [2, 0, 1], {"edges": [{"source": 2, "target": 0}]}),
        ({"label": "x"}, [2, 0, 1], {"links": [{"source": 2, "target": 0}]}),
        ({"label": "x"}, ["a", "b", "c"], {"links": [{"source": 0, "target": 1}]}),
        ([["label", "x"]], [2, 0, 1], {"links": [{"source": 0, "target": 1}]}),
        ({"label": "x"}, [[0, 0], [0, 1], 1], {"links": [{"source": [0, 0], "target": [0, 1]}]}),
    ],
)
def test_node_link_of_every_networkx(tmp_path, own, ids, links):
    graph = {"graph": own, "nodes": [{"id": name, "x": [1, 2]} for name in ids]} | links
    graphs = read(tmp_path, "a.json", json.dumps({"graphs": [graph]}), labelled=False)
    assert (edges(graphs), labels(graphs)) == ([[[0, 1]]], ["x"])
    assert list(graphs.node_values) == ["x_1", "x_2"]


def test_a_broken_json_line_is_one_skipped_row(tmp_path):
    text = '{"nodes": [1], "label": 0}\n\n{"nodes": [\n7\n{"Nodes": [1], "Label": 1}\n'
    graphs = read(tmp_path, "a.jsonl", text)
    assert (graphs.rows.tolist(), [skip.row for skip in graphs.skipped]) == ([1, 5], [3, 4])


def test_a_property_keeps_its_kind_in_a_file_of_one_graph(tmp_path):
    nodes = [{"id": n, "label": n, "charge": n} for n in range(2)]
    graphs = read(tmp_path, "a.json", json.dumps({"nodes": nodes}), labelled=False)
    assert (list(graphs.node_tags), list(graphs.node_values)) == (["label"], ["charge"])


def test_dgcnn(tmp_path):
    text = "3\n2 0\n7 1 1 0.5\n8 1 0 1.5\n1 2\n7 0 2.5\n1 2\n7 1 4 0\n"
    graphs = read(tmp_path, "a.zip", zipped({"set/a.txt": text, "README.txt": "Hello"}))
    assert (edges(graphs), tags(graphs, "tag")) == ([[[0, 1]], []], ["7", "8", "7"])
    assert graphs.node_values["attribute"].tolist() == [0.5, 1.5, 2.5]
    assert "Line 8" in graphs.skipped[0].reason
    for count, message in (("4", "cut short"), ("2", "goes on at line 7")):
        with pytest.raises(BadData, match=message):
            read(tmp_path, "a.txt", count + text[1:])


def test_pyg_graphs():
    import torch
    from torch_geometric.data import Data

    arcs, x = torch.tensor([[0, 1], [1, 0]]), torch.tensor([[0.5, 1], [2, 3]])
    data = [Data(x, arcs, y=torch.tensor([5])), Data(x, arcs + 1, y=torch.tensor(5))]
    data += [Data(x[:1], y=7.0), Data(x * torch.nan, arcs, y=7)]
    graphs = from_graphs(data, options=ReadOptions(max_skipped=1))
    assert (labels(graphs), edges(graphs)) == (["5", "7"], [[[0, 1]], []])
    assert graphs.node_values["x_1"].tolist() == [0.5, 2, 0.5]
    assert [skip.row for skip in graphs.skipped] == [2, 4]
    coded = from_graphs([Data(torch.tensor([3, 4]), arcs)] * 2, torch.tensor([1, 0]))
    assert (tags(coded, "x"), labels(coded)) == (list("3434"), ["1", "0"])


@pytest.mark.parametrize(
    ("graphs", "given_labels", "message"),
    [
        ([nx.path_graph(2)] * 2, None, "Pass `labels`"),
        ([nx.path_graph(2)] * 2, [1], "1 labels for 2 graphs"),
        ([nx.path_graph(2), "CCO"], [0, 1], "not: Graph, str"),
        ([], None, "no usable graph"),
    ],
)
def test_unusable_lists_of_graphs(graphs, given_labels, message):
    with pytest.raises(BadData, match=message):
        from_graphs(graphs, given_labels)


def test_na_is_a_gap_among_numbered_nodes_and_a_node_among_named_ones(tmp_path):
    numbered = read(tmp_path, "e.csv", "source,target\n1,2\n3,NA\n", labelled=False)
    named = read(tmp_path, "e.csv", "source,target\nEU,US\nUS,NA\n", labelled=False)
    assert (edges(numbered), edges(named)) == ([[[0, 1]]], [[[0, 1], [1, 2]]])
