"""A data set at a glance: classes, sizes and the split."""

import numpy as np
import pandas as pd

from gda_core.data.graphset import GraphSet
from gda_core.data.splits import Split
from gda_core.plotting.description import Axis, Bars, Figure, Panel
from gda_core.text import value_text

BINS = 30


def dataset_figure(graphs: GraphSet, split: Split | None) -> Figure:
    sizes, classes = graphs.topology.node_counts, list(enumerate(graphs.class_names))
    if graphs.task.is_regression:
        classes = [(0, "")]
    balance = [
        Bars([label], [graphs.class_counts[label]], colour=label, label=name, width=0.7)
        for label, name in classes
    ]
    # A few giants would squeeze all other graphs into the first bar, so they share the last.
    top = int(np.ceil(np.quantile(sizes, 0.99)))
    step = max(1, -(-(top - sizes.min() + 1) // BINS))
    bins = (np.minimum(sizes, top) - sizes.min()) // step
    centres = sizes.min() + np.arange(bins.max() + 1) * step + (step - 1) / 2
    histogram = [
        Bars(
            centres,
            np.bincount(bins[graphs.labels == label], minlength=len(centres)),
            colour=label,
            label=name,
            width=step,
        )
        for label, name in classes
    ]
    count = Axis("Vectors" if graphs.is_vectors else "Graphs", "integer")
    nodes = Axis("Nodes" if top == sizes.max() else f"Nodes (last bar: up to {sizes.max():,})")
    panels = [
        Panel(balance, "Classes", x=Axis(categories=graphs.class_names), y=count, bars="stacked"),
        Panel(histogram, "Sizes", x=nodes, y=count, bars="stacked"),
    ]
    labels = np.array(graphs.classes, dtype=object)[graphs.labels]
    caption = "If the classes differ in size, a model can score well without reading the structure."
    if graphs.task.is_regression:
        labels = graphs.task.encode_targets(graphs.y)[:, 0]
        counts, ends = np.histogram(labels, BINS)
        values = Bars((ends[1:] + ends[:-1]) / 2, counts, colour=0, width=ends[1] - ends[0])
        panels[0] = Panel([values], "Values", x=Axis(graphs.classes[0]), y=count, bars="stacked")
        caption = f"Always predicting the mean gives an RMSE of {value_text(labels.std())}."
    if graphs.is_vectors:
        del panels[1]
    table = pd.DataFrame(
        {
            "graph": np.arange(len(graphs)),
            "label": labels,
            "nodes": sizes,
            "edges": graphs.topology.edge_counts,
        }
    )
    if split is not None:
        table["part"] = split.part_names(len(graphs))
        parts = [
            Bars(
                np.arange(len(split.parts)),
                [(graphs.labels[members] == label).sum() for members in split.parts.values()],
                colour=label,
                label=name,
            )
            for label, name in classes
        ]
        names = Axis(categories=[name.capitalize() for name in split.parts])
        panels.append(Panel(parts, "Split", x=names, y=count, bars="stacked"))
    return Figure("data", graphs.name, caption, panels, table=table)
