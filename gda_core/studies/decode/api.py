"""A run's samples as graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gda_core.data.graph_names import graph_names
from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.plotting.description import Figure
from gda_core.plotting.drawing import short_name
from gda_core.progress import Progress, Step, silent
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.settings import Setting
from gda_core.studies.decode.editor import Editor
from gda_core.studies.decode.figures import ONE_OF_MANY, edited_panel
from gda_core.studies.decode.search import Decoded, decode_sample

MOST_DRAWN = 48


@dataclass(frozen=True, eq=False, repr=False)
class Decoding:
    """A graph for each of some samples."""

    editor: Editor
    found: Sequence[Decoded]

    def __repr__(self) -> str:
        return f"<{len(self.found)} samples of run {self.editor.run.id} as graphs>"

    def _repr_html_(self) -> str:
        return str(self.table.to_html(index=False))

    @cached_property
    def samples(self) -> list[dict[str, Any]]:
        """One record per sample, as in the JSON of `gda decode`."""
        return [self._record(one) for one in self.found]

    @property
    def table(self) -> pd.DataFrame:
        """The records without the lists of nodes and edges, and with the edits as one text."""
        table = pd.DataFrame(self.samples).drop(columns=["nodes", "edges"], errors="ignore")
        return table.assign(edits=table["edits"].map("; ".join))

    @property
    def graphs(self) -> GraphSet:
        """The graphs themselves, without labels, as `predict` takes them."""
        return self.editor.rules.graph_set([one.graph for one in self.found])

    @property
    def ratio(self) -> float | None:
        """The median distance as a share of the nearest training graph's, unless that is 0."""
        before = float(np.median([one.nearest_distance for one in self.found]))
        return float(np.median([one.distance for one in self.found])) / before if before else None

    @property
    def conclusion(self) -> str:
        if self.ratio is None or self.ratio >= 1:
            return "For the median sample, no edit gets closer than the nearest training graph."
        return (
            f"The median distance to the sample is {self.ratio:.2f} of the nearest training "
            f"graph's. {ONE_OF_MANY}"
        )

    @property
    def figure(self) -> Figure:
        run, graphs = self.editor.run, self.editor.graphs
        panels = [
            edited_panel(
                self.editor.rules,
                one.graph,
                f"Sample {one.sample}, {run.label_texts(run.samples)[one.sample]}\n"
                f"from {short_name(graphs, one.graph.source)}\n"
                f"d = {one.distance:.2g}, real {one.nearest_distance:.2g}",
            )
            for one in self.found[:MOST_DRAWN]
        ]
        footnote = (
            'd is the distance to the sample, and "real" that of the nearest training graph of its '
            f"class. {ONE_OF_MANY}"
        )
        if len(self.found) > MOST_DRAWN:
            footnote += f" Showing {MOST_DRAWN} of {len(self.found):,} samples."
        return Figure(
            "decoded",
            f"Samples of {run.spec.title} as graphs",
            "Each is a training graph, edited until the frozen encoder puts it near the sample.",
            panels,
            table=self.table,
            columns=4,
            footnote=footnote,
        )

    def summary(self) -> dict[str, Any]:
        about = {"run": self.editor.run.id, "ratio": self.ratio, "conclusion": self.conclusion}
        return about | {"samples": self.samples}

    def _record(self, one: Decoded) -> dict[str, Any]:
        run, rules, graph = self.editor.run, self.editor.rules, one.graph
        record = {
            "sample": one.sample,
            "label": run.label_cells(run.samples).tolist()[one.sample],
            "prediction": run.prediction_cells(run.head.probabilities(one.embedding[None])).item(),
            "source": graph.source,
            "source_name": graph_names(self.editor.graphs)[graph.source],
            "edits": rules.describe(graph),
            "distance": one.distance,
            "nearest_distance": one.nearest_distance,
        }
        if (smiles := rules.smiles(graph)) is not None:
            return record | {"smiles": smiles}
        nodes = [{"id": node, "type": graph.types[node] or None} for node in graph.nodes]
        return record | {"nodes": nodes, "edges": [list(pair) for pair in graph.edges]}


def decode(
    run: RunResult | str,
    count: int = 25,
    *,
    samples: Sequence[int] | None = None,
    store: Store | None = None,
    progress: Progress = silent,
) -> Decoding:
    """Turn a run's sampled embeddings into graphs, by small edits of the nearest training graphs.

    Parameters
    ----------
    run
        A run that has samples, or its id. A run from `tune` will do.
    count
        How many samples to take, evenly spread over all of them and so over the classes.
    samples
        The numbers of the samples to take instead, counted from 0.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.

    Returns
    -------
    Decoding
        With `table`, `figure`, `graphs`, `ratio` and `conclusion`. The same call always gives the
        same graphs.
    """
    store = store or Store.default()
    run = open_run(run, store)
    editor = Editor(run, graphs_of(run, store))
    editor.graphs.need_graphs("Turning a sample into a graph")
    chosen, found = _chosen(run, count, samples), []
    for done, sample in enumerate(chosen):
        progress(Step("Searching for graphs", done, len(chosen)))
        found.append(decode_sample(editor, sample))
    return Decoding(editor, found)


def _chosen(run: RunResult, count: int, samples: Sequence[int] | None) -> list[int]:
    if not (total := len(run.samples)):
        raise BadSetting(
            f"Run {run.id} ({run.spec.method_title}) drew no samples, so there is nothing to turn "
            "into a graph. Choose a run of an embedding method, such as gmm."
        )
    if samples is None:
        count = min(Setting(25, "", "count", low=1).check(count), total)
        return [(2 * turn + 1) * total // (2 * count) for turn in range(count)]
    if not len(samples):
        raise BadSetting("samples is empty. Name a sample, or leave it out.")
    return [Setting(0, "", "sample", low=0, high=total - 1).check(sample) for sample in samples]
