import numpy as np
import pytest

import mclib as mc
from mclib import offline
from mclib.governance import ReusedEpisodesError, gate
from mclib.governance.reuse import require_unseen
from mclib.offline.prepared.fingerprints import digest


def labelled(log, first):
    return log.with_columns(episode=log.episode + first)


def clicks(n, rng, items=60):
    env = mc.MDP.from_outcomes({0: {item: [(0.1, None, 1), (0.9, None, 0)] for item in range(items)}}, 0)
    return mc.simulate(env, mc.Policy.uniform(env), n, rng=rng)


def test_one_season_is_found_after_renumbering_repricing_and_saving(retail, tmp_path):
    leak = mc.Episodes.concatenate([retail.past, retail.held_out[123:124]])
    offline.write_log(labelled(leak.with_reward(2 * leak.reward + 1), 5_000), tmp_path / "past.csv")
    with pytest.raises(ReusedEpisodesError, match=r"such as episode 123\."):
        gate(
            retail.held_out,
            retail.even,
            retail.history,
            chosen_on=mc.read_log(tmp_path / "past.csv"),
            candidates_tried=1,
        )


def test_clicks_are_found_by_label_and_content_together():
    log = labelled(clicks(1_000, 0), 0)
    with pytest.raises(ReusedEpisodesError, match="such as episode 490, 491"):
        require_unseen(log[490:], log[:500])


@pytest.mark.parametrize("part", [2_000, 1_600])
def test_a_shuffled_and_renumbered_copy_of_clicks_is_found(part):
    log = clicks(2_000, 0)
    with pytest.raises(ReusedEpisodesError):
        require_unseen(labelled(log[np.random.default_rng(0).permutation(2_000)[:part]], 10_000), log)


def test_single_steps_are_found_by_their_rewards():
    log = clicks(1_000, 0, items=2).with_reward(np.random.default_rng(0).normal(size=1_000))
    with pytest.raises(ReusedEpisodesError):
        require_unseen(labelled(log[470:], 10_000), log[:500])


@pytest.mark.parametrize("days", [1, 3, 5, 7, 10, 14])
def test_independent_logs_with_the_same_labels_are_accepted_however_many_twins_they_have(days):
    shop = mc.envs.calamari_shop(days=days)
    log = shop.log(mc.envs.historical_policy(shop), 8_000, rng=days)
    twins = [require_unseen(log[k : k + 400], log[k + 400 : k + 800]) for k in range(0, 8_000, 800)]
    assert sum(twins) > 0 or days > 3


def test_the_gate_says_when_content_cannot_tell(offers):
    decision = gate(
        offers.log(rng=1), offers.new, offers.old, chosen_on=offers.log(rng=2), candidates_tried=1
    )
    assert "cannot be ruled out" in decision.caveats[-1]


def test_the_digest_ignores_form_and_notices_content(retail, tmp_path):
    log, columns = retail.past.with_reward(retail.past.reward / 7), ["group", "propensity", "short"]
    offline.log_frame(log[::-1]).sample(frac=1, random_state=0).to_csv(tmp_path / "log.csv", sep=";")
    assert digest(mc.read_log(tmp_path / "log.csv"), columns) == digest(log, columns)

    frame = offline.log_frame(log)
    changes = {
        "state": "x",
        "action": 15,
        "reward": frame.reward[7] + 1e-5,
        "propensity": 0.123,
        "group": "x",
    }
    digests = {digest(log, columns), digest(log[1:], columns), digest(log[[0, *range(len(log))]], columns)}
    for column, value in {**changes, "short": not frame.short[7]}.items():
        changed = frame.copy()
        changed.loc[7, column] = value
        digests.add(digest(mc.read_log(changed), columns))
    digests.add(digest(mc.read_log(frame.assign(step=29 - frame.step)), columns))
    assert len(digests) == 10
