"""The engine of GDA Explorer. `__init__.pyi` lists its public API.

    import gda_core as gda

    run = gda.run("MUTAG", "gmm", backbone="gin", k=10)
    gda.save_figure(gda.figure(run, "map"), "map.pdf")

Each name is imported on first use, so that `import gda_core` costs nothing.
"""

import re
import sys
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any

__version__ = "0.2.0"

_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
_HOMES = {name: module for module, name in re.findall(r"from (\S+) import \(?\s*(\w+) as", _STUB)}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(import_module(_HOMES[name]), name)
    if isinstance(found, FunctionType):
        found = import_module("gda_core.arguments").checked(found)
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        import_module("gda_core.plotting.export").show_in_notebooks(shell)
        return import_module("gda_core.notebook").showing_progress(found)
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
