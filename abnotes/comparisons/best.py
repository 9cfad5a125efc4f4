"""Which arm is best: the posterior probability for each, and the expected loss of choosing it.

With Fᵢ the posterior cdf of arm i and Gᵢ the product of the others', P(i is best) is ∫ Gᵢ dFᵢ,
and its expected loss is ∫ Fᵢ (1 − Gᵢ) dx. Both are integrated on one grid of panels, each short
enough for every arm's cdf to be a polynomial on it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from abnotes import _checks, _columns, _text
from abnotes._checks import NanPolicy
from abnotes._numeric import Array
from abnotes._text import Notes
from abnotes.comparisons.anova import reduce_groups, require_own_variances, skew_matters
from abnotes.comparisons.means import FLAT_PRIOR, t_test
from abnotes.comparisons.proportions import JEFFREYS, prior_name, require_separable
from abnotes.values.distributions import Beta, beta_tail
from abnotes.values.samples import Counts, Sample, Summary, as_summary, to_counts, to_summary

__all__ = ["BestResult", "prob_best"]

# Where each arm wants the panels to break, in its own scale: evenly, then ever further apart.
_OUTWARDS = np.concatenate((np.arange(1, 7), 6 * 1.25 ** np.arange(1, 90)))
_KNOTS = np.concatenate((-_OUTWARDS[::-1], [0], _OUTWARDS))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BestResult(_text.Printable, Mapping[Any, float]):
    """The result of ``prob_best``: a mapping from each arm to the probability that it is best.

    Attributes
    ----------
    expected_loss
        For each arm, how far it is expected to fall short of the best, in the metric's units.
    groups
        Each arm's ``Counts`` or ``Summary``.
    higher_is_better, prior, notes
        The direction, the prior in words, and how many values were omitted.

    Examples
    --------
    >>> result = ab.prob_best({"A": ab.Counts(0, 2), "B": ab.Counts(24, 80)})
    >>> round(result["A"], 8), result.best
    (0.20531171, 'B')
    """

    _chances: Mapping[Any, float]
    expected_loss: Mapping[Any, float]
    groups: Mapping[Any, Counts | Summary]
    higher_is_better: bool
    prior: str
    notes: Notes

    def __getitem__(self, name: Any) -> float:
        return float(_checks.entry(self._chances, name, "an arm"))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    @property
    def best(self) -> Any:
        """The arm to choose, which has the least expected loss. It is usually the likeliest."""
        return min(self, key=lambda name: (self.expected_loss[name], -self[name]))

    def _display(self) -> _text.Display:
        kind = "rate" if isinstance(self.groups[self.best], Counts) else "mean"
        end = "highest" if self.higher_is_better else "lowest"
        rows = [("question", f"Which arm has the {end} {kind}?"), ("prior", self.prior)]
        return "Probability of being best", rows + _text.notes(self.notes)

    def _grid(self) -> list[list[str]]:
        arms = [as_summary(arm) for arm in self.groups.values()]
        precision = min((arm.standard_error for arm in arms if arm.sd), default=0)
        values = _text.to_precision(*(arm.mean for arm in arms), precision=precision)
        losses = _text.to_precision(*self.expected_loss.values(), precision=precision)
        return [["", "n", "observed", "P(best)", "expected loss"]] + [
            [str(name), f"{arm.n:,}", value, _text.probability(self[name], equals=""), loss]
            for name, arm, value, loss in zip(self, arms, values, losses, strict=True)
        ]


def prob_best(
    groups: Mapping[Any, Sample],
    *,
    higher_is_better: bool = True,
    nan_policy: NanPolicy = "raise",
    prior: Beta | None = None,
) -> BestResult:
    """The posterior probability that each arm is the best, and the expected loss of choosing it.

    The numbers come from quadrature, and the probabilities are right to 1e-8.

    Parameters
    ----------
    groups
        A mapping from each arm's name to its sample. If all are ``Counts``, or outcomes of 0
        and 1, they are compared as rates. Otherwise they are compared as means, each with a
        variance of its own. Where they are skewed, two arms get the posterior of ``t_test``, and
        with more, no arm's variance is taken to be below the one that the contenders pool to.
    higher_is_better
        False if the best arm is the lowest, as with latency or churn.
    nan_policy
        As in ``t_test``.
    prior
        For rates, ``Beta(a, b)`` on each. The defaults are those of ``proportion_test`` and
        ``t_test``.

    Examples
    --------
    >>> orders = {"A": 200, "B": 210, "C": 235}
    >>> arms = {arm: ab.Counts(k, 2000) for arm, k in orders.items()}
    >>> ab.prob_best(arms)
    Probability of being best
      question  Which arm has the highest rate?
      prior     Jeffreys's on each rate
    <BLANKLINE>
             n  observed  P(best)  expected loss
      A  2,000   0.10000   0.0281        0.01809
      B  2,000   0.10500   0.0983        0.01309
      C  2,000   0.11750   0.8736        0.00060
    """
    _checks.flag("higher_is_better", higher_is_better)
    _checks.nan_policy(nan_policy)
    samples = {
        name: sample
        if isinstance(sample, Counts | Summary)
        else _columns.to_array(sample, f"groups[{name!r}]")
        for name, sample in _columns.as_mapping("groups", groups, least=2).items()
    }
    rates = all(map(_is_binary, samples.values()))
    if prior is not None and not (rates and isinstance(prior, Beta)):
        raise TypeError(
            f"prior={_checks.show(prior)} must be Beta(a, b), and applies to rates only."
        )

    if rates:
        arms, notes = reduce_groups(to_counts, samples, nan_policy)
        named = f"{prior_name(prior)} on each rate"
        betas = [(prior or JEFFREYS).update(arm.successes, arm.failures) for arm in arms.values()]
        chances, losses = _rates(betas, higher_is_better)
    else:
        if any(isinstance(sample, Counts) for sample in samples.values()):
            raise TypeError("groups mixes Counts with amounts; give every arm the same metric.")
        arms, notes = reduce_groups(to_summary, samples, nan_policy)
        require_own_variances(arms)
        summaries, named = list(arms.values()), FLAT_PRIOR
        skewed = skew_matters(summaries)
        chances, losses = (_skewed_means if skewed else _means)(summaries, higher_is_better)
        if skewed:
            named = "flat on means"
            notes += ("The data are skewed, so an arm's own variance is not trusted alone.",)
    return BestResult(
        _chances=dict(zip(arms, chances.clip(0, 1).tolist(), strict=True)),
        expected_loss=dict(zip(arms, np.maximum(losses, 0).tolist(), strict=True)),
        groups=arms,
        higher_is_better=higher_is_better,
        prior=named,
        notes=notes,
    )


def _skewed_means(arms: list[Summary], higher: bool) -> tuple[Array, Array]:
    """For skewed arms, in which a mean that is too low comes with a variance that is too low."""
    if len(arms) == 2:
        gap = t_test(*arms).posterior.distribution  # type: ignore[union-attr]
        both = np.array([[gap.sf(0), gap.cdf(0)], [gap.shortfall(0), gap.excess(0)]])
        return tuple(both if higher else both[:, ::-1])
    n, sd = np.array([(arm.n, arm.sd) for arm in arms]).T

    def with_floor(pool: Array) -> tuple[Array, Array]:
        pooled = np.hypot.reduce(sd[pool] * np.sqrt((n[pool] - 1) / (n[pool] - 1).sum()))
        return _means([replace(arm, sd=max(arm.sd, pooled)) for arm in arms], higher)

    # An arm that is out of the running says nothing about the spread of those that are in it.
    chances, losses = with_floor(np.full(len(arms), True))
    running = chances > 0.001 / len(arms)
    return (chances, losses) if running.all() else with_floor(running)


def _is_binary(sample: Array | Counts | Summary) -> bool:
    if isinstance(sample, Counts | Summary):
        return isinstance(sample, Counts)
    return bool(((sample == 0) | (sample == 1) | np.isnan(sample)).all())


def _rates(betas: list[Beta], higher: bool) -> tuple[Array, Array]:
    parameters = [beta.a for beta in betas], [beta.b for beta in betas]
    require_separable(*(sum(sorted(values)[:2]) for values in parameters))
    a, b = np.array(parameters)[..., None]
    if sum(beta.mean for beta in betas) > len(betas) / 2:
        # Floats are dense near 0, so work with the rates of failure.
        a, b, higher = b, a, not higher
    width = np.sqrt(1 / a + 1 / b)
    shifts = (np.minimum(width, 1) * _KNOTS).clip(-6.3 * width - 25 / a, 6.3 * width + 25 / b)
    z = _nodes((np.log(a / b) + shifts).clip(-700, 700))
    x, a, b = special.expit(z), a[..., None], b[..., None]
    cdf = beta_tail(a, b, x)
    if z[-1, -1] > 15:  # x has rounded towards 1, where a prior with a pole has real mass
        cdf = np.where(z > 0, beta_tail(b, a, special.expit(-z), 1), cdf)
    return _integrate(cdf, x, higher)


def _means(arms: list[Summary], higher: bool) -> tuple[Array, Array]:
    df, means, errors = np.array([(arm.n - 1, arm.mean, arm.standard_error) for arm in arms]).T
    df, errors, gaps = df[:, None], errors[:, None], (means - means[errors.argmin()])[:, None]
    reach = 1 + np.sqrt(df * np.expm1(40 / np.maximum(df - 1, 1)))
    x = _nodes(gaps + errors * np.clip(_KNOTS, -reach, reach))
    cdf = special.stdtr(df[..., None], (x - gaps[..., None]) / errors[..., None])
    chances, losses = _integrate(cdf, x, higher)
    return chances, losses if df.min() > 1 else np.full(len(means), math.inf)


def _nodes(knots: Array) -> Array:
    """The nodes of panels that each span at most two gaps between any one arm's knots (a row)."""
    order = knots[:, :-1].argsort(axis=None)
    ahead = knots[:, :-1].ravel()[order]
    # Once a panel passes a knot, it must end by that arm's next one.
    ends = np.minimum.accumulate(knots[:, 1:].ravel()[order][::-1])[::-1]
    edges = [ahead[0]]
    while (i := ahead.searchsorted(edges[-1], side="right")) < ahead.size:
        edges.append(ends[i])
    cuts = np.array(edges)[:, None]
    return cuts[:-1] + (cuts[1:] - cuts[:-1]) * _panel_rule()[0]  # type: ignore[no-any-return]


@cache
def _panel_rule(order: int = 17) -> tuple[Array, Array]:
    """Gauss nodes on (0, 1), and the matrix that turns F at those nodes into the weights of dF."""
    nodes, weights = legendre.leggauss(order)
    slopes = legendre.legval(nodes, legendre.legder(np.eye(order)))
    to_weights = np.linalg.solve(legendre.legvander(nodes, order - 1).T, slopes) * weights
    return (nodes + 1) / 2, to_weights


def _integrate(cdf: Array, x: Array, higher: bool) -> tuple[Array, Array]:
    """P(best) and expected loss, from each arm's cdf at the nodes ``x``."""
    to_weights = _panel_rule()[1]
    mass, length = ((f - f[..., :1]) @ to_weights for f in (cdf, x))
    beaten = cdf if higher else 1 - cdf
    others = np.ones_like(beaten)
    others[1:] = np.cumprod(beaten[:-1], axis=0)
    others[:-1] *= np.cumprod(beaten[:0:-1], axis=0)[::-1]
    return (others * mass).sum(axis=(1, 2)), (beaten * (1 - others) * length).sum(axis=(1, 2))
