from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

from gda_core.methods.graph.geomix import Geodesic, GeoMix
from gda_core.methods.graph.lowrank import Coupling, couple
from gda_core.methods.graph.mixing import adjacency
from tests.augmenting import assert_sound, of_shapes
from tests.graphs import easy_set, encoded, random_graphs, seeds


def objective(first, second, coupling):
    q, r, g = coupling
    plan = (q / g) @ r.T
    gaps = np.square(first[:, None, :, None] - second[None, :, None, :])
    return np.einsum("ijkl,ij,kl->", gaps, plan, plan)


@settings(max_examples=15)
@given(seeds)
def test_the_coupling_meets_its_marginals_and_conserves_mass(seed):
    first, second = random_graphs(seed, count=2, largest=20)
    coupling = couple(adjacency(first), adjacency(second), 8, 100, np.random.default_rng(seed))
    for part in coupling[:2]:
        np.testing.assert_allclose(part.sum(axis=1), 1 / len(part), atol=1e-3)
        np.testing.assert_allclose(part.sum(axis=0), coupling.g, atol=1e-9)
    geodesic, g = Geodesic.of(first, second, coupling), coupling.g[coupling.g > 1e-3 / 8]
    assert g @ geodesic.start.weights @ g == pytest.approx(first.adjacency().mean(), abs=1e-3)
    mixed = geodesic.at(0.3)
    assert len(mixed.x) <= 8
    assert ((mixed.weights > 1e-3) & (mixed.weights <= 1 + 1e-9)).all()
    np.testing.assert_allclose(mixed.x.sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore:Dykstra", "ignore:Low Rank GW")
def test_the_solver_does_as_well_as_pot():
    import ot

    ours, pots, blind = [], [], []
    for seed in range(5):
        a, b = (nx.to_numpy_array(nx.gnm_random_graph(n, n + 2, seed)) for n in (14, 16))
        ours.append(objective(a, b, couple(a, b, 14, 100, np.random.default_rng(seed))))
        theirs = ot.gromov.lowrank_gromov_wasserstein_samples(
            a,
            b,
            rank=14,
            cost_factorized_Xs=(a, np.eye(14)),
            cost_factorized_Xt=(b, np.eye(16)),
            stopThr=1e-12,
            numItermax=100,
            numItermax_dykstra=50,
        )
        pots.append(objective(a, b, theirs))
        blind.append(objective(a, b, (np.full((14, 1), 1 / 14), np.full((16, 1), 1 / 16), 1)))
    assert np.mean(ours) < 1.15 * np.mean(pots)
    assert np.mean(ours) < 0.6 * np.mean(blind)


def test_the_identity_coupling_gives_the_plain_average():
    first, second = of_shapes([nx.path_graph(5), nx.star_graph(4)])
    first = replace(first, edge_x=np.tile([1.0, 0], (4, 1)))
    second = replace(second, edge_x=np.tile([0.0, 1], (4, 1)))
    identity = Coupling(np.eye(5) / 5, np.eye(5) / 5, np.full(5, 0.2))
    mixed = Geodesic.of(first, second, identity).at(0.25)
    expected = 0.75 * first.adjacency() + 0.25 * second.adjacency()
    np.testing.assert_allclose(mixed.adjacency(), expected)
    np.testing.assert_allclose(mixed.x, 0.75 * first.x + 0.25 * second.x)
    np.testing.assert_allclose(mixed.y, [0.75, 0.25])
    np.testing.assert_allclose(mixed.edge_x[:3], [[0.75, 0.25], [0, 1], [0, 1]])


def test_sparse_and_dense_matrices_give_the_same_coupling():
    graphs = of_shapes([nx.path_graph(120), nx.star_graph(110)])
    forms = ([adjacency(g) for g in graphs], [g.adjacency() for g in graphs])
    np.testing.assert_allclose(*(couple(*f, 5, 5, np.random.default_rng(0)).q for f in forms))


def test_it_doubles_the_training_set_with_labels_near_one_class():
    graphs = encoded(easy_set(30))
    made = GeoMix().augment(graphs, np.random.default_rng(0))
    assert_sound(made, graphs)
    assert len(made) == 30
    assert 0 < made.y.min(axis=1).min() < made.y.min(axis=1).max() <= 0.05
