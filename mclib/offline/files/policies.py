"""Policies as tables, in the log's own columns: reading them, with every slip named, and writing them."""

import inspect
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.files import replacing
from mclib.core.labels import Floats, Ints, Label, Labels
from mclib.core.policy import Policy
from mclib.offline.files.columns import Columns
from mclib.tables import MissingColumnsError, Source, Table, as_text, read_table, tidy_label

if TYPE_CHECKING:
    import pandas as pd

MOST_PAIRS = 30_000_000


def read_policy(source: Source, **names: Any) -> Policy:
    """Read a policy from a table with the columns state, action and probability. A pair left out has 0.

    Without `probability`, each state has one row and one action. `names` are those given to `read_log`.

    >>> from mclib.offline import sample
    >>> read_policy(sample("shop-policy.csv"))[0]
    {10: 1.0}
    """
    columns = Columns(**names)
    wanted = [*columns.state, *columns.action, "state", "action", "probability"]
    table = read_table(source, [], optional=wanted, amounts=["probability", *columns.bins])
    state, states = _labels(table, columns, list(columns.state), "state")
    action, actions = _labels(table, columns, list(columns.action), "action")
    check_size(table.name, len(states), len(actions))
    probabilities = np.zeros((len(states), len(actions)))
    if "probability" in table:
        probabilities[state, action] = _probabilities(table, state, states, action, actions)
    else:
        _require_one_action_each(table, state, states, action)
        probabilities[state, action] = 1
    return Policy(states, actions, probabilities)


def _labels(table: Table, columns: Columns, own: list[str], standard: str) -> tuple[Ints, Labels]:
    """From the log's own columns or, if the table lacks those, from the one with the standard name."""
    missing = [column for column in own if column not in table]
    if missing and (standard not in table or standard in own):
        raise MissingColumnsError(table.name, missing, list(table.columns))
    codes, labels = columns.labels(table, [standard] if missing else own)
    return codes, Labels(labels.tolist())


def _require_one_action_each(table: Table, state: Ints, states: Labels, action: Ints) -> None:
    first = np.unique(state, return_index=True)[1][state]
    if (differs := action != action[first]).any():
        row = int(np.argmax(differs))
        raise table.error(
            row,
            f"state {states[state[row]]!r} has another action in {table.row(first[row])}. "
            "Keep one action for each state, or add a column named probability.",
        )


def _probabilities(table: Table, state: Ints, states: Labels, action: Ints, actions: Labels) -> Floats:
    probability = table.numbers("probability")
    if (odd := (probability < 0) | (probability > 1 + 1e-9)).any():
        raise table.error(odd, f"the probability is {probability[odd][0]:g}. Give a number from 0 to 1.")
    pair = state * len(actions) + action
    if (repeated := np.bincount(pair)[pair] > 1).any():
        row, again = np.flatnonzero(pair == pair[repeated][0])[:2]
        names = f"state {states[state[row]]!r} and action {actions[action[row]]!r}"
        raise table.error(again, f"{names} are in {table.row(row)} too. Keep one row for each pair.")
    totals = np.bincount(state, probability)
    if (odd := (abs(totals - 1) > _rounding(state, probability))[state]).any():
        culprit = state[odd][0]
        raise table.error(
            odd,
            f"the probabilities of state {states[culprit]!r} sum to {totals[culprit]:.6g}, not 1. "
            "Correct them, or give more decimals.",
        )
    return probability / totals[state]


def _rounding(state: Ints, probability: Floats) -> Floats:
    """How far from 1 rounding to three decimals or more can take each state's sum, as in 3 x 0.333."""
    inexact = np.bincount(state, abs(probability - probability.round(2)) > 1e-12)
    return np.clip(inexact * 0.0005, 1e-6, 0.005) + 1e-12


def check_size(name: str, states: int, actions: int) -> None:
    if states * actions > MOST_PAIRS:
        raise InputError(
            f"{name} has {states:,} states and {actions:,} actions, which make more than {MOST_PAIRS:,} "
            "pairs. Merge states or actions that are alike."
        )


def as_policy(policy: Policy | Callable[..., Any], log: Episodes) -> Policy:
    """A function as a table over the log's states. It takes the state, or one argument for each of its columns."""
    if isinstance(policy, Policy) or not callable(policy):
        return policy
    parameters = inspect.signature(policy).parameters.values()
    if sum(each.default is each.empty for each in parameters) <= 1:
        return Policy.from_table({state: policy(state) for state in log.states})
    if not all(isinstance(state, tuple) for state in log.states):
        raise InputError("The policy takes several arguments, but the log's state has only one column.")
    return Policy.from_table({state: policy(*state) for state in log.states})


def policy_frame(policy: Policy, **names: Any) -> "pd.DataFrame":
    """The table that `read_policy` reads, given the same `names`."""
    import pandas as pd

    columns = Columns(**names)
    state, action = np.nonzero(policy.probabilities)
    table = {}
    for titles, labels, rows in (
        (columns.state, policy.states, state),
        (columns.action, policy.actions, action),
    ):
        for k, title in enumerate(titles):
            parts = labels if len(titles) == 1 else [label[k] for label in labels]
            table[title] = as_cells(parts)[rows]
    return pd.DataFrame(table | {"probability": policy.probabilities[state, action].round(14)})


def write_policy(policy: Policy, path: str | os.PathLike[str], **names: Any) -> None:
    """Save a policy as CSV."""
    write_frame(policy_frame(policy, **names), path)


def as_cells(labels: Iterable[Label]) -> np.ndarray:
    return np.array([tidy_label(label) for label in labels], dtype=object)


def write_frame(frame: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Save a table as CSV, whole or not at all, and with no text that a spreadsheet would run."""
    safe = frame.rename(columns=as_text)
    for title, cells in safe.items():
        if cells.dtype.kind == "O":
            safe[title] = cells.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    with replacing(Path(path)) as draft:
        safe.to_csv(draft, index=False)
