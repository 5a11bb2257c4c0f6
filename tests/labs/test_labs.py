"""Each lab is played through the events that its page would send."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import mclib as mc

every_lab = pytest.mark.parametrize("name", mc.labs.__all__)


def events_offered(html, rng):
    """One thing that a reader could do with each control on show, and with one cell."""
    view = ElementTree.fromstring("<div>" + re.sub("(<input [^>]*)>", r"\1/>", html) + "</div>")
    events = [
        {"press": each.get("data-press")} for each in view.iter("button") if not each.get("aria-disabled")
    ]
    for field in view.iter("input"):
        low, high, step = (json.loads(field.get(key)) for key in ("min", "max", "step"))
        middle = low + step * int(rng.integers(round((high - low) / step)))
        events.append({"set": field.get("data-set"), "value": [low, high, middle][rng.integers(3)]})
    events += [{"set": m.get("data-set"), "value": m[rng.integers(len(m))].text} for m in view.iter("select")]
    if cells := re.findall(r'data-at="(\d+),(\d+)"', html):
        events += [
            {"at": list(map(int, cells[k])), "dragged": bool(k % 2)} for k in rng.integers(len(cells), size=3)
        ]
    return events


def finish(lab):
    while lab.handle({"tick": True})["running"]:
        pass


@every_lab
@pytest.mark.filterwarnings("error")
def test_no_order_of_presses_breaks_a_lab(name):
    lab, rng, seen = getattr(mc.labs, name)(), np.random.default_rng(1), set()
    reply = lab.handle({})
    for _ in range(60):
        events = events_offered(reply["html"], rng)
        ticking = reply["running"] and rng.random() < 0.5
        reply = lab.handle({"tick": True} if ticking else events[rng.integers(len(events))])
        assert not re.search(r"\b(nan|inf|None)\b", reply["html"])
        seen.add(json.dumps(reply))
    assert len(seen) > 15


@every_lab
def test_the_still_picture_is_where_the_pages_python_begins(name):
    still = getattr(mc.labs, name)()._repr_mimebundle_()["text/html"]
    assert f'data-lab="{name}"' in still
    assert getattr(mc.labs, name)().handle({})["html"] in still


def test_the_shortest_walk_earns_the_best_return_at_any_discount():
    lab = mc.labs.returns()
    for move in "left " * 4 + "up " * 4, "right " * 2 + "up " * 3 + "left " * 5:
        for press in move.split():
            lab.handle({"press": f"move {press}"})
    assert lab.readings()["Your return from S"] == "–"
    finish(lab)
    assert lab.readings() == {"Steps": "18", "Your return from S": "7", "Best possible": "7"}
    lab.handle({"set": "gamma", "value": 0.9})
    assert lab.readings()["Your return from S"] == lab.readings()["Best possible"] == "−4.33"


def test_stepping_through_the_box_counts_a_hand_as_predict_does():
    lab = mc.labs.blackjack()
    while lab.hands < 30:
        lab.handle({"press": "step"})
    rng = np.random.default_rng(0)
    expected = mc.predict(mc.simulate(lab.world, lab.policy, 1, rng=rng) for _ in range(30))
    assert lab.predictor.estimate.array == pytest.approx(expected.array, nan_ok=True)


def test_painting_the_policy_changes_the_exact_values_and_drops_the_old_hands():
    lab = mc.labs.blackjack()
    lab.handle({"press": "deal 100"})
    finish(lab)
    assert lab.hands == 100 and lab.truth[19, 7, False] < 0
    lab.handle({"at": [2, 6]})
    assert lab.hands == 0 and lab.truth[19, 7, False] == pytest.approx(0.616, abs=0.001)


def test_weights_are_equal_when_the_policies_are_and_collapse_when_they_are_not():
    lab = mc.labs.weights()
    lab.handle({"set": "rounds", "value": 60})
    assert lab.weighted.ess < 40 and lab.truth == pytest.approx(300)
    lab.handle({"set": "behaviour", "value": 0.75})
    assert lab.weighted.ess == pytest.approx(400)


def test_the_robot_finds_the_route_and_then_a_way_round_a_new_wall():
    lab = mc.labs.maze()
    lab.handle({"set": "memory", "value": "Favour recent"})
    for shortest, edits in [(18, []), (20, [[2, 7], [2, 5]])]:
        for cell in edits:
            lab.handle({"at": cell})
        for _ in range(60):
            lab.learn(20)
        assert lab.needed == pytest.approx(lab.shortest) and lab.shortest >= shortest - 1e-9


def test_at_the_slowest_speed_every_frame_is_a_new_picture():
    lab = mc.labs.maze()
    lab.handle({"press": "once"})
    lab.handle({"press": "toggle"})
    assert len({lab.handle({"tick": True})["html"] for _ in range(30)}) == 30


def test_a_wall_that_would_seal_off_the_goal_is_refused():
    lab = mc.labs.maze()
    assert "no way to the goal" in lab.handle({"at": [2, 5]})["html"]
    assert (2, 5) in lab.world.states


def test_a_bonus_hurts_only_the_learners_with_no_baseline():
    lab = mc.labs.gradient()
    lab.handle({"set": "bonus", "value": 20})
    lab.toggle()
    while lab.running:
        lab.tick()
    final = [values[-1] for values in lab.values]
    assert lab.best.start_value == pytest.approx(67 / 16)
    assert np.mean(final[:4]) + 0.5 < np.mean(final[4:]) < 67 / 16


def test_the_search_answers_a_corner_with_the_centre_and_then_blocks():
    lab = mc.labs.search()
    lab.handle({"set": "simulations", "value": 1_000})
    for cell in [0, 0], [0, 1]:
        lab.handle({"at": cell})
        lab.handle({"at": [2, 2]})  # ignored while it thinks
        finish(lab)
    assert lab.board == "XXO.O...." and lab.readings()["With perfect play"] == "A draw"


def test_ordering_as_the_optimum_does_earns_what_it_earns():
    lab = mc.labs.shop()
    for days_left in range(30, 0, -1):
        [units] = lab.rivals["optimum"][lab.stock, days_left]
        lab.handle({"press": f"order {units}"})
    assert [reward for _, _, reward in lab.steps] == pytest.approx(lab.theirs["optimum"])


def test_a_log_can_value_the_rule_only_once_the_clerk_explores():
    lab = mc.labs.shop()
    for press in ["order 5", "finish", "ask", "clerk"]:
        lab.handle({"press": press})
        assert lab.readings().get("The log says", "cannot tell") == "cannot tell"
    lab.handle({"set": "epsilon", "value": 0.8})
    lab.handle({"press": "clerk"})
    result = lab.asked[1]
    assert abs(result.value - lab.truth) < 2.3 * np.ptp(result.markov_interval) / 2


def test_the_board_sees_the_range_that_the_gate_judges_and_the_winners_curse():
    lab = mc.labs.board()
    lab.handle({"set": "confidence", "value": 0.75})
    for _ in range(5):
        low, _ = lab.scores[lab.chosen].interval_at(0.5)
        lab.decide()
        assert lab.meetings[-1][2] == (low > 0)
        lab.reset()
        while lab.running:
            lab.tick()
    estimate, truth, approved = np.transpose(lab.meetings)
    assert estimate.mean() > truth.mean() and approved.any()
