"""The result of a comparison: its scoreboard, with a title, a summary and notices."""

from typing import Any

from gda_core.notebook import summary_html
from gda_core.studies.compare import sentences, wording
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.tables import text_table


class Comparison(Scoreboard):
    def __repr__(self) -> str:
        return f"<Comparison: {self.title}, {len(self.plan.entries)} rows>"

    def _repr_html_(self) -> str:
        notes = [self.sentence, wording.method_note(self), wording.setup_note(self), *self.notices]
        return summary_html(self.title, text_table(self), notes)

    @property
    def title(self) -> str:
        return wording.subject(self) or "Several data sets"

    @property
    def sentence(self) -> str:
        return sentences.sentence(self)

    @property
    def notices(self) -> list[str]:
        return wording.notices(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.plan.protocol.to_dict(),
            "metric": self.metric,
            "varied": self.plan.varied or None,
            "rows": [row.to_dict() for row in self.rows],
            **({"pooled": [line.to_dict() for line in self.pooled]} if self.plan.several else {}),
            "best": self.best[0].entry.name if self.best else None,
            "summary": self.sentence,
            "notices": self.notices,
            "failed": sum(self.failures.values()),
            "precomputed": self.precomputed,
        }
