"""`mclib grade` on simulated classes, beside nbgrader on the same questions and answers."""

import csv
import ctypes
import json
import os
import pickle
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks import Row
from benchmarks.peers import python_for
from benchmarks.timing import ROOT
from mccourse.notebook.editions import Sheet, sheet_for
from mccourse.notebook.generation import exercise_notebook
from mccourse.questions.agents import Agent
from mccourse.runner.execution import Code, Job
from mccourse.runner.local import run_here
from mccourse.runner.wasm import runtime
from mclib.course import CHAPTERS, Function, Question, chapter

TITLE = "Grading a class"
METHOD = """
Each simulated student hands in one file through Canvas. An answer is right with probability 0.7, a known
mistake with 0.25, and otherwise blank; no two notebooks are the same, and none loops for ever. Our figures are
for the whole command with isolation on, from the zip to the marks, the feedback pages and the report.

The comparison takes two chapters at a time, in one run. Ours is a notebook's share of a class of 40, or in WebAssembly
of 6, the command's start included. nbgrader 0.9.6 runs `autograde` alone, without isolation or feedback, and its start
is left out: its figure is what three more students add to one. It gets the same answers and as many test inputs.
Where a judge decides our mark, as for an agent, its test makes one run and judges nothing. An agent's own learning
takes the same time under any grader, so the native runner's rows are given with and without those exercises.

Every time is the processor time of all the processes together, which two cores halve on the clock. Memory is the
peak over all of the command's processes.
"""
_NBGRADER = ("nbgrader", "nbgrader==0.9.6", "numpy", "scipy")
_WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # or each process would compile its modules anew
_SUBREAPER = 36  # of Linux's prctl


@cache
def _sources(question: Question) -> tuple[str, list[str]]:
    return question.solution_source, list(question.mistake_sources.values())


def _answer(question: Question, rng: np.random.Generator) -> str:
    (solution, mistakes), luck = _sources(question), rng.random()
    if luck > 0.95:
        return question.blank_source
    source = mistakes[rng.integers(len(mistakes))] if luck > 0.7 and mistakes else solution
    if question.written:
        source += f"\n{question.prose_name} = {question.written.model_answer!r}"
    return f"# Attempt {rng.integers(10**9)}\n{source}"


def _answers(sheet: Sheet, student: int) -> dict[str, str]:
    number = chapter(sheet.name).number
    return {
        q.id: _answer(q, np.random.default_rng([student, number, *q.id.encode()])) for q in sheet.questions
    }


def write_class(path: Path, students: int, sheets: list[Sheet]) -> Path:
    """A bulk download from Canvas, with one `submission.zip` from each student."""
    with zipfile.ZipFile(path, "w") as bulk:
        for student in range(1, students + 1):
            name = f"student{student}_{1000 + student}_{50_000 + student}_submission.zip"
            with bulk.open(name, "w") as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as submission:
                for sheet in sheets:
                    notebook = exercise_notebook(sheet_for(sheet.name), _answers(sheet, student))
                    submission.writestr(f"{sheet.name}.ipynb", json.dumps(notebook))
    return path


def _processor_seconds(work: Callable[[], object]) -> float:
    """The time of the processes that `work` starts, and of any that those leave behind."""
    ctypes.CDLL(None).prctl(_SUBREAPER, 1, 0, 0, 0)
    before = os.times()
    work()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def _grade(bulk: Path, *options: str) -> tuple[float, float]:
    """Processor seconds, and peak megabytes."""
    out = bulk.with_suffix("")
    command = [sys.executable, "-m", "mclib", "grade", str(bulk), "--out", str(out), *options]
    memory, environment = [0], os.environ | _WITH_BYTECODE | {"TQDM_DISABLE": "1"}

    def grade() -> None:
        with psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment) as grader:
            while grader.poll() is None:
                with suppress(psutil.Error):
                    family = [grader, *grader.children(recursive=True)]
                    memory.append(sum(process.memory_full_info().pss for process in family))
                with suppress(psutil.TimeoutExpired):
                    grader.wait(0.5)

    seconds = _processor_seconds(grade)
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        if any(row["status"] != "graded" for row in csv.DictReader(file)):
            raise RuntimeError(f"Not every notebook in {bulk.name} was graded.")
    return seconds, max(memory) / 1e6


def _first_job(question: Function) -> Job:
    """What our checker would ask of the solution."""
    jobs = []

    def run(job: Job) -> list[Any]:
        jobs.append(job)
        return run_here(job)

    question.mark_code([question.solution_source], run)
    return jobs[0]


@cache
def _nbgrader_test(question: Question) -> str:
    if not isinstance(question, Function):
        right: dict[str, Any] = {}
        exec(question.solution_source, right)
        return f"assert same({question.name}, {right[question.name]!r}, {getattr(question, 'tolerance', 0)})"
    job = _first_job(question)
    cases = [
        [{"code": each.expression} if isinstance(each, Code) else each for each in pickle.loads(case)]
        for case in job.cases or ()
    ]
    pairs = pickle.dumps(
        list(zip(cases, [None] * len(cases) if question.judge else run_here(job), strict=True))
    )
    call = f"{job.driver}({question.name}, *given(case))" if job.driver else f"{question.name}(*given(case))"
    test = call if question.judge else f"assert same({call}, right, 1e-5)"
    return f"{job.supplied}\nfor case, right in pickle.loads({pairs!r}):\n    {test}"


_NBGRADER_OPENING = """
import pickle
import numpy as np
import mclib as mc

def given(case):
    return [eval(each["code"]) if isinstance(each, dict) and "code" in each else each for each in case]

def same(result, right, tolerance):
    if isinstance(right, dict):
        return result.keys() == right.keys() and all(same(result[k], right[k], tolerance) for k in right)
    if isinstance(right, (list, tuple)):
        return len(result) == len(right) and all(same(*pair, tolerance) for pair in zip(result, right))
    if isinstance(right, (int, float)):
        return abs(result - right) <= tolerance * max(1, abs(right)) or result != result and right != right
    return result == right
"""


def _nbgrader_notebook(sheet: Sheet, answers: dict[str, str]) -> str:
    def cell(name: str, source: str, **role: Any) -> dict[str, Any]:
        role = {"grade": False, "solution": False, "locked": False, "task": False} | role
        metadata = {"nbgrader": role | {"grade_id": name, "schema_version": 3}}
        return {
            "cell_type": "code",
            "source": source,
            "metadata": metadata,
            "outputs": [],
            "execution_count": None,
        }

    cells = [cell("opening", _NBGRADER_OPENING, locked=True)]
    for question in sheet.questions:
        cells.append(cell(question.id, answers[question.id], solution=True))
        cells.append(
            cell(
                f"{question.id}-test",
                _nbgrader_test(question),
                grade=True,
                locked=True,
                points=question.points,
            )
        )
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(
        {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    )


def _nbgrader(course: Path, sheet: Sheet, more: int = 3) -> float:
    """Processor seconds for each further student."""
    python = python_for(*_NBGRADER)
    notebooks = {"source/hw": {question.id: question.solution_source for question in sheet.questions}}
    notebooks |= {f"submitted/student{n}/hw": _answers(sheet, n) for n in range(1, more + 2)}
    for folder, answers in notebooks.items():
        (course / folder).mkdir(parents=True)
        (course / folder / "hw.ipynb").write_text(_nbgrader_notebook(sheet, answers))
    settings = {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}

    def nbgrader(*arguments: str) -> float:
        command, environment = (
            [str(python), "-m", "nbgrader", *arguments],
            os.environ | _WITH_BYTECODE | settings,
        )
        return _processor_seconds(
            lambda: subprocess.run(command, cwd=course, env=environment, check=True, capture_output=True)
        )

    nbgrader("generate_assignment", "hw")
    if not (
        compiled := course.parent / f"compiled-{os.getpid()}"
    ).exists():  # Python compiles its modules on first use
        nbgrader("autograde", "hw", "--student", "student1")
        compiled.touch()
    one = nbgrader("autograde", "hw", "--force", "--student", "student1")
    return (nbgrader("autograde", "hw", "--force") - one) / more


def _ours(folder: Path, sheet: Sheet, students: int, runner: str) -> tuple[float, float]:
    """Processor seconds for a notebook, and peak megabytes."""
    bulk = write_class(folder / f"{sheet.name}-{len(sheet.questions)}-{runner}.zip", students, [sheet])
    seconds, memory = _grade(bulk, "--jobs", "1", "--runner", runner)
    return seconds / students, memory


def _without_agents(sheet: Sheet) -> Sheet:
    return replace(sheet, questions=[each for each in sheet.questions if not isinstance(each, Agent)])


def _compared(work: str, ours: list[float], theirs: list[float], target: float, why: str = "") -> Row:
    ratios, ratio = np.divide(theirs, ours), sum(theirs) / sum(ours)
    measured = (
        f"{np.mean(ours):.2f} s; nbgrader {np.mean(theirs):.2f} s: {ratio:.1f} times "
        f"(by chapter, {min(ratios):.1f} to {max(ratios):.1f})"
    )
    return Row(f"An average chapter, {work}", measured, f"{target} times", ratio >= target, why)


def _side_by_side(folder: Path, name: str) -> list[float]:
    """Our seconds and nbgrader's with every exercise, then without agents; then `_ours` in WebAssembly."""
    sheet = sheet_for(name)
    whole = fewer = [_ours(folder, sheet, 40, "native")[0], _nbgrader(folder / name, sheet)]
    if (others := _without_agents(sheet)) != sheet:
        fewer = [_ours(folder, others, 40, "native")[0], _nbgrader(folder / f"{name}-fewer", others)]
    figures = [*whole, *fewer, *_ours(folder, sheet, 6, "wasm")]
    print(name, np.round(figures, 2).tolist(), file=sys.stderr)
    return figures


def compare(folder: Path) -> list[Row]:
    runtime.installed()
    python_for(*_NBGRADER)
    with ProcessPoolExecutor(2) as pool:  # each counts the time of its own children
        figures = list(pool.map(partial(_side_by_side, folder), [each.name for each in CHAPTERS]))
    native_all, theirs_all, native_fewer, theirs_fewer, wasm_all, memory = np.transpose(figures).tolist()
    agents = "Most of the time is the students' agents learning, and one that narrowly fails is run again."
    start = "In WebAssembly most of the time goes on starting a new Python for each notebook."
    return [
        _compared("without the agents", native_fewer, theirs_fewer, 10),
        _compared("with every exercise", native_all, theirs_all, 10, agents),
        _compared("with every exercise, in WebAssembly", wasm_all, theirs_all, 1, start),
        Row("Memory in WebAssembly, with one job", f"{max(memory):.0f} MB", "under 1 GB", max(memory) < 1000),
    ]


def measure(students: int = 120) -> list[Row]:
    first, every = sheet_for(CHAPTERS[0]), [_without_agents(sheet_for(each)) for each in CHAPTERS[:6]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compared = compare(folder)
        whole, _ = _grade(write_class(folder / "whole.zip", students, every))
        again, _ = _grade(folder / "whole.zip")
        small, small_memory = _grade(write_class(folder / "small.zip", 100, [first]))
        large, large_memory = _grade(write_class(folder / "large.zip", 1000, [first]))
    return [
        *compared,
        Row(
            f"{students} students, chapters 1 to 6, without the agents",
            f"{whole:.0f} s",
            "a second a student",
            whole < students,
        ),
        Row("The same again, with nothing changed", f"{again:.0f} s"),
        Row(
            "Chapter 1: 100 students, then 1,000",
            f"{small:.1f} s, then {large:.0f} s: {large / small:.1f} times",
            "at most 10 times",
            large / small <= 10,
        ),
        Row(
            "Memory of those two runs",
            f"{small_memory:.0f} MB, then {large_memory:.0f} MB",
            "flat: within a fifth",
            large_memory <= 1.2 * small_memory,
        ),
    ]
