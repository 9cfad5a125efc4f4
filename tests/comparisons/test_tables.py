"""The χ² test, against SciPy, statsmodels and exact enumeration."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import Table

import abnotes as ab

TABLE = np.array([[90, 60, 104, 95], [30, 50, 51, 20], [30, 40, 45, 35]])
SPARSE = np.array([[4, 1, 0], [1, 3, 5]])


def test_the_test_and_its_follow_ups_match_scipy_and_statsmodels():
    result, expected = ab.chi2_test(TABLE), stats.chi2_contingency(TABLE)
    assert [result.statistic, result.pvalue, result.df] == pytest.approx(expected[:3], rel=1e-9)
    assert result.cramers_v == pytest.approx(stats.contingency.association(TABLE))
    np.testing.assert_allclose(result.expected, expected.expected_freq)
    np.testing.assert_allclose(result.residuals, Table(TABLE).standardized_resids)


def test_the_driving_cells_carry_a_dataframes_labels():
    frame = pd.DataFrame(TABLE, index=["free", "plus", "pro"], columns=list("NESW"))
    residuals = Table(frame).standardized_resids.stack()
    strong = residuals[residuals.abs() > stats.norm.isf(0.025 / 12)].abs().sort_values()
    assert [cell[:2] for cell in ab.chi2_test(frame).drivers] == list(strong.index[::-1])


@pytest.mark.parametrize(
    "arms", [((52, 71), (39, 42)), ((3, 9), (8, 10)), ((500, 9000), (30, 900))]
)
def test_two_by_two_agrees_with_the_proportion_test(arms):
    first, second = (ab.Counts(*arm) for arm in arms)
    expected = ab.proportion_test(first, second)
    result = ab.chi2_test({"B": first, "A": second})
    assert [result.pvalue, result.statistic] == pytest.approx(
        [expected.pvalue, expected.statistic**2]
    )


def test_small_counts_switch_to_monte_carlo_and_match_enumeration():
    result, columns = ab.chi2_test(SPARSE), SPARSE.sum(axis=0)
    tops = np.array([top for top in product(*map(range, columns + 1)) if sum(top) == 5])
    statistics = [stats.chi2_contingency([top, columns - top]).statistic for top in tops]
    chances = stats.multivariate_hypergeom.pmf(tops, columns, 5)
    exact = chances[np.array(statistics) >= result.statistic - 1e-9].sum()
    assert result.pvalue == pytest.approx(exact, abs=4 * np.sqrt(exact / 20_000))
    assert "Monte Carlo" in result.method
    assert "expected count is under 5" in result.notes[0]


def test_the_monte_carlo_p_value_ignores_the_tables_order():
    assert ab.chi2_test(SPARSE).pvalue == ab.chi2_test(SPARSE[::-1, ::-1].T).pvalue


def test_small_integer_types_do_not_overflow():
    assert ab.chi2_test(TABLE.astype(np.uint8)).pvalue == ab.chi2_test(TABLE).pvalue


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([10, 20], "must be 2-dimensional"),
        ([[10, 20]], "at least 2 rows and 2 columns"),
        ([[1, 2], [3]], "rows of different lengths"),
        ([[0.1, 0.9], [0.2, 0.8]], "table=0.1 must be a whole number"),
        ([[1, -2], [3, 4]], "table=-2 must be at least 0"),
        ([[1, None], [3, 4]], "1 missing cell"),
        ([[1, 0], [3, 0]], "column 1 is all zeros"),
        ([[1, 2, 3], [4, 5, 9], [5, 7, 12]], "hold totals"),
        (pd.DataFrame([[1, 2], [4, 5], [5, 7]], index=["A", "B", "Total"]), "'Total' holds totals"),
        (pd.DataFrame({"n": [3, 5], "y": [7, 5], "Grand Total": [10, 10]}), "holds totals"),
        ([[2e9, 2e9, 1], [2e9, 2e9, 2]], "8,000,000,003 units in 6 cells, too many"),
        (np.ones((200, 200)), "40,000 cells, too many to simulate"),
    ],
)
def test_a_bad_table_is_explained(table, message):
    with pytest.raises(ValueError, match=message):
        ab.chi2_test(table)
