"""A/B tests three ways: the classical test, the linear model and the Bayesian posterior."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from abnotes.allocation import SampleRatioResult, sample_ratio
from abnotes.best import BestResult, prob_best
from abnotes.distributions import Beta, Normal
from abnotes.effect_sizes import cohens_d
from abnotes.evidence import bayes_factor
from abnotes.experiment.analysis import analyze
from abnotes.experiment.metrics import Mean, Rate, Ratio
from abnotes.experiment.report import Report, Row
from abnotes.linear import LinearFit, linear_model
from abnotes.linear_posterior import LinearPosterior
from abnotes.means import t_test, z_test
from abnotes.memo import save_memo
from abnotes.mixtures import NormalMixture, fit_prior
from abnotes.monitoring import MonitorResult, monitor
from abnotes.planning import Plan, minimum_detectable_effect, power, sample_size
from abnotes.posteriors import Posterior
from abnotes.proportions import proportion_test
from abnotes.quantiles import quantile_test
from abnotes.ranks import brunner_munzel, mann_whitney
from abnotes.results import Result
from abnotes.rules import Anytime, ExpectedLoss, FixedHorizon, GroupSequential, Threshold
from abnotes.samples import Counts, Summary
from abnotes.signed_ranks import wilcoxon
from abnotes.signs import sign_test
from abnotes.simulation import Runs, simulate
from abnotes.tables import TableResult, chi2_test
from abnotes.variance import AnovaResult, anova

__all__ = [
    "AnovaResult",
    "Anytime",
    "BestResult",
    "Beta",
    "Counts",
    "ExpectedLoss",
    "FixedHorizon",
    "GroupSequential",
    "LinearFit",
    "LinearPosterior",
    "Mean",
    "MonitorResult",
    "Normal",
    "NormalMixture",
    "Plan",
    "Posterior",
    "Rate",
    "Ratio",
    "Report",
    "Result",
    "Row",
    "Runs",
    "SampleRatioResult",
    "Summary",
    "TableResult",
    "Threshold",
    "analyze",
    "anova",
    "bayes_factor",
    "brunner_munzel",
    "chi2_test",
    "cohens_d",
    "fit_prior",
    "linear_model",
    "mann_whitney",
    "minimum_detectable_effect",
    "monitor",
    "power",
    "prob_best",
    "proportion_test",
    "quantile_test",
    "sample_ratio",
    "sample_size",
    "save_memo",
    "sign_test",
    "simulate",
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
