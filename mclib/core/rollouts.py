"""Episodes as they are played, and what every way of playing them has in common."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mclib.core.categorical import Categorical
from mclib.core.episodes import Episodes
from mclib.core.errors import NeverEndsError
from mclib.core.labels import Floats, Ints
from mclib.core.policy import Choices


class Rollouts(NamedTuple):
    """`Episodes` without their labels. A step's `pair` is its place in a flattened table of states by actions.

    `cuts` holds the last step of each episode that was cut off.
    """

    pair: Ints
    reward: Floats
    offsets: Ints
    cuts: Ints

    def complete(self, steps: Ints) -> Ints:
        """These steps, without the `cuts`, after which nothing is known."""
        if not len(self.cuts):
            return steps
        known = np.ones(len(self.pair), dtype=bool)
        known[self.cuts] = False
        return steps[known[steps]]

    def labelled(self, player: "Player") -> Episodes:
        state, action = np.divmod(self.pair.astype(np.int32), len(player.actions))
        ended = np.ones(len(self.offsets) - 1, dtype=bool)
        ended[self.offsets.searchsorted(self.cuts, side="right") - 1] = False
        return Episodes(player.states, player.actions, state, action, self.reward, self.offsets, ended)


class Player(Choices, Protocol):
    """Plays in one world. In a simulator, `states` and `allowed` grow as new states are met.

    `table_size` is about how many numbers must be gone through to take up a new policy.
    """

    @property
    def world(self) -> object: ...
    @property
    def table_size(self) -> int: ...

    def play(self, policy: Floats, epsilon: float, episodes: int, max_steps: int | None) -> Rollouts:
        """Follow `policy[s, a]`, but act at random with probability epsilon, and in states beyond its last row."""


def by_episode(history: Sequence[tuple[Ints, NDArray[Any]]], offsets: Ints, dtype: type) -> NDArray[Any]:
    """Lay episodes end to end, given for each time t those still going and what happened in them."""
    steps: NDArray[Any] = np.empty(offsets[-1], dtype)
    for time, (episodes, happened) in enumerate(history):
        steps[time:][offsets.take(episodes)] = happened
    return steps


def uniforms(rng: np.random.Generator) -> Iterator[float]:
    """Random numbers in [0, 1), drawn many at a time, which is several times faster than one by one."""

    def blocks(size: int = 32) -> Iterator[Any]:
        while True:
            yield (rng.random(size) * Categorical.JUST_BELOW_ONE).data
            size = min(2 * size, 4096)

    return chain.from_iterable(blocks())


def never_ended(steps: int) -> NeverEndsError:
    return NeverEndsError(
        f"An episode was still going after {steps:,} steps: there is no end, or it is too hard to find by chance. "
        "Change the policy, give the world a deadline, or pass max_steps to cut such episodes off."
    )
