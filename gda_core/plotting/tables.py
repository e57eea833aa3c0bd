"""Tables as CSV, Markdown and LaTeX, in which the user's text stays text. No index is written."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

_HARMLESS = re.compile(
    r"[+-]?[.,]?\d+([.,'’ \xa0\u202f]\d+)*\.?([eE][+-]?\d+)?%?|[+\-/]+", re.ASCII
)
"""A number with any decimal mark or thousands separator, or signs alone, as in an assay's +/-."""
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's closing \\, LaTeX reads a bare [ or * as an argument.
    "]": "{]}",
    "*": "{*}",
    "₀": "$_0$",
    "₁": "$_1$",
    "²": "$^2$",
    "µ": r"$\mu$",
    "μ": r"$\mu$",
    "±": r"$\pm$",
    "−": "$-$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "†": r"$\dagger$",
    "γ": r"$\gamma$",
    "δ": r"$\delta$",
}


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.set_axis(range(table.shape[1]), axis=1)
    for column in safe:
        if not is_numeric_dtype(safe[column]):
            safe[column] = safe[column].astype(object).map(_inert)
    safe.columns = pd.Index([_inert(str(name)) for name in table.columns])
    text: str = safe.to_csv(index=False, lineterminator="\r\n")
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = _cells(table, markdown_text)
    rule = ["---:" if numeric else ":---" for numeric in _numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(table: pd.DataFrame) -> str:
    """A `tabular` with the rules of the booktabs package."""
    cells = _cells(table, latex_text)
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    columns = "".join("r" if numeric else "l" for numeric in _numeric(table))
    start = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    return "\n".join([*start, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def fitted_latex(tabular: str, note: str) -> str:
    """`tabular`, shrunk if it is wider than the line, over a note that is already LaTeX."""
    width = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
    return (
        "% Needs \\usepackage{graphicx}. Put it in a table environment, under your own caption.\n"
        f"\\noindent\\resizebox{{{width}}}{{!}}{{%\n{tabular.rstrip()}}}\\par\\smallskip\n"
        f"{{\\footnotesize\\noindent {note}\\par}}\n"
    )


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def markdown_text(text: str) -> str:
    """`text` with all that Markdown, or Streamlit's additions to it, would interpret escaped."""
    text = re.sub(r"[\\`*_\[\]<>|$~&#]|:(?=\S)", r"\\\g<0>", text)
    return re.sub(r"(?m)^(\s*\d*)([-+.)])(?=\s)", r"\1\\\2", text)


def _inert(value: Any) -> Any:
    risky = isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
    return f"'{value}" if risky else value


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [is_numeric_dtype(kind) and not is_bool_dtype(kind) for kind in table.dtypes]


def _cells(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    def cell(value: Any) -> str:
        if pd.isna(value) is True:
            return ""
        if isinstance(value, float | np.floating):
            return f"{value:.0f}" if abs(float(value)) >= 1e4 else f"{value:.4g}"
        return escape(" ".join(str(value).split()))

    rows = table.itertuples(index=False, name=None)
    return [[cell(value) for value in row] for row in (table.columns, *rows)]
