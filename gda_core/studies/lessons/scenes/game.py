"""Lesson 6: AIA's adversary at one price of transport, among the others."""

from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.plotting.description import Axis, Figure, Layer, Line, Note, Panel, Points, Segments
from gda_core.plotting.layouts import layout
from gda_core.plotting.palette import Colour
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.game import shielded
from gda_core.studies.lessons.materials import GAME
from gda_core.studies.lessons.scenes.scene import Scene, padded, words
from gda_core.studies.lessons.scenes.shifts import fitted, motif_data, motif_layers
from gda_core.studies.shift.adversary import aim_sentence
from gda_core.studies.shift.masks import Mask

_COLUMNS = (
    "transport_cost",
    "extra_loss",
    "gcs",
    "gcs_without_shift",
    "motif_damage",
    "damage_without_shield",
)


@lru_cache(maxsize=16)
def game_scene(course: Course, gamma: float) -> Scene:
    found, gammas = GAME.arrays(course), course.size.gammas
    table = pd.DataFrame(found["scores"], pd.Index(gammas, name="gamma"), _COLUMNS).reset_index()
    at, (rival_gcs, rival_damage) = gammas.index(gamma), found["rival"]
    cost, extra, gcs, free, damage, _ = found["scores"][at]

    def path(x: str, y: str) -> list[Layer]:
        hover = [f"γ = {one:g}" for one in gammas]
        every = Line(table[x], table[y], colour="faint", markers=True, hover=hover, label="Other γ")
        own = Points(table[x][[at]], table[y][[at]], size=14, label=hover[at], hover=[hover[at]])
        return [every, own]

    rival = Points(
        [rival_gcs], [rival_damage], colour="bad", symbol="square", size=10, label="DropEdge"
    )
    highest = padded(np.array([0, rival_damage, *table["motif_damage"]]))
    panels = [
        _moves(course, at),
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
    note = (
        f"Every γ attacks one frozen network on {found['graphs']} held-out graphs. "
        "The masks are searched for; in training, a network proposes them."
    )
    figure = Figure(
        "aia-game",
        f"AIA on Motif with γ = {gamma:g}",
        f"A wider halo masks more. {note}",
        panels,
        table=table,
        footnote=note,
    )
    other = 0 if at == len(gammas) - 1 else -1
    other_cost, other_extra = found["scores"][other, :2]
    notices = {
        "A higher price, a gentler attack": f"At γ = {gamma:g} it spends {cost:.2g} on transport "
        f"and adds {extra:.2f} to the loss. At γ = {gammas[other]:g} it spends "
        f"{other_cost:.2g} and adds {other_extra:.2f}.",
        "It goes for the motif": aim_sentence(*found["removed"][at]),
        "New graphs, with less damage": f"Their GCS is {gcs:.2f} ({free:.2f} with no shift), which "
        f"soft masks alone can raise. The motif's damage is {damage:.2f}, against "
        f"{rival_damage:.2f} under DropEdge.",
    }
    return Scene(figure, notices)


def _moves(course: Course, price: int) -> Panel:
    """One graph three times: what is attacked, what is shielded, and what is lost in the end."""
    found, (graphs, _) = GAME.arrays(course), motif_data(course, "covariate")
    shield, attack = (Mask(found["nodes"][row], found["edges"][row]) for row in (0, 1 + price))
    moves: dict[str, tuple[Mask, Colour]] = {
        "What the adversary masks": (attack, "bad"),
        "What the shield protects": (shield, "good"),
        "What is masked in the end": (shielded(shield, attack), "bad"),
    }
    graph = int(found["example"])
    edges = graphs.topology.local_edges(graph)
    shape = fitted(layout(graphs.topology.node_counts[graph], edges), (0.9, 0.52))
    layers: list[Layer] = []
    for row, (title, (mask, colour)) in enumerate(moves.items()):
        at, parts = shape - (0, row), (np.asarray(mask.nodes), np.asarray(mask.edges))
        nodes, links = (part if mask is shield else 1 - part.clip(max=1) for part in parts)
        widths = np.round(14 * links)
        for width in np.unique(widths[widths > 0]).tolist():
            layers.append(
                Segments(at[edges[widths == width]], colour=colour, width=width, opacity=0.4)
            )
        hover = [f"{title}: {value:.0%}" for value in nodes]
        layers.append(
            Points(*at.T, colour=colour, size=1 + 30 * nodes**0.5, opacity=0.4, hover=hover)
        )
        layers += motif_layers(at, edges, int(graphs.labels[graph]), 7, 1.4)
        layers.append(words(0, 0.33 - row, title))
    x, y = Axis(ticks="hidden", range=(-0.55, 0.55)), Axis(ticks="hidden", range=(-2.42, 0.55))
    return Panel(layers, x=x, y=y)
