"""The reading of AIA's adversary, and the warning when it makes no new graphs."""

import numpy as np
import pytest

import gda_core as gda
from gda_core.data import motif
from gda_core.data.topology import Topology
from gda_core.studies.shift.adversary import Adversary
from gda_core.studies.shift.masks import Mask
from tests.pages import open_page, text_of

pytestmark = pytest.mark.slow

SHAPE = motif.training_set(9).topology
ROUGH = {"repeats": 1, "most_graphs": 60, "draws": 100, "epochs": 2, "width": 4}


def test_its_deviation_is_within_graphs():
    rng = np.random.default_rng(0)
    nodes, edges = rng.random(SHAPE.n_nodes), [rng.random(n) for n in SHAPE.edge_counts]
    found = Adversary.of(Mask(nodes, np.concatenate(edges)), SHAPE)
    assert found.nodes == pytest.approx(nodes.mean())
    assert found.edges == pytest.approx(np.concatenate(edges).mean())
    assert found.edge_deviation == pytest.approx(np.mean([one.std() for one in edges]))
    assert not found.collapsed


@pytest.mark.parametrize("value", [0.0, 0.8, 1.0])
def test_one_value_everywhere_is_a_collapse(value):
    mask = Mask(np.full(SHAPE.n_nodes, value), np.full(len(SHAPE.edges), value))
    assert "collapsed" in Adversary.of(mask, SHAPE).sentence


def test_graphs_without_edges_are_judged_by_their_nodes():
    shape = Topology(np.array([2, 2]), np.empty((0, 2), np.int64))
    found = Adversary.of(Mask(np.array([0.0, 1, 0, 1]), np.empty(0)), shape)
    assert (found.edges, found.node_deviation, found.collapsed) == (1, 0.5, False)


def test_a_collapse_is_told_in_python_in_the_figure_and_on_the_page(store):
    idle = {"edge_target": 1.0, "adversary_weight": 100.0, "adversary_rate": 0.5}
    found = gda.shift("Motif", "base", method="aia", augmenters="aia", **ROUGH, **idle)
    assert found.to_dict()["adversary"]["collapsed"]
    assert found.notices.count(found.adversary.sentence) == 1
    assert found.adversary.sentence in gda.figure(found.runs[-1], "masks").footnote
    choices = {f"shift.{n}": v for n, v in ROUGH.items()}
    choices |= {f"shift.aia.{n}": v for n, v in idle.items()}
    for view in ("masks", "methods", "principles"):
        app = open_page("shift", shift_view=view, shift_methods="aia", **choices)
        assert "adversary has collapsed" in text_of(app), view
