"""GML, with any number of graphs in a file.

NetworkX's reader takes one graph, only ASCII and no repeated edge, so this one is our own.
"""

import html
import re
from collections.abc import Iterator
from typing import Any

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.properties import DeclaredText
from gda_core.data.readers.records import Record, flat
from gda_core.data.readers.text import canonical, text_of
from gda_core.errors import BadData

Pairs = list[tuple[str, Any]]

_TOKEN = re.compile(r'"[^"]*"|#.*|[\[\]]|[^\s\[\]"]+|"')
_DRAWING = ("graphics", "labelgraphics")
_LIST_START = "_networkx_list_start"


def parse(file: File) -> Iterator[Record]:
    text = text_of(file)
    blocks: list[Pairs] = [[]]
    name, start, line = None, 0, 1

    def fault(at: int, reason: str) -> BadData:
        where = text.count("\n", 0, at) + 1
        return BadData(f"{file.name}, line {where}: {reason}, so this is not GML. Export it again.")

    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "#":
            continue
        if name is None and token == "]" and len(blocks) > 1:
            closed = blocks.pop()
            if len(blocks) == 1 and blocks[0].pop()[0].lower() == "graph":
                yield _record(closed, line)
        elif name is None:
            if not (token[0].isalpha() or token[0] == "_"):
                raise fault(match.start(), f"{token[:30]!r} stands where a name belongs")
            name = token
            if len(blocks) == 1:
                line, start = line + text.count("\n", start, match.start()), match.start()
        elif token in ("]", '"'):
            raise fault(match.start(), f"{name[:30]!r} has no value")
        else:
            value = [] if token == "[" else _unquoted(token)
            blocks[-1].append((name, value))
            name = None
            if isinstance(value, list):
                blocks.append(value)
                limits.check_depth(len(blocks) - 1, file.name)
    if len(blocks) > 1:
        raise fault(len(text.rstrip()), "the file ends inside a bracket")


def _unquoted(token: str) -> str:
    if token[0] != '"':
        return canonical(token)
    return DeclaredText(re.sub(r"&#?\w{1,10};", lambda code: html.unescape(code[0]), token[1:-1]))


def _record(pairs: Pairs, line: int) -> Record:
    record, own = Record(line), []
    for name, value in pairs:
        if name.lower() not in ("node", "edge") or not isinstance(value, list):
            own.append((name, value))
            continue
        found = {
            title.lower(): text for title, text in flat(_mapping(value), text=DeclaredText).items()
        }
        if name.lower() == "node":
            record.add_node(found.pop("id", found.get("label")), found)
        else:
            record.edges.append((found.pop("source", ""), found.pop("target", ""), found))
    record.properties = flat(_mapping(own))
    record.directed = record.properties.pop("directed", "0") == "1"
    record.properties.pop("multigraph", None)
    return record


def _mapping(pairs: Pairs) -> dict[str, list[Any]]:
    """GML writes a list by repeating its name."""
    found: dict[str, list[Any]] = {}
    for name, value in pairs:
        if name.lower() not in _DRAWING and value != _LIST_START:
            found.setdefault(name, []).append(_mapping(value) if isinstance(value, list) else value)
    return found
