"""What the user can say about a file. Empty text means "detect it"."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gda_core.data import TASKS
from gda_core.data.readers.limits import MAX_GRAPHS
from gda_core.errors import BadSetting
from gda_core.settings import Settings, setting

FORMATS = {
    "smiles": "Table of molecules with a SMILES column",
    "smi": "SMILES list (.smi)",
    "sdf": "SD file of molecules",
    "edges": "Edge table",
    "edgelist": "One edge list per graph",
    "matrix": "Adjacency matrices",
    "graphml": "GraphML",
    "gml": "GML",
    "json": "Node-link JSON",
    "jsonl": "Node-link JSON Lines",
    "tu": "TU folder or zip",
    "ogb": "Open Graph Benchmark folder or zip",
    "dgcnn": "DGCNN text file",
    "vectors": "Embeddings: a table of numbers, or arrays",
}
FILE_OPTIONS = ("labels_file", "nodes_file")
"""The options that name a further file."""
GENERATOR_OPTIONS = ("graphs", "strength")


def _number(name: str, value: Any) -> str:
    if value is None or not (text := str(value).strip()):
        return ""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise BadSetting(f"{name} must be a number, such as 6.5, not {value!r}.")
    return repr(number).removesuffix(".0")


def _cut(value: Any) -> str:
    if (text := _number("cut", value)).startswith("-"):
        raise BadSetting(f"cut must be 0 or more, not {value!r}.")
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
    labels_file: str = _named("A second table, of graph ids and labels")
    nodes_file: str = _named("Edge table: a table of graph ids, node ids and node properties")
    leave_out: str = _named("Node properties not to use, separated by commas", advanced=True)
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
    encoding: str = setting("", help="The text encoding, such as cp1250", parse=_encoding)
    keep: str = setting(
        "", help="Only the rows with these values, as in 'Units=nM; Type=IC50'", parse=_keep
    )
    negative: str = setting(
        "", help="What to do with negative edge weights", choices=("", "drop", "absolute")
    )
    cut: str = setting("", help="The weight below which there is no edge", parse=_cut)
    task: str = setting("", help="Whether the labels are classes or a number", choices=("", *TASKS))
    scale: str = setting(
        "",
        help="For a number: learn it as it is, or its logarithm. A wide range takes 'log'",
        choices=("", "linear", "log"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold and (self.task == "number" or self.scale == "log"):
            raise BadSetting(
                "--threshold cuts the labels into classes, so they cannot be a number too. "
                "Leave one of the two out."
            )
        if self.scale == "log" and self.task == "classes":
            raise BadSetting("Classes have no scale. Leave out --scale.")


DETECT = ReadOptions()
