"""Ways in which a log's episodes are not independent draws: clusters, and copies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Ints, Labels, encode
from mclib.offline.files.logs import episode_labels
from mclib.offline.prepared.fingerprints import episode_prints, log_chance, step_prints

FEWEST_CLUSTERS = 4
COINCIDENCE = 1e-4


def clusters(log: Episodes, cells: NDArray[Any], name: str) -> tuple[Labels, Ints]:
    """The values of a column that must not change within an episode, and each episode's place among them."""
    first = cells[log.offsets[:-1]]
    differs = cells != np.repeat(first, log.lengths)
    if differs.any():
        step = differs.argmax()
        episode = log.episode[step]
        raise InputError(
            f"Episode {episode_labels(log).tolist()[episode]!r} has both {str(first[episode])!r} and "
            f"{str(cells[step])!r} as its {name}. Give all of an episode's rows the same {name}."
        )
    return encode(first.tolist())


def in_order_of_date(dates: NDArray[Any]) -> Ints:
    """Each date's rank among the distinct ones."""
    try:
        times = dates if dates.dtype.kind in "iufM" else dates.astype("datetime64[s]")
    except (TypeError, ValueError):
        times = np.array(np.nan)
    if np.isnan(times).any():
        raise InputError('The column "date" must hold a number, or a date such as 2026-03-31, in every row.')
    return np.unique(times, return_inverse=True)[1]


def copies(log: Episodes) -> Ints | None:
    """A number for each episode, shared by those that are alike, if chance cannot explain the likeness.

    Short episodes repeat by chance: a log of clicks holds only a few kinds. But whatever the chances of the kinds,
    if f(k) of them occur k times, then k! f(k) is log-convex in expectation, as for any mixture of Poisson counts.
    A join that repeats rows breaks that, with a peak at the number of copies. And a long episode may be too
    intricate to have happened twice at all.
    """
    steps = step_prints(log, rewards=True)
    _, kind, times = np.unique(episode_prints(log, steps), return_inverse=True, return_counts=True)
    if times.max() == 1:
        return None
    root = np.sqrt(np.append(np.bincount(times), 0))  # a Poisson count's root has a standard deviation of 1/2
    k = np.arange(2, times.max() + 1)
    if (
        np.maximum(root[k] - 1.5, 0) ** 2 > np.sqrt(1 + 1 / k) * (root[k - 1] + 1.5) * (root[k + 1] + 1.5)
    ).any():
        return kind
    if log.lengths.max() <= 2:  # no episode of two steps is that intricate
        return None
    chance = log_chance(log, steps, copies=np.repeat(times[kind], log.lengths))
    copied = (times[kind] > 1) & (chance + 2 * np.log(len(log)) < np.log(COINCIDENCE))
    if not copied.any():
        return None
    return np.unique(np.where(copied, kind, len(times) + np.arange(len(log))), return_inverse=True)[1]
