"""Rank tests for two independent samples: Mann–Whitney's U and Brunner–Munzel.

Both estimate θ, the probability that a treatment value beats a control value, with ties counted
half. They differ in the standard error that they measure θ − ½ against.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, Method, NanPolicy
from abnotes._numeric import Array
from abnotes._text import Notes
from abnotes.comparisons import _exact
from abnotes.values.distributions import Beta, EffectPrior
from abnotes.values.results import Options, Posterior, Result, update_prior, win_error

__all__ = ["brunner_munzel", "mann_whitney"]

_FEW_VARIED = 50  # values in the smaller arm, not counting its commonest


def mann_whitney(
    treatment: ArrayLike,
    control: ArrayLike,
    *,
    method: Method = "auto",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Test whether treatment values tend to be larger or smaller than control values.

    This is not a test of means: it can favour the arm with the lower total. Its p-value assumes
    identical distributions under the null hypothesis. If the spreads may differ, use
    ``brunner_munzel``.

    Parameters
    ----------
    treatment, control
        Independent observations.
    method
        "exact" counts every way of dealing the values into two groups, ties included, and
        doubles the smaller tail. It is refused beyond about 100 per arm. "asymptotic" is the
        normal approximation with the tie and continuity corrections. "auto" is exact up to 22
        per arm, and for larger samples if one is tiny or nearly all values are the lowest or
        the highest.
    prior
        A prior on the effect, such as ``Normal(0.5, 0.02)``. By default the posterior is the
        Bayesian bootstrap's, as a Beta distribution with its exact mean and variance.
    alternative, confidence_level, nan_policy
        As in ``t_test``.

    Returns
    -------
    Result
        ``statistic`` is the treatment's U. ``effect`` is P(treatment > control) with ties
        counted half, and ``null`` is 0.5. ``ci`` is Brunner and Munzel's, on the log-odds scale
        so that it stays between 0 and 1. It pools the arms' variances if that widens it and the
        smaller arm has under 50 values besides its commonest. Samples that do not overlap, or
        are all tied, have no interval and no posterior.

    Examples
    --------
    >>> result = ab.mann_whitney([7, 9, 12, 15, 21], [3, 5, 7, 8, 10, 11])
    >>> result.statistic, round(result.effect, 3), round(result.pvalue, 4)
    (24.5, 0.817, 0.0909)
    """
    options = Options.of(0.5, alternative, confidence_level, nan_policy, prior, wins=True)
    _checks.method(method)
    first, second, notes = _columns.two_samples(treatment, control, nan_policy)
    pairs, m, n = _Placements(first, second), first.size, second.size

    if _exact.u_is_exact(method, m, n, pairs.end_tie):
        _, tie_sizes = np.unique(np.concatenate((first, second)), return_counts=True)
        tails = _exact.u_tails(tie_sizes, m, pairs.u)
        name, z, pvalue = "exact", None, _tails.from_tails(*tails, alternative)
    elif pairs.null_sd == 0:
        name, z, pvalue = "normal approximation", None, 1.0
    else:
        gap = pairs.u - m * n / 2
        correction = {"greater": 0.5, "less": -0.5}.get(alternative, float(np.sign(gap)) / 2)
        z = (gap - correction) / pairs.null_sd
        name, pvalue = "normal approximation", _tails.pvalue(z, None, alternative)

    caveat = "The p-value assumes identical distributions"
    caveat += "." if pairs.degenerate else "; if spreads differ, use brunner_munzel."
    name, notes = f"Mann–Whitney U test ({name})", (*notes, caveat)
    return pairs.result(
        options, notes, method=name, statistic=pairs.u, pvalue=pvalue, _symbol="U", score=z
    )


def brunner_munzel(
    treatment: ArrayLike,
    control: ArrayLike,
    *,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Test whether P(treatment > control) is one half, whatever the two spreads are.

    It is to the U test what Welch's test is to the pooled t-test, and needs about ten
    observations per arm that are not all tied. The arguments, effect, interval and posterior
    are those of ``mann_whitney``. ``statistic`` is a t that is positive when the treatment
    leads; SciPy's has the opposite sign.

    The p-value is SciPy's, except when the arms differ in size, over a tenth of the pairs are
    tied and the smaller arm has under 50 values besides its commonest. That arm can then miss
    the rare values and look far too certain, so the pooled standard error is used if it is larger.

    Examples
    --------
    >>> wide = [1, 4, 9, 12, 15, 18, 22, 25, 29, 33]
    >>> narrow = [10, 11, 11, 12, 13, 13, 14, 14, 15, 16]
    >>> round(ab.brunner_munzel(wide, narrow).pvalue, 3)
    0.445
    """
    options = Options.of(0.5, alternative, confidence_level, nan_policy, prior, wins=True)
    first, second, notes = _columns.two_samples(treatment, control, nan_policy)
    pairs = _Placements(first, second)
    if pairs.degenerate:
        raise ValueError(
            f"treatment and control {pairs.degenerate}, which leaves the Brunner–Munzel test "
            "with zero variance; use mann_whitney."
        )
    errors = pairs.errors()
    t = (pairs.effect - 0.5) / errors.test
    if errors.test > errors.separate:
        notes += ("Ties leave the smaller arm few varied values, so the variances are pooled.",)
    name, pvalue = "Brunner–Munzel test", _tails.pvalue(t, errors.df, alternative)
    return pairs.result(
        options, notes, method=name, statistic=t, df=errors.df, pvalue=pvalue, _symbol="t", score=t
    )


class _Errors(NamedTuple):
    """The standard errors of θ."""

    separate: float  # Brunner and Munzel's, in which each arm has its own variance
    test: float  # at θ = ½, where only heavy ties call for more caution
    interval: float  # which must hold far from θ = ½ too
    df: float


class _Placements:
    """What the rank tests need to know about two samples.

    A value's *placement* is the share of the other arm that it beats, with ties counted half. The
    mean placement is the effect of the rank tests, and the placements' spread gives its standard
    error.
    """

    def __init__(self, treatment: Array, control: Array) -> None:
        m, n = self.sizes = treatment.size, control.size
        (x, x_counts), (y, y_counts) = _runs(np.sort(treatment)), _runs(np.sort(control))
        # One search places each distinct treatment value among the control's.
        slot = np.searchsorted(y, x)
        tied = np.flatnonzero(y.take(slot, mode="clip") == x)
        own, other = x_counts[tied], y_counts[slot[tied]]

        beaten = np.concatenate(([0.0], np.cumsum(y_counts)))[slot]
        beaten[tied] += other / 2
        beaten_by_control: Array = np.cumsum(np.bincount(slot, x_counts, y.size + 1)[:-1])
        beaten_by_control[slot[tied]] -= own / 2
        self.u = float(beaten @ x_counts)
        self.effect = self.u / (m * n)
        beaten -= self.u / m
        beaten_by_control -= m - self.u / n
        self.variances = (  # of the treatment's and the control's placements, without n − 1
            float(beaten @ (beaten * x_counts)) / (m * n**2),
            float(beaten_by_control @ (beaten_by_control * y_counts)) / (n * m**2),
        )

        self.tied_share = float(own @ other) / (m * n)  # of all the pairs
        # How many of the smaller arm's values are not its commonest.
        self.varied = min(m, n) - int((x_counts if m < n else y_counts).max())
        lowest = x_counts[0] * (x[0] <= y[0]) + y_counts[0] * (y[0] <= x[0])
        highest = x_counts[-1] * (x[-1] >= y[-1]) + y_counts[-1] * (y[-1] >= x[-1])
        self.end_tie = int(max(lowest, highest))

        cubes = x_counts @ x_counts**2 + y_counts @ y_counts**2 + 3 * (own * other) @ (own + other)
        total = m + n
        null_variance = m * n * max(total**3 - float(cubes), 0) / (12 * total * (total - 1))
        self.null_sd = math.sqrt(null_variance) if lowest < total else 0.0
        # Why the placements do not vary, if they do not.
        apart = "do not overlap" if self.effect in (0, 1) else None
        self.degenerate = apart if self.null_sd else "are all tied"

    def errors(self) -> _Errors:
        """Each arm has its own variance, unless the smaller has too few varied values for that.

        Placements are skewed when ties are heavy or θ is far from ½. A small arm that misses the
        long tail is then off centre and has too little variance, both at once.
        """
        (left, right), (m, n) = self.variances, self.sizes
        own, other = left / (m - 1), right / (n - 1)
        separate = math.sqrt(own + other)
        df = (own + other) ** 2 / (own**2 / (m - 1) + other**2 / (n - 1))
        if m == n or self.varied >= _FEW_VARIED:
            return _Errors(separate, separate, separate, df)
        pooled = math.sqrt((m * left + n * right) / (m + n - 2) * (1 / m + 1 / n))
        test = max(separate, pooled) if self.tied_share > 0.1 else separate
        # When most pairs are tied, the variance grows with the count of the other values. A 95%
        # score interval for a count reaches about as far as if there were four more.
        smaller = own if m < n else other
        unseen = 4 * smaller / max(self.varied, 1) if self.tied_share > 0.5 else 0
        return _Errors(separate, test, max(math.sqrt(separate**2 + unseen), pooled), df)

    def bootstrap(self) -> Posterior:
        """A Beta with the mean and variance that θ has under Dirichlet(1, …, 1) weights."""
        (left, right), (m, n), mean = self.variances, self.sizes, self.effect
        pair_variance = mean * (1 - mean) - self.tied_share / 4
        rest = pair_variance - left - right
        variance = left / (m + 1) + right / (n + 1) + rest / ((m + 1) * (n + 1))
        return Posterior(Beta.from_moments(mean, variance), 0.5, "Bayesian bootstrap")

    def result(self, options: Options, notes: Notes, **test: Any) -> Result:
        """A test's result, with the effect, interval and posterior that both tests share."""
        _, alternative, level, prior = options
        error, null_error = None, self.null_sd / math.prod(self.sizes)
        if self.degenerate:
            notes += (
                f"The samples {self.degenerate}, so reweighting them never changes the effect. "
                "That leaves no variance for an interval or a posterior.",
            )
        else:
            _, error, wide, df = self.errors()
            data = self.effect, wide, df, level, alternative, min(self.sizes)
            updated = partial(update_prior, prior, self.effect, win_error(error, null_error), 0.5)
            test["_ci"] = partial(_tails.logit_interval, *data)
            test["_posterior"] = self.bootstrap if prior is None else updated
            if min(self.sizes) < 10:
                notes += ("With under 10 values in an arm, the posterior overstates certainty.",)
        return options.result(
            estimand="P(treatment > control)",
            effect=self.effect,
            standard_error=error,
            sizes=self.sizes,
            notes=notes,
            _null_error=null_error,
            **test,
        )


def _runs(ordered: Array) -> tuple[Array, Array]:
    """The distinct values of a sorted array, and how often each occurs (as floats)."""
    changes = ordered[1:] != ordered[:-1]
    if changes.all():
        return ordered, np.ones(ordered.size)
    starts = np.concatenate(([0], np.flatnonzero(changes) + 1, [ordered.size]))
    return ordered[starts[:-1]], np.subtract(starts[1:], starts[:-1], dtype=float)
