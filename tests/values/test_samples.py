"""Summary and Counts, against NumPy on the pooled data and against exact fractions."""

import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abnotes as ab

values = st.lists(st.integers(-10_000, 10_000).map(lambda i: i / 8), min_size=1, max_size=30)


@given(values, values)
def test_merged_summaries_equal_the_summary_of_pooled_data(left, right):
    merged = ab.Summary.of(left) + ab.Summary.of(right)
    assert merged.n == len(left + right)
    assert merged.mean == pytest.approx(statistics.fmean(left + right), abs=1e-10)
    assert merged.sd == pytest.approx(statistics.stdev(left + right), rel=1e-10, abs=1e-10)


def test_sum_merges_a_list():
    assert sum([ab.Counts(1, 10), ab.Counts(2, 5)]) == ab.Counts(3, 15)
    assert sum(ab.Summary.of([x]) for x in (1, 2, 3)).sd == pytest.approx(1)


@pytest.mark.parametrize("size", [2, 8191, 8192, 8193, 50_000])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_moments_of_sorted_data_match_exact_arithmetic(size, offset):
    data = np.sort(np.random.default_rng(size).lognormal(size=size)) + offset
    summary = ab.Summary.of(data)
    assert summary.mean == pytest.approx(statistics.mean(data.tolist()), rel=1e-14)
    assert summary.sd == pytest.approx(statistics.stdev(data.tolist()), rel=1e-12)


def test_counts_summarise_as_their_zeros_and_ones():
    outcomes = [1] * 7 + [0] * 13
    assert ab.Counts.of(outcomes).summary().sd == pytest.approx(np.std(outcomes, ddof=1))


def test_rows_are_summarised_one_by_one():
    rows = np.random.default_rng(0).normal(size=(5, 9))
    summary = ab.Summary.of_rows(rows)
    np.testing.assert_allclose(summary.mean, rows.mean(axis=1))
    np.testing.assert_allclose(summary.sd, rows.std(axis=1, ddof=1))


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: ab.Counts(120, 100), ValueError, "successes=120 exceeds trials=100.*swapped"),
        (lambda: ab.Counts(np.array([1, 9]), 5), ValueError, "successes=9 exceeds trials=5"),
        (lambda: ab.Counts(0.05, 100), ValueError, "successes=0.05 .* not a rate"),
        (lambda: ab.Counts(-1, 100), ValueError, "successes=-1 must be at least 0"),
        (lambda: ab.Counts(0, 0), ValueError, "trials=0 must be at least 1"),
        (lambda: ab.Counts("3", 10), TypeError, "successes='3' must be a number"),
        (lambda: ab.Summary(10, float("nan"), 1), ValueError, "mean=nan"),
        (lambda: ab.Summary(10, 0, -1), ValueError, "sd=-1.0 cannot be negative"),
        (lambda: ab.Summary(10.5, 50_000, 6), ValueError, "n=10.5 must be a whole number"),
        (lambda: ab.Summary(2, 0, 1) + ab.Counts(1, 2), TypeError, "unsupported"),
        (lambda: ab.Normal(0, 0), ValueError, "sd=0.0 must be above 0"),
        (lambda: ab.Beta(0, 1), ValueError, "a=0.0 must be above 0"),
    ],
)
def test_impossible_values_are_refused_by_name(build, error, message):
    with pytest.raises(error, match=message):
        build()
