"""How the map is shown. None of this changes a run."""

from dataclasses import dataclass
from typing import Any

from gda_core.settings import as_text, setting, unknown
from gda_core.studies.map.projection import MapSettings

COLOURINGS = ("class", "component", "correctness", "size", "influence")
COLUMN = "column:"
LAYERS = ("train", "validation", "test", "samples", "ellipses")


def _colouring(value: Any) -> str:
    if str(value).startswith(COLUMN):
        return str(value)
    if (name := str(value).strip().lower()) not in COLOURINGS:
        raise unknown("colour", name, [*COLOURINGS, f"{COLUMN}NAME"])
    return name


def _layers(value: Any) -> tuple[str, ...]:
    names = {name.strip().lower() for name in as_text(value).split(",")} - {""}
    for name in names.difference(LAYERS):
        raise unknown("layer", name, LAYERS)
    return tuple(name for name in LAYERS if name in names)


@dataclass(frozen=True)
class MapView(MapSettings):
    projection: str = setting(
        "umap",
        choices=("umap", "pca"),
        help="UMAP keeps neighbours together. PCA keeps straight lines, so its ellipses are exact.",
    )
    colour: str = setting(
        "class",
        parse=_colouring,
        choices=COLOURINGS,
        label="Colour by",
        help=f"What the colours show; {COLUMN}NAME takes a column of the data.",
    )
    show: tuple[str, ...] = setting(LAYERS, parse=_layers, choices=LAYERS, help="What is drawn.")
    regions: bool = setting(
        False,
        label="Decision regions",
        help="On PCA: where the head predicts each class, with the samples and without them.",
    )

    @property
    def umap(self) -> MapSettings:
        return MapSettings(self.neighbours, self.min_distance)
