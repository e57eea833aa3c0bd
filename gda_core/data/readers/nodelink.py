"""Node-link JSON and JSON Lines, as any version of NetworkX writes them, and Cytoscape's JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.labels import LABEL_NAMES
from gda_core.data.readers.records import Record, flat
from gda_core.data.readers.text import BLANKS, as_cell, canonical, text_of
from gda_core.errors import BadData

_ENDS = (("source", "target"), ("from", "to"), ("src", "dst"))
_STRUCTURE = {"nodes", "links", "edges", "adjacency", "graph", "directed", "multigraph"}


def parse(file: File) -> Iterator[Record]:
    text = text_of(file)
    has_whole_lines = re.match(r"\s*+\{.*\}[ \t]*\n\s*\{", text)
    is_spread = re.match(r"\s*+(\[|\{[ \t]*\n)", text)
    if has_whole_lines or (file.suffix in (".jsonl", ".ndjson") and not is_spread):
        limits.check_graphs(text.count("\n{") + 1)
        return _lines(text, file.name)
    return _document(text, file.name)


def _lines(text: str, name: str) -> Iterator[Record]:
    for at, line in enumerate(text.split("\n"), 1):
        if line := line.strip(BLANKS + "\x1e").removesuffix(","):
            try:
                record = _record(_loads(line, name))
            except json.JSONDecodeError as error:
                record = Record(problem=f"Not JSON: {error.msg} at column {error.colno}.")
            record.line = at
            yield record


def _document(text: str, name: str) -> Iterator[Record]:
    try:
        found = _loads(text, name)
    except json.JSONDecodeError as error:
        raise BadData(
            f"{name}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). "
            "Write it with json.dump."
        ) from error
    if isinstance(found, list) and found and all(_is_element(item) for item in found):
        found = {"elements": found}
    if isinstance(found, dict) and not {"nodes", "elements"} & _lower(found).keys():
        lists = [v for v in found.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1:  # {"graphs": [...]}
            found = lists[0]
        elif found and all(isinstance(value, dict) for value in found.values()):
            found = [{"id": title} | graph for title, graph in found.items()]
    graphs = found if isinstance(found, list) else [found]
    limits.check_graphs(len(graphs))
    return map(_record, graphs)


def _loads(text: str, name: str) -> Any:
    try:
        found = json.loads(text, strict=False)
    except RecursionError:
        limits.check_depth(limits.MAX_DEPTH + 1, name)
    except json.JSONDecodeError:
        raise
    except ValueError as error:
        raise BadData(f"{name} holds a number with too many digits. Write it as text.") from error
    level, depth = [found], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        limits.check_depth(depth := depth + 1, name)
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return found


def _record(graph: Any) -> Record:
    if not isinstance(graph, dict):
        return Record(problem="This is not a JSON object with 'nodes' and 'edges'.")
    if "elements" in graph and "nodes" not in graph:
        graph = _from_cytoscape(graph)
    parts = _lower(graph)
    own = parts.get("graph")
    # NetworkX 1 wrote the graph's properties as pairs, and its links as positions in `nodes`.
    is_old = isinstance(own, list) and all(isinstance(p, list) and len(p) == 2 for p in own)
    if is_old:
        own = {as_cell(name): value for name, value in parts["graph"]}
    record = Record(directed=parts.get("directed") is True)
    record.properties = flat(own if isinstance(own, dict) else {"graph": own} if own else {})
    record.properties |= flat({n: v for n, v in graph.items() if n.lower() not in _STRUCTURE})

    nodes, links = parts.get("nodes"), parts.get("edges", parts.get("links")) or []
    if not isinstance(nodes, list) or not isinstance(links, list) or "adjacency" in parts:
        record.problem = "Node-link JSON needs the lists 'nodes' and 'edges' (or 'links')."
        return record
    ids = []
    for at, node in enumerate(nodes):
        found = _lower(node) if isinstance(node, dict) else {"id": node}
        ids.append(found.pop("id", found.get("name", at)))
        record.add_node(_id(ids[-1]), flat(found))
    ends = [_ends(link) for link in links]
    if None in ends:
        record.problem = f"Edge {ends.index(None) + 1} lacks a 'source' or a 'target'."
        return record
    listed = list(filter(None, ends))
    named = [end for source, target, _ in listed for end in (source, target)]
    are_positions = "links" in parts and all(type(e) is int and 0 <= e < len(ids) for e in named)
    if are_positions and (is_old or any(_id(end) not in record.nodes for end in named)):
        listed = [(ids[source], ids[target], rest) for source, target, rest in listed]
        record.notice = "Links give positions in the list of nodes, as NetworkX 1 wrote them."
    record.edges = [(_id(source), _id(target), flat(rest)) for source, target, rest in listed]
    return record


def _is_element(item: Any) -> bool:
    is_graph = not isinstance(item, dict) or {"nodes", "elements"} & _lower(item).keys()
    return not is_graph and isinstance(item.get("data"), dict)


def _from_cytoscape(graph: dict[str, Any]) -> dict[str, Any]:
    """As node-link data. Only each element's `data` counts: the rest is how it was drawn."""
    elements = graph["elements"]
    groups = elements.values() if isinstance(elements, dict) else [elements]
    items = [item for group in groups if isinstance(group, list) for item in group]
    nodes, edges = [], []
    for data in (item["data"] for item in items if _is_element(item)):
        # NetworkX writes a node's id as text, and again as its `value`, but not so an edge's ends.
        if "source" in data and "target" in data:
            edges.append(data | {end: _name(data[end]) for end in ("source", "target")})
        else:
            name = _name(data.get("id"))
            own = {n: v for n, v in data.items() if n != "value" or _name(v) != name}
            nodes.append(own | {"id": name})
    own = {"graph": graph.get("data"), "directed": graph.get("directed")}
    beside = {n: v for n, v in graph.items() if n.lower() in LABEL_NAMES}
    return beside | own | {"nodes": nodes, "edges": edges}


def _name(value: Any) -> str:
    return canonical(str(value))


def _ends(link: Any) -> tuple[Any, Any, dict[str, Any]] | None:
    if isinstance(link, list) and len(link) in (2, 3):
        rest = link[2] if link[2:] else {}
        return link[0], link[1], rest if isinstance(rest, dict) else {"weight": rest}
    found = _lower(link) if isinstance(link, dict) else {}
    for source, target in _ENDS:
        if source in found and target in found:
            return found.pop(source), found.pop(target), found
    return None


def _id(value: Any) -> Any:
    """A node's id in a form that can be looked up. Tuples come back from JSON as lists."""
    return (json.dumps(value),) if isinstance(value, list | dict) else value


def _lower(values: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in values.items()}
