"""Small trained models, and files of molecules, for the tests of predicting."""

import tempfile
from functools import cache
from pathlib import Path

import gda_core as gda
from gda_core.data.examples import example
from tests.graphs import easy_set

NEW = "id,smiles\n007,CCO\nb,C1CC\nc,c1ccccc1\n"


def acids():
    """48 rows of a SMILES string, a name and a label. The elements are C, N, O and S."""
    return [line.split(",") for line in example("smiles").data.decode().split()[1:]]


def messy_acids():
    """As a spreadsheet saves it, with two columns that could be the label and two bad rows."""
    lines = ["Assay of March", "", "ID;Structure; Outcome ;pIC50"]
    for at, (smiles, name, label) in enumerate(acids()):
        spelled = label.upper() if at % 7 == 0 else label
        lines.append(f"{name};{smiles} ;{spelled};{4 + at * 0.07:.2f}".replace(".", ","))
    lines[5:5] = ["broken;C1CC;acid;5", ";;;", "unlabelled;CCO;;5"]
    return "\r\n".join(lines).encode("utf-8-sig")


@cache
def molecules():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "acids.csv").write_bytes(example("smiles").data)
        return gda.load(path, store=gda.Store(Path(folder)))


@cache
def molecule_run(backbone="gcn"):
    path = gda.Store.default().root / "acids.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(example("smiles").data)
    return gda.run(path, backbone=backbone, epochs=60)


@cache
def degree_run():
    """Trained without a mixture, on trees (class a) and dense graphs (class b)."""
    return gda.run(easy_set(200), "none", epochs=30, split="random")


@cache
def molecule_model(backbone="gcn"):
    return gda.load_model(molecule_run(backbone))


@cache
def degree_model():
    return gda.load_model(degree_run())
