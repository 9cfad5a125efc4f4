"""A result's p-value and its posterior, drawn as shaded tails."""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from abnotes import _text
from abnotes.plot.curves import BAYES, CLASSICAL, axes, bulk, density, literal, mark, shade
from abnotes.values.distributions import StudentT
from abnotes.values.results import Result


def pvalue(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the statistic's distribution under the null hypothesis, and shade the p-value.

    The p-value must come from a z or t curve; an exact one is a sum, not an area.

    Examples
    --------
    >>> result = ab.t_test([5, 7, 9, 6, 8], [4, 5, 6, 6, 5])
    >>> ax = ab.plot.pvalue(result)
    >>> round(ab.plot.shaded_area(ax), 3), round(result.pvalue, 3)
    (0.065, 0.065)
    """
    seen = _score(result)
    ax, curve = axes(ax), StudentT(result.df or math.inf)
    reach = max(bulk(curve)[1], 1.15 * abs(seen))
    density(curve, span=(-reach, reach), ax=ax, color=CLASSICAL)
    tails = {
        "greater": [(seen, math.inf)],
        "less": [(-math.inf, seen)],
        "two-sided": [(-math.inf, -abs(seen)), (abs(seen), math.inf)],
    }[result.alternative]
    shown = _text.pvalue(result.pvalue)
    labels = [f"p {shown}" if shown.startswith("<") else f"p = {shown}", None]
    for (low, high), label in zip(tails, labels, strict=False):
        shade(curve, low, high, ax=ax, color=CLASSICAL, label=label)
    symbol = "z" if result.df is None else "t"
    mark(seen, f"observed {symbol} = {seen:.2f}", ax=ax)
    ax.set_xlabel(f"{symbol}, if the null hypothesis is true")
    _legend(ax, left=seen > 0)
    return ax


def posterior(result: Result, *, ax: Axes | None = None, unit: str | None = None) -> Axes:
    """Draw the posterior of the effect, and shade the twin of the one-sided p-value.

    That is the side of the null opposite to the alternative, or for a two-sided test opposite
    to the estimate. ``unit`` goes in the axis label.

    Examples
    --------
    >>> new, old = ab.Counts(1085, 10_000), ab.Counts(1025, 10_000)
    >>> result = ab.proportion_test(new, old)
    >>> round(ab.plot.shaded_area(ab.plot.posterior(result)), 3)
    0.084
    """
    _require_single(result)
    curve, null = result.posterior, result.null
    if curve is None:
        raise ValueError(f"result has no posterior to draw. {' '.join(result.notes)}")
    ax, (low, high) = axes(ax), bulk(curve)
    margin = (high - low) / 20
    density(curve, span=(min(low, null - margin), max(high, null + margin)), ax=ax, color=BAYES)
    below = (
        result.effect >= null if result.alternative == "two-sided" else result.alternative != "less"
    )
    tail = (-math.inf, null) if below else (null, math.inf)
    shade(curve, *tail, ax=ax, hatch="////", label=curve._claim(less=below))
    mark(null, "null", ax=ax)
    name = result.estimand.removeprefix("the ")
    ax.set_xlabel(literal(f"{name}{f' ({unit})' if unit else ''}, given the data"))
    _legend(ax, left=curve.mean < null)
    return ax


def twins(result: Result, *, unit: str | None = None) -> tuple[Axes, Axes]:
    """Draw the p-value above its posterior twin, on matching scales, and return both axes.

    The axes are aligned so that zero on the statistic's scale is above the null effect, and one
    step of the statistic is one standard error. Equal probabilities then look equally large.

    Examples
    --------
    >>> result = ab.t_test([5, 7, 9, 6, 8], null=6, alternative="greater")
    >>> [round(ab.plot.shaded_area(ax), 3) for ax in ab.plot.twins(result)]
    [0.115, 0.115]
    """
    seen = _score(result)
    _, (top, bottom) = plt.subplots(2, 1, figsize=(6.4, 4.6), layout="constrained")
    pvalue(result, ax=top)
    posterior(result, ax=bottom, unit=unit)
    reach = bulk(StudentT(result.df or math.inf))[1]
    limits = np.array([min(seen, 0) - reach, max(seen, 0) + reach])
    top.set_xlim(*limits)
    bottom.set_xlim(*(result.null + limits * result.standard_error))
    _legend(top, left=seen < 0)
    _legend(bottom, left=seen > 0)
    return top, bottom


def _legend(ax: Axes, *, left: bool) -> None:
    ax.legend(loc="upper left" if left else "upper right", frameon=False, borderaxespad=0.2)


def _require_single(result: Result) -> None:
    if not isinstance(result, Result) or np.ndim(result.pvalue):
        raise TypeError("result must be the result of one test on one or two groups.")


def _score(result: Result) -> float:
    _require_single(result)
    if result._score is None:
        raise ValueError(
            f"result's p-value ({result.method}) is no area under a z or t curve; draw its "
            "posterior, or if the test is exact, rerun it with method='asymptotic'."
        )
    return float(result._score)
