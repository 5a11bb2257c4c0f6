"""Exact answers, by dynamic programming on an MDP's table of outcomes.

A policy's values solve the linear Bellman equations v = r + gamma P v. An optimal policy comes from policy
iteration: solve for v, act greedily on it, and repeat (Sutton and Barto, chapter 4). Between two solves come cheap
sweeps of value iteration, v <- max over a of r + gamma P v, which do most of the improving.

Without discounting, only a policy that is sure to end has a value. One that may go on for ever from the start is
an error; a state from which it would, but which it never reaches, has the value NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mclib.core.errors import InputError, NeverEndsError
from mclib.core.estimate import Values
from mclib.core.kernels import run_starts
from mclib.core.labels import Floats, Ints
from mclib.core.linear import solve_bellman, sparse_matrix
from mclib.core.mdp import END, MDP
from mclib.core.policy import AnyPolicy, Policy, as_policy, check_epsilon, softened
from mclib.core.progress import with_progress
from mclib.core.reachability import distances_to_end, require_ending
from mclib.returns import check_gamma

TIE = 1e-11
MANY_STATES = 5_000
FAR = 50
MOST_ROUNDS = 1_000
BLIND_SWEEPS = 5
ROWS_PER_STAGE = 30_000
DISCOUNT_IT = "Change the policy, or discount with a gamma below 1."


@dataclass(frozen=True)
class Solution:
    """An optimal policy, its state and action values, and its value from the start."""

    policy: Policy
    values: Values
    action_values: Values
    start_value: float


def values(env: MDP, policy: AnyPolicy, gamma: float = 1.0) -> Values:
    """v_pi(s) for every state.

    >>> import mclib as mc
    >>> walk = mc.envs.random_walk()
    >>> values(walk, mc.Policy.uniform(walk))
    {'A': 0.1667, 'B': 0.3333, 'C': 0.5, 'D': 0.6667, 'E': 0.8333}
    """
    _check(env, gamma)
    policy = as_policy(policy)
    policy = policy if isinstance(policy, Policy) else Policy.from_rule(env, policy)
    return Values(env.states, None, _evaluate(env, policy.on(env).probabilities, gamma))


def action_values(env: MDP, policy: AnyPolicy, gamma: float = 1.0) -> Values:
    """q_pi(s, a) for every pair. It is NaN for a forbidden action."""
    v = values(env, policy, gamma).array
    return Values(env.states, env.actions, _look_ahead(env, v, gamma))


def start_value(env: MDP, policy: AnyPolicy, gamma: float = 1.0) -> float:
    """The expected return of a whole episode."""
    return _from_start(env, values(env, policy, gamma).array)


def optimal(env: MDP, gamma: float = 1.0, *, epsilon: float = 0.0) -> Solution:
    """The best policy or, given `epsilon`, the best of those that act at random that often.

    >>> import mclib as mc
    >>> round(optimal(mc.envs.maze()).start_value, 9)
    7.0
    """
    _check(env, gamma)
    check_epsilon(epsilon)

    def soft(choice: Ints) -> Floats:
        return softened((np.arange(len(env.actions)) == choice[:, None]) & env.allowed, env.allowed, epsilon)

    choice, distance = _heading_for_the_end(env, must_end=gamma == 1)
    sweep, v, settled = _ValueIteration(env, gamma, epsilon, distance), None, False
    # In a large world with a distant end, one solve costs more than sweeping until the values settle.
    large = len(env.states) > MANY_STATES and distance.max() > FAR
    with with_progress(None, "rounds") as advance:
        if gamma < 1 and large:
            lowest = min(env.reward.min(), 0) / (1 - gamma)
            choice, v, settled = sweep.run(choice, np.where(env.terminal, 0, lowest), advance)
        while v is None or not (settled and large):
            try:
                v = _evaluate(env, soft(choice), gamma, guess=v)
            except NeverEndsError as error:
                raise NeverEndsError(
                    "Without discounting there is no best policy here: either none is sure to end, or going round "
                    "a loop earns without limit. Use a gamma below 1, or a horizon."
                ) from error
            improved, swept, settled = sweep.run(choice, v, advance)
            if np.array_equal(improved, choice):
                break
            choice, v = improved, swept
    q = Values(env.states, env.actions, _look_ahead(env, v, gamma))
    return Solution(
        Policy(env.states, env.actions, soft(choice)), Values(env.states, None, v), q, _from_start(env, v)
    )


class _ValueIteration:
    """From values that are too low, sweeps only ever raise them, so they find no false loop.

    A sweep of a large world goes in stages, by distance from the end: with 10 stages, first the states that are 0,
    10, 20, ... steps away, then 1, 11, 21, ... Each stage uses the new values of the last, so good news travels 10
    steps in a sweep and not one.
    """

    def __init__(self, env: MDP, gamma: float, epsilon: float, distance: Ints) -> None:
        size, actions = env.shape
        stage = distance % (len(env.state) // ROWS_PER_STAGE + 1)
        self.epsilon, self.order = epsilon, stage.argsort(kind="stable")
        self.place = np.full(size + 1, size, dtype=np.int32)  # the end comes last, and is worth 0
        self.place[self.order] = np.arange(size)
        shape = size * actions, size + 1
        moves = sparse_matrix(env.pair, self.place.take(env.successor), gamma * env.probability, shape)
        rewards = np.where(env.allowed, env.expectation(env.reward), np.nan)
        rewards[env.terminal] = 0
        # Without discounting, the policy must follow every sweep, or a loop that pays nothing could tie with a way out.
        self.blind_sweeps = 0 if gamma == 1 else BLIND_SWEEPS
        self.stages = []
        for first, last in pairwise([*run_starts(stage[self.order]), size]):
            pairs = self.order[first:last] * actions + np.arange(actions)[:, None]
            self.stages.append((slice(first, last), moves[pairs.ravel()], rewards.take(pairs)))

    def run(self, choice: Ints, v: Floats, advance: Callable[[int], None]) -> tuple[Ints, Floats, bool]:
        """Go on while the policy still changes or the values settle fast. Also says whether they have settled."""
        choice, v, change = choice[self.order], np.append(v[self.order], 0), 0.0
        for _ in range(MOST_ROUNDS):
            old, margin = v.copy(), TIE * np.nanmax(abs(v))
            improved = self._sweep(v, choice, margin)
            change, earlier = np.nanmax(abs(v - old)), change
            settled, stalled = bool(change <= margin), change >= 0.9 * earlier
            if settled or (stalled and improved <= len(v) // 2_000):
                break
            for _ in range(self.blind_sweeps):
                self._sweep(v)
            advance(1)
        return choice[self.place[:-1]], v[self.place[:-1]], settled

    def _sweep(self, v: Floats, choice: Ints | None = None, margin: float = 0.0) -> int:
        """Update v in place, and `choice` too where an action is better by the margin. Counts those states."""
        improved = 0
        for states, moves, rewards in self.stages:
            q = (moves @ v).reshape(rewards.shape)  # q[a, s], which will be NaN for a forbidden action
            q += rewards
            best = np.fmax.reduce(q, out=v[states])
            if choice is not None:
                chosen = q.take(choice[states] * len(best) + np.arange(len(best)))
                better = (best > chosen + margin).nonzero()[0]
                choice[states][better] = (q[:, better] == best[better]).argmax(axis=0)
                improved += len(better)
            if self.epsilon:
                best += self.epsilon * (q.mean(axis=0, where=~np.isnan(rewards)) - best)
        return improved


def _heading_for_the_end(env: MDP, must_end: bool) -> tuple[Ints, Ints]:
    """A first policy, which is sure to end from every state where any policy is, and each state's distance.

    It takes the action most likely to bring the best-paid ending nearer, or else any ending.
    """
    size, ends = len(env.states), env.successor == END
    best_ends = ends & (env.reward == env.reward[ends].max(initial=-np.inf))
    safe = np.ones_like(ends)
    while True:
        for used in (safe & (best_ends | ~ends), safe):
            far = distances_to_end(size, env.state[used], env.successor[used])
            lost = (far < 0) & ~env.terminal
            if not lost.any():
                break
        far_after = np.append(far, 0).take(env.successor)
        if not (must_end and (safe & (far_after < 0)).any()):
            nearer = used & (far_after < far.take(env.state))
            return np.where(env.allowed, env.expectation(nearer), -1).argmax(axis=1), far
        safe &= (env.expectation(far_after < 0) == 0).take(env.pair)


def _check(env: MDP, gamma: float) -> None:
    if not isinstance(env, MDP):
        raise InputError(
            f"Exact answers need an MDP's table, and a {type(env).__name__} has none. Estimate them with simulate "
            "and predict, or read a Gymnasium table with MDP.from_gymnasium."
        )
    check_gamma(gamma)


def _from_start(env: MDP, v: Floats) -> float:
    possible = env.start > 0
    return float(env.start[possible] @ v[possible])


def _look_ahead(env: MDP, v: Floats, gamma: float) -> Floats:
    q = env.expectation(env.reward + gamma * np.append(v, 0.0)[env.successor])
    return np.where(env.allowed, q, np.nan)


def _evaluate(env: MDP, probabilities: Floats, gamma: float, guess: Floats | None = None) -> Floats:
    endless = require_ending(env, probabilities, DISCOUNT_IT) if gamma == 1 else np.zeros_like(env.terminal)
    chance = np.where(endless[:, None], 0, probabilities).take(env.pair) * env.probability
    reward = np.bincount(env.state, chance * env.reward, len(env.states)).astype(float)
    moves = np.flatnonzero((chance > 0) & (env.successor != END))
    guess = None if guess is None else np.nan_to_num(guess)
    v = solve_bellman(env.state[moves], env.successor[moves], gamma * chance[moves], reward, guess)
    return np.where(endless, np.nan, v)
