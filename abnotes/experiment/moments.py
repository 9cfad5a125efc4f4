"""One metric's totals in one arm, and their reduction to a ``Summary``: plain, ratio or CUPED."""

import math
from dataclasses import dataclass
from typing import Any

from abnotes.samples import Summary


@dataclass(frozen=True)
class Moments:
    """The joint moments of an outcome y and its partner x, a covariate or a denominator.

    ``yy``, ``xx`` and ``xy`` are sums of products of deviations from the arm's own means.
    """

    n: int
    y: float
    yy: float
    x: float = 0.0
    xx: float = 0.0
    xy: float = 0.0
    extremes: tuple[float, float] | None = None  # the lowest and highest y

    def residual(self, mean: float, slope: float = 0.0, scale: float = 1.0) -> Summary:
        """The summary of (y − slope·x) / scale, moved to the given mean."""
        squares = self.yy - 2 * slope * self.xy + slope**2 * self.xx
        if squares <= 1e-12 * self.yy:  # y is a straight line in x, up to rounding
            squares = 0.0
        return Summary(self.n, mean, math.sqrt(squares / max(self.n - 1, 1)) / abs(scale))

    def ratio(self) -> Summary:
        """The delta method: near the means, ȳ/x̄ moves as the mean of (y − ratio·x)/x̄ does."""
        return self.residual(self.y / self.x, slope=self.y / self.x, scale=self.x)


@dataclass(frozen=True)
class Reduced:
    """An experiment after aggregation. Arms come in order, the control first."""

    sizes: dict[Any, int]
    samples: dict[str, dict[Any, Moments]]  # by metric, then by arm
    notes: tuple[str, ...]


def cuped(first: Moments, second: Moments) -> tuple[Summary, Summary]:
    """Both arms' outcomes, less the part that the covariate predicts by one shared slope."""
    weight = first.n * second.n / (first.n + second.n)
    x_gap, y_gap = first.x - second.x, first.y - second.y
    slope = 0.0
    if first.xx + second.xx > 0:
        slope = (first.xy + second.xy + weight * x_gap * y_gap) / (
            first.xx + second.xx + weight * x_gap**2
        )
    shift = slope * x_gap * weight
    return (
        first.residual(first.y - shift / first.n, slope),
        second.residual(second.y + shift / second.n, slope),
    )
