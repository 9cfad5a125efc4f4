"""What every test on raw observations has in common: input types, options and symmetries."""

import dataclasses
import pickle
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abnotes as ab

INDEPENDENT = {
    "welch": ab.t_test,
    "pooled": partial(ab.t_test, equal_var=True),
    "z": ab.z_test,
    "u": ab.mann_whitney,
    "brunner_munzel": ab.brunner_munzel,
}
PAIRED = {"paired": partial(ab.t_test, paired=True), "sign": ab.sign_test, "wilcoxon": ab.wilcoxon}
SMOOTH = INDEPENDENT | PAIRED
INDEPENDENT |= {"quantile": ab.quantile_test}  # its posterior can put mass on the null itself
TESTS = INDEPENDENT | PAIRED
B = [12, 200, 7, 31, 90, 15, 64, 3, 41, 77, 58, 22]
A = [20, 110, 9, 11, 95, 2, 30, 8, 25, 13, 36, 5]


def each(tests):
    return pytest.mark.parametrize("test", tests.values(), ids=tests)


def numbers(result):
    return [result.pvalue, result.effect, *result.ci, result.posterior.prob_greater]


CONTAINERS = {
    "tuple": tuple,
    "uint8": partial(np.array, dtype=np.uint8),
    "int32": partial(np.array, dtype=np.int32),
    "float32": partial(np.array, dtype=np.float32),
    "float16": partial(np.array, dtype=np.float16),
    "decimal": lambda values: [Decimal(v) for v in values],
    "nullable": partial(pd.Series, dtype="UInt8"),
    "arrow-backed": partial(pd.Series, dtype="int64[pyarrow]"),
    "polars": partial(pl.Series, dtype=pl.UInt8),
    "polars decimal": lambda values: pl.Series([Decimal(v) for v in values]),
    "arrow": pa.array,
    "masked": np.ma.array,
}
WITH_GAPS = {
    "nan": lambda values: np.array(values, dtype=float),
    "none": list,
    "nullable": partial(pd.Series, dtype="Int64"),
    "object NA": lambda values: [pd.NA if v is None else v for v in values],
    "polars": pl.Series,
    "arrow": pa.array,
    "masked": lambda values: np.ma.masked_equal([-1 if v is None else v for v in values], -1),
}


@each(TESTS)
@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_any_container_and_dtype_gives_the_result_on_floats(test, wrap):
    expected = test(np.array(B, dtype=float), np.array(A, dtype=float))
    assert numbers(test(wrap(B), wrap(A))) == pytest.approx(numbers(expected), rel=1e-12)


@each(TESTS | {"proportion": ab.proportion_test})
def test_booleans_count_as_zero_and_one(test):
    left, right = np.array(B) > 20, np.array(A) > 15
    assert numbers(test(left, right)) == pytest.approx(numbers(test(left * 1.0, right * 1.0)))


@each(TESTS)
@pytest.mark.parametrize("wrap", WITH_GAPS.values(), ids=WITH_GAPS)
def test_missing_values_are_counted_in_the_error(test, wrap):
    with pytest.raises(ValueError, match=r"control has 2 missing values.*nan_policy='omit'"):
        test(B, wrap([None, None, *A[2:]]))


@each(INDEPENDENT)
@pytest.mark.parametrize("wrap", WITH_GAPS.values(), ids=WITH_GAPS)
def test_omitted_values_are_dropped_and_reported(test, wrap):
    result = test(wrap([None, *B]), A, nan_policy="omit")
    assert numbers(result) == pytest.approx(numbers(test(B, A)))
    assert result.sizes == (len(B), len(A))
    assert "Omitted 1 missing value from treatment" in str(result)


@each(PAIRED)
def test_a_missing_value_takes_its_partner_with_it(test):
    result = test([None, 1, *B], [1, None, *A], nan_policy="omit")
    assert numbers(result) == pytest.approx(numbers(test(B, A)))
    assert "Omitted 2 incomplete pairs" in str(result)


@each(TESTS)
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"treatment": [np.inf, *B[1:]]}, ValueError, "treatment has 1 infinite value"),
        ({"control": [*A[1:], "7"]}, TypeError, "control holds '7' at position 11"),
        ({"control": pl.Series(map(str, A))}, TypeError, "control holds '20' at position 0"),
        ({"control": np.ones((6, 2))}, ValueError, r"control has shape \(6, 2\)"),
        ({"control": 3.5}, TypeError, "control=3.5 must be the observations"),
        ({"control": set(A)}, TypeError, "control=.* must be the observations"),
        ({"control": np.array(A, dtype="m8[s]")}, TypeError, "control holds timedelta64"),
        ({"control": []}, ValueError, "control has 0"),
        ({"alternative": "bigger"}, ValueError, "alternative='bigger' must be one of 'two-sided'"),
        ({"confidence_level": 95}, ValueError, "confidence_level=95 .* pass 0.95"),
        ({"confidence_level": np.nan}, ValueError, "confidence_level=nan"),
        ({"nan_policy": "propagate"}, ValueError, "nan_policy='propagate' must be one of"),
        ({"prior": (0, 1)}, TypeError, r"prior=\(0, 1\) must be .*Normal"),
    ],
)
def test_bad_input_names_the_argument_and_its_value(test, change, error, message):
    with pytest.raises(error, match=message):
        test(**{"treatment": B, "control": A} | change)


@each(INDEPENDENT)
def test_a_group_of_one_is_named(test):
    with pytest.raises(ValueError, match="control has 1 observation;"):
        test(B, [4.0])


@each(PAIRED)
def test_pairs_must_line_up(test):
    with pytest.raises(ValueError, match="treatment has 12 values and control has 11"):
        test(B, A[1:])
    with pytest.raises(ValueError, match="share index labels"):
        test(pd.Series(B), pd.Series(A).sort_values())


def draw(seed, size):
    rng = np.random.default_rng(seed)
    return rng.gamma(4, 1.1, size).round(1), rng.gamma(4, 1, size).round(1)


samples = st.builds(draw, st.integers(0, 10_000), st.integers(12, 60))


@each(SMOOTH)
@given(samples)
def test_swapping_the_arms_mirrors_the_result(test, arms):
    forward, back = test(*arms, alternative="greater"), test(*arms[::-1], alternative="less")
    centre = 2 * forward.null
    assert back.pvalue == pytest.approx(forward.pvalue, rel=1e-9)
    assert back.effect == pytest.approx(centre - forward.effect, abs=1e-12)
    assert back.ci[1] == pytest.approx(centre - forward.ci[0], abs=1e-9)
    assert back.posterior.prob_greater == pytest.approx(
        1 - forward.posterior.prob_greater, abs=1e-8
    )
    assert back.posterior.loss_if_control == pytest.approx(
        forward.posterior.loss_if_treatment, abs=1e-8
    )


@each(TESTS)
@given(samples, st.sampled_from([1e-200, 1e-9, 0.01, 60, 1e12, 1e200]))
def test_units_do_not_matter(test, arms, unit):
    original, scaled = test(*arms), test(arms[0] * unit, arms[1] * unit)
    assert scaled.pvalue == pytest.approx(original.pvalue, rel=1e-9)
    assert scaled.posterior.prob_greater == pytest.approx(original.posterior.prob_greater, abs=1e-8)
    assert (scaled.lift_ci or ()) == pytest.approx(original.lift_ci or (), rel=1e-8)


@each(TESTS)
def test_an_offset_of_a_billion_changes_nothing(test):
    arms = np.random.default_rng(1).normal([[0.3], [0]], size=(2, 80))
    assert numbers(test(*(arms + 1e9))) == pytest.approx(numbers(test(*arms)), abs=1e-4)


@each(TESTS)
def test_results_are_frozen_values_that_ignore_later_changes_to_the_data(test):
    left = np.array(B, dtype=float)
    result = test(left, A)
    assert left.tolist() == B
    left[:] = 0
    assert numbers(pickle.loads(pickle.dumps(result))) == numbers(test(B, A))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0


@pytest.mark.parametrize("test", [ab.mann_whitney, ab.brunner_munzel, ab.quantile_test])
def test_one_float32_arm_still_ties_with_the_other_and_says_so(test):
    values = np.arange(1, 21) / 10
    result = test(values.astype(np.float32), values)
    assert result.effect == result.null  # the samples are the same
    assert "float32" in str(result)


def test_columns_that_lost_different_rows_are_not_paired_by_position():
    before, after = pd.Series([1, None, 4, 8, 9]), pd.Series([2, 3, 6, None, 13])
    with pytest.raises(ValueError, match="share index labels but have different indexes"):
        ab.t_test(after.dropna(), before.dropna(), paired=True)
    apart = pd.Series([2, 6, 13], index=[5, 6, 7])  # as from the two halves of one long table
    assert ab.t_test(apart, pd.Series([1, 4, 9]), paired=True).effect == pytest.approx(7 / 3)


TOTALS = {"A": ab.Counts(200, 2000), "B": ab.Counts(205, 2000)}
FRAME = pl.DataFrame({"variant": [0, 0, 1, 1], "y": [1, 2, 4, 3]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ab.analyze(TOTALS, control="A", confidence_level=0.05), "pass 0.95"),
        (lambda: ab.monitor(*TOTALS.values(), planned_n=99, confidence_level=0.05), "pass 0.95"),
        (lambda: ab.sample_size(baseline=0.1, lift=0.1, confidence_level=0.05), "pass 0.95"),
        (lambda: ab.Anytime(0.05), "pass 0.95"),
        (lambda: ab.analyze(FRAME, control=0, group=FRAME["variant"]), "group must be the name"),
        (lambda: ab.analyze(FRAME, control=0, unit=pl.col("y")), "unit must be the name"),
        (lambda: ab.chi2_test(pd.DataFrame({"sum": [8, 9], "count": [20, 20]})), "'count' is not"),
        (lambda: ab.chi2_test(FRAME), "'variant' is not an outcome"),
        (lambda: ab.linear_model([1, 2, 4, 9], FRAME.lazy()), "collect it"),
        (lambda: ab.Beta(5, 5).update(30, -2), "failures=-2 cannot be negative"),
        (lambda: ab.Normal(0, 1).update(1, -1), "standard_error=-1.0 must be above 0"),
        (lambda: ab.Normal(0, 1).update([1, 2], 1), "for a batch a NumPy array"),
        (lambda: ab.plot.density(ab.t_test([1, 2, 4])), "such as result.posterior"),
        (lambda: ab.simulate("t", difference=0, looks=99, rule=ab.Anytime()), r"pass \[99\]"),
    ],
)
def test_an_ordinary_slip_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
