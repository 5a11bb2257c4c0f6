"""What control keeps between batches: a table of action values, and the policy that is greedy for it."""

import numpy as np

from mclib.control.learned import Learned
from mclib.core.estimate import Sampled, Values
from mclib.core.kernels import sum_backward
from mclib.core.labels import Bools, Floats, Ints
from mclib.core.mdp import END, MDP
from mclib.core.policy import Policy, share_equally
from mclib.core.reachability import traps
from mclib.core.rollouts import Player, Rollouts

TRIES_REMEMBERED = 10
FEW_RETURNS = 8


class Agent:
    """Q(s, a) and C(s, a), flattened, and `policy[s, a]`, the probabilities of the policy learned so far.

    If episodes `must_end`, it also remembers moves that it has seen, to tell a loop from a way to the end. It
    notes the first few tries of each pair, and everything that happens in a state that looks trapped.

    An algorithm that is given an agent in place of a world goes on from what it has learned, as the maze lab does.
    """

    def __init__(self, player: Player, *, must_end: bool) -> None:
        self.player, self.must_end, self.actions = player, must_end, len(player.actions)
        self.Q, self.C = np.zeros((2, player.allowed.size))
        self.policy = self.uniform = share_equally(player.allowed)
        self.episodes = self.steps = self.steps_used = self.cut_off = 0
        self._greedy_already = True
        self._tries_to_note = np.full(len(self.Q), TRIES_REMEMBERED)
        self._time = np.zeros(len(self.policy), dtype=np.intp)  # a step at which each state was seen
        self._seen: set[int] = set()
        self._moves = np.zeros((2, 0), dtype=np.intp)

    def play(self, episodes: int, epsilon: float, max_steps: int | None) -> Rollouts:
        """Follow the policy, but act at random with probability epsilon."""
        played = self.player.play(self.policy, epsilon, episodes, max_steps)
        self.episodes += episodes
        self.steps += len(played.pair)
        self.cut_off += len(played.cuts)
        if len(self.player.allowed) > len(self.policy):
            self._make_room(self.player.allowed[len(self.policy) :])
        if self.must_end:
            self._note_moves(played)
        return played

    def propensities(self, pair: Ints, epsilon: float) -> Floats:
        """b(a | s) of these pairs, when the agent acts at random with probability epsilon."""
        return ((1 - epsilon) * self.policy + epsilon * self.uniform).take(pair)

    def returns(self, played: Rollouts, gamma: float) -> Floats:
        """G_t = R_{t+1} + gamma G_{t+1}. At the last step of a cut-off episode, Q stands in for all that is missing."""
        reward = played.reward
        if len(played.cuts):
            reward = reward.copy()
            reward[played.cuts] = self.Q[played.pair[played.cuts]]
        return sum_backward(reward, gamma, played.offsets)

    def average_in(self, pair: Ints, G: Floats, W: Floats | None = None) -> None:
        """C <- C + W and Q <- Q + (W / C) (G - Q), for any number of returns at once. W is 1 unless given."""
        if W is None and len(pair) <= FEW_RETURNS:
            for one, value in zip(pair.tolist(), G.tolist(), strict=True):
                self.average_in_one(one, value, 1.0)
            return
        error, size = G - self.Q.take(pair), len(self.Q)
        self.C += np.bincount(pair, W, size)
        self.Q += np.bincount(pair, error if W is None else W * error, size) / np.where(self.C, self.C, 1)
        self.steps_used += len(pair)
        self._greedy_already = False

    def average_in_one(self, pair: int, G: float, W: float) -> None:
        """The same for one return. It looks at that state alone, to spare `improve` a pass over the whole table."""
        self.C[pair] += W
        self.Q[pair] += W / self.C[pair] * (G - self.Q[pair])
        self.steps_used += 1
        best = self.best_beside(pair)
        if self.policy.item(best[0]) != 1 or len(best) > 1:
            self._greedy_already = False

    def best_beside(self, pair: int) -> list[int]:
        """The pairs with the highest Q in this pair's state, among those tried, or else among them all."""
        Q, C, first = self.Q.data, self.C.data, pair - pair % self.actions
        values = [Q[other] if C[other] else -np.inf for other in range(first, first + self.actions)]
        highest = max(values)
        return [other for other, value in enumerate(values, first) if value == highest]

    def improve(self) -> None:
        """Become greedy for Q. If episodes must end, a state that this would trap keeps its old choice.

        From such a state the old policy leads to the end, or to a state from which the new one does. So a policy
        that was sure to end still is.
        """
        if self._greedy_already:
            return
        best, self._greedy_already = self._best(), True
        if not np.count_nonzero(best != (self.policy > 0)):
            return
        greedy = share_equally(best)
        if self.must_end:
            pair, following = self._moves.compress(best.take(self._moves[0]), axis=1)
            trapped = traps(len(best), pair // self.actions, following, self._time)
            greedy[trapped] = self.policy[trapped]
            self._tries_to_note.reshape(best.shape)[trapped] = TRIES_REMEMBERED
        self.policy = greedy

    def learned(self, epsilon: float) -> Learned:
        states, actions = self.player.states, self.player.actions
        C = self.C.reshape(self.policy.shape).copy()
        Q = np.where(C > 0, self.Q.reshape(C.shape), np.nan)
        held_back = (self._best() != (self.policy > 0)).any(axis=1)
        listed = isinstance(self.player.world, MDP)  # any other world may have states that were never met
        return Learned(
            Policy(states, actions, self.policy, random_elsewhere=not listed),
            Values(states, actions, Q) if listed else Sampled(states, actions, Q, np.nan),
            Values(states, actions, C) if listed else Sampled(states, actions, C, 0.0),
            tuple(states[s] for s in np.flatnonzero(held_back)),
            epsilon,
            self.episodes,
            self.steps,
            self.steps_used,
            self.cut_off,
        )

    def _best(self) -> Bools:
        """The tried actions with the highest Q in each state, or all that are allowed if none has been tried."""
        q = np.where(self.C, self.Q, -np.inf).reshape(self.policy.shape)
        highest = np.maximum.reduce(q.T.copy())  # far faster than a maximum along short rows
        return self.player.allowed & (q == highest[:, None])

    def _make_room(self, allowed: Bools) -> None:
        """Add rows for the states that have just been met."""
        self.Q, self.C = (np.append(table, np.zeros(allowed.size)) for table in (self.Q, self.C))
        self._tries_to_note = np.append(self._tries_to_note, np.full(allowed.size, TRIES_REMEMBERED))
        self._time = np.append(self._time, np.zeros(len(allowed), dtype=np.intp))
        self.uniform = np.concatenate([self.uniform, share_equally(allowed)])
        self.policy = np.concatenate([self.policy, self.uniform[len(self.policy) :]])

    def _note_moves(self, played: Rollouts) -> None:
        step = played.complete((self._tries_to_note > 0)[played.pair].nonzero()[0])
        if not len(step):
            return
        pair, episode = played.pair[step], played.offsets.searchsorted(step, side="right") - 1
        last = step + 1 == played.offsets[episode + 1]
        following = np.where(last, END, played.pair.take(step + 1, mode="clip") // self.actions)
        self._time[pair // self.actions] = step - played.offsets[episode]
        np.subtract.at(self._tries_to_note, pair, 1)
        moves = following.astype(np.int64) << 32 | pair
        if new := set(moves.tolist()) - self._seen:
            self._seen |= new
            following, pair = np.divmod(np.fromiter(new, np.int64), 1 << 32)
            self._moves = np.concatenate([self._moves, [pair, following]], axis=1, dtype=np.intp)
