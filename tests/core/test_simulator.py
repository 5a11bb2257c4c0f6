"""Worlds with no table, held against the same world written as an MDP."""

import numpy as np
import pytest

import mclib as mc
from mclib.control import epsilon_greedy, exploring_starts, off_policy

END = 5


def step(place, move, rng):
    place += move if rng.random() < 0.8 else -move
    return place, 10.0 * (place == END) - 1, place in (0, END)


def step_many(place, move, rng):
    place = place + np.where(rng.random(len(place)) < 0.8, move, -move)
    return place, 10.0 * (place == END) - 1, (place == 0) | (place == END)


def outcomes(place, move):
    return [(p, to, 10.0 * (to == END) - 1) for p, to in [(0.8, place + move), (0.2, place - move)]]


TABLE = mc.MDP.from_outcomes(
    {s: {m: outcomes(s, m) for m in (-1, 1)} if 0 < s < END else {} for s in range(END + 1)}, start=2
)
STEPPED = mc.Simulator(lambda rng: 2, step, [-1, 1], start_anywhere=lambda rng: rng.integers(1, END))
ARRAYS = mc.ArraySimulator(
    lambda n, rng: np.full(n, 2), step_many, [-1, 1], start_anywhere=lambda n, rng: rng.integers(1, END, n)
)
simulators = pytest.mark.parametrize("world", [STEPPED, ARRAYS])


def leaning(place):
    return {-1: 0.3, 1: 0.7}


@pytest.mark.parametrize("world", [STEPPED, ARRAYS, TABLE])
@pytest.mark.parametrize("policy", [leaning, mc.Policy.from_rule(TABLE, leaning)])
def test_prediction_finds_the_exact_values(world, policy):
    estimate = mc.predict_q(mc.simulate(world, policy, 1_500, rng=0))
    exact = mc.exact.action_values(TABLE, leaning)
    for key in [(s, m) for s in range(1, END) for m in (-1, 1)]:
        assert abs(estimate[key] - exact[key]) < 4.5 * estimate.standard_error[key]


@simulators
@pytest.mark.parametrize("policy", [leaning, mc.Policy.from_rule(TABLE, leaning)])
def test_recorded_propensities_value_another_policy(world, policy):
    episodes = mc.simulate(world, policy, 1_000, rng=1)
    assert episodes.columns["propensity"].tolist() == [leaning(s)[a] for e in episodes for s, a, _ in e]
    target = mc.Policy.from_rule(TABLE, lambda place: 1)
    result = mc.evaluate(episodes, target)
    assert abs(result.value - mc.exact.start_value(TABLE, target)) < 4.5 * result.standard_error


@simulators
@pytest.mark.parametrize("algorithm", [exploring_starts, epsilon_greedy, off_policy])
@pytest.mark.parametrize("batch_size", [None, 1])
def test_control_finds_the_best_policy(world, algorithm, batch_size):
    learned = algorithm(world, 1_000, 0, batch_size=batch_size)
    assert mc.exact.start_value(TABLE, learned.policy) == pytest.approx(mc.exact.optimal(TABLE).start_value)
    assert learned.policy["never met"] == {-1: 0.5, 1: 0.5} and np.isnan(learned.q["never met", 1])


@pytest.mark.parametrize("world", [STEPPED, ARRAYS, TABLE])
@pytest.mark.parametrize("batch_size", [None, 1])
def test_a_budget_of_steps_is_spent_exactly(world, batch_size):
    assert epsilon_greedy(world, rng=0, steps=2_345, batch_size=batch_size).steps == 2_345


@simulators
def test_a_seed_repeats_a_run(world):
    first, again, other = (epsilon_greedy(world, 50, seed).q.array.tolist() for seed in (1, 1, 2))
    assert str(first) == str(again) != str(other)


@simulators
def test_only_allowed_actions_are_played(world):
    functions = (world.reset, step) if world is STEPPED else (world.reset_many, step_many)
    limited = type(world)(*functions, [-1, 1], allowed=lambda place: [1] if place == 3 else [-1, 1])
    played = []
    learned = epsilon_greedy(limited, 200, 0, watch=played.append)
    assert {a for batch in played for episode in batch for s, a, _ in episode if s == 3} == {1}
    assert learned.policy[3] == {1: 1}
    with pytest.raises(mc.InputError, match="In state 3 the policy takes -1"):
        mc.simulate(limited, lambda place: -1, 100, rng=0)


@simulators
def test_a_policy_that_is_silent_in_a_state_is_refused(world):
    with pytest.raises(mc.InputError, match="no choice in"):
        mc.simulate(world, mc.Policy.from_table({2: 1}), 10, rng=0)


def test_rows_of_numbers_keep_their_identity_even_when_they_share_a_slot(monkeypatch):
    monkeypatch.setattr("mclib.core.array_player.SLOT_BITS", 3)
    world = mc.ArraySimulator(
        lambda n, rng: rng.integers(-9, 9, (n, 2)), lambda s, a, rng: (s, s @ [100, 1], True), ["go"]
    )
    q = epsilon_greedy(world, 8_000, 0).q
    assert len(q.states) == 18**2
    assert all(q[(a, b), "go"] == pytest.approx(100 * a + b) for a, b in q.states)


@pytest.mark.parametrize("run", [lambda w: mc.simulate(w, lambda s: "go", 3), lambda w: off_policy(w, 3)])
@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((0, 1.0), r"\(next state, reward, done\), not \(0, 1.0\)"),
        ((0, 1.0, True, False, {}), "next state, reward, done"),
        (None, "not None"),
        ((0, float("nan"), True), "'go' in state 0 gave the reward nan"),
        ((0, None, True), "gave the reward None"),
        ((1.0, "s", True), "gave the reward 's'"),
        ((0, False, 2.5), "done is 2.5"),
        (([0], 1.0, False), r"\[0\] cannot be the key"),
        ((0, 1.0, False), "still going after 100 steps"),
    ],
)
def test_a_bad_simulator_is_told_the_cause(run, result, message, monkeypatch):
    monkeypatch.setattr("mclib.core.step_player.MOST_STEPS", 100)
    with pytest.raises(mc.InputError, match=message):
        run(mc.Simulator(lambda rng: 0, lambda state, action, rng: result, ["go"]))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda s, a, rng: (s / 2, 0, False), "whole numbers"),
        (lambda s, a, rng: (s, [1, 2, 3], True), "shape"),
        (lambda s, a, rng: (s, s * np.nan, True), "the reward nan"),
        (lambda s, a, rng: (s, 0), "next state, reward, done"),
    ],
)
def test_a_bad_array_simulator_is_told_the_cause(step, message):
    with pytest.raises(mc.InputError, match=message):
        epsilon_greedy(mc.ArraySimulator(lambda n, rng: np.ones(n, int), step, ["go"]), 2)


def test_a_fault_inside_the_step_function_is_shown_as_it_is():
    with pytest.raises(TypeError, match="unsupported operand"):
        mc.simulate(mc.Simulator(lambda rng: None, step, [1]), lambda state: 1, 1)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mc.Simulator(lambda: 0, step, [1]), r"reset\(rng\)"),
        (lambda: mc.Simulator(lambda rng: 0, step, 2), "lists every action"),
        (lambda: epsilon_greedy(step, 10), r"mc\.Simulator"),
        (lambda: epsilon_greedy(mc.simulate(STEPPED, leaning, 1), 10), "already played"),
        (lambda: epsilon_greedy(STEPPED), "how long"),
        (lambda: exploring_starts(mc.Simulator(lambda rng: 2, step, [1]), 10), "start_anywhere"),
        (lambda: mc.exact.optimal(STEPPED), "need an MDP"),
        (lambda: mc.Policy.uniform(STEPPED), "give a function"),
        (lambda: mc.Simulator(STEPPED.reset, step, [1], start_anywhere=True), r"start_anywhere\(rng\)"),
        (
            lambda: mc.Simulator(STEPPED.reset, step, [0, 1], allowed=lambda s: [True, False]).actions_at(2),
            "mask",
        ),
        (lambda: mc.exact.values(TABLE, epsilon_greedy(TABLE, 5, 0)), r"its \.policy"),
        (lambda: mc.Policy.from_rule(TABLE, lambda place: [0.5, 0.5]), "action: probability"),
        (lambda: mc.predict(TABLE), "with simulate"),
        (lambda: mc.step_returns([1, 2, 3]), "from_steps"),
        (lambda: epsilon_greedy(TABLE, 5, epsilon="0.1"), "Epsilon"),
        (
            lambda: mc.gradient.reinforce(mc.Simulator(STEPPED.reset, lambda *_: (0, np.nan, True), [1]), 1),
            "nan",
        ),
    ],
)
def test_first_attempts_are_told_what_to_do(attempt, message):
    with pytest.raises(mc.InputError, match=message):
        attempt()


def test_a_run_in_which_nothing_ends_says_so():
    with pytest.warns(UserWarning, match="No episode ended"):
        epsilon_greedy(STEPPED, 5, 0, max_steps=1)


def test_a_run_in_which_no_state_comes_twice_says_so():
    drifting = mc.Simulator(lambda rng: rng.random(), lambda x, a, rng: (x + rng.random(), 1, x > 3), [0])
    with pytest.warns(UserWarning, match="Round the states"):
        epsilon_greedy(drifting, 300, 0)


def test_an_array_simulator_gets_actions_of_mixed_kinds_as_they_are():
    world = mc.ArraySimulator(
        lambda n, rng: np.zeros(n, int), lambda s, a, rng: (s, a == 5, True), [5, "pass"]
    )
    assert dict(epsilon_greedy(world, 50, 0).q) == {(0, 5): 1, (0, "pass"): 0}


def test_a_dictionary_of_action_values_gives_a_greedy_policy():
    greedy = mc.Policy.greedy(TABLE, {(2, -1): -3.0, (2, 1): -1.0, (3, -1): -5.0})
    assert [greedy[s] for s in (1, 2, 3)] == [{-1: 0.5, 1: 0.5}, {1: 1}, {-1: 1}]
