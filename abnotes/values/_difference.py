"""The difference of two independent variables, by quadrature.

Every quantity is an average, over the narrower variable, of a closed form for the wider one.
P(X − Y ≤ d), for instance, is the average over Y of ``X.cdf(Y + d)``. That integrand changes
slowly where Y has its mass, however unequal the two arms are.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from abnotes._numeric import Array, Real, tanh_sinh
from abnotes.values._chi import ScaledChi, log_chi_rule
from abnotes.values.distributions import Beta, Distribution, StudentT

__all__ = ["Difference"]

_MIRROR = {"cdf": "sf", "sf": "cdf", "shortfall": "excess", "excess": "shortfall", "pdf": "pdf"}
_NEGLIGIBLE = 40  # the integral stops where the density has fallen by this many powers of e


@dataclass(frozen=True)
class Difference(Distribution):
    """The distribution of ``first − second``, for two Betas, two t, or a χ and a normal.

    Probabilities are right to 1e-8, as an absolute error.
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
        return self._each(partial(_average, "pdf"), x)

    def cdf(self, x: Real) -> Real:
        return self._each(partial(_average, "cdf"), x)

    def sf(self, x: Real) -> Real:
        return self._each(partial(_average, "sf"), x)

    def shortfall(self, x: Real) -> Real:
        return self._each(partial(_average, "shortfall"), x)

    def excess(self, x: Real) -> Real:
        return self._each(partial(_average, "excess"), x)

    def _parameters(self) -> tuple[Any, ...]:
        return self.first._parameters() + self.second._parameters()

    def _rebuild(self, *parameters: Any) -> "Difference":
        half = len(parameters) // 2
        return Difference(
            type(self.first)(*parameters[:half]), type(self.second)(*parameters[half:])
        )


def _average(quantity: str, difference: Difference, x: float) -> float:
    wide, narrow = difference.first, difference.second
    if isinstance(wide, Beta) and isinstance(narrow, Beta) and wide.mean + narrow.mean > 1:
        # Floats are dense near 0 and sparse near 1, so compare the rates of failure.
        wide, narrow = Beta(narrow.b, narrow.a), Beta(wide.b, wide.a)
    if wide.spread < narrow.spread:
        wide, narrow, x, quantity = narrow, wide, -x, _MIRROR[quantity]

    if isinstance(narrow, Beta):
        points, weights = _beta_nodes(narrow, kinks=(-x, 1 - x))
    elif isinstance(narrow, ScaledChi):
        log_w, log_weights = log_chi_rule(narrow.df)
        points, weights = narrow.scale * np.exp(log_w), np.exp(log_weights)
    elif narrow.scale == 0:
        points, weights = np.zeros(1), np.ones(1)
        x += narrow.mean
    elif narrow.df <= 1 and quantity in ("shortfall", "excess"):
        return math.inf
    else:
        x += narrow.mean
        points, weights = _t_nodes(
            narrow, step=(0 if isinstance(wide, ScaledChi) else wide.mean) - x
        )
    return float((getattr(wide, quantity)(points + x) * weights).sum() / weights.sum())


def _stretched(low: float, high: float, cuts: list[float], normal: bool) -> tuple[Array, Array]:
    """A rule on (low, high), dense around zero and at each cut, and sparse far out.

    A density that is close to normal needs fewer nodes than a skewed or heavy-tailed one.
    """
    inner = [cut for cut in {0.0, *cuts} if low < cut < high]
    edges = [math.asinh(edge) for edge in sorted([low, high, *inner])]
    angles, weights = tanh_sinh(edges, density=12 if normal else 48)
    return np.sinh(angles), weights * np.cosh(angles)


def _t_nodes(t: StudentT, step: float) -> tuple[Array, Array]:
    """Deviations from a t variable's mean with their weights, crowding around ``step``."""
    df = min(t.df, 1e30)
    reach = math.sqrt(df * math.expm1(2 * _NEGLIGIBLE / max(df - 1, 1)))
    z, weights = _stretched(-reach, reach, [step / t.scale], normal=df > 30)
    return z * t.scale, weights * StudentT(df).pdf(z)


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
