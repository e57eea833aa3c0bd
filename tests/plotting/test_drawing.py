from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from gda_core.data.loading import from_smiles
from gda_core.plotting.description import Points, Segments
from gda_core.plotting.drawing import Skeleton, draw_graph, gallery, graph_panel, skeleton
from gda_core.plotting.export import render
from gda_core.plotting.layouts import layout
from gda_core.plotting.palette import Category
from tests.figure_examples import graph_set, molecules

PATH = [(0, 1), (1, 2), (2, 3), (3, 4)]


def layers(panel, kind):
    return [layer for layer in panel.layers if isinstance(layer, kind)]


@given(st.integers(1, 25), st.sampled_from([0, 0.1, 0.3, 1]), st.integers(0, 99))
def test_any_graph_gets_a_repeatable_layout_with_its_nodes_apart(count, density, seed):
    edges = np.array(nx.gnp_random_graph(count, density, seed).edges)
    positions = layout(count, edges)
    assert positions.shape == (count, 2)
    assert pdist(positions).min(initial=1) > 0.02
    assert np.array_equal(positions, layout(count, edges))


@pytest.mark.parametrize("side", [8, 40])
def test_a_grid_is_laid_out_flat(side):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))
    true = np.array(list(np.ndindex(side, side)))
    assert np.corrcoef(pdist(layout(side**2, np.array(grid.edges))), pdist(true))[0, 1] > 0.98


def test_nodes_take_their_class_colour_or_a_tag_colour_that_is_the_same_in_every_graph():
    shapes = [(5, PATH), (2, PATH[:1])]
    assert skeleton(graph_set(shapes), 1).colours == [1, 1]
    path, pair = (skeleton(graph_set(shapes, tagged=True), index).colours for index in range(2))
    assert isinstance(pair[0], Category)
    assert pair[0] == path[0] != path[1]


def test_a_molecule_has_its_multiple_bonds_and_hetero_atoms():
    panel = graph_panel(molecules("N#Cc1ccccc1[NH3+]"), 0)
    assert sum(len(layer.ends) for layer in layers(panel, Segments)) == 3 + 1 + 9 + 1
    assert [text for one in layers(panel, Points) for text in one.text or ()] == ["N", "NH₃⁺"]


@pytest.mark.parametrize("smiles", ["C1CC", "CC"])
def test_a_smiles_that_does_not_fit_leaves_a_plain_graph(smiles):
    assert not skeleton(graph_set([(5, PATH)], smiles=(smiles,)), 0).atoms


def test_changes_are_marked_and_nothing_moves():
    nodes = Skeleton(np.column_stack([np.arange(5.0), np.zeros(5)]))
    after = draw_graph(
        nodes,
        [*PATH, (0, 2)],
        removed_edges=[(1, 0)],
        added_edges=[(2, 0)],
        removed_nodes=[4],
        changed_nodes=[1],
    )
    assert {one.label: one.ends[:, :, 0].tolist() for one in layers(after, Segments)} == {
        "": [[1, 2], [2, 3]],
        "Removed edge": [[0, 1], [3, 4]],
        "Added edge": [[0, 2]],
    }
    assert {one.label: one.x.tolist() for one in layers(after, Points)} == {
        "": [0, 1, 2, 3],
        "Removed node": [4],
        "Changed node": [1],
    }
    assert after.x == draw_graph(nodes, PATH).x


def test_heavier_edges_look_heavier_and_weightless_ones_vanish():
    panel = draw_graph(Skeleton(layout(5, PATH)), PATH, weights=[0, 0.1, 1, 1])
    light, heavy = layers(panel, Segments)
    assert (len(light.ends), len(heavy.ends)) == (1, 2)
    assert light.width < heavy.width
    assert light.opacity < heavy.opacity


def test_a_gallery_of_odd_molecules_exports_as_vectors():
    figure = gallery(molecules("C", "O", "[Na+].[Cl-]", "CC=O"), [3, 0, 1, 2], columns=3)
    assert figure.grid == (2, 3)
    assert figure.table["nodes"].tolist() == [3, 1, 1, 2]
    svg = render(figure, "svg").decode()
    assert "<!-- CH₄ -->" in svg
    assert "<image" not in svg


def test_a_drawing_carries_the_graphs_own_name_and_its_label():
    named = replace(graph_set([(5, PATH)] * 2), columns={"name": ("Aspirin", "x" * 40)})
    assert [panel.title for panel in gallery(named, [0, 1]).panels] == [
        "Aspirin\n-1",
        f"{'x' * 23}…\n1",
    ]
    mutag = replace(graph_set([(5, PATH)] * 2), origin={"source": "MUTAG"})
    assert graph_panel(mutag, 1).title == "Graph 1\nmutagenic"
    assert gallery(mutag, [1]).table["label"].tolist() == ["1"]


def test_types_that_are_elements_have_a_formula_s_colours():
    molecule = from_smiles(["ClCCC(F)(Br)N(I)O"])
    formula, dots = (skeleton(one, 0) for one in (molecule, replace(molecule, smiles=None)))
    colours = dict(zip(dots.labels, dots.colours, strict=True))
    assert len(set(colours.values())) == 7
    assert [colours[name] for name in "CNO"] == ["neutral", formula.colours[6], formula.colours[8]]
