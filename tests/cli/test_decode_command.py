import json

import pandas as pd
import pytest

import gda_core as gda
from gda_core.cli import main
from tests.graphs import easy_set


def test_decode_prints_and_writes_the_same_samples(store, tmp_path, capsys):
    def call(*words):
        with pytest.raises(SystemExit) as ended:
            main(["decode", run.id, *map(str, words)])
        return ended.value.code, capsys.readouterr()

    run = gda.run(easy_set(), "gmm", epochs=3, k=2)
    printed = json.loads(call("--count", 2, "--json", "--out", tmp_path / "a.json")[1].out)
    first, second = printed["samples"]
    assert first.keys() >= {"sample", "label", "source", "edits", "distance", "nearest_distance"}
    assert (first["label"], second["label"]) == ("a", "b")
    assert json.loads((tmp_path / "a.json").read_text())["samples"] == [first, second]

    text = call("--sample", second["sample"], "--out", tmp_path / "a.csv")[1].out
    assert f"Graph {second['source']} " in text
    table = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert table["edits"].tolist() == ["; ".join(second["edits"])]
    assert table["distance"].tolist() == pytest.approx([second["distance"]])

    status, output = call("--out", tmp_path / "a.jpg")
    assert status == 2
    assert ".csv, .json" in output.err
    assert "Searching" not in output.err
