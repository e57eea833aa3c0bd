"""Files as users of other tools have reported them, through Python and the command line."""

import json

import pytest

import gda_core as gda
from gda_core.cli import main
from tests.reading import CASES, RIGHT_VALUES


def by_command(path, options, capsys):
    flags = [word for n, value in options.items() for word in (f"--{n.replace('_', '-')}", value)]
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(path), *flags, "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(("name", "options", "right", "notice"), RIGHT_VALUES)
def test_each_case_gives_its_right_values(store, capsys, name, options, right, notice):
    report = gda.inspect(gda.load(CASES / name, **options))
    assert report == by_command(CASES / name, options, capsys)
    report["skipped"] = len(report["skipped"])
    assert {key: report[key] for key in right} == right
    assert notice in " ".join(report["notices"])


def test_signed_weights_are_refused_with_the_way_out(store):
    with pytest.raises(gda.GdaError, match=r"'-0\.09' is negative.*`negative`.*drop.*absolute"):
        gda.load(CASES / "signed-weights/correlations.csv")


def test_the_report_lists_the_features(store, capsys):
    for name, words in [
        ("vector-cells/data", "Node features: 'feat_1', 'feat_2', 'feat_3' as numbers."),
        ("matrices/data", "Node features: the degrees. Edge weights: from 0.2"),
    ]:
        with pytest.raises(SystemExit, match="0"):
            main(["inspect", str(CASES / name)])
        assert words in capsys.readouterr().out


def test_an_empty_cell_in_one_column_shifts_no_prediction(store):
    table = gda.predict(CASES / "chirality/format-1.safetensors", CASES / "one-column/new.csv")
    assert table["smiles"].tolist()[2:5] == ["CCC", "", "CCCC"]
    assert table["problem"].tolist() == [""] * 3 + ["No SMILES."] + [""] * 6


def test_networks_to_predict_are_not_merged_in_silence(store, tmp_path):
    run = gda.run(CASES / "zero-weights/sparse.csv", "none", epochs=1, split="random")
    text = (CASES / "zero-weights/sparse.csv").read_text().replace("subject", "animal")
    (path := tmp_path / "new.csv").write_text(text)
    with pytest.raises(gda.GdaError, match=r"'animal' seems to divide new\.csv into 24 graphs"):
        gda.predict(run, path)
    assert len(gda.predict(run, path, graph_column="animal")) == 24
    assert len(gda.predict(run, path, graph_column="none")) == 1
