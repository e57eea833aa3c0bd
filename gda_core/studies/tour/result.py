"""The result of a case of the tour, in two pictures and a few sentences."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.plotting.description import Axis, Bars, Colour, Figure, Layer, Panel, Points, Rule
from gda_core.runs.prepared import graphs_of, prepare
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.compare import (
    Comparison,
    Reproduction,
    Row,
    amount,
    comparison_report,
    finding_sentence,
)
from gda_core.studies.corruption import before_and_after
from gda_core.studies.map import MapView, Pane, fit_pca, map_figure
from gda_core.studies.tour.picked import TourCase
from gda_core.text import percent


@dataclass(frozen=True, eq=False)
class TourResult:
    """All runs of its case must be in the store."""

    case: TourCase
    store: Store

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison.of(self.case.plan, Sweep(self.store, self.case.plan.specs()))

    @property
    def row(self) -> Row:
        return next(row for row in self.comparison.rows if row.entry.name == self.case.method)

    @cached_property
    def run(self) -> RunResult:
        """The method's, on the first fold."""
        return open_run(self.row.spec.id, self.store)

    @property
    def finding(self) -> str:
        row = self.row
        assert row.finding is not None
        assert row.versus is not None
        return finding_sentence(row.finding, row.entry.title, row.versus.title.lower())

    @cached_property
    def advice(self) -> str:
        row, (plain, *_) = self.row, self.comparison.rows
        if row.spec.corruption.corrupt:
            return (
                f"Plain training scores {percent(plain.mean)} and DropEdge {percent(row.mean)}; "
                f"always naming the larger class gives {percent(self._trivial)}. If your new "
                "graphs will be damaged, try the same damage in training."
            )
        if weights := row.against_weights:
            (pooled,) = Reproduction("when-rare", methods=["gmm"]).precomputed().pooled
            return (
                f"Our stored scores on {len(pooled.rows)} data sets give {amount(pooled.finding)}. "
                f"Against class weights, which need no samples, the difference here is "
                f"{amount(weights)}. With a rare class, try those first."
            )
        (pooled,) = Reproduction("gmm-1", methods=["gmm"]).precomputed().pooled
        sets = len({one.spec.data.name for one in pooled.rows})
        return (
            f"Our stored scores on {sets} clean benchmarks give {amount(pooled.finding)}. "
            "On data like this, spend your time on more labels."
        )

    @cached_property
    def scores(self) -> Figure:
        rows, layers = self.comparison.rows, list[Layer]()
        for place, row in enumerate(rows):
            folds = np.array(row.measured.known if row.measured else [])
            colour: Colour = "accent" if row.entry.name == self.case.method else "faint"
            jitter = np.linspace(-0.15, 0.15, len(folds))
            layers += [
                Bars(
                    [place], [row.mean or 0], colour=colour, opacity=0.7, width=0.6, horizontal=True
                ),
                Points(folds, place + jitter, colour="ink", size=5, opacity=0.6),
            ]
        layers.append(Rule("x", self._trivial))
        titles = [f"{row.entry.title}: {percent(row.mean)}" for row in rows]
        x = Axis(f"{self.comparison.metric_title} on test graphs", "percent", range=(0, 1))
        return Figure(
            "tour-scores",
            self.case.title,
            "Dots are folds. The dashed line is always naming the larger class.",
            [Panel(layers, x=x, y=Axis(categories=titles), bars="overlaid")],
            table=comparison_report(self.comparison).numbers,
        )

    @cached_property
    def picture(self) -> Figure:
        """A damaged test graph, or else the samples and the boundary that they move."""
        run, graphs = self.run, graphs_of(self.run, self.store)
        if run.spec.corruption.corrupt:
            clean, damaged = (prepare(graphs, spec).graphs for spec in (run.spec.encoder, run.spec))
            test = run.split.test
            index = int(test[np.abs(graphs.topology.node_counts[test] - 20).argmin()])
            figure = before_and_after(
                graphs, index, *(one.take(np.array([index])) for one in (clean, damaged))
            )
            return replace(figure, caption="One test graph, whole and as the networks meet it.")
        view = MapView.from_dict({"projection": "pca", "regions": True, "show": "train,samples"})
        figure = map_figure([Pane(run, graphs, fit_pca(run.embeddings))], view)
        return replace(figure, caption="The first fold: dots are graphs, and crosses are samples.")

    @cached_property
    def _trivial(self) -> float:
        """The score of always naming the larger class."""
        if self.comparison.metric != "accuracy":
            return 0.5
        plain = (spec for spec in self.case.plan.specs() if spec.method_name == "none")
        return fmean(open_run(spec.id, self.store).class_scores("test").majority for spec in plain)
