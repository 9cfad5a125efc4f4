"""Matching the names of columns and arms as people type them: in any case, with stray spaces."""

import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

from abnotes._checks import show
from abnotes._columns import is_total
from abnotes._text import Notes

MOST_ARMS = 100  # and the most levels of a segment
MOST_SPELLINGS = 1000  # of those arms
MISSING = "", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "\\n"
_NO_ARM = {"na", "n/a", "#n/a", "nan", "null"}  # "none" is a fair name for a control


def key(name: Any) -> str:
    """What two spellings of one name share. A missing name gives the empty string."""
    if name is None or name != name:
        return ""
    if isinstance(name, Real) and not isinstance(name, bool) and name % 1 == 0:
        return str(int(name))  # type: ignore[call-overload]
    text = " ".join(unicodedata.normalize("NFC", str(name)).split()).casefold()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def find(wanted: Any, names: Iterable[Any], kind: str) -> Any:
    """The one name that ``wanted`` means. The error lists the names that do exist."""
    names = list(names)
    if wanted in names:
        return names[names.index(wanted)]
    matches = [name for name in names if key(name) == key(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{kind} {show(wanted)} could be any of {matches}; spell it exactly.")
    close = get_close_matches(key(wanted), map(key, names), n=1)
    hint = "".join(f" Did you mean {show(name)}?" for name in names if key(name) in close)
    raise ValueError(f"There is no {kind} {show(wanted)}; there are {listed(names)}.{hint}")


def positions(wanted: Mapping[str, str], columns: list[Any]) -> dict[str, int]:
    """Where each wanted column is, by its new name."""
    found = {new: find(name, dict.fromkeys(columns), "column") for new, name in wanted.items()}
    for name in found.values():
        if columns.count(name) > 1:
            raise ValueError(f"The data have the column {name!r} twice; rename one of them.")
    return {new: columns.index(name) for new, name in found.items()}


def not_numbers(column: str, values: list[Any]) -> TypeError:
    """The error for a column that should hold numbers, quoting the value least like one."""
    others = [value for value in values if not isinstance(value, Real)] or values
    example = min(others, key=lambda value: str(value).lstrip("-").replace(".", "", 1).isdecimal())
    return TypeError(
        f"Column {column!r} holds {show(example)}, which is not a number; convert the column, or "
        "pass the path of the file so that it is read for you."
    )


def listed(names: list[Any]) -> str:
    """Names for a message, cut short if there are very many."""
    more = f" and {len(names) - 60} more" if len(names) > 60 else ""
    return ", ".join(map(show, names[:60])) + more


def in_order(arms: Iterable[Any]) -> list[Any]:
    """Arms sorted by name, with 2 before 10."""
    return sorted(arms, key=lambda arm: (len(key(arm)) * key(arm).isdecimal(), key(arm)))


def refuse_many(labels: Iterable[Any], group: str) -> None:
    """Raise if these labels name too many arms to be an experiment."""
    if len(set(map(key, labels))) > MOST_ARMS:
        raise ValueError(
            f"group={group!r} has more than {MOST_ARMS} different values, which looks like an id; "
            "name the column that holds the arm."
        )


def _spellings(rows: Mapping[Any, int]) -> dict[str, list[Any]]:
    """The labels that share each key, the commonest first."""
    spellings: dict[str, list[Any]] = {}
    for label in sorted(rows, key=lambda label: (-rows[label], str(label))):
        spellings.setdefault(key(label), []).append(label)
    return spellings


def _tidy(label: Any) -> Any:
    return " ".join(label.split()) if isinstance(label, str) else label


def levels(rows: Mapping[Any, int], column: str) -> dict[Any, list[Any]]:
    """Each level of a segment, in order, with its spellings. The missing level is None."""
    spellings = _spellings(rows)
    blanks = [label for label in spellings.pop("", []) if label is not None]
    found = {_tidy(labels[0]): labels for labels in spellings.values()}
    if blanks or None in rows:
        found[None] = [None, *blanks]
    if len(found) > MOST_ARMS or len(rows) >= MOST_SPELLINGS:
        raise ValueError(
            f"by={column!r} has more than {MOST_ARMS} levels; gather them into fewer, such as "
            "ranges, or the largest and the rest."
        )
    return {level: found[level] for level in in_order(found)}


def arms(
    rows: Mapping[Any, int], group: str, control: Any, planned: Iterable[Any]
) -> tuple[dict[Any, list[Any]], Notes]:
    """Each arm's spellings in the data, the control first, and notes on any that were merged.

    ``rows`` is the number of rows with each label. ``planned`` are arms that the caller named.
    """
    refuse_many(rows, group)
    spellings = _spellings(rows)
    named = {key(name): name for name in [*planned, control]}
    for name, labels in spellings.items():
        count = sum(rows[label] for label in labels)
        if not name or (name in _NO_ARM and name not in named):
            held = f"holds {labels[0]!r}" if name else "is empty"
            raise ValueError(
                f"group={group!r} names no arm in {count:,} of the rows (it {held}). "
                "Remove them if they are totals, notes or units outside the experiment"
                + (f"; if {labels[0]!r} is an arm, name it in split=." if name else ".")
            )
        if count <= 2 and name not in named and (is_total(name) or "total" in name.split()):
            raise ValueError(
                f"group={group!r} has a row {show(labels[0])}, a total; remove that row."
            )

    def tidy(label: Any) -> Any:
        if isinstance(label, str) and isinstance(control, int) and key(label).isdecimal():
            return int(key(label))  # a file holds text, but the caller numbers the arms
        return _tidy(label)

    found = {named.get(name, tidy(labels[0])): labels for name, labels in spellings.items()}
    first = find(control, sorted(found, key=str), "control arm")
    order = [first, *in_order(name for name in found if name != first)]
    if len(order) < 2:
        raise ValueError(f"group={group!r} holds only {show(first)}; there is nothing to compare.")
    notes = (f"Read {listed(found[name])} as one arm." for name in order if len(found[name]) > 1)
    return {name: found[name] for name in order}, tuple(notes)
