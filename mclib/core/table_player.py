"""Playing in an MDP. All the episodes of a block take each step together, as one array operation."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from mclib.core.categorical import Categorical
from mclib.core.episodes import Episodes, offsets_from
from mclib.core.labels import Bools, Floats, Ints
from mclib.core.mdp import END, MDP
from mclib.core.policy import share_equally, softened
from mclib.core.rollouts import Rollouts, by_episode, never_ended, uniforms

MOST_STEPS = 10_000_000
FEW_EPISODES = 24

Walk = tuple[Ints, Ints, Bools]


class TablePlayer:
    """Each step is one draw of a row of the table, which gives the action, the reward and the next state.

    With `any_first_action`, an episode's first action is drawn from all that are allowed.
    """

    def __init__(self, world: MDP, rng: np.random.Generator, any_first_action: bool = False) -> None:
        self.world, self.rng, self.table_size = world, rng, len(world.state)
        self.states, self.actions, self.allowed = world.states, world.actions, world.allowed
        self._any_first_action, self._steps = any_first_action, 0
        self._policy, self._epsilon = np.zeros(0), 0.0
        self._beginnings = _beginnings(world, any_first_action)

    def play(self, policy: Floats, epsilon: float, episodes: int, max_steps: int | None) -> Rollouts:
        if policy is not self._policy or epsilon != self._epsilon:
            self._policy, self._epsilon = policy, epsilon
            table = softened(policy, self.allowed, epsilon)
            self._chances = row_chances(self.world, table, draws=episodes + self._steps // 20)
        rows, lengths, ended = self.walk(self._chances, episodes, max_steps)
        self._steps, offsets = self._steps + len(rows), offsets_from(lengths)
        rows = rows.astype(np.intp)
        return Rollouts(
            self.world.pair.take(rows), self.world.reward.take(rows), offsets, offsets[1:][~ended] - 1
        )

    def walk(self, chances: Categorical, episodes: int, max_steps: int | None) -> Walk:
        """The rows drawn, episode after episode, the episodes' lengths, and which of them ended."""
        limit, successor = max_steps or MOST_STEPS, self.world.successor
        live, lengths = np.arange(episodes), np.empty(episodes, dtype=np.intp)
        state = self._beginnings.draw(np.zeros(episodes, dtype=np.intp), self.rng)
        first_rows = state if self._any_first_action else None
        history: list[tuple[Ints, Ints]] = []
        while len(history) < limit and (len(live) > FEW_EPISODES or first_rows is not None):
            rows = chances.draw(state, self.rng) if first_rows is None else first_rows
            history.append((live, rows))
            state, first_rows = successor.take(rows), None
            going = (state != END).nonzero()[0]
            if len(going) < len(live):
                lengths[live] = len(history)
                live, state = live.take(going), state.take(going)

        # For the last few episodes, NumPy's cost per call is more than the work that it saves.
        ended, tails, draws = np.ones(episodes, dtype=bool), [], uniforms(self.rng)
        for episode, s in zip(live.tolist(), state.tolist(), strict=True):
            tail = self._walk_alone(s, chances, islice(draws, limit - len(history)))
            tails.append((episode, tail))
            lengths[episode] = len(history) + len(tail)
            ended[episode] = bool(tail) and successor[tail[-1]] == END
            if max_steps is None and not ended[episode]:
                raise never_ended(limit)

        offsets = offsets_from(lengths)
        drawn = by_episode(history, offsets, np.int32)
        for episode, tail in tails:
            drawn[offsets[episode] + len(history) : offsets[episode + 1]] = tail
        return drawn, lengths, ended

    def assemble(self, *walks: Walk) -> Episodes:
        """Look up what happened at each of the rows that `walk` drew."""
        env, (drawn, lengths, ended) = self.world, zip(*walks, strict=True)
        offsets, filled = offsets_from(np.concatenate(lengths)), 0
        tables = env.state, env.action, env.reward, *env.columns.values()
        steps = [np.empty(offsets[-1], table.dtype) for table in tables]
        for block in drawn:
            rows = block.astype(np.intp)
            for table, column in zip(tables, steps, strict=True):
                # Every row is in range, and only the default mode would copy the result once more.
                table.take(rows, out=column[filled : filled + len(rows)], mode="wrap")
            filled += len(rows)
        state, action, reward, *others = steps
        columns = dict(zip(env.columns, others, strict=True))
        return Episodes(
            env.states, env.actions, state, action, reward, offsets, np.concatenate(ended), columns
        )

    def _walk_alone(self, state: int, chances: Categorical, draws: Iterator[float]) -> list[int]:
        bounds, successor = chances.bounds.data, self.world.successor.data
        rows = []
        for uniform in draws:
            row = bisect_right(bounds, state + uniform)
            rows.append(row)
            state = successor[row]
            if state == END:
                break
        return rows


def row_chances(env: MDP, probabilities: Floats, draws: int = MOST_STEPS) -> Categorical:
    """For each state, the distribution of the next row under a policy. It will be drawn from about `draws` times."""
    return Categorical(env.state, probabilities.take(env.pair) * env.probability, len(env.states), draws)


@lru_cache(maxsize=2)
def _beginnings(env: MDP, any_first_action: bool) -> Categorical:
    """The distribution of first states or, with any first action, of first rows."""
    chances = env.start
    if any_first_action:
        chances = (env.start[:, None] * share_equally(env.allowed)).take(env.pair) * env.probability
    return Categorical(np.zeros(len(chances), dtype=np.intp), chances, 1, MOST_STEPS)
