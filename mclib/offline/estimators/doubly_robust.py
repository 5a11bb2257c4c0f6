"""The doubly robust estimate: a model's value, corrected by importance sampling of its errors."""

import numpy as np

from mclib.core.labels import Floats, Ints
from mclib.offline.estimators.intervals import IntervalEstimate
from mclib.offline.estimators.model import Fit, Model
from mclib.offline.estimators.weighting import Weights


def doubly_robust(weights: Weights, model: Model) -> IntervalEstimate:
    """The mean over episodes of the sum of gamma^t (W_t (R_{t+1} - Q(S_t, A_t)) + W_{t-1} V(S_t)).

    Any Q leaves this unbiased (Jiang and Li, 2016), provided that it was not fitted to the episode that it
    corrects. So each half of the log gets its Q from the other half, except for pairs that only it holds.
    """
    steps, pairs = weights.steps, model.pairs
    half, reward = steps.episode & 1, steps.log.reward

    def from_others(keys: Ints, terms: Floats) -> Floats:
        sums = np.bincount(2 * keys + half, terms, 2 * keys.max() + 2).reshape(-1, 2).T
        return sums[::-1] + 1e-9 * sums

    rewards = from_others(pairs.of_step, model.weight * reward) / from_others(pairs.of_step, model.weight)
    traffic = from_others(model.edge, model.move_weight)
    # Half a log may hold a loop with no way out. A slight discount keeps its Q finite.
    looping = model.structure.carry_on is None and not model.structure.layered
    gamma = min(steps.gamma, 1 - 0.05 / steps.horizon) if looping else steps.gamma
    solved = [model.solve(Fit(rewards[side], model.chances(traffic[side]), gamma)) for side in (0, 1)]
    values, action_values = (np.stack(tables, axis=1) for tables in zip(*solved, strict=True))
    row = 2 * steps.time + half if len(action_values) > 1 else half
    q = action_values.take(row * len(pairs) + pairs.of_step)
    v = values.take(row * values.shape[2] + model.structure.state)

    n = len(steps.log)
    with np.errstate(over="ignore", invalid="ignore"):
        leverage = (weights.discount / n)[steps.time] * np.exp(weights.log_weight)
        arrival = np.append(0, steps.gamma * leverage[:-1])
        arrival[steps.first] = 1 / n
        terms = steps.by_unit(leverage * (reward - q) + arrival * v)
        value = float(terms.sum())
        return IntervalEstimate(
            value, terms - value / n, leverage, model.estimate.large_surprise, steps.extremes
        )
