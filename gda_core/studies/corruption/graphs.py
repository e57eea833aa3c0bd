"""One graph before and after its corruption."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.data.graph_names import graph_names
from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.plotting.description import Figure
from gda_core.plotting.drawing import draw_graph, skeleton
from gda_core.studies.corruption.settings import rate_text
from gda_core.studies.corruption.trials import Trial
from gda_core.text import plural, value_text

_skeleton = lru_cache(maxsize=8)(skeleton)


def graph_figure(trial: Trial, graph: int, rate: float) -> Figure:
    figure = before_and_after(trial.graphs, graph, *trial.before_and_after(graph, rate))
    caption = f"One graph, with {rate_text(rate)} of the {trial.settings.title}."
    return replace(figure, caption=caption)


def before_and_after(graphs: GraphSet, graph: int, clean: Graphs, corrupted: Graphs) -> Figure:
    """Each side holds that one graph. The panels' titles say what changed."""
    before, after = clean.topology.edges, corrupted.topology.edges
    old, new = ({(a, b) for a, b in edges.tolist()} for edges in (before, after))
    removed, added = sorted(old - new), sorted(new - old)
    changed = np.flatnonzero(clean.nodes.kinds != corrupted.nodes.kinds)
    if removed or added:  # Degree features follow the edges, which needs no mark.
        changed = changed[:0]
    label, new_label = _label(graphs, clean), _label(graphs, corrupted)
    changes = [
        f"{len(edges)} {verb}" for verb, edges in (("removed", removed), ("added", added)) if edges
    ]
    changes += [f"{plural(len(changed), 'node')} changed"] if len(changed) else []
    changes += [f"labelled {new_label}"] if new_label != label else []
    nodes = replace(_skeleton(graphs, graph), labels=())
    panels = [
        draw_graph(nodes, before, title=f"Before: {label}"),
        draw_graph(
            nodes,
            after,
            title=f"After: {', '.join(changes) or 'unchanged'}",
            removed_edges=removed,
            added_edges=added,
            changed_nodes=changed,
        ),
    ]
    rows = [(*edge, "removed") for edge in removed] + [(*edge, "added") for edge in added]
    rows += [(*edge, "kept") for edge in sorted(old & new)]
    return Figure(
        "corrupted-graph",
        f"{graphs.name}, {graph_names(graphs)[graph]}",
        "",
        panels,
        table=pd.DataFrame(rows, columns=["source", "target", "change"]),
        linked="xy",
    )


def _label(graphs: GraphSet, encoded: Graphs) -> str:
    if graphs.task.is_regression:
        return value_text(encoded.y[0, 0])
    return graphs.class_names[encoded.labels[0]]
