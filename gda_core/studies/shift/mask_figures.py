"""A method's masks on one graph, and how well they find the motif as training goes on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gda_core.data.motif import MOTIF_NODES, is_motif
from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.description import (
    Axis,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    Rule,
    Scale,
    Segments,
)
from gda_core.plotting.drawing import Skeleton, draw_graph, skeleton
from gda_core.plotting.palette import Category
from gda_core.studies.shift.masks import Mask
from gda_core.studies.shift.snapshots import RunMasks

_LEVELS = 10


def masks_figure(masks: RunMasks, graph: int, epoch: int | None = None) -> Figure:
    """One panel for each mask, all on the graph's one layout."""
    graphs, epoch = masks.graphs, masks.kept if epoch is None else epoch
    bones, edges = skeleton(graphs, graph), masks.edges(graph)
    found, scores = masks.of(np.array([graph]), epoch), masks.auc(epoch)
    panels, tables = [], list[pd.DataFrame]()
    for name, mask in found.items():
        title = name.capitalize()
        if name in scores:
            title += "\nAUC: " + ", ".join(f"{on} {auc:.2f}" for on, auc in scores[name].items())
        panels.append(mask_panel(bones, edges, mask, title, ringed=is_motif(graphs)))
        tables += _tables(name, mask, edges)
    label, part = (
        graphs.class_names[graphs.labels[graph]],
        masks.run.split.part_names(len(graphs))[graph],
    )
    caption = "Heavy edges and large nodes are kept by the mask; faint ones are suppressed"
    caption += "; rings mark the true motif." if is_motif(graphs) else "."
    return Figure(
        "masks",
        f"{masks.run.spec.method.title} on graph {graph} ({part}, {label}), epoch {epoch}",
        caption,
        panels,
        table=pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(),
        linked="xy",
        footnote=" ".join([masks_note(masks), *masks.warnings]),
    )


def masks_by_epoch(masks: RunMasks, graph: int, epoch: int | None = None) -> Animation:
    frames = [Frame(masks_figure(masks, graph, one), seconds=0.8) for one in masks.epochs]
    ticks, at = (
        list(map(str, masks.epochs)),
        masks.epochs.index(masks.kept if epoch is None else epoch),
    )
    return Animation(frames, glides=False, slider="Epoch", ticks=ticks, plays=True, at=at)


def masks_note(masks: RunMasks) -> str:
    if not masks.scorable:
        return "The true stable part of these graphs is unknown, so these masks explain nothing."
    scored = masks.scored_part.replace("id_", "in-distribution ")
    return f"AUC: how well a mask ranks the true motif first, on {scored} graphs; 0.5 is chance."


def mask_panel(bones: Skeleton, edges: np.ndarray, mask: Mask, title: str, ringed: bool) -> Panel:
    """`ringed` marks the last five nodes as the true motif."""
    at, layers = bones.positions, list(_edge_layers(bones, edges, mask.edges))
    largest = float(np.clip(80 / len(at) ** 0.5, 4, 16))
    if ringed:
        layers.append(
            Points(
                *at[-MOTIF_NODES:].T,
                filled=False,
                colour="bad",
                size=largest + 7,
                label="True motif",
            )
        )
    if mask.nodes is None:
        layers.append(Points(*at.T, colour="faint", size=largest / 2))
    else:
        layers.append(
            Points(
                *at.T,
                size=largest * (0.35 + 0.65 * mask.nodes),
                scale=Scale(mask.nodes, "Node mask", limits=(0, 1)),
                hover=[f"Node {node}: {value:.2f}" for node, value in enumerate(mask.nodes)],
            )
        )
    if lettered := [node for node, text in enumerate(bones.atoms) if text]:
        texts = [bones.atoms[node] for node in lettered]
        layers.append(Points(*at[lettered].T, size=0.1, colour="ink", text=texts))
    return replace(draw_graph(bones, edges, title=title), layers=layers)


def auc_figure(masks: RunMasks, epoch: int | None = None) -> Figure:
    """Of the mask that the method predicts from."""
    table = masks.auc_by_epoch
    name = table["mask"].iloc[0]
    layers: list[Layer] = [
        Rule("y", 0.5, "Chance"),
        Rule("x", masks.kept if epoch is None else epoch, colour="accent"),
    ]
    for place, (on, rows) in enumerate(table[table["mask"] == name].groupby("on", sort=False)):
        layers.append(
            Line(
                rows["epoch"],
                rows["auc"],
                colour=Category(place),
                label=str(on).capitalize(),
                markers=True,
            )
        )
    return Figure(
        "mask-auc",
        f"{masks.run.spec.title}: the {name} mask against the true motif",
        f"At 1, the {name} mask ranks all of the motif above all of the base.",
        [Panel(layers, x=Axis("Epoch", "integer"), y=Axis("AUC", range=(0, 1.02)))],
        table=table,
    )


def _edge_layers(bones: Skeleton, edges: np.ndarray, values: np.ndarray | None) -> Iterator[Layer]:
    ends = bones.positions[edges]
    if values is None:
        yield Segments(ends, colour="faint")
        return
    heaviest = float(np.clip(36 / max(len(edges), 1) ** 0.5, 1.2, 5))
    levels = np.round(values * _LEVELS) / _LEVELS
    for level in np.unique(levels).tolist():
        width, opacity = 0.5 + heaviest * level, 0.15 + 0.85 * level
        yield Segments(ends[levels == level], colour="ink", width=width, opacity=opacity)
    hover = [f"Edge {a}–{b}: {value:.2f}" for (a, b), value in zip(edges, values, strict=True)]
    yield Points(*ends.mean(axis=1).T, opacity=0.0, size=6, hover=hover)


def _tables(name: str, mask: Mask, edges: np.ndarray) -> Iterator[pd.DataFrame]:
    if mask.nodes is not None:
        nodes = {"node": np.arange(len(mask.nodes)), "other_node": pd.NA, "value": mask.nodes}
        yield pd.DataFrame({"mask": name, "on": "node", **nodes})
    if mask.edges is not None:
        ends = {"node": edges[:, 0], "other_node": edges[:, 1].astype(object), "value": mask.edges}
        yield pd.DataFrame({"mask": name, "on": "edge", **ends})
