"""One pass over the rows, written once in Narwhals and run inside the data's own engine.

Only a row of sums for each cell comes back. A cell is one arm in one phase, and in one level of
the pass's cut, which is a segment or the day of entry.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import count
from operator import mul, or_
from typing import Any, NamedTuple, TypeAlias

import narwhals as nw
import numpy as np

from abnotes.experiments._data import names
from abnotes.experiments._data.sources import Frame, fetch
from abnotes.experiments.design import Design
from abnotes.experiments.metrics import Metric

_MOST_CELLS = 100_000
_ROWS = nw.len()

Terms: TypeAlias = dict[Any, nw.Expr]


class Cell(NamedTuple):
    label: Any  # the arm, as the frame spells it
    phase: int
    level: Any


class Tally(NamedTuple):
    """What a pass finds for one metric in one cell: the sums of powers, and what to check."""

    sums: Any = np.zeros((4, 4))
    low: float = np.inf
    high: float = -np.inf
    invalid: float | None = None  # a value that the metric cannot take
    units: int = 0  # with or without an outcome
    present: int = 0  # those with one
    partners: int = 0  # those that have an x, or need none
    gaps: int = 0  # the rows that miss the outcome
    gap_share: float = 0  # the same in units, each counting the share of its rows
    gap_squares: float = 0  # the squares of those shares
    gapless: int = 0  # the units with no such row
    later_share: float = 0  # the shares and their squares again, without each unit's first gap
    later_squares: float = 0
    capped: int = 0
    varying: int = 0  # the units whose rows disagree on the covariate
    crossed: int = 0  # those whose rows disagree on the arm
    divided: int = 0  # and on the segment

    @property
    def is_complete(self) -> bool:
        """False if a pass that did not look for missing values has met some."""
        return not np.isnan(self.sums).any() and min(self.present, self.partners) == self.units


Tallies: TypeAlias = dict[str, dict[Cell, Tally]]  # by metric


@dataclass(frozen=True)
class Query:
    """Some rows, and how a pass treats them. Each pass runs once, when it is first needed."""

    frame: Frame
    metrics: Mapping[str, Metric]
    columns: Mapping[str, str]  # the frame's name for each column that a metric names
    design: Design
    cut: str | None  # a segment's column, or "day". Its cells also add up to the totals.
    arms: dict[Any, Any] = field(default_factory=dict)  # by their labels in the frame
    careful: bool = False  # whether to look for missing values, which slows some engines
    # By metric: the cap at its quantile, each arm's centre (y, x), and what replaces a missing x.
    caps: Mapping[str, float] = field(default_factory=dict)
    centres: Mapping[str, Mapping[Any, tuple[float, float]]] = field(default_factory=dict)
    fillers: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def tallies(self) -> Tallies:
        """Each metric's tally in each cell."""
        frame, terms = self.units()
        seconds, keys = nw.col("seconds"), {"arm": nw.col("arm")}
        if self.design.starts:
            begun = ((seconds >= at.timestamp()).cast(nw.Int32) for at in self.design.starts)
            keys["phase"] = nw.sum_horizontal(*begun) - 1
        if self.cut:
            keys["level"] = seconds // 86_400 if self.cut == "day" else nw.col(self.cut)
        totals = {name: self._totals(name, terms[name]) for name in self.metrics}
        asked = {id(term): term for each in totals.values() for term in each.values()}  # each once
        groups = frame.with_columns(**keys).group_by(*keys)
        rows = fetch(groups.agg(**_named([asked])).head(_MOST_CELLS))
        names.refuse_many({row[0] for row in rows}, self.design.group)
        if len(rows) == _MOST_CELLS:
            raise ValueError(f"The arms, phases and days or levels make {_MOST_CELLS:,} cells.")
        tallies: Tallies = {name: {} for name in totals}
        for row in rows:
            found = dict(zip([*keys, *asked], row, strict=True))
            cell = Cell(found["arm"], found.get("phase", 0), found.get("level"))
            for name, each in totals.items():
                tallies[name][cell] = _tally({key: found[id(term)] for key, term in each.items()})
        return tallies

    def count(self, what: str, by: str = "phase") -> Counter[Any]:
        """The "units", or those "crossed" or "divided", by one field of their ``Cell``."""
        counts = Counter[Any]()
        for cell, tally in next(iter(self.tallies.values())).items():
            counts[getattr(cell, by)] += getattr(tally, what)
        return counts

    def each(self, metric: str, what: str, phase: int | None = None) -> dict[Any, Any]:
        """One field of a metric's tallies, added up for each arm, in one phase or in all."""
        totals = dict.fromkeys(self.arms.values(), getattr(Tally(), what))
        for cell, tally in self.tallies[metric].items():
            if phase in (None, cell.phase):
                arm = self.arms[cell.label]
                totals[arm] = totals[arm] + getattr(tally, what)
        return totals

    def units(self) -> tuple[Frame, dict[str, Terms]]:
        """One row for each unit, and each metric's terms in its columns."""
        terms = {name: self.row_terms(metric) for name, metric in self.metrics.items()}
        return (self.frame, terms) if self.design.unit is None else self._roll_up(terms)

    def row_terms(self, metric: Metric) -> Terms:
        """A metric's y and x in each row, after its policy for missing values."""
        values = [nw.col(self.columns[name]) for name in metric.columns]
        terms: Terms = {}
        if self.careful:
            values, needed = [value.fill_nan(None) for value in values], len(metric.outcomes)
            missing = reduce(or_, (value.is_null() for value in values[:needed]))
            terms["gaps"] = missing.cast(nw.Int64)
            if metric.nan_policy == "zero":
                values[:needed] = [value.fill_null(0.0) for value in values[:needed]]
            else:
                lost = needed if self.design.unit else None  # any row may hold a unit's covariate
                values[:lost] = [nw.when(~missing).then(value) for value in values[:lost]]
                terms["gap_share"] = missing.cast(nw.Float64)
        if (invalid := metric.invalid(*values)) is not None:
            terms["invalid"] = nw.when(invalid).then(values[0])
        return terms | dict(zip("yx", values, strict=False))

    def _roll_up(self, terms: dict[str, Terms]) -> tuple[Frame, dict[str, Terms]]:
        steps, cut = [], self.cut
        for metric, row in zip(self.metrics.values(), terms.values(), strict=True):
            step = {name: metric.roll_up(row[name]) for name in "yx"[: len(metric.outcomes)]}
            if self.careful:
                step |= {"gaps": row["gaps"].sum(), "present": row["y"].count()}
            if "gap_share" in row:
                step["gap_share"] = row["gap_share"].mean()
            if "invalid" in row:
                step["invalid"] = row["invalid"].max()
            if metric.covariate:
                step |= {"x": row["x"].min(), "highest_x": row["x"].max()}
            steps.append(step)
        steps[0]["crossed"] = (nw.col("arm").min() != nw.col("arm").max()).cast(nw.Int64)
        kept = ["arm", "seconds"] if self.design.time else ["arm"]
        if cut and cut != "day":
            steps[0]["divided"], kept = disagree(cut).cast(nw.Int64), [*kept, cut]
        units = self.frame.group_by("unit").agg(nw.col(*kept).min(), **_named(steps))

        columns, rolled = map(nw.col, _named(steps)), {}
        for name, step in zip(terms, steps, strict=True):
            unit = rolled[name] = {key: next(columns) for key in step}
            if "highest_x" in unit:
                unit["varying"] = (unit.pop("highest_x") != unit["x"]).cast(nw.Int64)
            if self.careful:  # engines differ on the sum of nothing
                rows, gaps = unit.pop("present"), unit["gaps"]
                present = rows > 0
                if "gap_share" in unit:
                    unit["gapless"] = (gaps == 0).cast(nw.Int64)
                    later = (gaps - 1) / (gaps - 1 + rows).clip(1)
                    unit["later_share"] = nw.when(present).then(later).otherwise(1.0)
                unit |= {key: nw.when(present).then(unit[key]) for key in "yx" if key in unit}
        return units, rolled

    def _totals(self, name: str, terms: Terms) -> Terms:
        """The aggregates of one metric: the fields of ``Tally``, and each power (i, j)."""
        metric, y, x = self.metrics[name], terms["y"], terms.get("x")
        present = y.count()
        totals: Terms = {"units": _ROWS, "present": present}
        totals["partners"] = present if x is None else x.count()
        totals[0, 0] = x.sum() if x is not None and metric.trials else present
        for key in terms.keys() - {"y", "x"}:
            totals[key] = terms[key].max() if key == "invalid" else terms[key].sum()
        for share, squares in ("gap_share", "gap_squares"), ("later_share", "later_squares"):
            if share in terms:
                totals[squares] = (terms[share] * terms[share]).sum()
        if metric.is_counted:
            return totals | dict.fromkeys([(1, 0), (2, 0), (3, 0)], y.sum())
        if (cap := self.caps.get(name, metric.cap)) is not None:
            above = (y > cap) & (y < np.inf)  # an infinite or missing value must still show
            y = nw.when(above).then(cap).otherwise(y)
            totals["capped"] = above.cast(nw.Int64).sum()
        totals |= {"low": y.min(), "high": y.max()}
        if x is not None and name in self.fillers:
            x = nw.when(~y.is_null()).then(x.fill_null(self.fillers[name]))
        if centres := self.centres.get(name):
            y, x = y - _centre(centres, 0), None if x is None else x - _centre(centres, 1)
        for i, j in np.ndindex(4, 1 if x is None else 4):
            if 0 < i + j <= 3:
                factors: list[Any] = [y] * i + [x] * j
                totals[i, j] = reduce(mul, factors).sum()
        return totals


def disagree(column: str) -> nw.Expr:
    """Whether a unit's rows hold two values of a column, of which one may be missing."""
    values = nw.col(column)
    return (values.count() > 0) & ((values.count() < nw.len()) | (values.min() != values.max()))


def _named(groups: list[Terms]) -> dict[str, nw.Expr]:
    """The expressions in order, under names that any engine accepts."""
    numbers = count()
    return {f"t{next(numbers)}": term for group in groups for term in group.values()}


def _centre(centres: Mapping[Any, tuple[float, float]], which: int) -> nw.Expr:
    """In each row, the centre of that row's arm."""
    arm = nw.col("arm")
    return nw.sum_horizontal(
        *(nw.when(arm == label).then(at[which]).otherwise(0.0) for label, at in centres.items())
    )


def _tally(found: dict[Any, Any]) -> Tally:
    sums, others = np.zeros((4, 4)), {}
    for key, value in found.items():
        if value is None:  # the engine's word for the sum or the extreme of nothing
            continue
        if isinstance(key, tuple):
            sums[key] = value
        else:
            others[key] = value
    return Tally(sums, **others)
