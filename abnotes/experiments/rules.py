"""Stopping rules for ``simulate``: when an experiment ends, and with which winner."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from scipy import special

from abnotes import _checks
from abnotes._numeric import Array, take
from abnotes.experiments._bounds import Boundary, boundary
from abnotes.experiments._streams import Stream
from abnotes.values.distributions import Beta, EffectPrior, check_prior
from abnotes.values.mixtures import NormalMixture

__all__ = ["Anytime", "ExpectedLoss", "FixedHorizon", "GroupSequential", "Rule", "Threshold"]

# Given the experiments and the index of the look: 1 for the treatment, -1 for the control, or 0.
Judge: TypeAlias = Callable[[Stream, int], Array]


class Rule(ABC):
    """A stopping rule."""

    prior: Beta | EffectPrior | None = None

    @abstractmethod
    def judge(self, looks: Array) -> Judge:
        """The function that names winners, for a schedule of looks."""


@dataclass(frozen=True)
class Threshold(Rule):
    """Stop once either arm is better with at least this probability.

    Without a prior the probability is one minus the one-sided p-value, or for "sign" the
    posterior from a uniform prior. This rule does not limit false winners.

    Parameters
    ----------
    probability
        The threshold, above one half.
    prior
        A prior on the effect, which for "sign" and "u" is P(treatment > control). For "sign" it
        may be a ``Beta``, and for "chi2" a ``Beta`` on each rate, whose posterior difference is
        then taken to be normal.

    Examples
    --------
    When the prior is the one that draws the effects, the winners are right as often as claimed:

    >>> prior = ab.Normal(0, 0.05)
    >>> rule, looks = ab.Threshold(0.95, prior=prior), range(100, 5001, 100)
    >>> runs = ab.simulate("t", difference=prior, looks=looks, rule=rule, rng=1)
    >>> abs(runs.accuracy - runs.claimed) < 3 * runs.errors["accuracy"]
    True
    """

    probability: float = 0.95
    prior: Beta | EffectPrior | None = None

    def __post_init__(self) -> None:
        chance = _checks.probability("probability", self.probability)
        _checks.require("probability", chance, chance > 0.5, "must exceed 0.5; 0.95 is usual")
        check_prior(self.prior, rates=True)

    def judge(self, looks: Array) -> Judge:
        # Tails are slow, so skip those of a bell-shaped posterior that is nowhere near.
        near = 0 if isinstance(self.prior, NormalMixture) else 0.8 * special.ndtri(self.probability)

        def winners(stream: Stream, look: int) -> Array:
            posterior = stream.posterior(self.prior)
            close = np.flatnonzero(np.abs(posterior.mean - stream.null) >= near * posterior.spread)
            worse = take(posterior, close).cdf(stream.null)
            named = np.zeros(stream.difference.size, dtype=np.int8)
            named[close] = 1 * (1 - worse >= self.probability) - (worse >= self.probability)
            return named

        return winners


@dataclass(frozen=True)
class ExpectedLoss(Rule):
    """Stop once choosing the leader is expected to lose less than ``tolerance``.

    The tolerance is in the effect's units, and ``prior`` is as in ``Threshold``. The rule also
    stops when the arms are nearly equal, so its "winner" means only "safe to choose".

    Examples
    --------
    Equal arms do not keep it waiting:

    >>> rule, looks = ab.ExpectedLoss(tolerance=0.01), range(100, 5001, 100)
    >>> ab.simulate("t", difference=0, looks=looks, rule=rule, rng=1).finished
    1.0
    """

    tolerance: float
    prior: Beta | EffectPrior | None = None

    def __post_init__(self) -> None:
        _checks.positive("tolerance", self.tolerance)
        check_prior(self.prior, rates=True)

    def judge(self, looks: Array) -> Judge:
        def winners(stream: Stream, look: int) -> Array:
            posterior = stream.posterior(self.prior)
            lead = posterior.mean - stream.null
            # The two losses differ by the lead, so one of them gives the smaller.
            loss = posterior.shortfall(stream.null) + np.minimum(lead, 0)
            return np.where(lead > 0, 1, -1) * (loss < self.tolerance)  # type: ignore[no-any-return]

        return winners


@dataclass(frozen=True)
class _AtLevel(Rule):
    confidence_level: float = 0.95

    def __post_init__(self) -> None:
        _checks.decision_level(self.confidence_level)


class FixedHorizon(_AtLevel):
    """Test once, two-sided, at the last look.

    Examples
    --------
    >>> rule = ab.FixedHorizon(confidence_level=0.9)
    >>> ab.simulate("t", difference=1, looks=[50, 100], rule=rule, rng=1).sample_used
    100.0
    """

    def judge(self, looks: Array) -> Judge:
        def winners(stream: Stream, look: int) -> Array:
            if look < looks.size - 1:
                return np.zeros(stream.difference.size)
            return np.sign(stream.z()) * (stream.pvalue() < 1 - self.confidence_level)

        return winners


class _Monitor(_AtLevel):
    method: ClassVar[Boundary]

    def judge(self, looks: Array) -> Judge:
        plan = looks[-1], looks[-1]
        bounds = boundary(self.method, looks, looks, plan, 1 - self.confidence_level)

        def winners(stream: Stream, look: int) -> Array:
            close = np.flatnonzero(np.abs(stream.z()) > 0.8 * bounds[look])
            z = take(stream, close).monitored_z()
            named = np.zeros(stream.difference.size, dtype=np.int8)
            named[close] = np.sign(z) * (np.abs(z) > bounds[look])
            return named

        return winners


class Anytime(_Monitor):
    """Stop when ``monitor``'s confidence sequence excludes zero. The last look is the plan.

    Examples
    --------
    Fifty looks at equal arms name few winners:

    >>> rule, looks = ab.Anytime(), range(100, 5001, 100)
    >>> runs = ab.simulate("t", difference=0, looks=looks, rule=rule, rng=1)
    >>> runs.finished < 0.05
    True
    """

    method = "anytime"


class GroupSequential(_Monitor):
    """Stop when ``monitor``'s group-sequential boundary is crossed. The last look is the plan.

    Examples
    --------
    A clear effect stops it well before the plan:

    >>> rule, looks = ab.GroupSequential(), range(1000, 5001, 1000)
    >>> runs = ab.simulate("t", difference=0.1, looks=looks, rule=rule, rng=1)
    >>> runs.sample_used < 3000
    True
    """

    method = "group_sequential"
