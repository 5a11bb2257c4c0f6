import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph, csr_array

import mclib as mc
from mclib.core.linear import solve_bellman
from mclib.core.reachability import distances, traps
from tests.strategies import quick, seeds


@pytest.mark.parametrize(
    ("size", "width"), [(1, 1), (70, 3), (700, 20), (333, 100), (900, 900), (3_000, 150)]
)
@pytest.mark.parametrize("gamma", [0.5, 0.9999])
def test_the_solve_recovers_the_values_that_a_system_was_built_from(size, width, gamma):
    rng, origin = np.random.default_rng(0), np.repeat(np.arange(size), 3)
    destination = np.clip(origin + rng.integers(-width, width + 1, len(origin)), 0, size - 1)
    v = rng.normal(size=size)
    reward = v - gamma * v[destination].reshape(size, 3).mean(axis=1)
    assert solve_bellman(origin, destination, np.full(3 * size, gamma / 3), reward) == pytest.approx(
        v, abs=1e-7
    )


@pytest.mark.parametrize("world", ["blackjack", "maze", "racetrack", "calamari_shop"])
def test_the_books_worlds_are_solved_without_scipy(world, monkeypatch):
    env = getattr(mc.envs, world)()
    expected = mc.exact.start_value(env, mc.Policy.uniform(env)), mc.exact.optimal(env).start_value
    for name in [name for name in sys.modules if name.split(".")[0] == "scipy"]:
        monkeypatch.setitem(sys.modules, name, None)
    alone = mc.exact.start_value(env, mc.Policy.uniform(env)), mc.exact.optimal(env).start_value
    assert alone == pytest.approx(expected)


@quick
@given(seeds, st.sampled_from([4, 150, 600]))
def test_traps_are_the_nodes_with_no_path_to_the_end(seed, size):
    rng = np.random.default_rng(seed)
    origin = np.flatnonzero(rng.random(2 * size) < 0.9) // 2
    destination = np.clip(origin - rng.integers(-1, 3, len(origin)), -1, size - 1)
    backward = csr_array((np.ones(len(origin)), (destination % (size + 1), origin)), (size + 1, size + 1))
    expected = np.isinf(csgraph.dijkstra(backward, indices=size)[:-1])
    for time in (None, -np.arange(size), rng.integers(size, size=size)):
        assert (traps(size, origin, destination, time) == expected).all()


@pytest.mark.parametrize("sources", [[], [3], [0, 7]])
def test_a_large_graph_is_searched_with_the_same_result_as_a_small_one(sources, monkeypatch):
    graph = 80, *np.random.default_rng(0).integers(80, size=(2, 160)), np.array(sources, dtype=int)
    expected = distances(*graph)
    monkeypatch.setattr("mclib.core.reachability.MANY_ENTRIES", 0)
    monkeypatch.setattr("mclib.core.linear.MANY_ENTRIES", 0)
    assert distances(*graph).tolist() == expected.tolist()
