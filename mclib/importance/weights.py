"""Importance weights, held as logarithms.

The weight of the steps from t to h is rho_{t:h} = prod_k pi(A_k | S_k) / b(A_k | S_k) (Sutton and Barto,
equation 5.3). A product of a thousand ratios leaves the range of a float, but the sum of their logarithms does
not. A weight of 0 is -inf.

The behaviour b is a `Policy`, or `None` to read b(A_t | S_t) from the episodes' "propensity" column.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mclib.core.episodes import Episodes, check_episodes
from mclib.core.errors import InputError
from mclib.core.labels import Floats, Ints
from mclib.core.policy import Policy, is_propensity

LOG_OF_NOTHING = -1e200  # as good as -inf, but it can be multiplied by 0 and subtracted from itself


def log_ratios(episodes: Episodes, target: Policy, behaviour: Policy | None = None) -> Floats:
    """log pi(A_t | S_t) / b(A_t | S_t) for every step, with the episodes laid end to end.

    >>> episodes = Episodes.from_steps([[("s", "left", 0), ("s", "right", 1)]]).with_columns(propensity=0.5)
    >>> target = Policy.from_table({"s": {"left": 0.25, "right": 0.75}})
    >>> np.exp(log_ratios(episodes, target))
    array([0.5, 1.5])
    """
    return joined([ratios for _, ratios in in_blocks(episodes, target, behaviour)])


def log_weights(episodes: Episodes, target: Policy, behaviour: Policy | None = None) -> Floats:
    """log rho_{0:T-1} for every episode."""
    blocks = in_blocks(episodes, target, behaviour)
    return joined([np.add.reduceat(ratios, block.offsets[:-1]) for block, ratios in blocks])


def log_weights_so_far(episodes: Episodes, target: Policy, behaviour: Policy | None = None) -> Floats:
    """log rho_{0:t} for every step."""
    blocks = in_blocks(episodes, target, behaviour)
    return joined([sum_so_far(ratios, block.offsets) for block, ratios in blocks])


def shares(log_weights: ArrayLike) -> Floats:
    """Each weight as a share of the total along the last axis. The shares are NaN if every weight is 0.

    >>> shares([-5000.0, -5000.0, -np.inf])
    array([0.5, 0.5, 0. ])
    """
    logs = np.asarray(log_weights, dtype=float)
    with np.errstate(invalid="ignore"):
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True, initial=-np.inf))
    return weights / weights.sum(axis=-1, keepdims=True)


def effective_sample_size(log_weights: ArrayLike) -> Any:
    """(sum w)^2 / sum w^2 along the last axis, from the *logarithms* of the weights. It is 0 if they all are.

    >>> round(effective_sample_size(np.log([0.5, 1.5])), 9)
    1.6
    """
    concentration = np.square(shares(log_weights)).sum(axis=-1)
    size = 1 / np.where(concentration > 0, concentration, np.inf)
    return size if size.ndim else float(size)


def in_blocks(
    episodes: Episodes, target: Policy, behaviour: Policy | None
) -> Iterator[tuple[Episodes, Floats]]:
    """Runs of episodes that fit the processor's cache, each with the log ratio of every step."""
    check_arguments(episodes, target, behaviour)
    table = target.table_for(episodes.states, episodes.actions)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(table)
        if behaviour is not None:
            chances = behaviour.table_for(episodes.states, episodes.actions)
            logs = np.where(chances > 0, logs - np.log(chances), np.nan)
    done = 0
    for block in episodes.blocks():
        ratios = logs.take(block.pair)
        if behaviour is None:
            propensity = block.columns["propensity"]
            if not is_propensity(propensity).all():
                step = is_propensity(propensity).argmin()
                raise InputError(
                    f"{_name(episodes, done + step)} has the propensity {propensity[step]:g}. A propensity is "
                    "the probability of the action taken, not its logarithm: above 0 and at most 1."
                )
            ratios -= np.log(propensity, dtype=float)
        elif np.isnan(ratios.max()):
            raise InputError(
                f"{_name(episodes, done + np.isnan(ratios).argmax())} is impossible under the behaviour policy, "
                "so that policy did not make these episodes. The target comes first, and then the behaviour."
            )
        yield block, ratios
        done += len(ratios)


def check_arguments(episodes: Episodes, target: Policy, behaviour: Policy | None) -> None:
    check_episodes(episodes)
    if not isinstance(target, Policy) or not isinstance(behaviour, Policy | None):
        raise InputError(
            "The target and the behaviour are each a Policy, which Policy.from_table can make. Give gamma by name: "
            "gamma=0.9."
        )
    if behaviour is None and episodes.columns.get("propensity", np.array("")).dtype.kind not in "fiu":
        raise InputError(
            "The weights need the probability of each action taken. Pass the behaviour policy, "
            "or add those numbers with episodes.with_columns(propensity=...)."
        )


def sum_so_far(logs: Floats, offsets: Ints) -> Floats:
    """The running sum within each episode, which is -inf from its first -inf onward. It overwrites `logs`."""
    starts, zeros = offsets[:-1], np.flatnonzero(logs == -np.inf)
    logs[zeros] = 0
    # Taking off each episode's total as the next begins lets one pass serve them all.
    logs[starts[1:]] -= np.add.reduceat(logs, starts)[:-1]
    sums = logs.cumsum()
    if len(zeros):
        first_zero = np.minimum(np.append(zeros, len(logs))[zeros.searchsorted(starts)], offsets[1:])
        stretches = np.column_stack([first_zero - starts, offsets[1:] - first_zero]).ravel()
        sums += np.tile([0, -np.inf], len(starts)).repeat(stretches)
    return sums


def weigh(logs: Floats, amounts: Floats) -> Floats:
    """weight * amount, in which an amount of 0 stays 0 however large its weight."""
    with np.errstate(over="ignore", invalid="ignore"):
        products = np.exp(logs)
        products *= amounts
        return products if np.isfinite(products.sum()) else np.where(amounts == 0, 0.0, products)


def log_of(gamma: float) -> float:
    return math.log(gamma) if gamma else LOG_OF_NOTHING


def joined(parts: list[Floats]) -> Floats:
    return np.concatenate([np.empty(0), *parts])


def _name(episodes: Episodes, step: Any) -> str:
    number = int(episodes.offsets.searchsorted(step, side="right")) - 1
    pair = episodes.states[episodes.state[step]], episodes.actions[episodes.action[step]]
    return f"Step {step - episodes.offsets[number]} of episode {number}, with (state, action) = {pair!r},"
