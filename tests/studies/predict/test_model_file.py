import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st

import gda_core as gda
from gda_core.errors import BadData
from gda_core.studies.fit.held_out import HeldOut
from gda_core.studies.predict import descriptors, model_file
from gda_core.studies.predict.model_file import KEY, checksum, model_bytes
from tests.assays import loaded, table
from tests.graphs import easy_set
from tests.predicting import degree_model, molecule_model
from tests.reading import save


def rewritten(folder, change, content=None):
    """A model file changed by someone who knows the format, so with a right checksum."""
    path = save(folder, "model.safetensors", content or model_bytes(degree_model()))
    with safetensors.safe_open(path, "numpy") as file:
        record = json.loads(file.metadata()[KEY])
    tensors = safetensors.numpy.load(path.read_bytes())
    del record["checksum"]
    change(record, tensors)
    record["checksum"] = checksum(record, tensors)
    return save(folder, "changed", safetensors.numpy.save(tensors, {KEY: json.dumps(record)}))


@pytest.mark.parametrize("kind", ["gcn", "gin", "degrees", "structure-blind"])
def test_a_file_predicts_identically_with_an_empty_store(tmp_path, monkeypatch, kind):
    if kind in ("gcn", "gin"):
        model, new = molecule_model(kind), ["CCO", "C1CC", "C[Se]C", "OC(=O)Cc1ccccc1"]
    else:
        blind = kind == "structure-blind"
        model = gda.run(easy_set(), kind, epochs=5) if blind else degree_model()
        new = easy_set(9, seed=3)
    expected = gda.predict(model, new)
    gda.export_model(model, tmp_path / "model.safetensors")
    monkeypatch.setenv("GDA_HOME", str(tmp_path / "empty"))
    loaded = gda.load_model(str(tmp_path / "model.safetensors"))
    assert gda.predict(loaded, new).equals(expected)
    assert model_bytes(loaded) == (tmp_path / "model.safetensors").read_bytes()


def test_other_files_are_refused_for_what_they_are(tmp_path, monkeypatch):
    whole = model_bytes(degree_model())
    torch.save({"weight": torch.zeros(2)}, tmp_path / "torch.pt")
    for content, words in (
        (b"", "not a model file"),
        (b"smiles,label\nCCO,1\n", "not a model file"),
        (pickle.dumps([1]), "pickle"),
        ((tmp_path / "torch.pt").read_bytes(), "pickle"),
        (safetensors.numpy.save({"weight": np.zeros(2)}), "no model of GDA Explorer"),
        (whole[:-10], "damaged"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "checksum"),
        ((2**60).to_bytes(8, "little") + b"{}", "damaged"),
    ):
        with pytest.raises(BadData, match=words):
            gda.load_model(save(tmp_path, "model", content))
    with pytest.raises(BadData, match="no model file"):
        gda.load_model(str(tmp_path / "absent.safetensors"))
    monkeypatch.setattr(model_file, "MAX_BYTES", len(whole) - 1)
    with pytest.raises(BadData, match="more than any model file"):
        gda.load_model(save(tmp_path, "model", whole))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r, t: r.update(format=4), "format 4.*Upgrade"),
        (lambda r, t: r["members"][0].update(method="later"), "this release lacks"),
        (lambda r, t: r["members"][0]["architecture"].update(width=10**9), "width must be"),
        (lambda r, t: r["recipe"].update(degrees=10**12), "features do not fit"),
        (lambda r, t: r["members"][0]["recipe"].update(degrees=3), "damaged"),
        (lambda r, t: r["task"].update(classes=["a"] * 1000), "different classes"),
        (lambda r, t: r.pop("recipe"), "damaged"),
        (lambda r, t: t.update({"head0.bias": np.full(2, np.nan)}), "head does not fit"),
        (lambda r, t: t.update({"mixture0.means": np.zeros((5, 3))}), "damaged"),
    ],
)
def test_a_file_that_does_not_add_up_is_refused(tmp_path, change, words):
    with pytest.raises(BadData, match=words):
        gda.load_model(rewritten(tmp_path, change))


ENSEMBLE = Path(__file__).parents[2] / "compatibility/format-2/ensemble-number.safetensors"


def changed(name, change):
    return lambda record, tensors: tensors.update({name: change(tensors[name])})


@pytest.mark.parametrize(
    "change",
    [
        changed("member0.features", lambda a: a + 5000),
        changed("member0.features", lambda a: a[:5]),
        changed("member0.thresholds", lambda a: a[:5]),
        changed("member0.roots", lambda a: a + 10**9),
        changed("member0.roots", lambda a: np.zeros(10**5, a.dtype)),
        changed("member0.roots", lambda a: a.astype(float)),
        changed("member0.right", lambda a: np.maximum(a, 0)),
        changed("member0.columns", lambda a: a + 2**21),
        changed("member0.columns", lambda a: np.zeros(10**5, a.dtype)),
        changed("member0.leaves", lambda a: a * np.nan),
        changed("member1.coefficients", lambda a: a[1:]),
        changed("support1.numbers", lambda a: a[:, 1:]),
        changed("known.numbers", lambda a: a[:, 1:]),
        changed("known.labels", lambda a: a[1:]),
        changed("known.counts", lambda a: a * 0 + 2**30),
        lambda record, tensors: record.update(members=record["members"] * 1000),
        lambda record, tensors: record["calibration"].update(reach=[1]),
    ],
)
def test_impossible_arrays_are_refused_when_the_file_is_opened(tmp_path, change):
    with pytest.raises(BadData, match="damaged"):
        gda.load_model(rewritten(tmp_path, change, ENSEMBLE.read_bytes()))


@pytest.mark.parametrize("made_by", ["this release", "release 0.1"])
def test_a_model_does_not_predict_from_a_descriptor_that_rdkit_changed(
    tmp_path, monkeypatch, made_by
):
    path, rows = tmp_path / "model.safetensors", table()[::7]
    if made_by == "this release":
        monkeypatch.setattr(HeldOut, "best", lambda *arguments, **options: "Extra trees")
        gda.export_model(gda.fit(loaded(rows, "solubility"), minutes=0.1, folds=3), path)
    else:  # Its molecules had names. One without goes by its SMILES, which then serves as a probe.
        smiles = table().set_index("name")["smiles"]
        path = rewritten(
            tmp_path,
            lambda r, t: r.update(names=smiles[r["names"]].tolist()),
            ENSEMBLE.read_bytes(),
        )
    assert gda.predict(path, "CCO")["prediction"].notna().all()
    functions = descriptors._functions()
    monkeypatch.setitem(functions, "NumHAcceptors", functions["NOCount"])
    with pytest.raises(BadData, match="computes NumHAcceptors otherwise"):
        gda.predict(path, "CCO")


@given(st.integers(0, 2000), st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(tmp_path_factory, at, flip):
    whole = model_bytes(degree_model())
    changed = whole[:at] + bytes([whole[at] ^ flip]) + whole[at + 1 :]
    try:
        loaded = gda.load_model(save(tmp_path_factory.getbasetemp(), "changed", changed))
    except BadData:
        return
    assert model_bytes(loaded) == whole
