"""A mixture of normals, and learning one as a prior from past experiments."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from abnotes import _checks, _columns, _text
from abnotes._checks import NanPolicy
from abnotes._numeric import Array, Real, unbox
from abnotes._text import Notes
from abnotes.values.distributions import EffectPrior, Normal, normal_log_density

__all__ = ["NormalMixture", "fit_prior"]

_SCALES = 24
_FEWEST = 5


@dataclass(frozen=True, repr=False, eq=False)
class NormalMixture(EffectPrior):
    """A weighted mixture of normal distributions, usable as ``prior=``.

    Its posterior is a mixture too. A small estimate hands the weight to the narrow components
    and is shrunk hard; a large one hands it to the wide components and is left almost alone.

    Parameters
    ----------
    weights, means, sds
        One number for each component. The weights are scaled to sum to 1.
    notes
        From ``fit_prior``: how many experiments were omitted, if any were.

    Examples
    --------
    >>> prior = ab.NormalMixture(weights=[0.9, 0.1], means=[0, 0], sds=[0.5, 5])
    >>> [round(prior.update(estimate, 1).mean, 2) for estimate in (2, 8)]
    [0.55, 7.69]
    """

    weights: Any
    means: Any
    sds: Any
    notes: Notes = ()

    def __post_init__(self) -> None:
        given = {"weights": self.weights, "means": self.means, "sds": self.sds}
        weights, means, sds = np.broadcast_arrays(
            *(_checks.numbers(name, np.atleast_1d(value)) for name, value in given.items())
        )
        total = weights.sum(axis=-1, keepdims=True)
        _checks.require("weights", weights, (weights >= 0) & (total > 0), "must be positive")
        _checks.require("sds", sds, sds > 0, "must be above 0")
        for name, value in (("weights", weights / total), ("means", means), ("sds", sds)):
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        if self.weights.ndim > 1:
            return f"a batch of {self.weights[..., 0].size:,} normal mixtures"
        mean, sd = _text.to_precision(self.mean, self.spread, precision=self.spread)
        notes = "".join(f"; {note.lower().rstrip('.')}" for note in self.notes)
        return f"a mixture of {self.weights.size} normals (mean {mean}, sd {sd}{notes})"

    def update(self, estimate: Real, standard_error: Real) -> "NormalMixture":
        """The posterior after an estimate with a normal error of known size."""
        weights = special.softmax(self._log_joint(estimate, standard_error), axis=-1)
        parts = self._parts.update(_each_part(estimate), _each_part(standard_error))
        return NormalMixture(weights, parts.mean, parts.sd)

    def log_evidence(self, estimate: Real, standard_error: Real) -> Real:
        return unbox(special.logsumexp(self._log_joint(estimate, standard_error), axis=-1))

    def rvs(self, size: int, random_state: Any = None) -> Array:
        rng = np.random.default_rng(random_state)
        part = rng.choice(self.weights.size, size, p=self.weights)
        return rng.normal(self.means[part], self.sds[part])  # type: ignore[no-any-return]

    @property
    def mean(self) -> Real:
        """The mean of the mixture."""
        return self._average(self.means)

    @property
    def spread(self) -> Real:
        distances = np.hypot(self.sds, self.means - _each_part(self.mean))
        return unbox(np.hypot.reduce(np.sqrt(self.weights) * distances, axis=-1))

    def pdf(self, x: Real) -> Real:
        return self._average(self._parts.pdf(_each_part(x)))

    def tail(self, x: Real, side: int) -> Real:
        return self._average(self._parts.tail(_each_part(x), side))

    def beyond(self, x: Real, side: int) -> Real:
        return self._average(self._parts.beyond(_each_part(x), side))

    def ppf(self, q: Real) -> Real:
        own = self._parts.ppf(_each_part(q))  # the mixture's quantile lies among its components'
        low, high = own.min(axis=-1), own.max(axis=-1)
        for _ in range(60):
            middle = (low + high) / 2
            short = self.cdf(middle) < q
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return unbox(high)

    @property
    def _parts(self) -> Normal:
        return Normal(self.means, self.sds)

    def _average(self, values: Array) -> Real:
        return unbox((self.weights * values).sum(axis=-1))

    def _log_joint(self, estimate: Real, standard_error: Real) -> Array:
        evidence = self._parts.log_evidence(_each_part(estimate), _each_part(standard_error))
        return special.xlogy(1, self.weights) + evidence  # type: ignore[no-any-return]


def _each_part(values: Real) -> Array:
    """The values with a last axis added, to broadcast against the components."""
    return np.asarray(values, dtype=float)[..., None]


def fit_prior(
    effects: ArrayLike,
    standard_errors: ArrayLike,
    *,
    mean: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> NormalMixture:
    """Learn the distribution of true effects from past experiments, to use as ``prior=``.

    Real effects are mostly small and now and then large, so one normal fitted to them shrinks
    real winners too far. This fits normals of many widths around one centre, by maximum
    likelihood. Two things keep a short history from making it too sure: one imaginary experiment
    is spread over all the widths, and each width includes the uncertainty of the centre.

    Parameters
    ----------
    effects, standard_errors
        The estimates of at least five experiments, on one metric and in one unit. Include the
        failures: a prior learned from winners alone exaggerates as they do.
    mean
        The centre, if you want to fix it. Pass 0 when either arm could have been the control.
    nan_policy
        "raise" refuses missing values. "omit" drops those experiments, and the prior says how many.

    Examples
    --------
    >>> past = [0.2, -0.9, 0.4, 1.1, -0.3, 0.0, -1.2, 0.7, 6.5, -0.5]
    >>> prior = ab.fit_prior(past, [1.0] * 10, mean=0)
    >>> [round(prior.update(estimate, 1).mean, 1) for estimate in (2, 8)]
    [0.6, 7.8]
    """
    _checks.nan_policy(nan_policy)
    given = _columns.aligned({"effects": effects, "standard_errors": standard_errors})
    columns, notes = _columns.complete_rows(given, nan_policy, "experiment")
    x, errors = (column.astype(float) for column in columns)
    _columns.require_size("effects", x.size, _FEWEST, "experiment")
    _checks.require("standard_errors", errors, errors > 0, "must be above 0")
    _checks.require("standard_errors", errors, errors > 1e-100 * np.abs(x).max(), "is as good as 0")

    origin = float(np.median(x)) if mean is None else _checks.number("mean", mean)
    unit = float(np.quantile(errors, 0.1))
    x, errors = (x[:, None] - origin) / unit, errors[:, None] / unit
    beyond_noise = math.sqrt(max((x**2 - 4 * errors**2).max(), 4))
    scales = np.geomspace(0.1, 2 * beyond_noise, _SCALES)
    sds = np.hypot(scales, errors)

    weights, centre, centre_error = np.full(_SCALES, 1 / _SCALES), 0.0, 0.0
    for _ in range(40):  # expectation-maximisation, with cheap steps for the weights inside
        likelihood = special.softmax(normal_log_density(x - centre, sds), axis=1)
        before = weights
        for _ in range(25):
            shares = weights * ((1 / (likelihood @ weights)) @ likelihood)
            weights = (shares + 1 / _SCALES) / (x.size + 1)
        if mean is None:
            precision = (likelihood / sds**2) @ weights / (likelihood @ weights)
            centre = float(precision @ x[:, 0] / precision.sum())
            centre_error = float(precision.sum()) ** -0.5
        if np.abs(weights - before).max() < 1e-4:
            break
    return NormalMixture(
        weights, origin + unit * centre, unit * np.hypot(scales, centre_error), notes
    )
