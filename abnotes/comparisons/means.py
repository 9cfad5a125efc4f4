"""Tests on means: the t-tests and the z-test."""

import math
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from abnotes import _checks, _columns, _tails
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import Real, every, plain
from abnotes.values._difference import Difference
from abnotes.values.distributions import EffectPrior, StudentT
from abnotes.values.posteriors import check_prior
from abnotes.values.results import Result, from_estimate
from abnotes.values.samples import Counts, Summary, summarise_differences, to_summary

__all__ = ["t_test", "z_test"]

Sample: TypeAlias = ArrayLike | Summary | Counts

FLAT_PRIOR = "flat on means, 1/σ on scales"
_DIFFERENCE = "the difference in means"


def t_test(
    treatment: Sample,
    control: Sample | None = None,
    *,
    null: float = 0,
    paired: bool = False,
    equal_var: bool = False,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """Compare two means, or one mean with ``null``. Two samples get Welch's test by default.

    The test assumes independent observations, and sample means that are close to normal.
    Skewed data need large samples for that, above all when the arms differ in size.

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
        Whether to assume one variance for both groups, which gives Student's pooled test.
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
        The lift's interval is Fieller's.

    Examples
    --------
    >>> ab.t_test(ab.Summary(n=400, mean=52.0, sd=21), ab.Summary(n=400, mean=49.0, sd=19))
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
    level = _checks.options(alternative, confidence_level, nan_policy)
    _checks.flag("paired", paired)
    _checks.flag("equal_var", equal_var)
    check_prior(prior)
    null = _checks.number("null", null)
    finish = partial(from_estimate, null=null, alternative=alternative, level=level, prior=prior)
    if (paired or equal_var) and control is None:
        name = "paired" if paired else "equal_var"
        raise ValueError(f"{name}=True needs two samples; pass control too, or leave {name} out.")
    if paired and equal_var:
        raise ValueError("equal_var=True has no meaning with paired=True; leave it out.")

    if paired:
        first, second, differences, notes = _summarise_pairs(treatment, control, nan_policy)
        method, effect, errors = "Paired t-test", differences.mean, _errors(first, second)
        error, df = differences.standard_error, differences.n - 1
    elif control is None:
        first, omitted = to_summary(treatment, "treatment", nan_policy)
        require_variance(first.sd, "treatment has")
        return finish(
            first.mean,
            first.standard_error,
            first.n - 1,
            twin=(StudentT(first.n - 1, first.mean, first.standard_error), FLAT_PRIOR),
            method="One-sample t-test",
            estimand="the mean",
            sizes=(first.n,),
            treatment=first,
            notes=_columns.omission_notes({"treatment": omitted}),
        )
    else:
        first, second, notes = summarise_both(treatment, control, nan_policy)
        require_variance(first.sd + second.sd, "treatment and control both have")
        method, effect = (
            "Pooled t-test" if equal_var else "Welch's t-test",
            first.mean - second.mean,
        )
        errors = pooled_errors(first, second) if equal_var else _errors(first, second)
        error = plain(np.hypot(*errors))
        df = first.n + second.n - 2 if equal_var else welch_df(first, second)

    exact_twin = StudentT(df, effect, error)
    return finish(
        effect,
        error,
        df,
        twin=(exact_twin if paired or equal_var else behrens_fisher(first, second), FLAT_PRIOR),
        method=method,
        estimand="the mean difference within pairs" if paired else _DIFFERENCE,
        sizes=(first.n,) if paired else (first.n, second.n),
        treatment=first,
        control=second,
        notes=notes,
        _lift=partial(fieller, exact_twin, second.mean, errors, second.n - 1, level, alternative),
    )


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

    Where it is estimated, ``t_test`` is right at every sample size and costs nothing.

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
    level = _checks.options(alternative, confidence_level, nan_policy)
    check_prior(prior)
    null = _checks.number("null", null)
    least = 2 if sigma is None else 1
    if control is None:
        first, omitted = to_summary(treatment, "treatment", nan_policy, least)
        samples, notes = [first], _columns.omission_notes({"treatment": omitted})
    else:
        first, second, notes = summarise_both(treatment, control, nan_policy, least)
        samples = [first, second]

    sds = [sample.sd for sample in samples] if sigma is None else _known(sigma, len(samples))
    require_variance(sum(sds), "treatment has" if control is None else "treatment and control have")
    errors = tuple(sd / sample.n**0.5 for sd, sample in zip(sds, samples, strict=True))
    if sigma is None and not all(every(sample.n >= 100) for sample in samples):
        notes += ("σ is estimated from few values, so this p-value is too small; use t_test.",)

    described: dict[str, Any]
    if control is None:
        twin = StudentT(math.inf, first.mean, errors[0])
        described = {"method": "One-sample z-test", "estimand": "the mean"}
    else:
        twin = StudentT(math.inf, first.mean - second.mean, plain(np.hypot(*errors)))
        lift = partial(fieller, twin, second.mean, errors, None, level, alternative)
        described = {"method": "Two-sample z-test", "estimand": _DIFFERENCE}
        described |= {"control": second, "_lift": lift}
    return from_estimate(
        twin.mean,
        twin.scale,
        None,
        null=null,
        alternative=alternative,
        level=level,
        prior=prior,
        twin=(twin, "flat on means, with σ taken as known"),
        sizes=tuple(sample.n for sample in samples),
        treatment=first,
        notes=notes,
        **described,
    )


def cautious_t_test(
    first: Summary, second: Summary, level: float, prior: EffectPrior | None, shared: float = 0
) -> Result:
    """Welch's test, with the pooled standard error in its place whenever that is larger.

    With skewed data, a small arm that happens to miss the large values has both a low mean and
    a low variance, and Welch's test mistakes that for a sure loss. The pooled error borrows the
    large arm's variance. For arms of one size the two errors are equal.

    ``shared`` is a standard error common to both means, which only the lift feels.
    """
    errors = max(_errors(first, second), pooled_errors(first, second), key=lambda e: math.hypot(*e))
    twin = StudentT(welch_df(first, second), first.mean - second.mean, math.hypot(*errors))
    errors = math.hypot(errors[0], shared), math.hypot(errors[1], shared)
    return from_estimate(
        twin.mean,
        twin.scale,
        twin.df,
        null=0.0,
        alternative="two-sided",
        level=level,
        prior=prior,
        twin=(twin, "flat on the effect"),
        method="t-test with the larger of Welch's and the pooled standard error",
        estimand=_DIFFERENCE,
        sizes=(first.n, second.n),
        treatment=first,
        control=second,
        _lift=partial(fieller, twin, second.mean, errors, second.n - 1, level, "two-sided"),
    )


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
    return Summary(first.n, first.mean, plain(first.sd + sd)), Summary(
        second.n, second.mean, plain(second.sd + sd)
    )


def _known(sigma: Any, groups: int) -> list[float]:
    sds = list(sigma) if np.ndim(sigma) else [sigma] * groups
    if len(sds) != groups:
        raise ValueError(f"sigma={_checks.show(sigma)} must be one number, or one for each sample.")
    return [_checks.positive("sigma", sd) for sd in sds]


def summarise_both(
    treatment: Any, control: Any, nan_policy: NanPolicy, least: int = 2
) -> tuple[Summary, Summary, tuple[str, ...]]:
    """Two independent samples as summaries, with notes on any values omitted."""
    first, lost_first = to_summary(treatment, "treatment", nan_policy, least)
    second, lost_second = to_summary(control, "control", nan_policy, least)
    return first, second, _columns.omission_notes({"treatment": lost_first, "control": lost_second})


def _summarise_pairs(
    treatment: Any, control: Any, nan_policy: NanPolicy
) -> tuple[Summary, Summary, Summary, tuple[str, ...]]:
    if isinstance(treatment, Summary | Counts) or isinstance(control, Summary | Counts):
        raise TypeError(
            "paired=True needs the observations, because two summaries do not say how the pairs "
            "vary together; or pass the Summary of the differences as the only sample."
        )
    (left, right), notes = _columns.pairs(treatment, control, nan_policy, least=2)
    first, second, _ = summarise_both(left, right, "raise")
    differences = summarise_differences(left, right)
    # Each value is off by up to half a unit in its last place, which subtraction lays bare.
    noise = sum(
        _columns.resolution(values) * math.hypot(summary.mean, summary.sd) / 2
        for values, summary in ((left, first), (right, second))
    )
    require_variance(differences.sd - noise, "the differences between treatment and control have")
    return first, second, differences, notes


def require_variance(sd: Real, subject: str) -> None:
    """Raise if there is no spread to measure an effect against."""
    if not every(sd > 0):
        raise ValueError(
            f"{subject} zero variance, so there is no noise to measure the effect against; "
            "check that this is the right column."
        )


def _errors(first: Summary, second: Summary) -> tuple[Real, Real]:
    return first.standard_error, second.standard_error


def pooled_sd(first: Summary, second: Summary) -> Real:
    """The standard deviation that two groups would share."""
    share = (first.n - 1) / (first.n + second.n - 2)
    return plain(np.hypot(first.sd * share**0.5, second.sd * (1 - share) ** 0.5))


def pooled_errors(first: Summary, second: Summary) -> tuple[Real, Real]:
    """The standard error of each mean, if the groups share one variance."""
    sd = pooled_sd(first, second)
    return sd / first.n**0.5, sd / second.n**0.5


def welch_df(first: Summary, second: Summary) -> Real:
    """Satterthwaite's degrees of freedom for the difference of two means."""
    left, right = _errors(first, second)
    share = (left / np.hypot(left, right)) ** 2
    return plain(1 / (share**2 / (first.n - 1) + (1 - share) ** 2 / (second.n - 1)))


def behrens_fisher(first: Summary, second: Summary) -> Difference:
    """The posterior of a difference in means, when each group has a variance of its own."""
    return Difference(
        StudentT(first.n - 1, first.mean - second.mean, first.standard_error),
        StudentT(second.n - 1, 0.0, second.standard_error),
    )


def fieller(
    effect: StudentT,
    control: Real,
    errors: tuple[Real, ...],
    control_df: Real | None,
    level: float,
    alternative: Alternative,
) -> tuple[Real, Real, Real]:
    """The lift with Fieller's interval, or NaN where the control's interval includes zero.

    The interval holds each lift L for which ``effect − L·|control|`` is not significant.
    ``errors`` are the standard errors of the treatment's and the control's means.
    """
    t = _tails.critical(effect.df, level, alternative)
    reach = np.maximum(_tails.critical(control_df, level), t) * errors[1]
    size = np.where(abs(control) > reach, abs(control), np.nan)
    lift = effect.mean / size
    var_effect, var_treatment, var_control = ((e / size) ** 2 for e in (effect.scale, *errors))
    covariance = np.sign(control) * (var_treatment - var_effect - var_control) / 2
    spread = var_effect - 2 * lift * covariance + lift**2 * var_control
    spread -= t**2 * (var_control * var_effect - covariance**2)
    centre, half = lift - t**2 * covariance, t * np.sqrt(np.maximum(spread, 0))
    scale = 1 - t**2 * var_control
    return plain(lift), *_tails.sided((centre - half) / scale, (centre + half) / scale, alternative)
