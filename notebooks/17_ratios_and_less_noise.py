# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ratios, and less noise
#
# A news site checks its testing system by showing the same page to two random groups of readers.
# It counts their views and clicks, compares the two click rates, and finds a significant
# difference. It tries again, and keeps finding them. The randomisation is sound. The standard error
# is wrong.
#
# This chapter is about standard errors. First we get one right, for a ratio such as clicks per
# view. Then we try two ways of making one smaller without more users: adjusting for what we knew
# beforehand (CUPED), and capping large values. Each time, we give each user a new number and run an
# ordinary t-test on that.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import abnotes as ab
from abnotes.book import table

plt.style.use("abnotes.book")

# %% [markdown]
# These inputs set up the simulations.

# %% tags=["parameters"]
n = 2_000  # users in each arm
click_rate = 0.1  # the average reader's chance of a click
likeness = 6  # the higher, the more alike the readers' chances
true_effect = 3  # of a grocer's recipes on spend, in euros
luck = 20  # the sd of the spend that the past cannot predict
runs = 1_000  # repeats of each simulated experiment
seed = 17

# %% [markdown]
# > **Try it.** Set `likeness = 1000`, so that all readers click about equally readily. The test
# > that counts views is then nearly right. Or set `luck = 100`, and watch the gain from CUPED
# > shrink.
#
# ## Clicks per view
#
# In our simulation some readers view one page and others dozens. Each has their own chance of a
# click, which stays with them from view to view.

# %%
rng = np.random.default_rng(seed)


def readers(shape):
    """Each reader's clicks and views."""
    views = rng.geometric(1 / 10, shape)  # 10 on average
    chance = rng.beta(likeness * click_rate, likeness * (1 - click_rate), shape)
    return rng.binomial(views, chance), views


clicks, views = readers(n)
ratio = clicks.sum() / views.sum()
print(f"{clicks.sum():,} clicks in {views.sum():,} views: {ratio:.2%}")

# %% [markdown]
# That is one arm. Its click rate is a **ratio metric**: one total divided by another, where we
# randomised readers and not the views that we divide by.
#
# ### The naive error
#
# It is tempting to use [the test of two rates](03_chi2_test.ipynb) with the views as trials. We try
# that on 1,000<!-- runs:, --> A/A tests, in which both arms get the same page. Each row of these
# arrays is one test.

# %%
arm_a, arm_b = readers((runs, n)), readers((runs, n))


def as_trials(clicks, views):
    return ab.Counts(clicks.sum(axis=-1), views.sum(axis=-1))


naive = ab.proportion_test(as_trials(*arm_b), as_trials(*arm_a))
naive_alarms = np.mean(naive.pvalue < 0.05)


# %% [markdown]
# It finds a difference in 30%<!-- naive_alarms:.0% --> of them, where it promised 5%. The test
# takes every view for a fresh toss of the same coin. But when a keen reader lands in B, all their
# views land there together. Forty views from one person tell us less than one view each from forty
# people.
#
# ### The delta method
#
# Only readers are independent, so we need a standard error that counts readers. Write $y_i$ and
# $x_i$ for reader $i$'s clicks and views, and $\bar y$ and $\bar x$ for their means. We estimate
# the true click rate $R$ by $\hat R = \bar y / \bar x$. Putting its error over one denominator
# gives
#
# $$
# \hat R - R = \frac{\bar y - R\,\bar x}{\bar x}.
# $$
#
# The top is the mean of $y_i - R\,x_i$, which is how many more clicks reader $i$ made than their
# views would lead us to expect. It has one independent value for each reader. The bottom is random
# too, but in a large sample it varies by only a few per cent, and so changes the error by only a
# few per cent of itself. We can treat it as fixed.
#
# The error is then an ordinary mean. Replacing a curved function of means by a straight one like
# this is the **delta method**. We do not know $R$, so we use $\hat R$, and give each reader the
# value
#
# $$
# \hat R + \frac{y_i - \hat R\,x_i}{\bar x}.
# $$
#
# The mean of these values is the click rate, and their standard error is the one we want.

# %%
def linearised(clicks, views):
    """One value for each reader. The readers lie along the last axis."""
    mean_views = views.mean(axis=-1, keepdims=True)
    ratio = clicks.mean(axis=-1, keepdims=True) / mean_views
    return ratio + (clicks - ratio * views) / mean_views


by_reader = stats.sem(linearised(clicks, views))
by_view = np.sqrt(ratio * (1 - ratio) / views.sum())
print(f"SE counting readers {by_reader:.4f}, counting views {by_view:.4f}")


# %% [markdown]
# The first is 1.9<!-- by_reader / by_view:.1f --> times the second. With one number for each
# reader, we are back on known ground: [Welch's test and its posterior twin](02_t_test.ipynb) apply,
# and so does the linear model. We run the A/A tests again.

# %%
def summarise(values):
    size = values.shape[-1]
    return ab.Summary(size, values.mean(axis=-1), values.std(axis=-1, ddof=1))


delta = ab.t_test(summarise(linearised(*arm_b)), summarise(linearised(*arm_a)))
delta_alarms = np.mean(delta.pvalue < 0.05)

# %% tags=["hide-input"] alt="Two histograms of p-values. Counting views, the bar below 0.05 towers over the rest. Counting readers, all twenty bars are near five per cent."
# Draw the p-values of both tests.
fig, axes = plt.subplots(1, 2, sharey=True, figsize=(6.4, 3))
for ax, test, title, color in [
    (axes[0], naive, "Counting views", "#555555"),
    (axes[1], delta, "Counting readers", ab.plot.CLASSICAL),
]:
    counts, edges = np.histogram(test.pvalue, 20, range=(0, 1))
    ax.bar(edges[:-1] + 0.025, counts / runs, 0.045, color=color)
    ax.axhline(0.05, color="#222222", linestyle="--", linewidth=1)
    ax.set(title=title, xlabel="p-value", xticks=[0, 0.5, 1])
axes[0].yaxis.set_major_formatter("{x:.0%}")
axes[0].set_ylabel("share of A/A tests")
plt.show()

# %% [markdown]
# **Figure 1.** With no true difference, p-values should be spread evenly, at the dashed line. In
# the simulation they are so only when we count readers.
#
# False positives fall to 4.2%<!-- delta_alarms:.1% --> (Figure 1), with a Monte Carlo error of
# 0.7<!-- 100 * (0.05 * 0.95 / runs) ** 0.5:.1f --> percentage points. More readers would not have
# rescued the naive test, since both standard errors shrink at the same pace. And a ratio also rises
# when views fall, so check clicks per reader too.
#
# ### The bootstrap as a check
#
# With real data we cannot rerun the world a thousand times, but we can imitate it. Draw as many
# readers as we have from our own sample, with replacement, and work out their click rate. Repeat
# that many times, and the spread of the results estimates the standard error. This is the
# **bootstrap**, the older cousin of [the Bayesian one](04_u_test.ipynb). It needs no algebra, only
# the care to draw whole readers.

# %%
picks = rng.integers(n, size=(2_000, n))
resampled = clicks[picks].sum(axis=1) / views[picks].sum(axis=1)
print(f"SE by the bootstrap {resampled.std():.4f}")

# %% tags=["hide-input"] alt="A histogram of resampled click rates with a solid bell curve that fits it, and a dashed bell curve about half as wide."
# Draw the resampled click rates under both bell curves.
grid = 100 * (ratio + by_reader * np.linspace(-4, 4, 400))
fig, ax = plt.subplots(figsize=(6.4, 3))
ax.hist(100 * resampled, 35, density=True, color="#d0d0d0", label="bootstrap")
for se, color, style, name in [
    (by_reader, ab.plot.CLASSICAL, "-", "delta method"),
    (by_view, "#222222", "--", "counting views"),
]:
    curve = stats.norm(100 * ratio, 100 * se)
    ax.plot(grid, curve.pdf(grid), style, color=color, label=name)
ax.set(xlabel="click rate (%)", ylabel="density")
ax.legend(loc="upper right")
plt.show()

# %% [markdown]
# **Figure 2.** The delta method matches the spread of the click rate when the simulated readers are
# resampled. Counting views makes it look far too certain.
#
# The two agree (Figure 2). In the package, the delta method is the metric `ab.Ratio` of
# [`ab.analyze`](20_your_own_experiment.ipynb). Here is the first of our A/A tests.

# %%
first = pd.concat(
    pd.DataFrame({"variant": name, "clicks": y[0], "views": x[0]})
    for name, (y, x) in [("A", arm_a), ("B", arm_b)]
)
metrics = {"click rate": ab.Ratio("clicks", "views")}
row = ab.analyze(first, control="A", metrics=metrics)["click rate", "B"]
print(f"p = {row.pvalue:.4f}, and by hand {delta.pvalue[0]:.4f}")

# %% [markdown]
# The method needs many readers to share the views. If one reader holds most of them, the ratio
# follows that reader, whose residual is then tiny, and the interval is far too narrow. That is
# common in small segments, so `ab.Ratio` widens the interval where views are so concentrated.
#
# ## CUPED: subtract what you could have predicted
#
# An online grocer shows recipes to half of its customers. In our simulation they add
# €3<!-- true_effect:g --> to a month's spend. That is hard to see, because customers differ by much
# more. Yet many of those differences are predictable: a household that spends a lot this month
# probably spent a lot last month too.

# %%
in_b = np.repeat([0, 1], n)


def customers():
    """Each customer's spend before and during the experiment."""
    past = rng.gamma(6.25, 16, 2 * n)  # mean 100, sd 40
    return past, 20 + 0.8 * past + rng.normal(true_effect * in_b, luck)


past, spend = customers()
plain = ab.t_test(spend[in_b == 1], spend[in_b == 0])

# %% [markdown]
# A measurement that helps to predict the outcome is a **covariate**. Call the spend $y$ and the
# past spend $x$. Pick any number $\beta$, and give each customer the adjusted value
#
# $$
# y_i - \beta\,(x_i - \bar x),
# $$
#
# where $\bar x$ is the mean over both arms. The recipes cannot change the past, so the arms have
# the same mean of $x$, apart from chance. On average we subtract as much from one arm as from the
# other, and the effect is untouched.
#
# That leaves us free to choose the $\beta$ that gives the least noise. If $x$ and $y$ have standard
# deviations $\sigma_x$ and $\sigma_y$ and correlation $\rho$, the variance of the adjusted values
# is
#
# $$
# \sigma_y^2 - 2\beta\rho\,\sigma_x\sigma_y + \beta^2\sigma_x^2.
# $$
#
# This is a parabola in $\beta$, lowest at $\beta = \rho\,\sigma_y / \sigma_x$. That is the slope of
# the least-squares line of $y$ on $x$. Put it back in, and the variance that remains is
#
# $$
# \sigma_y^2\,(1 - \rho^2).
# $$
#
# The method is called **CUPED**, for controlled experiment using pre-experiment data.

# %%
rho = np.corrcoef(spend, past)[0, 1]
slope = rho * spend.std() / past.std()
adjusted = spend - slope * (past - past.mean())
cuped = ab.t_test(adjusted[in_b == 1], adjusted[in_b == 0])

# %% tags=["hide-input"] alt="Two clouds of customers against their past spend. On the left, spend rises along a straight line and covers a wide range. On the right, adjusted spend lies in a level band about half as tall."
# Draw the spend before and after the adjustment.
fig, axes = plt.subplots(1, 2, sharey=True, figsize=(6.4, 3.2))
ends = np.array([past.min(), past.max()])
for ax, values, tilt, title in [
    (axes[0], spend, slope, "Spend"),
    (axes[1], adjusted, 0, "Adjusted spend"),
]:
    ax.plot(past, values, ".", markersize=2, alpha=0.25, color="#555555")
    line = spend.mean() + tilt * (ends - past.mean())
    ax.plot(ends, line, color=ab.plot.LINEAR)
    ax.set(title=title, xlabel="past spend (€)")
axes[0].set_ylabel("euros")
plt.show()

# %% [markdown]
# **Figure 3.** CUPED tilts the simulated cloud until it is level. Only the scatter around the line
# is left as noise.
#
# So CUPED is regression (Figure 3). In one step, we add a column to [the linear
# model of the t-test](07_every_test_is_linear.ipynb):
#
# $$
# y = \beta_0 + \beta_1 x_B + \beta_2 x_{\text{past}} + \text{error}.
# $$
#
# Here $x_B$ is 1 in B and 0 in A, so $\beta_1$ compares customers in B with customers in A who used
# to spend the same.

# %%
model = ab.linear_model(spend, {"B": in_b, "past": past}, robust=True)["B"]

# %% tags=["hide-input"]
# Set the three analyses in a table.
analyses = {"No covariate": plain, "CUPED": cuped, "One more column": model}
table(
    ["Analysis", "Effect (€)", "SE", "95% interval"],
    [
        [
            name,
            f"{r.effect:.3f}",
            f"{r.standard_error:.3f}",
            "{:.2f} to {:.2f}".format(*r.ci),
        ]
        for name, r in analyses.items()
    ],
)

# %% [markdown]
# The last two rows differ only in later digits, because the model estimates the slope within the
# arms and CUPED across both. In `ab.analyze`, CUPED is `ab.Mean("spend", covariate="past")`.
#
# Here $\rho$ is 0.85<!-- rho:.2f -->, so only 28%<!-- 1 - rho**2:.0% --> of the variance remains.
# That is as good as having 3.6<!-- 1 / (1 - rho**2):.1f --> times as many customers. But we built
# that correlation into the simulation, and real data may be far less generous.
#
# ### The covariate must come first
#
# The number of items bought *during* the experiment predicts spend even better than past spend
# does, so it is tempting to use that instead. We repeat the experiment and try both.

# %%
repeats = {"no covariate": [], "past spend": [], "items bought": []}
for _ in range(runs // 2):
    before, during = customers()
    items = rng.poisson(np.maximum(during, 0) / 2)  # about €2 an item
    covariates = [{}, {"past": before}, {"items": items}]
    for name, more in zip(repeats, covariates, strict=True):
        repeats[name].append(ab.linear_model(during, {"B": in_b} | more)["B"])

# %% [markdown]
# We collect the estimates, and count the confidence intervals that hold the truth.

# %%
found, covered = {}, {}
for name, results in repeats.items():
    found[name] = np.array([r.effect for r in results])
    covered[name] = np.mean([r.ci[0] < true_effect < r.ci[1] for r in results])
    print(f"{name}: {covered[name]:.0%} hold the truth")

# %% tags=["hide-input"] alt="Three histograms of estimates. With no covariate they are wide and centred on three euros. With past spend they are narrower and centred on three. With items bought they are narrow and centred well below one."
# Draw the three sets of estimates.
fig, axes = plt.subplots(3, 1, sharex=True, sharey=True, figsize=(6.4, 4.2))
bins = np.histogram_bin_edges([*found.values()], 45)
for ax, name in zip(axes, found, strict=True):
    ax.hist(found[name], bins, color=ab.plot.LINEAR, alpha=0.7)
    ax.axvline(true_effect, color="#222222", linestyle="--", linewidth=1)
    ax.text(0.99, 0.7, name, ha="right", transform=ax.transAxes)
ab.plot.mark(true_effect, "true effect", ax=axes[0])
axes[1].set_ylabel("simulated experiments")
axes[2].set_xlabel("estimated effect (€)")
plt.show()

# %% [markdown]
# **Figure 4.** A covariate from before the experiment narrows the estimates around the truth. One
# that the treatment can change narrows them around the wrong value.
#
# With items bought, the estimates in Figure 4 average only
# €0.38<!-- found['items bought'].mean():.2f -->. That model compares customers who bought equally
# many items. But whoever spends more buys more items, so it has adjusted away most of the effect.
# Adjust only for what was settled before the treatment began.
#
# ## Several covariates, on real data
#
# In 2008 Kevin Hillstrom published a real experiment, as the MineThatData E-Mail Analytics and Data
# Mining Challenge. A retailer's customers were assigned at random to one of two e-mails or to none.
# We compare the e-mail about men's goods with none. Did it bring more people to the website in the
# next two weeks?
#
# We take four facts from before the e-mail: whether a customer had bought men's goods in the past
# year, had bought women's goods, was new that year, and had bought in the last three months. Each
# line below is one kind of customer, with the totals for both arms.

# %%
facts = ["mens", "womens", "newbie", "recent"]
totals = np.array(
    [  # the four facts; customers and visitors with no e-mail; and with it
        [0, 1, 0, 0, 3316, 362, 3327, 604],
        [0, 1, 0, 1, 1546, 258, 1546, 344],
        [0, 1, 1, 0, 3010, 139, 3042, 341],
        [0, 1, 1, 1, 1647, 153, 1653, 303],
        [1, 0, 0, 0, 3366, 390, 3278, 613],
        [1, 0, 0, 1, 1551, 239, 1586, 386],
        [1, 0, 1, 0, 3061, 163, 3010, 335],
        [1, 0, 1, 1, 1660, 170, 1684, 281],
        [1, 1, 0, 0, 496, 98, 548, 173],
        [1, 1, 0, 1, 336, 72, 336, 127],
        [1, 1, 1, 0, 619, 85, 633, 164],
        [1, 1, 1, 1, 698, 133, 664, 223],
    ]
)

# %% [markdown]
# Every column that we need is 0 or 1, so the totals lose nothing. Repeating each line by its count
# gives a row for each customer.

# %%
blocks = []
for email, (size, visitors) in enumerate([totals.T[4:6], totals.T[6:8]]):
    for visited, count in [(1, visitors), (0, size - visitors)]:
        rows = np.repeat(totals[:, :4], count, axis=0)
        block = pd.DataFrame(rows, columns=facts)
        blocks.append(block.assign(email=email, visited=visited))
people = pd.concat(blocks, ignore_index=True)

# %% [markdown]
# With regression, more covariates are only more columns. The outcome is 0 or 1 and its variance
# differs between customers, so we ask for [robust standard errors](07_every_test_is_linear.ipynb).

# %%
alone, with_facts = (
    ab.linear_model(people.visited, people[columns], robust=True)
    for columns in (["email"], ["email", *facts])
)
for name, fit in [("e-mail alone", alone), ("with four facts", with_facts)]:
    points, se = 100 * fit["email"].effect, 100 * fit["email"].standard_error
    print(f"{name}: {points:.2f} points, SE {se:.3f}")
visits = with_facts["email"]
removed = 1 - (visits.standard_error / alone["email"].standard_error) ** 2

# %% [markdown]
# The four facts remove 2.3%<!-- removed:.1% --> of the variance. They are far from useless as
# predictors: with no e-mail, 5%<!-- (totals[:, 5] / totals[:, 4]).min():.0% --> of one kind of
# customer visited, and 21%<!-- (totals[:, 5] / totals[:, 4]).max():.0% --> of another. But within
# each kind, who visits is still mostly chance, and that chance is nearly all of the noise.
#
# The gain goes with the *square* of the correlation, so a weak covariate is worth very little. The
# best is usually the same metric for the same user, from the weeks just before. CUPED's authors
# report that it about halved the variance at Bing. Even that recipe can fail for a rare outcome:
# Hillstrom's spend has a correlation of only 0.02 with the year before. Measure $\rho$ on old data
# before you [plan a smaller experiment](14_planning.ipynb).
#
# **Decision.** Suppose that the e-mail is worth sending if it brings five more visitors for every
# 100 customers, an illustrative figure. It brings 7.6<!-- 100 * visits.effect:.1f -->, with a 95%
# confidence interval from 7.0<!-- 100 * visits.ci[0]:.1f --> to 8.3<!-- 100 * visits.ci[1]:.1f -->.
# So send it.
#
# ## Caps
#
# Sometimes most of the noise comes from a handful of users. A **cap** replaces every value above a
# limit by the limit itself, in both arms alike. It is also called winsorising. Nobody is dropped,
# so the arms stay comparable.
#
# In [the real Cookie Cats experiment](13_before_the_test.ipynb), by Tactile Entertainment, a puzzle
# game moved its first gate from level 30 (A) to level 40 (B). Did that change the number of rounds
# played? One player in A logged 49,854, and nobody in B more than 2,640. Here are each arm's mean
# and standard deviation, with no cap and with six different ones.

# %%
players_a, players_b = 44_700, 45_489
rounds = {  # cap: mean and sd in A, then in B
    None: (52.4563, 256.7164, 51.2988, 103.2944),
    3000: (51.4081, 103.0050, 51.2988, 103.2944),
    1000: (50.9524, 96.6350, 50.8460, 97.4699),
    300: (45.6781, 69.5794, 45.4855, 69.3617),
    100: (32.3202, 34.6312, 32.2975, 34.9816),
    30: (17.0284, 11.8369, 16.7987, 11.8487),
    10: (7.6335, 3.4786, 7.5727, 3.5124),
}
capped = {
    cap: ab.t_test(ab.Summary(players_b, *s[2:]), ab.Summary(players_a, *s[:2]))
    for cap, s in rounds.items()
}

# %% tags=["hide-input"]
# List the comparison at each cap.
names = [f"{cap:,}" if cap else "none" for cap in capped]
table(
    ["Cap", "Mean in A", "B − A", "SE", "p-value"],
    [
        [
            name,
            f"{r.control.mean:.1f}",
            f"{r.effect:.2f}",
            f"{r.standard_error:.2f}",
            f"{r.pvalue:.3f}",
        ]
        for name, r in zip(names, capped.values(), strict=True)
    ],
)

# %% [markdown]
# ### A cap changes the variance
#
# A cap of 3,000 touches that one player and nobody else. Yet the standard error falls from
# 1.31<!-- capped[None].standard_error:.2f --> to 0.69<!-- capped[3000].standard_error:.2f -->
# rounds. To gain as much from more players, we would need
# 3.6<!-- (capped[None].standard_error / capped[3000].standard_error) ** 2:.1f --> times as many.
# Lower caps go on shrinking it, but they shrink the mean too, so Figure 5 compares the lifts.

# %% tags=["hide-input"] alt="Seven horizontal intervals of lift, from no cap at the top to a cap of 10 at the bottom. The top one is by far the widest, and they narrow steadily. The first five cross zero. Those for caps of 30 and 10 lie just below it."
# Draw the lift's interval at each cap.
fig, ax = plt.subplots(figsize=(6.4, 3.2))
for name, r in zip(names, capped.values(), strict=True):
    ax.plot(r.lift_ci, [name, name], color=ab.plot.CLASSICAL)
    ax.plot(r.lift, name, "o", color=ab.plot.CLASSICAL)
ab.plot.mark(0, "no effect", ax=ax)
ax.invert_yaxis()
ax.xaxis.set_major_formatter(lambda x, _: f"{x:.0%}".replace("-", "−"))
ax.set(xlabel="lift in capped rounds, with its 95% interval")
ax.set(ylabel="cap (rounds)")
plt.show()

# %% [markdown]
# **Figure 5.** In the real data, each lower cap gives a narrower interval, for a different
# quantity.
#
# ### A cap changes the question
#
# It is easy to read these as seven estimates of one effect, each sharper than the last. They are
# not. The quantity that an analysis sets out to estimate is its **estimand**. CUPED left the
# estimand alone, but a cap replaces it by the effect on the capped metric.
#
# At 1,000 the capped mean keeps
# 97%<!-- capped[1000].control.mean / capped[None].control.mean:.0% --> of A's rounds, though it
# misses any effect above the cap (Exercise 4). At 30 it keeps only
# 32%<!-- capped[30].control.mean / capped[None].control.mean:.0% -->. A player who goes from 100
# rounds to 500 then counts for no change at all. We are measuring how far people get at the very
# start.
#
# The two lowest caps give significant results, and the other five do not. Someone who chose the cap
# after seeing the table could report either. Besides, a player can hardly meet a gate at level 30
# in their first ten rounds, so the gap there points to luck, or to a fault in the data, more than
# to the gate.
#
# So fix the cap before the experiment. A high quantile of past data, such as the 99.9th percentile,
# is a reasonable choice. In `ab.analyze`, write `ab.Mean("rounds", cap=1000)`.
#
# **Decision.** Had we chosen 1,000, we would report a lift in capped rounds between
# −2.7%<!-- capped[1000].lift_ci[0]:+.1% --> and +2.3%<!-- capped[1000].lift_ci[1]:+.1% -->. Rounds
# played give no reason to move the gate.
#
# ## Summary
#
# - Count the units that you randomised. For clicks per view, the delta method turns each user's two
#   totals into one value for a t-test. A bootstrap of whole users checks it.
# - CUPED is regression on a covariate. It multiplies the variance by about $1 - \rho^2$ and leaves
#   the estimand alone, provided that the treatment cannot change the covariate.
# - The gain depends on the data, and can be small. Measure it before you count on it.
# - A cap removes the noise of extreme values, but it changes the estimand. Choose it beforehand.
#
# ## Further reading
#
# We have consulted the abstracts of these papers.
#
# - Deng, A., Xu, Y., Kohavi, R. and Walker, T. (2013), "Improving the sensitivity of online
#   controlled experiments by utilizing pre-experiment data", WSDM, 123–132. It introduced CUPED.
# - Deng, A., Knoblich, U. and Lu, J. (2018), "Applying the delta method in metric analytics: a
#   practical guide with novel ideas", arXiv:1803.06336.
#
# ## Exercises
#
# **Exercise 1.** A colleague avoids the delta method by working out each reader's own click rate,
# and comparing the means of those. Does that test hold its level in our A/A tests? Does it estimate
# the same thing? Try one reader with 1 click in 2 views, and another with 5 in 100.

# %%

# %% [markdown]
# **Exercise 2.** A simpler adjustment takes each customer's change, this month's spend minus last
# month's. Which $\beta$ is that? Suppose that both months have the same standard deviation. How
# much variance does it leave when $\rho$ is 0.2, 0.5 and 0.8, and how much does CUPED leave?

# %%

# %% [markdown]
# **Exercise 3.** In Hillstrom's data, 122 customers ordered with no e-mail and 267 with it. Take it
# that all of them were visitors. Visits predict orders well, so estimate the e-mail's effect on
# orders with and without `visited` as a covariate. Which answer is right?

# %%

# %% [markdown]
# **Exercise 4.** Simulate a million lognormal spends, whose logarithm has a standard deviation of
# 1.5. A loyalty scheme makes the top 1% spend half as much again, and changes nobody else. Find the
# lift with no cap, and with caps at the old 99.9th and 99th percentiles.

# %%

# %% [markdown]
# ## Solutions

# %% [markdown]
# **Solution 1.** Divide first, and then summarise.

# %% tags=["hide-cell"]
# Test the readers' own rates, then compare the two metrics.
own = ab.t_test(*(summarise(y / x) for y, x in (arm_b, arm_a)))
print(f"false positives {np.mean(own.pvalue < 0.05):.1%}")

two_clicks, two_views = np.array([1, 5]), np.array([2, 100])
print(f"mean of the rates {np.mean(two_clicks / two_views):.1%}")
print(f"ratio of the totals {two_clicks.sum() / two_views.sum():.1%}")

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# The test holds its level, within Monte Carlo error. But it answers another question. The mean of
# the rates gives every reader the same weight, and the ratio of the totals gives every view the
# same weight. They can differ greatly when heavy readers click at another rate than light ones.
#
# </details>

# %% [markdown]
# **Solution 2.** It is $\beta = 1$. Put that into the formula for the variance.

# %% tags=["hide-cell"]
# Find the share of the variance that each adjustment leaves.
left = {r: (2 - 2 * r, 1 - r**2) for r in (0.2, 0.5, 0.8)}
for r, (by_change, by_cuped) in left.items():
    print(f"correlation {r}: the change {by_change:.0%}, CUPED {by_cuped:.0%}")

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# Taking the change is fair, as any fixed $\beta$ is. But below a correlation of 0.5 it adds noise,
# because it brings in all of last month's luck. CUPED subtracts only as much as the past deserves.
#
# </details>

# %% [markdown]
# **Solution 3.** Mark that many visitors in each arm as having ordered. For these two models it
# does not matter which ones.

# %% tags=["hide-cell"]
# Estimate the effect on orders, with and without the visits.
place = people.groupby(["email", "visited"]).cumcount()
ordered = people.visited * (place < people.email.map({0: 122, 1: 267}))
right, wrong = (
    ab.linear_model(ordered, people[columns], robust=True)["email"]
    for columns in (["email"], ["email", "visited"])
)
for name, r in [("e-mail alone", right), ("adjusted for visits", wrong)]:
    print(f"{name}: {1000 * r.effect:.1f} more orders per 1,000 customers")

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# The first is right. The e-mail sells largely by bringing people to the site, and adjusting for
# visits throws that part away. More than half of a real effect disappears.
#
# </details>

# %% [markdown]
# **Solution 4.** Use the same customers with and without the scheme.

# %% tags=["hide-cell"]
# Find the true lift under each cap.
old = np.random.default_rng(seed).lognormal(0, 1.5, 1_000_000)
top, very_top = np.quantile(old, [0.99, 0.999])
new = np.where(old > top, 1.5 * old, old)
lifts = {
    name: new.clip(max=cap).mean() / old.clip(max=cap).mean() - 1
    for name, cap in [("no cap", np.inf), ("99.9th", very_top), ("99th", top)]
}
for name, lift in lifts.items():
    print(f"{name}: {lift:+.1%}")

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# The higher cap hides part of the gain, and the lower one hides all of it. No number of customers
# would bring it back. If a change is aimed at your biggest spenders, a cap removes the very thing
# that you want to measure.
#
# </details>
