"""The business article's examples, against values recomputed from its data without this package.

The article's own printed figures are rounded, and some are wrong; the sources page lists those.
"""

import numpy as np
import pytest

import abnotes as ab

HANGZHOU = [24, 25, 23, 26, 27, 25, 25, 28, 30, 31, 29]
ZHENGZHOU = [23, 25, 26, 27, 23, 24, 22, 23, 25, 29, 30]  # reconstructed to match the printed p
BEFORE = np.fromstring(
    "6.2 5.3 8.7 7.4 5.2 6.9 8.3 4.4 7.8 6.5 5.9 5.3 5.4 7.5 7.4 4.3 8.5 6.9 6.4 4.7 8.7 6.4 9.2 "
    "6.3 4.7 6.5 5.4 7.1",
    sep=" ",
)
AFTER = np.fromstring(
    "8.2 5.5 4.7 7.4 6.2 6.3 4.3 6.4 7.5 8.5 5.4 6.3 5.6 5.5 7.4 4.7 8.2 4.9 5.4 4.6 8.3 6.6 9.2 "
    "6.3",
    sep=" ",
)
OLD = [0.85, 0.88, 0.75, 0.92, 0.86, 0.77, 0.83, 0.93]
NEW = [0.90, 0.87, 0.81, 0.90, 0.93, 0.83, 0.91, 0.91]
SPEND_A, SPEND_B = (np.repeat([0, 2, 100], n) for n in ([9000, 990, 10], [9200, 750, 50]))
FERTILISER = {"A": [6, 8, 4, 5, 3, 4], "B": [8, 12, 9, 11, 6, 8], "C": [13, 9, 11, 8, 7, 12]}
S, C = ab.Summary, ab.Counts
UP, Z = {"alternative": "greater"}, {"method": "asymptotic"}

# name: (result, statistic, p-value)
EXAMPLES = {
    "branches, pooled": (ab.t_test(HANGZHOU, ZHENGZHOU, equal_var=True), 1.316972796, 0.2027389079),
    "branches, Welch": (ab.t_test(HANGZHOU, ZHENGZHOU), 1.316972796, 0.202739879),
    "branches, paired": (ab.t_test(HANGZHOU, ZHENGZHOU, paired=True), 1.840174825, 0.09557125176),
    "exam as t": (ab.t_test(S(20, 79.2, 17), null=73, **UP), 1.631014289, 0.05967621402),
    "exam as z": (ab.z_test(S(20, 79.2, 17), null=73, sigma=17, **UP), 1.631014289, 0.0514436522),
    "table look-up": (ab.t_test(S(10, 2.5, 10**0.5)), 2.5, 0.03386182768),
    "scores against 6": (ab.t_test(BEFORE, null=6), 2.076129747, 0.0475294926),
    "scores before and after": (ab.t_test(AFTER, BEFORE), -0.397115715, 0.6930200005),
    "reasoning": (
        ab.t_test(S(10, 79.5, 9.124), S(10, 72, 9.94), equal_var=True),
        1.757780967,
        0.09577784376,
    ),
    "pulse": (ab.t_test(S(100, 74.2, 6.5), null=72), 3.384615385, 0.001022819821),
    "play time": (ab.z_test(S(50_000, 10.5, 6), null=10, **UP), 18.63389981, 8.531332512e-78),
    "trace element": (
        ab.z_test(S(50, 33, 0), S(75, 28, 0), sigma=(9.5, 14.1)),
        2.368684181,
        0.01785148959,
    ),
    "cholesterol": (
        ab.t_test(S(142, 223.6, 45.8), S(506, 180.6, 34.2)),
        10.40346642,
        2.693877573e-20,
    ),
    "game module": (ab.z_test(S(50_000, 10.6, 8), S(50_000, 10.5, 6)), 2.236067977, 0.02534731868),
    "share, exact": (ab.proportion_test(C(13, 73), null=0.15, **UP), 0.6719505885, 0.2959286432),
    "clicks, z": (ab.proportion_test(C(5100, 10_000), **UP, **Z), 2, 0.02275013195),
    "clicks, exact": (ab.proportion_test(C(5100, 10_000), **UP), 2, 0.02329276385),
    "fewer clicks": (ab.proportion_test(C(510, 1000), **UP, **Z), 0.632455532, 0.2635446284),
    "poll": (ab.proportion_test(C(91, 185), C(114, 247)), 0.6251642494, 0.5318632631),
    "recommenders": (
        ab.proportion_test(C(5000, 10_000), C(5100, 10_500)),
        2.04501352,
        0.04085352524,
    ),
    "their split": (ab.sample_ratio([10_000, 10_500]), 12.19512195, 0.0004791464346),
    "districts": (
        ab.chi2_test([[90, 60, 104, 95], [30, 50, 51, 20], [30, 40, 45, 35]]),
        24.57120286,
        0.0004098425861,
    ),
    "two by two": (ab.chi2_test([[52, 19], [39, 3]]), 6.477664689, 0.01092384156),
    "fertiliser": (ab.anova(FERTILISER, equal_var=True), 9.264705882, 0.002398777329),
    "models, exact": (ab.wilcoxon(NEW, OLD), 30, 0.09375),
    "models, z": (ab.wilcoxon(NEW, OLD, **Z), 30, 0.09209091593),
    "models, paired t": (ab.t_test(NEW, OLD, paired=True), 2.233443484, 0.0606618666),
    "models, signs": (ab.sign_test(NEW, OLD), 5, 0.7265625),
    "six against six": (ab.mann_whitney(range(6, 12), range(6)), 36, 0.002164502165),
    "ten wins": (ab.wilcoxon(range(1, 11)), 55, 0.001953125),
    "spend, U": (ab.mann_whitney(SPEND_B, SPEND_A), 0.49021e8, 1.317669217e-06),
    "spend, Welch": (ab.t_test(SPEND_B, SPEND_A), 4.53709541, 5.750987966e-06),
}


@pytest.mark.parametrize(("result", "statistic", "pvalue"), EXAMPLES.values(), ids=EXAMPLES)
def test_the_statistic_and_the_p_value(result, statistic, pvalue):
    assert [result.statistic, result.pvalue] == pytest.approx([statistic, pvalue], rel=1e-9, abs=0)


def test_the_fertiliser_table_and_tukeys_pairs():
    result = EXAMPLES["fertiliser"][0]
    assert [result.ss_between, result.ss_within, *result.df] == pytest.approx([84, 68, 2, 15])
    assert [pair.pvalue for pair in result.comparisons.values()] == pytest.approx(
        [0.01391328727, 0.002732121967, 0.7006599385], rel=1e-8
    )


def test_the_intervals():
    assert EXAMPLES["scores against 6"][0].ci == pytest.approx((6.006395455, 7.086461688))
    assert EXAMPLES["scores before and after"][0].ci == pytest.approx((-0.9380772117, 0.6285534022))
    assert EXAMPLES["game module"][0].ci == pytest.approx((0.01234774594, 0.1876522541))
