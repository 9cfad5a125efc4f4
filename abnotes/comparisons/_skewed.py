"""The test of two means when the data are skewed and the arms differ in size.

A small arm that happens to miss the large values has both a low mean and a low variance, and
Welch's test mistakes that for a sure loss. Two tests allow for this, and the weaker one counts.
The permutation test is right when the arms are alike, and Hall's when their spreads differ.
"""

import math
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy import special

from abnotes import _tails
from abnotes._numeric import Array, Interval, Lift, Real, unbox
from abnotes.comparisons._errors import pooled, welch
from abnotes.values.distributions import Distribution, normal_log_density
from abnotes.values.results import Options
from abnotes.values.samples import Summary

NOTICEABLE = 0.1  # the skewness of an estimate above which a t curve no longer fits it
_FAR = 16  # an interval is open where sinh(16), or 4 million, standard errors are not ruled out


def is_skewed(sample: Summary) -> Real:
    """Whether a sample's skewness is over three times its standard error under normality."""
    if sample.skewness is None:
        return False
    return sample.skewness**2 > 54 * (sample.n - 2) / (sample.n + 1) / (sample.n + 3)


def applies(first: Summary, second: Summary) -> Real:
    """Whether Welch's test would mislead. Equal arms cancel the skew, so they never qualify."""
    if first.skewness is None or second.skewness is None or np.all(first.n == second.n):
        return False
    skewed = is_skewed(first) | is_skewed(second)
    return np.any(skewed) and skewed & (abs(_permutation_moments(first, second)[1]) > NOTICEABLE)


def score(first: Summary, second: Summary) -> Real:
    """The z of equal means: the weaker of the two tests, or 0 if they disagree on the sign."""
    side = np.sign(first.mean - second.mean)
    weaker = np.minimum(side * _permutation_test(first, second), side * _hall_test(first, second))
    return unbox(side * np.maximum(weaker, 0))


def _permutation_moments(first: Summary, second: Summary) -> tuple[Real, Real]:
    """The standard deviation and skewness of the difference, over all shuffles of the labels."""
    everyone, size = first + second, (1 / first.n + 1 / second.n) ** 0.5
    return everyone.sd * size, everyone.skewness * (second.n - first.n) / everyone.n * size


def _permutation_test(first: Summary, second: Summary) -> Real:
    """The permutation test, from a gamma curve with the shuffles' first three moments."""
    gap, (sd, skewness) = first.mean - second.mean, _permutation_moments(first, second)
    distance, root = abs(gap) / sd, 2 / np.maximum(abs(skewness), 1e-3)
    tail = np.where(
        gap * skewness > 0,
        special.gammaincc(root**2, root * (root + distance)),
        special.gammainc(root**2, root * np.maximum(root - distance, 0)),
    )
    # The gamma's short tail ends abruptly, where the shuffles' does not. Without this cap,
    # identical revenue at 200 against 19,800 gives 11% false positives.
    return np.sign(gap) * np.minimum(-special.ndtri(tail), 1.5 * distance)


def _hall_test(first: Summary, second: Summary) -> Real:
    """Welch's statistic, bent by the cubic that takes out its skewness."""
    curve = welch(first, second)
    t = curve.mean / curve.scale
    tail = special.stdtr(curve.df, -abs(t))
    z = np.where(tail > 0, np.copysign(special.ndtri(tail), t), t)
    own, other = (
        arm.skewness / arm.n**0.5 * (arm.standard_error / curve.scale) ** 3
        for arm in (first, second)
    )
    g = own - other
    return z + g * z**2 / 3 + g**2 * z**3 / 27 + g / 6


def _conservative_error(first: Summary, second: Summary) -> Real:
    """The larger of Welch's and the pooled standard error."""
    return np.maximum(welch(first, second).scale, pooled(first, second).scale)


def implied_error(first: Summary, second: Summary, null: float, z: Real) -> Real:
    """The standard error with which a normal curve gives this test's p-value.

    A ``z`` near zero says little about it, and a huge one has flattened out. There it gives way
    to the conservative error.
    """
    gap, usual = abs(first.mean - second.mean - null), _conservative_error(first, second)
    implied = (gap + np.maximum(1 - abs(z), 0) * usual) / np.maximum(abs(z), 1)
    return np.where(abs(z) < 6, implied, np.minimum(implied, usual))


def posterior(first: Summary, second: Summary, null: float, error: Real) -> "Lognormal":
    """A curve around the estimate, with the tail at ``null`` of a normal one with this error.

    If the small arm leads towards its long tail, the truth may lie much further out, and the
    curve bends that way. A mean's posterior has twice the skewness of the mean itself, and a
    lognormal has about three times its bend.
    """
    effect, skewness = first.mean - second.mean, _permutation_moments(first, second)[1]
    z = (effect - null) / error
    lead = np.maximum(np.sign(skewness) * z, 1e-6)
    size = np.clip(2 / 3 * abs(skewness) * np.minimum(lead, 1), 1e-6, 1 / np.maximum(lead, 2))
    bend = np.copysign(size, skewness)
    return Lognormal(effect, unbox(error / special.exprel(-bend * z)), unbox(bend))


def are_amounts(first: Summary, second: Summary) -> Real:
    """Whether the moments are those of values on one side of zero, like revenue, or nearly so.

    Such values need a skewness of at least c − 1/c, where c is their sd over their mean.
    """
    everyone = first + second
    mean, sd = abs(everyone.mean), everyone.sd
    one_sided = 2 * everyone.mean / sd * everyone.skewness >= 1 - (mean / sd) ** 2
    large: Real = np.where(first.n > second.n, first.mean, second.mean)
    return one_sided & (np.sign(first.mean) * np.sign(second.mean) >= 0) & (large != 0)


def score_at(first: Summary, second: Summary, effect: Real, *, relative: bool = False) -> Real:
    """The z of a hypothesised effect: take it out of the small arm, and test for equal means.

    The spread of amounts grows with their mean: in proportion if the orders grow, and as the
    square root if there are more of them. The wider of the two is assumed. For a difference, as
    opposed to a lift, the spread never shrinks, because the large arm's noise still counts.
    """
    swap = first.n > second.n
    small, large = (
        Summary(*(np.where(swap, b, a) for a, b in zip(astuple(x), astuple(y), strict=True)))
        for x, y in ((first, second), (second, first))
    )
    side, amounts = np.where(swap, -1, 1), are_amounts(first, second)
    ratio = np.maximum(1 + side * effect / np.where(amounts, large.mean, math.inf), 1e-18)
    growth = np.maximum(ratio, np.sqrt(ratio) if relative else 1)
    gap = small.mean - large.mean - side * effect
    return side * score(
        Summary(small.n, gap / growth, small.sd / growth, small.skewness),
        Summary(large.n, 0, large.sd, large.skewness),
    )


def interval(first: Summary, second: Summary, options: Options) -> Interval:
    """The differences that the test does not reject."""
    z = _tails.critical(None, options.level, options.alternative)
    return _tails.sided(*_limits(first, second, z, options.null), options.alternative)


def _limits(
    first: Summary, second: Summary, z: Real, null: float, *, relative: bool = False
) -> Interval:
    """The two effects at which ``score_at`` is ``z`` and ``-z``; infinite if it never is."""
    from scipy.optimize.elementwise import find_root

    def excess(step: Array, target: Array, start: Array, stride: Array, *arms: Array) -> Array:
        effect = start + stride * np.sinh(step)
        found = score_at(Summary(*arms[:4]), Summary(*arms[4:]), effect, relative=relative)
        return np.sign(target) * (found - target)  # type: ignore[no-any-return]

    *arms, z = np.broadcast_arrays(*astuple(first), *astuple(second), z)
    target, start = np.stack([z, -z]), first.mean - second.mean
    stride = np.where(target < 0, 1, -1) * _conservative_error(first, second)
    given = (target, start, stride, *arms)
    # The score need not rise steadily. Searching on the right side of the null keeps the
    # interval in agreement with the p-value.
    at_null = np.arcsinh(np.maximum((null - start) / stride, 0))
    rejected = excess(at_null, *given) > 0
    bracket = np.where(rejected, 0, at_null), np.where(rejected, at_null, at_null + _FAR)
    root = find_root(excess, bracket, args=given, tolerances={"xatol": 1e-10})
    low, high = start + stride * np.where(root.success, np.sinh(root.x), math.inf)
    return unbox(low), unbox(high)


def lift(first: Summary, second: Summary, options: Options, shared: float) -> Lift:
    """The lift and its two limits, or NaN where the control's mean may be zero."""
    _, alternative, level, _ = options
    z = _tails.critical(None, level, alternative)
    amounts, effects = are_amounts(first, second), _limits(first, second, z, 0, relative=True)
    size = abs(second.mean)
    # For amounts the test has already weighed the control's own error.
    doubt = abs(z) * np.hypot(shared, np.where(amounts, 0, second.standard_error))
    size = np.where(size > doubt, size, np.nan)
    sign, ends = np.sign(second.mean), []
    with np.errstate(divide="ignore", invalid="ignore"):
        for effect, outwards in zip(effects, (-1, 1), strict=True):
            # The hypothesis moved the small arm's mean, and left the large arm's where it was.
            ratio = np.where(
                first.n < second.n,
                np.maximum(1 + np.divide(effect, second.mean), 0),
                1 / np.maximum(1 - np.divide(effect, first.mean), 0),
            )
            end = np.where(amounts, sign * (ratio - 1), effect / size)
            ends.append(unbox(end / (1 - outwards * np.sign(end) * doubt / size)))
    return unbox((first.mean - second.mean) / size), *_tails.sided(ends[0], ends[1], alternative)


@dataclass(frozen=True)
class Lognormal(Distribution):
    """median + scale · (exp(bend · Z) − 1) / bend, which nears a normal as the bend nears 0."""

    median: Real
    scale: Real
    bend: Real

    @property
    def mean(self) -> Real:
        return unbox(self.median + self.scale * np.expm1(self.bend**2 / 2) / self.bend)

    @property
    def spread(self) -> Real:
        return self.scale

    def pdf(self, x: Real) -> Real:
        log_density = normal_log_density(self._z(x) + self.bend, 1) + self.bend**2 / 2
        return unbox(np.exp(log_density) / self.scale)

    def tail(self, x: Real, side: int) -> Real:
        return special.ndtr(-side * self._z(x))

    def beyond(self, x: Real, side: int) -> Real:
        unit = self.scale / self.bend
        tilted = np.exp(self.bend**2 / 2) * special.ndtr(side * (self.bend - self._z(x)))
        return side * (unit * tilted + (self.median - unit - x) * self.tail(x, side))

    def ppf(self, q: Real) -> Real:
        return unbox(self.median + self.scale * np.expm1(self.bend * special.ndtri(q)) / self.bend)

    def _z(self, x: Real) -> Real:
        stretch = np.maximum(self.bend * np.subtract(x, self.median) / self.scale, -1)
        return special.log1p(stretch) / self.bend


def _chosen(name: str) -> Any:
    def method(self: "Either", *x: Real) -> Real:
        values = [getattr(each, name) for each in (self.first, self.second)]
        return np.where(self.takes_first, *(value(*x) if x else value for value in values))

    return method


@dataclass(frozen=True)
class Either(Distribution):
    """A batch in which each experiment takes its distribution from one of two."""

    takes_first: Real
    first: Distribution
    second: Distribution

    mean, spread = property(_chosen("mean")), property(_chosen("spread"))
    pdf, ppf, tail, beyond = map(_chosen, ("pdf", "ppf", "tail", "beyond"))
