"""A report in words: its decision, its table and its checks, from its public fields alone."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from abnotes import _text
from abnotes._text import Notes
from abnotes.comparisons.means import SKEW_ADJUSTED
from abnotes.experiments import decision as rule
from abnotes.experiments.audit import by_arm
from abnotes.experiments.decision import Arm

if TYPE_CHECKING:
    from abnotes.experiments.parts import Segments
    from abnotes.experiments.report import Report, Row

ONE_LOOK = (
    "This assumes one look, planned in advance. To watch an experiment as it runs, "
    "use abnotes.monitor."
)
_NAMED = 3  # arms or metrics in one sentence; the table has the rest


def cells(row: "Row") -> dict[str, str]:
    """A row's numbers as text, for the tables that show them."""
    if row.adjusted_pvalue is None or row.ci is None:
        return {"interval": row.outcome}
    numbers = row.effect, *row.ci, row.expected_loss or 0, *row.values
    precision = row.standard_error or (row.ci[1] - row.ci[0]) / 4
    percent, points = ("%", " pp") if row.is_rate else ("", "")
    if row.is_rate:  # to two decimals of a percent, or more if the error is that small
        numbers, precision = tuple(100 * number for number in numbers), min(1000 * precision, 1)
    effect, low, high, loss, value, control = _text.to_precision(*numbers, precision=precision)
    texts = {
        "value": value + percent,
        "control": control + percent,
        "effect": effect + points,
        "interval": f"{low} to {high}",
        "p": _text.pvalue(row.adjusted_pvalue),
        "better": _text.probability(row.prob_better or 0, equals=""),
        "loss": loss + points,
    }
    if row.lift is not None and row.lift_ci:
        lift, low, high = _text.percents(row.lift, *row.lift_ci)
        texts |= {"lift": lift, "lift interval": f"{low} to {high}"}
    texts["worst"] = (low if row.higher_is_better else high) + points * ("lift" not in texts)
    return {name: text.replace("inf", "∞") for name, text in texts.items()}


def change(row: "Row") -> str:
    """The effect with its interval, for a sentence: as a lift if there is one."""
    texts = cells(row)
    if "lift" in texts:
        return f"{texts['lift']} ({texts['lift interval']})"
    return f"{texts['effect']} ({texts['interval']})"


def table(report: "Report") -> list[list[str]]:
    """The printed table, header first."""
    columns = {
        "effect": "effect",
        "interval": f"{_text.level(report.confidence_level)} interval",
        "lift": "lift",
        "p": "p-value",
        "better": "P(better)",
        "loss": "exp. loss",
    }
    lines = [["", *columns.values()]]
    for row in report.rows:
        texts = cells(row)
        lines.append([f"{row.metric}, {row.arm}", *(texts.get(name, "") for name in columns)])
    return lines


def level(level: Any) -> str:
    """The name of a segment or a day."""
    return "(missing)" if level is None else str(level)


def parts_table(parts: Mapping[Any, "Report"]) -> list[list[str]]:
    """The primary metric in each segment or day, header first."""
    lines = [["", "units", "effect", "lift", "lift's interval"]]
    for name, report in parts.items():
        for row in report.rows[: len(report.sizes) - 1]:
            texts = (cells(row).get(column, "") for column in ("effect", "lift", "lift interval"))
            lines.append([f"{row.metric}, {row.arm}, {level(name)}", f"{sum(row.sizes):,}", *texts])
    return lines


def segment_tests(segments: "Segments") -> Notes:
    """Each test of one lift in all levels."""
    return tuple(
        f"{metric}, {arm}: too little data or variation."
        if p is None
        else f"{metric}, {arm}: one lift in all has p-value {_text.pvalue(p)}."
        for (metric, arm), p in segments.pvalue.items()
    )


def mismatched_segments(by: Mapping[str, "Segments"]) -> Notes:
    """A warning for each column that has a level with a sample ratio mismatch of its own."""
    return tuple(
        f"Warning: there is a sample ratio mismatch where {column} is "
        f"{' or '.join(map(level, levels.mismatched))}. Units may have been lost there."
        for column, levels in by.items()
        if levels.mismatched
    )


def segments(report: "Report") -> Notes:
    """What the segments show, beyond what chance would."""
    notes, found = [], rule.differing_segments(report)
    for column, metric, arm in found[:_NAMED]:
        rows = {level(name): part[metric, arm] for name, part in report.by[column].items()}
        known = [name for name, row in rows.items() if row.lift_ci]
        text = f"{arm}'s lift in {metric} differs by {column}, allowing for all that were tried"
        if len(known) > 1:  # the surest extremes, and not the noisiest
            high = max(known, key=lambda name: rows[name].lift_ci[0])  # type: ignore[index]
            low = min((n for n in known if n != high), key=lambda name: rows[name].lift_ci[1])  # type: ignore[index]
            text += f": {change(rows[high])} for {high}, against {change(rows[low])} for {low}"
        notes.append(f"{text}.")
    if len(found) > _NAMED:
        notes.append(f"So do {len(found) - _NAMED} more lifts; see report.by.")
    untested = [name for name, each in report.by.items() if {*each.pvalue.values()} == {None}]
    if not found and (tested := [name for name in report.by if name not in untested]):
        notes.append(f"No lift differs clearly by {' or '.join(tested)}.")
    if untested:
        notes.append(f"There is too little data to compare lifts by {' or '.join(untested)}.")
    return tuple(notes)


def split(report: "Report") -> str:
    """The arms' sizes, and whether they fit the plan."""
    check = report.sample_ratio
    plan = "an equal split" if len(set(check.expected.values())) == 1 else "the planned split"
    fit = "a mismatch with" if check.mismatch else "in line with"
    return f"{by_arm(report.sizes)}: {fit} {plan} (p-value {_text.pvalue(check.pvalue)})"


def checks(report: "Report") -> Notes:
    """What the reader should know about the data."""
    untested = (row for row in report.rows if row.pvalue is None)
    return *report.notes, *(f"{row.metric}, {row.arm}: {row.notes[0]}" for row in untested)


def methods(report: "Report") -> Notes:
    """What the reader should know about the tests."""
    notes, arms = [ONE_LOOK], len(report.sizes) - 1
    if report.correction and arms > 1:
        primary = report.rows[0].metric
        notes.append(f"The p-values of {primary} have Holm's correction for {arms} arms.")
    if (phases := len(report.phases)) > 1:
        notes.append(f"Arms are compared within each of {phases} phases, then combined.")
    if skewed := dict.fromkeys(str(r.metric) for r in report.rows if r.method == SKEW_ADJUSTED):
        notes.append(f"The test of {', '.join(skewed)} allows for skew, as the arms are unequal.")
    return tuple(notes)


def tests(report: "Report") -> list[str]:
    """Which test each metric had, with that test's own notes."""
    texts = (f"{r.metric}: {' '.join([f'{r.method}.', *r.notes])}" for r in report.rows if r.ci)
    return list(dict.fromkeys(texts))


def decision(report: "Report") -> str:
    """The verdict and its reasons."""
    if report.verdict is None:
        return "A part of an experiment has no verdict of its own."
    if report.verdict == "untrusted":
        return " ".join(_why_untrusted(report))
    arms = rule.ranked_arms(report)
    opening = {
        "ship": _why_ship(arms),
        "inconclusive": _why_inconclusive(arms),
        "keep": iter([f"Keep the control, {report.control}."]),
    }[report.verdict]
    return " ".join([*opening, *_harms(arms), *_biased_guardrails(report)])


def _why_untrusted(report: "Report") -> Iterator[str]:
    yield "Do not trust this experiment."
    if report.split_changed:
        yield f"The split between the arms changed on {report.split_changed}, so they hold units"
        yield "from different times. If that was a ramp, declare its phases with split=."
        yield "If not, find out how units were lost or misassigned."
        if report.phases:
            yield "A phase starts in UTC unless it has a zone, and bare dates cannot show a start"
            yield "in the middle of a day."
    elif report.sample_ratio.mismatch:
        yield "The arms' sizes do not fit the planned split (a sample ratio mismatch),"
        yield "so units were lost or misassigned. Find out why before reading any metric."
        yield "If the split was meant to be unequal, pass it as split=."
    if rule.too_many_crossovers(report):
        yield f"Leaving out {_text.plural(report.crossovers, 'unit')} seen in more than one arm can"
        yield "bias the rest, since heavy users cross most. Find out why they crossed."
        if not report.daily:
            yield "Equal arms may lose a few more, if time= shows that they lost them alike."
    if report.rows[0].metric in report.biased:
        yield f"Values of {report.rows[0].metric} were omitted more often in some arms, so those"
        yield "that are left cannot be compared. Find out why they are missing. If a blank"
        yield "means zero, pass nan_policy='zero'."


def _why_ship(arms: list[Arm]) -> Iterator[str]:
    best, *others = (arm for arm in arms if arm.ships)
    row = best.primary
    name = row.arm if isinstance(row.arm, str) else f"arm {row.arm}"
    yield f"Ship {name}. It is better on {row.metric}: {change(row)}."
    for each in best.guardrails:
        if each.margin is not None:
            yield f"On {each.metric}, {change(each)} rules out {_margin(each)}."
    yield from _possible_harms([row for row in best.guardrails if row.margin is None])
    if others:
        names = ", ".join(str(arm.primary.arm) for arm in others)
        yield f"{names} also beat the control; the arms were not tested against each other."
    for arm in arms[: arms.index(best)][:_NAMED]:
        if not arm.harms:
            yield from _why_held_back(arm, len(arms))


def _why_inconclusive(arms: list[Arm]) -> Iterator[str]:
    yield "Inconclusive."
    undecided = [arm for arm in arms if not arm.harms]
    for arm in undecided[:_NAMED]:
        yield from _why_held_back(arm, len(arms))
    if len(undecided) > _NAMED:
        yield f"The table has the other {len(undecided) - _NAMED}."


def _harms(arms: list[Arm]) -> Iterator[str]:
    harms = [(arm.primary, row) for arm in arms for row in arm.harms]
    for primary, row in harms[:5]:
        but = f"better on {primary.metric} but " if primary.outcome == "better" else ""
        beyond = "" if row.margin is None else f", beyond its margin of {_text.level(row.margin)}"
        yield f"{row.arm} is {but}worse on {row.metric}: {change(row)}{beyond}."
    if len(harms) > 5:
        yield f"The table has {len(harms) - 5} more that are worse."


def _biased_guardrails(report: "Report") -> Iterator[str]:
    if report.biased:
        yield f"Values of {', '.join(map(str, report.biased))} were omitted more often in some"
        yield "arms, which could hide a harm there, or fake one."


def _margin(row: "Row") -> str:
    return f"a harm of {_text.level(row.margin or 0)}"


def _possible_harms(guardrails: list["Row"]) -> Iterator[str]:
    """A small or noisy experiment passes any guardrail, so say what harm could be hiding."""
    tested = [row for row in guardrails if row.pvalue is not None]
    risky = sorted((row for row in tested if row.harm[1] > 0), key=lambda row: -row.harm[1])
    if risky:
        possible = " or ".join(
            f"{cells(row)['worst']} on {row.metric}"
            if math.isfinite(row.harm[1]) or row.lift is None
            else f"a harm of any size on {row.metric}"
            for row in risky[:_NAMED]
        )
        yield f"Its guardrails show no clear harm, but do not rule out {possible}."
    elif tested:
        yield "Its guardrails show no harm."
    if untested := [str(row.metric) for row in guardrails if row.pvalue is None]:
        yield f"There was not enough data to check {', '.join(untested)}."


def _why_held_back(arm: Arm, arms: int) -> Iterator[str]:
    """Why an arm that has done no clear harm does not ship."""
    row = arm.primary
    if row.pvalue is None:
        yield f"{row.arm} has not enough data on {row.metric}."
    elif row.outcome == "better":
        yield f"{row.arm} is better on {row.metric}: {change(row)}."
        for each in arm.unproven[:_NAMED]:
            if each.lift is None:
                yield f"But {each.metric} has no lift to hold against its margin: its control may"
                yield "be zero, or it does not vary. Without margin=, only a clear harm counts."
            else:
                yield f"But on {each.metric}, {change(each)} does not rule out {_margin(each)}."
    else:
        span = cells(row).get("lift interval", cells(row)["interval"])
        yield f"For {row.arm}, changes in {row.metric} from {span} are not ruled out."
        if row.pvalue < 1 - row.confidence_level:
            yield f"It is significant alone, but not as one of {arms} arms."
    if arm.alarms:
        alarms = " and ".join(f"{each.metric}, {change(each)}" for each in arm.alarms)
        count = sum(each.margin is None and each.pvalue is not None for each in arm.guardrails)
        yield f"{row.arm} cannot ship while it looks worse on {alarms}."
        yield f"With {_text.plural(count, 'such guardrail')}, chance alone raises an alarm in"
        yield f"about {rule.false_alarm(count, row.confidence_level):.1%} of experiments."
