"""Checks on an experiment's data. Each raises, or returns the sentences that the report shows."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from abnotes import _text
from abnotes._text import Notes, plural
from abnotes.comparisons.anova import anova
from abnotes.comparisons.default import NO_SKEWNESS, WEAKER
from abnotes.comparisons.tables import MISMATCH, chi2_test
from abnotes.experiments.cells import Cells
from abnotes.experiments.metrics import Metric
from abnotes.experiments.moments import Moments
from abnotes.values.samples import Counts

if TYPE_CHECKING:
    from abnotes.experiments._data.query import Query
    from abnotes.experiments.report import Report

_OUTLIER_SDS = 5
_OUTLIER_SHARE = 0.1  # of an arm's variance, from one unit


def by_arm(counts: Mapping[Any, int]) -> str:
    """A count for each arm, as in "120 in A, 118 in B"."""
    return ", ".join(f"{count:,} in {arm}" for arm, count in counts.items())


def _depends_on_arm(
    some: Mapping[Any, float], sizes: Mapping[Any, int], squares: float | None = None
) -> bool:
    """Whether some units are a larger share of one arm than chance would make them.

    A unit may count in part, and ``squares`` is then the sum of those parts squared. Parts vary
    less than zeros and ones do, so they weigh as much as a larger number of whole units.
    """
    table = np.array([[some[arm], size - some[arm]] for arm, size in sizes.items() if size], float)
    total, units = sum(some.values()), table.sum()
    if len(table) < 2 or not 0 < total < units:
        return False
    if squares is not None:
        table /= max((squares - total**2 / units) / (total - total**2 / units), 1e-6)
    return chi2_test(table.round()).pvalue < MISMATCH


def values(query: "Query", name: str) -> list[str]:
    """Raise on values that cannot be analysed, and describe those that were filled or omitted."""
    metric, tallies = query.metrics[name], query.tallies[name].values()
    if invalid := [tally.invalid for tally in tallies if tally.invalid is not None]:
        raise ValueError(f"Column {metric.column!r} holds {max(invalid):g}, but {metric.rule}.")
    sums = np.array([tally.sums for tally in tallies])
    for column, powers in zip(metric.columns, (sums[:, :, 0], sums[:, 0]), strict=False):
        if not np.isfinite(powers).all():
            raise ValueError(
                f"Column {column!r} holds an infinite value, or one too large to cube; look "
                "for a division by zero. (A NaN looks like this too, in a DuckDB relation "
                "read from Parquet without can_have_nan=true.)"
            )
    return _missing_outcomes(query, name) + (_covariates(query, name) if metric.covariate else [])


def _counted(counts: Mapping[Any, int], noun: str) -> str:
    return f"{plural(sum(counts.values()), noun)} ({by_arm(counts)})"


def _missing_outcomes(query: "Query", name: str) -> list[str]:
    """Apply a metric's policy to the rows in which its outcome is missing."""
    metric, gaps = query.metrics[name], query.each(name, "gaps")
    if not any(gaps.values()):
        return []
    missing = _counted(gaps, "row" if query.design.unit or metric.trials else "unit")
    if metric.nan_policy == "zero":
        return [f"{name} was missing for {missing}, and counted as zero."]
    if metric.nan_policy == "raise":
        columns = " or ".join(map(repr, metric.outcomes))
        raise ValueError(
            f"Column {columns} is missing for {missing}. Pass nan_policy='omit' to omit them, or "
            "nan_policy='zero' to count them as zero, to analyze or to this metric."
        )
    return [f"{name} was missing for {missing}, which were omitted."]


def _covariates(query: "Query", name: str) -> list[str]:
    """Say how many covariates were imputed, or raise if they cannot come from before."""
    covariate, each = query.metrics[name].covariate, partial(query.each, name)
    if varying := sum(each("varying").values()):
        raise ValueError(
            f"The covariate {covariate!r} differs between the rows of {varying:,} of the units. "
            f"It comes from before the experiment, so each {query.design.unit} has one value."
        )
    known = each("partners")
    gaps = {arm: size - known[arm] for arm, size in each("present").items()}
    if not any(gaps.values()):
        return []
    missing = _counted(gaps, "unit")
    if not any(known.values()):
        raise ValueError(f"The covariate {covariate!r} is missing for all {missing}; leave it out.")
    if any(_depends_on_arm(each("partners", p), each("present", p)) for p in query.count("units")):
        raise ValueError(
            f"The covariate {covariate!r} is missing for {missing}, and how often depends on the "
            "arm. It cannot have been recorded before the experiment; leave it out."
        )
    return [f"The covariate {covariate} was missing for {missing}; the mean of all arms stood in."]


def is_biased(query: "Query", name: str) -> bool:
    """Whether the arm has a say in which outcomes were omitted.

    Each phase is taken alone, or gaps that come with time would seem to come with the arm. If every
    unit has a gap, that is the row that records its entry, whose share falls as activity rises.
    """
    entries = query.design.unit and not any(query.each(name, "gapless").values())
    share, squares = ("later_share", "later_squares") if entries else ("gap_share", "gap_squares")
    for phase in query.count("units"):
        each = partial(query.each, name, phase=phase)
        if _depends_on_arm(each(share), each("units"), sum(each(squares).values())):
            return True
    return False


def caps(query: "Query") -> Notes:
    """How many units each cap lowered."""
    return tuple(
        f"{name} was capped at {_text.number(cap)}, which lowered "
        f"{_counted(query.each(name, 'capped'), 'unit')}."
        for name, metric in query.metrics.items()
        if (cap := query.caps.get(name, metric.cap)) is not None
    )


def other_sizes(metrics: list[str], cells: Cells) -> Notes:
    """Warn of totals that count something else than the primary metric's do."""
    return tuple(
        f"{name} has other sizes than {metrics[0]}, whose split was checked. If it counts events "
        "and not units, its intervals are too narrow; use Ratio on the rows."
        for name in metrics
        if any(cells.moments[name, *cell].n != size for cell, size in cells.sizes.items())
    )


def warnings(metrics: Mapping[str, Metric], cells: Cells, report: "Report") -> Notes:
    """What may be wrong with the arms or the metrics of a finished report."""
    notes = _tiny_arms(report.sizes)
    for name, metric in metrics.items():
        if metric.q is not None or len(_as_rates(report, name)) == len(report.sizes) - 1:
            continue
        phases = {arm: cells.phases(name, arm) for arm in report.sizes}
        if not metric.rule:  # a metric that bounds its values has no outliers
            whole = {arm: Moments.total(own.values()) for arm, own in phases.items() if own}
            notes += _outliers(name, metric, whole)
        if metric.covariate:
            for phase in set().union(*phases.values()):
                arms = {arm: own[phase] for arm, own in phases.items() if phase in own}
                notes += _unbalanced_covariate(metric.covariate, arms)
    return tuple(dict.fromkeys(notes))


def remarks(
    metrics: Mapping[str, Metric], cells: Cells, report: "Report", unit: str | None
) -> Notes:
    """What was done with the units and the metrics, that the reader might not expect."""
    notes = []
    if next(iter(metrics.values())).trials:
        notes.append("Rows are totals, so each unit must be counted in one row, on one day only.")
        notes += other_sizes(list(metrics), cells)
    treated = {p for (arm, p), size in cells.sizes.items() if arm != report.control and size > 1}
    shared = {phase for phase in treated if cells.sizes[report.control, phase] > 1}
    alone = sum(size for (_, phase), size in cells.sizes.items() if phase not in shared)
    if shared and alone:
        notes.append(f"Left out {plural(alone, 'unit')} of phases with nothing to compare.")
    for name, metric in metrics.items():
        if unit is not None and metric.rolled_up_as():
            notes.append(f"{name} is the {metric.rolled_up_as()} of each {unit}'s rows.")
        if (sparse := _as_rates(report, name)) and not metric.is_counted:
            unadjusted = f", without {metric.covariate}" if metric.covariate else ""
            notes.append(
                f"{name} has too few ones or zeros for a t-test of {', '.join(sparse)}, "
                f"so it is compared there as a rate{unadjusted}."
            )
        if any(row.metric == name and row.method == WEAKER for row in report.rows):
            notes.append(f"{name} came as totals, and its arms are unequal. {NO_SKEWNESS}")
        if metric.covariate and len(sparse) < len(report.sizes) - 1:
            notes.append(f"{name} is adjusted for {metric.covariate} (CUPED).")
    return tuple(notes)


def _as_rates(report: "Report", metric: str) -> list[str]:
    """The arms in which a metric was compared as plain counts."""
    return [str(r.arm) for r in report.rows if r.metric == metric and isinstance(r.control, Counts)]


def _unbalanced_covariate(covariate: str, arms: Mapping[Any, Moments]) -> list[str]:
    """Warn if a covariate differs between the arms by more than randomisation would leave."""
    summaries = {arm: moments.partner() for arm, moments in arms.items() if moments.n > 1}
    if len(summaries) < 2 or not any(summary.sd for summary in summaries.values()):
        return []
    if anova(summaries, equal_var=True).pvalue >= MISMATCH:
        return []
    return [
        f"Warning: the covariate {covariate} differs between the arms (p < {MISMATCH}). If the "
        "treatment can have changed it, adjusting for it hides part of the effect."
    ]


def _tiny_arms(sizes: Mapping[Any, int]) -> list[str]:
    """Warn of an arm so small beside the others that it may be a footer or a typing slip."""
    return [
        f"Warning: {arm} has only {plural(size, 'unit')}. If it is a footer or a misspelt arm, "
        "mend the data and run again."
        for arm, size in sizes.items()
        if size <= 2 and max(sizes.values()) >= 20
    ]


def _outliers(name: str, metric: Metric, arms: Mapping[Any, Moments]) -> list[str]:
    """Warn if one unit, far from the rest, holds a large share of some arm's variance."""
    cases = {}
    for arm, m in arms.items():
        if m.low < m.high and m.outcome().sd:
            value = max(m.low, m.high, key=lambda value: abs(value - m.y))
            share = (value - m.y) ** 2 / m.sums[2, 0]
            if share > _OUTLIER_SHARE and share * (m.n - 1) > _OUTLIER_SDS**2:
                cases[share] = f"{_text.number(value)} is {share:.0%} of the variance in {arm}"
    if not cases:
        return []
    subject = f"{metric.column}, the numerator of {name}" if metric.outcomes[1:] else name
    no_cap = not metric.outcomes[1:] and metric.cap is None and metric.cap_quantile is None
    advice = ", and consider a cap= fixed before the experiment" if no_cap else ""
    return [
        f"Warning: a few outliers carry {subject}; one unit with {cases[max(cases)]}. Its interval "
        f"may be too narrow. Check such values{advice}."
    ]
