"""What only a real GPU can show. `python -m benchmarks.gpu` runs this file on a bare machine.

So it uses no fixture or helper of the other tests, and no package beyond those named there.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch

import gda_core as gda
from benchmarks.generated import dense_set, sparse_set
from gda_core.data.graphset import Tags
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import TrainingFailed
from gda_core.methods.base import Embedded, EmbeddedData, NetworkMethod
from gda_core.methods.registry import METHODS
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.runs.prepared import context, prepare
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.training import batching
from gda_core.training.context import Context, TrainingData
from gda_core.training.device import computing

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
NETWORK_METHODS = [name for name, kind in METHODS.items() if issubclass(kind, NetworkMethod)]


@pytest.fixture
def store(tmp_path):
    pytest.importorskip("safetensors")
    return gda.Store(tmp_path)


def probabilities(graphs, method, device="cuda", **settings):
    """Of the training graphs, after both stages. It keeps nothing, and so needs no store."""
    spec = RunSpec(DataRef.of(graphs), device=device).using(method).updated(settings)
    data, run = prepare(graphs, spec).training_data, context(spec)
    with computing(threads=1):
        model = spec.method.fit(spec.architecture, data, run)
        assert model.network.head.weight.device.type == device
        if spec.refit is None:
            return model.predict(data.train)
        train, validation = (
            Embedded(model.embed(part).astype(float), part.labels)
            for part in (data.train, data.validation)
        )
        refit = spec.refit.refit(model.head, EmbeddedData(train, validation, graphs.task), run)
    return refit.head.probabilities(train.points)


def graph_set(kind, count=40, nodes=12):
    """Except in the plain kind, some graphs have one node or no edge."""
    graphs, rng = sparse_set(count, nodes, tags=3), np.random.default_rng(0)
    if kind == "plain":
        return graphs
    shape = graphs.topology
    keep = shape.graph_of_node % 7 > 0
    keep[shape.node_starts[:-1]] = True
    shape = shape.keep_nodes(keep).topology
    shape = shape.keep_edges((shape.graph_of_edge % 5 > 0) & (kind != "edgeless")).topology
    tags = graphs.node_tags["tag"]
    graphs = replace(graphs, node_tags={"tag": Tags(tags.values, tags.codes[keep])})
    if kind in ("weighted", "weighted bonds"):
        shape = replace(shape, weights=rng.choice(np.float32([0.5, 2]), len(shape.edges)))
    if kind in ("bonds", "weighted bonds"):
        bonds = Tags(("1", "2"), rng.integers(2, size=len(shape.edges), dtype=np.int32))
        graphs = replace(graphs, edge_tags={"bond": bonds})
    return replace(graphs, topology=shape)


def encoded(graphs):
    return FeatureRecipe.fit(graphs, np.arange(len(graphs))).encode(graphs)


def assert_cuda_equals_the_cpu(graphs, backbone, layout):
    results = []
    for device in ("cpu", "cuda"):
        torch.manual_seed(0)
        network = Network(Architecture(backbone, dropout=0), Dimensions.of(graphs))
        network = network.double().to(device)
        logits = network(network.packer(layout).pack(graphs))
        results.append([logits, *torch.autograd.grad(logits.sin().sum(), network.parameters())])
    assert results[1][0].is_cuda
    torch.testing.assert_close(*results, check_device=False)


@pytest.mark.parametrize("kind", ["plain", "weighted bonds", "edgeless"])
@pytest.mark.parametrize("layout", ["merged", "packed", "general"])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_outputs_and_gradients_on_cuda_equal_the_cpu(backbone, layout, kind):
    assert_cuda_equals_the_cpu(encoded(graph_set(kind, nodes=30)), backbone, layout)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_so_do_those_of_dense_graphs(backbone):
    assert_cuda_equals_the_cpu(encoded(dense_set(8, 200)), backbone, "merged")


@pytest.mark.parametrize("method", ["gmm", "dropedge"])
@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_a_run_on_cuda_equals_the_cpu(backbone, method):
    settings = {"backbone": backbone, "epochs": 5, "dropout": 0}
    settings |= {"k": 1} if method == "gmm" else {"rate": 1.0}  # The two devices draw otherwise.
    cpu, gpu = (probabilities(graph_set("plain"), method, d, **settings) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=0.02)


def test_a_run_from_the_gpu_reopens_on_the_cpu(store):
    graphs = graph_set("bonds")
    cpu, gpu = (gda.run(graphs, epochs=5, device=d, store=store) for d in ("cpu", "cuda"))
    assert gpu.hardware.startswith("GPU")
    assert cpu.id != gpu.id
    on_cpu = gda.open_run(gpu.id, store).network("cpu").embed(gpu.recipe.encode(graphs))
    np.testing.assert_allclose(on_cpu, gpu.embeddings, rtol=1e-6, atol=1e-7)


def assert_it_runs(method, kind, backbone="gcn"):
    if method == "fgw-mixup":
        pytest.importorskip("ot")
    assert np.isfinite(probabilities(graph_set(kind), method, backbone=backbone, epochs=2)).all()


@pytest.mark.parametrize("kind", ["plain", "weighted", "edgeless"])
@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"forest"}))
def test_every_method_runs_on_cuda(method, kind):
    assert_it_runs(method, kind)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", NETWORK_METHODS)
def test_every_method_runs_on_cuda_with_every_backbone(method, backbone):
    assert_it_runs(method, "bonds", backbone)


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", ["none", "dropedge", "dropnode", "m-mixup", "flag"])
def test_packing_and_steps_never_wait_for_the_gpu(name, backbone):
    graphs, method = encoded(graph_set("bonds", nodes=30)), METHODS[name]()
    run = Context(device=torch.device("cuda"))
    network = method.build(Architecture(backbone), Dimensions.of(graphs)).cuda()
    learner = method.learner(network, run)
    epochs = method.epochs(network, TrainingData(graphs, graphs), run)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [learner.step(batch) for epoch in range(2) for batch in epochs(epoch)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(loss["train_loss"].isfinite() for loss in losses)


@pytest.mark.parametrize("method", ["none", "aia"])
def test_batches_that_are_gathered_again_give_the_same_run(monkeypatch, method):
    graphs, settings = graph_set("plain"), {"epochs": 5, "batch_size": 16}
    kept = probabilities(graphs, method, **settings)
    monkeypatch.setattr(batching, "has_room", lambda device: False)
    np.testing.assert_allclose(probabilities(graphs, method, **settings), kept, 0, 0.02)


def test_running_out_of_memory_gives_advice_and_the_next_run_works():
    graphs, total = sparse_set(300, 400), torch.cuda.mem_get_info()[1]
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**28) / total)
    try:
        with pytest.raises(TrainingFailed, match="The GPU ran out of memory"):
            probabilities(graphs, "none", width=512, depth=4, epochs=1)
        assert np.isfinite(probabilities(graphs, "none", width=8, batch_size=16, epochs=1)).all()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
