"""The linear model, against statsmodels and exact arithmetic."""

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm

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
