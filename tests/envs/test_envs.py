import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mclib as mc
from mclib.envs.cards import add_card
from tests.strategies import quick, seeds

MAZE = mc.envs.maze()
WALKS = mc.envs.maze_walks(MAZE)
BLACKJACK = mc.envs.blackjack()


def test_the_four_walks():
    assert WALKS.lengths.tolist() == [18, 22, 20, 38]
    assert mc.episode_returns(WALKS).tolist() == [7, 3, 5, -13]
    first, every = mc.predict(WALKS), mc.predict(WALKS, visits="every")
    cells = [(7, 7), (5, 0), (5, 3), (3, 3), (3, 5), (0, 1)]
    assert [every[cell] for cell in cells] == pytest.approx([0.5, 1, 6.6, 10.5, 16.2, 24])
    assert [first[cell] for cell in cells] == pytest.approx([0.5, -4, 7.5, 31 / 3, 16, 24])
    assert np.count_nonzero(first.counts.array) == 39
    assert np.count_nonzero(abs(first.array - every.array) > 1e-9) == 11


def test_with_free_steps_every_visited_cell_is_worth_24():
    v = mc.predict(mc.envs.maze_walks(mc.envs.maze(step_reward=0)), visits="every").array
    assert v[~np.isnan(v)].tolist() == [24] * 39


def test_the_maze_exactly():
    best = mc.exact.optimal(MAZE)
    assert (best.values[7, 7], best.values[0, 0]) == pytest.approx((7, 0))
    counting = mc.envs.maze(step_reward=1, goal_reward=1)
    assert mc.exact.start_value(counting, mc.Policy.uniform(counting)) == pytest.approx(960.43, abs=0.005)


def test_walls_and_edges_stay_put_and_cost_a_step():
    for action in ("up", "down", "right"):
        assert MAZE.outcomes((7, 7), action) == [(1, (7, 7), -1)]


def test_moves_may_be_names_initials_or_numbers_and_a_short_walk_is_cut_off():
    walks = mc.envs.maze_walks(mc.envs.maze("\n  g . s \r\n"), [[2, 2], ["left", "L"], "l"])
    assert walks[0] == walks[1]
    assert walks.ended.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("layout", "walk", "cause"),
    [
        ("G.\nS", "", "Row 1 of the maze has 1 cells"),
        ("G?S", "", r"has '\?'"),
        ("G..", "", "no start"),
        ("", "", "no start"),
        ("S..", "", "no goal"),
        ("GS", "X", "Move 0 of walk 0"),
        ("GS", "LL", "reaches the goal after 1"),
    ],
)
def test_a_faulty_map_or_walk_is_refused_with_its_cause(layout, walk, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.envs.maze_walks(mc.envs.maze(layout), [walk])


@quick
@given(st.integers(1, 12), st.integers(2, 12), st.floats(0, 1), seeds)
def test_a_random_maze_is_seeded_and_solvable_from_every_cell(rows, columns, walls, seed):
    layout = mc.envs.random_layout(rows, columns, walls=walls, rng=seed)
    assert layout == mc.envs.random_layout(rows, columns, walls=walls, rng=seed)
    assert np.isfinite(mc.exact.optimal(mc.envs.maze(layout)).values.array).all()


def test_blackjack_when_sticking_on_20():
    policy = mc.Policy.from_rule(BLACKJACK, lambda s: "stick" if s[0] >= 20 else "hit")
    assert mc.exact.values(BLACKJACK, policy)[13, 2, True] == pytest.approx(-0.2772041918, abs=1e-10)
    assert mc.exact.start_value(BLACKJACK, policy) == pytest.approx(-0.3501111, abs=1e-7)


@pytest.mark.parametrize(
    ("ace", "lowest_stick"),
    [(False, [17, 13, 13, 12, 12, 12, 17, 17, 17, 17]), (True, [19, 18, 18, 18, 18, 18, 18, 18, 19, 19])],
)
def test_the_best_blackjack_policy_is_sutton_and_bartos_figure_5_2(ace, lowest_stick):
    best = mc.exact.optimal(BLACKJACK)
    assert best.start_value == pytest.approx(-0.0431131, abs=1e-7)
    for dealer, lowest in enumerate(lowest_stick, start=1):
        assert [t for t in range(12, 22) if "stick" in best.policy[t, dealer, ace]] == list(range(lowest, 22))


@pytest.mark.parametrize(
    ("hand", "card", "result"),
    [((21, True), 1, (12, False)), ((11, True), 1, (12, True)), ((10, False), 1, (21, True))],
)
def test_only_one_ace_counts_as_eleven(hand, card, result):
    assert add_card(hand, card) == result


def test_the_random_walk_and_the_loop():
    walk = mc.envs.random_walk()
    assert mc.exact.values(walk, mc.Policy.uniform(walk)).array == pytest.approx(np.arange(1, 6) / 6)
    assert mc.exact.start_value(mc.envs.loop(), mc.Policy.from_table({"s": "left"})) == pytest.approx(1)
