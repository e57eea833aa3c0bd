"""What the labels of the built-in data sets stand for. Files and JSON keep the labels."""

from collections.abc import Mapping

COPY_OF = "copy_of"
"""The only key in the origin of a bundle's data: the built-in set whose labels it has."""

_ENZYMES = {"1": "enzyme", "2": "not an enzyme"}
_MEANINGS = {
    "MUTAG": {"-1": "not mutagenic", "1": "mutagenic"},
    "PROTEINS": _ENZYMES,
    "DD": _ENZYMES,
    # The IMDB files do not say which label is which genre.
    "IMDB-BINARY": {"0": "genre A", "1": "genre B"},
    "IMDB-MULTI": {"1": "genre A", "2": "genre B", "3": "genre C"},
    "BBBP": {"0": "does not cross", "1": "crosses"},
    "HIV": {"0": "inactive", "1": "active"},
}


def class_names(classes: tuple[str, ...], origin: Mapping[str, str]) -> tuple[str, ...]:
    """The classes in words. A user's own labels stay as they are."""
    meanings = _MEANINGS.get(origin.get("source") or origin.get(COPY_OF, ""), {})
    if set(classes) != meanings.keys() or "label_column" in origin:
        return classes
    return tuple(meanings[label] for label in classes)


def shareable_origin(origin: Mapping[str, str]) -> dict[str, str]:
    """What keeps the classes' names, and nothing that names a file or loads data."""
    name = str(origin.get("source") or origin.get(COPY_OF))
    return {COPY_OF: name} if name in _MEANINGS and "label_column" not in origin else {}
