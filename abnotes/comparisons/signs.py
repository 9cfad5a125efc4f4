"""Rank tests for matched pairs: the sign test and Wilcoxon's signed-rank test.

The sign test asks only who wins each pair. Wilcoxon's test and its Bayesian twin are about θ, the
probability that the differences of two random pairs sum to more than zero. It exceeds ½ exactly
when the *pseudo-median* of the differences is positive.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, Method, NanPolicy
from abnotes._numeric import EPSILON, Array
from abnotes._text import Notes, plural
from abnotes.comparisons import _exact
from abnotes.comparisons.proportions import UNIFORM, one_rate
from abnotes.values.distributions import Beta, EffectPrior
from abnotes.values.results import Options, Posterior, Result, update_prior, win_error
from abnotes.values.samples import Counts

__all__ = ["sign_test", "wilcoxon"]

_PRIOR_WEIGHT = 0.25  # of a pair, beyond each end of the data


def sign_test(
    treatment: ArrayLike,
    control: ArrayLike | None = None,
    *,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: Beta | EffectPrior | None = None,
) -> Result:
    """Test whether the treatment wins half of the pairs, with the exact binomial test.

    It assumes only that the pairs are independent. Tied pairs favour neither side: they are
    set aside, and the result says how many. Values that differ by no more than their own
    rounding error, like 0.3 and 0.1 + 0.2, are tied.

    Parameters
    ----------
    treatment, control
        Observations matched by position. Without a control, ``treatment`` holds the differences.
    prior
        ``Beta(a, b)`` or ``Normal(mean, sd)`` on the share of wins. The default is uniform.
    alternative, confidence_level, nan_policy
        As in ``t_test``.

    Returns
    -------
    Result
        ``statistic`` is the number of wins, and ``effect`` their share among the untied pairs.

    Examples
    --------
    >>> result = ab.sign_test([5, 7, 9, 6, 8, 7], [4, 5, 6, 6, 5, 3])
    >>> result.statistic, result.sizes, round(result.pvalue, 4)
    (5, (5,), 0.0625)
    """
    asked = Options.of(0.5, alternative, confidence_level, nan_policy, prior, rates=True, wins=True)
    columns, notes = _columns.complete_pairs(treatment, control, nan_policy)
    gaps, noise = _differences(columns)
    wins, losses = int(np.count_nonzero(gaps > noise)), int(np.count_nonzero(gaps < -noise))
    notes += _tie_notes(gaps.size, wins + losses)
    return one_rate(
        Counts(wins, wins + losses),
        "exact",
        asked._replace(prior=prior or UNIFORM),
        method="Sign test",
        estimand="the share of pairs that the treatment wins",
        statistic=wins,
        notes=notes,
        _symbol="wins",
        _null_error=0.5 / (wins + losses) ** 0.5,
    )


def wilcoxon(
    treatment: ArrayLike,
    control: ArrayLike | None = None,
    *,
    margin: float = 0,
    method: Method = "auto",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Test whether the differences within pairs are centred on zero, using their ranks.

    The p-value assumes independent pairs whose differences are symmetric under the null
    hypothesis. Pairs with no difference are set aside, and the result says how many. Differences
    that agree up to the rounding error of the input, like 0.4 − 0.3 and 0.7 − 0.6, are tied.

    Parameters
    ----------
    treatment, control
        Observations matched by position. Without a control, ``treatment`` holds the differences.
    margin
        An amount to take off each difference first, to ask whether the treatment leads by more.
    method
        "exact" counts every assignment of signs to the ranks, ties included, and is refused
        beyond 1,000 pairs. "asymptotic" is the normal approximation with the tie correction.
        "auto" is exact up to 100 pairs.
    prior
        A prior on the effect, such as ``Normal(0.5, 0.05)``. By default the posterior is that
        of the Bayesian signed-rank test, as a Beta with its exact mean and variance. Its
        Dirichlet-process prior weighs half a pair, split between a very large gain and a very
        large loss, so a few wins in a row do not amount to certainty.
    alternative, confidence_level, nan_policy
        As in ``t_test``.

    Returns
    -------
    Result
        ``statistic`` is W, the sum of the ranks of the positive differences. ``effect`` is W's
        share of all the ranks, which estimates the chance that two random differences sum to more
        than zero, and ``null`` is 0.5. There is no ``ci`` if all the differences have one sign.

    Examples
    --------
    >>> old = [0.85, 0.88, 0.75, 0.92, 0.86, 0.77, 0.83, 0.93]
    >>> new = [0.90, 0.87, 0.81, 0.90, 0.93, 0.83, 0.91, 0.91]
    >>> result = ab.wilcoxon(new, old)
    >>> result.statistic, result.pvalue, round(result.posterior.prob_greater, 3)
    (30.0, 0.09375, 0.956)
    """
    options = Options.of(0.5, alternative, confidence_level, nan_policy, prior, wins=True)
    _checks.method(method)
    margin = _checks.number("margin", margin)
    columns, notes = _columns.complete_pairs(treatment, control, nan_policy)
    gaps, noise = _differences(columns, margin)
    untied = np.abs(gaps) > noise
    n = int(np.count_nonzero(untied))
    notes += _tie_notes(gaps.size, n)
    signs = _Signs.of(gaps, noise) if n == gaps.size else _Signs.of(gaps[untied], noise[untied])

    ranks, all_ranks = _exact.doubled_midranks(signs.sizes) / 2, n * (n + 1) / 2
    w, null_sd = float(ranks @ signs.gains), math.sqrt(ranks @ (ranks * signs.sizes) / 4)
    if _exact.signed_rank_is_exact(method, n):
        tails = _exact.signed_rank_tails(signs.sizes.astype(int), w)
        name, z, pvalue = "exact", None, _tails.from_tails(*tails, alternative)
    else:
        z = (w - all_ranks / 2) / null_sd
        name, pvalue = "normal approximation", _tails.pvalue(z, None, alternative)

    effect, error, null_error, ci = w / all_ranks, 0.0, null_sd / all_ranks, None
    if 0 < w < all_ranks:
        error = signs.standard_error()
        ci = partial(_tails.logit_interval, effect, error, n - 1, options.level, alternative)
    else:
        notes += ("All the differences have one sign, which leaves no variance for an interval.",)
    updated = partial(update_prior, options.prior, effect, win_error(error, null_error), 0.5)
    beyond = f" beyond a margin of {margin:g}" if margin else ""
    return options.result(
        method=f"Wilcoxon signed-rank test ({name})",
        estimand=f"the treatment's share of the ranks{beyond}",
        statistic=w,
        pvalue=pvalue,
        effect=effect,
        standard_error=error or None,
        sizes=(n,),
        notes=notes,
        _symbol="W",
        score=z,
        _null_error=null_error,
        _ci=ci,
        _posterior=signs.posterior if prior is None else updated,
    )


@dataclass(frozen=True)
class _Signs:
    """For each distinct size of difference, from the smallest up: how many, and how many gains."""

    sizes: Array
    gains: Array

    @classmethod
    def of(cls, gaps: Array, noise: Array) -> "_Signs":
        # A float's bits sort as its size does, once the sign is moved to the last place.
        bits = gaps.view(np.uint64)
        keys = bits << np.uint64(1) | (gaps > 0)
        ordered = np.sort(keys)
        gains, sizes = (ordered & np.uint64(1)).astype(float), (ordered >> np.uint64(1)).view(float)
        steps = np.diff(sizes)
        apart = steps > 2 * noise.max()
        if apart.all():
            return cls(np.ones(gaps.size), gains)
        if steps[~apart].any():  # some are close without being equal, so each one's noise matters
            apart = _apart(sizes, steps, noise[np.argsort(keys)])
        starts = np.concatenate(([0], np.flatnonzero(apart) + 1))
        return cls(np.diff(starts, append=gaps.size).astype(float), np.add.reduceat(gains, starts))

    def _leads(self) -> tuple[Array, Array]:
        """For a gain and for a loss of each size, the sum of sign(it + d) over every d."""
        net = np.cumsum(2 * self.gains - self.sizes)
        larger, smaller = net[-1] - net, np.cumsum(self.sizes) - self.sizes
        return larger + smaller + self.gains, larger - smaller - (self.sizes - self.gains)

    def standard_error(self) -> float:
        """The standard error of θ, from how much each pair's own score varies."""
        n, losses = self.sizes.sum(), self.sizes - self.gains
        up, down = self._leads()
        mean = (up @ self.gains + down @ losses) / n
        squares = (up - mean) ** 2 @ self.gains + (down - mean) ** 2 @ losses
        return math.sqrt(squares / (n - 1) / n**3)

    def posterior(self) -> Posterior:
        """A Beta with the moments of θ = Σ wᵢ wⱼ [dᵢ + dⱼ > 0], under Dirichlet weights w."""
        gains, losses = (np.append(x, _PRIOR_WEIGHT) for x in (self.gains, self.sizes - self.gains))
        padded = _Signs(gains + losses, gains)
        weight, lead = np.concatenate((gains, losses)), np.concatenate(padded._leads())
        sign, total = np.repeat([1, -1], gains.size), weight.sum()

        # With the score sign(dᵢ + dⱼ) centred on its mean, the Dirichlet's fourth moments
        # leave four terms: one shared index, two, three and all four.
        mean = weight @ (lead + sign) / (total * (total + 1))
        squares = total**2 * (1 + mean**2) - 2 * gains @ losses - 2 * mean * (weight @ lead)
        lead, sign = lead - mean * total, sign - mean
        moment = weight @ (4 * lead**2 + 8 * sign * lead + 6 * sign**2) + 2 * squares
        variance = moment / (total * (total + 1) * (total + 2) * (total + 3))
        beta = Beta.from_moments((1 + mean) / 2, variance / 4)
        return Posterior(beta, 0.5, "Dirichlet process, worth half a pair")


def _apart(sizes: Array, steps: Array, noise: Array) -> Array:
    """Which neighbours among sorted sizes differ by more than rounding can explain."""
    equal = np.flatnonzero(np.concatenate(([True], steps > 0)))
    distinct, noise = sizes[equal], np.maximum.reduceat(noise, equal)
    breaks = np.concatenate(([True], np.diff(distinct) > noise[1:] + noise[:-1]))
    first = np.flatnonzero(breaks)
    last = np.append(first[1:], distinct.size) - 1
    # A chain of near neighbours that stretches further than rounding could is real variation.
    real = distinct[last] - distinct[first] > 2 * np.maximum.reduceat(noise, first)
    apart = np.zeros(steps.size, dtype=bool)
    apart[equal[1:] - 1] = (breaks | np.repeat(real, last - first + 1))[1:]
    return apart


def _differences(columns: list[Array], margin: float = 0) -> tuple[Array, Array]:
    """The differences within the pairs less a margin, and the rounding error each may carry."""
    gaps = np.subtract(columns[0], columns[1] if len(columns) > 1 else 0, dtype=float)
    noise = np.zeros(gaps.size)
    for values in columns:
        if not _is_exact(values):
            noise += np.abs(values, dtype=float) * _columns.resolution(values)
    if len(columns) == 1:  # ready differences carry the rounding of larger numbers, now unknown
        noise *= 1024 if _columns.resolution(columns[0]) == EPSILON else 16
    if margin:
        gaps -= margin
        noise += EPSILON * abs(margin)
    return gaps, noise


def _tie_notes(pairs: int, untied: int) -> Notes:
    """Say how many tied pairs were set aside, or raise if that is all of them."""
    if untied == 0:
        raise ValueError(
            f"treatment and control are tied in every pair ({pairs:,}), so there is nothing to "
            "test; check that they are different columns."
        )
    return (f"Set aside {plural(pairs - untied, 'tied pair')}.",) if untied < pairs else ()


def _is_exact(values: Array) -> bool:
    """Whether these are whole numbers that their type holds without rounding."""
    if values.dtype.kind != "f":
        return True
    whole = values[0] % 1 == 0 and bool((values == np.rint(values)).all())
    return whole and float(np.abs(values).max()) * _columns.resolution(values) < 2
