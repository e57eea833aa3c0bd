from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from torch.nn.functional import cross_entropy

import gda_core as gda
from gda_core.methods.shift.aia import AIA, at_mean, combined, size_gaps
from gda_core.models.stack import UNMASKED, Masks, arcs_of
from gda_core.studies.shift.masks import masks_of, motif_auc
from gda_core.studies.shift.snapshots import RunMasks
from gda_core.training.context import Context, TrainingData, TrainingSettings
from tests.graphs import encoded, seeds
from tests.shifting import ARCHITECTURE, built, changed_by, learner_of, motifs

pytestmark = pytest.mark.slow


def constant(batch, value):
    sizes = len(batch.x), len(arcs_of(batch).edge)
    return Masks(*(torch.full((size,), value).double() for size in sizes))


@given(seed=seeds)
def test_the_combined_mask_shields_the_stable_part(seed):
    s, u = torch.tensor(np.random.default_rng(seed).random((2, 20)))

    def mix(stable, attack):
        both = combined(Masks(stable, stable), Masks(attack, attack))
        assert both.nodes.equal(both.arcs)
        return both.nodes

    assert (mix(s, u) >= torch.maximum(s, u) - 1e-12).all()
    assert (mix(s, u) <= 1 + 1e-12).all()
    for shielded in (mix(s * 0 + 1, u), mix(s, u * 0 + 1)):
        torch.testing.assert_close(shielded, torch.ones_like(s))
    assert mix(s, u * 0).equal(s)


@pytest.mark.parametrize("masked_readout", [False, True])
def test_masks_of_ones_change_nothing_and_cost_nothing(masked_readout):
    network, batch = built(AIA(masked_readout=masked_readout))
    learner, states = learner_of(AIA(), network), network.eval().front(batch)
    ones, plain = constant(batch, 1.0), network.under(batch, states, UNMASKED)
    torch.testing.assert_close(network.under(batch, states, ones), plain)
    assert learner.damage(batch, ones)[1].item() == pytest.approx(0, abs=1e-20)
    twin = deepcopy(network).train()
    plain, halved = (twin.under(batch, states, m) for m in (UNMASKED, constant(batch, 0.5)))
    expected = (halved - plain).square().sum(dim=1).mean() / ARCHITECTURE.width
    torch.testing.assert_close(learner.damage(batch, constant(batch, 0.5))[1], expected)
    assert expected > 0


def test_a_mask_at_its_target_has_no_penalty():
    _, batch = built(AIA())
    assert size_gaps(constant(batch, 0.3), batch, 0.3, 0.3) == pytest.approx(0, abs=1e-7)
    assert size_gaps(constant(batch, 0.3), batch, 1.0, 0.8) == pytest.approx(0.7 + 0.5)


@pytest.mark.parametrize("target", [0.0, 0.3, 0.8, 1.0])
@given(seed=seeds)
def test_scaling_gives_each_graph_the_target_and_keeps_the_masks_order(seed, target):
    rng = np.random.default_rng(seed)
    mask = torch.tensor(np.r_[rng.random(6) ** 4, rng.random(6) ** 0.1, [0] * 6, [1] * 6])
    scaled = at_mean(mask, torch.arange(24) // 6, 5, target).view(4, 6)
    torch.testing.assert_close(scaled.mean(dim=1), torch.full((4,), target).double())
    assert -1e-12 <= scaled.min() <= scaled.max() <= 1 + 1e-12
    assert (scaled.gather(1, mask.view(4, 6).argsort()).diff() >= -1e-12).all()


def test_without_a_preset_the_adversary_keeps_its_target_and_still_chooses_edges(store):
    run = gda.run("MUTAG", "aia", backbone="gin-bn", epochs=15)
    adversary = RunMasks(run, gda.load("MUTAG")).adversary
    assert (adversary.edges, adversary.nodes) == pytest.approx((0.8, 1.0), abs=1e-3)
    assert not adversary.collapsed


def test_each_step_changes_only_its_own_group():
    network, batch = built(AIA())
    learner = learner_of(AIA(), network)
    for _ in range(2):
        defended = changed_by(lambda: learner.defend(batch), network)
        assert defended == {"front", "back", "head", "generator"}
        assert changed_by(lambda: learner.attack(batch), network) == {"augmenter"}


def test_the_updates_equal_the_plain_alternation():
    """With torch's optimisers, gradients everywhere, and nothing detached."""
    method = AIA(gamma=3.0, adversary_weight=0.5)
    (ours, batch), (theirs, _) = built(method), built(method)
    learner, own = learner_of(method, ours), [*theirs.augmenter.parameters()]
    rest = [w for name, w in theirs.named_parameters() if not name.startswith("augmenter")]
    first, second = torch.optim.Adam(rest, 0.01), torch.optim.Adam(own, method.adversary_rate)

    def embed(masks):
        return theirs.under(batch, states, masks)

    for _ in range(3):
        learner.step(batch)
        theirs.train().augmenter.eval()
        first.zero_grad()
        states, s, u = theirs.front(batch), theirs.generator(batch), theirs.augmenter(batch)
        loss = cross_entropy(theirs.head(embed(s)), batch.y) + size_gaps(s, batch, 0.5, 0.5)
        statistics = {name: tensor.clone() for name, tensor in theirs.back.named_buffers()}
        (loss + cross_entropy(theirs.head(embed(combined(s, u))), batch.y)).backward()
        theirs.back.load_state_dict(statistics, strict=False)
        first.step()
        theirs.eval().augmenter.train()
        second.zero_grad()
        states, u = theirs.front(batch), theirs.augmenter(batch)
        statistics = {name: tensor.clone() for name, tensor in theirs.back.named_buffers()}
        theirs.back.train()
        gain = cross_entropy(theirs.head(embed(u)), batch.y) - 0.5 * size_gaps(u, batch, 1, 0.8)
        (3 * (embed(u) - embed(UNMASKED)).square().mean() - gain).backward()
        theirs.back.load_state_dict(statistics, strict=False)
        second.step()
    torch.testing.assert_close([*ours.parameters()], [*theirs.parameters()], atol=1e-6, rtol=1e-5)


def test_the_stable_parts_statistics_do_not_reward_masking_nothing():
    network, batch = built(AIA())
    learner, attack = learner_of(AIA(), network), constant(batch, 0.8)
    network.eval()
    before = learner.damage(batch, attack)
    for name, statistic in network.back.named_buffers():
        if name.endswith("running_var"):
            statistic /= 16  # As after training on masks of a quarter.
    torch.testing.assert_close(learner.damage(batch, attack), before)
    assert not any(module.training for module in network.modules())


def test_predictions_do_not_use_the_augmenter():
    (network, batch), (other, _) = built(AIA()), built(AIA(), seed=1)
    before = network.eval()(batch)
    network.augmenter = other.augmenter
    assert network(batch).equal(before)
    network.generator = other.generator.eval()
    assert not network(batch).equal(before)


def trained(method):
    network, batch = built(method)
    learner = learner_of(method, network)
    moved = changed_by(lambda: [learner.step(batch) for _ in range(3)], network)
    return network.eval()(batch), moved, list(network.masks(batch))


@pytest.mark.parametrize(
    ("switch", "still", "masks"),
    [
        ("adversary", {"augmenter"}, 1),
        ("generator", {"generator"}, 3),
        ("combination", set(), 3),
        ("transport", set(), 3),
        ("alternation", {"augmenter"}, 3),
    ],
)
def test_each_switch_turns_its_part_off(switch, still, masks):
    whole, everything, _ = trained(AIA(gamma=50))
    logits, moved, names = trained(AIA(gamma=50).updated({switch: False}))
    assert everything - moved == still
    assert len(names) == masks
    assert not logits.equal(whole)
    if switch == "transport":
        assert logits.equal(trained(AIA(gamma=0))[0])


@pytest.mark.parametrize("unmasked", [0, 1, 4])
def test_its_classifier_has_the_depth_of_any_other(unmasked):
    network, _ = built(AIA(unmasked_layers=unmasked))
    stacks = [stack.backbone for stack in (network.front, network.back) if stack.backbone]
    assert sum(stack.hops for stack in stacks) == ARCHITECTURE.depth
    assert network.back.backbone.hops == ARCHITECTURE.depth - min(unmasked, 2)


def test_the_quick_preset_learns_to_mark_the_motif_and_to_attack(store):
    run = gda.run("Motif", "aia", split="base", preset="quick", epochs=8)
    graphs = encoded(gda.load("Motif-base")).take(run.split.extra["id_validation"])
    found = {
        epoch: motif_auc(
            masks_of(run.network(epoch=epoch).network, graphs)["stable"], graphs.topology
        )
        for epoch in (0, 8)
    }
    assert found[8]["nodes"] > max(0.75, found[0]["nodes"])
    assert run.scores("id_validation").accuracy > 0.75
    adversary = RunMasks(run, gda.load("Motif-base")).adversary
    assert 0.5 < adversary.edges < 0.95
    assert adversary.edge_deviation > 0.05


def test_snapshots_run_from_the_untrained_to_the_last_weights():
    data, run = TrainingData(motifs(), motifs()), Context(TrainingSettings(epochs=5, waiting=0.9))
    fitted = AIA().fit(replace(ARCHITECTURE, width=4), data, run)
    assert (min(fitted.snapshots), max(fitted.snapshots), fitted.history.best_epoch) == (0, 5, 5)
    np.testing.assert_equal(fitted.snapshots[5], fitted.weights)
    assert not np.array_equal(fitted.snapshots[0]["head.weight"], fitted.weights["head.weight"])
