"""Numbers as people write them in a CSV file, as SQL: decimal commas, thousands, TRUE and NA.

Most cells are plain numbers. Only the others keep their text, in a column named ``*_text``, for a
closer look that settles the file's decimal mark or finds a value to complain about.
"""

from collections.abc import Mapping
from typing import Any

from abnotes._checks import show
from abnotes.experiments._data.names import MISSING

_BLANK = r"\s\x{00a0}\x{202f}"
_MISSING = "(" + ", ".join(f"'{word}'" for word in MISSING) + ")"
_AMOUNT = "not in (0, 1)"
_MARKS = {".": "a decimal point", ",": "a decimal comma"}


def first_look(cell: str, name: str, *, doubt_points: bool) -> list[str]:
    """A cell's plain value, and its text if in doubt. With ``doubt_points``, 1.234 is in doubt."""
    plain = f"if(contains({cell}, '_'), null, try_cast({cell} as double))"  # DuckDB skips a _
    doubt = f"{plain} is null" + (f" or trim({cell})[-4] = '.'" if doubt_points else "")
    return [f"{plain} as {name}", f"case when {doubt} then nullif({cell}, '') end as {name}_text"]


def final_values(
    table: Any, headers: Mapping[str, str], decimal: str | None
) -> tuple[list[str], list[str]]:
    """Each number column's value, and a note if their decimal mark had to be inferred.

    ``headers`` has the file's name for each column, for errors.
    """
    counts = table.aggregate(", ".join(f"count({name}_text)" for name in headers)).fetchall()[0]
    doubtful = {name for name, count in zip(headers, counts, strict=True) if count}
    if not doubtful and decimal != ",":
        return list(headers), []
    examples = {headers[name]: _examples(table, name, closely=name in doubtful) for name in headers}
    mark, notes = _decimal_mark(examples, decimal)
    values = [
        f"if({name}_text is null, {name}, {_parsed(f'{name}_text', mark)}) as {name}"
        if name in doubtful
        else name
        for name in headers
    ]
    return values, notes


def _tidy(cell: str) -> str:
    return f"replace(lower(regexp_replace({cell}, '^[{_BLANK}]+|[{_BLANK}]+$', '', 'g')), '−', '-')"


def _truth(word: str) -> str:
    """SQL for 1 or 0, from true and false, yes and no, or their first letters."""
    return f"try_cast({word} as boolean)::int"


def _parsed(cell: str, mark: str) -> str:
    """SQL for the cell's number if ``mark`` is the decimal mark, or null if it is not one."""
    text, groups = _tidy(cell), f"[{',' if mark == '.' else '.'}''’{_BLANK}]"
    shape = rf"[-+]?(\d*|[1-9]\d{{0,2}}({groups}\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?"
    digits = f"replace(regexp_replace({text}, '{groups}', '', 'g'), ',', '.')"
    read = f"if(regexp_full_match({text}, '{shape}'), try_cast({digits} as double), {_truth(text)})"
    return f"coalesce({_truth(cell)}, {read})"  # which spares most words the slow patterns


def _examples(table: Any, column: str, *, closely: bool) -> list[Any]:
    """Cells that are not numbers, need a decimal point, need a comma, or read two ways."""
    text = f"{column}_text"
    plain = table.filter(f"{text} is null and isfinite({column})")
    examples = (f"min({column}) filter ({column} {x})::varchar" for x in ("% 1 != 0", _AMOUNT))
    fraction, plain_amount = plain.aggregate(", ".join(examples)).fetchall()[0]
    if not closely:
        return [None, fraction, None, None]
    readings = f"{text}, {_parsed(text, '.')} as point, {_parsed(text, ',')} as comma"
    kinds = [
        f"point is null and comma is null and {_tidy(text)} not in {_MISSING}",
        f"{_truth(_tidy(text))} is not null and {_tidy(text)} >= 'a'",
        f"coalesce(point, comma) {_AMOUNT}",
        "point is not null and comma is null",
        "point is null and comma is not null",
        "point != comma",
    ]
    distinct = table.project(text).filter(f"{text} is not null").distinct().project(readings)
    found = distinct.aggregate(", ".join(f"min({text}) filter ({kind})" for kind in kinds))
    wrong, word, amount, point, comma, either = found.fetchall()[0]
    # Among amounts, a "yes" is text and not a 1.
    return [wrong or (word if amount or plain_amount else None), point or fraction, comma, either]


def _decimal_mark(examples: Mapping[str, list[Any]], decimal: str | None) -> tuple[str, list[str]]:
    """The file's one decimal mark: as the caller says, or else as its numbers show."""
    shown = {decimal: f"decimal={decimal!r} was passed"} if decimal else {}
    for column, (text, point, comma, _) in examples.items():
        if text is not None:
            raise ValueError(
                f"Column {column!r} holds {show(text)}, which is not a number. Correct it, leave "
                "the cell empty, or remove the row if it is a total or a repeated header."
            )
        for mark, value in zip(_MARKS, (point, comma), strict=True):
            if value:
                shown.setdefault(mark, f"column {column!r} holds {show(value)} with {_MARKS[mark]}")
    if len(shown) > 1:
        raise ValueError(f"The file must use one decimal mark, but {' and '.join(shown.values())}.")
    mark = next(iter(shown), ".")
    for column, (*_, either) in examples.items():
        if either is not None and not shown:
            raise ValueError(
                f"Column {column!r} holds {show(either)}, whose mark could be for decimals or for "
                "thousands; pass decimal='.' or decimal=','."
            )
        if either is not None and not decimal:
            return mark, [
                f"Read numbers like {show(either)} with {_MARKS[mark]}, as the others show."
            ]
    return mark, []
