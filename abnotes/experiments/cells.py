"""An experiment after aggregation: what is known of each metric, in each arm and phase."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from abnotes._numeric import Array
from abnotes._text import Notes
from abnotes.experiments.moments import Moments


class NotEnoughDataError(Exception):
    """Two arms cannot be compared on a metric, for the reason given."""


class Ranked(NamedTuple):
    """Some of an arm's ``n`` values, with their ranks from 0. They are densest at a quantile."""

    n: int
    independent: int  # the number of independent values that they are worth
    ranks: Array
    values: Array

    def sample(self, q: float) -> Array:
        """So many independent values, sorted, with the same quantiles."""
        centre, steps = q * (self.n - 1), np.arange(self.independent) - q * (self.independent - 1)
        wanted = np.rint(centre + steps * (self.n / self.independent))
        values = self.values[np.minimum(self.ranks.searchsorted(wanted), self.ranks.size - 1)]
        if self.independent < self.n:  # thinning must not move the estimate
            values[abs(steps) < 1] = np.interp(centre, self.ranks, self.values)
        return values


@dataclass(frozen=True)
class Cells:
    """The units of one report, segment or day."""

    sizes: Counter[tuple[Any, int]]  # by arm and phase
    moments: dict[tuple[str, Any, int], Moments]  # by metric, arm and phase
    ranked: dict[tuple[str, Any], Ranked]  # by metric and arm

    @classmethod
    def total(cls, parts: Collection["Cells"]) -> "Cells":
        """The units of all the parts together, without their quantiles."""
        alike = defaultdict(list)
        for key, moments in chain.from_iterable(part.moments.items() for part in parts):
            alike[key].append(moments)
        merged = {key: Moments.total(each) for key, each in alike.items()}
        return cls(sum((part.sizes for part in parts), Counter()), merged, {})

    def size(self, arm: Any) -> int:
        """The units of an arm, in all phases."""
        return sum(size for (name, _), size in self.sizes.items() if name == arm)

    def phases(self, metric: str, arm: Any, least: int = 1) -> dict[int, Moments]:
        """An arm's moments, in each phase in which it has at least so many outcomes."""
        found = ((phase, self.moments.get((metric, arm, phase))) for _, phase in self.sizes)
        return {phase: moments for phase, moments in found if moments and moments.n >= least}

    def _shared(self, metric: str, *arms: Any) -> list[list[Moments]]:
        """Two arms' moments, in the phases in which both have units enough for a variance."""
        first, second = (self.phases(metric, arm, least=2) for arm in arms)
        return [[each[p] for p in sorted(first.keys() & second.keys())] for each in (first, second)]

    def compared(self, metric: str, *arms: Any) -> tuple[int, ...]:
        """Two arms' units that have an outcome, in the phases that they share, if any."""
        both = zip(self._shared(metric, *arms), arms, strict=True)
        counted = (own or self.phases(metric, arm).values() for own, arm in both)
        return tuple(sum(moments.n for moments in each) for each in counted)

    def pair(self, metric: str, *arms: Any) -> tuple[Moments, Moments]:
        """Two arms' moments, each with the same mix of phases.

        A phase weighs what its sizes say about a difference. Weights from the variances would
        favour the phases that missed the large values.
        """
        parts = self._shared(metric, *arms)
        if not parts[0]:
            apart = all(self.phases(metric, arm, least=2) for arm in arms)
            reason = "the arms share no phase" if apart else "an arm has fewer than 2 units"
            raise NotEnoughDataError(reason)
        if len(parts[0]) == 1:
            return parts[0][0], parts[1][0]
        weights = np.array([a.n * b.n / (a.n + b.n) for a, b in zip(*parts, strict=True)])
        variances = np.array([(a + b).outcome().sd ** 2 for a, b in zip(*parts, strict=True)])
        return Moments.mix(parts[0], weights, variances), Moments.mix(parts[1], weights, variances)


@dataclass(frozen=True, kw_only=True)
class Reduced:
    """All the cells of an experiment, and what was found on the way to them."""

    arms: list[Any]  # the control first
    whole: Cells
    notes: Notes
    by: Mapping[str, Mapping[Any, Cells]]  # by column, then by level
    days: Mapping[Any, Cells]
    biased: tuple[str, ...] = ()  # the metrics whose omitted values depend on the arm
    crossovers: int = 0
    crossed_evenly: bool = False
    unfinished: int = 0
    outcomes_final: bool = True
