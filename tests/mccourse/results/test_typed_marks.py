"""No mark that an instructor typed is lost, wherever and whenever they typed it."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from mccourse.results import publication
from mccourse.results.sheets import Style
from mccourse.runner.checker import Result
from mccourse.submissions.store import Store
from tests.mccourse.classroom import (
    NUMBER,
    WRITTEN,
    grade,
    lay_out,
    read_csv,
    scores,
    with_prose,
    write_sheet,
)

FULL = WRITTEN.points
AUTOMATIC = {"007": FULL, "7": FULL, "s-3": FULL}


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    root = lay_out(
        tmp_path_factory.mktemp("first"), {f"class/{s}/a.ipynb": with_prose("One; two.") for s in AUTOMATIC}
    )
    assert scores(grade(root / "out", root / "class")) == AUTOMATIC
    return root


@pytest.fixture
def out(graded_once, tmp_path):
    return shutil.copytree(graded_once / "out", tmp_path / "out")


@pytest.fixture
def regrade(graded_once, out):
    return lambda: scores(grade(out, graded_once / "class"))


def save(path, rows):
    columns = list(rows[0])
    write_sheet(path, [columns, *([str(row.get(title, "")) for title in columns] for row in rows)], Style())


def typed(path, student, **cells):
    return [row | cells if row["student"] == student else row for row in read_csv(path)]


def test_a_sheet_saved_while_the_grader_is_writing(out, regrade, monkeypatch):
    edits, write_page = [typed(out / "marks.csv", "s-3", mark=0.5)], publication.write_page

    def save_meanwhile(*arguments, **facts):
        if edits:
            save(out / "marks.csv", edits.pop())
        write_page(*arguments, **facts)

    monkeypatch.setattr(publication, "write_page", save_meanwhile)
    assert regrade() == AUTOMATIC | {"s-3": 0.5}


def test_a_workbook_beside_the_sheet_counts_each_time_it_is_edited_and_only_then(out, regrade):
    shutil.copy(out / "marks.csv", out.parent)
    for mark in (0.5, 1, 0.5):
        rows = typed(out.parent / "marks.csv", "s-3", mark=mark)
        pd.DataFrame(rows).to_excel(out / "marks.xlsx", index=False)
        assert regrade() == AUTOMATIC | {"s-3": mark}
    save(out / "marks.csv", typed(out / "marks.csv", "s-3", mark=0))
    assert regrade() == regrade() == AUTOMATIC | {"s-3": 0}


@pytest.mark.parametrize(("sheet", "column"), [("marks.csv", "automatic"), ("grades.csv", "score")])
def test_a_score_typed_over_the_graders_own(out, regrade, capsys, sheet, column):
    save(out / sheet, typed(out / sheet, "s-3", **{column: 0.25}))
    assert regrade() == regrade() == AUTOMATIC | {"s-3": 0.25}
    assert "Typed over the grader's own score" in capsys.readouterr().out
    assert [row["mark"] for row in read_csv(out / "marks.csv") if row["mark"]] == ["0.25"]
    assert [(row["student"], row["after"]) for row in read_csv(out / "changes.csv")] == [("s-3", "0.25")]


def test_an_older_grades_csv_undoes_nothing(out, regrade, capsys):
    older = read_csv(out / "grades.csv")
    save(out / "marks.csv", typed(out / "marks.csv", "s-3", mark=0))
    regrade()
    save(out / "grades.csv", [row | {"notes": "Seen."} for row in older])
    assert regrade() == AUTOMATIC | {"s-3": 0}
    assert "An earlier run's score stood in grades.csv" in capsys.readouterr().out
    assert "Seen." in next(out.glob("earlier/*grades.csv")).read_text("utf-8")


def test_one_assistants_copy_in_place_of_anothers(out, regrade):
    first, second = (typed(out / "marks.csv", student, mark=0.5) for student in ("007", "s-3"))
    for copy in (first, second):
        save(out / "marks.csv", copy)
        earned = regrade()
    assert earned == AUTOMATIC | {"007": 0.5, "s-3": 0.5}
    (out / "marks.csv").unlink()
    assert regrade() == earned
    for mark in ("", 0.5):
        save(out / "marks.csv", typed(out / "marks.csv", "007", mark=mark))
        assert regrade() == earned | {"007": mark or FULL}


def test_conflicting_copies_leave_no_score_until_a_person_decides(out, regrade, capsys):
    for name, mark in [("a", 0.5), ("b", 1)]:
        save(out / f"marks-{name}.csv", typed(out / "marks.csv", "s-3", mark=mark, comment=name))
    assert regrade() == regrade() == AUTOMATIC | {"s-3": None}
    assert "the mark is 0.5. Conflict: marks-b.csv gives the mark 1." in capsys.readouterr().out
    save(out / "marks.csv", typed(out / "marks.csv", "s-3", mark=1, note=""))
    assert regrade() == regrade() == AUTOMATIC | {"s-3": 1}
    assert read_csv(out / "marks.csv")[-1]["comment"] == "a\nb"


def test_007_is_not_7(out, regrade, capsys):
    save(
        out / "marks.csv",
        [row | {"student": row["student"].lstrip("0")} for row in typed(out / "marks.csv", "007", mark=0)],
    )
    assert regrade() == AUTOMATIC | {"007": 0}
    rows = read_csv(out / "marks.csv")
    save(out / "marks.csv", [*rows, {"student": "7", "question": "penalty", "mark": 0.5}])
    with pytest.raises(AssertionError):
        regrade()
    assert "could be 007 or 7" in capsys.readouterr().err
    save(out / "marks.csv", [*rows, {"student": "#7", "question": "penalty", "mark": 0.5}])
    assert regrade() == regrade() == AUTOMATIC | {"007": 0, "7": FULL - 0.5}


def test_prose_with_semicolons_is_quoted(out):
    assert '"One; two."' in (out / "marks.csv").read_text("utf-8")


def test_feedback_agrees_with_the_instructors_mark(out, regrade):
    row = {"student": "s-3", "question": NUMBER.id, "mark": NUMBER.points}
    save(out / "marks.csv", [*typed(out / "marks.csv", "s-3", mark=0), row])
    regrade()
    page = (out / "feedback" / "s-3.html").read_text("utf-8")
    assert f"{NUMBER.title} <span>Right · <b>{NUMBER.points:g} of" in page
    assert f"{WRITTEN.title} <span>Not right · <b>0 of" in page


def test_two_runs_at_once(graded_once, out):
    command = [
        sys.executable,
        "-m",
        "mclib",
        "grade",
        graded_once / "class",
        "--out",
        out,
        "--trusted",
        "--jobs",
        "1",
    ]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert scores(read_csv(out / "grades.csv")) == AUTOMATIC


def loading(monkeypatch, change):
    load = Store.load
    monkeypatch.setattr(Store, "load", lambda *key: replace(load(*key), results=change(load(*key).results)))


def test_an_answer_that_could_not_be_judged_waits_for_a_person(out, regrade, monkeypatch):
    unjudged = Result(NUMBER.id, NUMBER.title, 0, NUMBER.points, "unjudged", "The disk is full.")
    loading(
        monkeypatch, lambda results: [unjudged if each.question == NUMBER.id else each for each in results]
    )
    assert regrade() == dict.fromkeys(AUTOMATIC)
    assert read_csv(out / "grades.csv")[0]["status"] == f"not graded: {NUMBER.id} could not be judged"
    rows = [
        row | {"mark": 1} if (row["student"], row["question"]) == ("s-3", NUMBER.id) else row
        for row in read_csv(out / "marks.csv")
    ]
    save(out / "marks.csv", rows)
    assert regrade() == dict.fromkeys(AUTOMATIC) | {"s-3": FULL + 1}


def test_a_notebook_keeps_the_maximum_of_its_edition_and_an_unknown_one_is_reported(tmp_path):
    first = (Path(__file__).parents[2] / "formats" / "answers-v1.ipynb").read_bytes()
    unknown = re.sub(rb'(# Edition |"edition": ")\w+', rb"\g<1>00000000", with_prose("One."))
    rows = grade(tmp_path / "out", lay_out(tmp_path / "class", {"a/a.ipynb": first, "b/a.ipynb": unknown}))
    assert (rows[0]["max_score"], rows[0]["status"], rows[1]["score"]) == ("15", "graded", "")
    assert "from an edition" in rows[1]["status"]
