import pandas as pd
import pytest

pytestmark = pytest.mark.browser


def test_compare_gives_findings_and_its_downloads(app, tmp_path):
    app.open("compare?data=MUTAG&epochs=5&folds=3")
    app.figure("example")
    app.press("Run")
    app.sees("All 12 runs are in the store")
    app.page.reload()
    app.sees("scores best")
    figure = app.figure("comparison").bounding_box()
    assert figure["y"] + figure["height"] < 720
    table = pd.read_csv(app.download(app.page.locator(".st-key-table-csv button"), tmp_path))
    assert list(table["method"]) == ["none", "dropedge", "head-refit", "gmm"]
    app.sees(f"{100 * table['mean'][3]:.1f} ± {100 * table['deviation'][3]:.1f}")
    assert app.export("comparison", "pdf", tmp_path).read_bytes().startswith(b"%PDF")
    app.page.keyboard.press("Escape")
    app.page.get_by_text("The paper's tables").click()
    app.sees("paper 73.9 ± 5.1")
    app.settle()


def test_a_click_on_the_grid_shows_that_cells_runs(app):
    app.open("compare?compare=when")
    box = app.figure("when").locator(".nsewdrag").first.bounding_box()
    middle = box["x"] + box["width"] * 1.6 / 7.2, box["y"] + box["height"] * 0.9
    app.page.mouse.move(*middle, steps=3)
    app.page.locator(".hovertext", has_text="M-Mixup").wait_for()
    app.page.mouse.click(*middle)
    app.sees("gda reproduce when-few --methods m-mixup")
    app.figure("cell")
    app.page.get_by_label("Condition").click()
    app.page.get_by_role("option", name="Shift").click()
    app.sees("gda reproduce when-shifted --methods m-mixup")
    app.page.mouse.move(*middle, steps=3)
    app.page.locator(".hovertext", has_text="M-Mixup").wait_for()
    app.page.mouse.click(*middle)
    app.sees("gda reproduce when-few --methods m-mixup")
    app.settle()
