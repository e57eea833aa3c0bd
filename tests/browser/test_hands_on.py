"""Tuning a mixture by hand, in Chromium."""

import re
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

import gda_core as gda
from gda_core.methods.embedding.edits import read_edits
from tests.browser.driver import PATIENCE_MS, App

pytestmark = pytest.mark.browser


def kinds(app):
    app.at_rest()
    return [edit.kind for edit in read_edits(app.url_state.get("edits", ""))]


def tag(app, name):
    return app.page.get_by_role("button", name=re.compile(f"^Component {name},"))


def loss(app):
    return float(app.page.locator(".gda-scores tr").last.locator("td").nth(2).inner_text())


def pixels(pdf):
    return subprocess.run(["pdftoppm", "-r", "60", pdf], capture_output=True, check=True).stdout


def open_map(app, choices):
    app.open(f"mixture?backbone=gin&epochs=60&{choices}").press("Train GIN on MUTAG")
    app.figure("map")


def test_a_dragged_component_harms_em_brings_it_back_and_the_link_and_the_pdf_agree(
    app, server_store, tmp_path
):
    errors = []
    app.page.on("pageerror", lambda error: errors.append(error))
    open_map(app, "k=2")
    app.sees("UMAP 1", PATIENCE_MS)
    app.at_rest()
    plot = app.figure("map").locator(".gda-canvas").bounding_box()
    assert plot["width"] * plot["height"] >= 1280 * 720 / 2
    run = gda.open_run(app.url_state["run"], server_store)
    fitted, before = gda.tune(run, k=2), loss(app)

    # The heavier mutagenic component goes to the graph that is most surely not mutagenic.
    heavier = int(fitted.mixtures[1].weights.argmax())
    ellipse = gda.ellipses(fitted, store=server_store).iloc[2 + heavier]
    goal = app.drawn("map", "Graph")[f"Graph {run.probabilities[:, 0].argmax()}"]
    app.drag_by("map", tag(app, f"{heavier} of mutagenic"), np.subtract(goal, ellipse[["x", "y"]]))
    assert kinds(app) == ["move"]
    app.sees("Its samples raise the validation loss")
    app.sees("tuned by hand")
    assert loss(app) > before

    for _ in range(3):
        app.press("Step")
    app.sees("EM on mutagenic")
    app.at_rest()
    if not app.page.get_by_text("converged after").count():
        app.press("Play EM")
    app.sees("converged after")
    assert kinds(app) == ["move", "em"]
    link, samples, after = app.url_state, app.drawn("map", "Sample"), loss(app)
    tuned, train = gda.tune(run, k=2, edits=link["edits"]), run.embedded("train")
    moved = gda.tune(run, k=2, edits=read_edits(link["edits"])[:1])
    start, low, end = (
        one.mixtures[1].log_density(train.points[train.labels == 1]).mean()
        for one in (fitted, moved, tuned)
    )
    assert end - low > 0.8 * (start - low) > 0

    app.page.reload()
    app.sees("converged after")
    assert (app.url_state, app.drawn("map", "Sample"), loss(app)) == (link, samples, after)
    figure = gda.figure(tuned, colour=link["colour"], store=server_store)
    gda.save_figure(figure, tmp_path / "tuned.pdf")
    assert pixels(app.export("map", "pdf", tmp_path)) == pixels(tmp_path / "tuned.pdf")

    app.page.goto(app.export("map", "html", tmp_path).as_uri())
    expect(app.page.locator(".gda-tag")).to_have_count(4, timeout=60_000)
    assert loss(app) == after
    app.nudge("Components K")
    expect(app.page.locator(".gda-tag")).to_have_count(6)
    assert app.page.get_by_role("button", name="Undo").count() == 0
    assert not errors


def test_every_edit_works_by_keyboard_and_by_touch_and_k_can_be_undone(browser, server):
    app = App(browser, server, has_touch=True)
    open_map(app, "k=2&projection=pca")
    keys, tags = app.page.keyboard, app.page.locator(".gda-tag")
    tag(app, "0 of mutagenic").focus()
    for pressed, edit in (
        (["ArrowLeft", "ArrowUp"], "move"),
        (["+"], "scale"),
        (["s"], "split"),
        (["a", "ArrowDown", "Enter"], "add"),
        (["Delete"], "delete"),
    ):
        for key in pressed:
            keys.press(key)
        app.until(lambda edit=edit: kinds(app)[-1:] == [edit])
    keys.press("Control+z")
    expect(tags).to_have_count(6, timeout=30_000)

    tag(app, "1 of mutagenic").tap()
    expect(app.page.locator(".gda-card")).to_contain_text("Component 1 of", timeout=30_000)
    app.nudge("Weight", "PageUp")
    app.at_rest()
    app.press("Merge")
    tag(app, "0 of not mutagenic").tap()
    app.sees("Only two components of the same class")
    app.press("Merge")
    tag(app, "2 of mutagenic").tap()
    assert kinds(app)[-2:] == ["weight", "merge"]
    x, y = app.centre_of(app.page.locator(".gda-grip"))
    finger = app.context.new_cdp_session(app.page)
    for kind, points in (("Start", [x]), ("Move", [x + 15]), ("Move", [x + 30]), ("End", [])):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": at, "y": y} for at in points]}
        finger.send("Input.dispatchTouchEvent", touch)
    assert kinds(app)[-1] == "scale"

    # While K is held the browser shows its frames alone, and they are the server's.
    link, slider = app.url_state, app.page.get_by_role("slider", name="Components K")
    x, y = app.centre_of(slider)
    app.page.mouse.move(x - 90, y)
    app.page.mouse.down()
    k = int(slider.input_value()) + 1
    expect(tags).to_have_count(2 * k)
    ahead = loss(app), app.figure("map").evaluate("root => root.parentNode.live.glider.goal.print")
    assert app.url_state == link
    app.page.mouse.up()
    app.until(lambda: app.url_state["k"] == str(k))
    assert kinds(app) == []
    printed = app.figure("map").evaluate("root => root.parentNode.live.glider.whole.print")
    assert (loss(app), printed) == ahead
    app.press("Undo")
    app.until(lambda: app.url_state.get("edits") == link["edits"])
    assert app.url_state["k"] == "2"

    app.press("Reset")
    app.go("Influence")  # With the gesture still under way.
    app.context.close()


def test_a_map_that_is_lost_on_its_way_is_sent_again_whole(app):
    """Streamlit drops a page's update when the answer to a request for frames overtakes it."""
    open_map(app, "k=2")
    app.sees("UMAP 1", PATIENCE_MS)
    app.at_rest()
    app.page.locator(".gda-live").evaluate("""({live}) => {
        live.update = data => data.frame && delete live.update && live.connection.send()
    }""")
    app.page.get_by_role("radio", name="PCA").click()
    app.sees("PC 1", 20_000)


def test_playing_em_is_one_step_of_the_back_button_and_plotly_is_fetched_once(app):
    app.context.unroute_all()  # Any route turns the browser's cache off.
    open_map(app, "k=3&projection=pca")
    app.at_rest()
    steps = app.page.evaluate("history.length")
    app.press("Play EM")
    app.sees("converged after")
    assert kinds(app) == ["restart", "em"]
    assert app.page.evaluate("history.length") == steps + 1

    app.page.goto(app.page.url)
    app.sees("converged after")
    fetched = app.page.evaluate("performance.getEntriesByType('resource').map(one => one.toJSON())")
    assert [one["transferSize"] for one in fetched if one["name"].endswith("plotly.min.js")] == [0]


def test_another_covariance_reaches_the_map_and_its_undoing_outlasts_the_closed_menu(app):
    open_map(app, "k=2&projection=pca")
    app.at_rest()
    before = app.drawn("map", "outline")
    app.press("More")
    app.at_rest()
    app.page.get_by_role("radio", name="Spherical").click()
    app.page.wait_for_url("**covariance=spherical**")
    app.until(lambda: app.drawn("map", "outline") != before)
    app.page.keyboard.press("Escape")
    app.at_rest()
    app.press("Undo")
    app.at_rest()
    app.nudge("Samples per graph")
    app.page.wait_for_url("**samples=1.5**")
    assert "covariance" not in app.url_state
