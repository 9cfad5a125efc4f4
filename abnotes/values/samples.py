"""Samples reduced to their sufficient statistics: ``Summary`` for means, ``Counts`` for rates.

The fields may be NumPy arrays, with one element for each of many experiments. A test on such
a batch returns a result whose fields are arrays too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns
from abnotes._checks import NanPolicy
from abnotes._numeric import EPSILON, Array, Real, unbox
from abnotes._text import Notes

__all__ = ["Counts", "Summary"]

_BLOCK = 10_000  # values at a time: they stay in the cache, and BLAS starts no threads for them
_ONES = np.ones(_BLOCK)
_size = partial(_checks.counts, least=1)


@dataclass(frozen=True)
class Summary:
    """The size, mean, standard deviation and skewness of a sample. ``a + b`` merges two.

    Parameters
    ----------
    n
        The number of observations.
    mean
        Their mean.
    sd
        Their standard deviation, with ``n - 1`` in the denominator; 0 for a single value.
    skewness
        Their skewness, as ``scipy.stats.skew`` gives it. It is optional, but without it no test
        can allow for skew. ``==`` ignores it.

    Examples
    --------
    >>> ab.Summary.of([1, 2, 3]) + ab.Summary.of([4, 5, 6, 14])
    Summary(n=7, mean=5.0, sd=4.32049..., skewness=1.406...)
    """

    n: Real
    mean: Real
    sd: Real
    skewness: Real | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        _checks.fields(self, n=_size, mean=_checks.numbers, sd=_checks.numbers)
        _checks.require("sd", self.sd, self.sd >= 0, "cannot be negative")
        if self.skewness is not None:
            _checks.fields(self, skewness=_checks.numbers)

    @classmethod
    def of(cls, values: ArrayLike, *, nan_policy: NanPolicy = "raise") -> "Summary":
        """Summarise raw observations."""
        _checks.nan_policy(nan_policy)
        return to_summary(values, "values", nan_policy, least=1)[0]

    @classmethod
    def of_rows(cls, rows: ArrayLike) -> "Summary":
        """Summarise each row of a matrix as a sample of its own, for simulations."""
        values = _columns.to_array(rows, "rows", ndim=2)
        _columns.require_size("each row", values.shape[1], 2)
        _columns.complete_rows({"rows": values.ravel()}, "raise")
        deviations = np.subtract(values, values[:, :1], dtype=float)
        offset = deviations.mean(axis=1)
        deviations -= offset[:, None]
        n, spread = values.shape[1], deviations.std(axis=1)
        deviations /= (spread + (spread == 0))[:, None]
        skewness = np.einsum("ij,ij,ij->i", deviations, deviations, deviations) / n
        return cls(n, values[:, 0] + offset, spread * (n / (n - 1)) ** 0.5, skewness)

    @property
    def standard_error(self) -> Real:
        """The standard error of the mean."""
        return self.sd / self.n**0.5

    def __add__(self, other: "Summary") -> "Summary":
        if not isinstance(other, Summary):
            return NotImplemented
        n = self.n + other.n
        gap, share = other.mean - self.mean, other.n / n
        within = np.hypot(self.sd * (self.n - 1) ** 0.5, other.sd * (other.n - 1) ** 0.5)
        length = np.hypot(within, gap * (self.n * share) ** 0.5)
        skewness = None
        if self.skewness is not None and other.skewness is not None:
            unit = length + (length == 0)
            cubes = self._cubes(-gap * share, unit) + other._cubes(gap * (self.n / n), unit)
            skewness = unbox(cubes * n**0.5)
        return Summary(n, self.mean + gap * share, unbox(length / (n - 1) ** 0.5), skewness)

    def _cubes(self, offset: Real, unit: Real) -> Real:
        """The sum of cubed distances, in some unit, from a point ``offset`` below the mean."""
        spread, offset = self.sd / unit * (1 - 1 / self.n) ** 0.5, offset / unit
        return self.n * (self.skewness * spread**3 + 3 * offset * spread**2 + offset**3)

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented  # lets sum() merge a list


@dataclass(frozen=True)
class Counts:
    """The successes among some trials, such as buyers among visitors. ``a + b`` merges two.

    Examples
    --------
    >>> (ab.Counts(successes=30, trials=200) + ab.Counts.of([1, 0, 0, 1] * 50)).rate
    0.325
    """

    successes: Real
    trials: Real

    def __post_init__(self) -> None:
        _checks.fields(self, successes=_checks.counts, trials=_size)
        if not np.all(self.successes <= self.trials):
            successes, trials = np.broadcast_arrays(self.successes, self.trials)
            first = np.argmax(successes > trials)
            raise ValueError(
                f"successes={successes.flat[first]} exceeds trials={trials.flat[first]}; "
                "the arguments may be swapped: pass successes first."
            )

    @classmethod
    def of(cls, values: ArrayLike, *, nan_policy: NanPolicy = "raise") -> "Counts":
        """Count raw outcomes, each 0 or 1 (or False or True)."""
        _checks.nan_policy(nan_policy)
        return to_counts(values, "values", nan_policy)[0]

    @property
    def failures(self) -> Real:
        """The trials that were not successes."""
        return self.trials - self.successes

    @property
    def rate(self) -> Real:
        """The share of trials that were successes."""
        return self.successes / self.trials

    def summary(self) -> Summary:
        """The ``Summary`` of the zeros and ones behind these counts."""
        variance = self.rate * self.failures / np.maximum(self.trials - 1, 1)
        spread = np.maximum(1.0 * self.successes * self.failures, 1) ** 0.5
        skewness = (self.failures - self.successes) / spread * (variance > 0)
        return Summary(self.trials, self.rate, unbox(variance**0.5), unbox(skewness))

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        return Counts(self.successes + other.successes, self.trials + other.trials)

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented  # lets sum() merge a list


Sample: TypeAlias = ArrayLike | Summary | Counts


def as_summary(sample: Summary | Counts) -> Summary:
    """A reduced sample as a ``Summary``, whichever kind it is."""
    return sample.summary() if isinstance(sample, Counts) else sample


def stacked(samples: Sequence[Any]) -> Any:
    """Samples of one kind as a batch. A skewness that any of them lacks is dropped for all."""
    return type(samples[0])(*map(np.array, zip(*map(known, samples), strict=False)))


def known(sample: Summary | Counts) -> list[Any]:
    """A sample's fields, without a skewness that it lacks."""
    return [value for value in vars(sample).values() if value is not None]


def as_rates(*samples: Summary) -> list[Counts]:
    """All the samples as ``Counts``, if they vary as only zeros and ones do, and otherwise none."""
    rates = []
    for sample in samples:
        ones = np.rint(np.clip(sample.mean, 0, 1) * sample.n)
        if not np.all(abs(sample.mean * sample.n - ones) <= 1e-9 * ones):
            return []
        rates.append(Counts(ones, sample.n))
        if not np.allclose(sample.sd, rates[-1].summary().sd, rtol=1e-6, atol=0):
            return []
    return rates if any(np.any(sample.sd) for sample in samples) else []


def to_summary(
    sample: Any, name: str, nan_policy: NanPolicy, least: int = 2
) -> tuple[Summary, Notes]:
    """Any sample as a ``Summary``, and a note if missing values were dropped from it."""
    if isinstance(sample, Summary | Counts):
        ready = as_summary(sample)
        _columns.require_size(name, ready.n, least)
        return ready, ()
    values = _columns.to_array(sample, name)
    _columns.require_size(name, values.size, least)
    mean, sd, skewness = _moments(values)
    notes: Notes = ()
    if not 1e-90 < sd < 1e90:  # a value is missing, none vary, or their cubes leave a float's range
        values, notes = _columns.observations(values, name, nan_policy, least)
        unit = math.ldexp(0.5, math.frexp(max(float(values.max()), -float(values.min())))[1])
        mean, sd, skewness = _moments(np.divide(values, unit, dtype=float))
        mean, sd = unit * mean, unit * sd
    if sd <= EPSILON * abs(mean):  # rounding alone leaves this much between copies of one number
        sd, skewness = 0, 0
    return Summary(values.size, mean, sd, skewness), notes


def _moments(values: Array) -> tuple[float, float, float]:
    """The mean, standard deviation and skewness, reading the data once.

    Sums are taken around the first block's mean, so a large offset costs no precision.
    """
    n, centre, total, squares, cubes = values.size, 0.0, 0.0, 0.0, 0.0
    with np.errstate(all="ignore"):
        for start in range(0, n, _BLOCK):
            block = values[start : start + _BLOCK]
            if start == 0:
                centre = float(block.dot(_ONES[: block.size])) / block.size
            deviations = np.subtract(block, centre, dtype=float)
            total += deviations.dot(_ONES[: deviations.size])
            squares += deviations.dot(deviations)
            cubes += deviations.dot(np.square(deviations))
        offset = total / n
        cubes -= offset * (3 * squares - 2 * total * offset)
        squares = max(squares - total * offset, 0.0)
        skewness = cubes / squares**1.5 * n**0.5 if squares else 0.0
    return float(centre + offset), math.sqrt(squares / max(n - 1, 1)), float(skewness)


def to_counts(sample: Any, name: str, nan_policy: NanPolicy) -> tuple[Counts, Notes]:
    """Any binary sample as ``Counts``, and a note if missing values were dropped from it."""
    if isinstance(sample, Counts):
        return sample, ()
    if isinstance(sample, Summary | int | float):
        raise TypeError(
            f"{name}={_checks.show(sample)} must be Counts(successes, trials), or 0/1 outcomes."
        )
    values, notes = _columns.observations(sample, name, nan_policy, least=1)
    ones = values if values.dtype.kind == "b" else values == 1
    successes = int(np.count_nonzero(ones))
    if ones is not values and successes + np.count_nonzero(values == 0) != values.size:
        raise ValueError(
            f"{name} holds {_checks.show(values[~ones & (values != 0)][0])}, but outcomes must be "
            "0 or 1; for totals pass Counts(successes, trials), and for amounts use t_test."
        )
    return Counts(successes, values.size), notes
