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

    app.open("influence?data=MUTAG&projection=pca&epochs=60")
    app.press("Train GCN on MUTAG")
    density = app.figure("influence")
    expect(density).to_be_in_viewport(ratio=1)
    expect(density).to_contain_text(re.compile("hurts.*helps"))
    with app.repainting("influence"):
        app.nudge("Components K")
    app.settle()
    scores = pd.read_csv(app.export("influence", "csv", tmp_path))["influence"]
    app.page.keyboard.press("Escape")
    app.sees(f"{(scores > 0).mean():.0%} of the 150 samples help the validation graphs")

    expect(view("Map", "influence-map")).to_contain_text("Influence")
    expect(view("Best and worst", "neighbours")).to_contain_text("Graph")
    check = view("Check against refitting", "influence-check").text_content()
    assert float(re.search(r"Rank correlation (\d\.\d{3})", check)[1]) >= 0.9
    expect(view("Suspect labels", "suspect")).to_contain_text("labelled")
    expect(view("Several runs", "influence-runs")).to_contain_text("MUTAG, GCN")

    view("Whole network")
    app.press("Score the graphs of DropEdge")
    expect(app.figure("influence-network")).to_contain_text(
        re.compile("DropEdge.*whole network.*GMM-GDA.*converged head")
    )
    app.page.reload()
    app.sees("relative residual")

    view("Density", "influence")
    app.nudge("Keep the most helpful", "ArrowLeft")
    app.sees("is optimistic")
    view("Test")
    app.sees("samples help the test graphs")
    assert app.url_state.items() >= {"k": "6", "keep": "0.95", "on": "test"}.items()
