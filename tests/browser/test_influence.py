import re

import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_tour_of_the_influence_page_on_mutag(app, tmp_path):
    def view(title, figure=None):
        app.page.get_by_test_id("stMain").get_by_text(title, exact=True).first.click()
        app.settle()
        return figure and app.figure(figure)

    def further(title):
        app.page.locator(".st-key-further-view button").first.click()
        app.page.get_by_role("menuitem", name=title).click()
        app.settle()

    def table_download(name):
        """With the pointer on the table, whose toolbar then shows."""
        app.page.get_by_test_id("stDataFrame").hover()
        toolbar = app.page.get_by_test_id("stDataFrame").get_by_test_id("stElementToolbar")
        expect(toolbar).to_have_css("opacity", "1")
        button = app.page.locator(f".st-key-{name}-table-csv button")
        box = button.bounding_box()
        assert box["y"] + box["height"] <= toolbar.bounding_box()["y"]
        return pd.read_csv(app.download(button, tmp_path))

    app.open("influence?data=MUTAG&projection=pca&epochs=60")
    app.press("Train GCN on MUTAG")
    density = app.figure("influence")
    expect(density).to_be_in_viewport(ratio=1)
    expect(density).to_contain_text(re.compile("hurts.*helps"))
    scores = pd.read_csv(app.export("influence", "csv", tmp_path))["influence"]
    app.page.keyboard.press("Escape")
    app.sees(f"{(scores > 0).mean():.0%} of the {len(scores)} samples help the validation graphs")
    assert table_download("most-helpful")["sample"][0] == scores.idxmax()

    app.drag("influence", (0.6, 0.5), (0.995, 0.5))
    app.sees("samples selected")
    brushed = table_download("selected")["sample"]
    assert set(brushed) == set(scores.nlargest(len(brushed)).index)
    lit = density.locator(".gda-canvas").evaluate(
        "plot => plot.data.filter(trace => trace.xaxis === 'x2')"
        ".flatMap(trace => (trace.selectedpoints ?? []).map(at => trace.customdata[at]))"
    )
    assert set(lit) == set(brushed)
    expect(view("By component", "influence")).to_contain_text("mutagenic 4")

    check = view("Check against refitting", "influence-check").text_content()
    assert float(re.search(r"Rank correlation (\d\.\d{3})", check)[1]) >= 0.9
    expect(view("Suspect labels", "suspect")).to_contain_text("labelled")
    assert table_download("suspect-labels")["loss"].is_monotonic_decreasing
    further("Several runs")
    expect(app.figure("influence-runs")).to_contain_text("MUTAG, GCN")

    further("Whole network")
    app.press("Score the graphs of DropEdge")
    expect(app.figure("influence-network")).to_contain_text(
        re.compile("DropEdge.*whole network.*GMM-GDA.*converged head")
    )
    app.page.reload()
    app.sees("relative residual")

    view("Samples", "influence")
    app.choose("Evaluate on", "On the test part")
    app.sees("samples help the test graphs")
    app.page.get_by_test_id("stMain").get_by_role("button", name="Mixture").click()
    with app.repainting("influence"):
        app.nudge("Components K")
    app.nudge("Share kept", "ArrowLeft")
    app.sees("is optimistic")
    assert app.url_state.items() >= {"k": "6", "keep": "0.99", "on": "test"}.items()
