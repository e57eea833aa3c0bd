"""The manual's examples run, and its links lead somewhere."""

import inspect
import re
import shlex
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
import typer.main

import gda_core as gda
from gda_core.cli import application, main
from gda_core.data.examples import example
from gda_core.plotting.tables import to_markdown

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHORT = {
    "run": {"epochs": 2},
    "compare": {"epochs": 2, "seeds": 1, "folds": 1, "workers": 1},
    "fit": {"minutes": 0.1, "folds": 3},
    "shift": {"epochs": 1, "width": 4, "repeats": 1, "most_graphs": 60, "draws": 200},
}


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(page):
    lines = re.findall(r"(?m)^gda (.*)", page.read_text("utf-8"))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture
def desk(store, forget, tmp_path, monkeypatch):
    """A folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(BytesIO(example("smiles").data))
    label = table.columns[-1]
    table.rename(columns={label: "Outcome"}).to_csv("assay.csv", index=False)
    table.rename(columns={label: "activity"}).to_csv("molecules.csv", index=False)
    table.drop(columns=label).to_csv("new.csv", index=False)
    Path("new.sdf").write_bytes(example("sdf").data)
    Path("sweep.toml").write_text(blocks("sweeps.md", "toml")[0])


@pytest.mark.parametrize(
    "page", [p.name for p in PAGES[1:] if blocks(p.name, "python") and p.stem != "architecture"]
)
def test_the_python_examples(desk, store, monkeypatch, page):
    def shortened(function, changes):
        return lambda *arguments, **settings: function(*arguments, **settings | changes)

    for name, changes in SHORT.items():
        monkeypatch.setattr(gda, name, shortened(getattr(gda, name), changes), raising=False)
    for block in blocks(page, "python"):
        exec(block, {})
        for written in re.findall(r'"([\w-]+\.(?:pdf|html|gda|safetensors))"', block):
            assert Path(written).stat().st_size > 1000
    assert store.runs()[0] or any(store.root.glob("models/*"))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands(desk, store, capsys, page):
    """Servers and lessons are only parsed, and tables planned. MUTAG stands in for others."""
    for command, *words in commands(page):
        if "RUN" in words:
            if not store.runs()[0]:
                gda.run("MUTAG", epochs=2)
            words[words.index("RUN")] = store.runs()[0][0].id
        words = [word.replace("PROTEINS", "MUTAG") for word in words]
        if (
            command in ("app", "prepare")
            or [command, *words[:1]] == ["publish", "--out"]
            or "--scheduler" in words
        ):
            parser = typer.main.get_command(application([command])).commands[command]
            assert parser.make_context(command, words).args == []
            continue
        words += [f"--{n.replace('_', '-')}={v}" for n, v in SHORT.get(command, {}).items()]
        if planned := command in ("sweep", "reproduce") and "--precomputed" not in words:
            words += ["--dry-run", *["--data=MUTAG"] * (words[0].startswith("gmm"))]
        if words[1:2] == ["map"]:
            words.append("--projection=pca")
        with pytest.raises(SystemExit) as ended:
            main([command, *words])
        assert ended.value.code == 0, (command, words, capsys.readouterr().err)
        if "--out" in words and not planned:
            assert Path(words[words.index("--out") + 1]).stat().st_size


def test_every_public_name_is_documented():
    manual = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name in gda.__all__:
        assert callable(getattr(gda, name))
        assert re.search(rf"[`.]{name}\b", manual), name


@pytest.mark.parametrize("name", gda.__all__)
def test_every_public_name_has_a_docstring_that_names_its_arguments(name):
    text = inspect.getdoc(thing := getattr(gda, name))
    arguments = inspect.signature(thing).parameters if inspect.isfunction(thing) else ()
    assert text
    assert all(re.search(rf"(?m)^(\S+, )*\**{one}\b", text) for one in arguments)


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


def test_the_results_page_quotes_the_scores_that_ship():
    page = " ".join((ROOT / "docs" / "results.md").read_text("utf-8").split())
    page = page.partition("### AIA taken apart")[0]  # The rest is from other commands.
    names = set(re.findall(r"`((?:gmm|aia|when)-[\w-]+)`", page))
    reports = [gda.reproduce(name, precomputed=True) for name in sorted(names)]
    shipped = " ".join(" ".join([to_markdown(one.table), *one.notes]) for one in reports)
    shipped = shipped.replace(" points (95% interval ", " (")
    quoted = re.findall(r"[+−][\d.]+ \(\S+ to \S+\)|under \d\.\d", page)
    assert len(quoted) > 10
    assert [one for one in quoted if one not in shipped] == []
