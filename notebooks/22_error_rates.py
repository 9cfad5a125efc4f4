# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Error rates
#
# How often are this book's tests wrong? This page runs the defaults of `abnotes` on simulated data
# whose truth we know, with two-sided tests at the 5% level and 95% confidence intervals.
#
# - **False positives** are the experiments with $p < 0.05$ when there is no effect.
# - **Power** is the share with $p < 0.05$ when there is one. Too many false positives flatter it.
# - **Coverage** is the share of intervals that hold that true effect.
#
# All three are percentages. A figure after ± is the Monte Carlo standard error, the noise that
# comes from running only so many experiments. A figure without one is a fixed case, or a sum over
# all possible counts. Sizes are written B/A, so 10/90 is 10 users in B and 90 in A.
#
# With at least 10 per group, a method should have at most 6% false positives and at least 93%
# coverage. A **‡** marks a figure that, before rounding, misses by more than two Monte Carlo
# errors. A **†** marks data outside the method's assumptions, where nothing is promised. These are
# the known misses:
#
# - Groups of under 10.
# - [Intervals for rates](#Counts), with few trials or few successes.
# - [The interval for a difference](#The-lift-and-the-difference) in heavy revenue, with few payers.
# - [Robust errors](#Linear-models), when a few rows decide the slope.
# - [The interval after leaving out crossovers](#Leaving-out-crossovers), near the most allowed.
# - [Revenue whose shape differs between the arms](#What-no-method-mends), and skew in one-sample
#   tests and linear models (all †).

# %%
from collections import defaultdict, namedtuple
from dataclasses import astuple, replace
from functools import cache, partial, reduce
from itertools import accumulate, combinations
from operator import add

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import abnotes as ab
from abnotes.book import table

plt.style.use("abnotes.book")

# %% tags=["parameters"]
batch_runs = 10_000  # where one call tests many experiments
runs = 2_000  # where it tests one; slow methods get a fraction of these
false_limit, coverage_limit = 0.06, 0.93  # past these, a figure is marked
seed = 18

# %% [markdown]
# > **Try it.** Divide both numbers of runs by ten. Most of the ± figures grow about threefold.
#
# ## The simulated data
#
# Most tables share these five kinds of data. The results begin at [Means](#Means).
#
# | Data | Control | Effect on B |
# |:--|:--|:--|
# | Normal | mean 10, sd 1 | mean up 0.4 (100/100), 1.2 (10/10), 1 (10/90) or 2 (3/27) |
# | Wide | the same, but B's sd is 3 | mean up 3 |
# | Ratings | one to five stars, 45% fives | to 80% fives |
# | Revenue | one in ten buys; log spend is standard normal | buyers up to 16% (equal arms) or 20% |
# | Rare | each is 0 or 1, with 2% ones | to 8% ones |

# %%
rng = np.random.default_rng(seed)
Population = namedtuple("Population", "draw mean sd quantile")
STARS = np.arange(1.0, 6)


def normal(mean=10.0, sd=1.0):
    def draw(rng, shape):
        return rng.normal(mean, sd, shape)

    return Population(draw, mean, sd, mean)


# %%
def ratings(chances):
    def draw(rng, shape):
        return rng.choice(STARS, shape, p=chances)

    mean = STARS @ chances
    sd = np.sqrt((STARS - mean) ** 2 @ chances)
    median = STARS[np.cumsum(chances).searchsorted(0.5)]
    return Population(draw, mean, sd, median)


# %%
def revenue(rate, spread=1.0):
    def draw(rng, shape):
        values, buys = np.zeros(shape), rng.random(shape) < rate
        values[buys] = rng.lognormal(0, spread, buys.sum())
        return values

    mean = rate * np.exp(spread**2 / 2)
    sd = np.sqrt(rate * np.exp(2 * spread**2) - mean**2)
    top = np.exp(spread * stats.norm.isf(0.05 / rate)) if spread else None
    return Population(draw, mean, sd, quantile=top)  # the 95th percentile


# %%
USUAL = np.array([0.05, 0.05, 0.15, 0.3, 0.45])
BETTER = np.array([0.01, 0.01, 0.03, 0.15, 0.8])


def shifted(shift, sd=1.0):
    """A, B without an effect, B with one, and the chance that B then wins."""
    b_wins = stats.norm.cdf(shift / np.hypot(1, sd))
    return normal(), normal(sd=sd), normal(10 + shift, sd), b_wins


def rated():
    wins = (1 + np.sign(STARS[:, None] - STARS)) / 2
    b_wins = BETTER @ wins @ USUAL
    return ratings(USUAL), ratings(USUAL), ratings(BETTER), b_wins


def buying(old, new, spread=1.0):
    populations = [revenue(rate, spread) for rate in (old, old, new)]
    return *populations, 0.5 + (new - old) / 2


# %% [markdown]
# The methods all see the same experiments.

# %%
Design = namedtuple("Design", "kind n_b n_a control same better b_wins")
listed = [
    Design("Normal", 100, 100, *shifted(0.4)),
    Design("Normal", 10, 10, *shifted(1.2)),
    Design("Normal", 10, 90, *shifted(1)),
    Design("Normal", 3, 27, *shifted(2)),
    Design("Wide", 10, 90, *shifted(3, sd=3)),
    Design("Ratings", 10, 10, *rated()),
    Design("Ratings", 10, 90, *rated()),
    Design("Revenue", 500, 500, *buying(0.1, 0.16)),
    Design("Revenue", 100, 900, *buying(0.1, 0.2)),
    Design("Rare", 100, 900, *buying(0.02, 0.08, spread=0)),
]
designs = {f"{d.kind} {d.n_b}/{d.n_a}": d for d in listed}

# %%
raw, summaries, gain, lift = {}, {}, {}, {}
for name, d in designs.items():
    raw[name], summaries[name] = [], []
    for arm, size in (d.control, d.n_a), (d.same, d.n_b), (d.better, d.n_b):
        values = arm.draw(rng, (batch_runs, size))
        raw[name].append(values[:runs].copy())
        summaries[name].append(ab.Summary.of_rows(values))
    gain[name] = d.better.mean - d.control.mean
    lift[name] = d.better.mean / d.control.mean - 1

# %% [markdown]
# ## The bookkeeping
#
# Every simulated figure is a share of runs, leaving out any that give no interval.

# %%
Rate = namedtuple("Rate", "value error", defaults=[None])


def share(events):
    events = np.asarray(events, dtype=float)
    events = events[~np.isnan(events)]
    value = events.mean()
    return Rate(value, np.sqrt(value * (1 - value) / events.size))


def holds(interval, truth):
    """1 or 0 for each interval, and NaN where there is none."""
    if interval is None:
        return np.nan
    low, high = interval[0] - 1e-9, interval[1] + 1e-9  # ties land on a limit
    return np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high))


# %%
Row = namedtuple("Row", "false power coverage lift", defaults=[None] * 3)


def measure(null, real, truth, lift=None):
    real = list(real)
    return Row(
        false=share([result.pvalue < 0.05 for result in null]),
        power=share([result.pvalue < 0.05 for result in real]),
        coverage=share([holds(result.ci, truth) for result in real]),
        lift=lift and share([holds(r.lift_ci, lift) for r in real]),
    )


# %%
def batched(test, arms, truth, lift=None):
    a, same, better = arms
    fewer = (first_runs(arm, 2 * runs) for arm in (better, a))
    return measure([test(same, a)], [test(*fewer)], truth, lift)


def looped(test, arms, truth, lift=None, runs=runs):
    a, same, better = (arm[:runs] for arm in arms)
    return measure(map(test, same, a), map(test, better, a), truth, lift)


def one_by_one(batch, runs=runs):
    fields = (f[:runs].tolist() for f in np.broadcast_arrays(*astuple(batch)))
    return list(map(type(batch), *fields))


def first_runs(batch, runs):
    fields = (f[:runs] for f in np.broadcast_arrays(*astuple(batch)))
    return type(batch)(*fields)


# %%
def generator(name):
    """A table with its own generator keeps its figures when others change."""
    return np.random.default_rng([seed, *name.encode()])


# %%
def cell(rate, outside=False, least=0, most=np.inf):
    if rate is None:
        return "–"
    slack = 2 * (rate.error or 0)
    missed = rate.value + slack < least or rate.value - slack > most
    mark = "†" if outside else "‡" if missed else ""
    error = "" if rate.error is None else f"±{100 * rate.error:.1f}"
    return f"{100 * rate.value:.1f}{error}{mark}"


# %%
def report(rows, first="Data", outside=(), interval_outside=None):
    if interval_outside is None:
        interval_outside = outside
    lines = [
        [
            name,
            cell(row.false, name in outside, most=false_limit),
            cell(row.power, name in outside),
            cell(row.coverage, name in interval_outside, least=coverage_limit),
        ]
        for name, row in rows.items()
    ]
    width = 4 if any(row.coverage for row in rows.values()) else 3
    header = [first, "False pos.", "Power", "Coverage"]
    return table(header[:width], [line[:width] for line in lines])


# %%
def unmarked(rows, *header):
    return table(
        header, [[name, *map(cell, row)] for name, row in rows.items()]
    )


# %% [markdown]
# ## Means
#
# ### Two means
#
# `t_test` is Welch's test, or [the skew-adjusted test](11_skewed_revenue.ipynb) on skewed data in
# unequal arms. `analyze` and `monitor` make the same comparison.

# %%
means = {
    name: batched(ab.t_test, summaries[name], gain[name], lift[name])
    for name in designs
}
report(means)


# %% [markdown]
# Unequal variances do no harm, and skew in unequal arms only makes the intervals cautious. An arm
# of three is too small even for normal data.
#
# ### Covariates and ratios
#
# Here `analyze` runs [CUPED and a ratio](17_ratios_and_less_noise.ipynb). The covariate correlates
# 0.7 with a normal outcome, whose mean rises by 0.25 sd. The ratio is clicks over views, and rises
# from 20% to 25%.

# %%
def layout(*sizes):
    """The run and the arm of each user, in 100 runs of so many users."""
    run, place = np.divmod(np.arange(100 * sum(sizes)), sum(sizes))
    arm = np.cumsum(sizes).searchsorted(place, "right")
    return {"run": run, "variant": arm}


def each_run(log, metric, **options):
    """One call analyses all the runs, each as a segment of its own."""
    plan = {"control": 0, "metrics": {"y": metric}, "by": "run"}
    found = ab.analyze(pd.DataFrame(log), **plan, **options).by["run"]
    return [each.rows[0] for each in found.values()]


def repeated(design, *inputs):
    calls = max(runs // 600, 1)
    return [result for _ in range(calls) for result in design(*inputs)]


# %%
def cuped(rng, effect):
    log = layout(100, 100)
    log["x"] = rng.normal(size=log["run"].size)
    log["y"] = rng.normal(10 + 0.7 * log["x"], 0.51**0.5)
    log["y"] += effect * log["variant"]
    return each_run(log, ab.Mean("y", covariate="x"))


def click_rate(rng, effect):
    log = layout(900, 100)
    rate = 0.2 + effect * log["variant"]
    log["x"] = 1 + rng.poisson(5, rate.size)
    log["y"] = rng.binomial(log["x"], rng.beta(10 * rate, 10 * (1 - rate)))
    return each_run(log, ab.Ratio("y", "x"), split=[9, 1])


# %%
frames, frame_rng = {}, generator("frames")
for name, design, effect in [
    ("CUPED 100/100", cuped, 0.25),
    ("Ratio 100/900", click_rate, 0.05),
]:
    null, real = repeated(design, frame_rng, 0), design(frame_rng, effect)
    frames[name] = measure(null, real, effect)
report(frames, "Metric")


# %% [markdown]
# ### One sample, pairs and a known σ
#
# The one-sample test compares B with A's true mean. `z_test` gets the true σ, except in the last
# row, where it has to estimate it.

# %%
def one_sample(values, null=0):
    varied = values[np.ptp(values, axis=1) > 0]  # it refuses a constant sample
    return [ab.t_test(ab.Summary.of_rows(varied), null=null)]


t_and_z = {}
for name in "Normal 10/10", "Ratings 10/10", "Revenue 100/900":
    d = designs[name]
    shape, label = (batch_runs, d.n_b), f"{d.kind.lower()} {d.n_b}"
    same, better, a = (
        arm.draw(rng, shape) for arm in (d.same, d.better, d.control)
    )
    null, real = (one_sample(b, d.control.mean) for b in (same, better))
    t_and_z[f"One sample, {label}"] = measure(null, real, d.better.mean)
    null, real = one_sample(same - a), one_sample(better - a)
    t_and_z[f"Paired, {label}"] = measure(null, real, gain[name])

# %%
for label, name, sigma in [
    ("z, normal 10/10", "Normal 10/10", (1, 1)),
    ("z, wide 10/90", "Wide 10/90", (3, 1)),
    ("z, no σ, normal 10/10", "Normal 10/10", None),
]:
    test = partial(ab.z_test, sigma=sigma)
    t_and_z[label] = batched(test, summaries[name], gain[name])
breaches = "ratings", "revenue", "no σ"
outside = [name for name in t_and_z if any(word in name for word in breaches)]
report(t_and_z, "Test", outside)


# %% [markdown]
# Skew hurts one sample much more than pairs, because the difference of two values drawn from one
# distribution is symmetric.
#
# ### Linear models
#
# `linear_model` fits a column of 0 and 1 for the arm, or a slope of 0.5 on 30 lognormal values. In
# the "fan" rows the errors' sd equals the predictor, so a few extreme rows decide the slope.

# %%
def regression(y, x, robust=False, **options):
    return ab.linear_model(y, {"x": x}, robust=robust, **options)["x"]


def on_arm(b, a, **options):
    treated = np.repeat([1, 0], [b.size, a.size])
    return regression(np.r_[b, a], treated, **options)


pooled = partial(ab.t_test, equal_var=True)  # the default fit, but in batches
robust = partial(on_arm, robust=True)
linear = {}
for name in "Normal 10/10", "Wide 10/90", "Revenue 100/900":
    linear[name] = batched(pooled, summaries[name], gain[name])
for name in "Wide 10/90", "Revenue 100/900":
    arms, truth = raw[name], gain[name]
    linear[f"{name}, robust"] = looped(robust, arms, truth, runs=runs // 5)

# %%
sized = zip(shifted(3, sd=3)[:3], (10, 90, 90), strict=True)
arms = [ab.Summary.of_rows(arm.draw(rng, (batch_runs, n))) for arm, n in sized]
linear["Wide 90/10"] = batched(pooled, arms, 3)

# %%
x = rng.lognormal(0, 0.7, (runs // 2, 30))
noise = rng.normal(size=x.shape)
for name, errors, test, many in [
    ("Slope", noise, regression, runs // 5),
    ("Fan", noise * x, regression, runs // 5),
    ("Fan, robust", noise * x, partial(regression, robust=True), runs // 2),
]:
    linear[name] = looped(test, (x, errors, errors + 0.5 * x), 0.5, runs=many)
outside = ["Wide 10/90", "Wide 90/10", "Fan"]
outside += ["Revenue 100/900", "Revenue 100/900, robust"]
report(linear, outside=outside)

# %% [markdown]
# On two arms the default fit is the pooled t-test, whose one variance comes mostly from the larger
# arm. When the smaller arm is the wider one, false positives are many times the 5% promised. When
# the larger arm is, they almost vanish. [Robust errors](07_every_test_is_linear.ipynb) allow for
# unequal spreads, but not for skew, and they miss the limit in the fan.
#
# `cohens_d` pools too, so its interval fails on the same small, wide arm.

# %%
cohen = {}
for name in "Normal 10/10", "Wide 10/90":
    d = designs[name]
    variances = d.better.sd**2, d.control.sd**2
    sd = np.average(variances, weights=(d.n_b - 1, d.n_a - 1)) ** 0.5
    a, _, better = (one_by_one(arm, runs // 8) for arm in summaries[name])
    results = map(ab.cohens_d, better, a)
    covered = share([holds(result.ci, gain[name] / sd) for result in results])
    test = batched(pooled, summaries[name], gain[name])
    cohen[name] = Row(test.false, test.power, covered)
report(cohen, outside=["Wide 10/90"])

# %% [markdown]
# ### Many arms
#
# For `anova`, the effect raises the first arm's mean by one sd. Coverage is the chance that the
# intervals of *all* the pairs hold together, among equal arms.

# %%
arms_rng, many_arms = generator("anova"), {}
for name, arms, sizes in [
    ("Normal, 3 arms of 10", [normal()] * 3, [10] * 3),
    ("Wide 10/10/80", [normal(sd=3), normal(), normal()], [10, 10, 80]),
]:
    pairs = zip(arms, sizes, strict=True)
    values = [arm.draw(arms_rng, (runs // 4, n)) for arm, n in pairs]
    many_arms[name] = [*map(ab.Summary.of_rows, values)], arms[0].sd


# %%
def anovas(groups):
    experiments = zip(*map(one_by_one, groups), strict=True)
    return [ab.anova(dict(enumerate(arms))) for arms in experiments]


def no_pair_differs(groups, results):
    """To save time, ask only about pairs that stand out on their own."""
    held = np.full(len(results), True)
    for i, j in combinations(range(len(groups)), 2):
        alone = ab.t_test(groups[i], groups[j]).pvalue
        for run in np.flatnonzero(held & (alone < 0.05 / (len(groups) - 1))):
            held[run] = results[run][i, j].pvalue >= 0.05
    return held


# %%
anova = {}
for name, ((first, *rest), effect) in many_arms.items():
    null = anovas([first, *rest])
    real = anovas([replace(first, mean=first.mean + effect), *rest])
    false, power = (share([r.pvalue < 0.05 for r in x]) for x in (null, real))
    anova[name] = Row(
        false, power, share(no_pair_differs([first, *rest], null))
    )
report(anova)


# %% [markdown]
# ## Heavy revenue
#
# Revenue can be far more skewed than above. Here 5% of users pay, and their log spend has an sd of
# 1.5. Sizes are 2,000/18,000 unless we say otherwise.

# %%
def heavy(rng, n, payers=0.05, times=1, log_sd=1.5, runs=batch_runs):
    run = np.repeat(np.arange(runs), rng.binomial(n, payers, runs))
    paid = times * rng.lognormal(0, log_sd, run.size)
    powers = paid, paid * paid, paid * paid * paid
    mean, squares, cubes = (np.bincount(run, x, runs) / n for x in powers)
    variance = squares - mean**2
    third = cubes - 3 * mean * variance - mean**3
    skewness = third / np.maximum(variance, 1e-99) ** 1.5
    return ab.Summary(n, mean, np.sqrt(variance * n / (n - 1)), skewness)


# %% [markdown]
# ### The targets
#
# On such data the defaults have targets of their own. We halve B's amounts to measure power, and
# double them to measure coverage. "Totals" hides the skewness from `analyze`, which then takes the
# larger of the Welch and pooled p-values.

# %%
heavy_rng = generator("targets")
large = heavy(heavy_rng, 18_000)
small, halved, doubled = (heavy(heavy_rng, 2_000, times=t) for t in (1, 0.5, 2))
welch_test = partial(ab.t_test, equal_var=False)


def rejects(b, a, test=ab.t_test):
    return share(test(b, a).pvalue < 0.05)


# %%
def totals_pvalue(b, a):
    return np.maximum(welch_test(b, a).pvalue, pooled(b, a).pvalue)


# %% [markdown]
# `prob_best` errs if it gives the large arm over 95%. `anova` has six arms of 1,000, and the
# `Ratio` is revenue per visit.

# %%
def per_visit(rng):
    log = layout(18_000, 2_000)
    log["x"] = rng.geometric(0.4, log["run"].size)
    pays = rng.random(log["x"].size) < 0.02 * log["x"]
    log["y"] = np.zeros(pays.size)
    log["y"][pays] = rng.lognormal(0, 1.5, pays.sum())
    return each_run(log, ab.Ratio("y", "x"), split=[9, 1])


pairs = zip(*(one_by_one(x, runs // 2) for x in (large, small)), strict=True)
large_is_best = [ab.prob_best({"A": a, "B": b})["A"] for a, b in pairs]
six_arms = anovas([heavy(heavy_rng, 1_000, runs=runs // 5) for _ in range(6)])
ratios = repeated(per_visit, heavy_rng)

# %%
lift_ci = ab.t_test(*(first_runs(x, runs) for x in (doubled, large))).lift_ci
targets = {
    "`t_test` and `analyze`, false": (rejects(small, large), "≤ 5.5"),
    "`t_test` and `analyze`, power": (rejects(halved, large), "≥ 62"),
    "`prob_best`, false": (share(np.greater(large_is_best, 0.95)), "≤ 6.5"),
    "`anova`, false": (share([r.pvalue < 0.05 for r in six_arms]), "≤ 6"),
    "`Ratio`, false": (share([r.pvalue < 0.05 for r in ratios]), "≤ 7"),
    "Lift, coverage": (share(holds(lift_ci, 1)), "≥ 94"),
    "Totals, false": (share(totals_pvalue(small, large) < 0.05), "≤ 5.5"),
    "Totals, power": (share(totals_pvalue(halved, large) < 0.05), "–"),
}

# %% tags=["hide-input"]
# List the figures beside their targets.
lines = [[name, cell(rate), goal] for name, (rate, goal) in targets.items()]
table(["Method", "Measured", "Target"], lines)

# %% [markdown]
# Every target is met. Totals lose about a third of the power, so give each `Summary` its
# `skewness`.
#
# ### Other splits
#
# We divide 20,000 users ever less evenly. The first two columns are false positives, and the last
# is the default's power when B's amounts double.

# %%
split_rng, splits = generator("splits"), {}
for percent in 50, 30, 10, 5, 1:
    draw = partial(heavy, split_rng, runs=batch_runs // 2)
    n_b = 200 * percent
    a, same, better = draw(20_000 - n_b), draw(n_b), draw(n_b, times=2)
    false = rejects(same, a, welch_test), rejects(same, a)
    splits[f"{percent}/{100 - percent}"] = *false, rejects(better, a)
unmarked(splits, "Split", "Welch", "Default", "Power")

# %% [markdown]
# A lopsided split gives Welch's test too many false positives, and the default less power.
#
# ### The lift and the difference
#
# This is the coverage of both intervals, when B's amounts change or its number of payers does.

# %%
cover_rng, covered = generator("coverage"), {}
usual_spend = 0.05 * np.exp(1.5**2 / 2)
changes = {
    "Amounts × 2": (2_000, 18_000, 0.05, 2),
    "Amounts × ½": (2_000, 18_000, 0.05, 0.5),
    "Payers × 2": (2_000, 18_000, 0.1, 1),
    "Payers × ½": (2_000, 18_000, 0.025, 1),
    "Amounts × 2, 200/19,800": (200, 19_800, 0.05, 2),
    "Amounts × 2, 1,000/1,000": (1_000, 1_000, 0.05, 2),
    "Amounts × 2, 10,000/10,000": (10_000, 10_000, 0.05, 2),
}

# %%
for name, (n_b, n_a, payers, times) in changes.items():
    draw = partial(heavy, cover_rng, runs=runs)
    result = ab.t_test(draw(n_b, payers, times), draw(n_a))
    rise = payers / 0.05 * times - 1
    held = holds(result.lift_ci, rise), holds(result.ci, rise * usual_spend)
    covered[name] = [*map(share, held)]
marked = partial(cell, least=coverage_limit)
lines = [[name, *map(marked, row)] for name, row in covered.items()]
table(["Change", "Lift", "Difference"], lines)

# %% [markdown]
# The interval for the difference misses with 50 payers in each of two equal arms, and holds
# with 500. The lift's interval holds in every row, so prefer it, though it too fails in the next
# case.
#
# ### What no method mends
#
# Now B has fewer payers, who spend so much more that the means are equal. Both tests give too many
# false positives, because [most samples lack B's large orders](11_skewed_revenue.ipynb).

# %%
shape_rng, shapes = generator("shapes"), {}
a = heavy(shape_rng, 18_000)
for payers in 0.025, 0.01, 0.005:
    b = heavy(shape_rng, 2_000, payers, times=0.05 / payers)
    shapes[f"{payers:.1%}"] = rejects(b, a, welch_test), rejects(b, a)
lines = [[k, *(cell(r, outside=True) for r in v)] for k, v in shapes.items()]
table(["B's payers", "Welch", "Default"], lines)


# %% [markdown]
# ## Counts
#
# ### One rate, and the sign test
#
# Each row gives the trials, the null rate and the rate with an effect. `sign_test` is the same
# binomial test, so the rows that start from 50% are its error rates too.

# %%
def outcomes(n, *rates):
    """Every count that these rates give any real chance, and those chances."""
    k = np.arange(n + 1)
    mass = stats.binom.pmf(k, n, np.array(rates)[:, None])
    likely = mass.max(axis=0) > 1e-9
    return k[likely], *mass[:, likely]


def change(old, new):
    return f"{100 * old:g}% to {100 * new:g}%"


# %%
one_rate_cases = [
    (5, 0.5, 0.9),
    (10, 0.5, 0.9),
    (100, 0.5, 0.65),
    (100, 0.02, 0.08),
    (1000, 0.002, 0.008),
]
one_rate = {}
for n, old, new in one_rate_cases:
    k, null, real = outcomes(n, old, new)
    result = ab.proportion_test(ab.Counts(k, n), null=old)
    found, covers = result.pvalue < 0.05, holds(result.ci, new)
    sums = null @ found, real @ found, real @ covers
    one_rate[f"n = {n:,}: {change(old, new)}"] = Row(*map(Rate, sums))
report(one_rate, "Trials")

# %% [markdown]
# The interval is Wilson's, whose coverage jumps as the true rate moves (Figure 1).

# %%
grid = np.geomspace(0.0005, 0.5, 6000)  # of true rates
wilson = {}
for n in 10, 100:
    k = np.arange(n + 1)
    covers = holds(ab.proportion_test(ab.Counts(k, n)).ci, grid[:, None])
    wilson[n] = (stats.binom.pmf(k, n, grid[:, None]) * covers).sum(axis=1)
deepest = min(curve.min() for curve in wilson.values())

# %% tags=["hide-input"] alt="Two jagged curves of coverage against the true rate, for 10 and for 100 trials. Both swing around 95%, less widely for 100 trials. Each has one deep dip close to a rate of zero."
# Draw the coverage against the true rate.
fig, axes = plt.subplots(2, 1, figsize=(6.4, 4.8), sharex=True, sharey=True)
limit = 100 * coverage_limit
for ax, (n, curve) in zip(axes, wilson.items(), strict=True):
    ax.plot(100 * grid, 100 * curve, color=ab.plot.CLASSICAL, lw=1.2)
    for level, style in (95, "-"), (limit, ":"):
        ax.axhline(level, color="0.4", lw=0.8, ls=style)
    ax.set(title=f"{n} trials", ylabel="coverage (%)")
    ax.set_yticks(sorted({85, 90, round(limit), 95, 100}))
axes[1].set(xscale="log", xlabel="true rate (%, log scale)")
axes[1].set_xticks([0.1, 1, 10, 50], ["0.1", "1", "10", "50"])
plt.show()


# %% [markdown]
# **Figure 1.** Wilson's interval covers about 95% on average, but dips well below that when less
# than one success is expected.

# %% [markdown]
# The deepest dip is to 83%<!-- deepest:.0% -->, and more trials only move it to a lower rate. With
# a handful of successes, decide by [the exact p-value](03_chi2_test.ipynb).
#
# ### Two rates, and tables
#
# Each row of `proportion_test` gives the sizes, A's rate and B's rate with an effect.

# %%
def sum_over_counts(n_b, n_a, old, new):
    k_b, same, better = outcomes(n_b, old, new)
    k_a, control = outcomes(n_a, old)
    k_b, k_a = np.meshgrid(k_b, k_a, indexing="ij")
    result = ab.proportion_test(ab.Counts(k_b, n_b), ab.Counts(k_a, n_a))
    found = result.pvalue < 0.05
    lift_held = holds(result.lift_ci, new / old - 1)
    has_lift = better @ ~np.isnan(lift_held) @ control
    return Row(
        false=Rate(same @ found @ control),
        power=Rate(better @ found @ control),
        coverage=Rate(better @ holds(result.ci, new - old) @ control),
        lift=Rate(better @ np.nan_to_num(lift_held) @ control / has_lift),
    )


# %%
two_rate_cases = [
    (5, 5, 0.2, 0.8),
    (10, 10, 0.2, 0.8),
    (10, 90, 0.3, 0.7),
    (100, 100, 0.3, 0.5),
    (100, 900, 0.02, 0.08),
    (1000, 9000, 0.01, 0.02),
    (2000, 2000, 0.002, 0.008),
]
two_rates = {}
for n_b, n_a, old, new in two_rate_cases:
    name = f"n = {n_b}/{n_a}: {change(old, new)}"
    two_rates[name] = sum_over_counts(n_b, n_a, old, new)
report(two_rates, "Sizes")


# %% [markdown]
# The rows well under 5% are those where Fisher's test takes over. The intervals have dips like
# Wilson's when an arm expects fewer than about three successes, or failures.
#
# Next come `chi2_test`, where the effect raises the first of three rates, and `sample_ratio`, where
# it changes B's share of the users.

# %%
def chi2_rejects(sizes, rates):
    draws = rng.binomial(sizes, rates, (runs // 4, len(sizes)))
    if len(set(sizes)) == 1:
        draws.sort()  # the order of equal arms does not matter
    distinct, position = np.unique(draws, axis=0, return_inverse=True)
    found = [
        0 < k.sum() < sum(sizes)
        and ab.chi2_test(np.c_[k, sizes - k]).pvalue < 0.05
        for k in distinct
    ]
    return share(np.take(found, position.ravel()))


# %%
counts = {}
for sizes, old, new in [
    ([10, 10, 10], 0.2, 0.7),
    ([100, 100, 100], 0.02, 0.1),
    ([100, 100, 800], 0.3, 0.45),
]:
    counts[f"χ², {'/'.join(map(str, sizes))}: {change(old, new)}"] = Row(
        false=chi2_rejects(sizes, [old, old, old]),
        power=chi2_rejects(sizes, [new, old, old]),
    )

# %%
for n, planned, true in [
    (21, 0.5, 0.25),
    (100, 0.1, 0.03),
    (10_000, 0.5, 0.485),
    (10_000, 0.1, 0.09),
]:
    k, null, real = outcomes(n, planned, true)
    plan = [planned, 1 - planned]
    p = np.array([ab.sample_ratio([i, n - i], plan).pvalue for i in k.tolist()])
    name = f"Split of {n:,}: {change(planned, true)}"
    counts[name] = Row(Rate(null @ (p < 0.05)), Rate(real @ (p < 0.05)))
report(counts, "Design")

# %% [markdown]
# ## The best arm
#
# `prob_best` promises no error rate, but people do name a winner once an arm passes 95%. A false
# positive is then any winner among equal arms. The effect adds one sd to the first arm's mean, or
# triples its rate.

# %%
best_rng = generator("best")


def normal_arms(sizes, sds, effect):
    centres = [sds[0] if effect else 0] + [0] * (len(sizes) - 1)
    return map(best_rng.normal, centres, sds, sizes)


def conversions(sizes, rate, effect):
    rates = [3 * rate if effect else rate] + [rate] * (len(sizes) - 1)
    return map(ab.Counts, best_rng.binomial(sizes, rates), sizes)


def winners(experiment, effect):
    """True where an arm wins, with a row for each run."""
    tries = (dict(enumerate(experiment(effect))) for _ in range(runs // 5))
    return np.array([[*ab.prob_best(arms).values()] for arms in tries]) > 0.95


# %%
best = {}
for name, experiment in {
    "Normal 10/10": partial(normal_arms, (10, 10), (1, 1)),
    "2% at 100/100/800": partial(conversions, (100, 100, 800), 0.02),
}.items():
    null, real = (winners(experiment, effect) for effect in (False, True))
    best[name] = share(null.any(axis=1)), share(real[:, 0])
unmarked(best, "Data", "False pos.", "Power")

# %% [markdown]
# With two arms the rule is two one-sided tests at 5% each, so it names a false winner about one
# time in ten. That [rises quickly with more looks](05_stopping_early.ipynb).
#
# ## Ranks and quantiles
#
# The p-value of `mann_whitney` assumes that without an effect the two distributions are identical,
# which the wide row breaks. Its interval, for the chance that B beats A, needs no such assumption.

# %%
ranked = "Normal 10/10", "Wide 10/90", "Ratings 10/90", "Revenue 500/500"
u_test = {}
for name in ranked:
    truth = designs[name].b_wins
    u_test[name] = looped(ab.mann_whitney, raw[name], truth, runs=runs // 5)
report(u_test, outside=["Wide 10/90"], interval_outside=[])


# %% [markdown]
# `brunner_munzel` [allows unequal spreads](04_u_test.ipynb), but needs about ten values per arm.

# %%
def bm_rejects(b, a):
    try:
        return ab.brunner_munzel(b, a).pvalue < 0.05
    except ValueError:  # it refuses samples that do not overlap
        return ab.mann_whitney(b, a).pvalue < 0.05


brunner = {}
for name in *ranked, "Normal 3/27":
    a, same, better = (arm[: runs // 2] for arm in raw[name])
    power = share([*map(bm_rejects, better[: runs // 5], a)])
    if name == "Normal 10/10":  # close to the limit, so run more
        same, a = normal().draw(rng, (2, batch_runs // 2, 10))
    brunner[name] = Row(share([*map(bm_rejects, same, a)]), power)
report(brunner, outside=["Normal 3/27"])


# %% [markdown]
# `wilcoxon` assumes symmetric differences. The normal ones have an sd of 1, and rise by 0.8. The
# skewed ones are exponential with a median of zero, and rise by 0.3.

# %%
def signed_ranks(null, real, truth):
    return measure(map(ab.wilcoxon, null), map(ab.wilcoxon, real), truth)


noise = rng.normal(size=(runs // 4, 10))
truth = stats.norm.cdf(0.8 * 2**0.5)  # that two differences sum to over 0
signed = {"Normal 10": signed_ranks(noise, noise + 0.8, truth)}

noise = rng.exponential(size=(runs // 8, 100)) - np.log(2)
truth = stats.gamma.sf(2 * (np.log(2) - 0.3), 2)
signed["Skewed 100"] = signed_ranks(noise, noise + 0.3, truth)
report(signed, "Pairs", outside=["Skewed 100"], interval_outside=[])

# %% [markdown]
# `quantile_test` compares medians here, or 95th percentiles of revenue. It is cautious, most of all
# with ties, and pays for that in power.

# %%
quantiles = {}
for name in ranked:
    d = designs[name]
    test = partial(ab.quantile_test, q=0.95 if d.kind == "Revenue" else 0.5)
    rise = d.better.quantile - d.control.quantile
    relative = rise / d.control.quantile
    quantiles[name] = looped(test, raw[name], rise, relative, runs // 8)
report(quantiles)

# %% [markdown]
# ## Intervals for the lift
#
# For each kind of lift, this is the lowest coverage among the designs above, heavy revenue aside.

# %%
lifts = {"Mean": means, "Rate": two_rates, "Quantile": quantiles}
lines = []
for kind, rows in lifts.items():
    lowest, name = min((row.lift, name) for name, row in rows.items())
    lines.append([kind, name, marked(lowest)])
table(["Lift in", "Design", "Coverage"], lines)

# %% [markdown]
# ## The decision rule
#
# Here we count [the verdicts of `analyze`](20_your_own_experiment.ipynb), to ship or to keep the
# control. Keeping needs harm that survives a correction for the number of guardrails. Other runs
# are inconclusive.

# %%
rule_rng = generator("rule")


def verdicts(n, *arms, margin=None):
    """The shares that ship and that keep the control, which is the first arm."""
    names = [f"metric {i}" for i in range(len(arms[0]))]
    metrics = {name: ab.Rate(name, margin=margin) for name in names}
    metrics[names[0]], said = ab.Rate(names[0]), []
    for _ in range(runs // (5 if len(names) < 3 else 10)):
        totals = {
            arm: {m: ab.Counts(k, n) for m, k in zip(names, ks, strict=True)}
            for arm, ks in enumerate(rule_rng.binomial(n, arms).tolist())
        }
        said.append(ab.analyze(totals, control=0, metrics=metrics).verdict)
    return [share(np.array(said) == verdict) for verdict in ("ship", "keep")]


# %% [markdown]
# In the "harm" rows, conversion rises from 10% to 12% while retention falls from 40% to 38.6%, a
# relative harm of 3.5%. In the others, conversion rises to 11% ("gain") or stays as it is (A/A).
# "+ 10" adds ten unchanged guardrails.

# %%
usual, harmful, quiet = [0.1, 0.4], [0.12, 0.386], [0.3]
rule = {
    "Harm": verdicts(20_000, usual, harmful),
    "Harm + 10": verdicts(20_000, usual + 10 * quiet, harmful + 10 * quiet),
    "Harm, margin 3.5%": verdicts(20_000, usual, harmful, margin=0.035),
    "Harm, margin 10%": verdicts(20_000, usual, harmful, margin=0.1),
    "Gain": verdicts(15_000, [0.1], [0.11]),
    "Gain + 11": verdicts(15_000, [0.1] + 11 * quiet, [0.11] + 11 * quiet),
    "A/A": verdicts(15_000, [0.1], [0.1]),
    "A/A + 11": verdicts(15_000, *2 * [[0.1] + 11 * quiet]),
    "A/A, 4 arms": verdicts(15_000, *4 * [[0.1]]),
}
ships = {name: ship.value for name, (ship, _) in rule.items()}
unmarked(rule, "Truth", "Ship", "Keep")

# %% [markdown]
# The harmful arm ships in 21%<!-- ships['Harm']:.0% --> of runs, because the test of retention
# misses the harm that often. A margin reverses the burden of proof: a harm equal to it ships about
# one time in 40.
#
# Eleven unchanged guardrails without margins cut a real gain's launches from
# 80%<!-- ships['Gain']:.0% --> to 64%<!-- ships['Gain + 11']:.0% -->. With no effect, about 2.5% of
# experiments ship, or fewer.
#
# ### Omitted values
#
# Two arms of 20,000 have the same spend, but the lowest 1,488 values are blank, in B or in both.
# Omitting only B's fakes a gain. Each row is one simulated log. Where spend is a guardrail, the
# primary metric really is higher in B.

# %%
blank_rng, variant = generator("blanks"), np.repeat(["A", "B"], 20_000)


def with_blanks(arms):
    spend = blank_rng.exponential(size=(2, 20_000))
    for arm in arms:
        spend[arm, np.argpartition(spend[arm], 1_488)[:1_488]] = np.nan
    gain = blank_rng.normal(0.1 * (variant == "B"))  # a real gain
    return pd.DataFrame(
        {"variant": variant, "spend": spend.ravel(), "gain": gain}
    )


# %%
omitted, lines = {}, []
for name, arms, columns, policy in [
    ("B's, primary", [1], ["spend"], "omit"),
    ("B's, guardrail", [1], ["gain", "spend"], "omit"),
    ("B's, as zero", [1], ["spend"], "zero"),
    ("Both arms'", [0, 1], ["spend"], "omit"),
]:
    metrics = {c: ab.Mean(c, nan_policy=policy) for c in columns}
    said = ab.analyze(with_blanks(arms), control="A", metrics=metrics)
    warns = "yes" if "omitted" in said.decision else "no"
    omitted[name] = said
    lines.append([name, said.verdict, warns])
table(["Blanks", "Verdict", "Warns"], lines)

# %% [markdown]
# ## Monitors
#
# ### False winners
#
# Each experiment has ten looks. A false positive is a winner at any look, and coverage needs all
# ten intervals to hold. "Heavy" is the heavy revenue above, with doubled amounts as its effect.

# %%
look_rng = generator("looks")


def batch_of(arm, n):
    return ab.Summary.of_rows(arm.draw(look_rng, (batch_runs, n)))


def conversions_at(rate, n):
    return ab.Counts(look_rng.binomial(n, rate, batch_runs), n)


def heavy_times(times, n):
    return heavy(look_rng, n, times=times)


# %%
watched = {}
for kind, plan, block, (old, same, new), effect in [
    ("Normal", (100, 100), batch_of, shifted(0.4)[:3], 0.4),
    ("Wide", (20, 180), batch_of, shifted(2, sd=3)[:3], 2),
    ("Ratings", (20, 180), batch_of, rated()[:3], STARS @ (BETTER - USUAL)),
    ("Rare", (100, 900), conversions_at, (0.02, 0.02, 0.08), 0.06),
    ("Heavy", (2000, 18_000), heavy_times, (1, 1, 2), usual_spend),
]:
    sizes = (old, plan[1] // 10), (same, plan[0] // 10), (new, plan[0] // 10)
    arms = [[*accumulate(block(*size) for _ in range(10))] for size in sizes]
    test = ab.proportion_test if kind == "Rare" else ab.t_test
    watched[f"{kind} {plan[0]}/{plan[1]}"] = test, plan, effect, *arms


# %% [markdown]
# Each look is an ordinary test, at a level that depends only on the sizes. So we ask `monitor` for
# those levels once, and test all the runs together.

# %%
def looks_at(method, name, b, runs):
    """The single test at each look that has a say, for all the runs at once."""
    test, plan, _, a, *_ = watched[name]
    one_run = ([one_by_one(look, 1)[0] for look in arm] for arm in (b, a))
    bounds = ab.monitor(*one_run, planned_n=plan, method=method).bound
    for look in np.flatnonzero(np.isfinite(bounds)):
        level = 1 - 2 * stats.norm.sf(bounds[look])
        arms = (first_runs(arm[look], runs) for arm in (b, a))
        yield test(*arms, confidence_level=level)


# %%
def any_winner(results):
    return np.any([r.pvalue < 1 - r.confidence_level for r in results], axis=0)


monitors = {"anytime": {}, "group_sequential": {}}
for method, rows in monitors.items():
    for name, (_, _, effect, _, same, better) in watched.items():
        watch = partial(looks_at, method, name)
        false = any_winner(watch(same, batch_runs))
        found = any_winner(watch(better, runs))
        held = [holds(r.ci, effect) for r in watch(better, runs // 8)]
        rows[name] = Row(*map(share, (false, found, np.all(held, axis=0))))

# %% [markdown]
# The default, [anytime-valid monitor](15_peeking_safely.ipynb) keeps some of its 5% for looks
# beyond the plan.

# %%
report(monitors["anytime"])

# %% [markdown]
# The group-sequential monitor spends it all by the last look, and has more power.

# %%
sequential = monitors["group_sequential"]
most_false = max(row.false.value for row in sequential.values())
report(sequential)


# %% [markdown]
# With a small, wide arm it overshoots 5% a little, at 5.7%<!-- most_false:.1% -->.
#
# With a single look it should find the same winners as `proportion_test`, and it does, even at
# 1,000/19,000 with 0.1% converting in A. The table counts winners and disagreements.

# %%
@cache
def both_find(k_b, k_a):
    arms = ab.Counts(k_b, 1_000), ab.Counts(k_a, 19_000)
    look = ab.monitor(
        *arms, planned_n=(1_000, 19_000), method="group_sequential"
    )
    return ab.proportion_test(*arms).pvalue < 0.05, look.winner is not None


once_rng, one_look = generator("one look"), {}
for rate in 0.001, 0.004:
    draws = once_rng.binomial([1_000, 19_000], [rate, 0.001], (runs, 2))
    single, monitored = np.transpose([both_find(*k) for k in draws.tolist()])
    found = single, monitored, single != monitored
    one_look[f"{rate:.1%}"] = [*map(share, found)]
unmarked(one_look, "B's rate", "Test", "Monitor", "Differ")

# %% [markdown]
# ### Looks that cannot be trusted
#
# A monitor should name no winner on faulty data. In an undeclared ramp, B's share jumps from 10% to
# 50% while both rates drift upwards, so B seems to win. In two fixed cases, B has lost users, or a
# mean moves further than its new users allow. A sound split should raise an alarm in at most 0.1%
# of experiments.

# %%
trust_rng = generator("trust")
daily, drift = 20_000, np.linspace(0.04, 0.06, 14)


def fortnight(method, n_b):
    arms = (
        ab.Counts(trust_rng.binomial(n, drift), n) for n in (n_b, daily - n_b)
    )
    return ab.monitor(
        *arms, planned_n=7 * daily, method=method, cumulative=False
    )


ramps = trust_rng.binomial(daily, np.repeat([0.1, 0.5], 7), (runs // 50, 14))

# %%
sound = trust_rng.binomial(daily, 0.5, (2 * batch_runs, 14))
so_far = daily * np.arange(1, 15)
split_z = (2 * sound.cumsum(axis=1) - so_far) / np.sqrt(so_far)
suspect = (abs(split_z) >= 3.2).any(axis=1)  # no other run can raise an alarm

# %%
fixed = {
    "Lost users": ([ab.Counts(5_000, 45_000)], [ab.Counts(5_000, 50_000)]),
    "Impossible look": (
        [ab.Summary(1_000, 10, 1), ab.Summary(1_010, 10.5, 1)],
        [ab.Summary(1_000, 10, 1), ab.Summary(1_010, 10, 1)],
    ),
}

# %%
trust = defaultdict(list)
for method in monitors:
    for name, arms in fixed.items():
        result = ab.monitor(*arms, planned_n=50_000, method=method)
        trust[f"{name}, winner"].append(Rate(result.winner is not None))
    ramped = [fortnight(method, n_b) for n_b in ramps]
    trust["Ramp, winner"].append(share([r.winner is not None for r in ramped]))
    trust["Ramp, alarm"].append(
        share([r.mismatch_at is not None for r in ramped])
    )
    alarm = suspect.copy()
    alarm[suspect] = [
        fortnight(method, n).mismatch_at is not None for n in sound[suspect]
    ]
    trust["Sound, alarm"].append(share(alarm))

# %% tags=["hide-input"]
# List the shares, with a second decimal for the rare alarms.
lines = [[name, *map(cell, row)] for name, row in trust.items()]
lines[-1][1:] = (
    f"{100 * v:.2f}±{100 * e:.2f}" for v, e in trust["Sound, alarm"]
)
table(["Case", "Anytime", "Sequential"], lines)

# %% [markdown]
# Neither monitor names a winner on the faulty data, and both keep false alarms within 0.1%.
#
# ## Event logs
#
# These rows run [`analyze`](20_your_own_experiment.ipynb) on simulated logs, each with one of its
# options. Revenue is the heavy revenue above.
#
# - **Ramp.** B gets a tenth of 2,000 users, and then half of 2,000 more, who pay twice as often.
#   The effect doubles B's amounts.
# - **Cap.** Revenue is capped at the 99.9th percentile of many runs together. The effect triples
#   B's amounts.
# - **90th percentile.** Each user has five similar load times. The effect makes them 35% longer.
# - **Daily totals.** Each arm has a row for each of 14 days, with 500 users. The effect raises
#   conversion from 5% to 6%.
# - **Segments.** We test whether the lift differs between segments of 500/500 users, of whom 3% to
#   9% pay. The lift is 20% everywhere, and the effect makes it 380% in half of them.
# - **Monitored ramp.** The group-sequential monitor watches a declared ramp for 14 days, while
#   conversion drifts from 4% to about 6%. The effect is a lift of 20%.

# %%
log_rng = generator("logs")
RAMP = {"2026-05-04": [9, 1], "2026-05-11": [1, 1]}


def spend(payers, scale=1):
    buys = log_rng.random(payers.shape) < payers
    return scale * buys * log_rng.lognormal(0, 1.5, payers.shape)


def significant(pvalues):
    return [p is not None and p < 0.05 for p in pvalues]


def runs_found(log, metric, **options):
    return significant(row.pvalue for row in each_run(log, metric, **options))


# %%
def ramp(effect):
    log = layout(1800, 200, 1000, 1000)
    late, new = np.divmod(log["variant"], 2)
    log |= {"variant": new, "at": pd.to_datetime(list(RAMP))[late]}
    log["y"] = spend(0.05 * (1 + late), 1 + effect * new)
    return runs_found(log, ab.Mean("y"), time="at", split=RAMP)


def capped(effect):
    log = layout(3600, 400)
    log["y"] = spend(np.full(400_000, 0.05), 1 + 2 * effect * log["variant"])
    return runs_found(log, ab.Mean("y", cap_quantile=0.999))


# %%
def quantile(effect):
    log = {name: x.repeat(5) for name, x in layout(400, 200).items()}
    log["user"] = np.arange(300_000) // 5
    own = log_rng.normal(size=60_000).repeat(5) + 0.3 * effect * log["variant"]
    log["y"] = log_rng.lognormal(own, 0.5)
    return runs_found(log, ab.Quantile("y", q=0.9), unit="user")


def daily_totals(effect):
    log = layout(14, 14) | {"users": 500}
    log["y"] = log_rng.binomial(500, 0.05 + 0.01 * effect * log["variant"])
    return runs_found(log, ab.Rate("y", trials="users"))


# %%
def segments(effect, levels):
    level, new = np.divmod(np.arange(1000 * levels) // 500, 2)
    scale = np.where(new, 1.2 * 4 ** (effect * (level % 2)), 1)
    payers = np.linspace(0.03, 0.09, levels)[level]
    ys = {f"y{i}": spend(payers, scale) for i in range(40)}
    log = pd.DataFrame({"variant": new, "level": level, **ys})
    metrics = {y: ab.Mean(y) for y in ys}
    found = ab.analyze(log, control=0, metrics=metrics, by="level")
    return significant(found.by["level"].pvalue.values())


# %%
def monitored(effect):
    day, new = np.divmod(np.arange(28), 2)
    users = np.where(day < 7, 1800 - 1600 * new, 1000)
    rate = (0.04 + day / 700) * (1 + 0.2 * effect * new)
    ys = {f"y{i}": log_rng.binomial(users, rate) for i in range(40)}
    at = pd.date_range("2026-05-04", periods=14)[day]
    log = pd.DataFrame({"variant": new, "at": at, "users": users, **ys})
    metrics = {y: ab.Rate(y, trials="users") for y in ys}
    found = ab.analyze(log, control=0, metrics=metrics, time="at", split=RAMP)
    plan = {"planned_n": (8400, 19_600), "method": "group_sequential"}
    return [ab.monitor(found, metric=y, **plan).winner is not None for y in ys]


# %%
options = {
    "Ramp, revenue": ramp,
    "Cap, revenue 400/3,600": capped,
    "90th percentile 200/400": quantile,
    "Daily totals": daily_totals,
    "4 segments, revenue": partial(segments, levels=4),
    "20 segments, revenue": partial(segments, levels=20),
    "Monitored ramp": monitored,
}
logs = {}
for name, design in options.items():
    null = [design(0) for _ in range(max(runs // 1000, 1))]
    logs[name] = Row(share(null), share(design(1)))
report(logs, "Option")

# %% [markdown]
# No option is above 5% by more than Monte Carlo error. So few runs could hide even a doubled rate,
# which is why the package's slower tests try each option 2,000 times, on other designs.
#
# ### Leaving out crossovers
#
# A **crossover** is a user seen in both arms, and `crossovers="omit"` drops them. Our 200,000 users
# make 1, 10 or 100 visits and spend in proportion, and any visit may be assigned afresh. We test
# those who stay, with a lift of 10% as the effect. Each row gives the crossovers as a share of the
# smaller arm, and the split. In the last row only B's users cross, as when a page fails to load
# and the old one is shown.

# %%
VISITS, MIX = np.array([1, 10, 100]), np.array([0.9, 0.09, 0.01])


def stayers(size, others, chance, scale=1):
    stay = np.exp(-chance * VISITS * others / (size + others))
    drawn = log_rng.multinomial(size, [*MIX * stay, 0], batch_runs)
    kinds = zip(drawn.T, scale * VISITS, strict=False)
    return reduce(add, (ab.Summary(n, x, 0, skewness=0) for n, x in kinds))


crossed = {}
for b, a, part in [
    (20_000, 180_000, 0.001),
    (20_000, 180_000, 0.02),
    (100_000, 100_000, 0.005),
    (100_000, 100_000, 0.015),
    (100_000, 100_000, 0.05),
]:
    chance = part * (a + b) / (2 * a * (MIX @ VISITS))
    arms = stayers(a, b, chance), *(stayers(b, a, chance, s) for s in (1, 1.1))
    name = f"{part:.1%} at {100 * b // (a + b)}/{100 * a // (a + b)}"
    crossed[name] = batched(ab.t_test, arms, 0.1 * (MIX @ VISITS))
new = (stayers(100_000, 100_000, 0.01 / (MIX @ VISITS), s) for s in (1, 1.1))
arms = stayers(100_000, 100_000, 0), *new
crossed["0.5%, all from B"] = batched(ab.t_test, arms, 0.1 * (MIX @ VISITS))
report(crossed, "Crossovers", outside=[list(crossed)[i] for i in (1, 4, 5)])

# %% [markdown]
# Heavy users cross most. A small arm loses a larger share of them, which fakes a difference. Equal
# arms that lose them alike keep the test's level, but the effect shrinks. If only one arm loses
# them, equal sizes are no help.
#
# So `analyze` withholds its verdict above 0.1%. It allows 1.5% only if the arms are equal, and the
# times of the crossovers' first rows show that they began in both alike. We mark the rows beyond
# these limits †. The harm has already begun at the limits. At 0.1% the unequal arms have
# 6.1%<!-- crossed['0.1% at 10/90'].false.value:.1% --> false positives, and at 1.5% the interval
# misses too often. Larger arms would notice the same bias more easily, so for them the 0.1%
# shrinks.
#
# ## Plans
#
# Does a [plan](14_planning.ipynb) for 80% power deliver it? The first is for 50% more revenue,
# where 5% of users pay and their log spend has an sd of 1. The others are for conversion that rises
# from 10% to 11%, watched at 14 looks.

# %%
plan_rng, mean_spend = generator("plans"), 0.05 * np.exp(0.5)
sd_spend = np.sqrt(0.05 * np.exp(2) - mean_spend**2)
n = ab.sample_size(baseline=mean_spend, sd=sd_spend, lift=0.5).per_arm
b, a = (heavy(plan_rng, n, times=times, log_sd=1) for times in (1.5, 1))
plans = {"Revenue +50%": (n, rejects(b, a))}

# %%
truth = {"baseline": 0.1, "difference": 0.01}
conversion = partial(ab.simulate, "chi2", **truth, rng=plan_rng, progress=False)
for name, planned_for, stopping in [
    ("Sequential", "group_sequential", ab.GroupSequential()),
    ("Anytime", "anytime", ab.Anytime()),
    ("Anytime, unplanned", None, ab.Anytime()),
]:
    n = ab.sample_size(baseline=0.1, effect=0.01, monitor=planned_for).per_arm
    looks = np.arange(1, 15) * n // 14
    outcome = conversion(looks=looks, rule=stopping, n_experiments=batch_runs)
    plans[name] = n, share(outcome.winners == 1)
lines = [[name, f"{n:,}", cell(power)] for name, (n, power) in plans.items()]
table(["Plan", "Per arm", "Power"], lines)

# %% [markdown]
# The first three deliver their power. The last is sized for one look, and the default monitor finds
# the effect only about half the time, so pass `monitor=` to `sample_size`.
