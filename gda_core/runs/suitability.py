"""Whether a run's data, backbone and methods go together."""

import torch

from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.models.backbones import VECTORS
from gda_core.models.backbones.foreign import Foreign
from gda_core.models.network import Dimensions
from gda_core.runs.prepared import prepare
from gda_core.runs.spec import RunSpec


def check(graphs: GraphSet, spec: RunSpec) -> None:
    """Raise now, before any training, if this run cannot work."""
    if spec.encoder.corruption != spec.corruption and not isinstance(spec.method, NetworkMethod):
        raise BadSetting(
            f"{spec.method.title} keeps no model, so it cannot be scored on corrupted test graphs. "
            "Leave it out, or corrupt the training labels."
        )
    check_kind(graphs, spec)
    data = prepare(graphs, spec).training_data
    spec.method.check(spec.architecture, data)
    if spec.architecture.is_foreign:
        _check_model(spec, data.train)
    if spec.refit is not None:
        spec.refit.check(graphs.task)


def check_kind(graphs: GraphSet, spec: RunSpec) -> None:
    """The part of `check` that takes no time."""
    method, model = spec.method, spec.architecture
    for stage in spec.methods.values():
        stage.check_task(graphs.task)
    if not isinstance(method, NoAugmentation):
        graphs.need_graphs(method.title)
    if spec.training.features == "degree":
        graphs.need_graphs("Counting degrees")
    if spec.corruption.corrupt and spec.corruption.corrupt_kind != "labels":
        graphs.need_graphs("This corruption")
    if model.backbone != VECTORS:
        graphs.need_graphs("A backbone")
    elif not graphs.is_vectors:
        raise BadSetting(f"{graphs.name} holds graphs, so it needs a backbone such as gcn.")
    if model.freeze and not model.is_foreign:
        raise BadSetting(
            f"freeze keeps a pretrained model as it is, and {model.title} starts from random "
            "weights. Give your own module as the backbone, or turn freeze off."
        )
    if model.is_foreign and (method.draws_masks or method.inside_layers):
        raise BadSetting(
            f"{method.title} works between the layers of a network, which it cannot reach in "
            f"{model.title}. Give it one of our backbones, or choose a method that changes graphs, "
            "embeddings or the loss."
        )


def _check_model(spec: RunSpec, train: Graphs) -> None:
    model, sizes = spec.architecture, Dimensions.of(train)
    with torch.random.fork_rng([]):
        built = model.layers(sizes.inputs, model.depth, sizes.bond_inputs)
    assert isinstance(built, Foreign)
    if spec.method.weighs_edges and not built.call.uses_weights:
        raise BadSetting(
            f"{spec.method.title} makes graphs whose edge weights carry their meaning, and "
            f"{model.title} does not use an `edge_weight`. Choose another method, or pass it on."
        )
