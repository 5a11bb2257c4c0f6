"""An average can rise while some of those in it lose. Evaluate each group on its own episodes."""

from dataclasses import replace
from typing import Any

import numpy as np

from mclib import offline
from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Ints, Label, Labels, name_some
from mclib.core.policy import Policy
from mclib.offline.prepared.dependence import clusters
from mclib.offline.prepared.pairs import number_distinct
from mclib.tables import tidy_label

MOST_GROUPS = 1_000


class Subgroups(dict[Label, offline.Evaluation]):
    """Each group's evaluation. Print it for a table."""

    @property
    def unsupported(self) -> dict[Label, list[tuple[Label, Label]]]:
        """For each group, the policy's (state, action) pairs that its logging policy never takes."""
        return {group: result.coverage.unsupported for group, result in self.items()}

    def __repr__(self) -> str:
        lines, width = [], max(len(str(group)) for group in self)
        for (group, result), unsupported in zip(self.items(), self.unsupported.values(), strict=True):
            said = "insufficient evidence"
            if result.interval:
                value, low, high = map(result.figure, (result.value, *result.interval))
                said = f"{value} ({100 * result.level:g}% interval {low} to {high})"
            lines.append(f"{group!s:<{width}}  {result.episodes:>6,} episodes  {said}")
            if unsupported:
                lines.append(f"  unsupported: {name_some(unsupported, 3)}")
            elif not result.interval:
                lines.append(f"  {result.reasons[0]}")
        return "\n".join(lines)


def by_group(
    log: Episodes,
    policy: Policy,
    gamma: float = 1.0,
    *,
    baseline: Policy | None = None,
    reward: str | None = None,
    level: float = 0.95,
    **options: Any,
) -> Subgroups:
    """`evaluate` for each value of the log's column `"group"`. Each interval holds at `level` on its own."""
    settings = {"baseline": baseline, "reward": reward, "level": level, **options}
    return Subgroups(
        {group: offline.evaluate(part, policy, gamma, **settings) for group, part in split(log).items()}
    )


def split(log: Episodes) -> dict[Label, Episodes]:
    groups, code = groups_of(log)
    return {group: log[code == number] for number, group in enumerate(groups)}


def groups_of(log: Episodes) -> tuple[Labels, Ints]:
    """The groups in alphabetical order, and each episode's place among them."""
    if "group" not in log.columns:
        raise InputError('The log has no column "group". Add one that names each episode\'s group.')
    seen, code = clusters(log, log.columns["group"], "group")
    if len(seen) > MOST_GROUPS:
        raise InputError(f"The log has {len(seen):,} groups, and the limit is {MOST_GROUPS:,}. Merge some.")
    tidy = [tidy_label(name) for name in seen]
    groups = Labels(sorted(set(tidy), key=str))
    return groups, groups.positions_of(tidy)[code]


def with_group_in_state(log: Episodes, *policies: Policy) -> tuple[Episodes, list[Policy]]:
    """The same log and policies over states (group, state), unless the state already tells the group.

    Groups that differ make a state without them fail to be Markov.
    """
    groups, code = groups_of(log)
    state, keys = number_distinct(code.astype(np.int64)[log.episode] * len(log.states) + log.state)
    if len(keys) == np.count_nonzero(np.bincount(log.state)):
        return log, list(policies)
    own = [tidy_label(name) for name in log.states]
    states = Labels((groups[key // len(own)], own[key % len(own)]) for key in keys.tolist())
    copies = []
    for policy in policies:
        names = [tidy_label(name) for name in policy.states]
        pairs = Labels((group, name) for group in groups for name in names)
        copies.append(Policy(pairs, policy.actions, np.tile(policy.probabilities, (len(groups), 1))))
    return replace(log, states=states, state=state), copies
