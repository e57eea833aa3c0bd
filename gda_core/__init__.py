"""The engine of GDA Explorer. The names in `__all__` are its public API.

    import gda_core as gda

    run = gda.run("MUTAG", "gmm", backbone="gin", k=10)
    gda.save_figure(gda.figure(run, "map"), "map.pdf")

Each name is imported on first use, so that `import gda_core` costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "api.data": ["load", "inspect", "list_datasets"],
    "api.runs": ["run", "tune", "controls", "save", "open_run", "list_methods"],
    "api.compare": ["compare", "comparison_report"],
    "api.reproduce": ["reproduce"],
    "api.sweeps": ["sweep"],
    "api.influence": ["influence"],
    "api.shift": ["shift"],
    "api.bound": ["bound"],
    "api.run_report": ["save_report"],
    "api.bundles": ["export_bundle", "import_bundle"],
    "api.predict": ["predict", "export_model", "load_model"],
    "api.figures": ["figure", "save_figure"],
    "api.tables": ["embeddings_table", "samples_table", "mixture_parameters"],
    "experiments.store": ["Store"],
    "errors": ["GdaError"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
