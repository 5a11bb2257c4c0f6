"""The contributors' page, followed as it is printed."""

import re
from pathlib import Path

import pytest

import mclib as mc
from mclib.course import load_questions
from tests.exercises.test_questions import result_for

PAGE = (Path(__file__).parents[1] / "book" / "guide" / "contributing.md").read_text("utf-8")
WORLD, QUESTIONS = re.findall(r"```python\n(.*?)```", PAGE, flags=re.DOTALL)


def test_the_gamblers_bold_stake_wins_as_often_as_the_coin():
    names = {}
    exec(WORLD, names)
    assert mc.exact.optimal(names["gamble"]()).values[2] == pytest.approx(0.4)


def test_the_questions_load_and_are_marked(tmp_path):
    (tmp_path / "mine.py").write_text(QUESTIONS, "utf-8")
    number, function = load_questions(tmp_path / "mine.py")
    assert result_for(number, "returns_two_rewards = 3").score == 1
    assert result_for(function, function.solution_source).score == 1
    assert "first reward counts" in result_for(function, function.mistake_sources["skips_first"]).feedback
