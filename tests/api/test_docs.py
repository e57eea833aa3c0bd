"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import gda_core as gda
from gda_core.figures.tables import to_markdown
from gda_core.methods.registry import METHODS
from tests.graphs import easy_set

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_api_examples(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples("api.md"):
        exec(example, {})
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    assert len(store.runs()[0]) == 3


def test_a_method_takes_one_file_and_one_registry_line(store, monkeypatch):
    names = {"__name__": __name__}
    exec(examples("architecture.md")[0], names)
    monkeypatch.setitem(METHODS, "drop-hub-edges", names["DropHubEdges"])
    run, plain = (gda.run(easy_set(), name, epochs=3) for name in ("drop-hub-edges+gmm", "gmm"))
    assert gda.open_run(run.id).spec.method.rate == 0.2
    assert run.history != plain.history


def test_every_public_name_is_documented():
    manual = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in gda.__all__:
        assert callable(getattr(gda, name))
        assert re.search(rf"[`.]{name}\b", manual), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.is_file(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("table", [f"gmm-{number}" for number in range(1, 8)])
def test_the_results_page_shows_the_scores_that_ship(table):
    shipped = to_markdown(gda.reproduce(table, precomputed=True).table)
    assert shipped in (ROOT / "docs" / "results.md").read_text("utf-8")
