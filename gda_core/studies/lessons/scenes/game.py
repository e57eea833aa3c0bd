"""Lesson 6: AIA's adversary at one price of transport, among the others."""

from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.plotting.description import Axis, Figure, Layer, Line, Note, Panel, Points, Segments
from gda_core.plotting.layouts import layout
from gda_core.plotting.palette import Colour
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.game import game_masks
from gda_core.studies.lessons.materials import GAME
from gda_core.studies.lessons.scenes.scene import Scene, padded, signed
from gda_core.studies.lessons.scenes.shifts import fitted, motif_layers
from gda_core.studies.shift.snapshots import RunMasks

_MOVES: dict[str, tuple[str, Colour]] = {
    "adversarial": ("What the adversary masks", "bad"),
    "stable": ("What the shield protects", "good"),
    "combined": ("What is masked in the end", "bad"),
}


@lru_cache(maxsize=16)
def game_scene(course: Course, gamma: float) -> Scene:
    masks, found, gammas = game_masks(course, gamma), GAME.arrays(course), course.size.gammas
    names = ["gamma", "transport_cost", "extra_loss", "gcs", "gcs_without_shift", "motif_damage"]
    table = pd.DataFrame(
        np.column_stack([gammas, found["attacks"], found["principles"][:-1]]), columns=names
    )
    at, (rival_gcs, _, rival_damage) = gammas.index(gamma), found["principles"][-1]
    _, cost, extra, gcs, free, damage = table.iloc[at]
    panels = [_moves(masks, int(found["example"]))]

    def path(x: str, y: str) -> list[Layer]:
        hover = [f"γ = {one:g}" for one in gammas]
        every = Line(table[x], table[y], colour="faint", markers=True, hover=hover, label="Other γ")
        own = Points(table[x][[at]], table[y][[at]], size=14, label=hover[at], hover=[hover[at]])
        return [every, own]

    rival = Points(
        [rival_gcs], [rival_damage], colour="bad", symbol="square", size=10, label="DropEdge"
    )
    highest = padded(np.append(found["principles"][:, 2], 0))
    panels += [
        Panel(
            path("transport_cost", "extra_loss"),
            "The game",
            x=Axis("Transport cost"),
            y=Axis("Loss that the attack adds"),
        ),
        Panel(
            [*path("gcs", "motif_damage"), rival, Note("Ideal ↘", "bottom right", colour="good")],
            "The score",
            x=Axis("New environment (GCS)", range=(-0.05, 1.08)),
            y=Axis("Damage to the motif", range=highest),
        ),
    ]
    auc = masks.auc()["stable"]
    note = f"One seed for each γ, on {len(masks.run.split.train)} training graphs."
    figure = Figure(
        "aia-game",
        f"AIA on Motif with γ = {gamma:g}",
        f"Masks are soft: a wider halo covers more. This small graph is attacked most. {note}",
        panels,
        table=table,
        footnote=note,
    )
    notices = {
        "γ sets the adversary's budget": f"At γ = {gamma:g} it spends {cost:.2f} on transport, and "
        f"the loss changes by {signed(extra, plus=True)}. At γ = {gammas[-1]:g} it spends "
        f"{table['transport_cost'].iloc[-1]:.2f}.",
        "Principle 1: a new environment": f"Its graphs have a GCS of {gcs:.2f} ({free:.2f} with no "
        "shift). Soft masks alone can raise that.",
        "Principle 2: the same stable part": f"Damage {damage:.2f}, against DropEdge's "
        f"{rival_damage:.2f}. The shield finds the motif's edges with AUC {auc['edges']:.2f}; "
        "0.5 is chance.",
    }
    return Scene(figure, notices)


def _moves(masks: RunMasks, graph: int) -> Panel:
    """One graph three times: what is attacked, what is shielded, and what is lost in the end."""
    found, edges = masks.of(np.array([graph])), masks.edges(graph)
    shape = fitted(layout(masks.graphs.topology.node_counts[graph], edges), (0.9, 0.52))
    label = masks.graphs.classes.index(masks.graphs.columns["motif"][graph])
    layers: list[Layer] = []
    for row, (name, (title, colour)) in enumerate(_MOVES.items()):
        at = shape - (0, row)
        parts = (np.asarray(found[name].nodes), np.asarray(found[name].edges))
        nodes, links = (part if name == "stable" else 1 - part for part in parts)
        widths = np.round(14 * links)
        for width in np.unique(widths[widths > 0]).tolist():
            layers.append(
                Segments(at[edges[widths == width]], colour=colour, width=width, opacity=0.4)
            )
        hover = [f"{title}: {value:.0%}" for value in nodes]
        layers.append(
            Points(*at.T, colour=colour, size=1 + 30 * nodes**0.5, opacity=0.4, hover=hover)
        )
        layers += motif_layers(at, edges, label, 7, 1.4)
        layers.append(Points([0], [0.33 - row], size=0.1, opacity=0.0, text=[title]))
    x, y = Axis(ticks="hidden", range=(-0.55, 0.55)), Axis(ticks="hidden", range=(-2.42, 0.55))
    return Panel(layers, x=x, y=y)
