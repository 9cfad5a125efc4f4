# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# (click-rates)=
# # Click rates and tables
#
# Did a recommender reach its target? Should its successor replace it? Which district should get the
# next shop? Each of these questions is answered by counting people, and in this chapter we take each
# from the counts to a decision.
#
# {ref}`The χ² chapter <chi2-test>` derived the tests and the Beta posterior that we need. The new
# work is in judging whether the counts deserve our trust, and what a significant table tells us to do.
#
# The data are illustrative unless marked as simulated. The main examples take their numbers from an
# article on business evaluation (see the {ref}`sources <sources>`), in settings of our own.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import abnotes as ab
from abnotes.book import quote, table

plt.style.use("abnotes.book")
rng = np.random.default_rng(9)

# %% [markdown]
# ## Did the recommender beat its target?
#
# An online shop is trying out a supplier's recommender, which is worth its fee if more than half of
# the users who see it click on a suggestion. Before the trial, the shop agreed to sign the contract if
# the rate beat that target in a one-sided test at 5%. Of 10,000 users, 5,100 click.
#
# Throughout, the **click rate** is the share of *users* who click at least once. Each user is then one
# independent observation, which would not be true of each page view.
#
# Under $H_0$ the rate is $\theta_0 = 0.5$. With $k$ clickers among $n$ users, the distance from it in
# standard errors is
#
# $$
# z = \frac{k/n - \theta_0}{\sqrt{\theta_0(1 - \theta_0)/n}}.
# $$
#
# Let us also work out a smaller trial with the same 51%: 510 clicks from 1,000 users.

# %%
for k, n in [(5_100, 10_000), (510, 1_000)]:
    z = (k / n - 0.5) / np.sqrt(0.5 * 0.5 / n)
    print(f"{n:>6,} users: z = {z:.3f}, p = {stats.norm.sf(z):.4f}")

# %% [markdown]
# The same lead is significant in the large trial and ordinary in the small one. With a tenth of the
# users, the standard error is $\sqrt{10}$ times as large. For one rate, `proportion_test` adds up
# binomial probabilities exactly, so its p-values are a little different.

# %%
target = {"null": 0.5, "alternative": "greater"}
large = ab.proportion_test(ab.Counts(5_100, 10_000), **target)
small = ab.proportion_test(ab.Counts(510, 1_000), **target)
large

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-clicks-target", "caption": "Both trials observe 51%, but only the larger one leaves little posterior probability (hatched) below the target."}, "image": {"alt": "Two posterior curves for the click rate, both centred on 51 per cent. The curve for 1,000 users is wide, with about a quarter of its area below 50 per cent. The curve for 10,000 users is narrow, with a sliver below 50 per cent."}}
fig, panels = plt.subplots(2, 1, figsize=(6.4, 4.4), sharex=True, sharey=True)
for ax, trial in zip(panels, (small, large), strict=True):
    belief = trial.posterior
    ab.plot.density(belief, span=(0.45, 0.57), ax=ax, color=ab.plot.BAYES)
    ab.plot.shade(belief, high=0.5, ax=ax, hatch="///")
    ab.plot.mark(0.5, "target", ax=ax)
    ax.text(0.453, 35, f"P(below target) = {belief.cdf(0.5):.3f}")
    ax.set(title=f"{trial.sizes[0]:,} users", xlim=(0.45, 0.57), ylim=(0, 85))
ax.xaxis.set_major_formatter(lambda x, _: f"{100 * x:.0f}")
ax.set_xlabel("true click rate, given the data (%)")
plt.show()

# %% tags=["remove-cell"]
for ax, trial in zip(panels, (small, large), strict=True):
    area = ab.plot.shaded_area(ax)
    assert np.isclose(area, trial.posterior.cdf(0.5), rtol=1e-3)
assert np.allclose([large.pvalue, small.pvalue], [0.02329276, 0.27398637])
assert np.allclose([large.statistic, small.statistic], [2, 0.4**0.5])
assert small.posterior.interval()[0] < 0.5 < large.posterior.interval()[0]
quote(
    "clicks",
    large_p=f"{large.pvalue:.3f}",
    small_p=f"{small.pvalue:.3f}",
    large_above=f"{large.posterior.prob_greater:.3f}",
    small_above=f"{small.posterior.prob_greater:.2f}",
    large_range="{:.1%} to {:.1%}".format(*large.posterior.interval()),
    small_range="{:.1%} to {:.1%}".format(*small.posterior.interval()),
)

# %% [markdown]
# If the true rate were 50%, the large trial would get 5,100 clicks or more with probability
# {glue:text}`clicks.large_p`. That is all the p-value says; it is
# {ref}`not the probability that the null hypothesis is true <p-values>`. For a statement about the rate
# we turn to the posterior in {numref}`fig-clicks-target`. Under a uniform prior, the rate beats the
# target with probability {glue:text}`clicks.large_above`.
#
# It is tempting to read the small trial's p = {glue:text}`clicks.small_p` as showing that the
# recommender does no better than 50%. Yet under its posterior the rate beats the target with
# probability {glue:text}`clicks.small_above`, and its 95% credible interval runs from
# {glue:text}`clicks.small_range`. That trial is too small to tell a clear miss from a clear
# success.
#
# **Decision.** With 10,000 users, sign the contract, and budget for a thin margin: the credible
# interval is {glue:text}`clicks.large_range`. With 1,000 users, ask for a larger trial, and fix its size
# before it starts (Exercise 3).
#
# ## Should the new recommender replace the old?
#
# Another team tests a new recommender, B, against its old one, A. A fair coin assigns each user to an
# arm, and the team will ship B if it wins a two-sided test at 5%. Here is their report.
#
# | Arm | Planned share | Users | Users who clicked |
# |:--|--:|--:|--:|
# | A, old | 50% | 10,500 | 5,100 |
# | B, new | 50% | 10,000 | 5,000 |
#
# The {ref}`score test <chi2-test>` divides B's lead by a standard error built from the click rate
# of both arms together, the pooled rate.

# %%
a, b = ab.Counts(5_100, 10_500), ab.Counts(5_000, 10_000)
pooled = (a + b).rate
se = np.sqrt(pooled * (1 - pooled) * (1 / a.trials + 1 / b.trials))
z = (b.rate - a.rate) / se
print(f"z = {z:.3f}, p = {2 * stats.norm.sf(abs(z)):.4f}")

# %% [markdown]
# The package gives the same test, and adds the intervals and the posterior.

# %%
result = ab.proportion_test(b, a)
result

# %% [markdown]
# For the linear model we write out one 0 or 1 for each user, and regress it on the arm. The table
# compares the three views.

# %%
cells = [a.successes, a.failures, b.successes, b.failures]
clicked = np.repeat([1, 0, 1, 0], cells)
saw_b = np.repeat([0, 0, 1, 1], cells)
slope = ab.linear_model(clicked, {"B": saw_b})["B"]

# %% tags=["hide-input"]
half, worse = result.pvalue / 2, result.posterior.cdf(0)
table(
    ["View", "B − A (points)", "Tail", "Match to the test"],
    [
        [
            "Score test",
            f"{100 * result.effect:.4f}",
            f"p/2 = {half:.6f}",
            "the reference",
        ],
        [
            "Linear model",
            f"{100 * slope.effect:.4f}",
            f"p/2 = {slope.pvalue / 2:.6f}",
            "effect exact; tail approximate, "
            f"gap {abs(slope.pvalue / 2 - half):.6f}",
        ],
        [
            "Beta posterior",
            f"{100 * result.posterior.mean:.4f}",
            f"P(B worse) = {worse:.6f}",
            f"both approximate; tail gap {abs(worse - half):.6f}",
        ],
    ],
)

# %% tags=["remove-cell"]
assert np.allclose([z, result.statistic], 2.04501352)
assert np.isclose(result.pvalue, 0.04085352524)
assert np.isclose(slope.effect, result.effect)
assert np.ptp([half, slope.pvalue / 2, worse]) < 1e-4
quote(
    "clicks",
    lead=f"{100 * result.effect:.2f}",
    p=f"{result.pvalue:.3f}",
    better=f"{1 - worse:.2f}",
)

# %% [markdown]
# All three agree. B leads by {glue:text}`clicks.lead` percentage points, with p = {glue:text}`clicks.p`,
# and it is the better recommender with posterior probability {glue:text}`clicks.better`. The team is
# ready to ship.
#
# Before you read on, go back to their report. The arithmetic is right, and still something in that
# table should stop the launch. Can you find it, and put a p-value on it?
#
# :::{dropdown} A hint
# Cover up the clicks. Is the rest of the table what the design would lead you to expect?
# :::
#
# ### A second look at the report
#
# A fair coin should make the arms about equal, yet A has 500 more users than B. We can test that with
# the one-rate formula from the first case, counting "assigned to B" as a success.

# %%
users = a.trials + b.trials
z_split = (b.trials / users - 0.5) / np.sqrt(0.5 * 0.5 / users)
print(f"z = {z_split:.2f}, p = {2 * stats.norm.sf(abs(z_split)):.5f}")

# %% [markdown]
# A split that chance cannot reasonably explain is called a **sample ratio mismatch**. `sample_ratio`
# runs this check for any number of arms. It raises the alarm at p < 0.001, a strict level, because you
# will check every experiment and most of them will be sound.

# %%
split = ab.sample_ratio({"A": a, "B": b})
split

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-clicks-split", "caption": "A fair coin almost never leaves an arm as far from half of 20,500 users as B is."}, "image": {"alt": "A bell curve of the number of users in B, centred on 10,250, with its middle 95 per cent shaded. The observed 10,000 is marked far out to the left, where the curve has fallen almost to zero."}}
fair = ab.Normal(users / 2, np.sqrt(users) / 2)
usual = fair.ppf(np.array([0.025, 0.975]))
fig, ax = plt.subplots(figsize=(6.4, 2.8))
ab.plot.density(fair, span=(9_950, 10_550), ax=ax, color=ab.plot.CLASSICAL)
ab.plot.shade(fair, *usual, ax=ax, color=ab.plot.CLASSICAL)
ab.plot.mark(b.trials, "observed", ax=ax)
ax.text(users / 2, 0.0012, "95% of fair splits", ha="center")
ax.xaxis.set_major_formatter("{x:,.0f}")
ax.set_xlabel("users in B, out of 20,500, if the coin is fair")
plt.show()

# %% tags=["remove-cell"]
assert split.mismatch
assert np.isclose(split.statistic, z_split**2)
assert np.isclose(split.pvalue, 0.0004791464346)
assert np.isclose(ab.plot.shaded_area(ax), 0.95, rtol=1e-3)
quote(
    "clicks",
    share=f"{b.trials / users:.1%}",
    usual=f"{1.96 * np.sqrt(users) / 2:.0f}",
    one_in=f"{round(1 / split.pvalue, -2):,.0f}",
)

# %% [markdown]
# B's share of {glue:text}`clicks.share` looks close to a half, which makes the fault easy to miss. But
# 95% of fair splits leave B within {glue:text}`clicks.usual` users of 10,250, and this one is 250 short
# ({numref}`fig-clicks-split`). A split so uneven, in either direction, happens about once in
# {glue:text}`clicks.one_in` sound experiments.
#
# The check assumes that users were assigned one by one, as they were here. If you assign whole shops
# or cities, count those.
#
# ### How the fault can make the whole effect
#
# Unequal arms do no harm in themselves, since the standard error allows for them. The danger lies in
# *who* is missing. Suppose that B is slower to load, and that a user is logged only once the
# suggestions appear. Impatient users, who seldom click, would vanish from B and stay in A.
#
# Both arms should be about the same size, so take it that B lost 500 users. We can put them back under
# different guesses at how many of them would have clicked.

# %%
for extra in (0, 100, 250):
    whole_b = b + ab.Counts(extra, 500)
    lead = whole_b.rate - a.rate
    print(f"{extra:>3} of the 500 click: B − A = {100 * lead:+z.2f} points")

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-clicks-missing", "caption": "Whether B wins or loses depends on 500 users whom nobody observed. The band is the 95% confidence interval under each guess."}, "image": {"alt": "A rising line of B's lead against the click rate of the missing users. It starts at about minus one point when none click, crosses zero at 20 per cent and meets the reported lead at 50 per cent. Its confidence band includes zero until nearly 50 per cent."}}
guess = np.arange(0, 501, 5)
restored = ab.proportion_test(ab.Counts(b.successes + guess, 10_500), a)
low, high = restored.ci
green = ab.plot.TREATMENT
fig, ax = plt.subplots()
ax.axhline(0, color="#222222", linewidth=0.8)
ax.fill_between(guess / 5, 100 * low, 100 * high, color=green, alpha=0.15, lw=0)
ax.plot(guess / 5, 100 * restored.effect, color=green)
for x, y, text, place in [
    (20, 0, "a tie", (25, -1.9)),
    (50, 100 * result.effect, "the reported lead", (18, 3.7)),
]:
    ax.plot(x, y, "o", color=green)
    ax.annotate(text, (x, y), place, arrowprops={"arrowstyle": "-"})
ax.set(
    xlim=(0, 100),
    xlabel="click rate of the 500 missing users (%)",
    ylabel="B − A (percentage points)",
)
plt.show()

# %% tags=["remove-cell"]
assert restored.effect[0] < 0
assert restored.effect[guess == 100] == 0
assert np.isclose(restored.effect[guess == 250][0], result.effect)
still_wins = guess[(restored.pvalue < 0.05) & (restored.effect > 0)].min() / 500
assert 0.45 < still_wins <= 0.5
quote("clicks", still_wins=f"{still_wins:.0%}")

# %% [markdown]
# If a fifth of the missing users would have clicked, the two arms' rates tie exactly. If none would,
# A leads. In {numref}`fig-clicks-missing`, B keeps a significant win only if they click at about
# {glue:text}`clicks.still_wins` or more, which is nearly as often as the users who stayed. The reported
# result quietly assumed that the missing were like everyone else.
#
# To see the damage over many experiments, we simulate two *identical* recommenders, both with A's click
# rate. We split 21,000 users fairly, and B's log then drops a share of those who do not click.


# %%
def leaky_experiments(lost_share, runs=10_000):
    n_a = rng.binomial(21_000, 0.5, size=runs)
    n_b = 21_000 - n_a
    k_a, k_b = rng.binomial(n_a, a.rate), rng.binomial(n_b, a.rate)
    lost = rng.binomial(n_b - k_b, lost_share)
    return ab.Counts(k_b, n_b - lost), ab.Counts(k_a, n_a)


# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-clicks-leak", "caption": "Losing a few per cent of B's non-clickers produces false wins, and small losses often escape the sample ratio check. Each point is 10,000 simulated experiments on identical recommenders."}, "image": {"alt": "Three curves against the share of B's non-clickers lost, from 0 to 12 per cent. False wins for B rise from 2.5 per cent to nearly all experiments. The mismatch alarm rises later. False wins with no alarm form a hump that peaks near a loss of 7 per cent."}}
losses = np.arange(13)
shares = []
for loss in losses:
    arm_b, arm_a = leaky_experiments(loss / 100)
    runs = ab.proportion_test(arm_b, arm_a)
    wins = (runs.pvalue < 0.05) & (runs.effect > 0)
    logged = arm_a.trials + arm_b.trials
    alarm = stats.chi2.sf((arm_a.trials - arm_b.trials) ** 2 / logged, 1) < 1e-3
    shares.append([wins.mean(), alarm.mean(), (wins & ~alarm).mean()])
false_wins, alarms, unnoticed = np.transpose(shares)

fig, ax = plt.subplots()
for share, text, place, colour, style in [
    (false_wins, "B wins falsely", (3.9, 72), ab.plot.TREATMENT, "o-"),
    (alarms, "mismatch\nalarm", (10.1, 52), ab.plot.CONTROL, "s--"),
    (unnoticed, "false win,\nno alarm", (7.9, 8), ab.plot.CLASSICAL, "^:"),
]:
    ax.plot(losses, 100 * share, style, color=colour, markersize=4)
    ax.text(*place, text, color=colour)
ax.set(
    ylim=(0, 102),
    xlabel="B's non-clickers lost from the log (%)",
    ylabel="share of experiments (%)",
)
plt.show()

# %% tags=["remove-cell"]
for i in range(20):
    check = ab.sample_ratio([arm_a.trials[i], arm_b.trials[i]])
    assert check.mismatch == alarm[i]
assert abs(false_wins[0] - 0.025) < 3 * np.sqrt(0.025 * 0.975 / 10_000)
assert np.all(false_wins > alarms)
assert losses[unnoticed.argmax()] == 7
leaky_lead = a.rate / (1 - 0.05 * (1 - a.rate)) - a.rate
assert 0.8 < leaky_lead / result.effect < 1
quote(
    "clicks",
    leaky_lead=f"{100 * leaky_lead:.1f}",
    false_wins=f"{false_wins[5]:.0%}",
    alarms=f"{alarms[5]:.0%}",
)

# %% [markdown]
# With no loss, B wins 2.5% of the time, as it should. Losing 5% of its non-clickers gives it a lead of
# {glue:text}`clicks.leaky_lead` points on average, close to the team's, and a significant win in
# {glue:text}`clicks.false_wins` of experiments ({numref}`fig-clicks-leak`; Monte Carlo standard errors are
# at most half a point). The posterior would be misled just as badly, since it reads the same counts.
#
# At that loss the sample ratio alarm rings in only {glue:text}`clicks.alarms` of experiments. An
# alarm is good evidence of a fault, but silence cannot rule out a small leak. The safer design logs
# each user at the moment of assignment, before the arms can behave differently.
# {ref}`ab.analyze <own-experiment>` checks the split before it gives a decision.
#
# **Decision.** Do not ship on this evidence. Compare the assignment records with the click log, by day
# and by device, to find where B loses users or A gains them. Mend the fault and run the test again.
# Dropping 500 users at random from A would even up the sizes and leave the bias in place.
#
# ## Can a t-test compare click rates?
#
# You may hear that it cannot, because zeros and ones are not normally distributed. But a click rate is
# the mean of those zeros and ones, and in a large sample the t-test needs only the *mean* to be nearly
# normal. We can try it on the recommender's users.

# %%
clicks_a, clicks_b = clicked[saw_b == 0], clicked[saw_b == 1]
welch = ab.t_test(clicks_b, clicks_a)
print(f"t-test:     t = {welch.statistic:.4f}, p = {welch.pvalue:.4f}")
print(f"score test: z = {result.statistic:.4f}, p = {result.pvalue:.4f}")

# %% [markdown]
# The two are nearly the same. They divide the same lead by slightly different standard errors: the
# score test uses the pooled rate, and Welch's t-test, the default, uses each arm's own sample variance.
#
# That difference matters when clicks are rare and one arm is small. {numref}`fig-clicks-t` gives both
# arms a true rate of 5%, and adds up the binomial probabilities of the outcomes that each test calls
# significant.


# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-clicks-t", "caption": "On zeros and ones, Welch's t-test behaves like the score test when the arms are equal. With a small arm and few clicks it gives far too many false positives."}, "image": {"alt": "Two panels of the false positive rate against the expected clicks in B, from 1 to 100. With equal arms both tests rise together to 5 per cent. With A nine times as large, the score test stays near 5 per cent while Welch's test starts at about 35 per cent and falls slowly towards 5."}}
def false_positives(n_a, n_b, rate=0.05):
    likely = [
        np.arange(*stats.binom.ppf([1e-8, 1 - 1e-8], n, rate).astype(int))
        for n in (n_a, n_b)
    ]
    k_a, k_b = (k.ravel() for k in np.meshgrid(*likely))
    chance = stats.binom.pmf(k_a, n_a, rate) * stats.binom.pmf(k_b, n_b, rate)
    assert chance.sum() > 1 - 1e-5
    some = k_a + k_b > 0  # with no clicks at all, neither test can reject
    arms = ab.Counts(k_b[some], n_b), ab.Counts(k_a[some], n_a)
    tests = ab.t_test(*arms), ab.proportion_test(*arms, method="asymptotic")
    return [chance[some] @ (test.pvalue < 0.05) for test in tests]


sizes = np.array([20, 30, 40, 60, 100, 140, 200, 400, 1_000, 2_000])
equal, unequal = (
    np.array([false_positives(ratio * n, n) for n in sizes]) for ratio in (1, 9)
)
fig, panels = plt.subplots(
    2, 1, figsize=(6.4, 4.8), sharex=True, height_ratios=[1, 2]
)
for ax, errors in zip(panels, (100 * equal, 100 * unequal), strict=True):
    ax.axhline(5, color="#222222", linewidth=0.8)
    ax.plot(0.05 * sizes, errors[:, 1], label="score test")
    ax.plot(
        0.05 * sizes,
        errors[:, 0],
        "o--",
        color=ab.plot.LINEAR,
        fillstyle="none",
        linewidth=1,
        label="Welch's t-test",
    )
panels[0].set(title="Equal arms", ylim=(0, 10), yticks=[0, 5, 10])
ax.set(
    title="A has nine times as many users as B",
    xscale="log",
    xlabel="expected clicks in B",
    ylim=(0, 40),
    yticks=[0, 5, 20, 40],
)
ax.set_xticks([1, 2, 5, 10, 20, 50, 100], [1, 2, 5, 10, 20, 50, 100])
ax.minorticks_off()
ax.legend()
fig.supylabel("false positives (%)", fontsize="medium")
plt.show()

# %% tags=["remove-cell"]
assert abs(welch.pvalue - result.pvalue) < 1e-4
assert np.abs(equal[:, 0] - equal[:, 1]).max() < 0.01
assert unequal[:, 1].max() < 0.055
assert abs(unequal[-1, 0] - 0.05) < 0.005
quote(
    "clicks",
    welch_two=f"{unequal[sizes == 40, 0][0]:.0%}",
    welch_ten=f"{unequal[sizes == 200, 0][0]:.1%}",
    welch_hundred=f"{unequal[-1, 0]:.1%}",
)

# %% [markdown]
# With equal arms the tests go together. With unequal arms and two expected clicks in B, Welch's test
# gives {glue:text}`clicks.welch_two` false positives. A small arm that happens to get few clicks also
# gets a small sample variance, so its unlucky rate looks precise. The error rate falls to
# {glue:text}`clicks.welch_ten` at ten expected clicks and {glue:text}`clicks.welch_hundred` at a hundred.
#
# A dashboard that runs t-tests on click rates is therefore fine once each arm has a hundred or so users
# of each kind, clickers and non-clickers. When you can choose, use `proportion_test`.
#
# ## Which district should get the shop?
#
# A workwear retailer can open one shop in one of four districts. The sites would serve similar numbers of
# people, so it wants the one with the highest share of workers in the trades.
# It surveys 650 residents at random, and sorts them by district and kind of work in a
# **contingency table**, where each person is counted in exactly one cell.

# %%
survey = pd.DataFrame(
    [[90, 60, 104, 95], [30, 50, 51, 20], [30, 40, 45, 35]],
    index=["office", "trades", "other"],
    columns=["North", "East", "South", "West"],
)
survey

# %% [markdown]
# Do the districts differ at all? $H_0$ says that work and district are independent, so that every
# district has the same mix. A cell's expected count $E$ is then its column total $C$ times the share of
# all $n$ residents in its row, whose total is $R$. Pearson's statistic compares it with the observed
# count $O$:
#
# $$
# E = \frac{RC}{n}, \quad
# \chi^2 = \sum_{\text{cells}} \frac{(O - E)^2}{E}.
# $$
#
# Given the totals, the last row and the last column follow from the other cells. A table of $r$ rows and
# $c$ columns therefore has $\nu = (r - 1)(c - 1)$ degrees of freedom, here 6.

# %%
observed = survey.to_numpy()
rows, columns, n = observed.sum(axis=1), observed.sum(axis=0), observed.sum()
expected = np.outer(rows, columns) / n
chi2 = ((observed - expected) ** 2 / expected).sum()
print(f"office workers in North: 90 seen, {expected[0, 0]:.2f} expected")
print(f"χ² = {chi2:.2f}, p = {stats.chi2.sf(chi2, df=6):.5f}")

# %% [markdown]
# The p-value is small, so we have good evidence that the districts differ. `chi2_test` agrees, and its
# output goes on to say where and by how much.

# %%
districts = ab.chi2_test(survey)
districts

# %% [markdown]
# ### Which cells, and how strongly?
#
# A cell's **adjusted residual** is its surplus divided by that surplus's standard error under $H_0$:
#
# $$
# \frac{O - E}{\sqrt{E\,(1 - R/n)(1 - C/n)}}.
# $$
#
# The two brackets allow for $E$ having been fitted to the same table, which draws it towards $O$. If
# $H_0$ holds, each residual is close to standard normal, and you can read it like a $z$.
#
# With twelve cells to look at, one could easily pass 1.96 by luck. The package names only those that are
# significant at 5%/12, a rule known as the **Bonferroni correction**. We will meet this problem again
# with {ref}`many variants <many-variants>`.

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-clicks-residuals", "caption": "Three cells (outlined) stand out: East has many trades workers and few office workers, and West has few trades workers."}, "image": {"alt": "A grid of three kinds of work by four districts, giving each cell's adjusted residual and its observed and expected counts. Office in East and trades in West are strongly negative, and trades in East is strongly positive."}}
bar = stats.norm.isf(0.025 / 12)
fig, ax = plt.subplots(figsize=(6.4, 3.2))
ax.imshow(districts.residuals, cmap="PuOr_r", vmin=-9, vmax=9, aspect="auto")
for (i, j), residual in np.ndenumerate(districts.residuals):
    stands_out = abs(residual) > bar
    weight = "bold" if stands_out else "normal"
    ax.text(
        j, i - 0.03, f"{residual:+.2f}", ha="center", size=14, weight=weight
    )
    counts = f"{observed[i, j]} vs {expected[i, j]:.1f}"
    ax.text(j, i + 0.25, counts, ha="center", size=10)
    if stands_out:
        corner = (j - 0.47, i - 0.46)
        ax.add_patch(plt.Rectangle(corner, 0.94, 0.92, fill=False, lw=1.5))
ax.set_xticks(range(4), survey.columns)
ax.set_yticks(range(3), survey.index)
ax.tick_params(length=0)
ax.spines[:].set_visible(False)
ax.set_title("Adjusted residuals, with observed vs expected counts")
plt.show()

# %% tags=["remove-cell"]
assert np.allclose([chi2, districts.statistic], 24.57120286)
assert np.isclose(districts.pvalue, 0.0004098425861)
spread = np.sqrt(expected * np.outer(1 - rows / n, 1 - columns / n))
assert np.allclose(districts.residuals, (observed - expected) / spread)
assert [cell[:2] for cell in districts.drivers] == [
    ("office", "East"),
    ("trades", "East"),
    ("trades", "West"),
]
assert len(ax.patches) == 3
assert 1.96 < districts.residuals[0, 3] < bar
assert np.isclose(districts.cramers_v, np.sqrt(chi2 / (n * 2)))
assert np.all(observed.argmax(axis=0) == 0)
quote("clicks", bar=f"{bar:.2f}", v=f"{districts.cramers_v:.2f}")

# %% [markdown]
# The bar rises to {glue:text}`clicks.bar`, and three cells in {numref}`fig-clicks-residuals` clear it.
# West's surplus of office workers falls just short. East's two cells are largely one finding, since
# a district with more of one kind of worker must have fewer of the others.
#
# A small p-value does not mean that the districts differ greatly, because for a given pattern χ² grows in
# proportion to $n$. **Cramér's V** compares χ² with the largest value possible in a table of this size:
#
# $$
# V = \sqrt{\frac{\chi^2}{n\,(\min(r, c) - 1)}}.
# $$
#
# It would be 0 if every district had the same mix, and 1 if a resident's district told you their work.
# Ours is {glue:text}`clicks.v`, a modest association. Office workers are the largest group everywhere.
#
# ### From the table to the choice
#
# The retailer cares about one row. We give each district's share of trades workers a Beta posterior,
# and `prob_best` finds the probability that each share is the highest.

# %%
trades = {
    name: ab.Counts(column["trades"], column.sum())
    for name, column in survey.items()
}
best = ab.prob_best(trades)
best

# %% tags=["remove-cell"]
assert sorted(trades, key=lambda name: -best[name])[:2] == ["East", "South"]
assert min(trades, key=lambda name: best.expected_loss[name]) == "East"
quote(
    "clicks",
    east=f"{best['East']:.2f}",
    east_loss=f"{100 * best.expected_loss['East']:.1f}",
    south_loss=f"{100 * best.expected_loss['South']:.1f}",
)

# %% [markdown]
# East has the highest share with probability {glue:text}`clicks.east`. The
# {ref}`expected loss <t-test>` is how far a district's share falls short of the best one, averaged
# over the posterior. It is {glue:text}`clicks.east_loss` percentage points for East and
# {glue:text}`clicks.south_loss` for South.
#
# **Decision.** If rents are similar, open in East. South is the only serious rival, and a further survey
# would be unlikely to change the choice.
#
# ## Small tables and sparse ones
#
# ### Two rows, two columns
#
# A glassware seller drops parcels to test its packaging. With the present box, A, 39 of 42 vases survive.
# With a cheaper box, B, 52 of 71 do. The saving would cover five more breakages per hundred drops.
# (In the source, these counts are tumours in two groups of rats.)

# %%
box_a, box_b = ab.Counts(39, 42), ab.Counts(52, 71)
as_table = ab.chi2_test({"A": box_a, "B": box_b})
boxes = ab.proportion_test(box_b, box_a)
print(f"table: χ² = {as_table.statistic:.2f}, p = {as_table.pvalue:.3f}")
print(f"rates: z² = {boxes.statistic**2:.2f}, p = {boxes.pvalue:.3f}")
print(f"P(B saves money) = {1 - boxes.posterior.cdf(-0.05):.2f}")

# %% tags=["remove-cell"]
assert np.allclose([as_table.statistic, boxes.statistic**2], 6.477664689)
assert np.allclose([as_table.pvalue, boxes.pvalue], 0.01092384156)
assert as_table.expected.min() > 5
assert np.allclose(np.abs(as_table.residuals), abs(boxes.statistic))
yates = stats.chi2_contingency(as_table.observed).pvalue
fisher = stats.fisher_exact(as_table.observed).pvalue
assert max(yates, fisher) < 0.05
assert boxes.posterior.cdf(-0.05) > 0.95
assert boxes.posterior.mean < -0.05
quote(
    "clicks",
    box_pays=f"{1 - boxes.posterior.cdf(-0.05):.2f}",
    box_gap=f"{-100 * boxes.effect:.0f}",
    box_range=f"{-100 * boxes.ci[1]:.0f} to {-100 * boxes.ci[0]:.0f}",
    smallest=f"{as_table.expected.min():.1f}",
    yates=f"{yates:.3f}",
    fisher=f"{fisher:.3f}",
)

# %% [markdown]
# On a 2 × 2 table the χ² test and the score test {ref}`are the same <chi2-test>`, and
# `proportion_test` tells you more: B's survival rate is lower by {glue:text}`clicks.box_gap`
# points, with a 95% confidence interval of {glue:text}`clicks.box_range`.
#
# One cell holds only three broken vases, but the usual rule of at least 5 per cell concerns *expected*
# counts, and the smallest is {glue:text}`clicks.smallest`. SciPy's continuity-corrected χ² test
# (p = {glue:text}`clicks.yates`) and its Fisher test (p = {glue:text}`clicks.fisher`) lead to the same
# conclusion.
#
# **Decision.** Keep the present box. The cheaper one pays only if it trails by less than five points,
# and the posterior probability of that is {glue:text}`clicks.box_pays`.
#
# ### When expected counts are tiny
#
# A table is **sparse** when some of its expected counts are very small. Here is one of our own, with the
# outcome of 512 customers' payments by device. Should an engineer drop everything to mend the TV app?

# %%
payments = pd.DataFrame(
    [[290, 8, 2], [192, 7, 1], [11, 0, 1]],
    index=["phone", "laptop", "TV"],
    columns=["paid", "declined", "crashed"],
)
rough = ab.chi2_test(payments, method="asymptotic")
print(f"from the χ² curve: p = {rough.pvalue:.3f}")

# %% [markdown]
# The χ² curve finds a significant difference between devices. Left to its default, the package declines
# to use that curve, and says why.

# %%
sparse = ab.chi2_test(payments)
sparse

# %% tags=["remove-cell"]
assert rough.pvalue < 0.05 < sparse.pvalue
assert "Monte Carlo" in sparse.method
terms = (sparse.observed - sparse.expected) ** 2 / sparse.expected
any_tv_crash = stats.hypergeom.sf(0, 512, 4, 12)
assert terms[2, 2] > 0.8 * sparse.statistic
assert any_tv_crash > 0.05
tv, informed = (
    ab.proportion_test(ab.Counts(1, 12), prior=prior).posterior.interval()
    for prior in (None, ab.Beta(1, 99))
)
assert informed[0] < 3 / 500 < tv[0]
quote(
    "clicks",
    tv_expected=f"{sparse.expected[2, 2]:.2f}",
    tv_term=f"{terms[2, 2]:.1f}",
    sparse_chi2=f"{sparse.statistic:.1f}",
    sparse_p=f"{sparse.pvalue:.3f}",
    sparse_error=f"{np.sqrt(sparse.pvalue * (1 - sparse.pvalue) / 19_999):.3f}",
    any_tv_crash=f"{any_tv_crash:.0%}",
    tv_informed="{:.1%} to {:.1%}".format(*informed),
    tv_range="{:.0%} to {:.0%}".format(*tv),
)

# %% [markdown]
# We expected {glue:text}`clicks.tv_expected` crashes on TV, so that single crash supplies
# {glue:text}`clicks.tv_term` of the total χ² of {glue:text}`clicks.sparse_chi2`. The smooth curve treats
# this as rare. Yet if four crashes fall at random among these customers, at least one lands on a TV
# {glue:text}`clicks.any_tv_crash` of the time.
#
# The default is a **Monte Carlo test**. In effect it shuffles the outcomes among the customers many times,
# and counts how often χ² is at least as large as ours. That gives p = {glue:text}`clicks.sparse_p`, with
# a Monte Carlo standard error of {glue:text}`clicks.sparse_error`. The seed is fixed, so the answer is
# repeatable.
#
# With only twelve customers, the posterior leans heavily on the prior. The 95% credible interval for the
# TV app's crash rate is {glue:text}`clicks.tv_range` under a uniform prior, which thinks frequent crashes
# quite normal. Under $\mathrm{Beta}(1, 99)$, which expects about 1%, it is {glue:text}`clicks.tv_informed`.
#
# **Decision.** Read the report of that one crash and keep counting. The table is too thin to justify an
# emergency, or to clear the app.
#
# ## Summary
#
# - The same rate can be convincing from 10,000 users and inconclusive from 1,000. Report an interval
#   beside the p-value.
# - Check the arms' sizes before their rates. Lost users can create a whole effect, and the test, the
#   linear model and the posterior will all believe it.
# - A t-test on zeros and ones matches the score test when counts are large. Welch's version fails with
#   few clicks and unequal arms.
# - In a table, χ² asks whether there is a pattern, adjusted residuals say where, and Cramér's V says how
#   strong it is. Base the decision on the rates that matter to the business.
# - When an expected count is under 5, use an exact or Monte Carlo p-value, as `chi2_test` does by default.
#
# The next chapter compares {ref}`many variants <many-variants>` at once, and
# {ref}`Which test? <which-test>` helps you match a question to a method.
#
# ## Exercises
#
# **Exercise 1.** A city gives a grant to delivery firms whose fleets are more than 15% electric. One firm
# owns 73 vans, of which 13 are electric. Test its share against 15%, one-sided. Should it get the grant?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
vans = ab.Counts(13, 73)
fleet = ab.proportion_test(vans, null=0.15, alternative="greater")
print(f"share = {vans.rate:.1%}, z = {fleet.statistic:.2f}")
print(
    f"p = {stats.norm.sf(fleet.statistic):.3f} from z, {fleet.pvalue:.3f} exact"
)
print(f"P(rate > 15%) = {fleet.posterior.prob_greater:.2f}")
assert vans.rate > 0.15
assert np.allclose([fleet.statistic, fleet.pvalue], [0.67195059, 0.29592864])

# %% [markdown]
# :::{dropdown} What it shows
# The test is far from significant, and the firm should get the grant. The 73 vans are the whole fleet, so
# its share is known exactly and is above 15%. A test or a posterior would be of use only if these vans
# were a random sample from a much larger fleet. In that case they would leave the question open.
# :::
#
# **Exercise 2.** A streaming service polls its subscribers about a proposed home page. It is liked by 46%
# of 247 monthly subscribers and 49% of 185 annual ones. Recover the nearest whole counts and compare the
# groups. Does the poll justify a separate page for each? Does it show that they feel the same?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
monthly = ab.Counts(round(0.46 * 247), 247)
annual = ab.Counts(round(0.49 * 185), 185)
poll = ab.proportion_test(annual, monthly)
low, high = 100 * np.array(poll.ci)
print(f"counts: {monthly.successes} and {annual.successes}")
print(f"z = {poll.statistic:.3f}, p = {poll.pvalue:.3f}")
print(f"annual − monthly: {low:.1f} to {high:+.1f} points (95% confidence)")
print(f"P(annual like it more) = {poll.posterior.prob_greater:.2f}")
assert np.isclose(poll.pvalue, 0.5318632631)
assert low < -5
assert high > 10

# %% [markdown]
# :::{dropdown} What it shows
# Neither. The counts are reconstructed from rounded shares, and their gap is well within sampling noise,
# so the poll gives no reason to build two pages. But the confidence interval includes a gap of five points
# one way and ten the other. If gaps of that size would change your plans, you need a larger poll.
# :::
#
# **Exercise 3.** Suppose that the supplier's recommender really has a click rate of 51%. How often
# would the shop's one-sided test be significant with 1,000 users, with 10,000 and with 16,000? This
# probability is the test's {ref}`power <planning>`.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
power = {}
for size in (1_000, 10_000, 16_000):
    most_that_fails = stats.binom.ppf(0.95, size, 0.5)
    power[size] = stats.binom.sf(most_that_fails, size, 0.51)
print("\n".join(f"{size:>6,} users: {power[size]:.0%}" for size in power))
assert power[1_000] < 1 / 6
assert 0.6 < power[10_000] < 2 / 3
assert 0.8 < power[16_000] < 0.82

# %% [markdown]
# :::{dropdown} What it shows
# The small trial would miss the real lead more than five times in six, so its failure told us little. Even
# 10,000 users would miss it more than a third of the time. For the customary power of 80%, the shop needs
# about 16,000.
# :::
#
# **Exercise 4.** Check three experiments for a sample ratio mismatch. Two were planned as even splits, and
# have 1,050 against 1,000 users and 502,500 against 497,500. The third was planned as 90% to 10%, and has
# 90,400 against 9,600. Guess first, then compute.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
checks = [
    ab.sample_ratio([1_050, 1_000]),
    ab.sample_ratio([502_500, 497_500]),
    ab.sample_ratio([90_400, 9_600], split=[90, 10]),
]
print("\n".join(f"p = {c.pvalue:.2g}, mismatch: {c.mismatch}" for c in checks))
assert [c.mismatch for c in checks] == [False, True, True]

# %% [markdown]
# :::{dropdown} What it shows
# The first has the same ratio as the recommender experiment, and passes, because small samples often split
# that unevenly. The other two are within half a percentage point of their plans, and both fail. No fixed
# tolerance on the shares can stand in for the test.
# :::
#
# **Exercise 5.** Imagine a survey of the districts ten times as large, with exactly the same proportions.
# What happens to χ², to the largest adjusted residual and to Cramér's V?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
bigger = ab.chi2_test(10 * survey)
print(
    "\n".join(
        f"χ² = {test.statistic:5.1f}, V = {test.cramers_v:.3f}, "
        f"largest residual {np.abs(test.residuals).max():.1f}"
        for test in (districts, bigger)
    )
)
assert np.isclose(bigger.statistic, 10 * districts.statistic)
assert np.allclose(bigger.residuals, 10**0.5 * districts.residuals)
assert np.isclose(bigger.cramers_v, districts.cramers_v)

# %% [markdown]
# :::{dropdown} What it shows
# χ² grows tenfold and every residual by $\sqrt{10}$, while V stays the same. The first two measure the
# evidence for a pattern, and V measures its size. With enough data even a trivial pattern is significant,
# so look at V and at the rates themselves before you act.
# :::
