"""Every candidate's predictions for held-out folds, within the time, and the winner's members."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from gda_core.data import subsets
from gda_core.errors import BadData, TrainingFailed
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.head_refit import HeadRefit
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.progress import Progress, Step
from gda_core.runs.derived import with_refit
from gda_core.runs.prepared import Prepared, context
from gda_core.runs.runner import train_encoder
from gda_core.runs.spec import RunSpec
from gda_core.studies.fit import learners
from gda_core.studies.fit.budget import Budget
from gda_core.studies.fit.held_out import HeldOut
from gda_core.studies.predict.descriptors import Descriptors
from gda_core.studies.predict.features import ModelInputs
from gda_core.studies.predict.members import Kernel, Member, NetworkMember, Trees
from gda_core.training.device import computing

TREES, KERNEL, NETWORKS = "Extra trees", "Kernel model", "Networks"
REFIT, GMM = "Networks with a head refit", "Networks with GMM-GDA"
STAGES = 4
_LAST_FIT = 2.5
"""How long the winner takes to train and index, as a multiple of trees and kernel on one fold."""
REFITS = {REFIT: HeadRefit(head="converged"), GMM: GaussianMixtures(head="converged")}

Trained = dict[str, tuple[Member, np.ndarray]]
"""By candidate: one fold's member, and its outputs for the fold's test part."""


class _OutOfTime(Exception):
    pass


@dataclass(eq=False)
class Search:
    folds: HeldOut
    described: Descriptors
    """Of all graphs."""
    budget: Budget
    network: RunSpec
    """The plain network's run on fold 0, as `compare` would specify it."""
    deadline: float
    """On `time.monotonic`. The winner must be trained by then, so networks must end sooner."""
    progress: Progress
    outputs: dict[str, np.ndarray] = field(default_factory=dict)
    """Each candidate's for every graph, from a model that never saw that graph."""
    notices: list[str] = field(default_factory=list)
    out_of_time: int = 0
    """How many steps were given up: kinds of network, or else the nesting."""
    _trained: dict[str, list[Member]] = field(default_factory=dict)
    _blends: dict[str, Sequence[str]] = field(default_factory=dict)

    @property
    def augmented(self) -> str:
        return f"{NETWORKS} with {self.budget.augmenter.title}"

    def run(self) -> None:
        start = time.monotonic()
        self._cross_validate(0, TREES, lambda fold, _: self._on_descriptors(TREES, fold))
        self._cross_validate(1, KERNEL, lambda fold, _: self._on_descriptors(KERNEL, fold))
        self.deadline -= _LAST_FIT * (time.monotonic() - start) / len(self.folds.splits)
        self._networks(2, NETWORKS, NoAugmentation())
        self._networks(3, self.augmented, self.budget.augmenter)
        self._blends["Blend of trees and kernel"] = (TREES, KERNEL)
        for name in (NETWORKS, GMM, self.augmented):
            if name in self.outputs:
                self._blends[f"Blend of trees, kernel and n{name[1:]}"] = (TREES, KERNEL, name)
        for name, parts in self._blends.items():
            self.outputs[name] = np.mean([self.outputs[part] for part in parts], axis=0)

    def nested(self) -> list[dict[str, np.ndarray]] | None:
        """For each fold, the candidates' outputs for the others, from models that never saw it.

        None if the time ran out.
        """
        count = len(self.folds.splits)
        pairs = list(combinations(range(count), 2))
        inner = [
            {name: np.zeros_like(one) for name, one in self.outputs.items()} for _ in range(count)
        ]
        for done, pair in enumerate(pairs):
            step = Step("Checking the choice of the winner", done, len(pairs))
            part = Search(
                self.folds.without(*pair),
                self.described,
                replace(self.budget, network_seconds=self.budget.network_seconds / count),
                self.network,
                self.deadline,
                lambda _, step=step: self.progress(step),  # type: ignore[misc]
            )
            part.run()
            if part.out_of_time:
                self.out_of_time += 1
                self.notices.append("The choice was not checked in time. Allow more minutes.")
                return None
            for ours, other in (pair, pair[::-1]):
                rows = self.folds.splits[other].test
                inner[ours] = {n: one for n, one in inner[ours].items() if n in part.outputs}
                for name, outputs in inner[ours].items():
                    outputs[rows] = part.outputs[name][rows]
        return inner

    def members(self, candidate: str) -> list[tuple[float, Member]]:
        """Networks are those of the folds. The others are trained again, on all of the graphs."""
        parts, everything = self._blends.get(candidate, [candidate]), self.folds.members
        groups = [self._trained.get(part) or [self._fitted(part, everything, 0)] for part in parts]
        return [(1 / len(parts) / len(group), one) for group in groups for one in group]

    def _fitted(self, name: str, train: np.ndarray, fold: int) -> Trees | Kernel:
        graphs, run = self.folds.graphs, context(self.network.updated({"fold": fold}))
        labelled = self.described.take(train), graphs.y[train], graphs.task
        if name == TREES:
            return learners.grow_trees(*labelled, self.budget.trees, run.rng("trees"))
        return learners.solve_kernel(*labelled, self.budget.support, run.rng("kernel"))

    def _on_descriptors(self, name: str, fold: int) -> Trained:
        """These choose no epoch, so they learn from the validation part too."""
        graphs, test = self.folds.graphs, self.folds.splits[fold].test
        member = self._fitted(name, self.folds.others(fold), fold)
        inputs = ModelInputs(subsets.take(graphs, test), self.described.take(test))
        return {name: (member, member.predict(inputs, graphs.task))}

    def _networks(self, stage: int, name: str, method: NetworkMethod) -> None:
        def train(fold: int, progress: Progress) -> Trained:
            graphs, split = self.folds.graphs, self.folds.splits[fold]
            spec = replace(self.network, method=method).updated({"fold": fold})
            work = replace(context(spec, progress), metric=self.folds.metric)
            runs = {name: train_encoder(graphs, spec, Prepared.of(graphs, split), work)}
            if name == NETWORKS:
                runs |= {other: with_refit(runs[name], refit) for other, refit in REFITS.items()}
            return {
                candidate: (NetworkMember.of(run), run.probabilities[split.test])
                for candidate, run in runs.items()
            }

        if time.monotonic() + self.budget.network_seconds > self.deadline:
            self.out_of_time += 1
            self.notices.append(f"{name} would not finish in time. Allow more minutes.")
            return
        try:
            with computing(1):  # A device's error costs only this candidate.
                self._trained |= self._cross_validate(stage, name, train)
        except _OutOfTime:
            self.out_of_time += 1
            self.notices.append(f"{name} did not finish in time. Allow more minutes.")
        except (TrainingFailed, BadData) as error:
            self.notices.append(f"{name} failed. {error}")

    def _cross_validate(
        self, stage: int, name: str, train: Callable[[int, Progress], Trained]
    ) -> dict[str, list[Member]]:
        graphs, splits = self.folds.graphs, self.folds.splits
        title, folds = f"{name} (step {stage + 1} of {STAGES})", []
        for fold in range(len(splits)):

            def report(step: Step, done: int = fold) -> None:
                if step.total and time.monotonic() > self.deadline:
                    raise _OutOfTime
                share = step.done / step.total if step.total else 0
                self.progress(Step(title, (done + share) / len(splits), 1))

            report(Step(""))
            folds.append(train(fold, report))
        for candidate in folds[0]:
            self.outputs[candidate] = np.zeros((len(graphs), graphs.task.outputs))
            for split, trained in zip(splits, folds, strict=True):
                self.outputs[candidate][split.test] = trained[candidate][1]
        return {candidate: [trained[candidate][0] for trained in folds] for candidate in folds[0]}
