"""Playing in a simulator, one step at a time. States are numbered as they are met."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from math import floor
from typing import Any

import numpy as np

from mclib.core.errors import InputError
from mclib.core.labels import Bools, Floats, Label, Labels, plain
from mclib.core.mdp import MDP, PROBABILITY_TOLERANCE
from mclib.core.policy import Choice, draw_action
from mclib.core.rollouts import Rollouts, never_ended, uniforms
from mclib.core.simulator import CUT_OFF, Simulator

MOST_STEPS = 1_000_000

Move = tuple[int, Label]
"""A pair's number, which is the state's times the number of actions plus the action's, and the action itself."""


class StepPlayer:
    """A `Player` for any world with `reset` and `step`. `choices[s]` holds the numbers of the actions allowed."""

    def __init__(
        self, world: Simulator | MDP, rng: np.random.Generator, any_first_action: bool = False
    ) -> None:
        self.world, self.rng, self.actions = world, rng, world.actions
        self.any_first_action, self.draws = any_first_action, uniforms(rng)
        self.choices: list[tuple[int, ...]] = []
        self.numbers: dict[Label, int] = {}
        self._names = tuple(world.actions)
        self._numbered: dict[Sequence[Label], tuple[int, ...]] = {}
        self._policy = np.zeros((0, len(self.actions)))
        self._certain: dict[Label, Move] = {}
        self._mixed: dict[Label, tuple[int, list[float]]] = {}  # a first pair, and running sums of chances
        self._states, self._allowed = Labels([]), np.zeros((0, len(self.actions)), dtype=bool)
        if isinstance(world, MDP):
            self._states, self._allowed = world.states, world.allowed
            self.numbers, self.choices = _numbered(world)

    @property
    def states(self) -> Labels:
        if len(self._states) < len(self.numbers):
            self._states = Labels(self.numbers)
        return self._states

    @property
    def allowed(self) -> Bools:
        if new := self.choices[len(self._allowed) :]:
            rows = {own: np.bincount(own, minlength=len(self.actions)) > 0 for own in set(new)}
            self._allowed = np.concatenate([self._allowed, [rows[own] for own in new]])
        return self._allowed

    @property
    def table_size(self) -> int:
        return len(self.choices) * len(self.actions)

    def number(self, state: Label) -> int:
        """A state's place in `states`, to which it is added if it is new."""
        s = self.numbers.get(state)
        if s is None:
            allowed = self.world.actions_at(state)
            if not allowed:
                raise InputError(
                    f"No action is allowed in {state!r}, so the step that led there must be done."
                )
            if allowed not in self._numbered:
                self._numbered[allowed] = tuple(sorted(set(map(self.actions.index, allowed))))
            s = self.numbers[plain(state)] = len(self.choices)
            self.choices.append(self._numbered[allowed])
        return s

    def play(self, policy: Floats, epsilon: float, episodes: int, max_steps: int | None) -> Rollouts:
        if policy is not self._policy:
            changed = (policy[: len(self._policy)] != self._policy).any(axis=1).nonzero()[0].tolist()
            for state in map(self.states.__getitem__, [*changed, *range(len(self._policy), len(policy))]):
                self._certain.pop(state, None)
                self._mixed.pop(state, None)
            self._policy = policy
        return self.walk(self._follow_table, epsilon, episodes, max_steps)

    def walk(
        self, choose: Callable[[Label], Move], epsilon: float, episodes: int, max_steps: int | None
    ) -> Rollouts:
        """Play episodes. `choose` gives the policy's move, but is not asked where that is known for certain."""
        reset, step, rng, draws = self.world.reset, self.world.step, self.rng, self.draws
        certain, names, limit = self._certain, self._names, max_steps or MOST_STEPS
        opening = 1.0 if self.any_first_action else epsilon
        pairs, rewards, offsets, cuts = [], [], [0], []
        state, result = None, (None, 0.0, False)
        try:
            for _ in range(episodes):
                state, exploring = reset(rng), opening
                for uniform in islice(draws, limit):
                    if uniform >= exploring:
                        pair, action = certain.get(state) or choose(state)
                    else:
                        s = self.numbers.get(state) or self.number(state)
                        allowed = self.choices[s]
                        a = allowed[floor(uniform / exploring * len(allowed))]
                        pair, action, exploring = s * len(names) + a, names[a], epsilon
                    result = step(state, action, rng)
                    state, reward, done = result
                    pairs.append(pair)
                    rewards.append(reward)
                    if done:
                        break
                offsets.append(len(pairs))
                if done is not True and _was_cut_off(done, max_steps):
                    cuts.append(len(pairs) - 1)
        except (TypeError, ValueError):
            check_result(result)
            _check_hashable(state)
            raise
        played = _as_array(pairs, np.intp), self.checked_rewards(pairs, rewards)
        return Rollouts(*played, np.array(offsets, np.intp), np.array(cuts, np.intp))

    def checked_rewards(self, pairs: Any, rewards: Any) -> Floats:
        if (numbers := _finite_numbers(rewards)) is not None:
            return numbers
        t = next(t for t, reward in enumerate(rewards) if _finite_numbers([reward]) is None)
        s, a = divmod(pairs[t], len(self.actions))
        raise InputError(
            f"Action {self.actions[a]!r} in state {self.states[s]!r} gave the reward {plain(rewards[t])!r}. "
            "step must return (next state, reward, done), and a reward is a finite number."
        )

    def _follow_table(self, state: Label) -> Move:
        if state not in self._mixed:
            s = self.number(state)
            if s < len(self._policy):
                chances = self._policy[s].tolist()
            else:
                chances = [float(a in self.choices[s]) for a in range(len(self._names))]
            bounds = list(accumulate(chances))
            if max(chances) == bounds[-1]:
                a = chances.index(bounds[-1])
                self._certain[state] = s * len(self._names) + a, self._names[a]
                return self._certain[state]
            self._mixed[state] = s * len(self._names), bounds
        first, bounds = self._mixed[state]
        a = bisect_right(bounds, next(self.draws) * bounds[-1])
        return first + a, self._names[a]


class Rule:
    """A policy given as a function, which is asked at every step. `propensities` collects what it answered.

    A function that names different actions in one state has drawn them itself, with odds that nobody can know.
    """

    def __init__(self, player: StepPlayer, rule: Callable[[Label], Choice]) -> None:
        self.player, self.rule = player, rule
        self.propensities: list[float] = []
        self.hides_its_odds = False
        self._named: dict[int, int] = {}

    def choose(self, state: Label) -> Move:
        player = self.player
        s, choice = player.number(state), self.rule(state)
        drawn = isinstance(choice, Mapping)
        if drawn and not (
            abs(sum(choice.values()) - 1) <= PROBABILITY_TOLERANCE and min(choice.values()) >= 0
        ):
            raise InputError(
                f"In state {state!r} the policy gives {choice}. They must be 0 or more and sum to 1."
            )
        action = draw_action(choice, next(player.draws)) if drawn else choice
        a = player.actions.index(action) if isinstance(action, Hashable) and action in player.actions else -1
        if a not in player.choices[s]:
            allowed = Labels(player.world.actions_at(state))
            raise InputError(
                f"In state {state!r} the policy takes {action!r}, which is not one of {allowed}."
            )
        if not drawn and self._named.setdefault(s, a) != a:
            self.hides_its_odds = True
        self.propensities.append(choice[action] if drawn else 1.0)
        return s * len(player.actions) + a, player.actions[a]


def check_result(result: Any) -> None:
    if not (isinstance(result, tuple | list) and len(result) == 3):
        raise InputError(f"step must return (next state, reward, done), not {result!r}.") from None


@lru_cache(maxsize=2)
def _numbered(env: MDP) -> tuple[dict[Label, int], list[tuple[int, ...]]]:
    numbers = {state: s for s, state in enumerate(env.states)}
    return numbers, [tuple(row.nonzero()[0].tolist()) for row in env.allowed]


def _was_cut_off(done: Any, max_steps: int | None) -> bool:
    if done not in (True, False, CUT_OFF):
        raise InputError(f"step must return (next state, reward, done), but done is {done!r}.")
    if not done and max_steps is None:
        raise never_ended(MOST_STEPS)
    return not done or done is CUT_OFF


def _check_hashable(state: Any) -> None:
    try:
        hash(state)
    except TypeError:
        raise InputError(
            f"The state {state!r} cannot be the key of a table, because it is not hashable. Use numbers, text or "
            "tuples of them: tuple(state) makes one from a list or an array."
        ) from None


def _finite_numbers(rewards: Any) -> Floats | None:
    try:
        numbers = _as_array(rewards, np.float64) if isinstance(rewards, list) else rewards
    except struct.error:
        return None
    return numbers if np.count_nonzero(np.isfinite(numbers)) == len(numbers) else None


def _as_array(numbers: list[Any], dtype: type) -> Any:
    """Unlike `np.array`, this refuses text and None. It is also three times as fast."""
    array: Any = np.empty(len(numbers), dtype)
    struct.pack_into(f"{len(numbers)}{array.dtype.char}", array, 0, *numbers)
    return array
