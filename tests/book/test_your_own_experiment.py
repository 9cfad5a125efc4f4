"""The claims of "Your own experiment"."""

from copy import deepcopy

import duckdb
import jupytext
import numpy as np
import pandas as pd
import pytest
from causaldata import nsw_mixtape
from scipy import stats
from statsmodels.stats.multitest import multipletests

import abnotes as ab
from tests.book.claims import after
from tests.simulated import noise
from tools.kernel import ROOT

CHANGES = {
    "double": "n *= 2; n_harmful *= 2; n_good *= 2",
    "half": "n //= 2; n_harmful //= 2; n_good //= 2; runs //= 2",
    "no effect": "lift_b = lift_c = whale = 0; harmful_rates = good_rates = base_rates",
}


@after("reply = ")
def test_outsiders_get_fewer_replies_by_the_test_of_two_rates(answer, reply):
    assert answer.verdict == "keep"
    assert not answer.sample_ratio.mismatch
    assert reply.pvalue == ab.proportion_test(reply.treatment, reply.control).pvalue


@after("log = log[day < 28]")
def test_the_first_rows_show_a_user_with_several_visits(log):
    assert log.user.head().duplicated().any()


@after("undeclared = ")
def test_the_undeclared_ramp_is_dated_and_hides_the_gain(undeclared, entry):
    assert (undeclared.verdict, str(undeclared.split_changed)) == ("untrusted", "2026-05-11")
    assert undeclared["conversion", "B"].outcome == "unclear"
    assert str(max(undeclared.daily)) == "2026-05-24"
    assert abs(undeclared.unfinished - np.sum(entry > 21)) <= 3  # the log ends just before day 28


@after("uncapped = ")
def test_the_whale_sets_off_a_warning_and_leaves_a_large_harm_possible(uncapped):
    assert uncapped.verdict == "ship"
    assert any("outliers carry revenue" in note for note in uncapped.notes)
    assert uncapped["revenue", "B"].outcome == "unclear"
    assert uncapped["revenue", "B"].harm[1] > 0.2


@after("memo = ")
def test_b_ships_and_c_sells_but_is_too_slow(report):
    assert report.winner == "B"
    assert not report.sample_ratio.mismatch
    assert [row.outcome for row in report.rows] == [*["better"] * 4, "unclear", "worse"]
    assert report["load time", "C"].harm[0] > 0.05
    assert any("lowered 1 unit " in note for note in report.notes)
    assert not any("outliers" in note for note in report.notes)


@after("memo = ")
def test_the_effects_lie_between_those_of_the_two_phases_by_pandas(report, log, cap):
    first = log.groupby("user")["at"].transform("min")
    week = pd.Timedelta("7D")
    rows = log.assign(late=first >= "2026-05-11")
    rows = rows[(log["at"] < first + week) & (first + week <= log["at"].max())]
    users = rows.groupby(["variant", "late", "user"]).agg({"ordered": "max", "revenue": "sum"})
    assert users.groupby("variant").size().to_dict() == report.sizes
    means = users.clip(upper=cap).groupby(["variant", "late"]).mean()
    for name, column in ("conversion", "ordered"), ("revenue", "revenue"):
        low, high = sorted(means[column]["B"] - means[column]["A"])
        assert low < report[name, "B"].effect < high


@after("memo = ")
def test_the_interval_for_revenue_holds_the_true_lift(report, lift_b, lift_c):
    # Revenue is proportional to the chance of an order, and half of the users have phones.
    for arm, truth in ("B", lift_b / 2), ("C", lift_c):
        low, high = report["revenue", arm].lift_ci
        assert low < truth < high


@after("memo = ")
def test_the_memo_holds_the_decision_the_segments_two_figures_and_no_script(memo, report):
    page = memo.read_text(encoding="utf-8")
    assert report.decision in page
    assert "differs by device" in page
    assert page.count("<img") == 2
    assert "<script" not in page
    assert "one look" in page


@after("devices = ")
def test_the_notes_find_the_gain_on_phones_and_the_delay_on_tablets(report, devices):
    text = " ".join(str(report).split())
    assert "B's lift in conversion differs by device" in text
    assert "C's lift in load time differs by device" in text
    assert "C's lift in conversion differs" not in text
    rows = {name: part["conversion", "B"] for name, part in devices.items()}
    assert [row.lift_ci[0] > 0 for row in rows.values()] == [False, True, False]
    gains = {name: row.effect * sum(row.sizes) for name, row in rows.items()}
    assert gains["phone"] > 0.75 * sum(gains.values())


@after("ab.plot.over_time")
def test_the_first_days_are_noisiest_and_the_days_show_no_clear_trend(report):
    for arm in "BC":
        days = [part["conversion", arm] for part in report.daily.values()]
        effect, error = np.transpose([(row.effect, row.standard_error) for row in days])
        assert error[:7].min() > error[7:].max()
        (slope, _), cov = np.polyfit(np.arange(21), effect, 1, w=1 / error, cov="unscaled")
        assert abs(slope) < 1.96 * np.sqrt(cov[0, 0])


@after("faulty = ")
def test_the_export_is_short_only_of_tablets_and_would_ship_c(faulty, export, metrics):
    assert faulty.verdict == "untrusted"
    assert faulty.by["device"].mismatched == ["tablet"]
    assert faulty["load time", "C"].within_margin
    first = export.groupby("user")["at"].transform("min")
    phases = {"2026-05-04": first < "2026-05-11", "2026-05-11": first >= "2026-05-11"}
    seen = {
        start: export[rows & (first < "2026-05-25")].groupby("variant").user.nunique().to_dict()
        for start, rows in phases.items()
    }
    plan = {"control": "A", "unit": "user", "time": "at", "window": "7d"}
    assert ab.analyze(export, metrics=metrics, split=seen, **plan).winner == "C"


@after("ab.plot.over_time")
def test_a_rarer_crash_shows_only_in_the_check_by_device(log, arm, device, ramp, plan, rng):
    luck = deepcopy(rng).random(arm.size)  # the draws that the next cell will make
    export = log[~((arm == "C") & (device == "tablet") & (luck < 0.2))[log.user]]
    report = ab.analyze(export, metrics={"y": ab.Rate("ordered")}, split=ramp, by="device", **plan)
    assert not report.sample_ratio.mismatch
    assert report.by["device"].mismatched == ["tablet"]
    assert report.verdict == "ship"
    assert any(note.startswith("Warning") and "tablet" in note for note in report.notes)


@after("def holm")
def test_only_the_primary_metric_is_corrected_and_only_for_its_arms(holm, raw, report):
    primary, guardrails = report.rows[:2], report.rows[2:]
    assert np.allclose(holm(raw), [row.adjusted_pvalue for row in primary], atol=0)
    assert all(row.adjusted_pvalue == row.pvalue for row in guardrails)


@after("def holm")
def test_holm_by_hand_agrees_with_statsmodels(holm, report):
    pvalues = np.array([row.pvalue for row in report.rows])
    assert np.allclose(holm(pvalues), multipletests(pvalues, method="holm")[1], atol=0)


def reports(tests, runs, margin=None):
    """The first runs of a simulation, each put through ``analyze``."""
    names = [f"metric {i}" for i in range(tests.pvalue.shape[1])]
    metrics = {name: ab.Rate(name, margin=margin if i else None) for i, name in enumerate(names)}

    def totals(arm, run):
        size = int(np.max(arm.trials))
        return {m: ab.Counts(k, size) for m, k in zip(names, arm.successes[run], strict=True)}

    for run in range(runs):
        arms = {"A": totals(tests.control, run), "B": totals(tests.treatment, run)}
        yield ab.analyze(arms, control="A", metrics=metrics)


def power(high, low, n):
    """The chance that the higher rate is significantly higher, by the normal approximation."""
    error = np.sqrt((high * (1 - high) + low * (1 - low)) / n)
    return stats.norm.sf(1.96 - (high - low) / error)


@after("no_margins = ")
def test_the_rule_by_hand_ships_the_same_runs_as_analyze(ships, harmful, good):
    for tests in harmful, good:
        shipped = [report.verdict == "ship" for report in reports(tests, 200)]
        assert shipped == ships(tests.pvalue, tests.effect, 11)[:200].tolist()


@after("all_corrected = ")
def test_more_guardrails_ship_the_harm_less_often_as_theory_says(ships, harmful, by_report, runs):
    missed = power(0.12, 0.10, 20_000) * (1 - power(0.40, 0.386, 20_000))
    alone = ships(harmful.pvalue, harmful.effect, 1).mean()
    for share, expected in (alone, missed), (by_report, missed * 0.975**10):
        assert abs(share - expected) < noise(expected, runs)


@after("all_corrected = ")
def test_a_correction_over_all_rows_hides_the_harm(all_corrected, by_report):
    assert 3 * by_report < all_corrected < 0.5


@after("no_margins = ")
def test_eleven_unchanged_guardrails_stop_a_quarter_of_real_wins(no_margins, any_alarm, runs):
    wins = power(0.11, 0.10, 15_000)
    for share, expected in (no_margins[0], wins), (no_margins[-1], wins * (1 - any_alarm)):
        assert abs(share - expected) < noise(expected, runs)


@after("no_margins = ")
def test_a_weak_alarm_is_inconclusive_and_named_and_a_strong_one_keeps(good, any_alarm):
    seen = set()
    for report in reports(good, 200):
        alarms = [row for row in report.rows[1:] if row.outcome == "worse"]
        if any(11 * row.pvalue < 0.05 for row in alarms):
            assert report.verdict == "keep"
        elif alarms:
            assert report.verdict == "inconclusive"
            assert f"looks worse on {alarms[0].metric}" in report.decision
            assert f"{any_alarm:.1%} of experiments" in report.decision
        seen.add(report.verdict)
    assert seen == {"ship", "keep", "inconclusive"}


@after("with_margin = ")
def test_margins_by_hand_ship_the_same_runs_as_analyze(good, wins, lowest_lift):
    shipped = [report.verdict == "ship" for report in reports(good, 40, margin=0.05)]
    assert shipped == (wins & (lowest_lift > -0.05).all(axis=1))[:40].tolist()


@after("with_margin = ")
def test_wide_margins_restore_the_wins_and_narrow_ones_lose_more(narrow, middle, wide, no_margins):
    assert no_margins[0] - wide < 0.005
    assert narrow < 0.005 < middle < 0.5 < no_margins[-1]


@after("with_margin = ")
def test_the_widest_margin_accepts_the_harmful_page_though_its_harm_is_significant(
    harmful, margins
):
    tried = list(reports(harmful, 10, margin=margins[-1]))
    assert all(report.verdict == "ship" for report in tried)
    assert any(report.rows[1].outcome == "worse" for report in tried)


@after("with_margin = ")
def test_the_harmful_pages_loss_is_within_the_two_wider_margins(harmful_rates, base_rates, margins):
    assert margins[0] < 1 - harmful_rates[1] / base_rates[1] < margins[1]


def test_four_times_the_users_rule_out_half_the_harm():
    few, many = (ab.Counts(6_000 * k, 15_000 * k) for k in (1, 4))
    harms = [ab.proportion_test(arm, arm).lift_ci[0] for arm in (few, many)]
    assert round(harms[0] / harms[1], 1) == 2


@after("mine = ")
def test_the_template_repeats_the_result_and_saves_a_memo(mine, report, folder):
    assert mine.winner == "B"
    assert "rules out a harm of 5%" in mine.decision
    assert (folder / "visits.memo.html").exists()
    assert (len(mine.phases), list(mine.by)) == (2, ["device"])
    assert np.allclose(mine["ordered", "B"].ci, report["conversion", "B"].ci)
    assert np.allclose(mine["revenue", "B"].ci, report["revenue", "B"].ci)


@after("groups = ")
def test_black_legislators_are_less_put_off_and_differ_in_party(groups, emails):
    other, black = (groups[level].rows[0] for level in (0, 1))
    assert other.lift < black.lift < black.lift_ci[1] < 0
    assert groups.pvalue["replies", "outsider"] < 0.05
    assert black.effect - other.effect > 1.96 * np.hypot(black.standard_error, other.standard_error)
    assert emails.groupby("leg_black").leg_democrat.mean().diff()[1] > 0.2


@after("others = ")
def test_without_tablets_the_check_passes_and_c_wins(others):
    assert not others.sample_ratio.mismatch
    assert others.winner == "C"
    assert others["conversion", "C"].effect > others["conversion", "B"].effect
    assert "B also beat the control; the arms were not tested against" in others.decision


@after("buyers, everyone = ")
def test_orders_alone_miss_the_gain_and_the_join_restores_it(buyers, everyone, later, cap):
    assert buyers.verdict == "untrusted"
    assert buyers.rows[0].outcome == "unclear"
    assert everyone.winner == "B"
    spend = later.groupby(["variant", "user"]).revenue.sum().clip(upper=cap)
    assert np.isclose(everyone.rows[0].effect, spend["B"].mean() - spend["A"].mean())


# What the chapter leaves to a line of its table, or to the API page.


@pytest.fixture(scope="module")
def shop():
    """Two visits for each user. B and C sell more, and C is slow on tablets."""
    rng, user = np.random.default_rng(0), np.repeat(np.arange(15_000), 2)
    arm, tablet = np.array(list("ABC"))[user % 3], user % 5 == 0
    ordered = rng.binomial(1, np.array([0.1, 0.13, 0.17])[user % 3])
    slow = (arm == "C") & tablet
    return pd.DataFrame(
        {
            "user": user,
            "variant": arm,
            "slow": slow,
            "at": pd.Timestamp("2026-05-04") + pd.to_timedelta(user % 14, "D"),
            "ordered": ordered,
            "revenue": ordered * rng.lognormal(3.5, 0.7, user.size),
            "seconds": (1 + slow) * rng.lognormal(0, 0.4, user.size),
        }
    )


METRICS = {
    "conversion": ab.Rate("ordered"),
    "revenue": ab.Mean("revenue"),
    "load time": ab.Mean("seconds", per_unit="mean", higher_is_better=False),
}
PLAN = {"control": "A", "unit": "user", "metrics": METRICS}


def test_the_template_runs_with_every_optional_setting_none(shop, tmp_path):
    cells = jupytext.read(ROOT / "notebooks" / "20_your_own_experiment.py").cells
    settings, call = (c.source for c in cells if c.cell_type == "code" and "PATH" in c.source)
    names = {"folder": tmp_path}
    exec(settings, names)
    names |= dict.fromkeys(["UNIT", "MARGIN", "CAP", "SEGMENTS", "TIME", "WINDOW", "SPLIT"])
    users = shop.query("variant != 'C'").drop_duplicates("user")
    users.to_csv(names["PATH"], index=False)
    exec(call, names)
    rates = users.groupby("variant").ordered.mean()
    assert np.isclose(names["mine"]["ordered", "B"].effect, rates["B"] - rates["A"])
    assert (tmp_path / "visits.memo.html").exists()


def test_the_latest_time_decides_which_windows_are_closed(shop):
    report = ab.analyze(shop, **PLAN, time="at", window="7d")
    assert report.unfinished > 0
    assert "2026-05-17" in report.notes[0]
    stray = shop.assign(at=shop["at"].mask(shop.index == 1, pd.Timestamp("2026-05-27")))
    assert ab.analyze(stray, **PLAN, time="at", window="7d").unfinished == report.unfinished


def test_blanks_pass_the_check_on_sizes_but_withhold_the_verdict(shop):
    blanks = shop.assign(ordered=shop.ordered.mask(shop.slow))
    omitted = ab.analyze(blanks, **PLAN, nan_policy="omit")
    assert not omitted.sample_ratio.mismatch
    assert (omitted.verdict, omitted.biased) == ("untrusted", ("conversion",))
    lost = ab.analyze(shop[~shop.slow], **PLAN)
    assert omitted["conversion", "C"].sizes == lost["conversion", "C"].sizes


def test_blanks_in_a_guardrail_ship_c_with_a_warning(shop):
    blanks = shop.assign(seconds=shop.seconds.mask(shop.slow))
    report = ab.analyze(blanks, **PLAN, nan_policy="omit")
    assert report.winner == "C"
    assert "Values of load time were omitted" in report.decision


def test_b_ships_when_the_margin_is_wider_than_the_possible_harm(shop):
    possible = ab.analyze(shop, **PLAN)["load time", "B"].harm[1]
    for margin, winner in (0.9 * possible, None), (1.1 * possible, "B"):
        load = ab.Mean("seconds", per_unit="mean", higher_is_better=False, margin=margin)
        report = ab.analyze(shop, **PLAN | {"metrics": METRICS | {"load time": load}})
        assert report.winner == winner


def test_totals_from_sql_give_the_same_intervals_but_guard_only_what_they_hold(shop):
    query = """
        select variant, count(*), count_if(bought = 1),
               avg(spent), stddev_samp(spent), skewness(spent)
        from (select variant, max(ordered) as bought, sum(revenue) as spent
              from shop group by variant, "user")
        group by variant
    """
    arms = {
        arm: {"conversion": ab.Counts(k, n), "revenue": ab.Summary(n, mean, sd, skewness=skew)}
        for arm, n, k, mean, sd, skew in duckdb.sql(query).fetchall()
    }
    from_sql, report = ab.analyze(arms, control="A"), ab.analyze(shop, **PLAN)
    for name, row in from_sql.items():
        assert np.allclose(row.ci, report[name].ci, rtol=1e-9)
    assert (from_sql.winner, report.winner) == ("C", "B")


def test_skewed_unequal_arms_get_the_comparison_of_t_test_and_a_note():
    rng = np.random.default_rng(0)
    a, b, even = (
        ab.Summary.of(rng.lognormal(0, 1.5, n) * (rng.random(n) < 0.05))
        for n in (18_000, 2_000, 18_000)
    )
    report = ab.analyze({"A": a, "B": b}, control="A", split=[9, 1])
    (row,) = report.rows
    assert row.method == ab.t_test(b, a).method
    assert np.isclose(row.pvalue, ab.t_test(b, a).pvalue)
    assert "skew-adjusted" in row.method.lower()
    assert "allows for skew" in " ".join(str(report).split())
    assert not np.isclose(np.mean(row.ci), row.effect)
    assert "Welch" in ab.analyze({"A": a, "B": even}, control="A").rows[0].method


def test_unequal_totals_without_skewness_get_the_weaker_test():
    a, b = ab.Summary(18_000, 1.5, 20), ab.Summary(2_000, 1.0, 10)
    (row,) = ab.analyze({"A": a, "B": b}, control="A", split=[9, 1]).rows
    weaker = max(ab.t_test(b, a, equal_var=pooled).pvalue for pooled in (True, False))
    assert np.isclose(row.pvalue, weaker)


# A second real trial from causaldata: Dehejia and Wahba's subset of LaLonde's job trial.

PARENT = {"control": 425, "job": 297}
TRIAL = {"control": "control", "metrics": {"earnings": ab.Mean("re78", covariate="re75")}}


@pytest.fixture(scope="module")
def nsw():
    rows = nsw_mixtape.load_pandas().data.astype({"re75": float, "re78": float})
    return rows.assign(variant=rows.treat.map({0: "control", 1: "job"}))


def test_the_job_trial_fits_its_parent_sample_by_fishers_test_but_not_an_equal_split(nsw):
    report = ab.analyze(nsw, **TRIAL)
    assert report.verdict == "untrusted"
    # The subset was drawn without replacement, so its sizes are hypergeometric.
    kept_and_not = [[size, PARENT[arm] - size] for arm, size in report.sizes.items()]
    assert stats.fisher_exact(kept_and_not).pvalue > 0.05


def test_in_the_job_trial_one_man_sets_off_a_warning_and_the_covariate_barely_helps(nsw):
    report = ab.analyze(nsw, **TRIAL, split=PARENT)
    assert report.verdict == "ship"
    assert "outliers" in report.notes[0]
    assert f"removed {nsw.re75.corr(nsw.re78) ** 2:.0%} of the variance" in report.rows[0].notes[-1]


def test_the_job_trials_posterior_is_behrens_and_fishers(nsw):
    (job,) = ab.analyze(nsw, **TRIAL, split=PARENT).rows
    # Under flat priors each mean has a t posterior; integrate one against the other.
    b, a = (stats.t(s.n - 1, s.mean, s.standard_error) for s in (job.treatment, job.control))
    grid, tail = np.linspace(*a.interval(1 - 1e-12), 2_001), job.posterior.cdf(0)
    assert np.isclose(tail, np.average(b.cdf(grid), weights=a.pdf(grid)), rtol=1e-6, atol=0)
    assert job.method == "Welch's t-test"
    assert 0 < tail - job.pvalue / 2 < 0.0001


def test_the_job_trials_gain_shrinks_but_survives_two_checks(nsw):
    (job,) = ab.analyze(nsw, **TRIAL, split=PARENT).rows
    (trimmed,) = ab.analyze(nsw.drop(nsw.re78.idxmax()), **TRIAL, split=PARENT).rows
    schooled = ab.linear_model(nsw.re78, nsw[["treat", "re75", "nodegree"]], robust=True)["treat"]
    for result in trimmed, schooled:
        assert 0 < result.ci[0] < result.effect < job.effect
    metrics = {"no degree": ab.Rate("nodegree")}
    (school,) = ab.analyze(nsw, control="control", metrics=metrics, split=PARENT).rows
    assert school.effect < 0
    assert school.pvalue < 0.01
