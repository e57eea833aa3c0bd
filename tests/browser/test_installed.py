"""The wheel works away from the checkout."""

import json
import os
import re
import subprocess
import sys

import nbclient
import nbformat
import pytest

from tests.browser.driver import ROOT, App, serving

pytestmark = pytest.mark.slow


def call(*words, **options):
    ended = subprocess.run(words, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = (tmp_path := tmp_path_factory.mktemp("wheel")) / "site"
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    return site


def test_the_example_plug_in(site, tmp_path):
    source = (ROOT / "examples" / "my_plugin.py").read_text()
    assert len(source.splitlines()) < 30
    (tmp_path / "my_plugin.py").write_text(source)
    words = re.search("gda (compare.*)", source)[1].split()
    where = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    short = ["--epochs", "3", "--folds", "2", "--json", "--out", "table.tex"]
    rows = json.loads(call(site / "bin" / "gda", *words, *short, **where))["rows"]
    assert rows[1]["method"] == "add-edges"
    assert rows[1]["finding"]
    assert "my-gin" in (tmp_path / "table.tex").read_text()


def test_the_example_notebook(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    book = nbformat.read(ROOT / "examples" / "my_method.ipynb", 4)
    cells = [cell for cell in book.cells if cell.cell_type == "code"]
    assert sum(len(cell.source.splitlines()) for cell in cells) < 35
    book.cells.append(nbformat.v4.new_code_cell(f"assert {str(site)!r} in gda.__file__"))
    nbclient.execute(book, cwd=tmp_path)
    table, curve, picture = (cell.outputs[-1].data for cell in cells[1:4])
    assert "union_mixup" in table["text/html"]
    assert "0.25" in curve["text/html"]
    assert "Amount" in call("pdftotext", tmp_path / "curve.pdf", "-").title()
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    paper += r"\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    call("pdflatex", "-halt-on-error", "paper.tex", cwd=tmp_path)
    assert "mixup" in call("pdftotext", tmp_path / "paper.pdf", "-")
    assert picture["image/png"]
    assert len(picture["text/plain"] + table["text/plain"]) < 1000
    assert "<progress" not in str(cells[1].outputs)
    assert cells[1].outputs[0].data["text/html"] == ""


@pytest.mark.browser
def test_the_wheel_runs_and_serves_from_another_folder(browser, site, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    # PYTHONPATH comes before the editable install of the checkout.
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    variables = {"PYTHONPATH": path, "GDA_DATA": ""}
    where = {"cwd": elsewhere, "env": os.environ | variables | {"GDA_HOME": str(tmp_path / "home")}}
    assert str(site) in call(sys.executable, "-c", "import gda_ui; print(gda_ui.__file__)", **where)
    gda = site / "bin" / "gda"
    run = json.loads(call(gda, "run", "MUTAG", "--epochs", "5", "--json", **where))["run"]

    command = [gda, "app", "--no-browser", "--port"]
    with serving(tmp_path / "home", command, elsewhere, **variables) as address:
        app = App(browser, address).open(f"mixture?run={run}&projection=pca")
        assert len(app.drawn("map", "Graph")) == 188
        app.settle()
        assert app.page.get_by_role("button", name="Deploy").count() == 0  # Our config was read.
        app.go("Compare")
