from dataclasses import replace

import numpy as np
import pytest
from rdkit import Chem

import gda_core as gda
from gda_core.data.duplicates import find_duplicates
from gda_core.data.loading import from_smiles
from gda_core.data.molecules import chirality_of
from gda_core.data.recipe import FeatureRecipe
from tests.reading import CASES, tags

FILES = CASES / "chirality"
STEREO = [
    "N[C@@H](C)C(=O)O",
    "N[C@H](C)C(=O)O",
    "C[C@H]1CC[C@@H](C)CC1",
    "C[C@H]1CC[C@H](C)CC1",
    "C/C=C/[C@@H](O)/C=C\\C",
    "C/C(F)=C(/Cl)C[S@](=O)c1ccccc1",
    "C/C(F)=C(\\Cl)C[S@](=O)c1ccccc1",
    "OC[C@H]1O[C@@H](O)[C@H](O)[C@@H](O)[C@@H]1O",
]


def test_l_alanine_is_s():
    assert tags(from_smiles(STEREO[:1]), "chirality")[:3] == ["unspecified", "S", "unspecified"]


def test_no_feature_depends_on_the_spelling_and_isomers_differ():
    molecules = map(Chem.MolFromSmiles, STEREO)
    spellings = [Chem.MolToRandomSmilesVect(one, 12, randomSeed=1) for one in molecules]
    groups = find_duplicates(from_smiles(np.ravel(spellings))).groups
    assert groups.tolist() == np.repeat(range(len(STEREO)), 12).tolist()


def test_two_spellings_are_one_duplicate_with_conflicting_labels(store):
    report = gda.inspect(gda.load(FILES / "same.csv"))
    assert report["duplicates"] == 1
    assert "another label" in report["notices"][-1]


def test_one_molecule_gets_one_prediction(store):
    run = gda.run(FILES / "train.csv", "none", backbone="gin", width=8, epochs=60)
    found = [gda.predict(run, FILES / name)["p_active"] for name in ("new.csv", "new.sdf")]
    assert np.concatenate(found) == pytest.approx([found[0][0]] * 4, abs=1e-5)
    assert found[0][0] > 0.5 > gda.predict(run, STEREO[1])["p_active"][0]
    assert not run.recipe.notices


def test_a_model_from_before_predicts_as_it_did_and_says_so(store):
    model = gda.load_model(FILES / "format-1.safetensors")
    table = gda.predict(model, FILES / "new.csv")
    assert table["p_active"].tolist() == pytest.approx([0.997372, 0.005558, 0.005558], abs=1e-5)
    assert set(table["unseen_values"]) == {""}
    assert "two spellings" in model.recipe.notices[0]


def test_a_set_stored_before_is_encoded_like_a_new_one():
    new = from_smiles(STEREO)
    old = replace(new, node_tags={**new.node_tags, "chirality": chirality_of(STEREO, True)})
    for trained_on in (new, old):
        recipe = FeatureRecipe.fit(trained_on, np.arange(len(STEREO)))
        assert np.array_equal(recipe.encode(old).nodes.dense(), recipe.encode(new).nodes.dense())
