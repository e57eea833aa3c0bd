"""One file for each graph, as in a folder of subjects: what edge lists and matrices share."""

from collections.abc import Callable, Sequence

import numpy as np

from gda_core.data.readers.archive import File
from gda_core.data.readers.listing import Listing, Request, Shapes, TextColumns
from gda_core.data.readers.text import counted
from gda_core.data.topology import offsets
from gda_core.errors import BadData
from gda_core.notices import Notice
from gda_core.progress import Step


def listing(
    files: list[File],
    request: Request,
    parse: Callable[[File, Request], Shapes],
    properties: Callable[[File], dict[str, str]] = lambda _: {},
) -> Listing:
    """The table comes from the files' names, so that a preview reads no graph."""
    table = TextColumns.stacked(
        [TextColumns.of([properties(file)], [1], file.name) for file in files]
    )
    table.columns = {"file": [file.name for file in files]} | table.columns

    def build(rows: Sequence[int] = range(len(files))) -> Shapes:
        def graph(at: int) -> Shapes:
            request.progress(Step("Reading graphs", at, len(rows)))
            return parse(files[rows[at]], request)

        return joined(len(rows), graph)

    return Listing(table, build, ids=("file",), build_rows=build)


def joined(count: int, graph: Callable[[int], Shapes]) -> Shapes:
    """Graphs without node properties, as one. A graph that cannot be read is a problem."""
    whole = Shapes(np.zeros(count, np.int64), np.zeros((0, 2), np.int64))
    parts: dict[int, Shapes] = {}
    alike: dict[str, list[str]] = {}
    for row in range(count):
        try:
            parts[row] = part = graph(row)
        except BadData as error:
            whole.problems[row] = str(error)
            continue
        whole.node_counts[row] = part.node_counts[0]
        whole.directed |= part.directed
        for notice in part.notices:
            alike.setdefault(notice.code if isinstance(notice, Notice) else notice, []).append(
                notice
            )
    for first, *others in alike.values():
        more = f" Likewise in {counted(len(others), 'more graph')}." if others else ""
        whole.notices.append(first + more if len({first, *others}) > 1 else first)
    starts = offsets(whole.node_counts)
    whole.arcs = np.concatenate([whole.arcs, *(p.arcs + starts[row] for row, p in parts.items())])
    if any(part.weights is not None for part in parts.values()):
        whole.weights = np.concatenate(
            [np.ones(len(p.arcs)) if p.weights is None else p.weights for p in parts.values()]
        )
        if bare := sum(part.weights is None for part in parts.values()):
            whole.notices.append(f"Every weight is 1 in {counted(bare, 'graph')} without weights.")
    return whole
