import sys

import pytest

from gda_ui.hosting import COOKIE
from tests.browser.driver import App, serving

pytestmark = pytest.mark.browser

COMMAND = [sys.executable, "-m", "gda_core.cli", "app", "--classroom", "--no-browser", "--port"]


def secret(app):
    """The secret as the server last gave it. A server that did not know it would give another."""
    app.open().settle()
    app.until(lambda: f"{COOKIE}=" in app.page.evaluate("document.cookie"))
    return next(cookie["value"] for cookie in app.context.cookies() if cookie["name"] == COOKIE)


def test_a_visitor_is_known_after_a_reload_and_not_by_a_link(browser, tmp_path):
    with serving(tmp_path, COMMAND) as address:
        ann, bob = App(browser, address), App(browser, address)
        hers = secret(ann)
        assert secret(ann) == hers != secret(bob)
        assert hers not in ann.page.url
        assert ann.outside == bob.outside == []
