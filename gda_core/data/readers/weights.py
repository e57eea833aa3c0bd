"""Edge weights: from text, and what a zero, a negative or an infinite one does to its graph."""

import math
from collections.abc import Sequence

import numpy as np

from gda_core.data.readers.listing import Request, Shapes
from gda_core.data.readers.text import counted, is_infinite, may_be_missing, numbers, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice

_HUGE = 1e6


def add_weights(shapes: Shapes, texts: Sequence[str], name: str) -> None:
    """One text per arc. A graph with a word for a weight becomes a problem."""
    values = numbers(texts, name, shapes.notices)
    owners, gaps = shapes.graph_of_arc(), 0
    for at in np.flatnonzero(np.isnan(values)).tolist():
        values[at] = math.inf if is_infinite(texts[at]) else 1.0
        if may_be_missing(texts[at]):
            gaps += 1
        elif not is_infinite(texts[at]):
            shapes.problems.setdefault(
                int(owners[at]),
                Notice(
                    "bad-weight",
                    "The edge weight {weight} is not a number. "
                    "Correct it, or ignore the weights with {--weight-column none}.",
                    weight=quoted([texts[at]]),
                ),
            )
    if 0 < gaps < len(values):
        template = "The weight is 1 for {edges} without one."
        shapes.notices.append(Notice("no-weight", template, edges=counted(gaps, "edge")))
    shapes.weights = values


def settle(shapes: Shapes, request: Request) -> None:
    """Leave only arcs of a positive weight, by `--negative` and `--cut`."""
    options = request.options
    if shapes.weights is None:
        if options.cut and request.labelled:
            template = "{--cut} needs edge weights, and none were read. Check {--weight-column}."
            raise BadData(Notice("no-weights", template))
        return
    # A self-loop is removed anyway, and the diagonal of a correlation matrix is often infinite.
    values = np.where(shapes.arcs[:, 0] == shapes.arcs[:, 1], np.nan, shapes.weights)
    owners, negative = shapes.graph_of_arc(), values < 0

    def refuse(wrong: np.ndarray, reason: str) -> None:
        graphs, first = np.unique(owners[wrong], return_index=True)
        for graph, value in zip(graphs.tolist(), values[wrong][first], strict=True):
            problem = Notice("bad-weight", "The edge weight '{weight:g}' " + reason, weight=value)
            shapes.problems.setdefault(graph, problem)

    def drop(gone: np.ndarray, what: str) -> None:
        if count := int((gone & stays).sum()):
            shapes.notices.append(f"Left out {counted(count, 'listed edge')} of {what}.")
            stays[gone] = False

    stays = np.ones(len(values), bool)
    refuse(abs(values) > np.finfo(np.float32).max, "is infinite or too large. Correct it.")
    if options.negative == "absolute":
        values = abs(values)
        if negative.any():
            shapes.notices.append(f"Took the sign off {counted(negative.sum(), 'weight')}.")
    elif options.negative or options.cut:
        drop(negative, "negative weight")
    else:
        refuse(
            negative,
            "is negative. With {--negative}, drop leaves such edges out, and absolute keeps them "
            "without their sign.",
        )
    # The graphs that are skipped lose nothing, and count in no notice.
    stays[np.isin(owners, list(shapes.problems))] = False
    drop(abs(values) < np.finfo(np.float32).smallest_subnormal, "weight 0")
    if options.cut:
        drop(values < float(options.cut), f"a weight below {options.cut}")
    shapes.arcs, shapes.weights = shapes.arcs[stays], values[stays]
    if options.weight_column.lower() == "none":
        shapes.weights = None
    elif (top := values[stays & np.isfinite(values)].max(initial=0)) > _HUGE:
        shapes.notices.append(
            f"The weights reach {top:g} and are used as they are, which can make training "
            "overflow. Divide them by a constant, or take their logarithm."
        )
