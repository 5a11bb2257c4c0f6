"""Chapter 2: estimate a value by averaging the returns that followed it (Sutton and Barto, section 5.1).

First-visit prediction takes one return from each episode that reaches the state, and is unbiased. Every-visit
prediction takes them all; it is biased for a few episodes, and converges to the same value.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mclib.core.episodes import STEPS_PER_BLOCK, Episodes, check_episodes
from mclib.core.errors import InputError
from mclib.core.estimate import Estimate, RunningStats
from mclib.core.kernels import group_visits, sum_backward
from mclib.core.labels import Floats, Labels
from mclib.returns import check_gamma

Visits = Literal["first", "every"]


def predict(
    episodes: Episodes | Iterable[Episodes], gamma: float = 1.0, visits: Visits = "first"
) -> Estimate:
    """Estimate v_pi from episodes that followed pi, given as one batch or as a stream of batches.

    >>> episodes = Episodes.from_steps([[("A", "go", 1), ("A", "go", 2), ("A", "go", 4)]])
    >>> predict(episodes)["A"], round(predict(episodes, visits="every")["A"], 2)
    (7.0, 5.67)
    """
    return Predictor(gamma, visits).update(episodes).estimate


def predict_q(
    episodes: Episodes | Iterable[Episodes], gamma: float = 1.0, visits: Visits = "first"
) -> Estimate:
    """Estimate q_pi in the same way. A visit is now to a state and an action together.

    >>> q = predict_q(Episodes.from_steps([[("A", "left", 1), ("A", "right", 2)]]))
    >>> q["A", "left"], q["A", "right"]
    (3.0, 2.0)
    """
    return Predictor(gamma, visits, by_action=True).update(episodes).estimate


class Predictor:
    """An estimate that takes in episodes batch by batch, and keeps none of them.

    >>> predictor = Predictor()
    >>> [predictor.update(Episodes.from_steps([[("s", "go", g)]])).estimate["s"] for g in (4, 0, 2)]
    [4.0, 2.0, 2.0]
    """

    def __init__(self, gamma: float = 1.0, visits: Visits = "first", *, by_action: bool = False) -> None:
        check_gamma(gamma)
        check_visits(visits)
        self.gamma, self.visits, self.by_action = gamma, visits, by_action
        self._states, self._actions = Labels([]), Labels([])
        self._stats = RunningStats(*np.zeros((6, 0)))

    def update(self, episodes: Episodes | Iterable[Episodes]) -> "Predictor":
        for batch in (
            [episodes] if isinstance(episodes, Episodes) or not isinstance(episodes, Iterable) else episodes
        ):
            check_episodes(batch)
            batch.require_ended()
            batch = self._in_known_labels(batch)
            for block in batch.blocks(max(STEPS_PER_BLOCK, 2 * self._size)):
                self._stats += self._stats_of(block)
        return self

    @property
    def estimate(self) -> Estimate:
        return self._stats.estimate(self._states, self._actions if self.by_action else None)

    def _stats_of(self, block: Episodes) -> RunningStats:
        returns = sum_backward(block.reward, self.gamma, block.offsets)
        key, step, first = group_visits(block.pair if self.by_action else block.state, block.episode)
        if self.visits == "first":
            total, count = returns.take(step.take(first)), np.ones(len(first))
        else:
            total = np.add.reduceat(returns.take(step), first)
            count = np.diff(first, append=len(step)).astype(float)
        return RunningStats.of(self._size, key.take(first), total, count)

    @property
    def _size(self) -> int:
        return len(self._states) * (len(self._actions) if self.by_action else 1)

    def _in_known_labels(self, batch: Episodes) -> Episodes:
        """Batches typed by hand number their labels as they come, so each may bring new ones, in a new order."""
        if batch.states == self._states and batch.actions == self._actions:
            return batch
        old_states, old_actions = len(self._states), len(self._actions)
        if old_states:
            batch = Episodes.concatenate([Episodes.none(self._states, self._actions), batch])
        self._states, self._actions = batch.states, batch.actions
        places = np.arange(old_states)
        if self.by_action:
            places = (places[:, None] * len(self._actions) + np.arange(old_actions)).ravel()
        self._stats = self._stats.placed(self._size, places)
        return batch


def running_mean(samples: ArrayLike) -> Floats:
    """The mean after each sample: the values that V <- V + (G - V) / n passes through.

    >>> running_mean([4, 0, 2])
    array([4., 2., 2.])
    """
    sums = np.cumsum(samples, axis=-1, dtype=float)
    return sums / np.arange(1, sums.shape[-1] + 1)


def check_visits(visits: str) -> None:
    if visits not in ("first", "every"):
        raise InputError(f'visits is "first" or "every", not {visits!r}.')
