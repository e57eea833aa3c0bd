"""One network for each subject: edge lists, matrices, their weights and their table of labels."""

import gzip
import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch

from gda_core.data.convert import from_graphs
from gda_core.data.loading import ReadOptions
from gda_core.data.splits import SplitSettings, make_split
from gda_core.errors import BadData, BadSetting
from tests.reading import edges, labels, read, said, save, zipped

LABELS = {"participants.tsv": "participant_id\tgroup\nsub-02\tb\nsub-01\ta\nsub-03\ta\n"}
REGIONS = ["Insula L", "Insula R", "Pons", "Cuneus", "Vermis"]


def connected(seed):
    """A weighted star with one more edge. Its nodes first appear in their own order."""
    upper = np.zeros((5, 5))
    upper[0, 1:], upper[1, 2 + seed] = [0.5, 0.25, 2, 1], 0.75
    return upper + upper.T


MATRICES = [connected(seed) for seed in range(3)]


def saved(write, *arguments, **keywords):
    write(data := io.BytesIO(), *arguments, **keywords)
    return data.getvalue()


def frame(matrix, names=REGIONS):
    return pd.DataFrame(matrix, names, names)


def listed(matrix, **keywords):
    return "\n".join(nx.generate_edgelist(nx.Graph(matrix), **keywords))


def table(matrix, header, names=range(5)):
    rows = [f"{names[u]},{names[v]},{w}" for u, v, w in nx.Graph(matrix).edges(data="weight")]
    return "\n".join([header, *rows])


WRITERS = {
    "savetxt.txt": lambda m: saved(np.savetxt, m, header="made in March"),
    "plain.csv": lambda m: frame(m).to_csv(header=False, index=False),
    "names.csv": lambda m: frame(m).to_csv(),
    "names above.tsv": lambda m: frame(m).to_csv(index=False, sep="\t"),
    "names beside.csv": lambda m: frame(m).to_csv(header=False),
    "rows in another order.csv": lambda m: frame(m)[::-1].to_csv(),
    "counters.csv": lambda m: pd.DataFrame(m).to_csv(),
    "counter above.csv": lambda m: pd.DataFrame(m).to_csv(index=False),
    "atlas numbers.csv": lambda m: frame(m, [1001, 1002, 2001, 17, 5]).to_csv(),
    "r.txt": lambda m: frame(m, list("ABCDE")).to_csv(sep=" ", index_label=False, quoting=2),
    "german.csv": lambda m: "Matrix\n" + frame(m).to_csv(sep=";", decimal=","),
    "triangle.csv": lambda m: frame(np.tril(m)).to_csv(),
    "empty diagonal.csv": lambda m: frame(m + np.diag([np.nan] * 5)).to_csv(
        header=False, index=False
    ),
    "fisher.csv": lambda m: frame(m + np.diag([np.inf] * 5)).to_csv(),
    "book.xlsx": lambda m: saved(frame(m).to_excel),
    "array.npy": lambda m: saved(np.save, m),
    "packed.csv.gz": lambda m: gzip.compress(frame(m).to_csv().encode()),
    "networkx.edgelist": listed,
    "networkx.txt": listed,
    "weighted.edgelist": lambda m: "# a comment\n" + listed(m, data=["weight"]),
    "bare.csv": lambda m: listed(m, data=["weight"], delimiter=","),
    "gephi.csv": lambda m: table(m, "Source,Target,Weight"),
    "own header.csv": lambda m: table(m, "roi_a,roi_b,strength", REGIONS),
    "named nodes.csv": lambda m: table(m, "", REGIONS),
}


def assert_right(graphs):
    assert (labels(graphs), graphs.skipped) == (["a", "b", "a"], ())
    assert edges(graphs) == [np.argwhere(np.triu(matrix)).tolist() for matrix in MATRICES]
    assert graphs.topology.weights.tolist() == [0.5, 0.25, 2, 1, 0.75] * 3


@pytest.mark.parametrize("kind", WRITERS)
def test_every_way_to_save_a_network_gives_the_same_graphs(tmp_path, kind):
    files = {f"sub-0{at}_ses-1_{kind}": WRITERS[kind](m) for at, m in enumerate(MATRICES, 1)}
    assert_right(read(tmp_path, "a.zip", zipped(files | LABELS)))


@pytest.mark.parametrize("kind", ["savetxt.txt", "names.csv", "array.npy", "bare.csv", "gephi.csv"])
def test_one_such_file_can_be_predicted(tmp_path, kind):
    graphs = read(tmp_path, kind, WRITERS[kind](MATRICES[0]), labelled=False)
    assert graphs.topology.weights.tolist() == [0.5, 0.25, 2, 1, 0.75]


@pytest.mark.parametrize(
    "kind", [np.array, torch.tensor, scipy.sparse.coo_array, scipy.sparse.csr_matrix, frame]
)
def test_a_list_of_arrays(kind):
    assert_right(from_graphs(list(map(kind, MATRICES)), list("aba")))


@pytest.mark.parametrize("axis", [0, 2])
def test_a_stack_of_matrices(tmp_path, axis):
    file = save(tmp_path, "y.csv", "label\na\nb\na\n")
    assert_right(
        read(tmp_path, "x.npy", saved(np.save, np.stack(MATRICES, axis)), labels_file=file)
    )
    assert_right(from_graphs(np.stack(MATRICES), list("aba")))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (saved(np.savetxt, np.ones((30, 6))), "30 by 6, and an adjacency matrix is square"),
        ("0,1,1,1\n1,0,x,1\n1,1,0,1\n1,1,1,0", "line 2: 'x' is not a number"),
        ("0,1,1,1\n1,0,1\n1,1,0,1\n1,1,1,0", "line 2: 3 cells"),
        (saved(np.save, np.array([{}])), "Python objects"),
        ("", "is empty"),
    ],
    ids=lambda value: value[-12:] if isinstance(value, str) else "",
)
def test_a_bad_matrix_costs_only_itself_and_its_cause_is_named(tmp_path, content, reason):
    files = {f"{'aba'[at]}/{at}.txt": saved(np.savetxt, m) for at, m in enumerate(MATRICES)}
    (skip,) = read(tmp_path, "a.zip", zipped(files | {"b/bad.csv": content})).skipped
    assert "b/bad.csv" in skip.reason
    assert reason in skip.reason


def test_ids_are_found_inside_paths_and_never_by_chance(tmp_path):
    names = ["sub-001_ses-1", "sub-001_ses-2", "sub-002_ses-1", "sub-003_ses-2", "sub-025_ses-1"]
    for place in ("{}.edgelist", "{}/dti.edgelist"):
        files = {place.format(name): "0 1\n" for name in names}
        files["sites.csv"] = "SUB_ID,dx\n1,a\n2,b\n3,b\n"
        graphs = read(tmp_path, "a.zip", zipped(files))
        assert (labels(graphs), graphs.columns["SUB_ID"]) == (list("aabb"), tuple("1123"))
        assert f"'{place.format(names[-1])}' is not in sites.csv" in graphs.skipped[0].reason
        assert graphs.group_column == "SUB_ID"


@pytest.mark.parametrize("table", [True, False])
def test_the_files_of_one_subject_stay_in_one_fold(tmp_path, table):
    files = {
        f"{'all' if table else 'ab'[at % 2]}/sub-{at:02}_ses-{visit}.edgelist": "\n".join(
            f"{node} {node + 1}" for node in range(2 * at + visit)
        )
        for at in range(30)
        for visit in (1, 2)
    }
    rows = [f"sub-{at:02},{'ab'[at % 2]}" for at in range(30)]
    files |= {"participants.csv": "\n".join(["participant_id,dx", *rows])} if table else {}
    graphs = read(tmp_path, "a.zip", zipped(files))
    subjects = np.array([name.partition("sub-")[2][:2] for name in graphs.columns["file"]])
    for fold in range(3):
        split = make_split(graphs, SplitSettings(fold=fold))
        parts = [set(subjects[part]) for part in (split.train, split.validation, split.test)]
        assert all(parts)
        assert sum(map(len, parts)) == 30


def test_a_table_of_labels_is_known_by_its_content(tmp_path):
    files = {"ann.csv": "a,b\nb,c", "bo.csv": "a,b", "cy.csv": "c,d"}
    graphs = read(tmp_path, "a.zip", zipped(files | {"who.csv": "Person,Ill\nann,1\nbo,0\ncy,1"}))
    assert (labels(graphs), graphs.topology.edge_counts.tolist()) == (list("101"), [2, 1, 1])


def test_each_file_may_hold_its_own_label(tmp_path):
    files = {f"{at}.csv": f"subject,from,to,label\ns{at},1,2,{at % 2}\n" for at in range(4)}
    assert labels(read(tmp_path, "a.zip", zipped(files))) == list("0101")


def test_a_network_without_a_row_of_labels_is_named_with_the_file(tmp_path):
    file = save(tmp_path, "l.csv", "graph,label\ng1,a\ng3,b\n")
    graphs = read(tmp_path, "e.csv", "graph,u,v\ng1,a,b\ng2,a,b\ng3,a,b\n", labels_file=file)
    assert "The graph 'g2' is not in l.csv" in graphs.skipped[0].reason


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"negative": "drop"}, [0.25, 2]),
        ({"negative": "absolute"}, [0.25, 0.5, 2]),
        ({"negative": "absolute", "cut": 0.5}, [0.5, 2]),
        ({"cut": "0,5"}, [2]),
    ],
)
def test_signs_and_the_cut_keep_every_node(options, weights):
    matrix = np.array([[1, 0.25, -0.5, 0], [0.25, 1, 2, 0], [-0.5, 2, 1, 0], [0, 0, 0, 1]])
    for graph in (matrix, nx.Graph(matrix)):
        shape = from_graphs([graph], labelled=False, options=ReadOptions(**options)).topology
        assert (shape.weights.tolist(), shape.n_nodes) == (weights, 4)


def test_a_matrix_can_be_cut_into_plain_edges():
    graphs = from_graphs(MATRICES, list("aba"), options=ReadOptions(cut=1, weight_column="none"))
    assert (edges(graphs), graphs.topology.weights) == ([[[0, 3], [0, 4]]] * 3, None)
    with pytest.raises(BadData, match="--cut needs edge weights"):
        from_graphs([nx.path_graph(2)] * 2, [0, 1], options=ReadOptions(cut=1))
    with pytest.raises(BadSetting, match="0 or more"):
        ReadOptions(cut=-1)


@pytest.mark.parametrize("infinite", ["inf", "-Infinity", "1e999"])
def test_infinite_is_not_missing(tmp_path, infinite):
    text = f"graph,u,v,weight,y\n1,a,b,{infinite},0\n2,a,b,1,0\n3,a,b,1e20,0\n4,a,b,1,1\n"
    file = save(tmp_path, "n.csv", f"graph,node,mass\n2,a,{infinite}\n3,a,1\n4,a,2\n")
    graphs = read(tmp_path, "e.csv", text, nodes_file=file)
    assert [(s.row, "is infinite" in s.reason) for s in graphs.skipped] == [(2, True), (3, True)]
    assert "weights reach 1e+20 and are used as they are" in said(graphs)
    assert len(read(tmp_path, "e.csv", nodes_file=file, leave_out="mass")) == 3


def test_an_ogb_folder_numbers_the_nodes_of_each_graph_from_zero(tmp_path):
    parts = {"num-node-list": "2\n3", "num-edge-list": "1\n2", "graph-label": "0\n1"}
    parts |= {"edge": "0,1\n0,2\n1,2", "node-feat": "0.5\n1\n2\n3\n4"}
    for part, text in parts.items():
        save(tmp_path, f"set/raw/{part}.csv.gz", gzip.compress(text.encode()))
    graphs = read(tmp_path, "set")
    assert edges(graphs) == [[[0, 1]], [[0, 2], [1, 2]]]
    assert graphs.node_values["x"].tolist() == [0.5, 1, 2, 3, 4]
    save(tmp_path, "set/raw/edge.csv.gz", gzip.compress(b"0,1\n2,4\n3,4"))
    with pytest.raises(BadData, match=r"line 2 .* from 0 to 2"):
        read(tmp_path, "set")


def test_arrays_and_packed_copies_beside_a_table_are_not_its_graphs(tmp_path):
    text = b"graph,source,target\n1,a,b\n2,a,b\n"
    files = {"edges.csv": text, "edges.csv.gz": gzip.compress(text), "y.csv": "id,kind\n1,a\n2,b"}
    files |= {f"{at}.npy": saved(np.save, matrix) for at, matrix in enumerate(MATRICES)}
    assert labels(read(tmp_path, "a.zip", zipped(files))) == ["a", "b"]
