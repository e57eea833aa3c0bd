"""A model's answers for new graphs: one for every row of the input, in its order."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gda_core.data.graphs import Features
from gda_core.data.graphset import GraphSet, Tags
from gda_core.data.readers.properties import NO_TAG
from gda_core.data.readers.text import may_be_missing, numbers, quoted
from gda_core.errors import BadData
from gda_core.progress import Progress, silent
from gda_core.studies.predict.ensemble import Ensemble
from gda_core.studies.predict.model import Answers, Model
from gda_core.text import value_text

_DIGITS = 8  # The digits beyond differ from one linear algebra library to another.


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
        warnings = (*model.cautions, *model.recipe.notices, *_other_weights(model, graphs))
        remarks = (*graphs.notices, *_check_kind(model, graphs))
        if not len(graphs):
            nothing = np.empty((0, len(model.classes)))
            found = Answers(nothing, nothing, np.empty(0, bool), np.empty(0))
            return cls(model, graphs, found, {}, {}, remarks, warnings)
        mended, problems = conformed(model, graphs)
        found = _answered(model, mended, progress)
        for graph in np.flatnonzero(~np.isfinite(found.embeddings).all(axis=1)).tolist():
            problems.setdefault(graph, "Its numbers are too large for the model.")
        digits = [float(f"{value:.{_DIGITS}g}") for value in found.outputs[:, 0]]
        outputs = np.c_[digits] if model.is_number else found.outputs.round(_DIGITS)
        for array, blank in ((outputs, np.nan), (found.embeddings, np.nan), (found.unusual, False)):
            array[list(problems)] = blank
        found, unseen = replace(found, outputs=outputs), model.recipe.unseen(mended)
        return cls(model, graphs, found, unseen, problems, remarks, warnings)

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
        if len(model.classes) != 2 or not (model.has_rare_class or model.call_at != 0.5):
            return (*self.warnings, *self.remarks)
        called = int((model.called(self.probabilities[self.scored]) == model.smaller).sum())
        share = f" is {min(model.shares):.0%} of the training labels. It" if model.shares else ""
        threshold = (
            f"“{model.class_names[model.smaller]}”{share} is predicted above a probability of "
            f"{model.call_at:.2g}, which {called:,} of these {len(self.scored):,} reach. A lower "
            "--call-at finds more, with more false alarms."
        )
        return (*self.warnings, *self.remarks, threshold)

    def neighbours(self, graph: int) -> list[str]:
        """The nearest training graphs, each with its label and its similarity from 0 to 1."""
        model, found = self.model, self.answers
        if not isinstance(model, Ensemble) or found.nearest is None or found.similarities is None:
            return []
        texts = []
        for other, alike in zip(found.nearest[graph], found.similarities[graph], strict=True):
            label = model.known.labels[other]
            label = (
                value_text(float(model.in_own_unit(label)))
                if model.is_number
                else model.classes[label]
            )
            texts.append(f"{model.known.names[other]} (label {label}, similarity {alike:.2f})")
        return texts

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
        if self.model.is_number:
            value, reach = chances[:, 0], self.answers.reach[scored]
            for name, side in (("prediction", 0), ("low", -1), ("high", 1)):
                ends = self.model.in_own_unit(value + side * reach)
                ours[name] = of_scored([float(f"{end:.6g}") for end in ends], float)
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
        if isinstance(self.model, Ensemble):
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


def _answered(model: Model, graphs: GraphSet, progress: Progress) -> Answers:
    """NaN for a graph whose features overflow. Left in, it would spread to its whole batch."""
    with np.errstate(over="ignore"):
        encoded = model.recipe.encode(graphs)
        table, kinds = encoded.nodes.table, encoded.nodes.kinds
        finite = np.isfinite(table).all(axis=1)
        nodes = Features(np.where(finite[:, None], table, 0), kinds)
        found = model.answer(replace(encoded, nodes=nodes), progress)
    found.embeddings[graphs.topology.graph_of_node[~finite[kinds]]] = np.nan
    return found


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


def _other_weights(model: Model, graphs: GraphSet) -> list[str]:
    weighted = graphs.topology.weights is not None
    if model.weighted in (None, weighted) or not len(graphs.topology.edges):
        return []
    if weighted:
        return [
            "These graphs have edge weights, and the model was trained without any. "
            "Leave them out with --weight-column none, or the predictions may be far off."
        ]
    return [
        "The model was trained on edge weights, and these graphs have none, so every edge counts "
        "as 1 and the predictions may be far off. Name their column with --weight-column."
    ]


def conformed(model: Model, graphs: GraphSet) -> tuple[GraphSet, dict[int, str]]:
    """Undo what one graph of a file can do to the reading of the others."""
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
