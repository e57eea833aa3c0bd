"""A small generated file of each format, to copy the layout from or to try the app on."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gda_core.data.readers.options import FORMATS
from gda_core.settings import unknown

_MOLECULE_RULE = (
    "48 molecules, labelled 'acid' if they have a carboxyl group and otherwise 'other'."
)
_GRAPH_RULE = "48 graphs, labelled 'cycle' if they have a cycle and otherwise 'tree'."
_VECTOR_RULE = "48 vectors of 4 numbers, drawn around two centres that are labelled 'a' and 'b'."
_CORES = ("c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1", "C1CCOC1", "c1ccc2ccccc2c1")
_GROUPS = dict.fromkeys(("OC(=O)", "OC(=O)C", "OC(=O)CC", "OC(=O)C(N)"), "acid")
_GROUPS |= dict.fromkeys(("NC(=O)", "OCC", "COC(=O)", "NCC"), "other")


@dataclass(frozen=True)
class ExampleFile:
    file_name: str
    data: bytes
    description: str
    """What is in it, and the rule that decides the class."""


def example(format: str) -> ExampleFile:
    """The example of one of `FORMATS`. It loads with no options, and is the same every time."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    file_name, write = _WRITERS[format]
    content = write()
    rule = _MOLECULE_RULE if file_name.startswith("acids") else _GRAPH_RULE
    rule = _VECTOR_RULE if format == "vectors" else rule
    return ExampleFile(file_name, content if isinstance(content, bytes) else content.encode(), rule)


def _molecules() -> list[tuple[str, str, str]]:
    pairs = enumerate(product(_CORES, _GROUPS), 1)
    return [(group + core, f"mol-{at}", _GROUPS[group]) for at, (core, group) in pairs]


def _graphs() -> list[Any]:
    import networkx as nx

    rng, graphs = np.random.default_rng(0), []
    for at in range(48):
        size = int(rng.integers(6, 13))
        graph = nx.Graph(name=f"g{at + 1}", label="cycle" if at % 2 else "tree")
        graph.add_nodes_from(range(size))
        graph.add_edges_from((int(rng.integers(node)), node) for node in range(1, size))
        if at % 2:
            graph.add_edges_from(rng.permutation(sorted(nx.non_edges(graph)))[:3].tolist())
        graphs.append(graph)
    return graphs


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _zipped(files: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _smiles(separator: str) -> str:
    return _lines(separator.join(row) for row in [("smiles", "name", "label"), *_molecules()])


def _sdf() -> str:
    from rdkit import Chem

    return "".join(
        f"{name}{Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))}>  <label>\n{label}\n\n$$$$\n"
        for smiles, name, label in _molecules()
    )


def _edges() -> str:
    rows = [f"{g.name},{u},{v},{g.graph['label']}" for g in _graphs() for u, v in g.edges]
    return _lines(["graph,source,target,label", *rows])


def _by_class(write: Callable[[Any], Iterable[str]]) -> bytes:
    return _zipped({f"{g.graph['label']}/{g.name}.csv": _lines(write(g)) for g in _graphs()})


def _edge_lists() -> bytes:
    return _by_class(lambda graph: ["source,target", *(f"{u},{v}" for u, v in graph.edges)])


def _matrices() -> bytes:
    return _by_class(lambda g: (",".join(str(int(v in g[u])) for v in g) for u in g))


def _ogb() -> bytes:
    graphs = _graphs()
    parts = {
        "edge": [f"{u},{v}" for graph in graphs for u, v in graph.edges],
        "num-node-list": [str(len(graph)) for graph in graphs],
        "num-edge-list": [str(len(graph.edges)) for graph in graphs],
        "graph-label": [graph.graph["label"] for graph in graphs],
    }
    return _zipped({f"cycles/raw/{part}.csv": _lines(lines) for part, lines in parts.items()})


def _graphml() -> bytes:
    import networkx as nx

    return _zipped({f"{g.name}.graphml": _lines(nx.generate_graphml(g)) for g in _graphs()})


def _gml() -> bytes:
    import networkx as nx

    return _zipped({f"{g.name}.gml": _lines(nx.generate_gml(g)) for g in _graphs()})


def _gexf() -> bytes:
    import networkx as nx

    def undated(graph: Any) -> Iterable[str]:
        return (re.sub(' lastmodifieddate=".*?"', "", line) for line in nx.generate_gexf(graph))

    return _zipped({f"{g.graph['label']}/{g.name}.gexf": _lines(undated(g)) for g in _graphs()})


def _node_link() -> list[str]:
    import networkx as nx

    return [json.dumps(nx.node_link_data(graph, edges="edges")) for graph in _graphs()]


def _tu() -> bytes:
    arcs: list[str] = []
    owners: list[str] = []
    graphs = _graphs()
    for number, graph in enumerate(graphs, 1):
        first = len(owners) + 1
        arcs += [f"{first + u}, {first + v}" for u in graph for v in graph[u]]
        owners += [str(number)] * len(graph)
    labels = [graph.graph["label"] for graph in graphs]
    parts = {"A": arcs, "graph_indicator": owners, "graph_labels": labels}
    return _zipped({f"CYCLES/CYCLES_{part}.txt": _lines(lines) for part, lines in parts.items()})


def _dgcnn() -> str:
    lines = [str(len(graphs := _graphs()))]
    for graph in graphs:
        lines.append(f"{len(graph)} {graph.graph['label']}")
        lines += [" ".join(map(str, [0, len(graph[node]), *graph[node]])) for node in graph]
    return _lines(lines)


def _vectors() -> str:
    points = np.random.default_rng(0).normal(size=(48, 4)) + 2 * (np.arange(48) % 2)[:, None]
    rows = (",".join([*map("{:.3f}".format, row), "ab"[at % 2]]) for at, row in enumerate(points))
    return _lines(["x_1,x_2,x_3,x_4,label", *rows])


_WRITERS: dict[str, tuple[str, Callable[[], str | bytes]]] = {
    "smiles": ("acids.csv", lambda: _smiles(",")),
    "smi": ("acids.smi", lambda: _smiles(" ")),
    "sdf": ("acids.sdf", _sdf),
    "edges": ("cycles.csv", _edges),
    "edgelist": ("cycles-edge-lists.zip", _edge_lists),
    "matrix": ("cycles-matrices.zip", _matrices),
    "graphml": ("cycles-graphml.zip", _graphml),
    "gml": ("cycles-gml.zip", _gml),
    "gexf": ("cycles-gexf.zip", _gexf),
    "json": ("cycles.json", lambda: "[\n" + ",\n".join(_node_link()) + "\n]\n"),
    "jsonl": ("cycles.jsonl", lambda: _lines(_node_link())),
    "tu": ("CYCLES.zip", _tu),
    "ogb": ("cycles-ogb.zip", _ogb),
    "dgcnn": ("cycles.txt", _dgcnn),
    "vectors": ("embeddings.csv", _vectors),
}
