"""Bayes factors: how much better an effect predicts the data than no effect does."""

import math

import numpy as np
from scipy import special

from abnotes import _checks
from abnotes._numeric import Real, elementwise, unbox
from abnotes.comparisons.proportions import reweighted
from abnotes.values._quadrature import log_chi_rule
from abnotes.values.distributions import Beta, EffectPrior, StudentT, check_prior
from abnotes.values.results import Result, win_error
from abnotes.values.samples import Counts

__all__ = ["bayes_factor"]


def bayes_factor(result: Result, prior: EffectPrior | Beta) -> Real:
    """The Bayes factor for an effect drawn from ``prior``, against an effect equal to the null.

    Above 1 the data favour an effect. From even odds, P(H0 | data) is ``1 / (1 + factor)``.
    There is no default prior: a wide enough one favours the null, whatever the data.

    Parameters
    ----------
    result
        Any one-group or two-group result. Its ``alternative`` plays no part.
    prior
        ``Normal(mean, sd)`` on the effect, if there is one. The estimate's error is taken to
        follow the test's t distribution, or a normal one if the test has no ``df``; one rate
        keeps its binomial likelihood. For rates it may be ``Beta(a, b)``, which is the prior of
        each rate if they differ and of the shared rate if they do not.

    Examples
    --------
    >>> result = ab.z_test(ab.Summary(n=100, mean=0.196, sd=1), sigma=1)
    >>> round(result.pvalue, 3), round(ab.bayes_factor(result, ab.Normal(0, 0.2)), 2)
    (0.05, 2.08)
    """
    if not isinstance(result, Result):
        raise TypeError(f"result={_checks.show(result)} must come from a test, such as t_test.")
    if prior is None:
        raise TypeError("prior=None will not do: a Bayes factor needs a proper prior.")
    rates = [arm for arm in (result.treatment, result.control) if isinstance(arm, Counts)]
    check_prior(prior, rates=bool(rates), wins=result._null_error is not None)
    error = result.standard_error
    if result._null_error is not None:
        error = win_error(error, result._null_error)

    if len(rates) == 1:
        log_factor = _one_rate(rates[0], result.null, prior)
    elif isinstance(prior, Beta):
        if result.null:
            raise ValueError(f"prior={prior} compares with equal rates, not null={result.null}.")
        apart = sum(_log_evidence(arm, prior) for arm in rates)
        log_factor = apart - _log_evidence(rates[0] + rates[1], prior)
    elif error is None or np.any(error == 0):
        raise ValueError("result has no standard error to weigh a prior on the effect against.")
    elif result.df is None:
        under_null = StudentT(math.inf, result.null, error).logpdf(result.effect)
        log_factor = prior.log_evidence(result.effect, error) - under_null
    else:
        log_factor = elementwise(_with_t_error, result.effect, error, result.df, result.null, prior)
    with np.errstate(over="ignore"):
        return unbox(np.exp(log_factor))


def _with_t_error(effect: float, error: float, df: float, null: float, prior: EffectPrior) -> float:
    """A t error is a normal error whose size has a χ distribution: average over that size."""
    conflict = (effect - prior.mean) / math.hypot(error, prior.spread)
    log_w, log_weights = log_chi_rule(df, shrink=math.log1p(conflict**2 / df) / 2)
    under_effect = log_weights + prior.log_evidence(effect, error / np.exp(log_w))
    return float(special.logsumexp(under_effect) - StudentT(df, null, error).logpdf(effect))


def _one_rate(sample: Counts, null: float, prior: EffectPrior | Beta) -> Real:
    under_null = sample.successes * math.log(null) + sample.failures * math.log1p(-null)
    if isinstance(prior, Beta):
        return _log_evidence(sample, prior) - under_null
    return reweighted(prior, sample).log_evidence() - under_null


def _log_evidence(sample: Counts, prior: Beta) -> Real:
    after = special.betaln(prior.a + sample.successes, prior.b + sample.failures)
    return after - special.betaln(prior.a, prior.b)
