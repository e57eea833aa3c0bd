"""Numbers too large for a network end in a message, and never in a score."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import gda_core as gda
from gda_core.data.splits import SplitSettings, make_split
from gda_core.errors import BadData, TrainingFailed
from tests.graphs import easy_set

run = partial(gda.run, split="random")  # These folds do not depend on the weights.


def with_heavy_graph(part, weight):
    graphs = easy_set()
    shape, heavy = graphs.topology, make_split(graphs, SplitSettings("random")).parts[part][0]
    weights = np.where(shape.graph_of_edge == heavy, weight, 1).astype(np.float32)
    return replace(graphs, topology=replace(shape, weights=weights)), heavy


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", ["none", "gmm", "dropedge", "gsat"])
def test_a_test_graph_that_overflows_is_named(store, method):
    graphs, heavy = with_heavy_graph("test", 1e30)
    with pytest.raises(BadData, match=f"1 of 60 graphs, first on graph {heavy} "):
        run(graphs, method, backbone="gin", epochs=2)
    assert store.runs() == ([], {})


@pytest.mark.parametrize("part", ["train", "validation"])
def test_training_stops_on_a_graph_that_overflows(store, part):
    with pytest.raises(TrainingFailed, match=r"became nan in epoch 1.*huge features or weights"):
        run(with_heavy_graph(part, 1e30)[0], "none", backbone="gin", epochs=2)


def test_a_network_whose_norm_overflowed_is_not_kept(store):
    """Its losses are finite, but it would ignore its input."""
    with pytest.raises(TrainingFailed, match="numbers overflowed"):
        run(with_heavy_graph("train", 1e11)[0], "none", backbone="gin", epochs=1)
