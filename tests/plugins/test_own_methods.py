"""A user's transforms and `Method` classes, as objects."""

import inspect
import random
import re
import zipfile

import numpy as np
import pytest
import torch
import torch_geometric.transforms as T
from hypothesis import given
from torch_geometric.utils import add_random_edge, dropout_edge

import gda_core as gda
from gda_core.data.pyg_data import as_data, from_data
from gda_core.jobs.sweeps.cost import estimate
from gda_core.methods.plugins.transforms import transformed
from gda_core.runs.store import Store
from tests.augmenting import same_graphs
from tests.graphs import easy_set, random_graphs, seeds
from tests.predicting import molecules
from tests.simulated_cuda import simulated_gpu

DATA = easy_set(40)


class Thin(T.BaseTransform):
    def __init__(self, p=0.3):
        self.p = p

    def forward(self, data):
        data.edge_index = dropout_edge(data.edge_index, self.p, force_undirected=True)[0]
        return data


def short(method, data=DATA, **settings):
    return gda.run(data, method, epochs=3, **settings)


@given(seeds)
def test_graphs_go_out_as_data_and_come_back_the_same(seed):
    graphs = random_graphs(seed, weighted=seed % 2, bonds=seed % 3, loops=True)
    back = from_data(as_data(graphs), graphs.task)
    for one, other in zip(as_data(graphs), as_data(back), strict=True):
        assert one.validate()
        assert one.is_undirected()
        for name in ("x", "edge_index", "y", "edge_attr"):
            assert name not in one or torch.equal(one[name], other[name])
    assert same_graphs(transformed(back, lambda data: data, ""), back)


def test_a_transform_that_does_nothing_trains_as_dropedge_at_rate_zero():
    assert short(lambda data: data).history == short("dropedge", rate=0).history
    assert short(Thin()).history != short("dropedge", rate=0).history


def test_bonds_stay_with_their_edges_when_a_transform_forgets_them():
    graphs = random_graphs(3, bonds=True)

    def bonds(data):
        pairs = map(tuple, data.edge_index.T.tolist())
        return dict(zip(pairs, data.edge_attr.tolist(), strict=True))

    made = transformed(graphs, Thin(0.5), "")
    assert 0 < len(made.topology.edges) < len(graphs.topology.edges)
    for new, old in zip(as_data(made), as_data(graphs), strict=True):
        assert bonds(new).items() <= bonds(old).items()


def grow(data):
    data.edge_index = add_random_edge(data.edge_index, 0.2, True, data.num_nodes)[0]
    return data


@pytest.mark.parametrize(
    "method",
    [T.AddSelfLoops(), T.LargestConnectedComponents(), grow, Thin, (Thin(), "gmm")],
)
@pytest.mark.parametrize("data", [DATA, "acids"])
def test_transforms_work_through_the_main_job(method, data):
    data = molecules() if data == "acids" else data
    run = short(method, data, corrupt=0.1)
    assert gda.figure(run, projection="pca").panels
    assert len(gda.influence(run, "training").table) == len(run.split.train)
    assert len(gda.predict(run, data)) == len(data)
    assert bool(len(run.samples)) == isinstance(method, tuple)


def test_the_id_covers_source_arguments_and_what_the_code_reaches():
    def defined(source, **names):
        exec(f"def mine(data):\n    data.x = data.x * {source}\n    return data", names)
        return names["mine"]

    methods = [Thin(0.3), Thin(0.4), defined("2"), defined("3")]
    methods += [defined("SCALE", SCALE=scale) for scale in (2, 3)]
    assert len({short(method).id for method in methods}) == len(methods)
    assert short(Thin(0.3)).cached
    assert short(defined("2")).cached


def test_an_argument_is_a_setting():
    assert short(Thin(0.3), p=0.6).history == short(Thin(0.6)).history != short(Thin(0.3)).history


def test_every_generator_follows_the_seed(tmp_path):
    def noisy(data):
        data.x = data.x + torch.rand(1) + np.random.rand() + random.random()  # noqa: NPY002
        return data

    first, second = (short(noisy, store=gda.Store(tmp_path / name)) for name in "ab")
    assert first.history == second.history != short(noisy, seed=1).history


def test_an_error_names_the_users_line():
    def broken(data):
        return data.x[1000]

    line = inspect.getsourcelines(broken)[1] + 1
    with pytest.raises(gda.GdaError, match=rf"{re.escape(__file__)}, line {line} .*IndexError"):
        short(broken)


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        (T.Constant(), "changes the width of x"),
        (lambda data: None, "must return a Data"),
        (("gmm", Thin()), "cannot be combined"),
        (lambda inputs, width: None, "Give it as `backbone=`"),
        (3.5, "A method is a name"),
        (gda.EveryEpoch, "must define augment"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(method, reason):
    with pytest.raises(gda.GdaError, match=reason):
        short(method)


def test_bonds_that_cannot_be_matched_again_are_refused():
    with pytest.raises(gda.GdaError, match="must keep edge_attr in step"):
        short(T.Compose([Thin(), T.RemoveIsolatedNodes()]), molecules())


def test_a_comparison_tells_two_objects_of_one_class_apart():
    found = gda.compare(DATA, ["gmm", Thin(0.1), Thin(0.9)], folds=2, epochs=2).to_dict()
    judged = [row for row in found["rows"] if row["finding"]]
    assert len({row["method"] for row in judged}) == 3


def test_subclasses_get_names_and_settings():
    class Jitter(gda.ClasswiseDensity):
        noise: float = gda.setting(0.0, low=0.0, high=1.0, help="Its spread.")

        def sampler(self, points):
            return lambda count, rng: rng.normal(rng.choice(points, count), self.noise)

    gda.register(Jitter)
    run = short("jitter")
    assert {*map(tuple, run.samples.points)} <= {*map(tuple, run.embedded("train").points)}
    assert not np.allclose(gda.tune(run, noise=0.5).samples.points, run.samples.points)
    with pytest.raises(gda.GdaError, match="noise must be"):
        gda.tune(run, noise=2)
    with pytest.raises(gda.GdaError, match="one of ours"):
        gda.register(Jitter, name="gmm")


def test_a_run_its_model_and_its_bundle_need_and_carry_no_code(forget, tmp_path):
    run = short((Thin(), "gmm"))
    gda.export_model(run, model := tmp_path / "model.safetensors")
    bundle, expected = gda.export_bundle(run, tmp_path / "run.gda"), gda.predict(run, DATA)
    forget()
    with zipfile.ZipFile(bundle) as packed:
        assert not any(b"dropout_edge" in packed.read(name) for name in packed.namelist())
    for opened in gda.open_run(run.id), gda.import_bundle(bundle, store=gda.Store(tmp_path / "b")):
        assert (opened.test, opened.spec.method_title) == (run.test, run.spec.method_title)
        assert gda.figure(gda.tune(opened, k=2), projection="pca").panels
    assert gda.predict(model, DATA).equals(expected)


def test_a_transform_trains_on_the_gpu():
    with simulated_gpu():
        assert short(Thin(), device="cuda").hardware == "GPU (simulated)"


def test_the_estimate_of_time_counts_a_transform_s_work_on_each_graph():
    own, ours = (short(method).spec.updated({"epochs": 300}) for method in (Thin(), "dropedge"))
    more = estimate(Store.default(), [own]) - estimate(Store.default(), [ours])
    assert more == pytest.approx(300 * 32 * own.method.seconds_per_graph)
    assert more > 0
