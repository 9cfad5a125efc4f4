"""Reports on parts of an experiment: its segments, and its days."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from abnotes import _text
from abnotes.comparisons.interaction import equal_lifts
from abnotes.experiments import wording
from abnotes.experiments._data import names
from abnotes.experiments.cells import Cells

if TYPE_CHECKING:
    from abnotes.experiments.report import Report

__all__ = ["Segments"]


@dataclass(frozen=True, repr=False, eq=False)
class Parts(_text.Printable, Mapping[Any, "Report"]):
    """A report for each level of something, made when it is first asked for."""

    name: str
    _cells: Mapping[Any, Cells]
    _build: Callable[[Cells], "Report"]
    _built: dict[Any, "Report"] = field(default_factory=dict, init=False)

    def __getitem__(self, level: Any) -> "Report":
        try:
            level = names.find(level, self._cells, "level")
        except ValueError as error:
            raise KeyError(*error.args) from None
        if level not in self._built:
            part = f"{self.name}: {wording.level(level)}"
            self._built[level] = replace(self._build(self._cells[level]), part=part)
        return self._built[level]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def _display(self) -> _text.Display:
        return f"Units that {self.name} each date", []

    def _grid(self) -> list[list[str]]:
        return wording.parts_table(self)


@dataclass(frozen=True, repr=False, eq=False)
class Segments(Parts):
    """``report.by[column]``: a mapping from each level to its ``Report``, which has no verdict.

    The missing level is None. To ask whether the treatment works differently somewhere, read
    ``pvalue``: that one level is significant and another is not shows nothing. ``mismatched`` lists
    the levels that have a sample ratio mismatch of their own.

    Examples
    --------
    This one needs pandas.

    >>> import pandas as pd
    >>> rows = [("A", "phone", 200), ("B", "phone", 300), ("A", "desk", 400), ("B", "desk", 400)]
    >>> totals = pd.DataFrame(rows, columns=["variant", "device", "orders"]).assign(users=4000)
    >>> metrics = {"orders": ab.Rate("orders", trials="users")}
    >>> devices = ab.analyze(totals, control="A", metrics=metrics, by="device").by["device"]
    >>> round(devices["phone"]["orders", "B"].lift, 2), round(devices.pvalue["orders", "B"], 4)
    (0.5, 0.0002)
    """

    mismatched: list[Any]

    @cached_property
    def pvalue(self) -> dict[tuple[str, Any], float | None]:
        """By metric and arm, the p-value of one lift in all levels, before any correction.

        Levels with too little data are left out, and it is None if fewer than two remain.
        """
        pvalues = {}
        for rows in zip(*(part.rows for part in self.values()), strict=True):
            levels, first = (row._as_means for row in rows), rows[0]
            pvalues[first.metric, first.arm] = equal_lifts(levels, rates=first.is_rate)
        return pvalues

    def _display(self) -> _text.Display:
        return f"Segments of {self.name}", _text.notes(wording.segment_tests(self))
