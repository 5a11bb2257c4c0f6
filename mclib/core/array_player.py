"""Playing in a simulator that steps whole arrays. All the episodes of a block take each step together."""

from typing import Any

import numpy as np

from mclib.core.episodes import offsets_from
from mclib.core.errors import InputError
from mclib.core.labels import Floats, Ints, plain
from mclib.core.policy import softened
from mclib.core.rollouts import Rollouts, by_episode, never_ended
from mclib.core.simulator import ArraySimulator
from mclib.core.step_player import StepPlayer, check_result

MOST_STEPS = 100_000
SLOT_BITS = 20


class ArrayPlayer(StepPlayer):
    """A `Player` for an `ArraySimulator`."""

    world: ArraySimulator

    def __init__(
        self, world: ArraySimulator, rng: np.random.Generator, any_first_action: bool = False
    ) -> None:
        super().__init__(world, rng, any_first_action)
        self._slot_hash = np.zeros(1 << SLOT_BITS, dtype=np.uint64)
        self._slot_number = np.zeros(1 << SLOT_BITS, dtype=np.intp)
        self._odd = np.random.default_rng(0).integers(2**64, size=1024, dtype=np.uint64) | np.uint64(1)

    def play(self, policy: Floats, epsilon: float, episodes: int, max_steps: int | None) -> Rollouts:
        world, limit = self.world, max_steps or MOST_STEPS
        live, lengths = np.arange(episodes), np.empty(episodes, dtype=np.intp)
        state, bounds = np.asarray(world.reset_many(episodes, self.rng)), np.zeros((0, 0))
        pairs: list[tuple[Ints, Ints]] = []
        rewards: list[tuple[Ints, Floats]] = []
        while len(live) and len(pairs) < limit:
            s = self._numbers_of(state, len(live))
            if len(pairs) == self.any_first_action or bounds.shape[1] < len(self.choices):
                exploring = 1.0 if self.any_first_action and not pairs else epsilon
                bounds = _bounds(softened(policy, self.allowed, exploring))
            uniform, a = self.rng.random(len(s)), np.zeros(len(s), dtype=np.intp)
            for bound in bounds:
                a += bound.take(s) <= uniform
            result = world.step_many(state, world.action_array.take(a, axis=0), self.rng)
            state, reward, done = _arrays_of(result, len(live))
            pairs.append((live, s * len(world.action_array) + a))
            rewards.append((live, reward))
            if np.count_nonzero(done):
                lengths[live] = len(pairs)
                going = (~done).nonzero()[0]
                live, state = live.take(going), state.take(going, axis=0)
        if len(live) and max_steps is None:
            raise never_ended(limit)
        lengths[live] = len(pairs)
        offsets = offsets_from(lengths)
        pair = by_episode(pairs, offsets, np.intp)
        reward = self.checked_rewards(pair, by_episode(rewards, offsets, float))
        return Rollouts(pair, reward, offsets, offsets[live + 1] - 1)

    def _numbers_of(self, states: Any, count: int) -> Ints:
        """`number` for many states. A table of slots, found by a 64-bit hash, remembers nearly all the answers."""
        if states.dtype.kind not in "biu" or states.ndim not in (1, 2) or len(states) != count:
            raise InputError(
                f"The states of {count:,} episodes must be whole numbers, of the shape ({count},) or ({count}, k). "
                f"They are {states.dtype}, of the shape {states.shape}."
            )
        hashes = self._odd[-1]
        for place, column in enumerate(states.astype(np.int64, copy=False).reshape(count, -1).T):
            hashes = column.view(np.uint64) * self._odd[place] + hashes
        slots = (hashes >> np.uint64(64 - SLOT_BITS)).view(np.int64).astype(np.intp, copy=False)
        numbers = self._slot_number.take(slots)
        missed = (self._slot_hash.take(slots) != hashes).nonzero()[0]
        if len(missed):
            _, first, inverse = np.unique(hashes[missed], return_index=True, return_inverse=True)
            distinct = missed[first]
            found = np.array([self.number(plain(state)) for state in states[distinct].tolist()])
            self._slot_hash[slots[distinct]], self._slot_number[slots[distinct]] = hashes[distinct], found
            numbers[missed] = found[inverse]
        return numbers


def _bounds(probabilities: Floats) -> Floats:
    """For each action but the last, where its share of (0, 1) ends in each state. Rounding leaves no sliver over."""
    running = probabilities.T.cumsum(axis=0)
    return np.ascontiguousarray(running[:-1] / running[-1])


def _arrays_of(result: Any, count: int) -> tuple[Any, Floats, Any]:
    check_result(result)
    state, reward, done = np.asarray(result[0]), np.array(result[1]), np.asarray(result[2])
    if reward.dtype.kind not in "biuf" or done.dtype != bool or {reward.shape, done.shape} - {(), (count,)}:
        raise InputError(
            f"step must return (next states, rewards, done): a number and a boolean for each of {count:,} episodes. "
            f"The rewards are {reward.dtype} of the shape {reward.shape}, and done is {done.dtype} of {done.shape}."
        )
    return state, reward, done if done.ndim else np.full(count, done)
