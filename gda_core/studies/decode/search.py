"""The search for a graph that the frozen encoder puts near a sample."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from gda_core.studies.decode.editor import Editor
from gda_core.studies.decode.edits import EditedGraph, GraphEdit
from gda_core.studies.map.projection import nearest

MOST_EDITS = 8
EDIT_COST = 1.02
"""An edit must shorten the distance by this factor, or it is not worth reading."""
SMALLEST_BATCH, LARGEST_BATCH = 10, 120


@dataclass(frozen=True, eq=False)
class Decoded:
    """One of the many graphs that lie near a sample."""

    sample: int
    graph: EditedGraph
    embedding: np.ndarray
    distance: float
    """From the graph's embedding to the sample."""
    nearest_distance: float
    """The same for the nearest training graph of the sample's class."""


class _Find(NamedTuple):
    cost: float
    graph: EditedGraph
    embedding: np.ndarray


def decode_sample(editor: Editor, sample: int) -> Decoded:
    """Edit the nearest training graphs of the sample's class, and keep the closest result."""
    run, rules, shape = editor.run, editor.rules, editor.graphs.topology
    target, train = run.samples.points[sample], run.split.train
    members = train[run.labels[train] == run.samples.labels[sample]]
    rows, distances = nearest(editor.real[members], target, len(members))
    _, distinct = np.unique(distances, return_index=True)  # Copies of a graph make one start.
    starts = members[rows[distinct[: rules.starts]]]
    sizes = shape.node_counts[starts] + shape.edge_counts[starts]
    affordable = max(1, int((SMALLEST_BATCH * sizes.cumsum() <= rules.work).sum()))
    batches = np.clip(rules.work // sizes, SMALLEST_BATCH, LARGEST_BATCH).tolist()
    rng = np.random.default_rng(sample)
    finds = [_descend(editor, int(starts[n]), target, batches[n], rng) for n in range(affordable)]
    best = min(finds, key=lambda find: find.cost)
    distance = float(np.linalg.norm(best.embedding - target, axis=-1))
    return Decoded(sample, best.graph, best.embedding, distance, float(distances[0]))


def _descend(
    editor: Editor, start: int, target: np.ndarray, batch: int, rng: np.random.Generator
) -> _Find:
    """Take the best of a batch of single edits, again and again.

    An edit moves the embedding about as far, and the same way, after another edit elsewhere. So
    only the first batch is large. Later ones hold the edits whose last move would help most from
    here, and as many untried ones. Where no edit helps alone, the first of the best pair is taken.
    """
    graph, at = editor.rules.original(start), editor.real[start].astype(np.float64)
    best, gambled = _Find(float(np.linalg.norm(at - target)), graph, at), False
    moves: dict[GraphEdit, np.ndarray] = {}
    for count in range(1, MOST_EDITS + 1):
        offered = list(editor.rules.proposals(graph))
        tried = [edit for edit in offered if edit in moves]
        tried.sort(key=lambda edit: float(np.square(at + moves[edit] - target).sum()))
        untried = _mixed((edit for edit in offered if edit not in moves), rng)
        edits = tried[: batch // 8] + untried[: batch // 8] if moves else untried[:batch]
        if not edits:
            break
        candidates = [graph.after(edit) for edit in edits]
        points = editor.embed(candidates)
        moves |= dict(zip(edits, points - at, strict=True))
        costs = np.linalg.norm(points - target, axis=1) * EDIT_COST**count
        if costs.min() < best.cost:
            chosen, gambled = int(costs.argmin()), False
            best = _Find(float(costs[chosen]), candidates[chosen], points[chosen])
        elif gambled:
            break
        else:
            second = np.array([moves[edit] for edit in offered if edit in moves])
            chosen, gambled = int(cdist(target - points, second).min(axis=1).argmin()), True
        graph, at = candidates[chosen], points[chosen]
    return best


def _mixed(edits: Iterable[GraphEdit], rng: np.random.Generator) -> list[GraphEdit]:
    """In random order, with the actions taking turns, so that the commonest crowds out none."""
    listed, by_action = list(edits), defaultdict(list)
    for at in rng.permutation(len(listed)).tolist():
        by_action[listed[at].action].append(listed[at])
    return [edit for edit in chain.from_iterable(zip_longest(*by_action.values())) if edit]
