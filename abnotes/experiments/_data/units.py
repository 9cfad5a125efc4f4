"""Which rows count, and where their units belong: segments, windows and crossovers."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import narwhals as nw
import numpy as np

from abnotes._checks import show
from abnotes._text import Notes, moment, plural
from abnotes.comparisons.tables import sample_ratio
from abnotes.experiments._data import names
from abnotes.experiments._data.query import Query, disagree
from abnotes.experiments._data.sources import Frame, fetch
from abnotes.experiments.design import Design

_PILOT_ROWS = 10_000


def refuse_ids(frame: Frame, design: Design, segments: Mapping[str, str]) -> None:
    """Raise at once if the first rows show too many arms or levels, as a column of ids would."""
    pilot = fetch(frame.select("arm", *segments).head(_PILOT_ROWS).unique())
    if not pilot:
        raise ValueError("data has no rows.")
    arms, *others = map(Counter, zip(*pilot, strict=True))
    names.refuse_many(arms, design.group)
    for column, rows in zip(segments.values(), others, strict=True):
        names.levels(rows, column)


def within_window(frame: Frame, design: Design) -> tuple[Frame, int, Notes]:
    """The rows inside their unit's window, if it has closed; and how many windows are open."""
    if design.window is None:
        return frame, 0, ()
    seconds, entry, span = nw.col("seconds"), nw.col("entry"), design.window.total_seconds()
    latest, notes = _latest_time(frame)
    if design.unit is None:
        entries = frame = frame.with_columns(entry=seconds)
    else:
        entries = frame.group_by("unit").agg(entry=seconds.min())
        frame = frame.join(entries, on="unit", how="left")
    is_open = entry + span > latest
    ((unfinished, size),) = fetch(entries.select(is_open.cast(nw.Int64).sum(), nw.len()))
    end = moment(datetime.fromtimestamp(latest, UTC))
    if unfinished == size:
        raise ValueError(f"No unit's window has closed by {end}, the latest time; shorten it.")
    days = f"{span / 86_400:.3g} days"
    note = (
        f"Each unit counts for its first {days}. Left out {plural(unfinished, 'unit')} whose "
        f"window was still open at {end}, the latest time."
    )
    if design.unit is None:
        note = f"Left out {plural(unfinished, 'row')} from the last {days} before {end}."
    # A row with no unit has no entry. It stays, to be refused with its own message.
    counted = entry.is_null() | (~is_open & (seconds < entry + span))
    return (
        frame.filter(counted).drop("entry"),
        int(unfinished),
        (*notes, note) if unfinished else (note,),
    )


def _latest_time(frame: Frame) -> tuple[float, Notes]:
    """When the log ends. A few rows with a wrong date must not close every window."""
    seconds = nw.col("seconds")
    days = frame.with_columns(day=seconds // 86_400).group_by("day").agg(seconds.max(), nw.len())
    _, ends, rows = np.array(sorted(fetch(days)), dtype=float).T
    later = rows.sum() - rows.cumsum()
    gaps = np.diff(ends, append=np.inf) / 86_400
    last = np.argmax((gaps > 2) & (later < rows.sum() * np.where(gaps > 90, 0.5, 0.01)))
    note = f"Warning: {plural(int(later[last]), 'row')} came long after the rest; check the dates."
    return float(ends[last]), (note,) if later[last] else ()


def refuse_early(query: Query) -> None:
    """Raise if any unit entered before the first phase."""
    if early := query.count("units", by="phase")[-1]:
        raise ValueError(
            f"split starts at {moment(query.design.starts[0])} (UTC), but {early:,} of the "
            f"{'units' if query.design.unit else 'rows'} came earlier; declare their phase too."
        )


def without_crossovers(query: Query) -> tuple[Query, int, bool]:
    """The units that stayed in one arm; how many did not; and whether all lost them alike."""
    frame, design, count = query.frame, query.design, query.count("crossed").total()
    if not count:
        return query, 0, False
    if not design.omit_crossovers:
        raise ValueError(
            f"unit={design.unit!r} has {count:,} in more than one arm, such as "
            f"{_example(frame, 'arm')}. Each unit must stay in one arm: find out why these did "
            "not, and if ids are only unique within an arm, make them unique. If they are very "
            "few, pass crossovers='omit'."
        )
    if count == query.count("units").total():
        raise ValueError(f"Every {design.unit} is in more than one arm; nothing is left.")
    stayed, crossed = (frame.join(_divided(frame, "arm"), "unit", how) for how in ("anti", "semi"))
    evenly = design.time is not None and _came_evenly(crossed, query.arms, count)
    return replace(query, frame=stayed), count, evenly


def _came_evenly(crossed: Frame, arms: Iterable[Any], count: int) -> bool:
    """Whether the first rows of most crossovers show that they came from all arms alike."""
    seconds, arm = nw.col("seconds"), nw.col("arm")
    firsts = crossed.filter(seconds == seconds.min().over("unit")).group_by("unit")
    homes = firsts.agg(arm.min(), unclear=disagree("arm")).filter(~nw.col("unclear"))
    lost = dict.fromkeys(arms, 0) | dict(fetch(homes.group_by("arm").agg(nw.len())))
    return 2 * sum(lost.values()) > count and sample_ratio(lost).pvalue >= 0.01


def with_levels(query: Query, cut: str, column: str) -> tuple[Query, dict[Any, Any], Notes]:
    """The query cut by a segment whose levels are each spelt one way; and those, by that label."""
    query, notes = query if query.cut == cut else replace(query, cut=cut), Notes()
    if query.design.unit is None:
        rows: Mapping[Any, int] = query.count("units", by="level")
    else:  # a roll-up keeps only one of a unit's spellings
        rows = dict(fetch(query.frame.group_by(cut).agg(nw.len()).head(names.MOST_SPELLINGS)))
    spellings = names.levels(rows, column)
    for level, (usual, *others) in spellings.items():
        if others:
            respelt = nw.when(nw.col(cut).is_in(others)).then(nw.lit(usual, nw.String))
            frame = query.frame.with_columns(respelt.otherwise(nw.col(cut)).alias(cut))
            query = replace(query, frame=frame)
        if others and level is not None:
            notes += (f"Read {names.listed([usual, *others])} as one level of {column}.",)
    if count := query.count("divided").total():
        raise ValueError(
            f"by={column!r} differs between the rows of {count:,} of the units, such as "
            f"{_example(query.frame, cut)}; a missing value is a level too. The treatment may have "
            f"caused that, so use a value fixed before the experiment, like the first {column}."
        )
    return query, {labels[0]: level for level, labels in spellings.items()}, notes


def _divided(frame: Frame, column: str) -> Frame:
    """The units whose rows disagree on a column."""
    return frame.group_by("unit").agg(two=disagree(column)).filter("two").select("unit")


def _example(frame: Frame, column: str) -> str:
    return show(fetch(_divided(frame, column).sort("unit").head(1))[0][0])
