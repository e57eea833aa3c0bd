"""Motif's shifts, CMNIST, and the ordered splits of any data."""

import gzip
import struct
import zipfile
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gda_core as gda
from gda_core.data import cmnist, domains, motif
from gda_core.data.loading import for_split
from gda_core.data.molecules import scaffolds
from gda_core.data.splits import HELD_IN, SplitSettings, environments, make_split
from gda_core.errors import BadData, BadSetting
from gda_core.runs.presets import BENCHMARKS
from tests.graphs import easy_set

SEEN = ("train", *HELD_IN)


def by_part(graphs, split, values):
    return {name: np.asarray(values)[members] for name, members in split.parts.items()}


def recipe(shift, **options):
    graphs = for_split(gda.load("Motif", graphs=1500, **options), shift, gda.Store.default().data)
    return graphs, make_split(graphs, SplitSettings(shift))


def assert_complete(graphs, split):
    assert sorted(np.concatenate([*split.parts.values()])) == list(range(len(graphs)))


@pytest.mark.parametrize("shift", motif.SHIFTS)
def test_a_motif_recipe_has_five_parts_of_sound_graphs(shift):
    graphs, split = recipe(shift)
    assert_complete(graphs, split)
    assert [len(members) for members in split.parts.values()] == [900, 150, 150, 150, 150]
    places = {name: set(own) for name, own in by_part(graphs, split, graphs.environments).items()}
    assert places == {part: {0, 1, 2} for part in SEEN} | {"validation": {3}, "test": {4}}
    named = np.array(graphs.classes)[graphs.labels] == np.array(graphs.columns["motif"])
    assert 1 - named.mean() == pytest.approx(0.067, abs=0.02)
    for number in range(0, len(graphs), 7):
        edges, size = graphs.topology.local_edges(number), graphs.topology.node_counts[number]
        shape = nx.Graph(edges.tolist())
        assert (len(shape), shape.size(), nx.is_connected(shape)) == (size, len(edges), True)
        inside = edges[(edges >= size - 5).all(axis=1)] - (size - 5)
        assert {*map(tuple, inside)} == {*motif.MOTIFS[graphs.columns["motif"][number]]}


def test_bases_and_widths_are_new_outside_training():
    graphs, split = recipe("base")
    bases = {name: set(own) for name, own in by_part(graphs, split, graphs.columns["base"]).items()}
    assert bases == {part: {"wheel", "tree", "ladder"} for part in SEEN} | {
        "validation": {"star"},
        "test": {"path"},
    }
    graphs, split = recipe("size")
    widths = by_part(graphs, split, [int(width) for width in graphs.columns["width"]])
    spans = [(widths[part].min(), widths[part].max()) for part in ("train", "validation", "test")]
    assert spans == [(1, 20), (25, 35), (65, 75)]
    assert set(by_part(graphs, split, graphs.columns["base"])["test"]) == set(motif.BASES)


@pytest.mark.parametrize("strength", [0, 0.5, 1])
def test_the_base_follows_the_motif_in_training_only(strength):
    graphs, split = recipe("correlation", strength=strength)
    partner = dict(zip(motif.MOTIFS, motif.TRAINING_BASES, strict=True))
    follows = [
        partner[m] == b
        for m, b in zip(graphs.columns["motif"], graphs.columns["base"], strict=True)
    ]
    shares = {name: own.mean() for name, own in by_part(graphs, split, follows).items()}
    assert shares["train"] == pytest.approx(strength + (1 - strength) / 3, abs=0.05)
    assert shares["test"] == pytest.approx(1 / 3, abs=0.1)
    assert set(graphs.columns["base"]) == set(motif.TRAINING_BASES)


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        ("Motif-base", {"strength": 0.5}, "strength does not apply"),
        ("Motif", {"graphs": 7}, "50 or more"),
        ("MUTAG", {"graphs": 100}, "for generated data"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(data, options, reason):
    with pytest.raises(BadSetting, match=reason):
        gda.load(data, **options)


def assert_painted(graphs):
    split, shape = make_split(graphs, SplitSettings("color")), graphs.topology
    assert_complete(graphs, split)
    colours = {
        name: set(own) for name, own in by_part(graphs, split, graphs.columns["color"]).items()
    }
    assert colours["train"] == {"red", "green", "blue", "yellow", "cyan"}
    assert (colours["validation"], colours["test"]) == ({"pink"}, {"magenta"})
    paint = np.array([cmnist.COLOURS[name] for name in graphs.columns["color"]])[
        shape.graph_of_node
    ]
    features = np.column_stack([*graphs.node_values.values()])
    greys = features.max(axis=1)
    np.testing.assert_allclose(features, greys[:, None] * paint, atol=1e-7)
    assert features.min() >= 0
    return greys


def superpixels_file(folder, count=60, **extra):
    rng = np.random.default_rng(0)
    records = [
        {
            "x": torch.full((6, 1), (number + 1) / count),
            "edge_index": torch.tensor([[0, 1, 1, 2 + number % 4, 3], [1, 0, 2, 0, 3]]),
            "pos": torch.tensor(rng.random((6, 2))),
            "y": torch.tensor([number % 10]),
        }
        | extra
        for number in range(count)
    ]
    torch.save((records[:50], records[50:]), folder / "inner.pt")
    with zipfile.ZipFile(folder / "MNISTSuperpixels.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "inner.pt", "MNISTSuperpixels.pt")


def test_the_real_cmnist_keeps_the_grey_graphs_edges_and_labels(store, tmp_path, monkeypatch):
    superpixels_file(tmp_path)
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    graphs = gda.load("CMNIST")
    numbers = np.round(assert_painted(graphs)[::6] * 60).astype(int) - 1
    assert (graphs.name, sorted(numbers)) == ("CMNIST", list(range(60)))
    assert np.array_equal(graphs.labels, numbers % 10)
    for graph, number in enumerate(numbers):
        assert graphs.topology.local_edges(graph).tolist() == [[0, 1], [0, 2 + number % 4], [1, 2]]
    assert len(gda.load("CMNIST", graphs=50)) == 50


class NotATensor:
    pass


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ({"other": NotATensor()}, "more than tensors"),
        ({"edge_index": torch.tensor([[0], [6]])}, "stray edge"),
        ({"x": None}, "is not the MNISTSuperpixels file"),
    ],
)
def test_another_archive_is_refused(store, tmp_path, monkeypatch, extra, reason):
    superpixels_file(tmp_path, **extra)
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    with pytest.raises(BadData, match=reason):
        gda.load("CMNIST")


def test_a_failed_download_names_the_stand_in_and_loads_nothing_else(store, tmp_path, monkeypatch):
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    with pytest.raises(gda.GdaError, match=r"Could not download CMNIST.*CMNIST-stand-in needs no"):
        gda.load("CMNIST", graphs=50)
    graphs = gda.load("CMNIST-stand-in", graphs=50)
    assert graphs.name == graphs.origin["source"] == "CMNIST-stand-in"
    assert "scikit-learn" in graphs.notices[0]
    assert assert_painted(graphs).max() > 0.8
    assert 60 <= graphs.topology.node_counts.mean() <= 90
    assert graphs.topology.degrees.min() >= cmnist.NEIGHBOURS
    superpixels_file(tmp_path)
    assert gda.load("CMNIST", graphs=50).name == "CMNIST"


def test_the_stand_in_prefers_mnist_and_reports_a_cut_file(store, tmp_path, monkeypatch):
    monkeypatch.setenv("GDA_DATA", str(tmp_path))
    images = struct.pack(">4I", 0x803, 50, 28, 28) + bytes([255]) * (50 * 28 * 28)
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(
        struct.pack(">2I", 0x801, 50) + bytes(range(10)) * 5
    )
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(images[:-1]))
    with pytest.raises(BadData, match="not an MNIST file"):
        gda.load("CMNIST-stand-in")
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    graphs = gda.load("CMNIST-stand-in")
    assert "50 of MNIST's images" in graphs.notices[0]
    assert (assert_painted(graphs) == 1).all()


@given(st.lists(st.integers(0, 8), min_size=10, max_size=60))
def test_cuts_fall_at_the_first_change_of_key(values):
    keys, ordered = np.array(values), sorted(values)
    positions = [8 * len(keys) // 10, 9 * len(keys) // 10]
    changes = [at for at in range(1, len(keys)) if ordered[at] != ordered[at - 1]]
    starts = [next((at for at in changes if at >= position), len(keys)) for position in positions]
    expected = [sum(ordered.index(value) >= start for start in starts) for value in values]
    assert domains.cut(keys, positions).tolist() == expected


def test_any_data_can_be_shifted_along_a_column():
    graphs = easy_set(100, columns={"Year": tuple(str(990 + number // 5) for number in range(100))})
    settings = SplitSettings("sorted", split_column="year", held_in=0.1)
    split = make_split(graphs, settings)
    assert_complete(graphs, split)
    assert (split.validation.tolist(), split.test.tolist()) == ([*range(80, 90)], [*range(90, 100)])
    assert [len(split.parts[name]) for name in SEEN] == [60, 10, 10]
    places = environments(graphs, settings)
    assert (np.diff(places) >= 0).all()
    assert (places[79] < domains.ENVIRONMENTS, places[80], places[90]) == (True, 10, 11)
    assert environments(graphs, SplitSettings()) is None


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"split": "base"}, "belongs to the data set Motif"),
        ({"split": "color"}, "belongs to the data set CMNIST"),
        ({"split_rule": "good"}, "is for the splits"),
        ({"held_in": 0.001}, "cannot be taken"),
    ],
)
def test_a_split_that_cannot_work_says_why(settings, reason):
    with pytest.raises((BadSetting, BadData), match=reason):
        make_split(easy_set(), SplitSettings.from_dict(settings))


def test_goods_splits_share_no_key(store):
    graphs = gda.load("ChEMBL")
    keys = {
        "hiv-scaffold": scaffolds(graphs.smiles, False),
        "hiv-size": -graphs.topology.node_counts,
    }
    for name, values in keys.items():
        settings = SplitSettings.from_dict(BENCHMARKS[name].split)
        split = make_split(graphs, settings)
        assert_complete(graphs, split)
        own = {part: sorted(found) for part, found in by_part(graphs, split, values).items()}
        assert max(own[part][-1] for part in SEEN) < own["validation"][0]
        assert own["validation"][-1] < own["test"][0]
        assert len(own["id_test"]) == len(own["id_validation"]) == len(graphs) // 10
        fewer = replace(settings, label_share=0.2)
        assert np.array_equal(environments(graphs, settings), environments(graphs, fewer))


def test_bbbps_splits_have_the_published_sizes(benchmark_data):
    graphs = gda.load("BBBP")
    by_scaffold, by_size = (
        make_split(graphs, SplitSettings.from_dict(BENCHMARKS[name].split))
        for name in ("bbbp-scaffold", "bbbp-size")
    )
    assert [len(part) for part in by_scaffold.parts.values()] == [1631, 204, 204]
    assert [len(part) for part in by_size.parts.values()] == [1633, 203, 203]
    assert_complete(graphs, by_size)
    sizes = by_part(graphs, by_size, graphs.topology.node_counts)
    assert max(sizes["validation"].max(), sizes["test"].max()) <= sizes["train"].min()
    assert sizes["validation"].mean() == pytest.approx(sizes["test"].mean(), abs=1)
