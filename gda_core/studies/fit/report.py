"""What a search found, as a record and in plain sentences."""

from collections.abc import Mapping
from typing import Any

from gda_core.studies.compare.findings import Finding, find
from gda_core.studies.compare.sentences import ceiling
from gda_core.studies.compare.wording import amount, joined
from gda_core.studies.fit.search import GMM, NETWORKS, REFIT, Search
from gda_core.training.scores import metric_name, score_text, signed


def record_of(search: Search, winner: str, expected: Mapping[str, Any]) -> dict[str, Any]:
    """`expected` has the `estimate`, its `interval`, and what it was `estimated_on`."""
    folds, held_out, metric = search.folds, search.outputs, search.folds.metric
    task = folds.graphs.task
    scores = {name: folds.estimate(outputs) for name, outputs in held_out.items()}
    order = sorted(scores, key=lambda n: (n != winner, -signed(scores[n].mean, metric)))
    pairs = {"GMM-GDA": (GMM, REFIT), search.budget.augmenter.title: (search.augmented, NETWORKS)}
    tried = {
        title: folds.difference(held_out[ours], held_out[theirs])
        for title, (ours, theirs) in pairs.items()
        if {ours, theirs} <= held_out.keys()
    }
    findings = {
        title: find(one, [other.p_value for other in tried.values() if other is not one])
        for title, one in tried.items()
    }
    rival = next(name for name in order[1:] if not name.startswith("Blend"))
    lead = find(folds.difference(held_out[winner], held_out[rival]), [1.0] * (len(order) - 2))
    ends = " to ".join(score_text(end, metric) for end in expected["interval"] or ())
    estimate = task.score_text(expected["estimate"], metric)
    sentences = [
        f"The winner is “{winner}”. Expect {metric_name(metric)} {estimate}"
        f"{f' (95% interval {ends})' if ends else ''}, as measured on {expected['estimated_on']}.",
        f"Against “{rival}”, the best other single candidate, its difference is {amount(lead)}"
        + ("." if lead.word == "better" else ", which may be noise."),
        _augmentation(findings, [title for title in pairs if title not in findings]),
    ]
    return {
        "task": task.kind,
        "metric": metric,
        "winner": winner,
        **expected,
        "interval": _listed(expected["interval"]),
        "candidates": [
            {"name": name, "score": scores[name].mean, "interval": _listed(scores[name].interval)}
            for name in order
        ],
        "augmentation": [{"method": title, **one.to_dict()} for title, one in findings.items()],
        "network": search.network.changed(),
        "complete": not search.out_of_time,
        "sentences": sentences,
        "notices": search.notices,
    }


def _listed(interval: tuple[float, float] | None) -> list[float] | None:
    """As it comes back from a stored search."""
    return None if interval is None else list(interval)


def _augmentation(findings: Mapping[str, Finding], untested: list[str]) -> str:
    """It speaks only of the augmenters whose networks finished."""
    if not findings:
        return "Augmentation was not tried, since no network finished."
    tested, words = joined(list(findings)), {one.word for one in findings.values()}
    details = [
        f"{title} gave {amount(one)}" + (f", so {ceiling(one)}." if one.word == "no gain" else ".")
        for title, one in findings.items()
    ]
    details += [f"{title} was not tested, since its networks did not finish." for title in untested]
    if "better" in words:
        helped = joined([title for title, one in findings.items() if one.word == "better"])
        verdict = f"Augmentation with {helped} beat its control."
    elif "open" in words:
        verdict = f"Augmentation with {tested} showed no clear gain, so do not count on it."
    else:
        verdict = f"Augmentation with {tested} did not help on this data."
    return " ".join([verdict, *details])
