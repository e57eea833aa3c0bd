from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from rdkit import Chem

from gda_core.data.graphset import Tags
from gda_core.data.loading import from_smiles
from gda_core.errors import BadSetting
from gda_core.plotting.description import Segments
from gda_core.studies.decode import GraphEdit, edited_panel
from gda_core.studies.decode.molecules import MoleculeRules
from gda_core.studies.decode.networks import NetworkRules
from tests.graphs import graph_set, seeds

DRUGS = [
    "CC(=O)Oc1ccccc1C(=O)O",
    "C[C@H](N)C(=O)[O-].[Na+]",
    "CCCC/C=C/c1cc[nH]c1",
    "FC1CCN(CC#N)CC1S(=O)(=O)Cl",
    "[NH3][Pt]([NH3])(Cl)Cl",
    "C",
]


def molecule_rules(*smiles):
    return MoleculeRules(from_smiles(smiles), np.arange(len(smiles)))


def edited(rules, *edits):
    graph = rules.original(0)
    for edit in edits:
        graph = graph.after(edit)
    return graph


def wander(rules, source, seed):
    rng, graph = np.random.default_rng(seed), rules.original(source)
    for _ in range(6):
        if offered := list(rules.proposals(graph)):
            graph = graph.after(offered[rng.integers(len(offered))])
    return graph


@pytest.mark.parametrize(
    ("before", "edit", "after", "words"),
    [
        ("c1ccccc1", GraphEdit("retype", 0, type="N"), "c1ccncc1", "change atom 0 from C to N"),
        ("c1cc[nH]c1", GraphEdit("add node", 3, type="C"), "Cn1cccc1", "add atom 5 (C) on atom 3"),
        ("C[C@H](N)O", GraphEdit("remove node", 3), "CCN", "remove atom 3"),
        ("CCCCCC", GraphEdit("set edge", 5, 0), "C1CCCCC1", "add bond 0–5"),
        ("CCO", GraphEdit("set edge", 1, 2, order=2), "CC=O", "make bond 1–2 double"),
        ("CCO", GraphEdit("remove edge", 1, 2), "CC.O", "remove bond 1–2"),
    ],
)
def test_an_edited_molecule_gets_its_hydrogens_and_its_smiles(before, edit, after, words):
    rules = molecule_rules(before)
    graph = edited(rules, edit)
    assert rules.smiles(graph) == after
    assert rules.describe(graph) == [words]


def test_an_impossible_molecule_is_refused_with_the_atom():
    rules = molecule_rules("CC(C)C")
    with pytest.raises(BadSetting, match=r"Atom 1 \(F\) cannot have 3 bonds"):
        rules.smiles(edited(rules, GraphEdit("retype", 1, type="F")))
    with pytest.raises(BadSetting, match="at least one node"):
        edited(molecule_rules("C"), GraphEdit("remove node", 0))


def test_edits_that_cancel_leave_the_molecule_as_it_was_spelled():
    rules = molecule_rules("O[C@H](N)C")
    there = [GraphEdit("remove edge", 0, 1), GraphEdit("add node", 3, type="C")]
    graph = edited(rules, *there, GraphEdit("set edge", 1, 0), GraphEdit("remove node", 4))
    assert rules.describe(graph) == []
    assert rules.smiles(graph) == "O[C@H](N)C"


def test_a_node_that_was_added_and_removed_leaves_no_trace():
    rules = molecule_rules("CCO")
    chain = [
        GraphEdit("add node", 0, type="N"),
        GraphEdit("add node", 3, type="C"),
        GraphEdit("set edge", 4, 1),
    ]
    graph = edited(rules, *chain, GraphEdit("remove node", 3))
    assert (graph.types, rules.smiles(graph)) == (("C", "C", "O", "C"), "CC(C)O")
    assert rules.describe(graph) == ["add atom 3 (C)", "add bond 1–3"]
    assert {layer.label for layer in edited_panel(rules, graph).layers} == {"", "Added bond"}


@given(seeds)
def test_the_search_keeps_molecules_valid_whole_and_free_of_peroxides(seed):
    rules, source = molecule_rules(*DRUGS), seed % len(DRUGS)
    graph = wander(rules, source, seed)
    made = Chem.MolFromSmiles(rules.smiles(graph))
    assert sorted(a.GetSymbol() for a in made.GetAtoms()) == sorted(filter(None, graph.types))
    assert made.GetNumBonds() == len(graph.edges)
    assert len(Chem.GetMolFrags(made)) == DRUGS[source].count(".") + 1
    assert not made.HasSubstructMatch(Chem.MolFromSmarts("[O,N,F,Cl]-[O,N,F,Cl]"))


@given(seeds)
def test_the_search_keeps_a_network_whole_and_like_the_training_graphs(seed):
    """Rings of x, with y only at the ends of stalks. The test graph has a z."""
    ring = nx.cycle_graph(6)
    ring.add_edges_from([(0, 6), (3, 7), (7, 8)])
    graphs = graph_set([ring, nx.complete_graph(5)], tags="xxxxxxyxy" + "zzzzz")
    graph = wander(NetworkRules(graphs, np.array([0])), 0, seed)
    made = nx.Graph(list(graph.edges))
    assert sorted(made) == graph.nodes
    assert nx.is_connected(made)
    assert nx.girth(made) >= 6
    assert all(degree <= {"x": 3, "y": 1}[graph.types[node]] for node, degree in made.degree)


def test_a_network_keeps_its_weights_and_other_properties_and_new_parts_copy_theirs():
    graphs = graph_set([nx.path_graph(2), nx.path_graph(4)], tags="aaabab")
    graphs = replace(
        graphs,
        topology=replace(graphs.topology, weights=np.float32([9, 1, 2, 3])),
        node_values={"mass": np.arange(6, dtype=np.float32)},
        edge_tags={"kind": Tags(("p", "q"), np.int32([0, 1, 1, 0]))},
    )
    rules = NetworkRules(graphs, np.array([1]))
    graph = (
        rules.original(1)
        .after(GraphEdit("remove node", 0))
        .after(GraphEdit("add node", 2, type="b"))
    )
    made = rules.graph_set([rules.original(0), graph.after(GraphEdit("retype", 1, type="a"))])
    assert made.topology.local_edges(1).tolist() == [[0, 1], [1, 2], [1, 3]]
    assert made.topology.weights.tolist() == [9, 2, 3, 2]
    assert made.edge_tags["kind"].codes.tolist() == [0, 1, 0, 1]
    assert made.node_values["mass"].tolist() == [0, 1, 3, 4, 5, 4]
    assert made.node_tags["tag"].codes.tolist() == [0, 0, 0, 0, 1, 1]


def test_every_change_is_marked_and_no_real_atom_moves():
    rules = molecule_rules("CCCCO")
    graph = edited(
        rules,
        GraphEdit("remove node", 0),
        GraphEdit("retype", 4, type="N"),
        GraphEdit("set edge", 1, 2, order=2),
        GraphEdit("add node", 3, type="C"),
    )
    at = rules.skeleton(graph).positions
    np.testing.assert_array_equal(at[:5], rules.skeleton(graph.original).positions)
    assert np.linalg.norm(at[:5] - at[5], axis=1).min() == pytest.approx(1)
    marks = {
        one.label: (one.ends[0] if isinstance(one, Segments) else np.c_[one.x, one.y]).tolist()
        for one in edited_panel(rules, graph).layers
        if one.label
    }
    assert marks == {
        "Changed bond": at[[1, 2]].tolist(),
        "Removed bond": at[[0, 1]].tolist(),
        "Added bond": at[[3, 5]].tolist(),
        "Removed atom": at[[0]].tolist(),
        "Changed atom": at[[4]].tolist(),
    }


def test_a_new_ring_is_drawn_as_a_ring():
    rules = molecule_rules("CCCCCCO")
    graph = edited(rules, GraphEdit("set edge", 0, 5), GraphEdit("remove node", 6))
    ends = rules.skeleton(graph).positions[np.array([*graph.edges, (5, 6)])]
    np.testing.assert_allclose(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1), 1, rtol=1e-3)
