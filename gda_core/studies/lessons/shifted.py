"""Motif under the two kinds of shift, and under edge dropping. The Shift page opens these runs."""

from dataclasses import replace

import numpy as np

from gda_core.data.graphs import Graph, Graphs
from gda_core.data.motif import MOTIF_NODES, MOTIFS, motif_nodes
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import prepare, stored_graphs
from gda_core.runs.presets import BENCHMARKS, accepted
from gda_core.runs.run_files import open_run
from gda_core.runs.spec import RunSpec
from gda_core.studies.lessons.course import Course, built_in
from gda_core.studies.shift.gcs import ShiftSettings
from gda_core.studies.shift.measurements import ShiftStudy

KINDS = {"correlation": "motif-correlation", "covariate": "motif-base"}
RATES = np.linspace(0, 0.5, 11)
DAMAGE = 0.2
"""The share of edges that a damaged test graph has lost, which is DropEdge's own rate."""


def motif_study(course: Course, benchmark: str, method: str, estimate: ShiftSettings) -> ShiftStudy:
    """As on the Shift page, with the changes that the course's size asks for."""
    spec, changes = BENCHMARKS[benchmark].spec(method), course.size.shift
    spec = replace(spec, data=built_in(course.store, spec.data.name))
    own = {name: value for name, value in changes.items() if name in estimate.declared()}
    return ShiftStudy(spec.updated(accepted([spec], changes)), estimate.updated(own))


def kind_study(course: Course, kind: str) -> ShiftStudy:
    """A plain network under one kind of shift, and the shift between training and test."""
    return motif_study(course, KINDS[kind], "none", ShiftSettings())


def kinds_arrays(course: Course, progress: Progress) -> dict[str, np.ndarray]:
    """For each kind: the accuracy in distribution and shifted, the GCS and the shift-free reading.
    And what dropping edges does."""
    found = {"dropping": _dropping(course, progress)}
    for kind in KINDS:
        study = kind_study(course, kind)
        run, shift = open_run(study.spec.id, course.store), study.compute(course.store).shift
        scores = [run.class_scores(part).accuracy for part in ("id_test", "test")]
        found[kind] = np.array([*scores, shift.gcs, shift.gcs_without_shift], dtype=np.float64)
    return found


def rival_specs(course: Course) -> list[RunSpec]:
    """Plain training and then DropEdge, each with every seed."""
    studies = [motif_study(course, "motif-base", m, ShiftSettings()) for m in ("none", "dropedge")]
    seeds = range(course.size.repeats)
    return [study.spec.updated({"seed": seed}) for study in studies for seed in seeds]


def rivals_arrays(course: Course, progress: Progress) -> dict[str, np.ndarray]:
    """`accuracy` is (test graphs, method, seed). They are whole, damaged, or on a new base."""
    specs = rival_specs(course)
    whole, shifted = (_part(course, specs[0], part) for part in ("id_test", "test"))
    luck = np.random.default_rng(0).random(len(whole.topology.edges))
    tests, rows = [whole, whole.keep_edges(luck >= DAMAGE), shifted], []
    for done, spec in enumerate(specs):
        progress(Step("Testing", done, len(specs)))
        network = open_run(spec.id, course.store).network()
        rows.append([np.mean(network.predict(t).argmax(axis=1) == t.labels) for t in tests])
    return {"accuracy": np.array(rows).T.reshape(len(tests), 2, -1), "graphs": np.array(len(whole))}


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
    graphs, network = _part(course, spec, "id_validation"), run.network()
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


def _part(course: Course, spec: RunSpec, part: str) -> Graphs:
    prepared = prepare(stored_graphs(course.store, spec.data.fingerprint), spec)
    return prepared.graphs.take(prepared.split.parts[part])
