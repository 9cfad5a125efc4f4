"""The decision rule: which arm ships, if any.

Each arm is judged on its own rows. Every guardrail must pass for it to ship, so more guardrails
can only make a false launch rarer, and correcting their p-values would merely hide real harm
(Schultzberg, Ankargren and Frånberg, 2024). Giving an arm up takes only one of them, so there the
correction is needed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from abnotes.experiments.report import Report, Row

Verdict: TypeAlias = Literal["ship", "keep", "inconclusive", "untrusted"]


def false_alarm(guardrails: int, confidence_level: float) -> float:
    """The chance that any of so many unchanged, independent guardrails looks worse."""
    return 1 - (1 - (1 - confidence_level) / 2) ** guardrails


@dataclass(frozen=True)
class Arm:
    """One arm's rows, and what they say about it."""

    primary: "Row"
    guardrails: Sequence["Row"]
    corrected: bool

    @property
    def alarms(self) -> list["Row"]:
        """The guardrails without a margin that are worse on their own."""
        return [row for row in self.guardrails if row.margin is None and row.outcome == "worse"]

    @property
    def unproven(self) -> list["Row"]:
        """The guardrails that do not rule out a harm as large as their margin."""
        return [row for row in self.guardrails if row.within_margin is False]

    @property
    def harms(self) -> list["Row"]:
        """The rows that are reason enough to give the arm up."""
        tried = sum(row.pvalue is not None for row in self.guardrails) if self.corrected else 1
        clear = [
            row
            for row in self.guardrails
            if row.outcome == "worse"
            and row.pvalue * tried < 1 - row.confidence_level
            and (row.margin is None or row.harm[0] > row.margin)
        ]
        return [self.primary, *clear] if self.primary.outcome == "worse" else clear

    @property
    def ships(self) -> bool:
        return self.primary.outcome == "better" and not self.alarms and not self.unproven


def ranked_arms(report: "Report") -> list[Arm]:
    """The arms, the best primary estimate first."""
    rows: dict[Any, list[Row]] = {}
    for row in report.rows:
        rows.setdefault(row.arm, []).append(row)
    arms = [Arm(primary, others, bool(report.correction)) for primary, *others in rows.values()]
    sign = -1 if report.rows[0].higher_is_better else 1
    return sorted(arms, key=lambda arm: sign * (arm.primary.effect or 0))


def too_many_crossovers(report: "Report") -> bool:
    """Heavy users cross most, and a small arm loses a larger share of its own than a large one.

    So does an arm whose users fall back to another. That fakes a difference, which must stay well
    inside the standard error, so the number allowed then grows only as the root of the size.
    """
    smallest, shares = min(report.sizes.values()), set(report.sample_ratio.expected.values())
    if len(shares) == 1 and len(report.phases) < 2 and report.crossed_evenly:
        return report.crossovers > 0.015 * smallest
    return report.crossovers > min(0.001 * smallest, 0.15 * math.sqrt(smallest))


def differing_segments(report: "Report") -> list[tuple[str, str, Any]]:
    """Each column, metric and arm whose lifts differ, after a correction for all those tried."""
    tests = {(by, *key): p for by, levels in report.by.items() for key, p in levels.pvalue.items()}
    tried = {test: p for test, p in tests.items() if p is not None}
    found = [test for test, p in tried.items() if p * len(tried) < 1 - report.confidence_level]
    return sorted(found, key=tried.__getitem__)


def decide(report: "Report") -> tuple[Verdict | None, Any]:
    """The verdict, and the arm to ship if there is one."""
    if report.part:
        return None, None
    bad_split = report.sample_ratio.mismatch or report.split_changed
    if bad_split or too_many_crossovers(report) or report.rows[0].metric in report.biased:
        return "untrusted", None
    arms = ranked_arms(report)
    for arm in arms:
        if arm.ships:
            return "ship", arm.primary.arm
    return "keep" if all(arm.harms for arm in arms) else "inconclusive", None
