"""What the tests of the methods against shift share."""

from dataclasses import replace

import numpy as np
import torch

from gda_core.data import motif
from gda_core.methods.shift.base import Epoch
from gda_core.models.network import Architecture, Dimensions
from gda_core.training.context import Context, TrainingSettings
from tests.graphs import encoded

ARCHITECTURE = Architecture("gin-bn", depth=4, width=6, dropout=0)
LATE = Epoch(9, 10)


def motifs(count=12, seed=0):
    """Motif graphs with random features, so that no two scores tie."""
    graphs = encoded(motif.training_set(count, seed))
    rows = np.random.default_rng(seed).normal(size=(graphs.topology.n_nodes, 3))
    return replace(graphs, nodes=type(graphs.nodes).of(rows))


def built(method, graphs=None, seed=0, architecture=ARCHITECTURE):
    """The method's untrained network in float64, and a batch for it."""
    graphs = motifs(seed=seed) if graphs is None else graphs
    torch.manual_seed(seed)
    network = method.build(architecture, Dimensions.of(graphs)).double()
    return network, network.packer(method.layout).pack(graphs)


def learner_of(method, network, epoch=0):
    learner = method.learner(network, Context(TrainingSettings(epochs=10, weight_decay=0)))
    learner.start_epoch(epoch)
    return learner


def gradients(loss, network):
    """By the name of each weight; zeros for one that the loss does not reach."""
    names, weights = zip(*network.named_parameters(), strict=True)
    found = torch.autograd.grad(loss, weights, retain_graph=True, materialize_grads=True)
    return dict(zip(names, found, strict=True))


def reached(loss, network):
    """The network's own modules that the loss gives any gradient."""
    return {name.split(".")[0] for name, g in gradients(loss, network).items() if g.any()}


def changed_by(action, network, weights_only=False):
    """The network's own modules whose weights or statistics the action changes."""

    def values():
        tensors = dict(network.named_parameters()) if weights_only else network.state_dict()
        return {name: tensor.detach().clone() for name, tensor in tensors.items()}

    before = values()
    action()
    return {name.split(".")[0] for name, now in values().items() if not now.equal(before[name])}
