"""The t-tests and the z-test, against SciPy, statsmodels and theory."""

import numpy as np
import pytest
from scipy import integrate, stats
from statsmodels.stats import weightstats

import abnotes as ab

rng = np.random.default_rng(11)
B, A, SAME_SIZE = rng.normal(11, 3, 14), rng.normal(10, 1, 40), rng.normal(10, 1, 14)
alternatives = pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])


@alternatives
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda **k: ab.t_test(B, A, **k), lambda **k: stats.ttest_ind(B, A, equal_var=False, **k)),
        (lambda **k: ab.t_test(B, A, equal_var=True, **k), lambda **k: stats.ttest_ind(B, A, **k)),
        (lambda **k: ab.t_test(B, null=9, **k), lambda **k: stats.ttest_1samp(B, 9, **k)),
        (
            lambda **k: ab.t_test(B, SAME_SIZE, paired=True, **k),
            lambda **k: stats.ttest_rel(B, SAME_SIZE, **k),
        ),
    ],
    ids=["welch", "pooled", "one sample", "paired"],
)
def test_t_tests_match_scipy(ours, theirs, alternative):
    result, expected = (
        ours(alternative=alternative, confidence_level=0.9),
        theirs(alternative=alternative),
    )
    assert [result.statistic, result.df, result.pvalue, *result.ci] == pytest.approx(
        [expected.statistic, expected.df, expected.pvalue, *expected.confidence_interval(0.9)],
        rel=1e-9,
    )


def test_a_null_other_than_zero_shifts_the_treatment():
    expected = stats.ttest_ind(B + 0.5, A, equal_var=False).pvalue
    assert ab.t_test(B, A, null=-0.5).pvalue == pytest.approx(expected, rel=1e-9)


def test_z_test_matches_statsmodels():
    expected = weightstats.ztest(B, A, usevar="unequal")
    assert [ab.z_test(B, A).statistic, ab.z_test(B, A).pvalue] == pytest.approx(expected, rel=1e-9)
    assert ab.z_test(B, null=9).pvalue == pytest.approx(weightstats.ztest(B, value=9)[1], rel=1e-9)


def test_a_known_sigma_replaces_the_samples_own():
    z = (B.mean() - A.mean()) / np.sqrt(2**2 / 14 + 5**2 / 40)  # by definition
    assert ab.z_test(B, A, sigma=(2, 5)).statistic == pytest.approx(z)
    assert ab.z_test([130], null=100, sigma=15).statistic == 2


def test_summaries_give_the_result_of_the_observations():
    assert ab.t_test(ab.Summary.of(B), ab.Summary.of(A)) == ab.t_test(B, A)


def test_a_batch_gives_each_experiment_its_own_result():
    left, right = rng.normal(3.2, 1, (4, 6)), rng.normal(3, 2, (4, 9))
    batch = ab.t_test(ab.Summary.of_rows(left), ab.Summary.of_rows(right))
    for i, single in enumerate(map(ab.t_test, left, right)):
        assert batch.pvalue[i] == pytest.approx(single.pvalue)
        assert batch.ci[0][i] == pytest.approx(single.ci[0])
        assert batch.posterior.prob_greater[i] == pytest.approx(single.posterior.prob_greater)
    assert "4 experiments" in str(batch)


@pytest.mark.parametrize(
    "options",
    [{"null": 10}, {"control": A, "equal_var": True}, {"control": SAME_SIZE, "paired": True}],
)
def test_the_default_posterior_is_the_exact_twin(options):
    posterior = ab.t_test(B, **options).posterior
    one_sided = ab.t_test(B, alternative="greater", **options)
    assert posterior.prob_greater == pytest.approx(1 - one_sided.pvalue, rel=1e-12)
    assert posterior.interval() == pytest.approx(ab.t_test(B, **options).ci, rel=1e-12)


def test_welchs_posterior_is_behrens_fisher():
    first, second = (stats.t(len(x) - 1, x.mean(), stats.sem(x)) for x in (B[:5], A[:5]))
    expected = integrate.quad(lambda m: second.pdf(m) * first.sf(m), -np.inf, np.inf, epsabs=1e-12)[
        0
    ]
    assert ab.t_test(B[:5], A[:5]).posterior.prob_greater == pytest.approx(expected, abs=1e-9)


def test_a_normal_prior_is_weighted_by_precision():
    result = ab.t_test(B, A, prior=ab.Normal(0.2, 0.5))
    precision = 1 / 0.5**2 + 1 / result.standard_error**2
    mean = (0.2 / 0.5**2 + result.effect / result.standard_error**2) / precision
    assert result.posterior.interval() == pytest.approx(
        stats.norm(mean, precision**-0.5).interval(0.95)
    )


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_fiellers_limits_are_where_the_rescaled_control_is_just_significant(paired, sign):
    left, right = sign * B, sign * SAME_SIZE
    result = ab.t_test(left, right, paired=paired)
    for limit, side in zip(result.lift_ci, (1, -1), strict=True):
        at_limit = ab.t_test(left, right * (1 + sign * limit), paired=paired)
        assert at_limit.statistic == pytest.approx(side * stats.t.ppf(0.975, result.df))


def test_lift_over_a_negative_control_keeps_the_effects_sign():
    result = ab.t_test([-7, -5, -6, -4, -8], [-9, -7, -8, -10, -6])
    assert (result.effect, result.lift) == (2, 0.25)
    assert result.pvalue == pytest.approx(2 * stats.t.sf(2, 8))


def test_no_lift_is_claimed_over_a_control_that_may_be_zero():
    result = ab.t_test([3, 4, 5, 6], [-1, 2, 0.5, -0.7])
    assert result.lift is None
    assert result.lift_ci is None
    assert "control's own interval includes 0" in str(result)


def test_a_huge_statistic_keeps_its_tail():
    result = ab.z_test(ab.Summary(900, 1, 1), alternative="greater")
    assert result.pvalue == pytest.approx(stats.norm.sf(30), rel=1e-9, abs=0)


def test_one_constant_arm_leaves_a_one_sample_test():
    result, expected = ab.t_test(B, [10] * 5), ab.t_test(B, null=10)
    assert result.pvalue == pytest.approx(expected.pvalue)
    assert result.posterior.prob_greater == pytest.approx(expected.posterior.prob_greater)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ab.t_test([0.1] * 7, [0.1] * 23),
        lambda: ab.t_test(np.full(7, 0.1, "f4"), np.full(20_000, 0.1, "f4"), equal_var=True),
        lambda: ab.t_test([0.3, 0.1 + 0.2, 0.3], [0.3] * 4),
        lambda: ab.t_test([0.0] * 3),
        lambda: ab.z_test([0.1] * 7, [0.7] * 23),
        lambda: ab.t_test(B + 0.1, B, paired=True),
        lambda: ab.t_test(B.astype("f4") + np.float32(0.1), B.astype("f4"), paired=True),
    ],
)
def test_rounding_noise_is_not_variance(call):
    with pytest.raises(ValueError, match="zero variance"):
        call()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ab.t_test(B, paired=True), ValueError, "paired=True needs two samples"),
        (lambda: ab.t_test(ab.Summary.of(B), B, paired=True), TypeError, "needs the observations"),
        (lambda: ab.t_test(B, A, equal_var="no"), TypeError, "equal_var='no' must be True or"),
        (lambda: ab.t_test(B, A, prior=ab.Beta(1, 1)), TypeError, "must be Normal"),
        (lambda: ab.z_test(B, sigma=0), ValueError, "sigma=0 must be above 0"),
        (lambda: ab.z_test(B, sigma=(1, 2)), ValueError, "one for each sample"),
    ],
)
def test_options_that_cannot_apply_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
