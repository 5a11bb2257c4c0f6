from collections import Counter

import pytest

import mclib as mc

racetrack = mc.envs.racetrack


def chances(env, state, action):
    total = Counter()
    for probability, following, reward in env.outcomes(state, action):
        assert reward == -1
        total[following] += probability
    return dict(total)


def test_a_straight_takes_as_long_as_speeds_of_1_2_3_4_4_need():
    for length, steps in [(1, 1), (3, 2), (4, 3), (10, 4), (11, 5), (14, 5), (15, 6)]:
        straight = racetrack("S" + "." * (length - 1) + "G", slip=0)
        assert mc.exact.optimal(straight).start_value == pytest.approx(-steps)


def test_a_slip_at_rest_wastes_the_step():
    assert mc.exact.optimal(racetrack("SG", slip=0.2)).start_value == pytest.approx(-1 / 0.8)


def test_a_slip_keeps_the_old_speed():
    assert chances(racetrack("S....G"), (0, 1, 0, 1), (0, 1)) == {(0, 3, 0, 2): 0.9, (0, 2, 0, 1): 0.1}


def test_a_crash_returns_to_any_place_on_the_line():
    env = racetrack("G#\n.#\nSS", slip=0)
    assert chances(env, (2, 1, 0, 0), (1, 0)) == {(2, 0, 0, 0): 0.5, (2, 1, 0, 0): 0.5}


def test_a_car_cannot_jump_the_grass_but_may_overshoot_the_finish():
    assert chances(racetrack("S.#G", slip=0), (0, 1, 0, 1), (0, 1)) == {(0, 0, 0, 0): 1}
    assert chances(racetrack("S.G#", slip=0), (0, 1, 0, 1), (0, 1)) == {None: 1}


def test_the_car_may_neither_stop_nor_break_the_limit():
    env = racetrack()
    for (_, _, up, right), allowed in zip(env.states, env.allowed.tolist(), strict=True):
        speeds = [(up + more_up, right + more_right) for more_up, more_right in env.actions]
        assert allowed == [min(speed) >= 0 and 0 < max(speed) <= 4 for speed in speeds]


def test_control_comes_near_the_fastest_lap():
    env = racetrack("##....G\n#.....G\n...####\n...####\n...####\nSSS####")
    learned = mc.control.epsilon_greedy(env, 20_000, rng=0).policy
    assert mc.exact.start_value(env, learned) > 1.05 * mc.exact.optimal(env).start_value


@pytest.mark.parametrize(("options", "message"), [({"slip": 1}, "slip"), ({"layout": "S.."}, "no goal")])
def test_a_bad_track_is_named(options, message):
    with pytest.raises(mc.InputError, match=message):
        racetrack(**options)
