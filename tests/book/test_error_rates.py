"""The claims of "Error rates", and that its shortcuts agree with the public functions."""

from dataclasses import astuple, replace
from functools import partial

import nbformat
import numpy as np
import pytest
from scipy import stats

import abnotes as ab
from tests.book.claims import after
from tests.experiments import test_event_log_levels
from tests.simulated import each, noise
from tools.kernel import ROOT

CHANGES = {"a tenth": "runs //= 10; batch_runs //= 10"}

SKEWED_AND_UNEQUAL = "Ratings 10/90", "Revenue 100/900", "Rare 100/900"


def near(rate, expected):
    """Within three Monte Carlo errors."""
    return abs(rate.value - expected) < 3 * rate.error


def test_only_the_rows_that_the_prose_names_miss_a_limit():
    """Reads the stored tables, which nbval checks, so a new row or table is covered too."""
    marked, heading = set(), None
    for cell in nbformat.read(ROOT / "notebooks" / "22_error_rates.ipynb", as_version=4).cells:
        for line in cell.source.splitlines():
            if line.startswith("##"):
                heading = line.lstrip("# ")
        for output in cell.get("outputs", []):
            lines = output.get("data", {}).get("text/markdown", "").splitlines()
            marked |= {(heading, line.split("|")[1].strip()) for line in lines if "‡" in line}
    under_ten = {
        ("Two means", "Normal 3/27"),
        ("One rate, and the sign test", "n = 5: 50% to 90%"),
    }
    assert marked == under_ten | {
        ("The lift and the difference", "Amounts × 2, 1,000/1,000"),
        ("Linear models", "Fan, robust"),
        ("One rate, and the sign test", "n = 10: 50% to 90%"),
        ("Leaving out crossovers", "1.5% at 50/50"),
    }


@after("def report(")
def test_a_miss_is_more_than_two_errors_past_6_or_93_percent(report, Row, Rate):
    def marks(false, coverage, **options):
        rows = {"row": Row(Rate(false, 0.005), Rate(0.5), Rate(coverage, 0.005))}
        return [sign for sign in report(rows, **options).data if sign in "†‡"]

    assert marks(0.0699, 0.9201) == []
    assert marks(0.0701, 0.9201) == marks(0.0699, 0.9199) == ["‡"]
    assert marks(0.5, 0.5, outside=["row"]) == ["†"] * 3


@after("def share(")
def test_a_tenth_of_the_runs_about_triples_the_error(share):
    assert round(share([0, 1] * 100).error / share([0, 1] * 1000).error) == 3


@after("report(means)")
def test_skew_in_unequal_arms_only_makes_the_default_cautious(means):
    for name in SKEWED_AND_UNEQUAL:
        assert means[name].false.value < 0.05
        assert means[name].coverage.value > 0.95
    assert means["Normal 3/27"].false.value > 0.06


@after("report(means)")
def test_analyze_makes_the_comparison_of_t_test(raw):
    for name, (a, _, b) in raw.items():
        if not name.startswith("Rare"):  # which it compares as rates
            totals = {"A": ab.Summary.of(a[0]), "B": ab.Summary.of(b[0])}
            (row,), test = ab.analyze(totals, control="A").rows, ab.t_test(b[0], a[0])
            assert np.allclose([row.pvalue, *row.ci], [test.pvalue, *test.ci])


@after("report(means)")
def test_the_default_is_welchs_test_except_where_that_fails(summaries, designs, raw):
    for name, d in designs.items():
        arms = summaries[name][1::-1]
        p = ab.t_test(*arms, equal_var=False).pvalue
        false, same = np.mean(p < 0.05), np.mean(p == ab.t_test(*arms).pvalue)
        if name in SKEWED_AND_UNEQUAL:
            assert false > 0.06
            assert same < 0.05
        elif d.n_b == d.n_a:
            a, b, _ = (arm[0] for arm in raw[name])
            assert np.isclose(ab.t_test(b, a).pvalue, stats.ttest_ind(b, a, equal_var=False).pvalue)
            assert same == 1
        else:
            assert same > 0.99


@after("report(frames")
def test_a_run_among_many_has_the_result_that_it_has_alone(layout, each_run):
    rng, log = np.random.default_rng(0), layout(90, 30)
    log["x"] = 1 + rng.poisson(5, log["run"].size)
    log["y"] = rng.binomial(log["x"], 0.2)
    first = {name: column[:120] for name, column in log.items()}
    for metric in ab.Mean("y", covariate="x"), ab.Ratio("y", "x"):
        among, alone = (each_run(data, metric, split=[3, 1])[0] for data in (log, first))
        assert np.allclose([among.pvalue, *among.ci], [alone.pvalue, *alone.ci])


@after("def one_sample(")
def test_the_paired_test_is_the_one_sample_test_of_the_differences(raw):
    for name in "Normal 10/10", "Ratings 10/10", "Revenue 100/900":
        a, b, _ = (arm[0] for arm in raw[name])
        a = a[: b.size]
        assert np.isclose(ab.t_test(b, a, paired=True).pvalue, ab.t_test(b - a).pvalue)


@after("report(t_and_z")
def test_skew_hurts_one_sample_more_than_pairs(t_and_z):
    assert t_and_z["One sample, revenue 100"].false.value > 0.1
    assert t_and_z["Paired, revenue 100"].false.value < 0.06


@after("report(t_and_z")
def test_z_fails_when_sigma_is_estimated(t_and_z):
    assert t_and_z["z, no σ, normal 10/10"].false.value > 0.06


@after("def regression(")
def test_the_default_fit_on_two_groups_is_the_pooled_test(raw, on_arm, pooled):
    for a, b, _ in raw.values():
        assert np.isclose(on_arm(b[0], a[0]).pvalue, pooled(b[0], a[0]).pvalue)


@after("report(linear")
def test_the_default_fit_fails_on_unequal_variances_and_the_robust_one_on_skew(linear):
    assert linear["Wide 10/90"].false.value > 0.25
    assert linear["Fan"].false.value > 0.25
    assert linear["Revenue 100/900, robust"].false.value > 0.06


@after("report(linear")
def test_pooling_gives_an_excess_only_if_the_smaller_arm_is_the_wider(linear):
    """Pooling takes the variance of the gap as 0.193 when it is 0.911, or as 0.918 for 0.2."""
    expected = 2 * stats.norm.sf(1.96 * (0.193 / 0.911) ** 0.5)
    assert abs(linear["Wide 10/90"].false.value - expected) < 0.03
    assert linear["Wide 90/10"].false.value < 0.001


@after("report(cohen")
def test_the_interval_for_d_is_too_narrow_when_the_small_arm_is_wide(cohen):
    assert cohen["Wide 10/90"].coverage.value < 0.8


@after("report(anova")
def test_only_pairs_that_stand_out_alone_can_differ(many_arms, anovas, no_pair_differs):
    for groups, _ in many_arms.values():
        if len(groups) == 3:
            results = anovas(groups)
            held = no_pair_differs(groups, results)
            for run in *range(20), *np.flatnonzero(~held)[:5]:
                pairs = results[run].comparisons.values()
                assert all(pair.pvalue >= 0.05 for pair in pairs) == held[run]


def test_twenty_small_arms_get_another_pvalue_and_keep_their_level():
    rng, runs = np.random.default_rng(18), 300
    arms = [each(ab.Summary.of_rows(x)) for x in rng.normal(size=(20, runs, 10))]
    results = [ab.anova(dict(enumerate(run))) for run in zip(*arms, strict=True)]
    assert "Alexander and Govern" in results[0].notes[0]
    assert np.mean([result.pvalue < 0.05 for result in results]) < 0.05 + noise(0.05, runs)


@after("def heavy(")
def test_the_payers_alone_give_the_summary_of_all_users(heavy):
    batch, rng = heavy(np.random.default_rng(0), 2000, runs=1), np.random.default_rng(0)
    paid = rng.lognormal(0, 1.5, rng.binomial(2000, 0.05))
    full = ab.Summary.of(np.pad(paid, (0, 2000 - paid.size)))
    assert np.allclose(np.r_[batch.mean, batch.sd, batch.skewness], astuple(full)[1:])


@after("targets = {")
def test_every_target_on_heavy_revenue_is_met(targets):
    measured = {name.replace("`", ""): rate.value for name, (rate, _) in targets.items()}
    assert measured["t_test and analyze, false"] <= 0.055
    assert measured["t_test and analyze, power"] >= 0.62
    assert measured["prob_best, false"] <= 0.065
    assert measured["anova, false"] <= 0.06
    assert measured["Ratio, false"] <= 0.07
    assert measured["Lift, coverage"] >= 0.94
    assert measured["Totals, false"] <= 0.055
    assert 0.6 < measured["Totals, power"] / measured["t_test and analyze, power"] < 0.75


@after("targets = {")
def test_the_batches_agree_with_analyze(small, halved, large, one_by_one, totals_pvalue):
    def reported(b, a):
        return ab.analyze({"A": a, "B": b}, control="A", split=[9, 1]).rows[0].pvalue

    for batch in small, halved:
        for b, a in zip(one_by_one(batch, 50), one_by_one(large, 50), strict=True):
            assert np.isclose(reported(b, a), ab.t_test(b, a).pvalue)
            bare = (replace(arm, skewness=None) for arm in (b, a))
            assert np.isclose(reported(*bare), totals_pvalue(b, a))


@after("targets = {")
def test_on_heavy_revenue_the_intervals_agree_with_the_pvalue(small, large):
    result = ab.t_test(small, large)
    for low, high in result.ci, result.lift_ci:
        assert np.array_equal((low > 0) | (high < 0), result.pvalue < 0.05)


@after("split_rng, splits = ")
def test_an_uneven_split_costs_welch_its_level_and_the_default_only_power(splits):
    welch, default, power = np.transpose([[rate.value for rate in row] for row in splits.values()])
    assert (np.diff(welch) > 0).all()
    assert (default < 0.05).all()
    assert (np.diff(power) < 0).all()


@after("covered[name] = ")
def test_the_lift_always_covers_and_the_difference_needs_payers_in_equal_arms(covered):
    for name, (lift, difference) in covered.items():
        assert lift.value >= 0.94
        assert (difference.value < 0.93) == name.endswith(" 1,000/1,000")


@after("shape_rng, shapes = ")
def test_both_tests_fail_more_as_the_shapes_move_apart(shapes):
    for column in zip(*shapes.values(), strict=True):
        assert 0.06 < column[0].value < column[1].value < column[2].value


@after("shape_rng, shapes = ")
def test_the_lifts_interval_fails_too_when_the_shapes_differ(heavy, holds, share):
    rng = np.random.default_rng(0)
    b, a = heavy(rng, 2_000, 0.01, times=5, runs=1_000), heavy(rng, 18_000, runs=1_000)
    covered = share(holds(ab.t_test(b, a).lift_ci, 0))
    assert covered.value + 2 * covered.error < 0.93


@after("best = {}")
def test_prob_best_names_a_false_winner_of_two_arms_one_time_in_ten_and_of_three_less(best):
    two, *others = (false for false, _ in best.values())
    assert near(two, 0.1)  # two one-sided tests at 5%
    assert all(rate.value < two.value for rate in others)


def test_the_uniform_prior_names_a_small_arm_of_rare_conversions_best_twice_as_often():
    """Both convert at 0.04%. The sums leave out counts with a chance of under 1 in 10,000."""
    k_b, k_a = np.arange(6), np.arange(5, 41)
    chance = np.outer(stats.binom.pmf(k_b, 1000, 0.0004), stats.binom.pmf(k_a, 50_000, 0.0004))

    def b_wins(prior):
        arms = [{"B": ab.Counts(i, 1000), "A": ab.Counts(j, 50_000)} for i in k_b for j in k_a]
        best = np.array([ab.prob_best(pair, prior=prior)["B"] for pair in arms])
        assert chance.ravel() @ (best < 0.05) < 0.0005
        return chance.ravel() @ (best > 0.95)

    jeffreys, uniform = b_wins(None), b_wins(ab.Beta(1, 1))
    assert jeffreys <= 0.065
    assert round(uniform / jeffreys) == 2


@after("report(one_rate")
def test_the_sign_test_is_the_test_of_one_rate(one_rate_cases, outcomes):
    for n, old, new in one_rate_cases:
        if old == 0.5:
            k, *_ = outcomes(n, old, new)
            signs = [ab.sign_test(np.where(np.arange(n) < i, 1, -1)).pvalue for i in k]
            assert np.allclose(signs, ab.proportion_test(ab.Counts(k, n), null=old).pvalue)


@after("deepest = ")
def test_wilson_covers_on_average_and_dips_below_one_expected_success(wilson, grid):
    for n, curve in wilson.items():
        assert n * grid[curve.argmin()] < 1
        assert abs(np.average(curve, weights=grid) - 0.95) < 0.005
    assert wilson[10][grid > 0.2].min() < 0.93 < wilson[100][grid > 0.2].min()


@after("report(two_rates")
def test_a_two_by_two_table_has_the_pvalue_of_two_rates(two_rate_cases, outcomes):
    for n_b, n_a, old, new in two_rate_cases:
        k_b, k_a = outcomes(n_b, old, new)[0][2:3], outcomes(n_a, old)[0][3:4]
        (batch,) = ab.proportion_test(ab.Counts(k_b, n_b), ab.Counts(k_a, n_a)).pvalue
        cells = [[k_b[0], n_b - k_b[0]], [k_a[0], n_a - k_a[0]]]
        assert np.isclose(ab.chi2_test(cells).pvalue, batch)


@after("report(two_rates")
def test_the_rows_that_fishers_test_mostly_decides_are_well_under_five_percent(two_rates):
    for name in [
        "n = 5/5: 20% to 80%",
        "n = 10/10: 20% to 80%",
        "n = 10/90: 30% to 70%",
        "n = 100/900: 2% to 8%",
        "n = 2000/2000: 0.2% to 0.8%",
    ]:
        assert two_rates[name].false.value < 0.03


@after("report(u_test")
def test_unequal_spreads_break_the_u_test(u_test):
    assert u_test["Wide 10/90"].false.value > 0.1


@after("report(brunner")
def test_brunner_munzel_allows_unequal_spreads_but_not_an_arm_of_three(brunner):
    assert near(brunner["Wide 10/90"].false, 0.05)
    assert brunner["Normal 3/27"].false.value > 0.06


def test_only_the_textbook_brunner_munzel_fails_on_heavy_ties():
    b, a = np.split(np.random.default_rng(18).random((1000, 1000)) < 0.02, [100], axis=1)
    textbook = np.mean(stats.brunnermunzel(1.0 * b, 1.0 * a, axis=1).pvalue < 0.05)
    ours = np.mean([ab.brunner_munzel(*pair).pvalue < 0.05 for pair in zip(b, a, strict=True)])
    assert textbook > 0.1 > 0.05 > ours


@pytest.mark.parametrize("test", [ab.mann_whitney, ab.brunner_munzel])
@pytest.mark.parametrize(("payers", "n_b", "n_a"), [(1, 10, 90), (1, 100, 100), (0.1, 100, 900)])
def test_rank_tests_keep_their_level_on_identical_arms(test, payers, n_b, n_a):
    rng, shape = np.random.default_rng(18), (400, n_b + n_a)
    runs = rng.lognormal(size=shape) * (rng.random(shape) < payers)
    assert np.mean([test(x[:n_b], x[n_b:]).pvalue < 0.05 for x in runs]) < 0.05 + noise(0.05, 400)


@after("report(signed")
def test_signed_ranks_often_reject_skewed_pairs(signed):
    assert signed["Skewed 100"].false.value > 0.25


def test_five_pairs_are_never_significant_and_three_values_bound_no_median():
    assert ab.wilcoxon([1, 2, 3, 4, 5]).pvalue == pytest.approx(2 / 2**5)
    assert np.isinf(ab.quantile_test([1, 2, 3], np.arange(27)).ci).all()


@after("report(quantiles")
def test_the_quantile_test_is_cautious_and_has_least_power_with_ties(quantiles):
    assert all(row.false.value < 0.05 for row in quantiles.values())
    assert min(quantiles, key=lambda name: quantiles[name].power.value) == "Ratings 10/90"


@after("ships = ")
def test_more_guardrails_do_not_hide_a_harm(rule):
    """In the normal approximation, retention's test misses 18%, and 0.18 × 0.975¹⁰ is 14%."""
    assert near(rule["Harm"][0], 0.18)
    assert near(rule["Harm + 10"][0], 0.14)


@after("ships = ")
def test_a_harm_at_the_margin_ships_one_time_in_forty_and_one_inside_it_nearly_always(rule):
    assert near(rule["Harm, margin 3.5%"][0], 0.025)
    assert rule["Harm, margin 10%"][0].value > 0.99


@after("ships = ")
def test_eleven_guardrails_cut_a_real_gains_launches_to_sixty_percent(rule):
    """The power is 80%, and 0.8 × 0.975¹¹ is 60%."""
    assert near(rule["Gain"][0], 0.8)
    assert near(rule["Gain + 11"][0], 0.6)


@after("ships = ")
def test_with_no_effect_one_in_forty_ships_and_at_most_one_in_twenty_keeps(rule):
    for name in "A/A", "A/A + 11", "A/A, 4 arms":
        ship, _ = rule[name]
        assert ship.value < 0.025 + 3 * ship.error
    assert near(rule["A/A"][1], 0.025)
    assert near(rule["A/A + 11"][1], 0.05)


@after("omitted, lines = ")
def test_omissions_from_one_arm_fake_a_gain_and_reach_the_decision_and_no_others_do(omitted):
    primary, guardrail, *_ = omitted.values()
    assert (primary.rows[0].outcome, primary.verdict) == ("better", "untrusted")
    assert guardrail.verdict == "ship"
    assert ["omitted" in said.decision for said in omitted.values()] == [True, True, False, False]


@after("def any_winner(")
def test_the_batches_agree_with_monitor(monitors, watched, looks_at, any_winner, one_by_one, holds):
    for method in monitors:
        for name, (_, plan, effect, a, _, better) in watched.items():
            looks = list(looks_at(method, name, better, 6))
            found, held = any_winner(looks), np.all([holds(r.ci, effect) for r in looks], axis=0)
            for run in range(6):
                arms = ([one_by_one(look, 6)[run] for look in arm] for arm in (better, a))
                result = ab.monitor(*arms, planned_n=plan, method=method)
                assert (result.winner is not None) == found[run]
                assert holds(result.ci, effect).all() == held[run]


@after("def any_winner(")
def test_false_winners_pass_5_4_percent_only_for_a_small_wide_arm_and_never_6(monitors):
    false = {(m, name): row.false.value for m in monitors for name, row in monitors[m].items()}
    assert [key for key in false if false[key] > 0.054] == [("group_sequential", "Wide 20/180")]
    assert max(false.values()) < 0.06


@after("def any_winner(")
def test_the_anytime_monitor_has_less_power(monitors):
    for name, row in monitors["anytime"].items():
        assert monitors["group_sequential"][name].power.value > row.power.value


@after("def both_find(")
def test_one_look_never_differs_from_proportion_test(one_look):
    for single, _, differ in one_look.values():
        assert differ.value == 0 < single.value


@after("trust = defaultdict")
def test_faulty_looks_name_no_winner_and_a_sound_split_rarely_raises_an_alarm(trust):
    for name in "Lost users", "Impossible look", "Ramp":
        assert [rate.value for rate in trust[f"{name}, winner"]] == [0, 0]
    assert [rate.value for rate in trust["Ramp, alarm"]] == [1, 1]
    assert all(rate.value <= 0.001 for rate in trust["Sound, alarm"])


@after("trust = defaultdict")
def test_the_faulty_looks_cross_the_boundary_and_the_decision_says_why_not(fixed, ramped):
    lost, impossible = (ab.monitor(*arms, planned_n=50_000) for arms in fixed.values())
    assert all((r.statistic > r.bound).any() for r in (lost, impossible, *ramped))
    assert "sample ratio mismatch" in lost.decision
    assert "cannot be the look before plus new units" in impossible.decision


@after("trust = defaultdict")
def test_the_closest_runs_that_monitor_does_not_see_raise_no_alarm(monitors, sound, split_z, daily):
    furthest = abs(split_z).max(axis=1)
    for n_b in sound[(furthest > 3.1) & (furthest < 3.2)]:
        arms = ab.Counts(0, n_b), ab.Counts(0, daily - n_b)
        for method in monitors:
            result = ab.monitor(*arms, planned_n=7 * daily, method=method, cumulative=False)
            assert result.mismatch_at is None


@after("logs = {}")
def test_every_option_of_an_event_log_keeps_its_level_and_has_power(logs):
    for row in logs.values():
        assert row.false.value - 2 * row.false.error < 0.05 < row.power.value - 2 * row.power.error


def test_the_slower_tests_try_each_option_two_thousand_times():
    assert test_event_log_levels.RUNS == 2000


@after("crossed = {}")
def test_crossovers_fake_a_difference_in_unequal_arms_and_shrink_one_in_equal_arms(crossed):
    unequal, too_unequal, equal, limit, too_many, one_way = crossed.values()
    assert 0.05 < unequal.false.value < 0.06 + 2 * unequal.false.error
    assert near(equal.false, 0.05)
    assert min(unequal.coverage.value, equal.coverage.value) > 0.93
    assert min(too_unequal.false.value, one_way.false.value) > 0.2
    assert near(limit.false, 0.05)
    assert near(too_many.false, 0.05)
    assert too_many.coverage.value < 0.6 < limit.coverage.value < 0.93


@after("ab.simulate,")
def test_each_plan_delivers_its_power_and_an_unplanned_monitor_about_half(plans):
    assert plans["Revenue +50%"][1].value >= 0.8
    assert near(plans["Sequential"][1], 0.8)
    assert near(plans["Anytime"][1], 0.8)
    assert round(plans["Anytime, unplanned"][1].value, 1) == 0.5


def on_arm(b, a, **side):
    return ab.linear_model(np.r_[b, a], {"x": np.repeat([1, 0], [b.size, a.size])}, **side)["x"]


def gaps(test, n, runs):
    """From a twin's probability to one minus the one-sided p-value, on normal data."""
    data = np.random.default_rng(n).normal(size=(runs, 2, n))
    results = [test(b, a, alternative="greater") for b, a in data]
    return np.abs([1 - r.pvalue - r.posterior.prob_greater for r in results])


@pytest.mark.parametrize(
    "test",
    [
        lambda b, a, **side: ab.t_test(b, **side),
        partial(ab.t_test, paired=True),
        partial(ab.t_test, equal_var=True),
        partial(ab.z_test, sigma=1),
        on_arm,
        ab.cohens_d,
    ],
)
def test_the_exact_twins_have_no_gap(test):
    assert max(gaps(test, n, 5).max() for n in (10, 100, 1000)) < 1e-8


def test_every_other_gap_shrinks_and_is_widest_for_rates_signs_and_medians():
    cut = stats.norm.isf(0.3)  # a normal value above this is a conversion
    twins = {
        "Welch": partial(ab.t_test, equal_var=False),
        "Wilcoxon": ab.wilcoxon,
        "U": ab.mann_whitney,
        "Brunner–Munzel": ab.brunner_munzel,
        "One rate": lambda b, a, **side: ab.proportion_test(b > cut, null=0.3, **side),
        "Two rates": lambda b, a, **side: ab.proportion_test(b > cut, a > cut, **side),
        "Sign": ab.sign_test,
        "Median": ab.quantile_test,
    }
    mean = np.array([[gaps(t, n, 40).mean() for n in (10, 100, 1000)] for t in twins.values()])
    assert (np.diff(mean) < 0).all()
    assert mean[:4, 0].max() < mean[4:, 0].min()
