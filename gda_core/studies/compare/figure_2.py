"""The GMM-GDA paper's Figure 2: the samples' influence, from runs or as shipped."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gda_core.errors import BadSetting, TrainingFailed
from gda_core.plotting.description import Figure
from gda_core.plotting.reports import Report
from gda_core.runs.run_files import open_run
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.studies.compare import precomputed
from gda_core.studies.compare.claims import NOT_TESTED, Ruling
from gda_core.studies.compare.findings import Estimate, find
from gda_core.studies.compare.plan import Plan
from gda_core.studies.compare.result import Comparison
from gda_core.studies.influence.api import influence_grid
from gda_core.studies.influence.density import TAILS, ScoreGroup, density_panel

SUBJECT = "influence"
_CLAIM = "Most samples help on MUTAG and PROTEINS, and on DD with GCN."
_CLAIMED = {("DD", "gcn"), *((d, b) for d in ("MUTAG", "PROTEINS") for b in ("gcn", "gin"))}
_KEY = "Influence on the test graphs; `helping` is the share of samples above zero."


def report(title: str, comparison: Comparison, store: Store) -> Report:
    figure = _shipped(comparison.plan) if comparison.precomputed else _measured(comparison, store)
    panels = figure.table.groupby(["data", "backbone"], sort=False)["influence"]
    summary = panels.agg(
        samples="size", helping=lambda scores: (scores > 0).mean(), mean="mean", median="median"
    ).reset_index()
    ruling = _ruling(summary)
    record = {"rows": summary.to_dict("records"), "pooled": [], "claims": [ruling.to_dict()]}
    record |= {"precomputed": comparison.precomputed}
    notes = [ruling.sentence, _KEY, *comparison.failures]
    return Report(title, summary, notes, figure.table, record, lambda: replace(figure, title=title))


def record(comparison: Comparison, store: Store, command: str) -> int:
    table, cells = _measured(comparison, store).table, {}
    for spec in _mixtures(comparison.plan):
        own = table[(table.data == spec.data.name) & (table.backbone == spec.architecture.backbone)]
        if comparison.measurements.get(spec) and comparison.measurements[spec].complete:
            cells[spec] = {"influence": [float(f"{score:.3g}") for score in own.influence]}
    return precomputed.write(cells, comparison.plan, SUBJECT, command)


def _mixtures(plan: Plan) -> list[RunSpec]:
    return [entry.spec for entry in plan.entries if entry.control]


def _measured(comparison: Comparison, store: Store) -> Figure:
    ids = [spec.id for spec in comparison.plan.specs() if spec.method_name == "gmm"]
    if not (runs := [open_run(run, store) for run in ids if store.has(run)]):
        raise TrainingFailed(" ".join(["No run of gmm has finished.", *comparison.failures]))
    return influence_grid(runs, on="test")


def _shipped(plan: Plan) -> Figure:
    if not (cells := precomputed.read(plan, SUBJECT)):
        raise BadSetting("Figure 2 is precomputed only for one seed on fold 0 of the ten.")
    panels, tables = [], []
    for spec in sorted(cells, key=lambda spec: spec.architecture.backbone):
        scores, model = np.array(cells[spec]["influence"]), spec.architecture
        panels.append(density_panel([ScoreGroup(scores)], f"{spec.data.name}, {model.title}"))
        about = {"data": spec.data.name, "backbone": model.backbone}
        tables.append(pd.DataFrame(about | {"influence": scores}))
    return Figure(
        "influence",
        "",
        "Adding a sample right of zero lowers the test graphs' loss; one left of zero raises it.",
        panels,
        table=pd.concat(tables, ignore_index=True),
        columns=len({spec.data for spec in cells}),
        footnote=f"Precomputed on fold 0, for the converged head. {TAILS}",
    )


def _ruling(summary: pd.DataFrame) -> Ruling:
    """The interval covers the draw of the samples, not the luck of the runs."""
    claimed = [row for row in summary.itertuples() if (row.data, row.backbone) in _CLAIMED]
    if not claimed:
        return Ruling(_CLAIM, "open", NOT_TESTED)
    shares = [Estimate(r.helping - 0.5, 0.5 / r.samples**0.5, r.samples - 1) for r in claimed]
    finding = find(Estimate.pooled(shares))
    assert finding.interval is not None
    share, low, high = (f"{0.5 + value:.0%}" for value in (finding.difference, *finding.interval))
    evidence = (
        f"In {len(claimed)} of those 5 panels, {share} of the samples help on average (95% "
        f"interval {low} to {high}, for these runs)."
    )
    return Ruling(_CLAIM, finding.word, evidence, finding)
