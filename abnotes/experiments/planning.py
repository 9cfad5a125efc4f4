"""Planning an experiment: its size, its power and the smallest effect it can detect."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from abnotes import _checks, _tails, _text
from abnotes._checks import Alternative
from abnotes._numeric import solve
from abnotes._text import Notes
from abnotes.comparisons.proportions import too_few
from abnotes.experiments import _bounds
from abnotes.experiments._bounds import Boundary
from abnotes.experiments.decision import false_alarm
from abnotes.values._quadrature import log_chi_rule

__all__ = ["Plan", "minimum_detectable_effect", "power", "sample_size"]

_TITLES = {
    None: "Plan for one look at the end",
    "anytime": "Plan for the anytime-valid monitor",
    "group_sequential": "Plan for the group-sequential monitor",
}
_MOST_LOOKS = 100  # that a plan works through; more would change its power by about a point


@dataclass(frozen=True, repr=False, kw_only=True)
class Plan(_text.Printable):
    """A planned experiment, from ``sample_size`` or ``minimum_detectable_effect``.

    Attributes
    ----------
    treatment, control
        The number of units in *each* treatment arm, and in the control.
    arms
        The number of arms, the control included.
    baseline, effect
        The control's rate or mean, and the difference from it that the plan is for.
    lift
        The effect over the absolute baseline, or None if that is zero. For a mean,
        ``minimum_detectable_effect`` gives a larger one, which lets the spread grow with it.
    power
        The chance that a treatment with that effect is found significant.
    confidence_level, alternative, daily_traffic, monitor
        As passed in.
    notes
        What the plan assumes beyond those.

    Examples
    --------
    >>> plan = ab.sample_size(baseline=20, effect=1, sd=10, control_share=0.9)
    >>> plan.per_arm, plan.total
    ((873, 7857), 8730)
    """

    treatment: int
    control: int
    arms: int
    baseline: float
    effect: float
    lift: float | None
    power: float
    confidence_level: float
    alternative: Alternative
    daily_traffic: float | None
    monitor: Boundary | None
    notes: Notes

    @property
    def per_arm(self) -> Any:
        """The size of each arm, or the pair (treatment, control) if they differ."""
        return self.control if self.treatment == self.control else (self.treatment, self.control)

    @property
    def total(self) -> int:
        """The number of units in all the arms together."""
        return self.control + (self.arms - 1) * self.treatment

    @property
    def days(self) -> int | None:
        """The whole days that ``daily_traffic`` takes to fill the arms."""
        return math.ceil(self.total / self.daily_traffic) if self.daily_traffic else None

    def _display(self) -> _text.Display:
        same = self.lift is not None and self.lift == self.effect / abs(self.baseline)
        lift = f" ({_text.percents(self.lift or 0)[0]})" if same else ""
        sizes = f"{self.control:,} per arm"
        if self.treatment != self.control:
            sizes = f"{self.treatment:,} per treatment arm and {self.control:,} in the control"
        sides = "two-sided" if self.alternative == "two-sided" else "one-sided"
        effect, baseline = _text.number(self.effect), _text.number(self.baseline)
        alpha = _text.level(1 - self.confidence_level)
        rows = [
            ("effect", f"{effect}{lift} on a baseline of {baseline}"),
            ("size", f"{sizes}; {self.total:,} in total over {self.arms} arms"),
            ("power", f"{self.power:.1%}, {sides} at the {alpha} level"),
        ]
        if self.days and self.daily_traffic:
            traffic = f"at {_text.number(self.daily_traffic)} new units a day"
            rows.append(("duration", f"{_text.plural(self.days, 'day')} {traffic}"))
        return _TITLES[self.monitor], rows + _text.notes(self.notes)


def sample_size(
    *,
    baseline: float,
    lift: float | None = None,
    effect: float | None = None,
    sd: float | None = None,
    power: float = 0.8,
    control_share: float | None = None,
    arms: int = 2,
    metrics: int = 1,
    correlation: float = 0,
    daily_traffic: float | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    monitor: Boundary | None = None,
    looks: int = 14,
) -> Plan:
    """The smallest experiment that detects an effect with the given power.

    Means are planned for the t-test, and rates for the score test in its normal approximation.

    Parameters
    ----------
    baseline
        The control's rate, or its mean if ``sd`` is given.
    lift, effect
        The difference to detect. Give one: as a share of the baseline (0.05 for +5%), or in the
        metric's own units. A mean's ``lift`` is taken to widen the treatment's spread to
        ``sd * max(1, 1 + lift)``, as larger orders do. An ``effect`` leaves it as it is.
    sd
        The standard deviation of one unit's value. Leave it out for a rate.
    power
        The chance of a significant result, if the effect is as given.
    control_share
        The control's share of the traffic; the treatments split the rest evenly. By default all
        arms are equal.
    arms
        The number of arms, the control included. The plan divides the error rate among the
        treatments, which is the most that Holm's correction in ``analyze`` can cost.
    metrics
        The number of metrics, counting the guardrails that have no margin. They do not change the
        size, but the plan says how often their false alarms will stop a real gain.
    correlation
        The correlation of the metric with a covariate from before the experiment. Adjusting for
        it (CUPED) removes that share, squared, of the variance.
    daily_traffic
        The *new* units that enter the experiment each day, over all arms.
    alternative, confidence_level
        Those of the test that you will run.
    monitor, looks
        To plan for ``monitor``, its ``method`` and the number of evenly spaced looks. The power is
        then the chance that it names the right winner by the planned size.

    Examples
    --------
    >>> ab.sample_size(baseline=0.10, lift=0.05, daily_traffic=8000)
    Plan for one look at the end
      effect    0.005 (+5.0%) on a baseline of 0.1
      size      57,763 per arm; 115,526 in total over 2 arms
      power     80.0%, two-sided at the 5% level
      duration  15 days at 8,000 new units a day
    """
    design = _Design(
        baseline, sd, arms, metrics, correlation, alternative, confidence_level, monitor, looks
    )
    design = replace(design, grows=lift is not None)
    gap, target = design.effect(lift, effect), design.target(power)
    if gap == 0 or (alternative != "two-sided" and (gap > 0) != (alternative == "greater")):
        raise ValueError(
            f"an effect of {gap:g} is never detected with alternative={alternative!r}."
        )
    ratio = 1.0  # of the control to one treatment arm
    if control_share is not None:
        share = _checks.probability("control_share", control_share)
        ratio = share / (1 - share) * (design.arms - 1)

    # Search on the smaller arm, and round the larger up to keep the split.
    scale = max(1 / ratio, 1), max(ratio, 1)

    def reached(log_excess: float) -> float:
        smaller = 2 + math.exp(log_excess)
        return design.power(gap, smaller * scale[0], smaller * scale[1])

    guess = math.log(16) + 2 * math.log(design.spread(gap) / abs(gap))
    if guess > math.log(1e15):
        raise ValueError(f"an effect of {gap:g} would take more than 10¹⁵ units to detect.")
    smaller = 2
    if reached(-30) < target:
        smaller += math.ceil(math.exp(solve(reached, target, guess, 0.5)))
    treatment, control = (math.ceil(round(smaller * factor, 6)) for factor in scale)
    return design.plan(gap, treatment, control, daily_traffic)


def power(
    per_arm: int | tuple[int, int],
    *,
    baseline: float,
    lift: float | None = None,
    effect: float | None = None,
    sd: float | None = None,
    arms: int = 2,
    metrics: int = 1,
    correlation: float = 0,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    monitor: Boundary | None = None,
    looks: int = 14,
) -> float:
    """The chance of a significant result, for a planned size and an effect worth finding.

    ``per_arm`` is the size of each arm, or the pair (treatment, control). The other arguments
    are those of ``sample_size``. Do not pass an experiment's own estimate as the effect: that
    "observed power" only restates its p-value.

    Examples
    --------
    >>> round(ab.power(20_000, baseline=0.10, lift=0.05), 3)
    0.378
    """
    design = _Design(
        baseline, sd, arms, metrics, correlation, alternative, confidence_level, monitor, looks
    )
    design = replace(design, grows=lift is not None)
    return design.power(design.effect(lift, effect), *_checks.per_arm("per_arm", per_arm))


def minimum_detectable_effect(
    per_arm: int | tuple[int, int],
    *,
    baseline: float,
    sd: float | None = None,
    power: float = 0.8,
    arms: int = 2,
    metrics: int = 1,
    correlation: float = 0,
    daily_traffic: float | None = None,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    monitor: Boundary | None = None,
    looks: int = 14,
) -> Plan:
    """The plan whose ``effect`` and ``lift`` are the smallest that this size detects.

    ``per_arm`` is the size of each arm, or the pair (treatment, control). The other arguments
    are those of ``sample_size``. The effect is a rise, unless ``alternative`` is "less". For a
    mean, ``effect`` leaves the spread alone and ``lift`` widens it, as they do in ``sample_size``.
    The lift is infinite if the spread would outgrow any rise.

    Examples
    --------
    >>> round(ab.minimum_detectable_effect(20_000, baseline=0.10).lift, 4)
    0.0856
    """
    design = _Design(
        baseline, sd, arms, metrics, correlation, alternative, confidence_level, monitor, looks
    )
    sizes, target = _checks.per_arm("per_arm", per_arm), design.target(power)
    sign, room = -1 if alternative == "less" else 1, math.inf
    if sd is None:
        room = design.baseline if sign < 0 else 1 - design.baseline
        if design.power(sign * room, *sizes) < target:
            raise ValueError(
                f"per_arm={per_arm} is too few to detect any change with power={power}."
            )
    step = design.spread(0) / math.sqrt(min(sizes))

    def smallest(design: _Design) -> float:
        return solve(lambda size: design.power(sign * min(size, room), *sizes), target, 0, step)

    plan = design.plan(sign * smallest(design), *sizes, daily_traffic)
    if sd is None or sign < 0 or not design.baseline:
        return plan
    growing, size = replace(design, grows=True), abs(design.baseline)
    lift, needed = math.inf, "no lift is large enough"
    if growing.power(1e9 * size, *sizes) > target:
        lift = smallest(growing) / size
        needed = f"the lift must be {_text.percents(lift)[0]}"
    note = f"If the spread grows with the mean, as revenue's does, {needed}."
    return replace(plan, lift=lift, notes=(note, *plan.notes))


@dataclass(frozen=True)
class _Design:
    """What the three questions share: the metric and the test."""

    baseline: float
    sd: float | None
    arms: int
    metrics: int
    correlation: float
    alternative: Alternative
    level: float
    monitor: Boundary | None
    looks: int
    grows: bool = False  # whether a mean's spread grows with it

    def __post_init__(self) -> None:
        level = _checks.options(self.alternative, _checks.decision_level(self.level))
        object.__setattr__(self, "level", level)
        number, count = _checks.number, partial(_checks.counts, least=1)
        _checks.fields(self, baseline=number, correlation=number, metrics=count, looks=count)
        _checks.fields(self, arms=partial(count, least=2))
        rho = self.correlation
        _checks.require("correlation", rho, abs(rho) < 1, "must lie between -1 and 1")
        if self.sd is None:
            rule = "must be a rate between 0 and 1 (0.1 for 10%); for a mean, pass sd= too"
            _checks.require("baseline", self.baseline, 0 < self.baseline < 1, rule)
        else:
            _checks.fields(self, sd=_checks.positive)
        if self.monitor is not None:
            _checks.choice("monitor", self.monitor, ("anytime", "group_sequential"))
            rule = "cannot go with a monitor, which is two-sided"
            _checks.require("alternative", self.alternative, self.alternative == "two-sided", rule)

    @property
    def alpha(self) -> float:
        """The error rate of one comparison."""
        return (1 - self.level) / (self.arms - 1)

    def effect(self, lift: Any, effect: Any) -> float:
        if (lift is None) == (effect is None):
            raise TypeError(
                "Pass either lift= (a share of the baseline) or effect= (a difference)."
            )
        if lift is not None and self.baseline == 0:
            raise ValueError("lift has no meaning with baseline=0; pass effect= instead.")
        name, given = ("effect", effect) if lift is None else ("lift", lift)
        gap = _checks.number(name, given) * (1 if lift is None else abs(self.baseline))
        if self.sd is None and not 0 <= (rate := self.baseline + gap) <= 1:
            raise ValueError(f"{name}={given} takes the rate to {rate:g}; for 5%, pass 0.05.")
        return gap

    def target(self, power: Any) -> float:
        target = _checks.probability("power", power)
        _checks.require("power", target, target > self.alpha, "must exceed the false-positive rate")
        return target

    def spread(self, gap: float) -> float:
        """The standard deviation of one unit, after CUPED, at ``gap`` from the baseline."""
        rate = self.baseline + gap / 2
        return math.sqrt(1 - self.correlation**2) * (self.sd or math.sqrt(rate * (1 - rate)))

    def power(self, gap: float, treatment: float, control: float) -> float:
        error, null_error, df = self.errors(gap, treatment, control)
        if self.monitor:
            looks = min(self.looks, _MOST_LOOKS)
            shares = np.arange(1, looks + 1) / looks
            sizes = treatment * shares, control * shares
            bounds = _bounds.boundary(self.monitor, *sizes, (treatment, control), self.alpha)
            if self.sd:  # the first term of the t that has the same tail as each z
                bounds += (bounds**3 + bounds) / (4 * df * shares)
            return min(_bounds.power(bounds * null_error / error, min(abs(gap) / error, 30)), 1.0)
        hurdles = _tails.critical(df, 1 - self.alpha, self.alternative) * null_error
        weights = np.ones(1)
        if self.sd:  # the hurdle moves with the estimate of σ: this average is the noncentral t
            log_w, log_weights = log_chi_rule(df)
            hurdles, weights = hurdles * np.exp(log_w), np.exp(log_weights)
        sides = {"greater": [1], "less": [-1], "two-sided": [1, -1]}[self.alternative]
        chances = sum(special.ndtr((side * gap - hurdles) / error) for side in sides)
        return min(float(np.sum(chances * weights)), 1.0)

    def errors(self, gap: float, treatment: float, control: float) -> tuple[float, float, float]:
        """The estimate's standard error, the one that the test divides by, and the test's df."""
        if self.sd is None:
            error = math.hypot(self.spread(2 * gap) / treatment**0.5, self.spread(0) / control**0.5)
            pooled = self.spread(2 * gap * treatment / (treatment + control))
            return error, pooled * math.sqrt(1 / treatment + 1 / control), math.inf
        growth = max(1, 1 + gap / abs(self.baseline)) if self.grows else 1
        own, other = growth**2 / treatment, 1 / control
        error = self.spread(0) * math.sqrt(own + other)
        if growth == 1:
            return error, error, treatment + control - 2
        df = (own + other) ** 2 / (own**2 / (treatment - 1) + other**2 / (control - 1))
        # On skewed data the test must also pass with the pooled error, in which a small control
        # borrows the treatment's wider spread.
        pooled = self.spread(0) * math.sqrt(growth**2 / control + 1 / treatment)
        return error, max(error, pooled), df

    def plan(self, gap: float, treatment: int, control: int, daily_traffic: Any) -> Plan:
        if daily_traffic is not None:
            daily_traffic = _checks.positive("daily_traffic", daily_traffic)
        notes, power = [], self.power(gap, treatment, control)
        if self.monitor:
            notes.append(f"It is for {_text.plural(self.looks, 'evenly spaced look')}.")
        if self.arms > 2:
            notes.append(f"The level is shared among {self.arms - 1} treatments.")
            if self.monitor:
                notes[-1] += f" Run each monitor at confidence_level={1 - self.alpha:.4g}."
        if guardrails := self.metrics - 1:
            ships = power * (1 - false_alarm(guardrails, self.level))
            notes.append(
                f"False alarms from {_text.plural(guardrails, 'guardrail')} with no margin "
                f"cut the chance of shipping to {ships:.0%}."
            )
        if self.correlation:
            notes.append(f"CUPED is assumed to remove {self.correlation**2:.0%} of the variance.")
        successes = (self.baseline + gap) * treatment + self.baseline * control
        if self.sd is None and too_few(successes, treatment, control):
            notes.append("Counts this small get Fisher's test, whose power is lower; add a margin.")
        return Plan(
            treatment=treatment,
            control=control,
            arms=self.arms,
            baseline=self.baseline,
            effect=gap,
            lift=gap / abs(self.baseline) if self.baseline else None,
            power=power,
            monitor=self.monitor,
            confidence_level=self.level,
            alternative=self.alternative,
            daily_traffic=daily_traffic,
            notes=tuple(notes),
        )
