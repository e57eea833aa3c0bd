import io
import zipfile

import numpy as np
import pytest

import gda_core as gda
from gda_core.data.examples import example
from gda_core.data.readers.options import FORMATS
from gda_core.runs.command_line import data_arguments
from gda_core.runs.spec import DataRef
from gda_core.studies.predict.model_file import model_bytes
from gda_ui import services, widgets
from tests.assays import table
from tests.pages import open_page, press, rerun, text_of
from tests.predicting import NEW, messy_acids, molecule_model, molecule_run
from tests.reading import CASES, RIGHT_VALUES, files_of, save

pytestmark = pytest.mark.slow

ACIDS = example("smiles").data


def upload(app, files, at=0):
    uploader = app.file_uploader[at] if isinstance(at, int) else widget(app.file_uploader, at)
    listed = [(name, content, "application/octet-stream") for name, content in files.items()]
    uploader.set_value(listed if uploader.accept_multiple_files else listed[0])
    return rerun(app)


def widget(controls, label):
    return next(one for one in controls if one.label.startswith(label))


def enter(app, controls, label, value):
    widget(controls, label).set_value(value)
    return rerun(app)


def role(app, name):
    return next(
        one for one in app.selectbox if one.label.endswith(f"[**{widgets.escaped(name)}**]")
    )


def assign(app, name, value):
    role(app, name).set_value(value)
    return rerun(app)


def chosen(app):
    assert "own" not in app.query_params
    return services.store().data.get(app.query_params["data"])


def unzipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}


def test_the_form_opens_from_a_link_with_an_example_of_each_format():
    app = open_page("data", own=1)
    assert len(app.download_button) == len(FORMATS)
    assert not app.metric
    assert press(app, "Back to the data sets").metric


def test_an_ambiguous_label_is_asked_for_and_a_number_is_cut():
    app = upload(open_page("data", own=1), {"assay.csv": messy_acids()})
    assert "'Outcome', 'pIC50'" in app.info[0].value
    assert "--" not in app.info[0].value
    assert role(app, "Structure").value == "smiles"
    assert widget(app.button, "Load").disabled
    enter(app, app.selectbox, "Label column", "pIC50")
    assert not app.info
    assert not widget(app.button, "Load").disabled  # As a number.
    enter(app, app.text_input, "Threshold", "high")
    assert "must be a number" in text_of(app)
    assert (widget(app.selectbox, "Label column").value, role(app, "pIC50").value) == (
        "pIC50",
        "label",
    )
    assert widget(app.button, "Load").disabled
    enter(app, app.text_input, "Threshold", "5,5")
    graphs = chosen(press(app, "Load"))
    assert graphs.classes == ("below 5.5", "5.5 or more")
    assert app.dataframe[0].value["row"].tolist() == [6]


def in_the_open(app):
    """The labels of the controls that are not under More."""
    hidden = {id(one) for more in app.get("popover") for one in more}
    controls = [*app.selectbox, *app.multiselect, *app.text_input, *app.file_uploader]
    return [one.label for one in controls if id(one) not in hidden]


@pytest.mark.parametrize(("name", "options", "right", "notice"), RIGHT_VALUES)
def test_each_case_gives_its_right_values_through_the_form(name, options, right, notice):
    app, path = open_page("data", own=1), CASES / name
    if path.is_dir():
        upload(enter(app, app.toggle, "Upload a whole folder", True), files_of(path))
    else:
        upload(app, {path.name: path.read_bytes()})
    labels = {"label_column": "Label column", "negative": "Negative", "cut": "No edge below"}
    for option, value in options.items():
        if option in ("id_column", "smiles_column"):
            press(app, widgets.escaped(f"{'Id' if option == 'id_column' else 'SMILES'}: {value}"))
        else:
            enter(app, [*app.selectbox, *app.text_input], labels.get(option, "Threshold"), value)
    report = gda.inspect(chosen(press(app, "Load")))
    report["skipped"] = len(report["skipped"])
    assert {key: report[key] for key in right} == right
    assert notice in " ".join(report["notices"])
    assert "Read as: " in text_of(app)


def test_a_threshold_counts_only_for_its_own_column():
    rows = [f"{'C' * at},{at / 3:.2f},{at % 3}" for at in range(1, 25)]
    app = upload(
        open_page("data", own=1), {"a.csv": "\n".join(["smiles,ki,stage", *rows]).encode()}
    )
    enter(app, app.selectbox, "Label column", "ki")
    widget(app.text_input, "Threshold").set_value("1")  # A browser sends both changes at once.
    enter(app, app.selectbox, "Label column", "stage")
    assert widget(app.text_input, "Threshold").value == ""
    assert chosen(press(app, "Load")).classes == ("0", "1", "2")


def test_a_control_that_a_message_names_is_in_the_open():
    app = upload(open_page("data", own=1), {"e.csv": b"graph,source,target\ng1,a,b\ng2,a,b\n"})
    assert "Table of labels" in in_the_open(app)
    upload(app, {"c.csv": (CASES / "signed-weights/correlations.csv").read_bytes()})
    assert not {"Table of labels", "Negative weights"} & set(in_the_open(app))
    assert "“Negative weights”" in press(app, "Load").error[0].value
    assert "Negative weights" in in_the_open(app)
    assert not enter(app, app.selectbox, "Negative", "drop").error


def test_one_unit_is_chosen_from_the_values_in_the_file():
    text = (CASES / "relation-column/activities.csv").read_bytes().replace(b'"nM"', b'"uM"', 2)
    app = upload(open_page("data", own=1), {"units.csv": text})
    enter(app, app.selectbox, "Label column", "Standard Value")
    enter(app, app.text_input, "Threshold", "1000")
    assert "Keep only rows with" in in_the_open(app)
    press(app, "Standard Units = nM")
    assert widget(app.multiselect, "Keep only").value == ["Standard Units=nM"]
    assert role(app, "Standard Relation").value == "bound"
    assert chosen(press(app, "Load")).class_counts.tolist() == [13, 12]


def test_columns_and_files_are_given_other_roles():
    files = {"noise.csv": (CASES / "label-copy/noise.csv").read_bytes(), "notes.csv": b"a,b\nc,d\n"}
    app = assign(upload(open_page("data", own=1), files), "notes.csv", "unused")
    assert [role(app, name).value for name in ("e0", "label", "label_id")] == [
        "feature",
        "label",
        "unused",
    ]
    enter(assign(app, "e0", "unused"), app.multiselect, "Other columns", ["e7"])
    assign(assign(app, "e7", "unused"), "label_id", "label")
    assert role(app, "label").value == "unused"
    graphs = chosen(press(app, "Load"))
    assert (graphs.classes, len(graphs.node_values)) == (("0", "1"), 6)
    assert "--roles" in data_arguments(DataRef.of(graphs))


def test_a_table_with_unknown_names_is_read_by_its_roles_alone():
    text = b"net,left,right,strength,dx\nx,1,2,3,a\nx,2,3,4,a\ny,1,2,5,b\n"
    app = upload(open_page("data", own=1), {"e.csv": text})
    for name, value in {"right": "target", "left": "source", "net": "graph"}.items():
        assert widget(app.button, "Load").disabled
        assert role(assign(app, name, value), name).value == value
    graphs = chosen(press(assign(app, "strength", "weight"), "Load"))
    assert (graphs.classes, graphs.topology.weights.tolist()) == (("a", "b"), [3, 4, 5])


def test_a_load_that_loses_much_stops_until_the_visitor_insists():
    app = upload(open_page("data", own=1), {"a.csv": ACIDS.replace(b"OC(=O)C", b"xC", 9)})
    assert "go on without these rows with “Load anyway”" in press(app, "Load").error[0].value
    assert len(chosen(press(app, "Load anyway")).skipped) == 9


def test_a_wrong_choice_can_be_undone():
    app = upload(open_page("data", own=1), {"acids.csv": ACIDS})
    enter(app, app.selectbox, "Format", "graphml")
    assert app.error
    assert len(chosen(press(press(app, "Back to the guesses"), "Load"))) == 48


def test_a_second_upload_of_one_name_and_size_is_new_data():
    flipped = ACIDS.replace(b"mol-1,acid", b"mol1,other")
    assert len(flipped) == len(ACIDS)
    app = upload(open_page("data", own=1, run=molecule_run().id), {"twin.csv": ACIDS})
    first = chosen(press(app, "Load"))
    second = chosen(press(upload(press(app, "Use your own data"), {"twin.csv": flipped}), "Load"))
    assert first.class_counts.tolist() == [24, 24]
    assert second.class_counts.tolist() == [23, 25]
    assert "run" not in app.query_params
    twins = [title for title in widget(app.selectbox, "Data set").options if "twin" in title]
    assert len(set(twins)) == 2


@pytest.mark.parametrize("format", ["tu", "graphml"])
def test_loose_files_are_one_data_set(format):
    app = upload(open_page("data", own=1), unzipped(example(format).data))
    assert chosen(press(app, "Load")).class_counts.tolist() == [24, 24]


def test_further_tables_come_with_the_edges_or_after_them():
    edges = {"edges.csv": b"graph,source,target\ng1,a,b\ng2,a,b\ng2,b,c\n"}
    labels = {"labels.csv": b"graph,label\ng1,ill\ng2,well\n"}
    nodes = {"nodes.csv": b"graph,node,type\ng1,a,A\ng1,b,B\ng2,a,A\ng2,b,A\ng2,c,B\n"}
    together = chosen(press(upload(open_page("data", own=1), edges | labels | nodes), "Load"))
    app = upload(open_page("data", own=1), edges)
    assert "Table of labels" in app.info[0].value
    apart = chosen(
        press(upload(upload(app, labels, "Table of labels"), nodes, "Table of n"), "Load")
    )
    assert apart.fingerprint == together.fingerprint
    assert list(apart.node_tags) == ["type"]
    assert "--nodes-file" in data_arguments(DataRef.of(apart))
    origin = dict(apart.origin)
    assert gda.load(origin.pop("source"), **origin).fingerprint == apart.fingerprint


def test_a_path_is_typed_and_never_taken_from_the_link(tmp_path):
    path = save(tmp_path, "typed.csv", ACIDS.replace(b"mol-", b"typed-"))
    app = open_page("data", own=1, path=path, labels_file=path)
    enter(app, app.segmented_control, "Source", "Path")
    assert not app.selectbox
    enter(app, app.text_input, "A file or folder", str(tmp_path / "absent.csv"))
    assert "no file or folder" in app.error[0].value
    enter(app, app.text_input, "A file or folder", f'"{path}"')
    assert chosen(press(app, "Load")).name == "typed"


def test_a_name_loads_or_says_why_not():
    app = open_page("data", own=1)
    enter(app, app.segmented_control, "Source", "TU name")
    widget(app.text_input, "Name in").set_value("NOWHERE")
    assert "NOWHERE" in press(app, "Load").error[0].value
    widget(app.text_input, "Name in").set_value("motif")
    assert press(app, "Load").query_params["data"] == "Motif"


def test_predict_follows_the_mixture_page():
    run = molecule_run()
    app = open_page("predict", run=run.id, projection="pca", k=2, head_epochs=1)
    assert "K = 2" in text_of(app)
    table = upload(app, {"new.csv": NEW.encode()}).dataframe[0].value
    assert table["id"].tolist() == ["007", "b", "c"]
    assert "Row 1 (id 007):" in text_of(app)
    tuned = gda.tune(run, k=2, head_epochs=1)
    np.testing.assert_array_equal(table["p_acid"], gda.predict(tuned, table["smiles"])["p_acid"])

    enter(app, app.text_input, "Or type", "C[Se]C")
    assert "element Se" in text_of(app)
    assert "element Se" in text_of(open_page("predict", **app.query_params))
    enter(app, app.text_input, "Or type", "C1CC")
    assert "not valid SMILES" in app.warning[0].value
    enter(app, app.text_input, "Or type", "")
    rerun(rerun(app.switch_page("pages/start.py")).switch_page("pages/predict.py"))
    assert "Predicted 2 of 3 rows" in text_of(app)
    assert "trained on molecules" in upload(app, {"e.csv": example("edges").data}).error[0].value


def test_predict_takes_a_model_file_in_an_empty_store(tmp_path, monkeypatch):
    content = model_bytes(molecule_model())
    monkeypatch.setenv("GDA_HOME", str(tmp_path))
    app = open_page("predict")
    assert "needs a trained model" in text_of(app)
    enter(app, app.segmented_control, "Model", "file")
    assert "damaged" in upload(app, {"model.safetensors": content[:-4]}).error[0].value
    assert "From the file" in text_of(upload(app, {"model.safetensors": content}))
    table = upload(app, {"new.csv": NEW.encode()}, "New molecules").dataframe[0].value
    assert table["p_acid"].iloc[0] == gda.predict(molecule_model(), "CCO")["p_acid"][0]


def potencies():
    rows = table()[["name", "smiles"]].assign(Ki=(10 ** (2 * table()["solubility"])))
    return {"ki.csv": rows.to_csv(index=False).encode()}


def test_a_wide_ranging_label_is_loaded_on_the_scale_that_the_form_shows():
    app = upload(open_page("data", own=1), potencies())
    assert widget(app.selectbox, "Scale").value == "log"
    logs = chosen(press(app, "Load")).targets
    assert logs == pytest.approx(2 * table()["solubility"].to_numpy(), abs=1e-4)

    app = upload(open_page("data", own=1), potencies())
    enter(app, app.selectbox, "Scale", "linear")
    assert chosen(press(app, "Load")).targets == pytest.approx(10**logs, rel=1e-4)


def test_a_scale_no_longer_counts_once_a_threshold_hides_it():
    app = upload(open_page("data", own=1), potencies())
    for scale in ("linear", "log"):
        enter(app, app.selectbox, "Scale", scale)
    enter(app, app.text_input, "Threshold", "1")
    assert chosen(press(app, "Load")).classes == ("below 1", "1 or more")
