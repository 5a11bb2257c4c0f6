"""The loops of the book's boxes, done for all episodes at once. Episodes lie end to end, between their `offsets`."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mclib.core.labels import Floats, Ints

SHORT = 200  # for one episode of up to this many steps, plain Python is faster than arrays


def sum_backward(terms: Floats, factors: Any, offsets: Ints) -> Floats:
    """Solve x_t = terms_t + factors_t x_{t+1} in every episode at once, with x = 0 after the last step.

    Joining each even step to the next leaves the same problem at half the length, and its answer gives the odd
    steps. So episodes of 1,000 steps take 10 ever shorter passes and not 1,000.
    """
    if len(offsets) == 2 and offsets[1] <= SHORT and isinstance(factors, int | float):
        backward = accumulate(terms[::-1].tolist(), lambda later, term: term + factors * later)
        return np.array([*backward][::-1], dtype=float)
    return _solve_backward(terms, factors, offsets, np.add, np.multiply, 0.0)


def product_after(factors: Floats, offsets: Ints) -> Floats:
    """For each step, the product of the factors of the later steps in its episode.

    >>> product_after(np.array([5, 3, 2, 7]), np.array([0, 3, 4]))
    array([6., 2., 1., 1.])
    """
    last = np.zeros(len(factors))
    last[offsets[1:] - 1] = 1
    return sum_backward(last, np.append(factors[1:], 0), offsets)


def max_backward(terms: ArrayLike, increments: ArrayLike, offsets: Ints) -> Floats:
    """Solve x_t = max(terms_t, increments_t + x_{t+1}) in the same way.

    >>> max_backward([0, 0, 5], -3, np.array([0, 3]))
    array([0., 2., 5.])
    """
    return _solve_backward(terms, increments, offsets, np.maximum, np.add, -np.inf)


def _solve_backward(
    terms: ArrayLike, factors: ArrayLike, offsets: Ints, plus: np.ufunc, times: np.ufunc, zero: float
) -> Floats:
    def solve(x: Floats, factor: Floats) -> Floats:
        if (factor != zero).any():
            pairs = len(x) // 2
            joined, joined_factor = x[::2].copy(), np.full(len(x) - pairs, zero)
            plus(joined[:pairs], times(factor[:-1:2], x[1::2]), out=joined[:pairs])
            times(factor[:-1:2], factor[1::2], out=joined_factor[:pairs])
            x[::2] = joined = solve(joined, joined_factor)
            plus(x[1:-1:2], times(factor[1:-1:2], joined[1:]), out=x[1:-1:2])
        return x

    x = np.array(terms, dtype=float)
    factor = np.full(len(x), factors, dtype=float)
    factor[offsets[1:] - 1] = zero
    return solve(x, factor)


def first_visits(key: Ints, offsets: Ints) -> Ints:
    """The steps at which a key, such as a state, occurs for the first time in its episode.

    >>> first_visits(np.array([7, 7, 9, 7]), offsets=np.array([0, 3, 4]))
    array([0, 3, 2])
    """
    if len(offsets) == 2 and len(key) <= SHORT:
        earliest = dict(zip(key[::-1].tolist(), range(len(key) - 1, -1, -1), strict=True))
        return np.array([*earliest.values()])
    _, step, first = group_visits(key, episode_of_step(offsets))
    return step.take(first)


def episode_of_step(offsets: Ints) -> Ints:
    begins = np.zeros(offsets[-1], dtype=np.int32)
    begins[offsets[1:-1]] = 1
    return begins.cumsum(dtype=np.int32)


def group_visits(key: Ints, episode: Ints) -> tuple[Ints, Ints, Ints]:
    """Sort the steps by key and then by time, so that one episode's visits to one key lie together.

    Returns the sorted keys, the step that each came from, and the places where such a run of visits begins. The
    step at the beginning of a run is a first visit.
    """
    bits = len(key).bit_length()
    narrow = int(key.max(initial=0)).bit_length() + bits < 32
    packed: Ints = np.left_shift(key, bits, dtype=np.int32 if narrow else np.int64)
    packed |= np.arange(len(key), dtype=packed.dtype)
    packed.sort()  # one sort of plain integers is several times faster than a stable argsort
    key, step = packed >> bits, (packed & ((1 << bits) - 1)).astype(np.intp)
    return key, step, run_starts(key, episode.take(step))


def run_starts(*columns: Ints) -> Ints:
    """The rows at which any of the columns takes a new value.

    >>> run_starts(np.array([3, 3, 5, 8, 8]))
    array([0, 2, 3])
    """
    new = np.zeros(len(columns[0]), dtype=bool)
    new[:1] = True
    for column in columns:
        new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(new)
