"""Digits as superpixel graphs, coloured as in GOOD-CMNIST (Gui et al., 2022)."""

import gzip
import pickle
import struct
import zipfile
import zlib
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gda_core.data.catalog import in_data_folder
from gda_core.data.domains import dealt_parts, part_environments
from gda_core.data.graphset import GraphSet
from gda_core.data.splits import part_column
from gda_core.data.task import Classification
from gda_core.data.topology import Topology
from gda_core.errors import BadData
from gda_core.progress import Progress, Step, silent

COLOURS = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "cyan": (0, 1, 1),
    "pink": (1, 0.5, 0.5),
    "magenta": (1, 0, 1),
}
"""Those of the five training environments, of validation, and of the test."""
CHANNELS = ("red", "green", "blue")
SUPERPIXELS, NEIGHBOURS, SIDE = 75, 8, 28

_UNREADABLE = (OSError, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


class Digit(NamedTuple):
    greys: np.ndarray
    """(nodes,), from 0 to 1."""
    arcs: np.ndarray
    """(arcs, 2), in one direction or both."""
    label: int


def real(path: Path, count: int = 0) -> GraphSet:
    """From PyG's `MNISTSuperpixels.pt`, or the zip around it: so many graphs, or all."""
    import torch

    try:
        source: Path | BytesIO = path
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                source = BytesIO(archive.read("MNISTSuperpixels.pt"))
        parts = torch.load(source, map_location="cpu", weights_only=True)
        records = [record for part in parts for record in part]
        digits = [_digit(records[at]) for at in _drawn(len(records), count)]
    except pickle.UnpicklingError as error:
        raise BadData(
            f"{path} holds more than tensors. It was not opened, because such a file can run any "
            "code. Delete it, and load CMNIST again."
        ) from error
    except (zipfile.BadZipFile, zlib.error, *_UNREADABLE) as error:
        raise BadData(
            f"{path} is not the MNISTSuperpixels file ({error}). Delete it, and load CMNIST again."
        ) from error
    return coloured("CMNIST", digits)


def stand_in(count: int, progress: Progress = silent) -> GraphSet:
    images, labels, source = _images()
    chosen, digits = _drawn(len(images), count), []
    for done, at in enumerate(chosen):
        if done % 100 == 0:
            progress(Step("Cutting digits into superpixels", done, len(chosen)))
        digits.append(superpixels(images[at] / 255, int(labels[at])))
    notice = (
        f"This is a stand-in for CMNIST, made from {len(digits):,} of {source}. "
        "Its scores are not comparable with published ones."
    )
    return coloured("CMNIST-stand-in", digits, (notice,))


def superpixels(image: np.ndarray, label: int) -> Digit:
    """SLIC regions with their mean grey, each joined to its nearest centroids."""
    from skimage.segmentation import slic

    regions = slic(image, SUPERPIXELS, compactness=0.25, channel_axis=None, start_label=0).ravel()
    sizes, (rows, columns) = np.bincount(regions), np.indices(image.shape)
    greys, y, x = (np.bincount(regions, part.ravel()) / sizes for part in (image, rows, columns))
    distances = np.hypot(x[:, None] - x, y[:, None] - y)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, 1 : NEIGHBOURS + 1]
    senders = np.repeat(np.arange(len(sizes)), nearest.shape[1])
    return Digit(greys, np.column_stack([senders, nearest.ravel()]), label)


def coloured(name: str, digits: Sequence[Digit], notices: tuple[str, ...] = ()) -> GraphSet:
    """Deal shuffled grey digits into the five parts, and paint each in its environment's colour."""
    parts = dealt_parts(len(digits))
    environments = part_environments(parts, len(COLOURS) - 2, np.random.default_rng(1))
    shape = Topology.join([Topology(np.array([len(d.greys)]), _edges(d)) for d in digits])
    paint = np.array([*COLOURS.values()], np.float32)[environments[shape.graph_of_node]]
    features = np.concatenate([digit.greys for digit in digits], dtype=np.float32) * paint.T
    return GraphSet(
        name,
        shape,
        np.array([digit.label for digit in digits], np.int64),
        Classification.numbered(10),
        node_values=dict(zip(CHANNELS, np.ascontiguousarray(features), strict=True)),
        columns={
            "color": tuple([*COLOURS][environment] for environment in environments),
            part_column("color"): tuple(parts),
        },
        environments=environments,
        rows=np.arange(1, len(digits) + 1, dtype=np.int64),
        notices=notices,
    )


def _edges(digit: Digit) -> np.ndarray:
    low, high = np.sort(digit.arcs.astype(np.int64), axis=1).T
    nodes = len(digit.greys)
    return np.column_stack(np.divmod(np.unique((low * nodes + high)[low != high]), nodes))


def _drawn(available: int, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(available)[: count or available]


def _digit(record: dict[str, Any]) -> Digit:
    digit = Digit(record["x"][:, 0].numpy(), record["edge_index"].T.numpy(), int(record["y"]))
    inside = (digit.arcs >= 0) & (digit.arcs < len(digit.greys))
    if not (inside.all() and np.isfinite(digit.greys).all() and 0 <= digit.label <= 9):
        raise ValueError("a graph has a stray edge, grey value or label")
    return digit


def _images() -> tuple[np.ndarray, np.ndarray, str]:
    """Grey values up to 255, their digits, and where they are from."""
    found = []
    for part in ("t10k", "train"):
        stems = f"{part}-images-idx3-ubyte", f"{part}-labels-idx1-ubyte"
        images, labels = (in_data_folder(f"{stem}.gz", stem) for stem in stems)
        if images and labels:
            found.append((_idx(images, 3), _idx(labels, 1)))
            if len(found[-1][0]) != len(found[-1][1]):
                raise BadData(f"{images} and {labels} differ in length. Fetch both again.")
    if found:
        pictures, digits = map(np.concatenate, zip(*found, strict=True))
        return pictures, digits, "MNIST's images"
    from scipy.ndimage import zoom
    from sklearn.datasets import load_digits

    small = load_digits()
    enlarged = zoom(small.images * (255 / 16), (1, SIDE / 8, SIDE / 8), order=1)
    return enlarged, small.target, "scikit-learn's small digits"


def _idx(path: Path, dimensions: int) -> np.ndarray:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
        magic, *shape = struct.unpack_from(f">{1 + dimensions}I", content)
        if magic != 0x800 + dimensions:
            raise ValueError("its header is wrong")
        return np.frombuffer(content, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except (struct.error, zlib.error, *_UNREADABLE) as error:
        raise BadData(f"{path} is not an MNIST file ({error}). Fetch it again.") from error
