"""A run's scores beside those of its controls."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from gda_core.data.graphset import GraphSet
from gda_core.methods.controls.head_refit import ClassWeights, HeadRefit, RefitsHead
from gda_core.methods.embedding.base import DensityMethod
from gda_core.models.head import Head
from gda_core.plotting.blocks import Table
from gda_core.runs.cautions import run_cautions
from gda_core.runs.derived import with_refit
from gda_core.runs.result import Encoder, RunResult
from gda_core.text import plural
from gda_core.training.scores import score_text, scores_of

_heads = WeakKeyDictionary[Encoder, dict[HeadRefit, Head]]()


def control_head(run: RunResult, control: HeadRefit) -> Head:
    """The head that is refitted without samples. All mixtures on one encoder share it."""
    known = _heads.setdefault(run.trained, {})
    if control not in known:
        known[control] = with_refit(run, control).head
    return known[control]


def score_table(run: RunResult, part: str = "validation") -> Table:
    """A row for the trained head, one for each control, and last the run's own."""
    members, is_rare = _members(run, part), run.spec.split.rare < 1
    header = [f"{part.capitalize()}, {plural(len(members), 'graph')}"]
    header += [run.task.metric_title(run.metric), "R²" if run.task.is_regression else "Loss"]
    rows = []
    for title, head in _compared_heads(run).items():
        predictions = head.probabilities(run.embeddings[members])
        scores = scores_of(run.task, predictions, run.y[members], run.y[run.split.train])
        row = [title, score_text(scores.value(run.metric), run.metric)]
        if run.task.is_regression:
            row.append(score_text(scores.value("r2"), "r2"))
        else:
            row.append(f"{loss(run, head, part):.3f}")
        if is_rare and not run.task.is_regression:
            found = predictions[run.labels[members] == _rare_class(run)].argmax(axis=1)
            row.append(f"{(found == _rare_class(run)).sum():,} of {len(found):,}")
        rows.append(row)
    return Table([*header, "Rare found"][: len(rows[0])], rows)


def loss(run: RunResult, head: Head, part: str = "validation") -> float:
    """The mean cross-entropy, in which classes count equally if one was made rare; or the RMSE."""
    own, task = run.embedded(_members(run, part)), run.task
    if task.is_regression:
        scores = scores_of(task, head.probabilities(own.points), own.y, run.y[run.split.train])
        return scores.value("rmse") or 0.0
    losses = task.losses(head.outputs(own.points), task.encode_targets(own.y))
    weights = 1 / np.bincount(own.labels)[own.labels] if run.spec.split.rare < 1 else None
    return float(np.average(losses, weights=weights))


def score_notes(run: RunResult, graphs: GraphSet, with_test: bool = False) -> list[str]:
    """The cautions that go with `score_table`. They judge the same graphs as it does."""
    scored = replace(run, split=replace(run.split, validation=_members(run, "validation")))
    notes = run_cautions(scored, graphs, with_test)
    if run.spec.split.rare == 1 or run.task.is_regression:
        return notes
    rare, added = _rare_class(run), len(scored.split.validation) - len(run.split.validation)
    trained, checked = (
        int((run.labels[part] == rare).sum()) for part in (run.split.train, run.split.validation)
    )
    return [
        f"“{run.class_names[rare]}” has {plural(trained, 'training graph')} and only {checked:,} "
        f"for validation. So these scores add the {added:,} that were left out to make it rare.",
        *notes,
    ]


def _compared_heads(run: RunResult) -> dict[str, Head]:
    if not isinstance(stage := run.spec.refit, RefitsHead):
        return {"As trained": run.head}
    control = stage.as_control()
    heads = {"As trained": run.trained.head, "Head refit (control)": control_head(run, control)}
    is_unbalanced = isinstance(stage, DensityMethod) and (stage.balance or run.spec.split.rare < 1)
    if is_unbalanced and not run.task.is_regression:
        heads["Class weights (control)"] = control_head(run, ClassWeights(**control.to_dict()))
    if stage != control:
        heads[stage.title if stage.control else "With samples"] = run.head
    return heads


def _members(run: RunResult, part: str) -> np.ndarray:
    """Thinning leaves the validation set a graph or two of a rare class, so it gets the rest."""
    members = run.split.parts[part]
    if part != "validation" or run.spec.split.rare == 1:
        return members
    used = np.concatenate(list(run.split.parts.values()))
    return np.union1d(members, np.setdiff1d(np.arange(len(run.labels)), used))


def _rare_class(run: RunResult) -> int:
    labels, sizes = np.unique(run.labels[run.split.train], return_counts=True)
    return int(labels[sizes.argmin()])
