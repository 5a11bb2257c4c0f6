import pytest

from mclib.core.errors import InputError
from mclib.course import load_questions

NUMBER = "from mclib.course import Number\nQUESTIONS = [Number('mine-sum', 'What is 1 + 1?', answer={})]\n"


def saved(folder, text, name="mine.py"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("name", ["mine.py", "week 1.v2.py", "numpy.py"])
def test_a_file_loads_under_any_name_and_again_after_an_edit(tmp_path, name):
    assert load_questions(saved(tmp_path, NUMBER.format(2), name))[0].answer == 2
    assert load_questions(saved(tmp_path, "\ufeff" + NUMBER.format(3), name))[0].answer == 3
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_helper_from_a_file_beside_it_goes_into_the_solution(tmp_path):
    saved(tmp_path, "def twice(x):\n    return 2 * x\n", "_shared.py")
    text = (
        "from mclib.course import Function\nfrom ._shared import twice\n"
        "def four_times(x):\n    return twice(twice(x))\n"
        "QUESTIONS = [Function('mine-four', '', solution=four_times, cases=lambda rng: (1,))]\n"
    )
    exec(load_questions(saved(tmp_path, text))[0].solution_source, scope := {})
    assert scope["four_times"](3) == 12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\nQUESTIONS = [", "mine.py, line 2: SyntaxError"),
        ("\nQUESTIONS = [Number()]", "mine.py, line 2: NameError"),
        (NUMBER.format("float('nan')"), "mine.py, line 2: .* needs a finite answer"),
        ("questions = []", "named QUESTIONS"),
        ("QUESTIONS = [print]", "item 1 of QUESTIONS"),
        (NUMBER.format(2) + "QUESTIONS *= 2", "of its own"),
    ],
)
def test_a_faulty_file_is_told_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_questions(saved(tmp_path, text))
