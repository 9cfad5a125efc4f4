"""A monitored experiment, look by look."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from abnotes import _text
from abnotes.experiments.monitoring import MonitorResult
from abnotes.plot.curves import CLASSICAL, axes, literal, mark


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
    ax, users, (low, high) = axes(ax), sum(result.sizes), result.ci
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
