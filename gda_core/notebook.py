"""How results and progress appear in Jupyter. Nothing here needs a network or an extension."""

import functools
import inspect
import time
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any

from gda_core.progress import Step

if TYPE_CHECKING:
    import pandas as pd

QUIET_SECONDS = 0.5
"""A bar that counts is drawn at most this often."""


def summary_html(title: str, table: "pd.DataFrame", notes: Iterable[str] = ()) -> str:
    """A heading, a table and its notes. A user's text stays text."""
    remarks = "".join(f'<p style="max-width: 50em">{escape(note)}</p>' for note in notes if note)
    cells = table.to_html(index=False, border=0, max_rows=60, na_rep="")
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b>{cells}{remarks}</div>'
    )


def showing_progress(function: Any) -> Any:
    """In a notebook, `function` with a bar wherever the caller gives no `progress` of their own."""
    from IPython.core.getipython import get_ipython

    # Many libraries import IPython. Without a running kernel, the bar would be printed as text.
    if not hasattr(get_ipython(), "kernel"):
        return function
    if not inspect.isfunction(function) or "progress" not in inspect.signature(function).parameters:
        return function

    @functools.wraps(function)
    def with_bar(*arguments: Any, **options: Any) -> Any:
        bar = _Bar()
        try:
            return function(*arguments, **{"progress": bar.report, **options})
        finally:
            bar.clear()

    return with_bar


class _Bar:
    def __init__(self) -> None:
        self._drawn_at = time.monotonic()
        self._output: Any = None

    def report(self, step: Step) -> None:
        if step.total and time.monotonic() < self._drawn_at + QUIET_SECONDS:
            return
        self._drawn_at = time.monotonic()
        size = f' value="{step.done}" max="{step.total}"' if step.total else ""
        self._show(f"<progress{size}></progress> {escape(step.stage)}")

    def clear(self) -> None:
        if self._output is not None:
            self._show("")

    def _show(self, html: str) -> None:
        from IPython.display import display

        content = {"text/html": html, "text/plain": ""}
        if self._output is None:
            self._output = display(content, raw=True, display_id=True)
        else:
            self._output.update(content, raw=True)
