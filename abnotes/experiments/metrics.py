"""The kinds of metric. Each names its columns, and compares two arms from their cells."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from abnotes import _checks, _tails
from abnotes._numeric import Array
from abnotes.comparisons.default import FEW, compare, sparse_rates, with_spread
from abnotes.comparisons.interaction import Segment
from abnotes.comparisons.quantiles import quantile_test
from abnotes.experiments.cells import Cells, NotEnoughDataError
from abnotes.experiments.moments import Moments
from abnotes.values.distributions import Beta, EffectPrior, check_prior
from abnotes.values.results import Result
from abnotes.values.samples import Counts, Summary, as_summary

__all__ = ["Mean", "Quantile", "Rate", "Ratio"]

Missing: TypeAlias = Literal["raise", "omit", "zero"]
Column: TypeAlias = Any  # a Narwhals expression

_MANY = 200  # units, beyond which the degrees of freedom hardly matter


class Samples(NamedTuple):
    """Two arms, ready to be compared."""

    treatment: Summary | Counts
    control: Summary | Counts
    shared_error: float = 0  # common to both means, so it cancels in the effect but not the lift
    variance_removed: float | None = None


class Compared(NamedTuple):
    """One arm against the control."""

    result: Result
    as_means: Segment | None = None  # the metric in each arm, whatever its kind
    variance_removed: float | None = None


def check_missing(policy: object) -> None:
    """Check the choice of what to do with missing outcomes."""
    _checks.choice("nan_policy", policy, ("raise", "omit", "zero"))


@dataclass(frozen=True)
class Metric:
    """What all metrics share."""

    column: str
    _: KW_ONLY
    higher_is_better: bool = True
    nan_policy: Missing | None = None
    prior: Beta | EffectPrior | None = None
    margin: float | None = None

    # What the engine must do besides adding up, for the metrics that ask for it.
    covariate: ClassVar[str | None] = None
    trials: ClassVar[str | None] = None
    cap: ClassVar[float | None] = None
    cap_quantile: ClassVar[float | None] = None
    q: ClassVar[float | None] = None

    is_rate: ClassVar[bool] = False
    estimand: ClassVar[str | None] = None  # the effect in words, if it is not the test's own

    def __post_init__(self) -> None:
        for name in self.columns:
            _checks.column_name(f"An argument of {type(self).__name__}", name)
        if len(self.columns) > len(set(self.columns)):
            raise ValueError(f"{type(self).__name__} has {self.column!r} twice; name two columns.")
        _checks.flag("higher_is_better", self.higher_is_better)
        check_missing(self.nan_policy or "raise")
        check_prior(self.prior, rates=self.is_counted)
        if self.margin is not None:
            _checks.fields(self, margin=_checks.probability)

    @property
    def outcomes(self) -> list[str]:
        """The columns without which a row has no outcome."""
        return [self.column]

    @property
    def columns(self) -> list[str]:
        """The columns that the metric reads: the moments' y, and their x if there is one."""
        return self.outcomes if self.covariate is None else [*self.outcomes, self.covariate]

    @property
    def is_counted(self) -> bool:
        """Whether the metric reduces to ``Counts``, and so needs no higher moments."""
        return False

    @property
    def rule(self) -> str:
        """What ``invalid`` enforces, in words."""
        return ""

    def invalid(self, y: Column, x: Column = None) -> Column | None:
        """Which rows the metric cannot take, if there are any such."""
        return None

    def roll_up(self, values: Column) -> Column:
        """A unit's value, from those of its rows."""
        return values.sum()

    def rolled_up_as(self) -> str | None:
        """The same in a word, where the reader could expect another."""
        return None

    def compare(self, cells: Cells, name: str, arms: tuple[Any, Any], level: float) -> Compared:
        """An arm against the control, by the test of ``t_test`` or ``proportion_test``."""
        first, second, shared_error, removed = self.samples(*cells.pair(name, *arms))
        means = as_summary(first), as_summary(second)
        if isinstance(first, Summary) and isinstance(second, Summary):
            first, second = with_spread(first, second)
            if not (first.sd or second.sd):
                raise NotEnoughDataError("the values do not vary")
        result = compare(first, second, level, self.prior, shared_error)
        if isinstance(self.prior, EffectPrior) and not result.standard_error:
            raise NotEnoughDataError("the outcomes do not vary, which the prior needs")
        notes = result.notes
        if removed is not None:
            notes += (f"CUPED on {self.covariate} removed {removed:z.0%} of the variance.",)
        result = replace(result, estimand=self.estimand or result.estimand, notes=notes)
        return Compared(result, (*means, shared_error), removed)

    def samples(self, first: Moments, second: Moments) -> Samples:
        """The two arms' means, less the part that a covariate predicts by one shared slope."""
        treatment, control = first.outcome(), second.outcome()
        sparse, rates = sparse_rates(treatment, control)
        if sparse:
            return Samples(rates[0], rates[1])
        if self.covariate is None or not (treatment.sd or control.sd):
            return Samples(treatment, control)
        both, slope = first + second, 0.0
        if first.partner().sd or second.partner().sd:
            slope = both.sums[1, 1] / both.sums[0, 2]
        adjusted = [a.combination(1, -slope, a.y - slope * (a.x - both.x)) for a in (first, second)]
        before, after = (
            sum(arm.sd**2 * (arm.n - 1) for arm in arms)
            for arms in ((treatment, control), adjusted)
        )
        shared = abs(slope) * math.sqrt(max(both.sums[0, 2], 0)) / both.n
        return Samples(adjusted[0], adjusted[1], shared, 1 - after / before)


@dataclass(frozen=True, kw_only=True)
class Rate(Metric):
    """The share of units with an outcome, from a column of 0 and 1 (or False and True).

    With ``unit=``, a unit counts as a success if any of its rows does. The options are those of
    ``Mean``, without the caps. It is compared by ``proportion_test``, and ``prior`` may be a
    ``Beta``. With a covariate or a ramp it is compared as a mean, unless an arm has under 10
    successes or failures.

    Parameters
    ----------
    trials
        For a dashboard's export, with a row for each day and arm: the column that counts the
        row's units. ``column`` then counts its successes, and every metric must have ``trials``.

    Examples
    --------
    >>> totals = {"A": ab.Counts(260, 2000), "B": ab.Counts(200, 2000)}
    >>> churn = ab.Rate("cancelled", higher_is_better=False)
    >>> ab.analyze(totals, control="A", metrics={"churn": churn}).winner
    'B'
    """

    covariate: str | None = None  # type: ignore[misc]
    trials: str | None = None  # type: ignore[misc]
    is_rate = True
    estimand = "the difference in rates"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.covariate and self.trials:
            raise ValueError("covariate= needs a row for each unit, so it cannot go with trials=.")

    @property
    def outcomes(self) -> list[str]:
        return [self.column] if self.trials is None else [self.column, self.trials]

    @property
    def rule(self) -> str:
        if self.trials:
            return (
                f"it and {self.trials!r} must be whole counts, with no more successes than trials"
            )
        return "a Rate needs 0 or 1; for counts or amounts use Mean or Ratio, or pass trials="

    @property
    def is_counted(self) -> bool:
        return self.covariate is None

    def invalid(self, y: Column, x: Column = None) -> Column:
        if self.trials:
            return (y < 0) | (y > x) | (y % 1 != 0) | (x % 1 != 0)
        return (y != 0) & (y != 1)

    def roll_up(self, values: Column) -> Column:
        return values.max()

    def samples(self, first: Moments, second: Moments) -> Samples:
        treatment, control = first.counts(), second.counts()
        fewest = min(min(arm.successes, arm.failures) for arm in (treatment, control))
        if (self.is_counted and not first.is_mix) or fewest < FEW or isinstance(self.prior, Beta):
            return Samples(treatment, control)
        samples = super().samples(first, second)
        if not self.covariate:
            return samples
        # A covariate that nearly fixes the outcome leaves the variance to the few that it misses.
        arms = map(as_summary, (samples.treatment, samples.control))
        new, old = (_with_unseen(arm, 1) if arm.sd**2 * arm.n < FEW else arm for arm in arms)
        return samples._replace(treatment=new, control=old)


@dataclass(frozen=True, kw_only=True)
class Mean(Metric):
    """The mean of a column over the units.

    Parameters
    ----------
    column
        The outcome.
    covariate
        A column measured *before* the experiment, to take out noise (CUPED). Where it is missing
        the mean of all arms stands in, unless its missingness depends on the arm.
    per_unit
        With ``unit=``, whether a unit's value is the "sum" of its rows (revenue) or their "mean"
        (latency). Its covariate must be the same in all of them, or missing in some.
    cap, cap_quantile
        The most that one unit can count for: a number, or a quantile of the values in all arms
        together. The effect is then that on the capped metric, so choose it before the experiment.
    higher_is_better
        False for a cost. It changes ``prob_better``, the losses and the decision, and never the
        sign of the effect.
    nan_policy
        What to do with this metric's missing outcomes, in place of ``analyze``'s policy.
    prior
        A prior on the effect, such as ``fit_prior``'s. It changes the posterior, not the verdict.
    margin
        For a guardrail, the relative harm that you can accept: 0.02 for 2% of the control's value.
        An arm then ships only if the lift's interval rules out a harm that large, and does so even
        if a smaller harm is significant. Without a margin, any significant harm stops it. A
        control that may be zero, as with very rare crashes, has no lift and so takes no margin.

    Examples
    --------
    This one needs pandas.

    >>> import pandas as pd
    >>> spend = [4, None, 8, 9, 6, 3]
    >>> users = pd.DataFrame({"variant": list("AAABBB"), "spend": spend})
    >>> metrics = {"revenue": ab.Mean("spend", nan_policy="zero")}
    >>> ab.analyze(users, control="A", metrics=metrics)["revenue", "B"].effect
    2.0
    """

    covariate: str | None = None  # type: ignore[misc]
    per_unit: Literal["sum", "mean"] = "sum"
    cap: float | None = None  # type: ignore[misc]
    cap_quantile: float | None = None  # type: ignore[misc]

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.choice("per_unit", self.per_unit, ("sum", "mean"))
        if self.cap is not None and self.cap_quantile is not None:
            raise ValueError("Pass cap= or cap_quantile=, but not both.")
        if self.cap is not None:
            _checks.fields(self, cap=_checks.number)
        if self.cap_quantile is not None:
            _checks.fields(self, cap_quantile=_checks.probability)

    def roll_up(self, values: Column) -> Column:
        return values.sum() if self.per_unit == "sum" else values.mean()

    def rolled_up_as(self) -> str:
        return self.per_unit


@dataclass(frozen=True)
class Ratio(Metric):
    """One column's total over another's, such as clicks per view, when users were randomised.

    Views of one user are not independent, so the standard error comes from how the users' totals
    vary (the delta method). It is widened where a few users hold much of the denominator, so that
    an arm is worth under 200 equal ones, and where counts show under 10 successes or failures. The
    options are those of ``Mean``, without a covariate or a cap.

    Examples
    --------
    This one needs pandas.

    >>> import pandas as pd
    >>> counts = {"clicks": [1, 1, 1, 3], "views": [2, 6, 3, 5]}
    >>> users = pd.DataFrame({"variant": list("AABB"), **counts})
    >>> metrics = {"CTR": ab.Ratio("clicks", "views")}
    >>> ab.analyze(users, control="A", metrics=metrics)["CTR", "B"].effect
    0.25
    """

    denominator: str
    estimand = "the difference in ratios"

    @property
    def outcomes(self) -> list[str]:
        return [self.column, self.denominator]

    def samples(self, first: Moments, second: Moments) -> Samples:
        return Samples(self._linearised(first), self._linearised(second))

    def _linearised(self, arm: Moments) -> Summary:
        """The delta method: near the means, ȳ/x̄ moves as the mean of (y − ratio·x)/x̄ does."""
        partner, n = arm.partner(), arm.n
        cv = partner.sd / arm.x * math.sqrt(1 - 1 / n) if arm.x else math.inf
        squares = (1 + cv**2) / n  # the sum of the units' squared shares of the denominator
        if squares > 0.999:
            raise NotEnoughDataError(f"an arm's {self.denominator} cancels out, or is one unit's")
        ratio = arm.y / arm.x
        linear = arm.combination(1 / arm.x, -ratio / arm.x, ratio)
        outcomes = n * np.array([arm.y, arm.x - arm.y])  # successes and failures, if they are whole
        are_counts = arm.is_mix or np.allclose(outcomes, outcomes.round(), rtol=0, atol=1e-6)
        if are_counts and 0 <= outcomes.min().round() < FEW:
            linear = _with_unseen(linear, 1 / arm.x)
        if squares <= 1 / _MANY:
            return linear
        cubes = (1 + 3 * cv**2 + (partner.skewness or 0) * cv**3) / n**2
        widening = _reach(squares, cubes) / _reach(1 / n, 1 / n**2)  # beyond any t-test's own
        return replace(linear, sd=linear.sd * max(widening, 1))


def _with_unseen(arm: Summary, size: float) -> Summary:
    """An arm whose spread comes from a few events of this size, and so may be far too small.

    A 95% score interval for a count reaches about as far as if there were four more.
    """
    return replace(arm, sd=math.hypot(arm.sd, size * math.sqrt(4 / arm.n)))


def _reach(squares: float, cubes: float) -> float:
    """How many of the residuals' standard errors a ratio's 95% interval must reach.

    The arguments add up powers of the units' shares of the denominator. A heavy unit pulls the
    ratio towards itself, and so hides its own residual. And the residuals have only the degrees of
    freedom of ``1 / squares`` equal units.
    """
    hidden = squares / max(squares - 2 * cubes + squares**2, 1e-12)
    return math.sqrt(hidden) * float(_tails.critical(max(1 / squares - 1, 1), 0.95))


@dataclass(frozen=True)
class Quantile(Metric):
    """A quantile of a column over the rows, such as the 90th percentile of every page's load time.

    It is compared by ``quantile_test``. With ``unit=``, rows of one unit are allowed to be alike:
    each arm counts for as many independent rows as it is worth (Deng, Knoblich and Lu, 2018).
    Quantiles cannot be added up, so they take extra passes and memory, are not cut by day, and
    refuse ramps and monitoring. The options are those of ``Ratio``.

    Examples
    --------
    This one needs pandas.

    >>> import pandas as pd
    >>> loads = pd.DataFrame({"variant": ["A", "B"] * 500, "ms": range(1000)})
    >>> metrics = {"p90": ab.Quantile("ms", q=0.9, higher_is_better=False)}
    >>> [round(ms) for ms in ab.analyze(loads, control="A", metrics=metrics)["p90", "B"].values]
    [899, 898]
    """

    q: float = 0.5  # type: ignore[misc]

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.fields(self, q=_checks.probability)

    def compare(self, cells: Cells, name: str, arms: tuple[Any, Any], level: float) -> Compared:
        found = [cells.ranked.get((name, arm)) for arm in arms]
        samples = [each.sample(self.q) for each in found if each and each.independent > 1]
        if len(samples) < 2:
            raise NotEnoughDataError("an arm has too few values, or these units are cut by day")
        result = quantile_test(*samples, q=self.q, confidence_level=level, prior=self.prior)  # type: ignore[arg-type]
        if result.standard_error is None:
            raise NotEnoughDataError("an arm has too few independent values to bound its quantile")
        if self.prior and not result.standard_error:
            raise NotEnoughDataError("the quantile lies deep in ties, which the prior cannot weigh")
        first, second = map(self._as_mean, samples)
        return Compared(result, (first, second, 0))

    def _as_mean(self, ordered: Array) -> Summary:
        """The quantile as a mean, whose standard error reaches the further of its 95% limits."""
        n, q = ordered.size, self.q
        step = math.sqrt(q * (1 - q) / n)  # the standard error of the share below the quantile
        low, middle, high = np.quantile(ordered, np.clip([q - 2 * step, q, q + 2 * step], 0, 1))
        error = max(high - middle, middle - low) / 2
        if not error and (others := np.flatnonzero(ordered != middle)).size:
            # Deep in a block of ties, it is as sure as the next value is unlikely.
            nearest = others[abs(others - q * n).argmin()]
            error = abs(ordered[nearest] - middle) * step / abs(nearest / (n - 1) - q)
        return Summary(n, middle, error * math.sqrt(n), 0)
