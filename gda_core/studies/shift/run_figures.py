"""The figures of a run that concern its shift and its masks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.plotting.description import Figure
from gda_core.progress import Progress
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.settings import Settings, setting
from gda_core.studies.shift.mask_figures import auc_figure, masks_figure
from gda_core.studies.shift.snapshots import RunMasks

LEGIBLE_NODES = 18


@dataclass(frozen=True)
class MaskView(Settings):
    graph: int = setting(-1, low=-1, high=10**9, help="The graph's number; -1 picks a small one.")
    epoch: int = setting(-1, low=-1, high=10_000, help="A snapshot; -1 is the epoch that was kept.")


def legible(graphs: GraphSet, members: np.ndarray) -> np.ndarray:
    """The members, those that draw best first."""
    distances = np.abs(graphs.topology.node_counts[members] - LEGIBLE_NODES)
    return members[np.argsort(distances, kind="stable")]


def masks(run: RunResult, store: Store, view: Mapping[str, Any], progress: Progress) -> Figure:
    chosen, graphs = MaskView.from_dict(view), stored_graphs(store, run.spec.data.fingerprint)
    found = RunMasks(run, graphs)
    if chosen.graph >= len(graphs):
        raise BadSetting(f"There is no graph {chosen.graph}. Choose from 0 to {len(graphs) - 1}.")
    default = int(legible(graphs, run.split.parts[found.scored_part])[0])
    graph = default if chosen.graph < 0 else chosen.graph
    return masks_figure(found, graph, None if chosen.epoch < 0 else chosen.epoch)


def mask_auc(run: RunResult, store: Store) -> Figure:
    found = RunMasks(run, stored_graphs(store, run.spec.data.fingerprint))
    if found.auc_by_epoch.empty:
        raise BadSetting("A mask can be scored only on uncorrupted Motif, whose motifs are known.")
    return auc_figure(found)
