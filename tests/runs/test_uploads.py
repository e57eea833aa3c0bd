import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import gda_core as gda
from gda_core.errors import BadData
from gda_core.runs import uploads
from gda_core.runs.uploads import keep_upload


@given(st.text(max_size=200))
@example("../../outside.csv")
@example("C:\\Users\\me\\..")
@example("é" * 300 + ".csv")
def test_any_name_stays_in_its_own_folder(tmp_path_factory, name):
    store = gda.Store(tmp_path_factory.getbasetemp().resolve() / "named")
    path = keep_upload(store, [(name, b"content")])
    assert path.resolve().parents[1] == store.root / "uploads"
    assert path.read_bytes() == b"content"


def test_an_upload_is_known_by_its_content(tmp_path):
    store = gda.Store(tmp_path)
    contents = (b"smiles,label\nCCO,0\nCCN,1\nCCC,0", b"smiles,label\nCCO,0\nCCN,1\nCCC,1")
    first, second = (keep_upload(store, [("my set (1).csv", one)]) for one in contents)
    assert first.name == second.name == "my set (1).csv"
    assert keep_upload(store, [("my set (1).csv", contents[0])]) == first
    assert [gda.load(path).labels.tolist() for path in (first, second)] == [[0, 1, 0], [0, 1, 1]]


def test_files_of_one_name_are_all_kept(tmp_path):
    files = [("net_1.gml", b"1"), ("a/net_1.gml", b"2"), ("net_2.gml", b"3")]
    folder = keep_upload(gda.Store(tmp_path), files)
    assert folder.name == "net"
    assert sorted(path.read_bytes() for path in folder.glob("*.gml")) == [b"1", b"2", b"3"]


def test_an_upload_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 3)
    with pytest.raises(BadData, match="limit for an upload"):
        keep_upload(gda.Store(tmp_path), [("big.csv", b"1234")])
