"""What a reader should know before trusting a score."""

from gda_core.data.graphset import GraphSet
from gda_core.data.splits import leaks
from gda_core.runs.result import RunResult
from gda_core.training.scores import UNDEFINED_AUC


def run_cautions(run: RunResult, graphs: GraphSet, with_test: bool) -> list[str]:
    """The run's notices and the weaknesses of its scores; of the test score only if asked."""
    found = list(run.notices)
    for part in ("validation", "test") if with_test else ("validation",):
        if run.scores(part).value(run.metric) is None:
            found.append(f"{part.capitalize()}: {UNDEFINED_AUC}")
    if with_test:
        found += run.weaknesses("test")
        found += leaks(graphs, run.split)
    return found
