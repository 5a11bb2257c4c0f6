"""Evaluating long histories, and logs that lack their propensities."""

import zlib
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from tqdm import tqdm

import mclib as mc
from benchmarks import Row, calibration, pitfalls, worlds
from benchmarks.pitfall_worlds import Process, acting, earlier, from_grid, machine, warehouse
from benchmarks.worlds import World

TITLE = "Long histories, and missing propensities"
METHOD = """
300 simulated logs of each world, of which only the shared spells shaped the method. A cell reads
*share of logs answered / share whose 95% interval missed the truth*, by default and then with `assume_markov`. The
histories are evaluated with `continuing`, against the exact long-run mean reward of a step. The other logs have their
propensities removed, and are evaluated with `assume_no_confounding`. In the last, that declaration is false:
something unlogged doubles or halves the odds of a useless action, and moves the reward too.
"""
LOGS = 300


def history(process: Process, new: np.ndarray, steps: int, extra=None, extra_truth: float = 0.0) -> World:
    """Each episode is one run. `extra(action, rng)` adds to the rewards, and adds `extra_truth` in the long run."""

    def draw(n, rng):
        state, action, reward, chance = process.play(n, steps, rng)
        return from_grid(state, action, reward + extra(action, rng) if extra else reward, chance)

    return World(draw, acting(*new), process.long_run(new) + extra_truth, options={"continuing": True})


def spells(persistence: float, shared: bool = False):
    """Noise of variance 1 in which each step keeps this share of the last. If `shared`, all runs have the same."""

    def extra(action, rng):
        shocks = rng.normal(size=(1 if shared else len(action), action.shape[1]))
        shocks[:, 1:] *= np.sqrt(1 - persistence**2)
        return lfilter([1], [1, -persistence], shocks)

    return extra


def uncounted(world: World) -> World:
    def draw(n, rng):
        return replace(world.draw(n, rng), columns={})

    return replace(world, draw=draw, options={"assume_no_confounding": True})


def swayed(strength: float) -> World:
    """An unlogged coin multiplies or divides the odds of an action that does nothing, and adds to the reward."""

    def draw(n, rng):
        busy = rng.random((n, 3)) < 0.5
        action = rng.random((n, 3)) < np.where(busy, strength, 1) / (1 + strength)
        return from_grid(0, action, rng.normal(2.0 * busy, 0.3))

    return uncounted(World(draw, acting(1), 0.0, baseline=acting(0)))


def settings() -> dict[str, tuple[World, int]]:
    store, worn = warehouse(), machine()
    restock, service = 1.0 * (np.arange(31) < 9), 1.0 * (np.arange(10) >= 4)
    steady = Process(np.ones(1), np.zeros((1, 2, 1), dtype=int), np.array([[[0.0], [0.2]]]), np.full(1, 0.5))

    def fading(action, rng):
        return rng.normal(-0.015 * earlier(action, 0.95))

    return {
        "A warehouse: 8 runs of 730 days": (history(store, restock, 730), 8),
        "A warehouse: 40 runs of 90 days": (history(store, restock, 90), 40),
        "A machine: 1 run of 3,000": (history(worn, service, 3000), 1),
        "A machine with spells of luck: 3 runs of 2,000": (history(worn, service, 2000, spells(0.95)), 3),
        "The same spells for all: 8 runs of 730": (history(worn, service, 730, spells(0.9, shared=True)), 8),
        "The logging policy, long spells: 5 runs of 1,000": (
            history(worn, worn.logged, 1000, spells(0.98)),
            5,
        ),
        "A cost that fades: 8 runs of 500": (history(steady, np.ones(1), 500, fading, -0.3), 8),
        "No propensities: chapter 5's shop, 200 seasons": (uncounted(calibration.calamari()), 200),
        "No propensities: near target, 200 weeks": (uncounted(calibration.shop(7, "near")), 200),
        "No propensities: random MDP, 200 episodes": (uncounted(worlds.random_process(31, ending=0.1)), 200),
        "No propensities: 60 states, 400 episodes": (
            uncounted(worlds.random_process(32, states=60, horizon=8)),
            400,
        ),
        "No propensities: clicks, 5,000 rows": (
            uncounted(worlds.clicks(33, rate=0.05, items=10, skew=1, greedy=False)),
            5000,
        ),
    }


def measure() -> list[Row]:
    rows = []
    for name, (world, episodes) in tqdm(settings().items(), unit="world"):
        rates = pitfalls.study(world, episodes, LOGS, zlib.crc32(name.encode()))
        cells = "<br>".join(f"{each.answered:.0%} / {each.missed:.1%}" for each in rates.values())
        rows.append(
            Row(name, cells, "at most 8% miss by default", pitfalls.within_limits(rates["default"], world))
        )
    world, rng = swayed(2.0), np.random.default_rng(0)
    results = (
        mc.evaluate(world.draw(1000, rng), world.target, baseline=world.baseline, **world.options)
        for _ in range(LOGS)
    )
    strengths = [result.sensitivity for result in results if result.sensitivity]
    above = np.count_nonzero(np.greater(strengths, 2)) / LOGS
    found = f"median {np.median(strengths):.2f}; above 2 on {above:.1%} of logs"
    work = "A hidden influence of strength 2: the strength reported as enough to overturn the false gain"
    return [*rows, Row(work, found, "above 2 on at most 8%", above <= pitfalls.MOST_MISSED)]
