"""The posteriors that have no closed form, and the quadrature rules that compute them.

They are those of a difference, of one rate under a prior that is not a Beta, of σ and of η².
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special

from abnotes._numeric import Array, Real, elementwise, unbox
from abnotes.values.distributions import Beta, Distribution, EffectPrior, StudentT

__all__ = ["Difference", "ExplainedShare", "Reweighted", "ScaledChi"]

_NEGLIGIBLE = 40  # the integral stops where the density has fallen by this many powers of e


@dataclass(frozen=True)
class ScaledChi(Distribution):
    """``scale`` times W, where W² is χ² over its ``df``; with ``power=-1``, ``scale`` over W."""

    df: float
    scale: float
    power: int = 1
    support = (0.0, math.inf)

    @property
    def mean(self) -> float:
        half = self.df / 2
        return float(self.scale * special.poch(half, self.power / 2) / half ** (self.power / 2))

    @property
    def spread(self) -> float:
        return self.scale / math.sqrt(2 * self.df)

    def pdf(self, x: Real) -> Real:
        inside = np.where(np.greater(x, 0), x, self.scale)
        gamma = self._gamma(inside)
        return unbox(np.greater(x, 0) * _gamma_density(self.df / 2, gamma) * 2 * gamma / inside)

    def tail(self, x: Real, side: int) -> Real:
        return _gamma_tail(self.df / 2, self._gamma(x), side * self.power)

    def beyond(self, x: Real, side: int) -> Real:
        tilted = _gamma_tail((self.df + self.power) / 2, self._gamma(x), side * self.power)
        return side * (self.mean * tilted - x * self.tail(x, side))

    def _gamma(self, x: Real) -> Real:
        """Half the χ² that corresponds to ``x``."""
        with np.errstate(divide="ignore", over="ignore"):
            return self.df / 2 * (np.maximum(x, 0.0) / self.scale) ** (2 * self.power)


def _gamma_tail(shape: Real, x: Real, side: int) -> Real:
    return unbox((special.gammainc if side < 0 else special.gammaincc)(shape, x))


def _gamma_density(shape: Real, x: Real) -> Real:
    from scipy import stats  # slow to import, and only plots need it

    return stats.gamma.pdf(x, shape)


@dataclass(frozen=True)
class Difference(Distribution):
    """The distribution of ``first − second``, for two Betas, two t, or a χ and a normal.

    Probabilities are right to 1e-8, as an absolute error.

    Every quantity is an average, over the narrower variable, of a closed form for the wider one.
    P(X − Y ≤ d), for instance, is the average over Y of ``X.cdf(Y + d)``. That integrand changes
    slowly where Y has its mass, however unequal the two arms are.
    """

    first: Beta | StudentT | ScaledChi
    second: Beta | StudentT | ScaledChi

    @property
    def support(self) -> tuple[float, float]:  # type: ignore[override]
        (low, high), (other_low, other_high) = self.first.support, self.second.support
        return low - other_high, high - other_low

    @property
    def mean(self) -> Real:
        return self.first.mean - self.second.mean

    @property
    def spread(self) -> Real:
        return np.hypot(self.first.spread, self.second.spread)

    def pdf(self, x: Real) -> Real:
        return self._each(partial(_average, "pdf", 1), x)

    def tail(self, x: Real, side: int) -> Real:
        return self._each(partial(_average, "tail", side), x)

    def beyond(self, x: Real, side: int) -> Real:
        return self._each(partial(_average, "beyond", side), x)

    def _parameters(self) -> tuple[Any, ...]:
        return *vars(self.first).values(), *vars(self.second).values()

    def _rebuild(self, *parameters: Any) -> "Difference":
        first, second, half = type(self.first), type(self.second), len(parameters) // 2
        return Difference(first(*parameters[:half]), second(*parameters[half:]))


def _average(quantity: str, side: int, difference: Difference, x: float) -> float:
    wide, narrow = difference.first, difference.second
    if isinstance(wide, Beta) and isinstance(narrow, Beta) and wide.mean + narrow.mean > 1:
        # Floats are dense near 0 and sparse near 1, so compare the rates of failure.
        wide, narrow = Beta(narrow.b, narrow.a), Beta(wide.b, wide.a)
    if wide.spread < narrow.spread:
        wide, narrow, x, side = narrow, wide, -x, -side

    if isinstance(narrow, Beta):
        points, weights = _beta_nodes(narrow, kinks=(-x, 1 - x))
    elif isinstance(narrow, ScaledChi):
        log_w, log_weights = log_chi_rule(narrow.df)
        points, weights = narrow.scale * np.exp(log_w), np.exp(log_weights)
    elif narrow.scale == 0:
        points, weights = np.array([narrow.mean]), np.ones(1)
    elif narrow.df <= 1 and quantity == "beyond":
        return math.inf
    else:
        x += narrow.mean
        points, weights = _t_nodes(narrow, (0 if isinstance(wide, ScaledChi) else wide.mean) - x)
    at = points + x
    values = wide.pdf(at) if quantity == "pdf" else getattr(wide, quantity)(at, side)
    return float((values * weights).sum() / weights.sum())


def _stretched(low: float, high: float, cuts: list[float], normal: bool) -> tuple[Array, Array]:
    """A rule on (low, high), dense around zero and at each cut, and sparse far out.

    A density that is close to normal needs fewer nodes than a skewed or heavy-tailed one.
    """
    inner = [cut for cut in {0.0, *cuts} if low < cut < high]
    edges = [math.asinh(edge) for edge in sorted([low, high, *inner])]
    angles, weights = tanh_sinh(edges, density=12 if normal else 48)
    return np.sinh(angles), weights * np.cosh(angles)


def _t_nodes(t: StudentT, step: float) -> tuple[Array, Array]:
    """Deviations from a t variable's mean with relative weights, crowding around ``step``."""
    df = min(t.df, 1e30)
    reach = math.sqrt(df * math.expm1(2 * _NEGLIGIBLE / max(df - 1, 1)))
    z, weights = _stretched(-reach, reach, [step / t.scale], normal=df > 30)
    return z * t.scale, weights * np.exp(-(df + 1) / 2 * np.log1p(z**2 / df))


def _beta_nodes(beta: Beta, kinks: tuple[float, float]) -> tuple[Array, Array]:
    """Rates with their weights, spaced on the log-odds scale, where every Beta is a smooth hill."""
    a, b = beta.a, beta.b
    peak, width = math.log(a / b), math.sqrt(1 / a + 1 / b)
    unit, reach = min(width, 1.0), math.sqrt(2 * _NEGLIGIBLE) * width
    cuts = [(math.log(kink / (1 - kink)) - peak) / unit for kink in kinks if 0 < kink < 1]
    low, high = -(reach + _NEGLIGIBLE / a) / unit, (reach + _NEGLIGIBLE / b) / unit
    z, weights = _stretched(low, high, cuts, normal=min(a, b) > 100)
    shift = z * unit
    # The density relative to its peak, in a form that survives a and b of 10⁹.
    drop = a * _log_blend(b / (a + b), -shift) + b * _log_blend(a / (a + b), shift)
    rates = np.maximum(special.expit(peak + shift), 1e-300)
    return rates, weights * np.exp(-drop)


def _log_blend(share: float, shift: Array) -> Array:
    """log(1 − share + share · exp(shift)), without overflow."""
    capped = np.minimum(shift, 700)
    return np.log1p(share * np.expm1(capped)) + (shift - capped)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Reweighted(Distribution):
    """``prior``, cut off at 0 and 1, times the likelihood of some successes and failures.

    A rate's standard error shrinks as the estimate nears 0 or 1, so a normal likelihood would take
    a few successes for overwhelming evidence. This uses the binomial likelihood itself.
    """

    prior: EffectPrior
    successes: Real
    failures: Real
    support = (0.0, 1.0)

    @cached_property
    def mean(self) -> Real:
        return self.excess(0.0)

    @cached_property
    def spread(self) -> Real:
        return self._average(lambda gap: gap**2, self.mean) ** 0.5

    def pdf(self, x: Real) -> Real:
        def density(one: Reweighted, x: float) -> float:
            return float(np.exp(one._log_joint(x) - one._log_area)) if 0 <= x <= 1 else 0.0

        return self._each(density, x)

    def tail(self, x: Real, side: int) -> Real:
        return self._average(lambda gap: (gap > 0) == (side > 0), x)

    def beyond(self, x: Real, side: int) -> Real:
        return self._average(lambda gap: np.maximum(side * gap, 0), x)

    def log_evidence(self) -> Real:
        """The log probability of the outcomes in the order seen, averaged over the prior."""
        kept = self.prior.cdf(1) - self.prior.cdf(0)
        return self._each(lambda one, _: one._log_area, 0.0) - np.log(kept)

    def _parameters(self) -> tuple[Any, ...]:
        return self.successes, self.failures

    def _rebuild(self, *counts: Any) -> "Reweighted":
        return Reweighted(self.prior, *counts)

    def _log_joint(self, rate: Real) -> Real:
        likelihood = special.xlogy(self.successes, rate) + special.xlog1py(self.failures, -rate)
        return likelihood + self.prior.log_evidence(rate, 0.0)

    @cached_property
    def _cuts(self) -> list[float]:
        """Where the nodes must crowd: at the data's peak, the prior's and the posterior's."""
        cuts = [0.0, self.successes / (self.successes + self.failures), self.prior.mean, 1.0]
        peak = 0.5
        for _ in range(8):  # each round puts many more nodes near the best one so far
            rates, _ = _rate_nodes([*cuts, peak])
            peak = float(rates[self._log_joint(rates).argmax()])
        return [*cuts, peak]

    @cached_property
    def _log_area(self) -> float:
        rates, weights = _rate_nodes(self._cuts)
        return float(special.logsumexp(self._log_joint(rates), b=weights))

    def _average(self, function: Callable[[Array], Array], x: Real) -> Real:
        """The posterior mean of ``function(rate − x)``."""

        def average(one: Reweighted, x: float) -> float:
            rates, weights = _rate_nodes([*one._cuts, x])
            mass = weights * np.exp(one._log_joint(rates) - one._log_area)
            return float((function(rates - x) * mass).sum() / mass.sum())

        return self._each(average, x)


def _rate_nodes(cuts: list[float]) -> tuple[Array, Array]:
    return tanh_sinh(np.unique(np.clip(cuts, 0, 1)).tolist(), density=64)


def log_chi_rule(df: float, shrink: float = 0) -> tuple[Array, Array]:
    """Nodes for averaging over log W, where W² is χ² over ``df``, and the logs of their weights.

    The nodes centre on ``-shrink``, for an integrand that grows as W falls.
    """
    count = 41 if df > 1000 else 81 if df > 30 else 401  # fewer, the closer log W is to normal
    angles = np.linspace(-1, 1, count) * math.asinh(9 + 60 / math.sqrt(df))
    centred = np.sinh(angles) / math.sqrt(2 * df)
    at_peak, shifted = (
        df * (log_w - np.expm1(np.minimum(2 * log_w, 300)) / 2) + np.log(np.cosh(angles))
        for log_w in (centred, centred - shrink)
    )
    return centred - shrink, shifted - math.log(np.exp(at_peak).sum())


@dataclass(frozen=True)
class ExplainedShare(Distribution):
    """The posterior of η² = V / (V + σ²), where V is the variance of a linear model's mean.

    Given σ, nV/σ² is noncentral χ². Averaged over σ, it is a central χ² with ``slopes + 2J``
    degrees of freedom, where J is negative binomial. ``odds`` is R² / (1 − R²).
    """

    n: int
    slopes: int
    df: float
    odds: float
    support = (0.0, 1.0)

    @cached_property
    def _mixture(self) -> tuple[Array, Array, float]:
        """The shapes of gamma variables, their probabilities, and the rate of η² / (1 − η²)."""
        size, odds = self.df / 2, self.odds
        mean, sd = size * odds, math.sqrt(size * odds * (1 + odds))
        low, high = max(mean - 9 * sd, 0), mean + 9 * sd + 40 * (1 + odds)
        blur = 1.0
        if high - low < 5000:
            j, spacing = np.arange(math.floor(low), high, dtype=float), np.ones(1)
        else:  # J is as good as continuous, and the components have one width in √J
            count = min(max(int(4 * (high**0.5 - low**0.5)), 200), 5000)
            step = (high**0.5 - low**0.5) / count
            spacing = low**0.5 + (np.arange(count) + 0.5) * step
            j, blur = spacing**2, max(4 * step**2, 1)  # widen them if they would leave gaps
        log_mass = (
            special.xlogy(j, odds / (1 + odds)) - special.betaln(j + 1, size) - np.log(j + size)
        )
        mass = np.exp(log_mass - log_mass.max()) * spacing
        return (self.slopes / 2 + j) / blur, mass / mass.sum(), self.n / 2 / blur

    @cached_property
    def _bulk(self) -> tuple[float, float, float]:
        """The middle of the distribution, and two shares with all of its mass between them."""
        shapes, mass, rate = self._mixture
        ends = special.gammaincinv(shapes[0], 1e-16), special.gammainccinv(shapes[-1], 1e-16)
        low, middle, high = (g / (g + rate) for g in (ends[0], shapes @ mass, ends[1]))
        return float(low), float(middle), float(high)

    @cached_property
    def mean(self) -> float:
        return float(self.excess(0.0))

    @property
    def spread(self) -> float:
        return (self._bulk[2] - self._bulk[0]) / 20

    def _gamma(self, x: float) -> float:
        return self._mixture[2] * max(x, 0) / (1 - x) if x < 1 else math.inf

    def pdf(self, x: Real) -> Real:
        shapes, mass, rate = self._mixture

        def density(share: float) -> Real:
            return _gamma_density(shapes, self._gamma(share)) @ mass * rate / (1 - share) ** 2

        return elementwise(lambda x: float(density(x)) if 0 < x < 1 else 0.0, x)

    def tail(self, x: Real, side: int) -> Real:
        shapes, mass, _ = self._mixture
        return elementwise(lambda x: min(_gamma_tail(shapes, self._gamma(x), side) @ mass, 1), x)

    def beyond(self, x: Real, side: int) -> Real:
        def area(start: float) -> float:  # the area under the survival function
            shares, weights = tanh_sinh([max(cut, start) for cut in self._bulk], density=16)
            return max(self._bulk[0] - start, 0) + float(self.sf(shares) @ weights)

        return elementwise(area, x) + (0 if side > 0 else x - self.mean)


def tanh_sinh(cuts: list[float], density: int) -> tuple[Array, Array]:
    """Nodes and weights for integrating from the first cut to the last.

    Each stretch between cuts gets about ``6 * density`` nodes. They crowd towards the cuts, so
    the integrand may have a kink or a pole there.
    """
    steps = np.arange(-3 * density, 3 * density + 1) / density
    angles = np.pi / 2 * np.sinh(steps)
    nodes = (1 + np.tanh(angles)) / 2
    weights = np.pi / 4 / density * np.cosh(steps) / np.cosh(angles) ** 2
    edges = np.array(cuts)[:, None]
    widths = edges[1:] - edges[:-1]
    return (edges[:-1] + widths * nodes).ravel(), (widths * weights).ravel()
