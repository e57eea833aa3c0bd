"""A shift: its graphs, its map, what it costs, and what augmenters do about it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from gda_core.data.cmnist import COLOURS
from gda_core.data.graphset import GraphSet
from gda_core.data.motif import BASES, MOTIF_NODES, TRAINING_BASES, is_motif
from gda_core.data.splits import Split, has_parts
from gda_core.plotting.description import (
    Axis,
    Bars,
    Figure,
    Key,
    Layer,
    Panel,
    Points,
    Rule,
    Segments,
)
from gda_core.plotting.drawing import Skeleton, draw_graph, graph_panel, skeleton
from gda_core.plotting.palette import Category, Colour, Paint
from gda_core.runs.result import RunResult
from gda_core.studies.map.figure import even_subset
from gda_core.studies.map.projection import Projection
from gda_core.studies.shift.measurements import Measured
from gda_core.training.scores import METRICS

MOST_SHOWN = 1500
_SIDES: dict[str, tuple[str, Colour]] = {
    "train": ("Training", Category(0)),
    "test": ("Test", Category(1)),
}
_TYPICAL_NODES = 60


def examples_figure(graphs: GraphSet, split: Split, turn: int = 0, count: int = 3) -> Figure:
    """A row of training graphs over a row of test graphs, with the same classes in both."""
    rng, panels, rows = np.random.default_rng(turn), [], []
    labels = np.resize(rng.permutation(np.unique(graphs.labels[split.test])), count)
    for part, (side, _) in _SIDES.items():
        members, shown = split.parts[part], set[int]()
        for label in np.sort(labels):
            graph = _example(graphs, rng.permutation(members), label, shown)
            shown.add(graph)
            own, about = graphs.labels[graph], _environment(graphs, graph)
            panels.append(_panel(graphs, graph, f"{side}: {about}\n{graphs.class_names[own]}"))
            rows.append((part, graph, graphs.classes[own], about))
    table = pd.DataFrame(rows, columns=["part", "graph", "label", "environment"])
    caption = "Training graphs stand above test graphs of the same classes."
    return Figure(
        "environments",
        f"Environments of {graphs.name}",
        caption,
        panels,
        table=table,
        columns=count,
    )


def sides_figure(run: RunResult, projection: Projection) -> Figure:
    """The training and the test graphs on the run's map."""
    layers: list[Layer] = []
    tables, crowded = [], False
    for part, (side, colour) in _SIDES.items():
        members = run.split.parts[part]
        x, y = projection.coordinates[members].T
        names = np.array(run.classes, dtype=object)[run.labels[members]]
        tables.append(
            pd.DataFrame({"graph": members, "part": part, "label": names, "x": x, "y": y})
        )
        shown = even_subset(run.labels[members], MOST_SHOWN)
        crowded |= not shown.all()
        hover = [f"Graph {g}, {run.class_names[run.labels[g]]}" for g in members[shown]]
        layers.append(
            Points(
                x[shown],
                y[shown],
                colour=colour,
                symbol="circle" if part == "train" else "square",
                size=6,
                opacity=0.4 if part == "train" else 0.75,
                label=side,
                hover=hover,
            )
        )
    x_axis, y_axis = (Axis(label, "hidden") for label in projection.axis_labels)
    subset = f"At most {MOST_SHOWN:,} graphs of each part are shown." if crowded else ""
    return Figure(
        "shift",
        run.spec.title,
        "Test graphs far from all training graphs are in environments new to the model.",
        [Panel(layers, x=x_axis, y=y_axis)],
        table=pd.concat(tables, ignore_index=True),
        footnote=f"{projection.notice} {subset}".strip(),
    )


def gaps_figure(runs: Sequence[RunResult]) -> Figure:
    """Each run's score on the in-distribution and on the shifted test graphs."""
    metric, layers, rows = runs[0].metric, list[Layer](), []
    parts = {"id_test": ("In distribution", Category(0)), "test": ("Shifted", Category(1))}
    parts = {part: look for part, look in parts.items() if part in runs[0].split.parts}
    for place, run in enumerate(runs):
        for part in parts:
            rows.append((place, run.spec.method_title, part, *score_interval(run, part)))
    table = pd.DataFrame(rows, columns=["place", "method", "part", metric, "low", "high"]).astype(
        {metric: float}
    )
    if len(parts) == 2:
        ends = table[[metric, "place"]].to_numpy(float).reshape(-1, 2, 2)
        layers.append(Segments(ends, colour="faint", width=6, opacity=0.5))
    for part, (name, colour) in parts.items():
        own = table[table["part"] == part]
        hover = [
            f"{m}, {name.lower()}: {v:.1%}" for m, v in zip(own["method"], own[metric], strict=True)
        ]
        layers.append(
            Points(
                own[metric],
                own["place"],
                colour=colour,
                symbol="square" if part == "test" else "circle",
                size=11,
                label=name,
                hover=hover,
                x_interval=(own["low"], own["high"]),
            )
        )
    titles = [run.spec.method_title for run in runs]
    return Figure(
        "gap",
        f"{runs[0].spec.data.name}: what the shift costs",
        "The distance between a method's two marks is what the shift costs it. "
        "One seed cannot rank the methods.",
        [
            Panel(
                layers,
                x=Axis(f"Test {METRICS[metric]}".replace("Acc", "acc"), "percent"),
                y=Axis(categories=titles),
            )
        ],
        table=table.drop(columns="place"),
        footnote="The 95% intervals cover the choice of test graphs, and not the training seed.",
    )


def score_interval(run: RunResult, part: str) -> tuple[float | None, float, float]:
    """A score with its 95% interval: Wilson's for accuracy, and Hanley and McNeil's for ROC-AUC."""
    scores = run.class_scores(part)
    if run.metric == "accuracy":
        low, high = binomtest(scores.correct, scores.total).proportion_ci(method="wilson")
        return scores.accuracy, low, high
    if (area := scores.roc_auc) is None:
        return None, np.nan, np.nan
    negatives, positives = np.bincount(run.labels[run.split.parts[part]])
    spread = area * (1 - area) + (positives - 1) * (area / (2 - area) - area**2)
    spread += (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    margin = 1.96 * np.sqrt(spread / (positives * negatives))
    return area, max(area - margin, 0.0), min(area + margin, 1.0)


def principles_figure(data: str, measured: Mapping[str, Measured], test: float | None) -> Figure:
    """Each augmenter's shift against its damage or, where no motif is known, the shift alone."""
    table = pd.DataFrame(
        {"method": title, **vars(one.shift), "damage": one.damage, "searched": one.searched}
        for title, one in measured.items()
    ).drop(columns="notice")
    table = table.astype(
        dict.fromkeys(["gcs", "gcs_deviation", "gcs_without_shift", "damage"], float)
    )
    known, free = table["damage"].notna().all(), table["gcs_without_shift"].max()
    layers: list[Layer] = [] if test is None else [Rule("x", test, "The test graphs")]
    for place, row in table.iterrows():
        low, high = np.clip(row["gcs"] + row["gcs_deviation"] * np.array([-1, 1]), 0, 1)
        hover = f"{row['method']}\nGCS {row['gcs']:.2f}; "
        hover += f"without shift {row['gcs_without_shift']:.2f}"
        if known:
            hover += f"\nDamage {row['damage']:.2f}"
        layers.append(
            Points(
                [row["gcs"]],
                [row["damage"] if known else place],
                colour=Category(int(place)),
                symbol="diamond" if row["searched"] else "circle",
                size=12,
                label=row["method"] if known else "",
                text=[row["method"]] if known and _has_room(table, int(place)) else None,
                hover=[hover],
                x_interval=([low], [high]),
            )
        )
    y = Axis(categories=list(table["method"]))
    caption = "Further right, a method's graphs lie further from the training graphs."
    note = f"Bars are ± one standard deviation. Shift-free pairs read up to {free:.2f}."
    if known:
        top = max(table["damage"].max(), 1.0)
        y = Axis("Damage to the true motif", range=(-0.07 * top, 1.15 * top))
        caption = (
            "The two principles ask for the bottom right: new environments, and an unharmed motif."
        )
        note += " Damage is the mean squared Frobenius change of its edges and features."
        if table["searched"].any():
            note += " A diamond is a mixup, judged by its five most motif-like nodes."
    note += (
        " Soft weights alone can raise the shift, so it does not prove that the graphs are useful."
    )
    x = Axis("Shift from the training graphs (GCS)", range=(-0.12, 1.08))
    title = f"The two principles on {data}"
    return Figure(
        "principles", title, caption, [Panel(layers, x=x, y=y)], table=table, footnote=note
    )


def _has_room(table: pd.DataFrame, place: int) -> bool:
    """Whether a method's name would clear those of the later ones. The legend names them all."""
    own, later = table.iloc[place], table.iloc[place + 1 :]
    across = (later["gcs"] - own["gcs"]).abs() / (later["method"].str.len() + len(own["method"]))
    up = (later["damage"] - own["damage"]).abs() / max(table["damage"].max(), 1.0)
    return not ((across < 0.007) & (up < 0.05)).any()


def bases_figure(sets: Mapping[str, tuple[GraphSet, Split]]) -> Figure:
    """For kinds of Motif: which bases and labels occur in training and in the test."""
    panels, tables = [], []
    present = {
        base
        for graphs, split in sets.values()
        for base in np.array(graphs.columns["base"])[split.test]
    }
    bases = [base for base in BASES if base in {*present, *TRAINING_BASES}]
    for part, (side, _) in _SIDES.items():
        for kind, (graphs, split) in sets.items():
            members = split.parts[part]
            shares = pd.crosstab(
                np.array(graphs.columns["base"])[members], graphs.labels[members], normalize=True
            )
            shares = shares.reindex(index=bases, columns=range(len(graphs.classes)), fill_value=0)
            bars = [
                Bars(
                    range(len(bases)),
                    shares[label],
                    colour=label,
                    keys=[Key(name, label, "square")],
                )
                for label, name in enumerate(graphs.classes)
            ]
            y = Axis("Share of graphs", "percent")
            panels.append(
                Panel(
                    bars, f"{kind}: {side.lower()}", x=Axis(categories=bases), y=y, bars="stacked"
                )
            )
            tables.append(
                shares.set_axis(graphs.classes, axis=1)
                .rename_axis("base")
                .reset_index()
                .assign(shift=kind, part=part)
            )
    return Figure(
        "two-shifts",
        "Correlation shift and covariate shift",
        "Correlation shift keeps the bases and changes what they say about the label; "
        "covariate shift brings a base that training never had.",
        panels,
        table=pd.concat(tables, ignore_index=True),
        columns=len(sets),
    )


def _example(graphs: GraphSet, members: np.ndarray, label: int, shown: set[int]) -> int:
    """Preferably new, of the class, legible, and in another environment than its neighbours."""
    wishes = [~np.isin(members, list(shown)), graphs.labels[members] == label]
    if is_motif(graphs):
        wishes.append(np.array(graphs.columns["motif"])[members] == graphs.classes[label])
    if graphs.environments is not None:
        wishes.append(~np.isin(graphs.environments[members], graphs.environments[list(shown)]))
    sizes = graphs.topology.node_counts[members]
    wishes.append(sizes <= max(_TYPICAL_NODES, np.median(sizes)))
    return int(members[np.lexsort(wishes[::-1])[-1]])


def _environment(graphs: GraphSet, graph: int) -> str:
    size = f"{graphs.topology.node_counts[graph]} nodes"
    if is_motif(graphs):
        return f"{graphs.columns['base'][graph]}, {size}"
    return graphs.columns["color"][graph] if has_parts(graphs, "color") else size


def _panel(graphs: GraphSet, graph: int, title: str) -> Panel:
    shape = graphs.topology
    if is_motif(graphs):
        base, label = int(shape.node_counts[graph]) - MOTIF_NODES, int(graphs.labels[graph])
        colours: list[Colour] = ["faint"] * base
        colours += [label] * MOTIF_NODES
        names = ["Base"] * base + [graphs.classes[label].capitalize()] * MOTIF_NODES
        bones = Skeleton(skeleton(graphs, graph).positions, colours, names)
        return draw_graph(bones, shape.local_edges(graph), title=title)
    if has_parts(graphs, "color") and graphs.environments is not None:
        ink = np.max(
            [values[shape.node_slice(graph)] for values in graphs.node_values.values()], axis=0
        )
        # A little darker, so that yellow and cyan show on white.
        paint = Paint(
            "#" + bytes(round(215 * v) for v in COLOURS[graphs.columns["color"][graph]]).hex()
        )
        bones = Skeleton(
            skeleton(graphs, graph).positions, [paint if v > 0.2 else "faint" for v in ink]
        )
        return draw_graph(bones, shape.local_edges(graph), title=title)
    return graph_panel(graphs, graph, title)
