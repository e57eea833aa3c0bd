"""Every candidate's predictions for held-out folds, within the time, and the winner's members."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from gda_core.errors import TrainingFailed
from gda_core.methods.base import NetworkMethod
from gda_core.methods.controls.head_refit import HeadRefit
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.progress import Progress, Step
from gda_core.studies.fit import learners
from gda_core.studies.fit.judging import Folds
from gda_core.studies.fit.recipe import Recipe
from gda_core.studies.predict.members import Member, Seen
from gda_core.training.context import Context

TREES, KERNEL, NETWORKS = "Extra trees", "Kernel model", "Networks"
REFIT, GMM = "Networks with a head refit", "Networks with GMM-GDA"
STAGES = 4


class _OutOfTime(Exception):
    pass


@dataclass(eq=False)
class Search:
    seen: Seen
    folds: Folds
    recipe: Recipe
    device: torch.device
    deadline: float
    """On `time.monotonic`. Networks that are not finished by then are given up."""
    progress: Progress
    held_out: dict[str, np.ndarray] = field(default_factory=dict)
    """Each candidate's outputs for every graph, from a model that never saw that graph."""
    notices: list[str] = field(default_factory=list)
    _nets: dict[str, list[Member]] = field(default_factory=dict)
    _blends: dict[str, Sequence[str]] = field(default_factory=dict)

    @property
    def augmented(self) -> str:
        return f"{NETWORKS} with {self.recipe.augmenter.title}"

    def run(self) -> None:
        self._cross(0, [TREES], lambda seen, run: [self._alone(TREES, seen, run)])
        self._cross(1, [KERNEL], lambda seen, run: [self._alone(KERNEL, seen, run)])
        self._networks(2, [NETWORKS, REFIT, GMM], NoAugmentation())
        self._networks(3, [self.augmented], self.recipe.augmenter)
        self._blends["Blend of trees and kernel"] = (TREES, KERNEL)
        for name in (NETWORKS, GMM, self.augmented):
            if name in self.held_out:
                self._blends[f"Blend of trees, kernel and n{name[1:]}"] = (TREES, KERNEL, name)
        for name, parts in self._blends.items():
            self.held_out[name] = np.mean([self.held_out[part] for part in parts], axis=0)

    def members(self, candidate: str) -> list[tuple[float, Member]]:
        """Networks are those of the folds. The others are trained again, on all of the graphs."""
        parts, run = self._blends.get(candidate, [candidate]), Context(self.recipe.training)
        groups = [self._nets.get(part) or [self._alone(part, self.seen, run)] for part in parts]
        return [(1 / len(parts) / len(group), one) for group in groups for one in group]

    def _alone(self, name: str, seen: Seen, run: Context) -> Member:
        if name == TREES:
            return learners.grow_trees(seen, self.recipe.trees, run)
        return learners.solve_kernel(seen, self.recipe.support, run)

    def _networks(self, stage: int, names: list[str], method: NetworkMethod) -> None:
        def train(seen: Seen, run: Context) -> list[Member]:
            net = learners.train_net(seen, method, run)
            if len(names) == 1:
                return [net]
            control = HeadRefit(head="converged")
            heads = learners.with_heads(
                net, seen, [control, GaussianMixtures(head="converged")], run
            )
            return [net, *heads]

        try:
            self._nets |= self._cross(stage, names, train)
        except _OutOfTime:
            self.notices.append(f"{names[0]} did not finish in time. Allow more minutes.")
        except TrainingFailed as error:
            self.notices.append(f"{names[0]} failed. {error}")

    def _cross(
        self, stage: int, names: list[str], train: Callable[[Seen, Context], list[Member]]
    ) -> dict[str, list[Member]]:
        count, outputs = self.folds.count, np.empty((len(names), *self.folds.y.shape))
        trained: dict[str, list[Member]] = {name: [] for name in names}
        title = f"{names[0]} (step {stage + 1} of {STAGES})"
        for fold in range(count):

            def report(step: Step, done: int = fold) -> None:
                if step.total and time.monotonic() > self.deadline:
                    raise _OutOfTime
                share = step.done / step.total if step.total else 0
                self.progress(Step(title, (done + share) / count, 1))

            report(Step(""))
            held = self.folds.of_graph == fold
            rest, own = (self.seen.take(np.flatnonzero(part)) for part in (~held, held))
            members = train(rest, Context(self.recipe.training, fold, self.device, report))
            for place, (name, member) in enumerate(zip(names, members, strict=True)):
                outputs[place, held] = member.predict(own)
                trained[name].append(member)
        if not np.isfinite(outputs).all():
            raise TrainingFailed("The numbers overflow on held-out graphs.")
        self.held_out |= dict(zip(names, outputs, strict=True))
        return trained
