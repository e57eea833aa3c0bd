import json

import pandas as pd
import pytest

import gda_core
from gda_core.cli import main
from gda_core.methods.registry import METHODS
from tests.sweeping import Broken

HERE = "--workers 1 --device cpu"
SWEEP = """
data = ["MUTAG"]
backbones = ["gcn", "gin"]
methods = ["none", "gmm"]
folds = 2
seeds = [3]

[settings]
epochs = 2
gmm.k = [1, 2]
"""


@pytest.fixture
def gda(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("GDA_HOME", str(tmp_path / "store"))
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        output = capsys.readouterr()
        assert ended.value.code == status, output.err
        return json.loads(output.out) if "--json" in line else output.out + output.err

    return run


def test_compare_prints_the_contract_and_writes_every_format(gda, tmp_path):
    line = f"compare MUTAG --methods none,gmm --folds 3 --epochs 2 --set gmm.k=2 {HERE}"
    assert gda(f"{line} --dry-run --json")["missing"] == 9
    rows = gda(f"{line} --json --out a.csv --out a.md --out a.tex --out a.pdf")["rows"]
    assert [(row["method"], row["versus"]) for row in rows] == [
        ("none", None),
        ("head-refit", None),
        ("gmm", "head-refit"),
    ]
    assert rows[2]["difference"] == pytest.approx(rows[2]["mean"] - rows[1]["mean"])
    assert (rows[2]["settings"]["k"], len(rows[2]["scores"])) == (2, 3)
    assert list(pd.read_csv("a.csv")["mean"]) == pytest.approx([row["mean"] for row in rows])
    assert "| GMM-GDA |" in (tmp_path / "a.md").read_text("utf-8")
    assert r"95\% CI" in (tmp_path / "a.tex").read_text("utf-8")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert "9 runs, of which 9 are in the store" in gda(line)


def test_compare_varies_a_setting_on_two_backbones_against_a_rival(gda, tmp_path):
    line = f"compare MUTAG --methods gmm --folds 3 --epochs 2 --backbone gcn,gin {HERE}"
    rows = gda(f"{line} --vary k=1,5 --versus none --json --out curve.svg")["rows"]
    found = [(r["backbone"], r["settings"]["k"], r["versus"]) for r in rows if r["method"] == "gmm"]
    assert found == [(backbone, k, "none") for backbone in ("gcn", "gin") for k in (1, 5)]
    assert (tmp_path / "curve.svg").exists()


def test_a_failure_is_shown_beside_the_rest(gda, monkeypatch):
    monkeypatch.setitem(METHODS, "broken", Broken)
    found = gda(f"compare MUTAG --methods broken --folds 2 --epochs 2 {HERE} --json", status=1)
    assert [len(row["scores"]) for row in found["rows"]] == [2, 0]
    assert found["notices"][0] == "2 runs failed. Broken: Unexpected RuntimeError: out of luck"


def test_reproduce_uses_the_papers_k_and_feeds_the_other_tables(gda):
    limits = f"--data mutag --methods gmm --folds 1 {HERE}"
    assert "not run (76.0 ± 6.5)" in gda(f"reproduce gmm-1 {limits} --stored")
    gmm = gda(f"reproduce gmm-1 {limits} --json")["rows"][2]
    assert (gmm["settings"], gmm["published"]["mean"]) == ({"split": "random", "k": 10}, 0.7605)
    assert (gmm["interval_95"], gmm["p_value"], gmm["finding"]) == (None, None, "open")
    times = gda(f"reproduce gmm-7 {limits} --stored")
    assert "(0.51 + 102)" in times
    assert "not run" not in times
    panels = gda(f"reproduce gmm-figure-2 {limits} --json --out figure.svg")["rows"]
    assert [panel["samples"] for panel in panels] == [150, 150]


def test_a_sweep_runs_every_combination(gda, tmp_path):
    (tmp_path / "sweep.toml").write_text(SWEEP)
    runs = gda(f"sweep sweep.toml {HERE} --json --out runs.csv")["runs"]
    assert {(r["backbone"], r["settings"].get("k"), r["fold"], r["seed"]) for r in runs} == {
        (backbone, k, fold, 3)
        for backbone in ("gcn", "gin")
        for k in (None, 1, 2)
        for fold in (0, 1)
    }
    assert list(pd.read_csv("runs.csv")["test"]) == pytest.approx([run["test"] for run in runs])
    report = gda_core.sweep("sweep.toml", workers=1, device="cpu")
    assert list(report.table["Runs"]) == ["2 of 2"] * 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data = [", "not a TOML file"),
        ("methods = ['gmm']", "needs data sets"),
        ("data = 'MUTAG'\nmethod = 'gmm'", "Did you mean 'methods'"),
        ("data = 'MUTAG'\nmethods = []", "empty list"),
        ("data = [3]", "names no data set"),
        ("data = 'MUTAG'\nfolds = [10]", "from 0 to 9"),
        ("data = 'MUTAG'\n[settings]\nepoch = 3", "Did you mean 'epochs'"),
        ("data = 'MUTAG'\n[settings]\nseed = [1, 2]", "Give `seeds`"),
        (f"data = 'MUTAG'\nseeds = 1000\n[settings]\nk = {list(range(1, 99))}", "Shorten"),
    ],
)
def test_a_bad_sweep_is_explained(gda, tmp_path, text, message):
    (tmp_path / "sweep.toml").write_text(text)
    assert message in gda(f"sweep sweep.toml {HERE}", status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare MUTAG --out table.docx", "End the name with"),
        ("compare MUTAG --label-shares 0,1", "from 0.01 to 1"),
        ("compare MUTAG --methods forest --workers 1", "needs molecules"),
        ("reproduce gmm-9", "Unknown table"),
        ("reproduce gmm-3 --data MUTAG", "Choose from: IMDB-BINARY"),
        ("reproduce gmm-figure-2 --precomputed --seeds 2", "only for one seed"),
        ("reproduce when-it-helps --split size", "grid is fixed"),
        ("compare MUTAG --margin 2", "from 0.0 to 1.0"),
        ("sweep absent.toml", "Cannot read"),
    ],
)
def test_bad_input_is_refused_before_any_run(gda, tmp_path, line, message):
    assert message in gda(line, status=2)
    assert not (tmp_path / "store" / "runs").exists()
