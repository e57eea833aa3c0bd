"""A run as a study, so that a worker can train it."""

from dataclasses import dataclass

from gda_core.jobs.pool import Job, Pool
from gda_core.jobs.study import Study
from gda_core.progress import Progress, silent
from gda_core.runs.prepared import stored_graphs
from gda_core.runs.runner import execute
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.runs.suitability import check


@dataclass(frozen=True)
class Training(Study[str]):
    """Its key and its result are the run's id."""

    spec: RunSpec
    preview: bool = False
    """Whether its job carries a small map of the embeddings as they change."""

    @property
    def key(self) -> str:
        return self.spec.id

    @property
    def title(self) -> str:
        return self.spec.title

    def stored(self, store: Store) -> str | None:
        if not store.has(self.key):
            return None
        store.note_use(self.spec.data, [self.key])
        return self.key

    def compute(self, store: Store, progress: Progress = silent) -> str:
        return execute(self.spec, store, progress, preview=self.preview).id

    def submit(self, pool: Pool, store: Store) -> Job:
        """A run that cannot work is refused at once, and not after its wait for a worker."""
        check(stored_graphs(store, self.spec.data.fingerprint), self.spec)
        return super().submit(pool, store)
