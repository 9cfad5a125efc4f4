"""Rank tests for two independent samples: Mann–Whitney's U and Brunner–Munzel.

Both estimate θ, the probability that a treatment value beats a control value, with ties counted
half. They differ in the standard error that they measure θ − ½ against.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, Method, NanPolicy
from abnotes._text import Notes
from abnotes.comparisons import _exact_ranks
from abnotes.comparisons._placements import Placements
from abnotes.values.distributions import EffectPrior
from abnotes.values.posteriors import Posterior, check_prior, updated, win_error
from abnotes.values.results import Result

__all__ = ["brunner_munzel", "mann_whitney"]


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
    level = _checks.options(alternative, confidence_level, nan_policy)
    _checks.method(method)
    pairs, notes = _compare(treatment, control, nan_policy, prior)
    m, n = pairs.sizes

    if _exact_ranks.u_is_exact(method, m, n, max(pairs.end_ties)):
        tails = _exact_ranks.u_tails(pairs.tie_sizes(), m, pairs.u)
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
    return _result(
        pairs,
        alternative,
        level,
        prior,
        (*notes, caveat),
        method=f"Mann–Whitney U test ({name})",
        statistic=pairs.u,
        pvalue=pvalue,
        _symbol="U",
        _score=z,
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
    level = _checks.options(alternative, confidence_level, nan_policy)
    pairs, notes = _compare(treatment, control, nan_policy, prior)
    if pairs.degenerate:
        raise ValueError(
            f"treatment and control {pairs.degenerate}, which leaves the Brunner–Munzel test "
            "with zero variance; use mann_whitney."
        )
    t = (pairs.effect - 0.5) / pairs.test_error
    if pairs.test_error > pairs.separate_error:
        notes += ("Ties leave the smaller arm few varied values, so the variances are pooled.",)
    return _result(
        pairs,
        alternative,
        level,
        prior,
        notes,
        method="Brunner–Munzel test",
        statistic=t,
        df=pairs.df,
        pvalue=_tails.pvalue(t, pairs.df, alternative),
        _symbol="t",
        _score=t,
    )


def _compare(
    treatment: ArrayLike, control: ArrayLike, nan_policy: NanPolicy, prior: EffectPrior | None
) -> tuple[Placements, Notes]:
    check_prior(prior, wins=True)
    first, second, notes = _columns.two_samples(treatment, control, nan_policy)
    return Placements.of(first, second), notes


def _result(
    pairs: Placements,
    alternative: Alternative,
    level: float,
    prior: EffectPrior | None,
    notes: Notes,
    **test: Any,
) -> Result:
    if pairs.degenerate:
        error = None
        notes += (
            f"The samples {pairs.degenerate}, so reweighting them never changes the effect. "
            "That leaves no variance for an interval or a posterior.",
        )
    else:
        error = pairs.test_error
        estimate = pairs.effect, pairs.interval_error, pairs.df
        test["_ci"] = partial(
            _tails.logit_interval, *estimate, level, alternative, min(pairs.sizes)
        )
        test["_posterior"] = partial(_posterior, pairs, prior)
        if min(pairs.sizes) < 10:
            notes += ("With under 10 values in an arm, the posterior overstates certainty.",)
    return Result(
        estimand="P(treatment > control)",
        null=0.5,
        alternative=alternative,
        confidence_level=level,
        effect=pairs.effect,
        standard_error=error,
        sizes=pairs.sizes,
        notes=notes,
        _null_error=pairs.null_error,
        **test,
    )


def _posterior(pairs: Placements, prior: EffectPrior | None) -> Posterior:
    if prior is None:
        return Posterior(pairs.bootstrap(), 0.5, "Bayesian bootstrap")
    return updated(prior, pairs.effect, win_error(pairs.test_error, pairs.null_error), 0.5)
