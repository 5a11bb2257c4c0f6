from itertools import product

import numpy as np
import pytest
from hypothesis import given

import mclib as mc
from benchmarks.exact import slippery_grid
from tests.strategies import gammas, quick, random_mdp, seeds


@quick
@given(seeds, gammas)
def test_values_satisfy_the_bellman_equation(seed, gamma):
    env = random_mdp(seed)
    policy = mc.Policy.uniform(env)
    v, q = mc.exact.values(env, policy, gamma), mc.exact.action_values(env, policy, gamma)
    for state in env.states:
        assert v[state] == pytest.approx(sum(p * q[state, action] for action, p in policy[state].items()))
        for action in policy[state]:
            rows = env.outcomes(state, action)
            assert q[state, action] == pytest.approx(sum(p * (r + gamma * v.get(to, 0)) for p, to, r in rows))
    assert np.array_equal(np.isnan(q.array), ~env.allowed)


@pytest.mark.parametrize(("seed", "gamma", "epsilon"), list(product(range(4), [0.7, 1.0], [0, 0.3])))
def test_the_optimum_is_the_best_of_all_policies_enumerated(seed, gamma, epsilon):
    env = random_mdp(seed)
    choices = product(*(mc.Policy.uniform(env)[state] for state in env.states))
    policies = [mc.Policy.from_table(dict(enumerate(choice))).soften(env, epsilon) for choice in choices]
    best = np.max([mc.exact.values(env, policy, gamma).array for policy in policies], axis=0)
    assert mc.exact.optimal(env, gamma, epsilon=epsilon).values.array == pytest.approx(best)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_the_optimum_takes_a_very_small_gain_on_any_scale(scale):
    table = {"s": {"good": [(1, None, scale)], "better": [(1, None, scale * (1 + 1e-8))]}}
    assert mc.exact.optimal(mc.MDP.from_outcomes(table, "s"), 0.9).policy["s"] == {"better": 1}


@pytest.mark.parametrize("solve", [mc.exact.values, mc.exact.action_values, mc.exact.start_value])
def test_a_discount_above_one_is_refused(solve):
    with pytest.raises(mc.InputError, match="gamma"):
        solve(random_mdp(0), mc.Policy.uniform(random_mdp(0)), 1.1)


def test_a_policy_that_never_ends_is_an_error_unless_discounted():
    maze = mc.envs.maze()
    stuck = mc.Policy.from_rule(maze, lambda cell: "down")
    for attempt in (mc.exact.values, mc.exact.start_value, lambda *given: mc.simulate(*given, 1)):
        with pytest.raises(mc.NeverEndsError, match=r"\(7, 7\)"):
            attempt(maze, stuck)
    assert mc.exact.start_value(maze, stuck, 0.9) == pytest.approx(-10)


def test_a_small_chance_of_being_trapped_is_enough_for_the_error():
    env = mc.MDP.from_outcomes(
        {"A": {"go": [(1e-9, "B", 0), (1 - 1e-9, None, 1)]}, "B": {"go": [(1, "B", 0)]}}, "A"
    )
    with pytest.raises(mc.NeverEndsError, match="'B'"):
        mc.exact.values(env, mc.Policy.uniform(env))


def test_a_trap_that_cannot_be_reached_has_no_value_and_spoils_no_other():
    env = mc.envs.maze("GS#.")
    for v in (
        mc.exact.values(env, mc.Policy.from_rule(env, lambda cell: "left")),
        mc.exact.optimal(env).values,
    ):
        assert (v[0, 0], v[0, 1]) == (0, 24)
        assert np.isnan(v[0, 3])


def test_the_optimum_avoids_a_short_way_that_risks_a_trap():
    table = {
        "A": {"risk": [(0.5, None, 9), (0.5, "trap", 0)], "safe": [(1, "B", -1)]},
        "B": {"safe": [(1, None, -1)]},
        "trap": {"safe": [(1, "trap", -1)]},
    }
    assert mc.exact.optimal(mc.MDP.from_outcomes(table, "A")).start_value == pytest.approx(-2)


def test_with_free_steps_the_optimal_policy_still_arrives():
    maze = mc.envs.maze(step_reward=0)
    assert mc.episode_returns(mc.simulate(maze, mc.exact.optimal(maze).policy, 1)).tolist() == [24]


@pytest.mark.parametrize("env", [mc.envs.maze(step_reward=0.1), mc.envs.maze("G#S")])
def test_a_problem_with_no_best_policy_says_so(env):
    with pytest.raises(mc.NeverEndsError, match="no best policy"):
        mc.exact.optimal(env)


def test_a_long_corridor_has_its_analytic_values():
    env = mc.envs.random_walk(5_000)
    assert mc.exact.values(env, mc.Policy.uniform(env)).array == pytest.approx(np.arange(1, 5_001) / 5_001)


def test_a_large_well_mixed_chain_has_the_values_that_it_was_built_from():
    rng, size = np.random.default_rng(0), 20_000
    v, state, following = (
        rng.normal(size=size),
        np.repeat(np.arange(size), 4),
        rng.integers(size, size=4 * size),
    )
    reward = v[state] - 0.99 * v[following]
    start = np.full(size, 1 / size)
    env = mc.MDP.from_rows(
        range(size), ["go"], state, 0 * state, np.full(4 * size, 0.25), following, reward, start
    )
    assert np.allclose(mc.exact.values(env, mc.Policy.uniform(env), 0.99).array, v, rtol=0, atol=1e-9)


def test_a_well_mixed_chain_with_one_paying_state_is_solved_without_factorising(monkeypatch):
    monkeypatch.delattr("scipy.sparse.linalg.spsolve")
    size = 10_000
    origin, destination = (
        np.repeat(np.arange(size), 4),
        np.random.default_rng(0).integers(size, size=4 * size),
    )
    reward = (np.arange(size) == 7).astype(float)
    v = mc.exact.solve_bellman(origin, destination, np.full(4 * size, 0.95 / 4), reward)
    assert np.allclose(v, reward + 0.95 * v[destination].reshape(size, 4).mean(axis=1), rtol=0, atol=1e-11)


def test_an_unknown_state_has_no_exact_value():
    with pytest.raises(KeyError, match="'Z' is not one of"):
        mc.exact.optimal(mc.envs.random_walk()).values["Z"]


@pytest.mark.parametrize(("gamma", "epsilon"), [(0.9, 0), (0.99, 0.2), (1.0, 0)])
def test_the_optimum_of_a_large_slippery_grid_satisfies_the_optimality_equation(gamma, epsilon, monkeypatch):
    monkeypatch.setattr(mc.exact, "ROWS_PER_STAGE", 10_000)
    best = mc.exact.optimal(slippery_grid(72), gamma, epsilon=epsilon)
    q = best.action_values.array
    assert best.values.array == pytest.approx(
        (1 - epsilon) * q.max(axis=1) + epsilon * q.mean(axis=1), abs=1e-8
    )


def test_the_optimum_of_a_long_corridor_is_to_walk_to_its_paying_end():
    values = mc.exact.optimal(mc.envs.random_walk(1_000), 0.999).values.array
    assert values == pytest.approx(0.999 ** np.arange(999, -1, -1))
