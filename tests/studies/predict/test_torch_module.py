"""`to_torch` and `embed` against our own predictions, and `to_pyg`'s graphs on the way back in."""

import io
import math
import warnings

import networkx as nx
import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader

import gda_core as gda
from gda_core.data.loading import from_smiles
from gda_core.models.backbones import BACKBONES
from gda_core.studies.fit import api
from gda_core.studies.fit.held_out import HeldOut
from tests.assays import loaded, table
from tests.graphs import easy_set
from tests.predicting import degree_run, molecule_run, molecules
from tests.simulated_cuda import simulated_gpu


def measured():
    """Weighted graphs whose nodes have a category and a number far from zero."""
    rng, graphs = np.random.default_rng(0), []
    for at in range(30):
        graph = nx.gnp_random_graph(6 + at % 5, 0.5, at)
        for node in graph:
            graph.nodes[node].update(kind=rng.choice([*"abc"]), mass=rng.normal(500 + at % 2, 1))
        nx.set_edge_attributes(graph, {edge: rng.uniform(0.5, 2) for edge in graph.edges}, "weight")
        graphs.append(graph)
    return gda.load(graphs, labels=[0, 1] * 15)


def batch_of(graphs):
    return Batch.from_data_list(gda.to_pyg(graphs))


def assert_predicts_as_the_run(run, batch):
    module = gda.to_torch(run)
    with torch.no_grad():
        outputs, embeddings = module(batch), module.embed(batch)
    outputs = outputs if run.task.is_regression else outputs.softmax(dim=1)
    np.testing.assert_allclose(outputs, run.probabilities, atol=2e-3)
    np.testing.assert_allclose(embeddings, run.embeddings, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("data", [molecules, measured, easy_set])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_predicts_as_its_run(backbone, data):
    graphs = data()
    run = gda.run(graphs, "head-refit", backbone=backbone, epochs=3, head_epochs=20)
    assert_predicts_as_the_run(run, batch_of(graphs))


@pytest.mark.parametrize("method", ["aia", "gsat", "dir", "grea", "cal", "structure-blind"])
def test_so_does_a_method_with_a_network_of_its_own(method):
    assert_predicts_as_the_run(gda.run(measured(), method, epochs=2), batch_of(measured()))


def test_so_do_a_number_degrees_in_place_of_features_and_vectors():
    graphs = loaded(table()[::5].assign(y=lambda rows: 40 - 9 * rows["solubility"]), "y")
    assert_predicts_as_the_run(gda.run(graphs, epochs=3), batch_of(graphs))
    assert_predicts_as_the_run(gda.run(graphs, epochs=3, features="degree"), batch_of(graphs))
    points, labels = np.random.default_rng(0).normal(size=(40, 3)), [0, 1] * 20
    assert_predicts_as_the_run(
        gda.from_embeddings(points, labels), batch_of(gda.load(points, labels))
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64])
def test_a_model_of_the_users_own_data_takes_that_data(dtype):
    torch.manual_seed(0)
    own = [
        Data(
            torch.randint(12, (one.num_nodes, 2)).to(dtype),
            one.edge_index,
            y=one.y,
            pos=torch.rand(one.num_nodes, 3),
        )
        for one in gda.to_pyg(easy_set(30))
    ]
    assert_predicts_as_the_run(gda.run(own, epochs=3), Batch.from_data_list(own))
    with pytest.raises(gda.GdaError, match="'x_1', which this batch lacks"):
        gda.to_torch(gda.run(own, epochs=3))(Data(edge_index=own[0].edge_index, num_nodes=20))


def test_new_molecules_with_other_columns_get_the_same_answers_three_ways():
    run, smiles = molecule_run("gin"), ["C[Se]C", "OC(=O)CCl", "N#Cc1ccccc1"]
    graphs, expected = gda.to_pyg(from_smiles(smiles)), gda.predict(run, smiles)
    for given in (graphs, Batch.from_data_list(graphs)):
        assert gda.predict(run, given)["p_acid"].tolist() == expected["p_acid"].tolist()
    with torch.no_grad():
        embeddings = gda.to_torch(run).embed(Batch.from_data_list(graphs))
    np.testing.assert_allclose(embeddings, gda.embed(run, smiles), atol=1e-4)


@pytest.mark.parametrize("data", [measured, easy_set])
def test_predict_takes_what_to_pyg_made(data):
    run = gda.run(graphs := data(), "none", epochs=3)
    found = gda.predict(run, gda.to_pyg(graphs)).filter(regex="^p_")
    np.testing.assert_allclose(found, run.probabilities, atol=1e-6)


def test_embed_keeps_a_row_for_what_cannot_be_read():
    embeddings = gda.embed(molecule_run(), ["C1CC", molecules().smiles[3]])
    assert np.isnan(embeddings[0]).all()
    np.testing.assert_allclose(embeddings[1], molecule_run().embeddings[3], atol=1e-6)


def test_it_trains_further_and_leaves_the_model_alone():
    model, batch = (
        gda.load_model(gda.run(easy_set(), "none", backbone="gin", epochs=1)),
        batch_of(easy_set()),
    )
    before, module = gda.predict(model, easy_set()), gda.to_torch(model)
    optimiser, first = (
        torch.optim.Adam(module.parameters(), 0.02),
        cross_entropy(module(batch), batch.y),
    )
    for _ in range(30):
        optimiser.zero_grad()
        cross_entropy(module.train()(batch), batch.y).backward()
        optimiser.step()
    assert cross_entropy(module.eval()(batch), batch.y) < first / 2
    assert gda.predict(model, easy_set()).equals(before)
    torch.save(module.state_dict(), saved := io.BytesIO())
    (again := gda.to_torch(model)).load_state_dict(torch.load(io.BytesIO(saved.getvalue())))
    assert torch.equal(again(batch), module(batch))


def test_it_moves_to_a_gpu():
    module, batch = gda.to_torch(molecule_run()), batch_of(molecules())
    with simulated_gpu():
        assert module.to("cuda")(batch.to("cuda")).is_cuda


@pytest.mark.parametrize(
    "winner", ["Networks", "Blend of trees, kernel and networks", "Extra trees"]
)
def test_the_networks_of_a_search(store, monkeypatch, winner):
    monkeypatch.setattr(api, "_FOR_THE_MODELS", math.inf)
    monkeypatch.setattr(HeldOut, "best", lambda *arguments, **options: winner)
    model, new = gda.fit(easy_set(30), minutes=0.1, folds=3), easy_set(8, seed=1)
    if winner == "Extra trees":
        with pytest.raises(gda.GdaError, match="no network: trees"):
            gda.to_torch(model)
        return
    with warnings.catch_warnings(record=True) as warned, torch.no_grad():
        warnings.simplefilter("always")
        module = gda.to_torch(model)
        np.testing.assert_allclose(module.embed(batch_of(new)), gda.embed(model, new), atol=1e-4)
        outputs = module(batch_of(new)).softmax(dim=1)
    is_blend = any("only the networks" in str(one.message) for one in warned)
    assert is_blend == winner.startswith("Blend")
    if not is_blend:
        np.testing.assert_allclose(outputs, gda.predict(model, new).filter(regex="^p_"), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "soft"), [("dropedge", False), ("submix", False), ("g-mixup", True), ("geomix", True)]
)
def test_real_and_augmented_graphs_share_a_loader(name, soft):
    real, module = gda.to_pyg(molecules(), soft=soft), gda.to_torch(molecule_run())
    graphs = real + gda.augment(real, name)
    for ordered in (graphs, graphs[::-1]):
        (batch,) = DataLoader(ordered, len(graphs))
        assert batch.y.shape == (len(graphs), *[2] * soft)
        assert cross_entropy(module(batch), batch.y).isfinite()


def test_a_drawn_class_has_the_share_of_the_soft_label():
    graphs = easy_set(400, labels=np.arange(400) % 4 == 0)
    soft, hard = (
        torch.cat([one.y for one in gda.augment(gda.to_pyg(graphs, soft=form), "submix", rate=0.5)])
        for form in (True, False)
    )
    mostly_first = (soft[:, 0] > 0.5) & (soft[:, 0] < 1)
    assert mostly_first.sum() > 50
    assert hard[mostly_first].float().mean() == pytest.approx(
        soft[mostly_first, 1].mean().item(), abs=0.1
    )
    assert torch.equal(hard[soft.max(dim=1)[0] == 1], soft.argmax(dim=1)[soft.max(dim=1)[0] == 1])


def test_a_transform_keeps_a_label_of_five_entries_and_a_batchs_graphs_apart():
    ends = torch.tensor([*nx.complete_graph(5).to_directed().edges]).T
    graph, drop = Data(torch.eye(5), ends, y=torch.arange(5.0)), gda.transform("dropnode", rate=0.4)
    assert (drop(graph).num_nodes, drop(graph).y.tolist()) == (3, [0, 1, 2, 3, 4])
    dropped = drop(Batch.from_data_list([graph] * 20))
    assert [one.num_nodes for one in dropped.to_data_list()] == [3] * 20


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda: gda.embeddings_table(gda.load_model(degree_run())),
            "must be a run.*given a model",
        ),
        (lambda: gda.influence([degree_run()] * 2), "given a list"),
        (lambda: gda.use_plugins(["a.py"]), r"use_plugins\(\*items\)"),
        (lambda: gda.save_figure(None, "x.pdf"), "given None"),
        (lambda: gda.to_pyg("MUTAG"), "as gda.load returns it"),
        (lambda: gda.predict(3, "CCO"), "given an? int"),
        (lambda: gda.run("MUTAG", store="folder"), "gda.Store"),
    ],
)
def test_a_wrong_kind_of_argument_is_named(call, words):
    with pytest.raises(gda.GdaError, match=words):
        call()
