"""Control in worlds with no table, beside loops written by hand."""

import random
from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np

import mclib as mc
from benchmarks import Row
from benchmarks.control import gymnasium_loop
from benchmarks.timing import processor_seconds, seconds_and_megabytes
from mclib.control import epsilon_greedy

TITLE = "Simulators"
METHOD = """
`epsilon_greedy` with its defaults. Gymnasium's bare rollouts take random actions and learn nothing. The step function
is a machine that wears out over 20 years, and can be kept or replaced. The hand-written loop learns it with lists and
local names, and checks nothing. Each figure is the processor time of a step (in the row for `batch_size=1`, of a hand),
at the best of three runs taken in turn with the rival's.
"""

YEARS = 20


def step(state: tuple[int, int], replace: int, rng: np.random.Generator) -> tuple[Any, float, bool]:
    year, wear = state
    wear = 0 if replace else wear + (rng.random() < 0.6)
    return (year + 1, wear), 10.0 - wear - 12 * replace, year == YEARS - 1


def step_many(states: Any, replace: Any, rng: np.random.Generator) -> tuple[Any, Any, Any]:
    year, wear = states.T
    wear = (1 - replace) * (wear + (rng.random(len(wear)) < 0.6))
    return np.column_stack([year + 1, wear]), 10.0 - wear - 12 * replace, year == YEARS - 1


MACHINE = mc.Simulator(lambda rng: (0, 0), step, [0, 1])
MACHINES = mc.ArraySimulator(lambda n, rng: np.zeros((n, 2), dtype=int), step_many, [0, 1])


def tight_loop(episodes: int) -> None:
    """No state of this world repeats in an episode, so the loop is spared the test for a first visit."""
    rng, uniform = np.random.default_rng(0), random.Random(0).random
    table: defaultdict[Any, list[float]] = defaultdict(lambda: [0.0] * 4)  # two values, then their counts
    for _ in range(episodes):
        state, done, steps = (0, 0), False, []
        while not done:
            row = table[state]
            action = int(uniform() < 0.5) if uniform() < 0.1 else int(row[1] > row[0])
            state, reward, done = step(state, action, rng)
            steps.append((row, action, reward))
        total = 0.0
        for row, action, reward in reversed(steps):
            total += reward
            row[action + 2] += 1
            row[action] += (total - row[action]) / row[action + 2]


def bare_rollouts(environment: Any, steps: int) -> None:
    uniform, actions = random.Random(0).random, int(environment.action_space.n)
    environment.reset(seed=0)
    for _ in range(steps):
        _, _, terminated, truncated, _ = environment.step(int(uniform() * actions))
        if terminated or truncated:
            environment.reset()


def on_gymnasium(name: str, steps: int) -> Row:
    environment = gymnasium.make(max(known for known in gymnasium.registry if known.startswith(f"{name}-v")))
    ours, bare = processor_seconds(
        lambda: epsilon_greedy(environment, steps=steps, rng=0), lambda: bare_rollouts(environment, steps)
    )
    measured = (
        f"{ours / steps * 1e6:.1f} µs against {bare / steps * 1e6:.1f}: {ours / bare:.2f} times as long"
    )
    return Row(
        f"Gymnasium's {name}, {steps:,} steps, beside bare rollouts",
        measured,
        "1.2 at most",
        ours <= 1.2 * bare,
    )


def faster(work: str, ours: float, theirs: float, target: int) -> Row:
    measured = f"{ours * 1e9:,.0f} ns against {theirs * 1e9:,.0f}: {theirs / ours:.1f} times as fast"
    return Row(work, measured, "as fast" if target == 1 else f"{target} times", theirs >= target * ours)


def measure() -> list[Row]:
    few, many, hands, cards = 100_000, 1_000_000, 30_000, mc.envs.blackjack()
    stepped, arrays, loop = processor_seconds(
        lambda: epsilon_greedy(MACHINE, few, 0),
        lambda: epsilon_greedy(MACHINES, many, 0),
        lambda: tight_loop(few),
    )
    alone, theirs = processor_seconds(
        lambda: epsilon_greedy(cards, hands, 0, batch_size=1), lambda: gymnasium_loop(epsilon_greedy, hands)
    )
    _, megabytes = seconds_and_megabytes(
        "from benchmarks.simulators import MACHINES\nmc.control.epsilon_greedy(MACHINES, steps=10**8)"
    )
    loop /= few * YEARS
    return [
        *map(on_gymnasium, ["Blackjack", "FrozenLake", "Taxi"], [40_000, 200_000, 200_000]),
        faster(
            "A step function, 2 million steps, beside the hand-written loop", stepped / few / YEARS, loop, 1
        ),
        faster("The same world on arrays, 20 million steps", arrays / many / YEARS, loop, 10),
        faster("`batch_size=1` on Blackjack, beside the loop on Gymnasium", alone / hands, theirs / hands, 1),
        Row("100 million steps on arrays", f"{megabytes:.0f} MB", "500 MB", megabytes < 500),
    ]
