"""An estimate of a policy's value, with an interval that allows for outcomes too rare to have been seen.

Every estimator here is close to a sum of independent terms, one for each episode: its *influence*. Their spread
gives the standard error s (the delta method). The usual interval, 1.96 s to each side, fails when much of the
value rests on a few rare events, because a log that happens to hold too few of them has both a low estimate and
a low s. So each end lies at the distance d that solves

    d^2 = z^2 (s^2 + J d),

where J is what one such event adds to the estimate. Had the events been common enough to move the value by d,
they would have added J d to the variance. This is Wilson's interval when the rewards are clicks, and it
approaches the usual one when no outcome matters much.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mclib.core.distributions import student_quantile
from mclib.core.errors import InputError
from mclib.core.labels import Floats, Ints
from mclib.offline.prepared.extremes import Extremes


@dataclass(frozen=True, eq=False, repr=False)
class IntervalEstimate:
    """A value, and what decides its uncertainty. Subtract two from the same log to get their paired difference."""

    value: float
    influence: Floats
    """Each unit's share of the error."""
    leverage: Floats
    """How far the value moves when a step's reward rises by 1."""
    large_surprise: Floats
    """The size of a typical large surprise in one step, downward and upward."""
    extremes: Extremes
    groupings: tuple[Ints, ...] = ()
    """Ways in which the units fall into clusters. The one that gives the widest interval counts."""
    thin_error: Floats | float = 0.0
    """Per step, a standard deviation that the influence misses, where a pair was logged only a few times."""
    bias_bound: float = 0.0
    """The most bias that the gaps in the log are likely to cause, in either direction."""
    value_bounds: tuple[float, float] = (-np.inf, np.inf)

    @property
    def standard_error(self) -> float:
        """The largest over the groupings."""
        return max(error for error, _ in self._errors)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        check_level(level)
        quantiles = [(float(student_quantile((1 + level) / 2, df)), error) for error, df in self._errors]
        z, error = max(quantiles, key=lambda pair: pair[0] * pair[1])
        event, largest, unseen = self._events
        half = z**2 * event / 2
        distance = half + np.sqrt(half**2 + (z * error) ** 2)
        # The rule of three: an outcome that was never seen may still be expected this many times.
        distance = (
            np.hypot(np.maximum(distance, -np.log((1 - level) / 2) * largest), self.bias_bound) + unseen
        )
        low, high = np.clip(self.value + distance * [-1, 1], *self.value_bounds).tolist()
        return min(low, self.value), max(high, self.value)

    @property
    def width(self) -> float:
        low, high = self.interval()
        return high - low

    @cached_property
    def _errors(self) -> list[tuple[float, float]]:
        thin = float(np.sqrt(np.sum(np.square(self.thin_error))))
        return [
            (np.hypot(error, thin).item(), df)
            for error, df in standard_errors(self.influence, self.groupings)
        ]

    @cached_property
    def _events(self) -> Floats:
        """What three things would do to the value, down and up: a rare event, the largest one, and an unseen tail."""
        event, possible, largest, unseen = np.zeros((4, 2))
        room, surprise = self.extremes.room, self.large_surprise
        likely_room = np.minimum(room, 2 * surprise.max()) if surprise.max() > 1e-9 * room.max() else room
        squares = self.leverage @ self.leverage
        for sign in (1, -1):  # a step with negative leverage turns a rise in reward into a fall in value
            part = np.maximum(sign * self.leverage, 0)
            if (own_squares := part @ part) > 0:
                cubes, typical = (part * part) @ part, own_squares / part.sum()
                event += cubes / squares * surprise[::sign]
                possible = np.maximum(possible, cubes / own_squares * room[::sign])
                largest = np.maximum(largest, typical * likely_room[::sign])
                unseen = np.maximum(unseen, typical * self.extremes.unseen[::sign])
        event = np.maximum(event, large_surprises(self.influence))
        event -= event.min() / 2  # what the two sides share is noise, not skew
        return np.array([np.maximum(event, possible) if self.extremes.declared else event, largest, unseen])

    def __sub__(self, other: "IntervalEstimate") -> "IntervalEstimate":
        return IntervalEstimate(
            self.value - other.value,
            self.influence - other.influence,
            self.leverage - other.leverage,
            np.maximum(self.large_surprise, other.large_surprise),
            self.extremes,
            self.groupings,
            self.thin_error - other.thin_error,
            self.bias_bound + other.bias_bound if (self.leverage != other.leverage).any() else 0.0,
        )

    def __repr__(self) -> str:
        return f"{self.value:.6g} ± {self.standard_error:.2g}"


@dataclass(frozen=True, repr=False)
class Envelope:
    """Estimates of which any may be the right one. The first gives the value, and the interval spans them all."""

    estimates: list[IntervalEstimate]

    @property
    def value(self) -> float:
        return self.estimates[0].value

    @property
    def standard_error(self) -> float:
        return max(each.standard_error for each in self.estimates)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        ends = np.clip([each.interval(level) for each in self.estimates], *self.estimates[0].value_bounds)
        return min(float(ends.min()), self.value), max(float(ends.max()), self.value)

    def __repr__(self) -> str:
        return " or ".join(map(repr, self.estimates))


def standard_errors(influence: Floats, groupings: tuple[Ints, ...]) -> list[tuple[float, float]]:
    """The standard error of a sum of terms, and its degrees of freedom, under each grouping of them into clusters.

    A cluster draws the estimate toward itself, which hides a part of its error equal to its share of the units.
    """
    found: list[tuple[float, float]] = []
    for cluster in groupings:
        share = np.bincount(cluster) / len(cluster)
        if share.max() < 1:
            variance = np.sum(np.bincount(cluster, influence) ** 2 / (1 - share))
            found.append((float(np.sqrt(variance)), max(float(1 / (share @ share)) - 1, 1.0)))
    n = len(influence)
    return found or [(float(np.sqrt(influence @ influence * n / (n - 1))) if n > 1 else np.nan, n - 1)]


def large_surprises(surprises: Floats) -> Floats:
    """Each side's third moment over the variance: 1 upward for rare clicks, 0.8 sigma for normal noise."""
    squares = surprises * surprises
    if not (total := squares.sum()) > 0:
        return np.zeros(2)
    upward = squares @ np.maximum(surprises, 0)
    return np.maximum([upward - squares @ surprises, upward], 0) / total


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"A confidence level lies between 0 and 1, such as 0.95, not {level!r}.")
