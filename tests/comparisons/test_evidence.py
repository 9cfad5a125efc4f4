"""Bayes factors, against marginal likelihoods integrated by SciPy."""

import numpy as np
import pytest
from scipy import integrate, stats

import abnotes as ab


@pytest.mark.parametrize("n", [2, 3, 12, 5000])
@pytest.mark.parametrize("t", [0.3, 2, 5])
def test_a_t_test_uses_the_t_likelihood(n, t):
    result = ab.t_test(ab.Summary(n, 1 + t, np.sqrt(n)), null=1)  # the standard error is 1
    marginal = integrate.quad(
        lambda mu: stats.t.pdf(1 + t - mu, n - 1) * stats.norm.pdf(mu, 0.5, 2),
        -30,
        30,
        epsabs=1e-13,
    )[0]
    expected = marginal / stats.t.pdf(t, n - 1)
    assert ab.bayes_factor(result, ab.Normal(0.5, 2)) == pytest.approx(expected, rel=1e-7)


def test_a_z_test_gives_the_savage_dickey_ratio():
    prior = ab.Normal(0, 0.2)
    result = ab.z_test(ab.Summary(100, 0.25, 1), prior=prior)
    assert ab.bayes_factor(result, prior) == pytest.approx(prior.pdf(0) / result.posterior.pdf(0))


def test_rates_use_beta_binomial_likelihoods():
    prior, first, second = stats.beta(2, 5), ab.Counts(9, 20), ab.Counts(4, 25)
    apart = stats.betabinom.pmf(9, 20, 2, 5) * stats.betabinom.pmf(4, 25, 2, 5)
    shared = prior.expect(lambda p: stats.binom.pmf(9, 20, p) * stats.binom.pmf(4, 25, p))
    factor = ab.bayes_factor(ab.proportion_test(first, second), ab.Beta(2, 5))
    assert factor == pytest.approx(apart / shared)
    factor = ab.bayes_factor(ab.proportion_test(first, null=0.3), ab.Beta(2, 5))
    assert factor == pytest.approx(stats.betabinom.pmf(9, 20, 2, 5) / stats.binom.pmf(9, 20, 0.3))


@pytest.mark.parametrize("prior", [None, ab.Beta(1, 1)])
def test_the_prior_must_be_proper_and_fit_the_test(prior):
    with pytest.raises(TypeError, match="prior="):
        ab.bayes_factor(ab.t_test([1, 2, 4]), prior)
