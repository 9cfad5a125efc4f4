"""The linear model by least squares, with a test and a posterior for each coefficient.

Cohen's d is here too: it is the coefficient of a column of 0 and 1, in units of σ.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from abnotes import _checks, _columns, _tails, _text
from abnotes._checks import Alternative, NanPolicy
from abnotes._numeric import EPSILON, Array, Interval
from abnotes._text import Notes
from abnotes.comparisons.means import FLAT_PRIOR, t_test
from abnotes.values._quadrature import Difference, ExplainedShare, ScaledChi
from abnotes.values.distributions import Distribution, EffectPrior, StudentT
from abnotes.values.results import Options, Posterior, Result, from_estimate, update_prior
from abnotes.values.samples import Sample

__all__ = ["LinearFit", "LinearPosterior", "cohens_d", "linear_model"]

INTERCEPT = "intercept"
_PRIORS = {
    "1/sigma": "flat on coefficients, 1/σ on the scale",
    "uniform": "flat on coefficients, uniform on σ",
}
_COLLINEAR = 1e-10  # a column is collinear if no more than this share of it is its own


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LinearPosterior(_text.Printable):
    """A linear model's posterior, as ``fit.posterior``. ``posterior[name]`` is a coefficient's.

    It assumes normal errors with one variance. Given σ, the coefficients are normal around their
    estimates, and σ² is the residual sum of squares over a χ² with ``df`` degrees of freedom.

    Attributes
    ----------
    prior
        The prior, in words.
    df
        The residual degrees of freedom, or one fewer under a uniform prior on σ.

    Examples
    --------
    >>> fit = ab.linear_model([4, 6, 5, 9, 7, 8], {"treated": [0, 0, 0, 1, 1, 1]})
    >>> [round(end, 2) for end in fit.posterior.sigma.interval()]
    [0.6, 2.87]
    """

    prior: str
    df: int
    _estimates: Mapping[str, float]
    _root: Array  # root @ root.T is the inverse of XᵀX
    _scale: float  # the square root of the residual sum of squares over df
    _odds: float  # R² / (1 − R²)
    _n: int

    def __getitem__(self, name: str) -> Posterior:
        curve = StudentT(self.df, self._estimate(name), self._scale * self._noise(name))
        return Posterior(curve, 0.0, self.prior)

    @cached_property
    def sigma(self) -> Posterior:
        """The posterior of σ, the standard deviation of the errors."""
        return Posterior(ScaledChi(self.df, self._scale, power=-1), 0.0, self.prior)

    def standardised(self, name: str) -> Posterior:
        """The posterior of a coefficient over σ. For a column of 0 and 1, that is Cohen's δ."""
        curve = standardised(self._estimate(name) / self._scale, self._noise(name), self.df)
        return Posterior(curve, 0.0, self.prior)

    @cached_property
    def eta_squared(self) -> Posterior:
        """The posterior of η², the share of the variance that the predictors account for.

        It cannot be negative, so its interval never includes zero and is no test.
        """
        if len(self._estimates) == 1:
            raise ValueError("eta_squared needs a model with at least one predictor.")
        curve = ExplainedShare(self._n, len(self._estimates) - 1, self.df, self._odds)
        return Posterior(curve, 0.0, self.prior)

    def draw(self, size: int, *, rng: Any = None) -> tuple[dict[str, Array], Array]:
        """Independent joint draws of the coefficients (by name) and of σ."""
        size, generator = _checks.counts("size", size, least=1), np.random.default_rng(rng)
        sigma = self._scale * np.sqrt(self.df / generator.chisquare(self.df, size))
        errors = sigma * (self._root @ generator.standard_normal((len(self._root), size)))
        pairs = zip(self._estimates.items(), errors, strict=True)
        return {name: estimate + error for (name, estimate), error in pairs}, sigma

    def _estimate(self, name: str) -> float:
        return float(_checks.entry(self._estimates, name, "a coefficient"))

    def _noise(self, name: str) -> float:
        """A coefficient's standard error, in units of σ."""
        return math.hypot(*self._root[list(self._estimates).index(name)])

    def _display(self) -> _text.Display:
        return "Posterior of a linear model", [("prior", self.prior)]

    def _grid(self) -> list[list[str]]:
        rows = [(str(name), self[name]) for name in self._estimates] + [("σ", self.sigma)]
        if len(self._estimates) > 1:
            rows.append(("η²", self.eta_squared))
        return [["", "mean", "95% credible interval"]] + [
            [name, *posterior._mean_and_interval()] for name, posterior in rows
        ]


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
            precision = error if error < 1 else error / 10
            estimate = _text.to_precision(result.effect, error, precision=precision)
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
    options = Options.of(0, alternative, confidence_level, nan_policy, prior=None)
    _checks.flag("robust", robust)
    _checks.choice("sigma_prior", sigma_prior, list(_PRIORS))
    uniform = sigma_prior == "uniform"
    if robust and uniform:
        raise ValueError("sigma_prior='uniform' is about one σ for all rows; leave robust out.")
    given = _columns.as_mapping("predictors", {} if predictors is None else predictors)
    if INTERCEPT in given:
        raise ValueError(f"predictors has a column named {INTERCEPT!r}; the model adds its own.")
    names, labelled = [INTERCEPT, *given], {f"predictors[{k!r}]": x for k, x in given.items()}
    columns = _columns.aligned({"y": y} | labelled)
    (outcome, *design), notes = _columns.complete_rows(columns, nan_policy)
    n, df = outcome.size, outcome.size - len(names)
    _columns.require_size("y", n, len(names) + 1 + uniform, "complete row")
    solved = _LeastSquares(outcome, design, names)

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
            options,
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


class _LeastSquares:
    """A least-squares solution, by QR on centred columns of unit length.

    Centring and scaling first means that a column's offset and units cost no precision.
    """

    def __init__(self, outcome: Array, design: list[Array], names: list[str]) -> None:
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
        sizes = np.hypot(means * math.sqrt(n), lengths) / np.where(lengths > 0, lengths, np.nan)
        noise = sizes * [_columns.resolution(column) for column in (*design, outcome)]
        for name, share in zip(names[1:], noise, strict=False):
            if not share < 1:
                raise ValueError(f"predictors[{name!r}] is constant, like the intercept; drop it.")
        if not noise[k] < 1:
            raise ValueError("y has zero variance, so there is nothing to explain.")
        columns /= lengths[:, None]

        r = linalg.qr(columns.T, mode="raw", check_finite=False)[1]
        _refuse_collinear(r, noise, names[1:])
        # inverse.T @ predictors has orthonormal rows.
        self.predictors, self.inverse = columns[:k], np.linalg.inv(r[:k, :k])
        standard = self.inverse @ r[:k, k]
        self.residuals = (columns[k] - standard @ columns[:k]) * lengths[k]

        slopes, slope_root = standard * lengths[k] / lengths[:k], self.inverse / lengths[:k, None]
        self.estimates = np.concatenate(([means[k] - means[:k] @ slopes], slopes))
        root = self.root = np.zeros((k + 1, k + 1))  # root @ root.T is the inverse of XᵀX
        root[0, 0], root[0, 1:], root[1:, 1:] = n**-0.5, -means[:k] @ slope_root, slope_root
        # The square roots of the two sums of squares.
        self.total_length = float(lengths[k])
        self.residual_length = abs(float(r[k, k])) * self.total_length

    def robust(self, names: list[str]) -> tuple[Array, Array]:
        """Each coefficient's HC2 standard error, and Bell and McCaffrey's degrees of freedom."""
        n = self.residuals.size
        basis = np.vstack([np.full(n, n**-0.5), self.inverse.T @ self.predictors])
        leverage = np.einsum("ji,ji->i", basis, basis)
        if leverage.max() > 1 - 1e-9:
            raise ValueError(
                f"robust=True cannot estimate the variance of row {leverage.argmax()}, which alone "
                "decides a coefficient; look for a group with one observation."
            )
        squares = (self.residuals / self.residual_length) ** 2
        lengths = np.hypot.reduce(self.root, axis=1)
        errors, dfs = np.empty((2, len(names)))
        for j, name in enumerate(names):
            weights = (self.root[j] / lengths[j] @ basis) ** 2 / (1 - leverage)
            if not weights @ squares > 1e-24 / n:
                raise ValueError(
                    f"robust=True finds zero variance in the rows that decide {name!r}."
                )
            errors[j] = math.sqrt(weights @ squares) * lengths[j] * self.residual_length
            overlap = (((basis * weights) @ basis.T) ** 2).sum()
            dfs[j] = 1 / (weights**2 @ (1 - 2 * leverage) + overlap)
        return errors, dfs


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
        partners = compress(names, weights > 1e-6 * weights.max())
        raise ValueError(
            f"predictors[{names[j]!r}] is collinear with {', '.join(map(repr, partners))} (and the "
            "intercept), so their effects cannot be told apart; drop one of them."
        )


def cohens_d(
    treatment: Sample,
    control: Sample | None = None,
    *,
    paired: bool = False,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
    prior: EffectPrior | None = None,
) -> Result:
    """The difference in means over the pooled standard deviation, with its noncentral-t interval.

    For one sample it is the mean over the standard deviation, and for pairs the same of their
    differences. The interval assumes normal data and, for two groups, one variance. Under the
    default prior the credible interval is the same interval, exactly. The estimate is not
    corrected for its slight upward bias in small samples.

    The arguments mean what they do in ``t_test``. The statistic and the p-value are that test's
    too, which for two groups means the pooled one (``equal_var=True``), not Welch's.

    Examples
    --------
    >>> result = ab.cohens_d(ab.Summary(50, 105, 10), ab.Summary(50, 100, 10))
    >>> round(result.effect, 3), [round(end, 3) for end in result.ci]
    (0.5, [0.101, 0.897])
    """
    test = t_test(
        treatment,
        control,
        paired=paired,
        equal_var=control is not None and not paired,
        alternative=alternative,
        confidence_level=confidence_level,
        nan_policy=nan_policy,
        prior=prior,
    )
    _columns.require_single("treatment or control", test.statistic)
    noise = math.sqrt(sum(1 / size for size in test.sizes))
    d = test.statistic * noise
    twin = standardised(d, noise, sum(size - 1 for size in test.sizes))
    error = float(twin.spread)
    posterior = partial(Posterior, twin, 0.0, FLAT_PRIOR)
    return replace(
        test,
        method="Cohen's d",
        estimand="the effect in standard deviations",
        effect=d,
        standard_error=error,
        _ci=partial(_interval, twin, test.confidence_level, alternative),
        _lift=None,
        _posterior=posterior if prior is None else partial(update_prior, prior, d, error, 0.0),
    )


def standardised(d: float, noise: float, df: float) -> Distribution:
    """The posterior of effect / σ: it is d·W + noise·Z, where W = s / σ and Z is standard normal.

    Its cdf at δ is also the chance of a t at least as large as the one seen, if δ is the truth.
    So its quantiles are the limits of the noncentral-t interval.
    """
    normal = StudentT(math.inf, 0.0, noise)
    if d == 0:
        return normal
    return Difference(ScaledChi(df, d), normal) if d > 0 else Difference(normal, ScaledChi(df, -d))


def _interval(twin: Distribution, level: float, alternative: Alternative) -> Interval:
    tail = _tails.tail(level, alternative)
    return _tails.sided(twin.ppf(tail), twin.ppf(1 - tail), alternative)
