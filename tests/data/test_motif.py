import networkx as nx
import numpy as np
import pytest

from gda_core.data import motif

BASES = {
    "wheel": nx.wheel_graph,
    "tree": lambda width: nx.balanced_tree(2, max(1, int(np.log2(width)) - 1)),
    "ladder": nx.ladder_graph,
    "star": nx.star_graph,
    "path": nx.path_graph,
}


@pytest.mark.parametrize("base", motif.BASES)
def test_each_graph_is_its_base_and_its_motif_with_few_more_edges(base):
    widths = [*range(1, 20), 70]
    graphs = motif.generate([base] * 20, widths, np.zeros(20), np.random.default_rng(0))
    truth = motif.motif_nodes(graphs.topology)
    for at, width in enumerate(widths):
        pairs = graphs.topology.local_edges(at).tolist()
        graph, expected = nx.Graph(pairs), BASES[base](width)
        assert nx.is_connected(graph)
        assert (len(graph), len(graph.edges)) == (len(expected) + 5, len(pairs))
        assert all(graph.has_edge(u, v) for u, v in expected.edges)
        first = np.flatnonzero(truth[graphs.topology.node_slice(at)])[0]
        own = motif.MOTIFS[graphs.columns["motif"][at]]
        assert {(u - first, v - first) for u, v in pairs if u >= first} == set(own)
        planned = len(expected.edges) + len(own) + 1
        assert planned <= len(pairs) <= planned * 1.05


def test_the_training_set():
    graphs = motif.training_set()
    assert graphs.fingerprint == motif.training_set().fingerprint
    assert [motif.TRAINING_BASES[at] for at in graphs.environments] == list(graphs.columns["base"])
    assert set(map(int, graphs.columns["width"])) == set(range(5, 16))
    wrong = np.array(graphs.classes)[graphs.labels] != np.array(graphs.columns["motif"])
    assert wrong.mean() == pytest.approx(0.067, abs=0.02)
