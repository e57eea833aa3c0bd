"""Lesson 5: two kinds of shift, and what dropping edges at random does to the stable part."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.data.graphs import Graph
from gda_core.data.graphset import GraphSet
from gda_core.data.motif import BASES, MOTIF_NODES, MOTIFS
from gda_core.data.splits import Split, make_split
from gda_core.plotting.description import (
    Axis,
    Figure,
    Key,
    Layer,
    Line,
    Outlines,
    Panel,
    Points,
    Rule,
    Segments,
)
from gda_core.plotting.layouts import layout
from gda_core.runs.prepared import stored_graphs
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.materials import SHIFTS
from gda_core.studies.lessons.scenes.scene import Scene, padded, words
from gda_core.studies.lessons.shifted import RATES, kind_study, motif_left

COPIES = 6

_BASE = Key("Environment: the base", "neutral")
_CEILING = (1, 4)
_CELL = 0.47 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


@lru_cache(maxsize=8)
def kind_scene(course: Course, kind: str) -> Scene:
    graphs, split = motif_data(course, kind)
    table = pd.DataFrame({name: graphs.columns[name] for name in ("motif", "base")})
    table = table.assign(part=split.part_names(len(graphs)), nodes=graphs.topology.node_counts)
    train, test = (table[table["part"] == part] for part in ("train", "test"))
    inside, outside, gcs, free = SHIFTS.arrays(course)[kind]
    figure = Figure(
        f"{kind}-shift",
        f"{kind.capitalize()} shift on Motif",
        "Each cell shows its share of the graphs, and its smallest one. The coloured motif decides "
        "the class; the grey base should not matter.",
        [
            _matrix(graphs, train, f"Training: {inside:.0%} right on new graphs like these"),
            _matrix(graphs, test, f"Test: {outside:.0%} right"),
        ],
        table=table.value_counts(["part", "motif", "base"]).sort_index().reset_index(),
        footnote="Accuracies are those of a plain network, with one seed.",
    )
    usual = train.groupby("base")["motif"].agg(lambda own: own.mode()[0])
    seen, later = ((part["motif"] == part["base"].map(usual)).mean() for part in (train, test))
    unseen = (~test["base"].isin(train["base"])).mean()
    measured = f"The shift estimate, GCS, is {gcs:.2f}, against {free:.2f} with no shift."
    if kind == "correlation":
        first = {
            "The same graphs, in new proportions": f"The base alone names the motif of {seen:.0%} "
            f"of the training graphs, and of {later:.0%} in the test."
        }
        last = {"GCS looks only for new graphs": f"{measured} A change of proportions escapes it."}
    else:
        first = {
            "Graphs that training never saw": f"{unseen:.0%} of the test graphs have a new base. "
            f"In training, the base names only {seen:.0%} of the motifs."
        }
        last = {"GCS measures what is new": f"{measured} At 1, the two sets share nothing."}
    cost = {
        "The motif's rule never changed": f"Yet a plain network goes from {inside:.0%} to "
        f"{outside:.0%}, with one seed. One that read only the motif would keep its score."
    }
    return Scene(figure, first | cost | last)


@lru_cache(maxsize=32)
def dropping_scene(course: Course, step: int) -> Scene:
    """At the rate `RATES[step]`."""
    (graphs, split), rate = motif_data(course, "covariate"), RATES[step]
    names = ["intact", "another_motif", "accuracy", "accuracy_motif_spared"]
    table = pd.DataFrame(SHIFTS.arrays(course)["dropping"], columns=names)
    intact, other, right, spared = table.iloc[step]
    curves = [
        Line(RATES, table["intact"], colour="ink", dashed=True, label="Motif intact"),
        Line(RATES, table["accuracy"], colour="bad", label="Accuracy"),
        Line(RATES, table["accuracy_motif_spared"], colour="good", label="With the motif spared"),
        Rule("x", rate),
    ]
    count = len(split.parts["id_validation"])
    x, y = Axis("Share of edges dropped", "percent"), Axis("", "percent", range=(0, 1.03))
    figure = Figure(
        "edge-dropping",
        f"Dropping {rate:.0%} of the edges of Motif graphs",
        "Every copy keeps the label “house”, whatever is left of it. Accuracy is that of a network "
        "trained on whole graphs.",
        [_copies(graphs, split, rate), Panel(curves, f"On {count} held-out graphs", x=x, y=y)],
        table=table.assign(rate=RATES),
    )
    edges = len(MOTIFS["house"])
    survivors = f"{'only ' if intact < 0.75 else ''}{intact:.0%} of the motifs survive"
    notices = {
        "Chance does not know what is stable": f"At {rate:.0%}, {survivors}. A house needs all "
        f"{edges} of its edges: a chance of {(1 - rate) ** edges:.0%}.",
        "The label can become a lie": "A house without its ceiling is a cycle. "
        f"Here {round(other * count) or 'none'} of {count} graphs turn into another motif, and no "
        "label changes.",
        "Where edges go matters": f"The network gets {right:.0%} right, and {spared:.0%} if only "
        "the base loses edges. AIA tries to learn what to spare.",
    }
    return Scene(figure, notices)


def motif_data(course: Course, kind: str) -> tuple[GraphSet, Split]:
    spec = kind_study(course, kind).spec
    graphs = stored_graphs(course.store, spec.data.fingerprint)
    return graphs, make_split(graphs, spec.split)


def _matrix(graphs: GraphSet, part: pd.DataFrame, title: str) -> Panel:
    """Motifs by bases. The y axis runs downwards."""
    layers: list[Layer] = []
    for row, motif in enumerate(MOTIFS):
        for column, base in enumerate(BASES):
            own = part[(part["motif"] == motif) & (part["base"] == base)]
            share, centre = len(own) / len(part), np.array([column, row])
            shade = min(0.04 + 0.7 * share, 0.3) if share else 0.0
            layers.append(Outlines([centre + _CELL], colour="faint", width=0.6, fill_opacity=shade))
            if share:
                graph = int(own["nodes"].idxmin())
                edges = graphs.topology.local_edges(graph)
                at = fitted(layout(own["nodes"].min(), edges), (0.78, 0.5)) + centre + (0, 0.13)
                layers += motif_layers(at, edges, row, 5, 1.3)
                layers.append(words(column, row - 0.17, f"{share:.0%}" if share >= 0.01 else "<1%"))
    return Panel(layers, title, x=Axis(categories=BASES), y=Axis(categories=list(MOTIFS)))


def _copies(graphs: GraphSet, split: Split, rate: float) -> Panel:
    """The same draws at every rate, so that a higher rate only removes more."""
    graph = smallest_house(graphs, split.train, "wheel")
    edges, nodes = graphs.topology.local_edges(graph), graphs.topology.node_counts[graph]
    shape = fitted(layout(nodes, edges), (0.8, 0.52))
    layers: list[Layer] = []
    draws = np.random.default_rng(graph).random((COPIES, len(edges)))
    draws[-1] = (edges != np.add(_CEILING, nodes - MOTIF_NODES)).any(axis=1)
    for copy, luck in enumerate(draws):
        centre, kept = np.array([copy % 3, -(copy // 3)]), luck >= rate
        at = shape + centre
        layers.append(Segments(at[edges[~kept]], colour="bad", dashed=True, label="Dropped edge"))
        layers += motif_layers(at, edges[kept], 0, 9, 2.2)
        left = motif_left(Graph(np.ones((nodes, 1)), edges[kept], np.ones(1)))
        verdict = {"house": "Still a house", "": "No motif left"}.get(left, f"Now a {left}!")
        layers.append(words(centre[0], centre[1] + 0.3, verdict))
    x, y = Axis(ticks="hidden", range=(-0.5, 2.5)), Axis(ticks="hidden", range=(-1.35, 0.55))
    return Panel(
        layers, f"A house on a wheel: {COPIES - 1} random copies, and an unlucky one", x=x, y=y
    )


def smallest_house(graphs: GraphSet, members: np.ndarray, base: str) -> int:
    motifs, bases = (np.array(graphs.columns[name])[members] for name in ("motif", "base"))
    members = members[(motifs == "house") & (bases == base)]
    return int(members[graphs.topology.node_counts[members].argmin()])


def fitted(positions: np.ndarray, size: tuple[float, float]) -> np.ndarray:
    """Stretched into a box around the origin, with the motif on the right."""
    low, high = np.array([padded(column, 0) for column in positions.T]).T
    spans = np.maximum(high - low, 0.5 * (high - low).max())
    at = (positions - (low + high) / 2) / spans * size
    return np.asarray(at * (1 if at[-MOTIF_NODES:, 0].mean() > 0 else -1, 1))


def motif_layers(
    at: np.ndarray, edges: np.ndarray, label: int, size: float, width: float
) -> Iterator[Layer]:
    first, stable = len(at) - MOTIF_NODES, Key(f"Stable: {list(MOTIFS)[label]}", label)
    inside = edges[:, 0] >= first
    yield Segments(at[edges[~inside]], colour="neutral", width=0.7 * width, keys=[_BASE])
    yield Segments(at[edges[inside]], colour=label, width=1.3 * width, keys=[stable])
    for nodes, key, share in ((at[:first], _BASE, 0.8), (at[first:], stable, 1.0)):
        about = [key.label] * len(nodes)
        yield Points(*nodes.T, colour=key.colour, size=share * size, keys=[key], hover=about)
