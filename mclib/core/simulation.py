"""Sampling episodes from any world: an MDP, a simulator, or a Gymnasium environment."""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from mclib.core.array_player import ArrayPlayer
from mclib.core.categorical import Categorical
from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.labels import Label, Seed
from mclib.core.mdp import MDP
from mclib.core.policy import AnyPolicy, Choice, Policy, as_policy
from mclib.core.progress import with_progress
from mclib.core.reachability import require_ending
from mclib.core.rollouts import Player
from mclib.core.simulator import ArraySimulator, Simulator
from mclib.core.step_player import Rule, StepPlayer
from mclib.core.table_player import TablePlayer, Walk, row_chances

World = MDP | Simulator | Any
"""An MDP, a Simulator or a Gymnasium environment."""

Block = TypeVar("Block")

EPISODES_PER_BLOCK = 32_768
STEPS_PER_BLOCK = 8_000_000
SIMULATED_STEPS_PER_BLOCK = 500_000


def simulate(
    env: World, policy: AnyPolicy, episodes: int, *, rng: Seed = None, max_steps: int | None = None
) -> Episodes:
    """Follow a policy for a number of episodes. One that reaches `max_steps`, or a time limit, is marked as cut off.

    `policy` is a `Policy`, or a function from a state to an action or to `{action: probability}`. Except for a
    `Policy` in an MDP, the probability of each action taken is kept in the column `"propensity"`. A function seen
    to draw its own actions gets no such column, since its odds are unknown: return the probabilities instead.

    >>> import mclib as mc
    >>> maze = mc.envs.maze()
    >>> simulate(maze, mc.Policy.uniform(maze), 3, rng=0, max_steps=10)
    Episodes(3 episodes, 30 steps, 3 cut off)
    >>> simulate(maze, lambda cell: {"up": 0.5, "left": 0.5}, 1, rng=0, max_steps=2).columns["propensity"]
    array([0.5, 0.5])
    """
    if isinstance(env, MDP) and isinstance(policy, Policy):
        player = TablePlayer(env, np.random.default_rng(rng))
        return player.assemble(*_walks(player, policy, episodes, max_steps))
    return Episodes.concatenate(simulate_batches(env, policy, episodes, rng=rng, max_steps=max_steps))


def simulate_batches(
    env: World, policy: AnyPolicy, episodes: int, *, rng: Seed = None, max_steps: int | None = None
) -> Iterator[Episodes]:
    """The episodes of `simulate` a batch at a time, so that any number of them fit in memory."""
    world, policy, generator = as_world(env), as_policy(policy), np.random.default_rng(rng)
    if isinstance(world, MDP) and isinstance(policy, Policy):
        table = TablePlayer(world, generator)
        return map(table.assemble, _walks(table, policy, episodes, max_steps))
    if isinstance(policy, Policy):
        play = _following_table(player_for(world, generator), policy)
    else:
        play = _following_rule(StepPlayer(world, generator), policy)
    return _in_blocks(play, lambda block: len(block.state), episodes, max_steps, SIMULATED_STEPS_PER_BLOCK)


def as_world(world: Any) -> MDP | Simulator:
    if isinstance(world, MDP | Simulator):
        return world
    if "gymnasium" in sys.modules and isinstance(world, sys.modules["gymnasium"].Env):
        from mclib.core.from_gymnasium import simulator_of

        return simulator_of(world)
    if isinstance(world, Episodes):
        raise InputError(
            "These are episodes already played, and this needs a world to play in. To learn from a log, use "
            "mc.evaluate or mc.offline.improve."
        )
    raise InputError(
        f"A world is an MDP, a Simulator or one Gymnasium environment, not a {type(world).__name__}. "
        "Make one from two functions with mc.Simulator(reset, step, actions)."
    )


def player_for(world: MDP | Simulator, rng: np.random.Generator, any_first_action: bool = False) -> Player:
    """The fastest way to play in this world."""
    if isinstance(world, MDP):
        return TablePlayer(world, rng, any_first_action)
    if isinstance(world, ArraySimulator):
        return ArrayPlayer(world, rng, any_first_action)
    return StepPlayer(world, rng, any_first_action)


def check_count(name: str, count: Any) -> int:
    """Accept 1e6 for a million, but not 0 or 2.5."""
    if not (isinstance(count, int | float | np.number) and count >= 1 and float(count).is_integer()):
        raise InputError(f"{name} must be a whole number, 1 or more, not {count!r}.")
    return int(count)


def _walks(player: TablePlayer, policy: Policy, episodes: int, max_steps: int | None) -> Iterator[Walk]:
    chances = _chances_for(player.world, policy, max_steps is None)
    return _in_blocks(
        lambda size, limit: player.walk(chances, size, limit),
        lambda walk: len(walk[0]),
        episodes,
        max_steps,
        STEPS_PER_BLOCK,
    )


@lru_cache(maxsize=2)
def _chances_for(env: MDP, policy: Policy, must_end: bool) -> Categorical:
    probabilities = policy.on(env).probabilities
    if must_end:
        require_ending(env, probabilities, "Change the policy, or pass max_steps to cut such episodes off.")
    return row_chances(env, probabilities)


def _following_table(player: Player, policy: Policy) -> Callable[[int, int | None], Episodes]:
    assert isinstance(player, StepPlayer)
    for s in np.flatnonzero(policy.probabilities.any(axis=1)):
        player.number(policy.states[s])

    def play(size: int, limit: int | None) -> Episodes:
        played = player.play(policy.on(player).probabilities, 0.0, size, limit)
        table = policy.on(player).probabilities  # which refuses a new state where it makes no choice
        return played.labelled(player).with_columns(propensity=table.take(played.pair))

    return play


def _following_rule(
    player: StepPlayer, function: Callable[[Label], Choice]
) -> Callable[[int, int | None], Episodes]:
    rule = Rule(player, function)

    def play(size: int, limit: int | None) -> Episodes:
        rule.propensities.clear()
        played = player.walk(rule.choose, 0.0, size, limit).labelled(player)
        return played if rule.hides_its_odds else played.with_columns(propensity=rule.propensities)

    return play


def _in_blocks(
    play: Callable[[int, int | None], Block],
    steps_in: Callable[[Block], int],
    episodes: int,
    max_steps: int | None,
    most_steps: int,
) -> Iterator[Block]:
    episodes = check_count("The number of episodes", episodes)
    max_steps = None if max_steps is None else check_count("max_steps", max_steps)
    # A small first block shows how long episodes are, before much memory is staked on them.
    size, done, steps = 8, 0, 0
    with with_progress(episodes, "episodes") as advance:
        while done < episodes:
            size = min(size, episodes - done)
            block = play(size, max_steps)
            yield block
            advance(size)
            done, steps = done + size, steps + steps_in(block)
            size = min(max(most_steps * done // steps, 1), EPISODES_PER_BLOCK)
