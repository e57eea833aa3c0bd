"""How far a split shifts the test graphs, and what a method does about it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.data.splits import make_split
from gda_core.methods.registry import METHODS
from gda_core.methods.shift.aia import AIA
from gda_core.plotting.description import Figure
from gda_core.progress import Progress, silent
from gda_core.runs.api import draft, specify
from gda_core.runs.datasets import Data, load
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.presets import HELD_IN
from gda_core.runs.result import RunResult
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.settings import unknown
from gda_core.studies.compare.api import Listed, listed
from gda_core.studies.shift.adversary import Adversary
from gda_core.studies.shift.figures import principles_figure
from gda_core.studies.shift.gcs import Shift, ShiftSettings
from gda_core.studies.shift.measurements import FOR_AUGMENTERS, YIELD_GRAPHS, Measured, ShiftStudy
from gda_core.studies.shift.snapshots import RunMasks


@dataclass(frozen=True, eq=False)
class ShiftResult:
    data: str
    split: str
    measured: Shift
    """Between the training and the test graphs."""
    runs: Sequence[RunResult] = ()
    """With a method: the run without it, and then its own."""
    mask_auc: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    augmenters: Mapping[str, Measured] = field(default_factory=dict)
    notices: Sequence[str] = ()
    adversary: Adversary | None = None
    """AIA's, if it was the method or one of the augmenters."""

    @property
    def gcs(self) -> float | None:
        return self.measured.gcs

    def principles(self) -> Figure:
        titled = {METHODS[name].title: one for name, one in self.augmenters.items()}
        return principles_figure(self.data, titled, self.gcs)

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "split": self.split,
            **_numbers(self.measured),
            "runs": [
                {"run": run.id, "method": run.spec.method_name, "metric": run.metric}
                | {part: run.scores(part).value(run.metric) for part in run.split.parts}
                for run in self.runs
            ],
            "mask_auc": dict(self.mask_auc),
            "adversary": self.adversary
            and asdict(self.adversary) | {"collapsed": self.adversary.collapsed},
            "augmenters": [
                {"method": name, **_numbers(one.shift), "damage": one.damage}
                for name, one in self.augmenters.items()
            ],
            "notices": list(self.notices),
        }


def shift(
    data: Data,
    split: str = "random",
    *,
    method: str | None = None,
    augmenters: Listed = (),
    preset: str = "quick",
    device: str = "auto",
    store: Store | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> ShiftResult:
    """Measure the graph covariate shift between the training and the test graphs of a split.

    Parameters
    ----------
    data
        What `load` takes: a name, a path, or a list of graphs.
    split
        Such as `size`, `scaffold`, or Motif's `base`.
    method
        Is trained beside its control, and scored in and out of distribution.
    augmenters
        Names, or `"all"`, to be measured by the two principles.
    preset
        `quick` or `paper`, for AIA's network and training.
    device
        `auto`, `cpu`, `cuda` or one card, as in `cuda:1`.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **settings
        `repeats`, `most_graphs`, `draws`, and any that `run` takes.

    Returns
    -------
    ShiftResult
        The measured shift, and any scores.
    """
    store, names = store or Store.default(), _augmenters(augmenters)
    own = {name: settings.pop(name) for name in ShiftSettings.declared() if name in settings}
    estimate, settings = ShiftSettings.from_dict(own), {"split": split, **settings}
    drafts = [draft(name, {}, device) for name in ("none", method or "none", *names)]
    for key, value in settings.items():
        next((one for one in drafts if one.accepts(key)), drafts[1]).updated({key: value})
    graphs = load(data, store=store, progress=progress)

    def spec(name: str) -> RunSpec:
        chosen = {k: v for k, v in settings.items() if drafts[0].using(name).accepts(k)}
        return shift_spec(graphs, name, chosen, preset, device, store)

    plain = spec("none")
    graphs = stored_graphs(store, plain.data.fingerprint)
    measured = ShiftStudy(plain, estimate).compute(store, progress).shift
    trained = dict.fromkeys([plain, spec(method)] if method else [])
    runs = [execute(one, store, progress) for one in trained]
    masks = [RunMasks(run, graphs) for run in runs if run.spec.method.draws_masks]
    studies = {name: ShiftStudy(spec(name), FOR_AUGMENTERS.updated(own)) for name in names}
    made = {name: study.compute(store, progress) for name, study in studies.items()}
    attacking = list(masks)
    if AIA.name in studies:
        attacking.append(RunMasks(execute(studies[AIA.name].spec, store), graphs))
    adversary = next((one.adversary for one in attacking if one.adversary), None)
    return ShiftResult(
        graphs.name,
        plain.split.split,
        measured,
        runs,
        masks[0].auc() if masks else {},
        made,
        [
            *graphs.notices,
            *make_split(graphs, plain.split).notices,
            *filter(None, [measured.notice]),
            *dict.fromkeys(warning for one in attacking for warning in one.warnings),
        ],
        adversary,
    )


def shift_spec(
    graphs: GraphSet,
    method: str,
    settings: Mapping[str, Any],
    preset: str,
    device: str,
    store: Store,
) -> RunSpec:
    """A run under a preset, with in-distribution parts beside the shifted ones."""
    graphs.need_graphs("The study of shift")
    graphs.need_classes("The study of shift")
    spec = specify(graphs, method, settings, preset, device, store)
    sized = stored_graphs(store, spec.data.fingerprint)
    if "held_in" in settings or make_split(sized, spec.split).extra:
        return spec
    return spec.updated({"held_in": HELD_IN})


def _augmenters(names: Listed) -> list[str]:
    found = [str(name).strip().lower() for name in listed(names)]
    for name in set(found) - {"all", *YIELD_GRAPHS}:
        raise unknown("augmenter that yields graphs:", name, YIELD_GRAPHS)
    return list(YIELD_GRAPHS) if "all" in found else list(dict.fromkeys(found))


def _numbers(measured: Shift) -> dict[str, Any]:
    return {name: value for name, value in asdict(measured).items() if name != "notice"}
