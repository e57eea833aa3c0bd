"""Lesson 2: the Mixture page's EM step by step, and too few components beside too many."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count

import numpy as np
import pandas as pd

from gda_core.methods.embedding.edits import Edit
from gda_core.methods.embedding.em import MAX_ITERATIONS, fit_mixture
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.mixture import Mixture, common_scale
from gda_core.plotting.animation import Animation, Frame
from gda_core.plotting.description import Axis, Figure, Layer, Line, Outlines, Panel, Points, Rule
from gda_core.plotting.palette import Category, blended
from gda_core.runs.derived import kept_density
from gda_core.studies.lessons.course import Course
from gda_core.studies.lessons.scenes.scene import Scene, counted, framed, padded, signed
from gda_core.studies.map.ellipses import mixture_ellipses
from gda_core.studies.map.em_state import EmProgress

SCANNED = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20)
STARTS = 5
SPELLED_OUT = 3
"""The iterations whose E step and M step have a frame each."""

_LIKELIHOOD = "Mean log-likelihood"


def first_guess(course: Course, start: int) -> Edit:
    """The edit with which the Mixture page starts where the lesson does."""
    return Edit("restart", _label(course), (start,))


def em_steps_of(course: Course, k: int, start: int) -> tuple[list[Mixture], list[float]]:
    """The first guess and each iteration until convergence, with their log-likelihoods."""
    guess = first_guess(course, start)
    fit = kept_density(course.run, GaussianMixtures(k=k))[0].fits[guess.label]
    for steps in count(1):
        mixtures = fit.history([guess, Edit("em", guess.label, (steps,))])[1:]
        progress = EmProgress(guess.label, fit, mixtures)
        if progress.converged:
            break
    return mixtures, progress.likelihoods


@lru_cache(maxsize=64)
def em_scene(course: Course, k: int, start: int) -> Scene:
    mixtures, likelihoods = em_steps_of(course, k, start)
    train, values, last = _members(course)[0], np.array(likelihoods), len(mixtures) - 1
    points, places = course.run.embedded(train).points, course.plane.coordinates[train]
    x = Axis("Iteration", "integer", range=padded(np.arange(last + 1), 0.04))
    y = Axis(_LIKELIHOOD, range=padded(values[1:], 0.25))  # The first guess lies far below.
    table = pd.DataFrame({"iteration": np.arange(last + 1), "log_likelihood": values})

    def figure(owners: int | None, at: int) -> Figure:
        """The mixture of iteration `at`, over the points as that of `owners` shares them out."""
        colours = [Category(number) for number in range(len(mixtures[at]))]
        layers: list[Layer] = [
            Outlines(
                [ellipse.outline],
                colour=colours[ellipse.component],
                width=2,
                names=[f"{ellipse.weight:.0%}"],
            )
            for ellipse in mixture_ellipses(course.plane.projection, mixtures[at])
        ]
        tints = None
        if owners is not None:
            tints = blended(mixtures[owners].responsibilities(points), colours)
        layers.append(Points(*places.T, colour="neutral", tints=tints, glides=True))
        so_far = np.minimum(np.arange(last + 1), at)
        curve = [
            Line(so_far, values[so_far], width=2.5, glides=True),
            Points([at], [values[at]], size=10, glides=True),
        ]
        title = f"{len(train)} training graphs: {course.run.class_names[_label(course)]}"
        return Figure(
            "em",
            f"EM with K = {len(colours)} on {course.data.name}",
            f"A dot mixes the colours of the components that share it. {_dimensions(course)}",
            [_map(course, layers, title, ("PC 1", "PC 2")), Panel(curve, "The fit", x=x, y=y)],
            table=table,
            widths=(3, 2),
            footnote=_dimensions(course),
        )

    guess = f"a random first guess, with log-likelihood {signed(values[0])}"
    frames = [Frame(figure(None, 0), "Start", guess, 0.8)]
    for at in range(1, last + 1):
        title, reached = f"Iteration {at}", f"log-likelihood {signed(values[at], 3)}"
        if at <= SPELLED_OUT:
            share = "share each point among the components"
            frames.append(Frame(figure(at - 1, at - 1), f"{title}, E step", share, 0.8))
            move = "move each Gaussian to fit its share"
            frames.append(Frame(figure(at - 1, at), f"{title}, M step", move, 0.8))
        else:
            frames.append(Frame(figure(at - 1, at), title, reached))
    ends = [em_steps_of(course, k, other)[1][-1] for other in range(STARTS)]
    low, high = signed(min(ends)), signed(max(ends))
    first, shared = (
        int((one.responsibilities(points).max(axis=1) < 0.9).sum())
        for one in (mixtures[0], mixtures[-1])
    )
    falls = int((np.diff(values) < -1e-9).sum())
    stop = "at the limit of" if last == MAX_ITERATIONS else "after"
    notices = {
        "The likelihood climbs, then settles": f"From {signed(values[0])} to "
        f"{signed(values[-1])}, stopping {stop} {counted(last, 'iteration')}. "
        + (f"A floor on the variances made {falls} of them dip." if falls else "It never fell."),
        "Points are shared by degree": f"Of the {len(train)}, {first or 'none'} start with no "
        f"owner of 90% or more, and {shared or 'none'} end so.",
        "The start can matter": f"{STARTS} starts all end at {low}. Try another K."
        if low == high
        else f"{STARTS} starts end between {low} and {high}: EM finds a local optimum.",
    }
    return Scene(Animation(frames), notices)


@lru_cache(maxsize=64)
def sizes_scene(course: Course, k: int, start: int) -> Scene:
    run, places, members = course.run, course.plane.coordinates, _members(course)
    train, validation = (run.embedded(part).points for part in members)
    scale, floor = common_scale(run.embedded("train").points), GaussianMixtures.regularisation
    fits = {
        size: fit_mixture(train, size, "full", floor, scale, start)
        for size in sorted({*SCANNED, k})
    }
    table = pd.DataFrame(
        {"k": size, "training": fit.log_density(train).mean()}
        | {"validation": fit.log_density(validation).mean()}
        for size, fit in fits.items()
    ).set_index("k", drop=False)
    few, many = SCANNED[0], SCANNED[-1]
    panels = []
    for size, title in ((few, "The fewest"), (k, "Your choice"), (many, "Very many")):
        outlines = [one.outline for one in mixture_ellipses(course.plane.projection, fits[size])]
        layers = [
            Outlines(outlines, colour="accent", width=1.6),
            Points(*places[members[0]].T, colour=_label(course), size=6, label="Training"),
            Points(
                *places[members[1]].T, colour="ink", symbol="diamond", size=7, label="Validation"
            ),
        ]
        panels.append(_map(course, layers, f"{title}: K = {size}", ("", "")))
    curves = [
        Line(table["k"], table["training"], label="Fit to training"),
        Line(table["k"], table["validation"], colour="ink", dashed=True, label="Fit to validation"),
        Rule("x", k),
    ]
    panels.append(Panel(curves, _LIKELIHOOD, x=Axis("Components K", "integer")))
    caption = "A good mixture also expects the diamonds: validation graphs unlike any it has seen."
    title, footnote = f"Too few components and too many, on {course.data.name}", _dimensions(course)
    figure = Figure("components", title, caption, panels, table=table, footnote=footnote)
    seen, unseen = (table[name].map(signed) for name in ("training", "validation"))
    best = int(table["validation"].idxmax())
    notices = {
        "Too few blur the shape": f"One Gaussian also covers empty space. It scores {seen[few]} on "
        f"the training points; K = {many} scores {seen[many]}.",
        "Too many learn by heart": f"At K = {many}, a component has about "
        f"{counted(round(len(train) / many), 'graph')}, and validation scores {unseen[many]}"
        + (f", against {unseen[best]} at its best." if best < many else ", which is its best."),
        "Held-out points choose K": f"Here they prefer K = {best}, at {unseen[best]}. They number "
        f"only {len(validation)}, so that choice is noisy.",
    }
    return Scene(figure, notices)


def _label(course: Course) -> int:
    """The largest class."""
    return int(np.bincount(course.run.labels[course.run.split.train]).argmax())


def _members(course: Course) -> tuple[np.ndarray, np.ndarray]:
    """Its training graphs, and its validation graphs less any copy of those."""
    run, originals = course.run, course.plane.projection.originals
    parts = run.split.train, run.split.validation
    seen, held = (part[run.labels[part] == _label(course)] for part in parts)
    unseen = held[~np.isin(originals[held], originals[seen])]
    return seen, unseen if len(unseen) else held


def _dimensions(course: Course) -> str:
    return f"EM runs in all {course.run.embeddings.shape[1]} dimensions, and the map shows two."


def _map(course: Course, layers: Sequence[Layer], title: str, names: Sequence[str]) -> Panel:
    places = course.plane.coordinates[np.concatenate(_members(course))]
    return framed(layers, title, np.array([padded(column, 0.2) for column in places.T]).T, names)
