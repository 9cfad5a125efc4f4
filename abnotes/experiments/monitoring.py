"""Watching an experiment as it runs, without raising the rate of false winners."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from abnotes import _checks, _columns, _text
from abnotes._numeric import Array
from abnotes._text import Notes
from abnotes.comparisons import _score
from abnotes.comparisons.cautious import cautious_reach, cautious_z
from abnotes.experiments import _bounds
from abnotes.values.samples import Counts, Summary, as_rates, as_summary

__all__ = ["MonitorResult", "monitor"]

Boundary: TypeAlias = Literal["anytime", "group_sequential"]

_TITLES = {"anytime": "Anytime-valid monitor", "group_sequential": "Group-sequential monitor"}
_LOOKS_SHOWN = 8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class MonitorResult(_text.Printable):
    """The result of ``monitor``. The arrays have one element for each look.

    Attributes
    ----------
    stopped_at
        The index of the first look whose interval excludes zero, or None.
    winner
        "treatment" or "control" as of that look, or None.
    sizes, progress
        The two arms' sizes, and their total as a share of the plan.
    effect, ci
        Treatment minus control, and the (low, high) limits, which hold at all looks at once.
        That promise covers all experiments together. Among winners alone, the estimate tends to
        exaggerate and the interval misses more often.
    statistic, bound
        The z statistic, and the size it must exceed. The bound is infinite at a look with no say.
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
    sizes: tuple[Array, Array]
    progress: Array
    effect: Array
    ci: tuple[Array, Array]
    statistic: Array
    bound: Array
    notes: Notes

    @property
    def decision(self) -> str:
        """What to do now, in words."""
        if self.stopped_at is not None:
            done = f"{self.progress[self.stopped_at]:.0%} of the plan"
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
            effect, low, high = _text.alike(*values, precision=widths.min())
            total = f"{self.sizes[0][look] + self.sizes[1][look]:,}"
            test = [f"{self.statistic[look]:z.2f}", f"{self.bound[look]:.2f}"]
            grid.append([str(look), total, effect, f"{low} to {high}", *test])
        return grid


def monitor(
    treatment: Iterable[Summary | Counts] | Summary | Counts,
    control: Iterable[Summary | Counts] | Summary | Counts,
    *,
    planned_n: int | tuple[int, int],
    method: Boundary = "anytime",
    confidence_level: float = 0.95,
    higher_is_better: bool = True,
) -> MonitorResult:
    """Decide, look by look, whether an experiment has a winner.

    If the arms do not differ, a winner is named at most 5% of the time, however often you look.
    Both Welch's statistic and the pooled one must cross the boundary, each read through a t
    distribution with three quarters of its degrees of freedom. That keeps the promise with small
    samples, rare conversions, skewed revenue and unequal arms, where Welch's alone does not. Each
    unit must be counted once, with its final outcome.

    Parameters
    ----------
    treatment, control
        The *cumulative* ``Summary`` or ``Counts`` at every look so far, oldest first.
        ``itertools.accumulate`` builds these from daily ones. Looks that shrink are refused, and
        one that repeats the last changes nothing. The means must be cumulative too: daily means
        beside cumulative sizes give false winners, and usually cannot be detected.
    planned_n
        The planned size of each arm, or the pair (treatment, control). Fix it before you start.
    method
        "anytime" is a confidence sequence. It is tightest at ``planned_n`` and stays valid beyond.
        "group_sequential" spends the error rate as Lan and DeMets's version of O'Brien–Fleming
        does, and keeps far more power at the end. Its last look is the first to reach the plan,
        and the times of its looks must not depend on the results.
    confidence_level
        The probability that all the intervals hold together.
    higher_is_better
        False if the lower arm wins. It does not change the sign of the effect.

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
    level = _checks.decision_level(confidence_level)
    plan = _checks.per_arm("planned_n", planned_n)
    arms = _stack(treatment, "treatment"), _stack(control, "control")
    if type(arms[0]) is not type(arms[1]):
        raise TypeError("treatment and control must both be Counts or both be Summary.")
    first, second = map(as_summary, arms)
    if first.n.size != second.n.size:
        raise ValueError(f"treatment has {first.n.size} looks and control has {second.n.size}.")
    repeats = _repeats(first, second)

    progress = (first.n + second.n) / sum(plan)
    bound = boundary(method, first.n, second.n, plan, 1 - level)
    notes = _notes(method, repeats, progress, bound) + _doubts(first, second)
    effect, z = first.mean - second.mean, cautious_z(first, second)
    reach = cautious_reach(first, second, bound)
    ci = effect - reach, effect + reach
    if rates := [arm for arm in arms if isinstance(arm, Counts)] or as_rates(first, second):
        ci = _for_rates(rates[0], rates[1], bound, *ci)
    crossed = np.flatnonzero(np.abs(z) > bound)
    stopped_at = int(crossed[0]) if crossed.size else None
    leads = stopped_at is not None and (effect[stopped_at] > 0) == higher_is_better
    return MonitorResult(
        method=method,
        confidence_level=level,
        stopped_at=stopped_at,
        winner=None if stopped_at is None else "treatment" if leads else "control",
        sizes=(first.n, second.n),
        progress=progress,
        effect=effect,
        ci=ci,
        statistic=z,
        bound=bound,
        notes=notes,
    )


def boundary(method: Boundary, n1: Array, n2: Array, plan: tuple[int, int], alpha: float) -> Array:
    """The size that z must exceed at each look."""
    information = (1 / plan[0] + 1 / plan[1]) / (1 / n1 + 1 / n2)
    if method == "anytime":
        return _bounds.anytime(information, alpha)
    progress = (n1 + n2) / sum(plan)
    return np.array(
        _bounds.group_sequential(tuple(information.tolist()), tuple(progress.tolist()), alpha)
    )


def _for_rates(
    first: Counts, second: Counts, bound: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """Intervals for rates, kept in range and stretched to hold the score interval.

    A rate's variance grows with the rate, so an arm that has shown few successes could be doing
    far better than its own variance suggests. A limit that excludes zero is left as it is.
    """
    lowest, highest = _score.difference_limits(first, second, np.minimum(bound, 40))
    low = np.where(low <= 0, np.minimum(low, lowest), low)
    high = np.where(high >= 0, np.maximum(high, highest), high)
    return np.maximum(low, -1), np.minimum(high, 1)


def _stack(looks: Any, name: str) -> Summary | Counts:
    """One arm's looks as a single batch, checked to be cumulative."""
    if isinstance(looks, Summary | Counts):
        kind, columns = type(looks), np.broadcast_arrays(*map(np.atleast_1d, vars(looks).values()))
    else:
        looks = list(looks) if isinstance(looks, Iterable) else [looks]
        _columns.require_size(name, len(looks), 1, "look")
        kind = type(looks[0])
        if kind not in (Summary, Counts) or any(type(look) is not kind for look in looks):
            raise TypeError(f"{name} must hold a cumulative Summary for each look, or Counts.")
        columns = tuple(map(np.array, zip(*(vars(look).values() for look in looks), strict=True)))
    if columns[0].ndim != 1:
        raise ValueError(f"{name} has shape {columns[0].shape}; pass one experiment at a time.")
    arm = kind(*columns)
    if isinstance(arm, Counts):
        totals = {"trials": arm.trials, "successes": arm.successes, "failures": arm.failures}
    else:
        totals = {"n": arm.n}
    for label, total in totals.items():
        if (falls := np.flatnonzero(np.diff(total) < 0)).size:
            look = falls[0] + 1
            raise ValueError(
                f"{name}'s {label} fell from {total[look - 1]:,} to {total[look]:,} at look "
                f"{look}. Looks must be cumulative, oldest first, and count only units whose "
                "outcome is final; itertools.accumulate merges daily totals."
            )
    return arm


def _repeats(first: Summary, second: Summary) -> Array:
    """The looks that add no data. Raises if such a look changes the results."""
    repeats = np.flatnonzero(np.diff(first.n + second.n) == 0) + 1
    for values in (first.mean, second.mean):
        moved = ~np.isclose(values[repeats], values[repeats - 1], rtol=1e-9, atol=0)
        if moved.any():
            raise ValueError(
                f"look {repeats[moved][0]} has the sizes of the look before, but other results. "
                "Looks must be cumulative; itertools.accumulate merges daily totals."
            )
    return repeats


def _doubts(*arms: Summary) -> Notes:
    """Warn if no new units could have turned one look's mean and spread into the next one's."""
    for arm in arms:
        squares, added = arm.sd**2 * (arm.n - 1), np.maximum(np.diff(arm.n), 1)
        least = squares[:-1] + np.diff(arm.mean) ** 2 * arm.n[:-1] * (arm.n[1:] / added)
        if (impossible := np.flatnonzero(squares[1:] < 0.9 * least)).size:
            return (
                f"Warning: look {impossible[0] + 1} cannot be the look before plus new units, so "
                "the promised error rate may not hold. If these are daily totals, merge them with "
                "itertools.accumulate. If outcomes keep changing, count each unit only once its "
                "outcome is final.",
            )
    return ()


def _notes(method: Boundary, repeats: Array, progress: Array, bound: Array) -> Notes:
    notes = []
    if repeats.size:
        notes.append(f"{_text.plural(repeats.size, 'look')} added no data, and changed nothing.")
    if method == "group_sequential":
        after = max(int(np.count_nonzero(progress >= 1)) - 1, 0)
        skipped = np.setdiff1d(np.flatnonzero(np.isinf(bound[: bound.size - after])), repeats)
        if skipped.size:
            notes.append(
                f"{_text.plural(skipped.size, 'look')} added too little data to have a say."
            )
        if after:
            notes.append(
                f"The plan was complete at look {bound.size - after - 1}, which spent the last "
                f"of the error rate, so {_text.plural(after, 'later look')} had no say. To run "
                "open-ended, choose method='anytime' from the start."
            )
    return tuple(notes)
