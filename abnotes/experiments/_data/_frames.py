"""Any dataframe or file, opened as a Narwhals frame with plain column names."""

import glob
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import narwhals as nw

from abnotes import _checks
from abnotes._text import Notes
from abnotes.experiments._data import _names

Frame: TypeAlias = nw.LazyFrame[Any] | nw.DataFrame[Any]

# Streaming is twice as fast beyond this, but adds in no fixed order, so last digits vary by run.
_STREAM_FROM = 500_000


def fetch(frame: Frame) -> nw.DataFrame[Any]:
    """Run a query, and bring its few rows back."""
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


@contextmanager
def opened(
    data: Any,
    labels: Mapping[str, str],
    numbers: Mapping[str, str],
    decimal: str | None,
    encoding: str,
) -> Iterator[tuple[Frame, Notes]]:
    """The columns asked for under new names, the numbers as floats, and notes on the reading.

    ``labels`` and ``numbers`` map each new name to the caller's name for the column.
    """
    if not isinstance(data, str | os.PathLike):
        yield _select(data, labels, numbers), ()
        return

    import duckdb

    from abnotes.experiments._data import _csv

    path = Path(data).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"data={str(data)!r} is not a file. The working folder is {Path.cwd()}."
        )
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".gz", ".zip", ".json"):
        raise ValueError(f"{path.name} is not CSV or Parquet; save it as one, or pass a dataframe.")
    if decimal is not None:
        _checks.choice("decimal", decimal, (".", ","))
    # A roll-up that outgrows the memory limit spills to the temporary folder.
    with (
        TemporaryDirectory() as spill,
        duckdb.connect(config={"temp_directory": spill, "memory_limit": "1400MB"}) as connection,
    ):
        try:
            # In a notebook without widgets the bar is off already, and setting it raises.
            with suppress(duckdb.InvalidInputException):
                connection.execute("set enable_progress_bar = false")
            if path.suffix.lower() in (".parquet", ".pq"):
                # A Parquet file's minimum and maximum leave NaN out, and DuckDB would conclude
                # from them that there is none.
                connection.execute("set disabled_optimizers = 'statistics_propagation'")
                pattern = glob.escape(str(path.resolve()))
                table = connection.read_parquet(pattern, hive_partitioning=False)
                yield _select(table, labels, numbers), ()
            else:
                table, notes = _csv.read(
                    connection, path, Path(spill), labels, numbers, decimal, encoding
                )
                yield nw.from_native(table), notes
        except (
            duckdb.InvalidInputException,
            duckdb.ConversionException,
            duckdb.IOException,
        ) as error:
            cause = " ".join(str(error).split("Possible")[0].split())[:400]
            raise ValueError(f"{path.name} could not be read as a table. {cause}") from error


def _select(data: Any, labels: Mapping[str, str], numbers: Mapping[str, str]) -> Frame:
    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"data has columns that share a name; rename them. {error}") from error
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise TypeError(
            f"data is a {type(data).__name__}, but must be a dataframe, the path of a CSV or "
            "Parquet file, or a mapping from each arm to its totals."
        )
    names = frame.columns if isinstance(frame, nw.DataFrame) else frame.collect_schema().names()
    found = {new: _names.find(name, names, "column") for new, name in {**labels, **numbers}.items()}
    if isinstance(frame, nw.DataFrame):
        # Polars aggregates data in memory several times faster than pandas or Arrow does.
        columns = {
            new: _to_polars(frame[name], number=new in numbers) for new, name in found.items()
        }
        loaded = nw.from_dict(columns, backend="polars")
        chosen: Frame = loaded if len(loaded) < _STREAM_FROM else loaded.lazy()
    else:
        if hasattr(data, "toDF"):  # Spark reads a dot or backtick in a name as syntax
            frame = nw.from_native(data.toDF(*(f"c{i}" for i in range(len(names)))))
        chosen = frame.select(**{new: nw.nth(names.index(name)) for new, name in found.items()})

    schema = chosen.collect_schema()
    for new in numbers:
        if not (schema[new].is_numeric() or schema[new] in (nw.Boolean, nw.Unknown)):
            values = fetch(chosen.select(new).drop_nulls().head(10_000))[new].to_list()
            raise _not_numbers(found[new], values)
    return chosen.with_columns(nw.col(*numbers).cast(nw.Float64))


def _to_polars(column: nw.Series[Any], *, number: bool) -> Any:
    if column.dtype == nw.Decimal:  # Polars cannot hold the widest of these
        column = column.cast(nw.Float64 if number else nw.String)
    try:
        return column.to_polars()
    except (TypeError, ValueError, OverflowError):  # a pandas column of mixed Python objects
        present = zip(column.to_list(), column.is_null().to_list(), strict=True)
        values = [None if missing else value for value, missing in present]
    if number and not all(value is None or isinstance(value, Real | Decimal) for value in values):
        raise _not_numbers(column.name, values)
    convert = float if number else str
    return [None if value is None else convert(value) for value in values]


def _not_numbers(name: str, values: list[Any]) -> TypeError:
    def reads_as_number(value: Any) -> bool:
        try:
            float(value)
        except (TypeError, ValueError):
            return False
        return True

    others = [value for value in values if not isinstance(value, Real | None)]
    example = min(others, key=reads_as_number, default=None)
    return TypeError(
        f"Column {name!r} holds {_checks.show(example)}, which is not a number; convert the "
        "column, or pass the path of the file so that it is read for you."
    )
