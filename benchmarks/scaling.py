"""Each part of the library on inputs from tiny to huge."""

from collections.abc import Callable

import numpy as np

import mclib as mc
from benchmarks import Row
from benchmarks.timing import cheapest, duration, seconds_and_megabytes

TITLE = "Small and large inputs"
METHOD = """
The processor time of each call on four inputs, in this order: **one episode** of a three-state random walk; **ten
million** Blackjack episodes; 10,000 episodes of about 100 steps in a random MDP of **100,000 states**; and **one
episode of a million steps** among 100,000 short ones. Control plays at most a million episodes. The last rows build,
simulate and solve an MDP in a fresh process, and give its peak memory.
"""

BUILD_SIMULATE_SOLVE = """
from benchmarks.scaling import maze, well_mixed
env = {world}({states})
best = mc.exact.optimal(env)
mc.predict(mc.simulate(env, best.policy.soften(env, 0.1), 1_000, rng=0))
"""


def well_mixed(states: int) -> mc.MDP:
    """Two actions, each leading to three random states or, once in a hundred, to the end."""
    rng = np.random.default_rng(0)
    row = np.arange(8 * states)
    ending = row % 4 == 0
    following = np.where(ending, -1, rng.integers(states, size=len(row)))
    outcomes = row // 8, row // 4 % 2, np.where(ending, 0.01, 0.33), following, rng.normal(size=len(row))
    return mc.MDP.from_rows(range(states), range(2), *outcomes, np.full(states, 1 / states))


def maze(states: int) -> mc.MDP:
    side = round((states / 0.69) ** 0.5)
    return mc.envs.maze(mc.envs.random_layout(side, side, rng=0))


def one_long_episode() -> mc.MDP:
    def rarely(chance: float, to: str) -> dict:
        return dict.fromkeys("ab", ((chance, to, 1.0), (1 - chance, None, 0.0)))

    return mc.MDP.from_outcomes({"brief": rarely(0.5, "brief"), "long": rarely(1 - 1e-6, "long")}, "brief")


def calls(env: mc.MDP, count: int) -> dict[str, Callable[[], object]]:
    policy = mc.Policy.uniform(env)
    target = mc.Policy.greedy(env, np.arange(env.allowed.size).reshape(env.shape), epsilon=0.9)

    def simulate() -> mc.Episodes:
        episodes = mc.simulate(env, policy, count, rng=0)
        if "long" not in env.states:
            return episodes
        long = mc.simulate(env.starting_from("long"), policy, 1, rng=4, max_steps=1_000_000).as_ended()
        return mc.Episodes.concatenate([episodes, long])

    episodes = simulate()
    return {
        "simulate": simulate,
        "step_returns": lambda: mc.step_returns(episodes, 0.99),
        "predict": lambda: mc.predict(episodes),
        'predict_q(visits="every")': lambda: mc.predict_q(episodes, visits="every"),
        "importance.weighted": lambda: mc.importance.weighted(episodes, target, policy),
        "importance.per_decision": lambda: mc.importance.per_decision(episodes, target, policy),
        "importance.predict": lambda: mc.importance.predict(episodes, target, policy),
        "exact.values": lambda: mc.exact.values(env, policy),
        "exact.optimal": lambda: mc.exact.optimal(env),
        "control.epsilon_greedy": lambda: mc.control.epsilon_greedy(env, min(count, 10**6), rng=0),
    }


def measure() -> list[Row]:
    inputs = [
        (mc.envs.random_walk(3), 1),
        (mc.envs.blackjack(), 10_000_000),
        (well_mixed(100_000), 10_000),
        (one_long_episode(), 100_000),
    ]
    times: dict[str, list[str]] = {}
    for env, count in inputs:
        for name, call in calls(env, count).items():
            times.setdefault(name, []).append(duration(cheapest(call, 2)))
    rows = [Row(f"`{name}`", "; ".join(measured)) for name, measured in times.items()]
    for world, name in (("maze", "A maze"), ("well_mixed", "A random MDP")):
        small, large = (
            seconds_and_megabytes(BUILD_SIMULATE_SOLVE.format(world=world, states=states))
            for states in (10_000, 100_000)
        )
        measured = " and ".join(
            f"{duration(seconds)} in {megabytes:.0f} MB" for seconds, megabytes in (small, large)
        )
        met = large[1] <= 10 * small[1]
        rows.append(Row(f"{name} of 10,000 and of 100,000 states", measured, "Memory in proportion", met))
    return rows
