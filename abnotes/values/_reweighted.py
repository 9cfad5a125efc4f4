"""The posterior of one rate under a prior that is not a Beta, by quadrature.

A rate's standard error shrinks as the estimate nears 0 or 1, so a normal likelihood would take a
few successes for overwhelming evidence. This uses the binomial likelihood itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from abnotes._numeric import Array, Real, tanh_sinh
from abnotes.values.distributions import Distribution, EffectPrior


@dataclass(frozen=True)
class Reweighted(Distribution):
    """``prior``, cut off at 0 and 1, times the likelihood of some successes and failures."""

    prior: EffectPrior
    successes: Real
    failures: Real
    support = (0.0, 1.0)

    @cached_property
    def mean(self) -> Real:
        return self.excess(0.0)

    @cached_property
    def spread(self) -> Real:
        return self._average(lambda gap: gap**2, self.mean) ** 0.5

    def pdf(self, x: Real) -> Real:
        def density(one: Reweighted, x: float) -> float:
            return float(np.exp(one._log_joint(x) - one._log_area)) if 0 <= x <= 1 else 0.0

        return self._each(density, x)

    def cdf(self, x: Real) -> Real:
        return self._average(lambda gap: gap <= 0, x)

    def sf(self, x: Real) -> Real:
        return self._average(lambda gap: gap > 0, x)

    def shortfall(self, x: Real) -> Real:
        return self._average(lambda gap: np.maximum(-gap, 0), x)

    def excess(self, x: Real) -> Real:
        return self._average(lambda gap: np.maximum(gap, 0), x)

    def log_evidence(self) -> Real:
        """The log probability of the outcomes in the order seen, averaged over the prior."""
        kept = self.prior.cdf(1) - self.prior.cdf(0)
        return self._each(lambda one, _: one._log_area, 0.0) - np.log(kept)

    def _parameters(self) -> tuple[Any, ...]:
        return self.successes, self.failures

    def _rebuild(self, *counts: Any) -> "Reweighted":
        return (
            self
            if np.ndim(self.successes + self.failures) == 0
            else Reweighted(self.prior, *counts)
        )

    def _log_joint(self, rate: Real) -> Real:
        likelihood = special.xlogy(self.successes, rate) + special.xlog1py(self.failures, -rate)
        return likelihood + self.prior.log_evidence(rate, 0.0)

    @cached_property
    def _cuts(self) -> list[float]:
        """Where the nodes must crowd: at the data's peak, the prior's and the posterior's."""
        cuts = [0.0, self.successes / (self.successes + self.failures), self.prior.mean, 1.0]
        peak = 0.5
        for _ in range(8):  # each round puts many more nodes near the best one so far
            rates, _ = _nodes([*cuts, peak])
            peak = float(rates[self._log_joint(rates).argmax()])
        return [*cuts, peak]

    @cached_property
    def _log_area(self) -> float:
        rates, weights = _nodes(self._cuts)
        return float(special.logsumexp(self._log_joint(rates), b=weights))

    def _average(self, function: Callable[[Array], Array], x: Real) -> Real:
        """The posterior mean of ``function(rate − x)``."""

        def average(one: Reweighted, x: float) -> float:
            rates, weights = _nodes([*one._cuts, x])
            mass = weights * np.exp(one._log_joint(rates) - one._log_area)
            return float((function(rates - x) * mass).sum() / mass.sum())

        return self._each(average, x)


def _nodes(cuts: list[float]) -> tuple[Array, Array]:
    return tanh_sinh(np.unique(np.clip(cuts, 0, 1)).tolist(), density=64)
