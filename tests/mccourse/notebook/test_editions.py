"""A notebook is marked on the questions that it was made from."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from mccourse.notebook.editions import Sheet, UnknownEdition, sheet_for
from mccourse.notebook.generation import exercise_notebook, solution_notebook
from mclib.cli import main
from mclib.course import CHAPTERS, Number, chapter, check_notebook, read_notebook

FORMATS = Path(__file__).parents[2] / "formats"
FIRST_NAMES = json.loads((FORMATS / "question-names-v1.json").read_bytes())
NEW = Number("returns-brand-new", "?", title="New", answer=1, points=5)
STRIPPED = {
    "as it is": lambda document: document,
    "no metadata": lambda document: {"cells": document["cells"]},
    "code alone": lambda document: {"cells": [c for c in document["cells"] if c["cell_type"] == "code"]},
}
however_stripped = pytest.mark.parametrize("strip", STRIPPED.values(), ids=STRIPPED)


@pytest.fixture
def set_questions(monkeypatch):
    return lambda questions: monkeypatch.setitem(vars(chapter("returns")), "questions", questions)


def read(document):
    return read_notebook(json.dumps(document), "hw.ipynb")


@however_stripped
def test_a_first_release_notebook_keeps_its_questions_and_its_maximum(strip, set_questions, runner):
    set_questions([NEW, *chapter("returns").questions])
    report = check_notebook(read(strip(json.loads((FORMATS / "answers-v1.ipynb").read_bytes()))), runner)
    assert [result.question for result in report.results] == [
        i for i in FIRST_NAMES if i.startswith("returns-")
    ]
    assert report.score == report.max_score == 15


def test_the_first_release_is_still_worth_its_133_points():
    one_answer = {
        each.bank: next((n for i, n in FIRST_NAMES.items() if i.startswith(each.bank)), "")
        for each in CHAPTERS
    }
    sheets = [
        read({"cells": [{"cell_type": "code", "source": f"{n} = 1"}]}).sheet for n in one_answer.values() if n
    ]
    assert [asked.id for sheet in sheets for asked in sheet.questions] == list(FIRST_NAMES)
    assert sum(sheet.max_score for sheet in sheets) == 133


@pytest.mark.parametrize(("name", "facts"), json.loads((FORMATS / "editions-v2.json").read_bytes()).items())
def test_a_second_edition_notebook_keeps_its_questions_when_more_are_added(name, facts, monkeypatch):
    owner = chapter(name)
    monkeypatch.setitem(vars(owner), "questions", [NEW, *owner.questions])
    only_one_answer = f"# Edition {facts['edition']}\n{owner.graded[1].name} = 1"
    sheet = read({"cells": [{"cell_type": "code", "source": only_one_answer}]}).sheet
    assert (len(sheet.questions), sheet.max_score) == (facts["questions"], facts["points"])


@however_stripped
def test_each_later_edition_is_known_with_no_list_to_keep(strip, set_questions, runner):
    questions = chapter("returns").questions
    earlier, worth = solution_notebook("returns"), chapter("returns").max_score
    set_questions([NEW, *questions])
    for document, points in [(earlier, worth), (solution_notebook("returns"), worth + NEW.points)]:
        report = check_notebook(read(strip(document)), runner)
        assert report.score == report.max_score == points


def test_deleting_a_question_does_not_lower_the_maximum(set_questions):
    set_questions([NEW, *chapter("returns").questions])
    document = exercise_notebook("returns")
    document["cells"] = [cell for cell in document["cells"] if "brand" not in "".join(cell["source"])]
    for strip in STRIPPED.values():
        assert NEW in read(strip(document)).sheet.questions


@however_stripped
@pytest.mark.parametrize("change", ["a question", "points"])
def test_an_unknown_edition_is_reported_and_not_marked(strip, change, set_questions, tmp_path, capsys):
    questions = chapter("returns").questions
    set_questions([NEW, *questions] if change == "a question" else [replace(q, points=7) for q in questions])
    (file := tmp_path / "hw.ipynb").write_text(json.dumps(strip(solution_notebook("returns"))))
    set_questions(questions)
    assert main(["check", str(file)]) == 2
    assert "edition of 01-returns that this mclib does not have" in capsys.readouterr().err


def test_an_unknown_edition_without_a_stamp_is_known_by_what_it_is_worth():
    text = (
        (FORMATS / "answers-v1.ipynb")
        .read_text(encoding="utf-8")
        .replace("worth 15 points", "worth 20 points")
    )
    with pytest.raises(UnknownEdition):
        read_notebook(text, "hw.ipynb")


def test_any_list_of_questions_can_be_marked(runner):
    sheet = Sheet("week-1", "Week 1", [NEW, *sheet_for("prediction").questions[:2]])
    document = json.dumps(solution_notebook(sheet, opening="# Week 1"))
    report = check_notebook(read_notebook(document, "hw.ipynb", sheet), runner)
    assert report.score == report.max_score == sheet.max_score
