"""What graph editors and PyTorch Geometric leave in their graphs."""

import json

import networkx as nx
import pytest
import torch
from torch_geometric import transforms
from torch_geometric.data import Batch, Data
from torch_geometric.utils import from_networkx

import gda_core as gda
from tests.reading import edges, labels, read, said, tags, zipped


def ring(at):
    graph = nx.cycle_graph(6)
    nx.set_node_attributes(graph, float(at % 2), "charge")
    nx.set_node_attributes(graph, dict(enumerate("CNCNCO")), "element")
    nx.set_edge_attributes(graph, 1.5 + at % 2, "weight")
    graph.graph["y"] = at % 2
    return graph


def drawn(tmp_path, properties):
    """Eight equal paths, whose nodes have `properties` of a number that runs through them all."""
    files = {}
    for at in range(8):
        graph = nx.path_graph(3)
        nx.set_node_attributes(graph, {n: properties(3 * at + n) | {"mass": 2.5} for n in graph})
        files[f"{at // 4}/{at}.graphml"] = "\n".join(nx.generate_graphml(graph))
    return read(tmp_path, "a.zip", zipped(files))


@pytest.mark.parametrize(
    ("properties", "notice"),
    [
        (lambda n: {"SUID": n * n, "selected": n > 5, "shared name": f"n{n}"}, "Cytoscape"),
        (lambda n: dict.fromkeys(("x", "y", "size", "r", "g", "b"), n * n), "Gephi"),
        (lambda n: {"db_id": n * n}, "names the nodes"),
        (lambda n: {"counter": 100 + 2 * n}, "names the nodes"),
    ],
)
def test_bookkeeping_is_no_feature(tmp_path, properties, notice):
    graphs = drawn(tmp_path, properties)
    assert (gda.inspect(graphs)["node_properties"], notice in said(graphs)) == (["mass"], True)


def test_positions_and_colours_of_the_users_own_are_features(tmp_path):
    graphs = drawn(tmp_path, lambda n: dict.fromkeys("xyrgb", n * n))
    assert set(graphs.node_values) == {*"xyrgb", "mass"}


@pytest.mark.parametrize("form", ["{}, {}", "[{} {}]", "({};{})", "tensor([{}, {}])", "c({},{})"])
def test_a_vector_in_a_cell(tmp_path, form):
    nodes = f'graph,node,feat\n1,a,"{form.format(0.5, -1)}"\n1,b,\n2,a,"{form.format(2, 0.25)}"'
    files = {"edges.csv": "graph,u,v,y\n1,a,b,0\n2,a,a,1", "nodes.csv": nodes}
    values = read(tmp_path, "a.zip", zipped(files)).node_values
    assert {n: v.tolist() for n, v in values.items()} == {
        "feat_1": [0.5, 0, 2],
        "feat_2": [-1, 0, 0.25],
    }


def test_yed_labels_and_a_default_without_a_name(tmp_path):
    node = """<node id="{}"><data key="d6"><y:ShapeNode><y:Fill color="#FC0"/>
    <y:NodeLabel>{}<y:LabelModel><y:Smart/></y:LabelModel>
    </y:NodeLabel></y:ShapeNode></data></node>"""
    text = f"""<graphml><key id="d6" for="node" yfiles.type="nodegraphics"/>
    <key id="mass" for="node"><default>2.5</default></key>
    <graph>{node.format("n0", "C")}{node.format("n1", "N")}</graph></graphml>"""
    graphs = read(tmp_path, "a.graphml", text, labelled=False)
    assert (tags(graphs, "label"), list(graphs.node_tags)) == (["C", "N"], ["label"])
    assert graphs.node_values["mass"].tolist() == [2.5, 2.5]


def test_cytoscape_json(tmp_path):
    files = {f"{at}.cyjs": json.dumps(nx.cytoscape_data(ring(at))) for at in range(2)}
    graphs, right = read(tmp_path, "a.zip", zipped(files)), gda.load([ring(0), ring(1)])
    assert (edges(graphs), labels(graphs)) == (edges(right), ["0", "1"])
    assert gda.inspect(graphs)["node_properties"] == ["element", "charge"]
    assert graphs.topology.weights.tolist() == right.topology.weights.tolist()
    bare = [{"data": {"id": "a"}}, {"data": {"id": "b"}}, {"data": {"source": "a", "target": "b"}}]
    assert edges(read(tmp_path, "a.json", json.dumps(bare), labelled=False)) == [[[0, 1]]]


def test_gml_weights_named_value(tmp_path):
    text = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 value 2.5 ] ]"
    assert read(tmp_path, "a.gml", text, labelled=False).topology.weights.tolist() == [2.5]


def test_pygs_converter_loses_nothing():
    direct = gda.load([ring(at) for at in range(4)])
    converted = [from_networkx(ring(at)) for at in range(4)]
    assert gda.load(converted).fingerprint == direct.fingerprint
    assert gda.load(Batch.from_data_list(converted)).fingerprint == direct.fingerprint


def test_what_a_data_carries_is_used_or_named():
    ends, pos = torch.tensor([[0, 1], [1, 0]]), torch.arange(6.0).view(3, 2)
    more = {"edge_attr": torch.ones(2, 4), "train_mask": torch.ones(3).bool(), "age": 40}
    data = [Data(edge_index=ends, z=torch.tensor([6, 7, 6]), pos=pos, y=y, **more) for y in (0, 1)]
    graphs = gda.load(data)
    assert (tags(graphs, "z"), list(graphs.node_values)) == (list("676676"), ["pos_1", "pos_2"])
    assert graphs.columns == {"age": ("40", "40")}
    assert list(graphs.edge_values) == [f"edge_attr_{at}" for at in (1, 2, 3, 4)]
    assert "not used: 'train_mask'" in said(graphs)
    assert not gda.load(data, leave_out="pos").node_values


@pytest.mark.parametrize(
    "transform",
    [
        transforms.ToSparseTensor(),
        transforms.ToSparseTensor(layout=torch.sparse_coo),
        transforms.ToDense(9),
        transforms.AddSelfLoops(),
        transforms.AddRandomWalkPE(2),
    ],
    ids=str,
)
def test_no_transform_loses_an_edge(transform):
    ends = from_networkx(nx.star_graph(3)).edge_index
    data = [Data(torch.rand(5, 2), ends, y=torch.tensor([y])) for y in (0, 1)]
    graphs = gda.load([transform(one) for one in data])
    assert (edges(graphs), graphs.topology.n_nodes) == ([[[0, 1], [0, 2], [0, 3]]] * 2, 10)


def test_the_faces_of_a_mesh_are_edges():
    mesh = Data(pos=torch.rand(3, 3), face=torch.tensor([[0], [1], [2]]))
    assert edges(gda.load([mesh] * 2, [0, 1])) == [[[0, 1], [0, 2], [1, 2]]] * 2


def test_pyg_targets():
    def classes(y, **options):
        data = [Data(num_nodes=2 + at % 2, y=y(at)) for at in range(24)]
        return gda.inspect(gda.load(data, **options))["classes"]

    measured = gda.load([Data(num_nodes=2, y=torch.tensor([at / 4])) for at in range(24)])
    assert measured.targets.tolist() == [at / 4 for at in range(24)]
    with pytest.raises(gda.GdaError, match="threshold"):
        classes(lambda at: torch.tensor([at / 4]), task="classes")
    assert classes(lambda at: torch.tensor([at / 4]), threshold=2) == {
        "below 2": 8,
        "2 or more": 16,
    }
    assert classes(lambda at: torch.eye(2)[at % 2][None]) == {"0": 12, "1": 12}
    two_tasks = classes(lambda at: torch.tensor([[at % 2, at % 3]]), label_column="label_2")
    assert two_tasks == {"0": 8, "1": 8, "2": 8}
    with pytest.raises(gda.GdaError, match="those of nodes"):
        classes(lambda at: torch.zeros(2 + at % 2))
    with pytest.raises(gda.GdaError, match="no file was given"):
        classes(lambda at: at % 2, sheet="A")
