"""A lecture in Chromium, on an unprepared server, with every outside request blocked."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PATIENCE_MS, App

pytestmark = pytest.mark.browser


def arrive(app, number, key=""):
    """The lesson's figure, once all of the lesson is on the screen together."""
    figure = app.figure(f"lesson-{number}{key}")
    app.settle()
    for part in (figure, app.page.locator(".st-key-notices")):
        expect(part).to_be_in_viewport(ratio=0.99)
    return figure


def choose(app, title):
    app.page.get_by_test_id("stMain").get_by_text(title, exact=True).first.click()


def notices(app):
    return app.page.locator(".st-key-notices")


def at_frame(figure, frame):
    expect(figure).to_have_attribute("data-frame", str(frame), timeout=PATIENCE_MS)


def pause_on_reaching(figure, frame):
    """Pressed from inside the page, since a short animation ends before a click from here lands."""
    script = """(root, frame) => new MutationObserver(() => {
        if (+root.dataset.frame === frame) root.querySelector('[aria-label="Pause"]')?.click()
    }).observe(root, {attributeFilter: ["data-frame"]})"""
    figure.evaluate(script, frame)


def test_a_lecture_walks_through_every_lesson(app):
    errors = []
    app.page.on("pageerror", lambda error: errors.append(error))
    app.open("lessons?lesson.size=small")
    app.page.get_by_test_id("stSidebar").get_by_text("Present", exact=True).click()
    expect(app.page.locator("html")).to_have_css("font-size", "18px", timeout=PATIENCE_MS)
    app.press("Open lesson 1")

    figure = arrive(app, 1)
    expect(app.page.get_by_role("button", name="Export")).to_have_count(0)
    app.press("Step")
    expect(figure.locator('[aria-current="step"]')).to_contain_text("Round 1")
    choose(app, "The epochs")
    app.sees("random weights")
    choose(app, "MUTAG")
    app.until(lambda: int(figure.get_attribute("data-frames")) > 3)
    pause_on_reaching(figure, 2)
    app.press("Play")
    app.until(lambda: app.url_state.get("lesson1.epochs_frame") == "2")
    at_frame(figure, 2)
    app.press("Next lesson")

    figure = arrive(app, 2)
    for step in ("E step", "M step"):
        figure.get_by_role("button", name="Step", exact=True).click()
        app.sees(f"Iteration 1, {step}")
    choose(app, "Few or many")
    figure = arrive(app, 2, "-sizes")
    app.nudge("Components K")
    expect(figure).to_contain_text("Your choice: K = 6", timeout=PATIENCE_MS)
    app.press("Next lesson")

    figure = arrive(app, 3)
    figure.get_by_role("button", name="4 Refit the head").click()
    app.sees("The boundary is a flat slice")
    app.nudge("Samples per graph")
    app.sees("on 150 + 300 points")
    at_frame(figure, 3)
    app.press("Open in the full tool")
    assert len(app.drawn("map", "Sample")) == 300
    app.go("Lessons")
    at_frame(arrive(app, 3), 3)
    app.press("Next lesson")

    arrive(app, 4)
    before = notices(app).inner_text()
    app.drag("lesson-4", (0.3, 0.6))
    app.until(lambda: "lesson4.x" in app.url_state and notices(app).inner_text() != before)
    (left, right), _ = app.ranges("lesson-4")
    share = (float(app.url_state["lesson4.x"]) - left) / (right - left)
    assert share == pytest.approx(0.3, abs=0.01)
    choose(app, "Refit the head")
    app.sees("the real change is")
    app.press("Next lesson")

    arrive(app, 5, "-kinds")
    app.sees("in new proportions")
    choose(app, "Covariate")
    app.sees("100% of the test graphs have a new base")
    choose(app, "Dropping edges")
    app.nudge("Edges dropped")
    app.sees("At 25%, only")
    expect(arrive(app, 5, "-dropping")).to_contain_text("Now a cycle!")
    choose(app, "When it helps")
    expect(arrive(app, 5, "-helps")).to_contain_text("A new base")
    app.press("Next lesson")

    arrive(app, 6)
    app.nudge("Price of transport", "ArrowLeft")
    app.sees("At γ = 0 it spends")
    app.press("Next lesson")

    arrive(app, 7)
    app.sees("The samples add")
    app.nudge("How many", "ArrowLeft")
    app.sees("With 2 folds there is no interval")
    app.press("Open in the full tool")
    app.sees("All 6 runs are in the store")
    app.go("Lessons")
    app.press("Next lesson")

    figure = arrive(app, 8)
    app.nudge("Corruption rate", times=4)
    at_frame(figure, 4)
    choose(app, "Repair")
    app.sees("without any samples give")
    assert app.url_state["present"] == "1"
    assert not errors


def test_a_copied_link_restores_the_frame_the_zoom_and_the_legend(app, browser, tmp_path):
    app.context.grant_permissions(["clipboard-read", "clipboard-write"])
    figure = app.open("lessons?lesson=3&lesson.size=small").figure("lesson-3")
    figure.get_by_role("button", name="4 Refit the head").click()
    app.sees("The boundary is a flat slice")
    figure.get_by_role("button", name="Samples", exact=True).click()
    app.settle()
    whole = app.export("lesson-3", "svg", tmp_path).read_bytes()
    app.page.keyboard.press("Escape")
    app.drag("lesson-3", (0.3, 0.3), (0.6, 0.7))
    app.settle()
    assert app.export("lesson-3", "svg", tmp_path).read_bytes() != whole
    app.page.keyboard.press("Escape")
    app.press("Copy link")
    app.sees("Copied")
    link = app.page.evaluate("navigator.clipboard.readText()")

    other = App(browser, app.address).open(re.sub(r"^http://[^/]+/", "", link))
    figure = other.figure("lesson-3")
    at_frame(figure, 3)
    assert other.ranges("lesson-3") == app.ranges("lesson-3")
    samples = figure.get_by_role("button", name="Samples", exact=True)
    expect(samples).to_have_attribute("aria-pressed", "false")
    other.context.close()
    assert other.outside == []
