import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mclib as mc
from benchmarks import improvement
from mclib import offline
from mclib.cli import main
from mclib.governance import improvement_page
from mclib.offline.cautious import action_values
from mclib.offline.prepared.steps import Steps


def bandit(means, tries, seed=0):
    """One decision an episode, with each action tried this often."""
    action = np.repeat(np.arange(len(means)), tries)
    rng = np.random.default_rng(seed)
    reward = np.take(means, action) + rng.normal(size=len(action))
    table = {"step": 0, "state": "s", "action": action, "reward": reward}
    frame = pd.DataFrame(table | {"propensity": np.divide(tries, sum(tries))[action]})
    return frame.assign(episode=rng.permutation(len(frame)))


def test_probability_moves_only_where_the_log_supports_it():
    log = mc.read_log(bandit([0, 1, 5], [497, 500, 3]))
    assert offline.cautious_policy(log)["s"] == pytest.approx({1: 0.997, 2: 0.003})
    assert offline.cautious_policy(log, caution=0)["s"] == pytest.approx({2: 1})
    assert offline.cautious_policy(log, caution=99)["s"] == pytest.approx({0: 0.497, 1: 0.5, 2: 0.003})


def test_an_action_value_averages_the_reward_and_the_next_states_value():
    rng = np.random.default_rng(0)
    worth = rng.choice([0.0, 10.0], 4000)
    first = rng.normal(size=4000) - 0.8 * worth  # a good state tends to follow a poor reward
    log = mc.Episodes.from_steps(
        [[("start", "go", r), (v, "go", v)] for r, v in zip(first, worth, strict=True)]
    )
    steps = Steps(log.with_columns(propensity=1), 0.9, offline.Options())
    q, error = action_values(steps, offline.logging_policy(log))
    targets = first + 0.9 * worth
    assert (q[0], error[0]) == pytest.approx((targets.mean(), targets.std() / np.sqrt(4000)), rel=1e-3)


def test_the_shop_gains_most_of_what_it_could():
    task = improvement.SHOP
    result = mc.improve(task.log(2000, np.random.default_rng(0)))
    gain = task.gain(result.policy)
    assert result.interval[0] < gain < result.interval[1] and gain > 0.7 * task.best_gain
    assert len(result.learned_from) == len(result.decision.held_out) == 1000


def test_equal_actions_are_seldom_said_to_differ():
    logs = 100
    improved = sum(
        mc.improve(mc.read_log(bandit([0] * 5, [80] * 5, seed))).policy is not None for seed in range(logs)
    )
    assert improved <= logs * 0.025 + 4 * np.sqrt(logs * 0.025)


def test_the_result_does_not_depend_on_the_order_of_rows():
    frame = bandit([0, 0.5], [400, 400])
    first, second = (mc.improve(mc.read_log(rows)) for rows in (frame, frame[::-1]))
    assert first.verdict == "improved" and first.interval == second.interval


def test_copies_of_an_episode_stay_on_one_side_of_the_split():
    log = mc.read_log(bandit([0, 1], [200, 200]))
    result = mc.improve(log[np.repeat(np.arange(400), 3)])
    assert result.verdict == "improved" and len(result.learned_from) == 600
    assert not np.isin(result.decision.held_out.reward, result.learned_from.reward).any()


def test_the_page_keeps_labels_as_text_and_names_what_to_try():
    frame = bandit([0, 1, 1], [500, 495, 5]).assign(state="<script>")
    page = improvement_page(mc.improve(mc.read_log(frame)))
    assert "<script>" not in page and "<td>&lt;script&gt;</td><td>2</td>" in page


def test_the_command_writes_a_policy_only_if_it_passed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(means, *more):
        bandit(means, [500, 500]).rename(columns={"action": "Offer"}).to_csv("log.csv", index=False)
        status = main(["improve", "log.csv", "--action", "offer", "--out", "new.csv", "--json", *more])
        return json.loads(capsys.readouterr().out) if status == 0 else status

    nothing = run([0, 0])
    assert (nothing["verdict"], nothing["value"], nothing["interval"]) == ("no_improvement_shown", None, None)
    assert nothing["reasons"] and Path("new.html").exists() and not Path("new.csv").exists()
    better = run([0, 1])
    assert better["verdict"] == "improved" and better["interval"][0] < 0.5 < better["interval"][1]
    assert mc.read_policy("new.csv", action="offer")["s"] == {1: 1.0}
    assert run([0, 1], "--out", "log.csv") == 2 and "is the log itself" in capsys.readouterr().err


def test_a_logger_that_never_varied_cannot_be_improved_on():
    frame = bandit([0, 1], [300, 300]).drop(columns="propensity")
    log = mc.read_log(frame.assign(state=frame.action))
    with pytest.raises(mc.InputError, match="no propensities"):
        mc.improve(log)
    assert mc.improve(log, assume_no_confounding=True).verdict == "no_improvement_shown"
