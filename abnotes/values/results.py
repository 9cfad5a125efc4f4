"""What a comparison returns: the ``Result`` of a test, and the ``Posterior`` of its effect."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from abnotes import _checks, _tails, _text
from abnotes._checks import Alternative
from abnotes._numeric import Interval, Lift, Real, unbox
from abnotes._text import Notes
from abnotes.values.distributions import Distribution, EffectPrior, StudentT, check_prior
from abnotes.values.samples import Counts, Summary

__all__ = ["Posterior", "Result"]

_RELATION = {"two-sided": "different from", "greater": "greater than", "less": "less than"}


class Options(NamedTuple):
    """What the caller asked of a test, once the public function has checked it."""

    null: float = 0.0
    alternative: Alternative = "two-sided"
    level: Real = 0.95
    prior: Any = None

    @classmethod
    def of(
        cls, null: Any, alternative: Any, level: Any, policy: Any, prior: Any, **kinds: bool
    ) -> Self:
        """Check what every test takes. ``kinds`` say which priors fit, as in ``check_prior``."""
        level = _checks.options(alternative, level, policy)
        check_prior(prior, **kinds)
        return cls(_checks.number("null", null), alternative, level, prior)

    def result(self, **found: Any) -> "Result":
        """The result of a test with these options."""
        null, alternative, level, _ = self
        return Result(null=null, alternative=alternative, confidence_level=level, **found)


@dataclass(frozen=True, repr=False)
class Posterior(_text.Printable):
    """What the data and the prior together say about the effect.

    Every result has one, as ``result.posterior``. Nothing here is sampled, so the same data
    always give the same numbers.

    Attributes
    ----------
    distribution
        The posterior distribution of the effect.
    null
        The value that ``prob_greater`` and the losses measure the effect against.
    prior
        The prior, in words.
    higher_is_better
        False swaps the two losses. Only the rows of a report set it.

    Examples
    --------
    >>> new, old = ab.Counts(1085, 10_000), ab.Counts(1025, 10_000)
    >>> posterior = ab.proportion_test(new, old).posterior
    >>> round(posterior.prob_greater, 4)
    0.9164
    >>> round(posterior.prob_between(-0.005, 0.005), 4)
    0.4034
    """

    distribution: Distribution
    null: float
    prior: str
    higher_is_better: bool = True

    @cached_property
    def prob_greater(self) -> Real:
        """The probability that the effect exceeds the null."""
        return self.distribution.sf(self.null)

    @property
    def mean(self) -> Real:
        """The posterior mean of the effect (its centre, where the tails are too heavy for one)."""
        return self.distribution.mean

    @cached_property
    def loss_if_treatment(self) -> Real:
        """The expected loss from choosing the treatment, E[max(null − effect, 0)]."""
        return self._loss(below=self.higher_is_better)

    @cached_property
    def loss_if_control(self) -> Real:
        """The expected loss from keeping the control, E[max(effect − null, 0)]."""
        return self._loss(below=not self.higher_is_better)

    def _loss(self, *, below: bool) -> Real:
        return (self.distribution.shortfall if below else self.distribution.excess)(self.null)

    def interval(self, level: float = 0.95) -> Interval:
        """The credible interval with equal tails."""
        tail = (1 - _checks.probability("level", level)) / 2
        return self.ppf(tail), self.ppf(1 - tail)

    def prob_between(self, low: float, high: float) -> Real:
        """The probability that the effect lies between two values, which may be infinite."""
        if not low <= high:
            raise ValueError(f"low={_checks.show(low)} must not exceed high={_checks.show(high)}.")
        return unbox(np.maximum(self.cdf(high) - self.cdf(low), 0))

    def pdf(self, x: Real) -> Real:
        """The posterior density of the effect."""
        return self.distribution.pdf(_points(x))

    def cdf(self, x: Real) -> Real:
        """The probability that the effect is at most ``x``."""
        return self.distribution.cdf(_points(x))

    def sf(self, x: Real) -> Real:
        """The probability that the effect exceeds ``x``."""
        return self.distribution.sf(_points(x))

    def ppf(self, q: Real) -> Real:
        """The posterior quantile: the inverse of ``cdf``."""
        q = _points(q)
        _checks.require("q", q, (q >= 0) & (q <= 1), "must lie between 0 and 1")
        return self.distribution.ppf(q)

    def statement(self, *, less: bool = False) -> str:
        """The probability of an effect above the null, or if ``less`` below it, as printed."""
        null, tie = _text.number(self.null, 10), self.distribution.mass_at(self.null)
        chance = _text.probability(1 - self.prob_greater - tie if less else self.prob_greater)
        claim = f"P(effect {'<' if less else '>'} {null}) {chance}"
        return f"{claim}, P(effect = {null}) {_text.probability(tie)}" if tie >= 0.001 else claim

    def _display(self) -> _text.Display:
        title = "Posterior of the effect"
        if np.ndim(self.mean):
            return _text.batch(title, self.mean)
        mean, interval = self._mean_and_interval()
        new, old = (_text.number(x, 3) for x in (self.loss_if_treatment, self.loss_if_control))
        return title, [
            ("prior", self.prior),
            ("mean", f"{mean} (95% credible interval {interval})"),
            ("probability", self.statement()),
            ("expected loss", f"{new} with the treatment, {old} with the control"),
        ]

    def _mean_and_interval(self) -> tuple[str, str]:
        ends = self.interval()
        mean, low, high = _text.to_precision(self.mean, *ends, precision=(ends[1] - ends[0]) / 4)
        return mean, f"{low} to {high}"


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(_text.Printable):
    """A test and its Bayesian twin. Numbers are unrounded; one that does not apply is None.

    The intervals and the posterior are computed when first asked for, so a simulation that
    reads only ``pvalue`` does not pay for them.

    Attributes
    ----------
    method
        The test that gave the p-value.
    estimand
        What the effect measures, in words. Differences are treatment minus control.
    null
        The effect under the null hypothesis.
    alternative
        "two-sided", "greater" (the effect exceeds the null) or "less".
    confidence_level
        The level of ``ci`` and ``lift_ci``.
    statistic, df, pvalue
        The test statistic, its degrees of freedom and the p-value.
    score
        Where on the t curve the p-value was read, or on the z curve if there is no ``df``. It is
        None if the p-value is no such area, as when it was counted exactly.
    effect, standard_error
        The estimate and its standard error.
    sizes
        The number of observations used from each sample, or the number of pairs.
    treatment, control
        Each sample's ``Summary`` or ``Counts``, for the tests that reduce to them.
    notes
        What the reader should know: values omitted, a switch of method, an assumption.

    Examples
    --------
    >>> result = ab.t_test([-7, -5, -6, -4, -8], [-9, -7, -8, -10, -6])
    >>> result.effect, result.lift, round(result.pvalue, 4)
    (2.0, 0.25, 0.0805)
    """

    method: str
    estimand: str
    null: float
    alternative: Alternative
    confidence_level: float
    statistic: Real
    df: Real | None = None
    pvalue: Real
    score: Real | None = field(default=None, compare=False)
    effect: Real
    standard_error: Real | None
    sizes: tuple[Real, ...]
    treatment: Summary | Counts | None = None
    control: Summary | Counts | None = None
    notes: Notes = ()

    _symbol: str = field(compare=False)  # the statistic's name
    # For a probability of winning: its standard error under the null hypothesis.
    _null_error: float | None = field(default=None, compare=False)
    _ci: Callable[[], Interval] | None = field(default=None, compare=False)
    _lift: Callable[[], Lift] | None = field(default=None, compare=False)
    _posterior: Callable[[], Posterior] | None = field(default=None, compare=False)

    @cached_property
    def ci(self) -> Interval | None:
        """The confidence interval of the effect, as (low, high); one-sided if the test is."""
        return self._ci() if self._ci else None

    @cached_property
    def _lift_and_ends(self) -> Lift | None:
        values = self._lift() if self._lift else None
        unclaimed = values is not None and np.ndim(values[0]) == 0 and np.isnan(values[0])
        return None if unclaimed else values

    @property
    def lift(self) -> Real | None:
        """The effect over the absolute control value; None if that value may be zero."""
        return self._lift_and_ends[0] if self._lift_and_ends else None

    @property
    def lift_ci(self) -> Interval | None:
        """The confidence interval of the lift."""
        return self._lift_and_ends[1:] if self._lift_and_ends else None

    @cached_property
    def posterior(self) -> Posterior | None:
        """The posterior of the effect. If the data allow none, ``notes`` says why."""
        return self._posterior() if self._posterior else None

    def _display(self) -> _text.Display:
        if np.ndim(self.pvalue):
            return _text.batch(self.method, self.pvalue)
        relation = f"{_RELATION[self.alternative]} {_text.number(self.null, 10)}"
        rows = [("question", f"Is {self.estimand} {relation}?"), *self._sample_rows()]

        effect, *ends = self._rounded(self.effect, *(self.ci or ()))
        rows.append(("effect", f"{effect} ({self._span(*ends)})" if ends else effect))
        if self._lift_and_ends:
            lift, low, high = _text.percents(*self._lift_and_ends)
            rows.append(("lift", f"{lift} ({self._span(low, high)})"))
        elif self._lift:
            rows.append(("lift", "none claimed: the control's own interval includes 0"))

        rows.append(("p-value", self._test()))
        if self.posterior:
            rows.append(("posterior", self.posterior.statement(less=self.alternative == "less")))
            rows.append(("prior", self.posterior.prior))
        return self.method, rows + _text.notes(self.notes)

    def _test(self) -> str:
        """The p-value and its statistic. An exact test of rates has none: it does not use z."""
        if self.statistic is None or (self._symbol == "z" and self.score is None):
            return _text.pvalue(self.pvalue)
        dfs = () if self.df is None else (self.df,)
        digits = 4 if self._symbol in ("t", "z") else 15  # a count or a sum of ranks is exact
        return _text.significance(self.pvalue, self._symbol, self.statistic, *dfs, digits=digits)

    def _span(self, low: str, high: str) -> str:
        level = _text.level(self.confidence_level)
        if self.alternative == "two-sided":
            return f"{level} confidence interval {low} to {high}"
        bound = f"at least {low}" if self.alternative == "greater" else f"at most {high}"
        return f"{bound}, with {level} confidence"

    def _rounded(self, *values: float) -> list[str]:
        """Values in the effect's units, to as many digits as the estimate can support."""
        precision = self.standard_error or (self.ci and (self.ci[1] - self.ci[0]) / 4) or 0
        return _text.to_precision(*values, precision=precision)

    def _sample_rows(self) -> _text.Rows:
        if self.treatment is None:
            return [("sample", "n = " + " and ".join(f"{size:,}" for size in self.sizes))]
        rows = []
        first = "sample" if self.control is None else "treatment"
        for label, arm in ((first, self.treatment), ("control", self.control)):
            if isinstance(arm, Counts):
                (rate,) = self._rounded(arm.rate)
                rows.append((label, f"{arm.successes:,} of {arm.trials:,}, rate {rate}"))
            elif arm is not None:
                (mean,) = self._rounded(arm.mean)
                rows.append((label, f"n = {arm.n:,}, mean {mean}, sd {_text.number(arm.sd)}"))
        return rows


def from_estimate(
    curve: StudentT,
    options: Options,
    *,
    default_prior: str,
    twin: Distribution | None = None,
    notes: Notes = (),
    **described: Any,
) -> Result:
    """The t-test of an estimate, or its z-test if the curve is normal.

    Under the default prior, the posterior is that same curve, unless there is another ``twin``.
    """
    null, alternative, level, prior = options
    effect, standard_error = curve.mean, curve.scale
    statistic, df = (effect - null) / standard_error, None if curve.is_normal else curve.df
    if prior is None:
        posterior = partial(Posterior, twin or curve, null, default_prior)
    else:
        posterior = partial(update_prior, prior, effect, standard_error, null)
        if df is not None and np.min(df) < 30:
            notes += (
                "With a prior on the effect, the posterior takes the standard error as known, "
                "which overstates certainty in a sample this small.",
            )
    return options.result(
        statistic=statistic,
        df=df,
        pvalue=_tails.pvalue(statistic, df, alternative),
        effect=effect,
        standard_error=standard_error,
        notes=notes,
        _symbol="z" if df is None else "t",
        score=statistic,
        _ci=partial(_tails.interval, effect, standard_error, df, level, alternative),
        _posterior=posterior,
        **described,
    )


def _points(x: Any) -> Real:
    return unbox(np.asarray(x, dtype=float))


def update_prior(prior: EffectPrior, effect: Real, standard_error: Real, null: float) -> Posterior:
    """The posterior from a prior on the effect, an estimate and its standard error."""
    if not np.all(standard_error > 0):
        raise ValueError(
            f"prior={prior} cannot be updated, because the data do not vary and so give no "
            "standard error; for rates, use a Beta prior."
        )
    return Posterior(prior.update(effect, standard_error), null, f"{prior} on the effect")


def win_error(standard_error: float | None, null_error: float) -> float:
    """The error to weigh a prior against, for a probability of winning.

    The estimate's own error vanishes near a clean sweep, and would make a few wins look certain.
    """
    return max(standard_error or 0, null_error)
