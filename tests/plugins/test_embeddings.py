"""Vectors from elsewhere."""

import numpy as np
import pandas as pd
import pytest
import torch

import gda_core as gda
from tests.pages import after_jobs, open_page, press, text_of

LABELS = np.array(["cat", "dog", "eel"] * 30)
POINTS = np.random.default_rng(0).normal(size=(90, 10)).astype(np.float32)
POINTS[:, :3] += 6 * np.tile(np.eye(3), (30, 1))


@pytest.mark.parametrize("given", [np.array, torch.tensor, pd.DataFrame])
def test_they_get_the_map_the_controls_influence_and_predictions(given):
    run = gda.from_embeddings(given(POINTS), LABELS, k=2)
    assert run.classes == ("cat", "dog", "eel")
    assert run.test == 1
    np.testing.assert_array_equal(run.embeddings, POINTS)
    assert gda.controls(gda.tune(run, "kde")).keys() == {"trained", "head-refit"}
    assert gda.figure(run, projection="pca").panels
    assert len(gda.influence(run).table) == len(run.samples) > 0
    assert gda.predict(run, given(POINTS[:3]))["prediction"].tolist() == ["cat", "dog", "eel"]


def test_files_give_what_the_array_gives(tmp_path):
    np.savez(tmp_path / "all.npz", X=POINTS, y=LABELS)
    np.save(tmp_path / "x.npy", POINTS)
    frame = pd.DataFrame(POINTS.astype(float)).add_prefix("e").assign(label=LABELS)
    frame.to_csv(tmp_path / "table.csv")
    frame[["label"]].to_csv(tmp_path / "labels.csv", index=False)
    sets = [gda.load(tmp_path / name) for name in ("all.npz", "table.csv")]
    for data in *sets, gda.load(tmp_path / "x.npy", labels_file=tmp_path / "labels.csv"):
        run = gda.run(data, "head-refit")
        np.testing.assert_array_equal(run.embeddings, POINTS)
        assert np.array(run.classes)[run.labels].tolist() == LABELS.tolist()


def test_a_comparison_over_folds_a_number_and_a_bundle(tmp_path):
    found = gda.compare(gda.load(POINTS, LABELS), ["gmm"], folds=3).to_dict()
    assert [row["method"] for row in found["rows"]] == ["none", "head-refit", "gmm"]
    run = gda.from_embeddings(POINTS, POINTS[:, 4] * 3 + 1)
    assert run.metric == "rmse"
    assert run.test < 0.3
    bundle = gda.export_bundle(run, tmp_path / "run.gda")
    assert gda.import_bundle(bundle, store=gda.Store(tmp_path / "other")).test == run.test


@pytest.mark.parametrize(
    "call",
    [
        lambda run, data: gda.run(data, "dropedge"),
        lambda run, data: gda.run(data, backbone="gin"),
        lambda run, data: gda.run(data, corrupt=0.1),
        lambda run, data: gda.influence(run, "dropedge"),
        lambda run, data: gda.decode(run),
        lambda run, data: gda.bound(run),
        lambda run, data: gda.shift(data),
        lambda run, data: gda.fit(data),
    ],
)
def test_what_needs_graphs_says_so(call):
    with pytest.raises(gda.GdaError, match="needs graphs"):
        call(gda.from_embeddings(POINTS, LABELS), gda.load(POINTS, LABELS))


@pytest.mark.parametrize(
    ("X", "y", "reason"),
    [(POINTS, LABELS[:80], "80"), (POINTS[:, 0], LABELS, "one row for each")],
)
def test_bad_arrays_get_a_plain_message(X, y, reason):
    with pytest.raises(gda.GdaError, match=reason):
        gda.from_embeddings(X, y)


@pytest.mark.parametrize(
    "page",
    [
        "data",
        "train",
        "mixture",
        "influence",
        "compare",
        "predict",
        "runs",
        "corruption",
        "augmenters",
        "bound",
    ],
)
def test_every_page_works_or_says_that_it_needs_graphs(page):
    run = gda.from_embeddings(POINTS, LABELS)
    app = open_page(page, run=run.id, projection="pca")
    needs_graphs = page in ("corruption", "augmenters", "bound")
    assert ("needs graphs" in text_of(app)) == needs_graphs
    assert needs_graphs or not app.error


def test_the_app_makes_a_run_of_them(store):
    data = gda.load(POINTS, LABELS)
    store.data.put(data)
    app = after_jobs(press(open_page("train", data=data.fingerprint), "Train"))
    assert "Linear head" in text_of(app)
    assert store.runs()[0]
