"""Distributions built on χ²: the posteriors of σ and of the share of variance explained."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from abnotes._numeric import Array, Real, elementwise, plain, tanh_sinh
from abnotes.values.distributions import Distribution

__all__ = ["ExplainedShare", "ScaledChi"]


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
        from scipy import stats  # slow to import, and only plots need it

        inside = np.where(np.greater(x, 0), x, self.scale)
        gamma = self._gamma(inside)
        return plain(np.greater(x, 0) * stats.gamma.pdf(gamma, self.df / 2) * 2 * gamma / inside)

    def cdf(self, x: Real) -> Real:
        return self._tail(x, self.df, below=True)

    def sf(self, x: Real) -> Real:
        return self._tail(x, self.df, below=False)

    def shortfall(self, x: Real) -> Real:
        return x * self.cdf(x) - self.mean * self._tail(x, self.df + self.power, below=True)

    def excess(self, x: Real) -> Real:
        return self.mean * self._tail(x, self.df + self.power, below=False) - x * self.sf(x)

    def _gamma(self, x: Real) -> Real:
        """Half the χ² that corresponds to ``x``."""
        with np.errstate(divide="ignore", over="ignore"):
            return self.df / 2 * (np.maximum(x, 0.0) / self.scale) ** (2 * self.power)

    def _tail(self, x: Real, df: float, *, below: bool) -> Real:
        function = special.gammainc if below == (self.power > 0) else special.gammaincc
        return plain(function(df / 2, self._gamma(x)))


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
        from scipy import stats  # slow to import, and only plots need it

        shapes, mass, rate = self._mixture

        def density(share: float) -> float:
            if not 0 < share < 1:
                return 0.0
            return float(
                stats.gamma.pdf(self._gamma(share), shapes) @ mass * rate / (1 - share) ** 2
            )

        return elementwise(density, x)

    def cdf(self, x: Real) -> Real:
        return self._tail(special.gammainc, x)

    def sf(self, x: Real) -> Real:
        return self._tail(special.gammaincc, x)

    def _tail(self, gamma_tail: np.ufunc, x: Real) -> Real:
        shapes, mass, _ = self._mixture
        return elementwise(lambda x: min(float(gamma_tail(shapes, self._gamma(x)) @ mass), 1), x)

    def shortfall(self, x: Real) -> Real:
        return plain(np.maximum(x - self.mean + self.excess(x), 0))

    def excess(self, x: Real) -> Real:
        def area(start: float) -> float:  # the area under the survival function
            shares, weights = tanh_sinh([max(cut, start) for cut in self._bulk], density=16)
            return max(self._bulk[0] - start, 0) + float(self.sf(shares) @ weights)

        return elementwise(area, x)
