"""The structures that the process behind a log may have.

A log does not say why its episodes end, nor whether time matters. A season of 30 days ends by the clock, whatever
the stock; a game ends in a winning state, whatever the time. Taking one for the other gives a wrong value, so each
structure is a hypothesis, to be tested. They come in order of how much they pool, the most efficient first.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mclib.core.errors import InputError
from mclib.core.labels import Floats, Ints, Label, encode
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.pairs import number_distinct
from mclib.offline.prepared.steps import Steps, column
from mclib.tables import tidy_label

WEEK = 7


@dataclass(frozen=True, eq=False)
class Structure:
    """Which steps share a state of the model, what the target does there, and why episodes end."""

    description: str
    state: Ints
    """The model's state at each step."""
    rows: Ints
    """`rows[t, s]` is the row of the policy that applies. There is one t, unless the policy watches the clock."""
    carry_on: Floats | None
    """The chance that the clock lets an episode go on after step t, or None if there is no clock."""
    ends_by_state: bool
    layered: bool = False
    """Whether each state occurs at only one time."""

    @property
    def ends_by_chance(self) -> bool:
        """Whether episodes end at various times, and whatever happens in them."""
        return self.carry_on is not None and bool((self.carry_on[:-1] < 1).any()) and not self.ends_by_state

    def __str__(self) -> str:
        if self.carry_on is None:
            ending = "episodes end because of what happens in them"
        elif self.ends_by_state:
            ending = f"episodes end because of what happens in them, or after {len(self.carry_on):,} steps"
        elif not self.ends_by_chance:
            ending = f"every episode lasts {len(self.carry_on):,} steps"
        else:
            ending = "an episode's length does not depend on the actions"
        return f"It predicts what follows an action from {self.description}, and takes it that {ending}."


def structures(aligned: AlignedLog) -> Iterator[Structure]:
    steps, rows = aligned.steps, aligned.row[None, :]
    state, time, horizon = steps.log.state.astype(np.intp, copy=False), steps.time, steps.horizon
    if steps.options.clock is not None:
        pooled = _without_clock(aligned, steps.options.clock)
        yield from _endings(steps, "the state (apart from its count of steps)", *pooled)
    when = np.zeros(len(aligned.row), dtype=np.intp)
    when[state] = time
    if (when[state] == time).all():  # the state says everything, even when the episode ends
        yield Structure("the state", state, rows, None, True, layered=True)
        return

    yield from _endings(steps, "the state", state, rows)
    if horizon > 2 * WEEK:
        phased, keys = number_distinct(state * WEEK + time % WEEK)
        yield from _endings(steps, "the state and a cycle of 7 steps", phased, rows[:, keys // WEEK])
    timed, keys = number_distinct(state.astype(np.int64) * horizon + time)
    if len(keys) <= len(time) / 3 and not steps.options.continuing:
        yield Structure("the state and the step", timed, rows[:, keys // horizon], None, True, layered=True)


def _endings(steps: Steps, description: str, state: Ints, rows: Ints) -> Iterator[Structure]:
    if steps.options.continuing:
        yield Structure(description, state, rows, None, True)
        return
    carry_on = steps.going_on / steps.running
    final = np.zeros(rows.shape[1], dtype=bool)
    final[state[steps.time == steps.horizon - 1]] = True
    final_states_go_on = final[state[steps.time < steps.horizon - 1]].any()
    if (carry_on[:-1] < 1).any() or not final_states_go_on:
        limited = len(rows) > 1 or (final_states_go_on and _has_time_limit(steps))
        yield Structure(description, state, rows, np.sign(carry_on) if limited else None, True)
    if final_states_go_on:
        yield Structure(description, state, rows, carry_on, False)


def _has_time_limit(steps: Steps) -> bool:
    """Whether more episodes end together at the greatest length than the rate before it can explain."""
    recent = slice(steps.horizon // 2, -1)
    rate = ((steps.running - steps.going_on)[recent].sum() + 1) / (steps.running[recent].sum() + 2)
    return bool(rate ** (steps.running[-1] - 1) < 0.002)


def _without_clock(aligned: AlignedLog, name: str) -> tuple[Ints, Ints]:
    """Take the named column's part out of states such as (stock, days left), so that all days share their data."""
    steps, row = aligned.steps, aligned.row[aligned.steps.log.state]
    cells, parts = column(steps.log, name), [_parts(label) for label in aligned.policy.states]
    example = np.zeros(steps.horizon, dtype=np.intp)
    example[steps.time] = np.arange(len(row))
    time_of = {tidy_label(cell): t for t, cell in enumerate(cells[example])}
    if (
        steps.options.continuing
        or len(time_of) < steps.horizon
        or (cells != cells[example][steps.time]).any()
    ):
        raise InputError(f"The clock {name!r} must have one value for each step, the same in every episode.")
    for place in range(min(map(len, parts))):
        time = np.array([time_of.get(part[place], -1) for part in parts])
        if (time[row] == steps.time).all():
            distinct, rest = encode((*part[:place], *part[place + 1 :]) for part in parts)
            rows, inside = np.full((steps.horizon, len(distinct)), -1), np.flatnonzero(time >= 0)
            rows[time[inside], rest[inside]] = inside
            return rest[row].astype(np.intp), rows
    raise InputError(f"The clock {name!r} must be one part of the state, as 12 is of (4, 12).")


def _parts(label: Label) -> tuple[Label, ...]:
    """A tuple's parts, also when a file has turned it into text."""
    if isinstance(label, str) and label.startswith("(") and label.endswith(")"):
        label = tuple(part.strip(" '") for part in label[1:-1].split(","))
    return sum(map(_parts, label), ()) if isinstance(label, tuple) else (tidy_label(label),)
