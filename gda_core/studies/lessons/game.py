"""AIA's game against one frozen network, at several prices of transport.

Networks that were trained apart have embeddings of different scales, so their costs cannot be
compared. Here every price meets the same network and picks from the same attacks. If attack A wins
at a price and B at a higher one, then adding the two inequalities gives cost(B) ≤ cost(A), and so
loss(B) ≤ loss(A): a dearer adversary spends less and gains less, on every graph.
"""

from copy import deepcopy
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn

from gda_core.data.graphs import Graphs
from gda_core.methods.shift.aia import AIANetwork
from gda_core.methods.shift.base import losses
from gda_core.models.optimiser import Adam
from gda_core.models.stack import UNMASKED, Masks, arcs_of, group_means
from gda_core.progress import Progress, Step
from gda_core.runs.prepared import context, prepare, stored_graphs
from gda_core.runs.run_files import open_run
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.shifted import motif_study
from gda_core.studies.shift.adversary import removed_weight
from gda_core.studies.shift.damage import masked_damage
from gda_core.studies.shift.gcs import covariate_shift
from gda_core.studies.shift.masks import Mask, masked, masks_of
from gda_core.studies.shift.measurements import FOR_AUGMENTERS, ShiftStudy

_OFFERED = 40
"""The Shift page offers so many of the held-out graphs, so the example is one of them."""
_LEGIBLE_NODES = 17
_SEARCH_RATE = 0.1
_PULL = 0.1
"""Towards masking nothing, so that the search leaves alone what makes no difference."""


@dataclass(frozen=True, eq=False)
class Attack:
    mask: Mask
    costs: np.ndarray
    """(graphs,): the mean squared move of each embedding."""
    gains: np.ndarray
    """(graphs,): the loss that it adds."""


class Game:
    """A frozen network and some graphs, each of which is attacked on its own."""

    def __init__(self, network: AIANetwork, graphs: Graphs) -> None:
        self.network = deepcopy(network).eval().requires_grad_(False)
        self.batch, shape = self.network.packer().pack(graphs), graphs.topology
        self.states = self.network.front(self.batch)
        self.owners = shape.graph_of_node, shape.graph_of_node[shape.edges[:, 0]]
        # Whole graphs set the statistics once. Each batch's own would tie the graphs together.
        for norm in self.network.back.modules():
            if isinstance(norm, nn.BatchNorm1d):
                norm.train().momentum = 1.0
        self.network.under(self.batch, self.states, UNMASKED)
        self.clean = self.network.eval().under(self.batch, self.states, UNMASKED)

    def best_attacks(self, gammas: tuple[float, ...], steps: int) -> list[Attack]:
        """For each price, graph by graph, the best of no attack and of all prices' searches."""
        found = [self.search(0, 0), *(self.search(gamma, steps) for gamma in gammas)]
        costs, gains = np.array([(one.costs, one.gains) for one in found]).swapaxes(0, 1)
        nodes = np.array([one.mask.nodes for one in found])
        edges = np.array([one.mask.edges for one in found])
        best = []
        for gamma in gammas:
            winners = (gains - gamma * costs).argmax(axis=0)
            of_nodes, of_edges = (winners[owners] for owners in self.owners)
            mask = Mask(_chosen(nodes, of_nodes), _chosen(edges, of_edges))
            best.append(Attack(mask, _chosen(costs, winners), _chosen(gains, winners)))
        return best

    def search(self, gamma: float, steps: int) -> Attack:
        """Climb loss − γ·cost, starting from masks of ones."""
        groups = [torch.from_numpy(owners).to(self.clean.device) for owners in self.owners]
        parts = [self.clean.new_ones(len(owners)).requires_grad_() for owners in groups]
        adam = Adam(parts, _SEARCH_RATE)
        for step in range(steps):
            adam.rate = _SEARCH_RATE * (1 - step / steps)
            adam.zero_grad()
            costs, gains = self.outcome(*parts)
            payoffs = gains - gamma * costs
            for part, owners in zip(parts, groups, strict=True):
                payoffs = payoffs + _PULL * group_means(part, owners, len(costs))[0]
            (-payoffs.sum()).backward()
            adam.step()
            for part in parts:
                part.detach().clamp_(0, 1)
        found = [*parts, *self.outcome(*parts)]
        nodes, edges, *outcome = (one.detach().double().cpu().numpy() for one in found)
        return Attack(Mask(nodes, edges), *outcome)

    def outcome(self, nodes: Tensor, edges: Tensor) -> tuple[Tensor, Tensor]:
        """Each graph's transport cost and added loss under these masks."""
        masks = Masks(nodes, edges.index_select(0, arcs_of(self.batch).edge))
        moved = self.network.under(self.batch, self.states, masks)
        after, before = (losses(self.network.head(h), self.batch.y) for h in (moved, self.clean))
        return (moved - self.clean).square().mean(dim=1), after - before


def game_study(course: Course, method: str = "aia") -> ShiftStudy:
    """The Shift page's run of AIA, or of its rival."""
    return motif_study(course, "motif-base", method, FOR_AUGMENTERS)


def game_arrays(course: Course, progress: Progress) -> dict[str, np.ndarray]:
    """`scores` has a row for each γ: cost, added loss, GCS, the shift-free reading, and damage with
    and without the shield. `rival` is DropEdge's GCS and damage. `nodes` and `edges` hold the
    `example` graph's shield and then its attack at each γ. `removed` has, for each γ, the
    `removed_weight` of the attack alone and under the shield."""
    study, gammas = game_study(course), course.size.gammas
    run = open_run(study.spec.id, course.store)
    members, network = run.split.parts["id_validation"], run.network().network
    whole = stored_graphs(course.store, study.spec.data.fingerprint)
    graphs = prepare(whole, study.spec).graphs.take(members)
    assert isinstance(network, AIANetwork)
    progress(Step("Searching for attacks"))
    attacks = Game(network, graphs).best_attacks(gammas, course.size.search_steps)
    shield, scores = masks_of(network, graphs)["stable"], []
    for done, attack in enumerate(attacks):
        progress(Step("Scoring the two principles", done, len(attacks)))
        made = [masked(graphs, mask) for mask in (shielded(shield, attack.mask), attack.mask)]
        shift = covariate_shift(graphs, made[0], study.settings, context(study.spec))
        damages = [fmean(map(masked_damage, graphs, one)) for one in made]
        spent = [attack.costs.mean(), attack.gains.mean()]
        scores.append([*spent, shift.gcs, shift.gcs_without_shift, *damages])
    rival = game_study(course, "dropedge").compute(course.store, progress)
    true = np.array(whole.columns["motif"])[members] == np.array(whole.classes)[graphs.labels]
    example, shape = _example(graphs, attacks, true), graphs.topology
    masks = [shield, *(attack.mask for attack in attacks)]
    of_edges = shape.graph_of_node[shape.edges[:, 0]] == example
    return {
        "scores": np.array(scores, dtype=np.float64),
        "rival": np.array([rival.shift.gcs, rival.damage], dtype=np.float64),
        "graphs": np.array(len(members)),
        "removed": np.array(
            [
                [removed_weight(mask, shape) for mask in (one.mask, shielded(shield, one.mask))]
                for one in attacks
            ]
        ),
        "example": members[example],
        "nodes": np.array([mask.nodes for mask in masks])[:, shape.node_slice(example)],
        "edges": np.array([mask.edges for mask in masks])[:, of_edges],
    }


def shielded(shield: Mask, attack: Mask) -> Mask:
    """AIA's combined mask."""
    pairs = (shield.nodes, attack.nodes), (shield.edges, attack.edges)
    return Mask(*(None if s is None or u is None else s + (1 - s) * u for s, u in pairs))


def _chosen(rows: np.ndarray, winners: np.ndarray) -> np.ndarray:
    return np.asarray(rows[winners, np.arange(len(winners))])


def _example(graphs: Graphs, attacks: list[Attack], true: np.ndarray) -> int:
    """A small graph with its motif's label, on which each rise in price shows most."""
    shape = graphs.topology
    kept = np.array([np.bincount(shape.graph_of_node, one.mask.nodes) for one in attacks])
    steps = np.diff(kept / shape.node_counts, axis=0)
    evenness = (np.sign(steps) * np.abs(steps) ** 0.5).sum(axis=0)
    wishes = np.array([evenness, shape.node_counts <= _LEGIBLE_NODES, true])
    return int(np.lexsort(wishes[:, :_OFFERED])[-1])
