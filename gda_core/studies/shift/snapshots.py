"""A run's masks at its snapshots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gda_core.data.graphs import Graphs
from gda_core.data.graphset import GraphSet
from gda_core.data.motif import is_motif
from gda_core.errors import BadSetting
from gda_core.methods.registry import METHODS
from gda_core.models.stack import Masking
from gda_core.runs.prepared import prepared_for
from gda_core.runs.result import RunResult
from gda_core.studies.shift.adversary import Adversary, aim_sentence, removed_weight
from gda_core.studies.shift.masks import Mask, masks_of, motif_auc

MASKING = tuple(name for name, kind in METHODS.items() if kind.draws_masks)
MOST_SCORED = 300


@dataclass(frozen=True, eq=False)
class RunMasks:
    run: RunResult
    graphs: GraphSet

    def __post_init__(self) -> None:
        if not self.run.spec.method.draws_masks:
            raise BadSetting(
                f"{self.run.spec.method.title} learns no masks. Choose a run of "
                f"{', '.join(MASKING)}."
            )

    @property
    def kept(self) -> int:
        """The epoch whose weights the run predicts with."""
        return self.run.history.best_epoch

    @property
    def epochs(self) -> list[int]:
        return sorted({*self.run.trained.snapshots, self.kept})

    @property
    def scored_part(self) -> str:
        """Graphs like the training graphs, and never those of a test."""
        return "id_validation" if "id_validation" in self.run.split.extra else "validation"

    @property
    def scorable(self) -> bool:
        """Whether the true motif is known."""
        return is_motif(self.graphs) and not self.run.spec.corruption.corrupt

    def of(self, members: np.ndarray, epoch: int | None = None) -> dict[str, Mask]:
        return masks_of(
            self._network(self.kept if epoch is None else epoch), self._encoded.take(members)
        )

    def auc(self, epoch: int | None = None, part: str | None = None) -> dict[str, dict[str, float]]:
        """For each mask, that of its nodes and edges against the true motif. Empty off Motif."""
        if not self.scorable:
            return {}
        members = self.run.split.parts[part or self.scored_part][:MOST_SCORED]
        shape = self.graphs.topology.take(members).topology
        return {name: motif_auc(mask, shape) for name, mask in self.of(members, epoch).items()}

    @cached_property
    def adversary(self) -> Adversary | None:
        """At the kept epoch, on training graphs, since those are attacked. None without one."""
        train = self.run.split.train
        members = train[:: -(-len(train) // MOST_SCORED)]
        if (mask := self.of(members).get("adversarial")) is None:
            return None
        return Adversary.of(mask, self._encoded.topology.take(members).topology)

    @cached_property
    def aim(self) -> str:
        """Where the adversary acts, over all scored graphs. Nothing where that is not known."""
        if not self.scorable or self.adversary is None:
            return ""
        members = self.run.split.parts[self.scored_part][:MOST_SCORED]
        masks, shape = self.of(members), self.graphs.topology.take(members).topology
        if "combined" not in masks:
            return ""
        return aim_sentence(*(removed_weight(masks[n], shape) for n in ("adversarial", "combined")))

    @property
    def warnings(self) -> list[str]:
        return [self.adversary.sentence] if self.adversary and self.adversary.collapsed else []

    @cached_property
    def auc_by_epoch(self) -> pd.DataFrame:
        rows = [
            (epoch, name, kind, value)
            for epoch in self.epochs
            for name, found in self.auc(epoch).items()
            for kind, value in found.items()
        ]
        return pd.DataFrame(rows, columns=["epoch", "mask", "on", "auc"])

    def edges(self, graph: int) -> np.ndarray:
        """As the run saw them, which corruption may have changed."""
        return self._encoded.topology.local_edges(graph)

    @cached_property
    def _encoded(self) -> Graphs:
        return prepared_for(self.run, self.graphs).graphs

    def _network(self, epoch: int) -> Masking:
        if epoch not in self.epochs:
            raise BadSetting(
                f"The run has no weights from epoch {epoch}. "
                f"Choose from: {', '.join(map(str, self.epochs))}."
            )
        network = self.run.network(epoch=None if epoch == self.kept else epoch).network
        assert isinstance(network, Masking)
        return network
