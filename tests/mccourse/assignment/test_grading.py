"""`mclib grade --assignment`, and `mclib term`."""

import json
import shutil

import pytest

from mccourse.results.sheets import Style
from mclib.cli import main
from tests.mccourse.assignment.course import QUESTIONS, STUDENTS, TOML, answered, assign, paper
from tests.mccourse.classroom import (
    grade,
    lay_out,
    needs_isolation,
    notebook,
    read_csv,
    scores,
    write_sheet,
    zipped,
)

A, B, C = STUDENTS
LATE = TOML.replace(
    "[questions]", "due = 2027-01-15 17:00:00\n[late]\npercent_per_day = 10\nlast_day = 3\n[questions]"
)


@pytest.fixture(scope="module")
def issued_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("issued")
    assert assign(root, LATE) == 0
    return root


@pytest.fixture
def root(issued_once, tmp_path):
    return shutil.copytree(issued_once, tmp_path / "course")


def run(root, files=None, *options, out="out"):
    lay_out(root / "class", files or {})
    return grade(root / out, root / "class", "--assignment", root / "issued", *options)


def add_marks(root, *rows):
    rows = [
        *read_csv(root / "out/marks.csv"),
        *(dict(zip(["student", "question", "mark"], row, strict=True)) for row in rows),
    ]
    columns = list(rows[0])
    write_sheet(
        root / "out/marks.csv", [columns, *([row.get(c, "") for c in columns] for row in rows)], Style()
    )


def similar(root):
    return {(row["student"], row["other"], row["reason"]) for row in read_csv(root / "out/similar.csv")}


def test_each_solution_earns_full_marks_without_the_instructors_own_files(root):
    (root / "my_questions.py").unlink()
    rows = grade(root / "out", root / "issued/private/solutions", "--assignment", root / "issued")
    assert [(row["student"], row["score"], row["max_score"], row["status"]) for row in rows] == [
        (student, "10", "10", "graded") for student in STUDENTS
    ]


def test_work_is_marked_on_its_owners_numbers_and_copies_are_pointed_out(root):
    own = answered(root, A)
    rows = run(root, {f"{A}/a.ipynb": own, f"{B}/a.ipynb": own, f"{C}/a.ipynb": answered(root, C, key_of=A)})
    assert scores(rows)[A] == 10 and scores(rows)[B] <= 7 and scores(rows)[C] <= 7
    assert similar(root) >= {
        (A, B, "identical files"),
        (B, A, "identical files"),
        (B, A, "the notebook was opened with the other's id"),
        (C, A, "answers that fit the other's numbers"),
    }


def test_feedback_comes_after_grading_from_the_hidden_tests(root):
    mistakes = {"mine-count-steps": paper(root, A)["mine-count-steps"].mistake_sources["counts_paying_steps"]}
    rows = run(root, {"submission.zip": zipped({"week-1.ipynb": answered(root, A, mistakes)})})
    assert scores(rows) == {A: 6, B: None, C: None}
    assert [row["status"] for row in rows[1:]] == ["not handed in"] * 2
    assert "only the steps that paid" in (root / "out/feedback" / f"{A}.html").read_text("utf-8")
    assert similar(root) == set()


def test_a_stranger_and_the_wrong_notebooks_are_told_the_cure(root, tmp_path):
    assert assign(tmp_path, 'title = "Week 0"\n[questions]\nreturns-by-hand = 1') == 0
    stripped = json.loads(answered(root, C))
    del stripped["cells"][1], stripped["metadata"]
    files = {
        "student-z/a.ipynb": answered(root, A),
        f"{A}/a.ipynb": answered(tmp_path, A),
        f"{B}/a.ipynb": notebook(),
    }
    rows = {row["student"]: row for row in run(root, files | {f"{C}/a.ipynb": json.dumps(stripped)})}
    assert scores(rows.values()) == {A: None, B: None, C: 10, "student-z": None}
    assert "the notebook of Week 0, not of Week 1" in rows[A]["status"]
    assert "the book's own notebook" in rows[B]["status"]
    assert "add them to the roster" in rows["student-z"]["status"]
    assert "Grade it with --assignment" in grade(root / "plain", root / "class" / A)[0]["status"]


def test_a_corrected_key_regrades_and_a_different_question_goes_to_a_person(root, capsys):
    run(root, {f"{A}/a.ipynb": answered(root, A)})
    assert assign(root, LATE, questions=QUESTIONS.replace("arrives at", "comes at")) == 0
    assert scores(run(root))[A] == 10
    assert assign(root, LATE, questions=QUESTIONS.replace("5 * reward", "6 * reward")) == 0
    assert scores(run(root))[A] == 7
    assert f"{A} week-1: from 10 to 7" in capsys.readouterr().out
    assert (
        assign(root, LATE, questions=QUESTIONS.replace("0.8", "0.9").replace("5 * reward", "10 * reward"))
        == 0
    )
    assert "mine-steady-reward is new or has changed" in capsys.readouterr().out
    assert run(root)[0]["status"] == "not graded: mine-steady-reward could not be judged"


def test_lateness_extensions_and_penalties_outlast_reruns(root):
    times = {A: "15-17-00-00", B: "16-17-00-01", C: "19-09-00-00"}
    rows = run(
        root, {f"Week 1_{s}_attempt_2027-01-{time}_a.ipynb": answered(root, s) for s, time in times.items()}
    )
    assert [(row["score"], row["late"]) for row in rows] == [("10", ""), ("8", "late"), ("0", "late")]
    add_marks(root, (A, "penalty", "1.5"), (B, "extension", "2"), (C, "extension", "1"))
    for _ in range(2):
        assert [(row["score"], row["late"]) for row in run(root)] == [("8.5", ""), ("10", ""), ("7", "late")]
    assert "3 days late, which cost 3" in (root / "out/feedback" / f"{C}.html").read_text("utf-8")
    assert [row["after"] for row in read_csv(root / "out/changes.csv")] == ["8.5", "10", "7"]


def test_canvas_does_not_say_how_late_so_the_instructor_does(root):
    book = f"Student,ID,SIS Login ID,Section,Quiz (8),Week 1 (9)\nPoints Possible,,,,5,20\na,1,{A},A,,\nb,2,{B},A,,\n"
    options = ["--gradebook", lay_out(root, {"book.csv": book}) / "book.csv"]
    run(root, {"a_1_11_a.ipynb": answered(root, A), "b_LATE_2_12_a.ipynb": answered(root, B)}, *options)
    assert [row["Week 1 (9)"] for row in read_csv(root / "out/upload.csv")[1:]] == ["20", ""]
    sheet = root / "out/marks.csv"
    sheet.write_text(
        sheet.read_text("utf-8").replace('days-late","","","",""', 'days-late","","","","1"'), "utf-8"
    )
    run(root, {}, *options)
    assert [row["Week 1 (9)"] for row in read_csv(root / "out/upload.csv")[1:]] == ["20", "18"]


def test_moodles_times_are_remembered_without_the_worksheet(root):
    sheet = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)\n"
    sheet += f'Participant 5,One,{A}@example.edu,Submitted,,10,"Saturday, 16 January 2027, 9:00 AM"\n'
    files = {"One_5_assignsubmission_file/a.ipynb": answered(root, A)}
    assert scores(run(root, files, "--gradebook", lay_out(root, {"w.csv": sheet}) / "w.csv"))[A] == 9
    assert scores(run(root))[A] == 9


def test_prose_has_its_own_points_and_no_score_is_given_until_it_is_marked(root, capsys):
    assert assign(root, f"{TOML}[prose]\nmine-claims = 2") == 0
    words = {
        "mine-claims": paper(root, A)["mine-claims"].solution_source + '\nmine_claims_text = "I halved each."'
    }
    rows = run(root, {f"{A}/a.ipynb": answered(root, A, words), f"{B}/a.ipynb": answered(root, B)})
    assert [(row["score"], row["max_score"]) for row in rows[:2]] == [("", "12"), ("10", "12")]
    assert "mine-claims: 1 unmarked" in capsys.readouterr().out
    assert "student-" not in (root / "out/marking.html").read_text("utf-8")
    key = read_csv(root / "out/marks.csv")[0]["key"]
    lay_out(
        root,
        {
            "out/marks-1-of-1.csv": f"student,question,mark,rubric,comment,key\n,mine-claims prose,1,A,Good.,{key}"
        },
    )
    assert scores(run(root))[A] == 11
    page = (root / "out/feedback" / f"{A}.html").read_text("utf-8")
    assert "✓ Shown:</b> <p>SECRET: halves it." in page and "Good." in page


def test_marks_given_on_paper_and_a_folder_that_belongs_to_other_work(root, capsys):
    command = root / "out", "--assignment", root / "issued"
    assert scores(grade(*command)) == dict.fromkeys(STUDENTS)
    sheet = root / "out/grades.csv"
    sheet.write_text(sheet.read_text("utf-8").replace(f"{B},week-1,,", f"{B},week-1,7.5,"), "utf-8")
    assert scores(grade(*command)) == scores(grade(*command)) == {A: None, B: 7.5, C: None}
    assert (
        main(["grade", str(root / "issued/private/solutions"), "--out", str(root / "out"), "--trusted"]) == 2
    )
    assert "holds the results of week-1" in capsys.readouterr().err


def test_a_download_with_other_ids_than_the_rosters_is_known_by_its_notebooks(root):
    files = {
        "x_1_11_a.ipynb": answered(root, A),
        "y_2_12_a.ipynb": answered(root, B),
        "z_3_13_a.ipynb": answered(root, B),
    }
    rows = run(root, files)
    assert scores(rows) == {A: 10, B: None, C: None, "y_2": None, "z_3": None}
    assert f"it bears the id {B}, and so does other work" in rows[-1]["status"]


@needs_isolation
def test_an_answer_cannot_read_the_key(root):
    solution = paper(root, A)["mine-steady-reward"].solution_source
    reading = solution.replace("= ", f"= len(open({str(root / 'issued/private/key.json')!r}).read()) * 0 + ")
    assert scores(run(root, {f"{A}/a.ipynb": answered(root, A, {"mine-steady-reward": reading})}))[A] == 7


def test_a_term(tmp_path, monkeypatch, capsys):
    header = "student,chapter,score,max_score,status\n"
    sheets = {
        "w1/grades.csv": header + "a,w1,10,10,graded\nb,w1,,10,not handed in\nc,w1,,10,not graded: a PDF\n",
        "w2/grades.csv": header
        + "a,w2,15,30,graded\nb,w2,30,30,graded\nc,w2,3,30,graded\nd,w2,3,30,graded\n",
    }
    monkeypatch.chdir(lay_out(tmp_path, sheets))
    for options, percents in [
        ([], ["62.5", "75"]),
        (["--weights", "1", "1"], ["75", "50"]),
        (["--drop", "1"], ["100", "100"]),
    ]:
        assert main(["term", "w1", "w2", *options]) == 0
        assert [row["percent"] for row in read_csv(tmp_path / "term.csv")] == [*percents, "", ""]
    assert "c: no score yet in w1\n  d: not listed in w1" in capsys.readouterr().out
    assert len(list(tmp_path.glob("term-*.csv"))) == 2
    assert main(["term", "w1", "w3"]) == main(["term", "w1", "w2", "--weights", "1"]) == 2
