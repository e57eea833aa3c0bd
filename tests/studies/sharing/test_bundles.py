import hashlib
import io
import json
import zipfile
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gda_core as gda
from gda_core.classroom.visitors import VisitorStore
from gda_core.cli import main
from gda_core.data.task import Classification
from gda_core.data.topology import Topology
from gda_core.errors import BadData, StoreError
from gda_core.runs.command_line import command
from gda_core.runs.store import Store
from gda_core.studies.map import stored_maps as maps
from gda_core.studies.map.projection import MapSettings, fit_pca
from gda_core.studies.map.saved_views import save_with_view, saved_view
from gda_core.studies.map.view import MapView
from gda_core.studies.sharing.bundles import bundle_bytes
from gda_core.studies.sharing.receiving import add_bundle
from tests.graphs import easy_set
from tests.sharing import molecules
from tests.stored_runs import assert_same_results

SMALL = {"epochs": 3, "width": 4, "k": 2}


@pytest.fixture(scope="module")
def sender(tmp_path_factory):
    """A store with one run on a user's file, with a map, a view and a further file."""
    folder = tmp_path_factory.mktemp("secret")
    store, path = Store(folder / "store"), folder / "my graphs.jsonl"
    shapes = [nx.gnp_random_graph(8, 0.3 + 0.4 * (n % 2), seed=n) for n in range(40)]
    records = [nx.node_link_data(g) | {"graph": {"label": n % 2}} for n, g in enumerate(shapes)]
    path.write_text("\n".join(map(json.dumps, records)))
    run = gda.run(path, store=store, **SMALL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maps, "fit_umap", lambda points, _: replace(fit_pca(points), basis=None))
        maps.umap(store, run.embeddings, MapSettings())
    save_with_view(run, MapView(colour="component"), store)
    np.savez(store.run_folder(run.id) / "masks.npz", edges=np.arange(3))
    return store, run


@pytest.fixture(scope="module")
def bundle(sender):
    return bundle_bytes(sender[1], sender[0])


def files_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def rebuilt(content, changes, **manifest):
    """The bundle with other files, and with checksums and sizes that agree with them."""
    files = {n: c for n, c in (files_of(content) | changes).items() if c is not None}
    record = json.loads(files["run/run.json"])
    record["files"] |= {n: len(files[f"run/{n}"]) for n in record["files"] if f"run/{n}" in files}
    files["run/run.json"] = json.dumps(record).encode()
    del files["bundle.json"]
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return zipped({"bundle.json": json.dumps({"format": 1, "files": sums} | manifest)} | files)


def with_record(content, path, value):
    record = inner = json.loads(files_of(content)["run/run.json"])
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return rebuilt(content, {"run/run.json": json.dumps(record).encode()})


def with_array(content, name, change, file="run/arrays.npz", save=np.savez):
    arrays = dict(np.load(io.BytesIO(files_of(content)[file])))
    save(buffer := io.BytesIO(), **arrays | {name: change(arrays[name])})
    return rebuilt(content, {file: buffer.getvalue()})


def huge_array():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


def add(content, store):
    return add_bundle(io.BytesIO(content), "sent.gda", store)


def contents(store):
    return {path: path.read_bytes() for path in store.root.rglob("*") if path.is_file()}


def test_a_run_opens_whole_in_an_empty_store(sender, store, tmp_path):
    theirs, sent = sender
    run = gda.import_bundle(gda.export_bundle(sent.id, tmp_path / "run.gda", store=theirs))
    assert_same_results(run, sent)
    assert (run.spec, run.history, run.created) == (sent.spec, sent.history, sent.created)
    assert [(one.id, one.data) for one in store.runs()[0]] == [(run.id, "my graphs")]
    assert [one.name for one in store.data.listing()] == ["my graphs"]
    assert maps.stored_umap(store, run.embeddings, MapSettings()).kind == "umap"
    assert saved_view(run.id, store).colour == "component"
    assert np.load(store.run_folder(run.id) / "masks.npz")["edges"].tolist() == [0, 1, 2]
    assert gda.figure(run, "map").table.equals(gda.figure(sent, "map", store=theirs).table)
    assert_same_results(gda.tune(run, k=3), gda.tune(sent, k=3))
    graphs = gda.load(run.spec.data.fingerprint)
    np.testing.assert_array_equal(run.network().embed(run.recipe.encode(graphs)), run.embeddings)


def test_it_holds_no_path_of_the_sender(sender, bundle, store):
    assert "secret" in sender[1].spec.data.origin["source"]
    assert not any(b"secret" in content for content in files_of(bundle).values())
    origin = {"source": "/secret/a.csv", "labels_file": "/secret/too/b.csv"}
    run = gda.run(easy_set(origin=origin, notices=("Read /secret/too/b.csv.",)), **SMALL)
    assert not any(b"secret" in one for one in files_of(bundle_bytes(run, store)).values())


def test_an_unsaved_run_and_one_without_a_network_travel_too(sender, store, tmp_path):
    theirs = Store(tmp_path / "theirs")
    forest = gda.run(molecules(tmp_path), "forest", trees=10, store=theirs)
    for run, home in ((gda.tune(sender[1], "kde"), sender[0]), (forest, theirs)):
        opened = gda.open_run(add(bundle_bytes(run, home), store)[0])
        assert (opened.spec, opened.test) == (run.spec, run.test)


def test_a_run_is_recognised_when_it_comes_again_or_comes_back(sender, bundle, store, tmp_path):
    run, new = add(bundle, store)
    before = contents(store)
    assert (new, add(bundle, store), contents(store)) == (True, (run, False), before)
    assert add(bundle, sender[0]) == (sender[1].id, False)
    assert add(bundle_bytes(gda.open_run(run), store), Store(tmp_path / "third")) == (run, True)
    (store.run_folder(run) / "arrays.npz").write_bytes(b"")
    assert (add(bundle, store), contents(store)) == ((run, True), before)


def test_forged_results_never_answer_a_request_or_replace_a_run(sender, bundle, store):
    sent = sender[1]
    forged = with_array(bundle, "probabilities", lambda _: np.eye(2)[sent.labels])
    imported = gda.open_run(add(forged, store)[0])
    assert imported.test == 1
    assert not store.has(sent.id)
    assert gda.tune(imported, k=3).id != gda.tune(sent, k=3).id
    own = gda.run(sent.spec.data.fingerprint, **SMALL)
    assert (own.id, own.cached) == (sent.id, False)
    assert_same_results(own, sent)
    before = contents(store)
    add(with_array(bundle, "probabilities", lambda p: 1 - p), store)
    assert contents(store).items() > before.items()


def test_other_graphs_never_take_a_name_that_is_in_use(store, tmp_path):
    theirs = Store(tmp_path / "theirs")
    ours = gda.load(easy_set(seed=1))
    store.data.put(ours)
    for seed, name in enumerate(["toy", "motif"], start=2):
        run = gda.run(
            easy_set(seed=seed, name=name, origin={"source": name}), store=theirs, **SMALL
        )
        data = gda.open_run(add(bundle_bytes(run, theirs), store)[0]).spec.data
        assert (data.name, data.origin) == (f"{name} (imported {data.fingerprint[:6]})", {})
    run = gda.run(replace(easy_set(seed=1), name="theirs"), store=theirs, **SMALL)
    assert gda.open_run(add(bundle_bytes(run, theirs), store)[0]).spec.data.name == "toy"
    assert len(gda.load("Motif")) == 1200


def test_a_visitors_bundle_stays_private_and_within_the_caps(bundle, store):
    one, other = (VisitorStore.of(store, secret) for secret in "ab")
    run, _ = add(bundle, one)
    assert (one.owner_of_run(run) == one, other.has(run), other.data.listing()) == (True, False, [])
    assert all(path.is_relative_to(one.root) for path in contents(store))
    assert saved_view(run, one).colour == "component"
    with pytest.raises(BadData, match="limit for a bundle is 30 MB"):
        add(rebuilt(bundle, {"run/more.npy": bytes(31 * 1024**2)}), one)


BAD = {
    "empty": (lambda b: b"", "not a bundle"),
    "pickle": (lambda b: b"\x80\x04K\x01.", "not a bundle"),
    "another zip": (lambda b: zipped({"a.txt": "a"}), "not a bundle"),
    "truncated": (lambda b: b[: len(b) // 2], "cut short"),
    "newer": (lambda b: rebuilt(b, {}, format=2), "later release.*Upgrade"),
    "newer run": (lambda b: with_record(b, ["format"], 2), "later release.*Upgrade"),
    "no version": (lambda b: rebuilt(b, {}, format="1"), "no format version"),
    "new method": (lambda b: with_record(b, ["spec", "method"], "magic"), "lacks.*'magic'"),
    "edited": (lambda b: zipped(files_of(b) | {"run/view.json": "{}"}), "checksum"),
    "unlisted": (lambda b: zipped(files_of(b) | {"run/a.json": "{}"}), "not in its manifest"),
    "no data": (lambda b: rebuilt(b, {"data/graphs.npz": None}), "data is missing"),
    "no weights": (lambda b: rebuilt(b, {"run/weights.safetensors": None}), "weights"),
    "way out": (lambda b: rebuilt(b, {"run/../../a.json": b"{}"}), "no bundle may hold"),
    "absolute": (lambda b: rebuilt(b, {"/run/a.json": b"{}"}), "no bundle may hold"),
    "pickle file": (lambda b: rebuilt(b, {"run/a.pkl": b""}), "no bundle may hold"),
    "twins": (lambda b: rebuilt(b, {"run/RUN.json": b"{}"}), "one name"),
    "bomb": (lambda b: rebuilt(b, {"run/a.npy": bytes(60 * 1024**2)}), "200 times"),
    "deep": (lambda b: rebuilt(b, {"run/a.json": b"[" * 10**5}), "damaged"),
    "huge array": (lambda b: rebuilt(b, {"run/a.npy": huge_array()}), "as large as it claims"),
    "objects": (lambda b: with_array(b, "labels", lambda a: a.astype(object)), "a pickle"),
    "packed": (lambda b: with_array(b, "labels", np.copy, save=np.savez_compressed), "second time"),
    "other data": (lambda b: with_array(b, "labels", np.flip, "data/graphs.npz"), "has changed"),
    "short": (lambda b: with_array(b, "embeddings", lambda a: a[1:]), "embeddings"),
    "nan": (lambda b: with_array(b, "probabilities", lambda a: a * np.nan), "probabilities"),
    "split": (lambda b: with_array(b, "part.test", lambda a: a + 40), "split"),
    "mixture": (lambda b: with_array(b, "mixture0.covariances", np.negative), "definite"),
    "id": (lambda b: with_record(b, ["summary", "id"], "../a"), "no id"),
    "date": (lambda b: with_record(b, ["summary", "created"], "soon"), "soon"),
    "wider": (lambda b: with_record(b, ["spec", "settings", "width"], 5), "do not fit"),
    "listed path": (lambda b: with_record(b, ["files", "../../a"], 1), "missing"),
}


@pytest.mark.parametrize(("spoil", "message"), BAD.values(), ids=BAD)
def test_a_bad_bundle_is_explained_and_changes_nothing(bundle, store, spoil, message):
    with pytest.raises(BadData, match=f"^sent.gda .*{message}") as refused:
        add(spoil(bundle), store)
    assert "tmp" not in str(refused.value)
    assert not store.root.exists()


def test_a_map_of_other_embeddings_and_edges_between_graphs_are_refused(bundle, store, tmp_path):
    (name,) = [name for name in files_of(bundle) if name.startswith("maps/")]
    with pytest.raises(BadData, match="a map's embeddings"):
        add(with_array(bundle, "embeddings", np.negative, name), store)
    theirs, graphs = Store(tmp_path / "theirs"), easy_set()
    run, edges = gda.run(graphs, store=theirs, **SMALL), graphs.topology.edges.copy()
    edges[0, 1] = graphs.topology.n_nodes - 1
    wrong = theirs.data.put(replace(graphs, topology=Topology(graphs.topology.node_counts, edges)))
    spec = replace(run.spec, data=replace(run.spec.data, fingerprint=wrong))
    with pytest.raises(BadData, match="its edges"):
        add(bundle_bytes(replace(run, id=spec.id, spec=spec), theirs), store)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_flipped_byte_is_refused_or_harmless(sender, bundle, place, mask):
    content = bytearray(bundle)
    content[place % 2 * -1200 + place // 2 % (1200 if place % 2 else len(bundle))] ^= mask
    try:
        outcome = add(content, sender[0])
    except BadData:
        outcome = None
    assert outcome in (None, (sender[1].id, False))


def test_a_store_that_cannot_take_the_run_keeps_nothing_of_it(bundle, store):
    store.root.mkdir()
    (store.root / "runs").write_text("A file where the folder should be.")
    before = contents(store)
    with pytest.raises(StoreError, match="Could not"):
        add(bundle, store)
    assert contents(store) == before


def test_the_commands(sender, tmp_path, monkeypatch, capsys):
    def command(home, *words, status=0):
        monkeypatch.setenv("GDA_HOME", str(home))
        with pytest.raises(SystemExit, match=str(status)):
            main(list(map(str, words)))
        return capsys.readouterr()

    command(sender[0].root, "bundle", sender[1].id[:5], "--out", tmp_path / "a.gda")
    facts = json.loads(command(tmp_path / "new", "import", tmp_path / "a.gda", "--json").out)
    assert (facts["new"], facts["title"]) == (True, sender[1].spec.title)
    assert "already" in command(tmp_path / "new", "import", tmp_path / "a.gda").out
    assert "There is no bundle" in command(tmp_path / "new", "import", tmp_path, status=2).err


def test_the_names_of_built_in_classes_arrive_where_the_data_set_is_absent(store, tmp_path):
    graphs = replace(easy_set(), name="PROTEINS", origin={"source": "PROTEINS"})
    graphs = replace(graphs, task=Classification(("1", "2")))
    gda.export_bundle(gda.run(graphs, epochs=1), tmp_path / "run.gda")
    run = gda.import_bundle(tmp_path / "run.gda", store=gda.Store(tmp_path / "other"))
    assert run.class_names == ("enzyme", "not an enzyme")
    assert "copy" not in command(run.spec)
