"""Watching an experiment as it runs, without raising the rate of false winners."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from scipy import special

from abnotes import _checks, _columns, _tails, _text
from abnotes._numeric import Array, take
from abnotes._text import Notes
from abnotes.comparisons import default
from abnotes.comparisons.tables import MISMATCH
from abnotes.experiments._bounds import FEWEST, Boundary, boundary
from abnotes.experiments.report import Report
from abnotes.values.samples import Counts, Summary, as_summary, known, stacked

__all__ = ["MonitorResult", "monitor"]

_TITLES = {"anytime": "Anytime-valid monitor", "group_sequential": "Group-sequential monitor"}
_LOOKS_SHOWN = 8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MonitorResult(_text.Printable):
    """The result of ``monitor``. The arrays have one element for each look.

    Attributes
    ----------
    stopped_at
        The index of the first look whose interval excludes zero. It is None if there is no such
        look, or if the looks cannot be trusted.
    winner
        "treatment" or "control" as of that look, or None.
    mismatch_at, impossible_at
        The first look whose sizes do not fit the planned split, and the first that cannot be the
        look before plus new units, or None. Either withholds the winner.
    sizes, progress
        The two arms' sizes, and their total as a share of the plan.
    effect, ci
        Treatment minus control, and the (low, high) limits, which hold at all looks at once.
        That promise covers all experiments together. Among winners alone, the estimate tends to
        exaggerate and the interval misses more often.
    statistic, bound
        The z that has the single test's p-value, and the size that it must exceed. The bound is
        infinite at a look with no say.
    days, distrust
        For a report: each look's last day of entry, and why the report is untrusted, if it is.
    method, confidence_level, notes
        As passed to ``monitor``, and what became of any unusual looks.

    Examples
    --------
    >>> new = [ab.Counts(130 * day, 1000 * day) for day in (1, 2, 3, 4, 5)]
    >>> old = [ab.Counts(100 * day, 1000 * day) for day in (1, 2, 3, 4, 5)]
    >>> result = ab.monitor(new, old, planned_n=5000, method="group_sequential")
    >>> result.bound.round(3)
    array([4.877, 3.357, 2.68 , 2.29 , 2.031])
    """

    method: Boundary
    confidence_level: float
    stopped_at: int | None
    winner: Literal["treatment", "control"] | None
    mismatch_at: int | None = None
    impossible_at: int | None = None
    sizes: tuple[Array, Array]
    progress: Array
    effect: Array
    ci: tuple[Array, Array]
    statistic: Array
    bound: Array
    notes: Notes
    days: tuple[date, ...] = ()
    distrust: str | None = None

    @property
    def decision(self) -> str:
        """What to do now, in words."""
        if self.distrust:
            return self.distrust
        if self.mismatch_at is not None:
            sizes = " and ".join(f"{size[self.mismatch_at]:,}" for size in self.sizes)
            return (
                f"Do not trust this experiment. At look {self.mismatch_at} the arms have {sizes} "
                "units, which does not fit the planned split (a sample ratio mismatch). Find out "
                "why, and check that planned_n gives the split as (treatment, control). If the "
                "split changed, monitor only the units that came after the change."
            )
        if self.impossible_at is not None:
            return (
                f"Do not trust this experiment. Look {self.impossible_at} cannot be the look "
                "before plus new units. If these are daily totals, pass cumulative=False. If "
                "they are rounded, pass all their digits. If outcomes keep changing, count each "
                "unit only once its outcome is final."
            )
        if self.stopped_at is not None:
            done = f"{self.progress[self.stopped_at]:.0%} of the plan"
            done += f", entered by {self.days[self.stopped_at]}" if self.days else ""
            return f"Stop at look {self.stopped_at} ({done}): the {self.winner} wins."
        if self.progress[-1] < 1:
            return f"Continue: no winner yet, at {min(self.progress[-1], 0.99):.0%} of the plan."
        if self.method == "anytime":
            return "No winner at the planned size. You may stop, or go on looking."
        return "Stop: the plan is complete, and there is no winner."

    def _display(self) -> _text.Display:
        looks = f"{self.effect.size:,}, counted from 0"
        rows = [("looks", looks), ("decision", self.decision), *_text.notes(self.notes)]
        return _TITLES[self.method], rows

    def _grid(self) -> list[list[str]]:
        end = self.effect.size if self.stopped_at is None else self.stopped_at + 1
        widths = (self.ci[1] - self.ci[0])[:end]
        interval = f"{_text.level(self.confidence_level)} interval"
        grid = [["look", "users", "effect", interval, "z", "bound"]]
        for look in range(max(end - _LOOKS_SHOWN, 0), end):
            values = (column[look] for column in (self.effect, *self.ci))
            effect, low, high = _text.to_precision(*values, precision=widths.min())
            total = f"{self.sizes[0][look] + self.sizes[1][look]:,}"
            test = [f"{self.statistic[look]:z.2f}", f"{self.bound[look]:.2f}"]
            grid.append([str(look), total, effect, f"{low} to {high}", *test])
        return grid


def monitor(
    treatment: Report | Iterable[Summary | Counts] | Summary | Counts,
    control: Iterable[Summary | Counts] | Summary | Counts | None = None,
    *,
    planned_n: int | tuple[int, int],
    method: Boundary = "anytime",
    confidence_level: float | None = None,
    higher_is_better: bool = True,
    cumulative: bool = True,
    metric: str | None = None,
    arm: Any = None,
) -> MonitorResult:
    """Decide, look by look, whether an experiment has a winner.

    If the arms do not differ, a winner is named about 5% of the time at most, however often you
    look. Each look runs the test that ``analyze`` would, and holds its z against a boundary. A
    look before the last has no say until both arms have 10 units. Each unit must be counted
    once, with its final outcome.

    The split is checked at every look, with at most 0.1% false alarms over all of them. After a
    mismatch at any look, or a look that cannot be cumulative, no winner is named.

    Parameters
    ----------
    treatment, control
        The ``Summary`` or ``Counts`` at every look so far, oldest first. Or a ``Report`` alone,
        made with ``time=``, which gives a look for each day of entry. Its own split, phases and
        checks then apply, afresh at each call, so that over four weeks of daily calls about 1% of
        sound experiments are distrusted once. Units with several rows need its ``window=``.
    planned_n
        The planned size of each arm, or the pair (treatment, control), which also gives the
        planned split. Fix it before you start. ``sample_size(monitor=...)`` finds it: at the size
        planned for one look with 80% power, the default monitor has only about 50%.
    method
        "anytime" is a confidence sequence. It is tightest at ``planned_n`` and stays valid beyond.
        "group_sequential" spends the error rate as Lan and DeMets's version of O'Brien–Fleming
        does, and keeps far more power at the end. Its last look is the first to reach the plan,
        and the times of its looks must not depend on the results. It counts a report's days as the
        only looks, so call it at most once a day.
    confidence_level
        The probability that all the intervals hold together: 0.95, or the report's.
    higher_is_better
        False if the lower arm wins. It does not change the sign of the effect.
    cumulative
        True if each look holds all the units so far. Looks that shrink are then refused, and one
        that repeats the last changes nothing. False if each holds only its new units, as daily
        totals do. Prefer that to adding up by hand: daily means beside cumulative sizes give
        false winners, and look just like an effect that varies by day.
    metric, arm
        What to watch in a report: by default its primary metric and its only treatment. With
        several treatments the error rate is shared among them. Guardrails are not watched.

    Examples
    --------
    >>> new = [ab.Counts(118, 1000), ab.Counts(251, 2000), ab.Counts(392, 3000)]
    >>> old = [ab.Counts(104, 1000), ab.Counts(199, 2000), ab.Counts(301, 3000)]
    >>> ab.monitor(new, old, planned_n=5000)
    Anytime-valid monitor
      looks     3, counted from 0
      decision  Stop at look 2 (60% of the plan): the treatment wins.
    <BLANKLINE>
      look  users  effect       95% interval     z  bound
      0     2,000  0.0140  -0.0335 to 0.0618  1.00   3.35
      1     4,000  0.0260  -0.0052 to 0.0574  2.60   3.12
      2     6,000  0.0303   0.0051 to 0.0557  3.68   3.06
    """
    _checks.choice("method", method, list(_TITLES))
    _checks.flag("higher_is_better", higher_is_better)
    _checks.flag("cumulative", cumulative)
    plan = _checks.per_arm("planned_n", planned_n)
    if isinstance(treatment, Report):
        if control is not None or not (cumulative and higher_is_better):
            raise TypeError("A report knows its control, its days and which way is better.")
        return _from_report(treatment, metric, arm, plan, method, confidence_level)
    if control is None or metric is not None or arm is not None:
        raise TypeError("Pass the looks of treatment and of control, or a report with its options.")
    level = _checks.decision_level(0.95 if confidence_level is None else confidence_level)
    arms = _stack(treatment, "treatment", cumulative), _stack(control, "control", cumulative)
    if type(arms[0]) is not type(arms[1]):
        raise TypeError("treatment and control must both be Counts or both be Summary.")
    first, second = map(as_summary, arms)
    if first.n.size != second.n.size:
        raise ValueError(f"treatment has {first.n.size} looks and control has {second.n.size}.")
    _refuse_changed_repeats(first, second)

    result = _watch(arms, (first.n, second.n), plan, method, level, higher_is_better)
    crossed = np.abs(result.statistic) > result.bound
    mismatch_at = _first(_mismatched(first.n, second.n, plan, crossed))
    impossible_at = _first(_impossible(first) | _impossible(second))
    return _vetoed(result, mismatch_at=mismatch_at, impossible_at=impossible_at)


def _from_report(
    report: Report, metric: Any, arm: Any, plan: tuple[int, int], method: Boundary, level: Any
) -> MonitorResult:
    """Watch one row of a report, as it stood after each day of entry."""
    treatments = list(report.sizes)[1:]
    if arm is None and len(treatments) > 1:
        raise ValueError(f"The report has the treatments {treatments}; choose one with arm=.")
    metric = report.rows[0].metric if metric is None else metric
    row = report[metric, treatments[0] if arm is None else arm]
    if row.q is not None:
        raise ValueError(f"{row.metric} is a Quantile, which cannot be monitored; pass metric=.")
    if not report.cumulative:
        raise ValueError("The report has no days to look at; pass time= to analyze.")
    if not report.outcomes_final:
        raise ValueError(
            "Units have several rows, so their outcomes keep changing, and a treatment that merely "
            "moves them in time would win. Pass window= to analyze, such as '7d'."
        )
    days = {day: part[row.metric, row.arm] for day, part in report.cumulative.items()}
    looks = {day: look for day, look in days.items() if look.pvalue is not None}
    if not looks:
        raise ValueError(f"{row.metric} has {row.notes[0]}")
    samples: list[Any] = [x for look in looks.values() for x in (look.treatment, look.control)]
    if len(set(map(type, samples))) > 1:
        samples = list(map(as_summary, samples))
    arms = stacked(samples[::2]), stacked(samples[1::2])
    sizes = tuple(np.array([look.sizes for look in looks.values()]).T)
    level = _checks.decision_level(report.confidence_level if level is None else level)
    if report.correction and len(treatments) > 1:
        level = 1 - (1 - level) / len(treatments)
    distrust = report.decision if report.verdict == "untrusted" else None
    if row.metric in report.biased and not distrust:
        distrust = (
            f"Do not trust this. Values of {row.metric} were omitted more often in some arms."
        )
    result = _watch(arms, sizes, plan, method, level, row.higher_is_better)
    return replace(_vetoed(result, distrust=distrust), days=tuple(looks))


def _vetoed(result: MonitorResult, **faults: Any) -> MonitorResult:
    """The result with what its checks found, and with no winner if they found anything."""
    if all(fault is None for fault in faults.values()):
        return result
    return replace(result, stopped_at=None, winner=None, **faults)


def _watch(
    arms: Any, sizes: Any, plan: tuple[int, int], method: Boundary, level: float, higher: bool
) -> MonitorResult:
    """Hold each look against its bound, taking the data on trust."""
    first, second = map(as_summary, arms)
    progress = (sizes[0] + sizes[1]) / sum(plan)
    bound = boundary(method, first.n, second.n, plan, 1 - level, progress)
    z, ci = _test_each(arms[0], arms[1], bound)
    effect, stopped_at = first.mean - second.mean, _first(np.abs(z) > bound)
    notes = _notes(method, np.minimum(first.n, second.n), progress, bound)
    if default.lacks_skewness(first, second) and not np.all(default.sparse_rates(first, second)[0]):
        notes += (f"The arms are unequal. {default.NO_SKEWNESS}",)
    leads = stopped_at is not None and (effect[stopped_at] > 0) == higher
    return MonitorResult(
        method=method,
        confidence_level=level,
        stopped_at=stopped_at,
        winner=None if stopped_at is None else "treatment" if leads else "control",
        sizes=sizes,
        progress=progress,
        effect=effect,
        ci=ci,
        statistic=z,
        bound=bound,
        notes=notes,
    )


def _first(flags: Array) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def _test_each(first: Any, second: Any, bound: Array) -> tuple[Array, tuple[Array, Array]]:
    """Each look's z, and the interval of the effects whose z would be within its bound."""
    rates, means = (first, second), None
    counted, tested = np.full(bound.size, True), np.full(bound.size, False)
    if isinstance(first, Summary):
        sparse, rates = default.sparse_rates(first, second)  # type: ignore[assignment]
        means = default.with_spread(first, second)
        counted &= sparse
        tested = ~counted & (np.minimum(first.n, second.n) > 1) & (means[0].sd + means[1].sd > 0)
    z, ends = np.zeros(bound.size), np.outer([-1, 1], np.where(counted, 1, math.inf))
    for arms, looks in ((rates, counted), (means, tested)):
        if arms and looks.any():
            level = special.erf(np.minimum(bound[looks], 8) / math.sqrt(2))  # 1, beyond 8
            result = default.compare(take(arms[0], looks), take(arms[1], looks), level)
            z[looks] = _tails.normal_score(result.pvalue, result.effect)
            ends[:, looks] = np.where(np.isinf(bound[looks]), ends[:, looks], result.ci or ())
    return z, _tails.agreeing((ends[0], ends[1]), z, np.abs(z) > bound)


def _mismatched(n1: Array, n2: Array, plan: tuple[int, int], crossed: Array) -> Array:
    """The looks that fail an exact binomial test of the split.

    Two looks matter most, and get two fifths of the error rate each: the first to cross the
    boundary, and the first to reach the plan. In a sound experiment, neither is picked by its
    split. The last fifth is spread over all the looks that there may ever be.
    """
    share, progress = plan[0] / sum(plan), (n1 + n2) / sum(plan)
    reached = (np.logical_or.accumulate(x, axis=-1) for x in (crossed, progress >= 1))
    firsts = sum(np.diff(x, prepend=False) for x in reached)
    allowed = 0.4 * firsts + 0.2 * np.diff(progress / (1 + progress), prepend=0)
    tail = np.minimum(special.betainc(n1, n2 + 1, share), special.betainc(n2, n1 + 1, 1 - share))
    return 2 * tail < MISMATCH * allowed  # type: ignore[no-any-return]


def _stack(looks: Any, name: str, cumulative: bool) -> Summary | Counts:
    """One arm's looks as a single batch of running totals."""
    if isinstance(looks, Summary | Counts):
        columns = np.broadcast_arrays(*map(np.atleast_1d, known(looks)))
        if columns[0].ndim != 1:
            raise ValueError(f"{name} has shape {columns[0].shape}; pass one experiment at a time.")
        looks = map(type(looks), *columns)
    looks = list(looks) if isinstance(looks, Iterable) else [looks]
    _columns.require_size(name, len(looks), 1, "look")
    kind = type(looks[0])
    if kind not in (Summary, Counts) or any(type(look) is not kind for look in looks):
        raise TypeError(f"{name} must hold a Summary for each look, or Counts.")
    if any(np.ndim(value) for look in looks for value in known(look)):
        raise ValueError(f"{name} holds batches; pass one experiment at a time.")
    arm: Summary | Counts = stacked(looks if cumulative else list(accumulate(looks)))
    if isinstance(arm, Counts):
        totals = {"trials": arm.trials, "successes": arm.successes, "failures": arm.failures}
    else:
        totals = {"n": arm.n}
    for label, total in totals.items():
        if look := _first(np.diff(total, prepend=0) < 0):
            raise ValueError(
                f"{name}'s {label} fell from {total[look - 1]:,} to {total[look]:,} at look "
                f"{look}. Looks must be cumulative, oldest first, and count only units whose "
                "outcome is final; for daily totals, pass cumulative=False."
            )
    return arm


def _refuse_changed_repeats(first: Summary, second: Summary) -> None:
    """Raise if a look that adds no data changes the results."""
    repeats = np.flatnonzero(np.diff(first.n + second.n) == 0) + 1
    for values in (first.mean, second.mean):
        moved = ~np.isclose(values[repeats], values[repeats - 1], rtol=1e-9, atol=0)
        if moved.any():
            raise ValueError(
                f"look {repeats[moved][0]} has the sizes of the look before, but other results. "
                "Looks must be cumulative; for daily totals, pass cumulative=False."
            )


def _impossible(arm: Summary) -> Array:
    """The looks whose mean and spread no new units could have made from the look before."""
    squares, added = arm.sd**2 * (arm.n - 1), np.maximum(np.diff(arm.n), 1)
    least = squares[:-1] + np.diff(arm.mean) ** 2 * arm.n[:-1] * (arm.n[1:] / added)
    rounding = arm.n[1:] * (1e-9 * arm.mean[1:]) ** 2
    return np.append(False, squares[1:] + rounding < 0.9 * least)


def _notes(method: Boundary, smaller: Array, progress: Array, bound: Array) -> Notes:
    repeats = np.diff(progress, prepend=0) == 0
    early = (smaller < FEWEST) & (progress < 1)
    last = _first(progress >= 1) if method == "group_sequential" else None
    late = np.arange(bound.size) > (math.inf if last is None else last)
    unusual = {
        f"had under {FEWEST} in an arm, and no say": early,
        "added no data, and changed nothing": repeats,
        "added too little data to have a say": np.isinf(bound) & ~(early | repeats | late),
    }
    notes = [f"{_text.plural(x.sum(), 'look')} {fate}." for fate, x in unusual.items() if x.any()]
    if late.any():
        notes.append(
            f"The plan was complete at look {last}, which spent the last of the error rate, so "
            f"{_text.plural(late.sum(), 'later look')} had no say. To run open-ended, choose "
            "method='anytime' from the start."
        )
    return tuple(notes)
