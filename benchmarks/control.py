"""Control: how fast the three algorithms run beside plain loops on Gymnasium, and how reliably they learn."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import mclib as mc
from benchmarks import Row
from benchmarks.timing import cheapest, duration, seconds_and_megabytes
from mclib.control import easing_off, epsilon_greedy, exploring_starts, off_policy
from mclib.control.learned import Learned

TITLE = "Control"
METHOD = """
Default settings on Blackjack, beside the textbook's loop on Gymnasium's `Blackjack-v1` with the same schedule for ε.
*Value lost* is the exact shortfall from the optimum, averaged over the 200 states with a choice. Each loop plays
200,000 episodes. `mclib` is timed on the fewest episodes with which the median of five seeds loses no more, and its
rate is for five million. Times are processor time.
"""

LOOP_EPISODES = 200_000
STICK, HIT = 0, 1
ALGORITHMS = {
    "Exploring starts": exploring_starts,
    "Epsilon-greedy": epsilon_greedy,
    "Off-policy": off_policy,
}
CARDS = mc.envs.blackjack()
BEST = mc.exact.optimal(CARDS).values.array
CHOICES = CARDS.allowed.all(axis=1)


def value_lost(policy: mc.Policy) -> float:
    return float((BEST - mc.exact.values(CARDS, policy).array)[CHOICES].mean())


def deal_any_hand(env: Any, draw: random.Random) -> tuple[int, int, int]:
    total, dealer, ace = draw.randint(12, 21), draw.randint(1, 10), draw.randint(0, 1)
    # Three cards, so that 21 is never a natural.
    env.unwrapped.player = [1, total - 11, 0] if ace else [10, 2, total - 12]
    env.unwrapped.dealer[0] = dealer
    return total, dealer, ace


def gymnasium_loop(algorithm: Callable[..., Learned], episodes: int) -> mc.Policy:
    """No hand repeats a state, so the loop is spared the test for a first visit."""
    env, draw = gymnasium.make("Blackjack-v1", sab=True), random.Random(0)
    env.reset(seed=0)
    q: defaultdict[Any, list[float]] = defaultdict(lambda: [0.0, 0.0])
    weight: defaultdict[Any, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def greedy(state: Any) -> int:
        return HIT if q[state][HIT] > q[state][STICK] else STICK

    for number in range(1, episodes + 1):
        (state, _), done, steps = env.reset(), False, []
        epsilon = easing_off(number)
        if algorithm is exploring_starts:
            state, epsilon = deal_any_hand(env, draw), 1.0
        while not done:
            best = greedy(state)
            action = draw.randint(0, 1) if draw.random() < epsilon else best
            following, reward, done, _, _ = env.step(action)
            steps.append((state, action, float(reward), epsilon / 2 + (1 - epsilon) * (action == best)))
            state, epsilon = following, 0.0 if algorithm is exploring_starts else epsilon
        total, ratio = 0.0, 1.0
        for state, action, reward, propensity in reversed(steps):
            total += reward
            weight[state][action] += ratio
            q[state][action] += ratio / weight[state][action] * (total - q[state][action])
            if algorithm is off_policy:
                if action != greedy(state):
                    break
                ratio /= propensity
    return mc.Policy.from_rule(CARDS, lambda state: ("stick", "hit")[greedy(state)])


def race(name: str, algorithm: Callable[..., Learned]) -> list[Row]:
    began = time.process_time()
    lost = value_lost(gymnasium_loop(algorithm, LOOP_EPISODES))
    theirs = time.process_time() - began
    rate, their_rate = 5e6 / cheapest(lambda: algorithm(CARDS, 5_000_000, rng=0)), LOOP_EPISODES / theirs
    needed = LOOP_EPISODES // 2
    while np.median([value_lost(algorithm(CARDS, needed, rng=seed).policy) for seed in range(5)]) > lost:
        needed = needed * 5 // 4
    ours = cheapest(lambda: algorithm(CARDS, needed, rng=0))
    rates = f"{rate / 1e6:.1f} million against {their_rate:,.0f}: {rate / their_rate:.0f} times"
    times = f"{duration(ours)} ({needed:,} episodes) against {duration(theirs)}: {theirs / ours:.0f} times"
    return [
        Row(f"{name}: episodes a second", rates, "500 times", rate >= 500 * their_rate),
        Row(f"{name}: time to lose only {lost:.4f}", times, "100 times", theirs >= 100 * ours),
    ]


def reliability() -> list[Row]:
    lost = [value_lost(exploring_starts(CARDS, 5_000_000, rng=seed).policy) for seed in range(20)]
    measured = f"mean {np.mean(lost):.5f}, worst {max(lost):.5f}"
    rows = [
        Row(
            "Exploring starts: value lost after 5 million hands, 20 seeds",
            measured,
            "0.001",
            max(lost) < 0.001,
        )
    ]
    maze = mc.envs.maze()
    for name, options in [("Epsilon-greedy", {}), ("Off-policy", {"epsilon": 0.3})]:
        policies = (ALGORITHMS[name](maze, 5_000, rng=seed, **options).policy for seed in range(40))
        found = sum(mc.exact.start_value(maze, policy) > 7 - 1e-9 for policy in policies)
        work = f"{name}: the maze's 18-step path in 5,000 episodes, as in the chapter"
        rows.append(Row(work, f"{found} of 40 seeds", "19 of 20", found >= 38))
    lake = mc.MDP.from_gymnasium(gymnasium.make("FrozenLake8x8-v1"))
    for name, algorithm in ALGORITHMS.items():
        values = [
            mc.exact.start_value(lake, algorithm(lake, 20_000, rng=seed).policy) for seed in range(20, 30)
        ]
        work = (
            f"{name}: the chance of crossing the 8 × 8 FrozenLake after 20,000 episodes (at best 1), 10 seeds"
        )
        rows.append(Row(work, f"median {np.median(values):.2f}, from {min(values):.2f} to {max(values):.2f}"))
    return rows


def measure() -> list[Row]:
    rows = [row for name, algorithm in ALGORITHMS.items() for row in race(name, algorithm)]
    seconds, megabytes = seconds_and_megabytes("mc.control.epsilon_greedy(mc.envs.blackjack(), 10**8)")
    memory = Row(
        "Epsilon-greedy: 100 million hands", f"{megabytes:.0f} MB, {seconds:.0f} s", "500 MB", megabytes < 500
    )
    return [*rows, memory, *reliability()]
