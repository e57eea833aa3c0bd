"""Which atoms or nodes drove a prediction, found by hiding each in turn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gda_core.data import subsets
from gda_core.data.loading import from_smiles
from gda_core.plotting.description import Figure, Points, Scale
from gda_core.plotting.drawing import draw_graph, skeleton
from gda_core.studies.predict.answers import Predictions, conformed

MOST_NODES = 300


def causes(found: Predictions, graph: int) -> np.ndarray | None:
    """(nodes,): how much more than the usual node each raises the number, or the log odds.

    An atom is hidden by making it a wildcard, and another node by removing it. None for a graph
    with a single node, or with too many.
    """
    model, count = found.model, int(found.graphs.topology.node_counts[graph])
    if not 1 < count <= MOST_NODES:
        return None
    if found.graphs.smiles is not None:
        hidden = from_smiles(_with_wildcards(found.graphs.smiles[graph]))
        assert hidden.rows is not None
        variants, nodes = hidden, hidden.rows - 1
    else:
        copies = subsets.take(conformed(model, found.graphs)[0], np.full(count, graph))
        variants = subsets.keep_nodes(copies, ~np.eye(count, dtype=bool).ravel())
        nodes = np.arange(count)
    outputs = np.vstack([found.probabilities[graph], model.answer(variants).outputs])
    if not model.task.is_regression:
        chances = outputs[:, model.called(outputs[:1])].clip(1e-8, 1 - 1e-8)
        outputs = np.log(chances / (1 - chances))
    changes = np.zeros(count)
    # Any wildcard makes a molecule strange to trees, so only the excess over the usual node counts.
    changes[nodes] = np.median(outputs[1:, 0]) - outputs[1:, 0]
    return changes


def causes_figure(found: Predictions, graph: int) -> Figure:
    """One new graph, coloured by nothing that its file calls a label."""
    graphs = replace(found.graphs, labels=np.full(len(found.graphs), -1))
    nodes, changes = skeleton(graphs, graph), causes(found, graph)
    panel = draw_graph(nodes, graphs.topology.local_edges(graph))
    if changes is None:
        return Figure("causes", "", f"Causes are found for 2 to {MOST_NODES} nodes.", [panel])
    what, most = "atoms" if nodes.atoms else "nodes", float(np.abs(changes).max()) or 1.0
    strong = np.flatnonzero(np.abs(changes) > 0.15 * most)
    scale = Scale(np.sign(changes[strong]), diverging=True, limits=(-1, 1), bar=False)
    sizes = np.clip(130 / len(changes) ** 0.5, 10, 30) * np.sqrt(np.abs(changes[strong]) / most)
    halo = Points(*nodes.positions[strong].T, size=sizes, opacity=0.45, scale=scale)
    does = (
        "raise the value, and red ones lower it" if found.model.task.is_regression else _FOR_A_CLASS
    )
    return Figure(
        "causes",
        f"What drove the prediction of {found.model.title}",
        f"Green {what} {does}.",
        [replace(panel, layers=[halo, *panel.layers])],
        table=pd.DataFrame({"node": np.arange(len(changes)), "effect": changes}),
    )


_FOR_A_CLASS = "speak for this class, and red ones against"


def _with_wildcards(smiles: str) -> list[str]:
    from rdkit import Chem

    from gda_core.data.molecules import parse

    molecule, texts = parse(smiles), []
    for index in range(molecule.GetNumAtoms()):
        atom = (copy := Chem.RWMol(molecule)).GetAtomWithIdx(index)
        atom.SetAtomicNum(0)
        atom.SetFormalCharge(0)
        atom.SetNumExplicitHs(0)
        texts.append(Chem.MolToSmiles(copy))
    return texts
