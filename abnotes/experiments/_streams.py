"""Many running experiments, each reduced to its sufficient statistics.

Adding a block of users draws that block's totals from their known distribution, so a look costs
the same whether it adds ten users or ten million.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special

from abnotes import _tails
from abnotes._numeric import Array, Real
from abnotes.comparisons._errors import welch
from abnotes.comparisons.means import t_test
from abnotes.comparisons.proportions import UNIFORM, proportion_test, score
from abnotes.values.distributions import Beta, Distribution, EffectPrior, StudentT
from abnotes.values.samples import Counts, Summary


@dataclass(frozen=True)
class Stream(ABC):
    """The true differences of many experiments, and the data of the ``n`` users per arm so far."""

    difference: Array
    baseline: float
    sd: float
    n: int = 0
    data: Any = None

    null: ClassVar[float] = 0.0
    takes_beta: ClassVar[bool] = False
    fewest: ClassVar[int] = 2  # users per arm at the first look

    def grown(self, n: int, rng: np.random.Generator) -> Self:
        """The same experiments, once each arm has ``n`` users."""
        block = self._draw(n - self.n, rng)
        return replace(self, n=n, data=block if self.data is None else self.data + block)

    @abstractmethod
    def _draw(self, size: int, rng: np.random.Generator) -> Any:
        """The totals of ``size`` new users per arm."""

    @abstractmethod
    def curve(self) -> StudentT:
        """The estimate, its standard error and the degrees of freedom, as the test sees them."""

    def pvalue(self) -> Array:
        """The test's two-sided p-value."""
        return _tails.pvalue(self.z(), None, "two-sided")  # type: ignore[no-any-return]

    def z(self) -> Array:
        """The test statistic."""
        curve = self.curve()
        return (curve.mean - self.null) / curve.scale  # type: ignore[no-any-return]

    def monitored_z(self) -> Array:
        """The z of the test's p-value, for a monitor's boundary. It is never far beyond ``z``."""
        return _tails.normal_score(self.pvalue(), self.z())  # type: ignore[no-any-return]

    def posterior(self, prior: Beta | EffectPrior | None) -> Distribution:
        """The posterior of the effect. Without a prior, its tails are the one-sided p-values."""
        curve = self.curve()
        return prior.update(curve.mean, curve.scale) if prior else curve


@dataclass(frozen=True)
class _Arms:
    treatment: Any
    control: Any

    def __add__(self, other: "_Arms") -> "_Arms":
        return _Arms(self.treatment + other.treatment, self.control + other.control)


class Means(Stream):
    """Normal values, compared by Welch's test."""

    def _draw(self, size: int, rng: np.random.Generator) -> _Arms:
        count = self.difference.size

        def block(mean: Real) -> Summary:
            squares = rng.chisquare(size - 1, count) / (size - 1) if size > 1 else np.zeros(count)
            noise = rng.standard_normal(count) * (self.sd / math.sqrt(size))
            return Summary(size, mean + noise, self.sd * np.sqrt(squares))

        return _Arms(block(self.baseline + self.difference), block(self.baseline))

    def curve(self) -> StudentT:
        return welch(self.data.treatment, self.data.control)

    def pvalue(self) -> Array:
        return t_test(self.data.treatment, self.data.control).pvalue  # type: ignore[no-any-return]


class Rates(Stream):
    """Conversions, compared by the score test."""

    takes_beta = True

    def _draw(self, size: int, rng: np.random.Generator) -> _Arms:
        rates, count = (self.baseline + self.difference, self.baseline), self.difference.size
        return _Arms(*(Counts(rng.binomial(size, rate, count), size) for rate in rates))

    def curve(self) -> StudentT:
        first, second = self.data.treatment, self.data.control
        error = score(first, second)[1]
        # Until the outcomes vary, nothing is known: the error is as wide as a rate's whole range.
        return StudentT(math.inf, first.rate - second.rate, error + (error == 0))

    def pvalue(self) -> Array:
        return proportion_test(self.data.treatment, self.data.control).pvalue  # type: ignore[no-any-return]

    def posterior(self, prior: Beta | EffectPrior | None) -> Distribution:
        if not isinstance(prior, Beta):
            return super().posterior(prior)
        arms = self.data.treatment, self.data.control
        first, second = (prior.update(arm.successes, arm.failures) for arm in arms)
        return StudentT(math.inf, first.mean - second.mean, np.hypot(first.spread, second.spread))


class _Wins(Stream):
    """Normal values, of which only the order counts. The effect is P(treatment > control)."""

    null = 0.5

    @property
    def _lead(self) -> Array:
        return self.difference / (self.sd * math.sqrt(2))


class Signs(_Wins):
    """Each treatment user against one control user."""

    takes_beta = True

    def _draw(self, size: int, rng: np.random.Generator) -> Counts:
        return Counts(rng.binomial(size, special.ndtr(self._lead)), size)

    def curve(self) -> StudentT:
        return StudentT(math.inf, self.data.rate, 0.5 / math.sqrt(self.n))

    def pvalue(self) -> Array:
        wins, position = np.unique(self.data.successes, return_inverse=True)
        return proportion_test(Counts(wins, self.n)).pvalue[position]  # type: ignore[no-any-return]

    def posterior(self, prior: Beta | EffectPrior | None) -> Distribution:
        if isinstance(prior, EffectPrior):
            return super().posterior(prior)
        return (prior or UNIFORM).update(self.data.successes, self.data.failures)


@dataclass(frozen=True)
class Ranks(_Wins):
    """Each treatment user against every control user, in the large-sample law of U.

    U / n² is then the average of one independent term per user (Hájek's projection), so its
    running total is a random walk with normal steps.
    """

    moments: Any = None  # the mean and standard deviation of one step
    fewest = 20

    def grown(self, n: int, rng: np.random.Generator) -> Self:
        if self.moments is not None:
            return super().grown(n, rng)
        chance = special.ndtr(self._lead)
        # The chance that one user beats two others gives the variance of a placement.
        variance = chance * (1 - chance) - 2 * special.owens_t(self._lead, 3**-0.5)
        step = StudentT(math.inf, chance, np.sqrt(2 * np.maximum(variance, 0)))
        return replace(self, moments=step).grown(n, rng)

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        return rng.normal(size * self.moments.mean, math.sqrt(size) * self.moments.scale)  # type: ignore[no-any-return]

    def curve(self) -> StudentT:
        return StudentT(math.inf, self.data / self.n, math.sqrt((2 * self.n + 1) / 12) / self.n)


STREAMS: dict[str, type[Stream]] = {"t": Means, "chi2": Rates, "sign": Signs, "u": Ranks}
