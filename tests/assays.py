"""Generated molecules, whose labels have a known cause."""

import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem.Crippen import MolLogP

import gda_core as gda

RINGS = ["c1ccc({})cc1", "C1CCC({})CC1", "c1ccc({})nc1", "c1csc({})c1", "C1CC({})CO1", "C1CC1({})"]
RINGS += ["c1ccc2cc({})ccc2c1", "C1CCN(C{})CC1", "c1cc({})oc1", "C1CC({})C1"]
TAILS = ["", "CC", "OCC", "CCCCC", "NC(=O)C"]
NITRILE = "C#N"
GROUPS = ["O", "Cl", "C(=O)O", "CCC", "N", NITRILE]


def table():
    """300 rows. `solubility` is minus logP with noise, and the nitriles are `active`."""
    smiles = [tail + ring.format(group) for ring, tail, group in product(RINGS, TAILS, GROUPS)]
    logp = np.array([MolLogP(Chem.MolFromSmiles(one)) for one in smiles])
    noise = np.random.default_rng(0).normal(0, 0.2, len(smiles))
    return pd.DataFrame(
        {
            "name": [f"M-{at}" for at in range(len(smiles))],
            "smiles": smiles,
            "solubility": (noise - logp).round(3),
            "active": ["yes" if NITRILE in one else "no" for one in smiles],
            "part": np.random.default_rng(1).choice(["train", "test"], len(smiles), p=[0.6, 0.4]),
        }
    )


def loaded(rows, label, **options):
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder) / "assay.csv", index=False)
        return gda.load(path, label_column=label, store=gda.Store(Path(folder)), **options)


@cache
def assay(label):
    return loaded(table(), label)
