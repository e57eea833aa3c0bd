from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from gda_core.errors import Cancelled
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.studies.influence import solver as module
from gda_core.studies.influence.solver import SolverSettings, network_influence
from tests.graphs import random_graphs


def problem(bonds=False, **settings):
    train, on, scored = (random_graphs(seed, 8, bonds=bonds) for seed in range(3))
    scored = replace(scored, y=0.8 * scored.y + 0.1)
    with torch.random.fork_rng([]):
        torch.manual_seed(1)
        network = Network(Architecture(width=5, **settings), Dimensions.of(train))
    return network.double().eval(), train, on, scored


def dense_scores(network, train, on, scored, damping):
    """One gradient for each graph, and the whole matrix written out."""
    weights, packer = list(network.parameters()), network.packer("general")

    def gradient(value):
        parts = torch.autograd.grad(value, weights, retain_graph=True)
        return torch.cat([part.ravel() for part in parts])

    def gradients(graphs):
        batch = packer.pack(graphs)
        losses = cross_entropy(network(batch), batch.y, reduction="none")
        return torch.stack([gradient(loss) for loss in losses])

    matrix = damping * torch.eye(sum(weight.numel() for weight in weights)).double()
    for logits in network(packer.pack(train)):
        jacobian, p = torch.stack([gradient(one) for one in logits]), logits.detach().softmax(0)
        matrix += jacobian.T @ (p.diag() - p.outer(p)) @ jacobian / len(train)
    return (gradients(scored) @ torch.linalg.solve(matrix, gradients(on).mean(dim=0))).numpy()


@pytest.mark.parametrize("sparse", [False, True], ids=["one dense batch", "sparse batches"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"backbone": "gin", "readout": "sum"}, {"readout": "max"}, {"bonds": True}],
    ids=str,
)
def test_conjugate_gradients_agree_with_a_dense_solve(settings, sparse, monkeypatch):
    given = problem(**settings)
    expected = dense_scores(*given, damping=0.01)
    monkeypatch.setattr(module, "TOLERANCE", 1e-10)
    if sparse:
        monkeypatch.setattr(module, "NODES_PER_BATCH", 15)
        monkeypatch.setattr("gda_core.models.sparse.DENSE_CELLS", 0)
    solution = network_influence(*given, SolverSettings())
    assert solution.converged
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(solution.scores, expected, rtol=1e-6, atol=1e-8)


def test_stopping_early_shows_in_the_residual():
    given = problem()
    early, late = (network_influence(*given, SolverSettings(solver_steps=n)) for n in (1, 500))
    assert (early.steps, early.converged, late.converged) == (1, False, True)
    assert early.residual > 100 * late.residual


def test_a_report_can_cancel_the_solve():
    def cancel(step):
        assert step.done == 1
        raise Cancelled

    with pytest.raises(Cancelled):
        network_influence(*problem(), SolverSettings(), cancel)
