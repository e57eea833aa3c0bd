import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import QUIET, App, find_chromium, serving


@pytest.fixture(scope="module")
def browser():
    if (chromium := find_chromium()) is None:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for most tests, without GDA_DATA. Starting one costs many seconds."""
    with serving(tmp_path_factory.mktemp("store"), GDA_DATA="") as address:
        yield address


@pytest.fixture
def app(browser, server):
    visitor = App(browser, server)
    yield visitor
    visitor.context.close()
    assert visitor.outside == []
