"""Planning, against statsmodels and by simulating the planned experiments."""

import math

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import power_proportions_2indep

import abnotes as ab

sides = pytest.mark.parametrize(
    ("alternative", "theirs", "sign"),
    [("two-sided", "two-sided", 1), ("greater", "larger", 1), ("less", "smaller", -1)],
)


@sides
@pytest.mark.parametrize("sizes", [(3, 3), (40, 360), (5000, 5000)])
def test_power_matches_statsmodels(sizes, alternative, theirs, sign):
    n, ratio = sizes[0], sizes[1] / sizes[0]
    d = sign * 2 / n**0.5
    assert ab.power(
        sizes, baseline=7, effect=3 * d, sd=3, alternative=alternative
    ) == pytest.approx(TTestIndPower().power(d, n, 0.05, ratio, alternative=theirs), rel=1e-8)
    assert ab.power(sizes, baseline=0.2, lift=sign * 0.1, alternative=alternative) == pytest.approx(
        power_proportions_2indep(sign * 0.02, 0.2, n, ratio, alternative=theirs).power, rel=1e-8
    )


def test_the_size_of_a_mean_matches_statsmodels():
    expected = math.ceil(TTestIndPower().solve_power(0.1, alpha=0.01, power=0.9))
    assert (
        ab.sample_size(baseline=-20, lift=0.05, sd=10, power=0.9, confidence_level=0.99).per_arm
        == expected
    )


@pytest.mark.parametrize("metric", [{"baseline": 0.1}, {"baseline": 20, "sd": 35}])
@pytest.mark.parametrize(
    "options", [{}, {"arms": 4}, {"correlation": 0.6}, {"alternative": "greater"}]
)
def test_the_three_questions_are_inverses(metric, options):
    plan = ab.sample_size(lift=0.05, **metric, **options)
    assert ab.power(plan.per_arm - 1, lift=0.05, **metric, **options) < 0.8 <= plan.power
    smallest = ab.minimum_detectable_effect(plan.per_arm, **metric, **options)
    assert smallest.lift == pytest.approx(0.05, rel=1e-4)


def test_an_unequal_plan_with_three_arms_has_its_power_in_simulation():
    plan = ab.sample_size(baseline=0.05, lift=0.2, arms=3, control_share=0.6, daily_traffic=1000)
    assert (plan.control, plan.days) == (3 * plan.treatment, math.ceil(plan.treatment / 200))
    rng, runs = np.random.default_rng(0), 40_000
    arms = (
        ab.Counts(rng.binomial(n, p, runs), n)
        for n, p in zip(plan.per_arm, (0.06, 0.05), strict=True)
    )
    found = np.mean(ab.proportion_test(*arms).pvalue < 0.025)
    assert found == pytest.approx(0.8, abs=4 * np.sqrt(0.16 / runs))


def test_a_cuped_plan_has_its_power_in_simulation():
    n = ab.sample_size(baseline=0, effect=0.2, sd=1, correlation=0.8).per_arm
    rng, treated, runs = np.random.default_rng(0), np.repeat([0, 1], n), 2000

    def found(before, noise):
        y = 0.2 * treated + 0.8 * before + 0.6 * noise
        return ab.linear_model(y, {"treated": treated, "before": before})["treated"].pvalue < 0.05

    share = np.mean([found(*rng.normal(size=(2, 2 * n))) for _ in range(runs)])
    assert share == pytest.approx(0.8, abs=4 * np.sqrt(0.16 / runs))


def test_a_huge_effect_needs_the_fewest_that_a_test_takes():
    assert ab.sample_size(baseline=0, effect=100, sd=1).per_arm == 2


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"baseline": 10}, ValueError, "baseline=10.0 must be a rate .* pass sd="),
        ({"lift": 20}, ValueError, "lift=20 takes the rate to 2.1"),
        ({"effect": 0.01}, TypeError, "either lift= .* or effect="),
        ({"lift": 0}, ValueError, "never detected"),
        ({"alternative": "less"}, ValueError, "never detected with alternative='less'"),
        ({"power": 80}, ValueError, "pass 0.8"),
        ({"power": 0.01}, ValueError, "must exceed the false-positive rate"),
        ({"correlation": 1}, ValueError, "correlation=1.0"),
        ({"arms": 1}, ValueError, "arms=1 must be at least 2"),
    ],
)
def test_a_bad_plan_is_explained(change, error, message):
    with pytest.raises(error, match=message):
        ab.sample_size(**{"baseline": 0.1, "lift": 0.05} | change)


def test_too_few_users_detect_nothing():
    with pytest.raises(ValueError, match="too few to detect any change"):
        ab.minimum_detectable_effect(3, baseline=0.9)


def test_a_plan_for_several_metrics_has_its_power_after_the_reports_correction():
    plan, rng = ab.sample_size(baseline=0.2, lift=0.25, metrics=4), np.random.default_rng(4)

    def arm(rate):
        hits = rng.binomial(plan.per_arm, [rate, 0.2, 0.2, 0.2]).tolist()
        return {f"metric {i}": ab.Counts(k, plan.per_arm) for i, k in enumerate(hits)}

    reports = (ab.analyze({"A": arm(0.2), "B": arm(0.25)}, control="A") for _ in range(1000))
    share = np.mean([report.rows[0].outcome == "better" for report in reports])
    assert share == pytest.approx(0.8, abs=3 * np.sqrt(0.8 * 0.2 / 1000))
