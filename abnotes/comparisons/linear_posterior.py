"""The exact joint posterior of a linear model, under flat priors on the coefficients."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from abnotes import _checks, _text
from abnotes._numeric import Array
from abnotes.comparisons.effect_sizes import standardised
from abnotes.values._chi import ExplainedShare, ScaledChi
from abnotes.values.distributions import StudentT
from abnotes.values.posteriors import Posterior

__all__ = ["LinearPosterior"]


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
