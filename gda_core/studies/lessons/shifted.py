"""Motif under the two kinds of shift, and under edge dropping. The Shift page opens these runs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gda_core.data.graphs import Graph
from gda_core.data.motif import MOTIF_NODES, MOTIFS, motif_nodes
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import prepare, stored_graphs
from gda_core.runs.presets import BENCHMARKS, accepted
from gda_core.runs.run_files import open_run
from gda_core.studies.lessons.course import Course, built_in
from gda_core.studies.shift.gcs import ShiftSettings
from gda_core.studies.shift.measurements import ShiftStudy

KINDS = {"correlation": "motif-correlation", "covariate": "motif-base"}
RATES = np.linspace(0, 0.5, 11)


def kind_study(course: Course, kind: str) -> ShiftStudy:
    """A plain network under one kind of shift, and the shift between training and test."""
    return motif_study(course, KINDS[kind], "none", 0, course.size.shift, ShiftSettings())


def kinds_arrays(course: Course, progress: Progress) -> dict[str, np.ndarray]:
    """For each kind its GCS and the shift-free reading, and what dropping edges does."""
    shifts = {kind: kind_study(course, kind).compute(course.store, progress) for kind in KINDS}
    found = {
        k: np.array([m.shift.gcs, m.shift.gcs_without_shift], float) for k, m in shifts.items()
    }
    return found | {"dropping": _dropping(course, progress)}


def motif_left(graph: Graph) -> str:
    """The motif that the graph's last five nodes form, or nothing. No edge may have been added."""
    first = len(graph.x) - MOTIF_NODES
    edges = {(u - first, v - first) for u, v in graph.edges.tolist() if u >= first}
    return next((name for name, own in MOTIFS.items() if edges == set(own)), "")


def _dropping(course: Course, progress: Progress) -> np.ndarray:
    """For each of `RATES`, on in-distribution validation graphs: the shares of motifs that stay
    and that become another, and the accuracy when any edge can go and when the motif is spared."""
    spec = kind_study(course, "covariate").spec
    run = open_run(spec.id, course.store)
    whole = prepare(stored_graphs(course.store, spec.data.fingerprint), spec).graphs
    graphs, network = whole.take(run.split.parts["id_validation"]), run.network()
    shape, before = graphs.topology, np.array([motif_left(graph) for graph in graphs])
    luck = np.random.default_rng(0).random(len(shape.edges))
    in_motif, rows = motif_nodes(shape)[shape.edges].all(axis=1), []
    for done, rate in enumerate(RATES):
        progress(Step("Dropping edges", done, len(RATES)))
        dropped, spared = (graphs.keep_edges((luck >= rate) | kept) for kept in (False, in_motif))
        after = np.array([motif_left(graph) for graph in dropped])
        right = [network.predict(one).argmax(axis=1) == graphs.labels for one in (dropped, spared)]
        rows.append(np.mean([after == before, (after != before) & (after != ""), *right], axis=1))
    return np.array(rows)


def motif_study(
    course: Course,
    benchmark: str,
    method: str,
    graphs: int,
    changes: Mapping[str, Any],
    estimate: ShiftSettings,
) -> ShiftStudy:
    """Under the quick preset with `changes`, on so many graphs or, with 0, on the usual number."""
    spec = BENCHMARKS[benchmark].spec(method)
    spec = replace(spec, data=built_in(course.store, spec.data.name, graphs), device=course.device)
    own = {name: value for name, value in changes.items() if name in estimate.declared()}
    return ShiftStudy(spec.updated(accepted([spec], changes)), estimate.updated(own))
