"""Figures of results. Each function draws on ``ax``, or on a new figure, and returns the axes.

``CONTROL`` and ``TREATMENT`` are the colours of the arms, and ``CLASSICAL``, ``LINEAR`` and
``BAYES`` those of the three views. ``plt.style.use("abnotes.book")`` gives the book's look.
"""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.dates import DateFormatter, date2num
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from abnotes import _text
from abnotes._numeric import Real
from abnotes.experiments.monitoring import MonitorResult
from abnotes.experiments.report import Report, Row
from abnotes.experiments.wording import change
from abnotes.values.distributions import StudentT
from abnotes.values.results import Result

__all__ = [
    "BAYES",
    "CLASSICAL",
    "CONTROL",
    "LINEAR",
    "TREATMENT",
    "density",
    "forest",
    "mark",
    "monitoring",
    "over_time",
    "posterior",
    "pvalue",
    "shade",
    "shaded_area",
    "twins",
]

# One colour for each arm and each view, told apart under the common kinds of colour blindness.
CONTROL = "#555555"
TREATMENT = "#00795A"
CLASSICAL = "#0072B2"
LINEAR = "#A8508A"
BAYES = "#C24E00"

_SHADED = "abnotes-shaded"
_TIGHT: dict[str, Any] = {
    "frameon": False,
    "handletextpad": 0,
    "columnspacing": 0.8,
    "fontsize": 10,
}
_LOOKS = {"better": (TREATMENT, "^"), "worse": (BAYES, "v"), "unclear": (CONTROL, "o")}


class Curve(Protocol):
    """A posterior, a prior or a frozen ``scipy.stats`` distribution."""

    def pdf(self, x: Real) -> Real: ...
    def ppf(self, q: Real) -> Real: ...


def _axes(ax: Axes | None) -> Axes:
    """The axes given, or those of a new figure."""
    return plt.subplots()[1] if ax is None else ax


def literal(text: object) -> str:
    """Text that matplotlib will not read as math."""
    return str(text).replace("$", r"\$")


def density(
    curve: Curve,
    *,
    span: tuple[float, float] | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw a density over ``span``, by default where its mass is.

    Other keywords, such as ``color``, ``linestyle`` and ``label``, go to ``Axes.plot``.

    Examples
    --------
    >>> ax = ab.plot.density(ab.Beta(3, 9), label="posterior")
    """
    ax = _axes(ax)
    low, high = _bulk(curve)
    start, stop = span or (low, high)
    detail = np.linspace(max(low, start), min(high, stop), 200).clip(start, stop)
    x = np.union1d(np.linspace(start, stop, 200), detail)
    ax.plot(x, curve.pdf(x), **style)
    # Fix the floor at zero, but let a later, taller curve still raise the ceiling.
    ax.lines[-1].sticky_edges.y.append(0)
    ax.update_datalim([(start, 0)])
    ax.margins(x=0)
    ax.autoscale_view()
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    return ax


def _bulk(curve: Curve) -> tuple[float, float]:
    """The range that shows a density's shape, cut short where its tails are very heavy."""
    if not hasattr(curve, "ppf"):
        raise TypeError(
            f"curve is a {type(curve).__name__}, but must be a distribution, such as "
            "result.posterior or a prior."
        )
    low, lower, upper, high = curve.ppf(np.array([1e-4, 0.25, 0.75, 1 - 1e-4]))
    return max(low, lower - 6 * (upper - lower)), min(high, upper + 6 * (upper - lower))


def shade(
    curve: Curve,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    ax: Axes | None = None,
    color: str = BAYES,
    hatch: str | None = None,
    label: str | None = None,
) -> Axes:
    """Shade the area under a density between two values, without changing the axes' limits.

    Without ``ax``, the density is drawn too.

    Examples
    --------
    >>> ax = ab.plot.shade(ab.Normal(0, 1), low=1.96)
    >>> round(ab.plot.shaded_area(ax), 3)
    0.025
    """
    ax = density(curve, color=color) if ax is None else ax
    first, middle, upper, last = curve.ppf(np.array([1e-7, 0.5, 0.75, 1 - 1e-7]))
    low, high = max(low, first), min(high, last)
    if low < high:
        # Points spread out as the tail thins, so that the area drawn is the probability.
        ends = np.arcsinh((np.array([low, high]) - middle) / (upper - middle))
        x = middle + (upper - middle) * np.sinh(np.linspace(ends[0], ends[1], 400))
        outline = np.column_stack([[x[0], *x, x[-1]], [0, *curve.pdf(x), 0]])
    else:
        outline = np.zeros((3, 2))
    area = PolyCollection(
        [outline], facecolor=to_rgba(color, 0.3), edgecolor=color, linewidth=0, hatch=hatch
    )
    area.set(label=label, gid=_SHADED)
    ax.add_collection(area, autolim=False)
    return ax


def shaded_area(ax: Axes, color: str | None = None) -> float:
    """Measure, from the drawn outlines, the area that ``shade`` filled in one colour or in all.

    The book's tests use this to check that a figure shows the probability its caption claims.

    Examples
    --------
    >>> round(ab.plot.shaded_area(ab.plot.shade(ab.Beta(1, 1), 0.2, 0.5)), 3)
    0.3
    """
    total = 0.0
    for area in (each for each in ax.collections if each.get_gid() == _SHADED):
        if color is None or np.allclose(area.get_facecolor()[0], to_rgba(color, 0.3)):
            x, y = np.asarray(area.get_paths()[0].vertices).T
            total += float(np.trapezoid(y, x))
    return total


def mark(x: float, text: str, *, ax: Axes, color: str = "#222222") -> Axes:
    """Draw a dashed vertical line with a label above the axes.

    Examples
    --------
    >>> ax = ab.plot.mark(0, "no effect", ax=ab.plot.density(ab.Normal(1, 1)))
    """
    ax.axvline(x, color=color, linestyle="--", linewidth=1)
    ax.annotate(
        text,
        (x, 1),
        xycoords=ax.get_xaxis_transform(),
        xytext=(0, 2),
        textcoords="offset points",
        ha="center",
        va="bottom",
        color=color,
    )
    return ax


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
    seen = _checked_score(result)
    ax, curve = _axes(ax), StudentT(result.df or math.inf)
    reach = max(_bulk(curve)[1], 1.15 * abs(seen))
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
    ax, (low, high) = _axes(ax), _bulk(curve)
    margin = (high - low) / 20
    density(curve, span=(min(low, null - margin), max(high, null + margin)), ax=ax, color=BAYES)
    below = {"greater": True, "less": False}.get(result.alternative, result.effect >= null)
    tail = (-math.inf, null) if below else (null, math.inf)
    shade(curve, *tail, ax=ax, hatch="////", label=curve.statement(less=below))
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
    seen = _checked_score(result)
    _, (top, bottom) = plt.subplots(2, 1, figsize=(6.4, 4.6), layout="constrained")
    pvalue(result, ax=top)
    posterior(result, ax=bottom, unit=unit)
    reach = _bulk(StudentT(result.df or math.inf))[1]
    limits = np.array([min(seen, 0) - reach, max(seen, 0) + reach])
    top.set_xlim(*limits)
    bottom.set_xlim(*(result.null + limits * result.standard_error))
    _legend(top, left=seen < 0)
    _legend(bottom, left=seen > 0)
    return top, bottom


def _legend(ax: Axes, *, left: bool) -> None:
    corner: Any = "upper left" if left else "upper right"
    ax.legend(loc=corner, frameon=False, borderaxespad=0, handlelength=1)


def _require_single(result: Result) -> None:
    if not isinstance(result, Result) or np.ndim(result.pvalue):
        raise TypeError("result must be the result of one test on one or two groups.")


def _checked_score(result: Result) -> float:
    _require_single(result)
    if result.score is None:
        raise ValueError(
            f"result's p-value ({result.method}) is no area under a z or t curve; draw its "
            "posterior, or if the test is exact, rerun it with method='asymptotic'."
        )
    return float(result.score)


def monitoring(result: MonitorResult, *, ax: Axes | None = None, unit: str | None = None) -> Axes:
    """Draw the estimate and its interval at every look, and mark the look that decided.

    The earliest intervals can be far wider than the rest, and run off the figure.

    Examples
    --------
    >>> new = [ab.Counts(130 * day, 1000 * day) for day in (1, 2, 3, 4, 5)]
    >>> old = [ab.Counts(100 * day, 1000 * day) for day in (1, 2, 3, 4, 5)]
    >>> ax = ab.plot.monitoring(ab.monitor(new, old, planned_n=5000))
    """
    if not isinstance(result, MonitorResult):
        raise TypeError("result must come from monitor.")
    ax, users, (low, high) = _axes(ax), sum(result.sizes), result.ci
    widths = (high - low)[np.isfinite(high - low)]
    reach = 1.1 * float(np.median(widths)) if widths.size else 1.0
    bottom, top = min(result.effect[-1], 0) - reach, max(result.effect[-1], 0) + reach
    label = f"{_text.level(result.confidence_level)} interval, valid at every look"
    low, high = (np.clip(end, bottom - 100 * reach, top + 100 * reach) for end in (low, high))
    ax.fill_between(users, low, high, color=CLASSICAL, alpha=0.2, linewidth=0, label=label)
    ax.plot(users, result.effect, color=CLASSICAL, marker="o", markersize=3, label="estimate")
    ax.axhline(0, color="#222222", linewidth=1)
    if result.stopped_at is not None:
        mark(np.asarray(users)[result.stopped_at], f"stop: the {result.winner} wins", ax=ax)
    ax.set(ylim=(bottom, top), xlabel="users in both arms")
    ax.set_ylabel(literal("treatment − control" + (f" ({unit})" if unit else "")))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.locator_params(axis="x", nbins=6)
    corner: Any = "lower right" if result.effect[-1] >= 0 else "upper right"
    ax.legend(loc=corner, frameon=True, framealpha=1, edgecolor="none")
    return ax


def _forest_lines(report: Report) -> tuple[list[tuple[float, str, Row | None]], float]:
    """Each row's height on the page and its label, and the total height, in lines of text.

    With several treatments, each metric has a heading, which comes without a row.
    """
    lines: list[tuple[float, str, Row | None]] = []
    y, arms = 0.0, list(report.sizes)[1:]
    for row in report.rows:
        name, width = (row.arm, 22) if len(arms) > 1 else (f"{row.metric}, {row.arm}", 24)
        heading = [(row.metric, 42, None)] if len(arms) > 1 and row.arm == arms[0] else []
        for text, columns, drawn in (*heading, (name, width, row)):
            label = textwrap.fill(str(text), columns)
            height = label.count("\n") + (1.4 if len(arms) > 1 else 2)
            lines.append((y + height / 2, literal(label), drawn))
            y += height
    return lines, y


def forest_size(report: Report) -> tuple[float, float]:
    """A figure size, in inches, that gives each row room."""
    return 5.3, 1.1 + 0.17 * _forest_lines(report)[1]


def forest(report: Report, *, ax: Axes | None = None) -> Axes:
    """Draw each row's lift with its confidence interval, marked better, worse or unclear.

    A row without a lift gives its effect in words instead, and an arrow ends an interval that
    has no limit. If the experiment is not to be trusted, no row is marked and the title says so.

    Examples
    --------
    >>> totals = {"A": ab.Counts(200, 2000), "B": ab.Counts(260, 2000)}
    >>> ax = ab.plot.forest(ab.analyze(totals, control="A"))
    """
    if not isinstance(report, Report):
        raise TypeError("report must come from analyze.")
    if ax is None:
        ax = plt.subplots(figsize=forest_size(report), layout="constrained")[1]
    trusted, (lines, height) = report.verdict != "untrusted", _forest_lines(report)
    box = {"facecolor": "white", "linewidth": 0, "pad": 1}
    write = partial(ax.text, va="center", size=10, bbox=box, transform=ax.get_yaxis_transform())
    drawn: dict[str, tuple[str, str]] = {}
    ends = np.abs([end for row in report.rows for end in (row.lift, *(row.lift_ci or ())) if end])
    edge = 1.2 * ends[np.isfinite(ends)].max(initial=0)  # where an open interval's arrow goes
    for y, label, row in lines:
        if row is None:
            write(0, y, label, weight="bold")
            continue
        if row.lift is None or row.lift_ci is None:
            write(0.02, y, row.outcome if row.ci is None else f"no lift; effect {change(row)}")
            continue
        outcome = row.outcome if trusted else "unclear"
        color, marker = drawn[outcome] = _LOOKS[outcome]
        ax.hlines(y, *np.clip(row.lift_ci, -edge, edge), color=color, linewidth=2)
        for end, arrow in zip(row.lift_ci, "<>", strict=True):
            if np.isinf(end):
                ax.plot(np.sign(end) * edge, y, marker=arrow, color=color)
        if row.margin is not None:
            limit = -row.margin if row.higher_is_better else row.margin
            ax.plot(limit, y, marker="|", color="#222222", markersize=14)
            drawn["margin"] = "#222222", "|"
        ax.plot(row.lift, y, marker=marker, color=color, markersize=8)

    ticks = {y: label for y, label, row in lines if row}
    ax.set_yticks(list(ticks), ticks.values())
    ax.set_ylim(height + 0.2, -0.2)
    ax.axvline(0, color="#222222", linewidth=1)
    ax.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    ax.locator_params(axis="x", nbins=5)
    level = _text.level(report.confidence_level)
    ax.set_xlabel(f"lift over the control, with its {level} interval", fontsize=10)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    ax.tick_params(labelsize=10)
    if not trusted:
        ax.set_title("Do not trust this experiment", loc="left")
    elif drawn:
        keys = [
            Line2D([], [], color=color, marker=marker, markersize=8, linestyle="", label=name)
            for name, (color, marker) in drawn.items()
        ]
        ax.legend(handles=keys, ncols=4, loc="lower right", bbox_to_anchor=(1, 1), **_TIGHT)
    return ax


def over_time(
    report: Report, metric: str | None = None, *, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Draw a metric's effect by day of entry above the cumulative effect, and return both axes.

    The report must have been made with ``time=``, and the default metric is the primary one. Each
    interval holds alone, so stop by ``monitor`` and not by this figure. Dashed lines mark phases.

    Examples
    --------
    This one needs pandas.

    >>> import pandas as pd
    >>> days = {"day": ["2026-05-04", "2026-05-05"] * 2, "orders": [98, 104, 131, 120]}
    >>> totals = pd.DataFrame({"variant": list("AABB"), "users": 1000, **days})
    >>> metrics = {"orders": ab.Rate("orders", trials="users")}
    >>> axes = ab.plot.over_time(ab.analyze(totals, control="A", metrics=metrics, time="day"))
    """
    if not isinstance(report, Report) or not report.daily:
        raise TypeError("report must come from analyze, with time=.")
    arms = list(report.sizes)[1:]
    first = report.rows[0] if metric is None else report[metric, arms[0]]
    if first.q is not None:
        raise ValueError(f"{first.metric} is a Quantile, which is not cut by day.")
    if axes is None:
        axes = plt.subplots(2, sharex=True, figsize=(5.3, 4.8), layout="constrained")[1]
    colors = [CONTROL] if report.verdict == "untrusted" else [CLASSICAL, LINEAR, "#B58500"]
    panels = {"By day of entry": report.daily, "All who had entered by then": report.cumulative}
    for ax, (title, days) in zip(axes, panels.items(), strict=True):
        for i, arm in enumerate(arms):
            rows = [part[first.metric, arm] for part in days.values()]
            numbers = np.array([(row.effect, *(row.ci or (None, None))) for row in rows], float)
            effect, low, high = numbers.T * (100 if first.is_rate else 1)
            x = date2num(list(days)) + 0.4 * ((i + 0.5) / len(arms) - 0.5)
            color, label = colors[i % len(colors)], literal(textwrap.fill(f" {arm}", 44))
            ax.vlines(x, low, high, color=color, linewidth=1)
            ax.plot(x, effect, "osD^v"[i % 5], color=color, markersize=4, label=label)
        for start in report.phases[1:]:
            ax.axvline(date2num(start) - 0.5, color="#222222", linestyle="--", linewidth=1)
        ax.axhline(0, color="#222222", linewidth=1)
        ax.set_title(title, loc="left")
        ax.set_ylabel("effect (pp)" if first.is_rate else "effect")
        ax.spines[["top", "right"]].set_visible(False)
        step = math.ceil(((max(days) - min(days)).days + 1) / 5)
        ax.set_xticks(np.arange(date2num(min(days)), date2num(max(days)) + 1, step))
        ax.xaxis.set_major_formatter(DateFormatter("%d %b"))
    if len(arms) > 1:
        columns = max(45 // (max(len(str(arm)) for arm in arms) + 5), 1)
        axes[1].legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=columns, **_TIGHT)
    return axes
