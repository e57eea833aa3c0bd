"""What the columns of a table are for, judged by their names and their content."""

import re
from collections.abc import Sequence

from gda_core.data.readers.labels import LABEL_NAMES
from gda_core.data.readers.listing import TextColumns
from gda_core.data.readers.text import key

SMILES_NAMES = ("smiles", "smi", "smile", "canonical_smiles", "isomeric_smiles")
GRAPH_NAMES = (
    "graph_id",
    "graph",
    "gid",
    "graph_name",
    "graph_index",
    "graph_idx",
    "network_id",
    "network",
    "sample_id",
    "sample",
    "subject_id",
    "subject",
    "molecule_id",
    "mol_id",
)
NODE_NAMES = ("node_id", "node", "vertex_id", "vertex", "node_index", "node_idx", "id", "name")
WEIGHT_NAMES = ("weight", "weights", "edge_weight", "w")
END_NAMES = (
    ("source", "target"),
    ("source_id", "target_id"),
    ("source_node", "target_node"),
    ("source", "destination"),
    ("src", "dst"),
    ("src_id", "dst_id"),
    ("src", "dest"),
    ("src", "tgt"),
    ("from", "to"),
    ("from_node", "to_node"),
    ("node1", "node2"),
    ("node_a", "node_b"),
    ("u", "v"),
    ("i", "j"),
)
_KNOWN = {key(name) for name in (*SMILES_NAMES, *GRAPH_NAMES, *NODE_NAMES, *LABEL_NAMES)}
_KNOWN |= {key(name) for pair in END_NAMES for name in pair}
_KNOWN |= {"mol", "molecule", "molecules", "structure", "structures", "compound", "compounds"}
_KNOWN = {name for name in _KNOWN if len(name) > 1}  # A single letter is as likely to be data.
_ATOM = r"(?:\[[^\[\]\s]+\]|Br|Cl|[BCNOPSFIbcnops*])"
_SMILES = re.compile(rf"{_ATOM}(?:{_ATOM}|[\d%()=#$:/\\.<>-])*+")
_ID_OR_WORD = re.compile(r"^[A-Za-z]\d+$|\d{5}|^[A-Z]?[a-z]*[nops]$|^[a-z]+$")


def is_known_name(cell: str) -> bool:
    return key(cell) in _KNOWN or key(cell).startswith("smiles")


def looks_like_smiles(text: str) -> bool:
    """Whether the text has only what SMILES may have. It need not be a valid molecule."""
    return bool(_SMILES.fullmatch(text)) and not _ID_OR_WORD.search(text)


def smiles_columns(table: TextColumns) -> list[str]:
    """The columns that may hold the molecules, the likeliest first."""
    scores = {name: _smiles_score(cells[:500]) for name, cells in table.columns.items()}
    named = named_smiles(table)
    by_content = sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)
    # A column of codes, such as "CI" or "N", is valid SMILES by chance.
    real = [name for name in by_content if any(len(c) > 2 for c in table.columns[name][:500])]
    found = [*filter(scores.__getitem__, named), *real]
    return list(dict.fromkeys(found)) or named or by_content[:1]


def named_smiles(table: TextColumns) -> list[str]:
    """The columns whose names say SMILES, the plainest name first."""
    found = [table.find(SMILES_NAMES), *(name for name in table.columns if "smiles" in key(name))]
    return list(dict.fromkeys(name for name in found if name))


def edge_ends(table: TextColumns) -> tuple[str, str] | None:
    for first, second in END_NAMES:
        if (source := table.find([first])) and (target := table.find([second])):
            return source, target
    return None


def _smiles_score(cells: Sequence[str]) -> int:
    """The length of the SMILES-like text, or 0 if most cells are something else."""
    filled = [cell for cell in cells if cell]
    alike = [cell for cell in filled if looks_like_smiles(cell)]
    is_answer = {cell.lower() for cell in alike} == {"n"} and len(alike) < len(filled)
    return 0 if is_answer or len(alike) < len(filled) / 2 else sum(map(len, alike))
