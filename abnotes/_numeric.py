"""Numerical tools that the statistics share: batching and root finding."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

# One number, or an array with one number for each of many experiments.
Real: TypeAlias = Any
Array: TypeAlias = NDArray[Any]
Interval: TypeAlias = tuple[Real, Real]
Lift: TypeAlias = tuple[Real, Real, Real]  # the estimate, then its two limits
Batch = TypeVar("Batch")

EPSILON = float(np.finfo(float).eps)


def unbox(value: Real) -> Real:
    """Turn a NumPy scalar into a Python float, and leave an array as it is."""
    return value if isinstance(value, np.ndarray) and value.ndim else float(value)


def take(batch: Batch, chosen: Array) -> Batch:
    """Some of the experiments in a batch: every array in it, at any depth, is indexed."""
    if isinstance(batch, np.ndarray):
        return batch[chosen]  # type: ignore[return-value]
    if is_dataclass(batch) and not isinstance(batch, type):
        parts = {field.name: take(getattr(batch, field.name), chosen) for field in fields(batch)}
        return replace(batch, **parts)
    return batch


def elementwise(function: Callable[..., Any], *arguments: Any, outputs: int = 1) -> Any:
    """Call a function of scalars once, or once for each element if it is given arrays."""
    if any(map(np.ndim, arguments)):
        # Python's arithmetic leaves floating-point flags set, which NumPy would report as its own.
        with np.errstate(all="ignore"):
            return np.vectorize(function, otypes=[float] * outputs)(*arguments)
    return function(*arguments)


def solve(function: Callable[[float], float], target: float, start: float, step: float) -> float:
    """Find where an increasing function reaches a target, walking out from ``start``."""
    from scipy.optimize import brentq

    def gap(x: float) -> float:
        return function(x) - target

    tolerance = step * 1e-11
    if gap(start) > 0:
        step = -step
    while gap(start + step) * step < 0:
        start, step = start + step, 2 * step
    return float(brentq(gap, start, start + step, xtol=tolerance))
