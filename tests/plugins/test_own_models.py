"""PyG models as backbones."""

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCN, GIN, GINEConv, GPSConv, SAGEConv, global_mean_pool

import gda_core as gda
from gda_core.data.pyg_data import as_data
from tests.graphs import easy_set
from tests.predicting import molecules
from tests.simulated_cuda import simulated_gpu


class Pooled(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        self.conv = SAGEConv(-1, 12)

    def forward(self, data):
        return global_mean_pool(self.conv(data.x, data.edge_index), data.batch)


def gin(inputs, width):
    return GIN(inputs, width, 2)


def gine(inputs, width, edge_dim):
    return GINEConv(nn.Linear(inputs, width), edge_dim=edge_dim)


def gps(inputs, width):
    return GPSConv(width, GINEConv(nn.Linear(width, width)), heads=2)


MODELS = [gin, gine, gps, Pooled]


def short(backbone, method="gmm", data=None, **settings):
    return gda.run(data or molecules(), method, backbone=backbone, epochs=2, width=8, **settings)


@pytest.mark.parametrize("backbone", MODELS)
def test_a_model_works_through_the_main_job(backbone, tmp_path):
    run = short(backbone, "dropedge+gmm", corrupt=0.1)
    assert len(run.samples)
    assert gda.figure(run, projection="pca").panels
    assert np.isfinite(gda.influence(run).table.select_dtypes("number")).all(axis=None)
    assert len(gda.influence(run, "dropedge", solver_steps=2).table)
    gda.export_model(run, path := tmp_path / "model.safetensors")
    assert gda.predict(path, molecules()).equals(gda.predict(run, molecules()))
    found = gda.compare(molecules(), ["gmm"], backbone=backbone, epochs=2, width=8, folds=2)
    assert found.complete


@pytest.mark.parametrize("backbone", [gin, gine])
def test_the_embeddings_are_the_models_own_on_pygs_batches(backbone):
    run = short(backbone)
    model = run.network().network.backbone.model.eval()
    batch = Batch.from_data_list(as_data(run.recipe.encode(molecules())))
    bonds = {"edge_attr": batch.edge_attr} if backbone is gine else {}
    with torch.no_grad():
        expected = global_mean_pool(model(batch.x, batch.edge_index, **bonds), batch.batch)
    np.testing.assert_allclose(run.embeddings, expected, atol=1e-5)


def test_another_model_is_another_run():
    models = [lambda i, w: GIN(i, w, 2), lambda i, w: GIN(i, w, 3), lambda i, w: GCN(i, w, 2)]
    assert len({short(model).id for model in models}) == 3
    assert short(lambda i, w: GIN(i, w, 2)).cached


@pytest.mark.parametrize(
    ("backbone", "method", "reason"),
    [
        (gin, "aia", "between the layers"),
        (gin, "noisygnn", "between the layers"),
        (gin, "geomix", "edge_weight"),
        (gine, "none", "no edge features"),
        (lambda inputs, width: "gin", "none", "must return a torch.nn.Module"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused_with_the_reason(backbone, method, reason):
    with pytest.raises(gda.GdaError, match=reason):
        short(backbone, method, easy_set(30))


def test_without_its_code_a_run_shows_its_map_and_says_why_it_cannot_predict(forget):
    run = short(gin)
    forget()
    opened = gda.open_run(run.id)
    assert opened.test == run.test
    assert gda.figure(opened, projection="pca").panels
    with pytest.raises(gda.GdaError, match="needs the plug-in"):
        gda.predict(opened, "CCO")


@pytest.mark.parametrize("backbone", [gin, gine, Pooled])
def test_a_model_trains_on_the_gpu(backbone):
    with simulated_gpu():
        assert short(backbone, device="cuda").hardware == "GPU (simulated)"


class Pretrained(nn.Module):
    def __init__(self, first):
        super().__init__()
        self.first, self.layers = first, GIN(6, 5, 2, norm="batch_norm", dropout=0.5)

    def forward(self, x, edge_index):
        return self.layers(self.first(x), edge_index)


@pytest.mark.parametrize("kind", ["molecules", "numbers", "indices"])
def test_a_frozen_module_gives_its_own_embeddings_on_its_own_inputs(kind):
    data, items = molecules(), gda.to_pyg(molecules())
    first = nn.Linear(items[0].num_features, 6)
    if kind != "molecules":
        first = nn.Linear(3, 6) if kind == "numbers" else nn.Embedding(50, 6)
        features = {
            "numbers": lambda n: 9 + torch.rand(n, 3),
            "indices": lambda n: torch.randint(50, [n]),
        }
        data = items = [
            Data(features[kind](one.num_nodes), one.edge_index, y=one.y) for one in items
        ]
    module, batch = Pretrained(first).eval(), Batch.from_data_list(items)
    with torch.no_grad():
        expected = global_mean_pool(module(batch.x, batch.edge_index), batch.batch)
    frozen = short(module, data=data, freeze=True)
    np.testing.assert_allclose(frozen.embeddings, expected, atol=1e-4)
    assert len(frozen.samples)
    assert gda.corruption(frozen, rates=[0, 0.5], draws=1).rates[0]["score"] == frozen.test
    tuned = short(module, "none", data, learning_rate=1e-5)
    moved = abs(
        tuned.trained.weights["backbone.model.first.weight"] - first.weight.detach().numpy()
    )
    assert 0 < moved.max() < 1e-3


def test_a_module_that_does_not_fit_and_a_frozen_random_network_are_refused():
    with pytest.raises(gda.GdaError, match="gets them unchanged"):
        short(GIN(8, 8, 2))
    with pytest.raises(gda.GdaError, match="starts from random weights"):
        short("gin", freeze=True)
