"""The papers' claims, and their status by our scores."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from gda_core.methods.controls.plain import NoAugmentation
from gda_core.studies.compare.findings import Finding, FindingWord
from gda_core.studies.compare.plan import unaugmented
from gda_core.studies.compare.rows import NO_FINDING, Row
from gda_core.studies.compare.scoreboard import Scoreboard
from gda_core.studies.compare.sentences import ceiling
from gda_core.studies.compare.wording import amount

STATUS: dict[FindingWord, str] = {
    "better": "confirmed",
    "worse": "contradicted",
    "no gain": "not confirmed",
    "open": "open",
}
NOT_TESTED = "The cells that would test it have not been run."


@dataclass(frozen=True)
class Ruling:
    claim: str
    word: FindingWord
    evidence: str
    finding: Finding | None = None

    @property
    def status(self) -> str:
        return STATUS[self.word]

    @property
    def label(self) -> str:
        return "inconclusive" if self.word == "open" else self.status

    @property
    def sentence(self) -> str:
        return f"{self.label.capitalize()}: “{self.claim}” {self.evidence}"

    def to_dict(self) -> dict[str, Any]:
        numbers = self.finding.to_dict() if self.finding else NO_FINDING
        words = {"finding": self.word, "status": self.status, "evidence": self.evidence}
        return {"claim": self.claim} | numbers | words


@dataclass(frozen=True)
class Claim:
    """That a method scores higher than each of its rivals, pooled over a table."""

    text: str
    method: str
    rivals: tuple[str, ...] = (NoAugmentation.name,)

    def ruling(self, comparison: Scoreboard) -> Ruling:
        """By the rival that comes closest, or that it fails most clearly to beat."""
        found = [
            (finding, pairs[0][1].entry.title)
            for pairs in self._pairs(comparison)
            if (finding := comparison.pooled_finding([(a.spec, b.spec) for a, b in pairs]))
        ]
        if not found:
            return Ruling(self.text, "open", NOT_TESTED)
        order = ("worse", "no gain", "open", "better")
        finding, rival = min(found, key=lambda one: (order.index(one[0].word), one[0].difference))
        if finding.word == "better" and len(found) < len(self.rivals):
            finding = replace(finding, word="open")
        evidence = f"Against {rival}: {amount(finding)}"
        if finding.word == "no gain":
            evidence += f", so {ceiling(finding)}"
        if len(found) < len(self.rivals):
            evidence += f". Only {len(found)} of the {len(self.rivals)} rivals have scores"
        return Ruling(self.text, finding.word, f"{evidence}.", finding)

    def _pairs(self, comparison: Scoreboard) -> list[list[tuple[Row, Row]]]:
        """For each rival: the method's row and the rival's, wherever both have scores."""
        rows = {(unaugmented(r.spec), r.entry.name): r for r in comparison.rows if r.measured}
        own = {setting: row for (setting, name), row in rows.items() if name == self.method}
        found = (
            [
                (row, rows[setting, rival])
                for setting, row in own.items()
                if (setting, rival) in rows
            ]
            for rival in self.rivals
        )
        return [pairs for pairs in found if pairs]


@dataclass(frozen=True)
class TimeClaim(Claim):
    """That a method takes less time than each of its rivals, summed over a table."""

    def ruling(self, comparison: Scoreboard) -> Ruling:
        ratios = {
            pairs[0][1].entry.title: _seconds(a for a, _ in pairs) / _seconds(b for _, b in pairs)
            for pairs in self._pairs(comparison)
        }
        if not ratios:
            return Ruling(self.text, "open", NOT_TESTED)
        rival = max(ratios, key=ratios.__getitem__)
        evidence = (
            f"It takes {ratios[rival]:.0%} of the time of the quickest that we ran, {rival}. Times "
            "have no interval."
        )
        return Ruling(self.text, "better" if ratios[rival] < 1 else "worse", evidence)


def _seconds(rows: Iterable[Row]) -> float:
    return sum(r.measured.train_seconds + r.measured.augment_seconds for r in rows if r.measured)
