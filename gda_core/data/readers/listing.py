"""What a reader is asked, and what it hands back."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import numpy as np

from gda_core.data.graphset import Skipped, Tags
from gda_core.data.readers import limits
from gda_core.data.readers.archive import File
from gda_core.data.readers.options import DETECT, ReadOptions, roles_text
from gda_core.data.readers.text import key, quoted
from gda_core.data.roles import Reading
from gda_core.errors import BadData
from gda_core.notices import Notice, Option
from gda_core.progress import Progress, silent

QUICK_GRAPHS = 500
"""How many graphs a preview reads, where each has to be parsed."""


class Ambiguous(BadData):
    """There are several plausible readings, so the user must give `option` one of `candidates`."""

    def __init__(self, question: str, option: str = "", candidates: Iterable[str] = ()) -> None:
        super().__init__(question)
        self.option, self.candidates = option, tuple(candidates)

    @classmethod
    def column(cls, what: str, option: str, candidates: Sequence[str]) -> "Ambiguous":
        question = Notice(
            "which-column",
            "The {what} could be in any of these columns: {columns}. Choose one with {option}.",
            what=what,
            columns=quoted(candidates, 30),
            option=Option(option),
        )
        return cls(question, option, candidates)

    @classmethod
    def file(cls, role: str, files: Sequence[File]) -> "Ambiguous":
        answers = [roles_text({file.name: role}) for file in files]
        question = Notice(
            "which-file",
            "It is not clear which of {files} holds the {role}. Choose one, as in {option}.",
            files=quoted(file.name for file in files),
            role=role,
            option=Option("roles", answers[0]),
        )
        return cls(question, "roles", answers)


@dataclass(frozen=True)
class Request:
    """What the readers are asked, and where they note what they took."""

    options: ReadOptions = DETECT
    labelled: bool = True
    progress: Progress = silent
    quick: bool = False
    """For a preview: the start of a large file is enough."""
    most_built: float = math.inf
    """With more molecules than this none is built, and the caller builds them in chunks."""
    labels_file: File | None = None
    nodes_file: File | None = None
    reading: Reading = field(default_factory=Reading)
    tables: dict[str, "TextColumns"] = field(default_factory=dict)
    """The tables of `reading`, as they stand in their files."""

    def with_options(self, **changes: str) -> "Request":
        return replace(self, options=self.options.updated(changes))

    def show(self, kind: str, table: "TextColumns") -> None:
        """Add a table to the reading. Its columns are unused until a reader takes them."""
        self.tables[kind] = table.without(())
        self.reading.tables[kind] = dict.fromkeys(table.columns, "unused")


@dataclass
class TextColumns:
    """Columns of text, with each row's line number."""

    columns: dict[str, list[str]]
    lines: list[int]
    name: str = "The data"
    problems: dict[int, str] = field(default_factory=dict)
    """Why a row, given by its position, cannot be used."""
    clashes: dict[str, dict[int, str]] = field(default_factory=dict)
    """By column, the rows with rival values. They are a problem if the column is the label."""
    notices: list[str] = field(default_factory=list)
    partial: bool = False
    """Whether these are only the first rows."""
    sheet: str = ""
    blank_lines: list[int] = field(default_factory=list)
    """For a table of one column, where an empty line may be an empty cell."""
    group: str = ""
    """The column whose equal values stay in one fold."""

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, str]], lines: list[int], name: str) -> "TextColumns":
        """A table from rows that each name their own columns, in any letter case."""
        titles: dict[str, str] = {}
        spelled = {title: None for row in rows for title in row}
        same = {title: titles.setdefault(title.casefold(), title) for title in spelled}
        limits.check_cells(len(rows) * len(titles), name)
        columns = {title: [""] * len(rows) for title in titles.values()}
        for at, row in enumerate(rows):
            for title, text in row.items():
                columns[same[title]][at] = text
        return cls(columns, lines, name)

    @classmethod
    def stacked(cls, tables: Sequence["TextColumns"]) -> "TextColumns":
        """The tables of several files as one, whose rows are counted from 1.

        Each row names its file, and its folder if they differ, since that is often the class.
        """
        if len(tables) == 1:
            return tables[0]
        folders = [PurePosixPath(table.name).parent.name for table in tables]
        rows: list[dict[str, str]] = []
        problems: dict[int, str] = {}
        for table, folder in zip(tables, folders, strict=True):
            place = {"file": table.name, "folder": folder}
            problems |= {len(rows) + row: why for row, why in table.problems.items()}
            rows += [place | table.cells(row) for row in range(len(table))]
        whole = cls.of(rows, list(range(1, len(rows) + 1)), "The data")
        if len(set(folders)) == 1:
            whole.columns.pop("folder", None)
        whole.problems, whole.notices = problems, [n for table in tables for n in table.notices]
        return whole

    def __len__(self) -> int:
        return len(self.lines)

    def add(self, name: str, values: list[str]) -> str:
        """Add a column, with its position after its name if that is taken."""
        title, count = name, len(self.columns)
        while title in self.columns:
            count += 1
            title = f"{name} ({count})"
        self.columns[title] = values
        return title

    def take(self, rows: Sequence[int]) -> "TextColumns":
        return replace(
            self,
            columns={name: [cells[row] for row in rows] for name, cells in self.columns.items()},
            lines=[self.lines[row] for row in rows],
            problems=_renumbered(self.problems, rows),
            clashes={name: _renumbered(found, rows) for name, found in self.clashes.items()},
        )

    def with_empty_cells(self) -> "TextColumns":
        """With a row for each blank line, so that no later row moves up."""
        if not self.blank_lines:
            return self
        columns = {n: cells + [""] * len(self.blank_lines) for n, cells in self.columns.items()}
        whole = replace(self, columns=columns, lines=self.lines + self.blank_lines, blank_lines=[])
        return whole.take(np.argsort(whole.lines).tolist())

    def cells(self, row: int) -> dict[str, str]:
        return {name: values[row] for name, values in self.columns.items()}

    def find(self, names: Iterable[str]) -> str | None:
        """The column that has the first of `names`, in any spelling."""
        by_key = {key(name): name for name in reversed(self.columns)}
        found = (name if name in self.columns else by_key.get(key(name)) for name in names)
        return next((name for name in found if name is not None), None)

    def require(self, name: str, option: str) -> str:
        if (found := self.find([name])) is None:
            raise BadData(
                Notice(
                    "no-such-column",
                    "{table} has no column {name!r}. Give {option} one of: {columns}.",
                    table=self.name,
                    name=name,
                    option=Option(option),
                    columns=quoted(self.columns, 30) or "none was found",
                )
            )
        return found

    def lacks(self, advice: str, **values: str) -> BadData:
        """The error for a column that was not found. `advice` is a template of `Notice`."""
        template, columns = advice + " The columns are: {columns}.", quoted(self.columns, 30)
        return BadData(
            Notice("name-a-column", template, table=self.name, columns=columns, **values)
        )

    def without(self, names: Collection[str]) -> "TextColumns":
        return replace(self, columns={n: v for n, v in self.columns.items() if n not in names})

    def given(self, options: ReadOptions) -> dict[str, str]:
        """The roles that the user gave to columns of this table."""
        found = ((self.find([name]), role) for name, role in options.given_roles().items())
        return {column: role for column, role in found if column is not None}

    def open_to(self, options: ReadOptions, *roles: str) -> "TextColumns":
        """What a guess may choose from: the columns that the user gave no role other than these."""
        return self.without({n for n, role in self.given(options).items() if role not in roles})


@dataclass
class Shapes:
    """One graph for each row of a listing's table, as written: repeats and loops included."""

    node_counts: np.ndarray
    arcs: np.ndarray
    """(arcs, 2), with nodes numbered through all graphs."""
    weights: np.ndarray | None = None
    node_tags: dict[str, Tags] = field(default_factory=dict)
    node_values: dict[str, np.ndarray] = field(default_factory=dict)
    edge_tags: dict[str, Tags] = field(default_factory=dict)
    smiles: list[str] | None = None
    directed: bool = False
    problems: dict[int, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    edge_values: dict[str, np.ndarray] = field(default_factory=dict)

    def graph_of_node(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.node_counts)), self.node_counts)

    def graph_of_arc(self) -> np.ndarray:
        return self.graph_of_node()[self.arcs[:, 0]]

    def take(self, keep: np.ndarray) -> "Shapes":
        """The graphs for which `keep` is true."""
        nodes, rows = np.repeat(keep, self.node_counts), np.flatnonzero(keep).tolist()
        arcs = np.flatnonzero(nodes[self.arcs[:, 0]])
        return replace(
            self,
            node_counts=self.node_counts[keep].astype(np.int64),
            arcs=self.arcs if keep.all() else (np.cumsum(nodes) - 1)[self.arcs[arcs]],
            weights=None if self.weights is None else self.weights[arcs],
            node_tags=taken(self.node_tags, nodes),
            node_values={n: v[nodes].astype(np.float32) for n, v in self.node_values.items()},
            edge_tags=taken(self.edge_tags, arcs),
            edge_values={n: v[arcs].astype(np.float32) for n, v in self.edge_values.items()},
            smiles=None if self.smiles is None else [self.smiles[row] for row in rows],
            problems=_renumbered(self.problems, rows),
        )


def taken(group: dict[str, Tags], items: np.ndarray) -> dict[str, Tags]:
    return {n: Tags(tags.values, tags.codes[items].astype(np.int32)) for n, tags in group.items()}


def _renumbered(reasons: Mapping[int, str], rows: Sequence[int]) -> dict[int, str]:
    return {at: reasons[row] for at, row in enumerate(rows) if row in reasons}


@dataclass
class Listing:
    """The graphs of a source before they are built."""

    table: TextColumns
    """One row per graph."""
    build: Callable[[], Shapes]
    ids: tuple[str, ...] = ()
    """Columns that name the graphs, and so are no labels."""
    hidden: tuple[str, ...] = ()
    """Columns that only a table of predictions repeats."""
    skipped: list[Skipped] = field(default_factory=list)
    """Rows that belong to no graph."""
    spare_files: Sequence[File] = ()
    """Tables that the reader was handed and did not take. One may hold the labels."""
    build_rows: Callable[[Sequence[int]], Shapes] | None = None
    """Builds only some rows, where that saves time."""
