"""Raw observations, from any array-like, as checked one-dimensional NumPy arrays."""

import re
from array import array
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Real as RealNumber
from typing import Any

import numpy as np

from abnotes._checks import NanPolicy, show
from abnotes._numeric import EPSILON, Array

# A label that marks a row or column of totals. It is for both Python's and DuckDB's patterns.
TOTAL = r"(?i)\s*((sub-?|grand )total.*|(totals?|summe|gesamt|итого|合计)(:| .{1,2}| control)?)\s*"
_TOTAL_WORDS = {"all", "average", "mean", "overall", "sum"}  # too common to look for in any cell
_MISSING_TYPES = {"NoneType", "NAType", "MaskedConstant"}


def to_array(sample: Any, name: str, ndim: int = 1) -> Array:
    """The sample as an array of bools, integers or floats, with NaN for each missing value."""
    if type(sample) is list and sample and type(sample[0]) is float and ndim == 1:
        with suppress(TypeError, OverflowError):  # faster than NumPy, and it refuses text and None
            return np.frombuffer(array("d", sample))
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


def complete_rows(columns: Mapping[str, Array], nan_policy: NanPolicy) -> tuple[list[Array], int]:
    """Columns of one length without the rows that miss a value, and how many rows those were."""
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
        return list(columns.values()), 0
    return [values[keep] for values in columns.values()], int(np.count_nonzero(~keep))


def observations(sample: Any, name: str, nan_policy: NanPolicy) -> tuple[Array, int]:
    """One checked sample, and how many missing values were dropped from it."""
    (values,), omitted = complete_rows({name: to_array(sample, name)}, nan_policy)
    return values, omitted


def aligned(samples: Mapping[str, Any], nan_policy: NanPolicy) -> tuple[list[Array], int]:
    """Checked columns whose rows belong together, and how many rows were dropped."""
    columns = {name: to_array(sample, name) for name, sample in samples.items()}
    first, *others = columns
    for name in others:
        if columns[name].size != columns[first].size:
            raise ValueError(
                f"{first} has {columns[first].size:,} values and {name} has "
                f"{columns[name].size:,}, but their rows must match one to one."
            )
        if _same_labels_in_another_order(samples[first], samples[name]):
            raise ValueError(
                f"{first} and {name} have the same index labels in different orders, and rows "
                "are matched by position; call .sort_index() on both."
            )
    return complete_rows(columns, nan_policy)


def _same_labels_in_another_order(first: Any, second: Any) -> bool:
    left, right = getattr(first, "index", None), getattr(second, "index", None)
    if left is None or right is None or not (hasattr(left, "isin") and hasattr(right, "isin")):
        return False
    return not left.equals(right) and bool(left.isin(right).all() and right.isin(left).all())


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


def require_single(name: str, value: Any) -> None:
    """Raise if this value belongs to a batch of experiments."""
    if isinstance(value, np.ndarray):
        raise TypeError(f"{name} is a batch of experiments; pass one experiment at a time.")


def omission_notes(omitted: Mapping[str, int], unit: str = "missing value") -> tuple[str, ...]:
    """One sentence for each sample that lost values."""
    return tuple(f"Omitted {plural(n, unit)} from {name}." for name, n in omitted.items() if n)


def plural(count: Any, noun: str) -> str:
    """A count with its noun: '1 pair', '2,000 pairs'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def two_samples(
    treatment: Any, control: Any, nan_policy: NanPolicy
) -> tuple[Array, Array, tuple[str, ...]]:
    """Two checked, independent samples of at least two values, with notes on any omitted."""
    first, lost_first = observations(treatment, "treatment", nan_policy)
    second, lost_second = observations(control, "control", nan_policy)
    require_size("treatment", first.size, 2)
    require_size("control", second.size, 2)
    if {first.dtype.name, second.dtype.name} == {"float32", "float64"}:
        # 0.1 is another number in each type, so ties show only at the coarser precision.
        limit = np.finfo(np.float32).max
        first, second = (
            values.clip(-limit, limit).astype(np.float32) for values in (first, second)
        )
    return first, second, omission_notes({"treatment": lost_first, "control": lost_second})


def pairs(
    treatment: Any, control: Any, nan_policy: NanPolicy, least: int = 1
) -> tuple[list[Array], tuple[str, ...]]:
    """The checked columns of a paired test, with a note on any pairs omitted.

    Without a control there is one column, which is taken to hold the differences.
    """
    samples = {"treatment": treatment} | ({} if control is None else {"control": control})
    columns, omitted = aligned(samples, nan_policy)
    require_size("the sample", columns[0].size, least, "complete pair")
    return columns, omission_notes({"the sample": omitted}, "incomplete pair")


def differences(columns: list[Array], margin: float = 0) -> tuple[Array, Array]:
    """The differences within ``pairs`` less a margin, and the rounding error each may carry."""
    gaps = np.subtract(columns[0], columns[1] if len(columns) > 1 else 0, dtype=float)
    if margin:
        gaps -= margin
    parts = [_rounding(values) for values in columns if not _is_exact(values)]
    noise = parts.pop() if parts else np.zeros(gaps.size)
    if len(columns) == 1:  # ready differences carry the rounding of larger numbers, now unknown
        noise *= 1024 if resolution(columns[0]) == EPSILON else 16
    for part in parts + [EPSILON * abs(margin)] * bool(margin):
        noise += part
    return gaps, noise


def _rounding(values: Array) -> Array:
    size: Array = np.abs(values, dtype=float)
    size *= resolution(values)
    return size


def _is_exact(values: Array) -> bool:
    """Whether these are whole numbers that their type holds without rounding."""
    if values.dtype.kind != "f":
        return True
    whole = values[0] % 1 == 0 and bool((values == np.rint(values)).all())
    return whole and float(np.abs(values).max()) * resolution(values) < 2


def named(argument: str, samples: Any, least: int = 0) -> dict[Any, Any]:
    """A mapping from name to sample, or a dataframe's columns, as a dictionary."""
    if isinstance(samples, Mapping):
        found = dict(samples)
    elif hasattr(samples, "columns"):
        labels = list(getattr(samples, "column_names", samples.columns))
        if len(set(labels)) < len(labels):
            raise ValueError(f"{argument} has two columns with one name; rename one of them.")
        found = {label: samples[label] for label in labels}
    else:
        raise TypeError(f"{argument}={show(samples)} must map names to values: {{'A': a, 'B': b}}.")
    require_size(argument, len(found), least, "group")
    return found
