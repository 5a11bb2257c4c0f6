"""The bookkeeping of a run of control: its settings, its budget, and how episodes are grouped into batches."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from mclib.control.agent import Agent
from mclib.control.learned import Learned
from mclib.core.episodes import STEPS_PER_BLOCK, Episodes
from mclib.core.errors import InputError, NeverEndsError
from mclib.core.labels import Seed
from mclib.core.mdp import MDP
from mclib.core.policy import check_epsilon
from mclib.core.progress import with_progress
from mclib.core.reachability import require_ending
from mclib.core.rollouts import Rollouts
from mclib.core.simulation import World, as_world, check_count, player_for
from mclib.core.simulator import Simulator
from mclib.core.step_player import StepPlayer
from mclib.returns import check_gamma

Epsilon = float | Callable[[int], float]
Watcher = Callable[[Episodes], object]

SMALLEST_BATCH = 2
AMPLE_STEPS = 5_000
ENTRIES_PER_STEP = 30
LARGE_TABLE = 200_000  # too large for the processor's cache, so that a pass costs several times more
RECENCY = 3.0
SHORT_EPISODE = 25
LONG_EPISODE = 1_000
NEGLIGIBLE = 1e-3
EPISODES_PER_BLOCK = 4_096
MOST_STEPS_HELD = 1_000_000
NO_END = "Give the world a deadline, as MDP.with_horizon does, or learn on-policy with a gamma below 1."


class Training:
    """One run of control. With `anywhere`, each episode begins with any state and action.

    Only policies that end are played if there is no discounting, or if `must_end`.
    """

    def __init__(
        self,
        env: World | Agent,
        episodes: int | None,
        rng: Seed,
        gamma: float,
        steps: int | None,
        batch_size: int | None,
        recency: float | None,
        max_steps: int | None,
        watch: Watcher | None,
        *,
        anywhere: bool = False,
        must_end: bool = False,
    ) -> None:
        check_gamma(gamma)
        if episodes is None and steps is None:
            raise InputError("Say how long to learn: give a number of episodes, or steps=.")
        self.batch_size, self.max_steps = _count("batch_size", batch_size), _count("max_steps", max_steps)
        must_end = must_end or gamma == 1
        if not must_end and max_steps is None:
            self.max_steps = max(LONG_EPISODE, math.ceil(math.log(NEGLIGIBLE, max(gamma, NEGLIGIBLE))))
        self.recency = (0.0 if batch_size == 1 else RECENCY) if recency is None else recency
        if not 0 <= self.recency <= 20:
            raise InputError(f"recency lies between 0 and 20, not {recency!r}.")
        if not isinstance(env, Agent):
            world = _prepare(as_world(env), must_end, anywhere)
            make_player = StepPlayer if batch_size == 1 else player_for
            env = Agent(make_player(world, np.random.default_rng(rng), anywhere), must_end=must_end)
        self.agent, self.watch, self.anywhere = env, watch, anywhere
        self.most_episodes = env.episodes + (_count("The number of episodes", episodes) or math.inf)
        self.most_steps = env.steps + (_count("steps", steps) or math.inf)
        self.epsilon, self._highest_epsilon, self._mean_length = 0.0, 1.0, MOST_STEPS_HELD / 8
        self._snapshots: list[Learned] = []

    def batches(
        self, epsilon: Epsilon, snapshots: Iterable[int], departures: float | None = None
    ) -> Iterator[Iterator[Rollouts]]:
        """Batches, until the budget is spent. Each is played in blocks that are small enough for memory.

        Given `departures`, epsilon is lowered until a long episode departs from the policy about that many times.
        """
        agent, marks = self.agent, _check_snapshots(snapshots, self.most_episodes)
        by_steps = self.most_episodes == math.inf
        total, unit = (self.most_steps, "steps") if by_steps else (self.most_episodes, "episodes")
        with with_progress(int(total), unit) as advance:
            for mark in sorted({*marks, self.most_episodes}):
                while agent.episodes < mark and agent.steps < self.most_steps:
                    episodes, steps = agent.episodes, agent.steps
                    wanted = epsilon(episodes + 1) if callable(epsilon) else epsilon
                    self.epsilon = min(check_epsilon(wanted), self._highest_epsilon)
                    size = int(min(self.batch_size or self._batch_size(), mark - episodes))
                    if self.recency:
                        agent.C *= (episodes / (episodes + size)) ** self.recency
                    yield self._blocks(size, departures)
                    advance(agent.steps - steps if by_steps else size)
                if mark in marks and agent.episodes == mark:
                    self._snapshots.append(agent.learned(self.epsilon))

    def result(self) -> Learned:
        world = self.agent.player.world
        if self._none_ended():
            warnings.warn(f"No episode ended, so the policy is still random. {NO_END}", stacklevel=3)
        elif len(self.agent.policy) > max(0.8 * self.agent.steps, 1_000) and isinstance(world, Simulator):
            warnings.warn(
                "Almost no state came twice, so there was nothing to average. Round the states, or play for longer.",
                stacklevel=3,
            )
        return replace(self.agent.learned(self.epsilon), snapshots=tuple(self._snapshots))

    def _batch_size(self) -> float:
        """Smaller batches learn more from each step, but each new policy costs a pass over a table."""
        episodes, table = self.agent.episodes, self.agent.player.table_size
        ample = episodes / 20
        if self._mean_length >= 2:  # in shorter episodes, news has no distance to travel
            enough = max(AMPLE_STEPS, 2 * table) / self._mean_length
            ample = min(max(enough, episodes / 80), ample)
        worthwhile = table / ENTRIES_PER_STEP * (4 if table > LARGE_TABLE else 1)
        return max(ample, worthwhile / self._mean_length, SMALLEST_BATCH)

    def _blocks(self, episodes: int, departures: float | None) -> Iterator[Rollouts]:
        agent, size = self.agent, EPISODES_PER_BLOCK
        while episodes and (spare := self.most_steps - agent.steps):
            size = min(size, episodes, math.ceil(min(MOST_STEPS_HELD, spare / 4) / self._mean_length))
            limit = self.max_steps if spare == math.inf else int(min(self.max_steps or spare, spare // size))
            played = agent.play(size, self.epsilon, limit)
            if agent.steps >= MOST_STEPS_HELD and self._none_ended():
                raise NeverEndsError(f"No episode has ended in {agent.steps:,} steps. {NO_END}")
            if self.watch:
                self.watch(self._with_propensities(played))
            if departures:
                seen = (np.count_nonzero(agent.policy.take(played.pair) == 0) or 1) / size
                step = math.sqrt(departures / seen)  # only part of the way, since one block is noisy
                long = len(played.pair) > SHORT_EPISODE * size
                self._highest_epsilon = step * self.epsilon if long else 1.0
            yield played
            episodes, self._mean_length = episodes - size, len(played.pair) / size
            size = max(int(STEPS_PER_BLOCK / self._mean_length), EPISODES_PER_BLOCK)

    def _with_propensities(self, played: Rollouts) -> Episodes:
        agent, first = self.agent, played.offsets[:-1]
        propensity = agent.propensities(played.pair, self.epsilon)
        if self.anywhere:
            propensity[first] = agent.uniform.take(played.pair[first])
        return played.labelled(agent.player).with_columns(propensity=propensity)

    def _none_ended(self) -> bool:
        return self.agent.must_end and self.agent.cut_off == self.agent.episodes


def _prepare(world: MDP | Simulator, must_end: bool, anywhere: bool) -> MDP | Simulator:
    """The world in which to play. A table shows at once if no policy ends, and where it is useless to start."""
    if isinstance(world, Simulator):
        return world.starting_anywhere() if anywhere else world
    pairs = world.allowed.sum(axis=1)
    if must_end:
        pairs[require_ending(world, world.allowed, f"Nor can any other policy. {NO_END}")] = 0
    return replace(world, start=pairs / pairs.sum()) if anywhere else world


def _count(name: str, count: int | None) -> int | None:
    return None if count is None else check_count(name, count)


def _check_snapshots(snapshots: Iterable[int], episodes: float) -> set[int]:
    if not isinstance(snapshots, Iterable):
        raise InputError(f"snapshots lists numbers of episodes, such as [100, 1000], not {snapshots!r}.")
    marks = {check_count("Each of the snapshots", mark) for mark in snapshots}
    if max(marks, default=0) > episodes:
        raise InputError(f"There can be no snapshot after {max(marks):,} episodes in a run of {episodes:,}.")
    return marks
