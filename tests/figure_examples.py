"""Figures that use every kind of layer, for the tests of the renderers and of the component."""

import numpy as np
import pandas as pd

from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.task import Classification
from gda_core.data.topology import Topology
from gda_core.plotting.description import (
    Axis,
    Bars,
    Figure,
    Key,
    Line,
    Note,
    Outlines,
    Panel,
    Points,
    Rule,
    Scale,
)

AWKWARD = ("<b>$x^$", "_a", "=1+1", "</script>")


def map_figure(names=AWKWARD[:2], samples=20, panels=1, scaled=False):
    """Class c lies around (4c, 0). Its ids start at 1000c: real from 0, samples from 500."""
    layers = []
    circle = np.exp(2j * np.pi * np.arange(40) / 40).view(float).reshape(-1, 2)
    for label, name in enumerate(names):
        centre, key = np.array([4 * label, 0]), Key(name, label)
        layers.append(
            Outlines([centre + circle, centre + 0.7 + circle / 2], colour=label, keys=[key])
        )
        for part, first, count in (
            (Key("Train"), 0, 30),
            (Key("Sample", symbol="diamond", filled=False), 500, samples),
        ):
            points = centre + np.random.default_rng(label + first).normal(0, 0.5, (count, 2))
            points[:1] = 4 * label, 2 + first / 1000
            ids = 1000 * label + first + np.arange(count)
            layers.append(
                Points(
                    *points.T,
                    colour=label,
                    symbol=part.symbol,
                    filled=part.filled,
                    ids=ids,
                    hover=[f"{name}\nPoint {point}" for point in ids],
                    keys=[key, part],
                    scale=Scale(points[:, 1], "Influence", diverging=True) if scaled else None,
                )
            )
    axes = {"x": Axis("UMAP 1", "hidden"), "y": Axis("UMAP 2", "hidden"), "equal_aspect": True}
    return Figure(
        "map",
        f"The map of {names[0]}",
        f"Near points are *alike*, as in {names[0]}.",
        [Panel(layers, f"K = {2 + 18 * n}" * (panels > 1), **axes) for n in range(panels)],
        table=pd.DataFrame({"label": names}),
        linked="xy",
        footnote="Ellipses are approximate.",
    )


def charts():
    x = np.arange(1, 6)
    y = np.array([0.6, 0.7, np.nan, 0.78, 0.8])
    grid = np.linspace(-3, 3, 60)
    curves = [
        Line(x, y, band=(y - 0.03, y + 0.03), markers=True, label="Validation"),
        Line(x, 1 - 0.4 / x, dashed=True, colour="neutral", label="Train"),
        Rule("y", 0.55, "largest class"),
    ]
    density = [
        Line(grid, np.exp(-(grid**2)), fill=True, colour=0),
        Rule("x", 0, "zero"),
        Note("hurts", colour="bad"),
        Note("helps", "top right", colour="good"),
    ]
    bars = [Bars(range(4), [3, 5, 2, 1 + c], colour=c, label=AWKWARD[c]) for c in range(2)]
    gains = np.array([0.02, -0.01, 0.004])
    intervals = Points(
        gains, range(3), x_interval=(gains - 0.02, gains + 0.03), text=["a", "b", "c"]
    )
    methods = Axis(categories=["gmm", "dropedge+gmm against its control", AWKWARD[3]])
    panels = [
        Panel(curves, "Curves", x=Axis("Epoch", "integer"), y=Axis("Accuracy", "percent")),
        Panel(density, "Density", x=Axis("Influence"), y=Axis("Density")),
        Panel(bars, "Grouped", x=Axis(categories=AWKWARD), y=Axis("Graphs", "integer")),
        Panel(bars, "Stacked", x=Axis("Nodes", "integer"), bars="stacked"),
        Panel([Rule("x", 0), intervals], "Intervals", x=Axis("Gain", "percent"), y=methods),
        Panel([Line(x**3, 10.0**-x)], "Log", x=Axis("K", "log"), y=Axis("Loss", "log")),
    ]
    return Figure("charts", "Every kind of chart", "Read each alone.", panels, columns=3)


def graph_set(shapes, tagged=False, smiles=None):
    """`shapes` are pairs of a node count and a list of edges."""
    topology = Topology.join(
        [Topology(np.array([n]), np.sort(np.array(e, np.int64).reshape(-1, 2))) for n, e in shapes]
    )
    tags = Tags(tuple("0123456789"), np.minimum(topology.degrees, 9).astype(np.int32))
    labels = np.arange(len(shapes)) % 2
    return GraphSet(
        "toy",
        topology,
        labels,
        Classification(("-1", "1")),
        {"kind": tags} if tagged else {},
        smiles=smiles,
    )


def molecules(*smiles):
    from rdkit import Chem

    shapes = [
        (one.GetNumAtoms(), [(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in one.GetBonds()])
        for one in map(Chem.MolFromSmiles, smiles)
    ]
    return graph_set(shapes, smiles=smiles)
