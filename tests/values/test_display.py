"""The printed form of results."""

import pytest

import abnotes as ab


def test_small_differences_keep_their_digits():
    text = str(ab.proportion_test(ab.Counts(530_000, 10**7), ab.Counts(500_000, 10**7)))
    assert "0.0030000 (95% confidence interval 0.0028063 to 0.0031937)" in text


def test_a_large_offset_does_not_hide_the_difference():
    text = str(ab.t_test(ab.Summary(100, 1e9 + 0.5, 1), ab.Summary(100, 1e9, 1)))
    assert "mean 1,000,000,000.500" in text


def test_nothing_is_shown_as_certain():
    text = str(ab.z_test(ab.Summary(10_000, 1, 1)))
    assert "p-value    < 1e-300" in text
    assert "P(effect > 0) > 0.9999" in text


def test_a_p_value_is_not_rounded_onto_the_threshold():
    assert "0.05001" in str(ab.t_test(ab.Summary(28, 6.54, 1.3927), null=6))


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_extreme_units_stay_readable(unit):
    lines = str(ab.t_test([3 * unit, 5 * unit, 10 * unit], null=unit)).splitlines()
    assert f"{6 * unit:.3g} (95%" in lines[3]


def test_names_stay_text_in_a_notebook():
    html = ab.linear_model([1, 3, 4, 8], {"<b>$x$": [0, 1, 2, 3]})._repr_html_()
    assert "&lt;b&gt;<span>$</span>x<span>$</span>" in html


def test_a_tie_is_not_shown_as_a_loss():
    ratings = [1, 2, 3, 3, 3, 4] * 200
    text = str(ab.quantile_test(ratings, ratings, alternative="less"))
    assert "P(effect < 0) < 0.0001, P(effect = 0) > 0.9999" in text


def test_a_posterior_prints_its_interval_and_both_losses():
    # A standard normal: ±1.96, and E[max(Z, 0)] = 1/√(2π).
    text = str(ab.z_test([0], sigma=1).posterior)
    assert "95% credible interval -1.960 to 1.960" in text
    assert "0.399 with the treatment, 0.399 with the control" in text


def test_a_linear_posterior_prints_each_parameter():
    fit = ab.linear_model([4, 6, 5, 9, 7, 8], {"treated": [0, 0, 0, 1, 1, 1]})
    rows = [line.split() for line in str(fit.posterior).splitlines()[-4:]]
    assert [row[0] for row in rows] == ["intercept", "treated", "σ", "η²"]
    assert rows[1][1:] == ["3.00", "0.73", "to", "5.27"]  # 3 ± t(4) × √(2/3)
