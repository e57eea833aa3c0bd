from dataclasses import replace

import networkx as nx
import pytest

from gda_core.data.graph_names import find_graphs, graph_names
from gda_core.data.loading import from_smiles
from tests.graphs import graph_set


def with_columns(**columns):
    return graph_set([nx.path_graph(2)] * 4, columns={n: tuple(v) for n, v in columns.items()})


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({}, ["Graph 0", "Graph 1", "Graph 2", "Graph 3"]),
        ({"acid": "wxyz", "site_id": "aaab"}, ["Graph 0", "Graph 1", "Graph 2", "Graph 3"]),
        ({"PatientID": "7x9 "}, ["PatientID 7", "x", "PatientID 9", "Graph 3"]),
        ({"id": "wxyz", "Drug name": ["a\nb", "", "c", "d"]}, ["a b", "x", "c", "d"]),
    ],
)
def test_a_name_goes_before_an_id_and_an_id_before_the_number(columns, names):
    assert list(graph_names(with_columns(**columns))) == names


def test_whole_matches_come_before_partial_ones_in_any_letter_case():
    graphs = with_columns(name=["Methanol", "(a+", "ethanol", "water"], id=["11", "2", "3", "1"])
    assert find_graphs(graphs, " ETHANOL ") == [2, 0]
    assert find_graphs(graphs, "1") == [3, 0]
    assert find_graphs(graphs, "(a+") == [1]
    assert find_graphs(graphs, "") == find_graphs(graphs, "gold") == []
    assert find_graphs(with_columns(), "2") == find_graphs(with_columns(), "graph 2") == [2]


def test_a_molecule_is_found_by_any_spelling_and_its_own_isomer_first():
    listed = ["c1ccccc1O", "C[C@H](N)O", "C[C@@H](N)O", "C1CCCCC1O"]
    graphs = replace(from_smiles(listed), columns={})
    assert find_graphs(graphs, "OC1=CC=CC=C1") == [0]
    assert find_graphs(graphs, "C[C@@H](N)O") == [2, 1]
    assert find_graphs(graphs, "CC(N)O") == [1, 2]
    assert find_graphs(graphs, "C1CC") == []
