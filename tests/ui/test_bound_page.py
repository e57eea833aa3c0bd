"""The bound through Python, the command line and its page, on one shared run."""

import json

import numpy as np
import pandas as pd
import pytest

import gda_core as gda
from gda_core.cli import main
from gda_core.errors import BadSetting
from gda_core.methods.graph.ranks import share_of
from gda_core.plotting.export import render
from gda_core.runs.store import Store
from gda_core.studies.bound.curves import AUGMENTATIONS, Bound
from gda_core.studies.bound.figures import NOT_PROVED
from gda_ui.widgets import escaped
from tests.graphs import easy_set
from tests.pages import after_jobs, open_page, rerun, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDA_HOME", str(tmp_path_factory.mktemp("bound")))
        yield gda.run(easy_set(), epochs=10, k=3)


def test_the_terms_are_those_of_the_theorem_for_this_run(run):
    found = gda.bound(run, signs=4)
    facts, terms = found.summary, found.summary["terms"]
    assert terms["confidence"] == pytest.approx(5 * np.sqrt(2 * np.log(80) / 48))
    assert facts["lipschitz"] == pytest.approx(np.linalg.norm(np.subtract(*run.head.weight)) / 4)
    assert facts["bound"] == pytest.approx(sum(terms.values()))
    assert facts["sentence"].startswith("Vacuous.")
    assert "below N = 220" in facts["sentence"]
    table = found.table.set_index("strength")
    assert table["distance_term"].idxmin() == 0
    assert table["bound"][1] == facts["bound"]
    assert (table["slack"] >= -1e-12).all()


@pytest.mark.parametrize(
    ("against", "values"),
    [
        ("graphs", [6, 12, 24, 48]),
        ("delta", [0.001, 0.01, 0.05, 0.1, 0.25, 0.5]),
        ("k", [1, 2, 3, 5, 10, 20, 50]),
    ],
)
def test_every_curve_passes_through_the_chosen_settings(run, against, values):
    found = gda.bound(run, "complexity", against=against, signs=4)
    assert found.table[against].tolist() == values
    assert found.table["bound"].is_unique
    assert found.summary["bound"] == gda.bound(run, signs=4).summary["bound"]


def test_every_augmentation_has_a_setting_of_its_own_to_vary(run):
    for kind in AUGMENTATIONS.values():
        asked = Bound(run, kind())
        assert len({one.key for one in asked.along(list(asked.variables)[2])}) > 1


def test_no_samples_are_no_augmentation(run):
    facts = gda.bound(run, samples=0, against="delta", signs=4).summary
    assert facts["mean_distance"] == 0
    assert facts["augmented_complexity"] == facts["complexity"]


def test_held_out_graphs_change_nothing(run, tmp_path):
    other = gda.open_run(run.id)
    held_out = np.concatenate([run.split.validation, run.split.test])
    other.embeddings[held_out], other.labels[held_out] = 7, 0
    ours = gda.bound(run, against="delta", signs=4)
    theirs = gda.bound(other, against="delta", signs=4, store=Store(tmp_path))
    assert ours.summary == theirs.summary


def test_distances_use_the_source_and_its_nodes_where_a_method_has_them(run, monkeypatch):
    monkeypatch.setattr("gda_core.studies.bound.method_distances.PAIRS", 48)
    found = gda.bound(run, "distances", of="gmm,dropnode,g-mixup", alpha=0)
    table = found.table.set_index("method")
    assert table[["matched", "source", "aligned", "known"]].notna().to_numpy().tolist() == [
        [True, False, False, False],
        [True, True, True, True],
        [True, False, True, False],
    ]
    dropped = table.loc["dropnode"]
    assert 0 < dropped["matched"] <= dropped["source"]
    # Features are one-hot, so with the true alignment only the dropped nodes' rows differ.
    sizes = easy_set().topology.node_counts[run.split.train]
    assert dropped["known"] == pytest.approx(np.sqrt(share_of(0.2, sizes)).mean())
    assert dropped["aligned"] == pytest.approx(dropped["known"])
    assert render(found.figure, "pdf").startswith(b"%PDF")


def test_unchanged_graphs_are_at_distance_zero_by_every_measure(run):
    (row,) = gda.bound(run, "distances", of="dropedge", rate=0).summary["rows"]
    measures = [row[name] for name in ("matched", "source", "aligned", "known")]
    assert measures == pytest.approx([0] * 4, abs=1e-6)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"graphs": 49}, "48 training graphs"),
        ({"delta": 0}, "delta must be"),
        ({"against": "rate"}, "Unknown variable"),
        ({"of": "flag"}, "Unknown augmentation"),
        ({"of": "gmm,dropedge"}, "one method"),
        ({"view": "risk"}, "Unknown view"),
        ({"alpha": 2}, "Unknown setting"),
        ({"k": "1,2,3"}, "2 classes"),
    ],
)
def test_bad_requests_are_refused(run, asked, message):
    with pytest.raises(BadSetting, match=message):
        gda.bound(run, **asked)


def test_the_command(run, tmp_path, capsys):
    def command(*words):
        with pytest.raises(SystemExit) as ended:
            main(["bound", run.id[:6], "--signs", "4", *words])
        assert ended.value.code == 0
        return capsys.readouterr().out

    facts = json.loads(command("--json", "--delta", "0.1", "--out", str(tmp_path / "bound.csv")))
    assert facts["bound"] == gda.bound(run, signs=4, delta=0.1).summary["bound"]
    written = pd.read_csv(tmp_path / "bound.csv")["bound"]
    np.testing.assert_allclose(written, [row["bound"] for row in facts["rows"]])
    assert NOT_PROVED[0] in command("--view", "complexity")


def test_the_page_follows_its_link_and_its_controls(run):
    url = {"bound.of": "dropedge", "dropedge.rate": 0.4, "bound.signs": 4, "bound.graphs": 999}
    app = after_jobs(open_page("bound", run=run.id, **url))
    expected = gda.bound(run, of="dropedge", rate=0.4, against="delta", signs=4).summary
    assert f"add up to {expected['bound']:.2f}" in text_of(app)
    assert all(escaped(text) in text_of(app) for text in NOT_PROVED)

    app.slider(key="choice-bound.strength").set_value(0.0)
    app.segmented_control(key="choice-bound").set_value("complexity")
    assert "a slack of 0.000" in text_of(after_jobs(rerun(app)))
    assert app.query_params["bound.strength"] in ("0.0", ["0.0"])

    url = {"bound": "distances", "bound.methods": "gmm"}
    assert "upper estimates" in text_of(after_jobs(open_page("bound", run=run.id, **url)))
