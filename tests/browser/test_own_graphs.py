import csv

import pandas as pd
import pytest

import gda_core as gda
from tests.assays import table
from tests.predicting import NEW, messy_acids
from tests.reading import CASES, labels, save

pytestmark = pytest.mark.browser

POSITION = """(figure, words) => {
    const plot = figure.querySelector(".js-plotly-plot"), box = plot.getBoundingClientRect()
    const {xaxis: x, yaxis: y} = plot._fullLayout
    for (const trace of plot._fullData) {
        const at = [...trace.hovertext].findIndex(text => text.startsWith(words))
        if (at >= 0) {
            return [box.x + x._offset + x.l2p(trace.x[at]), box.y + y._offset + y.l2p(trace.y[at])]
        }
    }
}"""
"""Where on screen the point lies whose hover starts with these words."""


def upload(app, path):
    app.page.locator("input[type=file]").first.set_input_files(path)


def role_of(app, column):
    return app.page.get_by_role("combobox", name=f"[**{column}**]").input_value()


def test_from_a_messy_table_to_downloaded_predictions(app, tmp_path):
    app.open("data?own=1&projection=pca&epochs=100")
    upload(app, save(tmp_path, "assay (1).csv", messy_acids()))
    app.sees("The labels could be in any of these columns: 'Outcome', 'pIC50'")
    app.choose("Label column", "Outcome")
    app.sees("Back to the guesses")
    app.settle()
    app.press("Load")
    app.sees("Loaded 48 molecules, skipped 2 rows")

    app.go("Train")
    app.press("Train")
    app.press("See it on the map")
    app.figure("map")

    app.go("Predict")
    upload(app, save(tmp_path, "new.csv", NEW + "=cmd(),OC(=O)CCCc1ccccc1\n"))
    app.sees("Predicted 3 of 4 rows")
    app.sees("Row 1 (id 007): other")
    app.figure("new-graph")
    button = app.page.get_by_role("button", name="Download CSV")
    files = [app.download(button, tmp_path).read_text("utf-8") for _ in range(3)]
    assert len(set(files)) == 1
    rows = list(csv.DictReader(files[0].splitlines()))
    assert [row["id"] for row in rows] == ["007", "b", "c", "'=cmd()"]
    assert [row["prediction"] for row in rows] == ["other", "", "other", "acid"]
    assert [bool(row["problem"]) for row in rows] == [False, True, False, False]

    app.page.mouse.click(*app.figure("predictions-map").evaluate(POSITION, "Row 4"), delay=100)
    app.sees("Row 4 (=cmd()): acid")
    app.page.get_by_test_id("stDataFrame").hover()
    assert not app.page.locator('button[aria-label="Download as CSV"]').first.is_visible()
    assert app.page.locator('button[aria-label="Download as CSV"]').count()
    app.settle()


def test_a_wrong_role_is_corrected_and_the_right_labels_are_trained_on(app, tmp_path, server_store):
    cohort = pd.read_csv(CASES / "row-counter/cohort.csv")
    cohort.assign(label=["ward 1", "ward 2"] * 40).to_csv(
        file := tmp_path / "cohort.csv", index=False
    )
    app.open("data?own=1&projection=pca&epochs=3")
    upload(app, [CASES / "row-counter/net_edges.csv", file])
    app.sees("could be in any of these columns: 'No', 'participant'")
    app.press("Id: No")
    app.sees("Back to the guesses")
    app.settle()
    for column, role in (("participant", "Id"), ("diagnosis", "Label")):
        app.choose(column, role)
        app.settle()
    app.until(lambda: [role_of(app, name) for name in ("No", "label")] == ["Unused"] * 2)
    app.press("Load")
    app.sees("Label: 'diagnosis'. Id: 'participant'. Unused: 'No', 'label'.")

    app.go("Train")
    app.press("Train")
    app.sees("See it on the map")
    app.until(lambda: "run" in app.url_state)
    run = gda.open_run(app.url_state["run"], store=server_store)
    graphs = server_store.data.get(run.spec.data.fingerprint)
    trained = dict(zip(map(int, graphs.columns["graph_id"]), labels(graphs), strict=True))
    assert trained == dict(zip(cohort["participant"], cohort["diagnosis"], strict=True))


def test_from_solubilities_to_the_best_model_and_its_intervals(app, tmp_path):
    rows = table()[["name", "smiles", "solubility"]]
    rows.drop(rows.index[::7]).to_csv(known := tmp_path / "solubility.csv", index=False)
    rows[::7].iloc[:, :2].to_csv(new := tmp_path / "new.csv", index=False)
    app.open("data?own=1")
    upload(app, known)
    app.sees("solubility")
    app.settle()
    app.press("Load")
    app.sees("Loaded 257 molecules")
    app.press("Find the best model")
    app.sees("are cross-validated on")
    app.nudge("Minutes", "Home")
    app.sees("It takes up to 1 minute")
    app.press("Find the best model")
    app.sees("The winner is “", timeout=240_000)
    app.sees("Augmentation")
    upload(app, new)
    app.sees("90% interval")
    app.figure("new-graph")
    found = pd.read_csv(app.download(app.page.get_by_role("button", name="Download CSV"), tmp_path))
    truth = rows["solubility"][::7].to_numpy()
    assert found["name"].tolist() == rows["name"][::7].tolist()
    assert ((found["low"] < truth) & (truth < found["high"])).mean() > 0.75
    assert (found["high"] - found["low"]).max() < 2 * truth.std()
