"""Our methods and the plug-ins, described for `gda methods`."""

from typing import Any

from gda_core.methods.base import EmbeddingMethod
from gda_core.methods.plugins.registering import load_plugins
from gda_core.methods.registry import METHODS


def list_methods() -> list[dict[str, Any]]:
    """List every method, plug-ins included.

    Returns
    -------
    list of dict
        Each has the `name` that `run` and `compare` take, a `title`, a `summary`, a `citation`,
        its `departures` from the paper, its `stage`, whether it is a `control`, and its default
        `settings`.
    """
    load_plugins()
    return [
        {
            "name": method.name,
            "title": method.title,
            "stage": "embeddings" if issubclass(method, EmbeddingMethod) else "training",
            "control": method.control,
            "summary": method.summary,
            "citation": method.citation,
            "departures": method.departures,
            "settings": method().to_dict(),
        }
        for method in METHODS.values()
    ]
