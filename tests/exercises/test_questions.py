"""What must hold of every question in every chapter."""

import ast
import json
import re
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest

from mccourse.assignment.public import assessed_view, public_sheet
from mccourse.assignment.stamp import Stamp
from mccourse.notebook.answers import Program
from mccourse.notebook.generation import write_notebooks
from mccourse.notebook.statements import statements_of
from mccourse.questions.chapters import headings
from mccourse.questions.export import chapter_data
from mccourse.questions.feedback import result_markdown
from mccourse.runner.checker import Checker
from mccourse.runner.local import run_here
from mccourse.runner.replay import Replay
from mccourse.student.submission import open_notebook
from mclib.course import (
    CHAPTERS,
    Agent,
    Choice,
    Claims,
    Expression,
    Function,
    Number,
    Order,
    Runner,
    check_notebook,
    section,
)

ROOT = Path(__file__).parents[2]
REVIEW = [
    f"{kind}{n}" for kind, count in {"S": 5, "L": 5, "A": 3, "M": 10}.items() for n in range(1, count + 1)
]


@pytest.fixture(scope="module")
def runner():
    with Runner() as warm:
        yield warm


def loadable(chapter):
    try:
        return chapter.questions
    except Exception:  # the tests of that chapter report it, and the other chapters' still run
        return []


def each_question(kinds=object):
    chosen = [asked for chapter in CHAPTERS for asked in loadable(chapter) if isinstance(asked, kinds)]
    return pytest.mark.parametrize("asked", chosen, ids=lambda asked: asked.id)


each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)


def seeds(asked, count):
    """Only code meets drawn inputs. Slow code gets one draw, and `benchmarks/agents.py` measures the agents."""
    return range(count if isinstance(asked, Function) and asked.seconds == Function.seconds else 1)


def value_in(source):
    return ast.literal_eval(ast.parse(source).body[0].value)


def result_for(asked, source, seed=0):
    """Mark some source. Inputs are drawn from the answer's text, so a comment in it changes the seed."""
    reseeded = re.sub(r"(?m)^(def .*)$", rf"\1  # {seed}", source) if seed else source
    with closing(Replay(run_here)) as replay:
        return Checker(Program([reseeded], [asked]), replay).check([asked])[0]


@each_question()
def test_the_solution_earns_full_marks(asked):
    for seed in seeds(asked, 8):
        result = result_for(asked, asked.solution_source, seed)
        assert (result.status, result.score) == ("right", asked.points), result.feedback


@each_question(Function)
def test_a_differently_written_answer_earns_full_marks(asked):
    source = asked.source_of(asked.alternative)
    assert source != asked.solution_source
    for seed in seeds(asked, 8):
        result = result_for(asked, source, seed)
        assert result.status == "right", result.feedback


@each_question()
def test_the_blank_earns_nothing_even_when_touched(asked):
    assert result_for(asked, asked.blank_source).status == "blank"
    assert result_for(asked, asked.blank_source, seed=1).score == 0


@each_question()
def test_each_known_mistake_fails_with_its_own_hint(asked):
    once = replace(asked, tries=1) if isinstance(asked, Agent) else asked
    for name, source in asked.mistake_sources.items():
        for seed in seeds(asked, 3):
            result = result_for(once, source, seed + 1)
            assert result.score < asked.points, name
            assert result.misconceptions == (name,), f"{name} got: {result.feedback}"
            assert asked.misconceptions[name] in result.feedback
    hints = list(asked.misconceptions.values())
    assert all(hints)
    assert len(set(hints)) == len(hints)


@each_question((Choice, Claims, Expression, Number, Order))
def test_every_variant_passes_its_solution_and_tells_its_mistakes_apart(asked):
    for variant in map(asked.variant, range(1, 41)):
        assert (variant.id, variant.name, variant.points) == (asked.id, asked.name, asked.points)
        assert variant.mark(value_in(variant.solution_source)).share == 1
        assert variant.mark(value_in(variant.blank_source)).problem == "blank"
        for name, source in variant.mistake_sources.items():
            mark = variant.mark(value_in(source))
            assert (mark.share < 1, mark.misconceptions) == (True, (name,)), variant.statement
            assert variant.misconceptions[name] in mark.feedback
        assert len({option.text for option in variant.lettered.values()}) == len(variant.lettered)


@each_question()
def test_the_public_view_holds_no_hint_or_solution(asked):
    variant = asked.variant(1)
    public = json.dumps(variant.public())
    secrets = [variant.explanation, variant.solution_source, *variant.misconceptions.values()]
    secrets += [asked.written.model_answer, *asked.written.rubric] if asked.written else []
    assert [secret for secret in secrets if len(secret) > 20 and json.dumps(secret)[1:-1] in public] == []


@each_question()
def test_an_assessed_papers_check_tells_a_slip_from_an_answer(asked):
    (public,) = public_sheet(Stamp("", "quiz", "Quiz", [assessed_view(asked)]), "").questions
    slip = f"def {asked.name}(*given): slip" if isinstance(asked, Function) else f"{asked.name} = '?'"
    assert "Well formed" in result_markdown(result_for(public, asked.solution_source), public)
    assert "error" in result_markdown(result_for(public, slip), public).lower()


@each_question(Choice)
def test_no_hint_names_the_right_option(asked):
    text = asked.lettered[asked.key].text.lower().rstrip(".")
    for hint in asked.misconceptions.values():
        assert not re.search(rf"\b(answer is|option|choose) {asked.key}\b", hint)
        assert len(text) < 12 or text not in hint.lower()


@each_question(Number)
def test_no_hint_states_the_number(asked):
    def numbers(text):
        return {float(found) for found in re.findall(r"(?<![\w.{^])-?\d+(?:\.\d+)?", text)}

    new = numbers(" ".join([asked.hint, *asked.misconceptions.values()])) - numbers(asked.prompt) - {0, 1}
    assert not [number for number in new if abs(number - asked.answer) <= asked.tolerance]


@each_question(Function)
def test_nothing_shown_to_the_learner_holds_the_solution(asked):
    solution = statements_of(asked.solution_source, 0)[-1].source
    body = solution.split('"""')[-1]
    assert body.strip() not in asked.blank_source + asked.supplied_source + asked.statement
    long_lines = [line.strip() for line in body.splitlines() if len(line.strip()) > 25]
    assert not [line for line in long_lines for hint in asked.misconceptions.values() if line in hint]
    assert asked.mistakes


@each_question()
def test_the_section_that_teaches_it_exists(asked):
    assert asked.section in headings(section(asked.section).chapter)


@each_chapter
def test_a_chapter_has_enough_of_each_kind(chapter):
    kinds = Counter(asked.kind for asked in chapter.graded)
    assert kinds.total() >= 8
    assert kinds["function"] >= 3
    assert kinds["number"] >= 2
    assert len({asked.title for asked in chapter.graded}) == len(chapter.graded)


@each_chapter
def test_a_chapter_embeds_its_quick_checks_and_its_exercises(chapter):
    cells = nbformat.read(ROOT / "book" / f"{chapter.name}.ipynb", 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    quick = {asked.id for asked in chapter.questions if asked.quick}
    assert quick
    assert quick <= set(re.findall(r'mc\.ask\("([\w-]+)"\)', code))
    assert f'mc.course.exercises("{chapter.name}")' in code


@each_chapter
def test_keys_cannot_be_guessed_from_their_place_or_length(chapter):
    choices = [asked for asked in chapter.questions if type(asked) is Choice]
    keys = Counter(asked.key for asked in choices)
    assert max(keys.values(), default=0) <= (len(choices) + 1) // 2
    shortest = [
        asked.id
        for asked in choices
        if all(
            len(asked.lettered[asked.key].text) < len(each.text) for each in asked.options if not each.holds
        )
    ]
    assert len(shortest) <= (len(choices) + 1) // 2, shortest
    for asked in chapter.questions:
        assert not isinstance(asked, Claims) or len(set(asked.key.values())) == 2, asked.id


def test_every_letter_is_a_key_about_as_often():
    keys = Counter(asked.key for chapter in CHAPTERS for asked in chapter.questions if type(asked) is Choice)
    assert min(keys[letter] for letter in "ABCD") >= keys.total() / 8


def test_each_review_question_is_graded():
    covered = {name for chapter in CHAPTERS for asked in chapter.graded for name in asked.covers.split()}
    assert covered == set(REVIEW)


@each_chapter
def test_the_committed_notebooks_are_those_that_the_bank_gives(chapter, tmp_path):
    for path in write_notebooks(chapter, tmp_path):
        nbformat.validate(nbformat.read(path, 4))
        committed = ROOT / path.relative_to(tmp_path)
        assert json.loads(committed.read_bytes()) == json.loads(path.read_bytes()), (
            "run python -m mclib.course"
        )


@each_chapter
def test_the_solution_notebook_earns_everything_and_the_exercise_notebook_nothing(chapter, runner):
    solved = check_notebook(open_notebook(ROOT / "solutions" / f"{chapter.name}.ipynb"), runner)
    blank = check_notebook(open_notebook(ROOT / "exercises" / f"{chapter.name}.ipynb"), runner)
    assert [result.feedback for result in solved.results if result.status != "right"] == []
    assert (solved.sheet.name, solved.score) == (chapter.name, chapter.max_score)
    assert (blank.sheet.name, {result.status for result in blank.results}) == (chapter.name, {"blank"})
    for asked, result in zip(chapter.graded, solved.results, strict=True):
        assert result.prose.split() == (asked.written.model_answer.split() if asked.written else [])


@each_chapter
def test_an_export_without_solutions_holds_none(chapter):
    full, bare = (
        json.dumps(chapter_data(chapter, solutions), allow_nan=False) for solutions in (True, False)
    )
    for asked in chapter.graded:
        secrets = [asked.solution_source, *([asked.written.model_answer] if asked.written else [])]
        for secret in map(json.dumps, secrets):
            assert secret in full
            assert secret not in bare
