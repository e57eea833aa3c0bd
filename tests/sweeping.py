"""Small runs for the tests of sweeps and comparisons."""

from dataclasses import dataclass

from gda_core.methods.controls.plain import NoAugmentation
from gda_core.runs.api import draft, on_data
from tests.graphs import easy_set

QUICK = {"epochs": 4, "width": 8}


def base_spec(store, graphs=None):
    return on_data(draft("none", QUICK, "cpu"), easy_set() if graphs is None else graphs, store)


def results(sweep):
    return [(sweep.outcome(spec).validation, sweep.outcome(spec).test) for spec in sweep.specs]


@dataclass(frozen=True)
class Broken(NoAugmentation):
    name = "broken"
    title = "Broken"
    control = False

    def fit(self, architecture, data, run):
        raise RuntimeError("out of luck")
