"""The report on an experiment: a row for each metric and arm, and the decision they lead to."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal, TypeAlias

from abnotes import _text
from abnotes._text import Notes
from abnotes.comparisons.allocation import SampleRatioResult
from abnotes.experiments import audit
from abnotes.experiments._data import _names
from abnotes.values.posteriors import Posterior
from abnotes.values.results import Result
from abnotes.values.samples import Counts

__all__ = ["Report", "Row"]

Verdict: TypeAlias = Literal["ship", "keep", "inconclusive", "untrusted"]

ONE_LOOK = (
    "This assumes one look, planned in advance. To watch an experiment as it runs, "
    "use abnotes.monitor."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class Row(Result):
    """One arm against the control on one metric: a ``Result``, and a little more.

    If there was not enough data to test, the numbers are None and ``notes`` says why.

    Attributes
    ----------
    metric, arm, higher_is_better
        Which comparison this is, and which way is good.
    adjusted_pvalue
        The p-value after the report's correction for its number of rows. The intervals and the
        posterior are not adjusted.

    Examples
    --------
    >>> totals = {"A": ab.Counts(200, 2000), "B": ab.Counts(260, 2000)}
    >>> row = ab.analyze(totals, control="A")["metric", "B"]
    >>> row.outcome, round(row.prob_better, 4)
    ('better', 0.9985)
    """

    metric: str
    arm: Any
    higher_is_better: bool
    adjusted_pvalue: float | None

    @cached_property
    def posterior(self) -> Posterior | None:
        """The posterior of the effect, whose losses follow ``higher_is_better``."""
        if self._posterior is None:
            return None
        return replace(self._posterior(), higher_is_better=self.higher_is_better)

    @cached_property
    def prob_better(self) -> float | None:
        """The posterior probability that this arm is better than the control."""
        if self.posterior is None:
            return None
        return float(
            self.posterior.prob_greater if self.higher_is_better else self.posterior.cdf(0)
        )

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
    def _values(self) -> list[float]:
        """The metric in this arm and in the control, after any adjustment."""
        arms = self.treatment, self.control
        return [arm.rate if isinstance(arm, Counts) else arm.mean for arm in arms if arm]

    @cached_property
    def _cells(self) -> dict[str, str]:
        """The row's numbers as text, for the tables that show them."""
        if self.adjusted_pvalue is None or self.ci is None:
            return {"interval": self.outcome}
        effect, low, high, loss, *values = self._rounded(
            self.effect, *self.ci, self.expected_loss or 0, *self._values
        )
        cells = {
            "value": values[0],
            "control": values[1],
            "effect": effect,
            "interval": f"{low} to {high}",
            "p": _text.pvalue(self.adjusted_pvalue),
            "better": _text.probability(self.prob_better or 0, equals=""),
            "loss": loss,
            "worst": low if self.higher_is_better else high,
        }
        if self._lift_and_ends:
            lift, low, high = _text.percents(*self._lift_and_ends)
            cells |= {"lift": lift, "lift interval": f"{low} to {high}"}
            cells["worst"] = low if self.higher_is_better else high
        return cells

    @property
    def _possible_harm(self) -> float:
        """The largest relative harm in the interval: negative if none, infinite without a lift."""
        if self.ci is None:
            return -math.inf
        low, high = self.lift_ci or self.ci
        harm = -low if self.higher_is_better else high
        return math.inf if harm > 0 and self.lift is None else float(harm)

    def _change(self) -> str:
        """The effect with its interval, for a sentence: as a lift if there is one."""
        cells = self._cells
        if "lift" in cells:
            return f"{cells['lift']} ({cells['lift interval']})"
        return f"{cells['effect']} ({cells['interval']})"

    def _display(self) -> _text.Display:
        title = f"{self.metric}: {self.arm} against the control"
        if self.adjusted_pvalue is None:
            return title, [("outcome", self.outcome), *_text.notes(self.notes)]
        cells = self._cells
        return title, [
            ("outcome", f"{self.outcome} (adjusted p-value {cells['p']})"),
            ("P(better)", f"{cells['better']}, with an expected loss of {cells['loss']}"),
            ("test", self.method),
            *super()._display()[1],
        ]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Report(_text.Printable, Mapping[tuple[str, Any], Row]):
    """The result of ``analyze``. ``report[metric, arm]`` is a ``Row``.

    The first metric is primary and the others are guardrails. An arm can ship if it is
    significantly better on the primary metric and significantly worse on none.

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
    notes
        What the checks on the data found, and what was done about it.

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
    notes: Notes

    @cached_property
    def _by_name(self) -> dict[tuple[str, Any], Row]:
        return {(row.metric, row.arm): row for row in self.rows}

    def __getitem__(self, name: tuple[str, Any]) -> Row:
        if not (isinstance(name, tuple) and len(name) == 2):
            raise KeyError(f"{name!r} must be a metric and an arm, like {next(iter(self))!r}.")
        try:
            metric = _names.find(name[0], dict.fromkeys(metric for metric, _ in self), "metric")
            arm = _names.find(name[1], list(self.sizes)[1:], "treatment arm")
        except ValueError as error:
            raise KeyError(*error.args) from None
        return self._by_name[metric, arm]

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _primary(self) -> list[Row]:
        """The primary metric's rows, the best estimate first."""
        rows = [row for row in self.rows if row.metric == self.rows[0].metric]
        return sorted(rows, key=lambda row: (row.effect or 0) * (-1 if row.higher_is_better else 1))

    def _rows_of(self, arm: Any, outcome: str) -> list[Row]:
        return [row for row in self.rows if row.arm == arm and row.outcome == outcome]

    @cached_property
    def _open(self) -> list[Row]:
        """The primary rows of the arms that no metric shows to be worse."""
        return [row for row in self._primary if not self._rows_of(row.arm, "worse")]

    @cached_property
    def _better(self) -> list[Row]:
        """Those of ``_open`` that beat the control."""
        return [row for row in self._open if row.outcome == "better"]

    @property
    def verdict(self) -> Verdict:
        """The decision in a word, which is "ship", "keep", "inconclusive" or "untrusted"."""
        if self.sample_ratio.mismatch:
            return "untrusted"
        if self._better:
            return "ship"
        return "inconclusive" if self._open else "keep"

    @property
    def winner(self) -> Any:
        """The arm to ship, or None. Of several that could, it has the best primary estimate."""
        return self._better[0].arm if self.verdict == "ship" else None

    @cached_property
    def decision(self) -> str:
        """The decision and its reasons, in plain words."""
        write: dict[Verdict, Callable[[], Iterator[str]]] = {
            "untrusted": self._distrust,
            "ship": self._ship,
            "inconclusive": self._doubts,
            "keep": lambda: iter([f"Keep the control, {self.control}."]),
        }
        return " ".join([*write[self.verdict](), *self._harms()])

    def _distrust(self) -> Iterator[str]:
        yield "Do not trust this experiment."
        yield "The arms' sizes do not fit the planned split (a sample ratio mismatch),"
        yield "so units were lost or misassigned. Find out why before reading any metric."
        yield "If the split was meant to be unequal, pass it as split=."

    def _ship(self) -> Iterator[str]:
        best, *others = self._better
        name = best.arm if isinstance(best.arm, str) else f"arm {best.arm}"
        yield f"Ship {name}. It is better on {best.metric}: {best._change()}."
        yield from self._guardrails(best)
        if others:
            names = ", ".join(str(row.arm) for row in others)
            yield f"{names} also beat the control; the arms were not tested against each other."

    def _guardrails(self, winner: Row) -> Iterator[str]:
        """A small or noisy experiment passes any guardrail, so say what harm could be hiding."""
        rows = [row for row in self.rows if row.arm == winner.arm and row is not winner]
        untested = [row.metric for row in rows if row.pvalue is None]
        worst_first = sorted(rows, key=lambda row: -row._possible_harm)
        harms = [f"{r._cells['worst']} on {r.metric}" for r in worst_first if r._possible_harm > 0]
        if harms:
            possible = " or ".join(harms[:3])
            yield f"Its guardrails show no clear harm, but do not rule out {possible}."
        elif len(rows) > len(untested):
            yield "Its guardrails show no harm."
        if untested:
            yield f"There was not enough data to check {', '.join(untested)}."

    def _doubts(self) -> Iterator[str]:
        yield "Inconclusive."
        for row in self._open[:3]:
            if row.adjusted_pvalue is None:
                yield f"{row.arm} has not enough data on {row.metric}."
                continue
            cells = row._cells
            span = cells.get("lift interval", cells["interval"])
            yield f"For {row.arm}, changes in {row.metric} from {span} are not ruled out."
            if row.pvalue < 1 - self.confidence_level:
                yield f"It passes alone, but not as one of {len(self.rows)} comparisons."
            elif row.ci and not row.ci[0] <= 0 <= row.ci[1]:
                yield "With so few, that range is rough; the exact test also allows no change."
        if len(self._open) > 3:
            yield f"The table has the other {len(self._open) - 3}."

    def _harms(self) -> Iterator[str]:
        if self.verdict == "untrusted":
            return
        harms = [row for row in self.rows if row.outcome == "worse"]
        for row in harms[:5]:
            primary = self._by_name[self.rows[0].metric, row.arm]
            but = f"better on {primary.metric} but " if primary.outcome == "better" else ""
            yield f"{row.arm} is {but}worse on {row.metric}: {row._change()}."
        if len(harms) > 5:
            yield f"The table has {len(harms) - 5} more that are worse."

    def to_pandas(self) -> Any:
        """The rows as a pandas dataframe of unrounded numbers. It needs pandas installed."""
        import pandas as pd

        def record(row: Row) -> dict[str, Any]:
            pairs: dict[tuple[str, ...], Any] = {
                ("n", "control_n"): row.sizes,
                ("value", "control_value"): row._values,
                ("effect", "standard_error"): (row.effect, row.standard_error),
                ("ci_low", "ci_high"): row.ci,
                ("lift", "lift_low", "lift_high"): row._lift_and_ends,
                ("pvalue", "adjusted_pvalue"): (row.pvalue, row.adjusted_pvalue),
                ("prob_better", "expected_loss"): (row.prob_better, row.expected_loss),
                ("credible_low", "credible_high"): row.posterior
                and row.posterior.interval(self.confidence_level),
            }
            numbers = {
                name: x
                for names, values in pairs.items()
                for name, x in zip_longest(names, values or ())
            }
            return {"metric": row.metric, "arm": row.arm, **numbers, "outcome": row.outcome}

        return pd.DataFrame(map(record, self.rows))

    def _checks(self) -> _text.Rows:
        """What the reader should know about the data, as labelled lines."""
        sizes = audit.by_arm(self.sizes)
        equal = len(set(self.sample_ratio.expected.values())) == 1
        plan = "an equal split" if equal else "the planned split"
        fit = "a mismatch with" if self.sample_ratio.mismatch else "in line with"
        split = f"{sizes}: {fit} {plan} (p-value {_text.pvalue(self.sample_ratio.pvalue)})"
        untested = tuple(
            f"{row.metric}, {row.arm}: {row.notes[0]}" for row in self.rows if row.pvalue is None
        )
        return [("units", split), *_text.notes(self.notes + untested)]

    def _display(self) -> _text.Display:
        rows = [("decision", self.decision), *self._checks(), ("note", ONE_LOOK)]
        return f"Experiment report, against {self.control}", rows

    def _grid(self) -> list[list[str]]:
        columns = {
            "effect": "effect",
            "interval": f"{_text.level(self.confidence_level)} interval",
            "lift": "lift",
            "p": "p (Holm)" if self.correction else "p-value",
            "better": "P(better)",
            "loss": "exp. loss",
        }
        grid = [["", *columns.values()]]
        for row in self.rows:
            cells = row._cells
            grid.append([f"{row.metric}, {row.arm}", *(cells.get(name, "") for name in columns)])
        return grid
