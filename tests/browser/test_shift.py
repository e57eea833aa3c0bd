"""The Shift page in Chromium, with short runs and rough estimates."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import PATIENCE_MS

pytestmark = pytest.mark.browser

SHORT = "shift.epochs=3&shift.repeats=1&shift.most_graphs=150&shift.draws=1000&projection=pca"


def view(app, title):
    app.page.get_by_test_id("stMain").get_by_text(title, exact=True).first.click()


def exported(app, key, folder):
    table = pd.read_csv(app.export(key, "csv", folder))
    app.page.keyboard.press("Escape")
    return table


def test_from_the_shift_to_masks_and_the_two_principles(app, tmp_path):
    app.open(f"shift?{SHORT}&shift_methods=aia&shift_augmenters=dropedge,aia")
    expect(app.figure("environments")).to_contain_text("Test: path")
    app.press("Measure the shift")
    app.figure("sides")
    numbers = app.page.get_by_test_id("stMetricValue")
    expect(numbers.first).to_contain_text("±", timeout=PATIENCE_MS)
    gcs, free = (float(text.split()[0]) for text in numbers.all_inner_texts()[:2])
    assert gcs > free + 0.1
    expect(numbers.last).to_contain_text("points")

    view(app, "Masks")
    app.press("Train AIA")
    for words in ("Stable", "Adversarial", "Combined", "AUC: nodes"):
        expect(app.figure("masks")).to_contain_text(words)
    app.figure("mask-auc")
    trained = exported(app, "masks", tmp_path)
    with app.repainting("masks"):
        app.nudge("Epoch", "Home")
    app.until(lambda: app.url_state.get("shift_epoch") == "0")
    app.settle()
    assert not exported(app, "masks", tmp_path).equals(trained)

    view(app, "Two principles")
    app.press("Measure the augmenters")
    expect(app.figure("principles")).to_contain_text("AIA", timeout=PATIENCE_MS)
    app.settle()
    damage = exported(app, "principles", tmp_path).set_index("method")["damage"]
    # Each of a motif's five or six edges goes with a chance of 0.2, and counts twice.
    assert damage["DropEdge"] == pytest.approx(2.3, abs=0.5)

    view(app, "Methods")
    expect(app.figure("gap")).to_contain_text("AIA")
    app.sees("Precomputed, over ten seeds")

    view(app, "Two kinds")
    with app.repainting("kinds"):
        app.nudge("Strength of the correlation", "ArrowLeft")
    app.settle()
    assert app.url_state["strength"] == "0.85"
