"""DIR, CIGA, CAL, GSAT, DisC and GREA."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from torch.nn.functional import cross_entropy

from gda_core.methods.shift.base import Epoch, losses, variance
from gda_core.methods.shift.cal import CAL, from_uniform
from gda_core.methods.shift.ciga import CIGA, contrastive, hinge
from gda_core.methods.shift.dir import DIR, intervened_risks
from gda_core.methods.shift.disc import DisC, difficulty
from gda_core.methods.shift.grea import GREA
from gda_core.methods.shift.gsat import GSAT, information
from gda_core.models.stack import arcs_of, both_ways, graph_of_arc, size_gap
from tests.augmenting import tiny
from tests.graphs import seeds
from tests.shifting import LATE, built, changed_by, gradients, learner_of, reached

pytestmark = pytest.mark.slow


def normal(seed, *shape):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape))


@pytest.mark.parametrize(
    ("method", "term"),
    [
        (DIR(), "penalty"),
        (CIGA(), "contrast"),
        (CIGA(), "remainder"),
        (CAL(), "uniformity"),
        (CAL(), "intervention"),
        (GSAT(), "penalty"),
        (GSAT(on_nodes=True), "penalty"),
        (DisC(), "swapping"),
    ],
    ids=str,
)
def test_every_extra_term_changes_some_gradient(method, term):
    found = []
    for variant in (method, method, method.updated({term: 0})):
        network, batch = built(variant)
        found.append(
            torch.cat(
                [g.ravel() for g in gradients(variant.loss(network, batch, LATE), network).values()]
            )
        )
    assert found[0].equal(found[1])
    assert not found[0].allclose(found[2])


def test_dir_cuts_every_graph_into_two_parts_of_the_stated_sizes():
    network, batch = built(DIR(causal_share=0.3), tiny("featured"))
    _, causal, spurious = network.split(batch)
    graphs, arcs = graph_of_arc(batch), arcs_of(batch)
    assert ((causal.weights > 0) ^ (spurious.weights > 0)).all()
    sizes, kept = (torch.bincount(g, minlength=8) for g in (graphs, graphs[causal.weights > 0]))
    assert kept.tolist() == [math.ceil(round(0.3 * size, 6)) for size in sizes.tolist()]
    touched = {*arcs.source[causal.weights > 0].tolist(), *arcs.target[causal.weights > 0].tolist()}
    edgeless = {0, 1, 2, 3}
    assert set(causal.present.nonzero()[:, 0].tolist()) == touched | edgeless


def test_dir_sends_each_gradient_to_its_own_place():
    network, batch = built(DIR())
    causal, spurious = DIR().logits(network, batch)
    assert reached(cross_entropy(spurious, batch.y), network) == {"other_head"}
    assert reached(cross_entropy(causal, batch.y), network) == {
        "scorer",
        "score",
        "encoder",
        "head",
    }


@given(seed=seeds)
def test_dirs_interventions_equal_a_loop(seed):
    (causal, spurious), y = normal(seed, 2, 5, 3), torch.eye(3).double()[[0, 1, 2, 0, 1]]
    plain = torch.stack([cross_entropy(causal * t.sigmoid(), y) for t in spurious])
    torch.testing.assert_close(intervened_risks(causal, spurious, y), plain)
    same = intervened_risks(causal, spurious[:1].expand(5, 3), y)
    assert variance(same) == pytest.approx(0, abs=1e-20)


@given(seed=seeds)
def test_the_contrastive_loss_equals_a_loop_and_ignores_length(seed):
    points, labels = normal(seed, 6, 4), [0, 0, 0, 1, 1, 2]
    units, each = points / points.norm(dim=1, keepdim=True), []
    for i in range(5):
        odds = {k: (units[i] @ units[k]).exp() for k in range(6) if k != i}
        each.append(
            np.mean([-(odds[p] / sum(odds.values())).log() for p in odds if labels[p] == labels[i]])
        )
    stretched = points * normal(seed + 1, 6, 1).exp()
    assert contrastive(stretched, torch.tensor(labels)).item() == pytest.approx(np.mean(each))


def test_cigas_terms_at_their_edges():
    assert contrastive(torch.ones(5, 3), torch.zeros(5)).item() == pytest.approx(math.log(4))
    assert contrastive(normal(0, 4, 3), torch.arange(4)) == 0
    assert contrastive(normal(0, 1, 3), torch.arange(1)) == 0
    assert hinge(torch.tensor([2.0, 3.0]), torch.tensor([1.0, 2.0])) == 0
    assert hinge(torch.tensor([2.0, 3.0, 1.0]), torch.tensor([1.0, 4.0, 2.0])) == 3


def test_cals_shares_sum_to_one_and_its_trivial_side_can_be_cut_off():
    method = CAL(uniformity=0, intervention=0)
    network, batch = built(method)
    causal, trivial = network.masks(batch).values()
    for total in (causal.nodes + trivial.nodes, causal.arcs + trivial.arcs):
        torch.testing.assert_close(total, torch.ones_like(total))
    own = {"encoder", "attention", "causal", "neck", "head"}
    assert reached(method.loss(network, batch, LATE), network) == own
    assert reached(CAL().loss(network, batch, LATE), network) - own == {
        "trivial",
        "trivial_head",
        "joint_head",
    }


@given(seed=seeds)
def test_the_divergences_equal_torchs(seed):
    logits, coins = normal(seed, 5, 3), normal(seed, 9).sigmoid()
    kinds = torch.distributions
    plain = kinds.kl_divergence(
        kinds.Categorical(logits=0 * logits), kinds.Categorical(logits=logits)
    )
    torch.testing.assert_close(from_uniform(logits), plain.mean())
    assert from_uniform(logits) > 0
    assert from_uniform(logits[:, :1].expand(5, 3)).item() == pytest.approx(0, abs=1e-12)
    plain = kinds.kl_divergence(kinds.Bernoulli(coins), kinds.Bernoulli(0 * coins + 0.7))
    assert information(coins, 0.7).item() == pytest.approx(plain.mean().item(), abs=1e-5)
    assert information(coins, 0.7) > 1e-4
    assert information(0 * coins + 0.7, 0.7).item() == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("on_nodes", [False, True])
def test_gsat_is_symmetric_and_random_only_in_training(on_nodes):
    network, batch = built(GSAT(on_nodes=on_nodes))
    first, second = (network.masks(batch)["attention"].arcs for _ in range(2))
    torch.testing.assert_close(first, both_ways(first, arcs_of(batch)))
    assert ((first >= 0) & (first <= 1)).all()
    assert not first.equal(second)
    assert network.eval()(batch).equal(network(batch))


def test_gsats_prior_falls_in_steps_and_arrives_in_a_short_run():
    priors = [GSAT().prior_in(Epoch(epoch, 100)) for epoch in (0, 9, 10, 20, 99)]
    assert priors == pytest.approx([0.9, 0.9, 0.8, 0.7, 0.7])
    assert GSAT(prior=0.5, interval=20).prior_in(Epoch(12, 24)) == pytest.approx(0.5)


def test_discs_heads_train_their_own_encoders_and_swap_only_later():
    network, batch = built(DisC())
    causal, bias = (losses(z, batch.y) for z in network.both_logits(*network.halves(batch)))
    assert reached(causal.mean(), network) == {"masker", "mask_head", "causal", "head"}
    assert reached(bias.mean(), network) == {"masker", "mask_head", "bias", "bias_head"}
    weights = difficulty(causal, bias)
    assert ((weights >= 0) & (weights <= 1)).all()
    torch.testing.assert_close(difficulty(causal, causal), torch.full_like(causal, 0.5))
    plain, swapped = DisC().terms(network, batch, torch.arange(len(batch)))
    torch.testing.assert_close(swapped, plain)
    easy = 0.7 * (-bias).exp() ** 0.7
    shared = difficulty(causal.mean(), bias.mean())
    torch.testing.assert_close(plain, (shared * causal + easy * bias).mean())
    each, _ = DisC(per_graph=True).terms(network, batch, torch.arange(len(batch)))
    torch.testing.assert_close(each, (weights * causal + easy * bias).mean())
    torch.testing.assert_close(DisC().loss(network, batch, Epoch(4, 10)), plain)
    assert DisC().loss(network, batch, Epoch(5, 10)) > plain


def test_greas_parts_add_up_and_pair_as_a_loop_does():
    network, batch = built(GREA())
    mask = network.eval().separator(batch)
    rationale, environment = network.parts(batch, mask)
    torch.testing.assert_close(
        rationale + environment, batch.pool.read(network.encoder(batch), "sum")
    )
    each = [cross_entropy(network.head(network.neck(rationale + e)), batch.y) for e in environment]
    torch.testing.assert_close(network.risks(batch, mask)[1], torch.stack(each).mean())
    ones = torch.ones_like(mask)
    assert not network.parts(batch, ones)[1].any()
    torch.testing.assert_close(*network.risks(batch, ones))
    assert size_gap(0.4 * ones, batch.pool.graph_of_node, len(batch), 0.4) < 1e-12


def test_grea_trains_the_separator_in_one_epoch_of_four():
    network, batch = built(GREA())
    learner, moved = learner_of(GREA(), network), []
    for epoch in range(5):
        learner.start_epoch(epoch)
        moved.append(changed_by(lambda: learner.step(batch), network, weights_only=True))
    assert moved == [{"separator"}, *[{"encoder", "neck", "head"}] * 3, {"separator"}]
