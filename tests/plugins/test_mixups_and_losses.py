"""Methods on lists of graphs, and methods with a loss of their own."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import AddRandomWalkPE, AddSelfLoops, Compose

import gda_core as gda
from gda_core.methods.plugins.transforms import takes_list
from tests.graphs import easy_set
from tests.pages import open_page
from tests.predicting import molecules

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_list_method_is_known_by_its_annotation_or_its_name():
    def annotated(batch: list[Data]): ...
    def single(nodes: Data): ...

    class Mixer:
        def __call__(self, data_list): ...

    assert all(map(takes_list, [annotated, lambda graphs: graphs, Mixer()]))
    assert not any(map(takes_list, [single, lambda g: g, lambda *args: args, AddSelfLoops()]))


def test_the_example_mixup_trains_on_mixed_labels_and_its_graphs_are_on_the_map():
    gda.use_plugins(EXAMPLES / "my_mixup.py")
    run = gda.run(molecules(), "bridge-mixup", epochs=2, amount=1.0)
    assert run.history != gda.run(molecules(), "none", epochs=2).history
    table = gda.figure(run, projection="pca").table
    assert (table["kind"] == "sample").sum() == len(run.split.train)
    soft = gda.to_pyg(molecules(), soft=True)
    labels = torch.cat([new.y for new in gda.augment(soft, "bridge-mixup")])
    assert ((labels > 0) & (labels < 1)).any()
    assert not open_page("augmenters", augmenter="bridge-mixup").error


def test_a_list_method_must_return_a_list():
    with pytest.raises(gda.GdaError, match="must return one too"):
        gda.run(easy_set(), lambda graphs: graphs[0], epochs=1)


def test_the_plain_loss_on_pygs_batches_trains_as_no_augmentation_does():
    class Plain(gda.LossMethod):
        def loss(self, model, batch, modules):
            assert isinstance(batch, Batch)
            return model.loss(model(batch), batch.y)

    ours, theirs = (
        gda.run(molecules(), method, epochs=4, dropout=0).history.curves
        for method in ("none", Plain)
    )
    for name in ("train_loss", "validation_loss"):
        np.testing.assert_allclose(theirs[name], ours[name], rtol=1e-3)


def test_a_methods_own_modules_are_trained():
    class Offset(gda.LossMethod):
        def modules(self, inputs, width):
            return torch.nn.ParameterList([torch.tensor(5.0)])

        def loss(self, model, batch, modules):
            return modules[0] ** 2

    losses = gda.run(easy_set(), Offset, epochs=3, learning_rate=1.0).history.curves["train_loss"]
    np.testing.assert_allclose(losses, [25, 16, 9], rtol=0.02)


def test_the_example_adversary_runs_and_both_examples_are_short():
    gda.use_plugins(EXAMPLES / "my_learned_augmenter.py")
    runs = [
        gda.run(molecules(), "edge-adversary+gmm", epochs=2, share=share) for share in (0.2, 0.9)
    ]
    assert runs[0].history != runs[1].history
    assert all(len(path.read_text().splitlines()) < 40 for path in EXAMPLES.glob("my_*.py"))


@pytest.mark.parametrize("also", [[], [AddSelfLoops()]])
def test_a_feature_that_no_network_would_read_is_refused_and_the_advice_works(also):
    transform, graphs = Compose([AddRandomWalkPE(3), *also]), easy_set()
    with pytest.raises(gda.GdaError, match=r"adds random_walk_pe.*gda\.load"):
        gda.run(graphs, transform, epochs=1)
    loaded = gda.load([transform(data) for data in gda.to_pyg(graphs)])
    widths = [gda.run(data, "none", epochs=1).recipe.width for data in (graphs, loaded)]
    assert widths[1] == gda.to_pyg(graphs)[0].num_features + 3 > widths[0]
