"""From an experiment's rows to checked cells, in as few passes over the data as will do.

Clean data take one pass. Missing values cost a second, and a large offset or an incomplete
covariate another, on values centred at their mean. Each further way to cut the units costs one.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import reduce
from operator import add
from typing import Any

import narwhals as nw
import numpy as np

from abnotes._checks import show
from abnotes._text import Notes, plural
from abnotes.experiments import audit
from abnotes.experiments._data import names, ranks, sources, times, units
from abnotes.experiments._data.query import Query
from abnotes.experiments._data.sources import fetch
from abnotes.experiments.cells import Cells, Reduced
from abnotes.experiments.design import Design
from abnotes.experiments.metrics import Metric
from abnotes.experiments.moments import Moments


def reduce_rows(
    data: Any, metrics: Mapping[str, Metric], design: Design, decimal: str | None, encoding: str
) -> Reduced:
    """Check the rows of an experiment, and reduce each metric in each cell to its moments."""
    wanted = dict.fromkeys(name for metric in metrics.values() for name in metric.columns)
    numbers = {f"v{i}": name for i, name in enumerate(wanted)}
    segments = {f"by{i}": name for i, name in enumerate(design.by)}
    options = {"arm": design.group, "unit": design.unit, "stamp": design.time}
    labels = {new: name for new, name in options.items() if name is not None} | segments
    first_cut = "day" if design.time is not None else next(iter(segments), None)

    with sources.opened(data, labels, numbers, decimal, encoding) as (frame, notes, store):
        units.refuse_ids(frame, design, segments)
        frame = frame if design.time is None else times.in_seconds(frame, design.time).drop("stamp")
        frame = store(frame) if design.unit or design.time else frame
        frame, unfinished, left_out = units.within_window(frame, design)

        query = Query(frame, metrics, dict(zip(wanted, numbers, strict=True)), design, first_cut)
        query, rows, on_arms = _with_arms(query)
        outcomes_final = design.window is not None or rows == query.count("units").total()
        query, crossovers, evenly = units.without_crossovers(query)
        units.refuse_early(query)
        notes += on_arms + left_out
        if crossovers:
            notes += (f"Left out {plural(crossovers, 'unit')} seen in more than one arm.",)
        notes += tuple(note for name in metrics for note in audit.values(query, name))
        biased = tuple(name for name in metrics if audit.is_biased(query, name))
        query = _centred(_with_quantile_caps(query))
        notes += audit.caps(query)

        parts = _cells(query)
        whole = Cells.total(parts.values())
        ranks.add({None: whole}, query, None)
        by = {}
        for cut, column in segments.items():
            own, levels, merged = units.with_levels(query, cut, column)
            cells = parts if own is query else _cells(own)
            ranks.add(cells, own, cut)
            by[column] = {level: cells[label] for label, level in levels.items() if label in cells}
            notes += merged

    days = sorted(parts) if first_cut == "day" else []
    return Reduced(
        arms=list(query.arms.values()),
        whole=whole,
        notes=notes,
        by=by,
        days={date(1970, 1, 1) + timedelta(day): parts[day] for day in days},
        biased=biased,
        crossovers=crossovers,
        crossed_evenly=evenly,
        unfinished=unfinished,
        outcomes_final=outcomes_final,
    )


def _with_arms(query: Query) -> tuple[Query, int, Notes]:
    """The query once it knows the arms and whether values are missing; the rows; and notes."""
    design = query.design
    if design.unit is None:
        rows = query.count("units", by="label")
        complete = all(t.is_complete for cells in query.tallies.values() for t in cells.values())
    else:
        rows, complete = _survey(query)
    if design.window and len(rows) == 1:
        raise ValueError(f"Only units of {show(*rows)} have had their whole window; shorten it.")
    spellings, merged = names.arms(rows, design.group, design.control, design.planned)
    absent = {arm: None for arm in design.planned if names.key(arm) not in map(names.key, rows)}
    notes = merged + tuple(f"The split names {arm}, but no unit of it counts." for arm in absent)
    if design.unit is None and not merged:  # the labels stay, and so may the first pass
        query.arms.update({labels[0]: name for name, labels in spellings.items()})
    else:  # numbers, so that a unit's rows can be compared
        spelt = enumerate(spellings.values())
        numbers = (i * nw.col("arm").is_in(labels).cast(nw.Int32) for i, labels in spelt if i)
        frame = query.frame.with_columns(arm=reduce(add, numbers))
        query = replace(query, frame=frame, arms=dict(enumerate(spellings)))
    return query if complete else replace(query, careful=True), rows.total(), notes


def _survey(query: Query) -> tuple[Counter[Any], bool]:
    """The rows with each label, and whether no value is missing, which a roll-up would hide."""
    present = nw.col(*query.columns.values()).fill_nan(None).count()
    arms = query.frame.group_by("arm").agg(nw.len(), nw.col("unit").count(), present)
    found, unit = fetch(arms.head(names.MOST_SPELLINGS)), query.design.unit
    if nameless := sum(rows - named for _, rows, named, *_ in found):
        raise ValueError(
            f"unit={unit!r} is missing in {nameless:,} of the rows; fill it in or remove them."
        )
    complete = all(min(counts) == rows for _, rows, *counts in found)
    return Counter({label: rows for label, rows, *_ in found}), complete


def _with_quantile_caps(query: Query) -> Query:
    """The query with the caps that are quantiles of all the units' values."""
    shares = {name: m.cap_quantile for name, m in query.metrics.items() if m.cap_quantile}
    if not shares:
        return query
    rolled, terms = query.units()
    values = rolled.select(**{f"y{i}": terms[name]["y"] for i, name in enumerate(shares)})
    quantiles = (nw.nth(i).quantile(q, "linear") for i, q in enumerate(shares.values()))
    caps = dict(zip(shares, fetch(values.select(*quantiles))[0], strict=True))
    for name, cap in caps.items():
        tallies = query.tallies[name].values()
        if min(tally.low for tally in tallies) == cap < max(tally.high for tally in tallies):
            raise ValueError(
                f"cap_quantile={shares[name]} would cap all of {query.metrics[name].column!r} at "
                f"{show(cap)}, its lowest value; choose a higher quantile, or pass cap=."
            )
    return replace(query, caps=caps)


def _centred(query: Query) -> Query:
    """The query with centres for the metrics that must be summed again.

    Those are the ones whose mean dwarfs their spread, which has cost digits, and those with an
    incomplete covariate, for which the mean of all arms stands in.
    """
    centres, fillers = {}, {}
    for name, metric in query.metrics.items():
        sums, known = (np.array([*query.each(name, x).values()]) for x in ("sums", "partners"))
        n, totals, squares = sums[:, :1, 0], sums[:, [1, 0], [0, 1]], sums[:, [2, 0], [0, 2]]
        if metric.covariate and sum(known) < n.sum():
            fillers[name] = float(totals[:, 1].sum() / sum(known))
            totals[:, 1] += fillers[name] * (n[:, 0] - known)
        means = totals / np.maximum(n, 1)
        offset = ((n > 1) & (totals * means > 0.999 * squares)).any() and not metric.is_counted
        if offset or name in fillers:
            centres[name] = dict(zip(query.arms, means.tolist(), strict=True))
    return replace(query, centres=centres, fillers=fillers) if centres else query


def _cells(query: Query) -> dict[Any, Cells]:
    """The tallies of one pass as moments, for each level of its cut."""
    levels: dict[Any, Cells] = defaultdict(lambda: Cells(Counter(), {}, {}))
    for name, metric in query.metrics.items():
        for (label, phase, level), tally in query.tallies[name].items():
            y, x = query.centres.get(name, {}).get(label, (0.0, 0.0))
            moments = Moments.about(y, x, tally.sums, low=tally.low, high=tally.high)
            cells, arm = levels[level], query.arms[label]
            cells.moments[name, arm, phase] = moments
            cells.sizes.setdefault((arm, phase), moments.n if metric.trials else tally.units)
    if not any(cells.sizes.total() for cells in levels.values()):
        trials = next(iter(query.metrics.values())).trials
        raise ValueError(f"In every row, trials={trials!r} is zero or a count is missing.")
    return {level: cells for level, cells in levels.items() if cells.sizes.total()}
