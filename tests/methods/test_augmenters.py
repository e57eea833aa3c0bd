"""What must hold for every method that makes graphs."""

import networkx as nx
import numpy as np
import pytest

from gda_core.data.graphs import Graphs
from gda_core.errors import BadSetting, Cancelled
from gda_core.methods.graph.base import Augmenter, Once
from gda_core.methods.registry import METHODS
from gda_core.models.network import Architecture
from gda_core.training.context import Context, TrainingData, TrainingSettings
from tests.augmenting import KINDS, assert_sound, of_shapes, quick, same_graphs, tiny

AUGMENTERS = [quick(kind()) for kind in METHODS.values() if issubclass(kind, Augmenter)]


def for_each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda method: method.name)


@for_each(AUGMENTERS)
@pytest.mark.parametrize("kind", KINDS)
def test_outputs_and_examples_are_sound_and_the_sources_stay(method, kind):
    graphs, rng = tiny(kind), np.random.default_rng(0)
    assert_sound(method.augment(graphs, rng), graphs)
    for first, second in ((0, 1), (4, None), (6, 6)):
        example = method.example(graphs, first, second, rng)
        assert_sound(Graphs.of([example.graph], graphs.task), graphs)
        assert (len(example.sources), example.sources[0]) == (method.sources, first)
    assert same_graphs(graphs, tiny(kind))


@for_each(AUGMENTERS)
def test_large_graphs_beside_small_ones(method):
    graphs = of_shapes([nx.grid_2d_graph(30, 40), nx.cycle_graph(150), *[nx.path_graph(4)] * 2])
    rng = np.random.default_rng(0)
    assert_sound(Graphs.of([method.example(graphs, 0, 1, rng).graph], graphs.task), graphs)
    assert_sound(method.augment(graphs, rng), graphs)


@for_each(AUGMENTERS)
def test_an_example_says_where_its_nodes_came_from(method):
    graphs = tiny("featured")
    share = 0.0 if method.name == "s-mixup" else 0.5
    example = method.example(graphs, 4, 5, np.random.default_rng(0), share)
    if method.name in ("g-mixup", "geomix", "fgw-mixup"):
        assert (example.from_first, example.from_second) == (None, None)
        return
    rebuilt = np.full_like(example.graph.x, np.nan)
    for source, nodes in zip(
        example.sources, (example.from_first, example.from_second), strict=False
    ):
        if nodes is not None:
            rebuilt[nodes >= 0] = graphs[source].x[nodes[nodes >= 0]]
    assert np.array_equal(rebuilt, example.graph.x)


@for_each([m for m in AUGMENTERS if m.sources == 2 and m.name != "submix"])
def test_the_share_is_the_second_graphs_part_of_the_label(method):
    example = method.example(tiny("plain"), 4, None, np.random.default_rng(0), 0.75)
    np.testing.assert_allclose(example.graph.y, [0.25, 0.75])


@pytest.mark.parametrize(
    ("first", "second", "share", "message"),
    [(8, None, None, "graph 8"), (0, -1, None, "graph -1"), (0, 1, 1.5, "1.5")],
)
def test_a_bad_request_for_an_example_is_refused(first, second, share, message):
    with pytest.raises(BadSetting, match=message):
        METHODS["submix"]().example(tiny("plain"), first, second, np.random.default_rng(0), share)


@for_each([m for m in AUGMENTERS if isinstance(m, Once) or m.name == "s-mixup"])
def test_long_work_can_be_cancelled_and_counts_as_augmenting(method):
    def cancel(step):
        raise Cancelled(step.stage)

    data, run = TrainingData(tiny("plain"), tiny("plain")), Context(TrainingSettings(epochs=1))
    with pytest.raises(Cancelled, match=r"Augmenting|matcher"):
        method.fit(Architecture(), data, Context(progress=cancel))
    method.fit(Architecture(), data, run)
    assert run.seconds["augment"] > 0


@for_each([m for m in AUGMENTERS if m.sources == 2])
def test_the_setting_that_draws_the_share_acts_only_while_none_is_given(method):
    graphs, name = tiny("featured"), method.share_setting

    def example(value, share):
        made = method.updated({name: value}).example(graphs, 4, 5, np.random.default_rng(0), share)
        return Graphs.of([made.graph], graphs.task)

    assert same_graphs(example(0.05, 0.3), example(1, 0.3))
    assert not same_graphs(example(0.05, None), example(1, None))
