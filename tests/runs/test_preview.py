import numpy as np
import pytest

import gda_core as gda
from gda_core.runs import preview
from gda_core.runs.runner import execute
from gda_core.runs.store import Store
from tests.graphs import easy_set
from tests.stored_runs import assert_same_results


@pytest.mark.parametrize("method", ["none", "noisygnn", "dropedge"])
def test_previews_show_the_training_graphs_and_change_no_result(method, store, monkeypatch):
    monkeypatch.setattr(preview, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(preview, "MOST_TIME", np.inf)
    plain, other, steps = gda.run(easy_set(), method, epochs=8), Store(store.root / "other"), []
    other.data.put(easy_set())
    assert_same_results(execute(plain.spec, other, steps.append, preview=True), plain)
    pictures = np.array([step.points for step in steps if step.points])
    assert pictures.shape == (8, len(plain.split.train), 3)
    assert sorted(pictures[-1, :, 2]) == sorted(plain.labels[plain.split.train])
    assert (pictures[..., :2] ** 2).sum(axis=2).mean(axis=1) == pytest.approx(1, abs=0.01)


def test_a_preview_is_turned_to_face_the_one_before():
    embeddings = np.random.default_rng(0).normal(size=(30, 4)) * (3, 2, 1, 1)
    before = preview._flattened(embeddings, None) @ np.array([[0.6, 0.8], [0.8, -0.6]])
    np.testing.assert_allclose(preview._flattened(5 * embeddings, before), before, atol=1e-9)
