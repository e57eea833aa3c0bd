import numpy as np
import pytest

import gda_core as gda
from tests.graphs import easy_set
from tests.pages import after_jobs, gesture, open_page, press, rerun, side_of, text_of

pytestmark = pytest.mark.slow


@pytest.fixture
def run(store):
    return gda.run(easy_set(), "none", epochs=20, fold_count=3)


def settled(app):
    from gda_ui.compare.background import under_way

    while after_jobs(app) and under_way():
        pass
    return rerun(app)


def test_the_page_names_its_run_and_shows_the_numbers_of_python(run):
    app = gesture(
        open_page("corruption", run=run.id, corrupt_mode="add"), "slide", 6, key="corruption"
    )
    wanted = gda.corruption(run, mode="add").rates[6]
    assert f"Run {run.id[:6]}" in text_of(app)
    assert f"As trained | {run.test:.1%} | {wanted['score']:.1%}" in side_of(app, "corruption")
    repaired = side_of(gesture(app, "repair", key="corruption"), "corruption")
    assert f"{wanted['repaired_clean']:.1%} | {wanted['repaired']:.1%}" in repaired


def test_confirming_runs_the_comparison_of_what_is_on_screen(run):
    choices = {"corruption.beside": "dropedge", "dropedge.rate": 0.3, "corruption.repair": 1}
    app = after_jobs(open_page("corruption", run=run.id, **choices))
    assert "DropEdge against the first network" in side_of(app, "corruption")
    assert "At 20%, accuracy" not in text_of(app)
    text = text_of(settled(press(app, "Confirm on 3 folds")))
    settings = {"corrupt_mode": "remove", "corrupt_target": "test", "epochs": 20, "fold_count": 3}
    rows = gda.compare(easy_set(), "none", budgets=[0, 0.2], workers=1, **settings).rows
    assert f"At 20%, accuracy goes from {rows[0].mean:.1%} to {rows[1].mean:.1%}" in text
    assert "--set dropedge.rate=0.3" in text
    assert "The repair gives" in text


def test_corrupted_labels_train_a_network_for_each_rate(run, store):
    app = after_jobs(open_page("corruption", run=run.id, corrupt_kind="labels"))
    rates = sorted(one.settings.get("corrupt", 0) for one in store.runs()[0])
    np.testing.assert_allclose(rates, [0, 0.1, 0.2, 0.3, 0.4, 0.5])
    assert "20% of the training labels replaced" in text_of(app)
