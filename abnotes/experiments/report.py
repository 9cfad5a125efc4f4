"""The report on an experiment: a row for each metric and arm. ``decision`` judges it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal

from abnotes import _text
from abnotes._text import Notes
from abnotes.comparisons.interaction import Segment
from abnotes.comparisons.tables import SampleRatioResult
from abnotes.experiments import wording
from abnotes.experiments._data import names
from abnotes.experiments.decision import Verdict, decide
from abnotes.experiments.parts import Segments
from abnotes.values.results import Posterior, Result

__all__ = ["Report", "Row"]


@dataclass(frozen=True, repr=False, kw_only=True)
class Row(Result):
    """One arm against the control on one metric: a ``Result``, and a little more.

    If there was not enough data to test, the numbers are None and ``notes`` says why.

    Attributes
    ----------
    metric, arm, higher_is_better
        Which comparison this is, and which way is good.
    values, is_rate, q
        The metric in this arm and in the control, after any adjustment; whether it is a ``Rate``;
        and which quantile it is, if any.
    margin
        The relative harm that this guardrail may do, if one was given.
    variance_removed
        The share of the variance that a covariate took out, or None without one.
    adjusted_pvalue
        For the primary metric, the p-value after the report's correction for its number of arms.
        A guardrail's is its own p-value. The intervals and the posterior are not adjusted.

    Examples
    --------
    >>> totals = {"A": ab.Counts(200, 2000), "B": ab.Counts(260, 2000)}
    >>> row = ab.analyze(totals, control="A")["metric", "B"]
    >>> row.outcome, round(row.prob_better, 4)
    ('better', 0.9985)
    """

    metric: str
    arm: Any
    values: list[float]
    is_rate: bool
    q: float | None
    higher_is_better: bool
    margin: float | None
    variance_removed: float | None
    adjusted_pvalue: float | None
    _as_means: Segment | None = field(compare=False)

    @cached_property
    def posterior(self) -> Posterior | None:
        """The posterior of the effect, whose losses follow ``higher_is_better``."""
        if self._posterior is None:
            return None
        return replace(self._posterior(), higher_is_better=self.higher_is_better)

    @cached_property
    def prob_better(self) -> float | None:
        """The posterior probability that this arm is better than the control."""
        if (posterior := self.posterior) is None:
            return None
        return float(posterior.prob_greater if self.higher_is_better else posterior.cdf(0))

    @property
    def expected_loss(self) -> float | None:
        """What choosing this arm over the control is expected to lose, in the metric's units."""
        return self.posterior and self.posterior.loss_if_treatment  # type: ignore[return-value]

    @property
    def outcome(self) -> Literal["better", "worse", "unclear", "not enough data"]:
        """What the adjusted p-value and the sign of the effect say."""
        if self.adjusted_pvalue is None:
            return "not enough data"
        if self.adjusted_pvalue >= 1 - self.confidence_level:
            return "unclear"
        return "better" if (self.effect > 0) == self.higher_is_better else "worse"

    @property
    def harm(self) -> tuple[float, float]:
        """The least and the most relative harm that the interval allows; negative for a gain."""
        low, high = self.lift_ci or (end * math.inf if end else 0 for end in self.ci or (-1, 1))
        return (-high, -low) if self.higher_is_better else (low, high)

    @property
    def within_margin(self) -> bool | None:
        """Whether a harm as large as the margin is ruled out; None without a margin."""
        return None if self.margin is None else bool(self.harm[1] < self.margin)

    def _display(self) -> _text.Display:
        title = f"{self.metric}: {self.arm} against the control"
        if self.adjusted_pvalue is None:
            return title, [("outcome", self.outcome), *_text.notes(self.notes)]
        cells = wording.cells(self)
        return title, [
            ("outcome", f"{self.outcome} (p-value {cells['p']})"),
            ("P(better)", f"{cells['better']}, with an expected loss of {cells['loss']}"),
            ("test", self.method),
            *super()._display()[1],
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Report(_text.Printable, Mapping[tuple[str, Any], Row]):
    """The result of ``analyze``. ``report[metric, arm]`` is a ``Row``.

    The first metric is primary and the others are guardrails. Each arm is judged on its own:

    - It ships if it is significantly better on the primary metric, after a correction for the
      number of arms, and passes every guardrail. A guardrail with a margin passes if a harm that
      large is ruled out. One without passes unless it is significantly worse, with no correction,
      so each such guardrail stops one good arm in 40 by chance.
    - The verdict is "keep" if every arm is significantly worse on the primary metric, or on a
      guardrail after a correction for their number (and beyond its margin, if it has one).
    - It is "untrusted" after a sample ratio mismatch, an undeclared change of split or too many
      crossovers, or if the primary metric is ``biased``.
    - Otherwise it is "inconclusive".

    Attributes
    ----------
    rows
        Every ``Row``, by metric and then by arm.
    control, sizes
        The control's name, and the number of units in each arm.
    sample_ratio
        The check of those sizes against the planned split. A mismatch withholds the verdict.
    confidence_level, correction
        As passed to ``analyze``.
    biased
        The metrics whose omitted values depend on the arm (p < 0.001).
    notes
        What the checks on the data found, warnings first, and what was done about it.
    by
        The ``Segments`` of each column in ``by=``. They never change the verdict.
    daily, cumulative
        With ``time=``, a report for each date: on the units that entered that day, or by then.
    part
        Which segment or day this report is about. Such a report has no verdict.
    phases, split_changed
        When each declared phase began, and the date of a change of split that was not declared.
    crossovers, unfinished
        The units left out for being in more than one arm, or because their window was open.
    crossed_evenly
        Whether ``time=`` shows that the crossovers began in all arms alike (p ≥ 0.01).
    outcomes_final
        False if units have several rows and no window, so that their outcomes may still grow.

    Examples
    --------
    >>> totals = {"A": ab.Counts(200, 2000), "B": ab.Counts(260, 2000)}
    >>> report = ab.analyze(totals, control="A")
    >>> report.verdict, report.winner
    ('ship', 'B')
    """

    rows: tuple[Row, ...]
    control: Any
    sizes: Mapping[Any, int]
    sample_ratio: SampleRatioResult
    confidence_level: float
    correction: Literal["holm"] | None
    biased: tuple[str, ...] = ()
    notes: Notes = ()
    by: Mapping[str, Segments] = field(default_factory=dict)
    daily: Mapping[date, "Report"] = field(default_factory=dict)
    cumulative: Mapping[date, "Report"] = field(default_factory=dict)
    part: str | None = None
    phases: tuple[datetime, ...] = ()
    split_changed: date | None = None
    crossovers: int = 0
    crossed_evenly: bool = False
    unfinished: int = 0
    outcomes_final: bool = True

    @cached_property
    def _by_name(self) -> dict[tuple[str, Any], Row]:
        return {(row.metric, row.arm): row for row in self.rows}

    def __getitem__(self, name: tuple[str, Any]) -> Row:
        if not (isinstance(name, tuple) and len(name) == 2):
            raise KeyError(f"{name!r} must be a metric and an arm, like {next(iter(self))!r}.")
        try:
            metric = names.find(name[0], dict.fromkeys(metric for metric, _ in self), "metric")
            arm = names.find(name[1], list(self.sizes)[1:], "treatment arm")
        except ValueError as error:
            raise KeyError(*error.args) from None
        return self._by_name[metric, arm]

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def verdict(self) -> Verdict | None:
        """The decision in a word, which is "ship", "keep", "inconclusive" or "untrusted"."""
        return decide(self)[0]

    @property
    def winner(self) -> Any:
        """The arm to ship, or None. Of several that could, it has the best primary estimate."""
        return decide(self)[1]

    @cached_property
    def decision(self) -> str:
        """The decision and its reasons, in plain words."""
        return wording.decision(self)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data, with unrounded numbers, and None where one does not apply."""
        return {
            "verdict": self.verdict,
            "winner": self.winner,
            "decision": self.decision,
            "control": self.control,
            "sizes": dict(self.sizes),
            "sample_ratio_pvalue": self.sample_ratio.pvalue,
            "confidence_level": self.confidence_level,
            "split_changed": self.split_changed and str(self.split_changed),
            "crossovers": self.crossovers,
            "unfinished": self.unfinished,
            "biased": list(self.biased),
            "notes": list(self.notes),
            "rows": [_record(row) for row in self.rows],
            "by": {name: _segment_records(segments) for name, segments in self.by.items()},
            "daily": {str(day): part.to_dict() for day, part in self.daily.items()},
            "cumulative": {str(day): part.to_dict() for day, part in self.cumulative.items()},
        }

    def to_pandas(self) -> Any:
        """The rows of ``to_dict`` as a pandas dataframe. It needs pandas installed."""
        import pandas as pd

        return pd.DataFrame(map(_record, self.rows))

    def _display(self) -> _text.Display:
        notes = _text.notes(wording.checks(self) + wording.segments(self) + wording.methods(self))
        rows = [("decision", self.decision), ("units", wording.split(self)), *notes]
        return f"{self.part or 'Experiment report'}, against {self.control}", rows

    def _grid(self) -> list[list[str]]:
        return wording.table(self)


def _segment_records(segments: Segments) -> dict[str, Any]:
    tests = segments.pvalue.items()
    return {
        "tests": [{"metric": metric, "arm": arm, "pvalue": p} for (metric, arm), p in tests],
        "levels": [{"level": level, **part.to_dict()} for level, part in segments.items()],
    }


def _record(row: Row) -> dict[str, Any]:
    credible = row.posterior and row.posterior.interval(row.confidence_level)
    groups: dict[tuple[str, ...], Any] = {
        ("value", "control_value"): row.values,
        ("effect", "standard_error"): (row.effect, row.standard_error),
        ("ci_low", "ci_high"): row.ci,
        ("lift", "lift_low", "lift_high"): (row.lift, *(row.lift_ci or ())),
        ("pvalue", "adjusted_pvalue"): (row.pvalue, row.adjusted_pvalue),
        ("prob_better", "expected_loss"): (row.prob_better, row.expected_loss),
        ("credible_low", "credible_high"): credible,
    }
    numbers = {
        name: None if value is None else float(value)
        for labels, values in groups.items()
        for name, value in zip_longest(labels, values or ())
    }
    sizes = {"n": row.sizes[0], "control_n": row.sizes[1]}
    return {"metric": row.metric, "arm": row.arm, **sizes, **numbers, "outcome": row.outcome}
