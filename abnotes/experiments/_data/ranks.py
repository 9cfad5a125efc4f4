"""A quantile's extra passes over the rows, which bring back the values around it in each cell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from abnotes.experiments._data.query import Query
from abnotes.experiments._data.sources import Frame, fetch
from abnotes.experiments.cells import Cells, Ranked

_EXACT = 500  # ranks on each side of the quantile that all come back; further out they thin


def add(levels: Mapping[Any, Cells], query: Query, cut: str | None) -> None:
    """Give the cells of each level of a cut the order statistics of every quantile."""
    keys, by_unit = ["arm"] if cut is None else ["arm", cut], query.design.unit is not None
    for name, metric in query.metrics.items():
        if metric.q is not None:
            rows = query.frame.with_columns(y=query.row_terms(metric)["y"])
            for (label, *level), found in _ranked(rows, keys, metric.q, by_unit=by_unit).items():
                levels[level[0] if level else None].ranked[name, query.arms[label]] = found


def _ranked(frame: Frame, keys: Sequence[str], q: float, *, by_unit: bool) -> dict[Any, Ranked]:
    """The order statistics of the column ``y`` in each cell."""
    y, rank, n = nw.col("y"), nw.col("rank"), nw.col("n")
    frame = frame.drop_nulls("y").with_columns(n=y.count().over(keys))
    distance = (rank - q * n).abs()
    numbered = frame.with_columns(rank=y.rank("ordinal").over(keys) - 1)
    near = numbered.filter(rank % (distance // _EXACT + 1) == 0)
    found = defaultdict(list)
    for *key, size, position, value in fetch(near.select(*keys, "n", "rank", "y")):
        found[*key, size].append((position, value))
    worth = _independent_rows(frame, keys, q) if by_unit else {}
    cells = {}
    for (*key, size), pairs in found.items():
        ranks, values = np.array(sorted(pairs), dtype=float).T
        cells[*key,] = Ranked(size, worth.get(tuple(key), size), ranks, values)
    return cells


def _independent_rows(frame: Frame, keys: Sequence[str], q: float) -> dict[Any, int]:
    """How many independent rows would pin the quantile down as well as each cell's rows do.

    The share of rows below the quantile is a ratio of two totals over units, and the delta method
    gives its variance (Deng, Knoblich and Lu, 2018). A small arm that has missed its slow, heavy
    units looks surer than it is, so a variance below what all arms suggest moves halfway there.
    """
    is_below = nw.col("y").rank("min").over(keys) - 1 <= q * (nw.col("n") - 1)
    below, rows = nw.col("below"), nw.col("rows").cast(nw.Float64)
    units = frame.with_columns(below=is_below.cast(nw.Float64)).group_by(*keys, "unit")
    sums = below, rows, below * below, below * rows, rows * rows
    cells = units.agg(below.sum(), rows=nw.len()).group_by(keys)
    found = fetch(cells.agg(nw.len(), **{f"s{i}": each.sum() for i, each in enumerate(sums)}))
    totals = np.array([row[len(keys) :] for row in found], dtype=float).reshape(-1, 6)
    count, under, n, squares, products, sizes = totals.T
    share = under / n
    scatter = squares - 2 * share * products + share**2 * sizes
    # If ties leave no row above the quantile, take each unit's rows to be all alike.
    own = np.divide(scatter, share * (1 - share), out=sizes.copy(), where=share < 1)
    # The correlation between one unit's rows, from all the arms of the cell's level.
    level = np.unique([repr(row[1 : len(keys)]) for row in found], return_inverse=True)[1]
    correlation = np.bincount(level, own - n) / np.maximum(np.bincount(level, sizes - n), 1)
    usual = n + correlation[level] * (sizes - n)
    effect = np.maximum(own, (own + usual) / 2) / n * count / np.maximum(count - 1, 1)
    worth = np.where(count > 1, n / np.maximum(effect, 1), 1).astype(int).tolist()
    return {row[: len(keys)]: each for row, each in zip(found, worth, strict=True)}
