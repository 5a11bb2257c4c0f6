"""Chapter 1: the return G_t = R_{t+1} + gamma G_{t+1} (Sutton and Barto, equation 3.9)."""

from numbers import Real

import numpy as np

from mclib.core.episodes import Episodes, check_episodes
from mclib.core.errors import InputError
from mclib.core.kernels import sum_backward
from mclib.core.labels import Floats


def step_returns(episodes: Episodes, gamma: float = 1.0) -> Floats:
    """The return G_t that follows every step, with the episodes laid end to end.

    >>> step_returns(Episodes.from_steps([[("A", "go", 1), ("A", "go", 2), ("A", "go", 4)]]), gamma=0.5)
    array([3., 4., 4.])
    """
    check_episodes(episodes)
    check_gamma(gamma)
    episodes.require_ended()
    returns, filled = np.empty(len(episodes.reward)), 0
    for block in episodes.blocks():
        returns[filled : filled + len(block.reward)] = sum_backward(block.reward, gamma, block.offsets)
        filled += len(block.reward)
    return returns


def episode_returns(episodes: Episodes, gamma: float = 1.0) -> Floats:
    """The return G_0 of each episode.

    >>> episode_returns(Episodes.from_steps([[("A", "go", 1), ("B", "go", 2)], [("B", "go", 5)]]))
    array([3., 5.])
    """
    check_episodes(episodes)
    check_gamma(gamma)
    episodes.require_ended()
    discounts = gamma ** np.arange(episodes.lengths.max(initial=0), dtype=float)
    returns = [
        np.add.reduceat(
            block.reward if gamma == 1 else block.reward * discounts[block.time], block.offsets[:-1]
        )
        for block in episodes.blocks()
    ]
    return np.concatenate([np.empty(0), *returns])


def check_gamma(gamma: float) -> None:
    if not (isinstance(gamma, Real) and 0 <= gamma <= 1):
        raise InputError(f"The discount factor gamma lies between 0 and 1, not {gamma!r}.")
