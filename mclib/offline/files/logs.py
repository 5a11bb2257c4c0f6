"""Logs as tables: reading them, with every slip named, and writing them."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mclib.core.episodes import Episodes, offsets_from
from mclib.core.labels import Floats, Labels
from mclib.core.policy import is_propensity
from mclib.offline.files.columns import Columns
from mclib.offline.files.ordering import order_by_date, order_by_number
from mclib.offline.files.policies import as_cells, write_frame
from mclib.tables import Source, Table, column_name, read_table

if TYPE_CHECKING:
    import pandas as pd

LOG_COLUMNS = ("episode", "step", "state", "action", "reward", "propensity")
LARGEST_REWARD = 1e30


def read_log(
    source: Source,
    numbers: Sequence[str] = (),
    *,
    labels: Sequence[str] = (),
    continuing: bool = False,
    **names: Any,
) -> Episodes:
    """Read logged decisions from a file or a data frame. Rows may come in any order.

    The columns are episode, step, state, action, reward and propensity, unless `names` gives others, as in
    `step="date", state=["stock", "weekday"], bins={"stock": 5}`: see `Columns`. A step is a number or a date.
    Every other column is kept in `columns`, and those listed in `numbers` and `labels` must be there. The
    histories in a `continuing` log may start at different steps, and a single one needs no episode column.

    >>> from mclib.offline import sample
    >>> read_log(sample("shop-log.csv"))
    Episodes(200 episodes, 6,000 steps)
    """
    own = Columns(**names)
    one_history_will_do = continuing and own.episode == ["episode"]
    amounts = [own.reward, *map(column_name, numbers), *own.bins]
    required = [*own.episode, own.step, *own.state, *own.action, *amounts, *map(column_name, labels)]
    if one_history_will_do:
        required.remove("episode")
    if own.propensity != "propensity":
        required.append(own.propensity)
    if own.group != "group":
        required.append(own.group)
    optional = ["episode", "propensity", "group", "date", "truncated"]
    table = read_table(source, required, optional, amounts=[*amounts, own.propensity])

    if one_history_will_do and "episode" not in table:
        episode, episodes = np.zeros(len(table.row_numbers), dtype=np.intp), np.array([0])
    else:
        episode, episodes = own.labels(table, own.episode)
    state, states = own.labels(table, own.state)
    action, actions = own.labels(table, own.action)
    reward = _amounts(table, own.reward)
    columns = {"episode": episodes[episode], **_further_columns(table, own, numbers, labels)}
    if table.holds_dates(own.step):
        if own.step != "date":
            columns["date"] = table.times(own.step, own.date_format)
        order = order_by_date(table, own.step, episode, episodes, columns["date"])
    else:
        same_start = not continuing and own.step != "date"  # a spreadsheet may save dates as numbers
        order = order_by_number(table, own.step, episode, episodes, same_start)

    ended = np.ones(len(episodes), dtype=bool)
    if "truncated" in columns:
        ended[episode[columns["truncated"]]] = False
    return Episodes(
        Labels(states.tolist()),
        Labels(actions.tolist()),
        state[order],
        action[order],
        reward[order],
        offsets_from(np.bincount(episode)),
        ended,
        {title: column[order] for title, column in columns.items()},
    )


def _further_columns(
    table: Table, own: Columns, numbers: Sequence[str], labels: Sequence[str]
) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {name: _amounts(table, column_name(name)) for name in numbers}
    if own.propensity in table:
        columns["propensity"] = _propensities(table, own.propensity)
    for name in labels:
        codes, distinct = table.labels(column_name(name))
        columns[name] = distinct[codes]
    if own.group in table:
        codes, distinct = table.labels(own.group, blank="(none)")
        columns["group"] = distinct[codes]
    if "truncated" in table:
        columns["truncated"] = table.flags("truncated")
    if "date" in table:
        columns["date"] = table.times("date", own.date_format)
    taken = {*LOG_COLUMNS, own.step, own.propensity, *columns}
    return {title: table.as_found(title) for title in table.columns if title not in taken} | columns


def _amounts(table: Table, column: str) -> Floats:
    amounts = table.numbers(column)
    if (huge := abs(amounts) > LARGEST_REWARD).any():
        raise table.error(huge, f"the {column} is {amounts[huge][0]:g}. Use units in which it is below 1e30.")
    return amounts


def _propensities(table: Table, column: str) -> Floats:
    propensity = table.numbers(column)
    if (odd := ~is_propensity(propensity)).any():
        hint = " If it is a logarithm, take its exponential." if propensity[odd][0] < 0 else ""
        raise table.error(
            odd,
            f"the {column} is {propensity[odd][0]:g}. It is the probability that the logging policy gave to "
            f"the logged action, so it is above 0 and at most 1.{hint}",
        )
    return np.minimum(propensity, 1)


def episode_labels(log: Episodes) -> np.ndarray:
    """Each episode's label in the table that it came from, or else its number."""
    return log.columns["episode"][log.offsets[:-1]] if "episode" in log.columns else np.arange(len(log))


def log_frame(log: Episodes) -> "pd.DataFrame":
    """The table that `read_log` reads."""
    import pandas as pd

    table = {
        "episode": log.episode,
        "step": log.time,
        "state": as_cells(log.states)[log.state],
        "action": as_cells(log.actions)[log.action],
        "reward": log.reward,
        **log.columns,
    }
    if not log.ended.all():
        table["truncated"] = np.zeros(len(log.state), dtype=bool)
        table["truncated"][log.offsets[1:] - 1] = ~log.ended
    return pd.DataFrame(table)


def write_log(log: Episodes, path: str | os.PathLike[str]) -> None:
    """Save a log as CSV."""
    write_frame(log_frame(log), path)
