"""The sample ratio check: did each arm get its planned share of the units?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from abnotes import _checks, _columns, _text
from abnotes._numeric import Array
from abnotes.comparisons import _exact
from abnotes.comparisons.proportions import SMALLEST_EXPECTED
from abnotes.values.samples import Counts, Summary

__all__ = ["SampleRatioResult", "sample_ratio"]

MISMATCH = 0.001  # strict, because every experiment is checked and most are sound
_SMOOTH = 100  # below this expected size, χ² on two arms can exceed 6% false positives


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
            ("p-value", _text.working(self.pvalue, "χ²", self.statistic, self.df)),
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
        draws = np.random.default_rng(0).multinomial(total, shares, _exact.DRAWS)
        pvalue = _exact.monte_carlo(statistic, pearson(draws))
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
