"""The role of each column and file of a data set: what reading took, and as what."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

STRUCTURE = ("smiles", "graph", "source", "target", "weight", "node", "node-graph")
"""The columns that the graphs are built from. The last two are the ids in a table of nodes."""
COLUMN_ROLES = (*STRUCTURE, "label", "bound", "id", "feature", "group", "unused")
"""`bound` is a column of signs, such as `>`, that belongs to the label."""
FILE_ROLES = ("graphs", "labels", "nodes", "unused")


@dataclass
class Reading:
    """How a source was read. The readers fill it in as they go."""

    format: str = ""
    encodings: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """Each file's role. Of those that hold the graphs, only the first few are listed."""
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each column's role, in the tables "graphs", "labels", "nodes" and "edges"."""

    def assign(self, column: str, role: str, *tables: str) -> None:
        """Give a column its role, in the first of `tables` that has it."""
        for table in tables:
            if column in self.tables.get(table, ()):
                self.tables[table][column] = role
                return

    def columns(self, *roles: str) -> list[str]:
        pairs = (pair for table in self.tables.values() for pair in table.items())
        return list(dict.fromkeys(column for column, role in pairs if role in roles))

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Release 0.1 stored none, which gives an empty one."""

        def texts(roles: Mapping[str, Any]) -> dict[str, str]:
            return {name: str(role) for name, role in dict(roles).items()}

        tables = {name: texts(roles) for name, roles in dict(record.get("tables", {})).items()}
        encodings = list(map(str, record.get("encodings", ())))
        return cls(str(record.get("format", "")), encodings, texts(record.get("files", {})), tables)
