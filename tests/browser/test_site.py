"""The published site, from a disk."""

import re

import pytest
from playwright.sync_api import expect

import gda_core as gda
from tests.browser.driver import App

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def folder(server_store, tmp_path_factory):
    site = gda.publish(folder := tmp_path_factory.mktemp("site"), size="small", store=server_store)
    assert site.size < 25_000_000
    return folder


class Reader(App):
    def figure(self, key, timeout=60_000):
        shown = self.page.locator("section:not([hidden]) .picture > .gda-figure")
        expect(shown).to_have_attribute("data-paints", re.compile("[1-9]"), timeout=timeout)
        return shown


def reader(browser, folder, **context):
    app, errors = Reader(browser, folder.as_uri(), **context), []
    app.page.on("pageerror", lambda error: errors.append(error))
    app.page.on("requestfailed", lambda request: errors.append(request.url))
    return app.open("index.html"), errors


def test_the_map_and_the_corruption_work_from_a_disk(browser, folder):
    app, errors = reader(browser, folder)
    app.page.get_by_role("link", name="Where do the samples land?").click()
    expect(app.page.locator(".gda-tag")).to_have_count(10, timeout=60_000)
    app.nudge("Components K", "ArrowLeft", 3)
    expect(app.page.locator(".gda-tag")).to_have_count(4)
    name = app.click_point("", "Graph")
    expect(app.page.locator(".gda-card")).to_contain_text(name)

    app.page.get_by_role("link", name="Corruption").click()
    app.sees("At 20%")
    app.click_point("", "Graph")
    expect(card := app.page.locator(".gda-card")).to_contain_text(re.compile(r"After\d+ removed"))
    app.nudge("Corruption rate", "Home")
    expect(card).to_contain_text("unchanged")
    app.page.get_by_role("button", name="Play").click()
    app.sees("At 50%")
    app.page.get_by_role("tab", name="Repaired").click()
    app.sees("Copies alone")
    assert (errors, app.outside) == ([], [])


def test_every_page_and_tab_draws_on_a_dark_phone(browser, folder):
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark", "has_touch": True}
    app, errors = reader(browser, folder, **phone)
    app.page.locator(".cards a").first.click()
    seen = 0
    while True:
        assert app.figure("").get_attribute("data-theme") == "dark"
        for tab in app.page.get_by_role("tab").all():
            tab.click()
            app.figure("")
        assert app.page.evaluate("document.documentElement.scrollWidth") <= 390
        seen += 1
        if not (onward := app.page.get_by_role("link", name="→")).count():
            break
        with app.page.expect_navigation():
            onward.click()
    assert (seen, errors) == (10, [])
