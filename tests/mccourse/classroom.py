"""Students' files, made from the question bank so that no test depends on a question's wording."""

import csv
import io
import json
import zipfile

import pytest

from mccourse.notebook.generation import exercise_notebook
from mccourse.results.sheets import csv_bytes
from mccourse.runner.sandbox import why_no_isolation
from mclib.cli import main
from mclib.course import chapter

needs_isolation = pytest.mark.skipif(bool(why_no_isolation()), reason=f"no isolation: {why_no_isolation()}")

ONE, TWO = chapter("1"), chapter("2")
FUNCTION = next(question for question in ONE.graded if question.kind == "function")
NUMBER = next(question for question in ONE.graded if question.kind == "number")
WRITTEN = next(question for question in ONE.graded if question.written)


def notebook(changes=None, *, owner=ONE, blank=False):
    """A notebook with every answer right, or blank, but for the sources in `changes`."""
    answers = {} if blank else {question.id: question.solution_source for question in owner.graded}
    answers |= {question.id: source for question, source in (changes or {}).items()}
    return json.dumps(exercise_notebook(owner, answers)).encode()


def after_running(code):
    """A notebook whose answer to one question runs `code`, and then gives the right number."""
    body = "".join(f"    {line}\n" for line in ["import os, socket, time", *code.splitlines()])
    right = f"    return {NUMBER.answer!r}\n"
    return notebook({NUMBER: f"def attempt():\n{body}{right}{NUMBER.name} = attempt()"}, blank=True)


def with_prose(prose):
    return notebook({WRITTEN: f"{WRITTEN.solution_source}\n{WRITTEN.prose_name} = {prose!r}"}, blank=True)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def lay_out(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grade(out, *arguments):
    """Run the command, isolated wherever it can be, and return the rows of grades.csv."""
    trust = ["--trusted"] if why_no_isolation() else []
    assert main(["grade", *map(str, arguments), "--out", str(out), "--jobs", "1", *trust]) == 0
    return read_csv(out / "grades.csv")


def scores(rows):
    return {row["student"]: float(row["score"]) if row["score"] else None for row in rows}


def write_sheet(path, rows, style):
    path.write_bytes(csv_bytes(rows, style))
