import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gda_core.data import catalog, download
from gda_core.data.cache import DataCache
from gda_core.data.examples import example
from gda_core.data.loading import ReadOptions, load
from gda_core.data.readers import detect, limits
from gda_core.errors import BadData, BadSetting, Cancelled, DownloadFailed, StoreError
from tests.reading import labels, save

TABLE = "smiles,label,note\nCCO,a,x\nCCN,b,y\nCCC,b,z\n"
ZIP = example("tu").data


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("GDA_DATA", raising=False)
    return DataCache(tmp_path / "cache")


@pytest.fixture
def mirror(monkeypatch):
    """A server of our own, whose answer depends on the name that is asked for."""
    asked, finished = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(name := self.path.strip("/").partition(".")[0])
            if name == "STALL":
                finished.wait(10)
                return
            body = b"<html>Please log in</html>" if name in ("PORTAL", "BBBP") else ZIP
            self.send_response({"GONE": 404, "BROKEN": 500}.get(name, 200))
            if name != "UNSIZED":
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if name in ("SHORT", "UNSIZED", "SLOW") else body)
            if name == "SLOW":
                finished.wait(10)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("GDA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        finished.set()
        server.shutdown()


def stored(cache):
    return [path for path in cache.folder.rglob("*") if path.is_file()]


def test_a_download_reports_progress_and_happens_once(cache, mirror):
    steps = []
    graphs = load("CYCLES", cache=cache, progress=steps.append)
    assert (len(graphs), graphs.origin) == (48, {"source": "CYCLES"})
    assert ("Downloading CYCLES", len(ZIP), len(ZIP)) in [(s.stage, s.done, s.total) for s in steps]
    load("CYCLES", cache=cache, labelled=False)
    assert mirror == ["CYCLES"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("GONE", "answered 404"),
        ("BROKEN", "answered 500"),
        ("STALL", "silent for"),
        ("SLOW", "silent for"),
        ("SHORT", "broke off"),
        ("UNSIZED", "other than a whole zip"),
        ("PORTAL", "other than a whole zip"),
        ("BBBP", "other than a table"),
        ("PROTEINS", "checksum is not that of the data set"),
    ],
)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(
    cache, mirror, monkeypatch, name, reason
):
    if reason == "silent for":
        monkeypatch.setattr(download, "TIMEOUT", 0.2)
    with pytest.raises(DownloadFailed, match=reason) as caught:
        load(name, cache=cache)
    assert f"save it as {cache.downloads / name}." in str(caught.value)
    assert not stored(cache)


def test_the_checksums_are_those_of_the_benchmark_files(benchmark_data):
    hashed = [entry for entry in catalog.BUILT_IN.values() if entry.sha256]
    assert len(hashed) == 5
    for entry in hashed:
        path = next(benchmark_data.rglob(entry.file_name))
        assert download.content_hash(path, entry.suffix) == entry.sha256


def test_a_refused_connection_and_the_advice_followed(cache):
    with pytest.raises(DownloadFailed, match=r"connection failed.*Did you mean PROTEINS"):
        load("protein", cache=cache)
    save(cache.downloads, "protein.zip", ZIP)
    assert len(load("protein", cache=cache)) == 48


def test_a_download_can_be_cancelled_and_is_limited(cache, mirror, monkeypatch):
    def cancel(step):
        if step.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        load("CYCLES", cache=cache, progress=cancel)
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 100)
    with pytest.raises(DownloadFailed, match="larger than"):
        load("CYCLES", cache=cache)
    assert not stored(cache)


@pytest.mark.parametrize("source", ["mine.csv", "data/MUTAG", "my set", ""])
def test_a_missing_path_is_not_downloaded(cache, mirror, source):
    with pytest.raises(BadData, match=r"no file or folder|No data"):
        load(source, cache=cache)
    assert not mirror


def test_the_order_of_places(cache, tmp_path, monkeypatch):
    entry = catalog.BUILT_IN["MUTAG"]
    assert "grakel" in entry.find(cache).parts
    monkeypatch.setenv("GDA_DATA", str(tmp_path / "data"))
    for name in ("data/a/MUTAG.txt", "data/b/MUTAG_A.txt", "data/c/d/mutag.zip"):
        assert save(tmp_path, name, ZIP) == entry.find(cache)
    assert len(load("MUTAG", cache=cache)) == 48
    monkeypatch.delenv("GDA_DATA")
    assert len(load("MUTAG", cache=cache)) == 48


def test_the_demo_falls_back_on_chembl_and_then_on_motif(cache, monkeypatch):
    assert catalog.demo_name(cache) == "MUTAG"
    assert not catalog.BUILT_IN["DD"].offline(cache)
    monkeypatch.setitem(sys.modules, "grakel", None)
    assert catalog.demo_name(cache) == "ChEMBL"
    monkeypatch.setattr(catalog.importlib.util, "find_spec", lambda name: None)
    assert catalog.demo_name(cache) == "Motif"
    with pytest.raises(BadSetting, match="threshold does not apply"):
        load("Motif", ReadOptions(threshold="1"), cache=cache)


def test_the_second_load_reads_nothing_and_gives_the_same(cache, tmp_path, monkeypatch):
    path, options = (
        save(tmp_path, "a.csv", TABLE + "xx,a,w\n"),
        ReadOptions(label_column="Label", max_skipped=1),
    )
    first = load(path, options, cache=cache)
    monkeypatch.delattr(detect, "read")
    for again in (load(path, options, cache=cache), cache.get(first.fingerprint)):
        assert (again.fingerprint, again.skipped) == (first.fingerprint, first.skipped)
        assert again.origin == {"source": str(path), "label_column": "Label", "max_skipped": "1.0"}
        assert (again.reading, again.notices) == (first.reading, first.notices)
        assert again.rows.tolist() == [2, 3, 4]


def test_same_name_and_size_with_one_label_changed_is_new(cache, tmp_path):
    first = load(save(tmp_path, "a.csv", TABLE), cache=cache)
    second = load(save(tmp_path, "a.csv", TABLE.replace("CCC,b", "CCC,a")), cache=cache)
    assert (labels(first), labels(second)) == (list("abb"), list("aba"))
    assert first.fingerprint != second.fingerprint


def test_the_same_graphs_keep_each_files_own_report(cache, tmp_path):
    clean, messy = save(tmp_path, "a.csv", TABLE), save(tmp_path, "b.csv", f"Title\n{TABLE}xx,a,w")
    for _ in range(2):
        one, other = load(clean, cache=cache), load(messy, cache=cache, strict=False)
        assert one.fingerprint == other.fingerprint
        assert (one.name, one.notices, one.skipped) == ("a", (), ())
        assert (other.name, len(other.notices), len(other.skipped)) == ("b", 1, 1)


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format": 1}', None])
@pytest.mark.parametrize(
    "pattern", ["graphs.npz", "graphs.json", "entries/*/report.json", "reads/*.json"]
)
def test_a_damaged_entry_is_read_again(cache, tmp_path, pattern, damage):
    path = save(tmp_path, "a.csv", TABLE)
    fingerprint = load(path, cache=cache).fingerprint
    victim = next(cache.folder.rglob(pattern))
    victim.unlink() if damage is None else victim.write_bytes(damage)
    if pattern.startswith("graphs"):
        with pytest.raises(StoreError):
            cache.get(fingerprint)
    cache.listing()
    assert labels(load(path, cache=cache)) == labels(cache.get(fingerprint)) == list("abb")


def test_the_listing_has_the_users_labelled_sets(cache, tmp_path):
    graphs = load(save(tmp_path, "mine.csv", TABLE), cache=cache)
    load("MUTAG", cache=cache)
    load(tmp_path / "mine.csv", cache=cache, labelled=False)
    (found,) = cache.listing()
    assert (found.fingerprint, found.name) == (graphs.fingerprint, "mine")
    assert (found.graphs, found.nodes, found.edges, found.classes) == (3, 9, 6, {"a": 1, "b": 2})
    assert not cache.has("../sets")


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format": 1}', None])
def test_a_damaged_line_of_the_listing_hides_no_set(cache, tmp_path, damage):
    load(path := save(tmp_path, "mine.csv", TABLE), cache=cache)
    before, victim = cache.listing(), next(cache.folder.rglob("entry.json"))
    if damage is None:
        victim.unlink()
        load(path, cache=cache)
    else:
        victim.write_bytes(damage)
    assert cache.listing() == before != []


def test_deleting_a_set_leaves_nothing_of_it(cache, tmp_path):
    kept = load(save(tmp_path, "other.csv", TABLE.replace("x", "w")), cache=cache)
    others = stored(cache)
    for name in ("mine.csv", "copy.csv"):
        graphs = load(save(tmp_path, name, TABLE + "secret,,b\n"), cache=cache)
    for entry in cache.entries(graphs.fingerprint):
        assert cache.has(graphs.fingerprint)
        cache.delete(entry.id)
    assert sorted(stored(cache)) == sorted(others)
    assert [found.fingerprint for found in cache.listing()] == [kept.fingerprint]
    assert len(load(tmp_path / "mine.csv", cache=cache)) == 3


def test_a_cached_set_loads_without_the_heavy_libraries(cache, tmp_path):
    load(path := save(tmp_path, "a.csv", TABLE), cache=cache)
    script = """
import sys
from pathlib import Path
import gda_core.data.readers.options
assert "numpy" not in sys.modules
from gda_core.data import cache, catalog, loading
store = cache.DataCache(Path(sys.argv[1]))
loading.load(sys.argv[2], cache=store), loading.load(catalog.demo_name(store), cache=store)
assert not {"torch", "rdkit", "pandas", "scipy", "networkx", "grakel", "pooch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, cache.folder, path], check=True)
