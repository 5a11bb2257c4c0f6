"""`exact.optimal` beside QuantEcon's `DiscreteDP`."""

import tempfile
from pathlib import Path

import numpy as np

import mclib as mc
from benchmarks import Row
from benchmarks.peers import python_for
from benchmarks.timing import duration, processor_seconds, run_json

TITLE = "Exact answers"
METHOD = """
`exact.optimal` beside QuantEcon's `DiscreteDP`, which is compiled beforehand and gets the table as a sparse matrix.
It is timed at the best of value iteration and modified policy iteration with 5, 20 or 80 sweeps, and asked for an
accuracy of 10⁻⁶, to which the two must agree. On the grid each step costs 1, and one move in five slips sideways.
Figures are processor time, at the best of two runs.
"""

ACCURACY = 1e-6
SETTINGS = ["vi", "mpi:5", "mpi:20", "mpi:80"]


def slippery_grid(side: int) -> mc.MDP:
    state, action, slip = np.indices((side * side, 4, 3)).reshape(3, -1)
    down, right = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])[(action + slip - 1) % 4].T
    following = np.clip(state // side + down, 0, side - 1) * side + np.clip(state % side + right, 0, side - 1)
    following[following == side * side - 1] = -1
    table = state, action, np.where(slip == 1, 0.8, 0.1), following, np.full(len(state), -1.0)
    return mc.MDP.from_rows(range(side * side), range(4), *table, np.arange(side * side) == 0)


def race(name: str, env: mc.MDP, gamma: float) -> Row:
    exact = mc.exact.optimal(env, gamma).values.array
    [ours] = processor_seconds(lambda: mc.exact.optimal(env, gamma), repeats=2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.npz"
        table = {key: getattr(env, key) for key in ("shape", "pair", "successor", "probability", "reward")}
        np.savez(path, gamma=gamma, exact=exact, accuracy=ACCURACY, **table)
        python = python_for("quantecon", "quantecon==0.11.4")
        _, theirs = run_json(python, "benchmarks/rivals/quantecon_optimum.py", str(path), *SETTINGS)
    measured = f"{duration(ours)} against {duration(theirs)}: {theirs / ours:.1f} times as fast"
    return Row(f"{name}, γ = {gamma}", measured, "as fast", ours <= theirs)


def measure() -> list[Row]:
    corridor, grid = mc.envs.random_walk(1_000), slippery_grid(289)
    return [
        race("A corridor of 1,000 states", corridor, 0.999),
        *(race("A slippery grid of a million outcomes", grid, gamma) for gamma in (0.95, 0.99, 0.999)),
    ]
