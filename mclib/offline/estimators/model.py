"""The model-based estimate: average what followed each state and action, then solve that MDP for the target.

If the state is Markov, every logged step informs every episode that passes through its pair, however the logged
episode got there. That is why the error does not explode with the horizon, as products of ratios do. It is the
same as marginalised importance sampling: a step's weight is how often the target visits its pair, over how often
the log did.

The value's error is, to first order, the sum over steps of that weight times the step's surprise,
R + gamma V(S') - Q(S, A), plus the luck of the first states and of the episodes' lengths.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mclib.core.categorical import Categorical
from mclib.core.episodes import Episodes, offsets_from
from mclib.core.errors import InputError, NeverEndsError
from mclib.core.labels import Floats, Ints, Seed
from mclib.core.linear import solve_bellman
from mclib.core.policy import Policy
from mclib.core.reachability import traps
from mclib.core.simulation import check_count
from mclib.offline.estimators.intervals import IntervalEstimate, large_surprises
from mclib.offline.estimators.structure import Structure, structures
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.options import Options
from mclib.offline.prepared.pairs import Pairs, number_distinct
from mclib.offline.prepared.steps import Steps

MOST_ENTRIES = 15_000_000  # steps in the horizon times pairs and states: the size of the tables of Q and V
MOST_TRAPPED = 0.01  # the share of episodes that may run into a loop with no logged way out


@dataclass(frozen=True)
class Fit:
    """The averages of one sample of steps: each pair's reward and each edge's chance. With them, a discount."""

    reward: Floats
    chance: Floats
    gamma: float


@dataclass(frozen=True)
class Occupancy:
    """Where the target goes in the model, per episode and discounted."""

    visits: Floats
    """To each pair."""
    pull: Floats
    """For each edge, what the value would owe to its pair's future if the edge were certain."""
    onward: Floats
    """For each time, the part of the value that comes later."""
    unlogged: float
    """Visits to pairs that were never logged."""
    uncovered: float
    """Visits to those of them that the logging policy never takes."""
    trapped: float = 0.0
    """The chance of reaching a state from which the log shows no way to the end."""


class Model:
    """The MDP that a log suggests under one structure. Its last state stands for the end of an episode."""

    def __init__(self, aligned: AlignedLog, structure: Structure) -> None:
        self.aligned, self.structure, self.steps = aligned, structure, aligned.steps
        steps, log, state, self.end = self.steps, self.steps.log, structure.state, structure.rows.shape[1]
        self.pairs = pairs = Pairs(state, self.end, log.action, len(log.actions), steps.propensity)
        clocked = structure.carry_on is not None
        self.too_large = clocked and steps.horizon * (len(pairs) + self.end) > MOST_ENTRIES

        # A step that the clock ended, or the last on record, does not show where it led.
        self.following = np.append(state[1:], self.end)
        self.following[steps.last] = self.end
        self.shows_move = np.ones(len(state), dtype=bool)
        self.shows_move[steps.last[steps.truncated]] = False
        if clocked:
            by_clock = steps.lengths == steps.horizon if structure.ends_by_state else slice(None)
            self.shows_move[steps.last[by_clock]] = False
        # A pair with no other step counts as unlogged. It is taken to stay, to start its run again, or to end.
        self.blind = pairs.total(self.shows_move) == 0
        guessed = self.blind[pairs.of_step]
        if clocked or steps.options.continuing:
            self.following[guessed] = (state if clocked else state[steps.first][steps.episode])[guessed]
        self._number_edges()

        # Thin data can close a loop that is really open. Undiscounted, it would make the value infinite.
        self.trapped = np.zeros(self.end, dtype=bool)
        if not clocked and not structure.layered and steps.gamma == 1:
            taken = self.choice[0][self.edge_pair] * np.bincount(self.edge, self.shows_move | guessed) > 0
            origin, destination = pairs.state[self.edge_pair[taken]], self.edge_state[taken]
            self.trapped = traps(self.end, origin, np.where(destination == self.end, -1, destination))
            if self.trapped[pairs.state].any():
                self.following[self.trapped[state]] = self.end
                self._number_edges()

        # If one pair's propensity varies, the logging policy saw something that the state leaves out, which may
        # also sway the outcome. Weighting by its inverse undoes that. Otherwise every weight is 1.
        self.weight = steps.balance
        self.move_weight = self.weight * (self.shows_move | guessed)
        if steps.truncated.any():  # which hides some moves onward, but no endings
            self.move_weight *= np.where(self.following == self.end, 1, steps.stand_in[steps.time])
        self.start = np.bincount(state[steps.first], minlength=self.end) * steps.scale / len(log)

    def _number_edges(self) -> None:
        """An *edge* is a pair with a state that followed it."""
        self.edge, keys = number_distinct(self.pairs.of_step * np.int64(self.end + 1) + self.following)
        self.edge_pair, self.edge_state = np.divmod(keys, self.end + 1)

    @cached_property
    def target(self) -> Floats:
        """The target's probability of each logged pair, by time."""
        rows = self.structure.rows[:, self.pairs.state]
        return self.aligned.table[rows, self.aligned.column[self.pairs.action]]

    @cached_property
    def choice(self) -> Floats:
        """The same, with what the target gives to unlogged pairs shared out as the log's actions were."""
        pairs = self.pairs
        return self.target + self.missing[:, pairs.state] * (pairs.count / pairs.visits[pairs.state])

    @cached_property
    def missing(self) -> Floats:
        """The target's probability of unlogged pairs, by time and state."""
        return np.maximum(1 - np.array([self.pairs.by_state(row) for row in self.target]), 0).round(9)

    def share(self, weight: Floats) -> Floats:
        """Each step's part in the average of its pair."""
        return weight / self.pairs.total(weight)[self.pairs.of_step]

    @cached_property
    def fit(self) -> Fit:
        rewards = self.pairs.total(self.weight * self.steps.log.reward) / self.pairs.total(self.weight)
        return Fit(rewards, self.chances(np.bincount(self.edge, self.move_weight)), self.steps.gamma)

    def chances(self, traffic: np.ndarray) -> Floats:
        return traffic / np.bincount(self.edge_pair, traffic)[self.edge_pair]

    def solve(self, fit: Fit) -> tuple[Floats, Floats]:
        """V by time and state, and Q by time and pair. With no clock there is one time."""
        pairs, choice, carry_on = self.pairs, self.choice, self.structure.carry_on
        if carry_on is None:
            earned = pairs.by_state(choice[0] * fit.reward)
            v = np.append(solve_bellman(*self._moves(fit), earned), 0)
            return v[None], (fit.reward + fit.gamma * self.expected(fit, v))[None]
        v, q = np.zeros((len(carry_on) + 1, self.end + 1)), np.empty((len(carry_on), len(pairs)))
        for t in reversed(range(len(carry_on))):
            q[t] = fit.reward + fit.gamma * carry_on[t] * self.expected(fit, v[t + 1])
            v[t, :-1] = pairs.by_state(choice[t % len(choice)] * q[t])
        return v, q

    def expected(self, fit: Fit, per_state: Floats) -> Floats:
        """For each pair, the mean of a quantity over the states that follow it."""
        return np.bincount(self.edge_pair, fit.chance * per_state[self.edge_state])  # type: ignore[return-value]

    def _moves(self, fit: Fit) -> tuple[Ints, Ints, Floats]:
        chance = fit.gamma * self.choice[0][self.edge_pair] * fit.chance
        moves = (chance > 0) & (self.edge_state < self.end)
        return self.pairs.state[self.edge_pair[moves]], self.edge_state[moves], chance[moves]

    @cached_property
    def values(self) -> tuple[Floats, Floats]:
        return self.solve(self.fit)

    @cached_property
    def occupancy(self) -> Occupancy:
        """Follow the target forward through the model."""
        fit, pairs, gamma, carry_on = self.fit, self.pairs, self.steps.gamma, self.structure.carry_on
        v = self.values[0]
        uncovered = self.missing * self.aligned.uncovered_rows[self.structure.rows]
        if carry_on is None:
            origin, destination, chance = self._moves(fit)
            mass = np.maximum(solve_bellman(destination, origin, chance, self.start), 0)
            visits = mass[pairs.state] * self.choice[0]
            pull = gamma * visits[self.edge_pair] * v[0][self.edge_state]
            trapped = float(mass @ self.trapped)
            unlogged = mass @ self.missing[0] + visits[self.blind].sum() + trapped
            return Occupancy(visits, pull, np.zeros(1), unlogged, mass @ uncovered[0], trapped)

        mass, visits, pull = self.start, np.zeros(len(pairs)), np.zeros(len(self.edge_pair))
        onward, unlogged, never = np.zeros(len(carry_on)), 0.0, 0.0
        for t, going_on in enumerate(carry_on):
            now = t % len(self.choice)
            flow = mass[pairs.state] * self.choice[now]
            visits += flow
            unlogged += mass @ self.missing[now] + going_on * flow[self.blind].sum()
            never += mass @ uncovered[now]
            moving = gamma * going_on * flow[self.edge_pair]
            worth = moving * v[t + 1][self.edge_state]
            pull += worth
            onward[t] = worth @ fit.chance
            mass = np.bincount(self.edge_state, moving * fit.chance, self.end + 1)[:-1]
        return Occupancy(visits, pull, onward, unlogged, never)

    @property
    def endless(self) -> bool:
        return self.occupancy.trapped > MOST_TRAPPED

    def require_size(self) -> None:
        if self.too_large:
            raise InputError(
                "The log has too many states and steps for a model. Merge states that are alike."
            )

    def require_ending(self) -> None:
        if self.endless:
            raise NeverEndsError("The log shows no way to the end from some state that the policy reaches.")

    @cached_property
    def estimate(self) -> IntervalEstimate:
        steps, pairs, fit, occupancy = self.steps, self.pairs, self.fit, self.occupancy
        (v, q), pair = self.values, pairs.of_step
        reward_share, move_share = self.share(self.weight), self.share(self.move_weight)
        value = float(self.start @ v[0, :-1])

        leverage = occupancy.visits[pair] * reward_share
        reward_surprise = steps.log.reward - fit.reward[pair]
        pull = occupancy.pull - np.bincount(self.edge_pair, fit.chance * occupancy.pull)[self.edge_pair]
        per_step = leverage * reward_surprise + move_share * pull[self.edge]
        if self.structure.ends_by_chance:
            per_step -= (occupancy.onward / np.maximum(steps.going_on, 1))[steps.time] * self.ending_surprise
        if not steps.options.continuing or steps.clusters is not None:  # else these very runs are the subject
            from_start = steps.scale * v[0][self.structure.state[steps.first]]
            per_step[steps.first] += (from_start - value) / len(steps.log)

        # One step of a pair shows nothing of its spread. Each pair borrows one typical surprise from the rest.
        surprise = reward_surprise + steps.gamma * self.move_surprise(v[0])
        variance = (surprise @ surprise + steps.log.reward.var()) / (len(pair) - len(pairs) + 1)
        thin_error = leverage * np.sqrt(variance * pairs.total(reward_share**2))[pair]

        # An unlogged pair may be as much better or worse than its neighbours as any logged pair is.
        advantage = abs(q[0] - v[0][pairs.state]).max()
        return IntervalEstimate(
            value,
            steps.by_unit(per_step),
            leverage,
            large_surprises(surprise),
            steps.extremes,
            steps.groupings,
            thin_error,
            bias_bound=occupancy.unlogged * max(advantage, steps.extremes.room.max()) + 1e-9 * abs(value),
            value_bounds=steps.extremes.value_bounds,
        )

    @property
    def step_values(self) -> tuple[Floats, Floats]:
        """V(S_t) and Q(S_t, A_t) for each step."""
        (v, q), time = self.values, 0 if self.structure.carry_on is None else self.steps.time
        return v[time, self.structure.state], q[time, self.pairs.of_step]

    @cached_property
    def td_error(self) -> Floats:
        """R + gamma V(S') - Q(S, A) for each step. Where S' was not recorded, only the reward's part."""
        steps, (v, q) = self.steps, self.step_values
        later = np.append(np.where(self.following[:-1] == self.end, 0, v[1:]), 0)
        later[steps.last] = 0
        error = steps.log.reward + steps.gamma * later - q
        cut = steps.last[steps.truncated]
        error[cut] = steps.log.reward[cut] - self.fit.reward[self.pairs.of_step[cut]]
        return error

    def move_surprise(self, per_state: Floats) -> Floats:
        """For each step, how far a quantity of the state that followed lay from its pair's average."""
        surprise = per_state[self.edge_state] - self.expected(self.fit, per_state)[self.edge_pair]
        return surprise[self.edge] * self.shows_move

    @cached_property
    def ending_surprise(self) -> Floats:
        """For each step, 1 if the episode ended there, less the chance that the model gave to that."""
        if self.structure.ends_by_state or self.structure.carry_on is None:
            return self.move_surprise(np.append(np.zeros(self.end), 1))
        surprise = self.structure.carry_on[self.steps.time] - 1
        surprise[self.steps.last[~self.steps.truncated]] += 1
        return surprise

    def resample(self, episodes: int, rng: Seed = None) -> Episodes:
        """Episodes of the target policy, pieced together from logged steps, which keep their columns."""
        episodes, generator = check_count("The number of episodes", episodes), np.random.default_rng(rng)
        log, pairs, carry_on = self.steps.log, self.pairs, self.structure.carry_on
        if carry_on is None and self.steps.gamma < 1:  # only an undiscounted model looks for endless loops
            undiscounted = AlignedLog(Steps(log, 1.0, Options()), self.aligned.policy)
            return Model(undiscounted, self.structure).resample(episodes, generator)
        self.require_ending()
        order = np.argsort(pairs.of_step.astype(np.min_scalar_type(len(pairs))), kind="stable")
        steps = Categorical(pairs.of_step[order], self.move_weight[order], len(pairs), episodes)
        choices = [Categorical(pairs.state, choice, self.end, episodes) for choice in self.choice]
        live, state = np.arange(episodes), self.structure.state[generator.choice(self.steps.first, episodes)]
        history: list[tuple[Ints, Ints]] = []
        while len(live):
            t = len(history)
            step = order[steps.draw(choices[t % len(choices)].draw(state, generator), generator)]
            history.append((live, step))
            going = self.following[step] != self.end
            if carry_on is not None:
                going &= generator.random(len(live)) < carry_on[t]
            live, state = live[going], self.following[step[going]]

        episode, step = (np.concatenate(part) for part in zip(*history, strict=True))
        step = step[np.argsort(episode, kind="stable")]
        kept = {
            name: cells[step] for name, cells in log.columns.items() if name not in ("episode", "propensity")
        }
        drawn = log.state[step], log.action[step], log.reward[step]
        offsets, ended = offsets_from(np.bincount(episode)), np.ones(episodes, dtype=bool)
        return Episodes(log.states, log.actions, *drawn, offsets, ended, kept)


def pooled_model(steps: Steps, policy: Policy) -> Model:
    """The model with the structure that pools the most, unchecked."""
    aligned = AlignedLog(steps, policy)
    return Model(aligned, next(structures(aligned)))
