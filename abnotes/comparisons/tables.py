"""Pearson's χ² tests on counts: independence in a table, and the arms' fit to a planned split."""

import math
from collections.abc import Mapping, Sequence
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
from abnotes.values.samples import Counts, Summary

__all__ = ["SampleRatioResult", "TableResult", "chi2_test", "sample_ratio"]

_ARM_COLUMNS = {"arm", "group", "variant"}  # what a grouped query leaves beside the outcomes
_SIZE_COLUMNS = {"count", "len", "n", "size", "total", "trials"}
_DRAWS = 19_999  # for a Monte Carlo p-value
_FEWEST_DRAWS = 999
_CELL_BUDGET = 20_000_000  # cells of random tables, which is about a second's work
MISMATCH = 0.001  # strict, because every experiment is checked and most are sound
_SMOOTH = 100  # below this expected size, χ² on two arms can exceed 6% false positives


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
            ("p-value", _text.significance(self.pvalue, "χ²", self.statistic, self.df)),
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
    draws = min(_DRAWS, _CELL_BUDGET // expected.size)
    if draws < _FEWEST_DRAWS or sum(rows) >= 2**31:  # SciPy's sampler counts in 32 bits
        raise ValueError(
            f"table has {sum(rows):,} units in {expected.size:,} cells, too many to simulate, and "
            "counts too small for the χ² approximation; "
            "merge rare categories, or pass method='asymptotic'."
        )
    draw = stats.random_table(rows, columns, seed=np.random.default_rng(0)).rvs
    batches = (draw(size=min(1000, draws - done)) for done in range(0, draws, 1000))
    simulated = [((tables - expected) ** 2 / expected).sum(axis=(1, 2)) for tables in batches]
    return _simulated_pvalue(statistic, np.concatenate(simulated)), draws


def _simulated_pvalue(statistic: float, simulated: Array) -> float:
    """The share of statistics as large as the one seen, which counts among them."""
    return (int(np.count_nonzero(simulated >= statistic * (1 - 1e-10))) + 1) / (simulated.size + 1)


@dataclass(frozen=True, repr=False, kw_only=True)
class SampleRatioResult(_text.Printable):
    """The result of ``sample_ratio``.

    Attributes
    ----------
    method
        The test that gave the p-value.
    statistic, df, pvalue
        Pearson's χ², its degrees of freedom and the p-value.
    observed, expected
        Each arm's size, and its planned share of the total. Arms without names count from 0.

    Examples
    --------
    >>> ab.sample_ratio([9040, 960], split=[90, 10]).expected
    {0: 9000.0, 1: 1000.0}
    """

    method: str
    statistic: float
    df: int
    pvalue: float
    observed: Mapping[Any, int]
    expected: Mapping[Any, float]

    @property
    def mismatch(self) -> bool:
        """Whether p is under 0.001, in which case the experiment should not be trusted."""
        return self.pvalue < MISMATCH

    def _display(self) -> _text.Display:
        verdict = "Mismatch: find the cause before you trust any metric." if self.mismatch else None
        return self.method, [
            ("question", "Do the arms' sizes fit the planned split?"),
            ("p-value", _text.significance(self.pvalue, "χ²", self.statistic, self.df)),
            ("verdict", verdict or f"No mismatch at the {MISMATCH} level."),
        ]

    def _grid(self) -> list[list[str]]:
        total = sum(self.observed.values())
        return [["", "units", "share", "planned"]] + [
            [str(name), f"{size:,}", f"{size / total:.2%}", f"{self.expected[name] / total:.2%}"]
            for name, size in self.observed.items()
        ]


def sample_ratio(
    counts: Mapping[Any, int | Counts | Summary] | Sequence[int | Counts | Summary],
    split: Mapping[Any, float] | Sequence[float] | None = None,
) -> SampleRatioResult:
    """Test the arms' sizes against the planned split.

    A mismatch means that units were lost or misassigned, which can bias every metric. Count the
    units that were randomised (users, say), not their events. With two arms, the p-value is the
    exact binomial one if either expects under 100 units. With more, it comes from seeded draws
    if any expects under 5.

    Parameters
    ----------
    counts
        Each arm's size, ``Counts`` or ``Summary``, by name or in a list.
    split
        The planned shares, as any positive weights: ``[0.9, 0.1]`` or ``{"A": 9, "B": 1}``.
        The default is an equal split.

    Examples
    --------
    >>> ab.sample_ratio({"new": 10_000, "old": 10_500})
    Sample ratio check
      question  Do the arms' sizes fit the planned split?
      p-value   0.000479 (χ² = 12.2, df = 1)
      verdict   Mismatch: find the cause before you trust any metric.
    <BLANKLINE>
            units   share  planned
      new  10,000  48.78%   50.00%
      old  10,500  51.22%   50.00%
    """
    sizes = {name: _size(name, arm) for name, arm in _labelled("counts", counts).items()}
    _columns.require_size("counts", len(sizes), 2, "arm")
    total = sum(sizes.values())
    _columns.require_size("counts", total, 1, "unit")
    if hasattr(counts, "iloc") and split is not None and not hasattr(split, "items"):
        raise TypeError("split must name the arms when counts is a Series, whose order may change.")
    shares = _shares(split, list(sizes))
    observed, expected = np.array(list(sizes.values())), total * shares

    def pearson(sizes: Array) -> Array:
        return ((sizes - expected) ** 2 / expected).sum(axis=-1)  # type: ignore[no-any-return]

    statistic, df, name = float(pearson(observed)), len(sizes) - 1, "Sample ratio check"
    if expected.min() >= (_SMOOTH if df == 1 else SMALLEST_EXPECTED):
        pvalue = float(special.chdtrc(df, statistic))
    elif df == 1:
        name += " (exact binomial)"
        pvalue = _exact.binomial(int(observed[0]), total, float(shares[0]), "two-sided")
    else:
        name += " (Monte Carlo)"
        draws = np.random.default_rng(0).multinomial(total, shares, _DRAWS)
        pvalue = _simulated_pvalue(statistic, pearson(draws))
    return SampleRatioResult(
        method=name,
        statistic=statistic,
        df=df,
        pvalue=pvalue,
        observed=sizes,
        expected=dict(zip(sizes, expected.tolist(), strict=True)),
    )


def _shares(split: Any, arms: list[Any]) -> Array:
    """The planned share of each arm, in the order of ``arms``."""
    weights = dict.fromkeys(arms, 1) if split is None else _labelled("split", split)
    if split is not None and not hasattr(split, "items"):
        if len(weights) != len(arms):
            raise ValueError(f"split={_checks.show(split)} must have one share for each of {arms}.")
        weights = dict(zip(arms, weights.values(), strict=True))
    if set(weights) != set(arms):
        raise ValueError(f"split names the arms {list(weights)}, but they are {arms}.")
    shares = np.array([_checks.positive(f"split[{arm!r}]", weights[arm]) for arm in arms])
    return shares / shares.sum()  # type: ignore[no-any-return]


def _labelled(argument: str, values: Any) -> dict[Any, Any]:
    if hasattr(values, "items"):
        return dict(values.items())
    if np.ndim(values) != 1:
        raise TypeError(f"{argument}={_checks.show(values)} must have one entry for each arm.")
    return dict(enumerate(values))


def _size(name: Any, arm: Any) -> int:
    size = arm.trials if isinstance(arm, Counts) else arm.n if isinstance(arm, Summary) else arm
    label = f"counts[{_checks.show(name)}]"
    return int(_checks.counts(label, _checks.number(label, size)))
