"""Fieller's interval for the lift, which is a ratio of two uncertain means."""

import numpy as np

from abnotes import _tails
from abnotes._checks import Alternative
from abnotes._numeric import Real, plain
from abnotes.values.distributions import StudentT


def lift(
    effect: StudentT,
    control: StudentT,
    treatment_error: Real,
    level: float,
    alternative: Alternative,
) -> tuple[Real, Real, Real]:
    """The lift and its two limits, or NaN where the control's interval includes zero.

    The interval holds each lift L for which ``effect − L·|control|`` is not significant. The three
    standard errors give the covariance of the effect and the control, so pairs are covered too.
    """
    t = _tails.critical(effect.df, level, alternative)
    reach = np.maximum(_tails.critical(control.df, level), t) * control.scale
    size = np.where(abs(control.mean) > reach, abs(control.mean), np.nan)
    lift = effect.mean / size
    var_effect, var_treatment, var_control = (
        (error / size) ** 2 for error in (effect.scale, treatment_error, control.scale)
    )
    covariance = np.sign(control.mean) * (var_treatment - var_effect - var_control) / 2
    spread = var_effect - 2 * lift * covariance + lift**2 * var_control
    spread -= t**2 * (var_control * var_effect - covariance**2)
    centre, half = lift - t**2 * covariance, t * np.sqrt(np.maximum(spread, 0))
    scale = 1 - t**2 * var_control
    return plain(lift), *_tails.sided((centre - half) / scale, (centre + half) / scale, alternative)
