"""``analyze``'s statistics, against NumPy, SciPy and statsmodels on the rows, and under A/A."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import abnotes as ab
from abnotes.comparisons.default import compare
from tests.simulated import moments_of, revenue


def arms(frame, values):
    return values[frame.variant == "B"], values[frame.variant == "A"]


def welch(frame, values):
    return stats.ttest_ind(*arms(frame, values), equal_var=False).pvalue


def test_each_kind_of_row_is_its_textbook_test(shop, metrics):
    report, pair = ab.analyze(shop, control="A", metrics=metrics), shop[shop.variant != "C"]
    assert report["conversion", "B"].ci == ab.proportion_test(*arms(pair, pair.converted)).ci
    assert report["latency", "B"].pvalue == pytest.approx(welch(pair, pair.latency), rel=1e-9)

    slope = np.polyfit(pair.before, pair.revenue, 1)[0]
    assert report["revenue", "B"].pvalue == pytest.approx(
        welch(pair, pair.revenue - slope * pair.before), rel=1e-9
    )

    clicks, views = (
        pair.groupby("variant")[name].transform("mean") for name in ("clicks", "views")
    )
    linear = clicks / views + (pair.clicks - clicks / views * pair.views) / views
    assert report["click rate", "B"].pvalue == pytest.approx(welch(pair, linear), rel=1e-9)


def test_holm_covers_the_arms_of_the_primary_metric_alone(shop, metrics):
    report = ab.analyze(shop[40:], control="A", metrics=metrics, split={"c": 1.1, "A": 1, "B": 1})
    frame = report.to_pandas()
    assert frame.adjusted_pvalue.tolist() == pytest.approx(
        [*multipletests(frame.pvalue[:2], method="holm")[1], *frame.pvalue[2:]]
    )
    assert report.sample_ratio.pvalue == pytest.approx(
        ab.sample_ratio([586, 587, 587], [1, 1, 1.1]).pvalue
    )
    unadjusted = ab.analyze(shop, control="A", metrics=metrics, correction=None)
    assert all(row.adjusted_pvalue == row.pvalue for row in unadjusted.rows)


@pytest.mark.parametrize("spread", [0.2, 5])
def test_unequal_totals_take_the_weaker_of_welchs_and_the_pooled_test(spread):
    small, large = ab.Summary(100, 11, spread), ab.Summary(900, 10, 1)
    report = ab.analyze({"A": large, "B": small}, control="A", split=[9, 1])
    row, totals = report["metric", "B"], (11, spread, 100, 10, 1, 900)
    pvalues = [stats.ttest_ind_from_stats(*totals, equal_var=each).pvalue for each in (False, True)]
    assert row.pvalue == pytest.approx(max(pvalues), rel=1e-9, abs=0)
    assert "the weaker of Welch's and the pooled test was used" in report.notes[0]
    assert row.prob_better == pytest.approx(1 - row.pvalue / 2)
    assert row.posterior.interval() == pytest.approx(row.ci)


@pytest.mark.parametrize("users", [2000, 20_000])
def test_totals_of_skewed_revenue_with_unequal_arms_keep_their_level(users):
    rng, runs = np.random.default_rng(users), 3000

    arms = (replace(revenue(rng, n, runs), skewness=None) for n in (users // 10, users * 9 // 10))
    assert np.mean(compare(*arms, 0.95).pvalue < 0.05) < 0.05


def test_lower_is_better_turns_everything_but_the_effect(shop):
    up, down = (
        ab.analyze(shop, control="A", metrics={"m": ab.Mean("latency", higher_is_better=way)})[
            "m", "C"
        ]
        for way in (True, False)
    )
    assert (up.effect, up.outcome, down.outcome) == (down.effect, "better", "worse")
    assert up.prob_better + down.prob_better == pytest.approx(1)
    assert down.expected_loss == down.posterior.loss_if_treatment == up.posterior.loss_if_control


def test_a_missing_covariate_takes_the_mean_of_all_arms(shop, numbers, metrics):
    shop.loc[shop.index % 2 == 0, "before"] = np.nan
    assert numbers(shop) == pytest.approx(numbers(shop.fillna(shop.before.mean())), rel=1e-9)
    notes = ab.analyze(shop, control="A", metrics=metrics).notes
    assert "before was missing for 900 units" in notes[1]  # after the warning of an outlier
    shop.loc[shop.variant == "B", "before"] = 1.0
    with pytest.raises(ValueError, match="how often depends on the arm"):
        numbers(shop)


def test_missing_outcomes_are_counted_omitted_or_zero_as_asked(shop, numbers):
    gaps = shop.assign(latency=shop.latency.where(shop.index > 3))
    with pytest.raises(ValueError, match=r"4 units \(2 in A, 1 in B, 1 in C\).*'omit'.*'zero'"):
        numbers(gaps)
    assert numbers(gaps, nan_policy="zero") == pytest.approx(numbers(gaps.fillna(0)))
    own = {"latency": ab.Mean("latency", nan_policy="omit")}
    assert numbers(gaps, metrics=own) == pytest.approx(numbers(shop[4:], metrics=own))


def test_a_units_rows_can_be_averaged(shop, numbers):
    own = {"latency": ab.Mean("latency", per_unit="mean")}
    assert numbers(pd.concat([shop, shop[:99]]), unit="user", metrics=own) == pytest.approx(
        numbers(shop, metrics=own)
    )


def test_rows_that_cannot_be_tested_leave_the_rest_standing(shop, metrics):
    shop.loc[0, "variant"], shop["flat"] = "D", 0.1
    report = ab.analyze(
        shop, control="A", metrics=metrics | {"flat": ab.Mean("flat", covariate="before")}
    )
    assert {report[name].outcome for name in [("revenue", "D"), ("flat", "B")]} == {
        "not enough data"
    }
    assert report["conversion", "B"].outcome == "better"
    assert "not enough data" in str(report)
    assert report.to_pandas().pvalue.count() == 8


def test_a_constant_covariate_adjusts_nothing(shop, numbers):
    adjusted = numbers(
        shop.assign(before=0.1), metrics={"m": ab.Mean("revenue", covariate="before")}
    )
    assert adjusted == pytest.approx(numbers(shop, metrics={"m": ab.Mean("revenue")}))


def test_warnings_do_not_withhold_the_verdict(shop, metrics):
    shop.loc[1, "revenue"] = 9999
    shop["before"] += 9 * (shop.variant == "C")
    report = ab.analyze(shop, control="A", metrics=metrics)
    assert "outliers carry revenue; one unit with 9,999" in report.notes[0]
    assert "covariate before differs between the arms" in report.notes[1]
    assert report.winner == "B"


def test_ready_totals_in_either_nesting_give_the_rows_result(shop, numbers):
    own = {"conversion": ab.Rate("converted"), "latency": ab.Mean("latency")}
    by_arm = {
        arm: {"conversion": ab.Counts.of(rows.converted), "latency": ab.Summary.of(rows.latency)}
        for arm, rows in shop.groupby("variant")
    }
    by_metric = {name: {arm: by_arm[arm][name] for arm in by_arm} for name in own}
    for totals, given in [(by_arm, None), (by_arm, own), (by_metric, None)]:
        assert numbers(totals, metrics=given) == pytest.approx(numbers(shop, metrics=own))


def test_a_planned_arm_with_no_units_is_a_mismatch(shop, metrics):
    assert (
        ab.analyze(shop, control="A", metrics=metrics, split=dict.fromkeys("ABCD", 1)).verdict
        == "untrusted"
    )


@pytest.mark.parametrize(
    ("change", "options", "error", "message"),
    [
        (
            {},
            {"control": "control"},
            ValueError,
            "no control arm 'control'; there are 'A', 'B', 'C'",
        ),
        ({}, {"group": "varient"}, ValueError, "there are 'user', .* Did you mean 'variant'"),
        (
            {},
            {"metrics": {"m": "revenue"}},
            TypeError,
            "must map names to Rate, Mean, Ratio or Quantile",
        ),
        ({}, {"split": {"A": 1, "X": 1}}, ValueError, "split names the arms"),
        ({"variant": "A"}, {}, ValueError, "holds only 'A'"),
        ({"variant": ["A", "B", None] * 600}, {}, ValueError, "names no arm in 600 of the rows"),
        ({"user": [None, *range(1799)]}, {"unit": "user"}, ValueError, "missing in 1 of the rows"),
        ({"revenue": [1.5, "n.a."] * 900}, {}, TypeError, "'revenue' holds 'n.a.'"),
        ({"latency": pd.Timedelta("1s")}, {}, TypeError, "'latency' holds Timedelta"),
    ],
)
def test_bad_input_is_explained(shop, numbers, change, options, error, message):
    with pytest.raises(error, match=message):
        numbers(shop.assign(**change), **options)


def test_a_ratio_with_few_denominators_gives_each_arm_the_t_interval_of_those_units(shop):
    """That is Cochran and Cox's rule, which is a little more cautious than Welch's."""
    shop["orders"] = 1 * (shop.index < 14)
    shop["revenue"] *= shop.orders
    row = ab.analyze(shop, control="A", metrics={"m": ab.Ratio("revenue", "orders")})["m", "B"]
    new, old = (shop[:14].query(f"variant == '{arm}'").revenue for arm in "BA")
    reaches = [stats.t.ppf(0.975, x.size - 1) * x.sem() for x in (new, old)]
    assert row.effect == pytest.approx(new.mean() - old.mean())
    assert row.ci[1] - row.effect == pytest.approx(np.hypot(*reaches), rel=1e-3)


@pytest.mark.parametrize("metric", [ab.Ratio("paid", "tried"), ab.Rate("paid", covariate="tried")])
def test_an_arm_that_saw_no_failure_cannot_rule_out_what_the_rule_of_three_allows(metric):
    """In theory, none in 2,000 leaves up to 3 in 2,000 possible at 95%."""
    data = pd.DataFrame({"variant": ["B"] * 2000 + ["A"] * 18_000, "tried": [0, 1] * 10_000})
    data["paid"] = data.tried.mask((data.index > 2000) & (data.index % 2000 == 1), 0)
    (row,) = ab.analyze(data, control="A", metrics={"m": metric}, split=[9, 1]).rows
    assert row.effect - row.ci[0] > 3 / 2000


def test_the_interval_of_a_cuped_lift_covers():
    rng, runs, covered = np.random.default_rng(0), 2000, 0
    for _ in range(runs):
        x = rng.normal(size=(2, 200))
        y = np.array([[15], [10]]) + 10 * (0.97 * x + 0.24 * rng.normal(size=(2, 200)))
        moments = (moments_of(b, a) for a, b in zip(x, y, strict=True))
        *adjusted, shared, _ = ab.Mean("y", covariate="x").samples(*moments)
        low, high = compare(*adjusted, 0.95, None, shared).lift_ci
        covered += low < 0.5 < high
    assert covered / runs == pytest.approx(0.95, abs=3 * np.sqrt(0.05 * 0.95 / runs))


def test_a_cost_that_only_one_arm_pays_stops_the_launch(shop):
    own = {"conversion": ab.Rate("converted"), "fee": ab.Mean("fee", higher_is_better=False)}
    report = ab.analyze(shop.assign(fee=5 * (shop.variant != "A")), control="A", metrics=own)
    assert report.verdict == "keep"


def test_an_offset_in_one_arm_leaves_its_spread(shop, numbers):
    own, moved = (
        {"m": ab.Mean("revenue")},
        shop.assign(revenue=shop.revenue + 1e9 * (shop.variant == "B")),
    )
    assert numbers(moved, metrics=own)[1] == pytest.approx(numbers(shop, metrics=own)[1], rel=1e-7)


def test_the_split_of_ready_totals_is_the_primary_metrics():
    views = ab.Counts(500, 10_000)
    totals = {
        "A": {"orders": ab.Counts(100, 1000), "clicks": views},
        "B": {"orders": ab.Counts(150, 700), "clicks": views},
    }
    report = ab.analyze(totals, control="A")
    assert report.verdict == "untrusted"
    assert "clicks has other sizes than orders" in report.notes[0]


def test_a_prior_that_cannot_be_updated_spoils_only_its_row(shop):
    own = {"latency": ab.Mean("latency"), "rare": ab.Rate("rare", prior=ab.Normal(0, 0.01))}
    assert "not enough data" in str(ab.analyze(shop.assign(rare=0), control="A", metrics=own))


def test_ready_totals_are_found_by_the_metrics_column_before_its_name():
    totals = {
        "A": {"orders": ab.Counts(200, 2000), "net": ab.Counts(190, 2000)},
        "B": {"orders": ab.Counts(260, 2000), "net": ab.Counts(130, 2000)},
    }
    for column, effect in (("net", -0.03), ("absent", 0.03)):
        report = ab.analyze(totals, control="A", metrics={"orders": ab.Rate(column)})
        assert report["orders", "B"].effect == pytest.approx(effect)


@pytest.mark.parametrize("metric", [ab.Mean("y"), ab.Rate("y", covariate="x")])
@pytest.mark.parametrize("rare", [1, 0])
def test_a_mean_of_few_ones_or_zeros_is_compared_as_a_rate(metric, rare):
    hits = {"A": 12, "B": 3, "C": 25}
    y = np.concatenate([np.where(np.arange(100) < k, rare, 1 - rare) for k in hits.values()])
    frame = pd.DataFrame({"variant": np.repeat(list(hits), 100), "y": y, "x": np.arange(300) % 7})
    report = ab.analyze(frame, control="A", metrics={"y": metric})
    counted = ab.analyze(frame, control="A", metrics={"y": ab.Rate("y")})
    assert report["y", "B"].ci == counted["y", "B"].ci
    assert "t-test" in report["y", "C"].method
    assert any("for a t-test of B, so" in note for note in report.notes)


def test_intervals_for_a_mean_of_few_ones_cover():
    """Summed over the binomial law of both counts. Here the t interval covers only 90%."""
    rates, covered = {"A": 0.01, "B": 0.04}, 0.0
    for ones in np.ndindex(7, 15):
        totals = {arm: ab.Counts(k, 100).summary() for arm, k in zip(rates, ones, strict=True)}
        if interval := ab.analyze(totals, control="A").rows[0].ci:
            chance = stats.binom.pmf(ones, 100, list(rates.values())).prod()
            covered += chance * (interval[0] <= 0.03 <= interval[1])
    assert covered > 0.93


@pytest.mark.parametrize("values", [[0, 0, 0, 2], [0, 0, 0.5, 0.5], [1, 1, 1, 2], [0, 0, 0, -1]])
def test_other_small_numbers_are_not_taken_for_a_rate(values):
    frame = pd.DataFrame({"variant": list("AAAABBBB"), "y": [0, 1, 0, 1, *values]})
    row = ab.analyze(frame, control="A", metrics={"y": ab.Mean("y")})["y", "B"]
    assert row.pvalue == pytest.approx(welch(frame, frame.y))
