"""The whole job in Chromium, as a new user does it."""

import re
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

from gda_ui.navigation import SECTIONS
from tests.browser.driver import PATIENCE_MS, App, serving

pytestmark = pytest.mark.browser


def pdf_text(path):
    return subprocess.run(
        ["pdftotext", path, "-"], capture_output=True, text=True, check=True
    ).stdout


def test_from_an_empty_store_to_an_exported_map(browser, tmp_path):
    with serving(tmp_path / "store", GDA_DATA="") as address:
        app = App(browser, address).open()
        app.press("Show me the map")
        app.figure("map")
        # A second tab asks for another map while the first is under way.
        other = App(browser, address).open(f"mixture?run={app.url_state['run']}&neighbours=8")
        for tab in (app, other):
            tab.sees("UMAP 1", PATIENCE_MS)
        other.context.close()
        app.settle()
        app.sees("Validation, 19 graphs")
        real, samples, ellipses = (
            app.drawn("map", kind) for kind in ("Graph", "Sample", "outline")
        )
        assert (len(real), len(samples)) == (188, 150)
        assert len(ellipses) >= 10

        app.page.locator('.gda-figure[data-key="map"] [data-title="Zoom"]').click()
        app.drag("map", (0.1, 0.05), (0.95, 0.9))
        zoom = app.ranges("map")
        app.nudge("Components K", times=2)
        app.page.wait_for_url("**k=7**")
        app.until(lambda: app.drawn("map", "Sample") != samples)
        assert app.drawn("map", "Graph") == real
        assert app.ranges("map") == zoom
        app.page.locator('.gda-figure[data-key="map"] [data-title="Reset view"]').click()

        for kind in ("Sample", "Graph"):
            name = app.click_point("map", kind)
            panel = app.page.locator(".st-key-graph-panel")
            expect(panel).to_contain_text(re.compile(rf"{name}\b"), timeout=90_000)
            assert app.url_state[f"map.{kind.lower()}"] == name.split()[1]
            drawing, beside = app.figure("graph").bounding_box(), app.figure("map").bounding_box()
            assert drawing["x"] > beside["x"] + beside["width"]
            assert 0 < drawing["y"] < 720 - drawing["height"]

        state = app.url_state
        app.go("Data")
        app.go("Mixture")
        app.page.reload()
        app.sees("UMAP 1")
        assert app.url_state == state
        assert (
            app.page.get_by_role("slider", name="Components K").get_attribute("aria-valuetext")
            == "7"
        )

        pdf, csv, png = (app.export("map", kind, tmp_path) for kind in ("pdf", "csv", "png"))
        assert all(text in pdf_text(pdf) for text in ("MUTAG, GIN, GMM-GDA", "UMAP 1", "Samples"))
        assert png.read_bytes().startswith(b"\x89PNG")
        table = pd.read_csv(csv)
        assert table["component"].max() == 6
        first = table[table["kind"] == "sample"].iloc[0]
        assert app.drawn("map", "Sample")["Sample 0"] == pytest.approx(
            (first["x"], first["y"]), abs=1e-4
        )
        assert app.url_state == state
        assert [path.name for path in (tmp_path / "store" / "runs").iterdir()] == [state["run"]]
        assert app.outside == []


def test_a_lasso_gives_a_table_without_the_hidden_class(app, tmp_path):
    app.open("mixture?epochs=20&projection=pca").press("Train GCN on MUTAG")
    figure = app.figure("map")
    with app.repainting("map"):
        figure.get_by_role("button", name="not mutagenic", exact=True).click()
    app.settle()
    figure.locator('[data-title="Lasso Select"]').click()
    app.drag("map", (0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99))
    app.sees("Selected: 125 graphs")
    table = pd.read_csv(app.download(app.page.locator(".st-key-selection-csv button"), tmp_path))
    assert set(table["label"]) == {1}
    assert set(table["kind"]) == {"graph", "sample"}


def test_the_lasso_lists_what_lies_in_it_after_k_changes(app, tmp_path):
    app.open("mixture?epochs=20&projection=pca&k=1").press("Train GCN on MUTAG")
    app.figure("map").locator('[data-title="Lasso Select"]').click()
    (left, right), (bottom, top) = app.ranges("map")
    app.drag("map", (0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99))
    listed = []
    for move in (False, True):
        if move:
            app.nudge("Components K", "PageUp")
        app.sees("Selected:")
        app.at_rest()
        button = app.page.locator(".st-key-selection-csv button")
        table = pd.read_csv(app.download(button, tmp_path))
        samples = table[table["kind"] == "sample"]
        assert (table["x"] < left + 0.505 * (right - left)).all()
        listed.append({f"Sample {number}" for number in samples["number"]})
        assert listed[-1] >= {
            name
            for name, (x, y) in app.drawn("map", "Sample").items()
            if 0.02 < (x - left) / (right - left) < 0.495
            and 0.02 < (y - bottom) / (top - bottom) < 0.98
        }
    assert listed[0] != listed[1]


def test_a_control_in_a_closed_menu_shows_its_value_and_changes_nothing(app):
    app.open("train?seed=4").settle()
    app.choose("Backbone", "GIN")
    app.settle()
    app.press("More")
    assert app.page.get_by_role("spinbutton", name="Seed", exact=True).input_value() == "4"
    app.nudge("Depth")
    app.page.wait_for_url("**depth=3**")
    assert app.url_state == {"seed": "4", "backbone": "gin", "depth": "3"}


def test_training_is_one_job_through_changes_reloads_and_pages(app):
    app.open("train?epochs=10000&batch_size=4").press("Train")
    app.figure("live")
    app.sees("Embeddings of training graphs")
    app.sees(re.compile("about .* left"))
    run = app.url_state["run"]
    app.nudge("Fold")
    app.go("Data")
    app.go("Train")
    assert app.page.get_by_role("button", name="Train").first.is_disabled()
    app.page.reload()
    app.sees("of 10,000")
    app.go("Runs")
    assert app.page.get_by_role("button", name="Cancel").count() == 1
    app.go("Mixture")
    assert app.url_state["run"] == run
    app.press("Cancel")
    app.sees("was cancelled")
    assert app.page.locator(".gda-figure").count() == 0


def test_every_page_opens_by_deep_link_on_a_fresh_server(browser, tmp_path):
    pages = [name for section in SECTIONS.values() for name, _ in section if name != "start"]
    with serving(tmp_path / "store", GDA_DATA="") as address:
        app = App(browser, address)
        # The first link finds a server that has never run app.py.
        for page in sorted(pages, key=lambda name: name != "mixture"):
            app.open(f"{page}?fold=3").settle()
            assert app.page.locator("h1").inner_text() == page.title()
            links = app.page.get_by_test_id("stSidebar").get_by_role("link")
            expect(links).to_have_count(len(pages) + 1, timeout=30_000)
            assert app.url_state["fold"] == "3"
        assert app.outside == []


def test_a_setting_in_a_closed_menu_stays_reset(app):
    app.open("train").press("More")
    app.page.get_by_test_id("stPopoverBody").get_by_role("slider").first.press("ArrowRight")
    app.page.wait_for_url("**depth=3**")
    app.page.keyboard.press("Escape")
    app.press("Reset")
    app.until(lambda: "depth" not in app.url_state)
    app.settle()
    app.choose("Backbone", "GIN")
    app.page.wait_for_url("**backbone=gin**")
    assert app.url_state == {"backbone": "gin"}
