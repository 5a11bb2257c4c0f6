import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mclib as mc
from mclib.governance import Monitor, read_results
from mclib.governance.monitor import STAKES


def plain_wealth(costs, promise):
    at_table, reserve, wealth = np.zeros(len(STAKES)), 1.0, []
    for n, cost in enumerate(costs, start=1):
        brought, reserve = reserve - 100 / (100 + n), 100 / (100 + n)
        at_table = (at_table + brought) * (1 + STAKES * (cost / promise - 1))
        wealth.append(at_table.mean() + reserve)
    return wealth


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.floats(0, 20), max_size=30), st.integers(0, 30))
def test_the_wealth_is_that_of_the_plain_loop_however_the_results_are_batched(costs, cut):
    monitor, expected = Monitor(2, best=0).update(costs[:cut]).update(costs[cut:]), plain_wealth(costs, 2)
    assert monitor.wealth == pytest.approx(expected)
    assert monitor.alarm_at == next((n for n, wealth in enumerate(expected, start=1) if wealth >= 20), None)
    assert Monitor(8, best=10).update(10 - np.array(costs)).wealth == pytest.approx(expected)


def test_the_game_is_exactly_fair_on_the_promise():
    runs = 3.0 * (np.indices([3] * 5).reshape(5, -1).T == 0)
    assert np.mean([Monitor(1, best=0).update(run).wealth[-1] for run in runs]) == pytest.approx(1)


def test_an_alarm_is_never_withdrawn_or_moved():
    monitor = Monitor(1, best=0).update([9] * 10)
    raised = monitor.alarm_at
    assert monitor.update([0] * 5_000).wealth[-1] < 1
    assert monitor.update([9] * 2_000).alarm_at == raised and np.isfinite(monitor.wealth).all()


def test_a_long_calm_does_not_blind_it():
    assert 0 < Monitor(1, best=0).update([0.5] * 100_000).update([2] * 100).alarm_at - 100_000 < 40


def test_results_that_share_their_luck_are_valid_by_period():
    shocks = np.random.default_rng(0).exponential(size=(100, 20)).repeat(50, axis=1)
    periods = np.arange(20).repeat(50)
    assert sum(Monitor(1, best=0).update(run).rollback for run in shocks) > 50
    assert sum(Monitor(1, best=0).update(run, periods).rollback for run in shocks) <= 5


def test_periods_are_averaged_in_order_after_capping():
    monitor = Monitor(8, best=10, cap=True).update([2, 50, 4, 6], periods=[10, 9, 10, 9])
    assert monitor.wealth == pytest.approx(Monitor(8, best=10).update([8, 3]).wealth)


@pytest.mark.parametrize(
    ("results", "message"), [([5, 11], "Result 3 is 11"), ([np.nan], "finite"), ([[1]], "one list")]
)
def test_a_bad_result_is_named_and_changes_nothing(results, message):
    monitor = Monitor(8, best=10).update(7)
    with pytest.raises(mc.InputError, match=message):
        monitor.update(results)
    assert monitor.seen == 1


def test_results_are_totalled_by_episode():
    frame = pd.DataFrame(
        {"Episode": ["b", "a", "b"], "Month": [1, 2, 1], "Short": [1, 5, 2], "Step": [0, 0, 1]}
    )
    totals, periods = read_results(frame, "short", "Month")
    assert dict(zip(periods, totals, strict=True)) == {1: 3, 2: 5}
    own = frame.assign(Month=[1, 2, 3]).drop(columns="Step").rename(columns={"Episode": "Customer"})
    totals, periods = read_results(own, "short", "month", episode="customer")
    assert dict(zip(periods, totals, strict=True)) == {3: 3, 2: 5}
    for repeated in (frame.assign(Step=0), frame.drop(columns="Step")):
        with pytest.raises(mc.InputError, match="row 2: this repeats"):
            read_results(repeated, "short", "month")
    with pytest.raises(mc.InputError, match="--period"):
        read_results(frame, "short")


@pytest.mark.parametrize(
    "days",
    [
        ["2026-10-01", "2026-03-31", "2026-10-01"],
        ["2026-10", "2026-03", "2026-10"],
        pd.to_datetime([9, 2, 9], unit="D"),
    ],
)
def test_dates_put_the_episodes_in_order(days):
    frame = pd.DataFrame({"episode": list("abc"), "day": days, "reward": 1})
    assert read_results(frame, period="day")[1].tolist() == [2, 1, 2]


@pytest.mark.parametrize("first", ["2026-03-31", "01/02/2026"])
def test_a_date_that_can_be_read_in_two_ways_is_refused(first):
    frame = pd.DataFrame({"episode": ["a", "b"], "day": [first, "01/02/2026"], "reward": 1})
    with pytest.raises(mc.InputError, match="dates such as 2026-03-31"):
        read_results(frame, period="day")
