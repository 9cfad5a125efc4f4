"""One simulated shop, with three arms, for all the tests of ``analyze``."""

import numpy as np
import pandas as pd
import pytest

import abnotes as ab


@pytest.fixture
def shop():
    rng, n = np.random.default_rng(0), 1800
    arm, before, views = np.arange(n) % 3, rng.lognormal(2, 1, n), rng.poisson(9, n) + 1
    return pd.DataFrame(
        {
            "user": np.arange(n),
            "variant": np.array(["A", "B", "C"])[arm],
            "converted": (rng.random(n) < 0.2 + 0.1 * (arm == 1)).astype(int),
            "revenue": (before + rng.lognormal(2, 0.5, n)).round(2),
            "before": before.round(2),
            "clicks": rng.binomial(views, rng.beta(2, 8, n)),
            "views": views,
            "latency": (rng.gamma(9, 150, n) + 150 * (arm == 2)).round(1),
        }
    )


@pytest.fixture
def metrics():
    return {
        "conversion": ab.Rate("converted"),
        "revenue": ab.Mean("revenue", covariate="before"),
        "click rate": ab.Ratio("clicks", "views"),
        "latency": ab.Mean("latency", higher_is_better=False),
    }


@pytest.fixture
def numbers(metrics):
    """Analyse some form of the shop, and return every row's numbers."""

    def run(data, **options):
        report = ab.analyze(data, **{"control": "A", "metrics": metrics} | options)
        return [
            x
            for row in report.rows
            for x in (row.effect, row.standard_error, row.pvalue, *row.sizes)
        ]

    return run
