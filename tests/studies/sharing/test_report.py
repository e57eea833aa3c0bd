import base64
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import gda_core as gda
from gda_core.cli import main
from gda_core.data.task import Classification
from gda_core.errors import BadSetting
from gda_core.runs.store import Store
from gda_core.studies.compare.run_verdict import Gain, gains
from gda_core.studies.sharing.report import report_bytes
from gda_core.text import percent
from gda_ui.sharing import report_with_map
from tests.graphs import easy_set
from tests.sharing import molecules

HOSTILE = '<script>alert("x")</script> & $x$'


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f"{data}|"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("report"))
    graphs = easy_set(name=HOSTILE, origin={"source": "/home/someone/secret/graphs.csv"})
    graphs = replace(graphs, task=Classification(("<b>a", "b")))
    return gda.run(graphs, epochs=5, k=2, store=store), store


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("gda_core.plotting.document.render", lambda *_: b"")


def test_a_report_is_whole_needs_no_network_and_keeps_text_as_text(stored):
    run, store = stored
    page = Page(report_bytes(run, store))
    assert not page.tags & {"script", "iframe", "a"}
    assert all(address.startswith("data:") for address in page.addresses)
    assert not re.search(r"url\(|@import", page.text)
    pictures = [base64.b64decode(address.partition(",")[2]) for address in page.addresses[1:]]
    assert [picture[:5] for picture in pictures] == [b"<?xml"] * 4
    control = gda.controls(run)["head-refit"]
    for text in (
        HOSTILE,
        f"Head refit (control)|{percent(control.validation)}|{percent(control.test)}|",
        "points (95% interval ",
        "The score is accuracy on 6 test graphs.",
        "covers only the choice of test graphs",
        "gda compare graphs.csv --methods gmm --epochs 5 --set k=2",
        "learning_rate|0.01|",
        f"torch|{run.versions['torch']}|",
        run.spec.refit.citation,
    ):
        assert text in page.text
    assert "secret" not in page.text


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_a_method_that_loses_is_shown_losing(stored, metric):
    run = replace(stored[0], metric=metric)
    run = replace(run, split=replace(run.split, test=np.arange(60)))
    right, wrong = (replace(run, probabilities=np.eye(2)[y]) for y in (run.labels, 1 - run.labels))
    assert Gain(wrong, right).finding.difference == wrong.test - right.test == -1
    assert "In this one run, GMM-GDA is worse" in Gain(wrong, right).sentence
    assert Gain(right, right).finding.word == ("open" if metric == "accuracy" else "no gain")
    assert "better" not in Gain(right, right).sentence


def test_an_undefined_score_and_balanced_samples(stored):
    run, store = stored
    one_class = replace(run, metric="roc_auc", split=replace(run.split, test=np.arange(0, 60, 2)))
    assert "ROC-AUC is undefined" in Gain(one_class, one_class).sentence
    controls = [gain.control.spec.method_name for gain in gains(gda.tune(run, balance=True), store)]
    assert controls == ["head-refit", "class-weights"]


@pytest.mark.usefixtures("no_pictures")
def test_the_command_trains_a_missing_control_and_the_app_claims_nothing_without_it(
    store, tmp_path, capsys
):
    run = gda.run(easy_set(), "dropedge", epochs=3)
    assert "No verdict" in Page(report_bytes(run, store)).text
    with pytest.raises(SystemExit, match="0"):
        main(["report", run.id, "--out", str(tmp_path / "report.html"), "--json"])
    assert len(store.runs()[0]) == 2
    facts, plain = json.loads(capsys.readouterr().out), gda.run(easy_set(), "none", epochs=3)
    assert (facts["versus"], plain.cached) == ("none", True)
    assert facts["difference"] == pytest.approx(run.test - plain.test)
    assert facts["interval_95"][0] < facts["difference"] < facts["interval_95"][1]
    assert "95% interval" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(BadSetting, match=r"\.html"):
        gda.save_report(run, tmp_path / "report.pdf")


@pytest.mark.usefixtures("no_pictures")
def test_a_control_without_embeddings_has_a_report_too(store, tmp_path):
    run = gda.run(molecules(tmp_path), "forest", trees=10)
    assert "claims no gain" in Page(report_bytes(run, store)).text


@pytest.mark.parametrize("where", ["command", "app"])
def test_a_report_after_cleaning_has_the_map_of_the_screen(store, tmp_path, monkeypatch, where):
    drawn = []
    monkeypatch.setattr("gda_core.plotting.document.render", lambda f, *_: drawn.append(f) or b"")
    run = gda.run("MUTAG", "none", epochs=2)
    gda.clean()
    if where == "app":
        report_with_map(run, store)
    else:
        gda.save_report(run, tmp_path / "report.html")
    assert drawn[0].panels[0].x.label == "UMAP 1"


@pytest.mark.usefixtures("no_pictures", "forget")
def test_a_report_names_a_plugins_file_without_its_folder(store, tmp_path):
    path = tmp_path / "secret plans" / "own.py"
    path.parent.mkdir()
    path.write_text("import gda_core as gda\ndef same(data): return data\ngda.register(same)\n")
    gda.use_plugins(path)
    text = Page(report_bytes(gda.run(easy_set(), "same", epochs=1), store)).text
    assert "--plugin own.py" in text
    assert "secret" not in text
