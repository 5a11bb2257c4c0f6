"""Weighted per-decision importance sampling, with the steps for which its weights can be trusted.

It assumes nothing of the state, only true propensities. Its weakness is that the weights that
matter most are the least likely to have been logged, and a log without them looks healthy. So the weights' variance
is worked out from the two policies, as well as measured.
"""

from functools import cached_property

import numpy as np

from mclib import importance
from mclib.core.labels import Bools, Floats
from mclib.offline.estimators.intervals import IntervalEstimate, large_surprises
from mclib.offline.prepared.aligned_log import AlignedLog

FEWEST_EFFECTIVE = 25  # episodes
LARGEST_LOG = 300.0


class Weights:
    """The product of ratios up to each step. An episode that has ended keeps its last weight, and earns 0.

    One that was truncated drops out, and those that were recorded further stand in for it.
    """

    def __init__(self, aligned: AlignedLog) -> None:
        self.aligned, self.steps, steps = aligned, aligned.steps, aligned.steps
        self.log_stand_in = np.append(0, np.log(steps.stand_in[:-1]).cumsum())
        self.log_weight = (
            importance.log_weights_so_far(steps.log, aligned.on_log) + self.log_stand_in[steps.time]
        )
        self.discount = steps.gamma ** np.arange(steps.horizon, dtype=float)
        self.early = np.flatnonzero((steps.lengths < steps.horizon) & ~steps.truncated)

        # Each time's weights are held relative to its largest, so that 1,000 ratios cannot underflow.
        final = self.log_weight[steps.last]
        top, top_ended = np.full(steps.horizon, -np.inf), np.full(steps.horizon + 1, -np.inf)
        np.maximum.at(top, steps.time, self.log_weight)
        np.maximum.at(top_ended, steps.lengths[self.early], final[self.early])
        top = np.maximum(top, np.maximum.accumulate(top_ended)[:-1])
        self.defined = np.isfinite(top)
        self.top = np.where(self.defined, top, 0)
        weight = np.exp(self.log_weight - self.top[steps.time])
        self.total = steps.by_time(weight) + self._ended(final, self.top)
        squares = steps.by_time(weight**2) + self._ended(2 * final, 2 * self.top)
        self.effective = self.total**2 / np.where(self.defined, squares, 1)
        self.leverage = weight * (self.discount / np.where(self.defined, self.total, 1))[steps.time]

    def _ended(self, log_terms: Floats, log_unit: Floats | float) -> Floats | float:
        """At each time, the sum of a term over the episodes that have ended."""
        if not len(self.early):
            return 0.0
        sums = np.full(self.steps.horizon, -np.inf)
        np.logaddexp.at(sums, self.steps.lengths[self.early], log_terms[self.early])
        return np.exp(np.logaddexp.accumulate(sums) - log_unit)

    @cached_property
    def expected_effective(self) -> Floats:
        """At each time, n / E[W^2], with each logged step's ratio replaced by what the two policies imply."""
        steps, growth = self.steps, _log_growth(self.aligned)
        so_far = np.minimum(
            steps.sum_before(growth) + growth + 2 * self.log_stand_in[steps.time], LARGEST_LOG
        )
        moment = steps.by_time(np.exp(so_far)) + self._ended(so_far[steps.last], 0.0)
        return len(steps.log) ** 2 / moment

    @cached_property
    def trusted(self) -> int:
        """For how many steps the weights can be trusted."""
        n = len(self.steps.log)
        effective = np.minimum(self.effective, self.expected_effective)
        # Weights average 1. Too low an average means that the log lacks the heavy ones.
        with np.errstate(divide="ignore"):
            mean = np.exp(np.minimum(np.log(self.total / n) + self.top, LARGEST_LOG))
            tolerance = (
                3.5 * np.sqrt(np.maximum(1 / effective - 1 / n, 0))
                + 0.01 * np.arange(1, len(mean) + 1) ** 0.5
            )
        sound = (effective >= FEWEST_EFFECTIVE - 1e-9) & (abs(mean - 1) <= tolerance)
        return int(np.append(sound, False).argmin())

    @cached_property
    def arrival(self) -> Floats:
        """Each step's leverage before its own action is weighed."""
        arrival = np.append(0, self.leverage[:-1] * self.steps.gamma)
        arrival[self.steps.first] = 1 / len(self.steps.log)
        return arrival

    @cached_property
    def estimate(self) -> IntervalEstimate:
        """Weighted per-decision importance sampling: the sum over t of the weighted mean of R_{t+1}."""
        steps, leverage, reward = self.steps, self.leverage, self.steps.log.reward
        earned = steps.by_time(leverage * reward)
        mean = earned / np.maximum(self.discount, 1e-300)
        surprise = reward - mean[steps.time]
        influence = steps.by_unit(leverage * surprise)
        early = self.early
        if len(early):  # an ended episode's reward of 0 still pulls on every later mean
            with np.errstate(divide="ignore", invalid="ignore"):
                scale = np.where(self.defined, -self.top - np.log(self.total), -np.inf)
                for sign in (1, -1):
                    pulls = np.log(np.maximum(sign * earned, 0)) + scale
                    later = np.logaddexp.accumulate(pulls[::-1])[::-1]
                    influence[early] -= sign * np.exp(
                        self.log_weight[steps.last[early]] + later[steps.lengths[early]]
                    )
        value = float(earned.sum()) if self.defined[self.discount > 1e-9].all() else np.nan
        return _estimate(self, value, influence, surprise, unjudged=self.discount[self.trusted :].sum())


class RecentWeights:
    """For a continuing log: the product of the last `memory` ratios, which takes older actions to be forgotten."""

    def __init__(self, aligned: AlignedLog) -> None:
        self.aligned, self.steps, steps = aligned, aligned.steps, aligned.steps
        self.settled = steps.time >= min(steps.memory, steps.horizon - 1)
        never = aligned.ratio == 0
        log_ratio = np.log(np.where(never, 1, aligned.ratio))
        before = np.exp(np.minimum(steps.sum_before(log_ratio), LARGEST_LOG / 2))
        before *= self.settled & (steps.sum_before(never.astype(float)) == 0)
        total = before @ aligned.ratio or np.inf
        self.arrival, self.leverage = before / total, before * aligned.ratio / total

    @cached_property
    def estimate(self) -> IntervalEstimate:
        reward = self.steps.log.reward
        value = float(self.leverage @ reward) if self.leverage.any() else np.nan
        return _estimate(self, value, self.steps.by_unit(self.leverage * (reward - value)), reward - value)

    @cached_property
    def effective(self) -> float:
        """The effective number of steps: the lesser of what is seen, and what the two policies imply."""
        growth = _log_growth(self.aligned)
        moment = np.exp(np.minimum(self.steps.sum_before(growth) + growth, LARGEST_LOG))[self.settled]
        return min(len(moment) / moment.mean(), 1 / float(self.leverage @ self.leverage or np.inf))


def visits_to(weights: Weights | RecentWeights, states: Bools) -> float:
    """How often the target takes an unlogged action in these states, going by the weights."""
    missing = weights.aligned.missing * states
    return float(weights.arrival @ missing[weights.steps.log.state]) if missing.any() else 0.0


def _log_growth(aligned: AlignedLog) -> Floats:
    """For each step, log E[rho^2] in its state."""
    unlogged = np.where(
        aligned.unweighable, 0, aligned.missing**2 / np.maximum(aligned.steps.pairs.room, 1e-12)
    )
    return np.log(np.maximum(aligned.mean_square_ratio + unlogged, 1))[aligned.steps.log.state]


def _estimate(
    weights: Weights | RecentWeights, value: float, influence: Floats, surprise: Floats, unjudged: float = 0.0
) -> IntervalEstimate:
    """Each step that the weights cannot judge may be off by the whole range of the rewards."""
    steps, reward = weights.steps, weights.steps.log.reward
    unjudged += visits_to(weights, weights.aligned.unweighable)
    return IntervalEstimate(
        value,
        influence,
        weights.leverage,
        large_surprises(surprise),
        steps.extremes,
        steps.groupings,
        bias_bound=unjudged * (max(reward.max(), 0) - min(reward.min(), 0)) + 1e-9 * abs(value),
        value_bounds=steps.extremes.value_bounds,
    )
