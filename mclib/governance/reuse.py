"""Are the held-out episodes really new?

Labels alone cannot say: two exports may both count from 1, and one export may be renumbered. Nor is a held-out
episode with a twin among the others always a copy, for in a log of single clicks every episode has thousands.
So twins count as copies when chance is a poor explanation of them, in any of three ways:

- one of them is too intricate to have happened twice;
- every label that the two logs share names the same episode in both;
- repeated episodes are shared out between the logs more evenly than a random split would share them.

Each is tried with and without the rewards, which may have been priced differently in the two logs. A few short
episodes under new labels pass all three, and then the answer says that it cannot rule them out.
"""

import numpy as np

from mclib import offline
from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Bools, name_some
from mclib.offline.prepared.fingerprints import Prints, episode_prints, log_chance, step_prints

COINCIDENCE = 1e-4
SHUFFLES = (20, 200, 4_000)  # most pairs of logs are cleared by the first few
MOST_KINDS = 300
LANDMARKS = 16


class ReusedEpisodesError(InputError):
    """Episodes that were meant to judge a candidate have already been used for something else."""


def require_unseen(held_out: Episodes, chosen_on: Episodes) -> int:
    """Refuse held-out episodes that are among those `chosen_on`. Returns how many have innocent-looking twins."""
    if not len(chosen_on):
        return 0
    both, n = Episodes.concatenate([held_out, chosen_on]), len(held_out)
    look_alikes = 0
    for rewards in (False, True):
        steps = step_prints(both, rewards)
        prints = episode_prints(both, steps)
        twinned = np.isin(prints[:n], prints[n:])
        look_alikes = int(twinned.sum())
        if not look_alikes:
            break
        expected = log_chance(both, steps, copies=2)[:n] + np.log(n * len(chosen_on))
        copies = twinned & (expected < np.log(COINCIDENCE))
        copies |= _same_under_same_label(held_out, chosen_on, prints)
        if not copies.any() and _too_evenly_shared(prints, n):
            copies = twinned
        if copies.any():
            names = offline.episode_labels(held_out)[copies].tolist()
            raise ReusedEpisodesError(
                f"The candidate was chosen on episodes that are also among the held-out ones, such as episode "
                f"{name_some(names)}. They would flatter it. Judge it on episodes that played no part in its choice."
            )
    return look_alikes


def landmarks(log: Episodes) -> list[str]:
    """Fingerprints of a few episodes too intricate to happen twice, by which a later log can be known to hold them."""
    steps = step_prints(log, rewards=False)
    chance = log_chance(log, steps, copies=1)
    rarest = np.argsort(chance, kind="stable")[:LANDMARKS]
    rarest = rarest[chance[rarest] + np.log(LANDMARKS * len(log)) < np.log(COINCIDENCE)]
    return sorted(f"{number:016x}" for number in episode_prints(log, steps)[rarest].tolist())


def marks_in(log: Episodes) -> set[int]:
    """The fingerprints among which to look for another log's landmarks."""
    return set(episode_prints(log, step_prints(log, rewards=False)).tolist())


def _same_under_same_label(held_out: Episodes, chosen_on: Episodes, prints: Prints) -> Bools:
    n = len(held_out)
    labels, earlier = (offline.episode_labels(log).tolist() for log in (held_out, chosen_on))
    known, named = set(earlier), set(zip(earlier, prints[n:].tolist(), strict=True))
    shared = np.array([label in known for label in labels])
    same = np.array([pair in named for pair in zip(labels, prints[:n].tolist(), strict=True)])
    return same & (same == shared).all()


def _too_evenly_shared(prints: Prints, n: int) -> bool:
    """A permutation test, on the rarest kinds of episode that occur more than once."""
    _, kind, totals = np.unique(prints, return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(totals > 1)
    kept = repeated[np.argsort(totals[repeated], kind="stable")[:MOST_KINDS]]
    held, totals = np.bincount(kind[:n], minlength=len(totals))[kept], totals[kept]

    def unevenness(counts: np.ndarray) -> np.ndarray:
        return ((counts - totals * n / len(prints)) ** 2 / totals).sum(axis=-1)

    rng, urn = np.random.default_rng(0), np.append(totals, len(prints) - totals.sum())
    return all(
        unevenness(rng.multivariate_hypergeometric(urn, n, shuffles)[:, :-1]).min() > unevenness(held) + 1e-9
        for shuffles in SHUFFLES
    )
