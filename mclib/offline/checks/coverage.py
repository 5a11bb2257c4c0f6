"""Where the log has been, beside where the target goes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.labels import Floats, Ints, Label, Labels, name_some
from mclib.core.policy import Policy
from mclib.offline.checks import Check
from mclib.offline.files.policies import check_size
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.steps import Steps

MOST_UNCOVERED = 0.001  # visits per episode to actions that the logging policy never takes


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """`counts[s, a]` and `target[s, a]` have a row for each of `states` and a column for each of `actions`."""

    aligned: AlignedLog

    @property
    def states(self) -> Labels:
        return self.aligned.steps.log.states

    @cached_property
    def actions(self) -> Labels:
        """The log's actions, then any that only the target takes."""
        return Labels(dict.fromkeys([*self.aligned.steps.log.actions, *self.aligned.policy.actions]))

    @cached_property
    def counts(self) -> Ints:
        """How often each pair was logged."""
        check_size("The log", len(self.states), len(self.actions))
        pairs, counts = self.aligned.steps.pairs, np.zeros((len(self.states), len(self.actions)), dtype=int)
        counts[pairs.state, pairs.action] = pairs.count
        return counts

    @cached_property
    def target(self) -> Floats:
        """The target's probability of each pair."""
        return self.aligned.policy.table_for(self.states, self.actions)

    @cached_property
    def unlogged(self) -> list[tuple[Label, Label]]:
        """The pairs that the target takes in a logged state and the log never did, the likeliest first."""
        stake = (self.counts == 0) * self.target * self.aligned.steps.pairs.visits[:, None]
        state, action = np.nonzero(stake)
        order = np.argsort(-stake[state, action], kind="stable")
        return [(self.states[s], self.actions[a]) for s, a in zip(state[order], action[order], strict=True)]

    @property
    def unsupported(self) -> list[tuple[Label, Label]]:
        """Those of them, within the target's reach, that the logging policy evidently never takes."""
        return self.aligned.uncovered

    def in_words(self) -> str:
        pairs = list(dict.fromkeys(self.unsupported + self.unlogged))
        return f" Never logged: (state, action) = {name_some(pairs, 12)}." if pairs else ""

    def __repr__(self) -> str:
        return f"Coverage({len(self.unlogged):,} pairs unlogged, {len(self.unsupported):,} unsupported)"


def coverage(log: Episodes, policy: Policy) -> Coverage:
    """How often the log took each action in each state, and which of the policy's it never did.

    >>> from mclib.offline import read_log, read_policy, sample
    >>> coverage(read_log(sample("shop-log.csv")), read_policy(sample("shop-pallets.csv"))).unlogged[:2]
    [(0, 15), (2, 15)]
    """
    return Coverage(AlignedLog(Steps(log, 1.0, Options(assume_no_confounding=True)), policy))


def check_coverage(coverage: Coverage, visits: float) -> Check:
    """Judge by how often in an episode the target takes an action that the logging policy rules out."""
    if visits <= tolerated(coverage.aligned.steps):
        return Check(
            "Coverage", True, "Nothing shows that the logging policy rules out the target's actions."
        )
    detail = "The target takes actions that the logging policy seems never, or hardly ever, to take."
    cure = "What was never tried cannot be valued. Log episodes that try them, or keep to the logged actions."
    return Check("Coverage", False, detail + coverage.in_words(), cure)


def tolerated(steps: Steps) -> float:
    """A logging policy that learns leaves a few pairs untried without having ruled them out."""
    return MOST_UNCOVERED * (10 if steps.balance.max() > 2 else 1)
