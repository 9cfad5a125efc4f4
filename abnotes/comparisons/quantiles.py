"""The difference in a quantile, such as the median or the 95th percentile, from order statistics.

The number of values below a true quantile is binomial, whatever the data's distribution. That
gives each arm exact confidence limits without resampling. The two arms' distances to their
limits are then added in quadrature (MOVER, the method of variance estimates recovery).
"""

import math
from bisect import bisect_left
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import Array, Interval, Lift, Real, elementwise, solve
from abnotes.comparisons import _exact
from abnotes.values.distributions import Distribution, EffectPrior
from abnotes.values.results import Options, Posterior, Result, update_prior

__all__ = ["quantile_test"]


def quantile_test(
    treatment: ArrayLike,
    control: ArrayLike,
    *,
    q: float = 0.5,
    null: float = 0,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Compare the medians, or another quantile, of two independent samples.

    It assumes nothing about the distributions, and stays valid with ties. The observations must
    be independent, which many requests from one user are not.

    Parameters
    ----------
    treatment, control
        Observations. The effect is the treatment's quantile minus the control's, each as
        ``numpy.quantile`` gives it.
    q
        The quantile: 0.5 for the median, 0.95 for the 95th percentile.
    prior
        A prior on the effect. By default the posterior is the Bayesian bootstrap's, computed
        exactly. With tied data it can put real probability on a difference of exactly zero,
        which ``prob_greater`` leaves out.
    null, alternative, confidence_level, nan_policy
        As in ``t_test``.

    Returns
    -------
    Result
        The p-value is the smallest level at which the interval excludes ``null``, and there is
        no ``statistic``. ``standard_error`` restates the width of the 95% interval; only a
        ``prior`` uses it. If an arm is too small to bound its quantile (under 6 values for the
        median, 72 for the 95th percentile), the interval is unbounded and there is no posterior.

    Examples
    --------
    >>> result = ab.quantile_test(range(20, 121), range(101), q=0.5)
    >>> result.effect, [round(end, 1) for end in result.ci], round(result.pvalue, 4)
    (20.0, [5.9, 34.1], 0.0051)
    """
    options = Options.of(null, alternative, confidence_level, nan_policy, prior)
    q, null = _checks.probability("q", q), options.null
    left, right, notes = _columns.two_samples(treatment, control, nan_policy)
    first, second = _Quantile(left, q), _Quantile(right, q)
    effect = _on_null(first.estimate - second.estimate, null, first, second)

    greater, less = _pvalue(first, second, effect - null), _pvalue(second, first, null - effect)
    width = _margin_of_error(first, second, 0.025) + _margin_of_error(second, first, 0.025)
    error = float(width / (2 * _tails.critical(None, 0.95))) if width < math.inf else None
    posterior: Any = partial(_bootstrap_posterior, first, second, q, null)
    if error is None:
        posterior = None
        needed = math.ceil(math.log(0.025) / math.log1p(-min(q, 1 - q)))
        notes += (
            f"Bounding this quantile takes {needed:,} values in each arm. With fewer, the 95% "
            "interval is unbounded and there is no posterior.",
        )
    elif prior is not None:
        posterior = partial(update_prior, prior, effect, error, null)
    if error == 0:
        notes += ("In each arm this quantile lies deep in a block of tied values; try another q.",)
    return options.result(
        method="Quantile test",
        estimand="the difference in " + ("medians" if q == 0.5 else f"the {q:g} quantile"),
        statistic=None,
        pvalue=_tails.from_tails(less, greater, alternative),
        effect=effect,
        standard_error=error,
        sizes=(left.size, right.size),
        notes=notes,
        _symbol="",
        _ci=partial(_interval, first, second, options),
        _lift=partial(_lift, first, second, options.level, alternative),
        _posterior=posterior,
    )


class _Limits:
    """How far a one-sided confidence limit lies from the estimate, as a step function."""

    def __init__(self, mass: Array, distances: Array) -> None:
        self.tails = np.cumsum(mass[:-1])  # from each on, the limit is the next distance away
        self.distances = np.concatenate(([np.inf], np.maximum(distances, 0)))

    def at(self, tail: Real) -> Real:
        return self.distances[self.tails.searchsorted(tail, side="right")]


class _Quantile:
    """One arm's sorted values, its quantile, and the limits below and above that."""

    def __init__(self, values: Array, q: float) -> None:
        self.ordered, n = values.astype(float), values.size
        self.ordered.sort()
        index, fraction = divmod((n - 1) * q, 1)
        low, high = self.ordered[[int(index), min(int(index) + 1, n - 1)]]
        self.estimate = float(low + fraction * (high - low))
        # The rounding error that a distance from the estimate may carry.
        self.noise = 2 * _columns.resolution(values) * float(abs(low) + abs(high))
        # If j values lie below the true quantile, it is between ordered[j − 1] and ordered[j].
        start, mass = _exact.binomial_masses(n, q)
        gaps = self.ordered[start : start + mass.size - 1] - self.estimate
        self.below, self.above = _Limits(mass, -gaps), _Limits(mass[::-1], gaps[::-1])


def _on_null(value: float, null: float, first: _Quantile, second: _Quantile) -> float:
    """The null, if the value is within rounding error of it, and otherwise the value."""
    return null if abs(value - null) <= first.noise + second.noise else value


def _margin_of_error(first: _Quantile, second: _Quantile, tail: Real) -> Real:
    """How far the lower limit of ``first − second`` lies below its estimate."""
    return np.hypot(first.below.at(tail), second.above.at(tail))


def _pvalue(first: _Quantile, second: _Quantile, lead: float) -> float:
    """The smallest tail at which the lower limit of ``first − second`` clears the null."""
    lead -= first.noise + second.noise  # a limit that touches the null does not clear it
    if lead <= 0:  # no limit clears it; measure how far the upper limit is from falling short
        return 1 - _smallest_tail(second, first, np.nextafter(-lead, math.inf))
    return _smallest_tail(first, second, lead)


def _smallest_tail(first: _Quantile, second: _Quantile, distance: float) -> float:
    """The smallest tail whose margin of error is under ``distance``. It shrinks as tails grow."""
    found = 1.0
    for tails in (first.below.tails, second.above.tails):
        index = bisect_left(
            tails, True, key=lambda tail: _margin_of_error(first, second, tail) < distance
        )
        found = min([found, *tails[index : index + 1].tolist()])
    return found


def _interval(first: _Quantile, second: _Quantile, options: Options) -> Interval:
    null, alternative, level, _ = options
    effect, tail = first.estimate - second.estimate, _tails.tail(level, alternative)
    low = _on_null(effect - _margin_of_error(first, second, tail), null, first, second)
    high = _on_null(effect + _margin_of_error(second, first, tail), null, first, second)
    return _tails.sided(low, high, alternative)


def _lift(first: _Quantile, second: _Quantile, level: float, alternative: Alternative) -> Lift:
    """The lifts L for which the interval of ``effect − L·|control|`` includes zero."""
    size, sign = abs(second.estimate), math.copysign(1, second.estimate)
    tail = _tails.tail(level, alternative)
    if size <= (second.below if sign > 0 else second.above).at(_tails.tail(level)):
        return math.nan, math.nan, math.nan
    lift = (first.estimate - second.estimate) / size

    def end(side: int) -> float:
        own = (first.above if side > 0 else first.below).at(tail) / size
        lower, upper = second.below.at(tail) / size, second.above.at(tail) / size

        def slack(distance: float) -> float:
            ratio = 1 + sign * (lift + side * distance)
            return distance - math.hypot(own, ratio * (lower if side * ratio > 0 else upper))

        if max(own, lower, upper) == math.inf:
            return side * math.inf
        return lift + side * solve(slack, 0, 0, -slack(0)) if slack(0) else lift

    return lift, *_tails.sided(end(-1), end(1), alternative)


def _bootstrap_posterior(first: _Quantile, second: _Quantile, q: float, null: float) -> Posterior:
    arms = _Weighted(first.ordered, q), _Weighted(second.ordered, q)
    difference = _DiscreteDifference(*arms, noise=first.noise + second.noise)
    return Posterior(difference, null, "Bayesian bootstrap")


class _Weighted:
    """The values that may be an arm's quantile. Under Dirichlet weights its rank is binomial."""

    def __init__(self, ordered: Array, q: float) -> None:
        start, mass = _exact.binomial_masses(ordered.size - 1, q)
        likely = mass > 1e-18
        self.values, self.mass = ordered[start : start + mass.size][likely], mass[likely]
        self.centre = self.values[self.values.size // 2]  # sums around it keep their digits
        gaps = self.values - self.centre
        self.below, self.gaps_below = (np.append(0, np.cumsum(self.mass * x)) for x in (1, gaps))
        self.offset = gaps @ self.mass
        self.sd = np.hypot.reduce((gaps - self.offset) * np.sqrt(self.mass))


class _DiscreteDifference(Distribution):
    """The distribution of X − Y. A difference within ``noise`` of a value counts as equal to it.

    ``pdf`` is for drawing: it spreads each value's probability over half a standard deviation.
    """

    def __init__(self, x: _Weighted, y: _Weighted, noise: float) -> None:
        self.x, self.y, self.noise = x, y, noise

    @property
    def mean(self) -> float:
        return float(self.x.centre - self.y.centre + self.x.offset - self.y.offset)

    @property
    def spread(self) -> float:
        return math.hypot(self.x.sd, self.y.sd)

    def tail(self, x: Real, side: int) -> Real:
        # X − Y exceeds x when Y − X falls short of −x.
        own, other = (self.y, self.x) if side > 0 else (self.x, self.y)

        def total(point: float) -> float:
            edges = other.values - side * (point + self.noise)
            rank = own.values.searchsorted(edges, "left" if side > 0 else "right")
            return min(float(own.below[rank] @ other.mass), 1)

        return elementwise(total, x)

    def beyond(self, x: Real, side: int) -> Real:
        own, other = (self.y, self.x) if side > 0 else (self.x, self.y)

        def total(point: float) -> Real:
            rank = own.values.searchsorted(other.values - side * point)
            reach = other.values - own.centre - side * point
            return (reach * own.below[rank] - own.gaps_below[rank]) @ other.mass

        return elementwise(total, x)

    def mass_at(self, x: float) -> float:
        return float(self.cdf(x) - _DiscreteDifference(self.y, self.x, self.noise).sf(-x))

    def pdf(self, x: Real) -> Real:
        half = self.spread / 4 or 1.0
        return (self.cdf(x + half) - self.cdf(x - half)) / (2 * half)

    def ppf(self, q: Real) -> Real:
        return elementwise(self._quantile, q)

    def _quantile(self, q: float) -> float:
        """Bisect on the cdf, then step to the nearest difference that can really occur."""
        x, y = self.x.values, self.y.values
        low, high = x[0] - y[-1], x[-1] - y[0]
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (low, middle) if self.cdf(middle) >= q else (middle, high)
        rank = x.searchsorted(y + high)
        gaps = (x.take([rank - 1, rank], mode="clip") - y).ravel()
        return float(gaps[np.abs(gaps - high).argmin()])
