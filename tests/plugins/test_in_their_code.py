"""`MixtureSampler`, `transform` and `augment`."""

import numpy as np
import pandas as pd
import pytest
import torch
import torch_geometric.transforms as T
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

import gda_core as gda
from tests.graphs import easy_set
from tests.predicting import molecules


@pytest.fixture(autouse=True)
def store_stays_empty(store):
    yield
    assert not any(store.root.rglob("*.*"))


def table():
    y = pd.Series(["rare"] * 15 + ["usual"] * 45, name="kind", dtype="category")
    points = np.random.default_rng(0).normal(size=(60, 3)) + 8 * (y == "rare").to_numpy()[:, None]
    return pd.DataFrame(points, columns=[*"abc"]), y


@parametrize_with_checks([gda.MixtureSampler(k=2)])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("density", ["gmm", "vbgmm", "kde", "copula", "gan"])
def test_the_sampler_keeps_frames_and_labels_and_draws_near_each_class(density):
    X, y = table()
    sampler = gda.MixtureSampler(k=2, density=density, random_state=0)
    rows, labels = sampler.fit_resample(X, y)
    assert rows[:60].equals(X)
    assert labels[:60].equals(y)
    assert labels.name == "kind"
    assert labels.value_counts().to_dict() == {"rare": 30, "usual": 90}
    means = rows[60:].groupby(labels[60:], observed=True).mean()
    np.testing.assert_allclose(means, [[8] * 3, [0] * 3], atol=1.5)
    assert sampler.fit_resample(X, y)[0].equals(rows)


def test_it_is_tuned_in_a_pipeline():
    steps = make_pipeline(gda.MixtureSampler(balance=True, random_state=0), LogisticRegression())
    grid = {"mixturesampler__k": [1, 2], "mixturesampler__density": ["gmm", "kde"]}
    search = GridSearchCV(steps, grid, cv=3, error_score="raise").fit(*table())
    assert search.best_score_ == 1
    assert len(search.predict(table()[0])) == 60


@pytest.mark.parametrize("name", ["dropedge", "dropnode", "subgraph", "configuration"])
def test_a_transform_keeps_every_attribute_in_step(name):
    graphs = gda.to_pyg(molecules())
    for data in graphs:
        data.old, data.ends = torch.arange(data.num_nodes), data.edge_index.T.clone()
    change = T.Compose([gda.transform(name), T.ToDevice("cpu")])
    torch.manual_seed(0)
    made = [change(data) for data in graphs]
    for new, old in zip(made, graphs, strict=True):
        assert new.validate()
        assert (new.y, new.smiles) == (old.y, old.smiles)
        assert torch.equal(new.x, old.x[new.old])
        assert len(new.edge_attr) == new.num_edges
        assert torch.equal(old.ends, old.edge_index.T)
        if name != "configuration":
            assert torch.equal(new.old[new.edge_index].T, new.ends)
        assert Data(edge_index=new.edge_index, num_nodes=new.num_nodes).is_undirected()
    assert any(
        not torch.equal(a.edge_index, b.edge_index) for a, b in zip(made, graphs, strict=True)
    )
    assert next(iter(DataLoader(made, 8))).num_graphs == 8
    torch.manual_seed(0)
    assert torch.equal(change(graphs[0]).edge_index, made[0].edge_index)


@pytest.mark.parametrize("name", ["g-mixup", "submix", "geomix"])
def test_a_mixup_gives_data_with_soft_labels(name):
    made = gda.augment(gda.to_pyg(easy_set(20), soft=True), name)
    y = next(iter(DataLoader(made, len(made)))).y
    assert y.shape == (len(made), 2)
    assert torch.allclose(y.sum(dim=1), torch.ones(1))
    assert ((y > 0) & (y < 1)).any()
    assert all(data.validate() for data in made)


def test_a_mixup_is_no_transform():
    with pytest.raises(gda.GdaError, match=r"gda\.augment"):
        gda.transform("submix")
