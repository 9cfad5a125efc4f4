"""Tests on means: the t-tests and the z-test."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import Lift, Real, unbox
from abnotes._text import Notes
from abnotes.comparisons import _skewed
from abnotes.comparisons._errors import behrens_fisher, pooled, pooled_errors, welch
from abnotes.values.distributions import Distribution, EffectPrior, StudentT
from abnotes.values.results import Options, Result, from_estimate
from abnotes.values.samples import Counts, Sample, Summary, to_summary

__all__ = ["t_test", "z_test"]

FLAT_PRIOR = "flat on means, 1/σ on scales"
SKEW_ADJUSTED = "Skew-adjusted test of two means"
_SKEW_NOTE = (
    "The data are skewed and the arms unequal, so Welch's test would mislead. This is the weaker "
    "of a permutation test and Welch's with Hall's correction."
)


def t_test(
    treatment: Sample,
    control: Sample | None = None,
    *,
    null: float = 0,
    paired: bool = False,
    equal_var: bool | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Compare two means, or one mean with ``null``.

    Two samples get Welch's test, unless they are clearly skewed and differ enough in size for
    that to mislead it. They then get the weaker of a permutation test and Welch's with Hall's
    correction for skew, and the result says so. Equal arms always get Welch's test, as does a
    ``Summary`` without its skewness.

    The observations must be independent. No test of means can allow for large values that the
    sample has missed: one skewed sample, or two of very different shapes, must be large.

    Parameters
    ----------
    treatment, control
        Observations, a ``Summary`` or ``Counts``. The effect is the treatment's mean minus the
        control's. Without a control it is the treatment's mean.
    null
        The effect under the null hypothesis.
    paired
        Whether the samples are matched by position. This needs the observations.
    equal_var
        True gives Student's pooled test and False gives Welch's, whatever the data.
    alternative
        "two-sided", "greater" (the effect exceeds ``null``) or "less".
    confidence_level
        The level of the confidence intervals.
    nan_policy
        "raise" refuses missing values. "omit" drops them, and whole pairs if ``paired``.
    prior
        A prior on the effect, such as ``Normal(0, 2)``. The default is flat on each mean and
        1/σ on each scale. The posterior is then the exact twin of the one-sample, paired and
        pooled tests, and the Behrens–Fisher posterior for Welch's. A prior that you pass is
        updated as if the standard error were known, which overstates certainty in small samples.

    Returns
    -------
    Result
        The lift's interval is Fieller's. The skew-adjusted test's intervals hold the effects that
        it does not reject, so they are lopsided, and a limit may be infinite. Its
        ``standard_error`` is the one that its z implies. Its posterior is a curve fitted to the
        test, whose tail is the one-sided p-value once z passes 1.

    Examples
    --------
    >>> new = ab.Summary(n=400, mean=52.0, sd=21)
    >>> old = ab.Summary(n=400, mean=49.0, sd=19)
    >>> ab.t_test(new, old)
    Welch's t-test
      question   Is the difference in means different from 0?
      treatment  n = 400, mean 52.00, sd 21
      control    n = 400, mean 49.00, sd 19
      effect     3.00 (95% confidence interval 0.22 to 5.78)
      lift       +6.1% (95% confidence interval +0.4% to +12.1%)
      p-value    0.0344 (t = 2.119, df = 790.1)
      posterior  P(effect > 0) = 0.9827
      prior      flat on means, 1/σ on scales
    """
    options = Options.of(null, alternative, confidence_level, nan_policy, prior)
    _checks.flag("paired", paired)
    if equal_var is not None:
        _checks.flag("equal_var", equal_var)
    if (paired or equal_var) and control is None:
        name = "paired" if paired else "equal_var"
        raise ValueError(f"{name}=True needs two samples; pass control too, or leave {name} out.")
    if paired and equal_var:
        raise ValueError("equal_var=True has no meaning with paired=True; leave it out.")
    if paired:
        return _paired_test(treatment, control, nan_policy, options)

    samples, notes = _columns.reduce_each(to_summary, _columns.arms(treatment, control), nan_policy)
    _require_any_variance(samples)
    if control is None:
        (only,) = samples
        curve = StudentT(only.n - 1, only.mean, only.standard_error)
        return from_means(curve, samples, options, method="One-sample t-test", notes=notes)
    first, second = samples
    if equal_var is None:
        return compare_means(first, second, options, notes)
    if equal_var:
        curve, errors = pooled(first, second), pooled_errors(first, second)
        return from_means(curve, samples, options, errors, method="Pooled t-test", notes=notes)
    return _welch_test(first, second, options, notes)


def z_test(
    treatment: Sample,
    control: Sample | None = None,
    *,
    null: float = 0,
    sigma: float | tuple[float, float] | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Compare two means, or one mean with ``null``, when the standard deviation is known.

    Where it is estimated, use ``t_test`` at any sample size: it turns into this test as n grows.

    Parameters
    ----------
    sigma
        The known standard deviation of one observation: one number, or a pair for the
        treatment and the control. Without it, each sample's own stands in.
    treatment, control, null, alternative, confidence_level, nan_policy, prior
        As in ``t_test``.

    Examples
    --------
    >>> result = ab.z_test([104, 118, 111, 123], null=100, sigma=15)
    >>> round(result.statistic, 3), round(result.pvalue, 3)
    (1.867, 0.062)
    """
    options = Options.of(null, alternative, confidence_level, nan_policy, prior)
    arms, least = _columns.arms(treatment, control), 2 if sigma is None else 1
    samples, notes = _columns.reduce_each(to_summary, arms, nan_policy, least)
    if sigma is None:
        sds = [sample.sd for sample in samples]
        _require_any_variance(samples)
        if not all(np.all(sample.n >= 100) for sample in samples):
            notes += ("σ is estimated from few values, so this p-value is too small; use t_test.",)
    else:
        given = _checks.each_arm("sigma", sigma, len(samples))
        sds = [_checks.positive("sigma", sd) for sd in given]

    errors = tuple(sd / sample.n**0.5 for sd, sample in zip(sds, samples, strict=True))
    effect = samples[0].mean if control is None else samples[0].mean - samples[1].mean
    error = errors[0] if control is None else unbox(np.hypot(*errors))
    return from_means(
        StudentT(math.inf, effect, error),
        samples,
        options,
        errors,
        default_prior="flat on means, with σ taken as known",
        method="One-sample z-test" if control is None else "Two-sample z-test",
        notes=notes,
    )


def _require_any_variance(samples: list[Summary]) -> None:
    subject = "treatment and control both have" if samples[1:] else "treatment has"
    require_variance(sum(sample.sd for sample in samples), subject)


def compare_means(
    first: Summary, second: Summary, options: Options, notes: Notes = (), shared: float = 0
) -> Result:
    """The default comparison of two means, behind ``t_test``, ``analyze`` and ``monitor``.

    ``shared`` is a standard error common to both means, which only the lift feels.
    """
    result = _welch_test(first, second, options, notes, shared)
    skewed = _skewed.applies(first, second)
    return _allow_for_skew(result, skewed, options, shared) if np.any(skewed) else result


def _welch_test(
    first: Summary, second: Summary, options: Options, notes: Notes, shared: float = 0
) -> Result:
    errors = np.hypot(first.standard_error, shared), np.hypot(second.standard_error, shared)
    curve, twin = welch(first, second), behrens_fisher(first, second)
    return from_means(
        curve, [first, second], options, errors, twin=twin, method="Welch's t-test", notes=notes
    )


def _allow_for_skew(usual: Result, skewed: Real, options: Options, shared: float) -> Result:
    """The skew-adjusted test. In a batch, the experiments that are not ``skewed`` keep Welch's."""
    first, second = cast(tuple[Summary, Summary], (usual.treatment, usual.control))
    null, alternative, *_ = options
    choose, z = partial(_choose, skewed), _skewed.score_at(first, second, null)
    error = choose(_skewed.implied_error(first, second, null, z), usual.standard_error)
    curve = StudentT(choose(math.inf, usual.df), usual.effect, error)
    twin: Distribution = _skewed.posterior(first, second, null, error)
    if not np.all(skewed):
        twin = _skewed.Either(skewed, twin, behrens_fisher(first, second))
    result = from_means(
        curve,
        [first, second],
        options,
        twin=twin,
        default_prior="flat on the effect",
        method=SKEW_ADJUSTED if np.all(skewed) else "Welch's t-test, adjusted where skewed",
        notes=(*usual.notes, _SKEW_NOTE),
    )
    data = first, second, options
    return replace(
        result,
        statistic=choose(z, usual.statistic),
        pvalue=choose(_tails.pvalue(z, None, alternative), usual.pvalue),
        score=choose(z, usual.statistic),
        _ci=partial(_choose_each, skewed, partial(_skewed.interval, *data), usual._ci),
        _lift=partial(_choose_each, skewed, partial(_skewed.lift, *data, shared), usual._lift),
    )


def _choose(skewed: Real, adjusted: Real, usual: Real) -> Real:
    return unbox(np.where(skewed, adjusted, usual))


def _choose_each(skewed: Real, adjusted: Any, usual: Any) -> Any:
    return tuple(map(partial(_choose, skewed), adjusted(), usual()))


def from_means(
    curve: StudentT,
    samples: list[Summary],
    options: Options,
    errors: tuple[Real, ...] = (),
    **described: Any,
) -> Result:
    """The result of a test on one mean or two.

    ``errors`` are the standard errors of two means, for the lift; by default each sample's own.
    """
    first, last = samples[0], samples[-1]
    fields: dict[str, Any] = {"estimand": "the mean", "sizes": (first.n,)}
    if len(samples) == 2:
        errors = errors or (first.standard_error, last.standard_error)
        control = StudentT(math.inf if curve.is_normal else last.n - 1, last.mean, errors[1])
        lift = partial(fieller_lift, curve, control, errors[0], options.level, options.alternative)
        fields = {
            "estimand": "the difference in means",
            "sizes": (first.n, last.n),
            "control": last,
            "_lift": lift,
        }
    described.setdefault("default_prior", FLAT_PRIOR)
    return from_estimate(curve, options, treatment=first, **fields | described)


def _paired_test(treatment: Any, control: Any, nan_policy: NanPolicy, options: Options) -> Result:
    """The one-sample test of the differences within pairs."""
    if isinstance(treatment, Summary | Counts) or isinstance(control, Summary | Counts):
        raise TypeError(
            "paired=True needs the observations, because two summaries do not say how the pairs "
            "vary together; or pass the Summary of the differences as the only sample."
        )
    (left, right), notes = _columns.complete_pairs(treatment, control, nan_policy, least=2)
    gaps, _ = to_summary(np.subtract(left, right, dtype=float), "the differences", "raise")
    samples, _ = _columns.reduce_each(to_summary, _columns.arms(left, right), "raise")
    # Each value is off by up to half a unit in its last place, which subtraction lays bare.
    noise = sum(
        _columns.resolution(values) * math.hypot(summary.mean, summary.sd) / 2
        for values, summary in zip((left, right), samples, strict=True)
    )
    require_variance(gaps.sd - noise, "the differences between treatment and control have")
    return from_means(
        StudentT(gaps.n - 1, gaps.mean, gaps.standard_error),
        samples,
        options,
        method="Paired t-test",
        estimand="the mean difference within pairs",
        sizes=(gaps.n,),
        notes=notes,
    )


def require_variance(sd: Real, subject: str) -> None:
    """Raise if there is no spread to measure an effect against."""
    if not np.all(sd > 0):
        raise ValueError(
            f"{subject} zero variance, so there is no noise to measure the effect against; "
            "check that this is the right column."
        )


def fieller_lift(
    effect: StudentT, control: StudentT, own_error: Real, level: float, alternative: Alternative
) -> Lift:
    """The lift and Fieller's two limits, or NaN where the control's interval includes zero.

    The interval holds each lift L for which ``effect − L·|control|`` is not significant. With the
    treatment's ``own_error``, the other two give their covariance, so pairs are covered too.
    """
    t = _tails.critical(effect.df, level, alternative)
    reach = np.maximum(_tails.critical(control.df, level), t) * control.scale
    size = np.where(abs(control.mean) > reach, abs(control.mean), np.nan)
    lift = effect.mean / size
    var_effect, var_treatment, var_control = (
        (error / size) ** 2 for error in (effect.scale, own_error, control.scale)
    )
    covariance = np.sign(control.mean) * (var_treatment - var_effect - var_control) / 2
    spread = var_effect - 2 * lift * covariance + lift**2 * var_control
    spread -= t**2 * (var_control * var_effect - covariance**2)
    centre, half = lift - t**2 * covariance, t * np.sqrt(np.maximum(spread, 0))
    scale = 1 - t**2 * var_control
    return unbox(lift), *_tails.sided((centre - half) / scale, (centre + half) / scale, alternative)
