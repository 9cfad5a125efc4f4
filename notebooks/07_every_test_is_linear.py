# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# (linear-models)=
# # Every test is a linear model
#
# An online grocer is trying out recipe suggestions, and the questions pile up. Do customers who see
# them spend more than they used to? More than other customers? Do three versions differ? Each
# question has a test with its own name. Then come two that none of those tests can answer: can we
# use what we already knew about each customer, and what should we make of one region where the
# recipes seem to do harm?
#
# In {ref}`the last chapter <t-test-as-glm>` the pooled t-test turned out to be a regression. Here we
# do the same for the other common tests, an approach made popular by Jonas Kristoffer Lindeløv, and
# add a posterior to each. Once the tests are models, we can extend them to answer the last two
# questions.

# %%
import matplotlib.pyplot as plt
import numpy as np
import statsmodels.api as sm
from scipy import stats

import abnotes as ab
from abnotes.book import quote, table

plt.style.use("abnotes.book")
rng = np.random.default_rng(7)

# %% [markdown]
# We begin with a simulated pilot, small enough for the gaps between methods to show. Arm A has no
# recipes, B has them on every page and C has them in the basket only. We record each customer's
# spend in euros, net of refunds, in the month before the pilot and the month during it.


# %%
def customers(effect, noise, rng):
    """Each customer's spend before and during an experiment."""
    before = rng.gamma(6.25, 16, size=len(effect))  # mean 100, sd 40
    luck = rng.normal(0, noise, size=len(effect))
    return before, 20 + 0.8 * before + effect + luck


arm = np.repeat([0, 1, 2], [40, 20, 20])  # A, B, C
effect, noise = np.array([0, 20, 10]), np.array([20, 35, 20])
before, spend = customers(effect[arm], noise[arm], rng)
a, b, c = (spend[arm == i] for i in range(3))

# %% [markdown]
# ## Tests of means
#
# A linear model needs an outcome $y$ and some columns. To change the test, we change one or the
# other. In the pilot, wherever a test has a direction, we use the one-sided "greater", so that its p-value can be
# set beside a posterior tail.
#
# ### One sample, and pairs
#
# Does B's mean spend exceed a target of €100? Subtract the target, and fit a model with nothing but
# an intercept:
#
# $$
# y = \beta_0 + \text{error}.
# $$
#
# The constant with the least squared error is the mean, so $\hat\beta_0 = \bar y$. The residuals are
# then the deviations from the mean, so $\sigma$ is estimated by $s$ and the standard error is
# $s/\sqrt n$. These are the ingredients of the one-sample t-test, and we can check all three routes.

# %%
up = {"alternative": "greater"}
t = (b.mean() - 100) / (b.std(ddof=1) / np.sqrt(b.size))
one_test = ab.t_test(b, null=100, **up)
one_model = ab.linear_model(b - 100, **up)["intercept"]
print(f"by hand  p = {stats.t.sf(t, b.size - 1):.4f}")
print(f"test     p = {one_test.pvalue:.4f}")
print(f"model    p = {one_model.pvalue:.4f}")

# %% [markdown]
# They agree. The paired t-test asks whether B's customers spend more than they did before. It is the
# same model with each customer's change as the outcome.

# %%
change = b - before[arm == 1]
paired_test = ab.t_test(b, before[arm == 1], paired=True, **up)
paired_model = ab.linear_model(change, **up)["intercept"]
print(f"test p = {paired_test.pvalue:.4f}, model p = {paired_model.pvalue:.4f}")

# %% [markdown]
# ### Two groups with different spreads
#
# A column that is 1 in B and 0 in A gives the pooled test, which assumes one variance for everybody.
# To drop that assumption, use a **robust standard error**, in which each row's own squared residual
# stands in for its variance.
#
# A fitted mean sits a little too close to its own data, so the version called HC2 scales each squared
# residual up, here by $n/(n-1)$ for an arm of size $n$. B's mean gives each of its rows a weight of
# $1/n_B$, so with residuals $e_i$ its estimated variance is
#
# $$
# \sum_{i \in B} \frac{1}{n_B^2} \cdot \frac{n_B}{n_B - 1}\, e_i^2 = \frac{s_B^2}{n_B}.
# $$
#
# Add the same for A, and we have the square of Welch's standard error.

# %%
y, in_b = spend[arm < 2], arm[arm < 2]
welch_test = ab.t_test(b, a, **up)
welch_model = ab.linear_model(y, {"B": in_b}, robust=True, **up)["B"]
for name, r in [("Welch ", welch_test), ("robust", welch_model)]:
    se = r.standard_error
    print(f"{name} SE {se:.4f}, df {r.df:.1f}, p = {r.pvalue:.4f}")

# %% [markdown]
# The standard errors are identical. The p-values differ slightly, because Welch's degrees of freedom
# use the two sample variances and the model's use only the design, here the sizes of the arms.
#
# ### Three groups
#
# **Analysis of variance** (ANOVA) tests whether several groups share one mean; we put it to work in
# {ref}`the chapter on many variants <many-variants>`. As a model, it has a dummy variable for
# each arm except the control:
#
# $$
# y = \beta_0 + \beta_1 x_B + \beta_2 x_C + \text{error}.
# $$
#
# The null hypothesis is now $\beta_1 = \beta_2 = 0$. We fit the model with and without those $q = 2$
# columns, which leaves residual sums of squares $\mathrm{RSS}_1$ and $\mathrm{RSS}_0$. Under $H_0$ each useless column
# removes about $\sigma^2$ from the sum, and $\mathrm{RSS}_1/\nu$ also estimates $\sigma^2$, where $\nu$ is the number of
# rows less the three coefficients. So this ratio should be near 1:
#
# $$
# F = \frac{(\mathrm{RSS}_0 - \mathrm{RSS}_1)/q}{\mathrm{RSS}_1/\nu}.
# $$

# %%
three = ab.linear_model(spend, {"B": arm == 1, "C": arm == 2})
rss0, rss1 = three.null_deviance, three.deviance
anova = ab.anova({"A": a, "B": b, "C": c}, equal_var=True)
print(f"by hand F = {(rss0 - rss1) / 2 / (rss1 / three.df):.3f}")
print(f"model   F = {three.statistic:.3f}, p = {three.pvalue:.4f}")
print(f"ANOVA   F = {anova.statistic:.3f}, p = {anova.pvalue:.4f}")

# %% [markdown]
# The model's F test is the classical ANOVA, including its assumption of one variance, which our
# noisier arm B breaks. {numref}`fig-linear-four` draws the four models so far.

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-four", "caption": "Four tests on the simulated pilot. Each fits means, drawn as bars and written as coefficients below, and asks whether the true means could all lie on the dashed line."}, "image": {"alt": "Four panels of dots. In the first two a single bar marks the mean, a little above a dashed line at zero. In the other two the dashed line is the mean of arm A, and bars mark the means of B and C a little above it."}}
fig, axes = plt.subplots(2, 2, figsize=(6.4, 5.2))
jitter = np.random.default_rng(0)
panels = [
    ("One-sample t", "spend − target (€)", {"B": b - 100}),
    ("Paired t", "change in spend (€)", {"B": change}),
    ("Pooled or Welch t", "spend (€)", {"A": a, "B": b}),
    ("ANOVA", "spend (€)", {"A": a, "B": b, "C": c}),
]
for ax, (title, unit, groups) in zip(axes.flat, panels, strict=True):
    base = a.mean() if "A" in groups else 0
    ax.axhline(base, color="#222222", ls="--", lw=1)
    for i, (name, values) in enumerate(groups.items()):
        color = ab.plot.CONTROL if name == "A" else ab.plot.TREATMENT
        x = i + jitter.uniform(-0.15, 0.15, values.size)
        ax.plot(x, values, ".", color=color, alpha=0.5)
        ax.hlines(values.mean(), i - 0.25, i + 0.25, ab.plot.LINEAR, lw=2.5)
    fitted = [r"$\beta_0$", r"$\beta_0 + \beta_1$", r"$\beta_0 + \beta_2$"]
    labels = [f"{name}\n{fitted[i]}" for i, name in enumerate(groups)]
    ax.set_xticks(range(len(groups)), labels)
    ax.set(title=title, ylabel=unit, xlim=(-0.6, len(groups) - 0.4))
plt.show()

# %% [markdown]
# ## Tests of counts
#
# The grocer also sent the three versions by email, to 400 people each, and counted who ordered.
# These counts are illustrative.
#
# ### Two proportions
#
# For counts we turn to the {ref}`generalised linear model <t-test-as-glm>`. For a rate we take the binomial family and the log odds as
# link, which gives **logistic regression**:
#
# $$
# \log\frac{\theta}{1 - \theta} = \beta_0 + \beta_1 x_B.
# $$
#
# The ratio $\theta/(1-\theta)$ is the **odds**, so $\beta_1$ is the log of B's odds over A's. It is
# zero exactly when the rates are equal. There are three standard ways to test that, all based on the
# log-likelihood, the log of the probability of the data as a function of the coefficients:
#
# - The **Wald test** divides the estimate by its standard error. Regression tables print this one.
# - The **likelihood-ratio test** doubles the rise in log-likelihood from the null model to the full one.
# - The **score test** fits only the null model, and asks how steeply the log-likelihood climbs
#   from there.
#
# The null model gives everybody the pooled rate $\hat\theta$. The log-likelihood's slope in the direction of $\beta_1$ is
# then $k_B - n_B\hat\theta$, B's observed orders minus its expected orders. That is a multiple of
# $\hat\theta_B - \hat\theta_A$, and dividing it by its standard deviation under $H_0$ gives the $z$ of
# {ref}`the two-proportion test <chi2-test>`, which is why we called that a score test. We ask
# statsmodels for all three, each as a χ² statistic, which for one
# coefficient is $z^2$.


# %%
def three_tests(y, base, extra, family):
    """χ² statistics for adding the columns `extra` to the columns `base`."""
    null = sm.GLM(y, base, family).fit(tol=1e-12)
    design = np.column_stack([base, extra])
    with np.errstate(divide="ignore"):  # no residual df in a full table
        full = sm.GLM(y, design, family).fit(method="newton")
    added = np.eye(design.shape[1])[base.shape[1] :]
    return {
        "score": null.score_test(exog_extra=extra).statistic.item(),
        "Wald": full.wald_test(added, scalar=True).statistic,
        "likelihood ratio": 2 * (full.llf - null.llf),
    }


# %% [markdown]
# The data have one row for each arm, holding those who ordered and those who did not.

# %%
orders = np.array([[48, 352], [66, 334], [59, 341]])  # A, B, C
ones, x_b = np.ones((2, 1)), np.array([[0], [1]])
logistic = three_tests(orders[:2], ones, x_b, sm.families.Binomial())
rate_test = ab.proportion_test(ab.Counts(66, 400), ab.Counts(48, 400), **up)
print(f"{'proportion test':17} z = {rate_test.statistic:.4f}")
for name, chi2 in logistic.items():
    print(f"{name:17} z = {np.sqrt(chi2):.4f}")

# %% [markdown]
# The score test matches exactly. The other two are close, and approach it as the counts grow.
#
# ### A table
#
# For a whole table, treat each cell's count as one observation from a Poisson distribution with mean
# $\lambda$. With a log link this is **Poisson regression**. If rows and columns are independent, each
# $\lambda$ is a row factor times a column factor, and taking logs turns the product into a sum:
#
# $$
# \log\lambda = \beta_0 + \beta_{\text{row}} + \beta_{\text{column}}.
# $$
#
# This null model's fitted values are the expected counts of the χ² test. To let the arms have
# different rates we add an **interaction**, the product of two columns, for each of B and C.

# %%
row, ordered = np.repeat([0, 1, 2], 2), np.tile([1, 0], 3)
base = np.column_stack([np.ones(6), row == 1, row == 2, ordered])
interactions = base[:, 1:3] * ordered[:, None]
poisson = three_tests(orders.ravel(), base, interactions, sm.families.Poisson())
table_test = ab.chi2_test(orders)
print(f"{'Pearson':17} χ² = {table_test.statistic:.4f}")
for name, chi2 in poisson.items():
    print(f"{name:17} χ² = {chi2:.4f}")

# %% [markdown]
# Once more the score test is the exact match.
#
# ### A posterior twin for two coefficients
#
# ANOVA and the table each test two coefficients at once, so there is no single tail to shade. We can
# instead draw the contour of the joint posterior that passes through "no difference", and measure the
# probability outside it. A small value says that "no difference" lies far out on the posterior's fringe.
#
# For ANOVA, with flat priors on the coefficients and $1/\sigma$ on the scale, the posterior is a
# two-dimensional t distribution. Its contours are ellipses, and the probability outside ours works
# out to $(\mathrm{RSS}_1/\mathrm{RSS}_0)^{\nu/2}$. For the table we put a uniform prior on each rate and add up the
# posterior on a grid. {numref}`fig-linear-contours` shows both.

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-contours", "caption": "The posterior probability outside the contour through zero is the twin of a p-value for two coefficients. The match is exact for ANOVA and approximate for the table."}, "image": {"alt": "Two panels, each with nested tilted ellipses. A bold contour passes through a cross at the origin, and the region outside it is shaded. The probability outside and the p-value are written above each panel, and agree closely."}}
from scipy import special

anova_tail = (rss1 / rss0) ** (three.df / 2)
euros = np.arange(-25, 45, 0.1)
centre = [three[name].effect for name in "BC"]
shape = three.dispersion * (1 / a.size + np.diag([1 / b.size, 1 / c.size]))
joint_t = stats.multivariate_t(centre, shape, df=three.df)
anova_density = joint_t.pdf(np.dstack(np.meshgrid(euros, euros)))


def log_odds_density(x, yes, no):
    log_kernel = (yes + 1) * x - (yes + no + 2) * np.logaddexp(0, x)
    return np.exp(log_kernel - special.betaln(yes + 1, no + 1))


# Average over A's log odds to get the density of the two log odds ratios.
ratios, odds_a = np.arange(-500, 750) / 500, np.arange(-3, -1, 0.02)
in_a = 0.02 * log_odds_density(odds_a, *orders[0])
for_b, for_c = (
    log_odds_density(odds_a[:, None] + ratios, *counts) for counts in orders[1:]
)
table_density = (for_c.T * in_a) @ for_b
at_zero = table_density[500, 500]
table_tail = 1 - table_density[table_density > at_zero].sum() / 500**2

fig, axes = plt.subplots(1, 2, figsize=(6.4, 3.6))
panels = [
    ("ANOVA", "difference (€)", euros, anova_density, joint_t.pdf([0, 0])),
    ("Table", "log odds ratio", ratios, table_density, at_zero),
]
pairs = [(anova_tail, anova.pvalue), (table_tail, table_test.pvalue)]
for ax, panel, (tail, p) in zip(axes, panels, pairs, strict=True):
    title, unit, x, density, level = panel
    assert (
        abs(1 - density[density > level].sum() * (x[1] - x[0]) ** 2 - tail)
        < 1e-3
    )
    ax.contourf(x, x, density, [0, level], colors=ab.plot.BAYES, alpha=0.2)
    rings = density.max() * np.array([0.02, 0.08, 0.55, 0.85])
    ax.contour(x, x, density, rings, colors=ab.plot.BAYES, linewidths=0.5)
    ax.contour(x, x, density, [level], colors=ab.plot.BAYES, linewidths=2)
    ax.plot(0, 0, "kx", ms=8, mew=2)
    ax.set(xlabel=f"B against A, {unit}", ylabel=f"C against A, {unit}")
    ax.set_title(f"{title}: p = {p:.3f}\nshaded probability {tail:.3f}")
axes[0].set(xlim=(-16, 42), ylim=(-23, 35))
axes[1].set(xlim=(-0.3, 1.05), ylim=(-0.45, 0.9))
plt.show()

# %% [markdown]
# ## Tests of ranks
#
# For rank tests we keep the columns and change the outcome. {ref}`The U test <u-test>` is close to a
# regression of the ranks on the arm. The **Wilcoxon signed-rank test**, which we use to
# {ref}`compare two ML models <two-models>`, is its relative for pairs: it ranks the changes by size
# and asks whether the gains outrank the losses. Give each rank the sign of its change, and the model is
# an intercept again.


# %%
def u_model(b, a):
    ranks = stats.rankdata(np.concatenate([b, a]))
    in_b = np.repeat([1, 0], [b.size, a.size])
    return ab.linear_model(ranks, {"B": in_b}, **up)["B"]


def wilcoxon_model(change):
    signed_ranks = np.sign(change) * stats.rankdata(abs(change))
    return ab.linear_model(signed_ranks, **up)["intercept"]


# %% [markdown]
# These matches are approximate. The tests use the known distribution of ranks under $H_0$, while the
# regression estimates their spread and uses a t curve. {numref}`fig-linear-ranks` measures the gap
# where it matters, on simulated samples whose p-value is between 0.01 and 0.1.


# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-ranks", "caption": "Regression on ranks approaches the rank tests as samples grow. Each point is the largest gap among 20 simulated samples with a one-sided p-value between 0.01 and 0.1."}, "image": {"alt": "Two lines on logarithmic axes, for the U test and the Wilcoxon test. The gap in p-value falls from about a hundredth or more at five observations to well under a thousandth at 300."}}
def rank_gaps(n, paired, rng):
    gaps = []
    while len(gaps) < 20:
        x, other = rng.normal(2 / np.sqrt(n), 1, n), rng.normal(0, 1, n)
        test = (
            ab.wilcoxon(x, **up) if paired else ab.mann_whitney(x, other, **up)
        )
        if 0.01 < test.pvalue < 0.1:
            model = wilcoxon_model(x) if paired else u_model(x, other)
            gaps.append(abs(model.pvalue - test.pvalue))
    return gaps


fig, ax = plt.subplots(figsize=(6.4, 3))
ns, worst, rank_rng = [5, 10, 20, 50, 100, 300], {}, np.random.default_rng(1)
for name, style in [("Wilcoxon", "s--"), ("U test", "o-")]:
    worst[name] = [max(rank_gaps(n, name == "Wilcoxon", rank_rng)) for n in ns]
    ax.loglog(ns, worst[name], style, label=name, color=ab.plot.LINEAR)
ax.set_xticks(ns, ns)
ax.set_yticks([1e-4, 1e-3, 1e-2], ["0.0001", "0.001", "0.01"])
ax.minorticks_off()
ax.set(xlabel="pairs, or customers in each arm", ylabel="gap in p-value")
ax.legend(handlelength=3)
plt.show()

# %% tags=["remove-cell"]
small, large = (max(gaps[i] for gaps in worst.values()) for i in (0, 3))
assert small > 0.01
assert large < 0.002
quote("linear", rank_small=f"{small:.3f}", rank_large=f"{large:.4f}")

# %% [markdown]
# With 5 observations the gap reaches {glue:text}`linear.rank_small`, enough to change a verdict. With
# 50 the largest is {glue:text}`linear.rank_large`. Wilcoxon's line levels off at the end because beyond
# 100 pairs `abnotes` switches from the exact p-value to a normal approximation.
#
# ## The cheat sheet
#
# Here is every test with its model and its posterior, on the data above. "Exact" means an identity
# that holds for any data, so a test and its exact twin also fail together when their assumptions do. Each approximate match comes with its measured gap from the
# test's p-value. The posterior's number is the probability that the effect is at or below its null
# value or, for ANOVA and the table, the probability outside the contour.


# %% tags=["hide-input"]
def match(value, p, exact):
    assert np.isclose(value, p, rtol=1e-8, atol=0) == exact
    return "**exact**" if exact else f"approx., gap {abs(value - p):.4f}"


def tail(result):
    return result.posterior.cdf(result.null)


pooled_test = ab.t_test(b, a, equal_var=True, **up)
pooled_model = ab.linear_model(y, {"B": in_b}, **up)["B"]
u_test, signed_test = ab.mann_whitney(b, a, **up), ab.wilcoxon(change, **up)
rate_p = {name: stats.norm.sf(np.sqrt(x)) for name, x in logistic.items()}
table_p = {name: stats.chi2.sf(x, 2) for name, x in poisson.items()}
sheet = [
    (
        "One-sample t",
        one_test,
        "Intercept only",
        one_model.pvalue,
        True,
        "Student t",
        tail(one_test),
        True,
    ),
    (
        "Paired t",
        paired_test,
        "Intercept only, on changes",
        paired_model.pvalue,
        True,
        "Student t",
        tail(paired_test),
        True,
    ),
    (
        "Pooled t",
        pooled_test,
        "One 0/1 column",
        pooled_model.pvalue,
        True,
        "Student t",
        tail(pooled_test),
        True,
    ),
    (
        "Welch's t",
        welch_test,
        "One 0/1 column, robust SE (same t)",
        welch_model.pvalue,
        False,
        "Behrens–Fisher",
        tail(welch_test),
        False,
    ),
    (
        "Classical ANOVA",
        anova,
        "Several 0/1 columns, F test",
        three.pvalue,
        True,
        "Joint t",
        anova_tail,
        True,
    ),
    (
        "Two proportions",
        rate_test,
        "Logistic, score test",
        rate_p["score"],
        True,
        "Two Betas",
        tail(rate_test),
        False,
    ),
    (
        "χ² table",
        table_test,
        "Poisson, score test",
        table_p["score"],
        True,
        "A Beta for each arm",
        table_tail,
        False,
    ),
    (
        "U test",
        u_test,
        "One 0/1 column, on ranks",
        u_model(b, a).pvalue,
        False,
        "Bayesian bootstrap",
        tail(u_test),
        False,
    ),
    (
        "Wilcoxon",
        signed_test,
        "Intercept only, on signed ranks",
        wilcoxon_model(change).pvalue,
        False,
        "Bayesian signed-rank",
        tail(signed_test),
        False,
    ),
]
rows = [
    [
        f"{name}<br>p = {test.pvalue:.4f}",
        f"{model}<br>{match(model_p, test.pvalue, model_exact)}",
        f"{twin}<br>{match(twin_p, test.pvalue, twin_exact)}",
    ]
    for name, test, model, model_p, model_exact, twin, twin_p, twin_exact in sheet
]
table(["Test", "Linear model", "Posterior"], rows)

# %% tags=["remove-cell"]
assert np.isclose(stats.t.sf(t, b.size - 1), one_test.pvalue)
assert np.isclose(welch_model.standard_error, welch_test.standard_error)
assert np.isclose(welch_model.statistic, welch_test.statistic)
assert np.isclose((rss0 - rss1) / 2 / (rss1 / three.df), anova.statistic)
assert u_test.pvalue < 0.05 < welch_test.pvalue
assert all(abs(r[i] - r[1].pvalue) < 0.01 for r in sheet for i in (3, 6))
quote(
    "linear",
    rate_wald=f"{abs(rate_p['Wald'] - rate_test.pvalue):.4f}",
    rate_ratio=f"{abs(rate_p['likelihood ratio'] - rate_test.pvalue):.4f}",
    table_wald=f"{abs(table_p['Wald'] - table_test.pvalue):.4f}",
    table_ratio=f"{abs(table_p['likelihood ratio'] - table_test.pvalue):.4f}",
    u_p=f"{u_test.pvalue:.3f}",
    welch_p=f"{welch_test.pvalue:.3f}",
)

# %% [markdown]
# The Behrens–Fisher, Beta and bootstrap posteriors are those of Part I, and the signed-rank one
# comes with {ref}`Wilcoxon's test <two-models>`. The exact twins need the flat and $1/\sigma$ priors, and the exact matches for counts are with
# the large-sample tests, without a continuity correction. Wald's test is approximate, with gaps of
# {glue:text}`linear.rate_wald` for the proportions and {glue:text}`linear.table_wald` for the table. So
# is the likelihood-ratio test, with {glue:text}`linear.rate_ratio` and {glue:text}`linear.table_ratio`.
#
# Sharing a form does not make the tests interchangeable. On the same two arms the U test gives
# {glue:text}`linear.u_p` and Welch's {glue:text}`linear.welch_p`, a far bigger gap than any within a row.
# Changing the outcome to ranks changed the question, so choose the row before you see the data.
#
# ## One more column: CUPED
#
# Now for the full experiment, also simulated: 4,000 customers in eight regions, with half of each
# region in B. The true effect varies by region around €3. The recipes pay for themselves if they add
# €2 to the mean spend.

# %%
sizes = np.array([1400, 900, 600, 400, 300, 200, 120, 80])
region, treated = np.repeat(range(8), sizes), np.tile([0, 1], 2000)
truth = rng.normal(3, 1.5, size=8)
past, sales = customers(treated * truth[region], 20, rng)

# %% [markdown]
# Much of the noise in spend is predictable, because big households were big last month too. A column
# that describes the customer, such as past spend, is called a **covariate**. Adding it takes the
# predictable part out of the error:
#
# $$
# y = \beta_0 + \beta_1 x_B + \beta_2 x_{\text{past}} + \text{error}.
# $$
#
# In A/B testing this idea is known as **CUPED** (controlled experiment using pre-experiment data). Its usual
# form is to find the slope of $y$ on past spend, subtract what that slope predicts, and run a t-test on what is
# left. We try it by hand and as a model.

# %%
slope = np.cov(sales, past)[0, 1] / past.var(ddof=1)
left = sales - slope * (past - past.mean())
cuped = ab.t_test(left[treated == 1], left[treated == 0])

plain = ab.linear_model(sales, {"B": treated}, robust=True)["B"]
fit = ab.linear_model(sales, {"B": treated, "past": past}, robust=True)
adjusted = fit["B"]

# %% tags=["hide-input"]
table(
    ["Analysis", "Effect (€)", "SE", "95% confidence interval"],
    [
        [
            name,
            f"{r.effect:.4f}",
            f"{r.standard_error:.4f}",
            "{:.2f} to {:.2f}".format(*r.ci),
        ]
        for name, r in [
            ("No covariate", plain),
            ("CUPED by hand", cuped),
            ("One more column", adjusted),
        ]
    ],
)

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-cuped", "caption": "Past spend predicts most of the variation in the simulated experiment. Taking it out narrows the posterior of the effect."}, "image": {"alt": "Above, a rising cloud of spend against past spend with two nearly coincident parallel lines. Below, two bell curves for the effect with nearly the same centre. The adjusted one is about half as wide and lies almost wholly beyond the break-even line at two euros."}}
fig, (top, bottom) = plt.subplots(2, 1, figsize=(6.4, 5.6))
fig.get_layout_engine().set(hspace=0.08)
ends = np.array([past.min(), past.max()])
for x, color, style in [
    (0, ab.plot.CONTROL, "--"),
    (1, ab.plot.TREATMENT, "-"),
]:
    mine = treated == x
    top.plot(past[mine], sales[mine], ".", ms=2, alpha=0.25, color=color)
    line = (
        fit["intercept"].effect
        + x * adjusted.effect
        + fit["past"].effect * ends
    )
    top.plot(ends, line, style, color=color, lw=1.3, label=f"fit for {'AB'[x]}")
top.set(xlabel="spend in the month before (€)", ylabel="spend (€)")
top.legend()
for r, color, style, name in [
    (plain, "#555555", "--", "no covariate"),
    (adjusted, ab.plot.BAYES, "-", "with past spend"),
]:
    ab.plot.density(
        r.posterior, span=(-1, 8), ax=bottom, color=color, ls=style, label=name
    )
ab.plot.shade(adjusted.posterior, low=2, ax=bottom)
ab.plot.mark(2, "break-even", ax=bottom)
bottom.set_xlabel("effect on mean spend (€)")
bottom.legend()
pays = 1 - adjusted.posterior.cdf(2)
assert abs(ab.plot.shaded_area(bottom, ab.plot.BAYES) - pays) < 1e-3
plt.show()

# %% tags=["remove-cell"]
rho = np.corrcoef(sales, past)[0, 1]
se_ratio = adjusted.standard_error / plain.standard_error
assert abs(se_ratio - np.sqrt(1 - rho**2)) < 0.01
assert rho**2 > 0.5
assert f"{cuped.effect:.4f}" == f"{adjusted.effect:.4f}"
assert plain.ci[0] < 2 < adjusted.ci[0]
quote(
    "linear",
    rho=f"{rho:.2f}",
    se_ratio=f"{se_ratio:.2f}",
    worth=f"{se_ratio**-2:.1f}",
    adjusted=f"{adjusted.effect:.2f}",
    pays=f"{pays:.1%}",
    pays_plain=f"{1 - plain.posterior.cdf(2):.1%}",
)

# %% [markdown]
# CUPED and the model give the same effect to the digits shown. The match is approximate, because the
# model estimates the slope within the arms and CUPED across both.
#
# A covariate whose correlation with the outcome is $\rho$ explains a share $\rho^2$ of the variance,
# so the standard error is multiplied by about $\sqrt{1 - \rho^2}$. Here $\rho$ is {glue:text}`linear.rho`
# and the factor is {glue:text}`linear.se_ratio`, which is worth {glue:text}`linear.worth` times as many
# customers. The probability that the recipes pay, shaded in {numref}`fig-linear-cuped`, goes from
# {glue:text}`linear.pays_plain` to {glue:text}`linear.pays`.
#
# ### A column that does damage
#
# Adjustment is safe because randomisation makes past spend the same in both arms, apart from chance.
# The number of items bought *during* the experiment predicts spend even better, and it is tempting to
# use that instead. Let us repeat the experiment 400 times, with an effect of €3 for everybody, and try it.

# %%
repeats = {"no covariate": [], "past spend": [], "items bought": []}
for _ in range(400):
    y_old, y_new = customers(3 * treated, 20, rng)
    items = rng.poisson(np.maximum(y_new, 0) / 2)  # about €2 an item
    covariates = [{}, {"past": y_old}, {"items": items}]
    for name, more in zip(repeats, covariates, strict=True):
        repeats[name].append(ab.linear_model(y_new, {"B": treated} | more)["B"])

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-damage", "caption": "A covariate measured before the experiment narrows the estimates around the truth. One that the treatment can change narrows them around the wrong value."}, "image": {"alt": "Three histograms of estimates. With no covariate they are wide and centred on three euros. With past spend they are narrower and centred on three. With items bought they are narrow and centred well below one."}}
fig, axes = plt.subplots(3, 1, sharex=True, sharey=True, figsize=(6.4, 4.2))
found, covered = {}, {}
for ax, (name, results) in zip(axes, repeats.items(), strict=True):
    found[name] = np.array([r.effect for r in results])
    covered[name] = np.mean([r.ci[0] < 3 < r.ci[1] for r in results])
    ax.hist(found[name], np.arange(-2, 8, 0.2), color=ab.plot.LINEAR, alpha=0.7)
    ax.axvline(3, color="#222222", ls="--", lw=1)
    ax.text(0.99, 0.7, name, ha="right", transform=ax.transAxes)
ab.plot.mark(3, "true effect", ax=axes[0])
axes[1].set_ylabel("simulated experiments")
axes[2].set_xlabel("estimated effect (€)")
plt.show()

# %% tags=["remove-cell"]
coverage_error = np.sqrt(0.95 * 0.05 / 400)
for name in ["no covariate", "past spend"]:
    assert abs(found[name].mean() - 3) < 4 * found[name].std() / 20
    assert abs(covered[name] - 0.95) < 4 * coverage_error
assert found["items bought"].mean() < 1
assert covered["items bought"] == 0
assert np.corrcoef(y_new, items)[0, 1] > np.corrcoef(y_new, y_old)[0, 1]
quote(
    "linear",
    biased=f"{found['items bought'].mean():.2f}",
    covered=f"{covered['past spend']:.0%}",
    coverage_error=f"{100 * coverage_error:.0f}",
)

# %% [markdown]
# With past spend, the confidence interval holds the truth in {glue:text}`linear.covered` of the experiments, as
# promised (the Monte Carlo error is {glue:text}`linear.coverage_error` point). With items bought it never does, and the
# estimates in {numref}`fig-linear-damage` average €{glue:text}`linear.biased`. That model compares customers who bought
# equally many items, and selling more items is how the recipes work. Adjust only for what was
# settled before the treatment began.
#
# ## One more level: partial pooling
#
# The regional managers each want their own number. We fit the same two columns in every region $j$, and
# print the estimate $\hat\delta_j$, its standard error $\mathrm{SE}_j$ and the two-sided p-value.

# %%
local = [
    ab.linear_model(sales[m], {"B": treated[m], "past": past[m]})["B"]
    for m in (region == j for j in range(8))
]
estimate = np.array([r.effect for r in local])
se = np.array([r.standard_error for r in local])
for j, r in enumerate(local):
    print(f"region {j + 1}: {r.effect:6.2f}, SE {se[j]:.2f}, p {r.pvalue:.5f}")

# %% tags=["remove-cell"]
assert local[7].pvalue < 0.05
assert estimate[7] < 0
assert se.argmax() == 7
quote("linear", loss=f"{-estimate[7]:.2f}")

# %% [markdown]
# Region 8 shows a significant loss of €{glue:text}`linear.loss` a customer. It would be a mistake to take
# that figure at face value. We picked it out as the worst of eight, and it comes from the smallest
# region, where noise produces the most extreme estimates.
#
# Separate fits, called **no pooling**, ignore what the other regions say. One effect for all, **complete
# pooling**, ignores real differences. **Partial pooling** lets the data choose a point between them, by
# treating the true effects as draws from a common distribution:
#
# $$
# \begin{aligned}
# \hat\delta_j &\sim \mathcal N(\delta_j, \mathrm{SE}_j^2), \\
# \delta_j &\sim \mathcal N(\mu, \tau^2).
# \end{aligned}
# $$
#
# This is a **hierarchical model**. The typical effect is $\mu$, and $\tau$ says how much regions differ. We
# treat the standard errors as known, which is reasonable with 80 customers or more. For $\mu$ we take a wide
# prior, $\mathcal N(0, 10^2)$. For $\tau$ we take the positive half of $\mathcal N(0, 3^2)$, because we expect
# regions to differ by a few euros at most.
#
# We load PyMC as in the last chapter.

# %%
import warnings

warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
warnings.filterwarnings("ignore", message="PyTensor could not link to a BLAS")

import arviz as az
import pymc as pm

# %% [markdown]
# In the model we write each $\delta_j$ as $\mu$ plus $\tau$ times a standard normal. This changes no
# probabilities, and the sampler no longer has to squeeze eight effects together whenever $\tau$ is near zero.
# A high `target_accept` makes it take small, careful steps.

# %%
with pm.Model():
    mu = pm.Normal("mu", 0, 10)
    tau = pm.HalfNormal("tau", 3)
    offset = pm.Normal("offset", 0, 1, shape=8)
    delta = pm.Deterministic("delta", mu + tau * offset)
    pm.Normal("estimate", delta, se, observed=estimate)
    trace = pm.sample(
        2000, tune=500, chains=4, cores=1, target_accept=0.98,
        random_seed=1, nuts_sampler="pymc", quiet=True,
    )  # fmt: skip

# %% [markdown]
# ### Checking the sampler
#
# This model is simple enough to solve without sampling. Suppose for a moment that we knew $\tau$.
#
# 1. Each estimate is $\mu$ plus two independent normal errors, so its variance about $\mu$ is
#    $v_j = \mathrm{SE}_j^2 + \tau^2$.
# 2. The posterior of $\mu$ is then normal. Its mean $m$ averages the estimates and the prior mean, each
#    weighted by one over its variance, and its variance $V$ is one over the sum of those weights.
# 3. Given $\mu$ too, each region is a {ref}`normal-normal model <t-test>`. Its own estimate gets the
#    weight $w_j = \tau^2 / v_j$, and $\mu$ gets the rest.
#
# So given $\tau$, each $\delta_j$ is normal, with
#
# $$
# \begin{aligned}
# \text{mean} &= w_j\,\hat\delta_j + (1 - w_j)\, m, \\
# \text{variance} &= w_j\,\mathrm{SE}_j^2 + (1 - w_j)^2\, V.
# \end{aligned}
# $$
#
# Only $\tau$ is left. Its likelihood is the density of the estimates times the prior of $\mu$,
# integrated over $\mu$. That product is a bell curve in $\mu$, so its area is proportional to its
# height at $m$ times its width $\sqrt V$. We weigh a fine grid of
# values of $\tau$ by prior times likelihood. Such numerical integration is called **quadrature**, and its
# error here is far below the digits we print.


# %%
def pool(estimate, se):
    """A grid of τ, its posterior weights, and each effect's mean and sd."""
    tau = (np.arange(400)[:, None] + 0.5) * 18 / 400  # 0 to 6 prior sds
    v = se**2 + tau**2
    V = 1 / (1 / 10**2 + np.sum(1 / v, axis=1, keepdims=True))
    m = V * np.sum(estimate / v, axis=1, keepdims=True)
    misfit = np.sum((estimate - m) ** 2 / v + np.log(v), axis=1, keepdims=True)
    priors = (m / 10) ** 2 + (tau / 3) ** 2
    weight = np.sqrt(V) * np.exp(-(misfit + priors) / 2)
    w = tau**2 / v
    mean, sd = w * estimate + (1 - w) * m, np.sqrt(w * se**2 + (1 - w) ** 2 * V)
    return tau.ravel(), weight.ravel() / weight.sum(), mean, sd


# %% [markdown]
# Averaging over the grid gives each region's posterior mean. Region 8 moves by far the most.

# %%
taus, weight, means, sds = pool(estimate, se)
pooled = weight @ means
for j in range(8):
    print(f"region {j + 1}: {estimate[j]:6.2f} becomes {pooled[j]:.2f}")

# %% [markdown]
# The draws change from one computer to the next, so we quote only the exact values and use them to
# check the draws. As in the last chapter, we allow each mean 4.5 Monte Carlo errors and ask for an
# R-hat below 1.01.

# %%
ess, rhat = az.ess(trace, method="mean"), az.rhat(trace)
for name, exact in [("tau", weight @ taus), ("delta", pooled)]:
    draws = trace.posterior[name].values
    error = draws.std(axis=(0, 1)) / np.sqrt(ess[name].values)
    agrees = np.all(abs(draws.mean(axis=(0, 1)) - exact) < 4.5 * error)
    mixed = np.all(rhat[name].values < 1.01)
    print(f"{name:5} agrees: {agrees}, R-hat passes: {mixed}")
    assert agrees
    assert mixed

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-tau", "caption": "PyMC's draws of the spread between regions follow the exact posterior. Eight regions leave that spread uncertain, and do not rule out zero."}, "image": {"alt": "A histogram of draws with a smooth curve on top of it. Both are highest between zero and one and a half euros and fade out by six. A dashed curve shows the wider prior."}}
fig, ax = plt.subplots(figsize=(6.4, 2.8))
ax.hist(
    trace.posterior["tau"].values.ravel(),
    np.arange(0, 12, 0.25),
    density=True,
    color=ab.plot.BAYES,
    alpha=0.3,
    label="PyMC draws",
)
step = taus[1] - taus[0]
ax.plot(taus, weight / step, color=ab.plot.BAYES, label="exact posterior")
ax.plot(
    taus, stats.halfnorm.pdf(taus, 0, 3), "--", color="#555555", label="prior"
)
ax.set(
    xlim=(0, 8), xlabel="τ, the spread between regions (€)", ylabel="density"
)
ax.legend()
plt.show()

# %% [markdown]
# The sampler passes, and {numref}`fig-linear-tau` shows that it has the shape right too. A larger model, say with regions
# within countries, would outgrow our grid, while the PyMC code would need only a few more lines. Now we can
# look at the regions.

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-linear-regions", "caption": "Partial pooling moves noisy estimates far towards the others and precise ones only a little. Bars are 95% confidence intervals for the separate fits and exact 95% credible intervals for the pooled effects."}, "image": {"alt": "Two intervals for each of eight regions, with a cross at the true effect. The separate intervals widen as the regions get smaller, and the last is centred near minus ten. The pooled intervals are shorter and all centred between one and five euros."}}
from scipy import optimize


def pooled_cdf(x, j):
    return weight @ special.ndtr((x - means[:, j]) / sds[:, j])


def pooled_quantile(q, j):
    return optimize.brentq(lambda x: pooled_cdf(x, j) - q, -50, 50)


bounds = np.array(
    [[pooled_quantile(q, j) for q in (0.025, 0.975)] for j in range(8)]
)
fig, ax = plt.subplots(figsize=(6.4, 4.4))
at = np.arange(8)
ax.axvline(0, color="#222222", lw=0.8)
ax.hlines(
    at - 0.2, *np.transpose([r.ci for r in local]), ab.plot.LINEAR, lw=1.3
)
ax.plot(
    estimate,
    at - 0.2,
    "o",
    color=ab.plot.LINEAR,
    mfc="white",
    label="no pooling",
)
ax.hlines(at + 0.2, *bounds.T, ab.plot.BAYES, lw=2.5)
ax.plot(pooled, at + 0.2, "s", color=ab.plot.BAYES, label="partial pooling")
ax.plot(truth, at, "kx", ms=5, label="true effect")
ax.set_yticks(at, [f"{j + 1} ({n:,})" for j, n in enumerate(sizes)])
ax.invert_yaxis()
ax.set(xlabel="effect on mean spend (€)", ylabel="region (customers)")
ax.legend(loc="upper left")
plt.show()

# %% tags=["remove-cell"]
from scipy import integrate


# The grid against adaptive quadrature of the estimates' joint normal density.
def evidence(tau):
    covariance = 10**2 + np.diag(se**2 + tau**2)
    joint = stats.multivariate_normal.pdf(estimate, cov=covariance)
    return 1e12 * joint * stats.halfnorm.pdf(tau, 0, 3)


first_moment = integrate.quad(lambda x: x * evidence(x), 0, 30)[0]
assert (
    abs(first_moment / integrate.quad(evidence, 0, 30)[0] - weight @ taus)
    < 1e-4
)
# The draws against the exact tails, at each end of every interval.
for end, q in zip(bounds.T, (0.025, 0.975), strict=True):
    below = (trace.posterior["delta"] < end).astype(float).to_dataset(name="x")
    size = az.ess(below, method="mean")["x"].values
    share = below["x"].values.mean(axis=(0, 1))
    assert np.all(abs(share - q) < 4.5 * np.sqrt(q * (1 - q) / size))


def rms(x):
    return np.sqrt(np.mean(np.square(x)))


assert bounds[7, 0] < 0 < pooled[7]
assert estimate[7] < 3 * truth[7] < 0
assert bounds[7, 0] < truth[7]
assert pooled_cdf(0, 7) < 0.5
assert np.argmax(abs(pooled - estimate)) == 7
assert abs(pooled[7] - truth[7]) < abs(estimate[7] - truth[7])
assert rms(pooled - truth) < rms(estimate - truth)
assert pooled_cdf(2, 7) > 0.25
assert pays > 0.95
quote(
    "linear",
    last=f"{pooled[7]:+.2f}",
    last_low=f"{bounds[7, 0]:.2f}",
    last_high=f"{bounds[7, 1]:.2f}",
    harm=f"{pooled_cdf(0, 7):.0%}",
    last_pays=f"{1 - pooled_cdf(2, 7):.0%}",
    last_truth=f"{truth[7]:.2f}",
    rms_separate=f"{rms(estimate - truth):.2f}",
    rms_pooled=f"{rms(pooled - truth):.2f}",
)

# %% [markdown]
# In {numref}`fig-linear-regions`, region 8's estimate moves to {glue:text}`linear.last` euros, with a 95%
# credible interval from {glue:text}`linear.last_low` to {glue:text}`linear.last_high`. The probability that
# the recipes reduce spend there is {glue:text}`linear.harm`.
#
# Because we simulated the data, we can look at the answer. Region 8 happened to draw an unusually poor effect,
# {glue:text}`linear.last_truth` euros. Its own estimate exaggerated the loss several times over. The pooled
# estimate is closer and its interval holds the truth, but it has the wrong sign: pooling treats a small
# region as typical until its data show otherwise. Over all eight regions, the root mean square error
# falls from €{glue:text}`linear.rms_separate` to €{glue:text}`linear.rms_pooled`.
#
# The grocer should launch the recipes. They add an estimated €{glue:text}`linear.adjusted` a customer, and
# cover their cost with probability {glue:text}`linear.pays`. For region 8 alone that probability is
# {glue:text}`linear.last_pays`, so the question is still open there. We would keep the experiment running in
# that region.
#
# ## Summary
#
# - The one-sample, paired and pooled t-tests and classical ANOVA are exactly linear models, and have exact
#   posterior twins. Robust standard errors give Welch's t, with different degrees of freedom.
# - The two-proportion and χ² tests are exactly the score tests of logistic and Poisson regression.
# - The U and Wilcoxon tests are approximately regressions on ranks.
# - CUPED is one more column. It multiplies the standard error by about $\sqrt{1 - \rho^2}$, and is safe only for
#   a covariate that the treatment cannot change.
# - Partial pooling pulls each segment towards the others, the noisiest ones most. It lowers the error
#   on average, and can hide a small segment that really is different.
#
# CUPED returns when we {ref}`plan an experiment <planning>`, and pooling when we
# {ref}`learn a prior from past experiments <learned-priors>`.
#
# ## Exercises
#
# **Exercise 1.** Stack B's 20 spends before the pilot and 20 during it into one outcome. Fit a model
# with a column for "during". Then add a 0/1 column for each customer but the first. Which tests do you get?

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
stacked = np.concatenate([before[arm == 1], b])
during = {"during": np.repeat([0, 1], 20)}
who = {f"customer {i}": np.tile(np.arange(20), 2) == i for i in range(1, 20)}
strangers = ab.linear_model(stacked, during, **up)["during"]
matched = ab.linear_model(stacked, during | who, **up)["during"]
for name, r in [("without customers", strangers), ("with customers", matched)]:
    print(f"{name:18} SE {r.standard_error:5.2f}, p = {r.pvalue:.4f}")

unpaired = ab.t_test(b, before[arm == 1], equal_var=True, **up)
assert np.isclose(strangers.pvalue, unpaired.pvalue)
assert np.isclose(matched.pvalue, paired_test.pvalue)
assert matched.standard_error < strangers.standard_error

# %% [markdown]
# :::{dropdown} What it shows
# The first model is the pooled t-test, which wrongly treats the 40 rows as 40 different people. The second
# is exactly the paired t-test. Pairing is a kind of covariate adjustment: the customer columns absorb the
# lasting differences between people, and the standard error falls.
# :::
#
# **Exercise 2.** In a small email test, 1 of 100 people in A ordered and 8 of 100 in B. Compare the
# two-sided p-values of the three logistic tests.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
few = np.array([[1, 99], [8, 92]])
statistics = three_tests(few, ones, x_b, sm.families.Binomial())
few_p = {name: stats.chi2.sf(x, 1) for name, x in statistics.items()}
few_p["Fisher's exact"] = ab.chi2_test(few, method="exact").pvalue
for name, p in few_p.items():
    print(f"{name:17} p = {p:.4f}")

assert np.isclose(few_p["score"], ab.chi2_test(few, method="asymptotic").pvalue)
assert ab.chi2_test(few).pvalue == few_p["Fisher's exact"]
assert round(few_p["Wald"] / few_p["likelihood ratio"]) == 4

# %% [markdown]
# :::{dropdown} What it shows
# Wald's p-value is about four times the likelihood ratio's. The three tests agree when the
# log-likelihood is close to a parabola, and with a single order in A it is lopsided. The score test still
# equals Pearson's χ², but both are now rough approximations, and `abnotes` would switch to Fisher's test.
# :::
#
# **Exercise 3.** Does adjustment need the straight line to be true? Simulate experiments with no effect
# in which the outcome depends on the *square* of past spend. Adjust with a straight line anyway, and
# measure the false positive rate and the standard error.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
curved_rng, x = np.random.default_rng(3), np.tile([0, 1], 100)
runs = []
for _ in range(1000):
    z = curved_rng.gamma(6.25, 16, size=200)
    curved = z**2 / 100 + curved_rng.normal(0, 20, size=200)
    r = ab.linear_model(curved, {"B": x, "z": z}, robust=True)["B"]
    raw_se = np.sqrt(
        (curved[x == 0].var(ddof=1) + curved[x == 1].var(ddof=1)) / 100
    )
    runs.append([r.pvalue < 0.05, r.standard_error, raw_se])
rate, with_z, without_z = np.mean(runs, axis=0)
rate_error = np.sqrt(0.05 * 0.95 / 1000)
print(f"false positives {rate:.1%} (Monte Carlo error {rate_error:.1%})")
print(f"mean SE {with_z:.1f} adjusted, {without_z:.1f} unadjusted")
assert abs(rate - 0.05) < 3 * rate_error
assert with_z < without_z / 2

# %% [markdown]
# :::{dropdown} What it shows
# The false positive rate stays at 5%, within Monte Carlo error, and the standard error still falls by more than
# half. Randomisation makes the line's mistakes alike in both arms. In a large randomised experiment, the
# wrong shape costs only some of the precision that the right shape would have gained.
# :::
#
# **Exercise 4.** One experiment cannot show that partial pooling is better. Simulate 500 sets of regional
# estimates with our standard errors, for true spreads of €0, €1.50 and €6. Compare the root mean square
# errors of no, complete and partial pooling.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
pool_rng, errors = np.random.default_rng(4), {}
print("spread   none  complete  partial")
for spread in [0, 1.5, 6]:
    true = pool_rng.normal(3, spread, size=(500, 8))
    seen = pool_rng.normal(true, se)
    complete = np.average(seen, axis=1, weights=se**-2)[:, None]
    partial = [w @ m for _, w, m, _ in (pool(one, se) for one in seen)]
    errors[spread] = [
        np.sqrt(np.mean((guess - true) ** 2))
        for guess in (seen, complete, partial)
    ]
    print("{:6.1f} {:6.2f} {:9.2f} {:8.2f}".format(spread, *errors[spread]))

assert np.argmin(errors[0]) == 1
assert np.argmin(errors[1.5]) == 2
assert errors[0][2] < errors[0][0] / 2
assert errors[6][2] < errors[6][0] < errors[6][1] / 2

# %% [markdown]
# :::{dropdown} What it shows
# Complete pooling is best when the regions are identical, and by far the worst when they differ a lot.
# Partial pooling beats separate fits in all three cases. It learns $\tau$ from the estimates, so it
# pools less when they are far apart.
# :::
