import csv
import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gda_core as gda
from gda_core.cli import main
from gda_core.data.examples import example
from gda_core.errors import BadData
from gda_core.plotting.export import ExportOptions, render
from gda_core.studies.map.projection import fit_pca
from gda_core.studies.predict.api import predictions
from gda_core.studies.predict.figures import own_projection, predictions_map
from tests.graphs import easy_set, graph_set
from tests.predicting import NEW, acids, degree_model, degree_run, molecule_model, molecule_run
from tests.reading import save

OURS = ["prediction", "p_acid", "p_other", "problem", "unusual", "unseen_values"]
POOL = ["CCO", "C", "C1CC", "", "[Na+].[Cl-]", "C[Se]C", "OC(=O)c1ccccc1", "C" * 200]


def answers(model, data):
    return predictions(model, data, {}, gda.Store.default())


def sized(*sizes):
    graph = nx.path_graph(len(sizes))
    nx.set_node_attributes(graph, dict(enumerate(sizes)), "size")
    return graph


def test_rows_come_out_in_order_with_the_bad_one(tmp_path):
    table = gda.predict(molecule_model(), save(tmp_path, "new.csv", NEW))
    assert list(table.columns) == ["id", "smiles", *OURS]
    assert table["id"].tolist() == ["007", "b", "c"]
    assert table["smiles"].tolist() == ["CCO", "C1CC", "c1ccccc1"]
    assert table["problem"].ne("").tolist() == table["p_acid"].isna().tolist() == [0, 1, 0]
    assert table["prediction"].eq("").tolist() == [0, 1, 0]
    assert "C1CC" in table["problem"][1]


@pytest.mark.parametrize("name", ["new.csv", "new.txt", "new.smi"])
def test_a_list_without_a_header_loses_no_row(tmp_path, name):
    table = gda.predict(molecule_model(), save(tmp_path, name, "CCO\nCCN\nCCC\n"))
    assert table["smiles"].tolist() == ["CCO", "CCN", "CCC"]
    assert table["p_acid"].notna().all()


@pytest.mark.parametrize("count", [1, 33])
def test_one_prediction_for_each_graph_and_the_runs_own(tmp_path, count):
    text = "\n".join(["smiles,name,label", *map(",".join, acids()[:count])])
    table = gda.predict(molecule_run().id[:8], save(tmp_path, "new.csv", text))
    expected = molecule_run().probabilities[:count]
    np.testing.assert_allclose(table[["p_acid", "p_other"]], expected, atol=1e-8)
    assert table["label"].tolist() == [label for _, _, label in acids()[:count]]


def test_the_tuned_head_predicts():
    tuned, smiles = gda.tune(molecule_run(), head_epochs=1), [row[0] for row in acids()]
    chances = gda.predict(tuned, smiles)["p_acid"]
    np.testing.assert_allclose(chances, tuned.probabilities[:, 0], atol=1e-8)
    assert np.abs(chances - molecule_run().probabilities[:, 0]).max() > 1e-4


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
@settings(max_examples=8)
@given(st.lists(st.sampled_from(POOL), min_size=2, max_size=5))
def test_a_row_does_not_depend_on_the_others(backbone, smiles):
    model = molecule_model(backbone)
    alone = pd.concat([gda.predict(model, [one]) for one in smiles], ignore_index=True)
    assert gda.predict(model, smiles).to_csv() == alone.to_csv()


def test_a_word_among_one_graphs_numbers_spoils_that_graph_only():
    training = [sized(at % 2 + 0.5, at / 20, 1.0) for at in range(20)]
    model = gda.load_model(gda.run(gda.load(training, [0, 1] * 10), "none", epochs=5))
    good = sized(0.5, 2.0, "NA")
    table = gda.predict(model, [sized(1.0, "large"), good, sized(3e38, -3e38, 3e38)])
    assert "'large'" in table["problem"][0]
    assert table["p_0"][1] == gda.predict(model, good)["p_0"][0]
    assert table["problem"].ne("").tolist() == table["p_0"].isna().tolist() == [1, 0, 1]
    with pytest.raises(BadData, match="'size'"):
        gda.predict(model, [nx.path_graph(3)])


@pytest.mark.parametrize("backbone", ["gcn", "gin"])
def test_single_atoms_and_salts_have_finite_embeddings(backbone):
    for smiles in (["C"], ["C", "O", "[Na+].[Cl-]"]):
        found = answers(molecule_model(backbone), smiles)
        assert np.isfinite(found.embeddings).all()
    assert found.graphs.topology.node_counts.tolist() == [1, 1, 2]


def test_a_triangle_written_three_ways_has_one_embedding(tmp_path):
    once = ["g,a,b", "g,b,c", "g,c,a"]
    both = [*once, "g,b,a", "g,c,b", "g,a,c"]
    texts = ["\n".join(["graph,source,target", *rows]) for rows in (once, both, once * 2, once[:2])]
    *triangles, path = (answers(degree_model(), save(tmp_path, "t.csv", t)) for t in texts)
    assert len({found.embeddings.tobytes() for found in triangles}) == 1
    assert not np.allclose(path.embeddings, triangles[0].embeddings)


def test_unseen_values_are_scored_with_a_note():
    shapes = [nx.path_graph(5 + at) if at % 2 else nx.full_rary_tree(2, 5 + at) for at in range(20)]
    run = gda.run(graph_set(shapes), "none", epochs=5)
    table = gda.predict(run, [nx.star_graph(50), nx.path_graph(9)])
    assert table["unseen_values"].tolist() == ["degrees above 3 are read as that degree", ""]
    assert table["p_a"].notna().all()
    row = gda.predict(molecule_model(), "C[Se]C").iloc[0]
    assert row["unseen_values"] == "element Se is read as unknown"
    assert row["problem"] == ""
    selenium, tellurium, sulfur = answers(molecule_model(), ["C[Se]C", "C[Te]C", "CSC"]).embeddings
    assert selenium.tolist() == tellurium.tolist() != sulfur.tolist()


def test_far_graphs_are_flagged_and_ordinary_ones_mostly_not():
    assert not degree_run().mixtures
    fresh = gda.predict(degree_model(), easy_set(300, seed=1))
    assert fresh["unusual"].eq("yes").mean() < 0.08
    far = [nx.complete_graph(40), nx.empty_graph(9), nx.complete_bipartite_graph(3, 60)]
    assert gda.predict(degree_model(), far)["unusual"].eq("yes").all()


def test_pyg_and_networkx_graphs_agree():
    from torch_geometric.utils import from_networkx

    shapes = [nx.cycle_graph(5), nx.complete_graph(7)]
    one, other = (gda.predict(degree_model(), g) for g in (shapes, map(from_networkx, shapes)))
    assert one["p_a"].tolist() == other["p_a"].tolist()
    assert one["p_a"][0] > one["p_a"][1]


def test_the_wrong_kind_of_input_is_refused(tmp_path):
    with pytest.raises(BadData, match="cannot read molecules"):
        gda.predict(degree_model(), ["CCO"])
    with pytest.raises(BadData, match="trained on molecules"):
        gda.predict(molecule_model(), [nx.path_graph(3)])
    with pytest.raises(BadData, match=r"no file 'new\.csv'"):
        gda.predict(molecule_model(), "new.csv")
    with pytest.raises(BadData, match="one column"):
        gda.predict(molecule_model(), pd.DataFrame({"smiles": ["CCO"]}))
    for nothing in ([], save(tmp_path, "new.csv", "id,smiles\n")):
        with pytest.raises(BadData, match="no graph"):
            gda.predict(molecule_model(), nothing)
    assert "'size'" in " ".join(gda.predict(degree_model(), sized(1.5, 2.5)).attrs["notices"])


def test_a_forest_run_predicts_its_own_scores(tmp_path):
    run = gda.run(data := molecule_run().spec.data.fingerprint, "forest", trees=30)
    gda.export_model(run, path := tmp_path / "forest.safetensors")
    found = gda.predict(path, data).filter(regex="^p_")
    np.testing.assert_allclose(found, run.probabilities, atol=1e-6)


def test_degree_features_on_molecules_still_take_molecules(tmp_path):
    path = save(tmp_path, "acids.csv", example("smiles").data)
    assert gda.predict(gda.run(path, features="degree", epochs=2), "CCO")["problem"][0] == ""


def test_clashing_columns_are_both_kept(tmp_path):
    text = "smiles,prediction,input_prediction,p_acid\nCCO,mine,older,0.1\n"
    table = gda.predict(molecule_model(), save(tmp_path, "new.csv", text))
    assert list(table.columns[4:]) == OURS
    assert table.iloc[0, 1:4].to_dict() == {
        "input_input_prediction": "mine",
        "input_prediction": "older",
        "input_p_acid": "0.1",
    }


def test_the_training_files_columns_help_and_never_hinder(tmp_path):
    rows = [f"O,{smiles},{label}" for smiles, _, label in acids()]
    path = save(tmp_path, "train.csv", "\n".join(["smiles,product,kind", *rows]))
    graphs = gda.load(path, smiles_column="product", label_column="kind")
    model = gda.load_model(gda.run(graphs, epochs=10))
    expected = gda.predict(model, "CCN")["p_acid"][0]
    for text in ("smiles,product\nO,CCN", "structure\nCCN", "CCN", "product,smiles\nsoap,CCN"):
        assert gda.predict(model, save(tmp_path, "new.csv", text))["p_acid"][0] == expected


def test_new_graphs_stand_where_the_projection_places_them():
    run, model = molecule_run(), molecule_model()
    found, on = answers(model, ["C1CC", acids()[5][0], "FS(F)(F)(F)(F)F"]), fit_pca(run.embeddings)
    figure = predictions_map(model, on, found, run)
    assert figure.table["row"].tolist() == [2, 3]
    np.testing.assert_allclose(figure.table[["x", "y"]].iloc[0], on.coordinates[5], atol=1e-6)
    hovers = {
        int(point): text
        for layer in figure.layers()
        if layer.ids is not None
        for point, text in zip(layer.ids, layer.hover, strict=True)
    }
    assert "Row 2" in hovers[0]
    assert "\n0 from the nearest real graph" in hovers[0]
    assert "Unlike anything" in hovers[1]
    without_data = predictions_map(model, own_projection(model), found, None)
    assert b"<svg" in render(without_data, "svg", ExportOptions())


def test_the_command_writes_a_table_that_is_safe_to_open(tmp_path, capsys):
    source = save(tmp_path, "new.csv", NEW + "=1+1,CCN\n")
    model, out = tmp_path / "model.safetensors", tmp_path / "out.csv"
    main_ok(["export", molecule_run().id, "--out", model])
    capsys.readouterr()
    main_ok(["predict", model, source, "--out", out, "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["rows"], report["predicted"], report["problems"]) == (4, 3, 1)
    rows = list(csv.DictReader(io.StringIO(out.read_text("utf-8"))))
    assert [row["id"] for row in rows] == ["007", "b", "c", "'=1+1"]
    assert rows[1]["p_acid"] == rows[0]["problem"] == ""
    main_ok(["predict", molecule_run().id, source])
    assert capsys.readouterr().out == out.read_text("utf-8")
    main_ok(["predict", model, source, "--json"])
    assert json.loads(capsys.readouterr().out)["predictions"][1]["p_acid"] is None

    for bad, words in ((source, "overwritten"), (tmp_path / "out.xlsx", "must end in .csv")):
        with pytest.raises(SystemExit, match="2"):
            main(["predict", str(model), str(source), "--out", str(bad)])
        assert words in capsys.readouterr().err
    assert source.read_text().startswith(NEW)


def main_ok(words):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, words)))
