import shlex
import subprocess
import sys

import pandas as pd
import pytest

import gda_core as gda
from gda_core.cli import COMMANDS
from gda_core.data.examples import example
from gda_core.runs.command_line import command
from gda_core.studies.map.saved_views import save_with_view
from gda_core.studies.map.view import MapView
from tests.graphs import easy_set


def test_the_lists_name_their_entries(cli):
    run = cli("run", "MUTAG", "--epochs", 2, "--json")["run"]
    for listing, name in (("datasets", "PROTEINS"), ("methods", "head-refit"), ("runs", run)):
        assert name in [entry["name"] for entry in cli(listing, "--json")[listing]]
        assert name in cli(listing).out
    assert cli("runs", "--delete", run[:8], "--json")["runs"] == []


def test_inspect(cli):
    report = cli("inspect", "mutag", "--json")
    assert (report["graphs"], report["nodes"], report["edges"]) == (188, 3371, 3721)
    assert (report["classes"], report["skipped"]) == ({"-1": 63, "1": 125}, [])
    assert "188 graphs" in cli("inspect", "MUTAG").out


def test_run_reports_its_scores_beside_the_controls_and_is_cached(cli):
    words = ["run", "MUTAG", "--backbone", "gin", "--set", "gmm.k=3", "--fold", 2, "--epochs", 20]
    first, second = cli(*words, "--json"), cli(*words, "--json")
    run = gda.open_run(first["run"])
    assert (run.spec.refit.k, run.spec.split.fold, run.spec.architecture.backbone) == (3, 2, "gin")
    assert (first["metric"], first["validation"], first["test"]) == (
        "accuracy",
        run.validation,
        run.test,
    )
    assert first["seconds"].keys() == {"load", "train", "augment"}
    assert first["controls"]["head-refit"]["test"] == gda.tune(run, "head-refit").test
    assert (first["cached"], second) == (False, first | {"cached": True})
    assert "of 19 correct" in cli(*words).out


@pytest.mark.parametrize("source", ["name", "file", "list"])
def test_the_shown_command_repeats_the_run(cli, tmp_path, source):
    path = tmp_path / "my molecules' table.csv"
    path.write_bytes(example("smiles").data)
    data = {"name": "MUTAG", "file": gda.load(path, format="smiles"), "list": easy_set()}[source]
    settings = {"epochs": 2, "split": "size", "corrupt": 0.1, "rate": 0.3, "balance": True}
    run = gda.tune(gda.run(data, "dropedge+gmm", **settings), k=(2, 3), regularisation=1e-5)
    assert cli(*shlex.split(command(run.spec))[1:], "--json")["run"] == run.id


def test_figure_draws_what_was_saved(cli, store, tmp_path):
    run = gda.tune(gda.run("MUTAG", "none", epochs=5), samples=2)
    save_with_view(run, MapView(projection="pca", colour="correctness"), store)
    cli("figure", run.id, "map", "--out", tmp_path / "map.csv")
    assert pd.read_csv(tmp_path / "map.csv")["kind"].value_counts().tolist() == [300, 188]
    cli("figure", run.id, "map", "--out", tmp_path / "map.html", "--title", "Mine")
    assert all(text in (tmp_path / "map.html").read_text() for text in ("Mine", "PC 1", "Wrong"))
    for name in ("training", "choose-k", "data"):
        cli("figure", run.id, name, "--out", tmp_path / "figure.pdf", "--size", "column")
        assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run MUTAG --set k", "NAME=VALUE"),
        ("run MUTAG --fold 10", "fold must be a whole number from 0 to 9"),
        ("run MUTAG --backbone mlp", "Unknown backbone 'mlp'"),
        ("run MUTAG --device cuda:63", "CUDA"),
        ("run missing.csv", "missing.csv"),
        ("inspect NOSUCHSET", "NOSUCHSET.zip"),
        ("figure ../../x map --out a.pdf", "There is no run"),
        ("figure abc mop --out a.pdf", "Did you mean 'map'"),
        ("figure abc map --out a.docx", "suffix 'docx'"),
    ],
)
def test_bad_input_exits_with_2_and_a_plain_message(cli, words, message):
    output = cli(*words.split(), "--json", status=2)
    assert message in output.err
    assert not output.out


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(cli, name):
    assert f"gda {name}" in cli(name, "--help").out


@pytest.mark.parametrize(("words", "unloaded"), [("--help", "numpy"), ("inspect MUTAG", "torch")])
def test_light_commands_do_not_load_the_engine(store, words, unloaded):
    script = (
        "import sys, atexit; from gda_core.cli import main;"
        f"atexit.register(lambda: print({unloaded!r} in sys.modules)); main({words.split()})"
    )
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert output.stdout.split()[-1] == "False"
