import json
import shlex

import pandas as pd
import pytest

import mclib as mc
from mclib import offline
from mclib.cli import main
from mclib.offline.files.policies import as_policy

NAMES = {"episode": "Shop", "step": "Day", "state": ["Stock", "Promo"], "action": "Order", "reward": "Profit"}


def export(days):
    """One shop, whose profit counts its days."""
    rows = [("North", day, 7 * k % 12, "yes" if k % 2 else "no", k % 3, k) for k, day in enumerate(days)]
    return pd.DataFrame(rows, columns=["Shop", "Day", "Stock", "Promo", "Order", "Profit"])[::-1]


def read(days, **more):
    return mc.read_log(export(days), **NAMES | more)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%a %d/%m/%Y %H:%M",
    ],
)
def test_steps_may_be_dates_in_any_spelling(spelling):
    days = pd.date_range("2025-12-20", periods=50)
    log = read(days.strftime(spelling))
    assert log.reward.tolist() == list(range(50))
    assert (log.columns["date"] == days.to_numpy()).all()


@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2026-01-31", periods=40, freq="ME"),
        pd.date_range("2026-01-01", periods=40, freq="W"),
        pd.date_range("2026-01-01", periods=40, freq="h"),
        pd.bdate_range("2026-01-01", periods=40),
        pd.date_range("2026-03-10", periods=40, tz="Europe/Berlin").astype(str),
    ],
    ids=["months", "weeks", "hours", "closed at weekends", "a change of clocks"],
)
def test_a_step_lasts_as_long_as_the_others(days):
    assert read(days).reward.tolist() == list(range(40))
    with pytest.raises(mc.InputError, match="episode 'North' has a gap"):
        read(days.delete(20))
    with pytest.raises(mc.InputError, match="twice"):
        read(days.insert(20, days[20]))


def test_dates_that_read_two_ways_need_their_format():
    days = ["01/02/2026", "01/03/2026", "01/04/2026"]
    with pytest.raises(mc.InputError, match=r"could have its day or its month first.*%d/%m/%Y"):
        read(days)
    assert str(read(days, date_format="%d/%m/%Y").columns["date"][-1]).startswith("2026-04-01")
    assert str(read(days, date_format="%m/%d/%Y").columns["date"][-1]).startswith("2026-01-04")


@pytest.mark.parametrize(
    ("odd", "message"), [("02/14/2026", "in one way"), ("soon", "'soon'"), ("", "is ''")]
)
def test_an_odd_date_is_named(odd, message):
    with pytest.raises(mc.InputError, match=f"row 2: .*{message}"):
        read(["12/02/2026", "13/02/2026", odd])


@pytest.mark.parametrize(
    ("bins", "stocks"), [(5, [0, 5, 0, 5]), ([0, 2, 8], [0, 2, 2, 8]), (0.1, [0, 7, 2, 9])]
)
def test_a_binned_value_is_its_lower_edge(bins, stocks):
    log = read(range(4), bins={"stock": bins})
    assert [state for state, _, _ in log[0]] == list(zip(stocks, ["no", "yes"] * 2, strict=True))


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        ({"stock": [3, 6]}, "below its lowest bin"),
        ({"stock": [3, 1]}, "edges that rise"),
        ({"profit": 2}, "not in the state"),
    ],
)
def test_bad_bins_are_named(bins, message):
    with pytest.raises(mc.InputError, match=message):
        read(range(4), bins=bins)


def test_a_policy_is_a_table_or_a_function_of_the_same_columns(tmp_path):
    names = NAMES | {"bins": {"stock": 5}}
    log = read(range(24), **names)
    rule = as_policy(lambda stock, promo: 2 if stock < 5 or promo == "yes" else 0, log)
    offline.write_policy(rule, tmp_path / "policy.csv", **names)
    assert (tmp_path / "policy.csv").read_text().startswith("stock,promo,order,probability\n0,no,2,")
    unbinned = pd.DataFrame(
        [
            (stock, promo, 2 if stock < 5 or promo == "yes" else 0)
            for stock in range(12)
            for promo in ("no", "yes")
        ],
        columns=["STOCK", "promo", "order"],
    )
    for source in (tmp_path / "policy.csv", unbinned):
        policy = mc.read_policy(source, **names)
        assert all(policy[state] == rule[state] for state in log.states)
    with pytest.raises(mc.InputError, match="has another action in row"):
        mc.read_policy(unbinned, **NAMES, bins={"stock": 6})


def test_any_column_may_hold_the_groups():
    assert read(range(3), group="shop").columns["group"].tolist() == ["North"] * 3


def test_ids_come_in_the_order_in_which_they_count():
    ids = ["week-10", " week-9", "week-9", 3, "TRUE1"]
    frame = pd.DataFrame({"episode": ids, "step": [0, 0, 1, 0, 0], "state": 0, "action": 0, "reward": 0})
    for table in (frame, frame.astype(str)):
        assert offline.episode_labels(mc.read_log(table)).tolist() == [3, "TRUE1", "week-9", "week-10"]


def test_one_long_history_needs_no_episode_column():
    frame = export(range(100, 105)).drop(columns="Shop")
    log = mc.read_log(frame, continuing=True, **NAMES | {"episode": "episode"})
    assert log.lengths.tolist() == [5] and "propensity" not in log.columns


def test_a_missing_column_gets_the_command_that_works(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    own = ["Season", "Day of season", "Opening stock", "Units ordered", "Profit", "propensity", "short"]
    pd.read_csv(offline.sample("shop-log.csv")).set_axis(own, axis="columns").to_csv(
        "export.csv", index=False
    )
    policy = ["--policy", str(offline.sample("shop-policy.csv")), "--json"]
    assert main(["evaluate", str(offline.sample("shop-log.csv")), *policy]) == 0
    expected = json.loads(capsys.readouterr().out)["interval"]
    for slip in ([], ["--state", "openingstock"]):
        assert main(["evaluate", "export.csv", *policy, *slip]) == 2
        assert main(shlex.split(capsys.readouterr().err.splitlines()[-1])[1:]) == 0
        assert json.loads(capsys.readouterr().out)["interval"] == pytest.approx(expected)
