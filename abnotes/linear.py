"""The linear model by least squares, with a test and a posterior for each coefficient."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from abnotes import _checks, _columns, _text
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import EPSILON, Array
from abnotes.distributions import StudentT
from abnotes.results import Result, from_estimate

__all__ = ["LinearFit", "linear_model"]

INTERCEPT = "intercept"
_COLLINEAR = 1e-10  # a column is collinear if no more than this share of it is its own


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LinearFit(_text.Printable):
    """A fitted linear model. ``fit[name]`` is that coefficient's ``Result``.

    Attributes
    ----------
    coefficients
        The ``Result`` of each coefficient by name, starting with "intercept".
    n, df
        The rows used, and the residual degrees of freedom.
    deviance, null_deviance
        The sums of squared residuals of this model, and of the intercept alone.
    fitted, residuals
        One value for each row used.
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
    deviance: float
    null_deviance: float
    fitted: Array
    residuals: Array
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Result:
        if name not in self.coefficients:
            raise KeyError(f"{name!r} is not a coefficient; there are {list(self.coefficients)}.")
        return self.coefficients[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.coefficients)

    @property
    def dispersion(self) -> float:
        """The estimate of σ², the variance of the errors."""
        return self.deviance / self.df

    @property
    def r_squared(self) -> float:
        """The share of the outcome's variance that the predictors account for."""
        return 1 - self.deviance / self.null_deviance

    @property
    def statistic(self) -> float | None:
        """The classical F statistic of all the predictors together."""
        slopes = len(self.coefficients) - 1
        return (
            max(self.null_deviance - self.deviance, 0) / slopes / self.dispersion
            if slopes
            else None
        )

    @property
    def pvalue(self) -> float | None:
        """The p-value of that F statistic, which assumes one variance for all rows."""
        if self.statistic is None:
            return None
        return float(special.fdtrc(len(self.coefficients) - 1, self.df, self.statistic))

    def _display(self) -> _text.Display:
        return "Linear model", [
            ("rows", f"{self.n:,}, leaving {self.df:,} degrees of freedom"),
            ("σ", _text.number(math.sqrt(self.dispersion))),
            *_text.notes(self.notes),
        ]

    def _grid(self) -> list[list[str]]:
        grid = [["", "estimate", "std. error", "t", "p-value", "P(> 0)"]]
        for name, result in self.coefficients.items():
            chance = result.posterior.prob_greater if result.posterior else math.nan
            estimate = result._rounded(result.effect, result.standard_error or 0)
            test = [f"{result.statistic:.3f}", _text.pvalue(result.pvalue)]
            grid.append([str(name), *estimate, *test, _text.probability(chance, equals="")])
        return grid


def linear_model(
    y: ArrayLike,
    predictors: Mapping[str, ArrayLike] | None = None,
    *,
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
    alternative, confidence_level
        As in ``t_test``, for every coefficient against 0.
    nan_policy
        "raise" refuses missing values. "omit" drops each row that has one.

    Examples
    --------
    >>> ab.linear_model([4, 6, 5, 9, 7, 8], {"treated": [0, 0, 0, 1, 1, 1]})["treated"].df
    4
    """
    level = _checks.options(alternative, confidence_level, nan_policy)
    names, outcome, design, notes = _read(y, predictors, nan_policy)
    n, df = outcome.size, outcome.size - len(names)
    solved = _LeastSquares.of(outcome, design, names)

    sigma = math.sqrt(solved.deviance / df)
    errors = sigma * np.hypot.reduce(solved.root, axis=1)
    coefficients = {
        name: from_estimate(
            estimate,
            error,
            df,
            null=0.0,
            alternative=alternative,
            level=level,
            prior=None,
            twin=(StudentT(df, estimate, error), "flat on coefficients, 1/σ on the scale"),
            method="Linear model",
            estimand="the intercept" if name == INTERCEPT else f"the coefficient of {name}",
            sizes=(n,),
            notes=notes,
        )
        for name, estimate, error in zip(
            names, solved.estimates.tolist(), errors.tolist(), strict=True
        )
    }
    return LinearFit(
        coefficients=coefficients,
        n=n,
        df=df,
        deviance=solved.deviance,
        null_deviance=solved.null_deviance,
        fitted=outcome - solved.residuals,
        residuals=solved.residuals,
        notes=notes,
    )


def _read(
    y: ArrayLike, predictors: Any, nan_policy: NanPolicy
) -> tuple[list[str], Array, list[Array], tuple[str, ...]]:
    """The coefficients' names, the checked outcome and predictors, and notes on omitted rows."""
    predictors = _columns.named("predictors", {} if predictors is None else predictors)
    if INTERCEPT in predictors:
        raise ValueError(f"predictors has a column named {INTERCEPT!r}; the model adds its own.")
    labelled = {f"predictors[{name!r}]": column for name, column in predictors.items()}
    (outcome, *design), omitted = _columns.aligned({"y": y} | labelled, nan_policy)
    _columns.require_size("y", outcome.size, len(design) + 2, "complete row")
    notes = _columns.omission_notes({"the data": omitted}, "incomplete row")
    return [INTERCEPT, *predictors], outcome, design, notes


@dataclass(frozen=True)
class _LeastSquares:
    """A least-squares solution, by QR on centred columns of unit length.

    Centring and scaling first means that a column's offset and units cost no precision.
    """

    estimates: Array
    root: Array  # root @ root.T is the inverse of XᵀX
    residuals: Array
    deviance: float
    null_deviance: float

    @classmethod
    def of(cls, outcome: Array, design: list[Array], names: list[str]) -> "_LeastSquares":
        from scipy import linalg

        n, k = outcome.size, len(design)
        columns = np.array([*design, outcome], dtype=float)
        means = columns[:, 0].copy()
        columns -= means[:, None]  # leaves a constant column exactly zero
        rest = columns.mean(axis=1)
        columns -= rest[:, None]
        means += rest
        lengths = np.array([linalg.norm(column, check_finite=False) for column in columns])
        # What rounding alone could leave of each column, as a share of its length.
        noise = EPSILON * np.abs(means) * math.sqrt(n) / np.where(lengths > 0, lengths, np.nan)
        for name, share in zip([*names[1:], None], noise, strict=True):
            if not share < 1:
                raise ValueError(
                    "y has zero variance, so there is nothing to explain."
                    if name is None
                    else f"predictors[{name!r}] is constant, like the intercept; drop it."
                )
        columns /= lengths[:, None]

        r = linalg.qr(columns.T, mode="raw", check_finite=False)[1]
        _refuse_collinear(r, noise, names[1:])
        inverse = np.linalg.inv(r[:k, :k])
        standard = inverse @ r[:k, k]
        residuals = (columns[k] - standard @ columns[:k]) * lengths[k]

        slopes, slope_root = standard * lengths[k] / lengths[:k], inverse / lengths[:k, None]
        root = np.zeros((k + 1, k + 1))
        root[0, 0], root[0, 1:], root[1:, 1:] = n**-0.5, -means[:k] @ slope_root, slope_root
        estimates = np.concatenate(([means[k] - means[:k] @ slopes], slopes))
        return cls(estimates, root, residuals, float(residuals @ residuals), float(lengths[k] ** 2))


def _refuse_collinear(r: Array, noise: Array, names: list[str]) -> None:
    """Raise at the first column, the outcome included, that the columns before it determine."""
    for j in range(1, len(r)):
        if abs(r[j, j]) > 1e-4 + noise.max():
            continue
        weights = np.abs(np.linalg.solve(r[:j, :j], r[:j, j]))
        floor = _COLLINEAR if j < len(names) else 100 * EPSILON
        if abs(r[j, j]) > floor + noise[j] + weights @ noise[:j]:
            continue
        if j == len(names):
            raise ValueError(
                "y is an exact function of the predictors, so the errors have zero variance; "
                "check that no predictor was computed from y."
            )
        partners = [
            name for name, w in zip(names, weights, strict=False) if w > 1e-6 * weights.max()
        ]
        raise ValueError(
            f"predictors[{names[j]!r}] is collinear with {', '.join(map(repr, partners))} (and the "
            "intercept), so their effects cannot be told apart; drop one of them."
        )
