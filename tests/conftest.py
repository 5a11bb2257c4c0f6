from functools import cache
from pathlib import Path

import pytest

import mclib as mc
from mccourse.runner.execution import namespace
from mccourse.student.submission import open_notebook

SOLUTIONS = Path(__file__).parents[1] / "solutions"


@pytest.fixture(scope="session")
def oracle():
    """`oracle("01-returns", "discounted_return")` is that plain loop, as it stands in the solution notebook."""

    @cache
    def load(chapter, name):
        scope = namespace()
        notebook = open_notebook(SOLUTIONS / f"{chapter}.ipynb")
        [question] = [question for question in mc.course.chapter(chapter).questions if question.name == name]
        exec(notebook.program.answer(question).source, scope)
        return scope[name]

    return load
