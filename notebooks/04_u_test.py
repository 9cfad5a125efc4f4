# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# (u-test)=
# # The U test and the Bayesian bootstrap
#
# A puzzle game has a new tutorial. You gave the old one (A) to 1,000 new players and the new one
# (B) to 1,000 more, and timed each first session. Most players leave within minutes and a few stay
# for hours, so a handful of them can move the mean. The designers ask something else: does a
# player with the new tutorial *tend* to stay longer?
#
# Pick one player at random from each arm, and let $\theta$ be the probability that the one from B
# stays longer, with a tie counted as half a win:
#
# $$
# \theta = P(B > A) + \tfrac12 P(B = A).
# $$
#
# If neither tutorial has the edge, $\theta = \tfrac12$. We will estimate $\theta$, test it with the
# **Mann–Whitney U test**, and look for a posterior that matches the test.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import abnotes as ab
from abnotes.book import quote, table

plt.style.use("abnotes.book")
rng = np.random.default_rng(4)

# %% [markdown]
# The data are simulated. We take the normal draws from andrew_brdk's article (see the
# {ref}`sources <sources>`), which need NumPy's older generator, and turn them into minutes. That
# keeps their order, and order is all that the U test uses.

# %%
legacy = np.random.RandomState(34)
a = 10 * np.exp(legacy.normal(0.0, 1, size=1000))  # minutes, old tutorial
b = 10 * np.exp(legacy.normal(0.1, 1, size=1000))  # minutes, new tutorial

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-data", "caption": "Simulated session lengths. Both arms have a long right tail, and any advantage for B is small beside the differences between players."}, "image": {"alt": "Two histograms of session length, one for each tutorial. Both peak within the first ten minutes and trail off far to the right. Ticks under each mark the individual players."}}
fig, axes = plt.subplots(2, 1, sharex=True, sharey=True, figsize=(6.4, 3.8))
arms = [
    ("A, old tutorial", a, ab.plot.CONTROL),
    ("B, new tutorial", b, ab.plot.TREATMENT),
]
edges = np.arange(0, max(a.max(), b.max()) + 5, 5)
for ax, (name, minutes, color) in zip(axes, arms, strict=True):
    ax.hist(minutes, edges, color=color, alpha=0.7)
    ax.plot(minutes, np.full(minutes.size, -25), "|", color=color, mew=0.7)
    ax.text(
        0.98,
        0.9,
        f"{name}\nmedian {np.median(minutes):.1f} minutes",
        ha="right",
        va="top",
        color=color,
        transform=ax.transAxes,
    )
    ax.set(ylabel="players", ylim=(-50, 310))
axes[1].set_xlabel("first session (minutes)")
plt.show()

# %% tags=["remove-cell"]
true_theta = stats.norm.cdf(0.1 / np.sqrt(2))
assert min(a.max(), b.max()) > 120
quote("utest", true=f"{true_theta:.3f}")

# %% [markdown]
# The arms in {numref}`fig-utest-data` are hard to tell apart. Because we made the data, we know
# that $\theta$ is {glue:text}`utest.true`.
#
# ## Pairs, ranks and ties
#
# Start with an illustrative pilot, small enough to do by hand. Compare every player in B with
# every player in A, and give the pair a score $h_{ij}$ of 1 if B's player stayed longer, ½ for a
# tie and 0 otherwise. The total score is the statistic $U$, and the mean score estimates $\theta$:
#
# $$
# U = \sum_{i=1}^{n_B} \sum_{j=1}^{n_A} h_{ij},
# \qquad \hat\theta = \frac{U}{n_A n_B}.
# $$


# %%
def pair_scores(b, a):
    """One row for each value in B, one column for each value in A."""
    return (np.sign(b[:, None] - a) + 1) / 2


pilot_a = np.array([2, 4, 8, 8, 13])
pilot_b = np.array([5, 8, 8, 15, 21, 40])
pilot = pair_scores(pilot_b, pilot_a)
print(f"U = {pilot.sum():g} of {pilot.size}, estimate {pilot.mean():.3f}")

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-pairs", "caption": "Every pair in the illustrative pilot. U is the sum of the grid, and the estimate of \u03b8 is its mean. The row and column means, called placements, will tell us how uncertain that estimate is."}, "image": {"alt": "A grid of six rows for B and five columns for A. Most cells hold a 1, four tied cells hold a half, and five cells at the top right hold a 0. Row means are on the right and column means below."}}
fig, ax = plt.subplots(figsize=(6.4, 3.6))
shades = plt.matplotlib.colors.LinearSegmentedColormap.from_list(
    "wins", ["#F0F0F0", ab.plot.TREATMENT]
)
ax.pcolormesh(pilot, cmap=shades, edgecolor="white", linewidth=2)
for (i, j), score in np.ndenumerate(pilot):
    ax.text(
        j + 0.5,
        i + 0.5,
        {0: "0", 0.5: "½", 1: "1"}[score],
        ha="center",
        va="center",
        color="white" if score == 1 else "black",
    )
ax.set_xticks(np.arange(5) + 0.5, pilot_a)
ax.set_yticks(np.arange(6) + 0.5, pilot_b)
ax.set(xlabel="player in A (minutes)", ylabel="player in B (minutes)")
ax.invert_yaxis()
ax.xaxis.tick_top()
ax.xaxis.set_label_position("top")
right, below = ax.secondary_yaxis("right"), ax.secondary_xaxis("bottom")
right.set_yticks(np.arange(6) + 0.5, [f"{x:.2f}" for x in pilot.mean(axis=1)])
below.set_xticks(np.arange(5) + 0.5, [f"{x:.2f}" for x in pilot.mean(axis=0)])
right.set_ylabel("row mean")
below.set_xlabel("column mean")
for frame in (ax, right, below):
    frame.tick_params(length=0)
    frame.spines[:].set_visible(False)
plt.show()

# %% [markdown]
# The 40-minute player in {numref}`fig-utest-pairs` wins five pairs, and would win the same five
# with 400 minutes. This is why an outlier cannot move $U$ far.
#
# There is a shortcut that needs no grid. Pool all $N = n_A + n_B$ values and number them from the
# smallest up: these numbers are the **ranks**. Tied values share the mean of the ranks they cover,
# called the **midrank**.
#
# A player's rank is one plus the number of other players they beat, ties counting half. Within B
# alone the ranks would add up to $1 + 2 + \dots + n_B$, so whatever B's rank sum $R_B$ has beyond
# that was won against A:
#
# $$
# U = R_B - \frac{n_B (n_B + 1)}{2}.
# $$

# %%
pilot_ranks = stats.rankdata(np.concatenate([pilot_b, pilot_a]))
print("B's ranks:", *(f"{rank:g}" for rank in pilot_ranks[:6]))
print(f"U = {pilot_ranks[:6].sum() - 6 * 7 / 2:g}")

# %% tags=["remove-cell"]
from itertools import combinations

assert pilot_ranks[1] == np.mean([4, 5, 6, 7]) == 5.5
assert pilot_ranks[:6].sum() - 21 == pilot.sum()
deals = np.array([sum(hand) - 21 for hand in combinations(pilot_ranks, 6)])
pilot_test = ab.mann_whitney(pilot_b, pilot_a, alternative="greater")
assert np.isclose(pilot_test.pvalue, np.mean(deals >= pilot.sum()))
quote(
    "utest",
    midrank=f"{pilot_ranks[1]:g}",
    pilot_u=f"{pilot.sum():g}",
    deals=f"{deals.size}",
    as_large=f"{np.sum(deals >= pilot.sum())}",
    pilot_p=f"{pilot_test.pvalue:.3f}",
)

# %% [markdown]
# The four 8-minute sessions cover ranks 4 to 7, so each gets {glue:text}`utest.midrank`, and $U$
# is {glue:text}`utest.pilot_u` again.
#
# ## The U test
#
# The null hypothesis $H_0$ is that the two arms have *identical distributions*. The labels A and B
# then mean nothing, and every way of dealing the ranks to the arms is equally likely. The pilot has
# {glue:text}`utest.deals` deals, and {glue:text}`utest.as_large` of them give B a $U$ at least as
# large as ours. The exact {ref}`one-sided p-value <p-values>` is their share,
# {glue:text}`utest.pilot_p`.
#
# Large samples have too many deals to count, but $U$ is then close to normal. Its mean is half the
# pairs, by symmetry. For its variance, note that one rank picked from $1, \dots, N$ has variance
# $(N^2 - 1)/12$. B holds $n_B$ ranks, and picking them without replacement multiplies the variance
# of their sum by $n_A / (N - 1)$:
#
# $$
# \begin{aligned}
# \operatorname{Var}(U) &= n_B \cdot \frac{N^2 - 1}{12} \cdot \frac{n_A}{N - 1} \\
# &= \frac{n_A n_B (N + 1)}{12}.
# \end{aligned}
# $$
#
# With ties, use the variance of the midranks in place of $(N^2 - 1)/12$; this is the **tie
# correction**. Dividing by $(n_A n_B)^2$ gives the variance of $\hat\theta$, which with $n$ players
# in each arm is close to $1/(6n)$. Here is the test on the full experiment, with the direction
# "B is longer" chosen in advance.

# %%
n = 1000
scores = pair_scores(b, a)
null_se = np.sqrt((2 * n + 1) / (12 * n * n))
z = (scores.mean() - 0.5) / null_se
print(f"estimate {scores.mean():.4f}")
print(f"z = {z:.3f}, p = {stats.norm.sf(z):.4f}")

# %% [markdown]
# `ab.mann_whitney` counts the deals for small samples, ties included, and uses the normal curve for
# large ones.

# %%
result = ab.mann_whitney(b, a, alternative="greater")
result

# %% tags=["remove-cell"]
assert result.statistic == scores.sum() == n * n - 470_500
assert np.isclose(result.pvalue, 0.01117253712, rtol=1e-8)
assert np.isclose(null_se**2, 0.00016675)
assert abs(result.pvalue - stats.norm.sf(z)) < 2e-6
assert result.pvalue + ab.mann_whitney(b, a, alternative="less").pvalue > 1
quote("utest", effect=f"{result.effect:.4f}", p=f"{result.pvalue:.3f}")

# %% [markdown]
# The estimate is {glue:text}`utest.effect`, and identical arms would give one this large with
# probability {glue:text}`utest.p`. We come to the interval and the posterior below.
#
# Two details matter if you compare programs. Some report A's $U$, which is $n_A n_B$ minus ours,
# and then the same p-value is its *lower* tail. And `abnotes`, like SciPy, makes a
# {ref}`continuity correction <chi2-test>` of half a step. Both one-sided p-values then include the
# observed $U$, so they add up to slightly more than 1.
#
# ## The linear model: regression on ranks
#
# Replace each session by its rank, and fit a line against $x$, which is 1 in B and 0 in A:
#
# $$
# \text{rank} = \beta_0 + \beta_1 x + \text{noise}.
# $$
#
# The slope is the difference in mean ranks. By the rank-sum formula, B's mean rank lies
# $n_A(\hat\theta - \tfrac12)$ above the overall mean and A's lies $n_B(\hat\theta - \tfrac12)$
# below it. So the fitted slope is exactly $N(\hat\theta - \tfrac12)$.

# %%
ranks = stats.rankdata(np.concatenate([b, a]))
in_b = np.repeat([1, 0], n)
slope = ab.linear_model(ranks, {"B": in_b}, alternative="greater")["B"]
print(f"slope {slope.effect:.1f} ranks, p = {slope.pvalue:.4f}")
print(f"1/2 + slope/N = {0.5 + slope.effect / (2 * n):.4f}")

# %% [markdown]
# The estimate is the same, and the p-value is approximately the same. The regression measures the
# spread of the ranks within the arms and uses a t curve, while the U test pools the ranks and uses
# a normal curve.
#
# ## Two first attempts at a posterior
#
# Two probabilities are now in play, and both get called "the probability that B beats A". One is
# $\theta$, which compares two *players*. The other is $P(\theta > \tfrac12 \mid \text{data})$, which
# says how sure we are that B has the edge. If the edge is real, however small, more data drive the
# second towards 1 and leave the first where it is. Only the second could be a twin of $1 - p$.
#
# ### Predict the next player
#
# One route to $\theta$ is to model the sessions. Suppose that log minutes are normal in each arm,
# with the priors of {ref}`the t-test chapter <t-test>`: flat on $\mu$, and $1/\sigma$ on the scale.
# The **posterior predictive distribution** describes the next player, allowing for our doubt about
# $\mu$ and $\sigma$. Here it is a t distribution with $n - 1$ degrees of freedom, centre $\bar x$
# and scale $s\sqrt{1 + 1/n}$.
#
# To find how often B's next player beats A's, we take an even grid of B's quantiles and average
# the share of A that lies below each.


# %%
def predictive(x):
    scale = x.std(ddof=1) * np.sqrt(1 + 1 / x.size)
    return stats.t(x.size - 1, x.mean(), scale)


next_a, next_b = predictive(np.log(a)), predictive(np.log(b))
grid = (np.arange(2000) + 0.5) / 2000
predicted = next_a.cdf(next_b.ppf(grid)).mean()
print(f"P(next in B beats next in A) = {predicted:.3f}")

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-predictive", "caption": "The posterior predictive distributions of the simulated sessions overlap almost entirely, so B's next player wins only a little more than half the time."}, "image": {"alt": "Two nearly identical bell curves on a logarithmic axis of minutes. The solid curve for B lies slightly to the right of the dashed curve for A."}}
fig, ax = plt.subplots(figsize=(6.4, 2.6))
span = np.log([0.3, 400])
ab.plot.density(next_a, span=tuple(span), ax=ax, color=ab.plot.CONTROL, ls="--")
ab.plot.density(next_b, span=tuple(span), ax=ax, color=ab.plot.TREATMENT)
ax.text(np.log(3), 0.25, "next player in A", ha="right", color=ab.plot.CONTROL)
ax.text(np.log(36), 0.25, "next player in B", color=ab.plot.TREATMENT)
ticks = [1, 3, 10, 30, 100, 300]
ax.set_xticks(np.log(ticks), ticks)
ax.set_xlabel("first session (minutes, log scale)")
plt.show()

# %% tags=["remove-cell"]
assert abs(predicted - result.effect) < null_se / 4
assert np.isclose(slope.effect, 2 * n * (result.effect - 0.5))
assert abs(slope.pvalue - result.pvalue) < 1e-4
quote("utest", predicted=f"{predicted:.3f}")

# %% [markdown]
# The curves in {numref}`fig-utest-predictive` give {glue:text}`utest.predicted`, close to
# $\hat\theta$. This number is the model's posterior mean of $\theta$, so it estimates the first of
# our two probabilities. It also relies on our having guessed the shape of the data, which the U
# test never needed.
#
# ### Count wins in separate pairs
#
# The article's **sign model** needs no shape. Match the first player in B with the first in A, the
# second with the second, and so on. No player appears twice, so the $n$ pairs are independent
# trials that B wins with probability $\theta$. With $k$ wins and a uniform prior, the
# {ref}`Beta posterior <chi2-test>` is
#
# $$
# \theta \mid \text{data} \sim \operatorname{Beta}(k + 1,\ n - k + 1).
# $$

# %%
k = np.sum(b > a)
sign_model = stats.beta(k + 1, n - k + 1)
print(f"{k} wins, mean {sign_model.mean():.3f}, sd {sign_model.std():.4f}")
print(f"P(θ < 1/2 | data) = {sign_model.cdf(0.5):.4f}")

# %% tags=["remove-cell"]
sign_tail, sign_mean = sign_model.cdf(0.5), sign_model.mean()
assert k == 534
assert np.isclose(sign_tail, 0.0157806543)
assert np.isclose(ab.sign_test(b, a).posterior.cdf(0.5), sign_tail)
assert np.isclose(sign_model.var(), sign_mean * (1 - sign_mean) / (n + 3))
assert np.isclose(sign_model.var() / null_se**2, 1.5, rtol=0.01)
quote(
    "utest",
    sign_mean=f"{sign_mean:.3f}",
    sign_sure=f"{1 - sign_tail:.3f}",
    sign_tail=f"{sign_tail:.3f}",
)

# %% [markdown]
# `ab.sign_test(b, a).posterior` is the same distribution. It puts $\theta$ near
# {glue:text}`utest.sign_mean`, and the probability that B has the edge at {glue:text}`utest.sign_sure`. Its
# other tail, {glue:text}`utest.sign_tail` (the article prints 0.015), looks close to the p-value
# of {glue:text}`utest.p`.
#
# But this posterior is wider than it need be. A Beta with mean $m$ has variance $m(1 - m)$ divided
# by one more than the sum of its parameters, prior counts included. Here that is
# $m(1 - m)/(n + 3)$, or about $1/(4n)$, against $1/(6n)$ for $\hat\theta$. The sign model looks
# only at the diagonal of the grid of pairs, and near $\theta = \tfrac12$ it needs half as many
# players again for the same precision.
#
# We cannot mend it by feeding in all million pairs as trials. Pairs that share a player are
# dependent, and the posterior would be far too narrow.
#
# ## The Bayesian bootstrap
#
# We need a model in which the *player* is the unit of evidence. Suppose that each arm's population
# consists of the values we saw, in unknown proportions: weights $w_i$ for B and $v_j$ for A, each
# set adding up to 1. The weights determine $\theta$:
#
# $$
# \theta = \sum_{i,j} w_i \, v_j \, h_{ij}.
# $$
#
# The **Dirichlet distribution** extends the Beta from two shares to many, and it updates in the
# same way, by adding counts. Let the prior counts shrink to zero, add one for each player, and each
# arm's weights have the posterior $\operatorname{Dirichlet}(1, \dots, 1)$. This is the **Bayesian
# bootstrap**. Each draw of the weights is one plausible pair of populations, and gives one draw
# of $\theta$.


# %%
def bootstrap(scores, size):
    n_b, n_a = scores.shape
    w = rng.dirichlet(np.ones(n_b), size)
    v = rng.dirichlet(np.ones(n_a), size)
    return np.sum((w @ scores) * v, axis=1)


draws = bootstrap(scores, 10_000)
print(f"mean {draws.mean():.4f}, sd {draws.std():.4f}")

# %% [markdown]
# The draws centre on $\hat\theta$, and spread less than the sign model does.
#
# ### The mean and variance without sampling
#
# Every weight has mean $1/n_B$ or $1/n_A$, and the arms are independent, so the posterior mean of
# $\theta$ is exactly $\hat\theta$.
#
# For the variance we need the row and column means of {numref}`fig-utest-pairs`. These are the
# **placements**: the share of A that one player in B beats, or the share of B that beats one player
# in A. Let $r_i$ and $c_j$ be the row and column means minus $\hat\theta$, and split each score into four parts,
# with $e_{ij}$ for whatever is left:
#
# $$
# h_{ij} = \hat\theta + r_i + c_j + e_{ij}.
# $$
#
# Put this into the formula for $\theta$. As each set of weights adds up to 1,
#
# $$
# \begin{aligned}
# \theta = \hat\theta &+ \sum_i w_i r_i + \sum_j v_j c_j \\
# &+ \sum_{i,j} w_i v_j e_{ij}.
# \end{aligned}
# $$
#
# The three sums are uncorrelated, because the arms' weights are independent and $e_{ij}$ averages
# zero along every row and column. So their variances add. The variance of a Dirichlet-weighted mean
# of $n$ numbers is the variance of those numbers divided by $n + 1$, a rule that applies once to
# each single sum and twice to the double one. Writing $V_B$, $V_A$ and $V_e$ for the mean squares
# of $r$, $c$ and $e$,
#
# $$
# \begin{aligned}
# \operatorname{Var}(\theta \mid \text{data})
# &= \frac{V_B}{n_B + 1} + \frac{V_A}{n_A + 1} \\
# &\quad + \frac{V_e}{(n_A + 1)(n_B + 1)}.
# \end{aligned}
# $$
#
# Since $\theta$ lies between 0 and 1, we approximate its posterior by the Beta with this mean and
# variance. In code, $V_e$ is the variance of the scores less $V_B$ and $V_A$.


# %%
def closed_form(scores):
    (n_b, n_a), mean = scores.shape, scores.mean()
    v_b, v_a = scores.mean(axis=1).var(), scores.mean(axis=0).var()
    v_e = scores.var() - v_b - v_a
    variance = v_b / (n_b + 1) + v_a / (n_a + 1)
    variance += v_e / ((n_a + 1) * (n_b + 1))
    total = mean * (1 - mean) / variance - 1
    return stats.beta(mean * total, (1 - mean) * total)


posterior = closed_form(scores)
print(f"mean {posterior.mean():.4f}, sd {posterior.std():.4f}")
print(f"P(θ < 1/2 | data) = {posterior.cdf(0.5):.4f}")

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-draws", "caption": "The closed form against real Dirichlet draws. The Beta has the right mean and variance at any size. Its shape is an approximation, and a close one for both of our samples."}, "image": {"alt": "Two histograms of bootstrap draws, each with a Beta curve following its outline. The pilot's is broad and skewed to the left. The full experiment's is a narrow bell."}}
pilot_draws, pilot_posterior = bootstrap(pilot, 200_000), closed_form(pilot)
fig, axes = plt.subplots(1, 2, figsize=(6.4, 3.0))
panels = [
    ("Pilot, 6 against 5", pilot_draws, pilot_posterior, (0.1, 1)),
    ("1,000 per arm", draws, posterior, (0.47, 0.59)),
]
for ax, (title, sample, curve, span) in zip(axes, panels, strict=True):
    ax.hist(sample, 40, range=span, density=True, color="0.8", label="draws")
    ab.plot.density(curve, span=span, ax=ax, color=ab.plot.BAYES, label="Beta")
    ax.set(title=title, xlabel="θ, given the data")
axes[0].legend(loc="upper left")
plt.show()

# %% tags=["remove-cell"]
for grid_of_scores, sample, test in [
    (pilot, pilot_draws, pilot_test),
    (scores, draws, result),
]:
    curve, root = closed_form(grid_of_scores), np.sqrt(sample.size)
    squares = (sample - curve.mean()) ** 2
    assert abs(sample.mean() - curve.mean()) < 3 * sample.std() / root
    assert abs(squares.mean() - curve.var()) < 3 * squares.std() / root
    assert np.isclose(test.posterior.cdf(0.5), curve.cdf(0.5), rtol=1e-9)
tail, drawn_tail = posterior.cdf(0.5), np.mean(draws < 0.5)
tail_error = np.sqrt(tail * (1 - tail) / draws.size)
assert abs(drawn_tail - tail) < 3 * tail_error
assert np.isclose(posterior.std(), 0.01288225047)
assert draws.std() < sign_model.std()
assert pilot_posterior.cdf(0.5) < pilot_test.pvalue / 2
quote(
    "utest",
    tail=f"{tail:.4f}",
    drawn_tail=f"{drawn_tail:.4f}",
    tail_error=f"{tail_error:.4f}",
    pilot_tail=f"{pilot_posterior.cdf(0.5):.3f}",
    pilot_drawn=f"{np.mean(pilot_draws < 0.5):.3f}",
)

# %% [markdown]
# The formula agrees with the draws in {numref}`fig-utest-draws`. The Beta puts
# {glue:text}`utest.tail` below ½ and the draws put {glue:text}`utest.drawn_tail`, with a Monte
# Carlo error of {glue:text}`utest.tail_error`. For the pilot, ties and all, the tails are
# {glue:text}`utest.pilot_tail` and {glue:text}`utest.pilot_drawn`. Both are well below its exact
# p-value of {glue:text}`utest.pilot_p`: eleven players are too few to stand in for two populations.
#
# This Beta is `result.posterior`. The confidence interval, `result.ci`, comes from the same
# placements, with
#
# $$
# \mathrm{SE}^2 = \frac{V_B}{n_B - 1} + \frac{V_A}{n_A - 1}.
# $$
#
# It is built on the log-odds scale, $\log(\theta / (1 - \theta))$, to keep it between 0 and 1.
# This $\mathrm{SE}$ is almost the posterior's standard deviation, so in large samples the confidence interval and the
# credible interval nearly coincide.
#
# ### Why it matches the U test
#
# When the arms are nearly identical, a player is equally likely to land anywhere among the other
# arm. Without ties the placements are then uniform between 0 and 1, with variance $1/12$. The
# $V_e$ term is negligible in large samples, which leaves
#
# $$
# \frac{1}{12n} + \frac{1}{12n} = \frac{1}{6n}.
# $$
#
# That is the variance that the U test gives $\hat\theta$. We have two bells of equal width, one
# centred on ½ and one on $\hat\theta$, and the {ref}`mirror argument <t-test>` makes their tails
# equal ({numref}`fig-utest-tails`).

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-tails", "caption": "The Bayesian bootstrap mirrors the U test, and their shaded tails nearly coincide in area. The sign model has a different centre and a greater width."}, "image": {"alt": "Three stacked bell curves on one axis. The U test's is centred on one half and shaded beyond the estimate. The bootstrap's is equally wide, centred on the estimate and hatched below one half. The sign model's is wider, a little further right, and hatched below one half."}}
fig, axes = plt.subplots(3, 1, sharex=True, sharey=True, figsize=(6.4, 5.6))
span, null = (0.45, 0.59), ab.Normal(0.5, null_se)
ab.plot.density(null, span=span, ax=axes[0], color=ab.plot.CLASSICAL)
ab.plot.shade(null, low=result.effect, ax=axes[0], color=ab.plot.CLASSICAL)
axes[0].set(title="The U test", xlabel="estimate, if the arms are identical")
pointer = {"arrowstyle": "-", "color": "#555555"}
axes[0].annotate(
    f"p = {result.pvalue:.4f}", (0.532, 0.7), (0.545, 12), arrowprops=pointer
)
curves = {"The Bayesian bootstrap": posterior, "The sign model": sign_model}
for ax, (title, curve) in zip(axes[1:], curves.items(), strict=True):
    ab.plot.density(curve, span=span, ax=ax, color=ab.plot.BAYES)
    ab.plot.shade(curve, high=0.5, ax=ax, hatch="////")
    label = f"P(θ < ½) = {curve.cdf(0.5):.4f}"
    ax.annotate(label, (0.4975, 0.7), (0.455, 12), arrowprops=pointer)
    ax.set(title=title, xlabel="θ, given the data")
for ax in axes:
    ax.axvline(0.5, color="#555555", linewidth=0.8, linestyle=":")
    ax.axvline(result.effect, color="#222222", linewidth=1, linestyle="--")
    ax.tick_params(labelbottom=True)
axes[0].text(result.effect + 0.001, 27, "observed")
plt.show()

# %% tags=["remove-cell"]
for ax, area in zip(axes, [result.pvalue, tail, sign_tail], strict=True):
    assert np.isclose(ab.plot.shaded_area(ax), area, rtol=1e-3)
spreads = scores.mean(axis=1).var(), scores.mean(axis=0).var()
assert np.isclose(result.standard_error**2, sum(spreads) / (n - 1))
assert np.allclose(spreads, 1 / 12, rtol=0.1)
assert np.allclose(
    ab.mann_whitney(b, a).ci, posterior.interval(0.95), atol=1e-4
)
assert abs(tail - result.pvalue) < 0.0002

# %% [markdown]
# ## Three views, side by side
#
# The table sets each one-sided p-value or posterior tail against the U test's. The estimates of
# $\theta$ in the first three rows match exactly, and all the tails match only approximately.

# %% tags=["hide-input"]
views = [
    ("Regression on ranks", 0.5 + slope.effect / (2 * n), slope.pvalue),
    ("Bayesian bootstrap", posterior.mean(), tail),
    ("Sign model", sign_mean, sign_tail),
]
table(
    ["View", "Estimate", "Tail", "Gap from p"],
    [["U test", f"{result.effect:.4f}", f"{result.pvalue:.5f}", "–"]]
    + [
        [name, f"{theta:.4f}", f"{area:.5f}", f"{area - result.pvalue:+.5f}"]
        for name, theta, area in views
    ],
)

# %% [markdown]
# One data set can flatter a method, so we simulate 2,000 experiments with 1,000 players per arm.
# The true shift ranges from nothing to about three standard errors. Ranks ignore the scale, so we
# draw log minutes directly.


# %%
def compare(shift):
    a, b = rng.normal(0, 1, n), rng.normal(shift, 1, n)
    u = ab.mann_whitney(b, a, alternative="greater")
    sign = ab.sign_test(b, a).posterior
    return 1 - u.pvalue, u.posterior.prob_greater, sign.prob_greater


shifts = rng.uniform(0, 3 * np.sqrt(2 / n), 2000)
by_test, by_bootstrap, by_sign = np.transpose([compare(s) for s in shifts])
print(f"mean gap, sign model: {np.abs(by_sign - by_test).mean():.2f}")
print(f"mean gap, bootstrap:  {np.abs(by_bootstrap - by_test).mean():.4f}")


# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-agreement", "caption": "Each dot is one simulated experiment. The sign model scatters widely around 1 \u2212 p, while the Bayesian bootstrap lies on the diagonal."}, "image": {"alt": "Two scatter plots of the posterior probability against one minus the p-value. The sign model's dots form a broad cloud. The bootstrap's dots form a thin diagonal line."}}
def against_diagonal(ax, x, y, title, xlabel):
    ax.plot([0, 1], [0, 1], color="#555555", linewidth=0.8)
    ax.plot(x, y, ".", color=ab.plot.BAYES, markersize=3, alpha=0.4)
    ax.set(title=title, xlabel=xlabel, aspect="equal")
    ax.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


fig, (left, right) = plt.subplots(1, 2, sharey=True)
against_diagonal(left, by_test, by_sign, "Sign model", "1 − p, U test")
against_diagonal(
    right, by_test, by_bootstrap, "Bayesian bootstrap", "1 − p, U test"
)
left.set_ylabel("P(θ > ½ | data)")
plt.show()

# %% tags=["remove-cell"]
sign_gaps, gaps = np.abs(by_sign - by_test), np.abs(by_bootstrap - by_test)
cautious = np.mean((by_sign <= by_test)[by_test > 0.5])
assert 0.08 < sign_gaps.mean() < 0.10
assert gaps.mean() < 0.00015
assert 0.6 < cautious < 0.8
assert abs(sign_tail - result.pvalue) < sign_gaps.mean()
quote(
    "utest",
    sign_gap=f"{sign_gaps.mean():.2f}",
    sign_worst=f"{sign_gaps.max():.2f}",
    gap=f"{gaps.mean():.4f}",
    worst=f"{gaps.max():.4f}",
    cautious=f"{cautious:.0%}",
)

# %% [markdown]
# Our example was kind to the sign model. In {numref}`fig-utest-agreement` it misses $1 - p$ by
# {glue:text}`utest.sign_gap` on average and by {glue:text}`utest.sign_worst` at worst. You might
# expect its extra width to make it reliably more cautious than the test, but its centre is noisy
# too. Where B leads, it is the more cautious in only {glue:text}`utest.cautious` of experiments.
#
# The bootstrap misses by {glue:text}`utest.gap` on average and by {glue:text}`utest.worst` at
# worst.
#
# ## When the spreads differ
#
# The U test's variance came from assuming identical distributions. Suppose that the tutorial
# divides opinion: some players leave sooner and others stay longer, while $\theta$ remains ½. And
# suppose that a careful rollout gave it to only 100 players, against 900.
#
# The **Brunner–Munzel test** is made for this. It divides $\hat\theta - \tfrac12$ by the standard
# error from the placements and uses a t curve, much as Welch's test does for means. We run both
# tests, two-sided at 5%, with B's standard deviation (in log minutes) half of A's, equal to it and
# double it. Each case gets 8,000 experiments.


# %%
def no_edge(spread):
    a, b = rng.normal(0, 1, 900), rng.normal(0, spread, 100)
    u = ab.mann_whitney(b, a)
    return u.effect, u.pvalue, ab.brunner_munzel(b, a).pvalue


runs = {s: np.array([no_edge(s) for _ in range(8000)]) for s in (0.5, 1, 2)}
alarms = {s: np.mean(run[:, 1:] < 0.05, axis=0) for s, run in runs.items()}

# %% tags=["hide-input"]
table(
    ["B's spread over A's", "U test rejects", "Brunner–Munzel rejects"],
    [[f"{s:g}", f"{u:.1%}", f"{bm:.1%}"] for s, (u, bm) in alarms.items()],
)

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-spread", "caption": "With double the spread in the small arm, the simulated estimates vary more than the U test assumes, and too many land beyond its thresholds."}, "image": {"alt": "A histogram of estimates centred on one half is wider and lower than the bell curve that the U test assumes. Its hatched tails extend well beyond two dashed rejection thresholds."}}
assumed = ab.Normal(0.5, np.sqrt(1001 / (12 * 100 * 900)))
reach = assumed.ppf(0.975) - 0.5
edges = 0.5 + reach * np.arange(-24, 25) / 8
fig, ax = plt.subplots(figsize=(6.4, 3.1))
*_, bars = ax.hist(runs[2][:, 0], edges, density=True, color="#CCCCCC")
beyond = [*bars[:16], *bars[-16:]]
for bar in beyond:
    bar.set(hatch="////", edgecolor="#555555", linewidth=0)
ab.plot.density(assumed, span=(0.35, 0.65), ax=ax, color=ab.plot.CLASSICAL)
ab.plot.mark(0.5 - reach, "reject below", ax=ax)
ab.plot.mark(0.5 + reach, "reject above", ax=ax)
ax.annotate(
    "what U assumes",
    (0.518, 11),
    (0.57, 11),
    va="center",
    color=ab.plot.CLASSICAL,
    arrowprops=pointer,
)
ax.annotate("what happens", (0.575, 1.7), (0.585, 5), arrowprops=pointer)
ax.set(xlabel="estimate of θ, when θ is ½", xlim=(0.35, 0.65))
plt.show()


# %% tags=["remove-cell"]
def error_of(rate):
    return np.sqrt(rate * (1 - rate) / 8000)


hatched = sum(bar.get_height() * bar.get_width() for bar in beyond)
assert abs(hatched - alarms[2][0]) < 0.001
assert abs(alarms[2][0] - 0.126) < 3 * error_of(0.126)
assert abs(alarms[1][0] - 0.05) < 3 * error_of(0.05)
assert alarms[0.5][0] < 0.02
assert all(abs(bm - 0.05) < 3 * error_of(0.05) for _, bm in alarms.values())
quote(
    "utest",
    u_alarms=f"{alarms[2][0]:.1%}",
    u_error=f"{100 * error_of(alarms[2][0]):.1f}",
    bm_alarms=f"{alarms[2][1]:.1%}",
)

# %% [markdown]
# With double the spread, the U test finds an edge that is not there in {glue:text}`utest.u_alarms`
# of experiments (Monte Carlo error {glue:text}`utest.u_error` points), against
# {glue:text}`utest.bm_alarms` for Brunner–Munzel. With half the spread it rejects too seldom, which
# costs it real effects.
#
# The placements explain {numref}`fig-utest-spread`. Players from a wide arm tend to beat nearly all
# of the other arm or nearly none, so $V_B$ exceeds $1/12$. It is also divided by the smaller
# sample size, so it dominates the variance.
#
# The bootstrap reads its variance from the placements, so it should now side with Brunner–Munzel.
# We check on 1,000 experiments with double the spread and a range of shifts.


# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-utest-tracking", "caption": "In simulations of 100 against 900 with double the spread, the Bayesian bootstrap parts from the U test and follows Brunner\u2013Munzel."}, "image": {"alt": "Two plots of the bootstrap's probability against one minus a p-value. Against the U test the dots bend away from the diagonal in an S shape. Against Brunner\u2013Munzel they lie on it."}}
def compare_unequal(shift):
    a, b = rng.normal(0, 1, 900), rng.normal(shift, 2, 100)
    u = ab.mann_whitney(b, a, alternative="greater")
    bm = ab.brunner_munzel(b, a, alternative="greater")
    return 1 - u.pvalue, 1 - bm.pvalue, u.posterior.prob_greater


wide_u, wide_bm, wide_bayes = np.transpose(
    [compare_unequal(shift) for shift in rng.uniform(0, 0.6, 1000)]
)
fig, (left, right) = plt.subplots(1, 2, sharey=True)
against_diagonal(left, wide_u, wide_bayes, "Against U", "1 − p, U test")
against_diagonal(
    right,
    wide_bm,
    wide_bayes,
    "Against Brunner–Munzel",
    "1 − p, Brunner–Munzel",
)
left.set_ylabel("bootstrap P(θ > ½ | data)")
plt.show()

# %% tags=["remove-cell"]
from_u, from_bm = (np.abs(wide_bayes - x).mean() for x in (wide_u, wide_bm))
assert from_bm < from_u / 10
quote("utest", from_u=f"{from_u:.3f}", from_bm=f"{from_bm:.3f}")

# %% [markdown]
# In {numref}`fig-utest-tracking` its mean gap is {glue:text}`utest.from_u` from the U test and
# {glue:text}`utest.from_bm` from Brunner–Munzel. So if the p-value of a large sample disagrees with
# its own interval or posterior, suspect the spreads, and use `ab.brunner_munzel`.
#
# ## When there is no posterior
#
# The bootstrap gives no weight to values it has not seen. That is harmless when the arms overlap
# well, and it fails when they do not overlap at all, as in this illustrative sample.

# %%
separated = ab.mann_whitney([12, 15, 21], [3, 5, 8])
separated

# %% [markdown]
# Every pair scores 1, so every choice of weights gives $\theta = 1$. Taken literally, the bootstrap
# is certain from six players that B always wins. Yet identical arms would separate like this, one
# way or the other, in one deal out of ten. So `abnotes` reports the exact p-value, and claims no
# posterior and no interval.
#
# The same happens when all the values are tied, as when nobody in either arm buys anything.

# %%
tied = ab.mann_whitney([0] * 50, [0] * 50)
print(f"estimate {tied.effect}, p = {tied.pvalue:g}")
print(f"posterior {tied.posterior}, interval {tied.ci}")

# %% tags=["remove-cell"]
assert np.isclose(separated.pvalue, 0.1)
assert tied.pvalue == 1
assert all(r.posterior is None and r.ci is None for r in (separated, tied))
assert np.allclose(bootstrap(np.ones((3, 3)), 100), 1)
assert np.allclose(bootstrap(np.full((50, 50), 0.5), 100), 0.5)

# %% [markdown]
# Every pair scores ½ whatever the weights, although the next player might well buy. In both cases
# you need more data, or a model that allows for unseen values. Be wary, too, of the posterior from
# a small sample that only just overlaps.
#
# ## The decision
#
# Back to the tutorial. We check the p-value against Brunner–Munzel, and get a 95% credible interval
# for $\theta$.

# %%
check = ab.brunner_munzel(b, a, alternative="greater")
low, high = result.posterior.interval(0.95)
print(f"Brunner–Munzel p = {check.pvalue:.3f}")
print(f"credible interval: {low:.3f} to {high:.3f}")

# %% tags=["remove-cell"]
assert abs(check.pvalue - result.pvalue) < 0.0005
assert 0.5 < low < true_theta < high
quote(
    "utest",
    sure=f"{result.posterior.prob_greater:.0%}",
    wins=f"{result.effect:.0%}",
    low=f"{low:.1%}",
    high=f"{high:.1%}",
)

# %% [markdown]
# The tests agree. We are {glue:text}`utest.sure` sure that the new tutorial has the edge, and the
# edge is small: its player outlasts one from A in about {glue:text}`utest.wins` of random pairs,
# plausibly {glue:text}`utest.low` to {glue:text}`utest.high`. The tutorial is already built, so if
# longer first sessions are the aim, ship it.
#
# Do not report that the tutorial lengthens the sessions of {glue:text}`utest.sure` of players, or
# even of {glue:text}`utest.wins`. The first number is our certainty. The second compares different
# people, and we never saw the same player under both tutorials. Nor have we tested the mean: $U$
# ignores the size of each win, so it can favour the arm with fewer total minutes, or
# {ref}`less revenue <skewed-revenue>`.
#
# ## Summary
#
# - $U$ counts the pairs that B wins, with ties as half, and $U/(n_A n_B)$ estimates $\theta$.
#   Regression on ranks gives the same estimate and approximately the same p-value.
# - Posterior predictive distributions also estimate $\theta$. The twin of $1 - p$ is a different
#   number, $P(\theta > \tfrac12 \mid \text{data})$.
# - The sign model has variance about $1/(4n)$ against U's $1/(6n)$, and missed $1 - p$ by
#   {glue:text}`utest.sign_gap` on average. At 1,000 per arm the Bayesian bootstrap missed by
#   {glue:text}`utest.gap`.
# - U's p-value assumes identical distributions. When spreads differ, use Brunner–Munzel, which the
#   bootstrap follows.
# - Separated or all-tied samples leave the bootstrap with no variance, and us with no posterior.
#
# ## Exercises
#
# **Exercise 1.** The players were matched in an arbitrary order. Shuffle B 1,000 times and refit
# the sign model. How far does $P(\theta < \tfrac12 \mid \text{data})$ move, and what is the average
# share of wins?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
wins = np.array([np.sum(rng.permutation(b) > a) for _ in range(1000)])
tails = stats.beta.cdf(0.5, wins + 1, n - wins + 1)
lower, upper = np.quantile(tails, [0.05, 0.95])
print(f"90% of tails: {lower:.4f} to {upper:.4f}")
print(f"average share of wins: {wins.mean() / n:.4f}")
assert lower < 0.01
assert upper > 0.1
assert abs(wins.mean() - n * result.effect) < 3 * stats.sem(wins)

# %% [markdown]
# :::{dropdown} What it shows
# The same players give strong evidence or weak evidence, depending on the order of the rows.
# Averaged over all matchings, the share of wins is $\hat\theta$, so the sign model's extra variance
# is the noise of picking one. Keep it for data that really are paired, such as
# {ref}`two models scored on the same examples <two-models>`.
# :::
#
# **Exercise 2.** Conversions are an extreme case of ties. Run the U test on the last chapter's
# simulated checkout pages, with 1,085 buyers out of 10,000 against 1,025 out of 10,000. Compare it
# with `ab.proportion_test`, and with a U test that omits the tie correction.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
new, old = (np.repeat([1, 0], [k, 10_000 - k]) for k in (1085, 1025))
by_ranks, by_rates = ab.mann_whitney(new, old), ab.proportion_test(new, old)
untied_se = np.sqrt(20_001 / (12 * 10_000**2))
uncorrected = 2 * stats.norm.sf((by_ranks.effect - 0.5) / untied_se)
print(f"U test: p = {by_ranks.pvalue:.4f}, estimate {by_ranks.effect:.3f}")
print(f"proportion test: p = {by_rates.pvalue:.4f}")
print(f"no tie correction: p = {uncorrected:.4f}")
assert np.isclose(by_ranks.effect, 0.5 + by_rates.effect / 2)
assert abs(by_ranks.pvalue - by_rates.pvalue) < 1e-4
assert uncorrected > 2 * by_ranks.pvalue

# %% [markdown]
# :::{dropdown} What it shows
# With two possible values, the ranks are the data rescaled. The estimate is ½ plus half the
# difference in rates, and the U test is almost exactly the {ref}`χ² test <chi2-test>`. Ties shrink
# the variance of the ranks, so ignoring them makes the p-value much too large.
# :::
#
# **Exercise 3.** Repeat the posterior predictive calculation with a normal model of the raw
# minutes. Then add one player to A who left the game running for a day. What happens to this
# estimate of $\theta$, and to U's?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
moves = []
for name, control in [("as seen", a), ("with outlier", np.append(a, 1440))]:
    model = predictive(control).cdf(predictive(b).ppf(grid)).mean()
    by_pairs = ab.mann_whitney(b, control).effect
    moves.append([model, by_pairs])
    print(f"{name}:\n  normal model {model:.3f}, U {by_pairs:.4f}")
model_move, u_move = np.abs(np.subtract(*moves))
assert u_move <= 1 / 1001
assert model_move > 10 * u_move

# %% [markdown]
# :::{dropdown} What it shows
# The normal model sees only means and standard deviations, and one outlier changes both. That
# player takes part in only one pair in every 1,001, so they can move U's estimate by at most
# 1/1,001.
# :::
#
# **Exercise 4.** How closely does the bootstrap match $1 - p$ in smaller experiments? Measure the
# mean gap at 30, 100 and 300 players per arm.


# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
def gap(size):
    shift = rng.uniform(0, 3 * np.sqrt(2 / size))
    a, b = rng.normal(0, 1, size), rng.normal(shift, 1, size)
    u = ab.mann_whitney(b, a, alternative="greater")
    return abs(u.posterior.prob_greater - (1 - u.pvalue))


means = {m: np.mean([gap(m) for _ in range(500)]) for m in (30, 100, 300)}
for size, mean_gap in means.items():
    print(f"{size:>3} per arm: mean gap {mean_gap:.4f}")
    assert 0.05 < size * mean_gap < 0.2

# %% [markdown]
# :::{dropdown} What it shows
# The gap shrinks roughly in proportion to $1/n$. Even at 30 per arm it is typically under one
# percentage point, which would change only a decision that was already borderline.
# :::
#
# **Exercise 5.** Predict the U test's false-positive rate at 100 against 900 with double the
# spread, without simulating. For normal arms with the same centre, B's placements have variance
# $\arcsin(f) / (2\pi)$, where $f = \sigma_B^2 / (\sigma_A^2 + \sigma_B^2)$, and likewise for A.
# Does ten times the data help? Does an even split?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
v_b, v_a = np.arcsin([4 / 5, 1 / 5]) / (2 * np.pi)
rates = []
for n_b, n_a in [(100, 900), (1000, 9000), (500, 500)]:
    assumed_se = np.sqrt((n_a + n_b + 1) / (12 * n_a * n_b))
    true_se = np.sqrt(v_b / n_b + v_a / n_a)
    rates.append(2 * stats.norm.sf(1.96 * assumed_se / true_se))
    print(f"{n_b:>5,} against {n_a:>5,}: {rates[-1]:.1%}")
assert abs(rates[0] - alarms[2][0]) < 3 * np.sqrt(rates[0] / 8000)
assert abs(rates[1] - rates[0]) < 0.001
assert 0.05 < rates[2] < 0.07

# %% [markdown]
# :::{dropdown} What it shows
# The prediction agrees with the simulation. More data do not help, because the assumed and true
# standard errors shrink together. An even split removes most of the excess.
# :::
