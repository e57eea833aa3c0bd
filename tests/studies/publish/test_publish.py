import io
import json
import re
import zipfile

import pytest

import gda_core as gda
from gda_core.studies.publish import api

pytestmark = pytest.mark.slow

NAME = "</script><b>&amp;"


@pytest.fixture
def run(store, tmp_path):
    rows = [
        f"{NAME}{n},{'C' * (2 + n % 9)}{'O' if n % 2 else 'N'}{'C' * (n // 9)},{n % 2},secret"
        for n in range(60)
    ]
    (tmp_path / "mine.csv").write_text("\n".join(["name,smiles,label,note", *rows]))
    made = gda.run(tmp_path / "mine.csv", "gmm", epochs=5, k=2)
    store.view_file(made.id).write_text(json.dumps({"format": 1, "projection": "pca"}))
    return made


def views_of(page):
    return [
        json.loads(text) for text in re.findall(r'application/json">(.*?)</script>', page, re.S)
    ]


def test_a_runs_site_holds_what_it_says_and_nothing_that_needs_a_server(run, tmp_path):
    site = gda.publish(tmp_path / "site", run)
    texts = {file.name: file.read_text() for file in (tmp_path / "site").iterdir()}
    assert (
        texts.keys()
        == site.files.keys()
        == set(zipfile.ZipFile(io.BytesIO(site.zipped())).namelist())
    )
    assert site.holds in texts["index.html"].replace("&#x27;", "'")
    assert "60 graphs on the map" in site.holds
    for name in ("index.html", "mixture.html", "corruption.html"):
        assert not re.search(r"secret|https?:|" + re.escape(str(tmp_path)), texts[name])
        assert NAME not in texts[name]
    (mixture,), corruption = views_of(texts["mixture.html"]), views_of(texts["corruption.html"])
    assert {card["blocks"][0]["text"] for card in mixture["cards"].values()} == {
        f"{NAME}{n}" for n in range(60)
    }
    assert "Buttons" not in json.dumps([mixture, corruption])
    table = corruption[0]["frames"]["4"]["side"][0]
    assert table["rows"][0][2] == f"{gda.corruption(run).rates[4]['score']:.1%}"


def test_a_site_gives_up_frames_and_drawings_to_keep_its_limit(run, tmp_path, monkeypatch):
    whole = gda.publish(tmp_path / "whole", run)
    gda.clean()
    monkeypatch.setattr(api, "MOST_BYTES", limit := len(whole.files["plotly.min.js"]) + 900_000)
    site = gda.publish(tmp_path / "site", run)
    assert site.size <= limit < whole.size
    first = views_of(site.files["corruption.html"].decode())[0]
    assert first["control"]["ticks"][first["at"]] == "20%"
    assert all(int(name.split()[0]) < len(first["frames"]) for name in first.get("cards", ()))


def test_only_an_earlier_site_is_written_over_and_none_of_its_pages_stays(run, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "index.html").write_text("mine")
    with pytest.raises(gda.GdaError, match="holds other files"):
        gda.publish(tmp_path / "thesis", run)
    assert (tmp_path / "thesis" / "index.html").read_text() == "mine"
    gda.publish(tmp_path / "site", run)
    vectors = gda.from_embeddings(
        run.embeddings[:9].repeat(5, 0), [0, 1, 1] * 15, k=1, split="random"
    )
    assert "drawings" not in gda.publish(tmp_path / "site", vectors).holds
    assert not (tmp_path / "site" / "corruption.html").exists()


def test_deleting_the_data_deletes_its_stored_site(run, store, tmp_path):
    gda.publish(tmp_path / "site", run)
    assert list(store.root.rglob("site.npz"))
    gda.delete_dataset(run.spec.data.fingerprint)
    assert not list(store.root.rglob("site.npz"))
