"""Wilcoxon's signed-rank test for pairs, and its Bayesian twin.

Both are about θ, the probability that the differences of two random pairs sum to more than zero.
It exceeds ½ exactly when the *pseudo-median* of the differences is positive.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _tails
from abnotes._checks import Alternative, Method, NanPolicy
from abnotes._numeric import Array
from abnotes.comparisons import _exact_ranks, _pairs
from abnotes.values.distributions import Beta, EffectPrior
from abnotes.values.posteriors import Posterior, check_prior, updated, win_error
from abnotes.values.results import Result

__all__ = ["wilcoxon"]

_PRIOR_WEIGHT = 0.25  # of a pair, beyond each end of the data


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
    level = _checks.options(alternative, confidence_level, nan_policy)
    _checks.method(method)
    check_prior(prior, wins=True)
    margin = _checks.number("margin", margin)
    columns, notes = _pairs.complete(treatment, control, nan_policy)
    gaps, noise = _pairs.differences(columns, margin)
    untied = np.abs(gaps) > noise
    n = int(np.count_nonzero(untied))
    notes += _pairs.tie_notes(gaps.size, n)
    signs = _Signs.of(gaps, noise) if n == gaps.size else _Signs.of(gaps[untied], noise[untied])

    ranks, all_ranks = _exact_ranks.doubled_midranks(signs.sizes) / 2, n * (n + 1) / 2
    w, null_sd = float(ranks @ signs.gains), math.sqrt(ranks @ (ranks * signs.sizes) / 4)
    if _exact_ranks.signed_rank_is_exact(method, n):
        tails = _exact_ranks.signed_rank_tails(signs.sizes.astype(int), w)
        name, z, pvalue = "exact", None, _tails.from_tails(*tails, alternative)
    else:
        z = (w - all_ranks / 2) / null_sd
        name, pvalue = "normal approximation", _tails.pvalue(z, None, alternative)

    effect, error, null_error = w / all_ranks, 0.0, null_sd / all_ranks
    lazy: dict[str, Any] = {"_posterior": signs.posterior}
    if 0 < w < all_ranks:
        error = signs.standard_error()
        lazy["_ci"] = partial(_tails.logit_interval, effect, error, n - 1, level, alternative)
    else:
        notes += ("All the differences have one sign, which leaves no variance for an interval.",)
    if prior is not None:
        lazy["_posterior"] = partial(updated, prior, effect, win_error(error, null_error), 0.5)
    beyond = f" beyond a margin of {margin:g}" if margin else ""
    return Result(
        method=f"Wilcoxon signed-rank test ({name})",
        estimand=f"the treatment's share of the ranks{beyond}",
        null=0.5,
        alternative=alternative,
        confidence_level=level,
        statistic=w,
        pvalue=pvalue,
        effect=effect,
        standard_error=error or None,
        sizes=(n,),
        notes=notes,
        _symbol="W",
        _score=z,
        _null_error=null_error,
        **lazy,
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
        return math.sqrt(
            ((up - mean) ** 2 @ self.gains + (down - mean) ** 2 @ losses) / (n - 1) / n**3
        )

    def posterior(self) -> Posterior:
        """A Beta with the moments of θ = Σ wᵢ wⱼ [dᵢ + dⱼ > 0], under Dirichlet weights w."""
        padded = _Signs(
            np.append(self.sizes, 2 * _PRIOR_WEIGHT), np.append(self.gains, _PRIOR_WEIGHT)
        )
        gains, losses = padded.gains, padded.sizes - padded.gains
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
