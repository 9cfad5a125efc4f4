"""The comparison that ``analyze`` and ``monitor`` make: that of ``t_test`` or ``proportion_test``.

It differs from those calls only where they would refuse the data, or must be told what they are.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from abnotes._numeric import Real, unbox
from abnotes.comparisons._errors import pooled, pooled_errors, welch
from abnotes.comparisons.means import compare_means, from_means
from abnotes.comparisons.proportions import compare_rates
from abnotes.values.distributions import StudentT
from abnotes.values.results import Options, Result
from abnotes.values.samples import Counts, Summary, as_rates

FEW = 10  # ones or zeros in an arm; with fewer, a t interval can cover under 90%
WEAKER = "The weaker of Welch's and the pooled t-test"
NO_SKEWNESS = (
    "With no skewness to go by, the weaker of Welch's and the pooled test was used. To allow "
    "for skew instead, pass skewness= to each Summary."
)


def compare(first: Any, second: Any, level: Real, prior: Any = None, shared: float = 0) -> Result:
    """The two-sided test of two ``Counts``, or of two ``Summary`` that vary."""
    options = Options(level=level, prior=prior)
    if isinstance(first, Counts):
        return compare_rates(first, second, "auto", options)
    if lacks_skewness(first, second):
        return _weaker_test(first, second, options)
    return compare_means(first, second, options, shared=shared)


def lacks_skewness(first: Summary, second: Summary) -> bool:
    """Whether the arms differ in size, and came as totals that leave their skewness out."""
    return (first.skewness is None or second.skewness is None) and not np.all(first.n == second.n)


def _weaker_test(first: Summary, second: Summary, options: Options) -> Result:
    """Whichever of Welch's and the pooled test has the larger p-value."""
    apart, together = welch(first, second), pooled(first, second)
    tails = [StudentT(t.df).cdf(-abs(t.mean) / t.scale) for t in (apart, together)]
    pool = np.where(tails[0] == tails[1], together.scale > apart.scale, tails[1] > tails[0])
    own = first.standard_error, second.standard_error
    pairs = zip(pooled_errors(first, second), own, strict=True)
    errors = tuple(unbox(np.where(pool, *pair)) for pair in pairs)
    df = unbox(np.where(pool, together.df, apart.df))
    return from_means(
        StudentT(df, apart.mean, unbox(np.hypot(*errors))),
        [first, second],
        options,
        errors,
        method=WEAKER,
        default_prior="flat on the effect",
    )


def sparse_rates(first: Summary, second: Summary) -> tuple[Real, list[Counts]]:
    """Whether the arms hold zeros and ones, too few of either for a t-test; and as ``Counts``."""
    rates = as_rates(first, second)
    fewest = [np.minimum(arm.successes, arm.failures) for arm in rates]
    return bool(rates) and np.minimum(*fewest) < FEW, rates


def with_spread(first: Summary, second: Summary) -> tuple[Summary, Summary]:
    """Where each arm is constant but the two differ, give both the spread of all their values.

    That is the spread under the null hypothesis, so the test then weighs the difference by how
    many units show it.
    """
    size = np.maximum(abs(first.mean), abs(second.mean))
    apart = (first.sd + second.sd == 0) & (abs(first.mean - second.mean) > 1e-9 * size)
    if not np.any(apart):
        return first, second
    sd = (first + second).sd * apart
    return replace(first, sd=unbox(first.sd + sd)), replace(second, sd=unbox(second.sd + sd))
