"""A CSV file as people save it, opened as a DuckDB relation of checked numbers.

Python decodes the file, and DuckDB works out its dialect. Every cell is read as text, so that
nothing is converted or skipped unseen. The columns are renamed by position, so the file's own
words never enter a query.
"""

import re
import shutil
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import duckdb

from abnotes._checks import show
from abnotes._columns import plural
from abnotes.experiment import _names

_TITLE_LINES = 100
_BLANK = r"\s\x{00a0}\x{202f}"
_MISSING = "('', 'na', 'n/a', '#n/a', 'nan', '-nan', 'null', 'none', '<na>', '\\n')"
_QUOTES: dict[str, Any] = {"quotechar": '"', "escapechar": '"', "comment": "", "skiprows": 0}
_END = "end-of-file-7c1f"
_MARKS = {".": "a decimal point", ",": "a decimal comma"}


def read(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    scratch: Path,
    labels: Mapping[str, str],
    numbers: Mapping[str, str],
    decimal: str | None,
    encoding: str,
) -> tuple[Any, tuple[str, ...]]:
    """The columns asked for, under new names, and notes on the lines that were not data.

    ``labels`` and ``numbers`` map each new name to a header. ``scratch`` is a temporary folder.
    """
    wanted = {**labels, **numbers}
    try:
        with path.open(encoding=encoding) as file:
            skip, delimiter, header = _find_header(connection, file, scratch, list(wanted.values()))
            table, cells = _rows(connection, file, scratch, delimiter, len(header))
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path.name} is not text in encoding={encoding!r}. Save it as CSV in UTF-8, or pass "
            "its own encoding, such as 'cp1252' or 'utf-16'."
        ) from error
    source = {new: cells[_position(name, header)] for new, name in wanted.items()}
    blank = " and ".join(f"coalesce(trim({cell}), '') = ''" for cell in cells)
    # A cell beyond the last header means that a stray delimiter has shifted the row.
    beyond = cells[max(i for i, name in enumerate(header) if name) + 1 :]
    stray = ", ".join(f"nullif(trim({cell}), '')" for cell in beyond)

    # The file is read once, into a table that spills to disk if it must. Most cells are plain
    # numbers or TRUE and FALSE, and only the others keep their text for a closer look.
    doubt_points = delimiter == ";" or decimal == ","
    kept = [f"{blank} as blank", f"coalesce({stray}) as stray"]
    kept += [f"trim({source[new]}) as {new}" for new in labels]
    for new in numbers:
        cell = source[new]
        plain = f"coalesce(try_cast({cell} as double), {_truth(f'lower({cell})')})"
        doubt = f"{plain} is null" + f" or contains({cell}, '.')" * doubt_points
        kept += [f"{plain} as {new}", f"case when {doubt} then {cell} end as {new}_text"]
    table.project(", ".join(kept)).create("cells")
    table = connection.table("cells")
    if not table.filter(f"stray = '{_END}'").fetchall():
        raise ValueError(
            f"{path.name} has a quote that is never closed, and so hides the rows after it."
        )
    table = table.filter(f"stray is distinct from '{_END}'")

    counted = ["count_if(blank)", "min(stray)", *(f"count({new}_text)" for new in numbers)]
    blanks, shifted, *doubts = table.aggregate(", ".join(counted)).fetchall()[0]
    if shifted is not None:
        raise ValueError(
            f"{path.name} has a row with more cells than the header, ending in {show(shifted)}; "
            "put quotes around any value that contains the delimiter."
        )
    values = {new: new for new in [*labels, *numbers]}
    if doubtful := [new for new, count in zip(numbers, doubts, strict=True) if count]:
        examples = {new: _examples(table, new, closely=new in doubtful) for new in numbers}
        for new, mark in _decimal_marks(examples, numbers, decimal).items():
            if new in doubtful:
                values[new] = (
                    f"if({new}_text is null, {new}, {_parsed(f'{new}_text', mark)}) as {new}"
                )
    notes = [f"Skipped {plural(skip, 'line')} above the header."] * (skip > 0)
    notes += [f"Skipped {plural(blanks, 'blank row')}."] if blanks else []
    return table.filter("not blank").project(", ".join(values.values())), tuple(notes)


def _find_header(
    connection: duckdb.DuckDBPyConnection, file: TextIO, scratch: Path, wanted: list[str]
) -> tuple[int, str, list[str]]:
    """Read up to the first line that names every column: its index, delimiter and cells."""

    def split(line: str) -> tuple[str, list[str]]:
        # DuckDB sees this line alone, so that a damaged row cannot sway its choice.
        sample = scratch / "header.csv"
        sample.write_text(line, encoding="utf-8")
        (delimiter,) = connection.execute(
            "select Delimiter from sniff_csv(?)", [str(sample)]
        ).fetchall()[0]
        rows = connection.read_csv(
            str(sample), sep=delimiter, header=False, all_varchar=True, **_QUOTES
        )
        return delimiter, [(cell or "").strip() for row in rows.fetchall() for cell in row]

    patterns = [rf"(?<!\w){re.escape(_names.key(name))}(?!\w)" for name in wanted]
    likeliest = -1, ""
    for skip, line in enumerate(islice(file, _TITLE_LINES)):
        text = _names.key(line.replace('""', '"'))
        named = sum(bool(re.search(pattern, text)) for pattern in patterns)
        if named == len(wanted):
            delimiter, header = split(line)
            if set(map(_names.key, wanted)) <= set(map(_names.key, header)):
                return skip, delimiter, header
        if text and named > likeliest[0]:
            likeliest = named, line
    if not likeliest[1]:
        raise ValueError(f"{Path(file.name).name} is empty.")
    for name in wanted:
        _names.find(name, filter(None, split(likeliest[1])[1]), "column")
    raise ValueError(f"None of the first {_TITLE_LINES} lines of the file names all of {wanted}.")


def _rows(
    connection: duckdb.DuckDBPyConnection, file: TextIO, scratch: Path, delimiter: str, width: int
) -> tuple[Any, list[str]]:
    """The rest of the file as text cells, with one spare column, and those columns' names."""
    body, cells = scratch / "body.csv", [f"c{i}" for i in range(width + 1)]
    with body.open("w", encoding="utf-8") as copy:  # one encoding, and one kind of line end
        shutil.copyfileobj(file, copy, 1 << 20)
        # An unclosed quote swallows the rest of the file without an error, and this row with it.
        copy.write(f"\n{delimiter * width}{_END}\n")
    table = connection.read_csv(
        str(body),
        auto_detect=False,
        header=False,
        sep=delimiter,
        columns=dict.fromkeys(cells, "varchar"),
        null_padding=True,
        parallel=False,  # padding short rows in parallel fails on a line break inside quotes
        hive_partitioning=False,
        **_QUOTES,
    )
    return table, cells


def _position(name: str, header: list[str]) -> int:
    found = _names.find(name, header, "column")
    if header.count(found) > 1:
        raise ValueError(f"The header names the column {found!r} twice; rename one of them.")
    return header.index(found)


def _tidy(cell: str) -> str:
    return f"replace(lower(regexp_replace({cell}, '^[{_BLANK}]+|[{_BLANK}]+$', '', 'g')), '−', '-')"


def _truth(word: str) -> str:
    return f"case when {word} in ('true', 'yes') then 1 when {word} in ('false', 'no') then 0 end"


def _parsed(cell: str, mark: str) -> str:
    """SQL for the cell's number if ``mark`` is the decimal mark, or null if it is not one."""
    text, groups = _tidy(cell), f"[{',' if mark == '.' else '.'}''’{_BLANK}]"
    shape = rf"[-+]?(\d*|[1-9]\d{{0,2}}({groups}\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?"
    digits = f"replace(regexp_replace({text}, '{groups}', '', 'g'), ',', '.')"
    return f"if(regexp_full_match({text}, '{shape}'), try_cast({digits} as double), {_truth(text)})"


def _examples(table: Any, column: str, *, closely: bool) -> list[Any]:
    """Cells that are not numbers, need a decimal point, need a comma, or read two ways."""
    text = f"{column}_text"
    is_fraction = f"{text} is null and {column} % 1 != 0 and isfinite({column})"
    fraction = f"min({column}) filter ({is_fraction})::varchar"
    plain_point = table.aggregate(fraction).fetchall()[0][0]
    if not closely:
        return [None, plain_point, None, None]
    readings = f"{text}, {_parsed(text, '.')} as point, {_parsed(text, ',')} as comma"
    kinds = [
        f"point is null and comma is null and {_tidy(text)} not in {_MISSING}",
        "point is not null and comma is null",
        "point is null and comma is not null",
        "point != comma",
    ]
    distinct = table.project(text).filter(f"{text} is not null").distinct().project(readings)
    wrong, point, comma, either = distinct.aggregate(
        ", ".join(f"min({text}) filter ({kind})" for kind in kinds)
    ).fetchall()[0]
    return [wrong, point or plain_point, comma, either]


def _decimal_marks(
    examples: Mapping[str, list[Any]], headers: Mapping[str, str], decimal: str | None
) -> dict[str, str]:
    """Each column's decimal mark: as the caller says, or else as the column or the file shows."""
    shown = {
        new: {mark: value for mark, value in zip(_MARKS, found[1:3], strict=True) if value}
        for new, found in examples.items()
    }
    in_file = {mark for marks in shown.values() for mark in marks}
    chosen = {}
    for new, (text, _, _, either) in examples.items():
        column = f"Column {headers[new]!r} holds"
        if text is not None:
            raise ValueError(
                f"{column} {show(text)}, which is not a number. Correct it, leave the cell empty, "
                "or remove the row if it is a total or a repeated header."
            )
        marks = {decimal} if decimal else set(shown[new]) or in_file
        if len({*marks, *shown[new]}) > 1 and shown[new]:
            cases = " and ".join(
                f"{show(value)} with {_MARKS[mark]}" for mark, value in shown[new].items()
            )
            raise ValueError(
                f"{column} {cases}{f', but decimal={decimal!r}' * bool(decimal)}; use one mark."
            )
        if either is not None and len(marks) != 1:
            raise ValueError(
                f"{column} {show(either)}, whose mark could be for decimals or for thousands; "
                "pass decimal='.' or decimal=','."
            )
        chosen[new] = marks.pop() if len(marks) == 1 else "."
    return chosen
