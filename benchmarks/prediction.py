"""Simulation followed by first-visit prediction, beside the code that a learner might use instead."""

import sys
from collections import defaultdict
from typing import Any

import gymnasium

import mclib as mc
from benchmarks import Row
from benchmarks.peers import python_for
from benchmarks.timing import cheapest, run_json, seconds_and_megabytes

TITLE = "Simulation and prediction"
METHOD = """
`mc.predict(mc.simulate(...))` on two million episodes: Blackjack when sticking on 20, and the slippery 4 × 4 FrozenLake
under the uniform policy. The Gymnasium, plain Python and Numba loops do the same work. The JAX programs only play
episodes, at the best of three batch sizes. Rates are for a second of processor time, at the best of three runs, without
compiling. JAX can spread that time over every core, and the others cannot. Each rival's mean return is checked.
"""

STICK_ON_20 = (
    "env = mc.envs.blackjack(); policy = mc.Policy.from_rule(env, lambda s: 'stick' if s[0] >= 20 else 'hit')"
)


def gymnasium_loop(episodes: int = 20_000) -> dict[str, float]:
    env, first_returns = gymnasium.make("Blackjack-v1", sab=True), []
    env.reset(seed=0)

    def predict() -> None:
        values: defaultdict[Any, float] = defaultdict(float)
        counts: defaultdict[Any, int] = defaultdict(int)
        for _ in range(episodes):
            (state, _), done, states, rewards = env.reset(), False, [], []
            while not done:
                states.append(state)
                state, reward, done, _, _ = env.step(int(state[0] < 20))
                rewards.append(float(reward))
            total = 0.0
            for time in reversed(range(len(states))):
                total += rewards[time]
                if states[time] not in states[:time]:
                    counts[states[time]] += 1
                    values[states[time]] += (total - values[states[time]]) / counts[states[time]]
            first_returns.append(total)

    return {"rate": episodes / cheapest(predict), "mean": sum(first_returns) / len(first_returns)}


def rate(env: mc.MDP, policy: mc.Policy, episodes: int) -> float:
    return episodes / cheapest(lambda: mc.predict(mc.simulate(env, policy, episodes, rng=0)))


def nanoseconds_a_step(env: mc.MDP, policy: mc.Policy, episodes: int) -> float:
    return 1e9 / rate(env, policy, episodes) / mc.simulate(env, policy, episodes, rng=0).lengths.mean()


def beside(work: str, ours: float, rival: dict[str, float], exact: float, target: float) -> Row:
    if abs(rival["mean"] - exact) > 0.05 * abs(exact) + 0.001:
        raise RuntimeError(f"{work}: the rival's mean return is {rival['mean']}, but the value is {exact}")
    ratio = ours / rival["rate"]
    times = f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}"
    measured = f"{ours / 1e6:.1f} million episodes a second against {rival['rate']:,.0f}: {times} times"
    return Row(work, measured, f"{target:g} times", ratio >= target)


def measure() -> list[Row]:
    jax = python_for("jax", "gymnasium", "jax", "gymnax"), "-m", "benchmarks.rivals.jax_rollouts"
    numba = python_for("numba", "numba"), "-m", "benchmarks.rivals.numba_blackjack"
    plain = sys.executable, "-m", "benchmarks.rivals.plain_blackjack"
    cards, maze = mc.envs.blackjack(), mc.envs.maze()
    lake = mc.MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"))
    cautious = mc.Policy.from_rule(cards, lambda s: "stick" if s[0] >= 20 else "hit")
    slipping = mc.Policy.uniform(lake)
    ours, value = rate(cards, cautious, 2_000_000), mc.exact.start_value(cards, cautious)
    rows = [
        beside("Blackjack, against a Gymnasium loop", ours, gymnasium_loop(), value, 500),
        beside("Blackjack, against a plain Python loop", ours, run_json(*plain), value, 20),
        beside("Blackjack, against Gymnasium's JAX version", ours, run_json(*jax, "blackjack"), value, 10),
        beside("Blackjack, against a Numba loop", ours, run_json(*numba), value, 0.5),
        beside(
            "FrozenLake, against gymnax",
            rate(lake, slipping, 2_000_000),
            run_json(*jax, "frozen_lake"),
            mc.exact.start_value(lake, slipping),
            4,
        ),
    ]
    short = nanoseconds_a_step(cards, cautious, 2_000_000)
    for episodes in (1_000, 20_000):
        long = nanoseconds_a_step(maze, mc.Policy.uniform(maze), episodes)
        measured = f"{long:.0f} ns against {short:.0f} ns: {long / short:.2f} times"
        rows.append(
            Row(
                f"A step of {episodes:,} long maze episodes", measured, "3 Blackjack steps", long <= 3 * short
            )
        )
    seconds, megabytes = seconds_and_megabytes(
        f"{STICK_ON_20}\nmc.predict(mc.simulate_batches(env, policy, 10**8))"
    )
    measured = f"{megabytes:.0f} MB, {seconds:.0f} s"
    return [
        *rows,
        Row("100 million Blackjack episodes, with `simulate_batches`", measured, "500 MB", megabytes < 500),
    ]
