"""Wilcoxon's test, against enumeration, SciPy and Dirichlet draws."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import abnotes as ab


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9).filter(any))
def test_exact_with_ties_matches_flipping_every_sign(gaps):
    kept = np.array([gap for gap in gaps if gap])
    ranks = stats.rankdata(abs(kept))
    sums, w = np.array(list(product([0, 1], repeat=kept.size))) @ ranks, ranks[kept > 0].sum()
    less, greater = np.mean(sums <= w), np.mean(sums >= w)
    expected = {"less": less, "greater": greater, "two-sided": min(1, 2 * min(less, greater))}
    assert {side: ab.wilcoxon(gaps, alternative=side).pvalue for side in expected} == expected
    assert 0 < ab.wilcoxon(gaps).posterior.prob_greater < 1


def test_a_hundred_tied_pairs_are_still_exact():
    # With one size of difference, the test is the sign test.
    expected = stats.binomtest(61, 100).pvalue
    assert ab.wilcoxon([1] * 61 + [-1] * 39).pvalue == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize(("n", "unit"), [(50, 1e6), (500, 1e6), (500, 2)])
def test_matches_scipy_where_no_ties_are_broken(n, unit, alternative):
    gaps = (np.random.default_rng(n).normal(0.1, 1, n) * unit).round()
    expected = stats.wilcoxon(gaps, alternative=alternative).pvalue
    assert ab.wilcoxon(gaps, alternative=alternative).pvalue == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("unit", "offset"), [(1, 0), (100, 0), (1e-12, 0), (1 / 3, 0), (7e11, 0), (1, 1000)]
)
def test_float_subtraction_does_not_break_ties(unit, offset, dtype):
    new, old = np.array([[0.4, 0.6, 0.9, 0.5, 1.3, 0.8], [0.3, 0.7, 0.8, 0.3, 1.0, 0.4]])
    result = ab.wilcoxon(*((values * unit + offset).astype(dtype) for values in (new, old)))
    assert result.pvalue == ab.wilcoxon([1, -1, 1, 2, 3, 4]).pvalue == 8 / 64


def test_seven_differences_by_hand():
    # The losses have ranks 1 and 3; seven of the 128 sign patterns give a sum of 4 or less.
    assert ab.wilcoxon([4, -1, 7, 9, -3, 6, 2]).pvalue == 2 * 7 / 128


def test_one_huge_pair_does_not_tie_the_small_ones():
    control = np.array([1e15 + 0.5, 0, 0, 0, 0])
    assert ab.wilcoxon(control + np.array([64, 0.01, -0.02, 0.03, 0.04]), control).statistic == 13


@pytest.mark.parametrize("step", [1, 2.0**-14])
def test_dense_float32_values_are_not_chained_into_one_tie(step):
    rng = np.random.default_rng(0)
    control, gaps = rng.integers(9 * 10**6, 10**7, 5000), rng.integers(10, 900, 5000)
    gaps[gaps % 3 == 0] *= -1
    result = ab.wilcoxon(((control + gaps) * step).astype("f4"), (control * step).astype("f4"))
    assert result.statistic == stats.wilcoxon(gaps, alternative="greater").statistic


def test_a_margin_shifts_the_differences():
    result = ab.wilcoxon([0.86, 0.9, 0.7, 0.75], [0.85, 0.87, 0.71, 0.7], margin=0.01)
    assert (result.statistic, result.sizes) == (ab.wilcoxon([2, -2, 4]).statistic, (3,))


@pytest.mark.parametrize("gaps", [[5, -1, 6, -2, 7, 6, 8, -2, 2], [1, 2, 3]])
def test_the_posterior_has_the_moments_of_dirichlet_draws(gaps):
    values, draws = np.array([*gaps, 99, -99]), 400_000
    weights = np.random.default_rng(1).dirichlet([1] * len(gaps) + [0.25] * 2, draws)
    theta = ((weights @ (1 + np.sign(np.add.outer(values, values))) / 2) * weights).sum(axis=1)
    beta, squares = ab.wilcoxon(gaps).posterior.distribution, (theta - theta.mean()) ** 2
    assert beta.mean == pytest.approx(theta.mean(), abs=4 * stats.sem(theta))
    assert beta.spread**2 == pytest.approx(squares.mean(), abs=4 * stats.sem(squares))


def test_a_few_wins_in_a_row_are_not_certainty():
    result = ab.wilcoxon([1, 2, 3])
    assert result.ci is None
    assert 0.5 < result.posterior.prob_greater < 0.975


def test_an_exact_test_that_would_be_slow_is_refused():
    with pytest.raises(ValueError, match="too slow for 1,001 pairs"):
        ab.wilcoxon(np.arange(1, 1002), method="exact")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_ties_survive_subtracting_beforehand_and_missing_values(dtype):
    new, old = np.array([[0.4, 0.6, 0.9, 0.5, 1.3, 0.8], [0.3, 0.7, 0.8, 0.3, 1.0, 0.4]], dtype)
    assert ab.wilcoxon(new - old).pvalue == 8 / 64
    assert ab.wilcoxon([*new, None], [*old, None], nan_policy="omit").pvalue == 8 / 64
