"""The inside of the lessons' network: its node states, and its embeddings as training went."""

from dataclasses import replace

import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes

from gda_core.methods.controls.plain import NoAugmentation
from gda_core.models.network import Classifier, Dimensions, Network
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import context, prepare
from gda_core.studies.lessons.course import Course
from gda_core.studies.map.figure import even_subset
from gda_core.studies.map.projection import fit_pca
from gda_core.training.fitted import FittedNetwork

MOST_SNAPSHOTS = 36
MOST_GRAPHS_SHOWN = 240


@torch.no_grad()
def node_states(course: Course, graph: int) -> list[np.ndarray]:
    """One graph's (nodes, width) input, and its states after each round of message passing."""
    network = course.run.network().network
    assert isinstance(network, Network)
    one = course.run.recipe.encode(course.graphs).take(np.array([graph]))
    batch, inputs = network.packer("general").pack(one), []
    for layer in network.backbone.layers:
        layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0]))
    last = network.node_states(batch)
    return [states.numpy() for states in (*inputs, last)]


def snapshots(course: Course, progress: Progress) -> dict[str, np.ndarray]:
    """Repeat the run's training, on the same random streams, and watch it.

    Gives some `epochs` up to the kept one, and for each the `places` of some training `graphs`
    and the classes' `separation`. `validation` counts the graphs that end up right, and all.
    """
    spec, run, method = course.spec, course.run, NoAugmentation()
    kept, prepared = run.history.best_epoch, prepare(course.graphs, spec)
    wanted = np.unique(np.round(np.linspace(0, 1, MOST_SNAPSHOTS) ** 1.6 * kept)).astype(np.int64)
    work, data = context(spec), prepared.training_data
    with work.seeded("weights"):
        network = method.build(spec.architecture, Dimensions.of(data.train)).to(work.device)
    embeddings = [FittedNetwork(network).embed(prepared.graphs)]

    def record(trained: Classifier, epoch: int) -> None:
        progress(Step("Recording the epochs", epoch, spec.training.epochs))
        if epoch in wanted:
            embeddings.append(FittedNetwork(trained).embed(prepared.graphs))

    method.fit(spec.architecture, data, replace(work, watch=record))
    parts = (run.split.train, run.split.validation)
    apart = [[separation(one[part], run.labels[part]) for part in parts] for one in embeddings]
    shown = run.split.train[even_subset(run.labels[run.split.train], MOST_GRAPHS_SHOWN)]
    scores = run.class_scores("validation")
    return {
        "epochs": wanted,
        "graphs": shown,
        "places": _aligned(embeddings)[:, shown].astype(np.float32),
        "separation": np.array(apart),
        "validation": np.array([scores.correct, scores.total]),
    }


def separation(points: np.ndarray, labels: np.ndarray) -> float:
    """The share of the variance that lies between the classes' means."""
    centred = points.astype(np.float64) - points.mean(axis=0)
    classes = [centred[labels == label] for label in np.unique(labels)]
    between = sum(len(own) * np.square(own.mean(axis=0)).sum() for own in classes)
    return float(between / (np.square(centred).sum() or 1.0))


def _aligned(embeddings: list[np.ndarray]) -> np.ndarray:
    """Each one's own PCA map, at one size, and turned to face the next one."""
    maps = [fit_pca(one).coordinates for one in embeddings]
    maps = [(one - one.mean(axis=0)) / (np.sqrt(one.var(axis=0).sum()) or 1.0) for one in maps]
    for at in reversed(range(len(maps) - 1)):
        maps[at] = maps[at] @ orthogonal_procrustes(maps[at], maps[at + 1])[0]
    return np.array(maps)
