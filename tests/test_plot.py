"""nbval cannot see figures, so these tests measure what is drawn."""

import numpy as np
import pytest
from scipy import stats

import abnotes as ab

rng = np.random.default_rng(2)
B, A = rng.normal(0.3, 1, 60), rng.normal(0, 1, 60)
TESTS = {
    "welch": lambda **k: ab.t_test(B, A, **k),
    "tiny welch": lambda **k: ab.t_test(B[:3], A[:3], **k),
    "control leads": lambda **k: ab.t_test(A, B, **k),
    "one sample": lambda **k: ab.z_test(B, null=0.2, **k),
    "rates": lambda **k: ab.proportion_test(ab.Counts(30, 200), ab.Counts(20, 210), **k),
    "u": lambda **k: ab.mann_whitney(B, A, **k),
}


def drawn_area(ax):
    """The shoelace formula on every filled outline, independently of ``shaded_area``."""
    outlines = (path.vertices.T for area in ax.collections for path in area.get_paths())
    return sum(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in outlines)


@pytest.mark.parametrize("test", TESTS.values(), ids=TESTS)
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_each_shaded_area_is_the_probability_it_stands_for(test, alternative):
    result = test(alternative=alternative)
    top, bottom = ab.plot.twins(result)
    below = result.posterior.cdf(result.null)
    twin = {"greater": below, "less": 1 - below, "two-sided": min(below, 1 - below)}[alternative]
    assert drawn_area(top) == pytest.approx(result.pvalue, rel=1e-3)
    assert drawn_area(bottom) == pytest.approx(twin, rel=1e-3)
    assert ab.plot.shaded_area(bottom) == pytest.approx(drawn_area(bottom))


def test_a_chi_squared_tail_is_shaded_under_the_chi_squared_density():
    ax = ab.plot.density(stats.chi2(1), span=(0.05, 6))
    ab.plot.shade(stats.chi2(1), low=1.9, ax=ax)
    assert drawn_area(ax) == pytest.approx(stats.chi2.sf(1.9, 1), rel=1e-3)
    assert ax.get_xlim() == (0.05, 6)


def test_areas_are_measured_by_colour():
    ax = ab.plot.shade(ab.Normal(0, 1), low=0, color=ab.plot.CLASSICAL)
    ab.plot.shade(ab.Normal(0, 1), high=-1, ax=ax, color=ab.plot.BAYES)
    assert ab.plot.shaded_area(ax, ab.plot.CLASSICAL) == pytest.approx(0.5, rel=1e-3)


def test_dollars_in_a_label_stay_text():
    ax = ab.plot.posterior(ab.t_test(B, A), unit=r"$\nonsense$")
    ax.figure.canvas.draw()
    assert r"\$\nonsense\$" in ax.get_xlabel()


def test_what_cannot_be_drawn_is_explained():
    with pytest.raises(ValueError, match="no area under"):
        ab.plot.pvalue(ab.proportion_test(ab.Counts(3, 10)))
    with pytest.raises(ValueError, match="do not overlap"):
        ab.plot.posterior(ab.mann_whitney([3, 4], [1, 2]))
