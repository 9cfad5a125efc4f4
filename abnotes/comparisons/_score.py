"""Score statistics for rates, and the intervals that come from inverting them.

A score test measures the gap between data and hypothesis in the standard errors that the
*hypothesis* implies. Its interval holds every value that it would not reject, so the interval
stays inside the possible range and has some width even with no successes.
"""

import math

import numpy as np

from abnotes import _tails
from abnotes._checks import Alternative
from abnotes._numeric import Interval, Real, elementwise, plain, solve
from abnotes.values.samples import Counts


def wilson(sample: Counts, level: float, alternative: Alternative) -> Interval:
    """Wilson's interval for one rate."""
    z, n = _tails.critical(None, level, alternative), sample.trials
    centre = sample.successes + z**2 / 2
    half = z * np.sqrt(sample.rate * sample.failures + z**2 / 4)
    low = np.where((sample.successes == 0) & (z > 0), 0, (centre - half) / (n + z**2))
    high = np.where((sample.failures == 0) & (z > 0), 1, (centre + half) / (n + z**2))
    return _tails.sided(low, high, alternative, (0.0, 1.0))


def null_error(first: Counts, second: Counts, null: float) -> Real:
    """The standard error of a difference in rates, if the true difference is ``null``."""
    if null:
        return elementwise(_constrained_error, *_cells(first, second), null)
    n = first.trials + second.trials
    variance = (first.successes + second.successes) / n * ((first.failures + second.failures) / n)
    return plain((variance * (1 / first.trials + 1 / second.trials)) ** 0.5)


def difference_interval(
    first: Counts, second: Counts, level: float, alternative: Alternative, df: Real | None = None
) -> Interval:
    """Mee's score interval for a difference in rates, with a t quantile if ``df`` is given."""
    low, high = difference_limits(first, second, _tails.critical(df, level, alternative))
    return _tails.sided(low, high, alternative, (-1.0, 1.0))


def difference_limits(first: Counts, second: Counts, z: Real) -> Interval:
    """The two differences in rates from which the data lie ``z`` standard errors."""
    low, high = (elementwise(_difference_at, *_cells(first, second), end) for end in (z, -z))
    return low, high


def lift(
    first: Counts, second: Counts, level: float, alternative: Alternative, df: Real | None = None
) -> tuple[Real, Real, Real]:
    """The lift with Koopman's score interval, or NaN where the control has no successes."""
    z = _tails.critical(df, level, alternative)
    low, high = (elementwise(_ratio_at, *_cells(first, second), end) - 1 for end in (z, -z))
    value = (first.rate - second.rate) / np.where(second.successes > 0, second.rate, np.nan)
    return plain(value), *_tails.sided(low, high, alternative, (-1.0, math.inf))


def _cells(first: Counts, second: Counts) -> tuple[Real, Real, Real, Real]:
    return first.successes, first.trials, second.successes, second.trials


def _pulled(successes: int, trials: int, pull: float) -> float:
    """The rate at which the binomial log-likelihood has slope ``pull``: a root of a quadratic."""
    rate, t = successes / trials, pull / trials
    root = math.sqrt((1 - t) ** 2 + 4 * t * (1 - rate) if t > 0 else (1 + t) ** 2 - 4 * t * rate)
    return min(2 * rate / (1 + t + root) if t > -1 else (1 + t - root) / (2 * t), 1.0)


def _constrained(x1: int, n1: int, x2: int, n2: int, pull: float) -> tuple[float, float]:
    """A difference in rates, and the standard error at the likeliest rates that differ by it.

    At those rates the two log-likelihoods have opposite slopes, ±``pull`` (a Lagrange
    multiplier), and the score statistic is ``pull`` times the standard error.
    """
    p1, p2 = _pulled(x1, n1, pull), _pulled(x2, n2, -pull)
    return p1 - p2, math.sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2)


def _constrained_error(x1: int, n1: int, x2: int, n2: int, null: float) -> float:
    step = math.sqrt(min(n1, n2))
    pull = solve(lambda pull: -_constrained(x1, n1, x2, n2, pull)[0], -null, 0, step)
    return _constrained(x1, n1, x2, n2, pull)[1]


def _difference_at(x1: int, n1: int, x2: int, n2: int, z: float) -> float:
    """The difference in rates at which the score statistic is ``z``."""
    observed = x1 / n1 - x2 / n2
    if z == 0 or observed == -math.copysign(1, z):
        return observed
    step = abs(z) / math.sqrt((x1 + 1) * (n1 - x1 + 1) / n1**3 + (x2 + 1) * (n2 - x2 + 1) / n2**3)
    pull = solve(lambda pull: pull * _constrained(x1, n1, x2, n2, pull)[1], z, 0, step)
    return _constrained(x1, n1, x2, n2, pull)[0]


def _ratio_at(x1: int, n1: int, x2: int, n2: int, z: float) -> float:
    """The ratio of rates at which the score statistic is ``z``."""
    if x2 == 0:
        return math.nan
    if x1 == 0 and z >= 0:
        return 0.0

    def minus_score(log_ratio: float) -> float:
        ratio = math.exp(log_ratio)
        left, right = ratio * (n1 + x2), x1 + n2
        root = math.sqrt((left - right) ** 2 + 4 * ratio * (n1 - x1) * (n2 - x2))
        p2 = 2 * (x1 + x2) / (left + right + root)
        variance = ratio * p2 * ((1 - ratio * p2) / n1 + ratio * (1 - p2) / n2)
        return (ratio * x2 / n2 - x1 / n1) / math.sqrt(variance) if variance > 0 else 0.0

    start = math.log(max(x1, 0.5) / n1 / (x2 / n2))
    return math.exp(solve(minus_score, -z, start, 2 * math.sqrt(1 / max(x1, 1) + 1 / x2)))
