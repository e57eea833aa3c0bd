"""The bound's three terms, its second inequality and the methods' distances, drawn and worded."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gda_core.plotting.description import Axis, Bars, Figure, Layer, Line, Note, Panel, Points, Rule
from gda_core.plotting.palette import Category
from gda_core.runs.result import RunResult
from gda_core.settings import as_text
from gda_core.studies.bound.curves import Curve
from gda_core.studies.bound.distances import GraphMetric
from gda_core.studies.bound.method_distances import MAX_NODES, PAIRS, MeasuredDistances
from gda_core.studies.bound.terms import graphs_needed

TERMS = {
    "complexity": "Complexity: 2·R(ℓ_aug)",
    "confidence": "Confidence: 5·√(2·ln(4/δ)/N)",
    "distance": "Distance: 2·L·E‖G′ − G‖",
}
MEASURES = {
    "matched": "Matched by transport",
    "source": "To the source",
    "aligned": "Aligned by transport",
    "known": "Known alignment",
}
NOT_PROVED = (
    "The theorem limits the harm of augmenting and does not prove a gain: its distance term is "
    "smallest with no augmentation.",
    "The encoder has seen these graphs, so the estimates illustrate the theorem and certify "
    "nothing.",
    "The complexity covers the head alone and is found by gradient ascent, so it is a lower "
    "estimate.",
)


def verdict(curve: Curve) -> tuple[str, str]:
    """Whether the bound says anything, and why."""
    found, delta = curve.estimate, curve.bound.settings.delta
    total, terms = found.total(delta), found.terms(delta)
    if not found.vacuous(delta):
        return "Not vacuous", (
            f"With probability {1 - delta:.4g}, the excess risk would be at most {total:.2f}, if "
            "these estimates were the true terms."
        )
    text = f"The terms add up to {total:.2f}, and a loss in [0, 1] has no excess risk above 1."
    if terms["confidence"] >= 1:
        return "Vacuous", (
            f"{text} At δ = {delta:g} the confidence term alone exceeds 1 below "
            f"N = {graphs_needed(delta):,}; here N = {found.graphs:,}."
        )
    largest = max(terms, key=terms.__getitem__)
    return "Vacuous", f"{text} The largest is the {largest} term, at {terms[largest]:.2f}."


def slack_text(curve: Curve) -> str:
    found = curve.estimate
    return (
        f"The complexity is {found.complexity:.3f} without augmentation and "
        f"{found.augmented_complexity:.3f} with it (standard error {found.error:.3f}). The "
        f"inequality allows {found.ceiling:.3f}, a slack of {found.slack:.3f}."
    )


def curve_table(curve: Curve) -> pd.DataFrame:
    rows = []
    for one, found in curve.points:
        delta, value = one.settings.delta, one.value(curve.variable)
        row = {curve.variable: value if isinstance(value, int | float) else as_text(value)}
        row |= {"graphs": one.graphs, "delta": delta, "strength": one.settings.strength}
        row |= {f"{name}_term": term for name, term in found.terms(delta).items()}
        row |= {"bound": found.total(delta), "vacuous": found.vacuous(delta), **vars(found)}
        rows.append(row | {"ceiling": found.ceiling, "slack": found.slack})
    return pd.DataFrame(rows)


def terms_figure(curve: Curve) -> Figure:
    table = curve_table(curve)
    places = np.arange(len(table))
    layers: list[Layer] = [
        Bars(
            places[chosen],
            table[f"{name}_term"][chosen],
            colour=Category(number),
            opacity=opacity,
            label=label,
            width=0.72,
            hover=[f"{label}\n{value:.3f}" for value in table[f"{name}_term"][chosen]],
        )
        for number, (name, label) in enumerate(TERMS.items())
        for chosen, opacity in ((places != curve.current, 0.5), (places == curve.current, 1.0))
        if chosen.any()
    ]
    totals = [f"{total:.2f}" for total in table["bound"]]
    layers.append(Points(places, table["bound"], size=0, colour="neutral", text=totals))
    layers.append(Rule("y", 1, "Vacuous\nabove 1", colour="ink"))
    height = Axis("Bound on the excess risk", range=(0, 1.14 * max(table["bound"].max(), 1.1)))
    return Figure(
        "bound",
        _title(curve),
        "The solid bar is at the chosen settings; only a bar under the dashed line says anything.",
        [Panel(layers, x=_across(curve, room=0.75), y=height, bars="stacked")],
        table=table,
        footnote=f"{_held(curve)} {NOT_PROVED[1]}",
    )


def complexity_figure(curve: Curve) -> Figure:
    table = curve_table(curve)
    places, ours = np.arange(len(table)), table["augmented_complexity"]
    real = Line(places, table["complexity"], colour="neutral", markers=True, label="Without: R(ℓ)")
    band = (ours - 2 * table["error"], ours + 2 * table["error"])
    made = Line(places, ours, colour=Category(0), markers=True, band=band, label="With: R(ℓ_aug)")
    ceiling = Line(
        places,
        table["ceiling"],
        colour=Category(2),
        dashed=True,
        markers=True,
        band=(ours, table["ceiling"]),
        label="Allowed: R(ℓ) + L·max E‖G′ − G‖",
    )
    chosen, across = Rule("x", curve.current, colour="faint"), _across(curve)

    def panel(title: str, top: float, *layers: Layer) -> Panel:
        height = Axis("Rademacher complexity", range=(0, 1.1 * top or 1))
        return Panel([chosen, *layers], title, x=across, y=height)

    return Figure(
        "bound-complexity",
        _title(curve),
        "Left, how well heads can fit random signs, with a band of two standard errors; right, "
        "the same under its ceiling, with the slack shaded.",
        [
            panel("With and without", max(band[1].max(), table["complexity"].max()), real, made),
            panel("The slack", table["ceiling"].max(), ceiling, real, made),
        ],
        table=table,
        footnote=f"{_held(curve)} {NOT_PROVED[2]}",
    )


def distances_table(measured: Sequence[MeasuredDistances]) -> pd.DataFrame:
    rows = []
    for one in measured:
        row: dict[str, object] = {"method": one.method.name, "outputs": one.outputs}
        row["distance_term"] = one.term
        for name in MEASURES:
            mean = one.means.get(name)
            row |= {name: mean and mean.value, f"{name}_margin": mean and mean.margin}
        rows.append(row | {"pairs": one.means["aligned"].count if "aligned" in one.means else 0})
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns[2:-1], float))


def distances_figure(
    run: RunResult, measured: Sequence[MeasuredDistances], metric: GraphMetric
) -> Figure:
    table, titles = distances_table(measured), [one.method.title for one in measured]

    def panel(title: str, label: str, first: int) -> Panel:
        layers: list[Layer] = [Rule("x", 0)]
        for number, name in enumerate(list(MEASURES)[first : first + 2]):
            means, margins = table[name], table[f"{name}_margin"]
            if means.notna().any():
                points = Points(
                    means,
                    np.arange(len(table)) + 0.3 * number - 0.15,
                    colour=Category(first + number),
                    symbol="diamond" if number else "circle",
                    size=9,
                    label=MEASURES[name],
                    x_interval=((means - margins).clip(0), means + margins),
                    hover=[f"{one}: {mean:.3g}" for one, mean in zip(titles, means, strict=True)],
                )
                layers.append(points)
        if len(layers) == 1:
            layers.append(Note("No graphs to measure", "top right"))
        return Panel(layers, title, x=Axis(label), y=Axis(categories=titles))

    weights = f"{metric.norm.capitalize()}, α = {metric.alpha:g}, β = {metric.beta:g}"
    return Figure(
        "bound-distances",
        run.spec.encoder.title,
        "Further right, a method moves graphs further, which the bound charges for; a drawn "
        "embedding is no graph, so it has no graph distance.",
        [panel("Between embeddings", "Mean distance", 0), panel("Between graphs", weights, 2)],
        table=table,
        footnote=f"Bars are 95% intervals over graphs. Graph distances use up to {PAIRS} random "
        f"pairs of at most {MAX_NODES} nodes; aligned by transport, they are upper estimates.",
    )


def _title(curve: Curve) -> str:
    spec = curve.bound.run.spec
    return f"{spec.data.name}, {spec.architecture.title}, {curve.bound.method.title}"


def _across(curve: Curve, room: float = 0.0) -> Axis:
    names = [_text(one.value(curve.variable)) for one, _ in curve.points]
    label = curve.bound.variables[curve.variable]
    return Axis(label, categories=names, range=(-0.6, len(names) - 0.4 + room))


def _held(curve: Curve) -> str:
    others = [(n, label) for n, label in curve.bound.variables.items() if n != curve.variable]
    return ", ".join(f"{label} = {_text(curve.bound.value(n))}" for n, label in others) + "."


def _text(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:g}"
    return as_text(value)
