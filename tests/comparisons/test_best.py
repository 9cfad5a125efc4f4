"""P(best), against the two-arm posteriors (a separate method), symmetry and SciPy's integrator."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import abnotes as ab

counts = st.sampled_from([2, 9, 300, 10**4, 10**9]).flatmap(
    lambda n: st.builds(ab.Counts, st.integers(0, n), st.just(n))
)
summaries = st.builds(
    ab.Summary, st.sampled_from([3, 4, 30, 10**6]), st.floats(-3, 3), st.sampled_from([0.01, 1, 50])
)


def check_against_the_pair(first, second, posterior):
    result = ab.prob_best({"B": first, "A": second})
    assert result["B"] == pytest.approx(posterior.prob_greater, abs=1e-8)
    scale = abs(posterior.mean) + posterior.distribution.spread
    losses = [posterior.loss_if_treatment, posterior.loss_if_control]
    assert list(result.expected_loss.values()) == pytest.approx(losses, abs=1e-7 * scale)
    lowest = ab.prob_best({"B": first, "A": second}, higher_is_better=False)
    assert lowest["A"] == pytest.approx(result["B"], abs=1e-8)
    assert list(lowest.expected_loss.values()) == pytest.approx(losses[::-1], abs=1e-7 * scale)


@given(counts, counts)
def test_two_rates_match_the_proportion_tests_posterior(first, second):
    check_against_the_pair(first, second, ab.proportion_test(first, second).posterior)


@given(summaries, summaries)
def test_two_means_match_the_behrens_fisher_posterior(first, second):
    check_against_the_pair(first, second, ab.t_test(first, second).posterior)


@pytest.mark.parametrize("arm", [ab.Counts(0, 5), ab.Counts(10**8, 10**9), ab.Summary(2, 1e9, 1)])
@pytest.mark.parametrize("k", [3, 100])
def test_identical_arms_are_equally_likely(arm, k):
    result = ab.prob_best(dict.fromkeys(range(k), arm))
    assert list(result.values()) == pytest.approx([1 / k] * k, abs=1e-8)


def test_unequal_arms_match_scipys_integrator():
    arms = {"tiny": ab.Counts(0, 2), "mid": ab.Counts(24, 80), "big": ab.Counts(3100, 10_000)}
    curves = {name: stats.beta(a.successes + 0.5, a.failures + 0.5) for name, a in arms.items()}
    result = ab.prob_best(arms, prior=ab.Beta(0.5, 0.5))

    def integral(f):
        return integrate.quad(f, 0, 1, points=[0.28, 0.31, 0.34], epsabs=1e-11)[0]

    top = integral(lambda x: 1 - np.prod([c.cdf(x) for c in curves.values()]))
    for name, own in curves.items():
        rest = [c for c in curves.values() if c is not own]
        chance = integral(
            lambda x, own=own, rest=rest: own.pdf(x) * rest[0].cdf(x) * rest[1].cdf(x)
        )
        assert result[name] == pytest.approx(chance, abs=1e-8)
        assert result.expected_loss[name] == pytest.approx(top - own.mean(), abs=1e-8)


def test_raw_outcomes_are_rates():
    raw = ab.prob_best({"A": [0, 0], "B": [True] * 24 + [False] * 56})
    assert raw["A"] == pytest.approx(
        ab.proportion_test([0, 0], ab.Counts(24, 80)).posterior.prob_greater
    )


def test_metrics_and_priors_must_fit():
    with pytest.raises(TypeError, match="mixes Counts with amounts"):
        ab.prob_best({"A": ab.Counts(1, 9), "B": [2.5, 7]})
    with pytest.raises(TypeError, match="rates only"):
        ab.prob_best({"A": [1, 9], "B": [2.5, 7]}, prior=ab.Beta(1, 1))


def test_arms_at_both_ends_under_a_prior_with_poles():
    arms = dict(enumerate([ab.Counts(0, 10)] * 3 + [ab.Counts(10, 10)] * 2))
    assert ab.prob_best(arms, prior=ab.Beta(0.1, 0.1))[4] == pytest.approx(0.5, abs=1e-7)
