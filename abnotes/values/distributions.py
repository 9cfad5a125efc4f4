"""The distributions that serve as priors and posteriors, on top of ``scipy.special``.

Method names follow ``scipy.stats``, whose objects take too long to build and call for
simulations. Parameters may be arrays.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy import special

from abnotes import _checks
from abnotes._numeric import Array, Real, elementwise, solve, unbox

__all__ = ["Beta", "Distribution", "EffectPrior", "Normal", "StudentT"]


class Distribution(ABC):
    """A distribution, with what a decision needs: tails and partial expectations."""

    support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    if TYPE_CHECKING:

        @property
        def mean(self) -> Real: ...

    @property
    @abstractmethod
    def spread(self) -> Real:
        """A typical distance from the mean: the standard deviation or the scale."""

    @abstractmethod
    def pdf(self, x: Real) -> Real:
        """The density at ``x``."""

    @abstractmethod
    def tail(self, x: Real, side: int) -> Real:
        """P(X > x) if ``side`` is 1, and P(X ≤ x) if it is −1. A small tail keeps its digits."""

    @abstractmethod
    def beyond(self, x: Real, side: int) -> Real:
        """How far X is expected to pass ``x`` on that side: E[max(side · (X − x), 0)]."""

    def cdf(self, x: Real) -> Real:
        """P(X ≤ x)."""
        return unbox(self.tail(x, -1))

    def sf(self, x: Real) -> Real:
        """P(X > x)."""
        return unbox(self.tail(x, 1))

    def shortfall(self, x: Real) -> Real:
        """The expected amount by which X falls below ``x``: E[max(x − X, 0)]."""
        return unbox(np.maximum(self.beyond(x, -1), 0))

    def excess(self, x: Real) -> Real:
        """The expected amount by which X exceeds ``x``: E[max(X − x, 0)]."""
        return unbox(np.maximum(self.beyond(x, 1), 0))

    def mass_at(self, x: float) -> float:
        """P(X = x), which is zero unless the distribution is discrete."""
        return 0.0

    def ppf(self, q: Real) -> Real:
        """The quantile: the ``x`` at which ``cdf(x)`` is ``q``."""
        return self._each(_invert_cdf, q)

    def _parameters(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))  # type: ignore[arg-type]

    def _rebuild(self, *parameters: Any) -> "Distribution":
        return type(self)(*parameters)

    def _each(self, function: Any, x: Real) -> Real:
        """``function(distribution, x)`` for each element of a batch, or of ``x``."""
        parameters = self._parameters()
        if not any(map(np.ndim, parameters)):
            return elementwise(partial(function, self), x)
        return elementwise(lambda x, *p: function(self._rebuild(*p), x), x, *parameters)


def _invert_cdf(distribution: Distribution, q: float) -> float:
    if q in (0, 1):
        return distribution.support[int(q)]
    _checks.probability("q", q)
    z = float(special.ndtri(q))

    def normal_score(x: float) -> float:  # close to a straight line, so few steps find the root
        return min(max(float(special.ndtri(distribution.cdf(x))), -40), 40)

    centre = distribution.mean if math.isfinite(distribution.mean) else 0.0
    root = solve(normal_score, z, centre + z * distribution.spread, distribution.spread / 4)
    return min(max(root, distribution.support[0]), distribution.support[1])


class _TFamily(Distribution):
    """The formulas of Student's t, which with infinite ``df`` are the normal distribution's."""

    df: Real

    def pdf(self, x: Real) -> Real:
        return unbox(np.exp(self.logpdf(x)))

    def logpdf(self, x: Real) -> Real:
        """The log of the density, which keeps its digits far out in a tail."""
        df = np.minimum(self.df, 1e30)  # a normal to the last digit, without inf / inf
        peak = special.poch(df / 2, 0.5) / np.sqrt(np.pi * df) / self.spread
        return np.log(peak) - (df + 1) / 2 * np.log1p(self._standard(x) ** 2 / df)

    def tail(self, x: Real, side: int) -> Real:
        return special.stdtr(self.df, -side * self._standard(x))

    def ppf(self, q: Real) -> Real:
        # stdtrit has the wrong sign at q = 0.
        distance = np.abs(special.stdtrit(self.df, q))
        return unbox(self.mean + self.spread * np.copysign(distance, np.subtract(q, 0.5)))

    def beyond(self, x: Real, side: int) -> Real:
        df = np.asarray(self.df, dtype=float)
        with np.errstate(divide="ignore"):  # with one degree of freedom, it is infinite
            factor = (1 + self._standard(x) ** 2 / df) / np.maximum(1 - 1 / df, 0)
        from_mean = factor * self.spread * (self.spread * self.pdf(x))  # E[X − mean; X > x]
        return from_mean - side * (x - self.mean) * self.tail(x, side)

    def _standard(self, x: Real) -> Real:
        return np.subtract(x, self.mean) / self.spread


@dataclass(frozen=True)
class StudentT(_TFamily):
    """Student's t around ``mean``: an estimate, its standard error and its degrees of freedom."""

    df: Real
    mean: Real = 0.0
    scale: Real = 1.0

    @property
    def spread(self) -> Real:
        return self.scale

    @property
    def is_normal(self) -> bool:
        """Whether the scale is known, so that the degrees of freedom are infinite."""
        return isinstance(self.df, float) and self.df == math.inf


class EffectPrior(Distribution):
    """A prior on an effect, which any test can update with its estimate and standard error."""

    @abstractmethod
    def update(self, estimate: Real, standard_error: Real) -> Distribution:
        """The posterior after an estimate with a normal error of known size."""

    @abstractmethod
    def log_evidence(self, estimate: Real, standard_error: Real) -> Real:
        """The log density of such an estimate, averaged over this prior."""

    @abstractmethod
    def rvs(self, size: int, random_state: Any = None) -> Array:
        """Effects drawn at random from this prior."""


@dataclass(frozen=True)
class Normal(_TFamily, EffectPrior):
    """A normal distribution. As ``prior=`` it describes the effect, in the effect's own units.

    Examples
    --------
    >>> print(ab.Normal(mean=0, sd=3).update(estimate=5, standard_error=4))
    Normal(1.8, 2.4)
    """

    mean: Real
    sd: Real
    df = math.inf

    def __post_init__(self) -> None:
        _checks.fields(self, mean=_checks.numbers, sd=_checks.numbers)
        _checks.require("sd", self.sd, self.sd > 0, "must be above 0")

    def __str__(self) -> str:
        is_batch = np.ndim(self.mean + self.sd)
        return repr(self) if is_batch else f"Normal({self.mean:.4g}, {self.sd:.4g})"

    def update(self, estimate: Real, standard_error: Real) -> "Normal":
        """The posterior after an estimate with a normal error of known size."""
        estimate = _checks.numbers("estimate", estimate)
        standard_error = _checks.numbers("standard_error", standard_error)
        _checks.require("standard_error", standard_error, standard_error > 0, "must be above 0")
        total = np.hypot(self.sd, standard_error)
        trust = self.sd / total
        mean = trust**2 * estimate + (standard_error / total) ** 2 * self.mean
        return Normal(unbox(mean), unbox(trust * standard_error))

    def log_evidence(self, estimate: Real, standard_error: Real) -> Real:
        return normal_log_density(estimate - self.mean, np.hypot(self.sd, standard_error))

    def rvs(self, size: int, random_state: Any = None) -> Array:
        return np.random.default_rng(random_state).normal(self.mean, self.sd, size)

    @property
    def spread(self) -> Real:
        return self.sd


def normal_log_density(deviation: Real, sd: Real) -> Real:
    """The log density of a normal distribution at some distance from its mean."""
    return -((deviation / sd) ** 2) / 2 - np.log(sd * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Beta(Distribution):
    """A Beta distribution. As ``prior=`` it describes each arm's rate.

    It weighs as much as ``a`` earlier successes and ``b`` earlier failures.

    Examples
    --------
    >>> ab.Beta(1, 1).update(successes=3, failures=7)
    Beta(a=4.0, b=8.0)
    """

    a: Real
    b: Real
    support = (0.0, 1.0)

    def __post_init__(self) -> None:
        _checks.fields(self, a=_checks.numbers, b=_checks.numbers)
        for name, value in vars(self).items():
            _checks.require(name, value, value > 0, "must be above 0; Beta(1, 1) is uniform")

    def __str__(self) -> str:
        return repr(self) if np.ndim(self.a + self.b) else f"Beta({self.a:.6g}, {self.b:.6g})"

    @classmethod
    def from_moments(cls, mean: float, variance: float) -> "Beta":
        """The Beta distribution with this mean and variance."""
        weight = mean * (1 - mean) / variance - 1
        return cls(mean * weight, (1 - mean) * weight)

    def update(self, successes: Real, failures: Real) -> "Beta":
        """The posterior after some successes and failures."""
        for name, count in (("successes", successes), ("failures", failures)):
            _checks.require(name, count, _checks.numbers(name, count) >= 0, "cannot be negative")
        return Beta(self.a + successes, self.b + failures)

    @property
    def mean(self) -> Real:
        """The expected rate."""
        return self.a / (self.a + self.b)

    @property
    def spread(self) -> Real:
        return (self.mean * self.b / (self.a + self.b) / (self.a + self.b + 1)) ** 0.5

    def pdf(self, x: Real) -> Real:
        from scipy import stats  # slow to import, and only plots need it

        return unbox(stats.beta.pdf(x, self.a, self.b))

    def tail(self, x: Real, side: int) -> Real:
        return beta_tail(self.a, self.b, np.clip(x, 0.0, 1.0), side)

    def beyond(self, x: Real, side: int) -> Real:
        tilted = Beta(self.a + 1, self.b)
        return side * (self.mean * tilted.tail(x, side) - x * self.tail(x, side))


def beta_tail(a: Real, b: Real, x: Real, side: int = -1) -> Real:
    """The regularised incomplete beta function, or on the upper side its complement."""
    # Given two whole numbers, SciPy sums binomial terms, and loses eight digits at 10⁹ trials.
    return (special.betainc if side < 0 else special.betaincc)(a, np.nextafter(b, math.inf), x)


def check_prior(prior: object, *, rates: bool = False, wins: bool = False) -> None:
    """Raise unless the test can use this prior. ``wins``: the effect is ½ under the null."""
    if wins and isinstance(prior, EffectPrior) and not 0.05 < prior.mean < 0.95:
        raise ValueError(
            f"prior={prior} is far from 0.5, but the effect here is a probability, and 0.5 means "
            "no difference; centre the prior there."
        )
    if prior is None or isinstance(prior, EffectPrior) or (rates and isinstance(prior, Beta)):
        return
    kinds = "Beta(a, b) on each rate, or " if rates else ""
    raise TypeError(
        f"prior={_checks.show(prior)} must be {kinds}Normal or fit_prior's mixture on the effect."
    )
