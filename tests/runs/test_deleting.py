"""Deleting a data set leaves no byte of it, stops its jobs, and spares all other work."""

import random
import time
from dataclasses import replace
from pathlib import Path

import pytest

import gda_core as gda
from gda_core.classroom.visitors import VisitorStore
from gda_core.data.entries import entry_of
from gda_core.data.examples import example
from gda_core.errors import BadSetting, Cancelled, StoreError
from gda_core.jobs.pool import Pool
from gda_core.jobs.training import Training
from gda_core.runs import removal
from gda_core.runs.api import draft, on_data
from gda_core.runs.uploads import keep_upload
from tests.pages import open_page, press, rerun, text_of

QUICK = {"epochs": 1, "width": 4, "depth": 1}


def table(secret, junk=""):
    """A column's name marks the graphs. A skipped row changes the file and not the graphs."""
    content = example("smiles").data.replace(b"name", secret.encode(), 1)
    return content + (f"{junk},{junk},acid\n".encode() if junk else b"")


def upload(store, name, secret, junk=""):
    return keep_upload(store, [(f"{name}.csv", table(secret, junk))])


def holding(store, text):
    """The files that have the text in their bytes or in their path."""
    files = [path for path in store.root.rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes() or text in str(path)]


def search(store, graphs, key="a" * 12):
    summary = {"winner": "Trees", "metric": "accuracy", "estimate": 0.8, "settings": {}}
    content = " ".join(graphs.columns).encode()
    store.put_search(key, content, graphs, **summary, complete=True)
    return key


def copy_of_mutag(store, name="copy"):
    """The built-in graphs, as if they had come from a file."""
    graphs = gda.load("MUTAG", store=store)
    store.data.put(copy := replace(graphs, name=name, origin={"source": f"/hush/{name}.zip"}))
    return copy


def test_a_name_takes_only_its_own_runs_and_the_graphs_go_with_the_last(store):
    theirs = gda.run("MUTAG", "none", **QUICK)
    copy = copy_of_mutag(store)
    own, both = (gda.run(copy, "none", seed=seed, **QUICK) for seed in (1, 2))
    assert gda.run("MUTAG", "none", seed=2, **QUICK).cached
    assert gda.run(copy, "none", **QUICK).cached
    assert gda.load(copy.fingerprint).name == "MUTAG"

    assert gda.delete_dataset(copy.fingerprint)["runs"] == [own.id]
    assert {run.id: run.data for run in store.runs()[0]} == {theirs.id: "MUTAG", both.id: "MUTAG"}
    assert holding(store, "hush") == []

    copy = copy_of_mutag(store)
    gda.run(copy, "none", **QUICK)
    assert gda.delete_dataset("MUTAG")["runs"] == [both.id]
    assert gda.open_run(theirs.id).spec.data.name == "copy"
    gda.delete_dataset("copy")
    assert holding(store, copy.fingerprint) == []


def test_a_classroom_hides_work_on_a_copy_of_built_in_data(store):
    ann, bob = (VisitorStore.of(store, secret) for secret in "ab")
    copy = copy_of_mutag(ann)
    with Pool(0) as pool:
        spec = on_data(draft("none", QUICK, "cpu"), copy, ann)
        Training(spec).submit(pool, ann)
        assert pool.find(bob, spec.id) is None
    run, model = gda.run(copy, "none", store=ann, **QUICK), search(ann, copy)
    assert [(one.id, one.shared) for one in ann.runs()[0] + ann.searches()[0]] == [
        (run.id, False),
        (model, False),
    ]
    assert bob.runs() == bob.searches() == store.runs() == ([], {})
    assert [gda.load(source, store=ann).name for source in ("MUTAG", entry_of(copy))] == [
        "MUTAG",
        "copy",
    ]
    gda.delete_dataset("copy", ann)
    assert holding(store, "hush") == []

    # The lecturer's run is shown only once a visitor has asked for the same on the built-in name.
    lecturers = gda.run(copy_of_mutag(store), "none", **QUICK)
    assert bob.runs() == ([], {})
    assert bob.data.listing() == []
    asked = Training(on_data(lecturers.spec, gda.load("MUTAG", store=bob), bob))
    asked.compute(store)
    assert [(run.id, run.data) for run in bob.runs()[0]] == [(lecturers.id, "MUTAG")]


@pytest.mark.parametrize("case", ["predicted", "twice", "replaced", "never loaded"])
@pytest.mark.parametrize("visitor", [False, True])
def test_an_upload_goes_for_good(store, case, visitor):
    own = VisitorStore.of(store, "a") if visitor else store
    other = gda.load(upload(own, "other", "kept"), store=own)
    path = upload(own, "mine", "hush", "first" * (case != "twice"))
    if case != "never loaded":
        gda.load(path, store=own)
    if case == "predicted":
        for again in (path, upload(own, "renamed", "hush", "first")):
            gda.load(again, labelled=False, store=own)
    elif case == "twice":
        gda.load(path, label_column="hush", store=own, task="classes")
    else:
        gda.load(upload(own, "mine", "hush", "second"), store=own)
    gda.delete_dataset("mine", own)
    assert holding(store, "hush") == []
    assert [entry.id for entry in own.data.listing()] == [entry_of(other)]
    assert len(list(own.uploads.iterdir())) == 1


def test_two_files_of_one_name_are_told_apart(store):
    first, second = (gda.load(upload(store, "a", secret)) for secret in ("hush", "kept"))
    with pytest.raises(BadSetting, match=entry_of(first)):
        gda.delete_dataset("a")
    gda.delete_dataset(entry_of(first))
    assert holding(store, "hush") == []
    assert Path(second.origin["source"]).is_file()


def test_work_on_deleted_data_is_stopped_and_stores_nothing(store):
    graphs = gda.load(upload(store, "mine", "hush"))
    specs = [on_data(draft("none", {"epochs": n}, "cpu"), graphs, store) for n in (9000, 9001)]
    with Pool(1) as pool:
        jobs = [Training(spec).submit(pool, store) for spec in specs]
        deadline = time.monotonic() + 120
        while not jobs[0].curves and time.monotonic() < deadline:
            time.sleep(0.02)
        gda.delete_dataset("mine")  # As from another process, which does not know the pool.
        assert all(job.finished.wait(60) for job in jobs)
    assert [job.state for job in jobs] == ["cancelled"] * 2
    with pytest.raises(StoreError, match="was deleted"):
        search(store, graphs)
    assert holding(store, graphs.fingerprint) == []


def test_a_run_whose_name_is_deleted_meanwhile_is_not_kept(store):
    def delete_once(step):
        if store.data.listing():
            gda.delete_dataset("copy")

    with pytest.raises(Cancelled, match="copy is no longer stored"):
        gda.run(copy_of_mutag(store), "none", progress=delete_once, **QUICK)
    assert holding(store, "hush") == []
    assert not gda.run(copy_of_mutag(store), "none", **QUICK).cached


def test_the_dialog_names_the_models_and_the_space(store):
    run = gda.run(path := upload(store, "mine", "hush"), **QUICK)
    model = search(store, graphs := gda.load(path))
    gda.load(path, label_column="hush", task="classes")

    def opened(app):
        app.session_state["delete-data"] = True
        return app

    app = rerun(opened(open_page("data", data=graphs.fingerprint, run=run.id)))
    assert "Delete **mine** and its 1 run for good? That frees" in text_of(app)
    assert f"The model {model} (Trees) goes too." in text_of(app)
    assert app.checkbox[0].label == "Also delete the 1 other data set from the same file"
    press(opened(app), "Yes, delete the data set")
    assert holding(store, "hush") == []
    assert not {"run", "data"} & app.query_params.keys()


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_leaves_no_deleted_byte_and_all_other_work(store, seed):
    """The store is held against a plain record of what each name has asked for."""
    rng, own = random.Random(seed), VisitorStore.of(store, "a") if seed % 2 else store
    loaded, asked, tiny = {}, {}, gda.run(upload(own, "base", "base"), store=own, **QUICK)
    for step in range(40):
        content, name = rng.choice(["alpha", "beta"]), rng.choice(["one", "two"])
        secret, name = f"hush_{content}", f"file_{content}_{name}"
        action = rng.choice(["load", "load", "predict", "run", "search", "clean", "delete"])
        if action == "load":
            loaded[name] = gda.load(
                upload(own, name, secret, rng.choice(["", "x", "y"])), store=own
            )
            asked.setdefault(name, set())
        elif action == "clean":
            gda.clean(own)
        elif name not in loaded:
            continue
        elif action == "predict":
            gda.predict(tiny, upload(own, name, secret, rng.choice(["", "x", "z"])), store=own)
        elif action == "run":
            asked[name].add(gda.run(loaded[name], "none", store=own, seed=step % 2, **QUICK).id)
        elif action == "search":
            asked[name].add(search(own, loaded[name], f"{step:012x}"))
        else:
            entry = own.data.entry(entry_of(graphs := loaded.pop(name)))
            removal.delete_entries(own, [entry])
            del asked[name]
            assert holding(store, name) == []
            if not any(content in other for other in loaded):
                assert holding(store, secret) == holding(store, graphs.fingerprint) == []
        (runs, damaged), (searches, _) = own.runs(), own.searches()
        assert {one.id for one in runs + searches} == {tiny.id}.union(*asked.values())
        assert {entry.name for entry in own.data.listing()} == {"base", *loaded}
        assert not damaged
    for name, graphs in loaded.items():
        assert gda.load(entry_of(graphs), store=own).name == name
        assert all(Path(path).is_file() for path in own.data.entry(entry_of(graphs)).files)
    for run in own.runs()[0]:
        assert own.data.has(entry_of(gda.open_run(run.id, own).spec.data))
