"""Figures of results. Each function draws on ``ax``, or on a new figure, and returns the axes.

``CONTROL`` and ``TREATMENT`` are the colours of the arms, and ``CLASSICAL``, ``LINEAR`` and
``BAYES`` those of the three views. ``plt.style.use("abnotes.book")`` gives the book's look.
"""

from abnotes.plot.curves import (
    BAYES,
    CLASSICAL,
    CONTROL,
    LINEAR,
    TREATMENT,
    density,
    mark,
    shade,
    shaded_area,
)
from abnotes.plot.looks import monitoring
from abnotes.plot.reports import forest
from abnotes.plot.tails import posterior, pvalue, twins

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
    "posterior",
    "pvalue",
    "shade",
    "shaded_area",
    "twins",
]
