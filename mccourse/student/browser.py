"""What the HTML book calls in its Python worker, to mark answers and to load them."""

import math
from contextlib import closing
from dataclasses import asdict
from typing import Any

from mccourse.notebook.answers import Answer
from mccourse.notebook.reading import read_notebook
from mccourse.questions import feedback
from mccourse.questions.derivations import Expression, Order, read_order
from mccourse.questions.functions import Function
from mccourse.questions.kinds import Choice, Claims, Question, read_number
from mccourse.runner.checker import Checker, Report
from mccourse.runner.local import run_here
from mccourse.runner.outcomes import Failure, Place
from mccourse.runner.replay import CannotJudge, Replay
from mccourse.student.editors import editor_texts
from mccourse.student.submission import answered
from mclib.core.errors import InputError

_DEFINED_TWICE = (
    "`{}` is defined in more than one of your answers, and the lowest one is marked. "
    "Your answers can call each other, so one definition is enough."
)
_MARKED_ELSEWHERE = (
    "This answer has no mark in the page. Download your answers, and `mclib check` will mark it."
)


def check(notebook: str, question_id: str, place: Place = run_here) -> dict[str, Any]:
    """Mark one answer of a notebook, as the grader will. With `settled`, no code below it bears on the mark."""
    opened = read_notebook(notebook, "The page")
    program, asked = opened.program, next(q for q in opened.sheet.questions if q.id == question_id)
    with closing(Replay(place)) as replay:
        checker = Checker(program, replay)
        result = checker.check([asked])[0]
    notes = [result.feedback]
    if len({program.statements[each].cell for each in program.definitions(asked.name)}) > 1:
        notes.insert(0, _DEFINED_TWICE.format(asked.name))
    if not result.judged:
        notes.append(_MARKED_ELSEWHERE)
    return asdict(result) | {
        "score": result.score if result.judged else None,
        "feedback": "\n\n".join(notes),
        "settled": asked.id in checker.right_at_check,
    }


def check_paper(notebook: str, question_id: str | None, place: Place = run_here) -> str:
    """What `mc.check` would say of one answer of an assignment, or with None of them all, as Markdown."""
    try:
        opened = read_notebook(notebook, "This paper")
    except InputError as error:
        return str(error)
    questions = [each for each in opened.sheet.questions if question_id in (None, each.id)]
    with closing(Replay(place)) as replay:
        results = Checker(opened.program, replay).check(questions)
    if question_id is None:
        return feedback.report_markdown(Report(opened.sheet, results))
    return feedback.result_markdown(results[0], questions[0])


def load(notebook: str | bytes, name: str = "The file", place: Place = run_here) -> dict[str, Any]:
    """The answers in a notebook, each with its `value` in the form that the page holds, or an `error`.

    `unread` has the titles of those that are filled in, and that the page's fields cannot hold.
    """
    try:
        opened = read_notebook(notebook, name)
    except InputError as error:
        return {"error": str(error)}
    texts, answers, unread = editor_texts(opened), {}, []
    filled_in = {name for _, name in answered(opened)}
    with closing(Replay(place)) as replay:
        checker = Checker(opened.program, replay)
        for asked in opened.sheet.questions:
            value = None
            if isinstance(asked, Function):
                value = None if texts.get(asked.id) == asked.blank_source else texts.get(asked.id)
            elif asked.name in filled_in and (answer := opened.program.answer(asked)):
                value = _for_its_field(asked, answer, checker)
                unread += [asked.title] if value is None else []
            answers[asked.id] = {"value": value, "prose": opened.program.prose(asked)}
    return {"chapter": opened.sheet.name, "answers": answers, "unread": unread}


def _for_its_field(asked: Question, answer: Answer, checker: Checker) -> Any:
    try:
        value = checker.value(answer)
    except CannotJudge:
        return None
    if isinstance(value, Failure):
        return None
    if isinstance(asked, Choice):
        return asked.chosen(value)
    if isinstance(asked, Claims):
        return asked.verdicts(value) or None
    if isinstance(asked, Order):
        return read_order(value, "".join(asked.lettered)) if value else None
    if isinstance(asked, Expression):
        return None if value is None else str(value)
    number = read_number(value)
    return None if math.isnan(number) else value if isinstance(value, str) else f"{number:.12g}"
