"""The aggregation, written once in Narwhals and run inside the data's own engine.

Only one row of totals for each arm comes back. Clean data take one pass. Missing values cost a
second, and a large offset or an incomplete covariate another, on values centred at their mean.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np

from abnotes._checks import show
from abnotes.experiments import audit
from abnotes.experiments._data import _frames, _names
from abnotes.experiments._data._frames import Frame, fetch
from abnotes.experiments.metrics import Mean, Metric, Rate, Ratio
from abnotes.experiments.moments import Moments, Reduced

_PILOT_ROWS = 10_000
_MOST_LABELS = 1000  # spellings, of at most MOST_ARMS arms

Totals = dict[str, Any]  # by column: "rows", then "y0_n", "y0_sum", "xy0_sum" and so on


@dataclass(frozen=True)
class _Query:
    """How the next pass treats the data."""

    metrics: list[Metric]
    columns: dict[str, str]  # the frame's name for each column that a metric names
    unit: bool
    careful: bool  # whether to look for missing values
    centres: Mapping[str, list[tuple[list[Any], float]]]  # by term: labels, and their centre

    def run(self, frame: Frame) -> dict[Any, Totals]:
        """The totals for each label in the group column."""
        terms: dict[str, nw.Expr] = {}
        for i, metric in enumerate(self.metrics):
            terms |= self._row_terms(i, metric)
        frame = frame.select("arm", *["unit"] * self.unit, **terms)
        if self.unit:
            frame = self._roll_up(frame, terms)

        products, totals = {}, {"rows": nw.len()}
        for name in [*terms, *["crossed_gaps"] * self.unit]:
            if name.endswith("_odd"):
                totals[f"{name}_max"] = nw.col(name).max()
                continue
            totals[f"{name}_sum"] = nw.col(name).sum()
            if not name.endswith("_gaps"):
                totals[f"{name}_n"] = nw.col(name).count()
        for i, metric in enumerate(self.metrics):
            if not metric.is_counted:
                totals |= {f"y{i}_min": nw.col(f"y{i}").min(), f"y{i}_max": nw.col(f"y{i}").max()}
                for pair in ("yy", "xx", "xy") if metric.partner else ("yy",):
                    products[f"{pair}{i}"] = nw.col(f"{pair[0]}{i}") * nw.col(f"{pair[1]}{i}")
            if isinstance(metric, Ratio):
                frame = frame.with_columns(
                    (nw.col(f"x{i}") != 0).cast(nw.Int32).alias(f"active{i}")
                )
                totals[f"active{i}_sum"] = nw.col(f"active{i}").sum()
        totals |= {f"{name}_sum": nw.col(name).sum() for name in products}

        for name, centres in self.centres.items():
            by_arm = (
                nw.when(nw.col("arm").is_in(labels)).then(c).otherwise(0.0) for labels, c in centres
            )
            frame = frame.with_columns(nw.col(name) - nw.sum_horizontal(*by_arm))
        if products:
            frame = frame.with_columns(**products)
        rows = fetch(frame.group_by("arm").agg(**totals).head(_MOST_LABELS))
        return {row.pop("arm"): row for row in rows.iter_rows(named=True)}

    def _row_terms(self, i: int, metric: Metric) -> dict[str, nw.Expr]:
        partner: list[nw.Expr]
        y, *partner = (nw.col(self.columns[name]) for name in metric.columns)
        terms = {}
        if self.careful:
            y, *partner = (column.fill_nan(None) for column in (y, *partner))
            ratio = isinstance(metric, Ratio)
            gaps = y.is_null() | partner[0].is_null() if ratio else y.is_null()
            terms[f"y{i}_gaps"] = gaps.cast(nw.Int64)
            if metric.nan_policy == "zero":
                y, partner = y.fill_null(0.0), [partner[0].fill_null(0.0)] if ratio else partner
            else:
                y, partner = nw.when(~gaps).then(y), [nw.when(~gaps).then(x) for x in partner]
        if isinstance(metric, Rate):
            terms[f"y{i}_odd"] = nw.when((y != 0) & (y != 1)).then(y)
        return terms | {f"y{i}": y} | {f"x{i}": x for x in partner}

    def _roll_up(self, frame: Frame, terms: Iterable[str]) -> Frame:
        """One row for each unit. Engines differ on the sum of nothing, so that is spelled out."""
        rolled = {"arm": nw.col("arm").min(), "last_arm": nw.col("arm").max()}
        fixes = {"crossed_gaps": (nw.col("arm") != nw.col("last_arm")).cast(nw.Int64)}
        for name in terms:
            metric, column = self.metrics[int(name[1:].split("_")[0])], nw.col(name)
            if name.endswith("_gaps"):
                rolled[name] = column.sum()
            elif name[0] == "y" and isinstance(metric, Rate):
                rolled[name] = column.max()
            elif isinstance(metric, Ratio) or (
                name[0] == "y" and isinstance(metric, Mean) and metric.per_unit == "sum"
            ):
                rolled |= {name: column.sum(), f"{name}_n": column.count()}
                fixes[name] = nw.when(nw.col(f"{name}_n") > 0).then(column)
            else:
                rolled[name] = column.mean()
        return frame.group_by("unit").agg(**rolled).with_columns(**fixes)


def reduce(
    data: Any,
    metrics: Mapping[str, Metric],
    *,
    group: str,
    control: Any,
    unit: str | None,
    planned: Iterable[Any],
    decimal: str | None,
    encoding: str,
) -> Reduced:
    """Check the rows of an experiment, and reduce each metric in each arm to its moments."""
    wanted = dict.fromkeys(name for metric in metrics.values() for name in metric.columns)
    columns = {name: f"v{i}" for i, name in enumerate(wanted)}
    labels = {"arm": group} | ({} if unit is None else {"unit": unit})
    numbers = {new: name for name, new in columns.items()}
    query = _Query(list(metrics.values()), columns, unit is not None, unit is not None, {})

    with _frames.opened(data, labels, numbers, decimal, encoding) as (frame, notes):
        pilot = fetch(frame.select("arm").head(_PILOT_ROWS).unique())
        _names.refuse_many(pilot["arm"].to_list(), group)
        if unit is None:
            found = query.run(frame)
            arms, merged = _names.arms(
                {k: t["rows"] for k, t in found.items()}, group, control, planned
            )
        else:
            frame, arms, merged = _number_arms(frame, group, control, unit, planned)
            found = query.run(frame)
            _refuse_crossed(frame, found, unit)
        totals = _merge(found, arms)

        if not query.careful and _incomplete(totals):
            query = replace(query, careful=True)
            totals = _merge(query.run(frame), arms)
        notes += merged + _audit(metrics, totals, "row" if unit else "unit")
        if centres := _centres(query.metrics, totals):
            by_label = {
                term: [(arms[arm], c) for arm, c in each.items()] for term, each in centres.items()
            }
            totals = _merge(replace(query, centres=by_label).run(frame), arms)

    samples = {
        name: {
            arm: _moments(i, metric, sums, {term: each[arm] for term, each in centres.items()})
            for arm, sums in totals.items()
        }
        for i, (name, metric) in enumerate(metrics.items())
    }
    return Reduced({arm: int(sums["rows"]) for arm, sums in totals.items()}, samples, notes)


def _number_arms(
    frame: Frame, group: str, control: Any, unit: str, planned: Iterable[Any]
) -> tuple[Frame, dict[Any, list[Any]], tuple[str, ...]]:
    """Replace the labels by the arms' numbers, so that a unit's rows can be compared."""
    dtype, ids = frame.collect_schema()["unit"], nw.col("unit")
    if dtype.is_float() or dtype == nw.String:
        frame = frame.with_columns(
            ids.fill_nan(None) if dtype.is_float() else nw.when(ids != "").then(ids)
        )
    counts = fetch(frame.group_by("arm").agg(rows=nw.len(), named=ids.count()).head(_MOST_LABELS))
    rows = {label: total for label, total, _ in counts.iter_rows()}
    arms, notes = _names.arms(rows, group, control, planned)
    if nameless := sum(rows.values()) - counts["named"].sum():
        raise ValueError(
            f"unit={unit!r} is missing in {nameless:,} of the rows; fill it in or remove them."
        )
    numbered = {label: i for i, labels in enumerate(arms.values()) for label in labels}
    frame = frame.with_columns(
        nw.col("arm").replace_strict(numbered, default=-1, return_dtype=nw.Int32)
    )
    return frame, {name: [i] for i, name in enumerate(arms)}, notes


def _refuse_crossed(frame: Frame, found: Mapping[Any, Totals], unit: str) -> None:
    if crossed := sum(totals["crossed_gaps_sum"] for totals in found.values()):
        spread = frame.group_by("unit").agg(low=nw.col("arm").min(), high=nw.col("arm").max())
        example = fetch(spread.filter(nw.col("low") != nw.col("high")).sort("unit").head(1))
        raise ValueError(
            f"unit={unit!r} has {crossed:,} in more than one arm, such as "
            f"{show(example['unit'][0])}. Each unit must stay in one arm: find out why these did "
            "not, and if ids are only unique within an arm, make them unique."
        )


def _merge(found: Mapping[Any, Totals], arms: Mapping[Any, list[Any]]) -> dict[Any, Totals]:
    """Combine the totals of the labels that spell one arm."""

    def combined(name: str, labels: list[Any]) -> Any:
        values = [float(found[label][name]) for label in labels if found[label][name] is not None]
        if name.endswith(("_min", "_max")):
            return (min if name.endswith("_min") else max)(values, default=None)
        return sum(values)

    return {
        arm: {name: combined(name, labels) for name in found[labels[0]]}
        for arm, labels in arms.items()
    }


def _incomplete(totals: Mapping[Any, Totals]) -> bool:
    return any(
        value != value or (name.endswith("_n") and value < sums["rows"])
        for sums in totals.values()
        for name, value in sums.items()
    )


def _audit(
    metrics: Mapping[str, Metric], totals: Mapping[Any, Totals], row: str
) -> tuple[str, ...]:
    """Raise on values that cannot be analysed, and describe those that were filled or omitted."""
    notes: list[str] = []
    for i, (name, metric) in enumerate(metrics.items()):
        for sums in totals.values():
            if (odd := sums.get(f"y{i}_odd_max")) is not None:
                raise ValueError(
                    f"Column {metric.column!r} holds {odd:g}, but a Rate needs 0 or 1; for "
                    "counts or amounts use Mean, or Ratio."
                )
            for term, column in zip("yx", metric.columns, strict=False):
                if not math.isfinite(sums[f"{term}{i}_sum"] + sums.get(f"{term}{term}{i}_sum", 0)):
                    raise ValueError(
                        f"Column {column!r} holds an infinite value, or one too large to square; "
                        "look for a division by zero. (A NaN looks like this too, in a DuckDB "
                        "relation read from Parquet without can_have_nan=true.)"
                    )
        gaps = {arm: int(sums.get(f"y{i}_gaps_sum", 0)) for arm, sums in totals.items()}
        used = {arm: int(sums[f"y{i}_n"]) for arm, sums in totals.items()}
        sizes = {arm: int(sums["rows"]) for arm, sums in totals.items()}
        notes += audit.missing_outcomes(name, metric, gaps, row, used, sizes)
        if covariate := metric.adjusted_for:
            known = {arm: int(sums[f"x{i}_n"]) for arm, sums in totals.items()}
            notes += audit.missing_covariates(covariate, known, used)
    return tuple(notes)


def _centres(metrics: list[Metric], totals: Mapping[Any, Totals]) -> dict[str, dict[Any, float]]:
    """Each arm's centre, for the terms that must be centred and summed again.

    A term whose mean dwarfs its spread has lost digits, and is centred on each arm's own mean.
    An incomplete covariate is centred on the mean of all arms: a value left out of the sums is
    then a value at that mean.
    """
    centres = {}
    for i, metric in enumerate(metrics):
        for term in "" if metric.is_counted else "yx"[: len(metric.columns)]:
            keys = f"{term}{i}_n", f"{term}{i}_sum", f"{term}{term}{i}_sum", f"y{i}_n"
            n, total, squares, used = np.array(
                [[sums[key] for sums in totals.values()] for key in keys]
            )
            means = total / np.maximum(n, 1)
            if (n < used).any():
                centres[f"{term}{i}"] = dict.fromkeys(totals, float(total.sum() / n.sum()))
            elif ((n > 1) & (total * means > 0.999 * squares)).any():
                centres[f"{term}{i}"] = dict(zip(totals, means.tolist(), strict=True))
    return centres


def _moments(i: int, metric: Metric, sums: Totals, centres: Mapping[str, float]) -> Moments:
    n = int(sums[f"y{i}_n"])
    if n == 0:
        return Moments(0, math.nan, 0.0)
    if metric.is_counted:
        return Moments(n, sums[f"y{i}_sum"] / n, 0.0)
    means = {term: sums.get(f"{term}{i}_sum", 0.0) / n for term in "yx"}

    def products(pair: str) -> float:
        raw = sums.get(f"{pair}{i}_sum", 0.0)
        centred = raw - n * means[pair[0]] * means[pair[1]]
        return float(centred) if abs(centred) > 1e-12 * abs(raw) else 0.0

    y_centre, x_centre = (centres.get(f"{term}{i}", 0.0) for term in "yx")
    low, high = sums[f"y{i}_min"], sums[f"y{i}_max"]
    return Moments(
        n,
        y_centre + means["y"],
        products("yy") if low < high else 0.0,
        x_centre + means["x"],
        products("xx"),
        products("xy"),
        (y_centre + low, y_centre + high),
        int(sums.get(f"active{i}_sum", n)),
    )
