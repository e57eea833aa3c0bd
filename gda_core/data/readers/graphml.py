"""GraphML, with any number of graphs in a file. Entities are refused, and nothing is fetched.

NetworkX's reader refuses undeclared keys and empty numbers, invents unlisted nodes, gives no lines.
"""

from collections.abc import Iterator
from typing import Any
from xml.sax import ContentHandler, SAXParseException

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.properties import DeclaredText
from gda_core.data.readers.records import Record
from gda_core.data.readers.text import BLANKS, text_of
from gda_core.errors import BadData

_CHUNK = 65_536


def parse(file: File) -> Iterator[Record]:
    whole = text_of(file)
    text = whole.lstrip()
    above = whole.count("\n", 0, len(whole) - len(text))
    parser = create_parser()
    # Naming an outer DTD is harmless, since it is never opened. Declaring an entity is refused.
    parser.forbid_external = False
    parser.setContentHandler(handler := _Handler(file.name, parser, above))
    try:
        for at in range(0, len(text), _CHUNK):
            parser.feed(text[at : at + _CHUNK])
            yield from handler.take()
        parser.close()
    except DefusedXmlException as error:
        raise BadData(
            f"{file.name} declares XML entities, which are not expanded. "
            "Save it again without its DOCTYPE."
        ) from error
    except SAXParseException as error:
        raise BadData(
            f"{file.name}, line {(error.getLineNumber() or 0) + above}: this is not valid XML "
            f"({error.getMessage()}). Export the file again."
        ) from error
    yield from handler.take()


class _Handler(ContentHandler):
    def __init__(self, name: str, parser: Any, lines_above: int) -> None:
        super().__init__()
        self.name, self.parser, self.lines_above = name, parser, lines_above
        self.open: list[tuple[str, dict[str, str], dict[str, str]]] = []
        """The open elements: the tag, its attributes, and the data found inside it so far."""
        self.leading: list[str | None] = [None]
        """For each open element, the text before its first child."""
        self.titles: dict[str, str] = {}
        self.types: dict[str, type[str]] = {}
        self.defaults: dict[str, dict[str, str]] = {"graph": {}, "node": {}, "edge": {}}
        self.text: list[str] = []
        self.record: Record | None = None
        self.finished: list[Record] = []

    def take(self) -> list[Record]:
        finished, self.finished = self.finished, []
        return finished

    def startElement(self, name: str, attrs: Any) -> None:
        tag, attributes = name.rpartition(":")[2].lower(), dict(attrs)
        self.open.append((tag, attributes, {}))
        self.leading.append(None)
        if self.leading[-2] is None:
            self.leading[-2] = "".join(self.text).strip(BLANKS)
        self.text = []
        limits.check_depth(len(self.open), self.name)
        if tag == "key":
            code = attributes.get("id", "")
            self.types[code] = DeclaredText if attributes.get("attr.type") == "string" else str
            is_drawing = "yfiles.type" in attributes
            self.titles[code] = "" if is_drawing else attributes.get("attr.name", code).strip()
        elif tag == "graph" and len(self.open) == 2:
            line = self.parser.getLineNumber() + self.lines_above
            self.record = Record(line, directed=attributes.get("edgedefault") == "directed")
        elif tag in ("graph", "hyperedge") and self.record:
            self.record.problem = "Nested graphs and hyperedges are not read. Flatten the graph."

    def characters(self, content: str) -> None:
        self.text.append(content)

    def endElement(self, name: str) -> None:
        tag, attributes, data = self.open.pop()
        text, self.text = "".join(self.text).strip(BLANKS), []
        own_text = self.leading.pop() or text
        if not self.open:
            return
        _, outer, outer_data = self.open[-1]
        if tag == "data":
            if title := self.titles.get(code := attributes.get("key", ""), code):
                outer_data[title] = self.types.get(code, str)(text)
        elif tag in ("nodelabel", "label.text") and own_text:  # yEd keeps it in its drawing.
            for owner, _, found in reversed(self.open):
                if owner in ("node", "edge"):
                    found.setdefault("label", own_text)
                    break
        elif tag == "default" and (title := self.titles.get(outer.get("id", ""), "")):
            for owner, defaults in self.defaults.items():
                if outer.get("for", "all") in (owner, "all"):
                    defaults[title] = self.types[outer.get("id", "")](text)
        elif self.record and tag in self.defaults:
            self._add(self.record, tag, attributes, self.defaults[tag] | data)

    def _add(
        self, record: Record, tag: str, attributes: dict[str, str], data: dict[str, str]
    ) -> None:
        if tag == "node":
            record.add_node(attributes.get("id", "").strip(), data)
        elif tag == "edge":
            source, target = (attributes.get(end, "").strip() for end in ("source", "target"))
            record.edges.append((source, target, data))
            record.directed |= attributes.get("directed") == "true"
        elif len(self.open) == 1:
            record.properties = ({"id": attributes["id"]} if "id" in attributes else {}) | data
            self.finished.append(record)
            self.record = None
