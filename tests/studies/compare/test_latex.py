import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import gda_core as gda
from tests.comparing import invented, planned
from tests.graphs import easy_set

BASE = np.linspace(0.6, 0.7, 10)
NOISE = np.array([1, -1, 0, 2, -2, 1, -1, 0, 1, -1]) / 100
DOCUMENT = r"""\documentclass{article}\usepackage{booktabs,graphicx}\pagestyle{empty}
\begin{document}\begin{table}\caption{Mine}\input{table}\end{table}\end{document}"""


@pytest.fixture(scope="module")
def report():
    sets = [replace(easy_set(count), name=name) for count, name in ((60, "50%_a&b"), (40, "{#c}"))]
    found = gda.compare(sets, ["dropedge"], rate=1.0, epochs=3, folds=3, workers=1)
    return gda.comparison_report(found)


def test_every_table_names_its_data_its_backbone_and_its_changed_settings(report):
    assert "% Data: 50%_a&b and {#c}. Backbone: GCN." in report.render("tex").decode()
    for format in ("md", "tex"):
        assert b"Changed settings: epochs=3, dropedge.rate=1.0." in report.render(format)
    assert b"epochs=3, rate=1.0" in report.render("csv")


@pytest.fixture(scope="module")
def mixed():
    """Two corruption rates on two data sets: a clear gain on one, and noise on the other."""
    plan = planned("dropedge", "ab", budgets="0,0.2")
    scores = {"a": BASE + NOISE + 0.1, "b": BASE + 6 * NOISE - 0.01}
    return gda.comparison_report(invented(plan, none=BASE, dropedge=scores))


def test_the_best_is_bold_and_only_a_significant_difference_is_marked(mixed):
    tex = mixed.render("tex").decode()
    plain, dropping = (
        next(line for line in tex.splitlines() if line.startswith(title)).split(" & ")
        for title in ("No augmentation &", "DropEdge &")
    )
    assert (plain[1], plain[3]) == ("65.0", r"\textbf{65.0}")
    assert dropping[1:3] == [r"\textbf{75.0}", r"\ $\pm$ 3.4$^{\uparrow}$"]
    assert dropping[3:5] == ["64.0", r"\ $\pm$ 7.7"]
    assert "?" not in tex


def test_a_table_of_two_rates_names_both(mixed):
    tex = mixed.render("tex").decode()
    assert r"GCN, 0\% corrupted" in tex
    assert r"GCN, 20\% corrupted" in tex
    assert "corrupt=0.0,0.2" in tex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("table", ["own", "mixed", "gmm-1", "gmm-7"])
def test_it_compiles_and_fits_the_page_with_a_note_of_two_lines(report, mixed, tmp_path, table):
    shown = {"own": report, "mixed": mixed}.get(table) or gda.reproduce(table, precomputed=True)
    shown.save(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(DOCUMENT)
    words = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert "Overfull" not in log.stdout
    assert "Float too large" not in log.stdout
    if table != "gmm-7" and shutil.which("pdftotext"):
        words = ["pdftotext", "-layout", "paper.pdf", "-"]
        text = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout
        assert len(text[text.index("Test accuracy") :].strip().splitlines()) <= 2
