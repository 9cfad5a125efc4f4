"""Checks on options and single numbers. Each error names the argument, its value and the rule."""

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from numbers import Real as RealNumber
from typing import Any, Literal, TypeAlias

import numpy as np

from abnotes._numeric import Real

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
Method: TypeAlias = Literal["auto", "exact", "asymptotic"]


def show(value: object) -> str:
    """A value as it should appear in an error message."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else text[:57] + "..."


def require(name: str, value: Real, holds: Real, rule: str) -> None:
    """Raise unless ``holds``, quoting the first element of ``value`` that breaks the rule."""
    if holds is not True and not np.all(holds):
        culprit = np.broadcast_to(value, np.shape(holds))[np.logical_not(holds)][0]
        raise ValueError(f"{name}={show(culprit)} {rule}.")


def fields(frozen: object, **checks: Callable[[str, Any], Any]) -> None:
    """Check some fields of a frozen dataclass, and keep what each check returns."""
    for name, check in checks.items():
        object.__setattr__(frozen, name, check(name, getattr(frozen, name)))


def number(name: str, value: Any) -> float:
    """One finite number, as a float."""
    if isinstance(value, bool) or not isinstance(value, (float, RealNumber, Decimal)):
        raise TypeError(f"{name}={show(value)} must be a number.")
    if not math.isfinite(value):
        raise ValueError(f"{name}={float(value)} must be a finite number.")
    return float(value)


def numbers(name: str, value: Any) -> Real:
    """One finite number, or a NumPy array of them for many experiments at once."""
    if not isinstance(value, np.ndarray):
        if isinstance(value, list):
            raise TypeError(f"{name}={show(value)} must be a number, or for a batch a NumPy array.")
        return number(name, value)
    if value.ndim == 0:
        return number(name, value.item())
    if value.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold numbers, not {value.dtype}.")
    value = np.asarray(np.ma.filled(value.astype(float), np.nan))
    require(name, value, np.isfinite(value), "must be a finite number")
    return value


def positive(name: str, value: Any) -> float:
    """One finite number above zero."""
    checked = number(name, value)
    require(name, value, checked > 0, "must be above 0")
    return checked


def counts(name: str, value: Any, least: int = 0) -> Real:
    """A whole number, or an array of them, no smaller than ``least``."""
    if type(value) is not int:  # a float would round a count beyond 2⁵³
        value = numbers(name, value)
        require(
            name, value, value // 1 == value, "must be a whole number; pass a count, not a rate"
        )
        value = value.astype(np.int64) if isinstance(value, np.ndarray) else int(value)
    require(name, value, value >= least, f"must be at least {least}")
    return value


def each_arm(name: str, value: Any, arms: int = 2) -> list[Any]:
    """A value for each arm, from one for all or from a sequence with the treatment's first."""
    values = list(value) if np.ndim(value) else [value] * arms
    if len(values) != arms:
        raise ValueError(
            f"{name}={show(value)} must be one number, or one for each sample, the treatment first."
        )
    return values


def per_arm(name: str, value: Any) -> tuple[int, int]:
    """The sizes of the treatment and the control, from one size for both or from a pair."""
    first, second = (counts(name, number(name, size), least=2) for size in each_arm(name, value))
    return first, second


def probability(name: str, value: Any) -> float:
    """One number strictly between 0 and 1."""
    checked = number(name, value)
    if not 0 < checked < 1:
        hint = f"; for {checked:g}%, pass {checked / 100:g}" if 1 < checked < 100 else ""
        raise ValueError(f"{name}={show(value)} must lie strictly between 0 and 1{hint}.")
    return checked


def decision_level(value: Any) -> float:
    """A confidence level that decides something, where α in its place would go unnoticed."""
    level = probability("confidence_level", value)
    require("confidence_level", level, level >= 0.5, "is too low; for a test at 5%, pass 0.95")
    return level


def column_name(name: str, value: Any) -> None:
    """Raise unless the value names a column, as opposed to being one."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be the name of a column, not a {type(value).__name__}.")


def choice(name: str, value: Any, allowed: Sequence[str]) -> None:
    """Raise unless the value is one of the allowed words."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name}={show(value)} must be one of {', '.join(map(repr, allowed))}.")


def entry(entries: Mapping[Any, Any], name: Any, kind: str) -> Any:
    """Look a name up, or raise a KeyError that lists the names there are."""
    if name not in entries:
        raise KeyError(f"{show(name)} is not {kind}; there are {list(entries)}.")
    return entries[name]


def flag(name: str, value: Any) -> None:
    """Raise unless the value is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name}={show(value)} must be True or False.")


def method(value: Any) -> None:
    """Check the choice between an exact p-value and its approximation."""
    choice("method", value, ("auto", "exact", "asymptotic"))


def nan_policy(value: Any) -> None:
    """Check the choice of what to do with missing values."""
    choice("nan_policy", value, ("raise", "omit"))


def options(alternative: Any, confidence_level: Any, policy: Any = "raise") -> float:
    """Check the options that every test takes, and return the confidence level as a float."""
    choice("alternative", alternative, ("two-sided", "greater", "less"))
    nan_policy(policy)
    return probability("confidence_level", confidence_level)
