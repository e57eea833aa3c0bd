"""The figures of influence: densities, the check against refitting, and the suspect labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gda_core.methods.embedding.base import OPTIMISTIC
from gda_core.plotting.description import Axis, Figure, Layer, Line, Note, Panel, Points, Rule
from gda_core.plotting.palette import Category
from gda_core.runs.spec import RunSpec
from gda_core.studies.influence.density import (
    TAILS,
    ScoreGroup,
    SignedLog,
    density_panel,
    ridge_panel,
)
from gda_core.studies.influence.head import HeadInfluence, on_text, rank_correlation
from gda_core.studies.influence.network import GraphScores, NetworkInfluence
from gda_core.text import cell_text, settings_text

MAX_SUSPECTS_SHOWN = 10_000
MOST_ROWS = 10
MOST_OF_THE_EFFECT = 0.8
SPLITS = ("none", "class", "component")
CONVERGED = "Scores describe the head fitted to convergence, not the one fine-tuned by Adam."


def influence_figure(scored: HeadInfluence, by: str = "class") -> Figure:
    """The density of a run's samples, overall and by class or by component."""
    scores = scored.samples["influence"].to_numpy()
    scale = SignedLog.of(scores)
    panels = [density_panel([ScoreGroup(scores)], f"All {len(scores):,} samples", scale)]
    if len(groups := split_scores(scored, by)) > 1:
        panels.append(ridge_panel(groups, f"By {by}", scale))
    return densities_figure(scored.run.spec.title, [scored], panels, scored.samples)


def split_scores(scored: HeadInfluence, by: str) -> list[ScoreGroup]:
    """The samples' scores by one of `SPLITS`. The components with least effect share a curve."""
    run, scores = scored.run, scored.samples["influence"].to_numpy()
    labels, components = run.samples.labels, run.samples.components
    names = np.array(run.class_names, dtype=object)[labels]
    if by == "component" and run.mixtures:
        numbers = components.astype(str).astype(object)
        names = names + " " + numbers if len(run.mixtures) > 1 else "Component " + numbers
    elif by != "class":
        names = np.full(len(scores), "")
    effects = pd.Series(np.abs(scores)).groupby(names).sum()
    if len(effects) > MOST_ROWS:
        names = np.where(np.isin(names, effects.nlargest(MOST_ROWS - 1).index), names, "Others")
    in_order = names[np.lexsort([components, labels, names == "Others"])]
    members = {name: np.flatnonzero(names == name) for name in dict.fromkeys(in_order)}
    return [ScoreGroup(scores[own], str(name), ids=own) for name, own in members.items()]


def effect_sentence(scores: np.ndarray) -> str:
    """Why the share that helps and the mean can point opposite ways."""
    largest = scores[np.argsort(-np.abs(scores))]
    if not (total := np.abs(scores).sum()):
        return "None has any effect."
    count = int(np.searchsorted(np.abs(largest).cumsum(), MOST_OF_THE_EFFECT * total)) + 1
    share, helping = np.abs(largest[:count]).sum() / total, int((largest[:count] > 0).sum())
    if count == 1:
        few = (
            f"The largest carries {share:.0%} of the effect, and {'helps' if helping else 'hurts'}"
        )
    else:
        few = (
            f"The largest {count:,} carry {share:.0%} of the effect, and {helping:,} of those help"
        )
    mean = f"{scores.mean():+.2g}".replace("-", "−")
    together = "lower" if scores.mean() > 0 else "raise"
    return f"{few}. Together they {together} the loss: the mean is {mean}."


def overlay_figure(runs: Sequence[HeadInfluence]) -> Figure:
    """Several runs in one panel. Those that differ only in fold or seed are pooled."""
    panel = density_panel(_pooled(runs, _variants(runs, with_cell=True)))
    return densities_figure("Influence of the samples", runs, [panel], _joined(runs))


def grid_figure(runs: Sequence[HeadInfluence]) -> Figure:
    """Data sets across and backbones down, each cell on its own scale."""
    cells: dict[tuple[str, str], list[HeadInfluence]] = {}
    for one in runs:
        cells.setdefault(_cell(one.run.spec), []).append(one)
    sets, backbones = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    panels = []
    for cell in [(data, backbone) for backbone in sorted(backbones) for data in sets]:
        if cell not in cells:
            hidden = Axis(ticks="hidden")
            panels.append(Panel([Note("No run")], ", ".join(cell), x=hidden, y=hidden))
            continue
        names = _variants(cells[cell], with_cell=False)
        alike = len(set(names)) == 1
        curves = _pooled(cells[cell], [""] * len(names) if alike else names)
        panels.append(density_panel(curves, ", ".join(cell)))
    columns = len(sets) if len(sets) > 1 else None
    return densities_figure("Influence of the samples", runs, panels, _joined(runs), columns)


def network_figure(asked: NetworkInfluence, found: GraphScores, head: HeadInfluence) -> Figure:
    """An augmenter's graphs, beside the run's samples if it has any."""
    run, solution = head.run, found.solution
    sides = [(f"{asked.augmenter.title} graphs", "whole network", solution.parameters, found.table)]
    if run.spec.refit is not None and len(run.samples):
        title = f"{run.spec.refit.title} samples"
        sides.append((title, "converged head", head.head.theta.size, head.samples))
    panels, tables = [], []
    for title, covers, count, table in sides:
        curve = ScoreGroup(table["influence"].to_numpy())
        panels.append(density_panel([curve], f"{title}\n{covers}, {count:,} parameters"))
        tables.append(table.assign(method=title, covers=covers, parameters=count))
    return Figure(
        "influence-network",
        run.spec.encoder.title,
        f"Right of zero lowers the loss of {on_text(asked.on)}; scores over different parameters "
        "have different scales, so compare their shapes and shares.",
        panels,
        table=pd.concat(tables, ignore_index=True),
        footnote=f"{solver_text(solution.residual, solution.steps, solution.converged)} {TAILS}",
    )


def solver_text(residual: float, steps: int, converged: bool) -> str:
    text = f"Conjugate gradients: relative residual {residual:.1e} at step {steps:,}."
    advice = " That is not converged: raise the network damping or the solver steps."
    return text if converged else text + advice


def refits_text(correlation: float | None, refits: int) -> str:
    value = "undefined" if correlation is None else f"{correlation:.4f}"
    return f"Rank correlation {value} over {refits} refits"


def refits_figure(scored: HeadInfluence, refits: pd.DataFrame) -> Figure:
    changes = refits[["predicted_change", "real_change"]].to_numpy()
    ends = [changes.min(), changes.max()]
    hover = [f"Sample {number}" for number in refits["sample"]]
    layers = [
        Line(ends, ends, colour="faint", dashed=True, width=1.3),
        *_by_class(scored, refits, "predicted_change", "real_change", hover),
        Note(refits_text(rank_correlation(refits), len(refits)), colour="ink"),
    ]
    return Figure(
        "influence-check",
        scored.run.spec.title,
        "Each point is one sample, added at the weight of one training graph; on the dashed line "
        f"its score foretold the real change in the loss of {on_text(scored.settings.on)}.",
        [Panel(layers, x=Axis("Predicted change in loss"), y=Axis("Change after refitting"))],
        table=refits,
        footnote=CONVERGED,
    )


def suspects_figure(scored: HeadInfluence) -> Figure:
    table, shown = scored.training, scored.training.head(MAX_SUSPECTS_SHOWN)
    hover = [
        f"Graph {row.graph}, predicted {cell_text(row.predicted)}" for row in shown.itertuples()
    ]
    layers = [Rule("y", 0), *_by_class(scored, shown, "loss", "influence", hover)]
    subset = f" Showing the {len(shown):,} of {len(table):,} graphs with the highest loss."
    return Figure(
        "suspect-labels",
        scored.run.spec.encoder.title,
        "Each point is a training graph; one far to the right disagrees with its label, and one "
        f"below zero raises the loss of {on_text(scored.settings.on)}.",
        [Panel(layers, x=Axis("Training loss"), y=Axis("Influence"))],
        table=table,
        footnote=CONVERGED + subset * (len(shown) < len(table)),
    )


def _by_class(
    scored: HeadInfluence, table: pd.DataFrame, x: str, y: str, hover: Sequence[str]
) -> list[Layer]:
    if scored.run.task.is_regression:
        return [Points(table[x], table[y], opacity=0.8, hover=hover)]
    table = table.assign(hover=hover)
    return [
        Points(
            rows[x],
            rows[y],
            colour=label,
            opacity=0.8,
            label=f"Class {name}",
            hover=[*rows["hover"]],
        )
        for label, name in enumerate(scored.run.class_names)
        if len(rows := table[table["label"] == scored.run.classes[label]])
    ]


def densities_figure(
    title: str,
    runs: Sequence[HeadInfluence],
    panels: Sequence[Panel],
    table: pd.DataFrame,
    columns: int | None = None,
) -> Figure:
    on = on_text(runs[0].settings.on)
    caption = f"Adding a sample right of zero lowers the loss of {on}; one left of zero raises it."
    footnote = f"Evaluated on {on}. {CONVERGED} {TAILS}"
    if any(OPTIMISTIC in one.run.notices for one in runs):
        footnote += f" {OPTIMISTIC}"
    return Figure(
        "influence", title, caption, panels, table=table, columns=columns, footnote=footnote
    )


def _cell(spec: RunSpec) -> tuple[str, str]:
    return spec.data.name, spec.architecture.title


def _variants(runs: Sequence[HeadInfluence], with_cell: bool) -> list[str]:
    """A name for each run, which those that differ only in fold or seed share."""
    names = []
    for spec in (one.run.spec for one in runs):
        settings = {n: v for n, v in spec.changed().items() if n not in ("fold", "seed")}
        words = [spec.title if with_cell else spec.method_title, settings_text(settings)]
        names.append(", ".join(filter(None, words)))
    return names


def _pooled(runs: Sequence[HeadInfluence], names: Sequence[str]) -> list[ScoreGroup]:
    groups: dict[str, list[pd.Series]] = {}
    for one, name in zip(runs, names, strict=True):
        groups.setdefault(name, []).append(one.samples["influence"])
    return [
        ScoreGroup(np.concatenate(scores), name, Category(number))
        for number, (name, scores) in enumerate(groups.items())
    ]


def _joined(runs: Sequence[HeadInfluence]) -> pd.DataFrame:
    tables = []
    for one in runs:
        spec = one.run.spec
        about = {"data": spec.data.name, "backbone": spec.architecture.backbone}
        about |= {"method": spec.method_name, "run": one.run.id}
        tables.append(
            one.samples.assign(**about, fold=spec.split.fold)[[*about, "fold", *one.samples]]
        )
    return pd.concat(tables, ignore_index=True)
