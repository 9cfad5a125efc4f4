"""The linear model by least squares, with a test and a posterior for each coefficient."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from abnotes import _checks, _columns, _text
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import Array
from abnotes._text import Notes
from abnotes.comparisons._least_squares import LeastSquares
from abnotes.comparisons.linear_posterior import LinearPosterior
from abnotes.values.distributions import StudentT
from abnotes.values.results import Result, from_estimate

__all__ = ["LinearFit", "linear_model"]

INTERCEPT = "intercept"
_PRIORS = {
    "1/sigma": "flat on coefficients, 1/σ on the scale",
    "uniform": "flat on coefficients, uniform on σ",
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LinearFit(_text.Printable):
    """A fitted linear model. ``fit[name]`` is that coefficient's ``Result``.

    Attributes
    ----------
    coefficients
        The ``Result`` of each coefficient by name, starting with "intercept".
    n, df
        The rows used, and the residual degrees of freedom.
    fitted, residuals
        One value for each row used.
    robust
        Whether the coefficients' standard errors are robust.
    posterior
        The joint ``LinearPosterior``, with σ and η². It assumes one variance for all rows,
        even if ``robust``.
    notes
        How many rows were omitted, if any were.

    Examples
    --------
    >>> fit = ab.linear_model([1, 3, 4, 8], {"x": [0, 1, 2, 3]})
    >>> round(fit["x"].effect, 3), round(fit.r_squared, 3)
    (2.2, 0.931)
    """

    coefficients: Mapping[str, Result]
    n: int
    df: int
    fitted: Array
    residuals: Array
    robust: bool
    posterior: LinearPosterior
    notes: Notes
    _residual_length: float
    _total_length: float

    def __getitem__(self, name: str) -> Result:
        return _checks.entry(self.coefficients, name, "a coefficient")  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[str]:
        return iter(self.coefficients)

    @property
    def deviance(self) -> float:
        """The residual deviance, which is the sum of squared residuals."""
        return self._residual_length * self._residual_length

    @property
    def null_deviance(self) -> float:
        """The deviance of a model with the intercept alone."""
        return self._total_length * self._total_length

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, σ counts as a parameter; statsmodels' is 2 lower."""
        log_variance = 2 * math.log(self._residual_length) - math.log(self.n)
        parameters = len(self.coefficients) + 1
        return self.n * (math.log(2 * math.pi) + log_variance + 1) + 2 * parameters

    @property
    def dispersion(self) -> float:
        """The estimate of σ², the variance of the errors."""
        return self.deviance / self.df

    @property
    def r_squared(self) -> float:
        """The share of the outcome's variance that the predictors account for."""
        return max(1 - (self._residual_length / self._total_length) ** 2, 0.0)

    @property
    def statistic(self) -> float | None:
        """The classical F statistic of all the predictors together."""
        slopes = len(self.coefficients) - 1
        return self.posterior._odds * self.df / slopes if slopes else None

    @property
    def pvalue(self) -> float | None:
        """The p-value of that F statistic, which assumes one variance for all rows."""
        if self.statistic is None:
            return None
        return float(special.fdtrc(len(self.coefficients) - 1, self.df, self.statistic))

    def _display(self) -> _text.Display:
        def squares(total: float, df: int) -> str:
            return f"{_text.number(total, 5)} on {df:,} degrees of freedom"

        return "Linear model" + (", with robust standard errors" if self.robust else ""), [
            ("null deviance", squares(self.null_deviance, self.n - 1)),
            ("residual deviance", squares(self.deviance, self.df)),
            ("dispersion", _text.number(self.dispersion, 7)),
            ("AIC", f"{self.aic:,.2f}"),
            ("prior", self.posterior.prior),
            *_text.notes(self.notes),
        ]

    def _grid(self) -> list[list[str]]:
        grid = [["", "estimate", "std. error", "t", "p-value", "P(> 0)"]]
        for name, result in self.coefficients.items():
            chance = result.posterior.prob_greater if result.posterior else math.nan
            error = result.standard_error or 0
            estimate = _text.alike(
                result.effect, error, precision=error if error < 1 else error / 10
            )
            test = [f"{result.statistic:.3f}", _text.pvalue(result.pvalue)]
            grid.append([str(name), *estimate, *test, _text.probability(chance, equals="")])
        return grid


def linear_model(
    y: ArrayLike,
    predictors: Mapping[str, ArrayLike] | None = None,
    *,
    robust: bool = False,
    sigma_prior: Literal["1/sigma", "uniform"] = "1/sigma",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
) -> LinearFit:
    """Fit ``y = intercept + Σ coefficient × predictor + error`` by least squares.

    The errors are taken to be independent, with one variance. Under a flat prior on the
    coefficients and 1/σ on the scale, each coefficient's posterior is the exact twin of its
    t-test. With one column of 0 and 1, that is the pooled t-test.

    Parameters
    ----------
    y
        The outcome.
    predictors
        A mapping from name to numeric column, or a dataframe. The intercept is added for you.
        Give a category one column of 0 and 1 for each level but the baseline.
    robust
        Whether to let the variance differ from row to row. The standard errors are then HC2,
        which for two groups is Welch's, with Bell and McCaffrey's degrees of freedom. Each
        coefficient's posterior is then the t distribution of its test, an approximation.
    sigma_prior
        "uniform" puts a flat prior on σ, which costs the posterior one degree of freedom.
    alternative, confidence_level
        As in ``t_test``, for every coefficient against 0.
    nan_policy
        "raise" refuses missing values. "omit" drops each row that has one.

    Examples
    --------
    >>> ab.linear_model([4, 6, 5, 9, 7, 8], {"treated": [0, 0, 0, 1, 1, 1]})
    Linear model
      null deviance      17.5 on 5 degrees of freedom
      residual deviance  4 on 4 degrees of freedom
      dispersion         1
      AIC                20.59
      prior              flat on coefficients, 1/σ on the scale
    <BLANKLINE>
                 estimate  std. error      t   p-value  P(> 0)
      intercept     5.000       0.577  8.660  0.000978  0.9995
      treated       3.000       0.816  3.674    0.0213  0.9893
    """
    level = _checks.options(alternative, confidence_level, nan_policy)
    _checks.flag("robust", robust)
    _checks.choice("sigma_prior", sigma_prior, list(_PRIORS))
    uniform = sigma_prior == "uniform"
    if robust and uniform:
        raise ValueError("sigma_prior='uniform' is about one σ for all rows; leave robust out.")
    names, outcome, design, notes = _read(y, predictors, nan_policy)
    n, df = outcome.size, outcome.size - len(names)
    _columns.require_size("y", n, len(names) + 1 + uniform, "complete row")
    solved = LeastSquares.of(outcome, design, names)

    estimates = dict(zip(names, solved.estimates.tolist(), strict=True))
    posterior = LinearPosterior(
        prior=_PRIORS[sigma_prior],
        df=df - uniform,
        _estimates=estimates,
        _root=solved.root,
        _scale=solved.residual_length / math.sqrt(df - uniform),
        _odds=max((solved.total_length / solved.residual_length) ** 2 - 1, 0.0),
        _n=n,
    )
    if robust:
        errors, dfs = solved.robust(names)
    else:
        errors = solved.residual_length / math.sqrt(df) * np.hypot.reduce(solved.root, axis=1)
        dfs = np.full(len(names), df)

    coefficients = {}
    for name, error, own_df in zip(names, errors.tolist(), dfs.tolist(), strict=True):
        scale = error * math.sqrt(df / posterior.df)
        coefficients[name] = from_estimate(
            StudentT(own_df, estimates[name], error),
            null=0.0,
            alternative=alternative,
            level=level,
            prior=None,
            default_prior=posterior.prior,
            twin=StudentT(own_df - uniform, estimates[name], scale),
            method="Linear model",
            estimand="the intercept" if name == INTERCEPT else f"the coefficient of {name}",
            sizes=(n,),
            notes=notes,
        )
    return LinearFit(
        coefficients=coefficients,
        n=n,
        df=df,
        fitted=outcome - solved.residuals,
        residuals=solved.residuals,
        robust=robust,
        posterior=posterior,
        notes=notes,
        _residual_length=solved.residual_length,
        _total_length=solved.total_length,
    )


def _read(
    y: ArrayLike, predictors: Any, nan_policy: NanPolicy
) -> tuple[list[str], Array, list[Array], Notes]:
    """The coefficients' names, the checked outcome and predictors, and notes on omitted rows."""
    predictors = _columns.named("predictors", {} if predictors is None else predictors)
    if INTERCEPT in predictors:
        raise ValueError(f"predictors has a column named {INTERCEPT!r}; the model adds its own.")
    labelled = {f"predictors[{name!r}]": column for name, column in predictors.items()}
    (outcome, *design), notes = _columns.complete_rows(
        _columns.aligned({"y": y} | labelled), nan_policy
    )
    return [INTERCEPT, *predictors], outcome, design, notes
