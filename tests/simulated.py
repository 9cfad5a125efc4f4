"""Simulated revenue, and Monte Carlo error, for the tests of the default verdicts."""

import numpy as np
import pandas as pd

import abnotes as ab
from abnotes.experiments.moments import Moments

MEAN = 0.05 * np.exp(1.5**2 / 2)  # of `revenue` as it comes


def revenue(rng, users, runs, *, payers=0.05, log_sd=1.5, scale=1.0):
    """A batch of arms in which a few users pay a lognormal amount. Only the payers are drawn."""
    run = np.repeat(np.arange(runs), rng.binomial(users, payers, runs))
    amounts = scale * rng.lognormal(0, log_sd, run.size)
    mean, second, third = (np.bincount(run, amounts**k, runs) / users for k in (1, 2, 3))
    variance = second - mean**2
    skewness = (third - 3 * mean * variance - mean**3) / np.maximum(variance, 1e-99) ** 1.5
    return ab.Summary(users, mean, np.sqrt(variance * users / (users - 1)), skewness)


def revenue_rows(rng, users, scale=1.0):
    return scale * rng.lognormal(0, 1.5, users) * (rng.random(users) < 0.05)


def rows(treatment, control):
    arms = np.repeat(["B", "A"], [len(treatment), len(control)])
    return pd.DataFrame({"variant": arms, "y": np.concatenate([treatment, control])})


def moments_of(y, x):
    """What an engine would return for these two columns."""
    powers = [np.array([np.ones_like(v), v, v * v, v * v * v]) for v in (y, x)]
    return Moments.about(0, 0, powers[0] @ powers[1].T)


def each(batch):
    """The experiments of a batch, one by one."""
    return map(type(batch), *np.broadcast_arrays(*vars(batch).values()))


def noise(share, runs):
    """Three Monte Carlo errors of a share."""
    return 3 * np.sqrt(share * (1 - share) / runs)
