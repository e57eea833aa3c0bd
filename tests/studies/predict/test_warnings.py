"""A doubtful model says so wherever it is used."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gda_core as gda
from gda_core.data.examples import example
from gda_core.methods.base import NetworkMethod
from gda_core.methods.registry import METHODS
from gda_core.models.head import Head
from gda_core.plotting.tables import to_csv
from tests.augmenting import quick
from tests.graphs import easy_set
from tests.predicting import degree_run

pytestmark = pytest.mark.slow


def networks(weighted):
    graphs = [nx.cycle_graph(4 + n) if n % 2 else nx.path_graph(4 + n) for n in range(30)]
    for graph in graphs if weighted else ():
        nx.set_edge_attributes(graph, {edge: 2.0 + edge[0] for edge in graph.edges}, "weight")
    return gda.load(graphs, labels=["path", "ring"] * 15)


def test_a_useless_model_is_named_by_the_run_its_file_and_its_predictions(tmp_path):
    sound = gda.tune(degree_run())
    assert sound.weaknesses("validation") == ()
    head = Head(-sound.head.weight, -sound.head.bias, sound.task)
    ruined = replace(
        sound,
        refit=replace(sound.refit, head=head),
        probabilities=head.probabilities(sound.embeddings),
    )
    assert "no better than always naming the largest class" in (trivial := ruined.notices[-1])
    gda.export_model(ruined, tmp_path / "m.safetensors")
    assert gda.predict(tmp_path / "m.safetensors", easy_set(4)).attrs["notices"][0] == trivial


def test_a_model_that_knows_no_edge_weights_ignores_them(store, tmp_path):
    run = gda.run(networks(False), "none", backbone="gin", epochs=1)
    gda.export_model(run, path := tmp_path / "m")
    plain, weighted = (gda.predict(path, networks(given)) for given in (False, True))
    assert weighted.equals(plain)
    assert "so these are not used" in weighted.attrs["notices"][-1]


def test_a_model_that_needs_edge_weights_refuses_graphs_without(store, tmp_path):
    gda.export_model(gda.run(networks(True), "none", epochs=1), path := tmp_path / "m")
    assert gda.predict(path, networks(True))["p_ring"].notna().all()
    with pytest.raises(gda.GdaError, match="trained on edge weights"):
        gda.predict(path, networks(False))


def test_signs_alone_stay_as_they_are_and_formulas_do_not():
    cells = ["+", "-", "+/-", "++", "+A1", "-1+2", "=1"]
    written = to_csv(pd.DataFrame({"a": cells})).decode().split()[1:]
    assert written == ["+", "-", "+/-", "++", "'+A1", "'-1+2", "'=1"]


@pytest.mark.parametrize(
    ("method", "molecules"),
    [(name, True) for name in METHODS] + [(name, False) for name in METHODS if name != "forest"],
)
def test_every_methods_model_and_bundle_open_again(store, tmp_path, method, molecules):
    (path := tmp_path / "acids.csv").write_bytes(example("smiles").data)
    data = gda.load(path) if molecules else easy_set(30)
    settings = {f"{method}.{n}": v for n, v in quick(METHODS[method]()).changed().items()}
    run = gda.run(data, method, epochs=1, **settings)
    other = gda.Store(tmp_path / "other")
    received = gda.import_bundle(gda.export_bundle(run, tmp_path / "run.gda"), store=other)
    np.testing.assert_array_equal(received.probabilities, run.probabilities)
    if isinstance(run.spec.method, NetworkMethod):
        gda.export_model(run, tmp_path / "model.safetensors")
        table = gda.predict(tmp_path / "model.safetensors", data, store=other)
        np.testing.assert_allclose(table.filter(like="p_"), run.probabilities, atol=1e-5)
