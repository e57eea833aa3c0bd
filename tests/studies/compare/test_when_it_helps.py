import json

import numpy as np
import pytest

import gda_core as gda
from gda_core.studies.compare import CONDITIONS, GRID, Reproduction, precomputed
from tests.comparing import invented

pytestmark = pytest.mark.slow

BASE = np.linspace(0.6, 0.7, 10)
NOISE = np.array([1, -1, 0, 2, -2, 1, -1, 0, 1, -1]) / 100


def test_each_condition_has_four_data_sets_and_six_methods_of_one_backbone():
    for name in CONDITIONS:
        plan = Reproduction(name).plan()
        assert [len(pool) for pool in plan.pools] == [4] * 6
        assert {entry.spec.architecture.backbone for entry in plan.entries} == {"gin"}
        assert "random" not in {entry.spec.split.split for entry in plan.entries}


def test_damaged_test_graphs_need_no_training_of_their_own():
    def trainings(name):
        return {spec.encoder for spec in Reproduction(name).plan().specs()}

    assert trainings("when-test-removed") == trainings("when-test-added") == trainings("when-clean")


def test_the_whole_grid_ships_and_none_of_it_is_stale():
    """After a revision: gda reproduce when-it-helps --record."""
    found = Reproduction(GRID).shipped()
    assert all(comparison.complete for comparison in found)
    assert sum(len(one.rows) for one in found) == len(precomputed.read_cells("conditions"))


def test_a_cell_has_the_same_finding_when_it_is_opened_alone():
    whole = Reproduction(GRID)
    cells = [cell for cell in whole.grid(whole.shipped()).cells if cell.method == "dropedge"]
    for cell in cells[::3]:
        (alone,) = Reproduction(cell.condition, methods=["dropedge"]).precomputed().pooled
        assert alone.finding == cell.finding


def test_the_sentence_says_where_it_helps_and_sets_samples_against_class_weights():
    asked = Reproduction(GRID, ["MUTAG", "PROTEINS"], ["gmm"], repeats={"seeds": 10})
    level = dict.fromkeys(("none", "head_refit"), BASE)
    found = [
        invented(part.plan(), **level, gmm=BASE + NOISE + gain, class_weights=BASE + 0.2)
        for part, gain in zip(asked.parts(), (0, 0, 0.2, -0.2, 0, 0, 0), strict=True)
    ]
    grid = asked.grid(found)
    assert grid.sentence.startswith(
        "Augmentation helps with a rare class (GMM-GDA). "
        "Augmentation hurts with damaged training graphs (GMM-GDA). Of the 7 cells, 5 show no gain"
    )
    assert grid.sentence.endswith(": no gain.")
    assert grid.figure().panels[0].y.categories == ["GMM-GDA", "…vs class weights"]


@pytest.mark.parametrize(("table", "words"), [(GRID, "DropEdge"), ("gmm-figure-2", "PROTEINS")])
def test_every_form_has_its_content(table, words):
    report = gda.reproduce(table, precomputed=True)
    assert len(report.render("csv").splitlines()) == len(report.numbers) + 1
    assert json.loads(report.render("json"))["table"] == table
    assert all(words in report.render(form).decode() for form in ("md", "tex"))
    assert report.render("svg").startswith(b"<?xml")
