"""Conservative policy improvement: leave the logged behaviour only where the log shows a better action."""

from typing import Any

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Floats
from mclib.core.policy import Policy
from mclib.offline.estimators.model import pooled_model
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.steps import Steps, logging_policy

FEWEST_TRIES = 10  # of an action, before it may take probability from others
MOST_ROUNDS = 20


def cautious_policy(
    log: Episodes, gamma: float = 1.0, caution: float = 1.0, *, baseline: Policy | None = None, **options: Any
) -> Policy:
    """Policy iteration in the fitted model, which keeps the `baseline` wherever the log is unsure.

    In each state, the best action is the one with the highest Q - caution * standard error. Another action hands
    its probability over to it only if the gap between their values exceeds `caution` standard errors. With
    `caution=0` this is greedy planning. The baseline is the logging policy, unless you give one, and the
    `options` are those of `evaluate`.
    """
    if not caution >= 0:
        raise InputError(f"The caution is a number of standard errors, 0 or more, not {caution!r}.")
    steps = Steps(log, gamma, Options(**options))
    pairs, table = steps.pairs, (baseline or logging_policy(log)).table_for(log.states, log.actions).copy()
    usual, tried = table[pairs.state, pairs.action], set[bytes]()
    supported = pairs.count >= (FEWEST_TRIES if caution else 1)
    while table.tobytes() not in tried and len(tried) < MOST_ROUNDS:
        tried.add(table.tobytes())
        q, error = action_values(steps, Policy(log.states, log.actions, table))
        best = pairs.best_beside(np.where(supported, q - caution * error, -np.inf))
        is_worse = supported[best] & (q[best] - q > caution * np.hypot(error[best], error))
        table[pairs.state, pairs.action] = usual * ~is_worse + np.bincount(best, usual * is_worse, len(pairs))
    return Policy(log.states, log.actions, table)


def action_values(steps: Steps, policy: Policy) -> tuple[Floats, Floats]:
    """Q and its standard error for each logged pair.

    The policy cannot see the clock, so Q is averaged over the times at which the state was met. The error is that
    of averaging R + gamma V(S') over the pair's own steps, as if V were known.
    """
    model, pairs = pooled_model(steps, policy), steps.pairs
    model.require_size()
    v, q = model.step_values
    advantage = pairs.total(q - v) / pairs.count
    value = pairs.by_state(pairs.total(v)) / np.maximum(pairs.visits, 1)
    # A few tries show little of a pair's spread, so each borrows one typical try from the rest.
    squares = model.td_error**2
    return value[pairs.state] + advantage, np.sqrt(pairs.total(squares) + squares.mean()) / pairs.count
