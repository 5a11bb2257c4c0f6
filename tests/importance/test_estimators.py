from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mclib as mc
from mclib import importance
from mclib.core.episodes import STEPS_PER_BLOCK

METHODS = ("ordinary", "weighted", "per_decision")
QUARTER = mc.Policy.from_table({"s": {"left": 0.25, "right": 0.75}})
COIN = mc.Policy.from_table({"s": {"left": 0.5, "right": 0.5}})
LEFT = mc.Policy.from_table({"s": "left"})


def single_steps(*steps):
    return mc.Episodes.from_steps([[("s", action, reward)] for action, reward in steps])


def by_fractions(episodes, target, behaviour, gamma, visits, method, by_action):
    """The definitions, in exact arithmetic: {key: [(total, count) for each episode that visits it]}."""
    sums = {}
    for episode in episodes:
        ratios = [Fraction(target[s].get(a, 0)) / Fraction(behaviour[s][a]) for s, a, _ in episode]
        keys = [(s, a) if by_action else s for s, a, _ in episode]
        own = {}
        for t, key in enumerate(keys):
            if visits == "first" and key in own:
                continue
            weight, discount, plain, stepwise = Fraction(1), Fraction(1), 0, 0
            for k in range(t, len(episode)):
                weight *= 1 if by_action and k == t else ratios[k]
                plain += discount * Fraction(episode[k][2])
                stepwise += discount * weight * Fraction(episode[k][2])
                discount *= Fraction(gamma)
            total, count = own.get(key, (0, 0))
            total += stepwise if method == "per_decision" else weight * plain
            own[key] = total, count + (weight if method == "weighted" else 1)
        for key, entry in own.items():
            sums.setdefault(key, []).append(entry)
    return sums


def mean_and_error(entries):
    entries = [entry for entry in entries if entry[1]]
    n, count = len(entries), sum(count for _, count in entries)
    if not n:
        return np.nan, np.nan
    mean = sum(total for total, _ in entries) / count
    squares = sum((total - mean * own) ** 2 for total, own in entries) / count**2
    return float(mean), float(squares * n / (n - 1)) ** 0.5 if n > 1 else np.nan


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-7, nan_ok=True)


@pytest.mark.parametrize(("second", "expected"), [(2, 3), (4, 4.5), (0, 1.5)])
def test_weights_that_average_one_make_the_estimators_agree(second, expected):
    episodes = single_steps(("left", 6), ("right", second))
    assert importance.ordinary(episodes, QUARTER, COIN).value == pytest.approx(expected)
    assert importance.weighted(episodes, QUARTER, COIN).value == pytest.approx(expected)
    assert importance.weighted(episodes, QUARTER, COIN).ess == pytest.approx(1.6)


def test_the_four_samples_of_two_episodes():
    samples = [single_steps(*steps) for steps in product([("left", 2), ("right", 6)], repeat=2)]
    ordinary = [importance.ordinary(sample, QUARTER, COIN) for sample in samples]
    assert [estimate.value for estimate in ordinary] == pytest.approx([1, 5, 5, 9])
    assert [estimate.mean_weight for estimate in ordinary] == pytest.approx([0.5, 1, 1, 1.5])
    assert [float(importance.weighted(s, QUARTER, COIN)) for s in samples] == pytest.approx([2, 5, 5, 6])


def test_the_ratio_for_q_leaves_out_the_first_action():
    episodes, target = single_steps(("left", 1)), mc.Policy.from_table({"s": {"left": 0.2, "right": 0.8}})
    assert importance.predict_q(episodes, target, COIN, method="ordinary")["s", "left"] == pytest.approx(1)
    assert importance.predict(episodes, target, COIN, method="ordinary")["s"] == pytest.approx(0.4)


@pytest.mark.parametrize("gamma", [1.0, 0.5, 0.0])
def test_unbiased_over_every_trajectory(gamma):
    table = {
        "A": {"x": [(0.3, "A", 1), (0.7, "B", -2)], "y": [(0.6, "B", 3), (0.4, None, 5)]},
        "B": {"x": [(0.5, "A", 0), (0.5, None, 7)], "y": [(1.0, "B", -1)]},
    }
    env = mc.MDP.from_outcomes(table, "A", horizon=3)
    target = mc.Policy.from_rule(env, lambda state: {"x": 0.9, "y": 0.1} if state[0] == "A" else "y")
    behaviour = mc.Policy.from_rule(env, lambda state: {"x": 0.35, "y": 0.65})

    def trajectories(state):
        if state is None:
            yield 1.0, []
            return
        for action, chosen in behaviour[state].items():
            for chance, following, reward in env.outcomes(state, action):
                for rest, steps in trajectories(following):
                    yield chosen * chance * rest, [(state, action, reward), *steps]

    start = ("A", 3)
    every = [(chance, mc.Episodes.from_steps([steps])) for chance, steps in trajectories(start)]
    value, q = mc.exact.start_value(env, target, gamma), mc.exact.action_values(env, target, gamma)

    def expectation(estimator, **options):
        return [(chance, estimator(one, target, behaviour, gamma=gamma, **options)) for chance, one in every]

    for method in ("ordinary", "per_decision"):
        assert sum(p * e.value for p, e in expectation(getattr(importance, method))) == pytest.approx(value)
        assert sum(p * e[start] for p, e in expectation(importance.predict, method=method)) == close(value)
        estimates = expectation(importance.predict_q, method=method)
        assert np.nansum([p / 0.65 * e[start, "y"] for p, e in estimates]) == pytest.approx(q[start, "y"])
    assert sum(p * e.mean_weight for p, e in expectation(importance.ordinary)) == pytest.approx(1)
    assert np.nansum([p * e.value for p, e in expectation(importance.weighted)]) != pytest.approx(value)


STEPS = st.tuples(st.sampled_from("ABC"), st.sampled_from("xy"), st.integers(-3, 3))


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    st.lists(st.lists(STEPS, min_size=1, max_size=6), min_size=1, max_size=5), st.sampled_from([0, 0.5, 1])
)
def test_every_estimator_follows_its_definition(lists, gamma):
    target = mc.Policy.from_table({"C": {"y": 0.5, "x": 0.5}, "A": {"x": 0.75, "y": 0.25}, "B": "y"})
    behaviour = mc.Policy.from_table({s: {"x": 0.375, "y": 0.625} for s in "ABC"})
    episodes = mc.Episodes.from_steps(lists)
    logged = episodes.with_columns(propensity=behaviour.probability_of(episodes))
    for method, visits, by_action in product(METHODS, ("first", "every"), (False, True)):
        predict = importance.predict_q if by_action else importance.predict
        estimate = predict(logged, target, gamma=gamma, visits=visits, method=method)
        for key, entries in by_fractions(lists, target, behaviour, gamma, visits, method, by_action).items():
            assert (estimate[key], estimate.standard_error[key]) == close(mean_and_error(entries))
            assert estimate.episodes[key] == sum(count > 0 for _, count in entries)
            if method != "weighted":
                assert estimate.counts[key] == sum(count for _, count in entries)
    for method in METHODS:
        each = [
            by_fractions([one], target, behaviour, gamma, "first", method, False)[one[0][0]][0]
            for one in lists
        ]
        estimate = getattr(importance, method)(episodes, target, behaviour, gamma=gamma)
        assert (estimate.value, estimate.standard_error) == close(mean_and_error(each))
        curve = [mean_and_error(each[: n + 1])[0] for n in range(len(each))]
        assert importance.running(episodes, target, behaviour, gamma=gamma, method=method) == close(curve)
    ratios = [[target[s].get(a, 0) / behaviour[s][a] for s, a, _ in one] for one in lists]
    assert np.exp(importance.log_ratios(logged, target)) == close(np.concatenate(ratios))
    assert np.exp(importance.log_weights(logged, target)) == close(list(map(prod, ratios)))
    so_far = np.concatenate(list(map(np.cumprod, ratios)))
    assert np.exp(importance.log_weights_so_far(logged, target)) == close(so_far)


SWAPPED = [mc.Policy.from_table({"s": {"left": p, "right": 1 - p}}) for p in (15 / 16, 1 / 16)]


@pytest.mark.parametrize(
    ("lefts", "rights", "methods"),
    [(0, 1000, ["weighted"]), (1000, 0, ["weighted"]), (500, 500, METHODS), (440, 560, METHODS)],
    ids=["underflow", "overflow", "overflow on the way", "tiny"],
)
def test_a_thousand_steps_give_the_answer_of_exact_arithmetic(lefts, rights, methods):
    middle = [("s", "left", 0)] * lefts + [("s", "right", 0)] * rights
    lists = [[*middle, ("s", action, reward)] for action, reward in [("left", 3), ("right", 8), ("left", -1)]]
    episodes = mc.Episodes.from_steps(lists)
    for method in methods:
        value, _ = mean_and_error(by_fractions(lists, *SWAPPED, 1, "first", method, False)["s"])
        exactly = pytest.approx(value, rel=1e-9, abs=0)
        estimate, table = (
            getattr(importance, method)(episodes, *SWAPPED),
            importance.predict(episodes, *SWAPPED, method=method),
        )
        assert estimate.value == exactly
        assert table["s"] == exactly
        assert importance.running(episodes, *SWAPPED, method=method)[-1] == exactly
        assert 0 < estimate.standard_error == pytest.approx(table.standard_error["s"], rel=1e-9, abs=0)


@pytest.mark.parametrize("method", ["ordinary", "per_decision"])
def test_a_huge_weight_on_no_reward_adds_nothing(method):
    episodes = mc.Episodes.from_steps([[("s", "left", 0)] * 1000, [("s", "left", 2)]])
    assert getattr(importance, method)(episodes, *SWAPPED).value == pytest.approx(15)
    assert importance.predict(episodes, *SWAPPED, method=method)["s"] == pytest.approx(15)


def test_the_heaviest_weight_may_come_in_a_later_block():
    light, heavy = [("s", "right", 0)] * STEPS_PER_BLOCK, [("s", "left", 0)] * 999 + [("s", "left", 4)]
    assert importance.predict(mc.Episodes.from_steps([light, heavy]), *SWAPPED)["s"] == pytest.approx(4)


def test_a_discount_can_cancel_a_weight_too_large_for_a_float():
    episodes = mc.Episodes.from_steps([[("s", "left", 1)] * 1000])
    assert importance.per_decision(episodes, *SWAPPED, gamma=1 / 15).value == pytest.approx(15_000)
    assert importance.predict(episodes, *SWAPPED, gamma=1 / 15, method="per_decision")["s"] == close(15_000)
    assert importance.ordinary(episodes, *SWAPPED).value == np.inf


def test_with_every_weight_zero_the_weighted_estimate_is_undefined():
    episodes = single_steps(("right", 1), ("right", 2))
    estimate = importance.weighted(episodes, LEFT, COIN)
    assert np.isnan(
        [estimate.value, *estimate.interval(), importance.predict(episodes, LEFT, COIN)["s"]]
    ).all()
    assert estimate.ess == 0
    assert importance.ordinary(episodes, LEFT, COIN).value == 0


@pytest.mark.parametrize("method", METHODS)
def test_no_episodes_give_no_estimate(method):
    episodes = single_steps(("left", 1)).with_columns(propensity=0.5)[:0]
    assert np.isnan(getattr(importance, method)(episodes, LEFT).value)
    assert np.isnan(importance.predict(episodes, LEFT, method=method)["s"])
    assert len(importance.running(episodes, LEFT, method=method)) == 0


def test_clipping_caps_the_weight_and_not_each_ratio():
    episodes = mc.Episodes.from_steps([[("s", "right", 1)] * 3, [("s", "left", 8)]])
    assert importance.ordinary(episodes, QUARTER, COIN, clip=2).value == pytest.approx((2 * 3 + 4) / 2)
    assert importance.weighted(episodes, QUARTER, COIN, clip=2).value == pytest.approx(10 / 2.5)
    assert importance.per_decision(episodes, QUARTER, COIN, clip=2).value == pytest.approx((5.5 + 4) / 2)
    discounted = importance.per_decision(episodes, QUARTER, COIN, clip=2, gamma=0.5)
    assert discounted.value == pytest.approx((1.5 + 2 / 2 + 2 / 4 + 4) / 2)
    assert importance.running(episodes, QUARTER, COIN, clip=2) == pytest.approx([3, 4])


def test_on_policy_it_is_plain_prediction_across_many_blocks():
    env = mc.envs.random_walk()
    policy = mc.Policy.uniform(env)
    episodes = mc.simulate(env, policy, 12_000, rng=0)
    plain = mc.predict(episodes, 0.9, "every")
    for method in METHODS:
        estimate = importance.predict(episodes, policy, policy, gamma=0.9, visits="every", method=method)
        assert estimate.array == pytest.approx(plain.array)
        assert estimate.standard_error.array == pytest.approx(plain.standard_error.array)
        assert (estimate.counts.array == plain.counts.array).all()
    low, high = mc.predict(episodes[:5], 0.9).interval(0.9)
    interval = importance.ordinary(episodes[:5], policy, policy, gamma=0.9).interval(0.9)
    assert interval == pytest.approx((low["C"], high["C"]))


@pytest.mark.parametrize("method", METHODS)
def test_blackjack_from_random_play(method):
    env = mc.envs.blackjack()
    target = mc.Policy.from_rule(env, lambda state: "stick" if state[0] >= 20 else "hit")
    behaviour = mc.Policy.uniform(env)
    episodes = mc.simulate(env, behaviour, 200_000, rng=1)
    start = getattr(importance, method)(episodes, target, behaviour)
    assert abs(start.value + 0.3501111) < 4 * start.standard_error < 0.03
    v = importance.predict(episodes, target, behaviour, method=method)
    assert abs(v[13, 2, True] + 0.2772041918) < 4 * v.standard_error[13, 2, True]
    q, exact = (
        importance.predict_q(episodes, target, behaviour, method=method),
        mc.exact.action_values(env, target),
    )
    assert (
        abs(q[13, 10, False, "hit"] - exact[13, 10, False, "hit"])
        < 4 * q.standard_error[13, 10, False, "hit"]
    )


def test_in_the_loop_weighted_is_exactly_one_from_the_first_consistent_episode():
    episodes = mc.simulate(mc.envs.loop(), COIN, 2_000, rng=0)
    first = (mc.episode_returns(episodes) == 1).argmax()
    curve = importance.running(episodes, LEFT, COIN)
    assert np.isnan(curve[:first]).all()
    assert (curve[first:] == 1).all()
    assert importance.weighted(episodes, LEFT, COIN).value == 1


def test_in_the_loop_the_ordinary_mean_is_one_and_the_variance_has_no_limit():
    steps = np.arange(1, 301)
    episodes = mc.Episodes.from_steps([[("s", "left", 0)] * (n - 1) + [("s", "left", 1)] for n in steps])
    chance, weight = 0.45 ** (steps - 1) * 0.05, np.exp(importance.log_weights(episodes, LEFT, COIN))
    assert chance @ weight == pytest.approx(1)
    assert chance * weight**2 == pytest.approx(0.2 * 1.8 ** (steps - 1))


def test_effective_sample_size_takes_rows_and_ignores_scale():
    logs = np.array([[0, 0, 0], [-9000, -9000, -np.inf], [9000, 0, 0], [-np.inf] * 3])
    assert importance.effective_sample_size(logs) == pytest.approx([3, 2, 1, 0])


@pytest.mark.parametrize(("propensity", "step"), [(-0.69, 2), (0, 2), (1.3, 1), (1.001, 0), (np.nan, 0)])
def test_a_bad_propensity_is_named_with_its_step(propensity, step):
    episodes = mc.Episodes.from_steps([[("s", "left", 1)] * STEPS_PER_BLOCK, [("s", "left", 1)] * 3])
    column = np.full(STEPS_PER_BLOCK + 3, 0.5)
    column[STEPS_PER_BLOCK + step] = propensity
    with pytest.raises(mc.InputError, match=f"Step {step} of episode 1.*propensity {propensity}"):
        importance.weighted(episodes.with_columns(propensity=column), LEFT)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: importance.weighted(e, LEFT), "Pass the behaviour"),
        (lambda e: importance.weighted(e, LEFT, 0.9), "gamma by name"),
        (lambda e: importance.weighted(list(e), LEFT, COIN), "from_steps"),
        (lambda e: importance.weighted(e, COIN, LEFT), "'right'.*impossible"),
        (lambda e: importance.per_decision(e, LEFT, COIN, gamma=2), "gamma"),
        (lambda e: importance.weighted(e, LEFT, COIN, clip=0), "clip"),
        (lambda e: importance.weighted(e, LEFT, COIN).interval(95), "confidence"),
        (lambda e: importance.running(e, LEFT, COIN, method="best"), "method"),
        (lambda e: importance.predict(e, LEFT, COIN, visits="last"), "visits"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(mc.InputError, match=message):
        call(single_steps(("left", 1), ("right", 2)))


@pytest.mark.parametrize("estimator", [importance.per_decision, importance.predict])
def test_cut_off_episodes_are_refused(estimator):
    with pytest.raises(mc.CutOffError):
        estimator(mc.Episodes.from_steps([[("s", "left", 1)]], ended=False), LEFT, COIN)


@pytest.mark.parametrize("gamma", [1.0, 0.9])
def test_the_plain_loops_of_the_solutions_agree(oracle, gamma):
    def solution(name):
        return oracle("03-importance-sampling", name)

    env = mc.envs.random_walk()
    target_table = {
        s: {"left": p, "right": 1 - p} for s, p in zip("ABCDE", [0, 0.3, 0.4, 0.6, 0.2], strict=True)
    }
    behaviour_table = {s: {"left": 0.45, "right": 0.55} for s in "ABCDE"}
    tables = target_table, behaviour_table
    policies = [mc.Policy.from_table(table) for table in tables]
    episodes = mc.simulate(env, policies[1], 200, rng=0)
    episodes = episodes.with_reward(np.random.default_rng(0).normal(1, 1, len(episodes.reward)))

    ratio, stepwise = solution("episode_ratio"), solution("per_decision_return")
    weights, returns = [ratio(one, *tables) for one in episodes], mc.episode_returns(episodes, gamma)
    expected = {
        "ordinary": solution("ordinary_estimate")(weights, returns),
        "weighted": solution("weighted_estimate")(weights, returns),
        "per_decision": np.mean([stepwise(one, *tables, gamma) for one in episodes]),
    }
    assert {m: getattr(importance, m)(episodes, *policies, gamma=gamma).value for m in METHODS} == close(
        expected
    )
    size = solution("effective_size")(np.log([weight for weight in weights if weight]))
    assert importance.weighted(episodes, *policies).ess == close(size)
    q = importance.predict_q(episodes, *policies, gamma=gamma, visits="every")
    assert dict(q) == close(solution("off_policy_q")(list(episodes), *tables, gamma))


def test_a_weighted_estimate_counts_only_returns_that_have_weight():
    episodes = single_steps(("left", 1), ("right", 2), ("right", 3))
    assert importance.predict(episodes, LEFT, COIN).counts["s"] == 1
    assert importance.predict(episodes, LEFT, COIN, method="ordinary").counts["s"] == 3


def test_episodes_with_no_weight_add_no_degrees_of_freedom():
    episodes = single_steps(("left", 1), ("right", 2), ("left", 5), ("right", 3))
    assert importance.weighted(episodes, LEFT, COIN).interval() == pytest.approx(
        stats.t.interval(0.95, 1, 3, 2)
    )
