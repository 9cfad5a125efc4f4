"""The claims of "Ratios, and less noise"."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

import abnotes as ab
from benchmarks.stored import stored
from tests.book.claims import after
from tests.simulated import noise

CHANGES = {
    "try it": "likeness = 1000; luck = 100",
    "small and no effect": "n //= 4; runs //= 2; true_effect = 0",
}


def inflation(likeness):
    """The true variance of the click rate over the binomial one, for views of mean 10.

    Two views of one reader have correlation 1 / (likeness + 1), and a geometric count has
    E[x(x - 1)] / E[x] = 2 (mean - 1).
    """
    return 1 + 18 / (likeness + 1)


def false_positives(likeness):
    return 2 * stats.norm.sf(1.96 / np.sqrt(inflation(likeness)))


@after("naive = ")
def test_counting_views_gives_the_false_positives_of_theory_at_any_size(
    naive_alarms, likeness, runs
):
    expected = false_positives(likeness)
    assert abs(naive_alarms - expected) < noise(expected, runs)
    assert expected > 0.25


def test_counting_views_is_nearly_right_when_readers_are_alike():
    assert false_positives(1000) < 0.055


@after("by_reader = ")
def test_the_delta_method_is_the_standard_error_clustered_by_reader(
    linearised, clicks, views, ratio, by_reader
):
    reader = np.repeat(np.arange(views.size), views)
    clicked = np.concatenate([np.arange(x) < y for y, x in zip(clicks, views, strict=True)])
    fit = sm.OLS(1.0 * clicked, np.ones(reader.size))
    (error,) = fit.fit(cov_type="cluster", cov_kwds={"groups": reader}).bse
    assert np.isclose(by_reader, error)
    assert np.isclose(linearised(clicks, views).mean(), ratio)
    assert stats.sem(views) / views.mean() < 0.03


@after("delta_alarms = ")
def test_counting_readers_spreads_the_p_values_evenly(delta, delta_alarms, runs):
    assert abs(delta_alarms - 0.05) < noise(0.05, runs)
    assert stats.kstest(delta.pvalue, "uniform").pvalue > 0.001


@after("resampled = ")
def test_the_bootstrap_confirms_the_delta_method(by_reader, by_view, resampled):
    # The sd of k normal draws has a relative error of 1 / sqrt(2k).
    assert abs(resampled.std() / by_reader - 1) < 4 / np.sqrt(2 * resampled.size)
    assert round(by_reader / by_view) == 2


@after("first = ")
def test_analyze_and_the_linear_model_give_the_same_standard_error(
    row, delta, linearised, arm_a, arm_b, n
):
    assert np.isclose(row.pvalue, delta.pvalue[0])
    assert np.isclose(row.standard_error, delta.standard_error[0])
    values = np.concatenate([linearised(y[0], x[0]) for y, x in (arm_a, arm_b)])
    model = ab.linear_model(values, {"B": np.repeat([0, 1], n)}, robust=True)["B"]
    assert np.isclose(model.standard_error, row.standard_error)


@after("cuped = ")
def test_the_least_squares_slope_leaves_one_minus_rho_squared(slope, rho, past, spend, adjusted):
    assert np.isclose(slope, stats.linregress(past, spend).slope)
    assert np.isclose(adjusted.var(), spend.var() * (1 - rho**2))
    assert round(spend.std() / adjusted.std()) == 2


@after("model = ")
def test_cuped_is_nearly_one_more_column_and_exactly_what_analyze_does(
    cuped, model, past, spend, in_b
):
    assert abs(cuped.effect - model.effect) < 0.01 * model.standard_error
    assert np.isclose(cuped.standard_error, model.standard_error, rtol=0.001)
    rows = pd.DataFrame({"variant": in_b, "spend": spend, "past": past})
    (row,) = ab.analyze(rows, control=0, metrics={"y": ab.Mean("spend", covariate="past")}).rows
    assert np.allclose(row.ci, cuped.ci)


@after("found, covered = ")
def test_a_covariate_from_before_keeps_the_estimate_and_its_interval_honest(
    found, covered, true_effect
):
    for name in ["no covariate", "past spend"]:
        runs = found[name].size
        assert abs(found[name].mean() - true_effect) < 3 * found[name].std() / np.sqrt(runs)
        assert abs(covered[name] - 0.95) < noise(0.95, runs)
    assert found["past spend"].std() < 0.6 * found["no covariate"].std()


@after("found, covered = ")
def test_items_bought_predict_better_and_remove_the_effect(found, covered, during, before, items):
    assert found["items bought"].mean() < 1
    assert covered["items bought"] == 0
    assert np.corrcoef(during, items)[0, 1] > np.corrcoef(during, before)[0, 1]


@after("people = ")
def test_the_rows_give_back_hillstroms_totals(people, facts):
    cells = stored("totals")["hillstrom"]["by mens, womens, newbie and recent"]
    rebuilt = people.groupby(["email", *facts]).visited.agg(["size", "sum"])
    assert len(rebuilt) == sum(not name.startswith("Womens") for name in cells)
    for (email, *values), counts in rebuilt.iterrows():
        name = " | ".join(["Mens E-Mail" if email else "No E-Mail", *map(str, values)])
        assert counts.tolist() == cells[name][:2]


@after("removed = ")
def test_four_facts_gain_a_few_per_cent_and_the_email_is_worth_sending(
    people, facts, visits, alone, removed
):
    fit = sm.OLS(people.visited, sm.add_constant(people[["email", *facts]])).fit(cov_type="HC2")
    assert np.isclose(visits.effect, fit.params["email"])
    assert np.isclose(visits.standard_error, fit.bse["email"])
    assert 0.02 < removed < 0.04
    assert min(visits.ci[0], alone["email"].ci[0]) > 0.05


def test_the_real_figures_in_the_sentences():
    hillstrom, cats = (stored("totals")[name] for name in ("hillstrom", "cookie cats"))
    assert round(hillstrom["correlation of spend with last year's"], 2) == 0.02
    assert [hillstrom["counts"][arm][2] for arm in ("No E-Mail", "Mens E-Mail")] == [122, 267]
    assert [cats[arm]["most rounds"] for arm in ("gate_30", "gate_40")] == [49_854, 2_640]


@after("capped = ")
def test_the_rounds_are_those_of_cookie_cats_and_the_tests_are_welchs(capped):
    arms = [stored("totals")["cookie cats"][name] for name in ("gate_40", "gate_30")]
    for cap, result in capped.items():
        real = [arm["rounds, capped"][str(cap)] if cap else arm["rounds"] for arm in arms]
        for typed, (n, mean, sd, _) in zip((result.treatment, result.control), real, strict=True):
            assert np.allclose([typed.n, typed.mean, typed.sd], [n, mean, sd], rtol=0, atol=5.1e-5)
        numbers = [x for n, mean, sd, _ in real for x in (mean, sd, n)]
        welch = stats.ttest_ind_from_stats(*numbers, equal_var=False)
        assert abs(result.pvalue - welch.pvalue) < 0.0005


def test_a_cap_of_3000_touches_one_player():
    a = stored("totals")["cookie cats"]["gate_30"]
    lost = a["players"] * (a["rounds"][1] - a["rounds, capped"]["3000"][1])
    assert round(lost) == a["most rounds"] - 3000


@after("capped = ")
def test_lower_caps_narrow_the_lift_and_only_the_lowest_two_are_significant(capped):
    assert (np.diff([r.lift_ci[1] - r.lift_ci[0] for r in capped.values()]) < 0).all()
    assert [cap for cap, r in capped.items() if r.pvalue < 0.05] == [30, 10]
    assert all(r.effect < 0 for r in capped.values())


def test_analyze_caps_both_arms_alike_and_drops_nobody():
    y, arm = np.random.default_rng(0).lognormal(3, 2, 2_000), np.tile([0, 1], 1_000)
    rows, metrics = pd.DataFrame({"variant": arm, "y": y}), {"y": ab.Mean("y", cap=1000)}
    (row,) = ab.analyze(rows, control=0, metrics=metrics).rows
    welch = stats.ttest_ind(*(y[arm == i].clip(max=1000) for i in (1, 0)), equal_var=False)
    assert np.isclose(row.pvalue, welch.pvalue)


@after("own = ")
def test_the_mean_of_the_readers_own_rates_holds_its_level(own, runs):
    assert abs(np.mean(own.pvalue < 0.05) - 0.05) < noise(0.05, runs)


@after("left = ")
def test_taking_the_change_adds_noise_below_a_correlation_of_a_half(left):
    for r, (by_change, by_cuped) in left.items():
        change, cuped, cov = np.array([1, -1]), np.array([1, -r]), np.array([[1, r], [r, 1]])
        assert np.allclose([by_change, by_cuped], [change @ cov @ change, cuped @ cov @ cuped])
        assert (by_change > 1) == (r < 0.5)


@after("right, wrong = ")
def test_adjusting_for_visits_hides_over_half_of_the_effect_on_orders(right, wrong):
    assert np.isclose(right.effect, 267 / 21_307 - 122 / 21_306)
    assert 0 < wrong.effect < right.effect / 2


@after("lifts = ")
def test_a_cap_hides_a_gain_among_the_biggest_spenders(lifts):
    # The top 1% of a lognormal hold a share Φ(σ − z) of its total.
    assert abs(lifts["no cap"] - 0.5 * stats.norm.cdf(1.5 - stats.norm.ppf(0.99))) < 0.005
    assert lifts["no cap"] > lifts["99.9th"] > lifts["99th"] == 0


def test_one_heavy_reader_narrows_the_delta_method_and_ratio_widens_it():
    """The truth is the spread of the ratio over many simulated arms."""
    rng, views = np.random.default_rng(0), np.array([2000] + [5] * 49)
    clicks = rng.binomial(views, rng.beta(2, 18, (2000, 50)))
    ratios = clicks.sum(axis=1) / views.sum()
    by_hand = (clicks - np.outer(ratios, views)).std(axis=1, ddof=1) / views.mean() / 50**0.5
    assert np.median(by_hand) < ratios.std() / 3

    rows = {"variant": np.repeat(["A", "B"], 50), "y": clicks[:2].ravel(), "x": np.tile(views, 2)}
    report = ab.analyze(pd.DataFrame(rows), control="A", metrics={"m": ab.Ratio("y", "x")})
    assert report["m", "B"].standard_error > 3 * np.hypot(*by_hand[:2])
