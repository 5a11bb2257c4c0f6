"""Worlds that can only be reset and stepped, which is all that Monte Carlo needs."""

import copy
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mclib.core.errors import InputError
from mclib.core.labels import Label, Labels, plain

Reset = Callable[[np.random.Generator], Label]
Step = Callable[[Label, Label, np.random.Generator], tuple[Label, float, Any]]

CUT_OFF = object()
"""What `step` gives as `done` when a time limit has stopped an episode that had not ended."""


class Simulator:
    """A world given by two functions, with no table and no list of states. A state is any hashable value.

    `reset(rng)` gives a first state, and `step(state, action, rng)` gives `(next state, reward, done)`. `actions`
    lists every action, and `allowed(state)` those that may be taken in a state, if not all. Exploring starts need
    `start_anywhere(rng)`, which draws from all the states in which there is something to do.

    >>> def step(wear, action, rng):
    ...     return (wear + 1, 3.0 - wear, False) if action == "keep" else (None, -2.0, True)
    >>> machine = Simulator(lambda rng: 0, step, actions=["keep", "sell"])
    >>> machine.step(0, "keep", np.random.default_rng(0))
    (1, 3.0, False)
    """

    def __init__(
        self,
        reset: Reset,
        step: Step,
        actions: Iterable[Label],
        *,
        allowed: Callable[[Label], Iterable[Label]] | None = None,
        start_anywhere: Reset | None = None,
    ) -> None:
        _check_takes("reset", reset, "rng")
        _check_takes("step", step, "state", "action", "rng")
        if allowed is not None:
            _check_takes("allowed", allowed, "state")
        if start_anywhere is not None:
            _check_takes("start_anywhere", start_anywhere, "rng")
        if isinstance(actions, str) or not isinstance(actions, Iterable):
            raise InputError(
                f"actions lists every action, such as ['keep', 'sell'] or range(4), not {actions!r}. "
                "If they differ from state to state, also pass a function as allowed."
            )
        self.reset, self.step, self.start_anywhere, self._allowed = reset, step, start_anywhere, allowed
        try:
            self._all = tuple(map(plain, dict.fromkeys(actions)))
        except TypeError as error:
            raise InputError(
                f"An action must be hashable, such as a number, text or a tuple: {error}."
            ) from None
        if not self._all:
            raise InputError("A Simulator needs at least one action.")
        self.actions = Labels(self._all)

    def actions_at(self, state: Label) -> Sequence[Label]:
        """The actions that may be taken in a state."""
        if self._allowed is None:
            return self._all
        allowed = tuple(self._allowed(state))
        if allowed and isinstance(allowed[0], bool | np.bool_) and not isinstance(self._all[0], bool):
            raise InputError(f"allowed must list the actions themselves, not give a mask such as {allowed}.")
        return allowed

    def starting_anywhere(self) -> "Simulator":
        """The same world, with episodes that begin at `start_anywhere`."""
        if self.start_anywhere is None:
            raise InputError(
                "Exploring starts need a way to start in any state, and this world has none. Give a Simulator "
                "start_anywhere, read a Gymnasium table with MDP.from_gymnasium, or use epsilon_greedy."
            )
        moved = copy.copy(self)
        moved.reset = self.start_anywhere
        return moved

    def __repr__(self) -> str:
        return f"{type(self).__name__}(actions {self.actions})"


class ArraySimulator(Simulator):
    """A simulator that steps many episodes at once, which is far faster.

    `reset(n, rng)` gives `n` first states, and so does `start_anywhere(n, rng)`. `step(states, actions, rng)` gives
    the arrays `(next states, rewards, done)`. A state is a whole number, or a row of them, which policies and
    values know as a tuple. `allowed` is asked about one state at a time, and so is a policy that is a function.

    >>> def step(position, move, rng):
    ...     position = position + move
    ...     return position, -1.0, abs(position) == 3
    >>> corridor = ArraySimulator(lambda n, rng: np.zeros(n, dtype=int), step, actions=[-1, 1])
    >>> corridor.step(2, 1, np.random.default_rng(0))
    (3, -1.0, True)
    """

    def __init__(
        self,
        reset: Callable[[int, np.random.Generator], Any],
        step: Callable[[Any, Any, np.random.Generator], Any],
        actions: Iterable[Label],
        *,
        allowed: Callable[[Label], Iterable[Label]] | None = None,
        start_anywhere: Callable[[int, np.random.Generator], Any] | None = None,
    ) -> None:
        _check_takes("reset", reset, "n", "rng")
        _check_takes("step", step, "states", "actions", "rng")
        super().__init__(lambda rng: plain(reset(1, rng)[0]), self._step_one, actions, allowed=allowed)
        if start_anywhere is not None:
            self.start_anywhere = lambda rng: plain(start_anywhere(1, rng)[0])
        self.reset_many, self.step_many, self._many_anywhere = reset, step, start_anywhere
        alike = (
            len({isinstance(action, str) for action in self._all}) == 1
        )  # or NumPy would turn numbers into text
        self.action_array = np.array(self._all, dtype=None if alike else object)

    def starting_anywhere(self) -> Simulator:
        if self._many_anywhere is None:
            return super().starting_anywhere()
        return ArraySimulator(self._many_anywhere, self.step_many, self.actions, allowed=self._allowed)

    def _step_one(self, state: Label, action: Label, rng: np.random.Generator) -> Any:
        arrays = self.step_many(np.array([state]), np.array([action]), rng)
        return tuple(plain(np.atleast_1d(array)[0]) for array in arrays)


def _check_takes(name: str, function: Any, *arguments: str) -> None:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise InputError(
            f"{name} must be a function that can be called as {name}({', '.join(arguments)})."
        ) from None
