"""Tables and figures of comparisons and sweeps as files. The suffix picks the format."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gda_core.errors import BadSetting
from gda_core.files import atomic, format_of
from gda_core.notebook import summary_html
from gda_core.plotting import tables
from gda_core.plotting.description import Figure

TABLE_FORMATS = ("csv", "json", "md", "tex")
FORMATS = (*TABLE_FORMATS, "pdf", "svg", "png", "html")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """One result in all of its forms."""

    title: str
    table: pd.DataFrame
    """For reading: the terminal, Markdown and LaTeX."""
    notes: Sequence[str]
    """What goes under the table."""
    numbers: pd.DataFrame
    """For CSV."""
    record: Mapping[str, Any]
    """For JSON."""
    figure: Callable[[], Figure] | None = None
    latex: Callable[[], str] | None = None
    """A layout of its own for a paper, in place of `table`."""

    def __repr__(self) -> str:
        return f"<Report: {self.title}, {len(self.table)} rows>"

    def _repr_html_(self) -> str:
        return summary_html(self.title, self.table, self.notes)

    def render(self, format: str) -> bytes:
        if format == "csv":
            return tables.to_csv(self.numbers)
        if format == "json":
            return json.dumps(self.record, indent=2, allow_nan=False).encode()
        if format == "md":
            notes = [tables.markdown_text(note) + "\n" for note in self.notes]
            return "\n".join([tables.to_markdown(self.table), *notes]).encode()
        if format == "tex":
            comments = [f"% {' '.join(note.split())}\n" for note in self.notes]
            plain = tables.fitted_latex(tables.to_latex(self.table), tables.latex_text(self.title))
            return "".join([self.latex() if self.latex else plain, *comments]).encode()
        if self.figure is None:
            raise BadSetting(f"This result has no figure. Choose from {', '.join(TABLE_FORMATS)}.")
        from gda_core.plotting import export

        return export.render(self.figure(), format)

    def save(self, path: str | Path) -> None:
        content = self.render(format_of(path, FORMATS))
        with atomic(Path(path).expanduser()) as scratch:
            scratch.write_bytes(content)
