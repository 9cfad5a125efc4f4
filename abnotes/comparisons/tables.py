"""Pearson's χ² test on a table of counts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from abnotes import _checks, _columns, _text
from abnotes._checks import Method
from abnotes._numeric import Array
from abnotes._text import Notes
from abnotes.comparisons import _exact
from abnotes.comparisons.proportions import SMALLEST_EXPECTED, TOO_FEW, needs_fisher
from abnotes.values.samples import Counts

__all__ = ["TableResult", "chi2_test"]

_ARM_COLUMNS = {"arm", "group", "variant"}  # what a grouped query leaves beside the outcomes
_SIZE_COLUMNS = {"count", "len", "n", "size", "total", "trials"}
_FEWEST_DRAWS = 999
_CELL_BUDGET = 20_000_000  # cells of random tables, which is about a second's work


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TableResult(_text.Printable):
    """The result of ``chi2_test``.

    Attributes
    ----------
    method
        The test that gave the p-value.
    statistic, df, pvalue
        Pearson's χ², its degrees of freedom and the p-value.
    observed, expected
        The table, and the counts expected if rows and columns were independent.
    residuals
        The adjusted residuals. Each is close to standard normal under independence.
    cramers_v
        The strength of the association, from 0 to 1.
    rows, columns
        The table's labels, or positions from 0 if it had none.
    notes
        Why the method changed, if it did.

    Examples
    --------
    >>> ab.chi2_test([[30, 70], [50, 50]]).residuals.round(2)
    array([[-2.89,  2.89],
           [ 2.89, -2.89]])
    """

    method: str
    statistic: float
    df: int
    pvalue: float
    observed: Array
    expected: Array
    residuals: Array
    cramers_v: float
    rows: tuple[Any, ...]
    columns: tuple[Any, ...]
    notes: Notes = ()

    @property
    def drivers(self) -> list[tuple[Any, Any, float]]:
        """The cells that stand out, strongest first, as (row, column, adjusted residual).

        A cell stands out if the table is significant at 5% and so is its residual, after a
        Bonferroni correction for the number of cells. Two columns mirror each other and count
        once, as do two rows.
        """
        if self.pvalue >= 0.05:
            return []
        distinct = math.prod(size if size > 2 else 1 for size in self.observed.shape)
        strength = np.abs(self.residuals)
        cells = np.argwhere(strength > -special.ndtri(0.025 / distinct)).tolist()
        cells.sort(key=lambda cell: -round(strength[cell[0], cell[1]], 9))
        return [(self.rows[i], self.columns[j], float(self.residuals[i, j])) for i, j in cells]

    def _display(self) -> _text.Display:
        drivers = self.drivers
        named = [f"({row}, {column}) {residual:+.2f}" for row, column, residual in drivers[:6]]
        named += [f"{len(drivers) - 6} more"] if len(drivers) > 6 else []
        shape = " × ".join(map(str, self.observed.shape))
        return self.method, [
            ("question", "Do the rows differ in how they split over the columns?"),
            ("table", f"{shape}, {int(self.observed.sum()):,} in all"),
            ("strength", f"Cramér's V = {_text.number(self.cramers_v, 3)}"),
            ("p-value", _text.working(self.pvalue, "χ²", self.statistic, self.df)),
            ("residuals", "; ".join(named) or "no cell stands out"),
            *_text.notes(self.notes),
        ]


def chi2_test(table: ArrayLike | Mapping[Any, Counts], *, method: Method = "auto") -> TableResult:
    """Test whether the rows and columns of a table are independent.

    Each unit must be counted once, in one cell. There is no continuity correction. On a 2 × 2
    table the p-value is that of ``proportion_test``, which also gives an effect and a posterior.

    Parameters
    ----------
    table
        Counts without totals: a list of rows, an array or a dataframe. Or a mapping from each
        arm's name to its ``Counts``.
    method
        "asymptotic" reads the p-value from the χ² distribution. "exact" is Fisher's test for a
        2 × 2 table. For a larger one it is the share of 19,999 random tables with the same
        margins whose χ² is as large, drawn from a fixed seed (fewer beyond 1,000 cells; refused
        beyond 20,000). "auto" is exact when an expected count is under 5, or when a 2 × 2
        table's total is under 110.

    Examples
    --------
    >>> orders = {"A": 200, "B": 210, "C": 270}
    >>> arms = {arm: ab.Counts(k, 2000) for arm, k in orders.items()}
    >>> ab.chi2_test(arms)
    Pearson's χ² test
      question   Do the rows differ in how they split over the columns?
      table      3 × 2, 6,000 in all
      strength   Cramér's V = 0.0488
      p-value    0.000799 (χ² = 14.26, df = 2)
      residuals  (C, successes) +3.74; (C, failures) -3.74
    """
    _checks.method(method)
    observed, rows, columns = _read(table)
    row_totals, column_totals = observed.sum(axis=1), observed.sum(axis=0)
    total = float(row_totals.sum())
    expected = np.outer(row_totals, column_totals / total)
    pearson = (observed - expected) / np.sqrt(expected)
    statistic, df = float((pearson**2).sum()), (len(rows) - 1) * (len(columns) - 1)

    name, notes = "Pearson's χ² test", []
    pvalue = float(special.chdtrc(df, statistic))
    if df == 1:
        first, second = (Counts(int(row[0]), int(row.sum())) for row in observed)
        if needs_fisher(method, first, second):
            cells = first.successes, first.trials, second.successes, second.trials
            name, pvalue = "Fisher's exact test", _exact.fisher(*cells, "two-sided")
            notes = [f"The p-value is Fisher's, because {TOO_FEW}."] if method == "auto" else []
    elif method == "exact" or (method == "auto" and expected.min() < SMALLEST_EXPECTED):
        pvalue, draws = _monte_carlo(statistic, row_totals, column_totals)
        name = "Pearson's χ² test (Monte Carlo)"
        reason = (
            f", because an expected count is under {SMALLEST_EXPECTED}" if method == "auto" else ""
        )
        notes = [
            f"The p-value comes from {draws:,} random tables with these margins{reason}. "
            f"It cannot fall below {1 / (draws + 1):.2g}."
        ]
    leverage = np.outer(total - row_totals, total - column_totals) / total**2
    return TableResult(
        method=name,
        statistic=statistic,
        df=df,
        pvalue=pvalue,
        observed=observed,
        expected=expected,
        residuals=pearson / np.sqrt(leverage),
        cramers_v=math.sqrt(statistic / total / (min(observed.shape) - 1)),
        rows=rows,
        columns=columns,
        notes=tuple(notes),
    )


def _read(table: Any) -> tuple[Array, tuple[Any, ...], tuple[Any, ...]]:
    """The checked counts as floats, with the labels of their rows and columns."""
    rows, columns = getattr(table, "index", None), getattr(table, "columns", None)
    columns = getattr(table, "column_names", columns)
    if isinstance(table, Mapping):
        if not all(isinstance(arm, Counts) for arm in table.values()):
            raise TypeError("table must map each name to Counts(successes, trials), or be rows.")
        rows, columns = list(table), ["successes", "failures"]
        table = [[arm.successes, arm.failures] for arm in table.values()]
    observed = _columns.to_array(table, "table", ndim=2).astype(float)
    if min(observed.shape) < 2:
        raise ValueError(
            f"table has shape {observed.shape}; it needs at least 2 rows and 2 columns."
        )
    if missing := np.count_nonzero(np.isnan(observed)):
        raise ValueError(f"table has {_text.plural(missing, 'missing cell')}; write 0 for none.")
    _checks.counts("a cell of table", observed)
    rows = tuple(range(observed.shape[0]) if rows is None or callable(rows) else rows)
    columns = tuple(range(observed.shape[1]) if columns is None else columns)

    for label, column in zip(columns, observed.T, strict=True):
        word = str(label).strip().lower()
        if word in _ARM_COLUMNS or (word in _SIZE_COLUMNS and (column >= observed.T).all()):
            raise ValueError(
                f"table's column {label!r} is not an outcome, and each unit must be counted in "
                "one cell. Leave it out, or map each arm to Counts(successes, trials)."
            )
    for kind, labels, lines in (("row", rows, observed), ("column", columns, observed.T)):
        filled = lines.any(axis=1)
        if not filled.all():
            raise ValueError(
                f"table's {kind} {labels[filled.argmin()]!r} is all zeros, so has nothing to test; "
                "leave it out, or for two rates use proportion_test."
            )
        if _columns.is_total(labels[-1]) and _ends_in_totals(lines):
            raise ValueError(f"table's {kind} {labels[-1]!r} holds totals; leave it out.")
    if min(observed.shape) > 2 and _ends_in_totals(observed) and _ends_in_totals(observed.T):
        raise ValueError("table's last row and last column hold totals; leave them out.")
    return observed, rows, columns


def _ends_in_totals(lines: Array) -> bool:
    return bool((lines[:-1].sum(axis=0) == lines[-1]).all())


def _monte_carlo(statistic: float, row_totals: Array, column_totals: Array) -> tuple[float, int]:
    """The share of random tables whose χ² is as large, and how many were drawn."""
    from scipy import stats

    # One canonical order, so that shuffling or transposing the table draws the same tables.
    rows, columns = sorted(sorted(t.astype(int).tolist()) for t in (row_totals, column_totals))
    expected = np.outer(rows, np.divide(columns, sum(rows)))
    draws = min(_exact.DRAWS, _CELL_BUDGET // expected.size)
    if draws < _FEWEST_DRAWS or sum(rows) >= 2**31:  # SciPy's sampler counts in 32 bits
        raise ValueError(
            f"table has {sum(rows):,} units in {expected.size:,} cells, too many to simulate, and "
            "counts too small for the χ² approximation; "
            "merge rare categories, or pass method='asymptotic'."
        )
    draw = stats.random_table(rows, columns, seed=np.random.default_rng(0)).rvs
    batches = (draw(size=min(1000, draws - done)) for done in range(0, draws, 1000))
    simulated = [((tables - expected) ** 2 / expected).sum(axis=(1, 2)) for tables in batches]
    return _exact.monte_carlo(statistic, np.concatenate(simulated)), draws
