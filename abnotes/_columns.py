"""Raw observations, from any array-like, as checked one-dimensional NumPy arrays."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Real as RealNumber
from typing import Any, TypeVar

import numpy as np

from abnotes._checks import NanPolicy, show
from abnotes._numeric import EPSILON, Array
from abnotes._text import Notes, plural

# A label that marks a row or column of totals. It is for both Python's and DuckDB's patterns.
TOTAL = r"(?i)\s*((sub-?|grand )total.*|(totals?|summe|gesamt|итого|合计)(:| .{1,2}| control)?)\s*"
_TOTAL_WORDS = {"all", "average", "mean", "overall", "sum"}  # too common to look for in any cell
_MISSING_TYPES = {"NoneType", "NAType", "MaskedConstant"}

Reduced = TypeVar("Reduced")


def to_array(sample: Any, name: str, ndim: int = 1) -> Array:
    """The sample as an array of bools, integers or floats, with NaN for each missing value."""
    if hasattr(sample, "to_pylist") and getattr(sample, "null_count", None):
        sample = sample.to_pylist()  # NumPy would read a null in an Arrow dictionary as a value
    try:
        values = np.asarray(sample)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error
    if values.ndim == 0:
        raise TypeError(
            f"{name}={show(sample)} must be the observations themselves: a list, array or column."
        )
    if values.ndim != ndim:
        fix = "pass one column" if ndim == 1 else "pass a list of rows"
        raise ValueError(f"{name} has shape {values.shape}, but must be {ndim}-dimensional; {fix}.")
    if isinstance(sample, np.ma.MaskedArray) and np.ma.is_masked(sample):
        values = np.where(np.ma.getmaskarray(sample), np.array(None), values)
        floats = _from_objects(values, name)
        return floats.astype(sample.dtype) if sample.dtype.kind == "f" else floats
    if values.dtype.kind in "biuf":
        return values
    if values.dtype.kind in "OUST":
        return _from_objects(np.asarray(sample, dtype=object), name)
    raise TypeError(
        f"{name} holds {values.dtype} values; convert them to real numbers first "
        "(durations to seconds, for example)."
    )


def _from_objects(values: Array, name: str) -> Array:
    items = values.ravel().tolist()
    kinds = set(map(type, items))
    missing = {kind for kind in kinds if kind.__name__ in _MISSING_TYPES}
    wrong = {k for k in kinds - missing if not issubclass(k, RealNumber | Decimal | np.bool_)}
    if wrong:
        position = next(i for i, item in enumerate(items) if type(item) in wrong)
        raise TypeError(
            f"{name} holds {show(items[position])} at position {position}, which is not a number; "
            "convert the column to numbers first."
        )
    if missing:
        items = [np.nan if type(item) in missing else item for item in items]
    single = kinds - missing == {np.float32}  # its rounding error matters for ties
    return np.array(items, dtype=np.float32 if single else float).reshape(values.shape)


def complete_rows(
    columns: Mapping[str, Array], nan_policy: NanPolicy, row: str = "row"
) -> tuple[list[Array], Notes]:
    """Columns of one length without the rows that miss a value, and a note if there were any."""
    keep = None
    for name, values in columns.items():
        if values.dtype.kind != "f":
            continue
        present = np.isfinite(values)
        if present.all():
            continue
        if infinite := np.count_nonzero(np.isinf(values)):
            raise ValueError(
                f"{name} has {plural(infinite, 'infinite value')}; look for a division by zero."
            )
        if nan_policy == "raise":
            raise ValueError(
                f"{name} has {plural(np.count_nonzero(~present), 'missing value')} among "
                f"{values.size:,}; fill in what is missing, or pass nan_policy='omit' to drop it."
            )
        keep = present if keep is None else keep & present
    if keep is None:
        return list(columns.values()), ()
    lost = np.count_nonzero(~keep)
    if len(columns) == 1:
        note = f"Omitted {plural(lost, 'missing value')} from {next(iter(columns))}."
    else:
        note = f"Omitted {plural(lost, f'incomplete {row}')}."
    return [values[keep] for values in columns.values()], (note,)


def observations(
    sample: Any, name: str, nan_policy: NanPolicy, least: int = 2
) -> tuple[Array, Notes]:
    """One checked sample, and a note if missing values were dropped from it."""
    (values,), notes = complete_rows({name: to_array(sample, name)}, nan_policy)
    require_size(name, values.size, least)
    return values, notes


def aligned(samples: Mapping[str, Any]) -> dict[str, Array]:
    """Columns whose rows belong together, not yet checked for missing values."""
    columns = {name: to_array(sample, name) for name, sample in samples.items()}
    first, *others = columns
    for name in others:
        if columns[name].size != columns[first].size:
            raise ValueError(
                f"{first} has {columns[first].size:,} values and {name} has "
                f"{columns[name].size:,}, but their rows must match one to one."
            )
        if _out_of_step(samples[first], samples[name]):
            raise ValueError(
                f"{first} and {name} share index labels but have different indexes, and rows are "
                "matched by position. Take both from one dataframe, with nan_policy='omit' in "
                "place of .dropna(), or call .sort_index(); if the positions are right, pass "
                ".to_numpy()."
            )
    return columns


def _out_of_step(first: Any, second: Any) -> bool:
    """Whether two pandas columns seem to come from the same rows, sorted or filtered apart."""
    left, right = getattr(first, "index", None), getattr(second, "index", None)
    if left is None or right is None or not (hasattr(left, "isin") and hasattr(right, "isin")):
        return False
    return not left.equals(right) and bool(left.to_flat_index().isin(right.to_flat_index()).any())


def resolution(values: Array) -> float:
    """The relative rounding error of the values' own type, and never less than a double's."""
    return max(float(np.finfo(values.dtype).eps), EPSILON) if values.dtype.kind == "f" else EPSILON


def is_total(label: object) -> bool:
    """Whether the label of an arm, a row or a column says that it is a total."""
    return bool(re.fullmatch(TOTAL, str(label))) or str(label).strip().lower() in _TOTAL_WORDS


def require_size(name: str, size: Any, least: int, unit: str = "observation") -> None:
    """Raise if a group, or any group in a batch, is too small."""
    smallest = int(size.min()) if isinstance(size, np.ndarray) else size
    if smallest < least:
        raise ValueError(f"{name} has {plural(smallest, unit)}; at least {least} needed.")


def require_single(name: str, *values: Any) -> None:
    """Raise if any of these values belongs to a batch of experiments."""
    if np.ndarray in map(type, values):
        raise TypeError(f"{name} is a batch of experiments; pass one experiment at a time.")


def arms(treatment: Any, control: Any) -> dict[str, Any]:
    """The one or two samples of a test, by the names that errors use."""
    return {"treatment": treatment} | ({} if control is None else {"control": control})


def reduce_each(
    reduce: Callable[..., tuple[Reduced, Notes]], samples: Mapping[str, Any], *options: Any
) -> tuple[list[Reduced], Notes]:
    """``reduce(sample, name, *options)`` for independent samples, with all their notes."""
    reduced: list[Reduced] = []
    notes: Notes = ()
    for name, sample in samples.items():
        value, note = reduce(sample, name, *options)
        reduced.append(value)
        notes += note
    return reduced, notes


def two_samples(treatment: Any, control: Any, nan_policy: NanPolicy) -> tuple[Array, Array, Notes]:
    """Two checked samples at one precision, for the tests that order their values together."""
    both = {"treatment": treatment, "control": control}
    samples, notes = reduce_each(observations, both, nan_policy)
    if {values.dtype.name for values in samples} == {"float32", "float64"}:
        # 0.1 is another number in each type, so ties show only at the coarser precision.
        limit = np.finfo(np.float32).max
        samples = [values.clip(-limit, limit).astype(np.float32) for values in samples]
        notes += ("One arm is float32, so both were compared to its seven digits.",)
    return samples[0], samples[1], notes


def as_mapping(argument: str, samples: Any, least: int = 0) -> dict[Any, Any]:
    """A mapping from name to sample, or a dataframe's columns, as a dictionary."""
    if isinstance(samples, Mapping):
        found = dict(samples)
    elif hasattr(samples, "explain"):  # Polars, DuckDB and Spark all explain their queries
        raise TypeError(f"{argument} is a lazy query; collect it into a dataframe first.")
    elif hasattr(samples, "columns"):
        labels = list(getattr(samples, "column_names", samples.columns))
        if len(set(labels)) < len(labels):
            raise ValueError(f"{argument} has two columns with one name; rename one of them.")
        found = {label: samples[label] for label in labels}
    else:
        raise TypeError(f"{argument}={show(samples)} must map names to values: {{'A': a, 'B': b}}.")
    require_size(argument, len(found), least, "group")
    return found


def complete_pairs(
    treatment: Any, control: Any, nan_policy: NanPolicy, least: int = 1
) -> tuple[list[Array], Notes]:
    """The checked columns of a paired test, with a note on any pairs omitted.

    Without a control there is one column, which is taken to hold the differences.
    """
    matched = aligned(arms(treatment, control))
    columns, notes = complete_rows(matched, nan_policy, "pair")
    require_size("the sample", columns[0].size, least, "complete pair")
    return columns, notes
