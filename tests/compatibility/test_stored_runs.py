"""Runs as releases 0.1 and 0.2 stored them, on generated molecules. Never rewrite them.

Those of 0.1 have a log scale, the `distinct` split, a forest and corrupted test graphs. Those of
0.2 have bounds, edits by hand and a low-rank mixture.
"""

import json
import shutil
from pathlib import Path

import pytest

import gda_core as gda

FILES = Path(__file__).parent
NEW = ["CCCC(=O)O", "c1ccccc1C#N", "O=C(O)/C=C/C(=O)O"]


def expected_of(release):
    return json.loads((FILES / f"runs-{release}" / "expected.json").read_bytes())


def assert_as_it_was(run, expected):
    assert (run.metric, len(run.samples) if run.encoder else 0) == (
        expected["metric"],
        expected["samples"],
    )
    assert [run.validation, run.test] == pytest.approx([expected["validation"], expected["test"]])
    if "predictions" in expected:
        wanted = expected["predictions"]
        wanted = pytest.approx(wanted, rel=1e-4) if run.task.is_regression else wanted
        assert gda.predict(run, NEW)["prediction"].tolist() == wanted


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_every_run_opens_scores_predicts_and_draws_as_it_did(store, release):
    shutil.unpack_archive(FILES / f"runs-{release}" / "store.zip", store.root)
    assert {run.id for run in store.runs()[0]} == expected_of(release).keys()
    for run_id, expected in expected_of(release).items():
        assert_as_it_was(run := gda.open_run(run_id), expected)
        if run.encoder is not None:
            points = gda.figure(run, projection="pca").table
            assert len(points) == len(run.embeddings) + expected["samples"]


def test_a_bundle_with_bounds_opens(store):
    run = gda.import_bundle(FILES / "runs-0.2" / "bundle.gda")
    assert_as_it_was(run, next(iter(expected_of("0.2").values())))
