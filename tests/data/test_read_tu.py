import numpy as np
import pytest

from gda_core.data.cache import DataCache
from gda_core.data.loading import load
from gda_core.errors import BadData
from gda_core.runs.reading_report import features_text
from tests.reading import edges, labels, read, said, save, tags, zipped

TRIANGLE = [[0, 1], [0, 2], [1, 2]]
TOY = {
    "A": "1, 2\n2, 3\n3, 1\n4, 5\n",
    "graph_indicator": "1\n1\n1\n2\n2\n",
    "graph_labels": "-1\n1\n",
}


def toy(folder, **parts):
    for part, text in (TOY | parts).items():
        save(folder, f"set/TOY_{part}.txt", text)
    return read(folder, "set")


@pytest.mark.parametrize(
    "change",
    [str.rstrip, lambda t: t.replace("\n", "\r\n"), lambda t: t + "\n\n \n", "\ufeff".__add__],
)
def test_line_ends_do_not_matter(tmp_path, change):
    changed = toy(tmp_path / "a", **{part: change(text) for part, text in TOY.items()})
    assert changed.fingerprint == toy(tmp_path / "b").fingerprint
    assert edges(changed) == [TRIANGLE, [[0, 1]]]


@pytest.mark.parametrize(
    ("arcs", "line", "cause"),
    [
        ("1, 2\n\n3, 4\n", 3, "joins graph 1 to graph 2"),
        ("0, 1\n", 1, "no node 0"),
        ("1, 2\n5, 6\n", 2, "no node 6"),
    ],
)
def test_bad_numbering_names_file_line_and_rule(tmp_path, arcs, line, cause):
    with pytest.raises(BadData, match=rf"TOY_A.txt, line {line} .*{cause}.*numbered from 1"):
        toy(tmp_path, A=arcs)


def test_numbering_that_restarts(tmp_path):
    assert "restart" in said(toy(tmp_path, A="1, 2\n2, 3\n1, 2\n"))
    many = {"graph_indicator": "1\n1\n2\n2\n3\n3\n4\n4\n", "graph_labels": "0\n1\n0\n1\n"}
    with pytest.raises(BadData, match=r"TOY_A.txt, line 2 .*restart"):
        toy(tmp_path, A="1, 2\n" * 4, **many)


@pytest.mark.parametrize("pair", [("-1", "1"), ("2", "1"), ("0", "10"), ("inactive", "active")])
def test_labels_stay_the_users_own(tmp_path, pair):
    graphs = toy(tmp_path, graph_labels="\n".join(pair))
    assert labels(graphs) == list(pair)
    assert len(graphs.classes) == 2


@pytest.mark.parametrize(
    ("arcs", "notice"),
    [
        (
            "1,2\n2,1\n2,3\n3,2\n1,3\n3,1\n",
            "6 listed edges into 3 undirected edges (3 stood in both",
        ),
        ("1,2\n2,3\n3,1\n" * 2, "(3 repeats)"),
        ("1,2\n2,3\n3,1\n2,2\n", "1 self-loop"),
        ("1,2\n2,1\n2,3\n3,1\n", "2 edges that ran one way"),
    ],
)
def test_a_triangle_has_three_edges_however_it_is_listed(tmp_path, arcs, notice):
    graphs = toy(tmp_path, A=arcs)
    assert edges(graphs) == [TRIANGLE, []]
    assert notice in said(graphs)


def test_node_files(tmp_path):
    assert "degrees" in features_text(toy(tmp_path))
    graphs = toy(
        tmp_path,
        node_labels="0, 7\n1, 7\n0, 8\n2, 7\n0, 7\n",
        node_attributes="0.5\n1\n2\n3\n-4e0\n",
        edge_labels="0\n0\n0\n1\n",
    )
    assert tags(graphs, "label_1") == list("01020")
    assert tags(graphs, "label_2") == list("77877")
    assert graphs.node_values["attribute"].tolist() == [0.5, 1, 2, 3, -4]
    assert graphs.notices == ("The edge labels are not used.",)
    assert not read(tmp_path, "set", leave_out="Label").node_tags
    with pytest.raises(BadData, match="no property 'colour'"):
        read(tmp_path, "set", leave_out="colour")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"graph_labels": "1\n"}, "1 lines for 2 graphs"),
        ({"node_labels": "1\n2\n"}, "2 lines for 5 nodes"),
        ({"node_attributes": "1\n2\nnan\n4\n5\n"}, "line 3 .*finite"),
        ({"A": "1, 2\n2\n"}, "line 2 .*2 number"),
        ({"graph_indicator": "0\n0\n0\n1\n1\n"}, "line 1 .*from 1"),
        ({"graph_indicator": "1\n1\n1\n2\n9999999\n"}, "1,000,000 graphs"),
    ],
)
def test_files_that_disagree_are_refused(tmp_path, parts, message):
    with pytest.raises(BadData, match=message):
        toy(tmp_path, **parts)


def test_nodes_need_not_be_sorted_by_graph(tmp_path):
    graphs = toy(tmp_path, A="1,3\n", graph_indicator="2\n1\n2\n", node_labels="7\n8\n9\n")
    assert edges(graphs) == [[], [[0, 1]]]
    assert tags(graphs, "label") == ["8", "7", "9"]


def test_a_zip_of_any_name_and_depth_and_one_file_of_a_folder(tmp_path):
    files = {f"my set/TOY_{part}.txt": text for part, text in TOY.items()}
    files |= {f"__MACOSX/my set/._TOY_{part}.txt": "\0\5" for part in TOY} | {".DS_Store": "\0"}
    graphs, plain = read(tmp_path, "upload (1).zip", zipped(files)), toy(tmp_path)
    assert (graphs.name, graphs.fingerprint, graphs.notices) == (
        "TOY",
        plain.fingerprint,
        plain.notices,
    )
    assert read(tmp_path, "set/TOY_A.txt").fingerprint == plain.fingerprint


def test_mutag_equals_what_pyg_reads(tmp_path, monkeypatch):
    from torch_geometric.io import read_tu_data

    from gda_core.data.catalog import BUILT_IN

    monkeypatch.delenv("GDA_DATA", raising=False)
    cache = DataCache(tmp_path)
    graphs = load("mutag", cache=cache)
    data, slices, _ = read_tu_data(str(BUILT_IN["MUTAG"].find(cache)), "MUTAG")
    assert np.array_equal(graphs.labels, data.y)
    assert np.array_equal(graphs.node_tags["label"].codes, data.x.argmax(dim=1))
    theirs = np.split(data.edge_index.numpy().T, slices["edge_index"][1:-1].numpy())
    assert edges(graphs) == [arcs[arcs[:, 0] < arcs[:, 1]].tolist() for arcs in theirs]


@pytest.mark.parametrize(
    ("name", "counts", "mean_edges"),
    [("PROTEINS", [663, 450], 72.82), ("IMDB-MULTI", [500] * 3, 65.94), ("DD", [691, 487], 715.66)],
)
def test_benchmarks_have_their_published_counts(benchmark_data, tmp_path, name, counts, mean_edges):
    graphs = load(name, cache=DataCache(tmp_path))
    assert graphs.class_counts.tolist() == counts
    assert graphs.topology.edge_counts.mean() == pytest.approx(mean_edges, abs=0.005)
    assert not graphs.node_values


def test_proteins_by_path_keeps_its_attribute(benchmark_data, tmp_path):
    path = next(benchmark_data.rglob("PROTEINS.zip"))
    assert list(load(path, cache=DataCache(tmp_path)).node_values) == ["attribute"]
    assert "only the 3 node labels" in said(load("proteins", cache=DataCache(tmp_path)))
