"""A run's report: its verdict, figures, settings, versions and citations in one HTML file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gda_core import __version__
from gda_core.data import catalog
from gda_core.data.graphset import GraphSet
from gda_core.data.readers.options import FILE_OPTIONS
from gda_core.errors import BadSetting
from gda_core.files import atomic, format_of
from gda_core.plotting.document import (
    Markup,
    bullets,
    document,
    element,
    facts,
    picture,
    section,
    table,
)
from gda_core.progress import Progress, Step, silent
from gda_core.runs.cautions import run_cautions
from gda_core.runs.command_line import (
    command,
    command_text,
    data_arguments,
    plugin_arguments,
    setting_arguments,
)
from gda_core.runs.derived import with_refit
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult, now
from gda_core.runs.run_files import open_run
from gda_core.runs.runner import execute
from gda_core.runs.spec import GROUPS, RunSpec
from gda_core.runs.store import Store
from gda_core.settings import Settings, as_text
from gda_core.studies.compare.plan import control_of
from gda_core.studies.compare.run_verdict import ONE_RUN, Gain, gains, missing_control
from gda_core.studies.influence.figures import influence_figure
from gda_core.studies.influence.head import HeadInfluence
from gda_core.studies.map.figure import Pane, map_figure
from gda_core.studies.map.projection import fit_pca
from gda_core.studies.map.saved_views import saved_view
from gda_core.studies.map.stored_maps import projection_for, stored_umap
from gda_core.studies.overview.dataset import dataset_figure
from gda_core.studies.overview.learning_curves import training
from gda_core.text import duration
from gda_core.training.scores import METRICS, score_text


def save_report(
    run: RunResult | str,
    path: str | Path,
    *,
    store: Store | None = None,
    progress: Progress = silent,
) -> Path:
    """Write a run's report. A control or a map that is not stored is computed first.

    Parameters
    ----------
    run
        A run, or its id.
    path
        An `.html` file.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.

    Returns
    -------
    Path
        The file.
    """
    store, path = store or Store.default(), Path(path).expanduser()
    format_of(path, ("html",))
    found = open_run(run, store)
    if (control := missing_control(found, store)) is not None:
        execute(control, store, progress)
    if found.encoder is not None:
        projection_for(store, found.embeddings, saved_view(found.id, store), progress)
    progress(Step("Drawing the figures"))
    content = report_bytes(found, store)
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return path


def report_bytes(run: RunResult, store: Store) -> bytes:
    """From what is at hand: it trains no network and fits no UMAP, so a server can call it."""
    graphs, spec = graphs_of(run, store), _without_folders(run.spec)
    about = f"Run {run.id}, finished {_time(run.created)}. Report written {_time(now())}."
    return document(
        spec.title,
        element("p", about, kind="quiet"),
        section("Finding", *_verdict(run, spec, gains(run, store), graphs)),
        section("Figures", *_figures(run, graphs, store)),
        section("Settings", *_settings(run, spec, graphs)),
        section("Methods and citations", *_citations(run.spec)),
    )


def sentences(run: RunResult, found: Sequence[Gain]) -> list[str]:
    """The verdict against each control, or why there is none."""
    title = run.spec.method_title
    if found:
        return [gain.sentence for gain in found]
    if control_of(run.spec) is None:
        return [f"{title} is itself a control, so this run claims no gain."]
    return [
        f"No verdict: the control of {title}, the same run without augmentation, has not been "
        "trained. A score alone shows no gain."
    ]


def _verdict(
    run: RunResult, spec: RunSpec, found: Sequence[Gain], graphs: GraphSet
) -> Iterator[Markup]:
    yield from (element("p", text, kind="verdict") for text in sentences(run, found))
    rows = {"As trained, before any refit": with_refit(run, None)} if run.refit else {}
    rows |= {f"{gain.control.spec.method_title} (control)": gain.control for gain in found}
    rows[spec.method_title] = run
    parts = [name for name in run.split.parts if name != "train"]
    header = [f"{part.capitalize()}, {len(run.split.parts[part]):,} graphs" for part in parts]
    yield table(
        [METRICS[run.metric], *header],
        [
            [title, *(score_text(one.scores(part).value(run.metric), run.metric) for part in parts)]
            for title, one in rows.items()
        ],
    )
    if control_of(spec) is not None:
        advice = "To learn whether a gain is real, compare over folds or seeds:"
        yield element("p", f"{ONE_RUN} {advice}" if found else advice, kind="quiet")
        yield element("pre", _compare_command(spec))
    if cautions := run_cautions(run, graphs, with_test=True):
        yield bullets(cautions, kind="quiet")


def _figures(run: RunResult, graphs: GraphSet, store: Store) -> Iterator[Markup]:
    if run.encoder is not None:
        view = saved_view(run.id, store)
        fitted = view.projection == "umap" and stored_umap(store, run.embeddings, view.umap)
        pane = Pane(run, graphs, fitted or fit_pca(run.embeddings))
        try:
            drawn = map_figure([pane], view)
        except BadSetting:  # A colouring that this run does not allow.
            drawn = map_figure([pane], view.updated({"colour": "class"}))
        yield picture(drawn, "The map")
    if run.history.curves:
        yield picture(training(run), "Training")
    if run.encoder is not None and len(run.samples):
        with suppress(BadSetting):  # A head too large for the closed form.
            yield picture(influence_figure(HeadInfluence(run)), "Influence of the samples")
    yield picture(dataset_figure(graphs, run.split), "The data")


def _settings(run: RunResult, spec: RunSpec, graphs: GraphSet) -> Iterator[Markup]:
    def listed(title: str, group: Settings) -> Markup:
        changed = group.changed()
        texts = {name: text for name, v in group.to_dict().items() if (text := as_text(v))}
        return facts(title, [(n, element("b", t) if n in changed else t) for n, t in texts.items()])

    groups = {name.capitalize(): getattr(spec, name) for name in GROUPS}
    if not spec.corruption.corrupt:
        del groups["Corruption"]
    groups |= {method.title: method for method in spec.methods.values() if method.declared()}
    sizes = {"graphs": len(graphs), "nodes": graphs.topology.n_nodes}
    sizes |= {"edges": len(graphs.topology.edges)}
    sizes |= {} if graphs.task.is_regression else {"classes": len(graphs.classes)}
    data = [(name, f"{size:,}") for name, size in sizes.items()]
    times = [(name, duration(run.seconds[name])) for name in ("load", "train", "augment")]
    yield element(
        "div",
        facts("Data", [*data, ("fingerprint", graphs.fingerprint)]),
        *(listed(title, group) for title, group in groups.items()),
        facts("Time", [("device", run.hardware), *times]),
        facts("Versions", [*run.versions.items(), ("this report", __version__)]),
        kind="columns",
    )
    note = "Bold values differ from the defaults. This command repeats the run:"
    yield element("p", note, kind="quiet")
    yield element("pre", _run_command(spec))


def _citations(spec: RunSpec) -> Iterator[Markup]:
    for method in spec.methods.values():
        if spec.refit is None or method.name != "none":
            yield element("p", element("b", f"{method.title}. "), method.summary)
            notes = {"Source": method.citation, "Departures": method.departures}
            yield bullets([f"{name}: {text}" for name, text in notes.items() if text], "quiet")
    entry = catalog.built_in(spec.data.origin.get("source", ""))
    if entry is not None:
        yield element("p", element("b", f"{entry.name}. "), entry.description)
        yield bullets([f"Source: {entry.credit}"], "quiet")
    yield element("p", element("b", "Software. "), f"GDA Explorer {__version__}.")


def _run_command(spec: RunSpec) -> str:
    """A plug-in's file is named without its folder, like the data."""
    line = command(spec)
    for path in plugin_arguments(spec.plugins)[1::2]:
        line = line.replace(command_text([path]), command_text([os.path.basename(path)]))
    return line


def _compare_command(spec: RunSpec) -> str:
    settings = {name: value for name, value in spec.changed().items() if name != "fold"}
    words = ["gda", "compare", *data_arguments(spec.data), "--methods", spec.method_name]
    return command_text([*words, *setting_arguments(settings)])


def _without_folders(spec: RunSpec) -> RunSpec:
    """A report is for other people, so its commands name a file without its folder."""
    origin = {
        name: os.path.basename(value) if name in ("source", *FILE_OPTIONS) else value
        for name, value in spec.data.origin.items()
    }
    return replace(spec, data=replace(spec.data, origin=origin))


def _time(stamp: str) -> str:
    return f"{stamp[:16].replace('T', ' ')} UTC"
