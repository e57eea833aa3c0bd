"""The first two minutes, on an empty store and with no network."""

import re

import pytest

from tests.browser.driver import App, serving

pytestmark = pytest.mark.browser


def test_the_tour_shows_two_gains_and_then_none(browser, tmp_path):
    with serving(tmp_path / "store", GDA_DATA="") as address:
        app = App(browser, address).open()
        app.press("Take the tour")
        findings = [
            "DropEdge is better than",
            "Our stored scores on 4 data sets",
            "GMM-GDA brings no gain",
        ]
        words = []
        for finding in findings:
            if words:
                app.press("Next case")
            app.sees(finding)
            app.figure("tour-picture"), app.figure("tour-scores")
            app.sees("We picked these three cases")
            words.append(app.page.locator(".st-key-verdict").inner_text())
        plain, dropping, trivial = map(float, re.findall(r"(\d+\.\d)%", words[0]))
        assert plain + 20 < trivial < dropping
        assert abs(float(re.search(r"difference here is .?(\d+\.\d)", words[1])[1])) < 2
        assert float(re.search(r": \+(\d+\.\d) points", words[1])[1]) > 5
        assert "any gain is under" in words[2]

        app.press("Back")
        app.sees(findings[1])
        app.press("Tune it on the map")
        app.figure("map")
        app.sees("Balanced accuracy")
        app.page.get_by_role("link", name="Start").click()
        app.sees("Take the tour")
        assert app.outside == []
