"""Wide mixtures in their low-rank form equal the dense ones."""

import numpy as np
import pytest

import gda_core as gda
from gda_core.methods.embedding import em
from gda_core.methods.embedding.mixture import COVARIANCES, LowRankMixture


def vectors(count=40, width=130, classes=1):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(3 * classes, width))
    return (centres[np.arange(count) % len(centres)] + rng.normal(size=(count, width))).astype("f4")


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_the_fit_its_density_and_its_samples_equal_the_dense_ones(monkeypatch, covariance):
    points = vectors().astype(float)
    compact = em.fit_mixture(points[:30], 3, covariance, 1e-3, 1.4, 0)
    monkeypatch.setattr(em, "LOW_RANK_WIDTH", 10_000)
    dense = em.fit_mixture(points[:30], 3, covariance, 1e-3, 1.4, 0)
    assert (type(compact), isinstance(dense, LowRankMixture)) == (LowRankMixture, False)
    np.testing.assert_allclose(compact.covariances, dense.covariances, atol=1e-5)
    np.testing.assert_allclose(compact.variances, dense.variances, rtol=1e-6)
    for ours, theirs in ((compact, dense), (compact.marginal(129), dense.marginal(129))):
        given = points[:, : ours.means.shape[1]]
        np.testing.assert_allclose(ours.log_joint(given), theirs.log_joint(given), rtol=1e-4)
    drawn = [one.sample(20, np.random.default_rng(1))[0] for one in (compact, dense)]
    np.testing.assert_allclose(*drawn, atol=1e-3)


def test_a_wide_run_is_small_and_reopens_travels_predicts_and_takes_edits(store, tmp_path):
    points, labels = vectors(300, 256, classes=10), np.arange(300) % 10
    run = gda.from_embeddings(points, labels)
    assert sum(f.stat().st_size for f in store.run_folder(run.id).iterdir()) < 6 * points.nbytes
    gda.export_bundle(run, tmp_path / "run.gda")
    imported = gda.import_bundle(tmp_path / "run.gda", store=gda.Store(tmp_path / "other"))
    for other in (gda.open_run(run.id), imported):
        assert np.array_equal(other.mixtures[3].covariances, run.mixtures[3].covariances)
    gda.export_model(run, tmp_path / "model.safetensors")
    table = gda.predict(tmp_path / "model.safetensors", np.vstack([points[:5], 50 + points[:1]]))
    assert table["unusual"].tolist() == ["no"] * 5 + ["yes"]
    edited = gda.tune(run, edits=[("scale", 3, 0, 2.0), ("em", 4, 1)])
    np.testing.assert_allclose(edited.mixtures[3].variances[0], 4 * run.mixtures[3].variances[0])
    assert np.shape(gda.mixture_parameters(run)["3"]["covariances"]) == (5, 256, 256)
