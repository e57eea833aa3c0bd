"""Model files of formats 2 and 3, made from generated molecules. Never rewrite them."""

import json
from pathlib import Path

import numpy as np
import pytest
import rdkit

import gda_core as gda

FILES = Path(__file__).parent
EXPECTED = {
    f"{folder}/{name}": expected
    for folder in ("format-2", "format-3")
    for name, expected in json.loads((FILES / folder / "expected.json").read_bytes()).items()
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_predicts_as_it_did(name):
    expected = EXPECTED[name]
    if name == "format-3/search-number.safetensors" and rdkit.__version__ < "2025.09":
        with pytest.raises(gda.GdaError, match="computes NumHAcceptors"):
            gda.predict(FILES / name, expected["input"])
        return
    table = gda.predict(
        FILES / name, np.array(expected["input"]) if "vectors" in name else expected["input"]
    )
    for column, values in expected["numbers"].items():
        np.testing.assert_allclose(table[column], values, atol=2e-3)
    for column, values in expected["texts"].items():
        assert table[column].tolist() == values
