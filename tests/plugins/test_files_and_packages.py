"""Plug-in files and installed plug-ins, in the commands, the workers and the app."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import gda_core as gda
from gda_core.cli import main
from gda_core.jobs.sweeps.executors import open_executor
from gda_core.jobs.sweeps.sweep import Sweep
from gda_core.runs.api import specify
from tests.graphs import easy_set
from tests.pages import open_page, text_of

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "my_plugin.py"
PLUGIN = "import gda_core as gda\n@gda.register\ndef mine(data):\n    {body}\n    return data\n"


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "mine.py").write_text(EXAMPLE.read_text())
    return path


def command(capsys, *words, status=0):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    printed = capsys.readouterr()
    assert ended.value.code == status, printed.err
    return printed.err if status == 2 else json.loads(printed.out)


def test_editing_the_file_never_returns_the_old_result(file, capsys):
    words = ["run", "MUTAG", "--plugin", file, "--method", "add-edges", "--epochs", 2, "--json"]
    first = command(capsys, *words, "--backbone", "my-gin", "--set", "share=0.5")
    assert "--plugin" in first["command"]
    assert "share=0.5" in first["command"]
    plain = command(capsys, *words)
    assert command(capsys, *words)["cached"]
    file.write_text(file.read_text().replace("/ 2", "/ 3"))
    edited = command(capsys, *words)
    assert not edited["cached"]
    assert len({one["run"] for one in (first, plain, edited)}) == 3


@pytest.mark.parametrize(
    "use",
    [
        "import own_helper; own_helper.scale(data)",
        "from own_helper import scale; scale(data)",
        "from own_helper import FACTOR; data.x *= FACTOR",
        "import importlib; importlib.import_module('own_helper').scale(data)",
    ],
)
def test_editing_a_helper_that_is_imported_inside_a_function_makes_a_new_run(file, capsys, use):
    helper = file.with_name("own_helper.py")
    helper.write_text("FACTOR = 2\ndef scale(data): data.x *= FACTOR")
    file.write_text(PLUGIN.format(body=use))
    words = ["run", "MUTAG", "--plugin", file, "--method", "mine", "--epochs", 2, "--json"]
    first = command(capsys, *words)
    assert command(capsys, *words)["cached"]
    helper.write_text(helper.read_text().replace("2", "3"))
    edited = command(capsys, *words)
    assert gda.open_run(edited["run"]).history != gda.open_run(first["run"]).history
    helper.unlink()
    assert "No module named 'own_helper'" in command(capsys, *words, status=2)
    sys.path.remove(str(file.parent))


def test_an_exit_fails_only_its_runs_and_a_print_spares_the_json(file, capsys):
    file.write_text("print('loading')\n" + PLUGIN.format(body="print('working')"))
    words = ["MUTAG", "--plugin", file, "--epochs", 1, "--json"]
    assert command(capsys, "run", *words, "--method", "mine")["run"]
    file.write_text(PLUGIN.format(body="import sys; sys.exit()"))
    message = command(capsys, "run", *words, "--method", "mine", status=2)
    assert "mine.py, line 4 (import sys; sys.exit()): it called sys.exit(None)" in message
    words += ["--methods", "mine,dropedge", "--folds", 2, "--workers", 1]
    assert "2 runs failed" in command(capsys, "compare", *words, status=1)["notices"][0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x = 1\n1 / 0", "mine.py, line 2"),
        ("def (", "line 1"),
        ("x = 1", "registers nothing"),
        ("raise SystemExit(0)", "called sys.exit(0)"),
    ],
)
def test_a_bad_file_gets_a_plain_message(file, capsys, text, reason):
    file.write_text(text)
    assert reason in command(capsys, "methods", "--plugin", file, status=2)


def test_workers_give_what_this_process_gives(file, store, tmp_path):
    gda.use_plugins(file)
    settings = {"epochs": 2, "backbone": "my-gin"}
    spec = specify(easy_set(), "add-edges", settings, None, "cpu", store)
    with open_executor(2) as executor:
        Sweep(store, [spec]).run(executor)
    here = gda.run(easy_set(), "add-edges", store=gda.Store(tmp_path / "here"), **settings)
    assert gda.open_run(spec.id).history == here.history


def test_the_app_offers_it_with_its_settings(file):
    gda.use_plugins(file)
    for app in (
        open_page("train", method="add-edges"),
        open_page("augmenters", augmenter="add-edges"),
    ):
        assert "Share" in [widget.label for widget in app.number_input]
    assert "Join random pairs of nodes." in text_of(app)
    (backbones,) = (box for box in open_page("train").selectbox if box.label == "Backbone")
    assert "my-gin" in backbones.options


def test_a_link_cannot_load_a_file(file):
    open_page("train", plugin=file, method=file)
    assert "add-edges" not in [method["name"] for method in gda.list_methods()]


def test_a_stored_run_opens_in_the_app_without_it(file, forget):
    gda.use_plugins(file)
    run = gda.run("MUTAG", "add-edges+gmm", backbone="my-gin", epochs=2)
    forget()
    for page in ("mixture", "train", "influence", "runs"):
        app = open_page(page, run=run.id, projection="pca")
        assert not app.error, (page, text_of(app))


def test_a_packages_entry_point(file, tmp_path):
    (about := tmp_path / "mine-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[gda_explorer.plugins]\nmine = mine\n")
    words = [sys.executable, "-m", "gda_core.cli", "methods", "--json"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    listed = json.loads(subprocess.check_output(words, env=environment))["methods"]
    assert listed[-1]["name"] == "add-edges"
