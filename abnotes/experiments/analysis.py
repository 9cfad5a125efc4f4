"""``analyze``: check an experiment's data, compare every arm with the control, and decide."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import timedelta
from functools import partial
from itertools import accumulate, product
from typing import Any, Literal

import numpy as np

from abnotes import _checks
from abnotes.experiments import audit, wording
from abnotes.experiments._data.ready import reduce_totals
from abnotes.experiments.cells import Cells, NotEnoughDataError
from abnotes.experiments.design import Design
from abnotes.experiments.metrics import Compared, Metric, Missing, check_missing
from abnotes.experiments.parts import Parts, Segments
from abnotes.experiments.report import Report, Row
from abnotes.values.results import Options, Result

__all__ = ["analyze"]


def analyze(
    data: Any,
    *,
    control: Any,
    group: str = "variant",
    metrics: Mapping[str, Metric] | None = None,
    unit: str | None = None,
    split: Mapping[Any, Any] | Sequence[float] | None = None,
    by: str | Sequence[str] | None = None,
    time: str | None = None,
    window: str | timedelta | None = None,
    crossovers: Literal["raise", "omit"] = "raise",
    nan_policy: Missing = "raise",
    correction: Literal["holm"] | None = "holm",
    confidence_level: float = 0.95,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Report:
    """Check an experiment's data, compare every arm with the control, and decide.

    Rates are compared as by ``proportion_test``, and means and ratios as by ``t_test``. Totals of
    unequal arms that lack their skewness get the weaker of Welch's and the pooled test. A mean of
    zeros and ones, with under 10 of either in an arm, is compared as a plain rate. Every test is
    two-sided, and assumes one look, planned in advance. ``Report`` describes the decision rule.

    Parameters
    ----------
    data
        A pandas, Polars, Arrow, DuckDB or PySpark frame, or the path of a CSV file, a Parquet
        file, or a folder or pattern of Parquet parts.
        Only totals leave the engine. Or totals that you already have: a mapping from each arm to
        its ``Counts`` or ``Summary``, or to a mapping of those by metric. A mapping by metric
        and then by arm works too. Totals allow no ratios, covariates or check for outliers.
    control
        The control's label. Labels and column names match in any case and with stray spaces.
    group
        The column that holds the arm. More than 100 arms are refused.
    metrics
        A mapping from name to ``Rate``, ``Mean``, ``Ratio`` or ``Quantile``. The first is primary
        and the others are guardrails. With ready totals it may be left out.
    unit
        The column that names the unit of randomisation, if a unit can have several rows. Without
        it each row is taken for an independent unit. Units with no events need a row too.
    split
        The planned share of each arm, by name. A list is for the control and then the other arms
        in sorted order. The default is an equal split. For a ramp, map the date on which each
        phase began to its split: ``{"2026-05-04": {"A": 0.9, "B": 0.1}, "2026-05-11": ...}``.
        Arms are then compared within each phase in which both have two units, and the phases are
        combined. It needs ``time``. A start is in UTC unless it has a zone, and may have a time, as
        in "2026-05-11 12:00-07:00".
    by
        One or more columns that cut the units into segments, of at most 100 levels each. A unit
        must keep one level, fixed before the experiment. See ``Segments``.
    time
        The column that says when each row happened. A unit enters on the day of its first row, in
        UTC if the column has a zone. A split that changes undeclared then withholds the verdict.
    window
        How long after its entry a unit's rows count, such as "7d" or "36h". Units whose window is
        still open at the latest time in the data are left out. A bare date is its day's start.
        Rows that follow a gap do not set that time if they are under 1% after two days, or under
        half after ninety. A day is 24 hours.
    crossovers
        What to do with units seen in more than one arm: "raise", or "omit" them. They tend to be
        heavy users, so the verdict is withheld if they exceed 0.1% of the smallest arm, or 0.15
        times its square root. The limit is 1.5% if the arms are equal, and ``time`` shows that they
        began in all arms alike.
    nan_policy
        What to do with a missing outcome: "raise", "omit" it from that metric, or count it as
        "zero". A metric's own policy comes first. If the primary metric's omitted values depend
        on the arm (p < 0.001), the verdict is withheld.
    correction
        "holm" adjusts the primary metric's p-values for the number of arms, and lets a guardrail
        rule an arm out only after allowing for the number of guardrails. None does neither.
    confidence_level
        The level of the intervals, and one minus that of the tests.
    decimal, encoding
        For a CSV file. The decimal mark is needed only if the file's numbers, like 1,234, could
        be read two ways. The default encoding is UTF-8, with or without a byte-order mark.
        The file may have semicolons, NA for a missing value, and for a rate TRUE and FALSE, yes and
        no, or their first letters. Blank rows and a title above the header are skipped, with a
        note. Text among numbers, a row of totals, a row with too many cells or an unclosed quote
        is an error. Save a workbook as CSV first.

    Examples
    --------
    This one needs pandas.

    >>> import pandas as pd
    >>> bought = [1] * 200 + [0] * 1800 + [1] * 260 + [0] * 1740
    >>> users = pd.DataFrame({"arm": ["A"] * 2000 + ["B"] * 2000, "y": bought})
    >>> metrics = {"orders": ab.Rate("y")}
    >>> ab.analyze(users, group="arm", control="A", metrics=metrics).decision
    'Ship B. It is better on orders: +30.0% (+9.3% to +54.6%).'
    """
    level = _checks.decision_level(confidence_level)
    check_missing(nan_policy)
    if correction is not None:
        _checks.choice("correction", correction, ("holm",))
    columns = {"unit": unit, "time": time, "by": by}
    design = Design.of(split, window, crossovers, control=control, group=group, **columns)

    if isinstance(data, Mapping):
        for option, column in columns.items():
            if column is not None:
                raise ValueError(f"{option}={column!r} needs rows, but data holds totals.")
        chosen, reduced = reduce_totals(data, metrics and _checked(metrics, nan_policy), control)
    else:
        from abnotes.experiments._data.reduce import reduce_rows  # loads DuckDB and Narwhals

        chosen = _checked(metrics, nan_policy)
        design.require_fit(chosen)
        reduced = reduce_rows(data, chosen, design, decimal, encoding)

    build = partial(_report, chosen, design, reduced.arms, level, correction)
    report, days = build(reduced.whole), reduced.days
    segments = {
        name: Segments(name, levels, build, design.mismatched(levels, reduced.arms))
        for name, levels in reduced.by.items()
    }
    so_far = accumulate(days.values(), lambda before, day: Cells.total([before, day]))
    warnings = audit.warnings(chosen, reduced.whole, report) + wording.mismatched_segments(segments)
    return replace(
        report,
        by=segments,
        daily=Parts("entered on", days, build),
        cumulative=Parts("entered by", dict(zip(days, so_far, strict=True)), build),
        split_changed=design.split_changed(days, reduced.arms) if days else None,
        crossovers=reduced.crossovers,
        crossed_evenly=reduced.crossed_evenly,
        unfinished=reduced.unfinished,
        outcomes_final=reduced.outcomes_final,
        biased=reduced.biased,
        notes=warnings + reduced.notes + audit.remarks(chosen, reduced.whole, report, unit),
    )


def _report(
    metrics: Mapping[str, Metric],
    design: Design,
    arms: list[Any],
    level: float,
    correction: Literal["holm"] | None,
    cells: Cells,
) -> Report:
    """Every arm against the control on every metric, with the primary p-values adjusted."""
    control, *others = arms
    pairs = product(metrics, others)
    rows = [_row(name, metrics[name], cells, (arm, control), level) for name, arm in pairs]
    if correction:
        tested = [i for i in range(len(others)) if rows[i].pvalue is not None]
        for i, adjusted in zip(tested, _holm([rows[i].pvalue for i in tested]), strict=True):
            rows[i] = replace(rows[i], adjusted_pvalue=adjusted)
    phases = {phase for _, phase in cells.sizes}
    return Report(
        rows=tuple(rows),
        control=control,
        sizes={arm: cells.size(arm) for arm in arms},
        sample_ratio=design.sample_ratio(cells, arms),
        phases=tuple(start for i, start in enumerate(design.starts) if i in phases),
        confidence_level=level,
        correction=correction,
    )


def _row(name: str, metric: Metric, cells: Cells, arms: tuple[Any, Any], level: float) -> Row:
    try:
        result, as_means, removed = metric.compare(cells, name, arms, level)
    except NotEnoughDataError as reason:
        result, as_means, removed = Compared(_untested(level, str(reason)))
    tested = {field.name: getattr(result, field.name) for field in fields(result)}
    tested["sizes"] = cells.compared(name, *arms)
    return Row(
        **tested,
        metric=name,
        arm=arms[0],
        values=[as_means[0].mean, as_means[1].mean] if as_means else [],
        is_rate=metric.is_rate,
        q=metric.q,
        higher_is_better=metric.higher_is_better,
        margin=metric.margin,
        variance_removed=removed,
        adjusted_pvalue=result.pvalue,
        _as_means=as_means,
    )


def _holm(pvalues: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values: the smallest of m is multiplied by m, the next by m − 1, and on."""
    order, adjusted = np.argsort(pvalues), np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(np.take(pvalues, order) * np.arange(order.size, 0, -1))
    return np.minimum(adjusted, 1).tolist()  # type: ignore[no-any-return]


def _checked(metrics: Any, nan_policy: Missing) -> dict[str, Metric]:
    given = metrics.values() if isinstance(metrics, Mapping) else ()
    if not (given and all(isinstance(metric, Metric) for metric in given)):
        raise TypeError(
            f"metrics={_checks.show(metrics)} must map names to Rate, Mean, Ratio or Quantile, "
            "like {'revenue': ab.Mean('revenue')}."
        )
    primary = next(iter(metrics))
    if metrics[primary].margin is not None:
        raise ValueError(
            f"margin= is for guardrails, but {primary!r} comes first and so is the primary metric; "
            "put the metric that must improve first."
        )
    return {name: replace(m, nan_policy=m.nan_policy or nan_policy) for name, m in metrics.items()}


def _untested(level: float, reason: str) -> Result:
    return Options(level=level).result(
        method="not enough data",
        estimand="the difference",
        statistic=None,
        pvalue=None,
        effect=None,
        standard_error=None,
        sizes=(),
        notes=(f"not enough data, because {reason}.",),
        _symbol="",
    )
