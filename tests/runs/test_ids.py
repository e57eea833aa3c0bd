"""A run's id names it in stores, links and bundles, so it must outlast additions to the code."""

from dataclasses import dataclass, replace

import pytest

from gda_core.methods.graph.dropedge import DropEdge
from gda_core.runs.spec import DataRef, RunSpec
from gda_core.settings import setting
from gda_core.training.context import TrainingSettings

SPEC = RunSpec(DataRef("0123456789abcdef", "x", {}))


@pytest.mark.parametrize(
    ("method", "settings", "released"),
    [
        ("none", {"split": "random"}, "2ee404184ce0"),
        (
            "dropnode",
            {"split": "random", "corrupt": 0.2, "corrupt_target": "test"},
            "e803fc8d2422",
        ),
        ("forest", {"split": "scaffold"}, "e20cd0db03b6"),
        ("g-mixup", {"split": "random", "seed": 1}, "d51f51b27fd8"),
        ("vrex", {"split": "random"}, "4e8c90d780eb"),
    ],
)
def test_a_request_with_the_same_result_has_the_first_releases_id(method, settings, released):
    assert SPEC.using(method).updated(settings).id == released


@pytest.mark.parametrize(
    ("method", "settings", "released"),
    [
        ("gmm", {"split": "random"}, "479c90072a39"),
        ("dropedge+gmm", {"split": "random", "rate": 0.1}, "d9465b2ef201"),
        ("none", {"split": "distinct"}, "6489c1615bfd"),
    ],
)
def test_a_result_of_the_old_folds_or_an_unchecked_refit_is_not_reused(method, settings, released):
    assert SPEC.using(method).updated(settings).id != released


@dataclass(frozen=True)
class LaterTraining(TrainingSettings):
    clipping: float = setting(0.0, help="")


@dataclass(frozen=True)
class LaterDropEdge(DropEdge):
    directed: bool = setting(False, help="")


@pytest.mark.parametrize(
    ("part", "later", "moved"),
    [("training", LaterTraining, {"clipping": 1}), ("method", LaterDropEdge, {"directed": True})],
)
def test_a_new_setting_counts_only_off_its_default(part, later, moved):
    today = SPEC.using("dropedge")
    assert replace(today, **{part: later()}).id == today.id
    assert replace(today, **{part: later(**moved)}).id != today.id


def test_a_revision_changes_the_id(monkeypatch):
    before = SPEC.using("dropedge").id
    monkeypatch.setattr(DropEdge, "revision", DropEdge.revision + 1)
    assert SPEC.using("dropedge").id != before
