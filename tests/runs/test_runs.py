import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import gda_core as gda
from gda_core.errors import BadSetting, Cancelled, StoreError, TrainingFailed
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import COVARIANCES
from gda_core.methods.registry import METHODS
from gda_core.runs.cautions import run_cautions
from gda_core.runs.derived import with_refit
from gda_core.runs.spec import GROUPS, RunSpec
from gda_core.runs.store import Store
from tests.graphs import easy_set, graph_set
from tests.stored_runs import assert_same_results

pytestmark = pytest.mark.usefixtures("store")


def trains(**settings):
    """The run, and whether it had to train."""
    stages = set()
    run = gda.run(easy_set(), progress=lambda step: stages.add(step.stage), **settings)
    return run, "Training" in stages


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_it_learns_and_keeps_the_epoch_with_the_lowest_validation_loss(backbone):
    run = gda.run(easy_set(), "none", backbone=backbone, epochs=40, batch_size=16)
    losses = run.history.curves["validation_loss"]
    assert run.scores("train").accuracy > 0.9
    assert run.history.best_epoch == np.argmin(losses) + 1
    assert run.scores("validation").loss == pytest.approx(min(losses), abs=1e-5)


def test_a_stored_run_is_read_back_whole():
    (first, _), (second, trained) = trains(epochs=3), trains(epochs=3)
    assert (first.cached, second.cached, trained) == (False, True, False)
    assert_same_results(first, second)
    assert (second.spec, second.seconds, second.history) == (
        first.spec,
        first.seconds,
        first.history,
    )
    assert gda.mixture_parameters(second) == gda.mixture_parameters(first)


def test_methods_share_an_encoder_and_leave_it_unchanged():
    plain, _ = trains(method="none", epochs=3, split="random")
    for settings in (
        {"k": 2},
        {"method": "head-refit"},
        {"corrupt": 0.3, "corrupt_target": "test"},
    ):
        run, trained = trains(epochs=3, split="random", **settings)
        assert not trained
        for name, weights in plain.trained.weights.items():
            assert np.array_equal(run.trained.weights[name], weights)
    moved = (run.embeddings != plain.embeddings).any(axis=1)
    assert np.array_equal(np.flatnonzero(moved), run.split.test)


def test_tuning_in_memory_equals_the_run_that_the_command_would_make(tmp_path):
    tuned = gda.tune(gda.run(easy_set(), epochs=3, k=9), k=2, samples=3)
    direct = gda.run(easy_set(), epochs=3, k=2, samples=3, store=Store(tmp_path / "other"))
    assert tuned.id == direct.id
    assert_same_results(tuned, direct)


def test_the_seed_decides_everything_but_the_folds(tmp_path):
    first = gda.run(easy_set(), epochs=3, batch_size=16)
    other = gda.run(easy_set(), epochs=3, batch_size=16, seed=1)
    assert_same_results(first, gda.run(easy_set(), epochs=3, batch_size=16, store=Store(tmp_path)))
    assert np.array_equal(first.split.test, other.split.test)
    assert not np.array_equal(first.embeddings, other.embeddings)


@pytest.mark.parametrize("change", ["labels", "graphs"])
def test_the_test_part_steers_nothing(change):
    columns = {"set": ("train",) * 40 + ("valid",) * 10 + ("test",) * 10}
    shapes = [nx.gnp_random_graph(8, 0.3 + 0.3 * (n % 2), n) for n in range(60)]
    graphs = graph_set(shapes, columns=columns)
    if change == "labels":
        changed = replace(
            graphs, labels=np.concatenate([graphs.labels[:50], 1 - graphs.labels[50:]])
        )
    else:
        changed = graph_set(shapes[:50] + [nx.star_graph(70)] * 10, columns=columns)
    settings = {"split": "column", "split_column": "set", "epochs": 15, "k": "auto", "keep": 0.5}
    first, second = (gda.run(data, backbone="gin", **settings) for data in (graphs, changed))
    assert first.id != second.id
    assert first.history == second.history
    assert gda.mixture_parameters(first) == gda.mixture_parameters(second)
    assert np.array_equal(first.samples.points, second.samples.points)
    assert np.array_equal(first.head.weight, second.head.weight)


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_a_last_batch_of_one_single_node_graph_trains(backbone):
    columns = {"set": ("train",) * 33 + ("valid", "test")}
    graphs = graph_set([nx.path_graph(1 + (n % 8 == 0)) for n in range(35)], columns=columns)
    run = gda.run(
        graphs, backbone=backbone, batch_size=32, epochs=4, split="column", split_column="set"
    )
    assert np.isfinite(run.probabilities).all()
    assert "ROC-AUC is undefined" in " ".join(
        run_cautions(replace(run, metric="roc_auc"), graphs, True)
    )


def test_a_sum_readout_on_tiny_and_huge_graphs_gives_finite_samples():
    sizes = np.geomspace(3, 2000, 24).astype(int)
    shapes = [nx.path_graph(size) for size in sizes] + [nx.cycle_graph(9)] * 12
    run = gda.run(graph_set(shapes, [0] * 24 + [1] * 12), readout="sum", epochs=3, split="random")
    for covariance in COVARIANCES:
        tuned = gda.tune(run, covariance=covariance)
        assert np.isfinite(tuned.samples.points).all()
        assert np.isfinite(tuned.probabilities).all()
        assert tuned.refit.notices[-1].startswith("Added regularisation")


def test_no_budget_is_the_clean_run():
    clean = gda.run(easy_set(), epochs=2)
    assert gda.run(easy_set(), epochs=2, corrupt=0, corrupt_mode="add").id == clean.id


def test_every_setting_and_the_data_and_the_revision_change_the_id(monkeypatch):
    spec = gda.run(easy_set(), epochs=1, corrupt=0.1).spec
    ids = {
        spec.id,
        replace(spec, device="cuda").id,
        gda.run(easy_set(seed=1), epochs=1, corrupt=0.1).id,
    }
    declared = [
        s for group in (*GROUPS.values(), GaussianMixtures) for s in group.declared().values()
    ]
    ordered = spec.updated({"split": "size"})  # Only such a split has a rule.
    assert ordered.updated({"split_rule": "good"}).id != ordered.id
    declared = [s for s in declared if s.name not in ("split_column", "split_rule")]
    for s in declared:
        if s.name == "edits":
            other = [("delete", 0, 1)]
        else:
            other = s.choices[1] if s.choices else s.default is False or (s.low + s.high) / 3
        changed = spec.updated({s.name: int(other) if type(s.default) is int else other})
        assert RunSpec.from_dict(json.loads(json.dumps(changed.to_dict()))) == changed
        ids.add(changed.id)
    monkeypatch.setattr(GaussianMixtures, "revision", 99)
    assert len(ids | {spec.id}) == len(declared) + 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "gmn"}, "Did you mean 'gmm'"),
        ({"method": "gmm+dropedge"}, "cannot be combined"),
        ({"method": "none", "k": 3}, "setting 'k'"),
        ({"epochs": 0}, "epochs must be a whole number from 1"),
        ({"learning_rate": "nan"}, "learning_rate must be a number"),
        ({"k": "1,2,3"}, "3 values for 2 classes"),
        ({"method": "forest"}, "needs molecules"),
        ({"method": "forest", "corrupt": 0.1, "corrupt_target": "test"}, "keeps no model"),
    ],
)
def test_a_bad_setting_is_refused_before_training(store, settings, message):
    with pytest.raises(BadSetting, match=message):
        gda.run(easy_set(), **settings)
    assert not (store.root / "encoders").exists()


def test_a_loss_that_is_not_finite_fails_the_run(store):
    graphs = easy_set()
    weights = np.full(len(graphs.topology.edges), 1e30, np.float32)
    with pytest.raises(TrainingFailed, match="became nan in epoch 1"):
        gda.run(replace(graphs, topology=replace(graphs.topology, weights=weights)), backbone="gin")
    assert store.runs() == ([], {})


def test_a_cancelled_run_leaves_nothing(store):
    def cancel(step):
        if step.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        gda.run(easy_set(), progress=cancel)
    assert {path.name for path in store.root.iterdir()} == {"data"}


@pytest.mark.parametrize("name", ["run.json", "arrays.npz", "weights.safetensors"])
def test_a_damaged_run_is_reported_and_hides_no_other(store, name):
    good, bad = (gda.run(easy_set(), epochs=1, k=k) for k in (1, 2))
    path = store.run_folder(bad.id) / name
    path.write_bytes(path.read_bytes()[:100])
    readable, damaged = store.runs()
    assert [run.id for run in readable] == [good.id]
    assert name in damaged[bad.id]
    with pytest.raises(StoreError, match="Delete run"):
        gda.run(easy_set(), epochs=1, k=2)
    store.delete(bad.id)
    assert_same_results(gda.run(easy_set(), epochs=1, k=2), bad)


def test_a_run_from_a_later_release_says_so(store):
    run = gda.run(easy_set(), epochs=1)
    path = store.run_folder(run.id) / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(StoreError, match="Upgrade"):
        gda.open_run(run.id[:6])


def test_an_encoder_goes_with_its_last_run(store):
    first, second = (gda.run(easy_set(), epochs=1, k=k) for k in (1, 2))
    encoder = store.encoder_folder(first.spec.encoder.id)
    store.delete(first.id)
    assert encoder.exists()
    assert_same_results(gda.open_run(second.id), second)
    store.delete(second.id)
    assert not encoder.exists()


def test_a_store_that_cannot_be_written_says_so(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Could not write"):
        gda.run(easy_set(), store=Store(tmp_path / "file" / "store"))


def test_the_structure_blind_control_ignores_edges():
    def shapes(make):
        return graph_set([make(4) for _ in range(20)], tags="CCCNCNNN" * 10)

    first, second = (
        gda.run(shapes(make), "structure-blind", epochs=20, split="random")
        for make in (nx.path_graph, nx.complete_graph)
    )
    assert np.array_equal(first.probabilities, second.probabilities)
    assert first.test == 1


def test_the_forest_learns_molecules_and_leaves_scores_only():
    run = gda.open_run(gda.run("ChEMBL", "forest", trees=30).id)
    assert run.metric == "roc_auc"
    assert run.validation > 0.8
    with pytest.raises(BadSetting, match="scores only"):
        gda.tune(run)


@pytest.mark.parametrize("name", ["gmm", "vbgmm", "kde", "copula"])
def test_a_kept_density_gives_the_samples_and_the_head_of_a_new_fit(name, monkeypatch):
    run, kind, fits = gda.run(easy_set(), "none", epochs=3), METHODS[name], []
    changes = [{}, {"draw": 3}, {"samples": 2, "balance": True}, {"keep": 0.5, "head_epochs": 7}]
    fresh = [with_refit(run, kind(**change)) for change in changes]
    fit = kind.fit_density
    monkeypatch.setattr(kind, "fit_density", lambda *given: fits.append(given) or fit(*given))
    for change, expected in zip(changes, fresh, strict=True):
        assert_same_results(with_refit(run, kind(**change), live=True), expected)
    assert len(fits) == 1


def test_a_kept_density_is_not_used_for_another_k_or_another_encoder():
    runs = [gda.run(easy_set(), "none", epochs=3, seed=seed) for seed in (0, 1)]
    for run in runs:
        for method in (GaussianMixtures(k=1), GaussianMixtures(k=2)):
            assert_same_results(with_refit(run, method, live=True), with_refit(run, method))
