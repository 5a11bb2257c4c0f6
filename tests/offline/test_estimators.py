"""Each estimator against hand arithmetic, exact values and a numerical derivative."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import mclib as mc
from benchmarks import worlds
from mclib import offline
from mclib.offline import IntervalEstimate, Model, Options
from mclib.offline.checks import markov
from mclib.offline.estimators import weighting
from mclib.offline.estimators.structure import Structure, structures
from mclib.offline.estimators.weighting import Weights
from mclib.offline.prepared.aligned_log import AlignedLog
from mclib.offline.prepared.extremes import Extremes
from mclib.offline.prepared.steps import Steps

LEFT = mc.Policy.from_table({"A": {"left": 0.75, "right": 0.25}, "B": {"left": 0.75, "right": 0.25}})


def log_of(steps, propensity=0.5):
    return mc.Episodes.from_steps(steps).with_columns(propensity=propensity)


def aligned(log, policy, gamma=1.0):
    return AlignedLog(Steps(log, gamma, Options()), policy)


def plain_model(log, policy, gamma=1.0):
    both = aligned(log, policy, gamma)
    return Model(both, Structure("the state", log.state, both.row[None], None, ends_by_state=True))


def test_raw_figures_on_a_log_worked_by_hand():
    log = log_of([[("A", "left", 1), ("B", "right", 4)], [("A", "right", 2)], [("B", "left", 6)]])
    result = mc.evaluate(log, LEFT, gamma=0.5)
    # The weights are 1.5 then 0.75; 0.5; and 1.5. The returns are 3, 2 and 6.
    total = 0.75 * 3 + 0.5 * 2 + 1.5 * 6
    assert result.estimators["ordinary"] == pytest.approx(total / 3)
    assert result.estimators["weighted"] == pytest.approx(total / 2.75)
    assert result.estimators["per_decision"] == pytest.approx((1.5 + 0.5 * 0.75 * 4 + 1 + 9) / 3)
    assert result.estimators["weighted_per_decision"] == pytest.approx(11.5 / 3.5 + 0.5 * 0.75 * 4 / 2.75)
    at_b = 0.75 * 6 + 0.25 * 4
    assert result.estimators["model_based"] == pytest.approx((2 * (0.75 * (1 + 0.5 * at_b) + 0.5) + at_b) / 3)
    assert result.ess == pytest.approx(2.75**2 / (0.75**2 + 0.5**2 + 1.5**2))
    assert result.verdict == "insufficient_evidence"


def test_a_thousand_ratios_give_what_exact_arithmetic_gives():
    rights = np.random.default_rng(0).random((3, 1000)) < 0.9
    log = log_of([[("A", "right" if right else "left", float(right)) for right in row] for row in rights])
    weights, expected = [Fraction(1)] * 3, 0.0
    for step in rights.T.tolist():
        weights = [w * Fraction(1 if right else 3, 2) for w, right in zip(weights, step, strict=True)]
        expected += sum(w for w, right in zip(weights, step, strict=True) if right) / sum(weights)
    assert offline.weighted_per_decision(log, LEFT).value == pytest.approx(expected)


def test_with_every_weight_zero_the_weighted_estimate_is_undefined():
    log = log_of([[("A", "left", 1), ("A", "right", 2)], [("A", "right", 3), ("A", "left", 4)]])
    assert np.isnan(offline.weighted_per_decision(log, mc.Policy.from_table({"A": "left"})).value)


def test_on_policy_the_weighted_standard_error_is_that_of_the_mean_return():
    log = log_of([[("A", "go", 1), ("A", "go", 4)], [("A", "go", 2)], [("A", "go", 9)]], propensity=1)
    found = offline.weighted_per_decision(log, mc.Policy.from_table({"A": "go"}))
    assert found.standard_error == pytest.approx(stats.sem([5, 2, 9]))


def test_an_episode_that_has_ended_keeps_its_part_in_the_expected_sample_size():
    log = log_of([[("A", "left", 1), ("B", "right", 4)], [("A", "right", 2)], [("B", "left", 6)]])
    # Each step multiplies E[W^2] by (1.5^2 + 0.5^2) / 2 = 1.25.
    expected = [3 / 1.25, 3 / np.mean([1.25**2, 1.25, 1.25])]
    assert Weights(aligned(log, LEFT)).expected_effective == pytest.approx(expected)


def test_weights_and_model_count_the_same_discounted_visits_to_a_gap():
    log = log_of([[("A", "left", 1), ("B", "left", 1)]] * 3, propensity=1)
    model = plain_model(log, mc.Policy.from_table({"A": "left", "B": LEFT["B"]}), gamma=0.5)
    visits = weighting.visits_to(Weights(model.aligned), np.array([False, True])), model.occupancy.uncovered
    assert visits == pytest.approx((0.5 * 0.25, 0.5 * 0.25))


def test_the_models_standard_error_worked_by_hand():
    log = log_of([[("A", "left", 0)], [("A", "left", 4)], [("A", "right", 1)], [("A", "right", 1)]])
    # Two steps have surprises of 2 and a leverage of 0.75 / 2. Each pair also borrows one typical surprise,
    # pooled from those two and the rewards' variance, with 4 - 2 + 1 degrees of freedom.
    seen, typical = 2 * 0.75**2 * 4 / 3, (2 * 2**2 + 2.25) / 3
    borrowed = ((0.75 / 2) ** 2 + (0.25 / 2) ** 2) * typical
    assert offline.model_based(log, LEFT).standard_error == pytest.approx(np.sqrt(seen + borrowed))


def test_moves_are_weighted_by_the_inverse_of_a_propensity_that_varies():
    log = log_of([[("A", "go", 0), ("B", "go", 10)], [("A", "go", 0)]], propensity=[0.8, 1, 0.2])
    model = plain_model(log, mc.Policy.from_table({"A": "go", "B": "go"}))
    assert model.estimate.value == pytest.approx(10 * 1.25 / (1.25 + 5))


def test_an_unlogged_action_is_valued_as_the_logged_ones_were_and_allowed_for():
    log = log_of([[("A", "left", 1)]] * 3 + [[("A", "right", 5)]], propensity=0.3)
    found = plain_model(log, mc.Policy.from_table({"A": {"left": 0.4, "right": 0.4, "wait": 0.2}})).estimate
    # The logged mean is 2, and no reward lies further from it than 3.
    assert (found.value, found.bias_bound) == pytest.approx((0.4 * 1 + 0.4 * 5 + 0.2 * 2, 0.2 * 3))


def test_a_pair_logged_only_on_the_last_step_counts_as_unlogged_before_it():
    log = log_of([[("A", "left", 1), ("A", "left", 1)], [("A", "left", 1), ("A", "right", 2)]])
    assert offline.fit_model(log, LEFT).occupancy.unlogged == pytest.approx(0.25)


def first_model(log, world):
    both = aligned(log, world.target, world.gamma)
    return [Model(both, structure) for structure in structures(both)]


def lengths_vary():
    parts = (worlds.random_process(1, states=3, horizon=steps, offset=2, gamma=0.9) for steps in (2, 5))
    return worlds.mixture(*parts)


WORLDS = {
    "fixed length": (lambda: worlds.random_process(1, states=3, horizon=5, gamma=0.9), 0),
    "true endings": (lambda: worlds.random_process(1, states=3, ending=0.3, offset=-1), 0),
    "discounted endings": (lambda: worlds.random_process(1, states=3, ending=0.2, offset=2, gamma=0.7), 0),
    "endings and a limit": (lambda: worlds.random_process(1, states=3, ending=0.2, horizon=4, offset=1), 0),
    "lengths set by a clock": (lengths_vary, 1),
}


@pytest.mark.parametrize(("make", "structure"), WORLDS.values(), ids=WORLDS)
def test_an_episodes_influence_is_what_repeating_it_does(make, structure):
    world = make()
    log = world.draw(60, np.random.default_rng(0))
    many = np.tile(np.arange(60), 100)
    for estimate in (
        lambda log: first_model(log, world)[structure].estimate,
        # Copies of the longest episode look like a time limit, so the structure with no clock needs asking for.
        lambda log: plain_model(log, world.target, world.gamma).estimate,
        lambda log: offline.weighted_per_decision(log, world.target, world.gamma),
    ):
        before = estimate(log[many])
        changes = [estimate(log[np.append(many, episode)]).value - before.value for episode in range(4)]
        assert changes == pytest.approx(
            before.influence[:4], rel=0.02, abs=0.01 * abs(before.influence).mean()
        )


@pytest.mark.parametrize("make", [make for make, _ in WORLDS.values()], ids=WORLDS)
def test_every_estimator_finds_the_exact_value(make):
    world = make()
    log = world.draw(20_000, np.random.default_rng(1))
    for estimator in (offline.model_based, offline.doubly_robust, offline.weighted_per_decision):
        found = estimator(log, world.target, world.gamma)
        assert abs(found.value - world.truth) < 4 * found.standard_error < 1
    returns = mc.episode_returns(offline.fit_model(log, world.target).resample(20_000, rng=0), world.gamma)
    assert abs(returns.mean() - world.truth) < 4 * np.hypot(returns.std() / 20_000**0.5, found.standard_error)


def test_doubly_robust_corrects_a_wrong_model():
    world = worlds.late_orders(4)
    log = world.draw(30_000, np.random.default_rng(0))
    model, robust = offline.model_based(log, world.target), offline.doubly_robust(log, world.target)
    assert (
        abs(model.value - world.truth) > 2 * 4 * robust.standard_error > 2 * abs(robust.value - world.truth)
    )


def test_doubly_robust_is_unbiased_on_small_logs():
    """With Q fitted to the same episodes, it would be the plain mean of each action, and the variance 0."""
    log = log_of([[("A", "left", 0)], [("A", "left", 4)], [("A", "right", 1)], [("A", "right", 1)]])
    # The first episode gets Q(left) = 4 from the second, which gets 0 from the first.
    terms = np.array([3.25 + 1.5 * (0 - 4), 0.25 + 1.5 * (4 - 0), 3.25, 0.25])
    found = offline.doubly_robust(log, LEFT)
    assert found.value + 4 * found.influence == pytest.approx(terms)


def test_the_estimators_refuse_an_action_that_is_never_taken():
    log = log_of([[("A", "left", reward)] for reward in range(30)], propensity=1)
    for estimator in (offline.model_based, offline.doubly_robust, offline.weighted_per_decision):
        with pytest.raises(mc.importance.CoverageError, match="'A', 'right'"):
            estimator(log, LEFT)


def test_a_loop_with_no_way_out_has_a_value_only_if_discounted():
    log = log_of([[("A", "left", 1)] * steps + [("A", "right", 0)] for steps in (0, 0, 0, 0, 1, 1, 2, 3) * 9])
    stay = mc.Policy.from_table({"A": "left"})
    assert offline.model_based(log, stay, 0.9).value == pytest.approx(10)
    assert "never shows a way to the end" in " ".join(mc.evaluate(log, stay).reasons)
    with pytest.raises(mc.NeverEndsError):
        offline.fit_model(log, stay, 0.9).resample(1, rng=0)


@pytest.mark.parametrize(("others", "endless"), [(49, True), (199, False)])
def test_a_loop_is_overlooked_only_if_hardly_any_episode_reaches_it(others, endless):
    log = log_of([[("A", "left", 1), ("A", "right", 0)]] + [[("B", "left", 0)]] * others)
    model = plain_model(log, mc.Policy.from_table({"A": "left", "B": "left"}))
    assert (model.occupancy.trapped, model.endless) == (pytest.approx(1 / (others + 1)), endless)


def test_endings_that_depend_on_the_action_are_not_put_down_to_a_clock():
    table = {"A": {"left": [(0.58, None, 1), (0.42, "A", 1)], "right": [(0.42, None, 1), (0.58, "A", 1)]}}
    env, rng, logs = mc.MDP.from_outcomes(table, "A"), np.random.default_rng(0), 60
    world = worlds.logged(env, mc.Policy.uniform(env), mc.Policy.uniform(env))
    clocked = [first_model(world.draw(400, rng), world)[1] for _ in range(logs)]
    assert not any(model.structure.ends_by_state for model in clocked)
    # In 800 steps the two rates lie 4.5 standard errors apart, and the check's threshold is near 3.5.
    missed = sum(markov.check_time(model, markov.surprises(model)).passed for model in clocked)
    assert missed <= stats.binom.ppf(0.999, logs, stats.norm.cdf(3.5 - 4.5))


def test_the_chi_square_test_of_counts_is_pearsons():
    counts, expected = np.array([30, 50, 34, 46]), np.full(4, 40.0)
    chance = markov._chi_square(np.arange(4), counts - expected, np.zeros(4), expected)
    assert chance == pytest.approx(stats.chisquare(counts).pvalue)


def test_the_upper_end_for_clicks_is_close_to_the_exact_binomial_one():
    for clicks in (1, 3, 20):
        log = log_of([[("A", "show", k < clicks)] for k in range(2000)], propensity=1)
        low, high = mc.evaluate(log, mc.Policy.from_table({"A": "show"})).interval
        assert high == pytest.approx(stats.beta.ppf(0.975, clicks + 1, 2000 - clicks), rel=0.12)
        assert 0 <= low <= stats.beta.ppf(0.025, clicks, 2001 - clicks)


def test_a_difference_turns_the_interval_round():
    skewed = IntervalEstimate(
        1.0, np.array([0.1, -0.1] * 20), np.full(40, 0.025), np.array([0, 9.0]), Extremes(np.array([0, 9.0]))
    )
    nothing = IntervalEstimate(0.0, np.zeros(40), np.zeros(40), np.zeros(2), skewed.extremes)
    low, high = skewed.interval()
    assert high - 1 > 1 - low
    assert (nothing - skewed).interval() == pytest.approx((-high, -low))


def test_a_bias_bound_widens_an_interval_and_adds_up_in_a_difference():
    one, other = (
        IntervalEstimate(value, np.zeros(2), leverage, np.zeros(2), Extremes(np.zeros(2)), bias_bound=bias)
        for value, leverage, bias in zip((10, 4), np.eye(2), (3, 2), strict=True)
    )
    assert one.interval() == pytest.approx((7, 13))
    assert (one - other).interval() == pytest.approx((1, 11))


def test_one_outstanding_episode_stretches_the_interval_to_its_side():
    influence = np.append(np.full(99, -0.01), 0.99)
    low, high = IntervalEstimate(0.0, influence, np.zeros(100), np.zeros(2), Extremes(np.zeros(2))).interval()
    # The standard error is 1, and the episode adds about 1, so the upper end solves d^2 = z^2 (1 + d).
    z = stats.t.ppf(0.975, 99)
    assert (-low, high**2) == pytest.approx((z, z**2 * (1 + high)), rel=0.02)
