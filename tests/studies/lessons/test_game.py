"""Lesson 6's game, whose point must hold on any network."""

import numpy as np
import pytest
import torch

from gda_core.methods.shift.aia import AIA
from gda_core.studies.lessons.game import Game
from tests.shifting import built, motifs

GAMMAS = (0.0, 0.3, 3.0, 30.0, 3000.0)


def game_on(seed):
    graphs = motifs(seed=seed)
    return Game(built(AIA(masked_readout=seed % 2 == 0), graphs, seed)[0], graphs)


@pytest.mark.parametrize("seed", range(4))
def test_a_dearer_adversary_spends_less_and_gains_less_on_every_graph(seed):
    attacks = game_on(seed).best_attacks(GAMMAS, steps=6)
    for values in ([one.costs for one in attacks], [one.gains for one in attacks]):
        assert (np.diff(values, axis=0) <= 1e-12).all()
        assert np.min(values) >= -1e-12
        assert np.mean(values[0]) > 2 * np.mean(values[-1])


def test_masks_pieced_together_from_several_searches_have_the_outcome_that_is_claimed():
    game = game_on(0)
    for attack in game.best_attacks(GAMMAS, steps=6):
        costs, gains = game.outcome(*map(torch.from_numpy, (attack.mask.nodes, attack.mask.edges)))
        np.testing.assert_allclose([costs, gains], [attack.costs, attack.gains], atol=1e-10)
