"""False positives of each option of an event log, in 2,000 simulated experiments with no effect.

In theory a test at 5% finds 5% at most. The designs differ from those of the Error rates page.
"""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import abnotes as ab
from tests.simulated import noise

RUNS = 2000
RAMP = {"2026-05-04": [19, 1], "2026-05-08": [4, 1], "2026-05-12": [1, 1]}
DAYS = pd.date_range("2026-05-04", periods=12)


def spend(rng, payers):
    return (rng.random(payers.shape) < payers) * rng.lognormal(3, 1.3, payers.shape)


def analysed(layout, draw, metric, **options):
    """A report on fifty experiments that share a layout, each as a metric of its own."""
    outcomes = {f"y{i}": draw() for i in range(50)}
    metrics = {name: metric(name) for name in outcomes}
    return ab.analyze(pd.DataFrame(layout | outcomes), control=0, metrics=metrics, **options)


def found(report):
    return [row.pvalue < 0.05 for row in report.rows]


def ramp(rng):
    phase, arm = np.divmod(np.repeat(range(6), [1900, 100, 2400, 600, 1000, 1000]), 2)
    layout, payers = {"variant": arm, "at": DAYS[4 * phase]}, np.take([0.12, 0.04, 0.07], phase)
    return found(analysed(layout, lambda: spend(rng, payers), ab.Mean, time="at", split=RAMP))


def ramp_with_a_rich_start(rng):
    """The first users buy three times as often, and spend three times as much."""
    phase, arm = np.divmod(np.repeat(range(4), [4750, 250, 2500, 2500]), 2)
    layout, times = {"variant": arm, "at": DAYS[8 * phase]}, 3 - 2 * phase
    options = {"time": "at", "split": {"2026-05-04": [19, 1], "2026-05-12": [1, 1]}}
    return found(analysed(layout, lambda: times * spend(rng, 0.05 * times), ab.Mean, **options))


def ramp_with_a_thin_start(rng):
    """B has two users of the first two hundred, who vary far more than the later ones."""
    phase, arm = np.divmod(np.repeat(range(4), [198, 2, 300, 300]), 2)
    layout, sd = {"variant": arm, "at": DAYS[8 * phase]}, np.take([30, 1], phase)
    options = {"time": "at", "split": {"2026-05-04": [99, 1], "2026-05-12": [1, 1]}}
    return found(analysed(layout, lambda: rng.normal(100, sd), ab.Mean, **options))


def cap(rng):
    arm = np.repeat([0, 1], [4000, 1000])
    payers = np.full(arm.size, 0.08)
    capped = partial(ab.Mean, cap_quantile=0.995)
    return found(analysed({"variant": arm}, lambda: spend(rng, payers), capped))


def quantile(rng):
    """Users have from one row to hundreds, and the busy ones are slow."""
    rows = np.ceil(rng.lognormal(0.5, 1.3, 100_000)).astype(int)
    user = np.repeat(np.arange(rows.size), rows)
    ms = rng.lognormal(rng.normal(np.log(rows) / 4, 0.6)[user], 0.4)
    log = pd.DataFrame({"variant": user % 5 // 4, "user": user, "run": user // 1000, "ms": ms})
    metrics = {"ms": ab.Quantile("ms", q=0.95)}
    runs = ab.analyze(log, control=0, metrics=metrics, unit="user", by="run").by["run"]
    return [run.rows[0].outcome in ("better", "worse") for run in runs.values()]


def totals(rng, users, rate, **options):
    day, arm = np.divmod(np.arange(24), 2)
    layout = {"variant": arm, "at": DAYS[day], "users": users}
    rates = partial(ab.Rate, trials="users")
    return analysed(layout, lambda: rng.binomial(users, rate[day]), rates, time="at", **options)


def rare_daily_totals(rng):
    return found(totals(rng, np.tile([1800, 200], 12), np.full(12, 0.004), split=[9, 1]))


def monitored_ramp(rng):
    users = np.repeat([[950, 50], [800, 200], [500, 500]], 4, axis=0).ravel()
    report = totals(rng, users, np.linspace(0.08, 0.03, 12), split=RAMP)
    plan = {"planned_n": (3000, 9000), "method": "group_sequential"}
    return [ab.monitor(report, metric=metric, **plan).winner is not None for metric, _ in report]


def segments(rng):
    """One lift of 30% in eight segments, of 200 to 6,000 users, a quarter of whom get B."""
    level = np.repeat(range(8), [200, 200, 400, 400, 800, 1000, 3000, 6000])
    arm, payers = np.arange(level.size) % 4 // 3, np.linspace(0.2, 0.04, 8)[level]
    layout, growth = {"variant": arm, "level": level}, 1 + 0.3 * arm
    report = analysed(layout, lambda: growth * spend(rng, payers), ab.Mean, by="level")
    return [p < 0.05 for p in report.by["level"].pvalue.values()]


def rare_segments(rng):
    """In each of ten segments, B cuts a rate of 1% by four fifths."""
    level, arm = np.divmod(np.arange(20), 2)
    layout = {"variant": arm, "level": level, "users": 1000}
    rates = partial(ab.Rate, trials="users")
    report = analysed(layout, lambda: rng.binomial(1000, 0.01 - 0.008 * arm), rates, by="level")
    return [p < 0.05 for p in report.by["level"].pvalue.values()]


def click_rates(rng, users, **options):
    """A few users have hundreds of views, and each has a click rate of their own."""
    views = 1 + rng.poisson(3 * rng.lognormal(0, 1.5, (50, users)))
    clicks = rng.binomial(views, rng.beta(1, 9, views.shape))
    log = pd.DataFrame(np.vstack([clicks, views]).T).rename(columns=str)
    log = log.assign(variant=np.arange(users) % 2, level=np.sqrt(np.arange(users) // 40) // 1)
    metrics = {i: ab.Ratio(str(i), str(50 + i)) for i in range(50)}
    return ab.analyze(log, control=0, metrics=metrics, **options)


def small_ratio(rng):
    return found(click_rates(rng, 60))


def ratio_segments(rng):
    return [p < 0.05 for p in click_rates(rng, 2560, by="level").by["level"].pvalue.values()]


RAMPS = [ramp, ramp_with_a_rich_start, ramp_with_a_thin_start, monitored_ramp]
SEGMENTS = [segments, rare_segments, ratio_segments]


@pytest.mark.slow
@pytest.mark.parametrize(
    "option", [*RAMPS, *SEGMENTS, cap, quantile, rare_daily_totals, small_ratio]
)
def test_false_positives_stay_at_five_percent(option):
    rng, outcomes = np.random.default_rng(0), []
    while len(outcomes) < RUNS:
        outcomes += option(rng)
    assert np.mean(outcomes) < 0.05 + noise(0.05, RUNS)
