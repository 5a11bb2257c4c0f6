"""A batch of episodes, whether simulated, logged or typed in by hand."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mclib.core.errors import CutOffError, InputError
from mclib.core.kernels import episode_of_step
from mclib.core.labels import Bools, Floats, Ints, Label, Labels, encode

Step = tuple[Label, Label, float]

# Arrays of this many steps stay in the processor's cache between one NumPy call and the next.
STEPS_PER_BLOCK = 65_536

# Once it has freed a large array, Linux's allocator keeps the blocks' memory instead of handing it back to the
# system after each one. That saves a third of the time.
np.empty(4_000_000)


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """Episodes laid end to end, with one entry per step in `state`, `action` and `reward`.

    A step is (S_t, A_t, R_{t+1}): the reward is the one that the action earned. `state` and `action` are
    positions in `states` and `actions`. Episode `i` is the steps from `offsets[i]` up to `offsets[i + 1]`, and
    `ended[i]` is false if it was cut off before its end. `columns` holds further facts about each step.

    >>> episodes = Episodes.from_steps([[("A", "go", 1), ("B", "go", 2)], [("B", "go", 5)]])
    >>> episodes
    Episodes(2 episodes, 3 steps)
    >>> episodes[1]
    [('B', 'go', 5.0)]
    """

    states: Labels
    actions: Labels
    state: Ints
    action: Ints
    reward: Floats
    offsets: Ints
    ended: Bools
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @staticmethod
    def from_steps(episodes: Iterable[Iterable[Step]], ended: bool | Sequence[bool] = True) -> "Episodes":
        """Build a batch from a list of episodes, each a list of `(state, action, reward)`."""
        steps: list[Step] = []
        offsets = [0]
        for number, episode in enumerate(episodes):
            try:
                steps += [(state, action, float(reward)) for state, action, reward in episode]
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"Episode {number} is not a list of (state, action, reward) steps: {error}. "
                    "A single episode goes inside a list too."
                ) from None
            if len(steps) == offsets[-1]:
                raise InputError(f"Episode {number} has no steps.")
            offsets.append(len(steps))
        reward = np.array([step[2] for step in steps])
        if not np.isfinite(reward).all():
            bad = np.isfinite(reward).argmin()
            number = int(np.searchsorted(offsets, bad, side="right")) - 1
            raise InputError(
                f"Step {bad - offsets[number]} of episode {number} has the reward {reward[bad]}."
            )
        if np.shape(ended) not in ((), (len(offsets) - 1,)):
            raise InputError(f"`ended` needs one true or false for each of the {len(offsets) - 1} episodes.")
        states, state = encode(step[0] for step in steps)
        actions, action = encode(step[1] for step in steps)
        finished = np.full(len(offsets) - 1, ended, dtype=bool)
        return Episodes(states, actions, state, action, reward, np.array(offsets), finished)

    @staticmethod
    def none(states: Labels, actions: Labels) -> "Episodes":
        """A batch of no episodes."""
        return replace(Episodes.from_steps([]), states=states, actions=actions)

    @staticmethod
    def concatenate(batches: Iterable["Episodes"]) -> "Episodes":
        """Join batches into one, keeping the columns that all of them have."""
        batches = list(batches)
        states, state = _join_codes([(batch.states, batch.state) for batch in batches])
        actions, action = _join_codes([(batch.actions, batch.action) for batch in batches])
        shared = [name for name in batches[0].columns if all(name in batch.columns for batch in batches)]
        return Episodes(
            states,
            actions,
            state,
            action,
            np.concatenate([batch.reward for batch in batches]),
            offsets_from(np.concatenate([batch.lengths for batch in batches])),
            np.concatenate([batch.ended for batch in batches]),
            {name: np.concatenate([batch.columns[name] for batch in batches]) for name in shared},
        )

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def episode(self) -> Ints:
        """The episode that each step belongs to."""
        return episode_of_step(self.offsets)

    @property
    def time(self) -> Ints:
        """Each step's time t, counted from 0 in its episode."""
        return np.arange(len(self.state)) - np.repeat(self.offsets[:-1], self.lengths)

    @property
    def pair(self) -> Ints:
        """Each step's place in a flattened table of states by actions."""
        pair = np.multiply(self.state, len(self.actions), dtype=np.intp)
        pair += self.action
        return pair

    def with_columns(self, **columns: ArrayLike) -> "Episodes":
        """Add facts about the steps: one value for each step, or one for them all."""
        added = {name: np.broadcast_to(column, self.state.shape) for name, column in columns.items()}
        return replace(self, columns={**self.columns, **added})

    def with_reward(self, reward: str | ArrayLike) -> "Episodes":
        """The same episodes, with one of `columns` (or one number per step) as the reward."""
        column = self.columns[reward] if isinstance(reward, str) else reward
        return replace(self, reward=np.array(np.broadcast_to(column, self.state.shape), dtype=float))

    def relabel(self, rename: Callable[[Label], Label]) -> "Episodes":
        """Rename the states. States that get the same name become one state."""
        states, codes = encode(map(rename, self.states))
        return replace(self, states=states, state=codes[self.state])

    def require_ended(self) -> None:
        if not self.ended.all():
            raise CutOffError(
                f"{np.count_nonzero(~self.ended):,} of {len(self):,} episodes were cut off before their end, so "
                "their returns are unknown. Let them run to the end, or call episodes.as_ended() to count "
                "the missing rewards as 0 and accept the bias."
            )

    def as_ended(self) -> "Episodes":
        """Treat cut-off episodes as if nothing more would have been earned."""
        return replace(self, ended=np.ones_like(self.ended))

    def blocks(self, steps: int = STEPS_PER_BLOCK) -> Iterator["Episodes"]:
        """Runs of whole episodes, each of about this many steps."""
        first = 0
        while first < len(self):
            last = min(int(self.offsets.searchsorted(self.offsets[first] + steps)), len(self))
            yield self[first:last]
            first = last

    @overload
    def __getitem__(self, which: int) -> list[Step]: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | NDArray[Any]) -> "Episodes": ...
    def __getitem__(self, which: Any) -> Any:
        """One episode as a list of steps; or a slice, a mask or a list of episodes as a batch."""
        if isinstance(which, int | np.integer):
            number = range(len(self))[which]
            return next(self[number : number + 1]._as_lists())
        rows: slice | Ints
        if isinstance(which, slice) and which.step in (None, 1):
            first, last, _ = which.indices(len(self))
            bounds = self.offsets[first : max(first, last) + 1]
            rows, offsets = slice(bounds[0], bounds[-1]), bounds - bounds[0]
        else:
            lengths = self.lengths[which]
            offsets = offsets_from(lengths)
            rows = np.arange(offsets[-1]) + np.repeat(self.offsets[:-1][which] - offsets[:-1], lengths)
        return Episodes(
            self.states,
            self.actions,
            self.state[rows],
            self.action[rows],
            self.reward[rows],
            offsets,
            self.ended[which],
            {name: column[rows] for name, column in self.columns.items()},
        )

    def __len__(self) -> int:
        return len(self.ended)

    def __iter__(self) -> Iterator[list[Step]]:
        return (episode for block in self.blocks() for episode in block._as_lists())

    def _as_lists(self) -> Iterator[list[Step]]:
        states = map(self.states.__getitem__, self.state.tolist())
        actions = map(self.actions.__getitem__, self.action.tolist())
        steps = zip(states, actions, self.reward.tolist(), strict=True)
        return (list(islice(steps, length)) for length in self.lengths.tolist())

    def __repr__(self) -> str:
        cut = np.count_nonzero(~self.ended)
        return f"Episodes({len(self):,} episodes, {len(self.state):,} steps{f', {cut:,} cut off' if cut else ''})"


def check_episodes(episodes: object) -> None:
    if not isinstance(episodes, Episodes):
        raise InputError(
            f"This takes Episodes, not a {type(episodes).__name__}. Play them with simulate, or make them from "
            "lists with Episodes.from_steps(...)."
        )


def offsets_from(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, dtype=np.intp)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _join_codes(parts: list[tuple[Labels, Ints]]) -> tuple[Labels, Ints]:
    labels = parts[0][0]
    if all(own == labels for own, _ in parts):
        return labels, np.concatenate([codes for _, codes in parts])
    labels = Labels(dict.fromkeys(name for own, _ in parts for name in own))
    return labels, np.concatenate([labels.positions_of(own)[codes] for own, codes in parts], dtype=np.int32)
