"""What a search found, as a record and in plain sentences."""

from collections.abc import Mapping
from typing import Any

from gda_core.studies.compare.findings import Finding, find
from gda_core.studies.compare.sentences import ceiling
from gda_core.studies.compare.wording import amount, in_a_sentence, joined
from gda_core.studies.fit.search import GMM, NETWORKS, REFIT, Search
from gda_core.training.scores import METRICS, score_text, signed


def record_of(search: Search, winner: str, expected: Mapping[str, Any]) -> dict[str, Any]:
    """`expected` has the `estimate`, its `interval`, and what it was `estimated_on`."""
    folds, held_out, metric = search.folds, search.held_out, search.folds.metric
    scores = {name: folds.estimate(outputs) for name, outputs in held_out.items()}
    order = sorted(scores, key=lambda n: (n != winner, -signed(scores[n].mean, metric)))
    pairs = {"GMM-GDA": (GMM, REFIT), search.recipe.augmenter.title: (search.augmented, NETWORKS)}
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
    sentences = [
        f"The winner is “{winner}”. Expect {in_a_sentence(METRICS[metric])} "
        f"{score_text(expected['estimate'], metric)}{f' (95% interval {ends})' if ends else ''}, "
        f"as measured on {expected['estimated_on']}.",
        f"Against “{rival}”, the best other single candidate, its difference is {amount(lead)}"
        + ("." if lead.word == "better" else ", which may be noise."),
        _augmentation(findings),
    ]
    return {
        "task": "number" if metric == "rmse" else "classes",
        "metric": metric,
        "winner": winner,
        **expected,
        "candidates": [
            {"name": name, "score": scores[name].mean, "interval": scores[name].interval}
            for name in order
        ],
        "augmentation": [{"method": title, **one.to_dict()} for title, one in findings.items()],
        "sentences": sentences,
        "notices": search.notices,
    }


def _augmentation(findings: Mapping[str, Finding]) -> str:
    if not findings:
        return "Augmentation was not tried, since no network finished."
    words = {one.word for one in findings.values()}
    each = " ".join(
        f"{title} gave {amount(one)}" + (f", so {ceiling(one)}." if one.word == "no gain" else ".")
        for title, one in findings.items()
    )
    if "better" in words:
        helped = joined([title for title, one in findings.items() if one.word == "better"])
        return f"Augmentation helped the networks: {helped} beat the control. {each}"
    if "open" in words:
        return f"Augmentation showed no clear gain on this data, so do not count on it. {each}"
    return f"Augmentation did not help on this data. {each}"
