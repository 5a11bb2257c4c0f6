import tracemalloc
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings

import mclib as mc
from mclib.control import epsilon_greedy, exploring_starts, off_policy, training
from mclib.control.agent import Agent
from mclib.core.step_player import StepPlayer
from tests.strategies import gammas, quick, random_mdp, seeds

every_algorithm = pytest.mark.parametrize("algorithm", [exploring_starts, epsilon_greedy, off_policy])
few = settings(quick, max_examples=15)


def watched(algorithm, env, episodes, rng=0, **options):
    batches = []
    learned = algorithm(env, episodes, rng, watch=batches.append, **options)
    return learned, batches


def with_propensities(episodes):
    columns = episodes.state, episodes.action, episodes.reward, episodes.columns["propensity"]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def paying_world(seed):
    """Every return is positive, so that the plain loops' starting 0 loses to any estimate, as no estimate does."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(4), (3, 2))
    table = {
        s: {a: list(zip(chances[s, a], [0, 1, 2, None], rng.uniform(1, 2, 4), strict=True)) for a in (0, 1)}
        for s in range(3)
    }
    return mc.MDP.from_outcomes(table, start=0)


def replay(batches):
    """A world for the plain loops that serves recorded episodes, and checks that the same policy asks for them."""
    recorded = iter(batches)

    def play(policy, start=None):
        steps = with_propensities(next(recorded))
        for state, action, _, propensity in steps[start is not None :]:
            assert policy[state][action] == pytest.approx(propensity)
        return [step[:3] for step in steps]

    return SimpleNamespace(shape=(3, 2), play=play, random_start=lambda: "as recorded")


@pytest.mark.parametrize(("seed", "gamma"), [(0, 0.99), (1, 0.9), (2, 0.5)])
class TestOneAtATimeIsThePlainLoop:
    def test_exploring_starts(self, oracle, seed, gamma):
        learned, batches = watched(exploring_starts, paying_world(seed), 150, seed, gamma=gamma, batch_size=1)
        expected = oracle("04-control", "exploring_starts")(replay(batches), 150, gamma)
        assert learned.q.array == pytest.approx(expected)

    def test_epsilon_greedy(self, oracle, seed, gamma):
        options = {"gamma": gamma, "batch_size": 1, "epsilon": 0.3}
        learned, batches = watched(epsilon_greedy, paying_world(seed), 150, seed, **options)
        expected = oracle("04-control", "epsilon_greedy_control")(replay(batches), 150, 0.3, gamma)
        assert learned.q.array == pytest.approx(expected)

    @pytest.mark.parametrize("world", [random_mdp, lambda _: mc.envs.maze("G..\n.#.\n..S")])
    def test_off_policy(self, oracle, world, seed, gamma):
        env = world(seed)
        learned, batches = watched(off_policy, env, 150, seed, gamma=gamma, batch_size=1)
        log = [with_propensities(batch) for batch in batches]
        expected = oracle("04-control", "off_policy_control")(log, env.shape, gamma)
        assert np.nan_to_num(learned.q.array) == pytest.approx(expected)


@few
@given(seeds, gammas)
def test_without_recency_batches_average_the_same_first_visits_as_prediction(seed, gamma):
    learned, batches = watched(epsilon_greedy, random_mdp(seed), 300, seed, gamma=gamma, recency=0)
    expected = mc.predict_q(batches, gamma)
    assert learned.q.array == pytest.approx(expected.array, nan_ok=True)
    assert (learned.weights.array == expected.counts.array).all()
    assert learned.steps == sum(len(batch.state) for batch in batches)
    assert learned.steps_used == expected.counts.array.sum()


def test_recency_weights_a_return_by_a_power_of_its_episode_number():
    door = mc.MDP.from_outcomes({"s": {"go": [(0.5, None, 0), (0.5, None, 1)]}}, start="s")
    learned, batches = watched(epsilon_greedy, door, 30, batch_size=1, recency=2)
    returns = [batch.reward[0] for batch in batches]
    assert learned.q["s", "go"] == pytest.approx(np.average(returns, weights=np.arange(1, 31) ** 2))


def test_by_default_a_batch_is_a_twentieth_of_the_episodes_so_far():
    sizes = np.array([len(batch) for batch in watched(epsilon_greedy, paying_world(0), 1_000)[1]])
    so_far = sizes.cumsum() - sizes
    assert sizes[:-1] == pytest.approx(np.maximum(so_far[:-1] / 20, 2), abs=1)


def test_a_batch_holds_the_off_policy_target_still():
    env = random_mdp(3)
    learned, batches = watched(off_policy, env, 600, batch_size=300, recency=0, snapshots=[300])
    before, second = learned.snapshots[0], mc.Episodes.concatenate(batches)[300:]
    total, weight = np.nan_to_num(before.q.array) * before.weights.array, before.weights.array.copy()
    for number in range(len(second)):
        G, W = 0.0, 1.0
        for s, a, reward, propensity in reversed(with_propensities(second[number : number + 1])):
            G += reward
            total[s, a] += W * G
            weight[s, a] += W
            W *= before.policy.probabilities[s, a] / propensity
    assert learned.weights.array == pytest.approx(weight)
    assert learned.q.array[env.allowed] == pytest.approx(total[env.allowed] / weight[env.allowed])


@pytest.mark.parametrize(
    ("algorithm", "aims_at"), [(exploring_starts, 0), (epsilon_greedy, 0.5), (off_policy, 0)]
)
def test_each_algorithm_estimates_the_values_of_the_policy_that_it_aims_at(algorithm, aims_at):
    second = {"good": [(0.5, None, 0), (0.5, None, 2)], "bad": [(1, None, -1)]}
    env = mc.MDP.from_outcomes({"A": {"on": [(1, "B", 0)]}, "B": second}, start="A")
    learned = algorithm(env, 40_000, 0, **({} if algorithm is exploring_starts else {"epsilon": 0.5}))
    # Returns have a standard deviation below 1.5, and their effective number is over a tenth of the episodes.
    exact = mc.exact.optimal(env, epsilon=aims_at).action_values["A", "on"]
    assert learned.q["A", "on"] == pytest.approx(exact, abs=4 * 1.5 / np.sqrt(4_000))


def test_exploring_starts_are_uniform_over_the_allowed_pairs():
    env = mc.envs.blackjack()
    played = mc.Episodes.concatenate(watched(exploring_starts, env, 82_000)[1])
    choices = env.allowed.sum(axis=1)[played.state[played.offsets[:-1]]]
    assert (played.columns["propensity"][played.offsets[:-1]] == 1 / choices).all()
    counts = np.bincount(played.pair[played.offsets[:-1]], minlength=env.allowed.size).reshape(env.shape)
    assert not counts[~env.allowed].any()
    assert abs(counts[env.allowed] - 200).max() < 5 * np.sqrt(200)


def test_exploring_starts_learns_blackjack():
    env = mc.envs.blackjack()
    lost = (
        mc.exact.optimal(env).values.array - mc.exact.values(env, exploring_starts(env, 5e6, 0).policy).array
    )
    assert lost[env.allowed.all(axis=1)].mean() < 0.001


@every_algorithm
@pytest.mark.parametrize("gamma", [1.0, 0.95])
def test_the_maze_is_solved(algorithm, gamma):
    maze = mc.envs.maze()
    for seed in range(2):
        options = {"epsilon": 0.3} if algorithm is off_policy else {}
        policy = algorithm(maze, 5_000, seed, gamma=gamma, **options).policy
        assert (mc.simulate(maze, policy, 20, rng=0).lengths == 18).all()


def test_off_policy_explores_less_only_where_episodes_are_long():
    choice = {"s": {"good": [(1, "s", 1)], "bad": [(1, "s", 0)]}}
    short, long = (mc.MDP.from_outcomes(choice, start="s", horizon=steps) for steps in (3, 100))
    assert off_policy(short, 2_000, 0).epsilon == pytest.approx(mc.control.easing_off(2_000), rel=0.05)
    assert off_policy(long, 2_000, 0, epsilon=0.3).epsilon == 0.3
    learned = off_policy(long, 5_000, 0)
    assert learned.epsilon == pytest.approx(1 / (100 / 2), rel=0.3)  # half of the random actions depart
    assert learned.weights[("s", 100), "good"] > 0


def test_an_agent_goes_on_from_where_it_stopped():
    env = random_mdp(2)
    agent = Agent(StepPlayer(env, np.random.default_rng(5)), must_end=True)
    in_parts = [epsilon_greedy(agent, 20, batch_size=1) for _ in range(3)][-1]
    assert in_parts.episodes == 60
    np.testing.assert_array_equal(in_parts.q.array, epsilon_greedy(env, 60, 5, batch_size=1).q.array)


@every_algorithm
def test_putermans_inventory_is_solved_with_its_clock_and_forbidden_orders(algorithm):
    def day(stock, order):
        held, cost = stock + order, (4 + 2 * order) * (order > 0)
        return [
            (p, max(held - d, 0), 8 * min(d, held) - cost - held) for d, p in enumerate([0.25, 0.5, 0.25])
        ]

    table = {stock: {order: day(stock, order) for order in range(4 - stock)} for stock in range(4)}
    shop = mc.MDP.from_outcomes(table, start=0, horizon=3)
    learned = algorithm(shop, 100_000, 0)
    assert mc.exact.start_value(shop, learned.policy) > 67 / 16 - 0.15
    assert np.isnan(learned.q.array[~shop.allowed]).all()


class TestLoops:
    @every_algorithm
    def test_without_discounting_every_policy_ends_and_no_episode_is_cut_off(self, algorithm):
        maze = mc.envs.maze()
        learned, batches = watched(algorithm, maze, 100, snapshots=range(10, 101, 10))
        assert all(batch.ended.all() for batch in batches) and learned.cut_off == 0
        for stage in learned.snapshots:
            assert np.isfinite(mc.exact.values(maze, stage.policy).array).all()

    @every_algorithm
    def test_a_loop_that_pays_without_limit_is_held_back_and_named(self, algorithm):
        learned = algorithm(mc.envs.loop(stay=1.0, step_reward=1.0), 300, 0)
        assert learned.held_back == ("s",)
        assert "right" in learned.policy["s"]

    @pytest.mark.parametrize("batch_size", [1, 5])
    def test_a_state_that_is_held_back_keeps_its_old_choice(self, batch_size):
        table = {"s": {"stay": [(1, "s", 1)], "good": [(1, None, 2)], "bad": [(1, None, 0)]}}
        world = mc.MDP.from_outcomes(table, start="s")
        stages = epsilon_greedy(world, 60, 0, batch_size=batch_size, snapshots=range(5, 61, 5)).snapshots
        assert stages[-1].held_back == ("s",)
        for before, after in pairwise(stages):
            if batch_size > 1 and after.held_back:
                assert after.policy["s"] == before.policy["s"]
            assert after.policy["s"] != {"stay": 1}

    def test_a_trap_is_found_at_the_far_end_of_a_long_corridor(self):
        table = {s: {"on": [(1, s - 1 if s else None, 0)]} for s in range(120)}
        table[119]["stay"] = [(1, 119, 1)]
        assert epsilon_greedy(mc.MDP.from_outcomes(table, start=119), 100, 0).held_back == (119,)

    def test_with_discounting_a_loop_is_worth_its_whole_sum(self):
        learned = exploring_starts(mc.envs.loop(stay=1.0, step_reward=1.0), 2_000, 0, gamma=0.9)
        assert learned.policy["s"] == {"left": 1.0} and learned.cut_off > 0 and not learned.held_back
        assert learned.q["s", "left"] == pytest.approx(10, abs=1e-4)

    @every_algorithm
    @pytest.mark.parametrize("batch_size", [None, 1])
    def test_a_time_limit_is_not_taken_for_an_ending(self, algorithm, batch_size):
        table = {s: {"on": [(1, s + 1 if s < 9 else None, 1)]} for s in range(10)}
        road = mc.MDP.from_outcomes(table, start=dict.fromkeys(range(10), 0.1))
        learned = algorithm(road, 1_500, 0, max_steps=4, batch_size=batch_size, recency=3)
        assert learned.cut_off > 700
        assert learned.q.array[:, 0] == pytest.approx(np.arange(10, 0, -1), abs=0.02)

    def test_discounting_does_not_cut_off_a_policy_that_ends(self):
        season = mc.MDP.from_outcomes({"s": {"go": [(1, "s", 1)]}}, start="s", horizon=100)
        assert epsilon_greedy(season, 10, 0, gamma=0.5).q[("s", 1), "go"] == 1

    def test_off_policy_says_when_it_cannot_learn_the_best_policy(self):
        with pytest.warns(UserWarning, match="Never ending the episode looks best from 's'"):
            off_policy(mc.envs.loop(stay=1.0, step_reward=1.0), 300, 0, gamma=0.9)

    @every_algorithm
    def test_a_task_with_no_end_is_refused(self, algorithm):
        with pytest.raises(mc.NeverEndsError, match="with_horizon"):
            algorithm(mc.MDP.from_outcomes({"s": {"go": [(1, "s", 1)]}}, start="s"), 10)

    @every_algorithm
    def test_a_sealed_room_that_no_episode_enters_does_no_harm(self, algorithm):
        maze = mc.envs.maze("G.S#.")
        assert mc.exact.start_value(maze, algorithm(maze, 300, 0).policy) == pytest.approx(23)

    def test_an_end_that_chance_cannot_find_is_refused(self, monkeypatch):
        monkeypatch.setattr("mclib.core.table_player.MOST_STEPS", 2_000)
        lock = {s: {"on": [(1, s + 1 if s < 59 else None, 0)], "back": [(1, 0, 0)]} for s in range(60)}
        with pytest.raises(mc.NeverEndsError, match="too hard to find"):
            epsilon_greedy(mc.MDP.from_outcomes(lock, start=0), 10, 0)


def test_a_very_long_tail_does_not_overflow_its_weight():
    choice = {"s": {"a": [(1, "s", 1)], "b": [(1, "s", 1)]}}
    season = mc.MDP.from_outcomes(choice, start="s", horizon=1_200)
    learned = off_policy(season, 1, 0, batch_size=1)
    assert np.nanmax(learned.q.array[0]) == 1_200


@every_algorithm
def test_snapshots_are_what_a_shorter_run_would_have_learned(algorithm):
    env = random_mdp(1)
    learned = algorithm(env, 500, 7, snapshots=np.array([500, 90, 90]))
    assert [stage.episodes for stage in learned.snapshots] == [90, 500]
    shorter = algorithm(env, 90, 7)
    np.testing.assert_array_equal(learned.snapshots[0].q.array, shorter.q.array)
    np.testing.assert_array_equal(learned.snapshots[0].weights.array, shorter.weights.array)


def test_epsilon_is_asked_for_by_episode_number_and_used():
    asked = []
    options = {"batch_size": 10, "epsilon": lambda k: asked.append(k) or 1 / k}
    learned, batches = watched(epsilon_greedy, paying_world(0), 25, **options)
    assert asked == [1, 11, 21] and learned.epsilon == 1 / 21
    assert batches[-1].columns["propensity"].max() == pytest.approx(1 - 1 / 42)


def test_memory_does_not_grow_with_the_batch():
    env = mc.envs.blackjack()
    tracemalloc.start()
    epsilon_greedy(env, 1_000_000, 0, batch_size=1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6


def test_long_episodes_are_played_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(training, "MOST_STEPS_HELD", 20_000)
    season = mc.MDP.from_outcomes({"s": {"go": [(1, "s", 1)]}}, start="s", horizon=200)
    assert max(map(len, watched(epsilon_greedy, season, 500, batch_size=500)[1])) == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": 0}, "number of episodes"),
        ({"gamma": 1.1}, "gamma"),
        ({"epsilon": -0.1}, "Epsilon"),
        ({"epsilon": lambda k: float("nan")}, "Epsilon"),
        ({"batch_size": 2.5}, "batch_size"),
        ({"recency": -1}, "recency"),
        ({"recency": 21}, "recency"),
        ({"snapshots": 5}, r"such as \[100"),
        ({"snapshots": [11]}, "in a run of 10"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mc.InputError, match=message):
        epsilon_greedy(mc.envs.blackjack(), **{"episodes": 10, **options})
