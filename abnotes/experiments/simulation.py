"""Whole series of experiments, simulated to see how a stopping rule behaves."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from abnotes import _checks, _columns, _text
from abnotes._numeric import Array, take
from abnotes.experiments._streams import STREAMS, Stream
from abnotes.experiments.rules import Judge, Rule
from abnotes.values.distributions import check_prior

__all__ = ["Runs", "simulate"]

_CHUNK = 20_000  # experiments at a time, which bounds the memory
_MOST_LOOKS = 100_000
_MOST_EXPERIMENTS = 10_000_000


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Runs(_text.Printable):
    """The result of ``simulate``. The arrays have one element for each experiment.

    Attributes
    ----------
    rule
        The stopping rule.
    differences
        The true differences, treatment minus control.
    winners
        1 where the rule named the treatment, -1 for the control, and 0 where it named neither.
    sizes
        The users per arm when the experiment ended.
    estimates
        The estimated effect at that point. For "sign" and "u" it is P(treatment > control).
    claims
        The probability, by the rule's prior or a flat one, that the arm it named is the better.
        It is NaN where there was no winner.

    Examples
    --------
    >>> rule = ab.FixedHorizon()
    >>> runs = ab.simulate("t", difference=0, looks=[100], rule=rule, rng=1)
    >>> abs(runs.finished - 0.05) < 3 * runs.errors["finished"]
    True
    """

    rule: Rule
    differences: Array
    winners: Array
    sizes: Array
    estimates: Array
    claims: Array

    @cached_property
    def _averages(self) -> dict[str, tuple[Any, Any]]:
        """Each headline figure with its Monte Carlo standard error."""
        named = self.winners != 0
        outcomes = {
            "finished": named,
            "accuracy": (self.winners == np.sign(self.differences))[named],
            "claimed": self.claims[named],
            "sample_used": self.sizes,
            "regret": np.maximum(self.differences, 0) - self.differences * (self.winners == 1),
        }
        return {
            name: (float(x.mean()), float(x.std()) / math.sqrt(x.size)) if x.size else (None, None)
            for name, x in outcomes.items()
        }

    @property
    def finished(self) -> float:
        """The share of experiments that named a winner."""
        return float(self._averages["finished"][0])

    @property
    def accuracy(self) -> Any:
        """The share of those winners that truly were better; None if there were no winners."""
        return self._averages["accuracy"][0]

    @property
    def claimed(self) -> Any:
        """The mean probability claimed for the winners; None if there were none."""
        return self._averages["claimed"][0]

    @property
    def sample_used(self) -> float:
        """The mean number of users per arm, over all the experiments."""
        return float(self._averages["sample_used"][0])

    @property
    def regret(self) -> float:
        """The mean shortfall of the chosen arm from the better. No winner keeps the control."""
        return float(self._averages["regret"][0])

    @property
    def errors(self) -> dict[str, Any]:
        """The Monte Carlo standard error of each of the five figures above, by name."""
        return {name: error for name, (_, error) in self._averages.items()}

    def _display(self) -> _text.Display:
        def figure(name: str) -> str:
            value, error = self._averages[name]
            if value is None:
                return "no winners"
            precision = max(10 * error, abs(value) / 1e4)
            return " ± ".join(_text.to_precision(value, error, precision=precision))

        return f"{self.winners.size:,} simulated experiments, with Monte Carlo errors", [
            ("finished", figure("finished")),
            ("accuracy", figure("accuracy")),
            ("claimed", figure("claimed")),
            ("sample used", f"{figure('sample_used')} per arm"),
            ("regret", figure("regret")),
        ]


@overload
def simulate(test: str, *, rule: Rule, **design: Any) -> Runs: ...
@overload
def simulate(test: str, *, rule: Mapping[Any, Rule], **design: Any) -> dict[Any, Runs]: ...
def simulate(  # type: ignore[misc]
    test: Literal["t", "chi2", "sign", "u"],
    *,
    difference: Any,
    looks: Iterable[int],
    rule: Rule | Mapping[Any, Rule],
    baseline: float | None = None,
    sd: float | None = None,
    n_experiments: int = 1000,
    rng: Any = None,
    progress: bool = True,
) -> Runs | dict[Any, Runs]:
    """Run many two-arm experiments under a stopping rule, and see how often it is right.

    Only each look's totals are drawn, from their exact distribution, so the cost does not depend
    on the number of users. The exception is "u", which draws from the large-sample joint law of
    U across the looks, and needs at least 20 users per arm.

    Parameters
    ----------
    test
        "t" for normal values and Welch's test, or "chi2" for conversions and the score test.
        "sign" and "u" compare normal values by the sign test and the U test.
    difference
        The true treatment minus control: a number, a frozen ``scipy.stats`` distribution, a
        ``Normal`` or ``NormalMixture``, or an array with one for each experiment.
    looks
        The cumulative users per arm at each look, increasing; at most 100,000 looks.
    rule
        ``Threshold``, ``ExpectedLoss``, ``FixedHorizon``, ``Anytime`` or ``GroupSequential``. A
        mapping of names to rules runs them all on the same data, and returns a ``Runs`` for each.
    baseline
        The control's rate for "chi2". Otherwise its mean, 0 by default.
    sd
        The standard deviation of one value, 1 by default. It does not apply to "chi2".
    n_experiments
        How many experiments to run; at most ten million.
    rng
        A seed or a NumPy generator.
    progress
        Whether to show a progress bar once a run has taken three seconds.

    Examples
    --------
    With no true difference, twenty looks at a 95% threshold name a winner in two runs out of five:

    >>> runs = ab.simulate(
    ...     "chi2", baseline=0.1, difference=0, looks=range(1000, 20_001, 1000),
    ...     rule=ab.Threshold(0.95), n_experiments=20_000, rng=7,
    ... )
    >>> round(runs.finished, 1)
    0.4
    """
    from tqdm import tqdm

    _checks.choice("test", test, list(STREAMS))
    _checks.flag("progress", progress)
    kind, generator = STREAMS[test], np.random.default_rng(rng)
    schedule = _schedule(looks, kind.fewest)
    rules = dict(rule) if isinstance(rule, Mapping) else {None: rule}
    for each in rules.values():
        if not isinstance(each, Rule):
            raise TypeError(f"rule={_checks.show(each)} must be a rule, such as Threshold(0.95).")
        check_prior(each.prior, rates=kind.takes_beta, wins=kind.null == 0.5)
    count = _checks.counts("n_experiments", n_experiments, least=1)
    rule_of_size = f"is over {_MOST_EXPERIMENTS:,}; run several series with different seeds"
    _checks.require("n_experiments", count, count <= _MOST_EXPERIMENTS, rule_of_size)
    truths = _differences(difference, count, generator)
    start = kind(truths, *_metric(test, baseline, sd, truths))

    runs = {
        name: Runs(
            rule=each,
            differences=truths,
            winners=np.zeros(count, dtype=np.int8),
            sizes=np.zeros(count, dtype=np.int64),
            estimates=np.zeros(count),
            claims=np.full(count, np.nan),
        )
        for name, each in rules.items()
    }
    judged = [(series, series.rule.judge(schedule)) for series in runs.values()]
    with tqdm(total=count, unit=" experiments", delay=3, leave=False, disable=not progress) as bar:
        for first in range(0, count, _CHUNK):
            live = np.arange(first, min(first + _CHUNK, count))
            stream = take(start, live)
            for look, n in enumerate(schedule.tolist()):
                stream = stream.grown(n, generator)
                going = np.zeros(live.size, dtype=bool)
                for series, judge in judged:
                    going |= _look(series, judge, stream, live, look, last=n == schedule[-1])
                if not going.all():
                    bar.update(live.size - np.count_nonzero(going))
                    stream, live = take(stream, going), live[going]
                if not live.size:
                    break
    return runs if isinstance(rule, Mapping) else runs[None]


def _look(runs: Runs, judge: Judge, stream: Stream, live: Array, look: int, *, last: bool) -> Array:
    """Record the experiments that one rule ends at this look, and return which it lets go on."""
    going = runs.sizes[live] == 0
    if not going.any():
        return going  # type: ignore[no-any-return]
    winners = judge(stream, look)
    ends = going if last else going & (winners != 0)
    if ends.any():
        ended, named, where = take(stream, ends), winners[ends], live[ends]
        worse = ended.posterior(runs.rule.prior).cdf(stream.null)
        runs.winners[where], runs.sizes[where] = named, stream.n
        runs.estimates[where] = ended.curve().mean
        runs.claims[where] = np.where(named > 0, 1 - worse, np.where(named < 0, worse, np.nan))
    return going & ~ends  # type: ignore[no-any-return]


def _schedule(looks: Any, fewest: int) -> Array:
    if np.isscalar(looks):
        raise TypeError(
            f"looks={looks!r} must list the size at each look; for one, pass [{looks!r}]."
        )
    if hasattr(looks, "__len__") and len(looks) > _MOST_LOOKS:
        raise ValueError(
            f"looks has {len(looks):,} looks, over {_MOST_LOOKS:,}; take a larger step."
        )
    sizes: Array = _checks.counts("looks", _columns.to_array(looks, "looks"), least=fewest)
    _columns.require_size("looks", sizes.size, 1, "look")
    rule = "does not exceed the look before; pass cumulative sizes"
    _checks.require("looks", sizes[1:], np.diff(sizes) > 0, rule)
    return sizes


def _differences(difference: Any, count: int, rng: np.random.Generator) -> Array:
    if hasattr(difference, "rvs"):
        difference = difference.rvs(size=count, random_state=rng)
    values = _checks.numbers("difference", np.asarray(difference))
    if np.shape(values) not in ((), (count,)):
        raise ValueError(f"difference has shape {values.shape}, but n_experiments={count}.")
    return np.full(count, values)


def _metric(test: str, baseline: Any, sd: Any, differences: Array) -> tuple[float, float]:
    if test != "chi2":
        mean = 0.0 if baseline is None else _checks.number("baseline", baseline)
        return mean, 1.0 if sd is None else _checks.positive("sd", sd)
    if sd is not None:
        raise ValueError(f"sd={_checks.show(sd)} does not apply to 'chi2', where the rate sets it.")
    rate = _checks.probability("baseline", baseline)
    possible = (rate + differences >= 0) & (rate + differences <= 1)
    _checks.require("difference", differences, possible, f"takes baseline={rate} outside 0 to 1")
    return rate, math.nan
