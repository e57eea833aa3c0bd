"""What the site's pages show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gda_core.data.graph_names import graph_names
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.plotting.animation import AnimatedFigure, Animation, Frame
from gda_core.plotting.blocks import Block, Card, Inset, Text
from gda_core.plotting.description import Figure
from gda_core.plotting.drawing import graph_panel
from gda_core.progress import Progress
from gda_core.runs.derived import with_refit
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.store import Store
from gda_core.studies import lessons
from gda_core.studies.corruption import (
    FIRST_RATE,
    CorruptionSettings,
    CorruptionView,
    Results,
    Trial,
    mixture_of,
)
from gda_core.studies.lessons import TOPICS, Course, Scene, Topic
from gda_core.studies.map import Pane, saved_view, tunable_figure
from gda_core.studies.map.figure import MAX_PANES, even_subset
from gda_core.studies.map.stored_maps import projection_for

MOST_DRAWN, MOST_CORRUPTED = 500, 20
"""Graphs that a click can show: on the map, and at every rate of corruption."""
MOST_NODES = 150


@dataclass(frozen=True, eq=False)
class View:
    """One tab of a page."""

    title: str
    animation: Animation
    notices: Mapping[str, str] = field(default_factory=dict)
    cards: Mapping[str, Card] = field(default_factory=dict)

    @classmethod
    def of(cls, title: str, scene: Scene) -> "View":
        return cls(title, _animation(scene.picture), scene.notices)

    def halved(self) -> "View":
        """With every other frame and the first half of its graphs, to take less room."""
        old = self.animation
        kept = range(old.at % 2, len(old.frames), 2)
        ticks = [old.ticks[at] for at in kept] if old.ticks else []
        frames = [old.frame if at == old.at else old.frames[at] for at in kept]
        animation = replace(old, frames=frames, ticks=ticks, at=old.at // 2, current=None)
        graphs, cards = self.graphs[: len(self.graphs) // 2], {}
        for name, card in self.cards.items():
            at, _, graph = name.rpartition(" ")
            if graph in graphs and (not at or int(at) in kept):
                cards[f"{int(at) // 2} {graph}" if at else graph] = card
        return replace(self, animation=animation, cards=cards)

    @property
    def graphs(self) -> list[str]:
        """The ids of the points that have cards."""
        return list(dict.fromkeys(name.rpartition(" ")[2] for name in self.cards))


@dataclass(frozen=True, eq=False)
class SitePage:
    name: str
    topic: Topic
    views: Sequence[View]


def run_pages(run: RunResult, store: Store, progress: Progress) -> list[SitePage]:
    """The run's map and, unless its data is vectors, its corruption."""
    view, graphs = saved_view(run.id, store), graphs_of(run, store)
    tuned = run if run.refit is not None else with_refit(run, GaussianMixtures())
    pane = Pane(tuned, graphs, projection_for(store, run.embeddings, view, progress))
    about = f"{run.spec.architecture.title} on {graphs.name}"
    topic = Topic(
        "Mixture",
        "Where do the samples land?",
        f"{about}. Each dot is a graph's embedding, and each ellipse one Gaussian.",
    )
    animation = _animation(tunable_figure([pane], view))
    pages = [SitePage("mixture", topic, [View("Map", animation, cards=_graph_cards(pane))])]
    if graphs.is_vectors:
        return pages
    topic = Topic(
        "Corruption",
        "Do damaged graphs stay in their ellipses?",
        f"{about}. Drag the rate, and click a square to see its graph.",
    )
    removing, adding = (
        Trial.of(run, CorruptionSettings(mode=mode), mixture_of(run), store)
        for mode in ("remove", "add")
    )
    views = [
        _corruption("Edges removed", removing, repaired=False),
        _corruption("Repaired", removing, repaired=True),
        _corruption("Edges added", adding, repaired=False),
    ]
    return [*pages, SitePage("corruption", topic, views)]


def lesson_pages(course: Course) -> list[SitePage]:
    """All of the course's materials must be ready."""
    graph, repeats = lessons.small_graphs(course)[0], course.size.repeats
    views = {
        1: [
            View.of("One graph", lessons.passing_scene(course, graph)),
            View.of("The epochs", lessons.epochs_scene(course, True)),
        ],
        2: [
            View.of("The steps", lessons.em_scene(course, 5, 0)),
            View.of("Few or many", lessons.sizes_scene(course, 5, 0)),
        ],
        3: [View.of("The steps", lessons.steps_scene(course, GaussianMixtures()))],
        4: [View("One sample", lessons.along_places(course))],
        5: [
            View.of("Correlation shift", lessons.kind_scene(course, "correlation")),
            View.of("Covariate shift", lessons.kind_scene(course, "covariate")),
            View("Dropping edges", lessons.along_rates(course, 4)),
            View.of("When it helps", lessons.rivals_scene(course)),
        ],
        6: [View("The game", lessons.along_gammas(course, course.size.gammas[1]))],
        7: [
            View("Folds", lessons.along_repeats(course, "folds", repeats)),
            View("Seeds", lessons.along_repeats(course, "seeds", repeats)),
        ],
        8: [
            View.of("As trained", lessons.corruption_scene(course, "remove", False)),
            View.of("Repaired", lessons.corruption_scene(course, "remove", True)),
        ],
    }
    return [SitePage(f"lesson-{number}", TOPICS[number], own) for number, own in views.items()]


def _animation(picture: Figure | Animation) -> Animation:
    if isinstance(picture, AnimatedFigure):
        return picture.animation()
    return picture if isinstance(picture, Animation) else Animation([Frame(picture)])


def _graph_cards(pane: Pane) -> dict[str, Card]:
    graphs, run, cards = pane.graphs, pane.run, {}
    if graphs.is_vectors:
        return {}
    legible = np.flatnonzero(graphs.topology.node_counts <= MOST_NODES)
    chosen = legible[even_subset(run.labels[legible], MOST_DRAWN)] if len(legible) else legible
    said = run.prediction_texts(run.probabilities[chosen])
    for graph, prediction in zip(chosen.tolist(), said, strict=True):
        drawing = Figure("inset", "", "", [graph_panel(graphs, graph, "")])
        blocks: list[Block] = [
            Text(graph_names(graphs)[graph], "heading"),
            Inset(drawing, "Label", graphs.label_text(graph), 150),
            Text(f"Predicted {prediction}", "note"),
        ]
        cards[str(graph * MAX_PANES)] = Card(blocks)
    return cards


def _corruption(title: str, trial: Trial, repaired: bool) -> View:
    results = Results([trial], trial.settings.rates, repaired)
    view, shown = CorruptionView(results, results.rates), trial.run.split.test[trial.shown]
    legible = shown[trial.graphs.topology.node_counts[shown] <= MOST_NODES][:MOST_CORRUPTED]
    cards = {
        f"{at} {graph}": replace(view, brief=True).card(graph, rate)
        for graph in legible.tolist()
        for at, rate in enumerate(results.rates)
    }
    return View(title, view.animation(FIRST_RATE), cards=cards)
