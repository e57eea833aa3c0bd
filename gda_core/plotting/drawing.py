"""Pictures of graphs and molecules, made of the same layers as every other figure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gda_core.data.catalog import BUILT_IN
from gda_core.data.graph_names import graph_names
from gda_core.data.graphset import NO_LABEL, GraphSet
from gda_core.plotting.description import Axis, Figure, Layer, Panel, Points, Segments
from gda_core.plotting.layouts import layout
from gda_core.plotting.palette import Category, Colour

_NAMED_TAGS = 7
_LONGEST_NAME = 24
_ELEMENTS: dict[str, Colour] = {"N": Category(0), "O": "bad", "S": Category(4), "P": Category(4)}
_ELEMENTS |= dict.fromkeys(("F", "Cl", "Br", "I"), "good")


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Where a graph's nodes stand and how they look, whichever edges are drawn between them.

    `Skeleton(layout(n_nodes, edges))` serves for a graph that belongs to no data set.
    """

    positions: np.ndarray
    """(nodes, 2), with edges about 1 long."""
    colours: Sequence[Colour] = ()
    """One per node; by default all are neutral."""
    labels: Sequence[str] = ()
    """One per node: its entry in the legend."""
    hover: Sequence[str] = ()
    atoms: Sequence[str] = ()
    """For a molecule, the text at each atom; empty for a plain carbon."""
    bonds: Mapping[tuple[int, int], np.ndarray] = field(default_factory=dict)
    """The strokes, (2 or 3, 2, 2), of each double or triple bond; the smaller node is first."""


def skeleton(graphs: GraphSet, index: int) -> Skeleton:
    """A molecule's structural formula; else a layout coloured by the first tag, or by class."""
    nodes = graphs.topology.node_slice(index)
    count = nodes.stop - nodes.start
    if graphs.smiles is not None and (molecule := _molecule(graphs.smiles[index], count)):
        return molecule
    positions = layout(count, graphs.topology.local_edges(index))
    if graphs.node_tags:
        return typed_skeleton(graphs, positions, next(iter(graphs.node_tags.values())).codes[nodes])
    label = int(graphs.labels[index])
    colour: Colour = "neutral" if label == NO_LABEL else label
    hover = [f"Node {node}" for node in range(count)]
    return Skeleton(positions, [colour] * count, [graphs.label_text(index)] * count, hover)


def type_names(graphs: GraphSet) -> list[str]:
    """The values of the first tag, for a reader: "C" for MUTAG's node label 0."""
    entry = BUILT_IN.get(graphs.origin.get("source", ""))
    spelled = entry.node_names if entry else {}
    return [spelled.get(value, value) for value in next(iter(graphs.node_tags.values())).values]


def typed_skeleton(graphs: GraphSet, positions: np.ndarray, codes: np.ndarray) -> Skeleton:
    """Nodes coloured by their `codes` of the data set's first tag."""
    name, tags = next(iter(graphs.node_tags.items()))
    # Ranked over the whole data set, so that a tag has one colour in every picture.
    common = np.argsort(-np.bincount(tags.codes), kind="stable")[:_NAMED_TAGS].tolist()
    values, name = type_names(graphs), "type" if name == "label" else name
    palette = dict(zip(common, _type_colours([values[code] for code in common]), strict=True))
    colours, labels, hover = [], [], []
    for node, code in enumerate(codes.tolist()):
        value = values[code]
        hover.append(f"Node {node}\n{name}: {value}")
        colours.append(palette.get(code, "faint"))
        named = f"Node type {value}" if value.lstrip("-").isdigit() else value
        labels.append(named if code in common else "Other types")
    return Skeleton(positions, colours, labels, hover)


def _type_colours(names: list[str]) -> list[Colour]:
    """Types that are elements have carbon grey, and nitrogen and oxygen as in a formula."""
    usual: dict[str, Colour] = {"C": "neutral", "N": _ELEMENTS["N"], "O": _ELEMENTS["O"]}
    if not usual.keys() <= set(names):
        return [Category(rank) for rank in range(len(names))]
    unlike = map(Category, (1, 3, 4, 6))
    return [usual[name] if name in usual else next(unlike) for name in names]


def draw_graph(
    nodes: Skeleton,
    edges: ArrayLike,
    *,
    title: str = "",
    weights: ArrayLike | None = None,
    removed_edges: ArrayLike = (),
    added_edges: ArrayLike = (),
    removed_nodes: ArrayLike = (),
    changed_nodes: ArrayLike = (),
    changed_edges: ArrayLike = (),
) -> Panel:
    """Draw `edges`, pairs of node numbers, on a skeleton, and mark what was done to the graph.

    Marked edges are pairs too; removed and added ones need not be among `edges`. Marked nodes
    are node numbers; a removed node's edges count as removed. `weights`, one per edge and
    usually up to 1, set how heavy the edges look. One skeleton always gives the same ranges.
    """
    at = nodes.positions
    extent = max(float(np.ptp(at, axis=0).max()), 6.0 if nodes.atoms else 2.0)
    size = float(
        np.clip(170 / extent, 8, 16) if nodes.atoms else np.clip(55 / len(at) ** 0.5, 2, 12)
    )
    plain, removed, added = _pairs(edges), _pairs(removed_edges), _pairs(added_edges)
    gone, changed = (np.asarray(given, dtype=np.int64) for given in (removed_nodes, changed_nodes))
    removed = np.unique(np.vstack([removed, plain[np.isin(plain, gone).any(axis=1)]]), axis=0)
    code = np.array([len(at), 1])
    unmarked = ~np.isin(plain @ code, np.vstack([removed, added]) @ code)
    strength = np.ones(len(plain)) if weights is None else np.asarray(weights, dtype=float)
    levels = np.ceil(5 * strength / strength.max(initial=1.0)) / 5

    node, edge = ("atom", "bond") if nodes.atoms else ("node", "edge")
    layers: list[Layer] = []
    if len(altered := _pairs(changed_edges)):
        tinted = Segments(at[altered], colour="accent", opacity=0.25, width=0.7 * size)
        layers.append(replace(tinted, label=f"Changed {edge}"))
    width = 1.5 if nodes.atoms else float(np.clip(12 / max(len(plain), 1) ** 0.5, 0.4, 1.4))
    for level in np.unique(levels[unmarked & (levels > 0)]).tolist():
        layers.append(
            Segments(
                _strokes(nodes, plain[unmarked & (levels == level)]),
                colour="ink" if nodes.atoms else "neutral",
                width=width if weights is None else width * (0.5 + 1.5 * level),
                opacity=(1.0 if nodes.atoms else 0.7) * (0.15 + 0.85 * level),
            )
        )
    bold = max(1.4 * width, 1.0)
    if len(removed):
        layers.append(
            Segments(at[removed], colour="bad", width=bold, dashed=True, label=f"Removed {edge}")
        )
    if len(added):
        layers.append(
            Segments(_strokes(nodes, added), colour="good", width=1.3 * bold, label=f"Added {edge}")
        )
    layers += _node_layers(nodes, np.setdiff1d(np.arange(len(at)), gone), size)
    if len(gone):
        mark = min(size, 10)
        layers.append(
            Points(*at[gone].T, symbol="cross", colour="bad", size=mark, label=f"Removed {node}")
        )
    if len(changed):
        ring = Points(
            *at[changed].T, filled=False, colour="ink", size=size + 6, label=f"Changed {node}"
        )
        # Among a formula's strokes and letters, a tint is easier to read than a ring.
        tint = replace(ring, filled=True, colour="accent", opacity=0.25, size=size + 2)
        layers.append(tint if nodes.atoms else ring)

    centre = (at.min(axis=0) + at.max(axis=0)) / 2
    halves = np.maximum(np.ptp(at, axis=0), min(extent, 6.0)) / 2 + 0.08 * extent
    x, y = (Axis(ticks="hidden", range=(c - h, c + h)) for c, h in zip(centre, halves, strict=True))
    return Panel(layers, title, x=x, y=y, equal_aspect=True)


def graph_panel(graphs: GraphSet, index: int, title: str | None = None) -> Panel:
    """One graph of a data set. The default title gives its name and its class."""
    shape = graphs.topology
    if title is None:
        title = "\n".join(filter(None, [short_name(graphs, index), graphs.label_text(index)]))
    weights = None if shape.weights is None else shape.weights[shape.edge_slice(index)]
    return draw_graph(
        skeleton(graphs, index), shape.local_edges(index), title=title, weights=weights
    )


def short_name(graphs: GraphSet, index: int) -> str:
    """A graph's name, cut to fit above a small drawing."""
    name = graph_names(graphs)[index]
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def gallery(
    graphs: GraphSet,
    indices: Sequence[int] | np.ndarray,
    titles: Sequence[str] | None = None,
    columns: int = 4,
) -> Figure:
    """Several graphs in a grid. On screen, allow about 190 pixels for each row."""
    chosen = [int(index) for index in indices]
    named = [None] * len(chosen) if titles is None else titles
    panels = [graph_panel(graphs, *pair) for pair in zip(chosen, named, strict=True)]
    labels = ["" if label == NO_LABEL else graphs.classes[label] for label in graphs.labels[chosen]]
    table = pd.DataFrame({"graph": chosen, "label": labels})
    if graphs.targets is not None:
        table["label"] = graphs.targets[chosen]
    table["name"] = [graph_names(graphs)[index] for index in chosen]
    table["nodes"] = graphs.topology.node_counts[chosen]
    table["edges"] = graphs.topology.edge_counts[chosen]
    if graphs.smiles is not None:
        table["smiles"] = [graphs.smiles[index] for index in chosen]
        caption = "Each molecule is a graph of atoms and bonds; a corner with no letter is carbon."
    else:
        colour = "the node's type" if graphs.node_tags else "the graph's class"
        caption = f"Dots are nodes, coloured by {colour}; only the links matter, not the positions."
    return Figure(
        "graphs", f"Graphs of {graphs.name}", caption, panels, table=table, columns=columns
    )


def _strokes(nodes: Skeleton, pairs: np.ndarray) -> np.ndarray:
    at = nodes.positions
    if not nodes.bonds:
        return at[pairs]
    return np.vstack([nodes.bonds.get((a, b), at[None, [a, b]]) for a, b in pairs])


def _node_layers(nodes: Skeleton, shown: np.ndarray, size: float) -> list[Layer]:
    groups: dict[tuple[str, Colour, bool], list[int]] = defaultdict(list)
    for node in shown.tolist():
        label = nodes.labels[node] if len(nodes.labels) else ""
        colour: Colour = nodes.colours[node] if len(nodes.colours) else "neutral"
        groups[label, colour, bool(nodes.atoms and nodes.atoms[node])].append(node)
    return [
        Points(
            *nodes.positions[members].T,
            colour=colour,
            label=label,
            size=size,
            opacity=0.0 if nodes.atoms and not lettered else 1.0,  # A carbon is there to hover on.
            hover=[nodes.hover[node] for node in members] if len(nodes.hover) else None,
            text=[nodes.atoms[node] for node in members] if lettered else None,
            text_at="instead",
        )
        for (label, colour, lettered), members in sorted(groups.items(), key=lambda g: g[0][0])
    ]


def _molecule(smiles: str, n_nodes: int) -> Skeleton | None:
    """None if the SMILES does not describe these nodes."""
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
    if molecule is None or molecule.GetNumAtoms() != n_nodes:
        return None
    Chem.Kekulize(molecule)
    return formula(molecule, atom_positions(molecule))


def atom_positions(molecule: Any) -> np.ndarray:
    """(atoms, 2) for an RDKit molecule, with bonds 1 long."""
    from rdkit import Chem
    from rdkit.Chem import rdDepictor

    rdDepictor.Compute2DCoords(molecule)
    at = molecule.GetConformer().GetPositions()[:, :2] / 1.5  # RDKit's bonds are 1.5 long.
    left = 0.0
    for part in map(list, Chem.GetMolFrags(molecule)):  # RDKit leaves ions no room for letters.
        at[part] -= at[part, 0].min() - left, at[part, 1].mean()
        left = at[part, 0].max() + 2
    return np.asarray(at)


def formula(molecule: Any, at: np.ndarray) -> Skeleton:
    """The letters and multiple bonds of an RDKit molecule in Kekulé form, with its atoms `at`."""
    rings = sorted(molecule.GetRingInfo().AtomRings(), key=lambda ring: abs(len(ring) - 6))
    bonds = {}
    for bond in molecule.GetBonds():
        if (order := bond.GetBondTypeAsDouble()) not in (2, 3):
            continue
        a, b = sorted((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
        line, along = at[[a, b]], at[b] - at[a]
        side = 0.19 * np.array([-along[1], along[0]])
        if order == 3:
            bonds[a, b] = np.array([line - side, line, line + side])
        elif ring := next((ring for ring in rings if a in ring and b in ring), None):
            inwards = side * np.sign(side @ (at[list(ring)].mean(axis=0) - at[a]))
            bonds[a, b] = np.array([line, line + inwards + np.outer((0.14, -0.14), along)])
        else:
            bonds[a, b] = np.array([line - side / 2, line + side / 2])
    atoms, colours, hover = [], [], []
    for atom in molecule.GetAtoms():
        element, charge, hydrogens = atom.GetSymbol(), atom.GetFormalCharge(), atom.GetTotalNumHs()
        text = element
        if hydrogens:
            text += "H" + _digits(hydrogens, "₀₁₂₃₄₅₆₇₈₉")
        if charge:
            text += _digits(abs(charge), "⁰¹²³⁴⁵⁶⁷⁸⁹") + ("⁺" if charge > 0 else "⁻")
        atoms.append("" if element == "C" and atom.GetDegree() and not charge else text)
        colours.append(_ELEMENTS.get(element, "ink"))
        hover.append(f"Atom {atom.GetIdx()}: {text}")
    return Skeleton(at, colours, hover=hover, atoms=atoms, bonds=bonds)


def _digits(number: int, glyphs: str) -> str:
    return "".join(glyphs[int(digit)] for digit in str(number)) if number > 1 else ""


def _pairs(edges: ArrayLike) -> np.ndarray:
    return np.sort(np.asarray(edges, dtype=np.int64).reshape(-1, 2), axis=1)
