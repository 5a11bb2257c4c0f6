"""Coverage: wherever the target policy can go, pi(a | s) > 0 must imply b(a | s) > 0.

No weight can stand in for an action that is never taken, so an estimate made without coverage silently leaves
part of the target's value out. A gap in a state that the target cannot reach does no harm.
"""

import numpy as np

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Bools, Floats, Ints, Label, Labels, name_some
from mclib.core.mdp import MDP, PROBABILITY_TOLERANCE
from mclib.core.policy import Policy
from mclib.core.reachability import distances, reachable
from mclib.importance.weights import check_arguments

BEYOND_BAD_LUCK = 1e-9


class CoverageError(InputError):
    """The target takes actions that the behaviour does not. `pairs` lists each `(state, action)`."""

    def __init__(self, pairs: list[tuple[Label, Label]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs

    def __str__(self) -> str:
        return (
            f"The target policy takes actions that the behaviour policy never does, at (state, action) = "
            f"{name_some(self.pairs)}. Collect episodes that try them, or keep the target to actions that were tried."
        )


def require_coverage(env: MDP, target: Policy, behaviour: Policy) -> None:
    """Check two policies against an environment, before any episode is run."""
    taken = target.on(env).probabilities > 0
    gaps = taken & env.allowed & (behaviour.on(env).probabilities == 0)
    if gaps.any() and (pairs := _pairs(gaps & reachable(env, taken)[:, None], env.states, env.actions)):
        raise CoverageError(pairs)


def uncovered(
    episodes: Episodes, target: Policy, behaviour: Policy | None = None
) -> list[tuple[Label, Label]]:
    """The uncovered pairs in states that the target can reach by moves seen in the episodes.

    Propensities give b only for the actions that were taken, and never taken is not the same as b = 0. An untried
    action counts as uncovered where the propensities of the others add up to 1, or where the state was visited
    too often for bad luck to explain it.

    >>> log = Episodes.from_steps([[("s", "left", 1)]])
    >>> target = Policy.from_table({"s": {"left": 0.5, "right": 0.5}})
    >>> [uncovered(log.with_columns(propensity=b), target) for b in (1.0, 0.5)]
    [[('s', 'right')], []]
    """
    gaps = Gaps(episodes, target, behaviour)
    return _pairs(gaps.pairs & gaps.within_reach[:, None], episodes.states, target.actions)


class Gaps:
    """Where episodes cannot speak for the target: uncovered `pairs`, and `silent` states where it makes no choice.

    `states` marks those with either, and `within_reach` those of them that the target can come to from a start.
    """

    def __init__(self, episodes: Episodes, target: Policy, behaviour: Policy | None) -> None:
        check_arguments(episodes, target, behaviour)
        self.episodes, self.target = episodes, target
        logged = np.zeros((len(episodes.states), len(episodes.actions)), dtype=bool)
        for block in episodes.blocks():
            logged.ravel()[block.pair] = True
        visited, wanted = np.any(logged, axis=1), target.table_for(episodes.states, target.actions)
        tried = np.column_stack([logged, np.zeros_like(visited)])[
            :, episodes.actions.positions_of(target.actions)
        ]
        self.pairs = (wanted > 0) & ~tried & visited[:, None]
        if behaviour is not None:
            self.pairs &= behaviour.table_for(episodes.states, target.actions) == 0
        elif self.pairs.any():
            self.pairs &= _beyond_bad_luck(episodes, logged, wanted)
        self.silent = visited & ~wanted.any(axis=1)
        self.within_reach = self.states = self.silent | self.pairs.any(axis=1)
        if self.states.any():
            starts = np.unique(episodes.state[episodes.offsets[:-1]])
            self.within_reach = self.states & (distances(len(logged), *self._moves(), starts) >= 0)

    def require_none_within_reach(self) -> None:
        states = self.episodes.states
        if silent := [states[s] for s in np.flatnonzero(self.silent & self.within_reach)]:
            raise InputError(
                f"The target policy can reach states where it makes no choice: {name_some(silent)}."
            )
        if pairs := _pairs(self.pairs & self.within_reach[:, None], states, self.target.actions):
            raise CoverageError(pairs)

    def spoiled(self, by_action: bool) -> Bools:
        """The states, or the pairs, whose values depend on a gap, given that none is within reach of a start."""
        episodes, states = self.episodes, self.states
        pairs = np.zeros(len(episodes.states) * len(episodes.actions), dtype=bool)
        if states.any():
            origin, destination = self._moves()
            states = distances(len(states), destination, origin, np.flatnonzero(states)) >= 0
            pairs[episodes.pair[:-1][states[episodes.state[1:]]]] = True
        return pairs if by_action else states

    def _moves(self) -> tuple[Ints, Ints]:
        """Each move from state to state that was made by an action the target may take.

        The end of one episode counts as a move to the next one's start, which is within reach in any case.
        """
        episodes = self.episodes
        taken = self.target.table_for(episodes.states, episodes.actions) > 0
        steps = np.flatnonzero(taken.take(episodes.pair[:-1]))
        return episodes.state[steps], episodes.state[steps + 1]


def _beyond_bad_luck(episodes: Episodes, seen: Bools, wanted: Floats) -> Bools:
    """For each of the target's pairs, whether its absence from this log would show that b leaves it out."""
    shape = seen.shape
    pair, propensity = episodes.pair, episodes.columns["propensity"].astype(float, copy=False)
    lowest, highest = np.where(seen.ravel(), np.inf, 0.0), np.zeros(seen.size)
    np.minimum.at(lowest, pair, propensity)
    np.maximum.at(highest, pair, propensity)
    # Propensities that vary from visit to visit may sum to 1 or more and still leave room for another action.
    lowest_total, highest_total = lowest.reshape(shape).sum(axis=1), highest.reshape(shape).sum(axis=1)
    no_room = np.maximum(abs(lowest_total - 1), abs(highest_total - 1)) <= PROBABILITY_TOLERANCE
    no_room |= lowest.reshape(shape).max(axis=1) >= 1

    # Give an untried action the benefit of the doubt: let it be as rare as anything that the log shows.
    chances = np.concatenate([lowest[seen.ravel()], 1 - highest[seen.ravel()]])
    rarest = chances[chances > PROBABILITY_TOLERANCE].min(initial=1.0)
    visits = np.bincount(episodes.state, minlength=shape[0])
    bad_luck = (1 - np.minimum(wanted, rarest)) ** visits[:, None]
    return no_room[:, None] | (bad_luck < BEYOND_BAD_LUCK)


def _pairs(where: Bools, states: Labels, actions: Labels) -> list[tuple[Label, Label]]:
    return [(states[s], actions[a]) for s, a in np.argwhere(where).tolist()]
