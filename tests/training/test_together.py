"""A stack of networks against each of them alone."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import gda_core as gda
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.models.network import Architecture
from gda_core.runs import stacking
from gda_core.training.context import Context, TrainingData, TrainingSettings
from gda_core.training.together import train_together
from tests.graphs import easy_set, encoded
from tests.simulated_cuda import simulated_gpu


def members(number=False, device="cpu", **settings):
    """They differ in their graphs, their count, the width of their features, seed and fold."""
    parts, runs = [], []
    for at, count in enumerate([30, 90, 41]):
        graphs = encoded(easy_set(count, seed=at))
        if number:
            graphs = replace(graphs, y=graphs.topology.edge_counts[:, None].astype(np.float32))
        parts.append(TrainingData(*map(graphs.take, np.split(np.arange(count), [count * 2 // 3]))))
        runs.append(
            Context(TrainingSettings(12, seed=at % 2, **settings), at, torch.device(device))
        )
    return parts, runs


@pytest.fixture
def in_double():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ({}, {}),
        ({"readout": "sum", "depth": 3, "dropout": 0}, {"schedule": "cosine", "waiting": 0.6}),
        ({"depth": 1}, {"number": True, "learning_rate": 0.2}),
    ],
)
def test_each_member_ends_as_it_would_alone(in_double, backbone, model, settings):
    architecture, (parts, runs) = Architecture(backbone, **model), members(**settings)
    for ours, data, run in zip(train_together(architecture, parts, runs), parts, runs, strict=True):
        alone = NoAugmentation().fit(architecture, data, run)
        assert ours.history.best_epoch == alone.history.best_epoch
        assert ours.history.curves.keys() == alone.history.curves.keys()
        for name, curve in alone.history.curves.items():
            np.testing.assert_allclose(ours.history.curves[name], curve, rtol=1e-6, atol=1e-9)
        for name, weights in alone.weights.items():
            np.testing.assert_allclose(ours.weights[name], weights, rtol=1e-5, atol=1e-7)


def test_a_member_that_overflows_spoils_no_other():
    parts, runs = members()
    healthy, train = train_together(Architecture(), parts, runs), parts[1].train
    broken = replace(train, nodes=replace(train.nodes, table=train.nodes.table * np.nan))
    parts[1] = replace(parts[1], train=broken)
    found = train_together(Architecture(), parts, runs)
    assert found[1] is None
    assert [found[at].history for at in (0, 2)] == [healthy[at].history for at in (0, 2)]


@pytest.fixture
def stacks(monkeypatch):
    sizes = []

    def counted(architecture, parts, runs):
        sizes.append(len(runs))
        return train_together(architecture, parts, runs)

    monkeypatch.setattr(stacking, "train_together", counted)
    return sizes


def test_a_comparison_stacks_its_folds_and_stores_ordinary_runs(store, tmp_path, stacks):
    gda.compare(easy_set(), ["gmm", "dropedge"], epochs=20, folds=4, workers=1)
    assert stacks == [4]
    stored = gda.run(easy_set(), "gmm", epochs=20, fold=2)
    alone = gda.run(easy_set(), "gmm", epochs=20, fold=2, store=gda.Store(tmp_path / "alone"))
    assert (stored.cached, alone.cached) == (True, False)
    np.testing.assert_allclose(stored.probabilities, alone.probabilities, atol=1e-4)


def test_a_gin_is_stacked_on_a_gpu_only(store, stacks):
    gda.compare(easy_set(), ["none"], backbone="gin", epochs=2, folds=3, workers=1)
    assert stacks == []
    with simulated_gpu():
        found = gda.compare(easy_set(), ["none"], backbone="gin", epochs=2, folds=3, workers=1)
    assert (stacks, found.complete) == ([3], True)
