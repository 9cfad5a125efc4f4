"""Cohen's d, against SciPy's noncentral t distribution."""

import numpy as np
import pytest
from scipy import stats

import abnotes as ab


@pytest.mark.parametrize("n", [2, 3, 20, 10**6])
@pytest.mark.parametrize("t", [-40, -2, 0, 0.01, 1.5, 9])
def test_the_limits_put_the_observed_t_at_the_tails_of_the_noncentral_t(n, t):
    result = ab.cohens_d(ab.Summary(n, t / np.sqrt(n), 1))
    tails = stats.nct.sf(t, n - 1, np.array(result.ci) * np.sqrt(n))
    assert tails == pytest.approx([0.025, 0.975], abs=1e-8)
    assert result.posterior.interval() == result.ci


def test_two_groups_share_a_pooled_standard_deviation():
    result = ab.cohens_d(ab.Summary(10, 7, 3), ab.Summary(30, 5, 2), alternative="greater")
    assert result.effect == pytest.approx(2 / np.sqrt((9 * 9 + 29 * 4) / 38))
    assert result.posterior.prob_greater == pytest.approx(1 - result.pvalue)
    assert result.ci[1] == np.inf


def test_pairs_are_measured_by_their_differences():
    assert ab.cohens_d([3, 6, 9], [2, 4, 6], paired=True).effect == pytest.approx(2)
