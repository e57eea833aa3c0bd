import shutil
import subprocess
from dataclasses import replace

import pytest

import gda_core as gda
from tests.graphs import easy_set

DOCUMENT = r"""\documentclass{article}\usepackage{booktabs,graphicx}
\begin{document}\begin{table}\caption{Mine}\input{table}\end{table}\end{document}"""


@pytest.fixture(scope="module")
def report():
    sets = [replace(easy_set(count), name=name) for count, name in ((60, "50%_a&b"), (40, "{#c}"))]
    found = gda.compare(sets, ["dropedge"], rate=1.0, epochs=3, folds=3, workers=1)
    return gda.comparison_report(found)


def test_every_table_names_its_data_its_backbone_and_its_changed_settings(report):
    assert r"Data: 50\%\_a\&b and \{\#c\}. Backbone: GCN." in report.render("tex").decode()
    for format in ("md", "tex"):
        assert b"Changed settings: epochs=3, dropedge.rate=1.0." in report.render(format)
    assert b"epochs=3, rate=1.0" in report.render("csv")


def test_the_best_of_each_data_set_is_bold_and_each_finding_is_marked(report):
    lines = report.render("tex").decode().splitlines()
    marks = {"better": r"\uparrow", "worse": r"\downarrow", "no gain": "=", "open": "?"}
    for column, name in enumerate(("50%_a&b", "{#c}")):
        rows = [row for row in report.record["rows"] if row["data"] == name]
        best = max(round(100 * row["mean"], 1) for row in rows)
        for row, title in zip(rows, ("No augmentation &", "DropEdge &"), strict=True):
            cells = next(line for line in lines if line.startswith(title)).split(" & ")
            mean, rest = cells[1 + 2 * column : 3 + 2 * column]
            shown = round(100 * row["mean"], 1)
            assert mean == (rf"\textbf{{{shown}}}" if shown == best else str(shown))
            assert ("$^" in rest) == bool(row["finding"])
            assert not row["finding"] or f"$^{{{marks[row['finding']]}}}$" in rest


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("table", ["own", "gmm-1", "gmm-7"])
def test_it_compiles_and_fits_the_page(report, tmp_path, table):
    shown = report if table == "own" else gda.reproduce(table, precomputed=True)
    shown.save(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(DOCUMENT)
    words = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert "Overfull" not in log.stdout
    assert "Float too large" not in log.stdout
