"""How much control learns from a fixed number of steps, beside the textbook's loop."""

import random
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import gymnasium
import numpy as np

import mclib as mc
from benchmarks import Row

TITLE = "Learning from a budget of steps"
METHOD = """
`epsilon_greedy` with its defaults, beside the textbook's loop: first visits, plain averages from 0, ε = 0.1, ties
broken at random, an improvement after every episode. Both get the same steps and the same time limit, which the
loop takes for an ending. *Value lost* is the exact shortfall of the greedy policy from the start, as the mean of ten
seeds with its standard error. Worlds with loops are discounted by 0.99, or the loop's policy might have no value.
The default batch sizes were chosen on other worlds, and later kept after a comparison on these, with other seeds.
"""

SEEDS = 10


def toy_text(name: str, **options: Any) -> mc.MDP:
    newest = max(known for known in gymnasium.registry if known.startswith(f"{name}-v"))
    return mc.MDP.from_gymnasium(gymnasium.make(newest, **options))


def garnet(states: int, actions: int, seed: int) -> mc.MDP:
    """Each pair leads to three random states, or one time in twenty to the end."""
    rng = np.random.default_rng(seed)

    def outcomes() -> list[Any]:
        chances, paid = 0.95 * rng.dirichlet(np.ones(3)), rng.normal()
        return [*zip(chances, rng.choice(states, 3).tolist(), [paid] * 3, strict=True), (0.05, None, paid)]

    return mc.MDP.from_outcomes({s: {a: outcomes() for a in range(actions)} for s in range(states)}, 0)


def gambler(goal: int = 32, heads: float = 0.4) -> mc.MDP:
    def stake(purse: int, bet: int) -> list[Any]:
        return [(heads, purse + bet, float(purse + bet == goal)), (1 - heads, purse - bet, 0.0)]

    table = {p: {bet: stake(p, bet) for bet in range(1, min(p, goal - p) + 1)} for p in range(goal + 1)}
    return mc.MDP.from_outcomes(table, dict.fromkeys(range(1, goal), 1 / (goal - 1)))


def replacement(ages: int = 12, years: int = 25) -> mc.MDP:
    def keep(age: int) -> list[Any]:
        return [(1 - age / 30, min(age + 1, ages - 1), 10.0 - age), (age / 30, 0, -30.0)]

    table = {age: {"keep": keep(age), "replace": [(1.0, 0, -8.0)]} for age in range(ages)}
    return mc.MDP.from_outcomes(table, 0, horizon=years)


def windy_grid() -> mc.MDP:
    """Sutton and Barto's Exercise 6.10, with four moves."""
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]

    def blown(row: int, column: int, down: int, right: int) -> list[Any]:
        gusts = [wind[column] + gust for gust in (-1, 0, 1)] if wind[column] else [0]
        cells = [(min(max(row + down - gust, 0), 6), min(max(column + right, 0), 9)) for gust in gusts]
        return [(1 / len(cells), None if cell == (3, 7) else cell, -1.0) for cell in cells]

    moves = [(-1, 0), (1, 0), (0, -1), (0, 1)]
    return mc.MDP.from_outcomes({c: {m: blown(*c, *m) for m in moves} for c in np.ndindex(7, 10)}, (3, 0))


# Name: the world, gamma, its time limit, and the budget of steps.
WORLDS: dict[str, tuple[Callable[[], mc.MDP], float, int, int]] = {
    "FrozenLake, 8 x 8": (lambda: toy_text("FrozenLake8x8"), 0.99, 200, 1_000_000),
    "Taxi": (lambda: toy_text("Taxi"), 0.99, 200, 1_000_000),
    "Taxi in the rain": (lambda: toy_text("Taxi", is_rainy=True), 0.99, 200, 1_000_000),
    "Slippery cliff": (lambda: toy_text("CliffWalking", is_slippery=True), 0.99, 1_000, 500_000),
    "Windy grid": (windy_grid, 0.99, 1_000, 300_000),
    "Random maze, 12 x 12": (
        lambda: mc.envs.maze(mc.envs.random_layout(12, 12, rng=7)),
        0.99,
        1_000,
        300_000,
    ),
    "Gambler": (gambler, 1.0, 1_000, 300_000),
    "Machine replacement": (replacement, 1.0, 1_000, 300_000),
    "Random table, 50 x 4": (lambda: garnet(50, 4, 1), 1.0, 1_000, 300_000),
    "Random table, 200 x 8": (lambda: garnet(200, 8, 2), 1.0, 1_000, 1_000_000),
}


def textbook_loop(world: mc.MDP, gamma: float, limit: int, steps: int, seed: int) -> mc.Policy:
    rng, draw = np.random.default_rng(seed), random.Random(seed)
    Q = {state: dict.fromkeys(world.actions_at(state), 0.0) for state in world.states}
    N: defaultdict[Any, int] = defaultdict(int)

    @cache
    def best(state: Any) -> list[Any]:
        highest = max(Q[state].values())
        return [action for action, value in Q[state].items() if value == highest]

    while steps > 0:
        state, done, episode, first = world.reset(rng), False, [], {}
        while not done and len(episode) < min(limit, steps):
            action = draw.choice(world.actions_at(state) if draw.random() < 0.1 else best(state))
            following, reward, done = world.step(state, action, rng)
            first.setdefault((state, action), len(episode))
            episode.append((state, action, reward))
            state = following
        steps, G = steps - len(episode), 0.0
        for t, (state, action, reward) in reversed(list(enumerate(episode))):
            G = reward + gamma * G
            if first[state, action] == t:
                N[state, action] += 1
                Q[state][action] += (G - Q[state][action]) / N[state, action]
        best.cache_clear()
    return mc.Policy.from_rule(world, lambda state: dict.fromkeys(best(state), 1 / len(best(state))))


def value_lost(world: mc.MDP, gamma: float, policies: list[mc.Policy]) -> tuple[float, float]:
    best = mc.exact.optimal(world, gamma).start_value
    lost = [max(best - mc.exact.start_value(world, policy, gamma), 0) for policy in policies]
    return float(np.mean(lost)), float(np.std(lost, ddof=1) / np.sqrt(len(lost)))


def measure() -> list[Row]:
    rows, ratios = [], []
    for name, (build, gamma, limit, steps) in WORLDS.items():
        world, seeds = build(), range(SEEDS)
        runs = [
            mc.control.epsilon_greedy(world, rng=s, gamma=gamma, steps=steps, max_steps=limit) for s in seeds
        ]
        ours, our_error = value_lost(world, gamma, [run.policy for run in runs])
        theirs, error = value_lost(
            world, gamma, [textbook_loop(world, gamma, limit, steps, s) for s in seeds]
        )
        ratios.append(ours / theirs)
        measured = f"{ours:.3g} ± {our_error:.2g} against {theirs:.3g} ± {error:.2g}"
        no_worse = ours - theirs <= 2 * np.hypot(our_error, error)
        rows.append(Row(f"{name}, {steps:,} steps: value lost", measured, "not clearly more", bool(no_worse)))
    median = float(np.median(ratios))
    return [*rows, Row("The median world: our loss over the loop's", f"{median:.2f}", "0.5", median <= 0.5)]
