"""What must hold for every registered method."""

from functools import cache

import numpy as np
import pytest

from gda_core.data.loading import load
from gda_core.errors import BadSetting
from gda_core.methods.base import Embedded, EmbeddedData, NetworkMethod
from gda_core.methods.registry import METHODS, parse_method
from gda_core.models.backbones import BACKBONES
from gda_core.models.network import Architecture
from gda_core.runs.prepared import prepare
from gda_core.runs.spec import GROUPS, DataRef, RunSpec
from gda_core.runs.store import Store
from gda_core.training.context import Context, TrainingData, TrainingSettings
from tests.augmenting import KINDS, quick, tiny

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
    refit = quick(second).refit(model.head, EmbeddedData(train, validation, ("a", "b")), run)
    return refit.head.probabilities(train.points)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", WITHOUT_SMILES)
def test_it_runs_on_every_kind_of_data_and_repeats_under_one_seed(name, kind):
    data = TrainingData(tiny(kind), tiny(kind))
    backbone = [*BACKBONES][KINDS.index(kind) % len(BACKBONES)]
    first, again = (predictions(name, data, backbone, epochs=2, batch_size=7) for _ in range(2))
    np.testing.assert_allclose(first.sum(axis=1), 1, atol=1e-5)
    assert np.array_equal(first, again)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("name", NETWORK_METHODS)
def test_it_combines_with_every_backbone_and_with_gmm(name, backbone):
    data = TrainingData(tiny("molecular"), tiny("molecular"))
    probabilities = predictions(f"{name}+gmm", data, backbone, epochs=1)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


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
    return prepare(graphs, RunSpec(DataRef.of(graphs))).training_data.train


@pytest.mark.parametrize("name", WITHOUT_SMILES)
def test_it_learns_on_mutag(name):
    """On the training graphs, it beats the best answer that ignores the graph."""
    graphs = mutag()
    data = TrainingData(graphs, graphs)
    probabilities = predictions(name, data, "gin", epochs=30, batch_size=64)
    shares = graphs.y.mean(axis=0)
    loss = -np.log((probabilities * graphs.y).sum(axis=1)).mean()
    assert loss < 0.9 * -(shares @ np.log(shares))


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
