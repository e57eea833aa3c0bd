import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gda_core.plotting.tables import to_csv, to_latex, to_markdown


def read(table):
    return list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1", "-1\n+2"])
@pytest.mark.parametrize("kind", ["str", "object", "category"])
def test_formulas_become_text_in_cells_and_headers(text, kind):
    assert read(pd.DataFrame({text: pd.Series([text], dtype=kind)})) == [[f"'{text}"]] * 2


def test_numbers_and_numeric_labels_stay_and_the_table_is_untouched():
    table = pd.DataFrame([["-1", -0.125, "007"], ["+1e3", None, "=é"]], columns=["a", "a", -1])
    before = table.copy()
    assert read(table) == [["a", "a", "-1"], ["-1", "-0.125", "007"], ["+1e3", "", "'=é"]]
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("text", ["-4,21", "-1 234,5", "-1.234,5", "+1,234.5", "-1\xa0234", "-,5"])
def test_a_number_in_any_locale_gets_no_apostrophe(text):
    assert read(pd.DataFrame({"a": [text]}))[1] == [text]


@given(st.text('=+-@,"\r\n\t 1aé', max_size=6))
def test_any_text_comes_back_with_at_most_an_apostrophe(text):
    assert read(pd.DataFrame({"a": [text], "b": [1]}))[1:] in ([[text, "1"]], [[f"'{text}", "1"]])


def test_markdown_and_latex_escape_text_and_align_numbers():
    table = pd.DataFrame({"a_b": ["<b>$x^$|\n50%", "[1] ± \\"], "n": [0.123456, None]})
    assert to_markdown(table).splitlines() == [
        r"| a\_b | n |",
        "| :--- | ---: |",
        r"| \<b\>\$x^\$\| 50% | 0.1235 |",
        r"| \[1\] ± \\ |  |",
    ]
    assert to_latex(table).splitlines()[1:7] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & n \\",
        r"\midrule",
        r"\textless{}b\textgreater{}\$x\textasciicircum{}\$\textbar{} 50\% & 0.1235 \\",
        r"{[}1{]} $\pm$ \textbackslash{} &  \\",
    ]
