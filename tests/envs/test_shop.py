import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mclib as mc
from mclib.envs import calamari_days, calamari_shop, inventory, observed_demand, poisson_demand, yaz

PUTERMAN = [0.25, 0.5, 0.25]


def test_putermans_example():
    best = mc.exact.optimal(inventory(PUTERMAN, capacity=3, days=3))
    assert [16 * best.values[stock, 3] for stock in range(4)] == pytest.approx([67, 129, 194, 227])
    assert [best.policy[0, left] for left in (3, 2, 1)] == [{3: 1.0}, {2: 1.0}, {0: 1.0}]
    assert all(best.policy[stock, left] == {0: 1.0} for stock in (1, 2, 3) for left in (1, 2, 3))


def test_a_replay_worked_by_hand():
    shop = calamari_shop(days=3, stock=1)
    season = shop.replay(shop.reorder(2, 11), [4, 9, 3])
    assert season[0] == [
        ((1, 3), 10, 4 * 9 - 12 - 10 * 4 - 11 * 0.25),
        ((7, 2), 0, 7 * 9 - 7 * 0.25 - 2 * 2),
        ((0, 1), 10, 3 * 9 - 12 - 10 * 4 - 10 * 0.25),
    ]
    assert {name: column.tolist() for name, column in season.columns.items()} == {
        "demand": [4, 9, 3],
        "sales": [4, 7, 3],
        "lost": [0, 2, 0],
        "short": [False, True, False],
        "left": [7, 0, 7],
        "waste": [0, 0, 7],
        "propensity": [1, 1, 1],
        "days_left": [3, 2, 1],
    }


def test_selling_the_last_unit_is_no_shortage():
    shop = calamari_shop(days=1)
    assert shop.replay(shop.order_up_to(5), [5, 6]).columns["short"].tolist() == [False, True]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 9), st.integers(1, 9), st.sets(st.integers(1, 6)), st.integers(0, 9), st.booleans())
def test_replaying_a_simulations_demands_repeats_it(capacity, days, sizes, level, weekly):
    demand = poisson_demand(np.arange(1, 8) if weekly else 2)
    shop = inventory(demand, capacity=capacity, days=days, orders=sizes | {0}, stock=1, shortage_penalty=3)
    policy = shop.follow(lambda stock, days_left: min(level, 2 * days_left) - stock)
    simulated = shop.log(policy, 5, rng=0)
    replayed = shop.replay(policy, simulated.columns["demand"])
    assert list(replayed) == list(simulated)
    assert all((replayed.columns[name] == column).all() for name, column in simulated.columns.items())


def test_a_random_policy_replays_to_its_exact_value():
    shop = calamari_shop(days=7)
    policy = mc.envs.historical_policy(shop)
    rng = np.random.default_rng(0)
    seasons = shop.replay(policy, rng.choice(calamari_days()[0].units, (20_000, 7)), rng=rng)
    returns = mc.episode_returns(seasons)
    assert abs(returns.mean() - mc.exact.start_value(shop, policy)) < 4 * stats.sem(returns)
    assert (seasons.columns["propensity"] == policy.probability_of(seasons)).all()


def test_demand_follows_the_weekday_from_monday():
    shop = inventory(np.eye(7), capacity=3, days=9)
    log = shop.log(shop.order_up_to(0), 1, state="stock and weekday")
    assert log.columns["demand"].tolist() == [0, 1, 2, 3, 4, 5, 6, 0, 1]
    assert [state for state, _, _ in log[0]] == [(0, day % 7) for day in range(9)]


def test_policies_take_the_nearest_allowed_order():
    shop = calamari_shop(orders=(0, 4, 10, 15))
    policy = shop.reorder(6, 22)
    assert [policy[stock, 9] for stock in (5, 6, 7)] == [{15: 1.0}, {10: 1.0}, {0: 1.0}]
    assert [shop.order_up_to(8)[stock, 9] for stock in (0, 1, 5, 6)] == [{10: 1}, {4: 1}, {4: 1}, {0: 1}]
    assert shop.order_up_to(8, epsilon=0.3)[10, 9] == pytest.approx({0: 0.8, 4: 0.1, 10: 0.1})


def test_a_constraint_binds_every_policy():
    shop = calamari_shop(days=5, constraint=lambda stock, days_left, order: order <= 5 * days_left + stock)
    assert shop.reorder(3, 20)[0, 2] == {10: 1.0}
    assert mc.Policy.uniform(shop)[0, 1] == {0: 0.5, 5: 0.5}
    with pytest.raises(mc.InputError, match="forbidden"):
        shop.replay(shop.but(constraint=None).reorder(3, 20), [1] * 5)


@pytest.mark.parametrize("state", ["stock", "stock and days left", "stock and weekday"])
def test_a_log_and_its_policy_agree_under_each_state(state):
    shop = calamari_shop(days=10)
    policy = mc.envs.historical_policy(shop)
    log = shop.log(policy, 50, rng=0, state=state)
    assert (shop.restate(policy, state).probability_of(log) == log.columns["propensity"]).all()
    assert len(log.states) == {"stock": 21, "stock and days left": 210, "stock and weekday": 147}[state]
    assert {log.actions[a] for a in log.action} == {0, 5, 10}


def test_a_policy_that_needs_the_clock_cannot_lose_it():
    shop = calamari_shop(days=4)
    with pytest.raises(mc.InputError, match="looks at more than the stock"):
        shop.restate(mc.exact.optimal(shop).policy)
    with pytest.raises(mc.InputError, match="this shop's states"):
        shop.restate(shop.log(shop.order_up_to(8), 1, state="stock"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"demand": [3, 5, 2]}, "observed_demand"),
        ({"demand": 1}, "poisson_demand"),
        ({"demand": [1.5, -0.5]}, "probabilities"),
        ({"demand": [PUTERMAN] * 6}, "seven"),
        ({"demand": [[1], [0.5, 0.5]]}, "one length"),
        ({"orders": [0, 2.5]}, "not 2.5"),
        ({"orders": []}, "none was given"),
        ({"orders": [5]}, r"No order is allowed at .* \(16, 30\)"),
        ({"constraint": lambda stock, days_left, order: days_left > 1}, r"\(0, 1\)"),
        ({"stock": 21}, "more than the capacity"),
        ({"days": 0}, "number of days"),
        ({"price": float("nan")}, "finite"),
        ({"capacity": 5000, "orders": None}, "limit"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(mc.InputError, match=message):
        calamari_shop(**changes)


@pytest.mark.parametrize(
    ("demands", "message"),
    [([1] * 8, "whole seasons"), ([[1] * 2] * 7, "whole seasons"), ([np.nan] * 7, "nan"), ([-1] * 7, "-1")],
)
def test_bad_demands_are_named(demands, message):
    shop = calamari_shop(days=7)
    with pytest.raises(mc.InputError, match=message):
        shop.replay(shop.order_up_to(8), demands)


def test_a_changed_table_cannot_be_replayed_on_the_old_terms():
    shop = calamari_shop(days=1)
    short, stocked = shop.with_reward("short"), shop.starting_from((20, 1))
    assert type(short) is type(stocked) is mc.MDP
    assert mc.exact.start_value(short, shop.order_up_to(0)) == pytest.approx(1 - shop.terms.demand[0])
    assert mc.simulate(stocked, shop.order_up_to(0), 1)[0][0][0] == (20, 1)


def test_a_rule_must_give_a_number():
    with pytest.raises(mc.InputError, match=r"no number at .* \(1, 30\)"):
        calamari_shop().follow(lambda stock, days_left: 5 if stock == 0 else None)


@pytest.mark.parametrize("mean", [0.1, 4, 900])
def test_poisson_demand_matches_scipy(mean):
    demand = poisson_demand(mean)
    assert demand == pytest.approx(stats.poisson.pmf(np.arange(len(demand)), mean), abs=1e-10)


def test_the_restaurants_days():
    days = yaz()
    assert len(days) == 765 - 5
    assert np.datetime64("2013-12-25") not in days.date
    assert days.units[:3].tolist() == [6, 8, 6]
    assert yaz("steak").units[0] == 36
    assert days.weekday.tolist() == [date.weekday() for date in days.date.tolist()]
    by_weekday = observed_demand(days.units, days.weekday)
    assert (by_weekday @ np.arange(by_weekday.shape[1]))[5:] == pytest.approx([6.7, 2.9], abs=0.05)
    with pytest.raises(mc.InputError, match="calamari"):
        yaz("octopus")
    with pytest.raises(mc.InputError, match="each weekday"):
        observed_demand(days.units[:6], days.weekday[:6])


def test_the_shop_knows_nothing_of_the_held_out_days():
    past, held_out = calamari_days()
    demand = calamari_shop().terms.demand
    assert past.date.max() < held_out.date.min()
    assert demand @ np.arange(len(demand)) == pytest.approx(past.units.mean())


def test_the_historical_policy_explores_only_among_small_orders():
    old = mc.envs.historical_policy(calamari_shop())
    assert old[0, 30] == pytest.approx({0: 0.1, 5: 0.1, 10: 0.8})
    assert old[12, 1] == pytest.approx({0: 0.85, 5: 0.15})
