"""Logs that invite a confident wrong answer: each is answered rightly, and says what it found."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import mclib as mc
from benchmarks import histories, pitfall_worlds, pitfalls, worlds
from benchmarks.pitfall_worlds import acting, from_grid
from benchmarks.rivals.bootstrap import resampled_estimates
from mclib import offline
from mclib.governance import Requirements, gate
from mclib.importance import coverage
from mclib.offline.checks import windows
from mclib.offline.estimators.carry_over import with_carry_over
from mclib.offline.estimators.structure import Structure, structures
from mclib.offline.prepared import dependence

WORLDS = pitfall_worlds.familiar() | pitfall_worlds.fresh()
HISTORIES = histories.settings()


def evaluated(world, episodes, seed=0, **options):
    log = world.draw(episodes, np.random.default_rng(seed))
    return mc.evaluate(log, world.target, world.gamma, baseline=world.baseline, **world.options | options)


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


@pytest.mark.parametrize("name", [*WORLDS, *HISTORIES])
def test_the_default_is_seldom_wrong_and_not_silent(name):
    world, episodes = (WORLDS | HISTORIES)[name]
    logs = 3 if episodes == 2000 else 10
    rates = pitfalls.study(world, episodes, logs, seed=0)["default"]
    assert rates.missed * logs <= binom.ppf(0.998, logs, 0.05)
    assert not pitfalls.is_harmful(world) or rates.approved * logs <= binom.ppf(0.998, logs, 0.05)
    assert rates.answered >= 0.3


def test_the_markov_range_is_wrong_where_the_state_is_incomplete_and_both_are_shown():
    world, episodes = WORLDS["A small cost on every later day"]
    usual, trusting = (evaluated(world, episodes, assume_markov=each) for each in (False, True))
    assert holds(usual.interval, world.truth) and trusting.interval[0] > 0 > world.truth
    assert usual.interval == trusting.cautious_interval and trusting.interval == usual.markov_interval
    assert "If the state is Markov" in str(usual) and "Without assuming" in str(trusting)
    assert "It was assumed" in trusting.to_dict()["assumptions"][0] and trusting.to_dict()["assume_markov"]


@pytest.mark.parametrize(
    ("name", "episodes"),
    [
        ("Offers wear out", 6000),
        ("A cost that fades", 6000),
        ("A lasting cost, discounted", 6000),
        ("Prices wear goodwill away", 8000),
    ],
)
def test_carry_over_measures_the_models_whole_bias(name, episodes):
    world, _ = WORLDS[name]
    log = world.draw(episodes, np.random.default_rng(0))
    new, old = (offline.fit_model(log, each, world.gamma) for each in (world.target, world.baseline))
    corrected, plain = with_carry_over(new) - with_carry_over(old), new.estimate - old.estimate
    assert (
        abs(corrected.value - world.truth) < 3.5 * corrected.standard_error < abs(plain.value - world.truth)
    )


def test_carry_over_measures_endings_that_a_clock_was_blamed_for():
    world = pitfall_worlds.leaving(6, 1, 0, lambda a: np.where(np.arange(6) < 2, 0.3, 0.05) + 0.03 * a)
    result = evaluated(world, 30_000)
    new, old = (offline.Model(side.aligned, list(structures(side.aligned))[1]) for side in result.sides)
    corrected = with_carry_over(new) - with_carry_over(old)
    assert new.structure.ends_by_chance and abs((new.estimate - old.estimate).value) < 0.02
    assert abs(corrected.value - world.truth) < 3.5 * corrected.standard_error < abs(world.truth)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("The benefit stops half way", "Going by date, the figure has drifted"),
        ("The benefit fades, undated", "Going by the order of the log"),
        ("Every episode four times", "1,000 of 4,000 are distinct"),
        ("Losses of infinite variance", "heavy tail"),
        ("Windows: running the stock down", "--continuing"),
    ],
)
def test_what_widened_the_range_is_said_in_the_result_and_the_decision(name, said):
    world, episodes = WORLDS[name]
    log = world.draw(episodes, np.random.default_rng(0))
    result = mc.evaluate(log, world.target, baseline=world.baseline, assume_markov=True)
    assert said in " ".join(result.warnings) and holds(result.interval, world.truth)
    decision = gate(log, world.target, world.baseline, chosen_on=None, candidates_tried=1, assume_markov=True)
    assert said in " ".join(decision.caveats) and decision.verdict != "approve"
    assert decision.findings[0].interval == pytest.approx(result.interval_at(0.9))


def test_a_drift_that_speeds_up_does_not_outrun_the_interval():
    world, logs = pitfall_worlds.changing(lambda gone: 0.6 - 2.2 * gone**6), 120
    rates = pitfalls.study(world, 500, logs, seed=0)["default"]
    assert rates.answered > 0.95 and rates.missed * logs <= binom.ppf(0.99, logs, 0.05)


def test_copies_give_the_standard_error_of_the_originals():
    world = pitfall_worlds.repeated(1, lambda n, rng: 1)
    log = world.draw(500, np.random.default_rng(0))
    once, thrice = (mc.evaluate(each, world.target) for each in (log, log[np.repeat(np.arange(500), 3)]))
    assert thrice.standard_error == pytest.approx(once.standard_error, rel=0.01)


def test_a_few_copies_of_long_episodes_are_found_and_chance_twins_are_not():
    shop, cards = mc.envs.calamari_shop(), mc.envs.blackjack()
    seasons = shop.log(mc.envs.historical_policy(shop), 50, rng=0)
    assert dependence.copies(seasons[[*range(50), 3, 3, 7]]).max() + 1 == 50
    for seed, hands in enumerate((100, 1000, 10_000, 100_000)):
        assert dependence.copies(mc.simulate(cards, mc.Policy.uniform(cards), hands, rng=seed)) is None


def test_equal_clusters_give_the_t_interval_of_their_means():
    rewards = np.random.default_rng(0).normal(np.arange(6)[:, None], size=(6, 50))
    log = from_grid(0, np.ones((300, 1)), rewards.reshape(-1, 1), 1.0, shop=np.arange(300)[:, None] // 50)
    result = mc.evaluate(log.with_columns(date=0), acting(1), cluster="shop")
    assert result.standard_error == pytest.approx(rewards.mean(axis=1).std(ddof=1) / 6**0.5, rel=0.001)
    assert np.ptp(result.interval) / 2 == pytest.approx(2.571 * result.standard_error, rel=0.03)
    assert "too few clusters" in mc.evaluate(log[:150], acting(1), cluster="shop").reasons[0]


def test_bounds_allow_for_a_loss_that_never_occurred():
    log = from_grid(0, np.ones((1000, 1)), np.zeros((1000, 1)), 1.0)
    low, high = mc.evaluate(log, acting(1), reward_bounds=(-500, 0)).interval
    assert (low, high) == pytest.approx(
        (-500 * (1 - 0.025 ** (1 / 1000)), 0), rel=0.05
    )  # the exact binomial bound


def test_a_tail_with_no_mean_is_refused_until_it_is_bounded():
    log = from_grid(0, np.ones((4000, 1)), np.random.default_rng(0).pareto(0.6, (4000, 1)), 1.0)
    assert "may be infinite" in mc.evaluate(log, acting(1)).reasons[0]
    assert mc.evaluate(log, acting(1), reward_bounds=(0, log.reward.max())).verdict == "estimate"


@pytest.mark.parametrize("horizon", [None, 6])
def test_both_methods_find_the_exact_value_from_truncated_episodes(horizon):
    world, rng = worlds.random_process(4, states=3, ending=0.2, horizon=horizon, offset=2, distance=0.15), 1
    log = world.draw(20_000, np.random.default_rng(rng))
    limit = np.random.default_rng(2).geometric(0.1, len(log))
    table = offline.log_frame(log)
    table["truncated"] = ((log.lengths > limit)[log.episode]) & (log.time == limit[log.episode] - 1)
    result = mc.evaluate(mc.read_log(table[log.time < limit[log.episode]]), world.target)
    for name in ("model_based", "weighted_per_decision"):
        estimate = result.estimates[name]
        assert abs(estimate.value - world.truth) < 4 * estimate.standard_error < 0.1 * world.truth
    assert result.estimators["ordinary"] is None


def test_nothing_is_said_of_steps_beyond_every_record_unless_they_are_discounted_away():
    rng = np.random.default_rng(0)
    log = from_grid(0, np.ones((100, 40)), rng.normal(1, size=(100, 40)), 1.0)
    log = replace(log, ended=np.zeros(100, dtype=bool))
    assert "what follows step 40" in mc.evaluate(log, acting(1)).reasons[0]
    assert holds(mc.evaluate(log, acting(1), 0.8).interval_at(0.999), 5)


def test_a_long_history_gives_the_exact_long_run_mean_and_a_gate():
    process, lean = pitfall_worlds.warehouse(), 1.0 * (np.arange(31) < 4)
    log = from_grid(*process.play(8, 20_000, np.random.default_rng(0)))
    result = mc.evaluate(log, acting(*lean), continuing=True, assume_markov=True)
    assert abs(result.value - process.long_run(lean)) < 4 * result.standard_error < 0.2
    assert "--continuing" in mc.evaluate(log, acting(*lean)).reasons[0]
    policies = acting(*lean), acting(*process.logged)
    declared = {"chosen_on": None, "candidates_tried": 1, "continuing": True}
    low, high = gate(log, *policies, Requirements(confidence=0.9999), **declared).findings[0].interval
    assert low < process.long_run(lean) - process.long_run(process.logged) < high
    with pytest.raises(mc.InputError, match="continuing log has none"):
        gate(log, *policies, Requirements(worst_case=0), **declared)


def test_spells_of_luck_widen_a_continuing_interval():
    world, runs = HISTORIES["The logging policy, long spells: 5 runs of 1,000"]
    result = evaluated(world, runs)
    assert result.standard_error > 3 * result.steps.log.reward.std() / 5000**0.5


def test_a_logger_that_never_varies_cannot_value_anything_else():
    rng = np.random.default_rng(0)
    state = rng.integers(3, size=(300, 5))
    log = replace(from_grid(state, state == 0, rng.normal(size=(300, 5))), columns={})
    assert mc.evaluate(log, acting(1, 0, 0), assume_no_confounding=True).verdict == "estimate"
    refusal = mc.evaluate(log, acting(1, 1, 0), assume_no_confounding=True)
    assert "(1, 1)" in refusal.reasons[0] and "never tried cannot be valued" in refusal.reasons[0]


@pytest.mark.parametrize("strength", [1.5, 3.0])
def test_the_sensitivity_is_near_the_strength_of_an_influence_that_explains_the_whole_gain(strength):
    world = histories.swayed(strength)
    log = world.draw(20_000, np.random.default_rng(0))
    decision = gate(log, world.target, world.baseline, chosen_on=None, candidates_tried=1, **world.options)
    assert decision.verdict == "approve" and strength**0.6 < decision.sensitivity <= strength
    assert "no confounding" in " ".join(decision.caveats) and "hidden influence" in decision.caveats[-1]


@pytest.mark.parametrize(
    ("episodes", "propensity"), [(150, 0.9), (400, 0.9), (15, 0.5), (60, 0.5), (20, 1.0)]
)
def test_coverage_has_one_definition(episodes, propensity):
    log = from_grid(0, np.ones((episodes, 1)), np.arange(episodes)[:, None] % 5, propensity)
    uncovered = coverage.uncovered(log, acting(0.5))
    assert bool(mc.evaluate(log, acting(0.5)).coverage_gaps) == bool(uncovered)
    assert offline.coverage(log, acting(0.5)).unsupported == uncovered


def test_a_gap_of_the_baselines_is_put_down_to_it():
    log = from_grid(0, np.ones((99, 1)), np.arange(99)[:, None] % 5, 1.0)
    result = mc.evaluate(log, acting(1), baseline=acting(0))
    assert [reason[:17] for reason in result.reasons] == ["For the baseline:"]
    assert "what the baseline, old.csv, is worth" in offline.report(result, baseline="old.csv")


def test_the_rivals_are_right_on_a_sound_log():
    world, rng = worlds.random_process(1, states=3, ending=0.1, horizon=5, offset=1), np.random.default_rng(0)
    for estimates in resampled_estimates(world.draw(5000, rng), world.target, None, 1.0, rng).values():
        assert abs(estimates.mean() - world.truth) < 4 * estimates.std() < 1


def test_windows_are_noticed_when_all_start_on_a_monday_and_real_seasons_are_not():
    world, episodes = WORLDS["Windows: running the stock down"]
    log = world.draw(episodes, np.random.default_rng(0))
    weekly = from_grid(
        *(each.reshape(-1, 28) for each in (7 * log.state + log.time % 7, log.action, log.reward))
    )
    assert windows.start_as_they_go_on(weekly)
    shop = mc.envs.calamari_shop()
    assert not windows.start_as_they_go_on(
        shop.log(mc.envs.historical_policy(shop), 50, rng=0, state="stock")
    )


def test_windows_that_follow_on_are_valued_in_the_long_run_however_their_shops_take_turns():
    world, episodes = WORLDS["Windows: running the stock down"]
    log = world.draw(episodes, np.random.default_rng(0))
    for order in (np.arange(episodes), np.arange(episodes).reshape(8, -1).T.ravel()):
        result = mc.evaluate(log[order], world.target, baseline=world.baseline)
        assert (
            abs(result.value - world.truth)
            < 4 * result.long_run.standard_error
            < result.plain["model_based"].value
        )
    shuffled = mc.evaluate(
        log[np.random.default_rng(1).permutation(episodes)], world.target, baseline=world.baseline
    )
    assert not shuffled.follow_on and holds(shuffled.markov_interval, world.truth)


def test_seasons_sorted_by_shop_do_not_follow_on():
    chain, history = mc.envs.calamari_chain()
    log = chain.log(history, 600, rng=0)
    assert not mc.evaluate(log[np.argsort(log.columns["group"][log.offsets[:-1]])], history).follow_on


def test_a_truncated_step_is_no_way_out_of_a_loop():
    steps = [[(0, 0, 1.0), (0, 0, 1.0), (0, 1, 0.0)], [(0, 1, 0.0)], [(0, 0, 1.0)]] * 20
    log = mc.Episodes.from_steps(steps, ended=[True, True, False] * 20).with_columns(propensity=0.5)
    aligned = mc.evaluate(log, acting(0)).sides[0].aligned
    assert offline.Model(aligned, Structure("the state", log.state, aligned.row[None], None, True)).endless
