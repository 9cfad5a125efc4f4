"""Matched pairs: their differences, and which of those are only rounding error."""

from typing import Any

import numpy as np

from abnotes import _columns
from abnotes._checks import NanPolicy
from abnotes._numeric import EPSILON, Array
from abnotes._text import Notes, plural


def complete(
    treatment: Any, control: Any, nan_policy: NanPolicy, least: int = 1
) -> tuple[list[Array], Notes]:
    """The checked columns of a paired test, with a note on any pairs omitted.

    Without a control there is one column, which is taken to hold the differences.
    """
    matched = _columns.aligned(_columns.arms(treatment, control))
    columns, notes = _columns.complete_rows(matched, nan_policy, "pair")
    _columns.require_size("the sample", columns[0].size, least, "complete pair")
    return columns, notes


def differences(columns: list[Array], margin: float = 0) -> tuple[Array, Array]:
    """The differences within the pairs less a margin, and the rounding error each may carry."""
    gaps = np.subtract(columns[0], columns[1] if len(columns) > 1 else 0, dtype=float)
    parts = [_rounding(values) for values in columns if not _is_exact(values)]
    noise = parts[0] if parts else np.zeros(gaps.size)
    if len(parts) == 2:
        noise += parts[1]
    if len(columns) == 1:  # ready differences carry the rounding of larger numbers, now unknown
        noise *= 1024 if _columns.resolution(columns[0]) == EPSILON else 16
    if margin:
        gaps -= margin
        noise += EPSILON * abs(margin)
    return gaps, noise


def tie_notes(pairs: int, untied: int) -> Notes:
    """Say how many tied pairs were set aside, or raise if that is all of them."""
    if untied == 0:
        raise ValueError(
            f"treatment and control are tied in every pair ({pairs:,}), so there is nothing to "
            "test; check that they are different columns."
        )
    return (f"Set aside {plural(pairs - untied, 'tied pair')}.",) if untied < pairs else ()


def _rounding(values: Array) -> Array:
    size: Array = np.abs(values, dtype=float)
    size *= _columns.resolution(values)
    return size


def _is_exact(values: Array) -> bool:
    """Whether these are whole numbers that their type holds without rounding."""
    if values.dtype.kind != "f":
        return True
    whole = values[0] % 1 == 0 and bool((values == np.rint(values)).all())
    return whole and float(np.abs(values).max()) * _columns.resolution(values) < 2
