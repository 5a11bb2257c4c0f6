"""A log lined up with a target policy: what every estimator and check starts from."""

import unicodedata
from functools import cached_property

import numpy as np

from mclib.core.errors import InputError
from mclib.core.labels import Bools, Floats, Ints, Label, Labels, name_some
from mclib.core.policy import Policy
from mclib.importance.coverage import uncovered
from mclib.offline.files.policies import as_policy, check_size
from mclib.offline.prepared.steps import Steps
from mclib.tables import match_labels


class UnmentionedStateError(InputError):
    """The log holds states in which `policy` makes no choice."""

    def __init__(self, policy: Policy, message: str) -> None:
        super().__init__(message)
        self.policy = policy


class AlignedLog:
    """A log's steps and a target policy, whose rows and columns are matched to the log's states and actions."""

    def __init__(self, steps: Steps, policy: Policy) -> None:
        self.steps, log, pairs = steps, steps.log, steps.pairs
        if not isinstance(policy := as_policy(policy, log), Policy):
            raise InputError(
                "Pass a log and then a policy, as from mc.read_log(...) and mc.read_policy(...)."
            )

        # The policy's table gains a last row and column of zeros, for the labels that it does not mention.
        check_size("The policy", *policy.probabilities.shape)
        given = policy
        states, self.row = _match(policy.states, log.states)
        actions, self.column = _match(policy.actions, log.actions)
        if states is not policy.states or actions is not policy.actions:
            policy = Policy(states, actions, policy.probabilities)
        self.policy, self.table = policy, np.pad(policy.probabilities, (0, 1))
        silent = (pairs.visits > 0) & (self.table.sum(axis=1) == 0)[self.row]
        if silent.any():
            raise UnmentionedStateError(
                given,
                f"The policy does not mention these logged states: "
                f"{name_some([log.states[s] for s in np.flatnonzero(silent)])}. Add a row for each, spelt as "
                f"in the log, or group a numeric column with --bin. Its states are {name_some(policy.states)}.",
            )
        _refuse_misspelt(log.actions, self.column, policy.actions)
        self.choice = self.table[self.row[pairs.state], self.column[pairs.action]]
        self.ratio = self.choice[pairs.of_step] / steps.propensity

    @cached_property
    def on_log(self) -> Policy:
        """The policy with the log's own states, in their order, so that no label is looked up again."""
        return Policy(self.steps.log.states, self.policy.actions, self.table[self.row, :-1])

    @cached_property
    def missing(self) -> Floats:
        """In each state, the target's probability of the actions that were never logged there."""
        return np.maximum(1 - self.steps.pairs.by_state(self.choice), 0).round(5)

    @cached_property
    def mean_square_ratio(self) -> Floats:
        """In each state, E[rho^2] over the actions that were logged there."""
        return self.steps.pairs.by_state(self.choice**2 / self.steps.pairs.propensity)

    @cached_property
    def uncovered(self) -> list[tuple[Label, Label]]:
        """The target's pairs that the logging policy evidently never takes, as importance sampling judges that."""
        log, pairs = self.steps.log, self.steps.pairs
        found = uncovered(log, self.on_log) if self.missing[pairs.state].any() else []
        if self.steps.estimated_propensities:
            # Counts sum to 1 in any state, so only many visits show that an action was left out on purpose.
            rarest = pairs.propensity[pairs.count >= 10].min(initial=0.2)
            settled = (1 - rarest) ** pairs.visits < 0.001
            found = [(state, action) for state, action in found if settled[log.states.index(state)]]
        return found

    @cached_property
    def uncovered_rows(self) -> Bools:
        """The rows of the policy's table that hold such a pair."""
        rows = np.zeros(len(self.table), dtype=bool)
        rows[self.policy.states.positions_of([state for state, _ in self.uncovered])] = True
        return rows

    @property
    def has_gap(self) -> Bools:
        """The log's states that hold one."""
        return self.uncovered_rows[self.row]

    @property
    def unweighable(self) -> Bools:
        """The states in which the target takes an unlogged action whose ratio would dwarf all that were seen."""
        return self.has_gap | (self.missing > 2 * self.steps.pairs.room * self.ratio.max())


def _match(labels: Labels, names: Labels) -> tuple[Labels, Ints]:
    """The labels spelt as the names are, and each name's position or -1. A file's "(3, 7)" is the tuple (3, 7)."""
    positions = labels.positions_of(names)
    if (positions < 0).any():
        matches = match_labels(labels, names).tolist()
        labels = Labels(
            label if label in names or k < 0 else names[k] for label, k in zip(labels, matches, strict=True)
        )
        positions = labels.positions_of(names)
    return labels, positions


def _refuse_misspelt(logged: Labels, positions: Ints, known: Labels) -> None:
    """An action that the policy leaves out has probability 0, so a slip in its spelling would pass in silence."""

    def bare(label: Label) -> str:
        return unicodedata.normalize("NFKC", str(label)).casefold().removesuffix(".")

    strangers = {bare(logged[a]): logged[a] for a in np.flatnonzero(positions < 0)}
    for action in known if strangers else ():
        if bare(action) in strangers:
            raise InputError(
                f"The log has the action {strangers[bare(action)]!r} and the policy has {action!r}. Spell them "
                "alike or, if they differ, give the first a row in the policy with probability 0."
            )
