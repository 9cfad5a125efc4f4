"""How an experiment was laid out, as ``analyze`` is told, and whether its sizes fit that plan."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from scipy import special

from abnotes import _checks
from abnotes.comparisons.tables import MISMATCH, SampleRatioResult, sample_ratio
from abnotes.experiments._data import names
from abnotes.experiments.cells import Cells
from abnotes.experiments.metrics import Metric

_SPANS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True, kw_only=True)
class Design:
    """The options of ``analyze`` that describe the rows, checked."""

    group: str
    control: Any
    unit: str | None
    by: list[str]
    time: str | None
    window: timedelta | None
    splits: list[Any]  # one for each phase
    starts: list[datetime]  # of the phases, if they were declared
    omit_crossovers: bool

    @classmethod
    def of(cls, split: Any, window: Any, crossovers: str, by: Any, **plain: Any) -> "Design":
        """Check the options as the caller gave them."""
        by = list(dict.fromkeys(by)) if isinstance(by, list | tuple) else [by] * (by is not None)
        columns = [(name, plain[name]) for name in ("unit", "time") if plain[name] is not None]
        for option, column in [("group", plain["group"]), *columns, *(("by", c) for c in by)]:
            _checks.column_name(option, column)
            if option != "group" and names.key(column) == names.key(plain["group"]):
                raise ValueError(f"{option}={column!r} is the column of the arms; name another.")
        _checks.choice("crossovers", crossovers, ("raise", "omit"))
        if crossovers == "omit" and plain["unit"] is None:
            raise ValueError("crossovers='omit' needs unit=, to tell which rows share a unit.")
        phases = _phases(split)
        if plain["time"] is None and (phases or window is not None):
            option = "A split with dates" if phases else "window="
            raise ValueError(f"{option} needs time=, the column that says when each row happened.")
        return cls(
            by=by,
            window=None if window is None else _span(window),
            splits=list(phases.values()) or [split],
            starts=list(phases),
            omit_crossovers=crossovers == "omit",
            **plain,
        )

    def require_fit(self, metrics: Mapping[str, Metric]) -> None:
        """Raise if a metric cannot be had from rows that are laid out like this."""
        totals = [name for name, metric in metrics.items() if metric.trials]
        if totals and (self.unit is not None or len(totals) < len(metrics)):
            raise ValueError(
                f"{totals[0]} has trials=, so each row is a total of many units. Every metric "
                "must then be a Rate with trials=, and unit= cannot be used."
            )
        for name, metric in metrics.items():
            if metric.q is not None and len(self.starts) > 1:
                raise ValueError(
                    f"{name} is a Quantile, and the quantiles of a ramp's phases cannot be "
                    "combined. Analyse one phase, or use the Rate of rows beyond a fixed limit."
                )

    @property
    def planned(self) -> list[Any]:
        """The arms that the split names."""
        return [arm for split in self.splits if hasattr(split, "items") for arm in dict(split)]

    def sample_ratio(self, cells: Cells, arms: list[Any]) -> SampleRatioResult:
        """The sizes against the plan. A ramp must fit it in each phase, and in total."""
        checks = []
        for phase, split in enumerate(self.splits):
            sizes, plan = self._against_plan({arm: cells.sizes[arm, phase] for arm in arms}, split)
            if len(sizes) > 1 and any(sizes.values()):
                checks.append(sample_ratio(sizes, plan))
        if not checks:  # all these units entered when only one arm was open
            sizes = {arm: cells.size(arm) for arm in arms}
            return replace(sample_ratio([1, 1]), observed=sizes, expected=sizes)
        if len(checks) == 1:
            return checks[0]
        observed, expected = Counter[Any](), Counter[Any]()
        for check in checks:
            observed.update(check.observed)
            expected.update(check.expected)
        total = sample_ratio(observed, expected)
        worst = min(total, *checks, key=lambda check: check.pvalue)
        pvalue = min(worst.pvalue * (len(checks) + 1), 1)
        return replace(worst, pvalue=pvalue, observed=total.observed, expected=total.expected)

    def mismatched(self, levels: Mapping[Any, Cells], arms: list[Any]) -> list[Any]:
        """The levels of a segment whose own sizes do not fit the plan."""
        return [level for level, cells in levels.items() if self.sample_ratio(cells, arms).mismatch]

    def _against_plan(self, sizes: dict[Any, int], split: Any) -> tuple[dict[Any, int], Any]:
        """The sizes and the split under the same names. A planned arm with no units has size 0."""
        if self.starts and np.shape(split) == (len(sizes),) and not hasattr(split, "items"):
            split = dict(zip(sizes, split, strict=True))
        if not hasattr(split, "items"):
            return sizes, split
        spelt = {names.key(arm): arm for arm in sizes}
        shares = {spelt.get(names.key(arm), arm): share for arm, share in split.items()}
        if self.starts:  # an arm may sit a phase out
            shares = {arm: share for arm, share in shares.items() if share != 0}
            for arm in sizes.keys() - shares.keys():
                if sizes[arm]:
                    raise ValueError(
                        f"split's phase {split} gives {arm} no share, but {sizes[arm]:,} entered "
                        "it then; correct the phase, or remove those rows."
                    )
            sizes = {arm: size for arm, size in sizes.items() if size or arm in shares}
        if set(sizes) <= set(shares):
            sizes = sizes | {arm: 0 for arm in shares if arm not in sizes}
        return sizes, shares

    def split_changed(self, days: Mapping[date, Cells], arms: list[Any]) -> date | None:
        """The day on which the split most clearly changed within a phase, if it did (p < 0.001).

        Each day alone, and each with all that follow it, is held against the rest by a G-test.
        """
        tests: list[tuple[float, date]] = []
        for phase in range(len(self.splits)):
            table = np.array([[day.sizes[arm, phase] for arm in arms] for day in days.values()])
            total, onwards = table.sum(axis=0), np.cumsum(table[::-1], axis=0)[::-1]
            for part in (onwards, table):
                fit = _log_likelihood(part) + _log_likelihood(total - part) - _log_likelihood(total)
                tests += zip(2 * fit, days, strict=True)
        statistic, day = max(tests, key=lambda test: test[0])
        return day if special.chdtrc(len(arms) - 1, statistic) * len(tests) < MISMATCH else None


def _log_likelihood(sizes: Any) -> Any:
    """Of the arms' sizes, at their own shares."""
    total = sizes.sum(axis=-1)
    return special.xlogy(sizes, sizes).sum(axis=-1) - special.xlogy(total, total)


def _phases(split: Any) -> dict[datetime, Any]:
    """Each phase's split by its start, in order. A plain split has no phases."""
    if not isinstance(split, Mapping) or all(map(np.isscalar, split.values())):
        return {}
    phases = {}
    for key, shares in split.items():
        try:
            start = datetime.fromisoformat(str(key))
        except ValueError:
            raise ValueError(f"split's phase {key!r} must be a date, like '2026-05-04'.") from None
        phases[start.replace(tzinfo=start.tzinfo or UTC).astimezone(UTC)] = shares
    if len(phases) < len(split):
        raise ValueError("split has two phases that start at the same time.")
    return dict(sorted(phases.items()))


def _span(window: Any) -> timedelta:
    match = re.fullmatch(r"(\d+\.?\d*) ?(min|minute|h|hour|d|day|w|week)s?", str(window).lower())
    span = timedelta(**{_SPANS[match[2][0]]: float(match[1])}) if match else window
    if not isinstance(span, timedelta) or span <= timedelta(0):
        raise ValueError(f"window={window!r} must be a length of time, like '7d', '36h' or '2w'.")
    return span
