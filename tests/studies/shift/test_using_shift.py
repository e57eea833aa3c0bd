"""Shifts through Python, the command line and the page, and the presets behind them."""

import json

import numpy as np
import pytest

import gda_core as gda
from gda_core.cli import main
from gda_core.data.splits import make_split
from gda_core.errors import BadSetting
from gda_core.plotting.export import render
from gda_core.runs.presets import BENCHMARKS, PRESETS
from gda_core.studies.compare.reproduction import Reproduction
from gda_core.studies.shift.measurements import FOR_AUGMENTERS, ShiftStudy
from tests.pages import open_page, text_of

pytestmark = pytest.mark.slow

ROUGH = {"repeats": 1, "most_graphs": 80, "draws": 200, "epochs": 2, "width": 8}


def test_the_command_measures_trains_and_draws(store, tmp_path, capsys):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in ROUGH.items()]
    words = ["shift", "Motif", "--split=base", "--method=aia", "--augmenters=dropnode,aia", *flags]
    with pytest.raises(SystemExit, match=r"^0$"):
        main([*words, "--json", "--out", str(tmp_path / "principles.svg")])
    found = json.loads(capsys.readouterr().out)
    assert found["domain_accuracy"] > 0.8
    assert [run["method"] for run in found["runs"]] == ["none", "aia"]
    assert {"id_test", "test"} <= found["runs"][0].keys()
    assert list(found["mask_auc"]) == ["stable", "adversarial", "combined"]
    assert 0 < found["adversary"]["edges"] < 1
    assert 0 < found["adversary"]["nodes"] < 1
    assert found["adversary"]["collapsed"] is False
    assert [one["method"] for one in found["augmenters"] if one["damage"] > 0] == [
        "dropnode",
        "aia",
    ]
    assert "DropNode" in (tmp_path / "principles.svg").read_text("utf-8")

    with pytest.raises(SystemExit, match=r"^0$"):
        main(words)
    assert f"{found['gcs']:.2f} ±" in capsys.readouterr().out
    assert gda.shift("Motif", "base", **ROUGH).gcs == found["gcs"]
    for name in ("masks", "mask-auc", "shift"):
        view = {"projection": "pca"} if name == "shift" else {}
        assert render(gda.figure(found["runs"][1]["run"], name, **view), "pdf").startswith(b"%PDF")
    with pytest.raises(BadSetting, match="learns no masks"):
        gda.figure(found["runs"][0]["run"], "masks")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"augmenters": "gmm"}, "augmenter that yields graphs"),
        ({"preset": "huge"}, "preset"),
        ({"split": "scaffold"}, "needs molecules"),
        ({"method": "aia", "gama": 1}, "gamma"),
    ],
)
def test_a_bad_request_is_refused_before_any_training(store, options, reason):
    with pytest.raises(BadSetting, match=reason):
        gda.shift("Motif", **options)
    assert store.runs() == ([], {})


def test_aia_without_its_adversary_has_no_graphs_to_measure():
    spec = BENCHMARKS["motif-base"].spec("aia").updated({"adversary": False})
    with pytest.raises(BadSetting, match="makes no graphs"):
        ShiftStudy(spec, FOR_AUGMENTERS)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_methods_of_a_column_share_their_network_and_training(preset):
    columns = {}
    for entry in Reproduction("aia-1", preset=preset).plan().entries:
        spec = entry.spec
        columns.setdefault((spec.data.name, spec.split), []).append(spec)
    assert len(columns) == 7
    for specs in columns.values():
        assert len({spec.method_name for spec in specs if spec.refit is None}) == 17
        assert len({(spec.architecture, spec.training) for spec in specs}) == 1


@pytest.mark.parametrize("name", ["motif-base", "motif-size", "motif-correlation"])
def test_the_quick_preset_trains_on_enough_graphs(store, name):
    spec = BENCHMARKS[name].spec("none")
    assert len(make_split(gda.load(spec.data.name), spec.split).train) >= 1800


def test_a_setting_of_the_callers_beats_the_presets(store):
    run = gda.run("Motif", "aia", split="base", preset="quick", epochs=1, width=4, stable_share=0.4)
    assert (run.spec.architecture.width, run.spec.architecture.depth) == (4, 4)
    assert (run.spec.method.stable_share, run.spec.method.masked_readout) == (0.4, True)


def test_gmm_gda_refits_the_head_of_aias_encoder(store):
    short = {"split": "base", "preset": "quick", "epochs": 1, "width": 4}
    alone, both = (gda.run("Motif", name, **short) for name in ("aia", "aia+gmm"))
    assert np.array_equal(alone.embeddings, both.embeddings)
    assert not np.array_equal(alone.probabilities, both.probabilities)


@pytest.mark.parametrize("view", ["shift", "methods", "masks", "principles"])
def test_the_page_takes_any_data_with_a_split(store, view):
    app = open_page("shift", shift="own", data="MUTAG", split="size", shift_view=view)
    assert not app.error
    assert "Roughly" in text_of(app)
