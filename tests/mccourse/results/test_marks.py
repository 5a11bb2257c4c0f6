import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mccourse.results.folder import ResultsFolder
from mccourse.results.marks import Answer, Marks
from mccourse.results.remarks import CHANGED, Remark
from mccourse.results.sheets import Style
from mclib.core.errors import InputError
from tests.mccourse.classroom import read_csv, write_sheet

FROZEN = Path(__file__).parents[2] / "formats" / "marks-v1.csv"
POINTS = {"returns-why": 2, "returns-loop": 3}
STUDENTS = ["student-1", "007", "=student-3"]
ANSWERS = [Answer(student, "returns-why", "It waits, then averages.", 1, 2) for student in STUDENTS]


@pytest.fixture
def sheet(tmp_path):
    return Path(shutil.copy(FROZEN, tmp_path / "marks.csv"))


def edited(sheet, old, new):
    assert old in sheet.read_text("utf-8")
    sheet.write_text(sheet.read_text("utf-8").replace(old, new), "utf-8")
    return opened(sheet)


def opened(sheet, students=STUDENTS):
    folder = ResultsFolder(sheet.parent)
    marks = Marks(folder, students, POINTS)
    marks.save = folder.save
    return marks


def write(marks, answers):
    marks.save({"marks.csv": marks.sheet(answers)})


def written(marks):
    remarks = {
        (student, question): marks.of(student, question) for student in STUDENTS for question in POINTS
    }
    return {key: (remark.mark, remark.comment) for key, remark in remarks.items() if remark}


EXPECTED = {
    ("student-1", "returns-why"): (1.5, "Say why it must wait."),
    ("007", "returns-why"): (0, ""),
    ("=student-3", "returns-why"): (None, "- good"),
    ("student-1", "returns-loop"): (3, "Accepted on appeal."),
}


def test_a_version_1_sheet_opens_and_survives_being_written_again(sheet):
    for _ in range(2):
        marks = opened(sheet)
        assert written(marks) == EXPECTED
        write(marks, ANSWERS)
        assert marks.changed == []
    assert read_csv(sheet)[0]["marker"] == "=B1"


def test_a_name_that_a_spreadsheet_turned_into_a_number_is_still_found(sheet):
    assert written(edited(sheet, "007,", "7,")) == EXPECTED


def test_a_copied_row_with_a_mistyped_name_marks_nobody(sheet):
    key = read_csv(sheet)[1]["key"]
    rows = [*read_csv(sheet), {"student": "student-9", "question": "returns-loop", "mark": "0", "key": key}]
    write_sheet(sheet, [list(rows[0]), *([row.get(title) for title in rows[0]] for row in rows)], Style())
    marks = opened(sheet)
    assert written(marks) == EXPECTED
    write(marks, [*ANSWERS, Answer("student-1", "returns-loop", "", 0, 3)])
    assert marks.unapplied == ["student-9 returns-loop"]


def test_a_fault_is_placed_by_its_row_however_many_lines_the_answers_have(sheet):
    sheet.write_text('student,question,answer,mark\n007,returns-why,"a\nb\nc",1\n\n007,returns-loop,,9\n')
    with pytest.raises(InputError, match="row 4: the mark"):
        opened(sheet)


def test_semicolons_and_decimal_commas(sheet):
    edited(sheet, ",", ";")
    assert written(edited(sheet, "1.5", "1,5")) == EXPECTED


def test_rows_about_absent_students_are_kept_and_reported(sheet):
    marks = opened(sheet, ["007"])
    write(marks, ANSWERS[1:2])
    assert len(marks.unapplied) == 3
    assert written(opened(sheet)) == EXPECTED


def test_a_changed_answer_keeps_its_mark_and_is_flagged_until_the_note_is_cleared(sheet):
    revised = [Answer("student-1", "returns-why", "Something else.", 1, 2)]
    for _ in range(2):
        marks = opened(sheet)
        write(marks, revised)
        assert (marks.changed, written(marks)) == (["student-1 returns-why"], EXPECTED)
    marks = edited(sheet, CHANGED, "")
    write(marks, revised)
    assert marks.changed == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5", "2.5", "row 2.*from 0 to 2"),
        ("1.5", "-1", "from 0 to 2"),
        ("1.5", "01-Feb", "not a number"),
        ("returns-loop,,,,3", "returns-why,,,,1", "second row"),
        ("v1-", "v3-", "newer release"),
        (",mark,", ",score,", "Restore the header"),
    ],
)
def test_a_faulty_sheet_is_refused(sheet, old, new, message):
    with pytest.raises(InputError, match=message):
        edited(sheet, old, new)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["marks.csv", "a.csv", "b.csv"]), st.integers(0, 9)), max_size=8))
def test_a_mark_gives_way_only_to_somebody_who_saw_it_or_typed_it(edits):
    remark, typed_in = Remark("student-1", "returns-why"), {}
    for mark, (file, base) in enumerate(edits):
        before, base = remark.cells.get("mark"), min(base, remark.revision)
        seen = remark.revisions[base].get("mark")
        typed_in[str(mark)] = file
        for is_new in (True, False):
            assert remark.merge({"mark": str(mark)}, base, file, is_copy=file != "marks.csv") == is_new
        if remark.mark == mark:
            assert before in (None, seen) or typed_in[before] == file
        else:
            assert remark.cells["mark"] == before
            assert f"{file} gives the mark {mark}." in remark.cells["note"]
