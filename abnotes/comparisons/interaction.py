"""Whether a treatment's lift differs between segments."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from scipy import special

from abnotes import _tails
from abnotes._numeric import Array
from abnotes.comparisons.means import compare_means
from abnotes.values.results import Options
from abnotes.values.samples import Summary, stacked

Segment: TypeAlias = tuple[Summary, Summary, float]  # treatment, control and their shared error


def equal_lifts(found: Iterable[Segment | None]) -> float | None:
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
        scaled = Summary(
            second.n, ratio * second.mean, abs(ratio) * second.sd, np.sign(ratio) * second.skewness
        )
        test = compare_means(first, scaled, Options())
        own = first.standard_error**2 + scaled.standard_error**2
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
