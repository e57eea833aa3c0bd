"""Which runs of a sweep are trained as one stacked model, and their training."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from gda_core.data.splits import make_split
from gda_core.errors import BadData, BadSetting, StoreError, TrainingFailed
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.progress import Progress
from gda_core.runs.prepared import context, prepare, stored_graphs
from gda_core.runs.run_files import write_run
from gda_core.runs.runner import result_of
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.training.device import choose_device, computing
from gda_core.training.together import train_together

FEWEST, MOST = 3, 10
MOST_NODES = 8_000
"""Beyond this many for each member, a step's time is arithmetic, which stacking does not save."""


def stack_key(spec: RunSpec, store: Store) -> Hashable | None:
    """The same for encoders that can be trained together, and None for one that trains alone."""
    model, training = spec.architecture, spec.training
    # A GIN's training amplifies rounding until predictions differ. On the CPU, where the same
    # request must give the same result, it therefore trains alone.
    backbones = ("gcn",) if spec.device == "cpu" else ("gcn", "gin")
    is_plain = isinstance(spec.method, NoAugmentation) and training.select == "loss"
    if not is_plain or model.backbone not in backbones or model.node_dropout:
        return None
    graphs = stored_graphs(store, spec.data.fingerprint)
    shape, split = graphs.topology, make_split(graphs, spec.split)
    nodes = sum(shape.node_counts[part].sum() for part in (split.train, split.validation))
    is_small = len(split.train) <= training.batch_size and nodes <= MOST_NODES
    has_bonds = graphs.edge_tags or graphs.edge_values or shape.weights is not None
    if has_bonds or not is_small or model.readout == "max":
        return None
    if store.encoder_folder(spec.encoder.id).is_dir():
        return None
    return spec.encoder.updated({"fold": 0, "seed": 0})


def train_stack(specs: Sequence[RunSpec], store: Store, progress: Progress, threads: int) -> None:
    """Store these runs' encoders. What fails here is tried alone, which reports the reason."""
    with suppress(BadData, BadSetting, StoreError, TrainingFailed), computing(threads):
        encoders = list(dict.fromkeys(spec.encoder for spec in specs))
        keys = {stack_key(spec, store) for spec in encoders} if len(encoders) >= FEWEST else {None}
        if None in keys or len(keys) > 1:
            return
        choose_device(encoders[0].device)
        graphs = stored_graphs(store, encoders[0].data.fingerprint)
        runs = [context(spec, progress) for spec in encoders]
        start, parts = runs[0].clock(), [prepare(graphs, spec) for spec in encoders]
        loaded, data = runs[0].clock(), [part.training_data for part in parts]
        models = train_together(encoders[0].architecture, data, runs)
        spent = {"load": loaded - start, "train": runs[0].clock() - loaded, "augment": 0}
        seconds = {name: total / len(encoders) for name, total in spent.items()}
        for spec, part, model in zip(encoders, parts, models, strict=True):
            if model is not None:
                result = result_of(graphs, spec, part, model, seconds)
                write_run(store.encoder_folder(spec.id), result)
