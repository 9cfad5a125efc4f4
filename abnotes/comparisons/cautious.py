"""The cautious t-test: a difference counts only if Welch's test and the pooled test both see it.

With skewed data, a small arm that happens to miss the large values has both a low mean and a low
variance, and Welch's test mistakes that for a sure loss. The pooled error borrows the large arm's
variance. For arms of one size the two errors are equal. ``analyze`` and ``monitor`` rely on this.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from abnotes._numeric import Array, plain
from abnotes.comparisons.means import from_means, own_errors, pooled, pooled_errors, welch
from abnotes.values.distributions import EffectPrior, StudentT
from abnotes.values.results import Result
from abnotes.values.samples import Summary

# An estimated variance makes successive looks less alike than a monitor's boundaries assume. With
# the full degrees of freedom, a look after every pair up to 20 per arm names 5.2% false winners.
_DF_SHARE = 0.75


def cautious_t_test(
    first: Summary, second: Summary, level: float, prior: EffectPrior | None, shared: float = 0
) -> Result:
    """Welch's test, with the pooled standard error in its place whenever that is larger.

    ``shared`` is a standard error common to both means, which only the lift feels.
    """
    errors = max(
        own_errors(first, second), pooled_errors(first, second), key=lambda e: math.hypot(*e)
    )
    return from_means(
        replace(welch(first, second), scale=math.hypot(*errors)),
        [first, second],
        tuple(math.hypot(error, shared) for error in errors),
        null=0.0,
        alternative="two-sided",
        level=level,
        prior=prior,
        default_prior="flat on the effect",
        method="t-test with the larger of Welch's and the pooled standard error",
    )


def cautious_z(first: Summary, second: Summary) -> Array:
    """For a monitor: the weaker of the two t statistics, each as the z with the same tail area."""
    tails = [special.stdtr(t.df, -np.abs(t.mean) / t.scale) for t in _both_tests(first, second)]
    tail = np.nan_to_num(np.maximum(*tails), nan=0.5)
    return np.copysign(special.ndtri(tail), first.mean - second.mean)  # type: ignore[no-any-return]


def cautious_reach(first: Summary, second: Summary, bound: Array) -> Array:
    """Half the width of the interval of effects for which ``cautious_z`` is within the bound."""
    tail = special.ndtr(-bound)
    reaches = [t.scale * np.abs(special.stdtrit(t.df, tail)) for t in _both_tests(first, second)]
    return np.nan_to_num(np.maximum(*reaches), nan=math.inf, posinf=math.inf)  # type: ignore[no-any-return]


def _both_tests(first: Summary, second: Summary) -> list[StudentT]:
    """Welch's curve and the pooled one, with a scale of NaN where there is no variance."""
    first, second = with_spread(first, second)
    usable = (np.minimum(first.n, second.n) > 1) & (first.sd + second.sd > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        tests = welch(first, second), pooled(first, second)
    return [StudentT(_DF_SHARE * t.df, t.mean, np.where(usable, t.scale, np.nan)) for t in tests]


def with_spread(first: Summary, second: Summary) -> tuple[Summary, Summary]:
    """Where each arm is constant but the two differ, give both the spread of all their values.

    That is the spread under the null hypothesis, so the test then weighs the difference by how
    many units show it.
    """
    size = np.maximum(abs(first.mean), abs(second.mean))
    apart = (first.sd + second.sd == 0) & (abs(first.mean - second.mean) > 1e-9 * size)
    if not np.any(apart):
        return first, second
    sd = (first + second).sd * apart
    return replace(first, sd=plain(first.sd + sd)), replace(second, sd=plain(second.sd + sd))
