# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# (welcome)=
# # A/B tests, three ways
#
# You showed a new checkout page to 10,000 visitors and the old one to 10,000 more. The new page
# sold a little better. Is it better, or was it lucky?
#
# A statistician may answer with a p-value, an economist with a regression and a Bayesian with a
# posterior probability. These sound like three schools with three answers. Most of the time they
# are one calculation read three ways, and the times when they part are worth knowing. This book
# makes every kind of comparison all three ways, and measures the gap.

# %% tags=["remove-cell"]
import matplotlib.pyplot as plt
import numpy as np

from abnotes.book import quote

plt.style.use("abnotes.book")

# %%
import abnotes as ab

new = ab.Counts(successes=1085, trials=10_000)  # illustrative data
old = ab.Counts(successes=1025, trials=10_000)
result = ab.proportion_test(new, old, alternative="greater")
result

# %% tags=["hide-input"] mystnb={"figure": {"name": "fig-welcome", "caption": "One comparison, three ways. The shaded tail of the classical test and the shaded tail of the posterior have nearly the same area, and the linear model's slope is the same effect with the same uncertainty. Its bars reach one standard error either way."}, "image": {"alt": "Three panels. A bell curve centred on zero with its right tail shaded beyond the observed difference. A line rising from the old page's conversion rate to the new page's. A bell curve centred on the observed difference with its left tail shaded below zero."}}
bought = np.repeat(
    [1, 0, 1, 0], [new.successes, new.failures, old.successes, old.failures]
)
saw_new = np.repeat([1, 0], [new.trials, old.trials])
fit = ab.linear_model(bought, {"new": saw_new}, alternative="greater")

fig, (test_ax, model_ax, bayes_ax) = plt.subplots(3, 1, figsize=(6.4, 6.6))
span, points = (-0.016, 0.022), lambda x, _: f"{100 * x:z.1f}"

no_effect = ab.Normal(0, result.standard_error)
ab.plot.density(no_effect, span=span, ax=test_ax, color=ab.plot.CLASSICAL)
ab.plot.shade(no_effect, low=result.effect, ax=test_ax, color=ab.plot.CLASSICAL)
test_ax.text(
    0.98,
    0.6,
    f"a lead this large by luck:\np = {result.pvalue:.3f}",
    ha="right",
    transform=test_ax.transAxes,
)
test_ax.set(
    title="The classical test",
    xlabel="lead if the pages were equal (percentage points)",
)

rates = [100 * old.rate, 100 * new.rate]
errors = [100 * arm.summary().standard_error for arm in (old, new)]
model_ax.errorbar(
    [0, 1], rates, errors, marker="o", capsize=4, color=ab.plot.LINEAR
)
gain, error = 100 * fit["new"].effect, 100 * fit["new"].standard_error
slope = f"slope {gain:.2f} ± {error:.2f} points"
model_ax.text(
    0.98,
    0.08,
    f"{slope}:\np = {fit['new'].pvalue:.3f}",
    ha="right",
    transform=model_ax.transAxes,
)
model_ax.set(
    title="The linear model", ylabel="conversion (%)", xlim=(-0.3, 1.5)
)
model_ax.set_xticks([0, 1], ["old page", "new page"])

ab.plot.density(result.posterior, span=span, ax=bayes_ax, color=ab.plot.BAYES)
ab.plot.shade(result.posterior, high=0, ax=bayes_ax, hatch="////")
bayes_ax.text(
    0.02,
    0.6,
    f"the new page is worse:\nprobability {result.posterior.cdf(0):.3f}",
    transform=bayes_ax.transAxes,
)
bayes_ax.set(
    title="The posterior",
    xlabel="true difference, given the data (percentage points)",
)

for ax in (test_ax, bayes_ax):
    ax.xaxis.set_major_formatter(points)
plt.show()

# %% tags=["remove-cell"]
three = [result.pvalue, fit["new"].pvalue, result.posterior.cdf(0)]
assert max(three) - min(three) < 0.0001
assert np.isclose(fit["new"].effect, result.effect)
assert np.isclose(ab.plot.shaded_area(test_ax), result.pvalue, rtol=1e-3)
assert np.isclose(
    ab.plot.shaded_area(bayes_ax), result.posterior.cdf(0), rtol=1e-3
)
quote(
    "welcome",
    p=f"{result.pvalue:.3f}",
    better=f"{result.posterior.prob_greater:.1%}",
)

# %% [markdown]
# The three probabilities in {numref}`fig-welcome` all come to {glue:text}`welcome.p`, and they mean
# different things. The test says how often luck alone gives a lead this large. The model says how
# large the lead is, and has room for whatever else you know about the visitors. The posterior says
# that the new page is better with probability {glue:text}`welcome.better`, if you began with no
# opinion, and it can put a price on being wrong.
#
# ## Where to start
#
# You need basic probability and some Python. Each chapter starts from a concrete problem, works it
# by hand, and then hands it to `abnotes`, the package behind the book. Exercises have solutions,
# folded until you want them.
#
# **If you are an analyst** with a test to read out, begin with the first three chapters, from
# {ref}`p-values`. Then read {ref}`click-rates` and {ref}`skewed-revenue`. Go on to {ref}`planning` and {ref}`peeking`, and
# finish with {ref}`own-experiment`, which takes a file to a decision memo.
#
# **If you are an ML engineer**, read the first two chapters and Part II, from {ref}`t-test-as-glm`.
# Then read {ref}`two-models` for offline comparisons and {ref}`many-variants` for online ones.
# {ref}`stopping-early` and {ref}`learned-priors` explain why launches fall short of their tests.
#
# **If you are a student**, read in order, from {ref}`p-values`. Part I derives the tests and their
# Bayesian twins, Part II shows that they are linear models, Part III puts them to work, and Part IV
# runs an experiment from plan to memo.
#
# To look something up, try {ref}`which-test`, the {ref}`glossary <glossary>` or the
# {ref}`API reference <api>`. {ref}`error-rates` says how often each method is wrong, and the
# {ref}`sources <sources>` page credits the three articles that the book grew from.
#
# ## Run it yourself
#
# Every chapter is a notebook. The numbers in its outputs and in its sentences come from cells that
# are run again on every change, and where the text draws a conclusion, a cell asserts it.
#
# In a clone of the repository, `make lab` opens the notebooks. There a sentence shows a name in
# place of each computed number, and the cell above it prints the values. Click a folded cell to open
# it. Captions, and links between chapters, work only on these pages. `pip install .` installs the
# package alone.
