"""AIA at several prices of transport: what its adversary wins, and how its graphs score."""

import numpy as np
import torch

from gda_core.methods.shift.aia import AIALearner, AIANetwork
from gda_core.models.stack import UNMASKED
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import context, prepare, stored_graphs
from gda_core.runs.run_files import open_run
from gda_core.runs.spec import RunSpec
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.shifted import motif_study
from gda_core.studies.shift.measurements import FOR_AUGMENTERS, ShiftStudy
from gda_core.studies.shift.snapshots import RunMasks

_OFFERED, _SMALLEST = 40, 16


def game_study(course: Course, gamma: float | None) -> ShiftStudy:
    """The two principles for AIA's graphs at this γ or, with None, for those of DropEdge."""
    method, size = "dropedge" if gamma is None else "aia", course.size
    changes = {**size.game, "aia.gamma": gamma}
    return motif_study(course, "motif-base", method, size.game_graphs, changes, FOR_AUGMENTERS)


def game_arrays(course: Course, progress: Progress) -> dict[str, np.ndarray]:
    """`attacks`: for each γ, the transport cost and the loss that it buys. `principles`: for each
    γ and then for DropEdge, the GCS, the shift-free reading and the damage to the motif.
    `example`: a graph to show."""
    studies = [game_study(course, gamma) for gamma in (*course.size.gammas, None)]
    principles = []
    for done, study in enumerate(studies):

        def report(step: Step, done: int = done) -> None:
            progress(Step("Scoring the two principles", done, len(studies)))

        one = study.compute(course.store, report)
        principles.append([one.shift.gcs, one.shift.gcs_without_shift, one.damage])
    attacks = [_attack(course, study.spec) for study in studies[:-1]]
    found = {"attacks": attacks, "principles": principles, "example": _most_attacked(course)}
    return {name: np.array(values, dtype=np.float64) for name, values in found.items()}


def game_masks(course: Course, gamma: float) -> RunMasks:
    spec, store = game_study(course, gamma).spec, course.store
    return RunMasks(open_run(spec.id, store), stored_graphs(store, spec.data.fingerprint))


def _most_attacked(course: Course) -> int:
    """Of some small held-out graphs, the one that the adversaries of all γ mask most."""
    every = [game_masks(course, gamma) for gamma in course.size.gammas]
    members, sizes = every[0].run.split.parts["id_validation"], every[0].graphs.topology.node_counts
    members = members[:_OFFERED][np.argsort(sizes[members[:_OFFERED]], kind="stable")[:_SMALLEST]]

    def masked(graph: int) -> float:
        kept = [np.asarray(one.of(np.array([graph]))["adversarial"].nodes) for one in every]
        return float(np.sqrt(1 - np.mean(kept, axis=1)).sum())

    return int(max(members, key=masked))


@torch.no_grad()
def _attack(course: Course, spec: RunSpec) -> tuple[float, float]:
    """On the training graphs, which are the ones that the game is played on."""
    network = open_run(spec.id, course.store).network().network
    assert isinstance(network, AIANetwork)
    train = prepare(stored_graphs(course.store, spec.data.fingerprint), spec).training_data.train
    batch, learner = network.packer().pack(train), AIALearner(network, context(spec))
    loss, cost = learner.damage(batch, network.augmenter(batch))
    return float(cost), float(loss - learner.damage(batch, UNMASKED)[0])
