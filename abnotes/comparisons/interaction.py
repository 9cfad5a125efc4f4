"""Whether a treatment's lift differs between segments."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import special

from abnotes import _tails
from abnotes._numeric import Array
from abnotes.comparisons.means import compare_means
from abnotes.comparisons.proportions import likeliest_rate
from abnotes.values.results import Options
from abnotes.values.samples import Summary, stacked

Segment: TypeAlias = tuple[Summary, Summary, float]  # treatment, control and their shared error

_FEW = 5  # events or failures, or amounts that pin a mean down no better than so many


def equal_lifts(found: Iterable[Segment | None], *, rates: bool) -> float | None:
    """The p-value of one lift for all the segments that have enough data, and vary.

    Each segment is tested against a lift, by scaling its control. The squared z's are added up at
    the lift that fits best, and read against χ². Cochran's Q on the log lifts would be simpler,
    but on revenue in fifty segments it finds a difference in half of all experiments.
    """
    segments = [segment for segment in found if segment and (segment[0].sd or segment[1].sd)]
    if len(segments) < 2:
        return None
    treatments, controls, shared = zip(*segments, strict=True)
    first, second = map(stacked, (treatments, controls))

    def misfit(lifts: Array) -> Array:
        ratio = 1 + np.outer(lifts, np.where(second.mean < 0, -1, 1))
        new_sd, old_sd = _spreads(first, second, abs(ratio), rates=rates)
        new = replace(first, sd=new_sd)
        scaled = Summary(
            second.n, ratio * second.mean, abs(ratio) * old_sd, np.sign(ratio) * second.skewness
        )
        test = compare_means(new, scaled, Options())
        own = new.standard_error**2 + scaled.standard_error**2
        share = own / (own + ((ratio - 1) * shared) ** 2)
        return (_tails.normal_score(test.pvalue, test.effect) ** 2 * share).sum(axis=1)  # type: ignore[no-any-return]

    # A grid, since the sum can have several dips; of angles, since a lift can be infinite.
    seen = np.arctan2(first.mean - second.mean, abs(second.mean))
    low, high = seen.min() - 1e-6, seen.max() + 2e-6
    for _ in range(5):
        angles, step = np.linspace(low, high, 12, retstep=True)
        sums = misfit(np.tan(angles))
        low, high = angles[sums.argmin()] + np.array([-step, step])
    return float(special.chdtrc(len(segments) - 1, sums.min()))


def _spreads(first: Summary, second: Summary, ratio: Array, *, rates: bool) -> list[Array]:
    """The arms' standard deviations, if the first's true mean is ``ratio`` times the second's.

    An arm that happens to have few events, or none, looks far too sure. So it gets at least the
    spread that the ratio implies, as in a score test. Amounts count as events of their usual size.
    """
    arms = first, second
    totals = sum(arm.n * abs(arm.mean) for arm in arms)
    squares = sum(arm.n * arm.mean**2 + (arm.n - 1) * arm.sd**2 for arm in arms)
    size = 1 if rates else squares / np.maximum(totals, 1e-9 * squares**0.5)
    x1, x2 = (arm.n * np.minimum(abs(arm.mean) / size, 1) for arm in arms)
    room = [np.minimum(arm.mean, 1 - arm.mean) if rates else arm.mean for arm in arms]
    few = np.any(np.square(room) <= _FEW * np.square([arm.standard_error for arm in arms]), axis=0)
    rate = likeliest_rate(x1, first.n, x2, second.n, ratio)
    implied = (size * np.sqrt(np.maximum(p * (1 - p), 0)) for p in (ratio * rate, rate))
    return [np.maximum(arm.sd, few * sd) for arm, sd in zip(arms, implied, strict=True)]
