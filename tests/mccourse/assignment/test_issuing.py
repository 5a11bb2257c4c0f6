"""`mclib assign` and `mclib open`, and what a student can learn from the handout."""

import json
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from mccourse.assignment.handout import open_paper
from mccourse.assignment.issuing import READY
from mccourse.assignment.private import load_assignment
from mccourse.assignment.roster import read_roster
from mccourse.assignment.stamp import find_stamp
from mccourse.notebook.reading import code_of, read_notebook
from mccourse.runner.checker import check_notebook
from mccourse.runner.runner import Runner
from mclib.cli import main
from mclib.core.errors import InputError
from tests.mccourse.assignment.course import QUESTIONS, ROSTER, STUDENTS, TOML, answered, assign, paper
from tests.mccourse.classroom import lay_out, zipped

BOOK_ONLY = 'title = "Week 1"\n[questions]\nreturns-by-hand = 2\n'


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("assessed")
    assert assign(root, TOML, ROSTER, QUESTIONS, "--print") == 0
    return root


@pytest.fixture(scope="module")
def own_check():
    with Runner() as runner:
        yield lambda notebook: {
            r.question: r for r in check_notebook(read_notebook(notebook, "it"), runner).results
        }


def test_the_handout_has_no_key_no_hidden_test_and_no_list_of_the_class(root):
    with zipfile.ZipFile(root / "issued" / "handout.zip") as archive:
        assert archive.namelist() == ["handout.json"]
        text = archive.read("handout.json").decode()
    assert not any(student in text for student in STUDENTS)
    for student in STUDENTS:
        text += json.dumps(
            find_stamp(
                code_of(json.dumps(open_paper(root / "issued/handout.zip", student)[1]), ""), ""
            ).questions
        )
    assignment = load_assignment(root / "issued")
    seeds = [assignment.seed(student, name) for student in STUDENTS for name in assignment.spec.points]
    secrets = ["SECRET", "987654", "len(rewards)", "holds", assignment.secret, *seeds]
    assert [secret for secret in secrets if secret in text] == []


def test_papers_differ_by_student_and_by_secret_and_stay_when_the_roster_grows(root, tmp_path):
    def wording(root, student):
        return [
            (asked.statement, [each.text for each in asked.lettered.values()])
            for asked in paper(root, student).values()
        ]

    assert wording(root, "student-a") != wording(root, "student-b")
    assert assign(tmp_path, secret="another") == 0
    first = wording(tmp_path, "student-a")
    assert first != wording(root, "student-a")
    assert assign(tmp_path, roster="student\nnewcomer\nstudent-a") == 0
    assert wording(tmp_path, "student-a") == first
    assert {path.stem for path in tmp_path.glob("issued/private/solutions/*")} == {"newcomer", "student-a"}


def test_the_self_check_says_the_same_of_right_and_wrong_answers(root, own_check):
    right = own_check(answered(root, "student-a"))
    mistakes = {
        name: next(iter(asked.mistake_sources.values())) for name, asked in paper(root, "student-a").items()
    }
    wrong = own_check(answered(root, "student-a", mistakes))
    assert {name: (r.status, r.score, r.feedback) for name, r in wrong.items()} == {
        name: ("formed", r.score, r.feedback) for name, r in right.items()
    }


def test_the_self_check_finds_bad_form_and_a_failed_example(root, own_check):
    changes = {
        "mine-steady-reward": 'mine_steady_reward = "five"',
        "mine-count-steps": "def count_steps(r): return 0",
    }
    results = own_check(answered(root, "student-a", changes))
    assert "one number" in results["mine-steady-reward"].feedback
    assert "expected: 2" in results["mine-count-steps"].feedback


def test_a_student_opens_checks_and_submits(root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    opening = ["open", str(root / "issued" / "handout.zip"), "--student"]
    assert main([*opening, " Student-A "]) == 0
    nbformat.validate(nbformat.read("week-1.ipynb", 4))
    assert main(["check", "week-1.ipynb"]) == 0
    assert "0 of 4 answers pass" in capsys.readouterr().out
    work = answered(root, "student-a")
    lay_out(tmp_path, {"week-1.ipynb": work})
    assert main(["submit", "week-1.ipynb"]) == 0
    printed = capsys.readouterr().out
    assert "4 of 4 answers pass" in printed
    assert "right" not in printed.lower()
    assert zipfile.ZipFile("submission.zip").namelist() == ["week-1.ipynb"]

    assert main([*opening, "student-a"]) == main([*opening, "student-z", "--out", "z.ipynb"]) == 2
    assert "may hold your work" in capsys.readouterr().err
    assert (tmp_path / "week-1.ipynb").read_text() == work
    assert not (tmp_path / "z.ipynb").exists()


def test_the_notebooks_own_checks_in_a_kernel(root, tmp_path):
    notebook = nbformat.reads(answered(root, "student-a"), 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    said = [output["data"]["text/markdown"] for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [text.startswith("**✓ Well formed.**\n") for text in said] == [True] * 4 + [False]
    assert "4 of 4 answers pass" in said[-1]
    assert zipfile.ZipFile(tmp_path / "submission.zip").namelist() == ["week-1.ipynb"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a handout"),
        (zipped({"hw.ipynb": "{}"}), "not a handout"),
        (zipped({"handout.json": "[" * 10**5}), "not a handout"),
        (zipped({"handout.json": '{"format": 2}'}), "Upgrade"),
    ],
    ids=["empty", "another zip", "deep", "newer"],
)
def test_a_bad_handout(tmp_path, capsys, data, message):
    assert main(["open", str(lay_out(tmp_path, {"h.zip": data}) / "h.zip"), "--student", "a"]) == 2
    assert message in capsys.readouterr().err


def test_in_practice_mode_the_self_check_gives_marks_and_hints(tmp_path, own_check):
    assert assign(tmp_path, TOML.replace("assessed", "practice")) == 0
    assert sum(result.score for result in own_check(answered(tmp_path, "student-a")).values()) == 10
    mistakes = {
        name: next(iter(asked.mistake_sources.values()))
        for name, asked in paper(tmp_path, "student-a").items()
    }
    results = own_check(answered(tmp_path, "student-a", mistakes))
    assert all(result.status in ("wrong", "partly") for result in results.values())
    assert "the first reward is not discounted" in results["mine-steady-reward"].feedback


def test_the_printed_paper_has_its_answers_apart(root):
    papers, answers = (
        (root / "issued/private" / name).read_text("utf-8") for name in ("papers.html", "answers.html")
    )
    assert "SECRET" not in papers
    for student, page in zip(STUDENTS, answers.split("<article>")[1:], strict=True):
        asked = paper(root, student)["mine-steady-reward"]
        assert student in page and asked.prompt in papers and f"<b>{asked.answer:g}</b>" in page


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("returns-by-hand", "returns-byhand", "Did you mean returns-by-hand?"),
        ("= 2", '= "2"', "the points of returns-by-hand should be a number"),
        ("= 2", "= nan", "should be a number"),
        ("= 2", "= 2\ndue = 2027-01-15", "Move it to the top"),
        ("= 2", "= 2\n[prose]\nreturns-by-hand = 1", "has no written part"),
        ("[q", 'due = "Friday"\n[q', "without quotes"),
        ("[q", "[late]\npercent_per_day = 10\n[q", "due should be"),
        ("[q", 'mode = "exam"\n[q', '"assessed" or "practice"'),
        ("[q", 'includes = ["a.py"]\n[q', "Did you mean include?"),
        ("[q", 'include = ["a.py"]\n[q', "There is no file"),
        ('"Week 1"', "Week 1", "line 1"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, capsys, old, new, message):
    assert assign(tmp_path, BOOK_ONLY.replace(old, new)) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "issued").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reward != 0 for", "1 for", "the mistake counts_paying_steps earns full marks"),
        (
            "mistakes=[counts",
            "alternative=counts_paying_steps, mistakes=[counts",
            "its alternative does not pass",
        ),
        ("mistakes=[counts", "starter=count_steps, mistakes=[counts", "its starter is right"),
        ("size=5", "sise=5", "TypeError"),
        ("return len(rewards)", "return len(reward)", "NameError"),
        ("QUESTIONS = [", "QUESTIONS = [oops,", "my_questions.py, line"),
    ],
)
def test_a_flawed_question_is_refused(tmp_path, capsys, old, new, message):
    assert assign(tmp_path, questions=QUESTIONS.replace(old, new)) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "issued").exists()


def test_another_assignments_key_is_never_replaced(tmp_path, capsys):
    assert assign(tmp_path, BOOK_ONLY) == 0
    assert assign(tmp_path, BOOK_ONLY.replace("1", "2")) == 2
    assert 'holds the key of "Week 1"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("roster", "logins"),
    [
        ("Student;Name\n007;One\n", ["007"]),
        ("student,id\ns1,9\n", ["s1", "9"]),
        ('Student,ID,SIS Login ID,Section\nPoints Possible,,,\n"One, Student",101,s1,A\n', ["s1", "101"]),
        (
            "Identifier,Full name,Email address,Grade,Maximum Grade\nParticipant 7,One,s1@example.edu,,10\n",
            ["s1@example.edu"],
        ),
        (
            "First name,Last name,ID number,Email address\nStudent,One,9,s1@example.edu\n",
            ["s1@example.edu", "9"],
        ),
        ("Last Name,First Name,Username,Student ID\nOne,Student,s1,9\n", ["s1", "9"]),
        ("OrgDefinedId,Username,End-of-Line Indicator\n#9,#s1,#\n", ["s1", "9"]),
    ],
    ids=[
        "plain",
        "plain with ids",
        "Canvas",
        "Moodle worksheet",
        "Moodle grades",
        "Blackboard",
        "Brightspace",
    ],
)
def test_rosters(tmp_path, roster, logins):
    (person,) = read_roster(lay_out(tmp_path, {"r.csv": roster}) / "r.csv").people
    assert (person.id, person.logins) == (logins[0], logins)


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("student\nA\na\n", "2 rows"),
        ("student\n", "lists 0"),
        ("who\na\n", "column student"),
        ("student\n1.2E+11", "rounded"),
    ],
)
def test_a_faulty_roster(tmp_path, capsys, roster, message):
    assert assign(tmp_path, BOOK_ONLY, roster) == 2
    assert message in capsys.readouterr().err


def test_a_roster_row_with_no_letter_or_digit_is_not_taken_for_a_student(tmp_path):
    with pytest.raises(InputError, match="no id for ---"):
        read_roster(lay_out(tmp_path, {"roster.csv": "student\nann\n---\n"}) / "roster.csv")


@pytest.mark.parametrize("name", sorted(path.stem for path in READY.glob("*.toml")))
def test_a_ready_assignment_is_edited_in_its_own_folder(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(lay_out(tmp_path, {"roster.csv": ROSTER}))
    command = ["assign", name, "--roster", "roster.csv", "--out", name]
    assert main(command) == 0
    file = tmp_path / name / "assignment.toml"
    file.write_text(f"due = 2027-01-15\n{file.read_text()}")
    assert main(command) == 0
    assert "It is due on Friday 15 January 2027 at 23:59." in capsys.readouterr().out
    assert main(["assign", "exam" if name != "exam" else "week-1", *command[2:]]) == 2
