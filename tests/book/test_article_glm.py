"""The GLM article's example: R's printed fit, and its posterior recomputed by quadrature."""

import numpy as np
import pytest

import abnotes as ab


def scores():
    """Any data with the textbook's sizes, sums and sum of squares give the same fit."""
    group = np.repeat([0, 1], [35, 33])
    means = np.array([3612 / 35, 3440 / 33])[group]
    residuals = np.concatenate([np.arange(35) - 17, np.arange(33) - 16])
    return means + residuals * np.sqrt((741_832 - means @ means) / (residuals @ residuals)), {
        "w": group
    }


def test_the_printed_fit_is_rs():
    text = " ".join(str(ab.linear_model(*scores())).split())
    for printed in (
        "intercept 103.200 2.130 48.452",
        "w 1.042 3.057 0.341 0.734",
        "null deviance 10498 on 67",
        "residual deviance 10480 on 66",
        "dispersion 158.7827",
        "AIC 541.54",
    ):
        assert printed in text


def test_the_posterior_under_the_articles_uniform_prior_on_sigma():
    posterior = ab.linear_model(*scores(), sigma_prior="uniform").posterior
    assert posterior.df == 65
    # The article's N(0, 1000²) priors on the coefficients move these by up to 0.0005.
    assert posterior["w"].interval() == pytest.approx((-5.110056, 7.195908), abs=1e-3)
    assert posterior.sigma.mean == pytest.approx(12.846356, abs=1e-5)
    assert posterior.sigma.interval() == pytest.approx((10.840437, 15.328213), abs=1e-5)
    assert posterior.standardised("w").interval() == pytest.approx((-0.393953, 0.557592), abs=1e-4)
    assert posterior.eta_squared.mean == pytest.approx(0.0156487, abs=1e-5)
    assert posterior.eta_squared.ppf(0.95) == pytest.approx(0.0591294, abs=1e-5)


def test_cohens_d_and_its_noncentral_t_interval():
    y, predictors = scores()
    result = ab.cohens_d(y[predictors["w"] == 1], y[predictors["w"] == 0])
    assert [result.effect, *result.ci] == pytest.approx(
        [0.08272615922, -0.3933617104, 0.5581890491]
    )
