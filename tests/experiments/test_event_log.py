"""Segments, days, ramps, caps and the rest, each against the same steps done by hand in pandas."""

import json
import pickle
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abnotes as ab
from tests.simulated import noise

START = pd.Timestamp("2026-05-04")
RAMP = {"2026-05-04": {"A": 0.9, "B": 0.1}, "2026-05-11": {"A": 0.5, "B": 0.5}}
METRICS = {"orders": ab.Rate("ordered"), "revenue": ab.Mean("spent")}
PLAN = {"control": "A", "unit": "user", "metrics": METRICS}


def events(users=3000, *, ramp=False, drift=0.0, lift=0.0, seed=0):
    """Users enter over 21 days, and come back during the next ten."""
    rng = np.random.default_rng(seed)
    entry = rng.uniform(0, 21, users)
    new = rng.random(users) < np.where(ramp & (entry < 7), 0.1, 0.5)
    user = np.repeat(np.arange(users), 1 + rng.poisson(1, users))
    later = np.diff(user, prepend=-1) == 0
    days = entry[user] + later * rng.uniform(0, 10, user.size)
    ordered = rng.random(user.size) < (0.2 + drift * (entry >= 7))[user] * (1 + lift * new[user])
    log = {
        "user": user,
        "variant": np.where(new, "B", "A")[user],
        "at": (START + pd.to_timedelta(days, "D")).floor("s").as_unit("us"),
        "device": rng.choice(["phone", "desk", None], users)[user],
        "ordered": ordered.astype(int),
        "spent": (ordered * rng.gamma(8, 5, user.size)).round(2),
    }
    return pd.DataFrame(log)[days < 21].sample(frac=1, random_state=0).reset_index(drop=True)


def per_user(log):
    steps = {"variant": "first", "at": "min", "ordered": "max", "spent": "sum"}
    return log.groupby("user").agg(steps)


def numbers(report):
    return [x for row in report.rows for x in (row.effect, row.pvalue, *row.sizes)]


def by_hand(log):
    """The single tests, which other files hold against SciPy."""
    new, old = (per_user(log).query(f"variant == '{arm}'") for arm in "BA")
    tests = ab.proportion_test(new.ordered, old.ordered), ab.t_test(new.spent, old.spent)
    return pytest.approx([x for t in tests for x in (t.effect, t.pvalue, *t.sizes)], rel=1e-7)


def test_segments_and_days_are_reports_on_their_own_units(engine):
    log = events()
    report = ab.analyze(engine(log), by="device", time="at", **PLAN)
    entry = log.groupby("user")["at"].transform("min").dt.date
    assert numbers(report) == by_hand(log)
    assert list(report.by["device"]) == [None, "desk", "phone"]
    assert numbers(report.by["device"]["phone"]) == by_hand(log[log.device == "phone"])
    assert numbers(report.by["device"][None]) == by_hand(log[log.device.isna()])
    assert numbers(report.daily[date(2026, 5, 9)]) == by_hand(log[entry == date(2026, 5, 9)])
    assert numbers(report.cumulative["2026-05-09"]) == by_hand(log[entry <= date(2026, 5, 9)])
    assert report.by["device"]["phone"].verdict is None


@pytest.mark.parametrize("unit", ["user", None])
def test_a_level_may_be_spelt_in_several_ways_and_so_may_a_missing_one(engine, unit):
    log = events() if unit else events().drop_duplicates("user")
    odd = log.device.map({"phone": " Phone", "desk": "desk "}).fillna(" ")
    saved = engine(log.assign(device=odd.where(log.index % 3 == 0, log.device)))
    report = ab.analyze(saved, by="device", **PLAN | {"unit": unit})
    assert list(report.by["device"]) == [None, "desk", "phone"]
    assert numbers(report.by["device"]["phone"]) == by_hand(log[log.device == "phone"])
    assert numbers(report.by["device"][None]) == by_hand(log[log.device.isna()])


def test_a_window_counts_the_first_days_of_the_units_that_have_had_them(engine):
    log, week = events(), pd.Timedelta(days=7)
    entry = log.groupby("user")["at"].transform("min")
    closed = entry + week <= log["at"].max()
    report = ab.analyze(engine(log), time="at", window="7d", **PLAN)
    assert numbers(report) == by_hand(log[closed & (log["at"] < entry + week)])
    assert report.unfinished == log.user[~closed].nunique()


@pytest.mark.parametrize("days", [3, 365])
def test_a_row_with_a_wrong_date_closes_no_window(engine, days):
    log = events()
    stray = pd.concat([log, log[:1].assign(at=log["at"].max() + pd.Timedelta(days=days))])
    found, clean = (ab.analyze(d, time="at", window="7d", **PLAN) for d in (engine(stray), log))
    assert numbers(found) == pytest.approx(numbers(clean))
    assert "1 row came long after the rest" in found.notes[0]


def test_many_rows_dated_decades_ahead_close_no_window():
    log = events()
    stray = pd.concat([log, log[:300].assign(at=pd.Timestamp("2050-01-01"))])
    found, clean = (ab.analyze(data, time="at", window="7d", **PLAN) for data in (stray, log))
    assert numbers(found) == pytest.approx(numbers(clean))


@pytest.mark.parametrize(("lost_in_b", "biased"), [(0.05, ()), (0.1, ("m",))])
def test_a_blank_row_for_each_entry_is_no_bias_though_activity_differs(engine, lost_in_b, biased):
    rng, users = np.random.default_rng(10), np.arange(4000)
    user = np.repeat(users, 1 + rng.poisson(3 + users % 2))
    lost = rng.random(user.size) < np.where(user % 2, lost_in_b, 0.05)
    pages = pd.DataFrame({"user": user, "ms": np.where(lost, np.nan, rng.gamma(9, 30, user.size))})
    pages = pages[pages.groupby("user").ms.transform("count") > 0]
    log = pd.concat([pages, pages.drop_duplicates("user").assign(ms=np.nan)])
    log["variant"] = np.where(log.user % 2, "B", "A")
    metrics = {"m": ab.Mean("ms", per_unit="mean", nan_policy="omit")}
    assert ab.analyze(engine(log), **PLAN | {"metrics": metrics}).biased == biased


@pytest.mark.parametrize("seed", range(10))
def test_a_segment_whose_covariate_is_constant_gets_the_plain_test(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"variant": ["A", "B"] * 1000, "kind": rng.integers(0, 3, 2000)})
    data["x"] = np.choose(data.kind, [rng.gamma(2, 5, 2000), np.nan, 9.99])
    data["y"] = rng.normal(10, 2, 2000)
    report = ab.analyze(data, control="A", metrics={"m": ab.Mean("y", covariate="x")}, by="kind")
    for kind in 1, 2:
        plain = ab.t_test(*(data.y[(data.kind == kind) & (data.variant == arm)] for arm in "BA"))
        assert report.by["kind"][kind]["m", "B"].ci == pytest.approx(plain.ci)


def test_gaps_that_come_with_a_ramps_phase_do_not_come_with_the_arm():
    rng, users = np.random.default_rng(5), per_user(events(20_000, ramp=True))
    lost = rng.random(len(users)) < np.where(users["at"] < "2026-05-11", 0.1, 0.3)
    users = users.assign(y=users.spent.mask(lost), x=np.where(lost, np.nan, rng.random(len(users))))
    metrics = {"y": ab.Mean("y", nan_policy="omit"), "z": ab.Mean("spent", covariate="x")}
    assert ab.analyze(users, control="A", metrics=metrics, time="at", split=RAMP).biased == ()


def test_a_full_rollout_is_left_out_of_the_comparison(tmp_path):
    log = events()
    late = log.groupby("user")["at"].transform("min") >= "2026-05-18"
    log.loc[late, "variant"] = "B"
    split = {"2026-05-04": {"A": 1, "B": 1}, "2026-05-18": {"A": 0, "B": 1}}
    report = ab.analyze(log, time="at", split=split, **PLAN)
    assert numbers(report) == by_hand(log[~late])
    assert report.verdict != "untrusted"
    assert f"Left out {log.user[late].nunique():,} units" in report.notes[0]
    assert report.daily["2026-05-20"].rows[0].outcome == "not enough data"
    assert "nothing to compare" in ab.save_memo(report, tmp_path / "memo.html").read_text("utf-8")


def test_a_ramp_is_the_regression_with_a_term_for_each_phase(engine):
    log = events(ramp=True, drift=0.2)
    users = per_user(log)
    terms = np.column_stack(
        [users.variant == "B", users["at"] >= "2026-05-11", np.ones(len(users))]
    )
    report = ab.analyze(engine(log), time="at", split=RAMP, **PLAN)
    for row, y in zip(report.rows, (users.ordered, users.spent), strict=True):
        assert row.effect == pytest.approx(np.linalg.lstsq(terms, y)[0][0])
        cells = y.groupby([terms[:, 1], terms[:, 0]]).agg(["var", "size"])
        weights = 1 / (1 / cells["size"]).groupby(level=0).sum()
        variances = (cells["var"] / cells["size"]).groupby(level=0).sum()
        error = np.sqrt((weights**2 * variances).sum()) / weights.sum()
        assert row.standard_error == pytest.approx(error, rel=2e-3)  # effective sizes are rounded
        assert sum(row.sizes) == len(users)
    assert report.verdict != "untrusted"


def test_an_undeclared_ramp_is_untrusted_even_if_its_totals_fit():
    log = events(ramp=True, drift=0.2)
    report = ab.analyze(log, time="at", split=per_user(log).variant.value_counts(), **PLAN)
    assert not report.sample_ratio.mismatch
    assert (report.verdict, report.split_changed) == ("untrusted", date(2026, 5, 11))
    assert "2026-05-11" in report.decision
    assert ab.monitor(ab.analyze(log, time="at", window="1d", **PLAN), planned_n=9).winner is None


def test_an_arm_can_join_in_a_later_phase():
    log = events()
    late = log.groupby("user")["at"].transform("min") >= "2026-05-11"
    log.loc[late & (log.user % 3 == 0), "variant"] = "C"
    split = {"2026-05-04": {"A": 1, "B": 1}, "2026-05-11": {"A": 1, "B": 1, "C": 1}}
    report = ab.analyze(log, time="at", split=split, **PLAN)
    alone = ab.analyze(log[late & (log.variant != "B")], **PLAN)
    assert report.verdict != "untrusted"
    assert numbers(report)[12:] == pytest.approx(numbers(alone)[4:])


@pytest.mark.parametrize("late", [{"A": 1, "B": 1, "C": 1}, [1, 1, 1]])
def test_a_phase_whose_windows_are_all_open_changes_nothing(late):
    log = events()
    joins = (log.groupby("user")["at"].transform("min") >= "2026-05-20") & (log.user % 3 == 0)
    log.loc[joins, "variant"] = "C"
    options = PLAN | {"time": "at", "window": "7d"}
    split = {"2026-05-04": {"A": 1, "B": 1}, "2026-05-20": late}
    report = ab.analyze(log, split=split, **options)
    assert numbers(report) == pytest.approx(numbers(ab.analyze(log, **options)))
    assert ("The split names C, but no unit of it counts." in report.notes) == ("C" in late)


def test_a_phase_with_one_unit_in_an_arm_is_left_out():
    users = per_user(events()).query("at >= '2026-05-11' or variant == 'A'").reset_index()
    whale = pd.DataFrame({"user": [-1], "variant": "B", "at": START, "ordered": 1, "spent": 9000})
    split = {"2026-05-04": [499, 1], "2026-05-11": [1, 1]}
    report = ab.analyze(pd.concat([users, whale]), time="at", split=split, **PLAN)
    assert numbers(report) == by_hand(users.query("at >= '2026-05-11'"))
    assert "nothing to compare" in report.notes[1]


def test_rare_rates_that_are_equal_in_each_phase_show_no_lift():
    cells = {"variant": list("ABAB"), "y": [19, 1, 1, 1], "n": [19_000, 1000, 10_000, 10_000]}
    table = pd.DataFrame(cells).assign(at=np.repeat(list(RAMP), 2))
    metrics, split = {"m": ab.Rate("y", trials="n")}, {"2026-05-04": [19, 1], "2026-05-11": [1, 1]}
    (row,) = ab.analyze(table, control="A", metrics=metrics, time="at", split=split).rows
    assert row.lift == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("users", [(5000, 45_000), (6500, 6800)])
def test_order_value_is_tested_and_monitored_much_as_the_buyers_alone_are(users):
    rng, arm = np.random.default_rng(9), np.repeat(["B", "A"], users)
    orders = (np.arange(arm.size) % 33 == 0) * 1.0
    spent = orders * rng.gamma(4, 10, arm.size) * np.where(arm == "B", 1.3, 1)
    data = pd.DataFrame({"variant": arm, "orders": orders, "spent": spent, "at": START})
    metrics = {"m": ab.Ratio("spent", "orders")}
    report = ab.analyze(data, control="A", metrics=metrics, split=users[::-1], time="at")
    buyers = ab.t_test(*(spent[(arm == name) & (orders > 0)] for name in "BA"))
    assert report.rows[0].statistic == pytest.approx(buyers.statistic, rel=0.2)
    assert ab.monitor(report, planned_n=users).winner == "treatment"


def test_a_prior_on_a_quantile_deep_in_ties_leaves_it_untested():
    data = pd.DataFrame({"variant": ["A", "B"] * 200, "stars": 5})
    metrics = {"m": ab.Quantile("stars", prior=ab.Normal(0, 1))}
    assert "deep in ties" in ab.analyze(data, control="A", metrics=metrics).rows[0].notes[0]


def test_a_list_may_give_an_arm_no_share_of_a_phase():
    log = events()
    late = log.groupby("user")["at"].transform("min") >= "2026-05-18"
    log.loc[late, "variant"] = "B"
    report = ab.analyze(log, time="at", split={"2026-05-04": [1, 1], "2026-05-18": [0, 1]}, **PLAN)
    assert numbers(report) == by_hand(log[~late])


def test_an_arm_whose_windows_are_all_open_is_blamed_on_the_window():
    log = events()
    log["variant"] = np.where(log.groupby("user")["at"].transform("min") < "2026-05-20", "A", "B")
    with pytest.raises(ValueError, match="Only units of 'A' have had their whole window"):
        ab.analyze(log, time="at", window="7d", **PLAN)


def test_a_covariate_may_sit_in_a_row_that_has_no_outcome(engine):
    users = per_user(events()).reset_index()
    users["before"] = users.spent + np.random.default_rng(8).normal(0, 20, len(users))
    log = pd.concat([users.assign(spent=np.nan), users.assign(before=np.nan)])
    plan = PLAN | {"metrics": {"m": ab.Mean("spent", covariate="before", nan_policy="omit")}}
    found, clean = (ab.analyze(data, **plan) for data in (engine(log), users))
    assert numbers(found) == pytest.approx(numbers(clean))


FORMS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.000Z",
    "%Y/%m/%d %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d %b %Y %H:%M:%S",
    "%B %d, %Y %H:%M:%S",
    "%Y-%m-%d %H:%M:%S UTC",
]


@pytest.mark.parametrize("form", [*FORMS, "offset", "zoned", "seconds", "ms"])
@pytest.mark.slow
def test_times_as_people_save_them(engine, form):
    log = events(600)
    tokyo = log["at"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    seconds = log["at"].astype("int64") // 10**6
    others = {"offset": tokyo.astype(str), "zoned": tokyo, "seconds": seconds, "ms": 1000 * seconds}
    saved = log.assign(at=others[form] if form in others else log["at"].dt.strftime(form))
    found, clean = (ab.analyze(d, time="at", window="36h", **PLAN) for d in (engine(saved), log))
    assert numbers(found) == pytest.approx(numbers(clean))
    assert [day.sizes for day in found.daily.values()] == [
        day.sizes for day in clean.daily.values()
    ]


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["03/04/2026", "04/04/2026"], "which part is the day"),
        (["13/04/2026", "04/13/2026"], "which part is the day"),
        (["2026-02-31", "2026-03-01"], "2026-02-31"),
        (["2026-05-04", "soon"], "'soon'"),
        (["2026-05-04 10:00 CST", "2026-05-05 10:00 CST"], "known zone"),
        (["2026-05-04", None], "missing in 2"),
        ([1, 2], "not dates"),
        ([2026050413, 2026050509], "holds 2026050413"),
    ],
)
def test_unclear_times_are_refused(engine, days, message):
    data = pd.DataFrame({"variant": list("AABB"), "y": [1, 2, 3, 5], "at": days * 2})
    with pytest.raises(ValueError, match=message):
        ab.analyze(engine(data), control="A", metrics={"y": ab.Mean("y")}, time="at")


def totals(**levels):
    rows = [
        (level, arm, k) for level, ks in levels.items() for arm, k in zip("AB", ks, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["device", "variant", "orders"]).assign(users=100_000)
    metrics = {"orders": ab.Rate("orders", trials="users")}
    return ab.analyze(table, control="A", metrics=metrics, by="device")


def test_the_same_lift_on_different_rates_is_no_difference():
    report = totals(phone=(2000, 2400), desk=(20_000, 24_000))
    assert report.by["device"].pvalue["orders", "B"] > 0.99
    assert "No lift differs clearly by device." in str(report)


def test_a_tiny_level_whose_control_is_zero_has_little_say():
    rows = [("US", 500, 10_000), ("US", 520, 10_000), ("DE", 3, 60), ("DE", 2, 35)]
    rows += [("IS", 0, 10), ("IS", 1, 10)]
    table = pd.DataFrame(rows, columns=["country", "y", "n"]).assign(variant=list("ABABAB"))
    report = ab.analyze(table, control="A", by="country", metrics={"m": ab.Rate("y", trials="n")})
    assert report.by["country"].pvalue["m", "B"] > 0.3


def test_two_identical_segments_with_no_events_in_the_control_are_alike():
    assert totals(phone=(0, 50), desk=(0, 50)).by["device"].pvalue["orders", "B"] > 0.9


def test_segments_that_cannot_be_compared_are_not_called_alike():
    assert "too little data to compare lifts by device" in str(totals(phone=(20, 24), tv=(0, 0)))


def test_two_large_segments_agree_with_the_z_test_of_log_ratios():
    counts = np.array([[5000, 5600], [9000, 9400]])
    logs, variance = np.log(counts[:, 1] / counts[:, 0]), (1 / counts - 1e-5).sum()
    report = totals(phone=counts[0], desk=counts[1])
    z = stats.norm.isf(report.by["device"].pvalue["orders", "B"] / 2)
    assert z == pytest.approx((logs[0] - logs[1]) / np.sqrt(variance), rel=0.002)
    assert "differs by device" in str(report)


@pytest.mark.slow
def test_a_segment_is_pointed_out_only_after_allowing_for_all_that_were_tried():
    rng = np.random.default_rng(1)
    users = pd.DataFrame({f"c{i}": rng.integers(0, 2, 2000) for i in range(60)})
    data = users.assign(variant=["A", "B"] * 1000, y=rng.normal(10, 1, 2000))
    report = ab.analyze(data, control="A", metrics={"y": ab.Mean("y")}, by=list(users))
    assert 0.05 / 60 < min(each.pvalue["y", "B"] for each in report.by.values()) < 0.05
    assert "differs by c" not in " ".join(str(report).split())


def test_a_segments_own_mismatch_is_flagged_and_leaves_the_verdict():
    log = events()
    log.loc[(log.user < 80) & (log.variant == "B"), "device"] = "watch"
    report = ab.analyze(log, by="device", **PLAN)
    assert report.by["device"].mismatched == ["watch"]
    assert "mismatch where device is watch" in report.notes[0]
    assert report.decision == ab.analyze(log, **PLAN).decision


@pytest.mark.parametrize("option", [{"cap": 90}, {"cap_quantile": 0.95}])
def test_a_cap_applies_to_each_units_total_in_all_arms_alike(engine, option):
    log = events()
    users = per_user(log)
    cap = option.get("cap", users.spent.quantile(0.95))
    report = ab.analyze(engine(log), **PLAN | {"metrics": {"m": ab.Mean("spent", **option)}})
    expected = ab.t_test(*(users.spent[users.variant == arm].clip(upper=cap) for arm in "BA"))
    assert numbers(report)[:2] == pytest.approx([expected.effect, expected.pvalue])
    assert f"lowered {(users.spent > cap).sum()} units" in report.notes[0]


def test_a_quantile_of_independent_rows_is_the_single_test(engine):
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"variant": ["A", "B"] * 10_000, "ms": rng.lognormal(5, 1, 20_000)})
    (row,) = ab.analyze(engine(data), control="A", metrics={"m": ab.Quantile("ms", q=0.9)}).rows
    expected = ab.quantile_test(data.ms[1::2], data.ms[::2], q=0.9)
    assert row.values == pytest.approx([data.ms[i::2].quantile(0.9) for i in (1, 0)])
    assert [*row.ci, row.pvalue] == pytest.approx([*expected.ci, expected.pvalue])


@pytest.mark.slow
def test_a_quantile_of_clustered_rows_has_the_error_of_resampling_units(engine):
    rng = np.random.default_rng(3)
    ms = np.exp(rng.normal(0, 0.5, (2, 4000, 1)) + rng.normal(0, 0.2, (2, 4000, 8)))
    arm, user = np.repeat(["B", "A"], 32_000), np.repeat(np.arange(8000), 8)
    data = pd.DataFrame({"variant": arm, "user": user, "ms": ms.ravel()})
    (row,) = ab.analyze(engine(data), **PLAN | {"metrics": {"m": ab.Quantile("ms", q=0.75)}}).rows
    again = [np.quantile(ms[:, rng.integers(0, 4000, 4000)], 0.75, axis=(1, 2)) for _ in range(300)]
    assert row.effect == pytest.approx(np.quantile(ms[0], 0.75) - np.quantile(ms[1], 0.75))
    # Both are noisy, by about 7%. Independent rows would give 0.42 times as much.
    assert row.standard_error == pytest.approx(np.sqrt(np.var(again, axis=0).sum()), rel=0.2)


def test_a_quantile_in_each_segment_is_that_of_its_own_rows(engine):
    rng = np.random.default_rng(7)
    data = pd.DataFrame(
        {"variant": ["A", "B"] * 4000, "device": np.repeat(["desk", "phone"], 4000)}
    )
    slow = (data.variant == "B") & (data.device == "phone")
    data["ms"] = rng.lognormal(5 + 0.4 * slow, 0.5)
    metrics = {"m": ab.Quantile("ms", q=0.9)}
    devices = ab.analyze(engine(data), control="A", metrics=metrics, by="device").by["device"]
    for level, rows in data.groupby("device"):
        expected = [rows.ms[rows.variant == arm].quantile(0.9) for arm in "BA"]
        assert devices[level]["m", "B"].values == pytest.approx(expected)
    assert devices.pvalue["m", "B"] < 0.001


@pytest.mark.parametrize(("phone", "differs"), [([1, 2, 6], True), ([1, 6, 2], False)])
def test_medians_deep_in_ties_are_compared_between_segments(phone, differs):
    """Every median is 2, except that B's on phones is 3 if two thirds of its values are."""
    usual = np.repeat([1, 2, 3], [100, 600, 200])
    data = pd.DataFrame(
        {
            "variant": np.repeat(list("ABAB"), 900),
            "device": np.repeat(["desk", "phone"], 1800),
            "stars": np.concatenate([usual] * 3 + [np.repeat([1, 2, 3], np.multiply(phone, 100))]),
        }
    )
    report = ab.analyze(data, control="A", metrics={"m": ab.Quantile("stars")}, by="device")
    assert (report.by["device"].pvalue["m", "B"] < 0.001) == differs


@pytest.mark.parametrize(("crossed", "trusted"), [(1, True), (5, False)])
def test_crossovers_can_be_omitted_and_counted(engine, crossed, trusted):
    log = events()
    both = pd.concat([log, *(log[log.user < crossed].assign(variant=arm) for arm in "AB")])
    with pytest.raises(ValueError, match=f"has {crossed} in more than one arm"):
        ab.analyze(engine(both), **PLAN)
    report = ab.analyze(engine(both), crossovers="omit", **PLAN)
    assert numbers(report) == by_hand(log[log.user >= crossed])
    assert report.crossovers == crossed
    assert (report.verdict != "untrusted") == trusted


@pytest.mark.parametrize(("share", "time", "allowed"), [(9, "at", 1), (1, "at", 15), (1, None, 1)])
@pytest.mark.parametrize("excess", [0, 1])
def test_too_many_crossovers_withhold_the_verdict(share, time, allowed, excess):
    crossed = allowed + excess
    arms = ["A"] * 1000 * share + ["B"] * 1000 + (list("ABBA") * crossed)[: 2 * crossed]
    users = [*range(1000 * (share + 1)), *np.repeat(-1 - np.arange(crossed), 2)]
    data = pd.DataFrame({"variant": arms, "user": users, "ordered": 0, "spent": 0})
    data["at"] = START + pd.to_timedelta(data.index, "s")
    report = ab.analyze(data, crossovers="omit", split=[share, 1], time=time, **PLAN)
    assert (report.verdict == "untrusted") == excess


@pytest.mark.parametrize(
    ("homes", "hours", "trusted"), [("AB" * 6, 1, True), ("B" * 12, 1, False), ("AB" * 6, 0, False)]
)
def test_crossovers_get_the_looser_limit_only_if_they_began_in_all_arms_alike(
    engine, homes, hours, trusted
):
    rows = [(arm, user, 0) for user, arm in enumerate("AB" * 1000)]
    for user, home in enumerate(homes):
        rows += [(arm, -1 - user, hours * (arm != home)) for arm in "AB"]
    data = pd.DataFrame(rows, columns=["variant", "user", "at"]).assign(ordered=0, spent=0)
    data["at"] = (START + pd.to_timedelta(data["at"], "h")).dt.as_unit("us")
    report = ab.analyze(engine(data), crossovers="omit", time="at", **PLAN)
    assert (report.crossovers, report.verdict != "untrusted") == (12, trusted)


@pytest.mark.parametrize("small", [200_000, 2_000_000])
def test_crossovers_that_fake_a_difference_in_large_arms_withhold_the_verdict(small):
    """Users make 1, 10 or 100 visits, spend in proportion, and cross in proportion."""
    rng, runs, sizes = np.random.default_rng(6), 4000, {"A": 9 * small, "B": small}
    visits, mix = np.array([1, 10, 100]), np.array([0.9, 0.09, 0.01])

    def false_positives(crossed):
        arms = []
        for size in sizes.values():  # each arm loses half of them
            stay = mix * (1 - crossed / 2 / size * visits / (mix @ visits))
            kinds = zip(rng.multinomial(size, [*stay, 0], runs).T, visits, strict=False)
            arms.append(sum(ab.Summary(n, x, 0, skewness=0) for n, x in kinds))
        return np.mean(ab.t_test(*arms).pvalue < 0.05)

    totals = {arm: ab.Counts(size // 10, size) for arm, size in sizes.items()}
    report, most = ab.analyze(totals, control="A", split=sizes), int(0.15 * small**0.5)
    assert replace(report, crossovers=most).verdict != "untrusted"
    assert false_positives(most) < 0.06 + noise(0.06, runs)
    assert replace(report, crossovers=small // 1000).verdict == "untrusted"
    assert false_positives(small // 1000) > 0.06 + noise(0.06, runs)


def test_daily_totals_give_the_result_of_the_rows(engine):
    users = per_user(events(ramp=True))
    days = users.groupby([users["at"].dt.strftime("%Y-%m-%d"), "variant"]).ordered
    export = days.agg(clicks="sum", visitors="size").reset_index()
    plan = {"control": "A", "time": "at", "split": RAMP}
    report = ab.analyze(engine(export), metrics={"m": ab.Rate("clicks", trials="visitors")}, **plan)
    rows = ab.analyze(users, metrics={"m": ab.Rate("ordered")}, **plan)
    assert numbers(report) == pytest.approx(numbers(rows))
    assert (report.sizes, report.sample_ratio.pvalue) == (rows.sizes, rows.sample_ratio.pvalue)
    assert "on one day only" in report.notes[0]


@pytest.mark.parametrize("method", ["anytime", "group_sequential"])
def test_a_report_is_monitored_as_its_daily_totals_are(method):
    users = per_user(events(lift=0.3))
    cells = users.groupby(["variant", users["at"].dt.date]).ordered.agg(["sum", "size"])
    arms = (ab.Counts(*cells.loc[arm].to_numpy().T) for arm in "BA")
    expected = ab.monitor(*arms, planned_n=1500, method=method, cumulative=False)
    report = ab.analyze(users, control="A", metrics=METRICS, time="at")
    found = ab.monitor(report, planned_n=1500, method=method)
    assert (found.winner, found.stopped_at) == ("treatment", expected.stopped_at)
    assert np.array(found.ci) == pytest.approx(np.array(expected.ci))
    assert str(found.days[found.stopped_at]) in found.decision


@pytest.mark.slow
def test_a_monitor_follows_a_ramp_over_a_drifting_rate():
    rng, runs = np.random.default_rng(4), 60
    days = pd.date_range(START, periods=14).repeat(2)
    table = pd.DataFrame({"at": days, "variant": ["A", "B"] * 14})
    table["users"] = np.where(days < "2026-05-11", [9000, 1000] * 14, 5000)
    plan = {"control": "A", "time": "at", "split": RAMP}
    winners = 0
    for _ in range(runs):
        table["orders"] = rng.binomial(table.users, np.linspace(0.04, 0.06, 14).repeat(2))
        report = ab.analyze(table, metrics={"m": ab.Rate("orders", trials="users")}, **plan)
        result = ab.monitor(report, planned_n=(42_000, 98_000), method="group_sequential")
        winners += result.winner is not None
    assert winners / runs < 0.05 + noise(0.05, runs)
    assert result.progress[-1] == 1


P90 = {"m": ab.Quantile("spent", q=0.9)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "at"}, "Pass window="),
        ({}, "pass time="),
        ({"time": "at", "window": "1d", "metrics": P90}, "cannot be monitored"),
    ],
)
def test_what_cannot_be_monitored(options, message):
    with pytest.raises(ValueError, match=message):
        ab.monitor(ab.analyze(events(), **PLAN | options), planned_n=1000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "ordered"}, "fixed before the experiment"),
        ({"by": "user"}, "more than 100 levels"),
        ({"by": "variant"}, "column of the arms"),
        ({"window": "7d"}, "needs time="),
        ({"split": RAMP}, "needs time="),
        ({"time": "at", "window": 7}, "like '7d'"),
        ({"time": "at", "window": "5w"}, "No unit's window has closed"),
        ({"time": "at", "split": {"2026-05-05": [1, 1]}}, "came earlier"),
        ({"time": "at", "split": {"2026-05-04": {"A": 0, "B": 1}}}, "gives A no share"),
        ({"time": "at", "split": RAMP, "metrics": P90}, "cannot be combined"),
        ({"metrics": {"m": ab.Rate("ordered", trials="user")}}, "unit= cannot be used"),
        ({"unit": None, "metrics": {"m": ab.Rate("user", trials="ordered")}}, "no more successes"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        ab.analyze(events(600), **PLAN | options)


def test_a_report_with_everything_is_plain_data_and_can_be_pickled():
    report = ab.analyze(events(600, ramp=True), by="device", time="at", split=RAMP, **PLAN)
    plain = json.loads(json.dumps(report.to_dict()))
    assert [level["level"] for level in plain["by"]["device"]["levels"]] == [None, "desk", "phone"]
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


def test_the_time_plot_draws_each_days_effect_in_percentage_points():
    report = ab.analyze(events(), time="at", **PLAN)
    for ax, days in zip(ab.plot.over_time(report), (report.daily, report.cumulative), strict=True):
        effects = [100 * day.rows[0].effect for day in days.values()]
        assert ax.lines[0].get_ydata() == pytest.approx(effects)
