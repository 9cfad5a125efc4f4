"""The numerical side of the linear model: a stable solution, and robust standard errors."""

import math
from dataclasses import dataclass

import numpy as np

from abnotes._columns import resolution
from abnotes._numeric import EPSILON, Array

_COLLINEAR = 1e-10  # a column is collinear if no more than this share of it is its own


@dataclass(frozen=True)
class LeastSquares:
    """A least-squares solution, by QR on centred columns of unit length.

    Centring and scaling first means that a column's offset and units cost no precision.
    """

    estimates: Array
    root: Array  # root @ root.T is the inverse of XᵀX
    residuals: Array
    residual_length: float  # the square roots of the two sums of squares
    total_length: float
    columns: Array  # the centred, scaled predictors, one to a row
    whitener: Array  # whitener.T @ columns has orthonormal rows

    @classmethod
    def of(cls, outcome: Array, design: list[Array], names: list[str]) -> "LeastSquares":
        from scipy import linalg

        n, k = outcome.size, len(design)
        columns = np.array([*design, outcome], dtype=float)
        means = columns[:, 0].copy()
        columns -= means[:, None]  # leaves a constant column exactly zero
        rest = columns.mean(axis=1)
        columns -= rest[:, None]
        means += rest
        lengths = np.array([linalg.norm(column, check_finite=False) for column in columns])
        # What rounding alone could leave of each column, as a share of its length.
        sizes = np.hypot(means * math.sqrt(n), lengths) / np.where(lengths > 0, lengths, np.nan)
        noise = sizes * [resolution(column) for column in (*design, outcome)]
        for name, share in zip([*names[1:], None], noise, strict=True):
            if not share < 1:
                raise ValueError(
                    "y has zero variance, so there is nothing to explain."
                    if name is None
                    else f"predictors[{name!r}] is constant, like the intercept; drop it."
                )
        columns /= lengths[:, None]

        r = linalg.qr(columns.T, mode="raw", check_finite=False)[1]
        _refuse_collinear(r, noise, names[1:])
        inverse = np.linalg.inv(r[:k, :k])
        standard = inverse @ r[:k, k]
        residuals = (columns[k] - standard @ columns[:k]) * lengths[k]

        slopes, slope_root = standard * lengths[k] / lengths[:k], inverse / lengths[:k, None]
        root = np.zeros((k + 1, k + 1))
        root[0, 0], root[0, 1:], root[1:, 1:] = n**-0.5, -means[:k] @ slope_root, slope_root
        estimates = np.concatenate(([means[k] - means[:k] @ slopes], slopes))
        left = float(abs(r[k, k]) * lengths[k])
        return cls(estimates, root, residuals, left, float(lengths[k]), columns[:k], inverse)

    def robust(self, names: list[str]) -> tuple[Array, Array]:
        """Each coefficient's HC2 standard error, and Bell and McCaffrey's degrees of freedom."""
        n = self.residuals.size
        basis = np.vstack([np.full(n, n**-0.5), self.whitener.T @ self.columns])
        leverage = np.einsum("ji,ji->i", basis, basis)
        if leverage.max() > 1 - 1e-9:
            raise ValueError(
                f"robust=True cannot estimate the variance of row {leverage.argmax()}, which alone "
                "decides a coefficient; look for a group with one observation."
            )
        squares = (self.residuals / self.residual_length) ** 2
        lengths = np.hypot.reduce(self.root, axis=1)
        errors, dfs = np.empty((2, len(names)))
        for j, name in enumerate(names):
            weights = (self.root[j] / lengths[j] @ basis) ** 2 / (1 - leverage)
            if not weights @ squares > 1e-24 / n:
                raise ValueError(
                    f"robust=True finds zero variance in the rows that decide {name!r}."
                )
            errors[j] = math.sqrt(weights @ squares) * lengths[j] * self.residual_length
            dfs[j] = 1 / (
                weights**2 @ (1 - 2 * leverage) + (((basis * weights) @ basis.T) ** 2).sum()
            )
        return errors, dfs


def _refuse_collinear(r: Array, noise: Array, names: list[str]) -> None:
    """Raise at the first column, the outcome included, that the columns before it determine."""
    for j in range(1, len(r)):
        if abs(r[j, j]) > 1e-4 + noise.max():
            continue
        weights = np.abs(np.linalg.solve(r[:j, :j], r[:j, j]))
        floor = _COLLINEAR if j < len(names) else 100 * EPSILON
        if abs(r[j, j]) > floor + noise[j] + weights @ noise[:j]:
            continue
        if j == len(names):
            raise ValueError(
                "y is an exact function of the predictors, so the errors have zero variance; "
                "check that no predictor was computed from y."
            )
        partners = [
            name for name, w in zip(names, weights, strict=False) if w > 1e-6 * weights.max()
        ]
        raise ValueError(
            f"predictors[{names[j]!r}] is collinear with {', '.join(map(repr, partners))} (and the "
            "intercept), so their effects cannot be told apart; drop one of them."
        )
