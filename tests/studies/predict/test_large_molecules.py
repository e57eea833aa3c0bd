import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.Descriptors import descList

from gda_core.studies.predict.describer import PROBES
from gda_core.studies.predict.estate import estate_descriptors

PEPTIDE = "N" + "[C@@H](Cc1ccccc1)C(=O)N[C@@H](CS)C(=O)N" * 8


@pytest.mark.parametrize("smiles", [*PROBES, PEPTIDE, "C", "[Na+].[Cl-]", "C[Pt](I)(I)C", "*CO"])
def test_the_e_state_descriptors_equal_rdkits(smiles):
    theirs = {name: of(Chem.MolFromSmiles(smiles)) for name, of in descList if "EState" in name}
    ours = estate_descriptors(Chem.MolFromSmiles(smiles))
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[name] for name in theirs], [*theirs.values()], atol=1e-8)
