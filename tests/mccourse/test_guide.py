"""Follow the instructors' guide, by running the very blocks that it prints."""

import json
import re
import shlex
from pathlib import Path

from mccourse.assignment.issuing import READY
from mccourse.assignment.spec import parse_spec
from mccourse.results import gradescope
from mccourse.results.sheets import Style
from mccourse.runner import process
from mccourse.submissions import archives
from mclib.cli import main
from mclib.course import CHAPTERS
from tests.mccourse.classroom import lay_out, needs_isolation, read_csv, write_sheet, zipped

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "book" / "guide" / "instructors.md").read_text("utf-8")


def blocks(language, text=GUIDE):
    return re.findall(rf"```{language}\n(.*?)```", text, flags=re.DOTALL)


@needs_isolation
def test_the_guide_from_top_to_bottom(tmp_path, monkeypatch):
    book = "Student,ID,Section,Week 1 (7),Quiz 1 (8)\nPoints Possible,,,10,12\ns,101,A,,\n"
    files = {"Grades.csv": book, "quiz.toml": blocks("toml")[0], "my_questions.py": blocks("python")[0]}
    monkeypatch.chdir(lay_out(tmp_path, files))
    commands = [shlex.split(line) for block in blocks("bash") for line in block.splitlines()]
    for _, *arguments in (command for command in commands if command[0] == "mclib"):
        if arguments[0] == "grade":
            solved = Path(arguments[3], "private/solutions/101.ipynb").read_text("utf-8")
            mistaken = solved.replace("return len(rewards)", "return 1 + len(rewards)")
            lay_out(
                tmp_path,
                {"submissions.zip": zipped({"s_101_9001_submission.zip": zipped({"a.ipynb": mistaken})})},
            )
        assert main(arguments) == 0
        if "marks-2" in arguments and arguments[0] == "grade":
            assert read_csv(tmp_path / "marks-2/upload.csv")[1]["Quiz 1 (8)"] == ""
            for mark in (0, 3):
                rows = [row | {"mark": str(mark)} for row in read_csv(tmp_path / "marks-2/marks.csv")]
                write_sheet(
                    tmp_path / "marks-2/marks.csv",
                    [list(rows[0]), *(list(r.values()) for r in rows)],
                    Style(),
                )
                assert main(arguments) == 0

    assert read_csv(tmp_path / "marks-1/upload.csv")[1]["Week 1 (7)"] == "10"
    assert read_csv(tmp_path / "marks-2/upload.csv")[1]["Quiz 1 (8)"] == "10"
    assert "You counted the states." in (tmp_path / "marks-2/feedback/101.html").read_text("utf-8")
    assert read_csv(tmp_path / "term.csv")[0]["percent"] == "90"
    assert (tmp_path / "autograder.zip").exists()
    promised = {
        name.rstrip("/") for name in re.findall(r"^\| `(\w+[./][\w./]*)` \|", GUIDE, flags=re.MULTILINE)
    }
    issued = {name for name in promised if (tmp_path / "quiz-1" / name).exists()}
    assert promised - issued == {path.name for path in tmp_path.glob("marks-?/[!.]*")}

    cells = [json.loads(path.read_bytes())["cells"] for path in tmp_path.glob("materials/*/*.ipynb")]
    materials = "\n".join("".join(cell["source"]) for each in cells for cell in each)
    questions = [
        q
        for each in CHAPTERS
        if (tmp_path / f"materials/exercises/{each.name}.ipynb").exists()
        for q in each.graded
    ]
    assert questions and all(question.name in materials for question in questions)
    assert [question.id for question in questions if question.solution_source in materials] == []


def test_the_ready_assignments_are_worth_what_it_says():
    specs = [parse_spec(path.read_text("utf-8"), "") for path in sorted(READY.glob("*.toml"))]
    assert [sum([*each.points.values(), *each.prose.values()]) for each in specs] == [50, 20, 20, 20, 20]
    assert [bool(each.prose) for each in specs] == [True, False, True, True, True]


def test_the_limits_are_those_stated():
    text = " ".join(GUIDE.split())
    assert (
        f"{archives.MOST_NOTEBOOKS} notebooks among {archives.MOST_FILES:,} files, "
        f"{archives.LARGEST_FILE >> 20} MB a file and {archives.MOST_BYTES >> 20} MB in all"
    ) in text
    assert f"write {process.SCRATCH_BYTES >> 20} MB to a scratch folder" in text
    assert f"has {gradescope.MEMORY >> 20} MB there" in text
