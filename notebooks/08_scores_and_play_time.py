# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# (scores)=
# # Scores and play time
#
# A product team has asked 28 people to rate its app, and wants to know whether it is good enough to
# advertise. Nobody in the room will say which test to run. We have to work that out from the
# question, and hand back an answer that the team can act on.
#
# This part of the book practises that job. Each case goes from a business question, through a test
# and its posterior, to a decision. Here the cases concern averages, and they raise four choices:
# one side or two, which null value, paired or not, and t or z. The derivations are in
# {ref}`the chapter on the t-test <t-test>`.
#
# The data come from an article on business evaluation (see the {ref}`sources <sources>`). Treat
# them as illustrative. We have added the costs, margins and decisions.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import abnotes as ab
from abnotes.book import quote, table

plt.style.use("abnotes.book")

# %% [markdown]
# ## Is the app good enough to advertise?
#
# Each user rates the app's look, ease of use, browsing, friendliness and trustworthiness, each
# anywhere from 0 to 10. The average is that user's **experience score**. Here are one
# user's ratings, and the scores of all 28.

# %%
ratings = [4, 7, 6, 7, 8]
scores = np.array([
    6.2, 5.3, 8.7, 7.4, 5.2, 6.9, 8.3, 4.4, 7.8, 6.5, 5.9, 5.3, 5.4, 7.5,
    7.4, 4.3, 8.5, 6.9, 6.4, 4.7, 8.7, 6.4, 9.2, 6.3, 4.7, 6.5, 5.4, 7.1,
])  # fmt: skip
print(f"one user's score: {np.mean(ratings):.1f}")
print(f"all users: mean {scores.mean():.4f}, sd {scores.std(ddof=1):.4f}")

# %% [markdown]
# Averaging first matters, because a generous user is generous five times over. We have 28
# independent observations, although we collected 140 ratings.
#
# The team will advertise if the mean score $\mu$ of all its users beats the industry benchmark of
# 6. Comparing one mean with a fixed number calls for the one-sample t-test, with $\nu = n - 1$
# degrees of freedom:
#
# $$
# t = \frac{\bar x - 6}{s / \sqrt n}.
# $$
#
# Only a high score leads to action, so we test $H_0: \mu \le 6$ against $H_1: \mu > 6$ and take the
# upper tail.

# %%
n = scores.size
t = (scores.mean() - 6) / (scores.std(ddof=1) / np.sqrt(n))
print(f"t = {t:.4f}, p = {stats.t.sf(t, n - 1):.4f}")

# %% [markdown]
# In `abnotes` the benchmark goes in `null`. With one sample, the "effect" is the mean itself.

# %%
benchmark = ab.t_test(scores, null=6, alternative="greater")
benchmark

# %% tags=["remove-cell"]
either_way = ab.t_test(scores, null=6)
assert np.isclose(np.mean(ratings), 6.4)
assert np.allclose([benchmark.statistic, t], 2.076129747)
assert np.isclose(benchmark.pvalue, 0.0237647463)
assert np.isclose(benchmark.posterior.cdf(6), benchmark.pvalue)
quote(
    "scores",
    p=f"{benchmark.pvalue:.3f}",
    above=f"{benchmark.posterior.prob_greater:.1%}",
    credible="{:.2f} to {:.2f}".format(*benchmark.posterior.interval()),
)

# %% [markdown]
# If the true mean were exactly 6, a t this large or larger would turn up with probability
# {glue:text}`scores.p`. That calculation assumes the null, so it
# {ref}`cannot tell us how probable the null is <p-values>`. For that we need a prior. With a flat
# one, the app beats the benchmark with probability {glue:text}`scores.above`, and the 95% credible
# interval for its mean is {glue:text}`scores.credible` ({numref}`fig-scores-benchmark`).

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-scores-benchmark", "caption": "Many individual users score the app below 6, yet the mean of all users is very probably above it. The hatched area is the posterior probability that it is not."}, "image": {"alt": "Above, 28 dots spread from about 4 to 9, on both sides of a dashed line at 6. Below, on the same scale, a narrow posterior curve with only a small hatched tail to the left of that line."}}
fig, (dots_ax, ax) = plt.subplots(
    2, 1, sharex=True, figsize=(6.4, 3.8), height_ratios=[1, 2.6]
)
ordered = np.sort(scores)
stack = np.arange(n) - np.searchsorted(ordered, ordered)
dots_ax.plot(ordered, stack, "o", color=ab.plot.CONTROL, markersize=5)
dots_ax.text(9.45, 2.1, "single users", color=ab.plot.CONTROL, ha="right")
dots_ax.set(yticks=[], ylim=(-0.7, 3.2))
dots_ax.spines["left"].set_visible(False)
ab.plot.mark(6, "benchmark", ax=dots_ax)
ab.plot.density(benchmark.posterior, span=(4, 9.5), ax=ax, color=ab.plot.BAYES)
ab.plot.shade(benchmark.posterior, high=6, ax=ax, hatch="////")
ax.axvline(6, color="#222222", linestyle="--", linewidth=1)
ax.text(6.9, 1, "posterior of the mean", color=ab.plot.BAYES)
tail = benchmark.posterior.cdf(6)
ax.text(5.8, 0.12, f"{tail:.1%}", color=ab.plot.BAYES, ha="right")
ax.set_xlabel("experience score (points out of 10)")
assert np.isclose(ab.plot.shaded_area(ax), tail, rtol=1e-3)
plt.show()

# %% [markdown]
# **Decision.** Go ahead. The app very probably clears the benchmark, though perhaps narrowly, so do
# not claim that it is far ahead. This assumes that the 28 resemble the people whom the adverts will
# bring in. No test can correct for a panel of fans.
#
# ### One side or two?
#
# We took one side because of what the team would do with the answer, which was settled before
# anybody gave a rating. "The sample mean is above 6" would be a bad reason, since
# {ref}`choosing the side afterwards <p-values>` doubles the false positives. When a change in
# either direction would matter, or nobody wrote the side down, use two.
#
# Here is the two-sided test. We also run it with the mean cut short to 6.54, as the article has it.

# %%
shortened = ab.Summary(n=28, mean=6.54, sd=1.3927)
for name, sample in [("full data", scores), ("mean 6.54", shortened)]:
    result = ab.t_test(sample, null=6)
    print(
        f"{name}: t = {result.statistic:.4f}, p = {result.pvalue:.5f},",
        f"P(mean > 6) = {result.posterior.prob_greater:.3f}",
    )

# %% tags=["remove-cell"]
assert np.isclose(either_way.pvalue, 0.0475294926)
assert np.isclose(ab.t_test(shortened, null=6).pvalue, 0.05001291209)
assert np.isclose(either_way.posterior.cdf(6), benchmark.posterior.cdf(6))

# %% [markdown]
# With two sides the p-value doubles and only just stays below 0.05. Dropping the mean's last
# digits is enough to push it over. The posterior does not depend on the choice of sides and hardly
# notices the lost digits, so our advice stands. Round only when you report, and read p-values just
# either side of 0.05 as much the same evidence.
#
# ## Did the update do harm?
#
# The team then rebuilds one component so that it is cheaper to maintain. A fresh group of users
# scores the new version, B, and the first 28 serve as the control, A. The groups are different
# people, so we use Welch's test. A rise and a fall would both be news, so it has two sides.

# %%
updated = np.array([
    8.2, 5.5, 4.7, 7.4, 6.2, 6.3, 4.3, 6.4, 7.5, 8.5, 5.4, 6.3,
    5.6, 5.5, 7.4, 4.7, 8.2, 4.9, 5.4, 4.6, 8.3, 6.6, 9.2, 6.3,
])  # fmt: skip
change = ab.t_test(updated, scores)
change

# %% tags=["remove-cell"]
assert updated.size == 24
assert np.allclose(
    [change.statistic, change.df, change.pvalue, *change.ci],
    [-0.397115715, 48.62226207, 0.6930200005, -0.9380772117, 0.6285534022],
)
quote(
    "scores",
    drop=f"{-change.effect:.2f}",
    change_p=f"{change.pvalue:.2f}",
    worst=f"{-change.ci[0]:.2f}",
)

# %% [markdown]
# The mean fell by {glue:text}`scores.drop` points, well within the noise: p is
# {glue:text}`scores.change_p`. (The article counts 22 users but lists these 24, so its t differs.)
# The fractional degrees of freedom come from {ref}`Satterthwaite's formula <t-test>`.
#
# For the linear model, we regress the score on a label that is 1 for the new version. The table
# sets its slope beside the test and the posterior.

# %%
is_new = np.repeat([0, 1], [scores.size, updated.size])
slope = ab.linear_model(np.r_[scores, updated], {"new": is_new})["new"]

# %% tags=["hide-input"]
assert np.allclose([slope.effect, change.posterior.mean], change.effect)
assert np.isclose(
    slope.pvalue, ab.t_test(updated, scores, equal_var=True).pvalue, rtol=1e-9
)
half, rise = change.pvalue / 2, change.posterior.prob_greater
assert max(abs(slope.pvalue / 2 - half), abs(rise - half)) < 0.005
views = [
    ("Welch's t-test", change.ci, half, "the reference"),
    (
        "Linear model",
        slope.ci,
        slope.pvalue / 2,
        f"exact for pooled; {abs(slope.pvalue / 2 - half):.4f} from Welch",
    ),
    (
        "Posterior, flat prior",
        change.posterior.interval(),
        rise,
        f"approximate: {abs(rise - half):.4f} from Welch",
    ),
]
table(
    ["View", "95% interval", "Tail", "Match"],
    [
        [name, f"{low:.2f} to {high:.2f}", f"{tail:.4f}", match]
        for name, (low, high), tail, match in views
    ],
)

# %% [markdown]
# The tail is half the two-sided p-value or, in the last row, the probability that the update raised
# the mean score. The first two intervals are confidence intervals and the third is a credible
# interval. All three views leave the direction of the change open.
#
# ### Non-inferiority: put the margin in the null
#
# It is tempting to report "no significant difference, so the update is safe". But the confidence
# interval includes a loss of {glue:text}`scores.worst` points, which would take the app below the
# benchmark.
#
# The team never expected better scores. It wants the savings, provided that users lose little.
# Suppose it agreed beforehand that it could bear a loss of up to half a point, the **margin** $m$. A
# **non-inferiority test** assumes that the update is at least that harmful, and asks the data to
# show otherwise:
#
# $$
# \begin{aligned}
# H_0 &: \delta \le -m, \\
# H_1 &: \delta > -m.
# \end{aligned}
# $$
#
# This is the usual one-sided test, with the distance measured from $-m$:
# $t = (\hat\delta + m)/\mathrm{SE}$. We pass $-m$ as `null`.

# %%
safe = ab.t_test(updated, scores, null=-0.5, alternative="greater")
print(f"t = {safe.statistic:.2f}, p = {safe.pvalue:.2f}")
print(f"one-sided 95% confidence limit: {safe.ci[0]:.2f}")
print(f"P(effect > -0.5) = {safe.posterior.prob_greater:.2f}")

# %% tags=["remove-cell"]
assert np.isclose(safe.statistic, (change.effect + 0.5) / change.standard_error)
assert safe.pvalue > 0.05
assert safe.ci[0] < -0.5
assert scores.mean() + change.ci[0] < 6
assert round(1 / safe.posterior.cdf(-0.5)) == 5
quote("scores", harm=f"{safe.posterior.cdf(-0.5):.0%}")

# %% [markdown]
# The update would pass if its lower confidence limit were above -0.5, and it falls short. The
# posterior gives a loss beyond the margin a probability of {glue:text}`scores.harm`
# ({numref}`fig-scores-margin`).

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-scores-margin", "caption": "The update is not significantly different from the old version, but a loss beyond the margin (hatched) remains quite plausible."}, "image": {"alt": "A posterior curve centred a little below zero. About a fifth of its area is hatched, to the left of a dashed line at the margin of minus half a point."}}
fig, ax = plt.subplots()
ab.plot.density(safe.posterior, span=(-1.7, 1.4), ax=ax, color=ab.plot.BAYES)
ab.plot.shade(safe.posterior, high=-0.5, ax=ax, hatch="////")
ab.plot.mark(-0.5, "margin", ax=ax)
ab.plot.mark(0, "no change", ax=ax)
harm = safe.posterior.cdf(-0.5)
ax.text(
    -0.85, 0.3, f"too harmful:\n{harm:.0%}", color=ab.plot.BAYES, ha="right"
)
ax.set_xlabel("change in the mean score (points), given the data")
assert np.isclose(ab.plot.shaded_area(ax), harm, rtol=1e-3)
plt.show()

# %% [markdown]
# How much does the choice of rule matter? We simulate 20,000 studies like ours, with normal scores,
# in which the update truly costs the full half point. One rule ships unless the two-sided test
# finds a significant fall. The other ships only if the update passes the non-inferiority test.


# %%
def shipped(effect, a, b):
    b = ab.Summary(b.n, b.mean + effect, b.sd)
    usual = ab.t_test(b, a)
    fell = (usual.pvalue < 0.05) & (usual.effect < 0)
    margin = ab.t_test(b, a, null=-0.5, alternative="greater")
    return np.mean(~fell), np.mean(margin.pvalue < 0.05)


rng = np.random.default_rng(8)
a = ab.Summary.of_rows(rng.normal(6.5, 1.4, (20_000, 28)))
b = ab.Summary.of_rows(rng.normal(6.5, 1.4, (20_000, 24)))
lax, strict = shipped(-0.5, a, b)
print(f"no significant fall: {lax:.0%} ship; non-inferior: {strict:.0%} ship")

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-scores-rules", "caption": "With 28 and 24 users, waiting for a significant fall lets most updates at the margin through. The non-inferiority test holds that risk to 5%, but needs more users to pass harmless ones. Monte Carlo standard errors are below half a point."}, "image": {"alt": "Two rising curves of the share of updates shipped against the true effect. At the margin, the dashed curve for no significant fall is near three quarters and the solid curve for non-inferiority is at 5 per cent. At no change they are near 100 per cent and one third."}}
effects = np.linspace(-1.5, 1, 26)
curves = 100 * np.array([shipped(effect, a, b) for effect in effects])
fig, ax = plt.subplots()
ax.plot(effects, curves[:, 0], "--", color=ab.plot.CONTROL)
ax.plot(effects, curves[:, 1], color=ab.plot.CLASSICAL)
ax.text(-0.85, 58, "no significant\nfall", color=ab.plot.CONTROL, ha="right")
ax.text(0.3, 52, "non-inferior", color=ab.plot.CLASSICAL)
ab.plot.mark(-0.5, "margin", ax=ax)
ab.plot.mark(0, "no change", ax=ax)
ax.set(
    xlabel="true change in the mean score (points)",
    ylabel="updates shipped (%)",
    xlim=(-1.5, 1),
    ylim=(0, 102),
)
plt.show()

# %% tags=["remove-cell"]
assert abs(strict - 0.05) < 3 * np.sqrt(0.05 * 0.95 / 20_000)
assert 0.7 < lax < 0.8
harmless = shipped(0, a, b)[1]
assert 0.3 < harmless < 0.4
needed = 2 * (1.4 * stats.norm.ppf([0.95, 0.8]).sum() / 0.5) ** 2
quote(
    "scores",
    lax=f"{lax:.0%}",
    harmless=f"{harmless:.0%}",
    needed=f"{round(needed, -1):.0f}",
)

# %% [markdown]
# The first rule ships {glue:text}`scores.lax` of these harmful updates, and a smaller study would
# ship even more. The second holds the risk to 5%. Its price shows in {numref}`fig-scores-rules`:
# with so few users, an update that does no harm at all passes only {glue:text}`scores.harmless` of
# the time.
#
# **Decision.** Hold the update for now. There is about one chance in five that it costs more than
# we agreed to bear. Run a new study with about {glue:text}`scores.needed` users per version.
# Exercise 5 finds that number. The new study should assign both versions at random in the same
# week, since anything that changed between our two rounds is mixed up with the update.
#
# ## Does one branch outsell the other?
#
# A retailer has branches in Hangzhou and Zhengzhou, and eleven months of sales for each. Hangzhou
# is ahead. Is its lead steady enough to justify reorganising Zhengzhou along the same lines?
#
# The Zhengzhou series is a **reconstruction**. It is missing from the article, and these values
# reproduce the p-value printed there. Other values would do that too, and their order is a guess,
# so what follows illustrates a method and says nothing about real shops.
#
# ### Paired or not?
#
# Data are **paired** when the design ties each value in one group to one value in the other: the
# same person twice, the same test case for two models, or here the same month. A paired test takes
# the difference within each pair, and runs a one-sample test on those differences. We try both
# analyses to see what pairing changes.

# %%
hangzhou = np.array([24, 25, 23, 26, 27, 25, 25, 28, 30, 31, 29])
zhengzhou = np.array([23, 25, 26, 27, 23, 24, 22, 23, 25, 29, 30])
unpaired = ab.t_test(hangzhou, zhengzhou)
paired = ab.t_test(hangzhou, zhengzhou, paired=True)
for result in unpaired, paired:
    print(
        f"{result.method:>14}: lead {result.effect:.2f},",
        f"SE {result.standard_error:.2f}, p = {result.pvalue:.4f}",
    )

# %% tags=["remove-cell"]
r = np.corrcoef(hangzhou, zhengzhou)[0, 1]
s_b, s_a = hangzhou.std(ddof=1), zhengzhou.std(ddof=1)
assert np.allclose(
    [unpaired.pvalue, paired.pvalue, r],
    [0.202739879, 0.09557125176, 0.4878210004],
)
assert np.isclose(
    paired.standard_error**2, (s_a**2 + s_b**2 - 2 * r * s_a * s_b) / 11
)
assert 0.45 < (paired.standard_error / unpaired.standard_error) ** 2 < 0.55
gaps = hangzhou - zhengzhou
assert np.corrcoef(gaps[1:], gaps[:-1])[0, 1] > 0.3
assert paired.posterior.interval()[0] < 0
quote(
    "scores",
    r=f"{r:.2f}",
    leads=f"{paired.posterior.prob_greater:.2f}",
    lead_interval="{:.1f} to {:.1f}".format(*paired.posterior.interval()),
)

# %% [markdown]
# Neither two-sided test is significant. The lead is the same in both, but the paired standard error
# is smaller. A month that is good for both branches leaves their difference alone. With $n$ pairs,
# standard deviations $s_A$ and $s_B$, and a correlation $r$ between the two series,
#
# $$
# \mathrm{SE}^2 = \frac{s_A^2 + s_B^2 - 2 r s_A s_B}{n}.
# $$
#
# The unpaired test leaves out the last term. Here $r$ is {glue:text}`scores.r`, so pairing roughly
# halves the variance and narrows the posterior ({numref}`fig-scores-branches`). Let the design make
# this choice, before you see either p-value. Two lists of equal length need not be pairs.

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-scores-branches", "caption": "The branches share some of their ups and downs (above). Pairing by month removes that shared noise and narrows the posterior of Hangzhou's lead (below)."}, "image": {"alt": "Above, two lines of monthly sales that both end higher than they start, with Hangzhou on top in most months. Below, two posterior curves with the same centre; the solid paired one is taller and narrower than the dashed unpaired one."}}
fig, (sales_ax, ax) = plt.subplots(
    2, 1, figsize=(6.4, 5.4), gridspec_kw={"hspace": 0.08}
)
months = np.arange(1, 12)
sales_ax.vlines(months, hangzhou, zhengzhou, color="#cccccc", linewidth=1)
sales_ax.plot(months, hangzhou, "o-", color=ab.plot.TREATMENT)
sales_ax.plot(months, zhengzhou, "s--", color=ab.plot.CONTROL)
sales_ax.text(8.4, 29.6, "Hangzhou", color=ab.plot.TREATMENT, ha="right")
sales_ax.text(9.1, 22.2, "Zhengzhou\n(reconstructed)", color=ab.plot.CONTROL)
sales_ax.set(xlabel="month", ylabel="sales (arbitrary units)", xticks=months)
for result, style in [(paired, "-"), (unpaired, "--")]:
    ab.plot.density(
        result.posterior,
        span=(-3, 6),
        ax=ax,
        color=ab.plot.BAYES,
        linestyle=style,
    )
ax.text(2.15, 0.4, "paired", color=ab.plot.BAYES)
ax.text(3.35, 0.11, "unpaired", color=ab.plot.BAYES)
ab.plot.mark(0, "no lead", ax=ax)
ax.set_xlabel("Hangzhou's mean lead (units per month), given the data")
plt.show()

# %% [markdown]
# The paired posterior gives Hangzhou a probability of {glue:text}`scores.leads` of leading in the
# long run, with a 95% credible interval of {glue:text}`scores.lead_interval` units a month. (The
# interval reaches below zero because it leaves out only 2.5% on each side.) Even
# that is probably too confident. It treats the months as independent, while Hangzhou's largest
# leads come in a run.
#
# **Decision.** Do not reorganise on this evidence. Hangzhou probably sells a little more, but that
# could be due to its city as easily as its methods. Nobody assigned these branches at random. To
# learn whether a practice works, try it in Zhengzhou during randomly chosen weeks.
#
# ## Do players stay longer?
#
# Before launching a game, a studio surveyed potential players and budgeted for 10 hours of play a
# week. After launch, 50,000 players average 10.5 hours, with a standard deviation of 6. Is the game
# beating its budget?
#
# The **z-test** has the same statistic as the t-test. It treats $\sigma$ as known, and so takes its
# tail from the normal curve. At this size the sample's $s$ is a very good stand-in, and a summary
# is all the data we need.

# %%
players = ab.Summary(n=50_000, mean=10.5, sd=6)
budget = ab.z_test(players, null=10, alternative="greater")
low, high = budget.posterior.interval()
print(f"z = {budget.statistic:.2f}, p = {budget.pvalue:.1e}")
print(f"95% credible interval: {low:.2f} to {high:.2f} hours")

# %% tags=["remove-cell"]
assert np.isclose(budget.statistic, 18.63389981)
assert np.isclose(budget.pvalue, 8.531332512e-78, rtol=1e-6, atol=0)

# %% [markdown]
# The p-value is tiny, though not zero, and its digits deserve no trust so far out in the tail.
# Chance is ruled out, and the interval is the useful part. Whether players have outdone the
# *survey* is another question, because the survey had sampling error too (Exercise 6).
#
# **Decision.** Budget on 10.5 hours, and check again once the novelty has worn off.
#
# ### Is the new module worth keeping?
#
# Next the studio runs a randomised experiment, with 50,000 players in each arm. Those without a new
# game module average 10.5 hours, with a standard deviation of 6. Those with it average 10.6, with a
# standard deviation of 8. The module could help or hurt, so we use two sides. We convert to minutes,
# which are easier to picture.

# %%
without = ab.Summary(n=50_000, mean=10.5 * 60, sd=6 * 60)
with_module = ab.Summary(n=50_000, mean=10.6 * 60, sd=8 * 60)
module = ab.z_test(with_module, without)
module

# %% tags=["remove-cell"]
assert np.allclose(
    [module.statistic, module.pvalue], [2.236067977, 0.02534731868]
)
assert np.allclose(np.array(module.ci) / 60, [0.01234774594, 0.1876522541])
assert module.ci[0] < 1
quote(
    "scores",
    gain=f"{module.effect:.0f}",
    gain_ci="{:.1f} to {:.1f}".format(*module.ci),
)

# %% [markdown]
# The gain of {glue:text}`scores.gain` minutes a week is significant, but its confidence interval,
# {glue:text}`scores.gain_ci` minutes, includes gains too small to pay for anything. Suppose that
# the module's upkeep costs as much as 2 minutes of weekly play bring in. Then 2 is the null that
# matters.
#
# Suppose also that the studio's past features seldom moved play time by more than 6 minutes either
# way, which suggests the prior $\mathcal N(0, 3^2)$. Under this prior, and again under a flat one,
# we compare the {ref}`expected losses <t-test>`: how many minutes per player we give up, on
# average, through the risk that our choice is the wrong one.

# %%
priors = {"flat": None, "sceptical": ab.Normal(0, 3)}
beliefs = {
    name: ab.z_test(with_module, without, null=2, prior=prior).posterior
    for name, prior in priors.items()
}
for name, belief in beliefs.items():
    print(
        f"{name:>9}: gain {belief.mean:.1f},",
        f"P(pays) {belief.prob_greater:.2f},",
        f"loss {belief.loss_if_treatment:.2f} if kept,",
        f"{belief.loss_if_control:.2f} if dropped",
    )

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-scores-module", "caption": "A sceptical prior nearly halves the expected gain, but leaves it above break-even. The hatched areas are the probabilities that the module does not pay for its upkeep."}, "image": {"alt": "Two posterior curves, one above the other, hatched to the left of a break-even line at 2 minutes. The flat-prior curve is centred on 6 minutes with a small hatched tail. The sceptical curve is centred near 3 minutes with a quarter of its area hatched."}}
fig, panels = plt.subplots(2, 1, sharex=True, sharey=True, figsize=(6.4, 4.2))
for ax, (name, belief) in zip(panels, beliefs.items(), strict=True):
    ab.plot.density(belief, span=(-6, 16), ax=ax, color=ab.plot.BAYES)
    ab.plot.shade(belief, high=2, ax=ax, hatch="////")
    ax.text(15.8, 0.16, f"{name} prior", ha="right", weight="bold")
    ax.text(
        -5.8, 0.05, f"does not pay:\n{belief.cdf(2):.0%}", color=ab.plot.BAYES
    )
    assert np.isclose(ab.plot.shaded_area(ax), belief.cdf(2), rtol=1e-3)
ab.plot.mark(2, "break-even", ax=panels[0])
ax.axvline(2, color="#222222", linestyle="--", linewidth=1)
ax.set_xlabel("gain (minutes per player per week), given the data")
plt.show()

# %% tags=["remove-cell"]
assert all(x.loss_if_treatment < x.loss_if_control for x in beliefs.values())
doubter = beliefs["sceptical"]
assert 0.5 < doubter.mean / module.effect < 0.6
assert round(4 * doubter.prob_greater) == 3
quote("scores", shrunk=f"{doubter.mean:.0f}")

# %% [markdown]
# Keeping the module has the smaller expected loss under both priors, although the sceptical one
# makes it a closer call ({numref}`fig-scores-module`). We held the app update back on similar odds,
# but there the team had set a limit on harm and another study was cheap. Here the studio simply
# wants the better bet.
#
# One number in the summary deserves a second look. The standard deviation grew by two hours while
# the mean moved by minutes, so the module does not affect everyone alike. Some players may have
# been put off while others were drawn in, or a few sessions may have been left running overnight.
#
# **Decision.** Keep the module, once you have checked that the longest sessions are real. Expect
# about {glue:text}`scores.shrunk` extra minutes a week, with three chances in four of covering the
# upkeep, and find out whether some players now play much less.
#
# (scores-t-or-z)=
# ## t or z?
#
# A popular rule says to use z whenever there are more than 30 observations, because by then the
# sample mean is normal and $s$ is as good as $\sigma$. We can test both claims. We draw 100,000
# samples of 31, and test each against its true mean, so that every rejection is a false positive.
# We do this for normal data, and for **lognormal** data, whose logarithms are normal. Such data are
# **skewed**, with a long tail on one side, as time and money usually are.


# %%
def false_positives(test, samples, truth, **options):
    result = test(samples, null=truth, **options)
    wrong = result.pvalue < 0.05
    too_low = result.statistic < 0
    return np.mean(wrong & too_low), np.mean(wrong & ~too_low)


# %% [markdown]
# The function counts false positives in each tail. We apply it to both tests, and also try giving
# the z-test the true $\sigma$.

# %%
draws = np.random.default_rng(30).normal(size=(100_000, 31))
normal, skewed = ab.Summary.of_rows(draws), ab.Summary.of_rows(np.exp(draws))
mu, sigma = stats.lognorm(1).mean(), stats.lognorm(1).std()
rates = {
    "Normal, t": false_positives(ab.t_test, normal, 0),
    "Normal, z": false_positives(ab.z_test, normal, 0),
    "Lognormal, t": false_positives(ab.t_test, skewed, mu),
    "Lognormal, z": false_positives(ab.z_test, skewed, mu),
    "Lognormal, z, known σ": false_positives(
        ab.z_test, skewed, mu, sigma=sigma
    ),
}

# %% tags=["hide-input"]
table(
    ["Data and test", "Mean too low", "Mean too high", "Total"],
    [
        [name, f"{low:.1%}", f"{high:.1%}", f"{low + high:.1%}"]
        for name, (low, high) in rates.items()
    ],
)

# %% tags=["remove-cell"]
size = {name: sum(tails) for name, tails in rates.items()}
exact_z = 2 * stats.t.sf(stats.norm.ppf(0.975), 30)
assert np.isclose(exact_z, 0.05934671556)
for name, expected in [("Normal, t", 0.05), ("Normal, z", exact_z)]:
    error = np.sqrt(expected * (1 - expected) / 100_000)
    assert abs(size[name] - expected) < 3 * error
# The reference, 0.126, is itself a rounded simulation of 400,000 samples.
error = np.sqrt(0.126 * 0.874 * (1 / 100_000 + 1 / 400_000))
assert abs(size["Lognormal, z"] - 0.126) < 3 * error + 0.0005
assert size["Lognormal, t"] > 0.10
assert rates["Lognormal, t"][0] > 10 * rates["Lognormal, t"][1]
assert rates["Lognormal, z, known σ"][1] > 0.035
assert rates["Lognormal, z, known σ"][0] < 0.01
assert abs(normal.sd.mean() - 0.991702821) < 3 * stats.sem(normal.sd)
gap = ab.t_test(with_module, without).pvalue - module.pvalue
assert 0 < gap < 1e-5
arms = [ab.Summary.of_rows(half) for half in np.split(np.exp(draws), 2)]
two_arms = sum(false_positives(ab.t_test, arms[0], 0, control=arms[1]))
assert two_arms < 0.05
quote(
    "scores",
    exact_z=f"{exact_z:.1%}",
    short=f"{1 - normal.sd.mean():.1%}",
    two_arms=f"{two_arms:.1%}",
    gap=f"{gap:.6f}",
)

# %% [markdown]
# Each tail should hold 2.5%, and the Monte Carlo standard errors are about a tenth of a point or
# less. On normal data the t-test keeps its promise, as it does at every sample size. The z-test's
# exact rate is {glue:text}`scores.exact_z`, because it ignores how $s$ varies from sample to
# sample. (Although $s^2$ is right on average, $s$ also runs low, here by {glue:text}`scores.short`.)
#
# Skew does far more damage, to both tests. A sample that misses the rare large values has a low
# mean and a small $s$ together, so it is confidently too low. Knowing $\sigma$ brings the total near
# 5%, but leaves nearly all the errors on one side. {numref}`fig-scores-thirty` shows how slowly
# the problem fades.

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-scores-thirty", "caption": "Nothing special happens at 30. The z-test approaches the t-test gradually, and on lognormal data both need many hundreds of observations to come near 5%. The normal curves are exact; each lognormal point uses 20,000 samples and has a Monte Carlo standard error of about 0.3 points or less."}, "image": {"alt": "False positive rate against sample size from 5 to 1,000. For normal data the t-test is level at 5 per cent and the z-test falls towards it from 12. For lognormal data both start far higher, are still above 10 per cent at 30, and approach 5 only near 1,000."}}
rng = np.random.default_rng(31)
sizes = np.array([5, 10, 18, 30, 55, 100, 300, 1000])
lognormal = []
for size in sizes:
    samples = ab.Summary.of_rows(rng.lognormal(size=(20_000, size)))
    lognormal.append(
        [sum(false_positives(f, samples, mu)) for f in (ab.t_test, ab.z_test)]
    )
lognormal = 100 * np.array(lognormal)
normal_z = 200 * stats.t.sf(stats.norm.ppf(0.975), sizes - 1)
fig, ax = plt.subplots(figsize=(6.4, 3.8))
for curve, name, color, style, spot in [
    (lognormal[:, 1], "lognormal, z", ab.plot.CONTROL, "o--", (8, 22)),
    (lognormal[:, 0], "lognormal, t", ab.plot.CLASSICAL, "o-", (5.3, 13.6)),
    (normal_z, "normal, z", ab.plot.CONTROL, "--", (10.5, 8.5)),
    (np.full(sizes.size, 5), "normal, t", ab.plot.CLASSICAL, "-", (5.3, 3)),
]:
    ax.semilogx(sizes, curve, style, color=color, markersize=4)
    ax.text(*spot, name, color=color)
ab.plot.mark(30, "rule of 30", ax=ax)
ax.set_xticks(
    [5, 10, 30, 100, 300, 1000], ["5", "10", "30", "100", "300", "1,000"]
)
ax.minorticks_off()
ax.set(xlabel="sample size", ylabel="false positives (%)", ylim=(0, 28))
assert lognormal[sizes == 30].min() > 10
assert lognormal[sizes == 300].min() > 5.5
assert lognormal[-1].max() < 6
plt.show()

# %% [markdown]
# So use t whenever you estimate $\sigma$ from the sample, and z when $\sigma$ is known from
# elsewhere. With plenty of data the choice stops mattering: for the module, t changes the p-value
# by {glue:text}`scores.gap`. The same goes for large samples of zeros and ones, as we will see with
# {ref}`click rates <click-rates>`.
#
# Check for skew separately. The flat-prior posterior shares the test's assumptions, so it offers no
# protection. Two arms of equal size and shape do help, because their skews cancel in the
# difference: on pairs of our lognormal samples, Welch's test rejects {glue:text}`scores.two_arms`
# of the time. The chapter on {ref}`skewed revenue <skewed-revenue>` takes this further.
#
# ## Summary
#
# - Start from the decision. It sets the null value, which may be a benchmark, a margin or a cost.
# - Use one side only if you chose it before seeing the data. Otherwise use two.
# - To show that a change does little harm, test against a margin agreed in advance. A small study
#   often fails to find a significant difference, even when there is harm.
# - Pair the data when the design pairs them, and count each person once.
# - Use t when $\sigma$ is estimated, at any sample size. Thirty observations do not cure skew.
# - Report the size of the effect, the chance that it is enough, and what to do next.
#
# {ref}`Which test? <which-test>` puts these choices in one chart.
#
# ## Exercises
#
# All the data here are illustrative.
#
# **Exercise 1.** A **critical value** is the statistic at which p equals $\alpha$. A report gives
# $t = 2.5$ for one sample of 10. Find the two-sided critical value at 5%, and the p-value. What
# would a reader conclude who used the normal curve?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
for name, curve in [("t", stats.t(9)), ("z", stats.norm())]:
    print(f"{name}: critical {curve.isf(0.025):.3f}, p {2 * curve.sf(2.5):.4f}")
assert np.isclose(stats.t.isf(0.025, 9), 2.262157163)
assert 2 < stats.t.sf(2.5, 9) / stats.norm.sf(2.5) < 3

# %% [markdown]
# :::{dropdown} What it shows
# The statistic exceeds the critical value for 9 degrees of freedom, so it is significant. The
# normal curve gives the same verdict, with a p-value less than half the right size.
# :::
#
# **Exercise 2.** Choose t or z, and one side or two, for each of these single samples.
#
# 1. A whole school year averaged 73 in a mid-term English exam, with a standard deviation of 17.
#    Twenty pupils drawn at random average 79.2 in the final. Have marks risen?
# 2. A large old survey put the mean pulse of a region's men at 72. A new sample of 100 has mean
#    74.2 and standard deviation 6.5. Has it changed?
# 3. IQ has a national mean of 100 and standard deviation of 15. A class averages 114. How large
#    must it be for that to be significantly high?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
pupils = ab.Summary(20, 79.2, 17)
exam = ab.z_test(pupils, null=73, sigma=17, alternative="greater")
pulse = ab.t_test(ab.Summary(100, 74.2, 6.5), null=72)
print(f"exam:  z = {exam.statistic:.2f}, p = {exam.pvalue:.4f}")
print(f"pulse: t = {pulse.statistic:.2f}, p = {pulse.pvalue:.4f}")
smallest = np.ceil((stats.norm.isf([0.05, 0.025]) * 15 / 14) ** 2)
print("class: {:.0f} pupils for one side, {:.0f} for two".format(*smallest))
assert np.allclose([exam.pvalue, pulse.pvalue], [0.0514436522, 0.001022819821])
assert smallest.tolist() == [4, 5]

# %% [markdown]
# :::{dropdown} What it shows
# 1. The 17 describes the whole year, so this is a one-sided z-test, provided that the final has the
#    same spread and difficulty. It narrowly misses 5%: a rise is likely, but not established.
# 2. The 6.5 comes from the sample and either direction counts, so use a two-sided t-test. The mean
#    pulse is clearly higher.
# 3. With $\sigma$ known, $z = 14\sqrt n / 15$, and a handful of pupils is enough. That shows only
#    that the class is unlike a random draw from the nation, which few classes are.
# :::
#
# **Exercise 3.** Choose a test for each pair of groups, and estimate the difference.
#
# 1. A trace element averages 28 ppm in the blood of 75 male donors, and 33 ppm in 50 female donors.
#    The standard deviations are known to be 14.1 and 9.5.
# 2. Cholesterol has mean 180.6 and sample standard deviation 34.2 in 506 healthy people. In 142
#    people with high blood pressure, the figures are 223.6 and 45.8.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
women, men = ab.Summary(50, 33, 9.5), ab.Summary(75, 28, 14.1)
trace = ab.z_test(women, men, sigma=(9.5, 14.1))
blood = ab.t_test(ab.Summary(142, 223.6, 45.8), ab.Summary(506, 180.6, 34.2))
for name, result in [("trace element", trace), ("cholesterol", blood)]:
    print(
        f"{name}: {result.effect:.1f}",
        "({:.1f} to {:.1f}),".format(*result.ci),
        f"statistic {result.statistic:.2f}, p = {result.pvalue:.2g}",
    )
assert np.isclose(trace.pvalue, 0.01785148959)
assert np.isclose(blood.pvalue, 2.693877573e-20, rtol=1e-6, atol=0)

# %% [markdown]
# :::{dropdown} What it shows
# The first has known spreads and takes z. The second has estimated ones and takes Welch's test.
# Both differences are significant with two sides, but the 95% confidence intervals show that only
# the second is measured well relative to its size. Neither study is an experiment, so neither shows
# a cause.
# :::
#
# **Exercise 4.** Ten pupils take a reasoning test at the start and end of a term. Their mean goes
# from 79.5 to 72, with standard deviations of 9.124 and 9.94. Why can you not test the change from
# these figures? Try some values for what is missing.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
start, end = ab.Summary(10, 79.5, 9.124), ab.Summary(10, 72, 9.94)
total, cross = start.sd**2 + end.sd**2, 2 * start.sd * end.sd
print(f"as if independent: p = {ab.t_test(end, start).pvalue:.3f}")
for r in [0, 0.5, 0.7]:
    changes = ab.Summary(10, end.mean - start.mean, np.sqrt(total - r * cross))
    print(f"paired, r = {r:.1f}:   p = {ab.t_test(changes).pvalue:.3f}")
tipping = (total - 10 * (7.5 / stats.t.isf(0.025, 9)) ** 2) / cross
print(f"significant once r exceeds {tipping:.3f}")
assert np.isclose(tipping, 0.3976671874)
assert ab.t_test(end, start).pvalue > 0.05

# %% [markdown]
# :::{dropdown} What it shows
# The same pupils sat both tests, so the data are paired, and the standard error needs the
# correlation. An independent test misses a fall that a moderate correlation would make significant.
# At $r = 0$ pairing does slightly worse, because it has only 9 degrees of freedom. Ask for each
# pupil's two marks.
# :::
#
# **Exercise 5.** How many users per version would let a harmless update pass the non-inferiority
# test 80% of the time? Take $\sigma = 1.4$ and a margin of 0.5. Check by simulation, and repeat the
# calculation for a margin of 0.25.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
distance = stats.norm.ppf(0.95) + stats.norm.ppf(0.80)
for margin in [0.5, 0.25]:
    print(f"margin {margin}: {np.ceil(2 * (1.4 * distance / margin) ** 2):.0f}")
rng = np.random.default_rng(85)
arms = [ab.Summary.of_rows(rng.normal(6.5, 1.4, (20_000, 100))) for _ in "AB"]
passed = shipped(0, *arms)[1]
print(f"with 100 per version, {passed:.0%} pass at a margin of 0.5")
power = stats.nct.sf(stats.t.isf(0.05, 198), 198, 0.5 / (1.4 * np.sqrt(0.02)))
assert abs(passed - power) < 3 * np.sqrt(0.8 * 0.2 / 20_000)

# %% [markdown]
# :::{dropdown} What it shows
# To pass, the estimate must lie 1.645 standard errors above $-m$. To do that 80% of the time, the
# true effect must lie a further 0.842 above. With $\mathrm{SE} = \sigma\sqrt{2/n}$, this gives
#
# $$
# n = 2\,(1.645 + 0.842)^2\,\sigma^2 / m^2.
# $$
#
# We round up a little because $\sigma$ will be estimated. Halving the margin takes four times as
# many users. {ref}`The chapter on planning <planning>` develops this calculation.
# :::
#
# **Exercise 6.** Suppose that the studio's 10 hours was the mean of a survey of 200 people, with a
# standard deviation of 6. Do players play more than the surveyed population expected to?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
survey = ab.Summary(n=200, mean=10, sd=6)
result = ab.t_test(players, survey, alternative="greater")
print(f"t = {result.statistic:.2f}, p = {result.pvalue:.2f}")
print(f"P(players play more) = {result.posterior.prob_greater:.2f}")
assert result.pvalue > 0.05
assert survey.standard_error / result.standard_error > 0.99

# %% [markdown]
# :::{dropdown} What it shows
# Probably, but the overwhelming evidence has gone. Nearly all the uncertainty now comes from the
# survey, and more players would not reduce it. A one-sample test suits a fixed target such as a
# budget. If the benchmark is itself an estimate, you have two samples.
# :::
