import pickle

import numpy as np
import pytest

import mclib as mc
from mclib import importance
from mclib.importance.coverage import CoverageError, require_coverage, uncovered

HALVES = {"left": 0.5, "right": 0.5}
COIN = mc.Policy.from_table({"s": HALVES})
FORK = mc.MDP.from_outcomes(
    {
        "top": {"left": [(1, "safe", 0)], "right": [(1, "ledge", 0)]},
        "safe": {"left": [(1, None, 1)], "right": [(1, None, 2)]},
        "ledge": {"left": [(1, "gap", 3)], "right": [(1, "safe", 0)]},
        "gap": {"left": [(1, None, 4)], "right": [(1, None, 5)]},
    },
    start="top",
)
BEHAVIOUR = mc.Policy.from_rule(FORK, lambda state: "left" if state == "gap" else HALVES)
EPISODES = mc.simulate(FORK, BEHAVIOUR, 60, rng=0)
LOG = EPISODES.with_columns(propensity=BEHAVIOUR.probability_of(EPISODES))
ESTIMATORS = ["ordinary", "weighted", "per_decision", "running", "predict", "predict_q"]


def turning(top, ledge="left"):
    return mc.Policy.from_table({"top": top, "safe": "left", "ledge": ledge, "gap": HALVES})


def log_of(actions, propensity):
    return mc.Episodes.from_steps([[("s", action, 1)] for action in actions]).with_columns(
        propensity=propensity
    )


@pytest.mark.parametrize("behaviour", [BEHAVIOUR, None])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_gap_within_reach_is_an_error_that_names_the_pair(name, behaviour):
    with pytest.raises(CoverageError, match=r"\('gap', 'right'\)") as raised:
        getattr(importance, name)(LOG, turning("right"), behaviour)
    assert pickle.loads(pickle.dumps(raised.value)).pairs == [("gap", "right")]


@pytest.mark.parametrize("behaviour", [BEHAVIOUR, None])
def test_a_gap_out_of_reach_spoils_only_the_values_that_depend_on_it(behaviour):
    target = turning("left")
    assert importance.weighted(LOG, target, behaviour).value == 1
    v, q = importance.predict(LOG, target, behaviour), importance.predict_q(LOG, target, behaviour)
    assert [v["top"], v["safe"], q["gap", "left"], q["ledge", "right"]] == pytest.approx([1, 1, 4, 1])
    assert np.isnan(
        [v["gap"], v["ledge"], v.standard_error["gap"], q["ledge", "left"], q["top", "right"]]
    ).all()


def test_the_environment_shows_a_gap_before_any_episode():
    require_coverage(FORK, turning("right", ledge="right"), BEHAVIOUR)
    with pytest.raises(CoverageError) as raised:
        require_coverage(FORK, turning("right"), BEHAVIOUR)
    assert raised.value.pairs == [("gap", "right")]


def test_a_gap_counts_however_seldom_the_target_takes_it():
    target = mc.Policy.from_rule(FORK, lambda state: {"left": 1 - 1e-9, "right": 1e-9})
    assert uncovered(LOG, target) == uncovered(EPISODES, target, BEHAVIOUR) == [("gap", "right")]
    with pytest.raises(CoverageError):
        require_coverage(FORK, target, BEHAVIOUR)


def test_a_gap_is_within_reach_from_the_start_of_any_episode():
    log = mc.Episodes.from_steps([[("safe", "right", 2)], [("gap", "left", 4)]])
    assert uncovered(log, turning("left"), BEHAVIOUR) == [("gap", "right")]


def test_the_target_needs_a_choice_only_where_it_can_go():
    assert importance.weighted(LOG, mc.Policy.from_table({"top": "left", "safe": "right"})).value == 2
    with pytest.raises(mc.InputError, match="no choice: 'ledge'"):
        importance.weighted(LOG, mc.Policy.from_table({"top": "right", "safe": "right"}))


def test_the_check_can_be_left_to_the_caller():
    assert importance.ordinary(log_of(["left"], 1.0), COIN, check=False).value == 0.5


@pytest.mark.parametrize(
    ("actions", "propensity", "missing"),
    [
        (["left"], 1.0, True),
        (["left", "wait"], [0.3, 0.7], True),
        (["left", "left"], [0.5, 0.7], False),
        (["left", "wait"], [1.0, 0.5], True),
        (["left", "wait", "wait"], [0.3, 0.7, 0.8], False),
        (["left", "wait", "wait"], [0.3, 0.7, 0.6], False),
        (["left", "wait"], [0.9, 0.9], False),
        (["left"] * 29, 0.5, False),
        (["left"] * 30, 0.5, True),  # 0.5 ** 30 is the first power below one in a billion
        (["left"] * 100, 0.99, False),
        (["left", "wait", "nap"] * 50, 0.333, True),
        (["left"] * 40_000 + ["right"], 0.5, False),
    ],
)
def test_never_logged_is_an_error_only_when_luck_cannot_explain_it(actions, propensity, missing):
    assert uncovered(log_of(actions, propensity), COIN) == [("s", "right")] * missing


def test_an_action_that_both_policies_rarely_take_may_go_unlogged():
    target = mc.Policy.from_table({"s": {"left": 0.5, "wait": 0.4999, "right": 0.0001}})
    assert uncovered(log_of(["left", "wait"] * 500, [0.5, 0.4999] * 500), target) == []


def test_a_known_behaviour_is_believed_whatever_the_log_lacks():
    assert uncovered(log_of(["left"] * 100, 0.5), COIN, COIN) == []
