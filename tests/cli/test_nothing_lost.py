"""No command replaces a user's file, and all that the store holds of it can be removed."""

import io
import sys

import pytest

import gda_core as gda
from gda_core.classroom.visitors import VisitorStore
from gda_core.cli import main
from gda_core.data.examples import example
from gda_core.errors import BadSetting
from gda_core.runs.uploads import keep_upload
from gda_core.studies.augmenters import AugmentedSet
from gda_core.studies.bound import AUGMENTATIONS
from tests.graphs import easy_set

CONTENT = example("smiles").data.replace(b"name", b"hush_hush")
QUICK = ["--epochs", 1, "--folds", 2, "--workers", 1]


@pytest.fixture
def mine(tmp_path):
    (path := tmp_path / "mine.csv").write_bytes(CONTENT)
    return path


def holding(store, text):
    files = [path for path in store.root.rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]


def test_no_command_overwrites_its_input_or_that_of_its_run(cli, mine, tmp_path, monkeypatch):
    run = cli("run", mine, "--epochs", 1, "--json")["run"]
    (link := tmp_path / "link.csv").symlink_to(mine)
    monkeypatch.chdir(tmp_path)
    commands = [["compare", mine, *QUICK], ["export", run], ["figure", run, "training"]]
    commands += [["influence", run], ["predict", run, "CCO"], ["bound", run, "--signs", 2]]
    commands += [["decode", run, "--count", 1]]
    for words, out in zip(commands, [mine, "mine.csv", link] * 3, strict=False):
        assert "would be overwritten" in cli(*words, "--out", out, status=2).err
    assert mine.read_bytes() == CONTENT
    for _ in range(2):  # An earlier output is no input.
        cli("figure", run, "training", "--out", "curves.csv")


def test_python_spares_the_file_and_the_files_of_a_folder(store, mine, tmp_path):
    run = gda.run(mine, epochs=1)
    with pytest.raises(BadSetting, match="would be overwritten"):
        gda.save_figure(gda.figure(run, "training"), mine)
    (folder := tmp_path / "folder").mkdir()
    (inside := folder / "inside.csv").write_bytes(CONTENT)
    gda.load(folder)
    with pytest.raises(BadSetting, match="would be overwritten"):
        gda.save_figure(gda.figure(run, "training"), inside)
    with pytest.raises(BadSetting, match=r"not a \.csv file"):
        gda.export_model(run, tmp_path / "model.csv")
    assert inside.read_bytes() == mine.read_bytes() == CONTENT


def test_a_code_page_on_standard_output_loses_nothing(store, mine, tmp_path, monkeypatch):
    mine.write_bytes(CONTENT.replace(b",acid\n", ",酸−\n".encode()))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(mine)])
    sys.stdout.flush()
    assert "酸−" in written.getvalue().decode()


def test_deleting_a_data_set_takes_all_that_was_made_from_it_and_nothing_else(cli, store, mine):
    runs = [
        gda.run(data, epochs=1) for data in (keep_upload(store, [("a.csv", CONTENT)]), easy_set())
    ]
    made = [AugmentedSet(run, AUGMENTATIONS["dropedge"]()) for run in runs]
    for study in made:
        study.compute(store)
    before = sum(path.stat().st_size for path in store.root.rglob("*") if path.is_file())
    gone = cli("datasets", "--delete", "a", "--json")["deleted"]
    after = sum(path.stat().st_size for path in store.root.rglob("*") if path.is_file())
    assert gone["runs"] == [runs[0].id]
    assert gone["bytes"] == pytest.approx(before - after, rel=0.05)
    assert holding(store, "hush_hush") == holding(store, runs[0].spec.data.fingerprint) == []
    assert [study.stored(store) is not None for study in made] == [False, True]
    assert gda.run(easy_set(), epochs=1).cached
    assert "no data set 'a'" in cli("datasets", "--delete", "a", status=2).err

    gda.load(mine), gda.load(mine, labelled=False)
    assert "freed" in cli("datasets", "--delete", mine).out
    assert (holding(store, "hush_hush"), mine.read_bytes()) == ([], CONTENT)


def test_cleaning_keeps_runs_and_data_and_forgets_what_was_only_predicted(cli, store, mine):
    run = gda.run(keep_upload(store, [("a.csv", example("smiles").data)]), epochs=1)
    gda.predict(run, keep_upload(store, [("new.csv", CONTENT)]))
    assert cli("clean", "--json")["bytes"] > 0
    assert holding(store, "hush_hush") == list(store.root.glob("encoders/*")) == []
    assert gda.run(run.spec.data.origin["source"], epochs=1).cached
    assert cli("clean", "--json")["bytes"] == 0


def test_a_visitor_removes_only_their_own(store):
    ann, shared = VisitorStore.of(store, "a"), gda.run("MUTAG", epochs=1)
    gda.run(keep_upload(ann, [("a.csv", CONTENT)]), epochs=1, store=ann)
    with pytest.raises(gda.GdaError, match="no data set"):
        gda.delete_dataset("MUTAG", ann)
    gda.delete_dataset("a", ann), gda.clean(ann)
    assert holding(store, "hush_hush") == []
    assert store.encoder_folder(shared.spec.encoder.id).is_dir()
