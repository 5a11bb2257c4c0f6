"""Counting the pairs of a state and an action that a log holds."""

from functools import cached_property

import numpy as np

from mclib.core.labels import Floats, Ints


class Pairs:
    """The distinct pairs of a state and an action among the steps, and how often each was logged.

    Only pairs that occur are numbered, so nothing here grows with states times actions.
    """

    def __init__(self, state: Ints, states: int, action: Ints, actions: int, propensity: Floats) -> None:
        self.of_step, keys = number_distinct(state.astype(np.int64) * actions + action)
        self.state, self.action = np.divmod(keys, actions)
        self.states = states
        self.count = np.bincount(self.of_step)
        self.visits = self.by_state(self.count)
        # Where the propensity varies, its harmonic mean over the steps that took an action is its plain mean.
        self.propensity = self.count / self.total(1 / propensity)

    def __len__(self) -> int:
        return len(self.count)

    def total(self, per_step: np.ndarray) -> Floats:
        return np.bincount(self.of_step, per_step, len(self))  # type: ignore[return-value]

    def by_state(self, per_pair: np.ndarray) -> Floats:
        return np.bincount(self.state, per_pair, self.states)  # type: ignore[return-value]

    def best_beside(self, score: Floats) -> Ints:
        """For each pair, the pair of the same state that has the highest score."""
        return np.lexsort((-score, self.state))[np.searchsorted(self.state, self.state)]

    @cached_property
    def room(self) -> Floats:
        """In each state, the probability that the logging policy had left for actions that were not logged."""
        return np.clip(1 - self.by_state(self.propensity), 0, 1)


def number_distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Number the distinct keys in order: each key's number, and the distinct keys. It sorts only if it must.

    >>> number_distinct(np.array([7, 2, 7]))
    (array([1, 0, 1]), array([2, 7]))
    """
    size = int(keys.max()) + 1
    if size > 8 * len(keys):
        distinct, numbers = np.unique(keys, return_inverse=True)
        return numbers, distinct
    present = np.zeros(size, dtype=bool)
    present[keys] = True
    distinct = np.flatnonzero(present)
    numbers = np.empty(size, dtype=np.intp)
    numbers[distinct] = np.arange(len(distinct))
    return numbers[keys], distinct
