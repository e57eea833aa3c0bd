"""Which nodes share a state, against grouping them by their neighbourhoods in plain Python."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gda_core.models.merging import Sums
from tests.graphs import random_graphs, seeds


@given(seeds, st.booleans(), st.sampled_from([np.float32, np.float64]))
def test_nodes_merge_exactly_when_their_sums_have_the_same_terms(seed, weighted, number):
    graphs, rng = random_graphs(seed, 60, loops=True), np.random.default_rng(seed)
    states, (source, target) = graphs.nodes.kinds, graphs.topology.arc_ends()
    choices = np.array([0.5, 2.0] if weighted else [1.0], number)
    of_arcs, of_nodes = rng.choice(choices, len(source)), rng.choice(choices, len(states))
    sums = Sums(source, target, None, (of_arcs, of_nodes) if weighted else None)
    after, chosen = sums.merged(states, None, 3)

    def terms(node):
        arcs = target == node
        messages = zip(states[source[arcs]], of_arcs[arcs], strict=True)
        return states[node], of_nodes[node], *sorted(messages)

    expected = [terms(node) for node in range(len(states))]
    assert len(set(zip(after, expected, strict=True))) == len(set(expected)) == chosen.sum()
    assert after[chosen].tolist() == list(range(chosen.sum()))
