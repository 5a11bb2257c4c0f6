"""A million logged rows, read and evaluated, beside the time that pandas takes to parse them."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import mclib as mc
from benchmarks import Row, worlds
from benchmarks.timing import run_json
from mclib import offline
from mclib.offline.files.logs import LOG_COLUMNS

TITLE = "Reading and evaluating a million rows"
METHOD = """
Each log is a CSV file of about a million rows. Reading is `read_log`, which also checks every cell and sorts the rows.
Its rival is `pandas.read_csv`, which does neither. Evaluating is `evaluate` and `to_dict`, with every estimator and
check. Each is the least CPU time of two runs, after imports. The last rows are the CPU time of the whole command
`mclib evaluate`, from Python's start. Memory is the process's peak.
"""
ROWS = 1_000_000
MOST_TIMES, MOST_MEGABYTES = 5, 1000

IN_PYTHON = """
import json, sys
import pandas as pd
import mclib as mc
from benchmarks.timing import peak_megabytes, processor_seconds

path, policy = sys.argv[1], mc.read_policy(sys.argv[2])
reading, rival = processor_seconds(lambda: mc.read_log(path), lambda: pd.read_csv(path), repeats=2)
log = mc.read_log(path)
[evaluating] = processor_seconds(lambda: mc.evaluate(log, policy).to_dict(), repeats=2)
print(json.dumps([reading, rival, evaluating, peak_megabytes()]))
"""
COMMAND = """
import sys, time
from benchmarks.timing import peak_megabytes
from mclib.cli import main

assert main(["evaluate", sys.argv[1], "--policy", sys.argv[2]]) == 0
print([time.process_time(), peak_megabytes()])
"""


def table(world, episodes, rng):
    return offline.log_frame(world.draw(episodes, rng))[list(LOG_COLUMNS)]


def save(frame, path):
    """Arrow writes CSV many times as fast as pandas."""
    cells = pa.Table.from_pandas(frame.infer_objects(), preserve_index=False)
    pyarrow.csv.write_csv(cells, path)


def logs(rng):
    """Each log's description, its table and its target policy."""
    frame, target = table(seasons := shop_seasons(), ROWS // 30, rng), seasons.target
    yield "30-day seasons", frame, target
    named = frame.assign(episode="season-" + frame.episode.astype(str)).sample(frac=1, random_state=0)
    yield "The same, shuffled, with text labels for episodes", named, target
    daily = shop_seasons(days_left=True)
    yield "Days left in the state, with a model for each day", table(daily, ROWS // 30, rng), daily.target
    clicks = worlds.clicks(0, rate=0.005, items=80, skew=1, greedy=False)
    yield "One-step clicks", (frame := table(clicks, ROWS, rng)), clicks.target
    named = frame.assign(episode="view-" + frame.episode.astype(str))
    yield "The same, with a text label for every row", named, clicks.target
    long = worlds.random_process(0, horizon=1000)
    yield "1,000-step episodes", table(long, ROWS // 1000, rng), long.target
    wide = worlds.random_process(0, states=10_000, ending=0.05)
    yield "10,000 states, random endings", table(wide, ROWS // 20, rng), wide.target


def shop_seasons(days_left=False):
    shop = mc.envs.calamari_shop(orders=(0, 5, 10))
    return worlds.seasons(shop, mc.envs.historical_policy(shop), shop.reorder(5, 20, 0.1), days_left)


def measure() -> list[Row]:
    rows, rng = [], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        log, policy = str(Path(folder, "log.csv")), str(Path(folder, "policy.csv"))
        for name, frame, target in logs(rng):
            save(frame, log)
            offline.write_policy(target, policy)
            reading, rival, evaluating, peak = run_json(sys.executable, "-c", IN_PYTHON, log, policy)
            measured = f"Reading {reading:.2f} s (pandas {rival:.2f} s); evaluating {evaluating:.2f} s; {peak:,.0f} MB"
            met = reading + evaluating <= MOST_TIMES * rival and peak <= MOST_MEGABYTES
            rows.append(Row(name, measured, f"{MOST_TIMES} times pandas; 1 GB", met))
        seasons = shop_seasons()
        offline.write_policy(seasons.target, policy)
        for size in (6_000, ROWS, 10 * ROWS):
            save(table(seasons, size // 30, rng), log)
            seconds, peak = run_json(sys.executable, "-c", COMMAND, log, policy)
            rows.append(Row(f"The command, on {size:,} rows of seasons", f"{seconds:.1f} s; {peak:,.0f} MB"))
    return rows
