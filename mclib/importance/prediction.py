"""Off-policy prediction for every state or pair at once: a weighted return for each visit, and their averages."""

from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.estimate import Estimate, RunningStats
from mclib.core.kernels import group_visits, max_backward, sum_backward
from mclib.core.labels import Floats, Ints
from mclib.core.policy import Policy
from mclib.importance.coverage import Gaps
from mclib.importance.weights import LOG_OF_NOTHING, in_blocks, log_of, sum_so_far, weigh
from mclib.prediction import Visits, check_visits
from mclib.returns import check_gamma

Method = Literal["ordinary", "weighted", "per_decision"]


def predict(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None = None,
    *,
    gamma: float = 1.0,
    visits: Visits = "first",
    method: Method = "weighted",
) -> Estimate:
    """Estimate v_pi for every state. The return after time t has the weight rho_{t:T-1}.

    A state that the target cannot reach is NaN if its value depends on an uncovered action.

    >>> log = Episodes.from_steps([[("s", "left", 1)]]).with_columns(propensity=0.5)
    >>> target = Policy.from_table({"s": {"left": 0.2, "right": 0.8}})
    >>> round(predict(log, target, method="ordinary")["s"], 9)
    0.4
    >>> predict_q(log, target, method="ordinary")["s", "left"]
    1.0
    """
    return _tabulate(episodes, target, behaviour, gamma, visits, method, by_action=False)


def predict_q(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None = None,
    *,
    gamma: float = 1.0,
    visits: Visits = "first",
    method: Method = "weighted",
) -> Estimate:
    """Estimate q_pi for every pair. The first action is given, so the weight is rho_{t+1:T-1}."""
    return _tabulate(episodes, target, behaviour, gamma, visits, method, by_action=True)


def check_method(method: str) -> None:
    if method not in get_args(Method):
        raise InputError(f'method is "ordinary", "weighted" or "per_decision", not {method!r}.')


class WeightedVisits(NamedTuple):
    """Visits in order of key, each worth exp(log_weight) * amount. One episode's visits to a key begin at `first`."""

    key: Ints
    first: Ints
    log_weight: Floats
    amount: Floats


def _weigh_visits(
    block: Episodes, log_ratios: Floats, gamma: float, visits: Visits, method: Method, by_action: bool
) -> WeightedVisits:
    if by_action:  # the action at the visit is given, so each step starts with the ratio of the next
        log_ratios = np.append(log_ratios[1:], 0.0)
        log_ratios[block.offsets[1:] - 1] = 0
    if method == "per_decision":
        own = np.zeros(len(log_ratios)) if by_action else log_ratios
        logs, amounts = _per_decision_returns(block, own, log_ratios + log_of(gamma))
    else:
        logs = sum_so_far(log_ratios[::-1].copy(), len(log_ratios) - block.offsets[::-1])[
            ::-1
        ]  # from t onward
        amounts = sum_backward(block.reward, gamma, block.offsets)
    key, step, first = group_visits(block.pair if by_action else block.state, block.episode)
    if visits == "first":
        key, step, first = key[first], step[first], np.arange(len(first))
    logs, amounts = logs[step], amounts[step]
    return WeightedVisits(key, first, logs if method == "weighted" else _where_some(amounts, logs), amounts)


def _tabulate(
    episodes: Episodes,
    target: Policy,
    behaviour: Policy | None,
    gamma: float,
    visits: Visits,
    method: Method,
    by_action: bool,
) -> Estimate:
    check_gamma(gamma)
    check_method(method)
    check_visits(visits)
    blocks = in_blocks(episodes, target, behaviour)
    parts = [_weigh_visits(block, ratios, gamma, visits, method, by_action) for block, ratios in blocks]
    episodes.require_ended()
    gaps = Gaps(episodes, target, behaviour)
    gaps.require_none_within_reach()
    spoiled = gaps.spoiled(by_action)

    # Each key's weights are measured against its largest, so that none of the sums overflows or vanishes.
    size = len(spoiled)
    largest, counts = np.full(size, LOG_OF_NOTHING), np.zeros(size, dtype=np.int64)
    for part in parts:
        np.maximum.at(largest, part.key, part.log_weight)
    stats = RunningStats(*np.zeros((6, size)))
    for key, first, log_weight, amount in parts:
        weight = np.exp(log_weight - largest[key])
        counted = log_weight > -np.inf if method == "weighted" else np.ones(len(weight), dtype=bool)
        total = np.add.reduceat(weight * amount, first)
        count = np.add.reduceat(weight if method == "weighted" else counted, first, dtype=float)
        used = np.logical_or.reduceat(counted, first)
        stats += RunningStats.of(size, key[first][used], total[used], count[used])
        counts += np.bincount(key[counted], minlength=size)

    estimate = stats.estimate(episodes.states, episodes.actions if by_action else None)
    shape = estimate.array.shape
    unit = np.where(spoiled, np.nan, 0.0 if method == "weighted" else largest).reshape(shape)

    def restored(scaled: Floats) -> Floats:
        return np.where(np.isnan(unit), np.nan, weigh(unit, scaled))

    return replace(
        estimate,
        array=restored(estimate.array),
        counts=replace(estimate.counts, array=counts.reshape(shape)),  # type: ignore[arg-type]
        standard_error=replace(estimate.standard_error, array=restored(estimate.standard_error.array)),
    )


def _per_decision_returns(block: Episodes, log_weight: Floats, log_factor: Floats) -> tuple[Floats, Floats]:
    """x_t = weight_t R_{t+1} + factor_t x_{t+1}, as exp(scale) * amount. The scale is that of x_t's heaviest reward."""
    own = np.maximum(_where_some(block.reward, log_weight), LOG_OF_NOTHING)
    scale = max_backward(own, log_factor, block.offsets)
    carried = np.minimum(log_factor + np.roll(scale, -1) - scale, 0)
    return scale, sum_backward(block.reward * np.exp(own - scale), np.exp(carried), block.offsets)


def _where_some(amounts: Floats, logs: Floats) -> Floats:
    """An amount of 0 adds nothing whatever its weight, so that weight must not set the scale for the rest."""
    return np.where(amounts == 0, -np.inf, logs)
