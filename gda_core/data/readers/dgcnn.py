"""The one-file text format of DGCNN (Zhang et al., 2018).

Line 1 is the number of graphs. Each graph is a line `nodes label`, then one line per node:
`tag count neighbour... [attribute...]`, with neighbours counted from 0 within the graph.
"""

from collections.abc import Iterator

from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.properties import numbered
from gda_core.data.readers.records import Record
from gda_core.data.readers.text import quoted, text_of
from gda_core.errors import BadData


def parse(file: File) -> Iterator[Record]:
    numbered_lines = enumerate(map(str.split, text_of(file).split("\n")), 1)
    lines = ((at, words) for at, words in numbered_lines if words)

    def take(what: str, place: int, most_words: int | None = None) -> tuple[int, list[str], int]:
        """The next line, and the count that stands at `place` in it."""
        at, words = next(lines, (0, []))
        if not at:
            raise BadData(f"{file.name} ends where {what} belongs. It may be cut short.")
        if (count := _whole(words[place : place + 1])) is None or words[:most_words] != words:
            raise BadData(f"{file.name}, line {at} ({quoted([' '.join(words)])}): expected {what}.")
        return at, words, count[0]

    _, _, graphs = take("the number of graphs", 0, 1)
    limits.check_graphs(graphs)
    for _ in range(graphs):
        line, words, size = take("a graph's node count and label", 0, 2)
        record = Record(line, {"label": "".join(words[1:])})
        for node in range(size):
            at, words, degree = take("a node's tag, its number of neighbours and their list", 1)
            neighbours, values = _whole(words[2 : 2 + degree]), words[2 + degree :]
            if degree and (not neighbours or len(neighbours) < degree or max(neighbours) >= size):
                record.problem = f"Line {at} must list {degree} neighbours from 0 to {size - 1}."
            names = numbered("attribute", len(values))
            record.nodes[node] = {"tag": words[0]} | dict(zip(names, values, strict=True))
            record.edges += [(node, other, {}) for other in neighbours or ()]
        yield record
    if extra := next(lines, None):
        raise BadData(
            f"{file.name} goes on at line {extra[0]}, after the {graphs:,} graphs that its first "
            "line announces. Correct that number."
        )


def _whole(words: list[str]) -> list[int] | None:
    if words and all(word.isdecimal() and len(word) < 12 for word in words):
        return [int(word) for word in words]
    return None
