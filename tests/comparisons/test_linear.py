"""The linear model, against statsmodels and exact arithmetic."""

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats

import abnotes as ab

rng = np.random.default_rng(8)
X = {"treated": rng.integers(0, 2, 40), "before": rng.normal(50, 9, 40), "age": rng.gamma(9, 4, 40)}
Y = 2 * X["treated"] + 0.7 * X["before"] + rng.normal(0, 1 + 4 * X["treated"])
OLS = sm.OLS(Y, sm.add_constant(pd.DataFrame(X)))


def column(fit, field):
    return np.array([getattr(fit[name], field) for name in fit])


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pl.DataFrame])
def test_the_fit_matches_statsmodels(wrap):
    fit, expected = ab.linear_model(Y, wrap(X)), OLS.fit()
    np.testing.assert_allclose(column(fit, "effect"), expected.params, rtol=1e-9)
    np.testing.assert_allclose(column(fit, "pvalue"), expected.pvalues, rtol=1e-9)
    np.testing.assert_allclose(column(fit, "ci"), expected.conf_int(), rtol=1e-9)
    np.testing.assert_allclose(fit.fitted, expected.fittedvalues, rtol=1e-9)
    assert [fit.r_squared, fit.statistic, fit.pvalue] == pytest.approx(
        [expected.rsquared, expected.fvalue, expected.f_pvalue], rel=1e-9
    )


def test_an_ill_conditioned_design_matches_fifty_digit_arithmetic():
    years = np.arange(1990.0, 2021)
    powers = {f"year^{power}": years**power for power in (1, 2, 3)}
    y = np.sin(years)
    with mpmath.workdps(50):
        design = mpmath.matrix(np.column_stack([np.ones(31), *powers.values()]).tolist())
        expected = [float(b) for b in mpmath.qr_solve(design, mpmath.matrix(y.tolist()))[0]]
    np.testing.assert_allclose(column(ab.linear_model(y, powers), "effect"), expected, rtol=1e-8)


def test_offsets_and_units_leave_the_slopes_tests_alone():
    moved = X | {"before": X["before"] + 1e9, "age": X["age"] * 1e-160}
    np.testing.assert_allclose(
        column(ab.linear_model(Y + 1e9, moved), "statistic")[1:],
        column(ab.linear_model(Y, X), "statistic")[1:],
        atol=1e-5,
    )


def test_incomplete_rows_are_omitted_on_request():
    fit = ab.linear_model([None, *Y[1:]], X, nan_policy="omit")
    expected = ab.linear_model(Y[1:], {name: values[1:] for name, values in X.items()})
    assert fit["treated"].pvalue == expected["treated"].pvalue
    assert "Omitted 1 incomplete row" in str(fit)


@pytest.mark.parametrize(
    ("y", "extra", "message"),
    [
        (Y, {"untreated": 1 - X["treated"]}, r"'untreated'\] is collinear with 'treated' \("),
        (Y, {"mix": X["age"] - X["before"] + 1e9}, r"'mix'\] is collinear with 'before', 'age'"),
        (Y, {"days": np.float32(X["age"] * 365.25)}, r"'days'\] is collinear with 'age'"),
        (Y, {"site": [0.1] * 40}, r"'site'\] is constant"),
        (Y, {"short": Y[1:]}, r"y has 40 values and predictors\['short'\] has 39"),
        (Y, {"gaps": [None, *Y[1:]]}, r"predictors\['gaps'\] has 1 missing value"),
        (Y, {"intercept": Y}, "the model adds its own"),
        (Y, {"leak": Y / 3}, "exact function of the predictors"),
        ([0.1] * 40, {}, "y has zero variance"),
    ],
)
def test_a_model_that_cannot_be_fitted_names_the_columns(y, extra, message):
    with pytest.raises(ValueError, match=message):
        ab.linear_model(y, X | extra)


def test_an_unknown_coefficient_lists_the_known_ones():
    with pytest.raises(KeyError, match=r"'intercept', 'treated'"):
        ab.linear_model(Y, X)["treatment"]


def test_deviances_and_aic_follow_r_in_counting_sigma():
    fit, expected = ab.linear_model(Y, X), OLS.fit()
    assert [fit.deviance, fit.null_deviance, fit.dispersion, fit.aic] == pytest.approx(
        [expected.ssr, expected.centered_tss, expected.scale, expected.aic + 2], rel=1e-9
    )


def test_robust_errors_are_hc2_with_degrees_of_freedom_by_their_definition():
    fit, design = ab.linear_model(Y, X, robust=True), OLS.exog
    np.testing.assert_allclose(column(fit, "standard_error"), OLS.fit().HC2_se, rtol=1e-9)
    residual_maker = np.eye(40) - design @ np.linalg.pinv(design)
    for name, weights in zip(fit, np.linalg.pinv(design), strict=True):
        g = residual_maker * weights / np.sqrt(np.diag(residual_maker))
        eigenvalues = np.linalg.eigvalsh(g.T @ g)
        assert fit[name].df == pytest.approx(eigenvalues.sum() ** 2 / (eigenvalues**2).sum())


def test_robust_errors_need_two_rows_in_each_group():
    with pytest.raises(ValueError, match="row 3, which alone decides"):
        ab.linear_model([1, 2, 4, 9], {"b": [0, 0, 0, 1]}, robust=True)


@pytest.mark.parametrize("noise", [1e-3, 1, 30])
@pytest.mark.parametrize("sigma_prior", ["1/sigma", "uniform"])
def test_the_exact_posteriors_match_draws_built_on_statsmodels(sigma_prior, noise):
    y = 2 * X["treated"] - 0.1 * X["age"] + noise * np.random.default_rng(1).normal(size=40)
    ols, size, draws = sm.OLS(y, OLS.exog).fit(), 200_000, np.random.default_rng(2)
    sigma = np.sqrt(ols.ssr / draws.chisquare(36 - (sigma_prior == "uniform"), size))
    errors = draws.multivariate_normal(np.zeros(4), ols.normalized_cov_params, size)
    beta = ols.params + sigma[:, None] * errors
    explained = np.einsum("ij,jk,ik->i", beta, np.cov(OLS.exog.T, ddof=0), beta)

    fit = ab.linear_model(y, X, sigma_prior=sigma_prior)
    own, own_sigma = fit.posterior.draw(size, rng=3)
    for exact, sample in [
        (fit["age"].posterior, beta[:, 3]),
        (fit.posterior["age"], own["age"]),
        (fit.posterior.sigma, sigma),
        (fit.posterior.standardised("treated"), beta[:, 1] / sigma),
        (fit.posterior.standardised("age"), own["age"] / own_sigma),
        (fit.posterior.eta_squared, explained / (explained + sigma**2)),
    ]:
        low, high = exact.interval(0.5)
        assert exact.mean == pytest.approx(sample.mean(), abs=4 * stats.sem(sample))
        assert [np.mean(sample < low), np.mean(sample > high)] == pytest.approx(
            [0.25, 0.25], abs=4 * np.sqrt(0.25 * 0.75 / size)
        )
        short = np.maximum(high - sample, 0)
        assert exact.distribution.shortfall(high) == pytest.approx(
            short.mean(), abs=4 * stats.sem(short)
        )
        x = np.linspace(low, high, 41)
        assert np.trapezoid(exact.pdf(x), x) == pytest.approx(0.5, abs=1e-3)


def test_eta_squared_settles_on_r_squared_in_a_large_sample():
    x, error = np.random.default_rng(0).normal(size=(2, 500_000))
    fit = ab.linear_model(x + error, {"x": x})
    assert fit.posterior.eta_squared.mean == pytest.approx(fit.r_squared, abs=1e-5)
