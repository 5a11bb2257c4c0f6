"""Knowing episodes by what happened in them, whatever they are called and however they were saved."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mclib.core.episodes import Episodes
from mclib.core.labels import Floats, Ints, Label
from mclib.tables import tidy_label

Prints = NDArray[np.uint64]

MANTISSA_BITS = 32  # nine digits, which survive a trip through a spreadsheet


def step_prints(log: Episodes, rewards: bool) -> Prints:
    """A number for each step, from its state, its action and, if asked, its reward."""
    prints = _mix(_mix(_of_labels(log.states))[log.state] + _of_labels(log.actions)[log.action])
    return _mix(prints + _of_numbers(log.reward)) if rewards else prints


def episode_prints(log: Episodes, steps: Prints) -> Prints:
    """A number for each episode, from those of its steps and their order."""
    return np.add.reduceat(_mix(steps + log.time.astype(np.uint64)), log.offsets[:-1])


def log_chance(log: Episodes, steps: Prints, copies: int | Ints) -> Floats:
    """Roughly, the logarithm of the chance that a new episode would repeat each of these.

    Each step is as likely as it was, elsewhere in the log, after the same step before it. "Elsewhere" leaves
    out the number of `copies` that the episode is known to have here, itself included.
    """
    before = np.roll(steps, 1)
    before[log.offsets[:-1]] = 0
    followed, chances = (np.maximum(_times_seen(key) - copies, 0) for key in (_mix(before) + steps, before))
    return np.add.reduceat(np.log((followed + 0.5) / (chances + 1)), log.offsets[:-1])


def digest(log: Episodes, columns: Sequence[str] = (), labels: Sequence[str] = ()) -> str:
    """The SHA-256 of the episodes and these columns. Neither the episodes' order nor their labels count.

    The columns hold numbers or dates, but for "group" and those that are also among `labels`.
    """
    table = [step_prints(log, rewards=False), log.time.astype(np.uint64), _of_numbers(log.reward)]
    for name in sorted(columns):
        column = log.columns[name]
        if column.dtype.kind == "M":
            column = column.astype("datetime64[s]").astype(np.int64)
        table.append(_of_labels(column.tolist()) if name in ("group", *labels) else _of_numbers(column))
    rows = np.zeros(len(log.state), dtype=np.uint64)
    for part in table:
        rows = _mix(rows + part)
    order = np.argsort(np.repeat(episode_prints(log, rows), log.lengths), kind="stable")
    return hashlib.sha256(np.stack(table)[:, order].astype("<u8").tobytes()).hexdigest()


def _times_seen(keys: Prints) -> NDArray[np.intp]:
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[which]


def _of_labels(labels: Iterable[Label]) -> Prints:
    labels = list(labels)
    hashes = {
        label: int.from_bytes(hashlib.blake2b(str(tidy_label(label)).encode(), digest_size=8).digest())
        for label in set(labels)
    }
    return np.array([hashes[label] for label in labels], dtype=np.uint64)


def _of_numbers(numbers: NDArray[Any]) -> Prints:
    mantissa, exponent = np.frexp(np.asarray(numbers, dtype=float))
    rounded = np.ldexp(np.rint(mantissa * 2**MANTISSA_BITS), exponent - MANTISSA_BITS)
    return (rounded + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0


def _mix(x: Prints) -> Prints:
    """Scramble the bits, one to one, with SplitMix64's finaliser. Stored records depend on these constants."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
