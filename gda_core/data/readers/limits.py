"""How much we read. All are far above real use, and are checked before the slow work."""

import os

from gda_core.errors import BadData

MAX_UPLOAD_BYTES = 200 * 1024**2
"""For uploads and downloads. A file given by its path may be as large as `MAX_BYTES`."""
MAX_BYTES = 2 * 1024**3
MAX_PACKING = 200
"""How many times its packed size a large file may be. Real data packs 5 to 20 times."""
MAX_GRAPHS = int(os.environ.get("GDA_MAX_GRAPHS") or 1_000_000)
"""A classroom lowers it, so that a huge upload is refused before it is parsed."""
MAX_CLASSES = 100
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_DEPTH = 64
MAX_SMILES_LENGTH = 10_000
MAX_TAG_VALUES = 1_000


def check_bytes(size: int, name: str, packed: int | None = None) -> None:
    if size > MAX_BYTES:
        raise BadData(
            f"{name} holds more than {MAX_BYTES / 1024**3:g} GB, the limit for one data set. "
            "Use a sample of the graphs."
        )
    if packed is not None and size > max(MAX_PACKING * packed, MAX_UPLOAD_BYTES // 4):
        raise BadData(
            f"{name} unpacks to more than {MAX_PACKING} times its size, which is past the limit "
            "for archives. If it is real data, unpack it and give the path of the result."
        )


def check_graphs(count: int) -> None:
    if count > MAX_GRAPHS:
        raise BadData(f"There are more than {MAX_GRAPHS:,} graphs, the limit. Use a sample.")


def check_cells(count: int, name: str) -> None:
    if count > MAX_CELLS:
        raise BadData(f"{name} has more than {MAX_CELLS:,} cells, the limit. Use a sample.")


def check_depth(depth: int, name: str) -> None:
    if depth > MAX_DEPTH:
        raise BadData(
            f"{name} is nested more than {MAX_DEPTH} levels deep, the limit. "
            "Save the graphs with plain properties: text, numbers and lists of numbers."
        )
