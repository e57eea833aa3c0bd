"""Edits of the mixtures by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

import gda_core as gda
from gda_core.errors import BadSetting
from gda_core.methods.embedding.edits import Edit, appended, edits_text, read_edits
from gda_core.methods.embedding.em import em_step, fit_mixture
from gda_core.methods.embedding.gmm import BY_HAND, GaussianMixtures
from gda_core.methods.embedding.mixture import Mixture
from gda_core.runs.command_line import command
from gda_core.runs.store import Store
from gda_core.training.context import Context
from tests.graphs import seeds
from tests.stored_runs import assert_same_results, blobs

HEAD, DATA = blobs((60, 60))
MEAN = [0.5, -1.0, 2.0, 1e-7]
EVERY_KIND = [
    ("move", 0, 1, MEAN),
    ("scale", 0, 1, 2.0),
    ("weight", 0, 1, 0.5),
    ("add", 0, MEAN),
    ("split", 1, 0),
    ("merge", 1, 0, 1),
    ("delete", 1, 0),
    ("restart", 1, 7),
    ("em", 0, 5),
]


def mixtures(*edits):
    return GaussianMixtures(k=3, edits=edits).refit(HEAD, DATA, Context()).mixtures


def moments(mixture):
    mean = mixture.weights @ mixture.means
    offsets = mixture.means - mean
    inner = np.tensordot(mixture.weights, mixture.covariances, 1)
    return np.vstack([mean, inner + (offsets.T * mixture.weights) @ offsets])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"))
    return gda.from_embeddings(DATA.train.points, DATA.train.labels, k=3, store=store)


def test_each_edit_changes_what_it_names_and_nothing_else():
    before = mixtures()
    after = mixtures(*EVERY_KIND[:3])
    assert after[0].means[1].tolist() == MEAN
    np.testing.assert_allclose(after[0].covariances[1], 4 * before[0].covariances[1])
    others = before[0].weights[[0, 2]]
    np.testing.assert_allclose(after[0].weights, np.insert(others / others.sum() / 2, 1, 0.5))
    np.testing.assert_array_equal(after[0].means[[0, 2]], before[0].means[[0, 2]])
    np.testing.assert_array_equal(after[1].means, before[1].means)

    added, deleted = mixtures(("add", 0, MEAN))[0], mixtures(("delete", 0, 0))[0]
    assert (added.means[3].tolist(), added.weights[3]) == (MEAN, pytest.approx(1 / 4))
    np.testing.assert_array_equal(deleted.means, before[0].means[1:])
    assert deleted.weights.sum() == pytest.approx(1)


def test_a_split_and_a_merge_keep_the_moments_and_undo_each_other():
    before, split = mixtures()[0], mixtures(("split", 0, 1))[0]
    assert len(split) == 4
    for changed in (split, mixtures(("merge", 0, 2, 0))[0]):
        np.testing.assert_allclose(moments(changed), moments(before))
    again = mixtures(("split", 0, 1), ("merge", 0, 3, 1))[0]
    np.testing.assert_allclose(again.covariances, before.covariances)


def test_a_step_of_em_equals_scikit_learn():
    points = DATA.train.points
    start = mixtures(("scale", 0, 1, 1.5))[0]
    start = Mixture(start.weights, start.means, start.covariances + 9 * np.eye(4))
    model = GaussianMixture(
        3,
        max_iter=1,
        tol=0.0,
        reg_covar=0.01,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    )
    with pytest.warns(match="did not converge"):
        theirs = model.fit(points)
    np.testing.assert_allclose(
        em_step(points, start, "full", 0.01).covariances, theirs.covariances_
    )


@settings(max_examples=10)
@given(seeds)
def test_em_brings_back_a_component_that_explains_no_point(seed):
    points = blobs((50, 30, 20), width=16, seed=seed)[1].train.points
    fitted = fit_mixture(points, 3, "full", 1e-3, 1, 0)
    means = fitted.means.copy()
    means[seed % 3] += 100
    moved = Mixture(fitted.weights, means, fitted.covariances)
    assert moved.responsibilities(points)[:, seed % 3].sum() == 0
    np.testing.assert_allclose(em_step(points, moved, "full", 1e-3).means, fitted.means, atol=1e-6)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(EVERY_KIND), max_size=8))
def test_any_edits_give_a_proper_mixture_or_a_message_and_survive_as_text(edits):
    assert read_edits(edits_text(edits)) == tuple(map(Edit.of, edits))
    try:
        found = mixtures(*edits)
    except BadSetting:
        assert any(edit[0] in ("merge", "delete") for edit in edits)
        return
    for mixture in found.values():
        assert mixture.weights.sum() == pytest.approx(1)
        assert np.isfinite(mixture.log_density(DATA.train.points)).all()


def test_joined_edits_give_what_the_single_ones_do():
    single = [("move", 0, 1, [9, 9, 9, 9]), EVERY_KIND[0], ("em", 0, 1), ("em", 0, 2), ("em", 1, 1)]
    joined = []
    for edit in single:
        joined = appended(joined, Edit.of(edit))
    assert len(joined) == 3
    np.testing.assert_array_equal(mixtures(*joined)[0].means, mixtures(*single)[0].means)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([("shove", 0, 1)], "Did you mean 'move'"),
        ([("scale", 0, 1)], r"\('scale', class, component, factor\)"),
        ([("split", 0, 1, 2)], r"\('split', class, component\)"),
        (("split", 0, 1), "takes the form"),
        (3, "list of tuples"),
        ([("split", 2, 0)], "class 2, which has no mixture"),
        ([("split", 0, 3)], "has only 3"),
        ([("split", 0, -1)], "whole number from 0"),
        ([("weight", 0, 0, 1)], "from 0.001 to 0.999"),
        ([("move", 0, 0, [1, 2])], "has 2 numbers, and these embeddings have 4"),
        ([("add", 0, [0, 0, 0, np.nan])], "finite numbers"),
        ([("add", 0, [0, 0, 0, 1e200])], "too far"),
        ([("merge", 0, 1, 1)], "two components"),
        ([("delete", 0, 0)] * 3, "only component of class 'a'"),
        ([("scale", 0, 0, 0.01)] * 9, "any further"),
        ([("em", 0, 400)] * 2, "At most 500"),
    ],
)
def test_a_bad_edit_is_refused_with_its_reason(edits, message):
    with pytest.raises(BadSetting, match=message):
        GaussianMixtures(k=3, edits=edits).refit(HEAD, DATA, Context())


def test_edits_belong_to_the_run_and_another_fit_starts_afresh(run, store):
    tuned = gda.tune(run, edits=EVERY_KIND)
    assert BY_HAND in tuned.notices
    assert tuned.id != run.id == gda.tune(tuned, edits=[]).id == tuned.spec.unedited.id
    assert gda.tune(tuned, samples=2).spec.refit.edits == tuned.spec.refit.edits
    assert gda.tune(tuned, k=4).id == gda.tune(run, k=4).id
    opened = gda.open_run(gda.save(tuned))
    assert opened.spec == tuned.spec
    assert_same_results(opened, gda.tune(opened, edits=tuned.spec.refit.edits))
    assert f"edits={tuned.spec.refit.edits}" in command(tuned.spec)


def test_a_moved_component_takes_its_samples_along_and_their_harm_shows(run):
    far = run.mixtures[1].weights @ run.mixtures[1].means
    moved = gda.tune(run, edits=[("move", 0, at, far) for at in range(3)], samples=3)
    samples, before = moved.samples, gda.tune(run, samples=3).samples
    shifts = np.where(
        samples.labels[:, None] == 0, far - run.mixtures[0].means[samples.components], 0
    )
    np.testing.assert_allclose(samples.points, before.points + shifts)
    assert moved.validation < run.validation
    assert moved.scores("validation").loss > 2 * run.scores("validation").loss


def test_for_a_number_a_moved_component_keeps_its_targets(store):
    points = DATA.train.points
    run = gda.from_embeddings(points, points[:, 0] + 0.1, k=3, task="number")
    moved = gda.tune(run, edits=[("move", 0, 1, MEAN)])
    assert moved.mixtures[0].means[1].tolist() == MEAN
    np.testing.assert_array_equal(moved.samples.targets, run.samples.targets)
    assert len(gda.tune(run, edits=[("add", 0, MEAN), ("em", 0, 2)]).mixtures[0]) == 4
