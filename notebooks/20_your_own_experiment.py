# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own experiment
#
# Your experiment has ended, and you have a month's log with a row for every visit. The new pages
# started on a small share of users. One customer ordered 400 items. Someone wants to know what to
# ship, and someone else whether it works on phones.
#
# `ab.analyze` checks the data, tests each metric and turns the results into one decision. We meet
# it on a small real trial, then take a simulated log like this one to a memo, and finish with
# [a template](#A-template) for your own file.

# %%
import tempfile
from pathlib import Path
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from causaldata import black_politicians

import abnotes as ab

plt.style.use("abnotes.book")

# %% [markdown]
# These inputs set up the simulations.

# %% tags=["parameters"]
n = 120_000  # users of the shop, in all three arms
lift_b = 0.4  # in a visit's chance of an order, on phones only
lift_c = 0.3  # the same, on every device
whale = 20_000  # one enormous order, in euros
cap = 500  # the most that one user's revenue may count for
crash_rate = 0.75  # how often a tracking fault strikes
base_rates = 0.10, 0.40  # conversion and retention, to try the decision rule
harmful_rates, n_harmful = (0.12, 0.386), 20_000  # a page, and users an arm
good_rates, n_good = (0.11, 0.40), 15_000  # another page
guardrails = 11  # retention, and others that neither page changes
margins = 0.02, 0.05, 0.10  # harms that we might accept
runs = 4_000  # experiments with each page
seed = 16

# %% [markdown]
# > **Try it.** Once you have found the tracking fault, set `crash_rate = 0.2` and run all the
# > cells. The arms' totals no longer give the missing users away, but the check by device still
# > does.
#
# ## A real trial: who gets a reply?
#
# David Broockman sent fictional emails, written as if by Black senders, to legislators in the
# United States (Broockman, 2013). At random, an email claimed to come from inside the legislator's
# district or from outside it, where the sender would have no vote to offer. Does that change the
# chance of a reply? The data come from Nick Huntington-Klein's `causaldata` package.
#
# We name the column that holds the arm, the control's label and the metric. A `Rate` is the share
# of ones in a column of zeros and ones.

# %%
emails = black_politicians.load_pandas().data
emails["sender"] = emails.treat_out.map({0: "local", 1: "outsider"})
replies = {"replies": ab.Rate("responded")}
answer = ab.analyze(emails, group="sender", control="local", metrics=replies)
reply = answer["replies", "outsider"]  # one row of the report
answer

# %% [markdown]
# Legislators answered 55.5%<!-- reply.control.rate:.1% --> of local senders and
# 28.9%<!-- reply.treatment.rate:.1% --> of outsiders. The last row gives the difference in
# percentage points ("pp"). It also has the [test of two rates](03_chi2_test.ipynb) and, from its
# posterior, the probability that the arm is better and the [expected loss](02_t_test.ipynb) from
# choosing it. "Keep the control" is a shop's way of saying that outsiders did worse.
#
# The line marked "units" checks the arms' sizes against the planned split. We do not know
# Broockman's plan and gave none, so `analyze` assumed an equal split.
#
# ## A simulated event log
#
# A shop tests its product page, A, against a simpler page, B, and one with video, C. Users arrive
# over four weeks. In the first week each new page gets only a tenth of them, in case it is broken.
# After that the split is even. A rising share like this is called a **ramp**.

# %%
rng = np.random.default_rng(seed)
entry = rng.uniform(0, 28, n)  # days from the start to the first visit
early = rng.choice(["A", "B", "C"], n, p=[0.8, 0.1, 0.1])
arm = np.where(entry < 7, early, rng.choice(["A", "B", "C"], n))
device = rng.choice(["desktop", "phone", "tablet"], n, p=[0.4, 0.5, 0.1])

# %% [markdown]
# Many users come back over the next few days. The server logs one row for each visit.

# %%
user = np.repeat(np.arange(n), 1 + rng.poisson(1, n))
returning = np.diff(user, prepend=-1) == 0
day = entry[user] + returning * rng.exponential(4, user.size)
log = pd.DataFrame({"user": user, "variant": arm[user], "device": device[user]})
log["at"] = pd.Timestamp("2026-05-04") + pd.to_timedelta(day, "D").floor("s")

# %% [markdown]
# Now for the truth, which the analyst cannot see. B raises a visit's chance of an order by
# 40%<!-- lift_b:.0% -->, but only on phones. C raises it by 30%<!-- lift_c:.0% --> everywhere, but
# takes twice as long to load on tablets. And in the first week the shop held a sale, which helped
# all three pages.

# %%
b_on_phone = (log.variant == "B") & (log.device == "phone")
c_on_tablet = (log.variant == "C") & (log.device == "tablet")
boost = 1 + lift_b * b_on_phone + lift_c * (log.variant == "C")
log["ordered"] = rng.binomial(1, np.where(day < 7, 0.08, 0.05) * boost)
log["revenue"] = log.ordered * rng.lognormal(3.5, 0.7, user.size).round(2)
log["seconds"] = (1 + c_on_tablet) * rng.lognormal(0, 0.4, user.size).round(2)

# %% [markdown]
# In the second week, one new user of A places an order for €20,000<!-- whale:, -->. Such a customer
# is known as a **whale**. The log ends after day 28.

# %%
row = np.argmax((arm[user] == "A") & ~returning & (day // 7 == 1))
log.loc[row, ["ordered", "revenue"]] = 1, whale
log = log[day < 28]
print(log.head().to_string(index=False))

# %% [markdown]
# ## From the log to a memo
#
# The shop randomised users, and one user can have several rows. Only users are independent, so we
# pass `unit="user"` to roll the rows up first. A `Rate` then asks whether any of a user's rows has
# a one. A `Mean` adds up the user's rows, or averages them if we ask.
#
# The first metric is the **primary** one, on which an arm must win. The others are **guardrails**,
# on which it must not do harm. The shop agreed beforehand to accept a page that is up to 5% slower,
# which is that guardrail's margin.

# %%
metrics = {
    "conversion": ab.Rate("ordered"),
    "revenue": ab.Mean("revenue"),
    "load time": ab.Mean(
        "seconds", per_unit="mean", higher_is_better=False, margin=0.05
    ),
}

# %% [markdown]
# A user who came on the first day has had four weeks to buy, and one who came on the last day only
# hours. So we name the column of times, and give everyone the same **window**: the seven days from
# their first visit. The arm is in a column called `variant`, where `analyze` looks by default.

# %%
plan = {"control": "A", "unit": "user", "time": "at", "window": "7d"}
undeclared = ab.analyze(log, metrics=metrics, **plan)
print(fill(undeclared.decision))

# %% [markdown]
# ### Declare the ramp
#
# The verdict is "untrusted". We said nothing of the ramp, and the report has found its date from
# the arms' daily sizes, which Figure 1 shows.

# %% tags=["hide-input"] alt="Three step lines of the users who entered each arm on each day. For seven days A gets about eight times as many as B or C. From 11 May the three lines run together."
# Draw the users who entered each arm on each day.
sizes = pd.DataFrame({d: part.sizes for d, part in undeclared.daily.items()}).T
fig, ax = plt.subplots(figsize=(6.4, 3))
for name, color, style in [
    ("A", ab.plot.CONTROL, "--"),
    ("B", ab.plot.TREATMENT, "-"),
    ("C", ab.plot.LINEAR, ":"),
]:
    ax.step(sizes[name].index, sizes[name], style, where="post", color=color)
ax.legend(sizes.columns, ncols=3)
ax.set_xticks(sizes.index[::7], [f"{d.day} May" for d in sizes.index[::7]])
ax.yaxis.set_major_formatter("{x:,.0f}")
ax.set(xlabel="day of first visit", ylabel="new users", ylim=(0, None))
plt.show()

# %% [markdown]
# **Figure 1.** A got most of the simulated users in the week of the sale. The last week is absent:
# its 30,069<!-- undeclared.unfinished:, --> users are left out, as their windows were still open.
#
# The report is right to refuse. A holds far more than its share of the sale's eager buyers, which
# hides B's gain. With all the weeks pooled, B's lift in conversion comes out as
# −1.2%<!-- undeclared['conversion', 'B'].lift:+.1% -->. This is [Simpson's
# paradox](18_segments_and_time.ipynb). The cure is to give `split=` the date on which each phase
# began. Arms are then compared within each phase, and the phases are combined.

# %%
ramp = {
    "2026-05-04": {"A": 8, "B": 1, "C": 1},
    "2026-05-11": {"A": 1, "B": 1, "C": 1},
}
uncapped = ab.analyze(log, metrics=metrics, split=ramp, **plan)
for note in uncapped.notes:
    if note.startswith("Warning"):
        print(fill(note))

# %% [markdown]
# ### Cap the whale
#
# Now the report gives a verdict, but among its notes is this warning. One order has swamped the
# revenue of a whole arm. B's effect on revenue could be anywhere from
# −1.44<!-- uncapped['revenue', 'B'].ci[0]:.2f --> to
# 1.73<!-- uncapped['revenue', 'B'].ci[1]:.2f --> euros a user, so this guardrail guards very
# little.
#
# A [cap](17_ratios_and_less_noise.ipynb) limits what one user can count for, in every arm alike.
# Trying caps until you like the answer is cheating, so take the value from outside the experiment.
# Say that hardly any of last year's customers spent €500<!-- cap:, --> in a week.

# %%
metrics = metrics | {"revenue": ab.Mean("revenue", cap=cap)}

# %% [markdown]
# ### One call
#
# We add `by="device"` for the question about phones. Here is the whole analysis, from the raw log
# to a memo, which we save in a temporary folder.

# %%
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)

report = ab.analyze(
    log,
    control="A",
    unit="user",
    metrics=metrics,
    split=ramp,
    time="at",
    window="7d",
    by="device",
)
memo = ab.save_memo(report, folder / "shop.html", title="New product page")
report

# %% [markdown]
# Read the line on units first, then the notes, then the intervals, and the decision last. The sizes
# fit the ramp, and the cap touched one user.
#
# The memo is one HTML page that you can send as an attachment. It holds all this, with the segments
# and two figures. The first is a **forest plot**, which draws every row's lift and confidence
# interval on one axis.

# %% alt="Six horizontal intervals of lift. Those for conversion and revenue lie well to the right of zero for both B and C. B's load time is at zero. C's is at about ten per cent, beyond the mark for its margin, and is marked worse."
ab.plot.forest(report)
plt.show()

# %% [markdown]
# **Figure 2.** Both simulated pages raise conversion and revenue, and C fails the guardrail on load
# time.
#
# ### Does it work on phones?
#
# One of the report's notes says that B's lift in conversion differs by device. A significant gain
# on one device and none on another would not be enough for that. The note rests on [a test of the
# difference between the lifts](18_segments_and_time.ipynb), corrected for all the metrics and arms
# that were tried. Each device also has a report of its own.

# %%
devices = report.by["device"]
for name, part in devices.items():
    sales = part["conversion", "B"]
    low, high = sales.lift_ci
    print(f"{name:8} {sales.lift:+6.1%}  ({low:+.1%} to {high:+.1%})")

# %% [markdown]
# The gain is clear on phones. Elsewhere it may be nothing, though tablets are too few to tell us
# much. Segments help you understand a result, and never change the verdict.
#
# ### Does it last?
#
# The memo's second figure groups the users by the day on which they entered.

# %% alt="Two panels of the effects of B and C on conversion over three weeks, with a dashed line at the change of split. Above, the daily estimates scatter around two to three percentage points, with wider intervals in the first week. Below, the cumulative estimates settle and their intervals narrow, clear of zero."
ab.plot.over_time(report)
plt.show()

# %% [markdown]
# **Figure 3.** Single days are noisy, most of all before the dashed line, when B and C were small.
# The cumulative effects settle above zero.
#
# Figure 3 shows similar effects for early and late users. It cannot show whether [an effect
# fades](18_segments_and_time.ipynb), because every point measures somebody's first week.
#
# **Decision.** Ship B, for a lift in conversion of about
# 19%<!-- report['conversion', 'B'].lift:.0% -->, plausibly
# 13%<!-- report['conversion', 'B'].lift_ci[0]:.0% --> to
# 25%<!-- report['conversion', 'B'].lift_ci[1]:.0% -->, most of it from phones. C sells well but is
# too slow (Figure 2), and the notes say where. Test it again once it works on tablets.
#
# ## When users go missing
#
# Suppose that we had no server log, only an export from a tracking script in the users' browsers.
# And suppose that C's video crashes that script on most tablets.

# %%
crashed = (arm == "C") & (device == "tablet") & (rng.random(n) < crash_rate)
export = log[~crashed[log.user]]
faulty = ab.analyze(export, metrics=metrics, split=ramp, by="device", **plan)
print(fill(faulty.decision))

# %% [markdown]
# C is short of users, a [sample ratio mismatch](09_click_rates_and_tables.ipynb). To find where
# they went, `by=` repeats the check on each device. A mismatch in a segment alone gets a warning
# among the notes, and does not withhold the verdict.

# %%
for name in faulty.by["device"].mismatched:
    print(name, faulty.by["device"][name].sizes)


# %% [markdown]
# That tells the engineers where to look. It is tempting to pass the sizes we see as the plan, and
# carry on. That would silence the check, since any numbers agree with themselves. But C has lost
# its slowest users. In the export it adds only 2.9%<!-- faulty['load time', 'C'].lift:.1% --> to
# the load time, against 10.3%<!-- report['load time', 'C'].lift:.1% --> in the log. The smaller
# figure is within the margin, so we would ship the wrong page.
#
# ## The decision rule
#
# Each arm is judged on its own. It ships if it is significantly better on the primary metric and
# passes every guardrail. A guardrail without a margin passes unless it is significantly worse. If
# several arms qualify, the report picks the best estimate, without testing them against each other.
#
# ### Holm's correction, for the arms only
#
# B and C are two chances of a false win, so the primary metric needs a correction.
# [Bonferroni's](10_many_variants.ipynb) would multiply each of $m$ p-values by $m$. **Holm's
# correction** is as safe and less strict. It multiplies the smallest by $m$, the next by
# $m - 1$, and so on, never letting an adjusted value fall below the one before or rise above 1.

# %%
def holm(pvalues):
    order = np.argsort(pvalues)
    scaled = pvalues[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]


raw = np.array([report["conversion", name].pvalue for name in "BC"])
for name, before, adjusted in zip("BC", raw, holm(raw), strict=True):
    print(f"conversion, {name}: {before:.3g} becomes {adjusted:.3g}")

# %% [markdown]
# These are the report's p-values for conversion. Why not correct the guardrails too? Another arm is
# another way to ship, but another guardrail is another way to be stopped. A correction would only
# demand more evidence of harm.
#
# Take a page that raises conversion from 10%<!-- base_rates[0]:.0% --> to
# 12%<!-- harmful_rates[0]:.0% -->, but cuts retention from 40%<!-- base_rates[1]:.0% --> to
# 38.6%<!-- harmful_rates[1]:.1% -->. We simulate it with 20,000<!-- n_harmful:, --> users an arm
# and 11<!-- guardrails:d --> independent guardrails, of which only retention changes. The result
# has a row for each run and a column for each metric.

# %%
rule_rng = np.random.default_rng(seed)


def experiments(rates, size):
    unchanged = [base_rates[1]] * (guardrails - 1)
    shape = runs, 1 + guardrails
    b = rule_rng.binomial(size, [*rates, *unchanged], shape)
    a = rule_rng.binomial(size, [*base_rates, *unchanged], shape)
    return ab.proportion_test(ab.Counts(b, size), ab.Counts(a, size))


# %% [markdown]
# Here is the rule for one new page and its first $k$ guardrails. We apply it to the p-values as
# they are, and then with all of them corrected.

# %%
def ships(p, effect, k):
    better, worse = (p < 0.05) & (effect > 0), (p < 0.05) & (effect < 0)
    return better[:, 0] & ~worse[:, 1 : 1 + k].any(axis=1)


harmful = experiments(harmful_rates, n_harmful)
corrected = np.apply_along_axis(holm, 1, harmful.pvalue)
by_report = ships(harmful.pvalue, harmful.effect, guardrails).mean()
all_corrected = ships(corrected, harmful.effect, guardrails).mean()

# %% [markdown]
# Under the report's rule the harmful page slips through in 14%<!-- by_report:.0% --> of runs.
# Correcting every metric would make that 48%<!-- all_corrected:.0% -->. (The Monte Carlo error is
# at most 0.8<!-- 50 / runs**0.5:.1f --> percentage points.)
#
# ### The price of guardrails without margins
#
# An unchanged guardrail looks significantly worse in one experiment in 40, which is one tail of a
# 5% test. That stops good pages too. Take one that raises conversion from
# 10%<!-- base_rates[0]:.0% --> to 11%<!-- good_rates[0]:.0% --> and harms nothing, with
# 15,000<!-- n_good:, --> users an arm.

# %%
good = experiments(good_rates, n_good)
watched = range(guardrails + 1)
no_margins = [ships(good.pvalue, good.effect, k).mean() for k in watched]
any_alarm = 1 - 0.975**guardrails

# %% [markdown]
# With no guardrails it ships in 81%<!-- no_margins[0]:.0% --> of runs. With
# 11<!-- guardrails:d --> unchanged ones it ships in only 61%<!-- no_margins[-1]:.0% -->. They stop
# 24%<!-- any_alarm:.0% --> of the wins by chance alone, and more users would not lower that share.
#
# ### Margins
#
# Without a margin, a pass is also easily misread as no harm, yet a small experiment passes almost
# any guardrail. The way out of both troubles is a [margin](08_scores_and_play_time.ipynb), the
# relative harm that you agree beforehand to accept, like the shop's 5% on load time. With
# `margin=`, a guardrail passes if its interval rules out a harm that large, even when a smaller
# harm is significant. We give one to each of the good page's guardrails.

# %%
wins, lowest_lift = ships(good.pvalue, good.effect, 0), good.lift_ci[0][:, 1:]
with_margin = {}
for margin in margins:
    passes = lowest_lift > -margin
    with_margin[margin] = [
        np.mean(wins & passes[:, :k].all(axis=1)) for k in watched
    ]
narrow, middle, wide = (with_margin[margin][-1] for margin in margins)

# %% tags=["hide-input"] alt="Four lines of the share of runs that ship the good page, against the number of guardrails. All start near 80 per cent. With margins of 10 per cent the line stays level. With no margins it falls to about 60, with margins of 5 per cent to under a half, and with margins of 2 per cent almost at once to zero."
# Draw how often the good page ships.
curves = [("no margins", no_margins, ab.plot.CLASSICAL, "-")]
for margin, style in zip(margins, [":", "-.", "--"], strict=True):
    curves += [(f"{margin:.0%} margins", with_margin[margin], "#222222", style)]
top = 1.2 * max(no_margins[0], 0.01)
fig, ax = plt.subplots(figsize=(6.4, 3.2))
height = -top
for name, shares, color, style in sorted(curves, key=lambda c: c[1][-1]):
    ax.plot(watched, shares, color=color, linestyle=style)
    height = max(shares[-1], height + 0.08 * top, 0.03 * top)
    ax.text(guardrails + 0.2, height, name, color=color, va="center")
ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
ax.set(xlabel="guardrails", ylabel="share of runs that ship", xticks=watched)
ax.set(xlim=(0, 1.3 * guardrails), ylim=(-0.02 * top, top))
plt.show()

# %% [markdown]
# **Figure 4.** Unchanged guardrails stop a real gain in the simulation, unless their margins are
# wide enough for the experiment to rule out.
#
# Margins of 10%<!-- margins[2]:.0% --> bring the chance of shipping back to 81%<!-- wide:.0% -->
# (Figure 4). But at 5%<!-- margins[1]:.0% --> it is 48%<!-- middle:.0% -->, and at
# 2%<!-- margins[0]:.0% --> it is 0%<!-- narrow:.0% -->, because these intervals are too wide to
# rule out so small a harm. Do not widen a margin just to pass: the two wider ones here both count
# the harmful page's loss of retention as acceptable. If a small harm matters, you need more users:
# about four times as many for half the margin.
#
# ## Other data, other questions
#
# `analyze` takes a dataframe, the path of a CSV or Parquet file, or totals from SQL. [The API
# page](../book/api.md) has every option, and these are the ones you are likely to want next.
#
# | If you have | Use |
# |:--|:--|
# | Clicks per view | [`ab.Ratio("clicks", "views")`](17_ratios_and_less_noise.ipynb) |
# | A column from before the test | [`covariate=`](17_ratios_and_less_noise.ipynb), to take out noise |
# | A worry about the slowest pages | `ab.Quantile("seconds", q=0.9)`, which cannot go with a ramp |
# | A dashboard's daily totals | `ab.Rate("orders", trials="users")`, if each user counts on one day only |
# | A few users seen in two arms | `crossovers="omit"`. With too many, there is no verdict |
# | Blank outcomes | `nan_policy="zero"` if a blank means none. `"omit"` can lose users as the crash did |
# | A test that is still running | [`ab.monitor(report, planned_n=...)`](15_peeking_safely.ipynb), since the report assumes one look |
#
# No option can see a user who has no row. If your file lists only orders, join it to the list of
# everyone who was assigned to an arm, as in Exercise 3.
#
# ## A template
#
# To stand in for your file, we save the simulated visits to A and B as a CSV file.

# %%
log[log.variant != "C"].to_csv(folder / "visits.csv", index=False)

# %% [markdown]
# Copy the next two cells. In the first, put your own path, your column names and the choices that
# you made before the experiment. Set whatever you do not need to `None`. A window and a split with
# dates both need `TIME`. For one unequal split throughout, write `{"A": 9, "B": 1}`.

# %%
PATH = folder / "visits.csv"  # such as "experiment.csv"
ARM, CONTROL = "variant", "A"  # the arm's column, and the control in it
OUTCOME = "ordered"  # the primary metric: a column of 0 and 1
AMOUNT = "revenue"  # a guardrail: a column of numbers

# Each of these can be None.
UNIT = "user"  # the column that names what was randomised, if rows repeat it
MARGIN = 0.05  # the fall in AMOUNT that you can accept: 5%
CAP = 500  # the most that one unit's AMOUNT may count for
SEGMENTS = ["device"]  # columns that were fixed before the experiment
TIME = "at"  # the column of dates or times
WINDOW = "7d"  # how long each unit is followed
SPLIT = {  # the planned shares; None means equal
    "2026-05-04": {"A": 8, "B": 1},
    "2026-05-11": {"A": 1, "B": 1},
}

# %% [markdown]
# The second runs as it is, and saves the memo beside your file.

# %%
from pathlib import Path

import abnotes as ab

amount = ab.Mean(AMOUNT, margin=MARGIN, cap=CAP)
mine = ab.analyze(
    PATH,
    group=ARM,
    control=CONTROL,
    unit=UNIT,
    metrics={OUTCOME: ab.Rate(OUTCOME), AMOUNT: amount},
    split=SPLIT,
    time=TIME,
    window=WINDOW,
    by=SEGMENTS,
)
ab.save_memo(mine, Path(PATH).with_suffix(".memo.html"))
mine

# %% [markdown]
# The file leads to the same decision as before. With your own, check the latest time that the notes
# give, since it decides which windows have closed.
#
# ## Summary
#
# - Fix the unit, the split, the window, the metrics and their caps and margins before you see the
#   data. One call of `analyze` and one of `save_memo` then take a log to a memo.
# - An undeclared ramp or a sample ratio mismatch withholds the verdict. Declare the phases, or look
#   for the missing units with `by=`. Never copy the observed sizes into `split=`.
# - Segments and days explain a result. They do not change the verdict.
# - The primary metric is corrected for the number of arms. Correcting guardrails would hide harm.
# - Each guardrail without a margin stops one good arm in 40 by chance. With a margin, it passes
#   once a harm that large is ruled out, which takes enough users.
# - "Ship" means better on the primary metric and past every guardrail. Whether the gain is worth
#   its cost is for you to judge.
#
# For a question that the report does not cover, see [Which test?](21_which_test.ipynb)
#
# ## References
#
# We give the reference that `causaldata` gives, and have not consulted the paper.
#
# - Broockman, D. E. (2013), "Black politicians are more intrinsically motivated to advance blacks'
#   interests: A field experiment manipulating political incentives", *American Journal of Political
#   Science* 57(3), 521–536.
#
# ## Exercises
#
# **Exercise 1.** Broockman asked whether Black legislators (`leg_black`) are less put off by an
# outsider than other legislators are. Estimate the lift in each group, and test whether the two
# differ.

# %%

# %% [markdown]
# **Exercise 2.** A colleague proposes to mend the shop's export by dropping tablets from all three
# arms. Does that pass the check? What question does it answer?

# %%

# %% [markdown]
# **Exercise 3.** Take the users of A and B who entered after the first week. Keep only their visits
# that ended in an order, as a table of orders would, and analyse capped revenue. Then join the
# orders to the list of all those users, and try again.

# %%

# %% [markdown]
# ## Solutions

# %% [markdown]
# **Solution 1.** The two groups are segments.

# %% tags=["hide-cell"]
# Compare the lifts in the two groups.
groups = ab.analyze(
    emails, group="sender", control="local", metrics=replies, by="leg_black"
).by["leg_black"]
groups

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# Both groups reply less to outsiders. The drop is smaller among Black legislators, though the
# difference is only just significant. And only the sender was randomised. The two groups of
# legislators also differ in party and district, so this comparison alone does not say why their
# lifts differ.
#
# </details>

# %% [markdown]
# **Solution 2.** Filter the export on `device`, and ask when that column was fixed.

# %% tags=["hide-cell"]
# Analyse the export without tablets.
no_tablets = export[export.device != "tablet"]
others = ab.analyze(no_tablets, metrics=metrics, split=ramp, **plan)
print(f"sample ratio p = {others.sample_ratio.pvalue:.2f}")
print(others.verdict, others.winner or "")

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# It passes. The comparison is fair, because a user's device was fixed before the assignment. But it
# describes only desktops and phones. It shows that C beats A on those devices, as B does, and is
# silent about the very users whom C harms.
#
# </details>

# %% [markdown]
# **Solution 3.** A left join leaves blanks, so choose a `nan_policy`.

# %% tags=["hide-cell"]
# Analyse the orders, before and after the join.
later = log[(entry[log.user] >= 7) & (log.variant != "C")]
orders = later[later.ordered == 1]
assigned = later[["user", "variant"]].drop_duplicates()
joined = assigned.merge(orders[["user", "revenue"]], on="user", how="left")

spend = {"revenue": ab.Mean("revenue", cap=cap, nan_policy="zero")}
buyers, everyone = (
    ab.analyze(data, control="A", unit="user", metrics=spend)
    for data in (orders, joined)
)
for name, r in [("orders only", buyers), ("all users", everyone)]:
    print(f"{name}: lift {r.rows[0].lift:+.1%}, {r.verdict}")

# %% [markdown]
# <details>
# <summary>What it shows</summary>
#
# The table of orders measures revenue per buyer, and misses most of B's gain, which comes from
# having more buyers. Here the extra buyers set off the sample ratio check, though a smaller gain
# could have slipped past it. After the join, a missing amount means that the user spent nothing, so
# `"zero"` is the right policy and restores the gain.
#
# </details>
