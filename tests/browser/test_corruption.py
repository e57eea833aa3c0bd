"""The live corruption, in Chromium."""

import subprocess

import pytest
from playwright.sync_api import expect

import gda_core as gda
from gda_core.runs.store import Store
from tests.browser.driver import App, serving

pytestmark = pytest.mark.browser


def score(app, model):
    row = app.page.locator(".gda-scores tr", has_text=model)
    return float(row.locator("td").last.inner_text().rstrip("%"))


def pixels(pdf):
    return subprocess.run(["pdftoppm", "-r", "60", pdf], capture_output=True, check=True).stdout


def test_from_an_empty_store_the_rate_lowers_the_score_and_a_repair_is_exported(browser, tmp_path):
    with serving(home := tmp_path / "store", GDA_DATA="") as address:
        app = App(browser, address).open("corruption")
        app.figure("corruption")
        app.nudge("Corruption rate", "Home")
        app.sees("At 0%")
        app.at_rest()
        clean, start = score(app, "As trained"), app.drawn("corruption", "Graph")

        box = app.page.get_by_role("slider", name="Corruption rate").bounding_box()
        app.page.mouse.move(box["x"] + 5, box["y"] + box["height"] / 2)
        app.page.mouse.down()
        app.page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + box["height"] / 2, steps=8)
        app.page.mouse.up()
        app.sees("With 30% of the test edges removed")
        app.at_rest()
        fallen, moved = score(app, "As trained"), app.drawn("corruption", "Graph")
        assert fallen < clean - 20
        assert all(moved[graph] != place for graph, place in start.items())

        app.press("Repair")
        app.sees("of which the samples give")
        app.at_rest()
        assert score(app, "Repaired") > fallen + 10
        found = gda.corruption(app.url_state["run"], rate=0.3, repair=True, store=Store(home))
        assert round(100 * found.rates[6]["repaired_control"], 1) == score(app, "Copies alone")
        gda.save_figure(found.figure, tmp_path / "python.pdf")
        assert pixels(app.export("corruption", "pdf", tmp_path)) == pixels(tmp_path / "python.pdf")

        app.page.keyboard.press("Escape")
        name = app.click_point("corruption", "Graph")
        expect(app.page.locator(".gda-card")).to_contain_text(name, timeout=30_000)
        assert app.outside == []
