"""What must hold for every registered method."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from gda_core.data.loading import load
from gda_core.errors import BadSetting
from gda_core.methods.base import Embedded, EmbeddedData, NetworkMethod
from gda_core.methods.embedding.base import Density, DensityMethod
from gda_core.methods.graph.base import EveryEpoch, Once
from gda_core.methods.registry import AUGMENTERS, METHODS, parse_method
from gda_core.models.backbones import BACKBONES
from gda_core.models.head import Head
from gda_core.models.network import Architecture, Dimensions, Network
from gda_core.runs.prepared import prepare
from gda_core.runs.spec import GROUPS, DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.training.context import Context, TrainingData, TrainingSettings
from tests.augmenting import KINDS, quick, tiny
from tests.graphs import TWO_CLASSES

pytestmark = pytest.mark.slow

WITHOUT_SMILES = [name for name in METHODS if name != "forest"]
NETWORK_METHODS = [name for name, kind in METHODS.items() if issubclass(kind, NetworkMethod)]


def predictions(name, data, backbone="gcn", **training):
    """Both stages of a method; the probabilities of the training graphs."""
    first, second = parse_method(name)
    first, architecture = quick(first), Architecture(backbone, width=8)
    run = Context(TrainingSettings(**training))
    first.check(architecture, data)
    model = first.fit(architecture, data, run)
    if second is None:
        return model.predict(data.train)
    train, validation = (
        Embedded(model.embed(part).astype(float), part.labels)
        for part in (data.train, data.validation)
    )
    refit = quick(second).refit(model.head, EmbeddedData(train, validation, TWO_CLASSES), run)
    return refit.head.probabilities(train.points)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", WITHOUT_SMILES)
def test_it_runs_on_every_kind_of_data_and_repeats_under_one_seed(name, kind):
    data = TrainingData(tiny(kind), tiny(kind))
    backbone = [*BACKBONES][KINDS.index(kind) % len(BACKBONES)]
    first, again = (predictions(name, data, backbone, epochs=2, batch_size=7) for _ in range(2))
    assert np.ptp(first, axis=0).min() > 0, "every graph got the same answer"
    assert np.array_equal(first, again)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", NETWORK_METHODS)
def test_it_combines_with_every_backbone_and_with_gmm(name, backbone):
    data = TrainingData(tiny("molecular"), tiny("molecular"))
    probabilities = predictions(f"{name}+gmm", data, backbone, epochs=1)
    assert np.ptp(probabilities, axis=0).min() > 0, "every graph got the same answer"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("forest", "needs molecules"),
        ("g-mixup", "same class"),
        ("geomix", "same class"),
        ("s-mixup", "same class"),
        ("fgw-mixup", "same class"),
    ],
)
def test_data_that_it_cannot_work_on_is_refused_before_training(name, reason):
    one_class = tiny("plain").take(np.array([0, 2, 4]))
    with pytest.raises(BadSetting, match=reason):
        METHODS[name]().check(Architecture(), TrainingData(one_class, one_class))


@cache
def mutag():
    graphs = load("MUTAG", cache=Store.default().data)
    return prepare(
        graphs, RunSpec(DataRef.of(graphs)).updated({"split": "random"})
    ).training_data.train


@pytest.mark.parametrize("name", WITHOUT_SMILES)
def test_it_learns_on_mutag(name):
    """On the training graphs, it beats the best answer that ignores the graph."""
    graphs = mutag()
    data = TrainingData(graphs, graphs)
    probabilities = predictions(name, data, "gin", epochs=30, batch_size=64)
    shares = graphs.y.mean(axis=0)
    loss = -np.log((probabilities * graphs.y).sum(axis=1)).mean()
    assert loss < 0.9 * -(shares @ np.log(shares))


def few_molecules():
    graphs = mutag().take(np.arange(0, 150, 5))
    return TrainingData(graphs, graphs)


def share_of_new(rows, known):
    return (cdist(rows, known).min(axis=1) > 1e-4).mean()


def new_in_the_batches(method):
    """The share of an epoch's graphs that are no training graph, as a random GIN sees them."""
    data = few_molecules()
    torch.manual_seed(0)
    network = Network(Architecture("gin", readout="sum"), Dimensions.of(data.train)).eval()
    with torch.no_grad():
        seen = [network.embed(batch) for batch in method.epochs(network, data, Context())(0)]
        return share_of_new(torch.cat(seen), network.embed(network.packer().pack(data.train)))


def change_in_the_gradient(method):
    """Relative to the plain loss on the training graphs, with the method's own network."""
    data, gradients = few_molecules(), []
    # With the mean, untrained embeddings are too alike for OOD-GNN to find any dependence.
    architecture = Architecture(readout="sum", dropout=0)
    for kind in (NetworkMethod, type(method)):
        run = Context(TrainingSettings(epochs=4, learning_rate=1e-5))
        torch.manual_seed(0)
        network = method.build(architecture, Dimensions.of(data.train))
        learner = kind.learner(method, network, run)
        learner.start_epoch(3)  # Some methods begin with plain training.
        (batch,) = kind.epochs(method, network, data, run)(0)
        learner.step(batch)
        parts = (torch.zeros_like(p) if p.grad is None else p.grad for p in network.parameters())
        gradients.append(torch.cat([part.ravel() for part in parts]))
    return float((gradients[1] - gradients[0]).norm() / gradients[0].norm())


def new_in_the_refit(method, monkeypatch):
    """The share of the points that the head is fitted to that are no training embedding."""
    real = Embedded(np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 2)
    given = []
    monkeypatch.setattr(type(method), "fit_head", lambda _, head, on, run: given.append(on) or head)
    head = Head(np.zeros((2, 4)), np.zeros(2), TWO_CLASSES)
    method.refit(head, EmbeddedData(real, real, TWO_CLASSES), Context())
    return share_of_new(given[0].points, real.points)


LEAST_NEW, LEAST_CHANGE = 0.05, 1e-4


@pytest.mark.parametrize("name", AUGMENTERS)
def test_an_augmenter_trains_on_graphs_that_are_not_in_the_data(name):
    assert new_in_the_batches(quick(METHODS[name]())) > LEAST_NEW


@pytest.mark.parametrize("name", [name for name in NETWORK_METHODS if not METHODS[name].control])
def test_it_moves_the_weights_otherwise_than_plain_training(name):
    assert change_in_the_gradient(quick(METHODS[name]())) > LEAST_CHANGE


@pytest.mark.parametrize(
    "name", [n for n, kind in METHODS.items() if issubclass(kind, DensityMethod)]
)
def test_a_density_refits_the_head_on_points_that_are_not_in_the_data(name, monkeypatch):
    assert new_in_the_refit(quick(METHODS[name]()), monkeypatch) > LEAST_NEW


@dataclass(frozen=True)
class Shuffles(EveryEpoch):
    def augment(self, graphs, rng):
        return graphs.take(rng.permutation(len(graphs)))


@dataclass(frozen=True)
class AddsCopies(Once):
    name = "copies"

    def augment(self, graphs, rng, progress=None):
        return graphs


@dataclass(frozen=True)
class Resamples(DensityMethod):
    def fit_density(self, data, run):
        points = data.train.points
        return Density(lambda label, count, rng: (rng.choice(points, count), np.full(count, -1)))


def test_methods_that_do_nothing_fail_those_three_tests(monkeypatch):
    idle = [Shuffles(), AddsCopies(), METHODS["dropedge"](rate=0), METHODS["submix"](rate=0)]
    assert [new_in_the_batches(method) for method in idle] == [0] * len(idle)
    idle += [METHODS["noisygnn"](noise=0), METHODS["flag"](step_size=0)]
    assert max(map(change_in_the_gradient, idle)) < LEAST_CHANGE / 10
    assert new_in_the_refit(Resamples(), monkeypatch) == 0


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_it_describes_itself_and_can_search_its_settings(method):
    assert method.title
    assert method.summary.count(". ") == 2
    assert method.control or method.citation
    for name, declared in method.declared().items():
        assert declared.help
        assert not any(name in group.declared() for group in GROUPS.values())
        for value in declared.search:
            assert method().updated({name: value}).to_dict()[name] == value
