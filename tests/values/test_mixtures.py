"""Learned priors, against numerical integration and simulated effects whose truth is known."""

import numpy as np
import pytest
from scipy import stats

import abnotes as ab


def history(seed, size, truth):
    rng = np.random.default_rng(seed)
    effects, errors = truth.rvs(size, random_state=rng), rng.uniform(0.5, 2, size)
    return effects, rng.normal(effects, errors), errors


def test_the_update_matches_bayes_rule_on_a_grid():
    prior, x = ab.NormalMixture([2, 1], [0, 1], [0.3, 3]), np.linspace(-20, 20, 400_001)
    joint = (2 * stats.norm.pdf(x, 0, 0.3) + stats.norm.pdf(x, 1, 3)) / 3 * stats.norm.pdf(2.5, x)
    result = ab.z_test([2.5], sigma=1, prior=prior)
    mass, posterior = joint / joint.sum(), result.posterior
    assert [posterior.mean, posterior.loss_if_treatment] == pytest.approx(
        [mass @ x, mass @ np.maximum(-x, 0)]
    )
    assert posterior.interval() == pytest.approx(
        np.interp([0.025, 0.975], mass.cumsum(), x), abs=1e-4
    )
    assert ab.bayes_factor(result, prior) == pytest.approx(
        np.trapezoid(joint, x) / stats.norm.pdf(2.5)
    )


def test_heavy_tailed_winners_are_neither_inflated_nor_crushed():
    truth = stats.t(2, scale=0.4)
    prior = ab.fit_prior(*history(0, 5000, truth)[1:])
    effects, estimates, errors = history(1, 50_000, truth)
    won = estimates > 1.96 * errors
    shrunk = prior.update(estimates[won], errors[won])
    assert estimates[won].mean() > 1.4 * effects[won].mean()
    assert shrunk.mean.mean() == pytest.approx(effects[won].mean(), rel=0.1)
    assert np.mean(abs(shrunk.cdf(effects[won]) - 0.5) < 0.45) == pytest.approx(0.9, abs=0.03)


def test_a_normal_population_off_centre_is_recovered():
    prior = ab.fit_prior(*history(2, 5000, stats.norm(0.7, 1.5))[1:])
    assert [prior.mean, prior.spread] == pytest.approx([0.7, 1.5], abs=0.12)  # four standard errors


def test_a_history_of_nothing_still_yields_to_strong_evidence():
    prior = ab.fit_prior([0.1] * 20, [1] * 20)
    assert 0.2 < prior.sf(0) < 0.8
    assert prior.update(5, 0.2).mean == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit):
    _, estimates, errors = history(3, 100, stats.t(3))
    expected = ab.fit_prior(estimates, errors).update(3, 1).mean
    assert ab.fit_prior(estimates * unit, errors * unit).update(
        3 * unit, unit
    ).mean == pytest.approx(expected * unit)


def test_any_test_takes_it_as_a_prior():
    prior = ab.fit_prior(np.linspace(-0.01, 0.01, 9), [0.004] * 9)
    result = ab.proportion_test(ab.Counts(130, 1000), ab.Counts(100, 1000), prior=prior)
    assert 0 < result.posterior.mean < result.effect
    assert "mixture" in str(result)


@pytest.mark.parametrize(
    ("effects", "errors", "message"),
    [
        ([1, 2], [1, 1], "2 experiments; at least 5"),
        ([1] * 6, [1] * 5, "6 values and standard_errors has 5"),
        ([1] * 5, [1, 1, 0, 1, 1], "standard_errors=0.0 must be above 0"),
        ([1, 2, 3, 4, None], [1] * 5, "1 missing value"),
    ],
)
def test_a_bad_history_is_explained(effects, errors, message):
    with pytest.raises(ValueError, match=message):
        ab.fit_prior(effects, errors)


def test_a_prior_says_how_many_experiments_it_omitted():
    effects = [0.2, -0.9, 0.4, 1.1, -0.3]
    prior = ab.fit_prior([*effects, None, 3], [1] * 6 + [np.nan], nan_policy="omit")
    assert prior.spread == ab.fit_prior(effects, [1] * 5).spread
    assert "omitted 2 incomplete experiments" in str(prior)
