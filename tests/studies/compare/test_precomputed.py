import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest

import gda_core as gda
from gda_core.methods.graph.dropedge import DropEdge
from gda_core.runs import spec as specs
from gda_core.settings import setting
from gda_core.studies.compare import precomputed
from gda_core.studies.compare.plan import Plan
from gda_core.studies.compare.reproduction import Reproduction
from gda_core.studies.compare.tables import accuracy_grid
from gda_core.training.context import TrainingSettings
from tests.comparing import invented

PART = Reproduction("gmm-2", ["MUTAG"], ["dropedge", "gmm"])


def shipped(plan=None):
    found = precomputed.precomputed(plan or PART.plan(), "gmm")
    return [row.entry.name for row in found.rows if row.measured]


def trained_with(training):
    plan = PART.plan()
    return Plan.of([replace(e.spec, training=training) for e in plan.entries[1:2]], plan.protocol)


def test_a_revision_withdraws_the_scores_that_it_touches(monkeypatch):
    assert shipped() == ["none", "dropedge", "head-refit", "gmm"]
    monkeypatch.setattr(DropEdge, "revision", DropEdge.revision + 1)
    assert shipped() == ["none", "head-refit", "gmm"]
    monkeypatch.setattr(specs, "ENGINE_REVISION", specs.ENGINE_REVISION + 1)
    assert shipped() == []


def test_another_default_withdraws_the_scores_and_a_later_setting_does_not():
    @dataclass(frozen=True)
    class Shorter(TrainingSettings):
        epochs: int = setting(200, help="")

    @dataclass(frozen=True)
    class Later(TrainingSettings):
        clipping: float = setting(0.0, help="")

    assert shipped(trained_with(Shorter())) == []
    assert shipped(trained_with(Later())) == ["none", "dropedge"]


def test_no_cell_of_the_gmm_tables_is_stale():
    """After a revision, run a cell's command again with --record, or delete its line."""
    parts = [Reproduction(f"gmm-{number}") for number in range(1, 8)]
    parts += [Reproduction(table, split="size") for table in ("gmm-1", "gmm-2")]
    current = {precomputed.key(entry.spec) for part in parts for entry in part.plan().entries}
    cells = precomputed.read_cells("gmm")
    assert [label for label, cell in cells.items() if cell["key"] not in current] == []


@pytest.mark.parametrize(
    ("subject", "tables"), [("aia", ["aia-1", "aia-ten-seeds"]), ("conditions", ["when-it-helps"])]
)
def test_every_other_shipped_cell_is_found(subject, tables):
    shown = [part for table in tables for part in Reproduction(table).shipped()]
    assert sum(len(part.measurements) for part in shown) == len(precomputed.read_cells(subject))


def test_cheap_cells_come_out_as_shipped(store):
    """Another processor rounds otherwise, which may flip a graph or send one fold elsewhere."""
    if not any(one["name"] == "MUTAG" and one["offline"] for one in gda.list_datasets()):
        pytest.skip("needs MUTAG: install GraKeL or set GDA_DATA")
    asked = {"data": "MUTAG", "methods": "dropedge,gmm"}
    ours = gda.reproduce("gmm-1", **asked, folds=4, workers=1, device="cpu").record["rows"]
    theirs = gda.reproduce("gmm-1", **asked, precomputed=True).record["rows"]
    graphs = 19 * np.abs(
        [np.subtract(a["scores"], b["scores"][:4]) for a, b in zip(ours, theirs, strict=True)]
    )
    assert (np.median(graphs, axis=1) < 1.01).all()
    assert (graphs < 0.01).mean() >= 0.6


def test_recording_merges_finished_cells_only(tmp_path, monkeypatch):
    monkeypatch.setattr(precomputed, "FOLDER", shutil.copytree(precomputed.FOLDER, tmp_path / "p"))
    part = Reproduction("gmm-4", ["MUTAG"], repeats={"folds": 3})
    size = Reproduction("gmm-4", ["MUTAG"], split="size", repeats={"seeds": 3})
    scores = [0.7, 0.8, 0.9]
    assert part.record(invented(part.plan(), none=scores, configuration=[0.7, None, None])) == 2
    assert size.record(invented(size.plan(), none=scores, configuration=scores)) == 4
    shown = part.precomputed()
    assert shown.commands == ("gda reproduce gmm-4 --data MUTAG --folds 3",)
    assert list(accuracy_grid(shown)["MUTAG"][:2]) == [
        "80.0 ± 10.0 (73.9 ± 5.1)",
        "not run (75.0 ± 6.8)",
    ]
    assert size.precomputed().rows[1].finding.difference == 0
