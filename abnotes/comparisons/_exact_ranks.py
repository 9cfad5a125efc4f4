"""Exact null distributions of rank statistics, ties included.

Midranks are whole or half numbers, so the counting is done on twice the ranks.
"""

import math
from functools import lru_cache

import numpy as np

from abnotes._checks import Method
from abnotes._numeric import Array
from abnotes.comparisons._exact import from_ratios

MOST_U_COST = 20_000  # 100 per arm without ties; by default the limit is 1,000, or 22 per arm


def u_is_exact(method: Method, m: int, n: int, end_tie: int) -> bool:
    """Whether to count U's distribution. ``end_tie`` is the larger tie at either end."""
    rest = m + n - end_tie
    cost = min(m, n, rest + 1) * (rest + 1)  # its square is about the work
    return _is_exact(method, cost, 1000, MOST_U_COST, f"{m:,} against {n:,} values")


def signed_rank_is_exact(method: Method, pairs: int) -> bool:
    """Whether to count W's distribution, for so many untied pairs."""
    return _is_exact(method, pairs, 100, 1000, f"{pairs:,} pairs")


def _is_exact(method: Method, cost: int, by_default: int, at_most: int, data: str) -> bool:
    if method == "exact" and cost > at_most:
        raise ValueError(
            f"method='exact' would be too slow for {data}; "
            "leave method out to use the normal approximation."
        )
    return method == "exact" or (method == "auto" and cost <= by_default)


def doubled_midranks(tie_sizes: Array) -> Array:
    """Twice the midrank of each group of tied values, from the lowest group up."""
    return 2 * np.cumsum(tie_sizes) - tie_sizes + 1  # type: ignore[no-any-return]


def u_tails(tie_sizes: Array, m: int, u: float) -> tuple[float, float]:
    """P(U ≤ u) and P(U ≥ u), when ``m`` of the values are dealt to the treatment at random."""
    n = int(tie_sizes.sum()) - m
    if m > n:  # deal the smaller group
        return u_tails(tie_sizes, n, m * n - u)[::-1]
    if tie_sizes[-1] > tie_sizes[0]:  # put the larger end group first
        return u_tails(tie_sizes[::-1], m, m * n - u)[::-1]

    doubled_u, mass = _u_distribution(tuple(tie_sizes.tolist()), m)
    return float(mass[doubled_u <= 2 * u].sum()), float(mass[doubled_u >= 2 * u].sum())


@lru_cache(maxsize=8)  # in a simulation without ties, every sample has the same distribution
def _u_distribution(tie_sizes: tuple[int, ...], m: int) -> tuple[Array, Array]:
    """The values that twice U can take, not all distinct, and their probabilities."""
    # The lowest group, often a heap of zeros, is handled by formula. For the other values,
    # ways[k, s] counts the choices of k whose doubled ranks, among themselves, sum to s units.
    heap, groups = tie_sizes[0], np.array(tie_sizes[1:], dtype=int)
    ranks = np.repeat(doubled_midranks(groups), groups)
    unit = int(np.gcd.reduce(ranks, initial=2))  # without ties every doubled rank is even
    ranks //= unit
    most = min(m, ranks.size)
    totals = np.concatenate(([0], np.cumsum(ranks))).tolist()
    ways = np.zeros((most + 1, totals[-1] - totals[ranks.size - most] + 1))
    ways[0, 0] = 1
    for dealt, rank in enumerate(ranks.tolist()):
        rows = min(dealt + 1, most)
        width = totals[dealt] - totals[dealt - rows + 1] + 1
        ways[1 : rows + 1, rank : rank + width] += ways[:rows, :width]

    # The remaining m − k come from the heap, in C(heap, m − k) ways.
    k = np.arange(max(m - heap, 0), most + 1)
    mass = ways[k[0] :] * from_ratios((m - k[:-1]) / (heap - m + k[:-1] + 1))[:, None]
    base = (m - k) * (heap + 1) + 2 * heap * k - m * (m + 1)
    return base[:, None] + unit * np.arange(ways.shape[1]), mass / mass.sum()


def signed_rank_tails(tie_sizes: Array, w: float) -> tuple[float, float]:
    """P(W ≤ w) and P(W ≥ w), when each rank joins the sum W on the toss of a coin."""
    doubled = np.repeat(doubled_midranks(tie_sizes), tie_sizes)
    unit = int(np.gcd.reduce(doubled))
    ranks, seen = (doubled // unit).tolist(), round(2 * w) // unit
    nearer = min(seen, sum(ranks) - seen)  # W is symmetric, so count from the nearer end
    ways, reached = np.zeros(nearer + 1), 1
    ways[0] = 1
    for rank in ranks:
        if rank <= nearer:
            reached = min(reached + rank, nearer + 1)
            ways[rank:reached] += ways[: reached - rank]
    inside, edge = (math.ldexp(count, -len(ranks)) for count in (ways[:-1].sum(), ways[-1]))
    return (inside + edge, 1 - inside) if nearer == seen else (1 - inside, inside + edge)
