import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import mclib as mc
from mclib.core import svg


def words(picture):
    return [text.text for text in ElementTree.fromstring(picture).iterfind(".//{*}text") if text.text]


def test_a_maze_shows_each_value_in_its_cell():
    assert words(mc.exact.optimal(mc.envs.maze("G..S")).values.svg()) == ["G", "24", "23", "22", "S"]


def test_a_blackjack_policy_shows_where_it_sticks_and_what_is_ringed():
    policy = mc.Policy.from_rule(mc.envs.blackjack(), lambda s: "stick" if s[0] >= 20 else "hit")
    picture = policy.svg(ring=[(20, 1, True)])
    assert [word for word in words(picture) if word in "SH"] == 2 * (["S"] * 20 + ["H"] * 80)
    assert picture.count('stroke="#d55e00"') == 1


@pytest.mark.parametrize("world", [mc.envs.maze, mc.envs.blackjack, mc.envs.racetrack, mc.envs.random_walk])
@pytest.mark.filterwarnings("error")
def test_results_draw_themselves_even_when_mostly_unknown(world):
    env = world()
    episodes = mc.simulate(env, mc.Policy.uniform(env), 2, rng=0)
    for result in (
        mc.predict(episodes),
        mc.predict_q(episodes),
        mc.control.epsilon_greedy(env, 2, 0, batch_size=1),
    ):
        ElementTree.fromstring(result._repr_html_())
        assert not re.search(r"\b(nan|inf)\b", result.svg())


def test_states_with_no_map_are_left_as_text():
    assert mc.exact.optimal(mc.envs.calamari_shop()).values._repr_html_() is None
    assert mc.Policy.from_table({"A": "go"})._repr_html_() is None


def test_the_name_of_a_curve_stays_text():
    assert "<b>" in words(svg.curve({"<b>": ([1, 10, 100], [3, 2, 1])}, exact=0.5, log=True))


def test_pictures_and_labs_need_numpy_alone():
    program = (
        "import sys; sys.modules.update(matplotlib=None, scipy=None, pandas=None, IPython=None); import mclib as mc\n"
        "[getattr(mc.labs, name)().html() for name in mc.labs.__all__]\n"
        "print(mc.exact.optimal(mc.envs.maze()).policy.svg()[:4])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "<svg"
