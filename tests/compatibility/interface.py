"""The names that the manual shows, one to a line. Programs that use them keep working.

A line may go only with an upgrade step in CHANGELOG.md. To record today's:
python -m tests.compatibility.interface > tests/compatibility/interface.txt
"""

import dataclasses
import inspect
import re
from pathlib import Path

import typer.main

import gda_core as gda
from gda_core.cli import COMMANDS, application
from gda_core.data.catalog import BUILT_IN
from gda_core.data.readers.options import ReadOptions
from gda_core.methods.registry import METHODS
from gda_core.runs.result import RunResult
from gda_core.runs.spec import GROUPS
from gda_core.studies.compare.paper import EXPERIMENTS
from gda_core.studies.map.view import MapView
from gda_core.studies.sharing.named_figures import FIGURES
from gda_ui.navigation import FROM_LESSONS, SECTIONS

RUN_ATTRIBUTES = """id metric validation test scores embeddings samples mixtures probabilities
classes split history seconds notices"""


def functions():
    for name in gda.__all__:
        yield f"python {name}", name
        if name == "GdaError":
            continue
        for at, one in enumerate(inspect.signature(getattr(gda, name)).parameters.values()):
            place = f" at {at}" if one.kind is one.POSITIONAL_OR_KEYWORD else ""
            stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
            default = getattr(one.default, "__name__", repr(one.default))
            yield (
                f"python {name} {stars}{one.name}{f'={default}' * (default != '_empty')}{place}",
                *[one.name] * (not stars and default != "_empty"),
            )
    present = {*dir(RunResult), *(field.name for field in dataclasses.fields(RunResult))}
    yield from (
        (f"python run().{name}", name) for name in RUN_ATTRIBUTES.split() if name in present
    )


def commands():
    for name, command in typer.main.get_command(application(COMMANDS)).commands.items():
        yield f"gda {name}", name
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        yield from ((f"gda {name} argument {at}", name) for at in range(len(arguments)))
        for one in (one for one in command.params if one not in arguments):
            for flag in (*one.opts, *one.secondary_opts):
                yield f"gda {name} {flag}{' (required)' * one.required}", flag


def settings():
    """Their names are keywords, `--set` keys and parameters of the pages' addresses."""
    kinds = {**GROUPS, "reading": ReadOptions, "map": MapView}
    for owner, kind in (kinds | {f"method {n}": kind for n, kind in METHODS.items()}).items():
        yield f"settings of {owner}", *owner.split()[1:]
        for name, declared in kind.declared().items():
            yield f"settings of {owner}: {name}", name
            yield from (
                (f"settings of {owner}: {name}={one}", name, one) for one in declared.choices
            )


def promises():
    """Each line, with the names that the manual must show for it to count."""
    yield from (*functions(), *commands(), *settings())
    for kind, names in {"data": BUILT_IN, "figure": FIGURES, "table": EXPERIMENTS}.items():
        yield from ((f"{kind} {name}", name) for name in names)
    yield from (
        (f"page /{name}",) for pages in (*SECTIONS.values(), FROM_LESSONS) for name, _ in pages
    )


def documented():
    """A promise counts if the manual's code shows all of its names."""
    root = Path(__file__).parents[2]
    text = "\n".join(p.read_text("utf-8") for p in [root / "README.md", *root.glob("docs/*.md")])
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    shown = {word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", code)}
    return {
        line
        for line, *names in promises()
        if all(name.lstrip("-").replace("-", "_") in shown for name in names)
    }


if __name__ == "__main__":
    print("\n".join(sorted(documented())))
