"""Cohen's d: an effect in standard deviations."""

import math
from dataclasses import replace
from functools import partial

from abnotes import _columns, _tails
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import Interval
from abnotes.comparisons.means import FLAT_PRIOR, t_test
from abnotes.values._chi import ScaledChi
from abnotes.values._difference import Difference
from abnotes.values.distributions import Distribution, EffectPrior, StudentT
from abnotes.values.posteriors import Posterior, updated
from abnotes.values.results import Result
from abnotes.values.samples import Sample

__all__ = ["cohens_d"]


def cohens_d(
    treatment: Sample,
    control: Sample | None = None,
    *,
    paired: bool = False,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """The difference in means over the pooled standard deviation, with its noncentral-t interval.

    For one sample it is the mean over the standard deviation, and for pairs the same of their
    differences. The interval assumes normal data and, for two groups, one variance. Under the
    default prior the credible interval is the same interval, exactly. The estimate is not
    corrected for its slight upward bias in small samples.

    The arguments mean what they do in ``t_test``. The statistic and the p-value are that test's
    too, which for two groups means the pooled one (``equal_var=True``), not Welch's.

    Examples
    --------
    >>> result = ab.cohens_d(ab.Summary(50, 105, 10), ab.Summary(50, 100, 10))
    >>> round(result.effect, 3), [round(end, 3) for end in result.ci]
    (0.5, [0.101, 0.897])
    """
    test = t_test(
        treatment,
        control,
        paired=paired,
        equal_var=control is not None and not paired,
        alternative=alternative,
        confidence_level=confidence_level,
        nan_policy=nan_policy,
        prior=prior,
    )
    _columns.require_single("treatment or control", test.statistic)
    noise = math.sqrt(sum(1 / size for size in test.sizes))
    d = test.statistic * noise
    twin = standardised(d, noise, sum(size - 1 for size in test.sizes))
    error = float(twin.spread)
    posterior = partial(Posterior, twin, 0.0, FLAT_PRIOR)
    return replace(
        test,
        method="Cohen's d",
        estimand="the effect in standard deviations",
        effect=d,
        standard_error=error,
        _ci=partial(_interval, twin, test.confidence_level, alternative),
        _lift=None,
        _posterior=posterior if prior is None else partial(updated, prior, d, error, 0.0),
    )


def standardised(d: float, noise: float, df: float) -> Distribution:
    """The posterior of effect / σ: it is d·W + noise·Z, where W = s / σ and Z is standard normal.

    Its cdf at δ is also the chance of a t at least as large as the one seen, if δ is the truth.
    So its quantiles are the limits of the noncentral-t interval.
    """
    normal = StudentT(math.inf, 0.0, noise)
    if d == 0:
        return normal
    return Difference(ScaledChi(df, d), normal) if d > 0 else Difference(normal, ScaledChi(df, -d))


def _interval(twin: Distribution, level: float, alternative: Alternative) -> Interval:
    tail = _tails.tail(level, alternative)
    return _tails.sided(twin.ppf(tail), twin.ppf(1 - tail), alternative)
