# ruff: noqa: F401 - the imports are for type checkers
"""The one door to `mccourse`: asking, checking and handing in, and the kinds of question.

Names load on first use, so that a chapter that only asks a question does not load the grader.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mccourse.notebook.reading import Notebook, read_notebook
    from mccourse.questions.agents import Agent, Finding, Trial
    from mccourse.questions.chapters import CHAPTERS, Chapter, chapter, fingerprint, question, section
    from mccourse.questions.derivations import Expression, FalseStep, Order, step
    from mccourse.questions.functions import Function, Mistake, mistake
    from mccourse.questions.kinds import (
        Choice,
        Claims,
        Number,
        Question,
        Written,
        false,
        right,
        true,
        varied,
        wrong,
    )
    from mccourse.questions.loading import load_questions
    from mccourse.runner.checker import Report, Result, check_notebook
    from mccourse.runner.execution import Code
    from mccourse.runner.process import RunnerError
    from mccourse.runner.runner import Runner
    from mccourse.student.session import check, submit
    from mccourse.student.widgets import ask, exercises

_NAMES = {
    "questions.agents": "Agent Finding Trial",
    "questions.chapters": "CHAPTERS Chapter chapter fingerprint question section",
    "runner.checker": "Report Result check_notebook",
    "runner.execution": "Code",
    "questions.derivations": "Expression FalseStep Order step",
    "questions.functions": "Function Mistake mistake",
    "questions.kinds": "Choice Claims Number Question Written false right true varied wrong",
    "questions.loading": "load_questions",
    "notebook.reading": "Notebook read_notebook",
    "runner.process": "RunnerError",
    "runner.runner": "Runner",
    "student.session": "check submit",
    "student.widgets": "ask exercises",
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names.split():
            return getattr(import_module(f"mccourse.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if __name__ == "__main__":
    from mccourse.cli.author import main

    main()
