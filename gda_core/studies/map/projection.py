"""Two-dimensional maps of embeddings, and the placing of new points on them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gda_core.errors import BadData
from gda_core.settings import Settings, setting
from gda_core.studies.map.lean_umap import lean_umap
from gda_core.studies.map.neighbours import Neighbours

ISLAND_GAP = 0.05
"""Points farther apart than this share of the map's diagonal are on different islands."""

_ANCHORS = 5
_FEWEST_FOR_UMAP = 10
_ROUND_OFF = 1e-5  # Relative: what float32 sums can lose when nodes come in another order.


@dataclass(frozen=True)
class MapSettings(Settings):
    cosmetic = True

    neighbours: int = setting(
        50,
        low=2,
        high=200,
        cap=100,
        help="Few neighbours show local detail, many the overall shape",
    )
    min_distance: float = setting(
        0.9,
        low=0.0,
        high=1.0,
        label="Minimum distance",
        help="How tightly UMAP may pack similar graphs",
    )


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted map. Its real points never move."""

    kind: Literal["pca", "umap"]
    embeddings: np.ndarray
    """(points, width) float64."""
    coordinates: np.ndarray
    """(points, 2). Copies of one embedding have exactly the same coordinates."""
    originals: np.ndarray
    """(points,): the first point with the same embedding, which may be the point itself."""
    axis_labels: tuple[str, str]
    basis: np.ndarray | None = None
    """(width, 2): the principal directions, on a PCA map."""
    notice: str = ""
    """Why this is a PCA map although UMAP was asked for."""

    @cached_property
    def copies(self) -> np.ndarray:
        """(points,): how many points share each point's embedding, itself included."""
        return np.bincount(self.originals)[self.originals]

    @cached_property
    def diagonal(self) -> float:
        """The size of the map; 1 if it is a single spot."""
        return float(np.linalg.norm(np.ptp(self.coordinates, axis=0))) or 1.0

    @cached_property
    def centre(self) -> np.ndarray:
        """(width,): the mean of the distinct embeddings, which PCA puts at the origin."""
        return np.asarray(self._distinct[0].mean(axis=0))

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct embeddings, and their coordinates."""
        rows = np.unique(self.originals)
        return self.embeddings[rows], self.coordinates[rows]

    @cached_property
    def _in_space(self) -> Neighbours:
        return Neighbours(self._distinct[0])

    @cached_property
    def _on_map(self) -> Neighbours:
        return Neighbours(self._distinct[1])

    def box(self, margin: float) -> np.ndarray:
        """(2, 2): the lowest and the highest corner, with that share of room around the points."""
        low, high = self.coordinates.min(axis=0), self.coordinates.max(axis=0)
        room = np.maximum(margin * (high - low), 0.03 * self.diagonal)
        return np.array([low - room, high + room])

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates (n, 2) for new embeddings, and their distances (n,) to the nearest real one.

        PCA projects exactly. On UMAP a point goes to the 1/d²-weighted mean of its five nearest
        distinct real points, less those on another island than the nearest. That hides how far
        it is from the data, hence the distance. No point affects the place of another.
        """
        points = np.asarray(points, dtype=np.float64).reshape(-1, self.embeddings.shape[1])
        found, distances = self._in_space.of(points, _ANCHORS if self.basis is None else 1)
        if self.basis is not None:
            return (points - self.centre) @ self.basis, distances[:, 0]
        weights = self._weights(found, distances)
        return np.einsum("nk,nkc->nc", weights, self._distinct[1][found]), distances[:, 0]

    def nearest_real(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of some embeddings, the row of the nearest real one, and the distance to it."""
        found, distances = self._in_space.of(points, 1)
        return np.unique(self.originals)[found[:, 0]], distances[:, 0]

    def lift(self, places: np.ndarray) -> np.ndarray:
        """The embeddings (n, width) that places (n, 2) on the map stand for.

        On PCA they lie in the plane itself. On UMAP the rule of `place` runs backwards, so each
        lies between the real points that are nearest on the map.
        """
        places = np.asarray(places, dtype=np.float64).reshape(-1, 2)
        if self.basis is not None:
            return np.asarray(self.centre + places @ self.basis.T)
        real, (found, distances) = self._distinct[0], self._on_map.of(places, _ANCHORS)
        return np.asarray(np.einsum("nk,nkd->nd", self._weights(found, distances), real[found]))

    def _weights(self, found: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """1/d² weights of neighbours, which are 0 on another island than the nearest one's."""
        anchors = self._distinct[1][found]
        near = np.linalg.norm(anchors - anchors[:, :1], axis=2) <= ISLAND_GAP * self.diagonal
        floored = np.maximum(distances, 1e-100)  # A point on a real one takes all the weight.
        weights = near * (floored[:, :1] / floored) ** 2
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"embeddings": self.embeddings, "coordinates": self.coordinates}
        arrays |= {"originals": self.originals, "axis_labels": np.array(self.axis_labels)}
        arrays["notice"] = np.array(self.notice)
        return arrays if self.basis is None else arrays | {"basis": self.basis}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Projection":
        across, up = arrays["axis_labels"].tolist()
        return cls(
            "pca" if "basis" in arrays else "umap",
            arrays["embeddings"],
            arrays["coordinates"],
            arrays["originals"],
            (across, up),
            arrays.get("basis"),
            str(arrays["notice"]),
        )


def fit_pca(embeddings: np.ndarray) -> Projection:
    """The first two principal components of the distinct embeddings."""
    embeddings = np.asarray(embeddings, dtype=np.float64)
    if embeddings.ndim != 2 or not embeddings.size:
        raise BadData(f"A map needs one row per graph, not an array of shape {embeddings.shape}.")
    if broken := int((~np.isfinite(embeddings)).any(axis=1).sum()):
        raise BadData(
            f"{broken} of {len(embeddings)} embeddings are not finite, so there is no map. "
            "Train again with a lower learning rate."
        )
    originals = _originals(embeddings)
    distinct, position = np.unique(originals, return_inverse=True)
    centred = embeddings[distinct] - embeddings[distinct].mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    kept = min(2, len(variances))
    basis, shares = np.zeros((len(variances), 2)), np.zeros(2)
    basis[:, :kept] = directions[:, ::-1][:, :kept]
    basis *= np.sign(basis[np.abs(basis).argmax(axis=0), [0, 1]])  # The same on every machine.
    shares[:kept] = np.abs(variances[::-1][:kept]) / (variances.sum() or 1.0)
    labels = f"PC 1 ({shares[0]:.0%} of variance)", f"PC 2 ({shares[1]:.0%} of variance)"
    return Projection("pca", embeddings, (centred @ basis)[position], originals, labels, basis)


def fit_umap(embeddings: np.ndarray, settings: MapSettings | None = None) -> Projection:
    """A seeded UMAP map of the distinct embeddings, or PCA with a notice where there is none.

    Call it in a worker process: UMAP compiles for some seconds, and it is not thread-safe.
    """
    settings = settings or MapSettings()
    pca = fit_pca(embeddings)
    distinct, position = np.unique(pca.originals, return_inverse=True)
    if len(distinct) < _FEWEST_FOR_UMAP:
        reason = f"at least {_FEWEST_FOR_UMAP} distinct embeddings, and found {len(distinct)}"
        return replace(pca, notice=f"This map is PCA: UMAP needs {reason}.")

    # UMAP works in float32 and has absolute tolerances, so give it data of unit size.
    real = pca.embeddings[distinct] - pca.embeddings[distinct].mean(axis=0)
    real /= real.std()
    count = min(settings.neighbours, len(real) - 1)
    found, distances = Neighbours(real).of(real, count)
    with lean_umap() as umap, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*precomputed_knn")  # `place` is our transform.
        coordinates = umap.UMAP(
            n_neighbors=count,
            min_dist=settings.min_distance,
            precomputed_knn=(found.astype(np.int32), distances.astype(np.float32)),
            init="pca" if real.shape[1] > 1 else "random",
            compatibility_layout=True,
            random_state=0,
            n_jobs=1,
        ).fit_transform(real.astype(np.float32))
    if not (np.isfinite(coordinates).all() and np.ptp(coordinates, axis=0).all()):
        return replace(pca, notice="This map is PCA: UMAP found no layout for these embeddings.")
    coordinates = coordinates.astype(np.float64)[position]
    return Projection("umap", pca.embeddings, coordinates, pca.originals, ("UMAP 1", "UMAP 2"))


def warm_umap() -> None:
    """Import UMAP and compile what `fit_umap` uses, so that the first real map is quick."""
    fit_umap(np.random.default_rng(0).normal(size=(40, 4)))


def nearest(embeddings: np.ndarray, point: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the `count` embeddings nearest to `point`, nearest first, and their distances."""
    distances = np.linalg.norm(np.asarray(embeddings, dtype=np.float64) - point, axis=1)
    rows = np.argsort(distances, kind="stable")[:count]
    return rows, distances[rows]


def _originals(embeddings: np.ndarray) -> np.ndarray:
    """For each row, the first row that equals it up to round-off."""
    rows, first, position = np.unique(embeddings, axis=0, return_index=True, return_inverse=True)
    close = KDTree(rows).query_ball_point(rows, _ROUND_OFF * np.linalg.norm(rows, axis=1))
    pairs = np.repeat(np.arange(len(rows)), [len(near) for near in close]), np.concatenate(close)
    count, groups = connected_components(coo_array((np.ones(len(pairs[0])), pairs)), directed=False)
    earliest = np.full(count, len(embeddings))
    np.minimum.at(earliest, groups, first)
    return earliest[groups][position.ravel()]
