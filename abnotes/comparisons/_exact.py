"""Exact p-values for counts: the binomial test, Fisher's test and Monte Carlo tests."""

import math
from bisect import bisect_left

import numpy as np

from abnotes import _tails
from abnotes._checks import Alternative
from abnotes._numeric import Array
from abnotes.values.distributions import Beta

DRAWS = 19_999  # for a Monte Carlo p-value


def binomial_at_least(successes: int, trials: int, rate: float) -> float:
    """P(X ≥ successes) for a binomial X."""
    if not 0 < successes <= trials:
        return float(successes <= 0)
    return float(Beta(successes, trials - successes + 1).cdf(rate))


def binomial_at_most(successes: int, trials: int, rate: float) -> float:
    """P(X ≤ successes) for a binomial X."""
    if not 0 <= successes < trials:
        return float(successes >= trials)
    return float(Beta(successes + 1, trials - successes).sf(rate))


def binomial(successes: int, trials: int, rate: float, alternative: Alternative) -> float:
    """The binomial test. Two sides add up every count that is no likelier than the one seen."""
    if alternative == "greater":
        return binomial_at_least(successes, trials, rate)
    if alternative == "less":
        return binomial_at_most(successes, trials, rate)
    expected = trials * rate
    if successes == expected:
        return 1.0

    def surprise(count: int) -> float:
        return -_log_poisson(count, expected) - _log_poisson(trials - count, trials * (1 - rate))

    threshold = surprise(successes) - 1e-7  # counts as likely up to rounding are equally extreme
    if successes < expected:
        start = math.ceil(expected)
        steps = bisect_left(range(start, trials + 1), threshold, key=surprise)
        low, high = successes, start + steps
    else:
        start = math.floor(expected)
        steps = bisect_left(range(start, -1, -1), threshold, key=surprise)
        low, high = start - steps, successes
    return min(binomial_at_most(low, trials, rate) + binomial_at_least(high, trials, rate), 1.0)


def _log_poisson(count: int, mean: float) -> float:
    """A Poisson log mass. A binomial mass is proportional to a product of two of these."""
    if count < 1000:
        return count * math.log(mean) - mean - math.lgamma(count + 1)
    # Stirling's series, with the huge terms cancelled by algebra instead of by rounding.
    gap = count - mean
    return (
        gap - count * math.log1p(gap / mean) - math.log(2 * math.pi * count) / 2 - 1 / (12 * count)
    )


def fisher(x1: int, n1: int, x2: int, n2: int, alternative: Alternative) -> float:
    """Fisher's test of x1 in n1 against x2 in n2. Two sides double the smaller tail."""
    total, n = x1 + x2, n1 + n2
    expected = n1 * total / n
    reach = _reach(expected * (n2 / n) * (1 - total / n))
    low = max(0, total - n2, int(expected - reach))
    k = np.arange(low, min(total, n1, int(expected + reach)), dtype=float)
    mass = from_ratios((n1 - k) * (total - k) / ((k + 1) * (n2 - total + k + 1)))
    seen = x1 - low
    at_most, at_least = mass[: max(seen + 1, 0)].sum(), mass[max(seen, 0) :].sum()
    return float(_tails.from_tails(at_most, at_least, alternative))


def binomial_masses(trials: int, rate: float) -> tuple[int, Array]:
    """The first count whose probability a float can hold, and the probabilities from there on."""
    expected, reach = trials * rate, _reach(trials * rate * (1 - rate))
    low = max(0, int(expected - reach))
    k = np.arange(low, min(trials, int(expected + reach)), dtype=float)
    return low, from_ratios((trials - k) / (k + 1) * (rate / (1 - rate)))


def _reach(variance: float) -> float:
    """Further than this from a count's mean, no mass is left that a float could hold."""
    return 40 * math.sqrt(variance) + 500


def from_ratios(ratios: Array) -> Array:
    """A distribution, from the ratio of each probability to the one before."""
    log_mass = np.zeros(ratios.size + 1)
    np.cumsum(np.log(ratios), out=log_mass[1:])
    mass = np.exp(log_mass - log_mass.max())
    return mass / mass.sum()  # type: ignore[no-any-return]


def monte_carlo(statistic: float, simulated: Array) -> float:
    """The share of statistics as large as the one seen, which counts among them."""
    return (int(np.count_nonzero(simulated >= statistic * (1 - 1e-10))) + 1) / (simulated.size + 1)
