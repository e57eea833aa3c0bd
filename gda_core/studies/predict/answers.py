"""A model's answers for new graphs: one for every row of the input, in its order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gda_core.data.graphset import POSTPONED, GraphSet, Tags
from gda_core.data.loading import from_smiles
from gda_core.data.readers.properties import NO_TAG
from gda_core.data.readers.text import may_be_missing, numbers, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice
from gda_core.progress import Progress, Step, silent
from gda_core.studies.predict.calibration import FEWEST_FOR_INTERVALS
from gda_core.studies.predict.descriptors import MOST_ATOMS
from gda_core.studies.predict.model import CHUNK, Answers, Model
from gda_core.text import value_text

_DIGITS = 8  # The digits beyond differ from one linear algebra library to another.
NO_INTERVALS = (
    f"There are no intervals, since those need {FEWEST_FOR_INTERVALS} held-out graphs. A search "
    "for the best model holds out every graph in turn, and gives them."
)


@dataclass(frozen=True, eq=False)
class Predictions:
    """The answers have one entry for each graph, and NaN for a graph with a problem."""

    model: Model
    graphs: GraphSet
    answers: Answers
    unseen: dict[int, list[str]]
    problems: dict[int, str]
    remarks: tuple[str, ...]
    warnings: tuple[str, ...]
    """What makes the answers doubtful."""

    @classmethod
    def of(cls, model: Model, graphs: GraphSet, progress: Progress = silent) -> "Predictions":
        if not len(graphs) + len(graphs.skipped):
            raise BadData(f"{graphs.name} holds no graph to predict. Check the input.")
        warnings = (*model.cautions, *model.recipe.notices)
        remarks = (*graphs.notices, *_check_kind(model, graphs), *_check_weights(model, graphs))
        if model.task.is_regression and not model.calibration.half_width:
            remarks += (NO_INTERVALS,)
        if not len(graphs):
            nothing = np.empty((0, model.task.outputs))
            found = Answers(nothing, nothing, np.empty(0, bool), np.empty(0), nothing, nothing)
            return cls(model, graphs, found, {}, {}, remarks, warnings)
        score = _scored_in_chunks if POSTPONED in graphs.node_tags else _scored
        return cls(model, graphs, *score(model, graphs, progress), remarks, warnings)

    @property
    def probabilities(self) -> np.ndarray:
        return self.answers.outputs

    @property
    def embeddings(self) -> np.ndarray:
        return self.answers.embeddings

    @property
    def unusual(self) -> np.ndarray:
        return self.answers.unusual

    @property
    def notices(self) -> tuple[str, ...]:
        model = self.model
        if not model.is_binary or not (model.has_rare_class or model.call_at != 0.5):
            return (*self.warnings, *self.remarks)
        called = int((model.called(self.probabilities[self.scored]) == model.smaller).sum())
        share = f" is {min(model.shares):.0%} of the training labels. It" if model.shares else ""
        threshold = (
            f"“{model.class_names[model.smaller]}”{share} is predicted above a probability of "
            f"{model.call_at:.2g}, which {called:,} of these {len(self.scored):,} reach. A lower "
            "threshold finds more, with more false alarms."
        )
        return (*self.warnings, *self.remarks, threshold)

    def neighbours(self, graph: int) -> list[str]:
        """The nearest training graphs, each with its label and its similarity from 0 to 1."""
        model, index = self.model, self.model.index
        nearest, similarities = self.answers.nearest[graph], self.answers.similarities[graph]
        if index is None or index.names is None or index.labels is None:
            return [f"similarity {alike:.2f}" for alike in similarities[:1]]
        if model.task.is_regression:
            labels = list(map(value_text, model.in_user_unit(index.labels[nearest])))
        else:
            labels = [model.classes[int(label)] for label in index.labels[nearest]]
        return [
            f"{index.names[other]} (label {label}, similarity {alike:.2f})"
            for other, label, alike in zip(nearest, labels, similarities, strict=True)
        ]

    @cached_property
    def scored(self) -> np.ndarray:
        """The graphs that have a score."""
        return np.flatnonzero(~np.isnan(self.probabilities[:, 0]))

    @cached_property
    def places(self) -> np.ndarray:
        """The row of `table`, from 0, of each graph and then of each skipped row."""
        graphs = self.graphs
        lines = np.arange(len(graphs)) if graphs.rows is None else graphs.rows
        order = np.argsort([*lines, *(skip.row for skip in graphs.skipped)], kind="stable")
        return np.argsort(order)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The input's columns, then ours. One of the input's that has a name of ours gives way."""
        graphs, classes, scored = self.graphs, self.model.classes, self.scored

        def of_scored(values: object, kind: type = object) -> pd.Series:
            return pd.Series(values, index=scored, dtype=kind).reindex(range(len(self.places)))

        chances = self.probabilities[scored]
        problems = [self.problems.get(graph, "") for graph in range(len(graphs))]
        ours: dict[str, object] = {}
        if self.model.task.is_regression:
            value, half = chances[:, 0], self.answers.half_width[scored]
            for name, ends in (
                ("prediction", value),
                ("low", value - half),
                ("high", value + half),
            ):
                ours[name] = of_scored(self.model.in_user_unit(ends), float)
        else:
            called = [classes[at] for at in self.model.called(chances)]
            ours["prediction"] = of_scored(called).fillna("")
            ours |= {f"p_{n}": of_scored(chances[:, at], float) for at, n in enumerate(classes)}
        ours |= {
            "problem": [*problems, *(skip.reason for skip in graphs.skipped)],
            "unusual": of_scored(np.where(self.unusual[scored], "yes", "no")).fillna(""),
            "unseen_values": of_scored(
                ["; ".join(self.unseen.get(graph, ())) for graph in scored.tolist()]
            ).fillna(""),
        }
        if self.model.index is not None:
            ours["nearest"] = of_scored(["; ".join(self.neighbours(g)) for g in scored]).fillna("")
            ours = {name: ours[name] for name in ("prediction", "unusual")} | ours
        theirs = {}
        for name, cells in graphs.columns.items():
            title = name
            while title in ours or title in theirs or (title != name and title in graphs.columns):
                title = f"input_{title}"
            theirs[title] = [*cells, *(skip.cells.get(name, "") for skip in graphs.skipped)]
        table = pd.DataFrame(theirs | ours)
        return table.iloc[np.argsort(self.places)].reset_index(drop=True)

    def summary(self) -> dict[str, int]:
        return {
            "rows": len(self.places),
            "predicted": len(self.scored),
            "problems": len(self.places) - len(self.scored),
            "unusual": int(self.unusual.sum()),
            "unseen_values": len(self.unseen.keys() - self.problems.keys()),
        }


Scored = tuple[Answers, dict[int, list[str]], dict[int, str]]
"""The answers and, by graph, the unseen values and the problems."""


def _scored(model: Model, graphs: GraphSet, progress: Progress) -> Scored:
    mended, problems = conformed(model, graphs)
    found = model.answer(mended, progress)
    for graph in np.flatnonzero(model.too_large(graphs)).tolist():
        problems[graph] = f"It has over {MOST_ATOMS:,} atoms, which is this model's limit."
    for graph in np.flatnonzero(np.isnan(found.outputs[:, 0])).tolist():
        problems.setdefault(graph, "Its numbers are too large for the model.")
    outputs = found.outputs if model.task.is_regression else found.outputs.round(_DIGITS)
    for array, blank in ((outputs, np.nan), (found.embeddings, np.nan), (found.unusual, False)):
        array[list(problems)] = blank
    return replace(found, outputs=outputs), model.recipe.unseen(mended), problems


def _scored_in_chunks(model: Model, graphs: GraphSet, progress: Progress) -> Scored:
    """For molecules that reading has checked, and has not built."""
    assert graphs.smiles is not None
    chunks = []
    unseen: dict[int, list[str]] = {}
    problems: dict[int, str] = {}
    for start in range(0, len(graphs), CHUNK):
        progress(Step("Predicting", start, len(graphs)))
        built = from_smiles(graphs.smiles[start : start + CHUNK])
        answers, own_unseen, own_problems = _scored(model, built, silent)
        chunks.append(answers)
        unseen |= {start + graph: notes for graph, notes in own_unseen.items()}
        problems |= {start + graph: why for graph, why in own_problems.items()}
    return Answers.joined(chunks), unseen, problems


def _check_kind(model: Model, graphs: GraphSet) -> list[str]:
    """Refuse graphs of another kind than the model's, and say what it cannot use of these."""
    if model.molecules and graphs.smiles is None:
        raise BadData(
            f"The model ({model.title}) was trained on molecules, and {graphs.name} holds plain "
            "graphs. Give it SMILES or an SD file."
        )
    if not model.molecules and graphs.smiles is not None:
        raise BadData(
            f"The model ({model.title}) was not trained on SMILES or SD files, so it cannot read "
            "molecules. Give it graphs like its training graphs, or train a model on molecules."
        )
    used = {*model.recipe.node_tags, *model.recipe.node_values}
    given = (*graphs.node_tags, *graphs.node_values)
    unused = [name for name in given if not {name, f"{name}_1"} & used]  # Or a vector's first.
    if unused and not model.molecules:
        return [f"The model was trained without the node properties {quoted(unused)}: not used."]
    return []


def _check_weights(model: Model, graphs: GraphSet) -> list[str]:
    """Refuse graphs without the edge weights that the model needs, and say if it ignores theirs."""
    weighted = graphs.topology.weights is not None
    if model.weighted in (None, weighted) or not len(graphs.topology.edges):
        return []
    if weighted:
        return ["The model was trained without edge weights, so these are not used."]
    raise BadData(
        Notice(
            "no-weights",
            "The model ({model}) was trained on edge weights, and in {data} every edge weighs 1. "
            "Give it graphs with weights, and name their column with {--weight-column}.",
            model=model.title,
            data=graphs.name,
        )
    )


def conformed(model: Model, graphs: GraphSet) -> tuple[GraphSet, dict[int, str]]:
    """The graphs as the model reads them, and the problems of single graphs.

    It undoes what one graph of a file can do to the reading of the others.
    """
    if model.weighted is False:
        graphs = replace(graphs, topology=replace(graphs.topology, weights=None))
    tags, values = dict(graphs.node_tags), dict(graphs.node_values)
    problems: dict[int, str] = {}
    shape = graphs.topology
    for name, known in model.recipe.node_tags.items():
        if name not in tags and name not in values and NO_TAG in known:
            tags[name] = Tags((NO_TAG,), np.zeros(shape.n_nodes, np.int32))
    # One word among a property's numbers makes categories of them all.
    for name in [name for name in model.recipe.node_values if name in tags]:
        texts, codes = tags[name].values, tags.pop(name).codes
        parsed = numbers(texts, name, [])
        is_word = np.isnan(parsed) & [not (t == NO_TAG or may_be_missing(t)) for t in texts]
        for node in np.flatnonzero(is_word[codes]).tolist():
            why = (
                f"The node property {name!r} must be a number, not {quoted([texts[codes[node]]])}."
            )
            problems.setdefault(int(shape.graph_of_node[node]), why)
        values[name] = np.nan_to_num(parsed).astype(np.float32)[codes]
    return replace(graphs, node_tags=tags, node_values=values), problems
