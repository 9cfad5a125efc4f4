"""Tests on rates: one against a fixed value, or two against each other.

A score test measures the gap between data and hypothesis in the standard errors that the
*hypothesis* implies. Its interval holds every value that it would not reject, so the interval
stays inside the possible range and has some width even with no successes.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, Method, NanPolicy
from abnotes._numeric import Interval, Lift, Real, elementwise, solve, unbox
from abnotes._text import Notes
from abnotes.comparisons import _exact
from abnotes.values._quadrature import Difference, Reweighted
from abnotes.values.distributions import Beta, EffectPrior
from abnotes.values.results import Options, Posterior, Result, update_prior
from abnotes.values.samples import Counts, to_counts

__all__ = ["proportion_test"]

# Half a success and half a failure. A uniform prior adds a whole one, which swamps a rare rate.
JEFFREYS = Beta(0.5, 0.5)
UNIFORM = Beta(1, 1)
SMALLEST_EXPECTED = 5
SMALLEST_TOTAL = 110
TOO_FEW = f"an expected count is under {SMALLEST_EXPECTED} or the total is under {SMALLEST_TOTAL}"


def proportion_test(
    treatment: ArrayLike | Counts,
    control: ArrayLike | Counts | None = None,
    *,
    null: float | None = None,
    method: Method = "auto",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: Beta | EffectPrior | None = None,
) -> Result:
    """Compare two rates, or one rate with ``null``. The trials must be independent.

    Parameters
    ----------
    treatment, control
        ``Counts``, or outcomes that are each 0 or 1. The effect is the treatment's rate minus
        the control's. Without a control it is the treatment's rate.
    null
        The effect under the null hypothesis: by default 0 for two samples and 0.5 for one.
    method
        Where the p-value comes from. "asymptotic" is the score test, whose z² is Pearson's χ².
        "exact" is the binomial test for one rate, and for two it is Fisher's test with the
        smaller tail doubled. "auto" is exact for one rate. For two it is exact when an expected
        count is under 5 or the total is under 110, unless ``null`` is not 0.
    prior
        ``Beta(a, b)`` on each rate, or ``Normal(mean, sd)`` on the effect. The default is
        Jeffreys's, ``Beta(0.5, 0.5)``. For one rate, a normal prior is cut off at 0 and 1 and
        meets the binomial likelihood.
    alternative, confidence_level, nan_policy
        As in ``t_test``.

    Returns
    -------
    Result
        ``statistic`` is the score test's z, whichever the method. The intervals are score
        intervals: Wilson's for a rate, Mee's for a difference and Koopman's for the lift. For
        two rates, ``standard_error`` is the one under the null hypothesis, which z divides by, or
        the unpooled one if that is larger, as it can be with unequal arms.
        When the p-value is Fisher's and the total is under 110, the intervals use the t quantile
        of the smaller arm (taken as at least 10 trials) in place of z. Where Fisher's test and a
        score interval would disagree about zero, the limit moves to zero. Coverage can still dip
        under 93% when an arm expects fewer than three successes, or failures.

    Examples
    --------
    >>> ab.proportion_test(ab.Counts(1085, 10_000), ab.Counts(1025, 10_000))
    Score test of two proportions
      question   Is the difference in rates different from 0?
      treatment  1,085 of 10,000, rate 0.10850
      control    1,025 of 10,000, rate 0.10250
      effect     0.00600 (95% confidence interval -0.00252 to 0.01452)
      lift       +5.9% (95% confidence interval -2.4% to +14.8%)
      p-value    0.167 (z = 1.381)
      posterior  P(effect > 0) = 0.9164
      prior      Jeffreys's on each rate
    """
    null = (0.5 if control is None else 0) if null is None else null
    options = Options.of(null, alternative, confidence_level, nan_policy, prior, rates=True)
    _checks.method(method)
    samples, notes = _columns.reduce_each(to_counts, _columns.arms(treatment, control), nan_policy)
    if control is None:
        _checks.probability("null", null)
        return one_rate(samples[0], method, options, notes=notes)
    rule = "is a difference in rates, so must lie in (-1, 1)"
    _checks.require("null", options.null, -1 < options.null < 1, rule)
    return compare_rates(samples[0], samples[1], method, options, notes)


def one_rate(sample: Counts, method: Method, options: Options, /, **described: Any) -> Result:
    """The test of one rate. ``described`` replaces fields, for tests that reduce to this one."""
    null, alternative, level, prior = options
    z = (sample.rate - null) / (null * (1 - null) / sample.trials) ** 0.5
    error = _variance(sample) ** 0.5
    pvalue, exact = _tails.pvalue(z, None, alternative), method != "asymptotic"
    if exact:
        binomial = partial(_exact.binomial, rate=null, alternative=alternative)
        pvalue = _exact_where(True, binomial, (sample.successes, sample.trials), pvalue)
    result = options.result(
        method="Exact binomial test" if exact else "Score test of one proportion",
        estimand="the rate",
        statistic=z,
        pvalue=pvalue,
        effect=sample.rate,
        standard_error=error,
        sizes=(sample.trials,),
        treatment=sample,
        score=None if exact else z,
        _ci=partial(_wilson_interval, sample, level, alternative),
        _posterior=partial(_posterior, prior, [sample], error, null),
        _symbol="z",
    )
    return replace(result, **described)


def compare_rates(
    first: Counts, second: Counts, method: Method, options: Options, notes: Notes = ()
) -> Result:
    """The comparison of two rates, behind ``proportion_test``, ``analyze`` and ``monitor``."""
    null, alternative, level, prior = options
    z, error = score(first, second, null)
    # With unequal arms and rates far apart, the null's error understates the estimate's own.
    error = unbox(np.maximum(error, (_variance(first) + _variance(second)) ** 0.5))
    pvalue = _tails.pvalue(z, None, alternative)
    exact = needs_fisher(method, first, second)
    name, any_exact = "Score test of two proportions", bool(np.any(exact))

    df = None
    if any_exact and null:
        if method == "exact":
            raise ValueError(f"method='exact' tests only equal rates, not null={null}.")
        notes += (f"The p-value is rough, because {TOO_FEW}, and the exact test needs null=0.",)
        any_exact = False
    elif any_exact:
        df = _interval_df(first, second)
        fisher = partial(_exact.fisher, alternative=alternative)
        pvalue = _exact_where(exact, fisher, _cells(first, second), pvalue)
        name = "Fisher's exact test" if np.all(exact) else "Score test, or Fisher's on few counts"
        if method == "auto":
            notes += (
                f"The p-value is Fisher's, because {TOO_FEW}. "
                "The intervals are score intervals, made to agree with it about zero.",
            )
    data = first, second, _tails.critical(df, level, alternative), alternative
    ci: Callable[[], Any] = partial(_mee_interval, *data)
    lift: Callable[[], Any] = partial(_koopman_lift, *data)
    if any_exact:
        side = {"two-sided": first.rate - second.rate, "greater": 1, "less": -1}[alternative]
        ci, lift = (partial(_agreeing, each, side, pvalue < 1 - level) for each in (ci, lift))
    return options.result(
        method=name,
        estimand="the difference in rates",
        statistic=z,
        pvalue=pvalue,
        effect=first.rate - second.rate,
        standard_error=error,
        sizes=(first.trials, second.trials),
        treatment=first,
        control=second,
        notes=notes,
        _symbol="z",
        score=None if any_exact else z,
        _ci=ci,
        _lift=lift,
        _posterior=partial(_posterior, prior, [first, second], error, null),
    )


def _agreeing(numbers: Callable[[], Any], side: Real, significant: Real) -> Any:
    """Numbers that end in a score interval, with that interval made to agree with Fisher's test."""
    *estimate, low, high = numbers()
    return *estimate, *_tails.agreeing((low, high), side, significant)


def _variance(sample: Counts) -> Real:
    """The variance of an observed rate, if it were the true one."""
    return sample.rate * (sample.failures / sample.trials) / sample.trials


def score(first: Counts, second: Counts, null: float = 0) -> tuple[Real, Real]:
    """The score statistic of a difference in rates, and its standard error if ``null`` is true."""
    if null:
        error = elementwise(_constrained_error, *_cells(first, second), null)
    else:
        n, successes = first.trials + second.trials, first.successes + second.successes
        variance = successes / n * ((n - successes) / n)
        error = unbox((variance * (1 / first.trials + 1 / second.trials)) ** 0.5)
    # The error is zero only when both rates are 0 or both are 1, and then so is the gap.
    return (first.rate - second.rate - null) / (error + (error == 0)), error


def too_few(successes: Real, m: Real, n: Real) -> Real:
    """Whether so many successes, in arms of these sizes, are too few for a normal approximation."""
    expected = 1.0 * np.minimum(successes, m + n - successes) * np.minimum(m, n) / (m + n)
    return (expected < SMALLEST_EXPECTED) | (m + n < SMALLEST_TOTAL)


def needs_fisher(method: Method, first: Counts, second: Counts) -> Real:
    """Whether two rates get the exact test."""
    if method == "auto":
        return too_few(first.successes + second.successes, first.trials, second.trials)
    return method == "exact"


def _interval_df(first: Counts, second: Counts) -> Real:
    """The df that widen small samples' intervals, which with z cover as little as 90%."""
    smaller = np.maximum(np.minimum(first.trials, second.trials), 10)
    return unbox(np.where(first.trials + second.trials < SMALLEST_TOTAL, smaller - 1, np.inf))


def _exact_where(
    exact: Real, test: Callable[..., float], cells: tuple[Real, ...], pvalue: Real
) -> Real:
    """``test(*cells)`` in place of the p-value where ``exact``, once for each distinct table."""
    if not np.ndim(pvalue):
        return test(*cells)
    chosen = np.broadcast_to(exact, pvalue.shape)
    tables = np.stack(np.broadcast_arrays(*cells), axis=-1)[chosen]
    distinct, position = np.unique(tables, axis=0, return_inverse=True)
    pvalue[chosen] = elementwise(test, *distinct.T)[position.ravel()]
    return pvalue


def _posterior(
    prior: Beta | EffectPrior | None, samples: list[Counts], error: Real, null: float
) -> Posterior:
    if isinstance(prior, EffectPrior):
        if len(samples) == 2:
            return update_prior(prior, unbox(samples[0].rate - samples[1].rate), error, null)
        return Posterior(reweighted(prior, samples[0]), null, f"{prior} on the rate")
    rates = [(prior or JEFFREYS).update(sample.successes, sample.failures) for sample in samples]
    name = prior_name(prior)
    if len(rates) == 1:
        return Posterior(rates[0], null, f"{name} on the rate")
    require_separable(rates[0].a + rates[1].a, rates[0].b + rates[1].b)
    return Posterior(Difference(*rates), null, f"{name} on each rate")


def prior_name(prior: Beta | None) -> str:
    """A prior on a rate, in words."""
    return "Jeffreys's" if prior is None else "uniform" if prior == UNIFORM else str(prior)


def reweighted(prior: EffectPrior, sample: Counts) -> Reweighted:
    """One rate's posterior under a prior on the effect, which is then the rate itself."""
    if not 0 < prior.mean < 1:
        raise ValueError(f"prior={prior} describes the rate itself, so centre it between 0 and 1.")
    return Reweighted(prior, sample.successes, sample.failures)


def require_separable(a: Real, b: Real) -> None:
    """Raise if two Beta posteriors, whose parameters sum to these, cannot be compared in floats."""
    if not np.all(np.minimum(a, b) >= 0.03):
        raise ValueError(
            "prior leaves two rates closer to 0 or 1 than a float can tell apart; "
            "use a Beta with a and b of at least 0.02."
        )


def _wilson_interval(sample: Counts, level: float, alternative: Alternative) -> Interval:
    """Wilson's interval for one rate."""
    z, n = _tails.critical(None, level, alternative), sample.trials
    centre = sample.successes + z**2 / 2
    half = z * np.sqrt(sample.rate * sample.failures + z**2 / 4)
    low = np.where((sample.successes == 0) & (z > 0), 0, (centre - half) / (n + z**2))
    high = np.where((sample.failures == 0) & (z > 0), 1, (centre + half) / (n + z**2))
    return _tails.sided(low, high, alternative, (0.0, 1.0))


def _mee_interval(first: Counts, second: Counts, z: Real, alternative: Alternative) -> Interval:
    """Mee's score interval for a difference in rates, where ``z`` is the critical value."""
    low, high = (elementwise(_difference_at, *_cells(first, second), end) for end in (z, -z))
    return _tails.sided(low, high, alternative, (-1.0, 1.0))


def _koopman_lift(first: Counts, second: Counts, z: Real, alternative: Alternative) -> Lift:
    """The lift with Koopman's score interval, or NaN where the control has no successes."""
    low, high = (elementwise(_ratio_at, *_cells(first, second), end) - 1 for end in (z, -z))
    value = (first.rate - second.rate) / np.where(second.successes > 0, second.rate, np.nan)
    return unbox(value), *_tails.sided(low, high, alternative, (-1.0, math.inf))


def _cells(first: Counts, second: Counts) -> tuple[Real, Real, Real, Real]:
    return first.successes, first.trials, second.successes, second.trials


def _rate_at_slope(successes: int, trials: int, slope: float) -> float:
    """The rate at which the binomial log-likelihood has this slope: a root of a quadratic."""
    rate, t = successes / trials, slope / trials
    root = math.sqrt((1 - t) ** 2 + 4 * t * (1 - rate) if t > 0 else (1 + t) ** 2 - 4 * t * rate)
    return min(2 * rate / (1 + t + root) if t > -1 else (1 + t - root) / (2 * t), 1.0)


def _constrained(x1: int, n1: int, x2: int, n2: int, slope: float) -> tuple[float, float]:
    """A difference in rates, and the standard error at the likeliest rates that differ by it.

    At those rates the two log-likelihoods have opposite slopes, ±``slope`` (a Lagrange
    multiplier), and the score statistic is ``slope`` times the standard error.
    """
    p1, p2 = _rate_at_slope(x1, n1, slope), _rate_at_slope(x2, n2, -slope)
    return p1 - p2, math.sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2)


def _constrained_error(x1: int, n1: int, x2: int, n2: int, null: float) -> float:
    step = math.sqrt(min(n1, n2))
    slope = solve(lambda slope: -_constrained(x1, n1, x2, n2, slope)[0], -null, 0, step)
    return _constrained(x1, n1, x2, n2, slope)[1]


def _difference_at(x1: int, n1: int, x2: int, n2: int, z: float) -> float:
    """The difference in rates at which the score statistic is ``z``."""
    observed = x1 / n1 - x2 / n2
    if z == 0 or observed == -math.copysign(1, z):
        return observed
    step = abs(z) / math.sqrt((x1 + 1) * (n1 - x1 + 1) / n1**3 + (x2 + 1) * (n2 - x2 + 1) / n2**3)
    slope = solve(lambda slope: slope * _constrained(x1, n1, x2, n2, slope)[1], z, 0, step)
    return _constrained(x1, n1, x2, n2, slope)[0]


def likeliest_rate(x1: Real, n1: Real, x2: Real, n2: Real, ratio: Real) -> Real:
    """The second rate that best fits the counts, if the first is ``ratio`` times as large."""
    left, right = ratio * (n1 + x2), x1 + n2
    root = ((left - right) ** 2 + 4 * ratio * (n1 - x1) * (n2 - x2)) ** 0.5
    return 2 * (x1 + x2) / (left + right + root)


def _ratio_at(x1: int, n1: int, x2: int, n2: int, z: float) -> float:
    """The ratio of rates at which the score statistic is ``z``."""
    if x2 == 0:
        return math.nan
    if x1 == 0 and z >= 0:
        return 0.0

    def minus_score(log_ratio: float) -> float:
        ratio = math.exp(log_ratio)
        p2 = likeliest_rate(x1, n1, x2, n2, ratio)
        variance = ratio * p2 * ((1 - ratio * p2) / n1 + ratio * (1 - p2) / n2)
        return (ratio * x2 / n2 - x1 / n1) / math.sqrt(variance) if variance > 0 else 0.0

    start = math.log(max(x1, 0.5) / n1 / (x2 / n2))
    return math.exp(solve(minus_score, -z, start, 2 * math.sqrt(1 / max(x1, 1) + 1 / x2)))
