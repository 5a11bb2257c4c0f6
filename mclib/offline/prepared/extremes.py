"""How large a reward may be, beyond what the log happens to hold."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mclib.core.errors import InputError
from mclib.core.labels import Floats

FEWEST_IN_TAIL = 12
HEAVY = 0.4  # a tail index of 1/2 makes the variance infinite, and one of 1 the mean


@dataclass(frozen=True, eq=False)
class Extremes:
    """Each array has two entries: downward and upward."""

    room: Floats
    """How far the lowest and the highest reward lie from the mean."""
    declared: bool = False
    """Whether those are the analyst's bounds, and not merely the extremes that were seen."""
    tail_index: Floats = field(default_factory=lambda: np.zeros(2))
    unseen: Floats = field(default_factory=lambda: np.zeros(2))
    """Where a tail is heavy, the total of the rewards too large to have occurred in a log of this size."""
    value_bounds: tuple[float, float] = (-np.inf, np.inf)
    """Rewards of one sign have a value of that sign."""

    @staticmethod
    def of(reward: NDArray[Any], bounds: tuple[float, float] | None = None) -> "Extremes":
        low, high, mean = float(reward.min()), float(reward.max()), float(reward.mean())
        if bounds and not bounds[0] <= low <= high <= bounds[1]:
            raise InputError(
                f"The logged rewards run from {low:g} to {high:g}, outside the bounds {bounds[0]:g} and "
                f"{bounds[1]:g}. Give bounds that no step's reward can pass."
            )
        low, high = bounds or ((0.0, 1.0) if reward.dtype == bool else (low, high))
        if low == high:  # one constant reward might have been 0
            low, high = min(low, 0.0), max(high, 0.0)
        tails = np.zeros((2, 2))
        if not bounds and reward.dtype != bool:
            distance = np.sort(reward.astype(float))
            distance -= distance[len(distance) // 2]
            tails = np.array([_tail(-distance[distance < 0]), _tail(distance[distance > 0][::-1])])
        signs = 0.0 if low >= 0 else -np.inf, 0.0 if high <= 0 and low < 0 else np.inf
        return Extremes(
            np.maximum([mean - low, high - mean], 0), bool(bounds), tails[:, 0], tails[:, 1], signs
        )


def _tail(largest_first: Floats) -> tuple[float, float]:
    """Hill's estimate of a tail's index, and the total that a power law with that index leaves unseen.

    Under such a law, i log(X_i / X_{i+1}) is exponential, and its mean is the index. Each term is capped, so that
    the one gap below a few losses of a fixed size does not pass for a tail.
    """
    k = min(round(len(largest_first) ** 0.5), len(largest_first) // 5)
    if k < FEWEST_IN_TAIL:
        return 0.0, 0.0
    gaps = -np.diff(np.log(largest_first[: k + 1])) * np.arange(1, k + 1)
    index = float(np.minimum(gaps, 3).mean())
    if index < HEAVY:
        return index, 0.0
    # A log that lacks its largest values also understates the index, so take that one standard error higher.
    high = min(index * (1 + k**-0.5), 0.9)
    return index, float(largest_first[k] * k**high * high / (1 - high))
