"""A policy: the probability pi(a | s) of each action in each state."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.estimate import Values
from mclib.core.labels import Bools, Floats, Label, Labels, name_some
from mclib.core.mdp import MDP, PROBABILITY_TOLERANCE, read_only
from mclib.core.svg import captioned

Choice = Label | Mapping[Label, float]


class Choices(Protocol):
    """Anything that lists its states and actions, and says which are `allowed[s, a]`, as an MDP does."""

    @property
    def states(self) -> Labels: ...
    @property
    def actions(self) -> Labels: ...
    @property
    def allowed(self) -> Bools: ...


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """`probabilities[s, a]`, in the order of `states` and `actions`. A row of zeros makes no choice.

    A policy learned in a simulator is `random_elsewhere`: in a state that is not listed, all actions are as likely.

    >>> policy = Policy.from_table({"A": {"left": 0.25, "right": 0.75}, "B": "left"})
    >>> policy["A"]
    {'left': 0.25, 'right': 0.75}
    """

    states: Labels
    actions: Labels
    probabilities: Floats
    random_elsewhere: bool = False

    @staticmethod
    def from_table(table: Mapping[Label, Choice]) -> "Policy":
        """Build a policy from `{state: action}` or `{state: {action: probability}}`."""
        if odd := [choice for choice in table.values() if isinstance(choice, list | np.ndarray)]:
            raise InputError(f"A choice is an action or {{action: probability}}, not {odd[0]!r}.")
        choices = [choice if isinstance(choice, Mapping) else {choice: 1.0} for choice in table.values()]
        states = Labels(table)
        actions = Labels(dict.fromkeys(action for choice in choices for action in choice))
        probabilities = np.zeros((len(states), len(actions)))
        for s, choice in enumerate(choices):
            for action, probability in choice.items():
                probabilities[s, actions.index(action)] = probability
        return Policy(states, actions, probabilities)

    @staticmethod
    def from_rule(env: MDP, rule: Callable[[Label], Choice]) -> "Policy":
        """Ask `rule(state)` for an action, or `{action: probability}`, wherever there is a choice to make."""
        _require_table(env)
        options, only = env.allowed.sum(axis=1).tolist(), env.allowed.argmax(axis=1).tolist()
        table = {
            state: rule(state) if options[s] > 1 else env.actions[only[s]]
            for s, state in enumerate(env.states)
            if options[s]
        }
        return Policy.from_table(table).on(env)

    @staticmethod
    def uniform(env: MDP) -> "Policy":
        """Choose among the allowed actions with equal probability."""
        _require_table(env)
        return Policy(env.states, env.actions, share_equally(env.allowed))

    @staticmethod
    def greedy(env: MDP, q: Values | dict[Label, float] | Floats, epsilon: float = 0.0) -> "Policy":
        """Share 1 - epsilon among the allowed actions with the highest Q, and epsilon among all allowed actions.

        An action whose Q is NaN, or missing from a dictionary, is greedy only where no action has a value.
        """
        _require_table(env)
        if isinstance(q, dict):
            q = np.array([[q.get((state, action), np.nan) for action in env.actions] for state in env.states])
        elif isinstance(q, Values):
            if q.actions is None:
                raise InputError("A greedy policy needs action values, not state values.")
            q = _align(q.array, q.states, q.actions, env.states, env.actions, np.nan)
        q = np.where(env.allowed & ~np.isnan(q), q, -np.inf)
        best = env.allowed & (q == q.max(axis=1, keepdims=True))
        return Policy(env.states, env.actions, share_equally(best)).soften(env, epsilon)

    def soften(self, env: MDP, epsilon: float) -> "Policy":
        """With probability epsilon, take any allowed action at random instead."""
        check_epsilon(epsilon)
        _require_table(env)
        return Policy(env.states, env.actions, softened(self.on(env).probabilities, env.allowed, epsilon))

    def on(self, env: Choices) -> "Policy":
        """This policy in the order of an environment's states and actions, checked against what it allows."""
        same = self.states is env.states and self.actions == env.actions
        policy = self if same else Policy(env.states, env.actions, self._rearranged(env))
        playable = env.allowed.any(axis=1, keepdims=True)
        forbidden = (policy.probabilities > 0) & ~env.allowed & playable
        if forbidden.any():
            pairs = [(env.states[s], env.actions[a]) for s, a in np.argwhere(forbidden)]
            raise InputError(f"The policy takes forbidden actions, at (state, action) = {name_some(pairs)}.")
        silent = np.flatnonzero(~policy.probabilities.any(axis=1, keepdims=True) & playable)
        if len(silent):
            raise InputError(f"The policy makes no choice in {name_some([env.states[s] for s in silent])}.")
        return policy

    def table_for(self, states: Labels, actions: Labels) -> Floats:
        """The probabilities of these states and actions, with 0 for any that the policy does not mention."""
        table = _align(self.probabilities, self.states, self.actions, states, actions, 0.0)
        if self.random_elsewhere and states != self.states:
            table[self.states.positions_of(states) < 0] = (self.actions.positions_of(actions) >= 0) / len(
                self.actions
            )
        return table

    def probability_of(self, episodes: Episodes) -> Floats:
        """pi(A_t | S_t) for every step of the episodes."""
        spoken = np.append(self.probabilities.any(axis=1), self.random_elsewhere)[
            self.states.positions_of(episodes.states)
        ]
        if not spoken.all() and not spoken[episodes.state].all():
            silent = [episodes.states[s] for s in np.unique(episodes.state[~spoken[episodes.state]])]
            raise InputError(
                f"The episodes visit states where the policy makes no choice: {name_some(silent)}."
            )
        return self.table_for(episodes.states, episodes.actions).take(episodes.pair)

    def svg(self, values: Mapping[Label, float] | None = None, ring: Collection[Label] = ()) -> str | None:
        """A picture on the map of a maze, Blackjack or a racetrack, or else None. The states in `ring` are marked."""
        if type(self.states) is Labels:
            return None
        return self.states.draw(values or {}, {state: self[state] for state in self.states}, ring)

    def _repr_html_(self) -> str | None:
        return captioned(self.svg(), self)

    def _rearranged(self, env: Choices) -> Floats:
        known = self.actions.positions_of(env.actions)
        for a, action in enumerate(self.actions):
            if self.probabilities[:, a].any() and a not in known:
                raise InputError(
                    f"The policy takes {action!r}, but the actions are {name_some(env.actions)}."
                )
        table = self.table_for(env.states, env.actions)
        if self.random_elsewhere:
            return np.where(
                self.states.positions_of(env.states)[:, None] < 0, share_equally(env.allowed), table
            )
        return table

    def __getitem__(self, state: Label) -> dict[Label, float]:
        """The actions that may be taken in a state, with their probabilities."""
        if self.random_elsewhere and state not in self.states:
            return dict.fromkeys(self.actions, 1 / len(self.actions))
        row = self.probabilities[self.states.index(state)].tolist()
        return {
            action: probability for action, probability in zip(self.actions, row, strict=True) if probability
        }

    def __post_init__(self) -> None:
        probabilities = np.array(self.probabilities, dtype=float)
        if probabilities.shape != (len(self.states), len(self.actions)):
            raise InputError(
                f"A policy needs a row per state and a column per action, not {probabilities.shape}."
            )
        totals = probabilities.sum(axis=1)
        sound = (totals == 0) | (abs(totals - 1) <= PROBABILITY_TOLERANCE)
        if not sound.all() or (probabilities < 0).any():
            s = np.flatnonzero(~sound | (probabilities < 0).any(axis=1))[0]
            raise InputError(
                f"In state {self.states[s]!r} the probabilities are {name_some(probabilities[s].tolist())}. "
                "They must be 0 or more and sum to 1."
            )
        object.__setattr__(self, "probabilities", read_only(probabilities))

    def __repr__(self) -> str:
        return f"Policy({len(self.states):,} states, actions {self.actions})"


AnyPolicy = Policy | Callable[[Label], Choice]


def as_policy(policy: object) -> AnyPolicy:
    if isinstance(policy, Mapping):
        return Policy.from_table(policy)
    if isinstance(policy, Policy) or callable(policy):
        return policy
    hint = "Pass its .policy." if hasattr(policy, "policy") else "It may also be a dictionary of the same."
    raise InputError(
        f"A policy is a Policy, or a function from a state to an action, not a {type(policy).__name__}. {hint}"
    )


def check_epsilon(epsilon: float) -> float:
    if not (isinstance(epsilon, float | int | np.number) and 0 <= epsilon <= 1):
        raise InputError(f"Epsilon is a probability between 0 and 1, not {epsilon!r}.")
    return epsilon


def is_propensity(values: Floats) -> Bools:
    """Whether each value could be the probability of an action that was taken."""
    return (values > 0) & (values <= 1 + PROBABILITY_TOLERANCE)


def share_equally(chosen: Bools) -> Floats:
    ones = chosen.astype(float)
    return ones / np.maximum(ones @ np.ones((ones.shape[1], 1)), 1)  # a product sums short rows far faster


def first_choices(probabilities: Floats) -> Floats:
    """The table of a policy that always takes the first of this one's likeliest actions."""
    return (probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])).astype(float)


def softened(probabilities: Floats, allowed: Bools, epsilon: float) -> Floats:
    """The table of a policy that acts at random with probability epsilon, and in the states beyond its last row."""
    table = share_equally(allowed)
    table[: len(probabilities)] *= epsilon
    table[: len(probabilities)] += (1 - epsilon) * probabilities
    return table


def draw_action(chances: Mapping[Label, float], uniform: float) -> Label:
    """The action on whose share of (0, 1) a uniform random number lands."""
    for action, chance in chances.items():
        uniform -= chance
        if uniform < 0:
            return action
    return max(chances, key=chances.__getitem__)  # rounding left a sliver over


def _require_table(env: object) -> None:
    if not isinstance(env, MDP):
        raise InputError(
            "Only an MDP lists its states. In any other world, give a function as the policy: from a state to an "
            "action, or to {action: probability}."
        )


def _align(
    table: Floats, rows: Labels, columns: Labels, states: Labels, actions: Labels, fill: float
) -> Floats:
    if rows == states and columns == actions:
        return table
    padded = np.pad(table, ((0, 1), (0, 1)), constant_values=fill)
    return padded[np.ix_(rows.positions_of(states), columns.positions_of(actions))]
