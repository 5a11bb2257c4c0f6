"""A million logged rows, read and evaluated, beside the time that pandas takes to parse them."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import mclib as mc
from benchmarks import Row, worlds
from benchmarks.timing import run_json
from mclib import offline
from mclib.offline.files.logs import LOG_COLUMNS

TITLE = "Reading and evaluating a million rows"
METHOD = """
Each log is a CSV file of about a million rows. Ours is `read_log`, `read_policy`, `evaluate` and `to_dict`, which
works out every estimator and check. The yardstick is `pandas.read_csv` alone on the same file. Each time is the
least CPU time of three runs in one process, after imports, and the memory is that process's peak.
"""
WHY = """
pandas passes over the file once. Six estimators and their checks pass over its rows dozens of times, and no one pass
dominates. With thousands of states there is also a large model to solve and to test.
"""
ROWS = 1_000_000
MOST_TIMES, MOST_MEGABYTES = 5, 1000

RUN = """
import json, sys, time
import pandas as pd
import mclib as mc
from benchmarks.timing import peak_megabytes

def least(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)

log, policy = sys.argv[1:]
ours = least(lambda: mc.evaluate(mc.read_log(log), mc.read_policy(policy)).to_dict())
peak = peak_megabytes()
print(json.dumps([ours, least(lambda: pd.read_csv(log)), peak]))
"""


def logs():
    """Each log's description, its table and its target policy."""
    rng = np.random.default_rng(0)

    def table(world, episodes):
        return offline.log_frame(world.draw(episodes, rng))[list(LOG_COLUMNS)], world.target

    shop = mc.envs.calamari_shop(orders=(0, 5, 10))
    policies = mc.envs.historical_policy(shop), shop.reorder(5, 20, 0.1)
    frame, target = table(worlds.seasons(shop, *policies), ROWS // 30)
    yield "30-day seasons", frame, target
    named = frame.assign(episode="season-" + frame.episode.astype(str)).sample(frac=1, random_state=0)
    yield "The same, shuffled, with text labels for episodes", named, target
    yield (
        "Days left in the state, with a model for each day",
        *table(worlds.seasons(shop, *policies, days_left=True), ROWS // 30),
    )
    frame, target = table(worlds.clicks(0, rate=0.005, items=80, skew=1, greedy=False), ROWS)
    yield "One-step clicks", frame, target
    yield (
        "The same, with a text label for every row",
        frame.assign(episode="view-" + frame.episode.astype(str)),
        target,
    )
    yield "1,000-step episodes", *table(worlds.random_process(0, horizon=1000), ROWS // 1000)
    yield (
        "10,000 states, random endings",
        *table(worlds.random_process(0, states=10_000, ending=0.05), ROWS // 20),
    )


def measure() -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        log, policy = Path(folder, "log.csv"), Path(folder, "policy.csv")
        for name, frame, target in logs():
            frame.to_csv(log, index=False)
            offline.write_policy(target, policy)
            ours, theirs, peak = run_json(sys.executable, "-c", RUN, str(log), str(policy))
            rows.append(
                Row(
                    name,
                    f"{ours:.2f} s, {ours / theirs:.1f} times pandas; {peak:,.0f} MB",
                    f"{MOST_TIMES} times; 1 GB",
                    ours <= MOST_TIMES * theirs and peak <= MOST_MEGABYTES,
                    WHY,
                )
            )
    return rows
