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


@pytest.mark.parametrize(
    ("k", "n", "null", "prior"),
    [
        (1, 100, 0.05, ab.Normal(0.05, 0.02)),
        (0, 200, 0.03, ab.Normal(0.03, 0.01)),
        (9, 10, 0.5, ab.Normal(0.5, 0.2)),
        (30, 400, 0.06, ab.NormalMixture([0.9, 0.1], [0.05, 0.05], [0.001, 0.05])),
    ],
)
def test_a_prior_on_one_rate_meets_the_binomial_likelihood(k, n, null, prior):
    def area(low, high, power=0):  # SciPy's adaptive quadrature, on its own binomial
        def joint(rate):
            return rate**power * stats.binom.pmf(k, n, rate) * prior.pdf(rate)

        return integrate.quad(joint, low, high, points=[0.05, k / n], epsabs=1e-13, limit=200)[0]

    result = ab.proportion_test(ab.Counts(k, n), null=null, prior=prior)
    posterior, total = result.posterior, area(0, 1)
    assert posterior.prob_greater == pytest.approx(area(null, 1) / total)
    assert posterior.mean == pytest.approx(area(0, 1, power=1) / total)
    shortfall = null * area(0, null) - area(0, null, power=1)
    assert posterior.loss_if_treatment == pytest.approx(shortfall / total)
    assert area(*posterior.interval()) / total == pytest.approx(0.95)
    assert posterior.pdf(null) == pytest.approx(
        stats.binom.pmf(k, n, null) * prior.pdf(null) / total
    )
    factor = total / (prior.cdf(1) - prior.cdf(0)) / stats.binom.pmf(k, n, null)
    assert ab.bayes_factor(result, prior) == pytest.approx(factor)


def test_on_a_huge_sample_that_is_the_normal_normal_model_even_far_from_the_prior():
    n, prior = 10**9, ab.Normal(0.501, 1e-5)
    counts = ab.Counts(np.array([n // 2, n // 2 + 10**6]), n)
    posterior = ab.proportion_test(counts, prior=prior).posterior
    expected = prior.update(counts.rate, 0.5 / n**0.5)
    assert np.array(posterior.interval()) == pytest.approx(
        np.array([expected.ppf(0.025), expected.ppf(0.975)]), abs=1e-8
    )


def test_a_near_sweep_of_ranks_is_not_overwhelming():
    # No prior can beat the alternative that always gives these signs, whose factor is 2¹⁰.
    gaps, prior = [-1, *range(2, 11)], ab.Normal(0.5, 0.2)
    for test in (ab.wilcoxon, ab.sign_test):
        assert 1 < ab.bayes_factor(test(gaps), prior) < 2**10
        assert test(gaps, prior=prior).posterior.cdf(0.5) > 2**-10
    # Likewise with the 252 ways to deal five against five.
    assert 1 < ab.bayes_factor(ab.mann_whitney([4, 7, 8, 9, 10], [1, 2, 3, 3.5, 5]), prior) < 252


@pytest.mark.parametrize("test", [ab.mann_whitney, ab.brunner_munzel, ab.wilcoxon, ab.sign_test])
def test_a_prior_on_winning_must_be_centred_near_a_half(test):
    with pytest.raises(ValueError, match=r"0\.5 means no difference"):
        ab.bayes_factor(test([3, 5, 8, 1], [2, 6, 4, 0]), ab.Normal(0, 0.1))
