"""The mean of a policy's worst returns (CVaR), estimated from a log, with an interval."""

from collections.abc import Callable

import numpy as np

from mclib import importance, offline, risk
from mclib.core.distributions import student_quantile
from mclib.core.errors import NeverEndsError
from mclib.core.labels import Ints
from mclib.governance.findings import Measure
from mclib.offline.estimators.structure import structures
from mclib.offline.estimators.weighting import Weights
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.extremes import Extremes
from mclib.offline.prepared.steps import Steps
from mclib.returns import episode_returns

FEWEST_IN_TAIL = 10  # logged episodes
RESAMPLED_IN_TAIL = 100
REFITS = 24

Interval = Callable[[float], tuple[float, float]]


def worst_case(result: offline.Evaluation, share: float, rng: np.random.Generator) -> Measure:
    """By weighting whole episodes where enough of them reach the tail, or else from a model that passed its checks."""
    needed, steps, weights = int(np.ceil(FEWEST_IN_TAIL / share)), result.steps, result.sides[0].weights
    if result.episodes < needed:
        return Measure(
            why_not=f"It takes at least {needed:,} episodes to say anything of the worst {100 * share:g}%."
        )
    if result.value is None:
        return Measure.of(result)
    whole = isinstance(weights, Weights) and weights.trusted == steps.horizon and not steps.truncated.any()
    if whole and result.ess >= needed and "weighted_per_decision" in result.supported:
        return _widened(*_by_weighting(result, share), result, "weighted_per_decision", share)
    if result.model is not None:
        try:
            return _widened(*_by_model(result.model, share, rng), result, "model_based", share)
        except NeverEndsError as error:
            return Measure(why_not=str(error))
    return Measure(
        why_not=f"The weights amount to {result.ess:,.0f} episodes, where the tail needs {needed:,} whole ones, and "
        "no model passed its checks. Log more episodes, under a policy closer to the candidate."
    )


def _widened(
    value: float, interval: Interval, result: offline.Evaluation, method: str, share: float
) -> Measure:
    """Carry-over, drift and windows may move the tail as far as they may move the mean."""

    def interval_at(level: float, assume_markov: bool) -> list[float]:
        mean = result.estimate_by(method, assume_markov)
        further = np.subtract(mean.interval(level), result.plain[method].interval(level))
        return (further + interval(level)).tolist()

    return Measure(value, interval_at, result.hidden_bias and result.hidden_bias / share)


def _by_weighting(result: offline.Evaluation, share: float) -> tuple[float, Interval]:
    """CVaR is the largest value of c - E[max(c - G, 0)] / share, which it takes where c is the tail's edge."""
    steps = result.steps
    returns = episode_returns(steps.log, steps.gamma)
    weights = importance.shares(importance.log_weights(steps.log, result.sides[0].aligned.policy))
    edge = float(np.quantile(returns, share, weights=weights, method="inverted_cdf"))
    depth = np.maximum(edge - returns, 0) / share
    surprise = weights @ depth - depth
    # However tame the tail that was seen, a return may yet fall below it by as much as the returns vary.
    room = np.array([max(np.ptp(returns), steps.extremes.room[0]) / share, 0])
    extremes = Extremes(room, unseen=steps.extremes.unseen * [1 / share, 0])
    value = edge - float(weights @ depth)
    return value, offline.IntervalEstimate(
        value, weights * surprise, weights, np.zeros(2), extremes, steps.groupings
    ).interval


def _by_model(model: offline.Model, share: float, rng: np.random.Generator) -> tuple[float, Interval]:
    """Play the policy in the model, and again in models of the log's clusters drawn with replacement."""
    steps = model.steps

    def play(model: offline.Model, times: int) -> float:
        episodes = model.resample(times * round(RESAMPLED_IN_TAIL / share), rng)
        return risk.cvar(episode_returns(episodes, steps.gamma), share)

    value, cluster = play(model, 5), steps.groupings[0] if steps.groupings else np.arange(len(steps.log))
    count = cluster.max() + 1
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(REFITS))
    refits = np.array(
        [play(_refit(model, np.repeat(np.arange(len(cluster)), each[cluster])), 1) for each in draws]
    )
    error = np.sqrt(np.mean((refits - value) ** 2))  # taken about the estimate, so that it includes any bias

    def interval(level: float) -> tuple[float, float]:
        margin = float(student_quantile((1 + level) / 2, min(REFITS, count - 1)) * error)
        return value - margin, value + margin

    return value, interval


def _refit(model: offline.Model, episodes: Ints) -> offline.Model:
    """Keep the model's structure: the checks that chose it would be misled by episodes that occur twice."""
    steps, kind = model.steps, (model.structure.description, model.structure.ends_by_state)
    aligned = AlignedLog(Steps(steps.log[episodes], steps.gamma, steps.options), model.aligned.policy)
    alike = (each for each in structures(aligned) if (each.description, each.ends_by_state) == kind)
    return offline.Model(aligned, next(alike, None) or next(structures(aligned)))
