"""All the treatment-control pairs of two samples, summarised without forming them.

A value's *placement* is the share of the other arm that it beats, with ties counted half. The mean
placement is the effect of the rank tests, and the placements' spread gives its standard error.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abnotes._numeric import Array
from abnotes.comparisons._exact_ranks import MOST_U_COST
from abnotes.values.distributions import Beta

_FEW_VARIED = 50  # values in the smaller arm, not counting its commonest


@dataclass(frozen=True)
class Placements:
    """What the rank tests need to know about two samples."""

    sizes: tuple[int, int]
    u: float
    placement_variances: tuple[float, float]  # of the treatment and the control, without n − 1
    tied_share: float  # of all the pairs
    varied: int  # how many of the smaller arm's values are not its commonest
    null_sd: float
    end_ties: tuple[int, int]  # how many values share the lowest rank, and the highest
    few_values: tuple[Array, ...]  # the arms' distinct values and their counts, if they are few

    @classmethod
    def of(cls, treatment: Array, control: Array) -> "Placements":
        m, n = treatment.size, control.size
        (x, x_counts), (y, y_counts) = _runs(np.sort(treatment)), _runs(np.sort(control))
        # One search places each distinct treatment value among the control's.
        slot = np.searchsorted(y, x)
        tied = np.flatnonzero(y.take(slot, mode="clip") == x)
        own, other = x_counts[tied], y_counts[slot[tied]]

        beaten = np.concatenate(([0.0], np.cumsum(y_counts)))[slot]
        beaten[tied] += other / 2
        beaten_by_control: Array = np.cumsum(np.bincount(slot, x_counts, y.size + 1)[:-1])
        beaten_by_control[slot[tied]] -= own / 2
        u = float(beaten @ x_counts)
        beaten -= u / m
        beaten_by_control -= m - u / n
        variances = (
            float(beaten @ (beaten * x_counts)) / (m * n**2),
            float(beaten_by_control @ (beaten_by_control * y_counts)) / (n * m**2),
        )

        cubes = x_counts @ x_counts**2 + y_counts @ y_counts**2 + 3 * (own * other) @ (own + other)
        total = m + n
        null_variance = m * n * max(total**3 - float(cubes), 0) / (12 * total * (total - 1))
        lowest = x_counts[0] * (x[0] <= y[0]) + y_counts[0] * (y[0] <= x[0])
        highest = x_counts[-1] * (x[-1] >= y[-1]) + y_counts[-1] * (y[-1] >= x[-1])
        few = x.size + y.size <= MOST_U_COST + 2
        return cls(
            sizes=(m, n),
            u=u,
            placement_variances=variances,
            tied_share=float(own @ other) / (m * n),
            varied=min(m, n) - int((x_counts if m < n else y_counts).max()),
            null_sd=math.sqrt(null_variance) if lowest < total else 0.0,
            end_ties=(int(lowest), int(highest)),
            few_values=(np.concatenate((x, y)), np.concatenate((x_counts, y_counts)))
            if few
            else (),
        )

    def tie_sizes(self) -> Array:
        """How many of the pooled observations share each value, from the lowest value up."""
        values, counts = self.few_values
        return np.bincount(np.unique(values, return_inverse=True)[1], counts).astype(int)

    @property
    def effect(self) -> float:
        return self.u / math.prod(self.sizes)

    @property
    def null_error(self) -> float:
        """The effect's standard error if the two distributions are identical."""
        return self.null_sd / math.prod(self.sizes)

    @property
    def degenerate(self) -> str | None:
        """Why the placements do not vary, if they do not."""
        if self.null_sd == 0:
            return "are all tied"
        return "do not overlap" if self.effect in (0, 1) else None

    @cached_property
    def _error_parts(self) -> list[float]:
        return [
            v / (size - 1) for v, size in zip(self.placement_variances, self.sizes, strict=True)
        ]

    @property
    def separate_error(self) -> float:
        """Brunner and Munzel's standard error, in which each arm has its own variance."""
        return math.sqrt(sum(self._error_parts))

    @property
    def _is_fragile(self) -> bool:
        """Whether the smaller arm has too few varied values to trust its own variance.

        Placements are skewed when ties are heavy or θ is far from ½. A small arm that misses the
        long tail is then off centre and has too little variance, both at once.
        """
        return self.sizes[0] != self.sizes[1] and self.varied < _FEW_VARIED

    @property
    def _pooled_error(self) -> float:
        (left, right), (m, n) = self.placement_variances, self.sizes
        return math.sqrt((m * left + n * right) / (m + n - 2) * (1 / m + 1 / n))

    @property
    def test_error(self) -> float:
        """The standard error for a test. At θ = ½, only heavy ties call for caution."""
        if self._is_fragile and self.tied_share > 0.1:
            return max(self.separate_error, self._pooled_error)
        return self.separate_error

    @property
    def interval_error(self) -> float:
        """The standard error for an interval, which must hold far from θ = ½ too.

        When most pairs are tied, the variance grows with the count of the other values. A 95%
        score interval for a count reaches about as far as if there were four more.
        """
        if not self._is_fragile:
            return self.separate_error
        smaller = self._error_parts[self.sizes.index(min(self.sizes))]
        unseen = 4 * smaller / max(self.varied, 1) if self.tied_share > 0.5 else 0
        return max(math.sqrt(self.separate_error**2 + unseen), self._pooled_error)

    @property
    def df(self) -> float:
        (left, right), (m, n) = self._error_parts, self.sizes
        return (left + right) ** 2 / (left**2 / (m - 1) + right**2 / (n - 1))

    def bootstrap(self) -> Beta:
        """A Beta with the mean and variance that θ has under Dirichlet(1, …, 1) weights."""
        (left, right), (m, n), mean = self.placement_variances, self.sizes, self.effect
        pair_variance = mean * (1 - mean) - self.tied_share / 4
        rest = pair_variance - left - right
        variance = left / (m + 1) + right / (n + 1) + rest / ((m + 1) * (n + 1))
        return Beta.from_moments(mean, variance)


def _runs(ordered: Array) -> tuple[Array, Array]:
    """The distinct values of a sorted array, and how often each occurs (as floats)."""
    changes = ordered[1:] != ordered[:-1]
    if changes.all():
        return ordered, np.ones(ordered.size)
    starts = np.concatenate(([0], np.flatnonzero(changes) + 1, [ordered.size]))
    return ordered[starts[:-1]], np.subtract(starts[1:], starts[:-1], dtype=float)
