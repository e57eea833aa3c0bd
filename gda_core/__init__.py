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
    "errors": ["GdaError"],
    "methods.registry": ["list_methods"],
    "runs.api": ["run"],
    "runs.datasets": ["load", "inspect", "list_datasets"],
    "runs.derived": ["tune", "controls"],
    "runs.removal": ["delete_dataset", "clean"],
    "runs.run_files": ["save", "open_run"],
    "runs.store": ["Store"],
    "runs.tables": ["embeddings_table", "samples_table", "mixture_parameters"],
    "plotting.export": ["save_figure"],
    "jobs.sweeps.api": ["sweep"],
    "studies.bound": ["bound"],
    "studies.compare": ["compare", "comparison_report", "reproduce"],
    "studies.decode": ["decode"],
    "studies.influence": ["influence"],
    "studies.predict": ["predict", "export_model", "load_model"],
    "studies.sharing": ["figure", "save_report", "export_bundle", "import_bundle"],
    "studies.shift": ["shift"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
