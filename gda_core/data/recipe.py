"""How a graph set's properties become feature vectors. Learned from the training graphs alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gda_core.data.graphs import Features, Graphs, degree_features
from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.weisfeiler_lehman import hashed, numbered
from gda_core.errors import BadData

MAX_DEGREE = 511
MAX_TAG_VALUES = 2000
_COORDINATE = re.compile(r"([^\W\d]*)[ _.]?\d+")
"""Numbered columns of one name share a space, and stay as they are. Others each have a unit."""
_AS_WRITTEN = {"tetrahedral_cw", "tetrahedral_ccw", "chi_other", "other"}
"""The values that chirality had before it was R or S. Stored sets and models may hold them."""


@dataclass(frozen=True)
class FeatureRecipe:
    """Tags become one-hot blocks and numbers are standardised; with neither, degrees are one-hot.

    A linear layer on one-hot blocks is a sum of embedding tables, so this is also the usual atom
    and bond encoder. The width never changes: a tag value unseen in training leaves its block at
    zero, and a larger degree counts as the largest seen.
    """

    node_tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    node_values: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The mean and the scale of each numeric property."""
    edge_tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    degrees: int = 0
    """The width of the degree features, or 0 when they are not used."""
    edge_values: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, graphs: GraphSet, train: np.ndarray, only_degrees: bool = False
    ) -> "FeatureRecipe":
        shape, nodes, edges = graphs.topology.take(train)
        if only_degrees or not (graphs.node_tags or graphs.node_values):
            degrees = min(int(shape.degrees.max()), MAX_DEGREE) + 1
            if only_degrees or not len(edges):
                return cls(degrees=degrees)
            tags, values = (
                _vocabularies(graphs.edge_tags, edges),
                _scales(graphs.edge_values, edges),
            )
            return cls(edge_tags=tags, degrees=degrees, edge_values=values)
        if graphs.is_vectors and _share_a_space(graphs.node_values):
            return cls(node_values=dict.fromkeys(graphs.node_values, (0.0, 1.0)))
        return cls(
            _vocabularies(graphs.node_tags, nodes),
            _scales(graphs.node_values, nodes),
            _vocabularies(graphs.edge_tags, edges) if len(edges) else {},
            edge_values=_scales(graphs.edge_values, edges) if len(edges) else {},
        )

    @property
    def width(self) -> int:
        return self.degrees or sum(map(len, self.node_tags.values())) + len(self.node_values)

    @property
    def bond_width(self) -> int:
        return sum(map(len, self.edge_tags.values())) + len(self.edge_values)

    @property
    def notices(self) -> list[str]:
        """What to know before trusting a model with this recipe on new graphs."""
        tags = self.node_tags
        if "hybridisation" not in tags or not _is_as_written(tags.get("chirality", ())):
            return []
        return [
            "This older model reads chirality from the order of the atoms, so two spellings of a "
            "chiral molecule can get different predictions. To mend that, load its training file "
            "again and train on that."
        ]

    def encode(self, graphs: GraphSet) -> Graphs:
        if self.degrees:
            nodes = degree_features(graphs.topology, self.degrees)
        else:
            numbers = [
                (_node_values(graphs, name) - mean) / scale
                for name, (mean, scale) in self.node_values.items()
            ]
            tags = [(self._tags(graphs, name), known) for name, known in self.node_tags.items()]
            nodes = _features(tags, numbers)
        bond_tags = [(_edge_tags(graphs, name), known) for name, known in self.edge_tags.items()]
        bond_numbers = [
            (_edge_values(graphs, name) - mean) / scale
            for name, (mean, scale) in self.edge_values.items()
        ]
        if graphs.task.is_regression:
            y = np.nan_to_num(graphs.y.reshape(len(graphs), 1 + graphs.task.censored))
        else:
            y = (graphs.labels[:, None] == np.arange(graphs.task.outputs)).astype(np.float32)
        return Graphs(
            graphs.topology,
            nodes,
            y,
            graphs.task,
            _features(bond_tags, bond_numbers) if self.bond_width else None,
            degree_coded=bool(self.degrees),
            environments=graphs.environments,
            smiles=None if graphs.smiles is None else np.array(graphs.smiles, dtype=object),
        )

    def unseen(self, graphs: GraphSet) -> dict[int, list[str]]:
        """For each graph with something that training never showed: what, and how it is read."""
        shape = graphs.topology
        found: dict[int, list[str]] = {}
        if self.degrees:
            for graph in np.unique(shape.graph_of_node[shape.degrees >= self.degrees]):
                found[int(graph)] = [f"degrees above {self.degrees - 1} are read as that degree"]
        for vocabularies, column, owners in (
            (self.node_tags, self._tags, shape.graph_of_node),
            (self.edge_tags, _edge_tags, shape.graph_of_edge),
        ):
            for name, known in vocabularies.items():
                tags = column(graphs, name)
                strange = _positions(tags, known) < 0
                for graph, code in sorted(
                    {*zip(owners[strange], tags.codes[strange], strict=True)}
                ):
                    note = f"{name} {tags.values[code]} is read as unknown"
                    found.setdefault(int(graph), []).append(note)
        return found

    def _tags(self, graphs: GraphSet, name: str) -> Tags:
        """A node property, with chirality in the form that this recipe was fitted on."""
        tags = _node_tags(graphs, name)
        if name != "chirality" or graphs.smiles is None:
            return tags
        as_written = _is_as_written(self.node_tags[name])
        if as_written == _is_as_written(tags.values):
            return tags
        from gda_core.data.molecules import chirality_of

        return chirality_of(graphs.smiles, as_written)


def _is_as_written(values: Sequence[str]) -> bool:
    return not _AS_WRITTEN.isdisjoint(values)


def _scales(columns: Mapping[str, np.ndarray], items: np.ndarray) -> dict[str, tuple[float, float]]:
    numbers = ((name, values[items].astype(np.float64)) for name, values in columns.items())
    return {name: (float(own.mean()), float(own.std()) or 1.0) for name, own in numbers}


def _vocabularies(columns: Mapping[str, Tags], items: np.ndarray) -> dict[str, list[str]]:
    found = {
        name: sorted(tags.values[code] for code in np.unique(tags.codes[items]))
        for name, tags in columns.items()
    }
    for name, values in found.items():
        if len(values) > MAX_TAG_VALUES:
            raise BadData(
                f"The property {name!r} has {len(values):,} different values, more than "
                f"{MAX_TAG_VALUES:,}, so it looks like an identifier. Leave it out when loading, "
                "or use degree features."
            )
    return found


def _positions(tags: Tags, known: Sequence[str]) -> np.ndarray:
    """Each item's place among the known values, or -1."""
    place = {value: position for position, value in enumerate(known)}
    return np.array([place.get(value, -1) for value in tags.values], dtype=np.int64)[tags.codes]


def _features(tags: list[tuple[Tags, Sequence[str]]], numbers: list[np.ndarray]) -> Features:
    positions = [_positions(column, known) for column, known in tags]
    kinds, examples = numbered(hashed(*positions, *numbers))
    blocks = [
        places[examples, None] == np.arange(len(known))
        for places, (_, known) in zip(positions, tags, strict=True)
    ]
    blocks += [values[examples, None] for values in numbers]
    return Features(np.concatenate(blocks, axis=1, dtype=np.float32), kinds)


def _node_tags(graphs: GraphSet, name: str) -> Tags:
    """A reader may take for numbers, in one file, what it took for tags in another."""
    if name in graphs.node_tags:
        return graphs.node_tags[name]
    distinct, codes = np.unique(_node_values(graphs, name), return_inverse=True)
    return Tags(tuple(np.format_float_positional(v, trim="-") for v in distinct), codes)


def _node_values(graphs: GraphSet, name: str) -> np.ndarray:
    if name in graphs.node_values:
        return graphs.node_values[name]
    if name not in graphs.node_tags:
        raise _lacking(graphs, "node", name)
    tags = graphs.node_tags[name]
    try:
        return np.array(tags.values, dtype=np.float32)[tags.codes]
    except ValueError as error:
        raise BadData(f"The node property {name!r} must hold numbers: {error}.") from error


def _edge_tags(graphs: GraphSet, name: str) -> Tags:
    if name not in graphs.edge_tags:
        raise _lacking(graphs, "edge", name)
    return graphs.edge_tags[name]


def _edge_values(graphs: GraphSet, name: str) -> np.ndarray:
    if name in graphs.edge_values:
        return graphs.edge_values[name]
    tags = _edge_tags(graphs, name)
    return np.array(tags.values, dtype=np.float32)[tags.codes]


def _lacking(graphs: GraphSet, owner: str, name: str) -> BadData:
    return BadData(
        f"The model was trained with the {owner} property {name!r}, which {graphs.name} lacks. "
        "Give it graphs of the kind that it was trained on."
    )


def _share_a_space(names: Iterable[str]) -> bool:
    stems = {found and found[1] for found in map(_COORDINATE.fullmatch, names)}
    return len(stems) == 1 and None not in stems
