"""The figure for one rate, and the live view's frames over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gda_core.data.graph_names import graph_names
from gda_core.files import digest
from gda_core.plotting.animation import AnimatedFigure, Animation, Frame, LazyFrames
from gda_core.plotting.blocks import Block, Button, Buttons, Card, Inset, Table, Text
from gda_core.plotting.description import Figure, Panel
from gda_core.studies.corruption.curves import outside_panel, score_panel
from gda_core.studies.corruption.graphs import graph_figure
from gda_core.studies.corruption.maps import map_panel
from gda_core.studies.corruption.results import ONE_SPLIT, Results
from gda_core.studies.corruption.settings import rate_text
from gda_core.studies.map.colours import label_name
from gda_core.training.scores import METRICS, score_text

_INSET_HEIGHTS = {1: 170, 2: 135, 3: 115, 4: 85}
"""By the number of models, whose rows and sentences take the rest of the column."""
_REPAIRS = {
    False: "Fit the mixtures to corrupted copies of the training graphs too, and refit the head.",
    True: "Refit the head with samples from the mixtures, as GMM-GDA does.",
}


@dataclass(frozen=True, eq=False)
class CorruptionView:
    results: Results
    rates: Sequence[float]
    """Those of the slider. The curves may not have reached all of them yet."""
    graph: int | None = None
    """The graph that is shown before and after, in the curves' place."""
    brief: bool = False
    """Whether the side column ends with the curves, as in a lesson."""

    def figure(self, rate: float) -> Figure:
        """Two maps over the two curves. As HTML, it is the live view with its slider.

        A single network's map has, to its left, the same before the repair or the corruption.
        """
        maps, results = self._maps(rate), self.results
        panels = list(maps.panels)
        if len(panels) == 1:
            before = map_panel(results.trials[0], rate if results.repaired else 0.0, False, None)
            titles = ("As trained", "Repaired") if results.repaired else ("Clean", "Corrupted")
            panels = [replace(before, title=titles[0]), replace(panels[0], title=titles[1])]
        whole = replace(
            maps,
            caption=" ".join([results.headline(rate), *results.gains(rate)]),
            panels=[*panels, score_panel(results, rate), outside_panel(results, rate)],
            table=results.table,
            columns=2,
            heights=(3, 2),
        )
        return AnimatedFigure.of(whole, lambda: self.animation(rate))

    def animation(self, rate: float) -> Animation:
        """It opens at the rate nearest to `rate`."""
        results, rates = self.results, self.rates
        asked = [[t.run.id, t.settings.to_dict(), t.mixture.to_dict()] for t in results.trials]
        shown = [list(rates), list(results.rates), results.repaired, self.graph, self.brief]
        return Animation(
            LazyFrames(len(rates), lambda at: self._frame(rates[at]), digest(asked, shown)),
            slider="Corruption rate",
            ticks=[rate_text(one) for one in rates],
            plays=True,
            at=min(range(len(rates)), key=lambda at: abs(rates[at] - rate)),
        )

    def _maps(self, rate: float) -> Figure:
        results, panels = self.results, []
        for number, (trial, title) in enumerate(zip(results.trials, results.titles, strict=True)):
            repaired = results.repaired and not number
            panel = map_panel(trial, rate, repaired, self.graph)
            if len(results.trials) > 1:
                panel = replace(panel, title=f"{title}, repaired" if repaired else title)
            panels.append(panel)
        run, settings = results.run, results.settings
        return Figure(
            "corruption",
            f"{run.spec.title}: {rate_text(rate)} of the {settings.title}",
            "Squares are test graphs, and ellipses the mixtures fitted to the training graphs.",
            panels,
            footnote=self._footnote,
            legend_title="" if run.task.is_regression else label_name(results.trials[0].graphs),
        )

    @property
    def _footnote(self) -> str:
        results, trial = self.results, self.results.trials[0]
        notes = ["Outside means less likely than 95% of the validation graphs, in all dimensions."]
        if not trial.settings.trains and (draws := trial.settings.draws) > 1:
            notes.append(f"Curves are the mean and range of {draws} draws; the map shows one.")
        if len(trial.shown) < (total := len(trial.run.split.test)):
            notes.append(f"The map shows {len(trial.shown)} of {total:,} test graphs.")
        if results.repaired or len(results.trials) > 1:
            notes.append(ONE_SPLIT)
        return " ".join(notes)

    def _frame(self, rate: float) -> Frame:
        results = self.results
        side: list[Block] = [self._scores(rate)]
        side += self._curves(rate) if self.graph is None else [self.card(self.graph, rate)]
        if not self.brief:
            side += [self._repair_button, *(Text(text, "note") for text in results.gains(rate))]
        return Frame(self._maps(rate), rate_text(rate), seconds=0.45, side=side)

    def _scores(self, rate: float) -> Table:
        models, metric = self.results.models(rate), self.results.run.metric
        rows = [
            [model.title, *(score_text(o.score, metric) for o in (model.clean, model.corrupted))]
            for model in models
        ]
        header = [METRICS[metric], "Clean", f"At {rate_text(rate)}"]
        return Table(header, rows, colours=[model.colour for model in models])

    def _curves(self, rate: float) -> list[Block]:
        results, run = self.results, self.results.run
        models = results.models(rate)
        outside = [
            f"{model.corrupted.outside.mean():.0%}" for model in models if model.has_mixtures
        ]
        title = f"{run.task.metric_title(run.metric)}, {len(run.split.test):,} test graphs"
        height = _INSET_HEIGHTS[len(models)] * (2 if self.brief else 3) // 3
        return [
            _inset(score_panel(results, rate), title, "", height),
            _inset(
                outside_panel(results, rate), "Outside the mixtures", " · ".join(outside), height
            ),
        ]

    def card(self, graph: int, rate: float) -> Card:
        """One graph before and after."""
        trial = self.results.trials[0]
        close = Buttons([Button("close", "Close", "close", look="icon", key="Escape")])
        name = graph_names(trial.graphs)[graph]
        blocks: list[Block] = [Text(name, "heading") if self.brief else replace(close, label=name)]
        for panel in graph_figure(trial, graph, rate).panels:
            title, _, detail = panel.title.partition(": ")
            blocks.append(_inset(replace(panel, title=""), title, detail, 135))
        return Card(blocks)

    @property
    def _repair_button(self) -> Buttons:
        if self.results.repaired:
            return Buttons([Button("repair", "Undo the repair", "undo")])
        help = _REPAIRS[self.results.settings.trains]
        return Buttons([Button("repair", "Repair", help=help, look="primary")])


def _inset(panel: Panel, title: str, detail: str, height: int) -> Inset:
    """The title takes the place of the axes' labels."""
    bare = replace(panel, x=replace(panel.x, label=""), y=replace(panel.y, label=""))
    return Inset(Figure("inset", title, "", [bare]), title, detail, height)
