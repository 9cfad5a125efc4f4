"""The sample ratio check, against SciPy and enumeration."""

import pandas as pd
import pytest
from scipy import stats

import abnotes as ab


@pytest.mark.parametrize("split", [[0.5, 0.3, 0.2], (50, 30, 20), {"C": 2, "A": 5, "B": 3}])
def test_any_way_to_write_the_split_matches_scipy(split):
    result = ab.sample_ratio(
        {"A": 5100, "B": ab.Counts(7, 2950), "C": ab.Summary(1950, 0, 1)}, split
    )
    expected = stats.chisquare([5100, 2950, 1950], [5000, 3000, 2000])
    assert [result.statistic, result.pvalue] == pytest.approx(list(expected), rel=1e-9)
    assert not result.mismatch


def test_an_empty_arm_is_a_mismatch():
    assert ab.sample_ratio([40, 0]).mismatch


def test_small_counts_are_exact():
    assert ab.sample_ratio([97, 3], [99, 1]).pvalue == pytest.approx(
        stats.binomtest(3, 100, 0.01).pvalue
    )
    # Only the three ways to put all four units in one arm are as uneven.
    assert ab.sample_ratio([4, 0, 0]).pvalue == pytest.approx(
        3 / 3**4, abs=4 * (0.037 / 20_000) ** 0.5
    )


@pytest.mark.parametrize(
    ("counts", "split", "error", "message"),
    [
        (100, None, TypeError, "counts=100 must have one entry for each arm"),
        ([100], None, ValueError, "1 arm; at least 2"),
        ([0, 0], None, ValueError, "0 units"),
        ([0.5, 0.5], None, ValueError, r"counts\[0\]=0.5 must be a whole number"),
        ([5, 5], 0.5, TypeError, "split=0.5 must have one entry"),
        ([5, 5], [1, 1, 1], ValueError, "one share for each"),
        ([5, 5], [1, 0], ValueError, r"split\[1\]=0 must be above 0"),
        ({"A": 5, "B": 5}, {"A": 1, "b": 1}, ValueError, r"they are \['A', 'B'\]"),
        (pd.Series({"A": 90, "B": 10}), [1, 9], TypeError, "split must name the arms"),
    ],
)
def test_bad_input_is_explained(counts, split, error, message):
    with pytest.raises(error, match=message):
        ab.sample_ratio(counts, split)


@pytest.mark.parametrize("n", [21, 104, 126, 204])
def test_false_positives_stay_under_six_percent_by_enumeration(n):
    rejected = [k for k in range(n + 1) if ab.sample_ratio([k, n - k]).pvalue < 0.05]
    assert stats.binom.pmf(rejected, n, 0.5).sum() < 0.06
