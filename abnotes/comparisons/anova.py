"""The analysis of variance: do several means differ, and which pairs?"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from abnotes import _checks, _columns, _tails, _text
from abnotes._checks import NanPolicy
from abnotes._numeric import Array, solve, take
from abnotes._text import Notes
from abnotes.comparisons import _skewed
from abnotes.comparisons.means import FLAT_PRIOR, fieller_lift, require_variance, t_test
from abnotes.values._quadrature import log_chi_rule
from abnotes.values.distributions import StudentT, normal_log_density
from abnotes.values.results import Posterior, Result
from abnotes.values.samples import Counts, Sample, Summary, stacked, to_summary

__all__ = ["AnovaResult", "anova"]

_PAIRS_SHOWN = 10
_SKEW_ADJUSTED = "Skew-adjusted analysis of variance"
_STEP = 0.2
_OFFSETS = np.arange(-8, 8, _STEP)


@dataclass(frozen=True, repr=False, kw_only=True)
class AnovaResult(_text.Printable):
    """The result of ``anova``. ``result[first, second]`` compares two of the groups.

    That comparison is a ``Result`` for first minus second. Its p-value and intervals hold for
    all pairs at once: Games–Howell's, or Tukey's with ``equal_var=True``. Its posterior is that
    of the pair alone.

    Attributes
    ----------
    method
        Which analysis of variance this is.
    statistic, df, pvalue
        F, its two degrees of freedom and the p-value.
    ss_between, ss_within
        The sums of squares of the classical table.
    eta_squared
        The share of the total sum of squares that lies between the groups.
    groups
        Each group's ``Summary``.
    equal_var, confidence_level
        As passed to ``anova``.
    notes
        Values omitted, or a switch of method.

    Examples
    --------
    >>> groups = {"A": [6, 8, 4, 5], "B": [8, 12, 9, 11], "C": [13, 9, 11, 8]}
    >>> result = ab.anova(groups)
    >>> result["B", "A"].effect, list(result.comparisons)
    (4.25, [('B', 'A'), ('C', 'A'), ('C', 'B')])
    """

    method: str
    statistic: float
    df: tuple[int, float]
    pvalue: float
    ss_between: float
    ss_within: float
    eta_squared: float
    groups: Mapping[Any, Summary]
    equal_var: bool | None
    confidence_level: float
    notes: Notes
    _gaps: Mapping[Any, float] = field(compare=False)  # the means, less one shared reference
    _pooled_sd: float = field(compare=False)
    _crowded: bool = field(compare=False)  # too many small groups for Satterthwaite's df

    @cached_property
    def comparisons(self) -> dict[tuple[Any, Any], Result]:
        """Every pair, with the later group first."""
        return {(b, a): self[b, a] for a, b in combinations(self.groups, 2)}

    def __getitem__(self, pair: tuple[Any, Any]) -> Result:
        if not (isinstance(pair, tuple) and len({*pair} & {*self.groups}) == len(pair) == 2):
            raise KeyError(f"{pair!r} must be two different groups among {list(self.groups)}.")
        first, second = (self.groups[name] for name in pair)
        effect, k = self._gaps[pair[0]] - self._gaps[pair[1]], len(self.groups)
        notes = (f"The p-value and intervals allow for all pairs of the {k} groups.",)
        if self.equal_var is None and _skewed.applies(first, second):
            level = _for_all_pairs(k, math.inf, self.confidence_level, lambda level, _: level)
            alone = t_test(first, second, confidence_level=level)
            return replace(
                alone,
                method=f"Skew-adjusted comparison of {pair[0]} with {pair[1]}",
                confidence_level=self.confidence_level,
                pvalue=studentized_range_sf(math.sqrt(2) * abs(alone.statistic), k, math.inf),
                notes=alone.notes + notes,
                score=None,
            )
        errors = self._error(pair[0]), self._error(pair[1])
        # The pair's own t-test supplies all that does not depend on the other groups.
        alone = t_test(
            Summary(first.n, effect, errors[0] * first.n**0.5),
            Summary(second.n, 0, errors[1] * second.n**0.5),
        )
        own_df = min(first.n, second.n) - 1 if self._crowded else alone.df
        curve = StudentT(self.df[1] if self.equal_var else own_df, effect, math.hypot(*errors))
        simultaneous = partial(_for_all_pairs, k, curve.df, self.confidence_level)
        control = StudentT(curve.df if self.equal_var else second.n - 1, second.mean, errors[1])
        pooled_posterior = partial(Posterior, curve, 0.0, FLAT_PRIOR)
        return replace(
            alone,
            method=f"{self._follow_up} comparison of {pair[0]} with {pair[1]}",
            confidence_level=self.confidence_level,
            df=curve.df,
            pvalue=studentized_range_sf(math.sqrt(2) * abs(alone.statistic), k, curve.df),
            treatment=first,
            control=second,
            notes=notes,
            score=None,
            _ci=partial(simultaneous, _tails.interval, effect, curve.scale, curve.df),
            _lift=partial(simultaneous, fieller_lift, curve, control, errors[0]),
            _posterior=pooled_posterior if self.equal_var else alone._posterior,
        )

    def _error(self, name: Any) -> float:
        group = self.groups[name]
        return float((self._pooled_sd if self.equal_var else group.sd) / group.n**0.5)

    @property
    def _follow_up(self) -> str:
        return "Tukey" if self.equal_var else "Games–Howell"

    def _display(self) -> _text.Display:
        k, n = len(self.groups), sum(group.n for group in self.groups.values())
        rows = [("question", f"Do the means of the {k} groups differ?")]
        table = [("between", self.ss_between, k - 1), ("within", self.ss_within, n - k)]
        for label, ss, df in table if self.equal_var else []:
            squares = f"sum of squares {_text.number(ss)}, mean square {_text.number(ss / df)}"
            rows.append((label, f"{squares}, df = {df:,}"))
        shown = f"; the {_PAIRS_SHOWN} clearest are shown" if math.comb(k, 2) > _PAIRS_SHOWN else ""
        skew = " or skew-adjusted" if self.method == _SKEW_ADJUSTED else ""
        f_test = _text.significance(self.pvalue, "F", self.statistic, *self.df)
        return self.method, [
            *rows,
            ("strength", f"η² = {_text.number(self.eta_squared, 3)}, with n = {n:,}"),
            ("p-value", _text.pvalue(self.pvalue) if self.method == _SKEW_ADJUSTED else f_test),
            ("pairs", f"{self._follow_up}{skew}, valid for all pairs at once{shown}"),
            *_text.notes(self.notes),
        ]

    def _grid(self) -> list[list[str]]:
        def strength(pair: tuple[Any, Any]) -> float:
            gap = self._gaps[pair[0]] - self._gaps[pair[1]]
            return abs(gap) / math.hypot(*map(self._error, pair))

        pairs = [(b, a) for a, b in combinations(self.groups, 2)]
        if len(pairs) > _PAIRS_SHOWN:
            pairs = sorted(pairs, key=strength, reverse=True)[:_PAIRS_SHOWN]
        grid = [["", "effect", f"{_text.level(self.confidence_level)} interval", "p-value"]]
        for first, second in pairs:
            result = self[first, second]
            effect, low, high = result._rounded(result.effect, *(result.ci or ()))
            pvalue = _text.pvalue(result.pvalue)
            grid.append([f"{first} − {second}", effect, f"{low} to {high}", pvalue])
        return grid


def _for_all_pairs(
    k: int, df: float, level: float, interval: Callable[..., Any], *data: Any
) -> Any:
    """One pair's interval, at the higher level that makes ``level`` hold for all pairs at once."""
    t = studentized_range_isf(1 - level, k, df) / math.sqrt(2)
    return interval(*data, 1 - _tails.pvalue(t, df, "two-sided"), "two-sided")


def anova(
    groups: Mapping[Any, Sample],
    *,
    equal_var: bool | None = None,
    confidence_level: float = 0.95,
    nan_policy: NanPolicy = "raise",
) -> AnovaResult:
    """Test whether two or more independent groups share one mean. Welch's test is the default.

    Welch's approximation fails in two cases, and the result says so when it is replaced. Skewed
    groups differ if the classical F agrees with Welch's, or if some pair does by ``t_test``'s rule.
    Many small groups (from 7 groups of 10, or 20 of 16) get Alexander and Govern's p-value, and
    their pairs more cautious degrees of freedom. ``statistic`` stays Welch's F.

    Parameters
    ----------
    groups
        A mapping from each group's name to its observations, ``Summary`` or ``Counts``.
    equal_var
        True assumes one variance for all groups, which gives the classical table. False makes
        no allowance for skew.
    confidence_level
        The probability that all the pairs' intervals hold together.
    nan_policy
        As in ``t_test``.

    Examples
    --------
    >>> groups = {"A": [6, 8, 4, 5], "B": [8, 12, 9, 11], "C": [13, 9, 11, 8]}
    >>> ab.anova(groups, equal_var=True)
    Classical analysis of variance
      question  Do the means of the 3 groups differ?
      between   sum of squares 51.17, mean square 25.58, df = 2
      within    sum of squares 33.5, mean square 3.722, df = 9
      strength  η² = 0.604, with n = 12
      p-value   0.0154 (F = 6.873, df = 2 and 9)
      pairs     Tukey, valid for all pairs at once
    <BLANKLINE>
             effect   95% interval  p-value
      B − A    4.25   0.44 to 8.06   0.0302
      C − A    4.50   0.69 to 8.31   0.0227
      C − B    0.25  -3.56 to 4.06    0.982
    """
    level = _checks.options("two-sided", confidence_level, nan_policy)
    if equal_var is not None:
        _checks.flag("equal_var", equal_var)
    samples = _columns.as_mapping("groups", groups, least=2)
    summaries, notes = reduce_groups(to_summary, samples, nan_policy)
    if not equal_var:
        require_own_variances(summaries)
    n, means, sd = np.array([(s.n, s.mean, s.sd) for s in summaries.values()]).T
    require_variance(sd.max(), "all the groups have")

    gaps = means - means[0]
    if abs(means[0]) > 1e4 * sd.max():  # the rounded means have lost digits that the values hold
        for i, sample in enumerate(samples.values()):
            if not isinstance(sample, Summary | Counts):
                values, _ = _columns.observations(sample, "groups", nan_policy)
                gaps[i] = np.subtract(values, means[0], dtype=float).mean()

    unit = float(sd.max())
    x, variances, k, total = gaps / unit, (sd / unit) ** 2, len(n), int(n.sum())
    between, within = float(n @ (x - n @ x / total) ** 2), float((n - 1) @ variances)
    classical_f = between / (k - 1) / (within / (total - k))
    statistic, df = classical_f, float(total - k)
    if not equal_var:
        weights = n / variances
        shares = weights / weights.sum()
        imbalance = float(((1 - shares) ** 2 / (n - 1)).sum()) / (k**2 - 1)
        statistic = float(weights @ (x - shares @ x) ** 2) / (k - 1) / (1 + 2 * (k - 2) * imbalance)
        df = 1 / (3 * imbalance)
    pvalue, crowded = float(special.fdtrc(k - 1, df, statistic)), False
    if not equal_var and k > 6 and k > 0.08 * (n.min() - 1) ** 2:
        # Each group's own t, as the z with the same tail, and the χ² of those.
        z = special.ndtri(special.stdtr(n - 1, -np.abs(x - shares @ x) * np.sqrt(weights)))
        pvalue, crowded = float(special.chdtrc(k - 1, z @ z)), True
        notes += (
            "With so many small groups Welch's p-value would be too small, so this one is "
            "Alexander and Govern's, and each pair takes the df of its smaller group.",
        )
    result = AnovaResult(
        method=("Classical" if equal_var else "Welch's") + " analysis of variance",
        statistic=statistic,
        df=(k - 1, df),
        pvalue=pvalue,
        ss_between=between * unit * unit,
        ss_within=within * unit * unit,
        eta_squared=between / (between + within),
        groups=summaries,
        equal_var=equal_var,
        confidence_level=level,
        notes=notes,
        _gaps=dict(zip(summaries, gaps.tolist(), strict=True)),
        _crowded=crowded,
        _pooled_sd=unit * math.sqrt(within / (total - k)),
    )
    skewed = equal_var is None and skew_matters(list(summaries.values()))
    return _allow_for_skew(result, classical_f) if skewed else result


def skew_matters(groups: list[Summary]) -> bool:
    """Whether the groups are too skewed, for their sizes, for each to supply its own variance."""
    if len(groups) == 2:
        return bool(_skewed.applies(*groups))
    if any(group.skewness is None for group in groups) or not any(map(_skewed.is_skewed, groups)):
        return False
    within = sum((replace(group, mean=0) for group in groups[1:]), replace(groups[0], mean=0))
    return bool(abs(within.skewness or 0) / min(g.n for g in groups) ** 0.5 > _skewed.NOTICEABLE)


def _allow_for_skew(welch: AnovaResult, classical_f: float) -> AnovaResult:
    """The groups differ if some pair does, or if Welch's F and the classical F both say so.

    The pairs find one group that stands out, and the F tests many small differences. Counting the
    F tests' p-value a quarter larger pays for that second chance.
    """
    names, k = list(welch.groups), len(welch.groups)
    groups, (later, earlier) = stacked([*welch.groups.values()]), np.tril_indices(k, -1)
    clearest = t_test(take(groups, later), take(groups, earlier)).pvalue.argmin()
    pvalue = welch[names[later[clearest]], names[earlier[clearest]]].pvalue
    if k > 2:
        classical = special.fdtrc(k - 1, groups.n.sum() - k, classical_f)
        pvalue = min(pvalue, 1.25 * max(welch.pvalue, float(classical)))
    note = (
        "The data are skewed, so Welch's F alone would mislead. A difference counts if the "
        "classical F agrees, or if some pair differs after allowing for skew."
    )
    return replace(welch, method=_SKEW_ADJUSTED, pvalue=pvalue, notes=(*welch.notes, note))


def reduce_groups(
    reduce: Callable[..., Any], groups: Mapping[Any, Any], nan_policy: NanPolicy
) -> tuple[dict[Any, Any], Notes]:
    """Each group's ``Summary`` or ``Counts`` by name, with notes on omitted values."""
    labelled = {f"groups[{name!r}]": sample for name, sample in groups.items()}
    reduced, notes = _columns.reduce_each(reduce, labelled, nan_policy)
    for label, sample in zip(labelled, reduced, strict=True):
        _columns.require_single(label, *vars(sample).values())
    return dict(zip(groups, reduced, strict=True)), notes


def require_own_variances(groups: Mapping[Any, Summary]) -> None:
    """Raise if a group has no variance, for a method in which each needs its own."""
    for name, group in groups.items():
        require_variance(group.sd, f"groups[{name!r}] has")


def studentized_range_sf(q: float, k: int, df: float) -> float:
    """P(range / s > q), where s estimates σ with ``df`` degrees of freedom.

    The range is the largest of k normal means minus the smallest. SciPy's version takes a fraction
    of a second for each quantile, and gets its upper tail as 1 − cdf, which rounds small p-values
    to zero. This one integrates the tail itself.
    """
    df = min(df, 1e12)  # a known σ, to the last digit that matters
    # A large q is most often the work of a small s, so that is where the nodes go.
    log_s, log_weights = log_chi_rule(df, shrink=math.log1p(q * q / (2 * df)) / 2)
    return min(float(np.exp(log_weights) @ _range_sf(q * np.exp(log_s), k)), 1.0)


def studentized_range_isf(tail: float, k: int, df: float) -> float:
    """The q at which ``studentized_range_sf`` equals ``tail``."""
    bonferroni = -math.sqrt(2) * special.stdtrit(df, tail / (k * (k - 1)))

    def surprise(log_q: float) -> float:
        return -math.log(studentized_range_sf(math.exp(log_q), k, df))

    return math.exp(solve(surprise, -math.log(tail), math.log(bonferroni), 0.05))


def _range_sf(width: Array, k: int) -> Array:
    """P(range > width): the largest value is z, and not all the others are within reach of it."""
    z = np.minimum(width, 100)[:, None] / 2 + _OFFSETS
    below = special.ndtr(z)
    out_of_reach = np.minimum(special.ndtr(z - width[:, None]) / below, 1 - 1e-16)
    largest = k * np.exp(normal_log_density(z, 1.0)) * below ** (k - 1)
    return (largest * -np.expm1((k - 1) * np.log1p(-out_of_reach))).sum(axis=1) * _STEP  # type: ignore[no-any-return]
