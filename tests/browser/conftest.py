import os

import pytest
from playwright.sync_api import sync_playwright

from gda_core.runs.store import Store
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
def server_store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="session")
def server(server_store):
    """One server for most tests, without GDA_DATA. Starting one costs many seconds."""
    with serving(server_store.root, GDA_DATA="") as address:
        yield address


@pytest.fixture
def app(browser, server):
    visitor = App(browser, server)
    yield visitor
    visitor.context.close()
    assert visitor.outside == []
