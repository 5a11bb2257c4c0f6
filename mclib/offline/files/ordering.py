"""Putting a log's rows in order of time, by numbered or dated steps. A repeat or a gap is an error."""

import numpy as np

from mclib.core.labels import Ints
from mclib.tables import Table

DAY = np.timedelta64(1, "D")
WEEKLY_PATTERN_AFTER = 28 * DAY


def order_by_number(table: Table, column: str, episode: Ints, names: np.ndarray, same_start: bool) -> Ints:
    """The rows by episode and step. Steps count up in ones."""
    numbers = table.numbers(column)
    if (odd := (numbers != numbers.round()) | (abs(numbers) > 2**53)).any():
        raise table.error(
            odd, f"the {column} is {numbers[odd][0]:g}. Number each episode's steps 0, 1, 2 and so on."
        )
    step = numbers.astype(np.int64)
    order, continues = _sorted(episode, step)
    starts = order[np.append(True, ~continues)]
    firsts, counts = np.unique(step[starts], return_counts=True)
    if same_start and len(firsts) > 1:
        usual = firsts[counts.argmax()]
        row = starts[np.argmax(step[starts] != usual)]
        raise table.error(
            row,
            f"episode {names.item(episode[row])!r} starts at step {step[row]}, but others start at step {usual}. "
            "Restore its missing rows, or number every episode alike.",
        )
    _require_even(table, column, episode, names, order, np.where(continues, np.diff(step[order]), 1))
    return order


def order_by_date(table: Table, column: str, episode: Ints, names: np.ndarray, dates: np.ndarray) -> Ints:
    """The rows by episode and date. A step lasts about as long as most do: an hour, a day, a month."""
    order, continues = _sorted(episode, dates.astype(np.int64))
    waits = np.diff(_without_closed_days(dates)[order]) / DAY
    if (positive := waits[continues & (waits > 0)]).size:
        waits = np.rint(waits / np.quantile(positive, 0.5, method="lower"))
    _require_even(table, column, episode, names, order, np.where(continues, waits, 1))
    return order


def _sorted(episode: Ints, time: Ints) -> tuple[Ints, np.ndarray]:
    """The order, and whether each row in it but the first is of the same episode as the one before."""
    span = int(time.max()) - int(time.min()) + 1
    if span * (int(episode.max()) + 1) < 2**62:  # one key sorts several times as fast as two
        order = np.argsort(episode * np.int64(span) + (time - time.min()), kind="stable")
    else:
        order = np.lexsort((time, episode))
    return order, np.diff(episode[order]) == 0


def _without_closed_days(dates: np.ndarray) -> np.ndarray:
    """Close up the days of the week that never occur in four weeks or more, such as Sundays in a shop."""
    days = dates.astype("datetime64[D]")
    first = days.min()
    if days.max() - first < WEEKLY_PATTERN_AFTER:
        return dates
    weekdays = np.bincount((days.astype(np.int64) + 3) % 7, minlength=7) > 0  # day 0 was a Thursday
    if weekdays.sum() < 5:
        return dates
    return first + np.busday_count(first, days, weekmask=weekdays.tolist()) * DAY + (dates - days)


def _require_even(
    table: Table, column: str, episode: Ints, names: np.ndarray, order: Ints, steps_between: np.ndarray
) -> None:
    if (steps_between == 1).all():
        return
    place = int(np.argmax(steps_between != 1))
    previous, row = order[place], order[place + 1]
    name, before, after = names.item(episode[row]), *map(table.columns[column].at, (previous, row))
    if steps_between[place] == 0:
        problem = f"has {column} {after} twice (also in {table.row(previous)})"
        cure = "Remove the repeat, or give each episode its own label."
    else:
        problem = f"has a gap: after {column} {before} comes {after}"
        cure = "Restore the missing rows, or give the rows after the gap an episode label of their own."
    raise table.error(row, f"episode {name!r} {problem}. {cure}")
