"""Gephi's GEXF, through NetworkX. Entities are refused, and nothing is fetched."""

import io
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.records import Record, of_networkx
from gda_core.data.readers.text import text_of
from gda_core.errors import BadData

_NAMESPACE = "{http://www.gexf.net/1.2draft}"
_NOT_DATA = ("viz", "start", "end", "spells", "pid", "parents", "networkx_key")


def parse(file: File) -> Iterator[Record]:
    import networkx as nx

    try:
        root = fromstring(text_of(file).lstrip())
    except DefusedXmlException as error:
        raise BadData(
            f"{file.name} declares XML entities, which are not expanded. "
            "Save it again without its DOCTYPE."
        ) from error
    except ParseError as error:
        raise BadData(f"{file.name} is not valid XML ({error}). Export it again.") from error
    level, depth = [root], 0
    while level:
        limits.check_depth(depth := depth + 1, file.name)
        for element in level:  # Gephi's versions differ in a namespace, and NetworkX knows few.
            element.tag = _NAMESPACE + element.tag.rpartition("}")[2]
        level = [child for element in level for child in element]
    try:
        graph = nx.read_gexf(io.BytesIO(tostring(root)))
    except Exception as error:  # NetworkX lets through whatever a bad value raises.
        raise BadData(f"{file.name} is not GEXF ({error!r}). Export it again.") from error
    defaults = graph.graph.get("node_default", {})
    graph.graph = {"name": graph.name} if graph.name else {}
    for node, described in graph.nodes(data=True):
        described.update(defaults | described)
        if described.get("label") in (None, node):
            described.pop("label", None)
    for *_, described in (*graph.nodes(data=True), *graph.edges(data=True)):
        for name in _NOT_DATA:
            described.pop(name, None)
    yield of_networkx(graph)
