"""The result of comparing one group with a fixed value, or two groups with each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from abnotes import _tails, _text
from abnotes._checks import Alternative
from abnotes._numeric import Interval, Real
from abnotes._text import Notes
from abnotes.values.distributions import Distribution, EffectPrior, StudentT
from abnotes.values.posteriors import Posterior, updated
from abnotes.values.samples import Counts, Summary

__all__ = ["Result"]

_RELATION = {"two-sided": "different from", "greater": "greater than", "less": "less than"}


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
    effect: Real
    standard_error: Real | None
    sizes: tuple[Real, ...]
    treatment: Summary | Counts | None = None
    control: Summary | Counts | None = None
    notes: Notes = ()

    _symbol: str = field(compare=False)  # the statistic's name
    # Where on the z or t curve the p-value was read; None if it was counted exactly.
    _score: Real | None = field(default=None, compare=False)
    # For a probability of winning: its standard error under the null hypothesis.
    _null_error: float | None = field(default=None, compare=False)
    _ci: Callable[[], Interval] | None = field(default=None, compare=False)
    _lift: Callable[[], tuple[Real, Real, Real]] | None = field(default=None, compare=False)
    _posterior: Callable[[], Posterior] | None = field(default=None, compare=False)

    @cached_property
    def ci(self) -> Interval | None:
        """The confidence interval of the effect, as (low, high); one-sided if the test is."""
        return self._ci() if self._ci else None

    @cached_property
    def _lift_and_ends(self) -> tuple[Real, Real, Real] | None:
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
            rows.append(("posterior", self.posterior._claim(less=self.alternative == "less")))
            rows.append(("prior", self.posterior.prior))
        return self.method, rows + _text.notes(self.notes)

    def _test(self) -> str:
        """The p-value and its statistic. An exact test of rates has none: it does not use z."""
        if self.statistic is None or (self._symbol == "z" and self._score is None):
            return _text.pvalue(self.pvalue)
        dfs = () if self.df is None else (self.df,)
        digits = 4 if self._symbol in ("t", "z") else 15  # a count or a sum of ranks is exact
        return _text.working(self.pvalue, self._symbol, self.statistic, *dfs, digits=digits)

    def _span(self, low: str, high: str) -> str:
        level = _text.level(self.confidence_level)
        if self.alternative == "two-sided":
            return f"{level} confidence interval {low} to {high}"
        bound = f"at least {low}" if self.alternative == "greater" else f"at most {high}"
        return f"{bound}, with {level} confidence"

    def _rounded(self, *values: float) -> list[str]:
        """Values in the effect's units, to as many digits as the estimate can support."""
        precision = self.standard_error or (self.ci and (self.ci[1] - self.ci[0]) / 4) or 0
        return _text.alike(*values, precision=precision)

    def _sample_rows(self) -> _text.Rows:
        if self.treatment is None:
            return [("sample", "n = " + " and ".join(f"{size:,}" for size in self.sizes))]
        if self.control is None:
            return [("sample", self._describe(self.treatment))]
        return [
            ("treatment", self._describe(self.treatment)),
            ("control", self._describe(self.control)),
        ]

    def _describe(self, sample: Summary | Counts) -> str:
        if isinstance(sample, Counts):
            return (
                f"{sample.successes:,} of {sample.trials:,}, rate {self._rounded(sample.rate)[0]}"
            )
        return (
            f"n = {sample.n:,}, mean {self._rounded(sample.mean)[0]}, sd {_text.number(sample.sd)}"
        )


def from_estimate(
    curve: StudentT,
    *,
    null: float,
    alternative: Alternative,
    level: float,
    prior: EffectPrior | None,
    default_prior: str,
    twin: Distribution | None = None,
    notes: Notes = (),
    **described: Any,
) -> Result:
    """The t-test of an estimate, or its z-test if the curve is normal.

    Under the default prior, the posterior is that same curve, unless there is another ``twin``.
    """
    effect, standard_error = curve.mean, curve.scale
    statistic, df = (effect - null) / standard_error, None if curve.is_normal else curve.df
    if prior is None:
        posterior = partial(Posterior, twin or curve, null, default_prior)
    else:
        posterior = partial(updated, prior, effect, standard_error, null)
        if df is not None and np.min(df) < 30:
            notes += (
                "With a prior on the effect, the posterior takes the standard error as known, "
                "which overstates certainty in a sample this small.",
            )
    return Result(
        null=null,
        alternative=alternative,
        confidence_level=level,
        statistic=statistic,
        df=df,
        pvalue=_tails.pvalue(statistic, df, alternative),
        effect=effect,
        standard_error=standard_error,
        notes=notes,
        _symbol="z" if df is None else "t",
        _score=statistic,
        _ci=partial(_tails.interval, effect, standard_error, df, level, alternative),
        _posterior=posterior,
        **described,
    )
