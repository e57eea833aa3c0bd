"""Lesson 2: EM iteration by iteration, and too few components beside too many."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from gda_core.methods.embedding.em import MAX_ITERATIONS, TOLERANCE
from gda_core.methods.embedding.mixture import Mixture
from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.description import Axis, Figure, Layer, Line, Outlines, Panel, Points, Rule
from gda_core.plotting.palette import Category, Colour
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.flat_em import FlatFit, flat_fit
from gda_core.studies.lessons.scenes.scene import Scene, counted, framed, padded, signed
from gda_core.studies.map.ellipses import RADIUS

SCANNED = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20)
STARTS = 5
SPELLED_OUT = 3
"""The iterations whose E step and M step have a frame each."""

_FLAT = "Here EM runs in 2 dimensions; the full tool uses all {}."
_LIKELIHOOD = "Mean log-likelihood"
_ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)


@lru_cache(maxsize=64)
def em_scene(course: Course, k: int, start: int) -> Scene:
    fit = flat_fit(course, k, start)
    values, last = fit.likelihoods, len(fit.mixtures) - 1
    x = Axis("Iteration", "integer", range=padded(np.arange(last + 1), 0.04))
    y = Axis(_LIKELIHOOD, range=padded(values if np.ptp(values) > TOLERANCE else values[:1]))
    table = pd.DataFrame({"iteration": np.arange(last + 1), "log_likelihood": values})

    def figure(owners: int | None, at: int) -> Figure:
        so_far = np.minimum(np.arange(last + 1), at)
        curve = [Line(so_far, values[so_far], width=2.5), Points([at], [values[at]], size=10)]
        title = f"{len(fit.train)} training graphs: {course.run.class_names[fit.label]}"
        return Figure(
            "em",
            f"EM with K = {len(fit.mixtures[0])} on {course.data.name}, iteration {at}",
            f"A dot takes the colour of its likeliest component, and shrinks when in doubt. "
            f"{_flat(course)}",
            [
                _map(fit, _layers(fit, owners, at), title, ("PC 1", "PC 2")),
                Panel(curve, "The fit", x=x, y=y),
            ],
            table=table,
            footnote=_flat(course),
        )

    frames = [Frame(figure(None, 0), "Start", "a first guess, from k-means", 0.8)]
    for at in range(1, last + 1):
        title, reached = f"Iteration {at}", f"log-likelihood {signed(values[at], 3)}"
        if at <= SPELLED_OUT:
            share = "share each point among the components"
            frames.append(Frame(figure(at - 1, at - 1), f"{title}, E step", share, 0.8))
            move = "move each Gaussian to fit its share"
            frames.append(Frame(figure(at - 1, at), f"{title}, M step", move, 0.8))
        else:
            frames.append(Frame(figure(at - 1, at), title, reached))
    ends = [flat_fit(course, k, other).likelihoods[-1] for other in range(STARTS)]
    low, high = signed(min(ends)), signed(max(ends))
    shared = int((fit.shares(last).max(axis=1) < 0.9).sum())
    falls = int((np.diff(values) < -1e-9).sum())
    stop = "at the limit of" if last + 1 == MAX_ITERATIONS else "after"
    notices = {
        "The likelihood climbs, then settles": f"From {signed(values[0], 3)} to "
        f"{signed(values[-1], 3)}, stopping {stop} {counted(last, 'iteration')}. "
        + (f"A floor on the variances made {falls} of them dip." if falls else "It never fell."),
        "Membership is soft": f"At the end, {shared} of the {len(fit.train)} points belong to no "
        "one component by 90% or more.",
        "The start can matter": f"{STARTS} starts all end at {low}. Try another K."
        if low == high
        else f"{STARTS} starts end between {low} and {high}: EM finds a local optimum.",
    }
    return Scene(Animation(frames), notices)


@lru_cache(maxsize=64)
def sizes_scene(course: Course, k: int, start: int) -> Scene:
    fits = {size: flat_fit(course, size, start) for size in sorted({*SCANNED, k})}
    table = pd.DataFrame(
        {"k": size, "training": fit.likelihoods[-1], "validation": fit.held_out}
        for size, fit in fits.items()
    ).set_index("k", drop=False)
    few, many = SCANNED[0], SCANNED[-1]
    panels = []
    for size, title in ((few, "The fewest"), (k, "Your choice"), (many, "Very many")):
        fit = fits[size]
        layers = [
            Outlines(_outlines(fit.mixtures[-1]), colour="accent", width=1.6),
            Points(*fit.train.T, colour=fit.label, size=6, label="Training"),
            Points(*fit.validation.T, colour="ink", symbol="diamond", size=7, label="Validation"),
        ]
        panels.append(_map(fit, layers, f"{title}: K = {size}", ("", "")))
    curves = [
        Line(table["k"], table["training"], label="Fit to training"),
        Line(table["k"], table["validation"], colour="ink", dashed=True, label="Fit to validation"),
        Rule("x", k),
    ]
    panels.append(Panel(curves, _LIKELIHOOD, x=Axis("Components K", "integer")))
    caption = (
        "A good mixture also expects the diamonds, which it never saw. Validation graphs that "
        f"coincide with a training graph are left out. {_flat(course)}"
    )
    title = f"Too few components and too many, on {course.data.name}"
    figure = Figure("components", title, caption, panels, table=table, footnote=_flat(course))
    seen, unseen = (table[name].map(signed) for name in ("training", "validation"))
    best, fit = int(table["validation"].idxmax()), fits[many]
    thin = int((np.linalg.eigvalsh(fit.mixtures[-1].covariances)[:, 0] < 2 * fit.floor).sum())
    notices = {
        "Too few blur the shape": f"One Gaussian also covers empty space. It scores {seen[few]} on "
        f"the training points; K = {many} scores {seen[many]}.",
        "Too many learn by heart": f"At K = {many}, {thin} components have shrunk to a point or a "
        f"line, and the validation score is {unseen[many]}."
        + ("" if best < many else " These few points do not punish it. Try another start."),
        "Held-out points choose K": f"Here they prefer K = {best}, at {unseen[best]}. They number "
        f"only {len(fit.validation)}, so that choice is noisy.",
    }
    return Scene(figure, notices)


def _flat(course: Course) -> str:
    return _FLAT.format(course.spec.architecture.width)


def _map(fit: FlatFit, layers: Sequence[Layer], title: str, names: Sequence[str]) -> Panel:
    both = np.vstack([fit.train, fit.validation])
    return framed(layers, title, np.array([padded(column, 0.16) for column in both.T]).T, names)


def _layers(fit: FlatFit, owners: int | None, at: int) -> list[Layer]:
    """The mixture of iteration `at`, over the points as that of `owners` shares them out."""
    shares, outlines = fit.shares(owners or 0), _outlines(fit.mixtures[at])
    sizes = 10 * (np.full(len(shares), 0.8) if owners is None else shares.max(axis=1).clip(0.45))
    layers: list[Layer] = []
    for component, outline in enumerate(outlines):
        own = np.flatnonzero(shares.argmax(axis=1) == component)
        colour: Colour = "neutral" if owners is None else Category(component)
        layers.append(Outlines([outline], colour=Category(component), width=2, fill_opacity=0.1))
        layers.append(Points(*fit.train[own].T, colour=colour, size=sizes[own], ids=own))
    return layers[::2] + layers[1::2]


def _outlines(mixture: Mixture) -> np.ndarray:
    """Through the Cholesky factor, whose corners do not jump from one iteration to the next."""
    circle = RADIUS * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    return np.asarray(mixture.means[:, None] + circle @ np.linalg.cholesky(mixture.covariances).mT)
