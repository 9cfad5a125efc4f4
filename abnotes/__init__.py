"""A/B tests three ways: the classical test, the linear model and the Bayesian posterior."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from abnotes.allocation import SampleRatioResult, sample_ratio
from abnotes.best import BestResult, prob_best
from abnotes.distributions import Beta, Normal
from abnotes.effect_sizes import cohens_d
from abnotes.evidence import bayes_factor
from abnotes.linear import LinearFit, linear_model
from abnotes.linear_posterior import LinearPosterior
from abnotes.means import t_test, z_test
from abnotes.posteriors import Posterior
from abnotes.proportions import proportion_test
from abnotes.quantiles import quantile_test
from abnotes.ranks import brunner_munzel, mann_whitney
from abnotes.results import Result
from abnotes.samples import Counts, Summary
from abnotes.signed_ranks import wilcoxon
from abnotes.signs import sign_test
from abnotes.tables import TableResult, chi2_test
from abnotes.variance import AnovaResult, anova

__all__ = [
    "AnovaResult",
    "BestResult",
    "Beta",
    "Counts",
    "LinearFit",
    "LinearPosterior",
    "Normal",
    "Posterior",
    "Result",
    "SampleRatioResult",
    "Summary",
    "TableResult",
    "anova",
    "bayes_factor",
    "brunner_munzel",
    "chi2_test",
    "cohens_d",
    "linear_model",
    "mann_whitney",
    "prob_best",
    "proportion_test",
    "quantile_test",
    "sample_ratio",
    "sign_test",
    "t_test",
    "wilcoxon",
    "z_test",
]

if TYPE_CHECKING:
    from abnotes import plot as plot
else:

    def __getattr__(name: str) -> Any:
        if name == "plot":  # matplotlib loads on first use
            return import_module("abnotes.plot")
        raise AttributeError(f"module 'abnotes' has no attribute {name!r}")
