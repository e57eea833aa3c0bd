"""What the user can say about a file. Empty text means "detect it"."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gda_core.data import TASKS
from gda_core.data.readers.limits import MAX_GRAPHS
from gda_core.data.roles import COLUMN_ROLES, FILE_ROLES
from gda_core.errors import BadSetting
from gda_core.notices import Notice, Option
from gda_core.settings import Settings, setting, unknown

FORMATS = {
    "smiles": "SMILES table",
    "smi": "SMILES list (.smi)",
    "sdf": "SD file of molecules",
    "edges": "Edge table",
    "edgelist": "One edge list per graph",
    "matrix": "Adjacency matrices",
    "graphml": "GraphML",
    "gml": "GML",
    "gexf": "GEXF",
    "json": "Node-link JSON",
    "jsonl": "Node-link JSON Lines",
    "tu": "TU folder or zip",
    "ogb": "Open Graph Benchmark folder or zip",
    "dgcnn": "DGCNN text file",
    "vectors": "Embeddings",
}
FILE_OPTIONS = ("labels_file", "nodes_file")
"""The options that name a further file."""
GENERATOR_OPTIONS = ("graphs", "strength")
SINGLE_ROLES = ("id", "group", "label", "smiles", "graph", "source", "target", "weight")
"""The roles that one column has at most. Each has an option, such as `id_column`."""


def _number(name: str, value: Any) -> str:
    if value is None or not (text := str(value).strip()):
        return ""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        template = "{option} must be a number, such as 6.5, not {value!r}."
        raise BadSetting(Notice("no-number", template, option=Option(name), value=value))
    return repr(number).removesuffix(".0")


def _cut(value: Any) -> str:
    if (text := _number("cut", value)).startswith("-"):
        raise BadSetting(Notice("below-zero", "{--cut} must be 0 or more, not {cut!r}.", cut=value))
    return text


def conditions(keep: str) -> dict[str, list[str]]:
    """The values that `keep` allows in each column."""
    found: dict[str, list[str]] = {}
    for condition in filter(str.strip, keep.split(";")):
        column, equals, value = (part.strip() for part in condition.partition("="))
        if not (column and equals):
            raise BadSetting(f"keep takes COLUMN=VALUE, such as Units=nM, not {condition!r}.")
        found.setdefault(column, []).append(value)
    return found


def _keep(value: Any) -> str:
    """From text, or from a mapping of columns to a value or a list of values."""
    wanted = value if isinstance(value, Mapping) else conditions(_text(value))
    return "; ".join(
        f"{column}={one}"
        for column, values in wanted.items()
        for one in (values if isinstance(values, list | tuple) else [values])
    )


def roles_in(text: str) -> dict[str, str]:
    """From `age=feature; notes.csv=unused`. A semicolon in a name has a backslash before it."""
    found = {}
    for pair in filter(str.strip, re.split(r"(?<!\\);", text)):
        name, _, role = (part.strip() for part in pair.rpartition("="))
        if not name:
            raise BadSetting(f"roles takes NAME=ROLE, such as age=feature, not {pair!r}.")
        if role.lower() not in (known := dict.fromkeys((*COLUMN_ROLES, *FILE_ROLES))):
            raise unknown("role", role, known)
        found[name.replace("\\;", ";")] = role.lower()
    return found


def roles_text(roles: Mapping[str, str]) -> str:
    return "; ".join(f"{name}={role}".replace(";", "\\;") for name, role in roles.items())


def _roles(value: Any) -> str:
    return roles_text(roles_in(roles_text(value) if isinstance(value, Mapping) else _text(value)))


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _encoding(value: Any) -> str:
    try:
        b"text".decode(_text(value) or "utf-8", "replace")
    except (LookupError, ValueError) as error:
        raise BadSetting(f"{value!r} is no encoding. Name one, such as cp1250 or gbk.") from error
    return _text(value)


def _named(help: str, **details: Any) -> str:
    return setting("", help=help, parse=_text, **details)


@dataclass(frozen=True)
class ReadOptions(Settings):
    """How to read a data set. Column names match in any letter case."""

    format: str = setting("", help="The file format", choices=("", *FORMATS))
    label_column: str = _named("The column, or graph property, that holds the label")
    threshold: str = setting(
        "",
        help="Cut a numeric label into two classes: below this, and the rest",
        parse=partial(_number, "threshold"),
    )
    smiles_column: str = _named("The column that holds the molecules", label="SMILES column")
    graph_column: str = _named("Edge table: the column that says which graph", advanced=True)
    source_column: str = _named("Edge table: the column of each edge's first node", advanced=True)
    target_column: str = _named("Edge table: the column of each edge's second node", advanced=True)
    weight_column: str = _named(
        "The column, or edge property, of the weights; 'none' for no weights", advanced=True
    )
    sheet: str = _named("The sheet of a workbook", advanced=True)
    labels_file: str = _named("A second table, of graph ids and labels", label="Table of labels")
    nodes_file: str = _named(
        "Edge table: a table of graph ids, node ids and node properties", label="Table of nodes"
    )
    leave_out: str = _named(
        "Node properties not to use, separated by commas",
        label="Node properties to leave out",
        advanced=True,
    )
    graphs: int = setting(
        0, low=0, high=MAX_GRAPHS, advanced=True, help="Motif and CMNIST: how many graphs to make"
    )
    strength: float = setting(
        0.9,
        low=0.0,
        high=1.0,
        advanced=True,
        help="Motif's correlation shift: how often the base follows the motif in training",
    )
    encoding: str = setting(
        "", help="The text encoding, such as cp1250", label="Text encoding", parse=_encoding
    )
    keep: str = setting(
        "",
        help="Only the rows with these values, as in 'Units=nM; Type=IC50'",
        label="Keep only rows with",
        parse=_keep,
    )
    negative: str = setting(
        "",
        help="What to do with negative edge weights",
        label="Negative weights",
        choices=("", "drop", "absolute"),
    )
    cut: str = setting(
        "", help="The weight below which there is no edge", label="No edge below", parse=_cut
    )
    task: str = setting(
        "", help="Whether the labels are classes or a number", label="Predict", choices=("", *TASKS)
    )
    scale: str = setting(
        "",
        help="For a number: learn it as it is, or its logarithm. A wide range takes 'log'",
        choices=("", "linear", "log"),
    )
    id_column: str = _named("The column that joins a table of labels to its graphs")
    group_column: str = _named("The column whose equal values stay in one fold, such as a subject")
    roles: str = setting(
        "",
        help="What columns or files are, as in 'age=feature; batch=unused; cohort.csv=labels'",
        parse=_roles,
    )
    max_skipped: float = setting(
        0.2,
        low=0.0,
        high=1.0,
        label="Share of rows to skip",
        help="Stop if more than this share of the labelled rows, or of one class, cannot be used",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        roles = roles_in(self.roles)
        for name, role in list(roles.items()):
            if role in SINGLE_ROLES:
                if getattr(self, f"{role}_column") not in ("", name):
                    raise BadSetting(f"Only one column can have the role {role!r}.")
                object.__setattr__(self, f"{role}_column", name)
                del roles[name]
        object.__setattr__(self, "roles", roles_text(roles))
        if self.threshold and (self.task == "number" or self.scale == "log"):
            raise BadSetting(
                Notice(
                    "cut-number",
                    "{--threshold} cuts the labels into classes, so they cannot be a number too. "
                    "Leave one of the two out.",
                )
            )
        if self.scale == "log" and self.task == "classes":
            raise BadSetting(Notice("no-scale", "Classes have no scale. Leave out {--scale}."))

    def given_roles(self) -> dict[str, str]:
        """The role of each column and file that the user has named."""
        single = {getattr(self, f"{role}_column"): role for role in SINGLE_ROLES}
        return roles_in(self.roles) | {name: role for name, role in single.items() if name}


DETECT = ReadOptions()
