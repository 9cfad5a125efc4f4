"""The moments of one metric in one cell of an experiment: all that leaves the data's engine."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from abnotes._numeric import Array, Real
from abnotes.values.samples import Counts, Summary

_DEGREES = np.add.outer(range(4), range(4))
_BINOMIALS = np.array([[math.comb(i, k) for k in range(4)] for i in range(4)], dtype=float)
_STEPS = np.tril(np.subtract.outer(range(4), range(4), dtype=float))
_THIN = 10  # units in a phase, below which their variance counts only if it exceeds the usual one
_ROUNDING = 1e-13  # a spread this small beside the mean is the error of averaging a unit's rows


@dataclass(frozen=True)
class Moments:
    """The joint moments of an outcome y and its partner x, if it has one. ``a + b`` merges two.

    ``sums[i, j]`` adds up (y − ȳ)ⁱ (x − x̄)ʲ over the units, for i + j up to 3. So ``sums[0, 0]``
    counts them. The partner is a covariate or a denominator.
    """

    y: float
    x: float
    sums: Array
    low: float = math.inf  # the extremes of y, if they are known
    high: float = -math.inf
    has_cubes: bool = True
    is_mix: bool = False

    @classmethod
    def about(cls, y: float, x: float, sums: Array, **others: Any) -> "Moments":
        """The moments, from sums of the powers of distances from any point (y, x)."""
        dy, dx = sums[1, 0] / max(sums[0, 0], 1), sums[0, 1] / max(sums[0, 0], 1)
        central = _moved(sums, -dy, -dx)
        if central[0, 2] <= 1e-10 * sums[0, 2]:  # what rounding leaves of a constant partner
            central[:, 1:] = 0
        return cls(float(y + dy), float(x + dx), central, **others)

    @classmethod
    def of(cls, summary: Summary) -> "Moments":
        """The moments of an outcome that has no partner."""
        squares, sums = summary.sd**2 * (summary.n - 1), np.zeros((4, 4))
        cubes = (summary.skewness or 0) * squares**1.5 / summary.n**0.5
        sums[:, 0] = summary.n, 0, squares, cubes
        return cls(summary.mean, 0.0, sums, has_cubes=summary.skewness is not None)

    @classmethod
    def total(cls, parts: Collection["Moments"]) -> "Moments":
        """The moments of all the parts' units together."""
        largest = max(parts, key=lambda part: part.n)
        offsets = np.array([(part.y - largest.y, part.x - largest.x) for part in parts])
        sums = _moved(np.array([part.sums for part in parts]), *offsets.T).sum(axis=0)
        low, high = min(part.low for part in parts), max(part.high for part in parts)
        has_cubes = all(part.has_cubes for part in parts)
        return cls.about(largest.y, largest.x, sums, low=low, high=high, has_cubes=has_cubes)

    @classmethod
    def mix(cls, parts: Sequence["Moments"], weights: Array, variances: Array) -> "Moments":
        """A sample whose mean has the variance and skewness of the parts' weighted mean.

        Its size is what the parts would be worth if they had these ``variances``. So an arm that is
        small where the noise is counts as small, and the test allows for its skew.
        """
        weights, sizes = weights / weights.sum(), np.array([part.n for part in parts])
        noise = weights * variances if variances.any() else weights
        n, sums = max(round(noise.sum() / (noise @ (weights / sizes))), 2), np.zeros((4, 4))
        for part, weight, variance in zip(parts, weights, variances, strict=True):
            share = weight * n / part.n
            scales = [0, 0, share * weight * (n - 1) / (part.n - 1), share**3, 0, 0, 0]
            sums += part.sums * np.take(scales, _DEGREES)
            if part.n < _THIN:
                sums[2, 0] += scales[2] * max(variance * (part.n - 1) - part.sums[2, 0], 0)
        sums[0, 0] = n
        y, x = (weights @ [(part.y, part.x) for part in parts]).tolist()
        return cls(y, x, sums, is_mix=True)

    @cached_property
    def n(self) -> int:
        return round(float(self.sums[0, 0]))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments.total([self, other])

    def counts(self) -> Counts:
        """The counts of a y that is 0 or 1. A mix's size gives way, so that its rate is kept."""
        rarer, n = min(self.y, 1 - self.y), self.n
        if self.is_mix and round(rarer * n):
            n = round(round(rarer * n) / rarer)
        return Counts(round(self.y * n), n)

    def outcome(self) -> Summary:
        """The summary of y."""
        return self.combination(1, 0, self.y)

    def partner(self) -> Summary:
        """The summary of x."""
        return self.combination(0, 1, self.x)

    def combination(self, a: float, b: float, mean: float) -> Summary:
        """The summary of a·y + b·x, moved to the given mean."""
        s = self.sums.tolist()
        squares = a * a * s[2][0] + 2 * a * b * s[1][1] + b * b * s[0][2]
        cubes = a**3 * s[3][0] + 3 * a * b * (a * s[2][1] + b * s[1][2]) + b**3 * s[0][3]
        noise = self.n * (_ROUNDING * math.hypot(a * self.y, b * self.x)) ** 2
        skewness = 0.0
        # The second term is what rounding leaves when y is a straight line in x.
        if squares <= noise + 1e-12 * a**2 * s[2][0]:
            squares = 0.0
        else:  # rounding can also take the skewness past √n, which no sample's reaches
            skewness = self.n**0.5 * max(min(cubes / squares / squares**0.5, 1), -1)
        sd = math.sqrt(squares / max(self.n - 1, 1))
        return Summary(self.n, mean, sd, skewness if self.has_cubes else None)


def _moved(sums: Array, dy: Real, dx: Real) -> Array:
    """The sums after adding dy to every y and dx to every x, by the binomial theorem."""
    left, right = _BINOMIALS * np.array([dy, dx])[..., None, None] ** _STEPS
    with np.errstate(over="ignore", invalid="ignore"):  # only in the degrees that are dropped
        return np.where(_DEGREES <= 3, left @ sums @ right.mT, 0)
