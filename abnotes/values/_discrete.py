"""The difference of two independent discrete variables, without forming every pair."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from abnotes._numeric import Array, Real, elementwise, plain
from abnotes.values.distributions import Distribution

__all__ = ["DiscreteDifference"]


@dataclass(frozen=True, eq=False)
class DiscreteDifference(Distribution):
    """The distribution of X − Y, given each one's sorted values and their probabilities.

    ``pdf`` is for drawing: it spreads each value's probability over half a standard deviation.
    """

    x: Array
    x_mass: Array
    y: Array
    y_mass: Array
    noise: float = 0.0  # a difference this close to a value counts as equal to it

    @cached_property
    def mean(self) -> float:
        (x, y), gap = self._centred, self.x[self.x.size // 2] - self.y[self.y.size // 2]
        return float(gap + x @ self.x_mass - y @ self.y_mass)

    @cached_property
    def spread(self) -> float:
        parts = (
            (values - values @ mass) * np.sqrt(mass)
            for values, mass in zip(self._centred, (self.x_mass, self.y_mass), strict=True)
        )
        return math.hypot(*(np.hypot.reduce(part) for part in parts))

    @cached_property
    def _centred(self) -> tuple[Array, Array]:
        return self.x - self.x[self.x.size // 2], self.y - self.y[self.y.size // 2]

    @cached_property
    def _negated(self) -> "DiscreteDifference":
        return DiscreteDifference(self.y, self.y_mass, self.x, self.x_mass, self.noise)

    @cached_property
    def _mass_below(self) -> Array:
        return np.concatenate(([0], np.cumsum(self.x_mass)))

    def _below(self, x: Real, side: Any) -> Real:
        def total(point: float) -> float:
            point += self.noise if side == "right" else -self.noise
            return min(
                float(self._mass_below[self.x.searchsorted(self.y + point, side)] @ self.y_mass), 1
            )

        return elementwise(total, x)

    def cdf(self, x: Real) -> Real:
        return self._below(x, "right")

    def sf(self, x: Real) -> Real:
        return self._negated._below(-x, "left")

    def mass_at(self, x: float) -> float:
        return float(self.cdf(x) - self._below(x, "left"))

    def pdf(self, x: Real) -> Real:
        half = self.spread / 4 or 1.0
        return (self.cdf(x + half) - self.cdf(x - half)) / (2 * half)

    def shortfall(self, x: Real) -> Real:
        centre = self.x[self.x.size // 2]
        moment = np.concatenate(([0], np.cumsum(self._centred[0] * self.x_mass)))

        def total(point: float) -> float:
            rank = self.x.searchsorted(self.y + point)
            each = (self.y - centre + point) * self._mass_below[rank] - moment[rank]
            return max(float(each @ self.y_mass), 0.0)

        return elementwise(total, x)

    def excess(self, x: Real) -> Real:
        return self._negated.shortfall(-x)

    def ppf(self, q: Real) -> Real:
        return plain(elementwise(self._quantile, q))

    def _quantile(self, q: float) -> float:
        """Bisect on the cdf, then step to the nearest difference that can really occur."""
        low, high = self.x[0] - self.y[-1], self.x[-1] - self.y[0]
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (low, middle) if self.cdf(middle) >= q else (middle, high)
        rank = self.x.searchsorted(self.y + high)
        gaps = (self.x.take([rank - 1, rank], mode="clip") - self.y).ravel()
        return float(gaps[np.abs(gaps - high).argmin()])
