"""The default is right or says that it cannot tell, and is not timid."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import mclib as mc
from benchmarks import calibration, worlds
from benchmarks.calibration import shop
from mclib import offline

ALWAYS_A = mc.Policy.from_table({"s": "a"})


def evaluated(world, episodes, seed=0, **options):
    return mc.evaluate(
        world.draw(episodes, np.random.default_rng(seed)),
        world.target,
        world.gamma,
        **world.options,
        **options,
    )


def failed(result):
    return {check.name for check in result.checks if not check.passed}


def assert_right(result, truth):
    low, high = result.interval_at(0.9999, assume_markov=True)
    assert low <= truth <= high


STUDIES = {
    "far, 30 days": (lambda: shop(30, "far"), 200, True),
    "near, 7 days": (lambda: shop(7, "near"), 200, True),
    "days left": (lambda: shop(14, "far", days_left=True), 200, True),
    "random endings": (lambda: worlds.random_process(21, ending=0.2, offset=-2), 200, True),
    "few seasons": (lambda: shop(7, "far"), 50, False),
    "hidden level": (lambda: worlds.mixture(shop(7, "far", 1.0), shop(7, "far", 8.0)), 50, False),
    "weekday": (lambda: shop(14, "far", worlds.weekly_demand(calibration.WEEK)), 50, False),
    "rare clicks": (lambda: worlds.clicks(21, rate=0.004, items=20, skew=0, greedy=True), 1500, False),
    "rare losses": (
        lambda: worlds.clicks(21, rate=0.004, items=9, skew=1, greedy=False, reward=-9),
        1500,
        False,
    ),
}


@pytest.mark.parametrize(("make", "episodes", "owed"), STUDIES.values(), ids=STUDIES)
def test_intervals_are_calibrated(make, episodes, owed):
    logs = 80
    default, record = calibration.study(make(), episodes, logs, seed=1)
    assert max(default.missed, record.missed) * logs <= binom.ppf(0.999, logs, 0.05)
    if owed:
        assert record.answered >= 0.8
        assert record.width <= 1.5


def test_the_error_is_at_most_a_fifth_of_weighted_importance_samplings():
    world = calibration.calamari()
    assert calibration.study(world, 200, 30, 2)[0].error <= calibration.weighted_error(world, 200, 30, 2) / 5


@pytest.mark.parametrize(("target", "days", "collapses"), [("near", 7, False), ("far", 30, True)])
def test_the_weighted_interval_collapses_where_the_models_holds(target, days, collapses):
    world, rng, logs = shop(days, target), np.random.default_rng(0), 40
    found = [
        (mc.importance.weighted(log, world.target, check=False), offline.model_based(log, world.target))
        for log in (world.draw(200, rng) for _ in range(logs))
    ]
    weighted, model = np.sum(
        [[abs(each.value - world.truth) > 1.96 * each.standard_error for each in pair] for pair in found],
        axis=0,
    )
    by_chance = binom.ppf(0.999, logs, 0.07)
    assert model <= by_chance
    assert (weighted > by_chance) == collapses
    assert (np.median([each.ess for each, _ in found]) < 2) == collapses


def test_a_hidden_level_puts_the_model_far_out_and_is_always_caught():
    world = worlds.mixture(shop(30, "far", 1.0), shop(30, "far", 8.0))
    for seed in range(5):
        result = evaluated(world, 200, seed)
        model = result.estimates["model_based"]
        assert abs(model.value - world.truth) > 4 * model.standard_error
        assert "Markov state" in failed(result)


def test_a_hidden_level_is_found_even_when_the_stock_nearly_gives_it_away():
    def at(mean):
        env = mc.envs.inventory(mc.envs.poisson_demand(mean), orders=(0, 5, 10), shortage_penalty=6, days=7)
        return worlds.seasons(env, mc.Policy.uniform(env), env.order_up_to(15))

    world = worlds.mixture(at(1), at(8))
    assert sum("Markov state" in failed(evaluated(world, 50, seed)) for seed in range(20)) >= 16


def test_a_delayed_effect_is_found():
    result = evaluated(worlds.late_orders(14), 100)
    assert result.verdict == "insufficient_evidence"
    assert "Markov state" in failed(result)
    assert result.model is None
    assert "Add what is missing to the state" in " ".join(result.reasons)


def test_an_echo_a_week_later_is_found_and_dated():
    noise = np.random.default_rng(0).normal(size=(40, 67))
    steps = [[("s", "a", reward) for reward in row] for row in noise[:, 7:] + 0.3 * noise[:, :-7]]
    result = mc.evaluate(mc.Episodes.from_steps(steps).with_columns(propensity=1), ALWAYS_A)
    assert "what happened 7 steps earlier" in str(result.checks)


def test_a_wrong_model_disagrees_with_sound_weights():
    assert "Agreement" in failed(evaluated(worlds.late_orders(4), 30_000))


def test_importance_sampling_answers_where_the_state_is_not_markov():
    world = worlds.mixture(shop(7, "near", 1.0), shop(7, "near", 8.0))
    result = evaluated(world, 1000)
    assert result.method == "weighted_per_decision"
    assert_right(result, world.truth)


def test_a_weekly_cycle_is_modelled_when_there_is_data_for_it():
    world = shop(28, "far", worlds.weekly_demand(calibration.WEEK))
    result = evaluated(world, 1000)
    assert "cycle of 7" in result.why
    assert_right(result, world.truth)


def test_a_sale_on_the_last_day_is_not_spread_over_the_season():
    env = mc.envs.inventory(mc.envs.poisson_demand(2), capacity=8, orders=(0, 4), days=10)
    env = worlds.with_bonus(env, "waste", 5)
    world = worlds.seasons(env, env.order_up_to(2, 0.6), env.order_up_to(8))
    result = evaluated(world, 2000)
    assert "the state and the step" in result.why
    assert_right(result, world.truth)


@pytest.mark.parametrize(("size", "episodes"), [(0.03, 2000), (0.5, 200)])
def test_days_that_the_state_tells_apart_are_not_pooled_unasked(size, episodes):
    world = worlds.turning(10, size, labelled=True)
    result = evaluated(world, episodes)
    assert "apart from" not in result.why
    assert_right(result, world.truth)


def test_a_change_that_leaves_the_logged_mean_alone_is_found():
    assert "the state and the step" in evaluated(worlds.turning(10, 0.3, labelled=False), 300).why


@pytest.mark.parametrize("rename", [tuple, str, lambda state: ("town", str(state[::-1]))])
def test_a_named_clock_pools_the_days(rename):
    world = shop(14, "far", days_left=True)
    expected = evaluated(shop(14, "far"), 200).value
    assert evaluated(worlds.seen_as(world, rename), 200).value == pytest.approx(expected)


def test_without_a_named_clock_the_refusal_points_to_one():
    world = replace(shop(30, "far", days_left=True), options={})
    assert "--clock" in evaluated(world, 100).reasons[0]


def test_a_clock_must_count_steps_and_be_part_of_the_state():
    world = shop(7, "far")
    log = world.draw(20, np.random.default_rng(0))
    with pytest.raises(mc.InputError, match="one part of the state"):
        mc.evaluate(log.with_columns(day=log.time), world.target, clock="day")
    with pytest.raises(mc.InputError, match="one value for each step"):
        mc.evaluate(log, world.target, clock="demand")


def test_a_policy_that_watches_the_clock_keeps_doing_so_when_days_are_pooled():
    env = mc.envs.calamari_shop(orders=(0, 5, 10))
    target = env.follow(lambda stock, left: 14 - stock if left > 12 else 0)
    world = worlds.with_clock(worlds.logged(env, mc.envs.historical_policy(env), target))
    result = evaluated(world, 300)
    assert "apart from its count of steps" in result.why
    assert_right(result, world.truth)


def test_propensities_that_vary_undo_confounding():
    world = worlds.confounded(30)
    answers = [
        result for seed in range(10) if (result := evaluated(world, 100, seed)).method == "model_based"
    ]
    assert len(answers) >= 8
    for result in answers:
        assert_right(result, world.truth)


def bandit(actions, rewards, propensity):
    steps = [[("s", action, reward)] for action, reward in zip(actions, rewards, strict=True)]
    return mc.Episodes.from_steps(steps).with_columns(propensity=propensity)


@pytest.mark.parametrize(("share", "propensity"), [(0.5, 0.5), (0.01, 0.5), (0.5, 0.45), (0.01, 0.49)])
def test_missing_coverage_gives_no_estimate_and_names_the_pair(share, propensity):
    log = bandit("ab" * 2000, np.arange(4000) % 7, propensity)
    result = mc.evaluate(log, mc.Policy.from_table({"s": {"a": 1 - share, "c": share}}))
    assert (result.value, result.interval, result.estimators["model_based"]) == (None, None, None)
    assert "('s', 'c')" in result.reasons[0]


def test_a_gap_that_the_target_cannot_reach_does_no_harm():
    noise = np.random.default_rng(0).normal(size=200)
    steps = [
        [("s", "in", x), ("t", "on", 0)] if k % 2 else [("s", "out", 1 + x)] for k, x in enumerate(noise)
    ]
    log = mc.Episodes.from_steps(steps)
    log = log.with_columns(propensity=np.where(log.state == 0, 0.5, 1))
    assert_right(mc.evaluate(log, mc.Policy.from_table({"s": "out", "t": "never tried"})), 1)


@pytest.mark.parametrize("propensity", [1, 0.2])
def test_propensities_that_cannot_be_true_are_refused(propensity):
    result = mc.evaluate(bandit("ab" * 200, np.arange(400) % 7, propensity), ALWAYS_A)
    assert result.value is None
    assert "Propensities" in failed(result)


def test_a_long_log_shows_a_small_error_in_its_propensities():
    assert "Propensities" in failed(mc.evaluate(bandit("ab" * 2500, np.arange(5000) % 7, 0.43), ALWAYS_A))


@pytest.mark.parametrize(
    ("check", "fewest"), [("Enough to go on", 10), ("Data for a model", 15), ("Weights", 25)]
)
def test_each_check_has_its_fewest_episodes(check, fewest):
    log = bandit("a" * fewest, np.arange(fewest) % 7, 1)
    assert check not in failed(mc.evaluate(log, ALWAYS_A))
    assert check in failed(mc.evaluate(log[1:], ALWAYS_A))


@pytest.mark.parametrize(
    ("share", "episodes", "refused"), [(0.05, 20, False), (0.15, 20, True), (0.05, 10_000, True)]
)
def test_unlogged_pairs_must_be_rare_and_not_the_main_doubt(share, episodes, refused):
    log = bandit("a" * episodes, np.arange(episodes) % 2, 0.9999)
    result = mc.evaluate(log, mc.Policy.from_table({"s": {"a": 1 - share, "c": share}}))
    assert ("Data for a model" in failed(result)) == refused


def test_weights_that_do_not_average_one_are_not_trusted():
    """Each action is taken half the time, but the log holds 100 episodes of "aa" where 250 are due."""
    kinds = ["aa", "bb"] * 100 + ["ab", "ba"] * 400
    log = mc.Episodes.from_steps([[("s", action, k % 3) for action in kind] for k, kind in enumerate(kinds)])
    result = mc.evaluate(log.with_columns(propensity=0.5), ALWAYS_A)
    assert result.ess == pytest.approx(100)
    assert "The weights do not average 1" in str(result.checks)


def test_weights_that_only_look_healthy_are_not_trusted():
    """The log never takes the rare action twice running, though the target would in one episode in 25."""
    steps = [[("s", "rare" if k % 50 == t else "usual", k % 3) for t in range(2)] for k in range(2000)]
    log = mc.Episodes.from_steps(steps)
    log = log.with_columns(propensity=np.where(log.action == log.actions.index("rare"), 0.02, 0.98))
    result = mc.evaluate(log[:150], mc.Policy.from_table({"s": {"usual": 0.8, "rare": 0.2}}))
    assert result.ess > 25
    assert "Weights" in failed(result)


def test_discounting_lets_weights_answer_for_long_episodes():
    world = worlds.random_process(3, states=3, horizon=300, distance=0.3, gamma=0.6)
    assert "Weights" not in failed(evaluated(world, 300))
    assert "Weights" in failed(evaluated(replace(world, gamma=1.0), 300))


def test_a_run_of_successes_is_not_certainty():
    result = mc.evaluate(bandit("ab" * 100, [1, 0] * 100, 0.5), ALWAYS_A)
    assert result.interval[0] < 0.985


def test_rewards_that_are_all_zero_say_nothing_unless_they_are_known_to_be_indicators():
    log, policy = bandit("a" * 100, [0] * 100, 1), ALWAYS_A
    assert failed(mc.evaluate(log, policy)) == {"Enough to go on"}
    assert mc.evaluate(log, policy, reward=log.reward > 0).interval == pytest.approx((0, 0.037), abs=0.004)


def test_a_paired_difference_is_right_and_sharper_than_two_estimates():
    env = mc.envs.calamari_shop(orders=(0, 5, 10))
    log = env.log(mc.envs.historical_policy(env), 300, rng=0, state="stock")
    rules, lost = (env.reorder(5, 20), env.reorder(4, 20)), env.with_reward("lost")
    new, old = map(env.restate, rules)
    result = mc.evaluate(log, new, baseline=old, reward="lost", assume_markov=True)
    assert_right(result, mc.exact.start_value(lost, rules[0]) - mc.exact.start_value(lost, rules[1]))
    alone = [mc.evaluate(log, each, reward="lost", assume_markov=True).standard_error for each in (new, old)]
    assert result.standard_error < 0.8 * np.hypot(*alone)
    assert mc.evaluate(log, new, baseline=new).interval == (0, 0)


def test_a_file_gives_what_the_episodes_in_memory_give(tmp_path):
    world = shop(7, "near", days_left=True)
    log = world.draw(200, np.random.default_rng(0))
    offline.write_log(log, tmp_path / "log.csv")
    offline.write_policy(world.target, tmp_path / "policy.csv")
    expected = mc.evaluate(log, world.target)
    for each in (log, mc.read_log(tmp_path / "log.csv")):
        for policy in (world.target, mc.read_policy(tmp_path / "policy.csv")):
            found = mc.evaluate(each, policy)
            assert found.interval == pytest.approx(expected.interval)
            assert found.estimators == pytest.approx(expected.estimators)


def test_the_real_click_logs_give_the_published_figures():
    for name, items, ordinary, weighted, ess in [("all", 80, 2360, 2334, 340), ("women", 46, 7438, 2373, 2)]:
        uniform = mc.Policy.from_table({place: dict.fromkeys(range(items), 1 / items) for place in (1, 2, 3)})
        result = mc.evaluate(offline.open_bandit(f"bts_{name}"), uniform)
        figures = 1e6 * result.estimators["ordinary"], 1e6 * result.estimators["weighted"], result.ess
        assert figures == pytest.approx((ordinary, weighted, ess), abs=0.6)
        observed = offline.open_bandit(f"random_{name}").reward.mean()
        assert result.interval[0] < observed < result.interval[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gamma": 1.1}, "between 0 and 1"),
        ({"level": 95}, "such as 0.95"),
        ({"reward": "profit"}, "no column 'profit'"),
        ({"reward": [1.0]}, "each of the 2 steps"),
        ({"policy": mc.Policy.from_table({"t": "a"})}, "does not mention these logged states: 's'"),
        ({"log": mc.Episodes.from_steps([[("s", "a", 1)]])}, "no propensities.*--assume-no-confounding"),
        ({"log": bandit("ab", [1, 2], [0.5, -0.69])}, "episode 1 has the propensity -0.69"),
        ({"cluster": "shop"}, "no column 'shop'"),
        ({"reward_bounds": (0, 1)}, "run from 1 to 2, outside the bounds"),
        ({"reward_bounds": (3, 0)}, "the lower first"),
        ({"reward_bounds": 3}, "two finite numbers"),
        ({"continuing": True, "gamma": 0.9}, "not discounted"),
        ({"log": bandit("ab", [1, 2], 0.5).with_columns(date="soon")[[0, 1] * 30]}, "a date such as"),
        ({"log": bandit("aA", [1, 2], 0.5)}, "has the action 'A' and the policy has 'a'"),
        ({"log": "log.csv"}, "read_log"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(mc.InputError, match=message):
        mc.evaluate(**{"log": bandit("ab", [1, 2], 0.5), "policy": ALWAYS_A, **change})


STEP = st.tuples(st.integers(0, 2), st.sampled_from("ab"), st.sampled_from([0, 0, 1, -3.5, 1e6]))


@pytest.mark.filterwarnings("error")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    steps=st.lists(st.lists(STEP, min_size=1, max_size=5), min_size=1, max_size=5),
    copies=st.sampled_from([1, 40]),
    shares=st.lists(st.sampled_from([0, 0.5, 1]), min_size=3, max_size=3),
    propensity=st.sampled_from([1e-200, 0.5, 0.5, 1]),
    gamma=st.sampled_from([0, 0.9, 1]),
)
def test_any_log_gives_strict_json_and_a_coherent_verdict(steps, copies, shares, propensity, gamma):
    log = mc.Episodes.from_steps(steps * copies).with_columns(propensity=propensity)
    policy = mc.Policy.from_table({s: {"a": share, "b": 1 - share} for s, share in enumerate(shares)})
    result = mc.evaluate(log, policy, gamma)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    if found["verdict"] == "estimate":
        assert found["interval"][0] <= found["value"] <= found["interval"][1]
    else:
        assert found["reasons"] and found["value"] is None and found["interval"] is None
    assert "nan" not in str(result).split()
