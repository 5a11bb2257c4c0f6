"""`mclib grade`, from the command line to its files."""

import html
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest

from mccourse.questions.chapters import MATERIALS
from mccourse.results.pages import markdown, unwrapped
from mccourse.runner.pool import Workers
from mccourse.student.submission import write_submission
from mccourse.submissions import store
from mccourse.submissions.coursework import Coursework
from mclib.cli import main
from mclib.course import Runner, check_notebook, read_notebook
from tests.mccourse.classroom import (
    FUNCTION,
    NUMBER,
    ONE,
    TWO,
    WRITTEN,
    after_running,
    grade,
    lay_out,
    needs_isolation,
    notebook,
    read_csv,
    scores,
    with_prose,
    zipped,
)

FULL = ONE.max_score
MISCONCEPTION, MISTAKEN = next(iter(FUNCTION.mistake_sources.items()))
HOSTILE = "=1+<script>alert(1)</script>"

CLASS = {
    "right/hw (1).ipynb": notebook(),
    "right/data.csv": "a,b",
    "blank/hw.ipynb": notebook(blank=True),
    "mistaken/hw.ipynb": notebook({FUNCTION: MISTAKEN}),
    "mistaken-too/hw.ipynb.txt": notebook({FUNCTION: MISTAKEN}),
    "crashed/hw.ipynb": notebook({FUNCTION: f"def {FUNCTION.name}(*_):\n    __import__('os').abort()"}),
    "endless/hw.ipynb": notebook({FUNCTION: f"def {FUNCTION.name}(*_):\n    while True: pass"}),
    "greedy/hw.ipynb": notebook({FUNCTION: f"def {FUNCTION.name}(*_):\n    return bytearray(2**34)"}),
    "zipped/hw.zip": zipped(
        {
            "hw/a.ipynb": notebook({FUNCTION: MISTAKEN}),
            "hw/.ipynb_checkpoints/a-checkpoint.ipynb": notebook(),
            "__MACOSX/hw/._a.ipynb": "x",
        }
    ),
    "zipped-twice/outer.zip": zipped({"inner.zip": zipped({"hw.ipynb": notebook()})}),
    "versions/a.ipynb": notebook({FUNCTION: MISTAKEN}),
    "versions/b.ipynb": notebook(),
    "versions/c.ipynb": notebook(blank=True),
    "half-broken/a.ipynb": notebook(),
    "half-broken/b.ipynb": notebook()[:500],
    "truncated/hw.ipynb": notebook()[:500],
    "pdf/hw.pdf": "%PDF-1.7",
    "empty/hw.ipynb": "",
    "nothing/.DS_Store": "",
    "=1+'&/hw.ipynb": with_prose(HOSTILE),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = lay_out(tmp_path_factory.mktemp("class"), CLASS)
    lay_out(folder, {"submitted/.source.ipynb": notebook()})
    write_submission(
        {"hw": (folder / "submitted/.source.ipynb").read_bytes()}, folder / "submitted/submission.zip"
    )
    grade(folder / "out", folder)
    return folder / "out"


def rows_of(out, student):
    return [row for row in read_csv(out / "grades.csv") if row["student"] == student]


def test_marks_are_those_of_the_students_own_check(out):
    with Runner() as runner:
        own = check_notebook(read_notebook(CLASS["mistaken/hw.ipynb"], "hw"), runner).score
    assert own < FULL
    expected = dict.fromkeys(["right", "zipped-twice", "versions", "submitted"], FULL)
    expected |= dict.fromkeys(["mistaken", "mistaken-too", "zipped"], own)
    expected |= {"blank": 0} | dict.fromkeys(["crashed", "endless", "greedy"], FULL - FUNCTION.points)
    assert {name: scores(rows_of(out, name))[name] for name in expected} == expected
    assert {(row["chapter"], float(row["max_score"])) for row in rows_of(out, "right")} == {(ONE.name, FULL)}


@pytest.mark.parametrize(
    ("student", "reason"),
    [("truncated", "cut short"), ("pdf", "PDF"), ("empty", "is empty"), ("nothing", "not handed in")],
)
def test_unreadable_work_is_listed_with_its_reason_and_no_score(out, student, reason):
    (row,) = rows_of(out, student)
    assert (row["chapter"], row["score"]) == (ONE.name, "")
    assert reason in row["status"]


def test_a_broken_file_beside_a_sound_one_is_listed_too(out):
    sound, broken = rows_of(out, "half-broken")
    assert (sound["status"], broken["score"]) == ("graded", "")
    assert "b.ipynb: it is cut short" in broken["status"]


def test_harmless_accidents_cost_nothing_in_isolation(tmp_path):
    noise = "print('x' * 10**6); np.log(0.0); import matplotlib.pyplot as plt; plt.plot([1]); plt.show()"
    scratch = "%pip install nothing\n!ls\ninput()\nexit()\nwhile True: pass"
    files = {
        "noisy/hw.ipynb": notebook(
            {NUMBER: f"def f():\n    {noise}\n    return {NUMBER.answer}\n{NUMBER.name} = f()"}
        ),
        "scratch/hw.ipynb": notebook({FUNCTION: f"%%time\n{FUNCTION.solution_source}\n{scratch}"}),
        "twice/hw.ipynb": notebook({FUNCTION: f"{MISTAKEN}\n{FUNCTION.solution_source}"}),
        "stripped/hw.ipynb": json.dumps({"cells": json.loads(notebook())["cells"]}),
    }
    assert list(scores(grade(tmp_path / "out", lay_out(tmp_path / "class", files))).values()) == [FULL] * 4


def test_the_report_says_which_file_counted(out):
    (row,) = rows_of(out, "versions")
    assert (row["file"], row["notes"]) == ("b.ipynb", "counted in place of a.ipynb, c.ipynb")
    assert row["notes"] in (out / "report.html").read_text("utf-8")


def test_the_report_counts_misconceptions(out):
    report = (out / "report.html").read_text("utf-8")
    assert markdown(FUNCTION.misconceptions[MISCONCEPTION]) in report
    assert "<b>3 of 13</b> students" in report


def test_feedback_explains_the_mistake_and_gives_no_solution(out):
    assert markdown(FUNCTION.misconceptions[MISCONCEPTION]) in (out / "feedback/mistaken.html").read_text(
        "utf-8"
    )
    page = html.unescape((out / "feedback" / "blank.html").read_text("utf-8"))
    for question in ONE.graded:
        assert question.title in page
        secrets = [question.explanation, question.written.model_answer if question.written else ""]
        assert question.solution_source not in page
        assert not any(secret and html.unescape(markdown(secret)) in page for secret in secrets)


def test_names_and_answers_stay_text(out):
    assert rows_of(out, "'=1+'&")
    assert f"'{HOSTILE}" in [row["answer"] for row in read_csv(out / "marks.csv")]
    written = (out / "written" / f"{WRITTEN.id}.html").read_text("utf-8")
    assert html.escape(HOSTILE) in written
    assert markdown(WRITTEN.written.rubric[0]) in written
    for page in out.rglob("*.html"):
        assert not any(raw in page.read_text("utf-8") for raw in ("<script", "=1+'&", "src="))


def test_prose_is_joined_only_where_it_was_wrapped():
    line = "It waits for the end of the episode, and then it averages"
    assert unwrapped(f"{line}\nthe returns.") == f"{line} the returns."
    for kept in (f"{line}\n\nNext.", f"{line}\n- one", f"{line}\n2. two", "MC: waits\nTD: does not"):
        assert unwrapped(kept) == kept


def test_markdown_shows_maths_and_admits_no_html():
    page = markdown(r"$\gamma^2$ <b>x</b> ![x](http://localhost/x) $\text{<b>}$ $\frac{$")
    assert "<msup>" in page
    assert not any(tag in page for tag in ("<b>", "<img"))


def test_the_instructors_marks_survive_and_only_changes_are_graded(tmp_path, capsys, monkeypatch):
    folder = lay_out(
        tmp_path / "class", {"s-1/a.ipynb": with_prose("One."), "s-2/a.ipynb": with_prose("Two.")}
    )
    out = tmp_path / "out"
    assert scores(grade(out, folder)) == {"s-1": WRITTEN.points, "s-2": WRITTEN.points}
    sheet = (out / "marks.csv").read_text("utf-8").replace('"","","","v2', '0,Say <more>.,,"v2', 1)
    (out / "marks.csv").write_text(f"{sheet}s-2,{NUMBER.id},,,,0.25\n", "utf-8")
    expected = {"s-1": 0, "s-2": WRITTEN.points + 0.25}
    capsys.readouterr()
    assert scores(grade(out, folder)) == expected
    assert "changed files: 0." in capsys.readouterr().out
    assert "Say &lt;more&gt;." in (out / "feedback" / "s-1.html").read_text("utf-8")

    lay_out(folder, {"s-1/a.ipynb": with_prose("One, again.")})
    assert scores(grade(out, folder)) == expected
    printed = capsys.readouterr().out
    assert "changed files: 1." in printed
    assert "changed after you marked them" in printed

    monkeypatch.setattr(store, "_library", lambda: "after the questions were edited")
    assert scores(grade(out, folder)) == expected
    assert "changed files: 2." in capsys.readouterr().out


def test_canvas_from_download_to_upload(tmp_path, capsys):
    both = zipped({"1.ipynb": notebook(), "2.ipynb": notebook(owner=TWO)})
    first = {
        "s_1_11_submission.zip": both,
        "s_2_12_submission.zip": both,
        "s_3_13_1.ipynb": notebook(),
        "s_4_14_1.ipynb": notebook(),
        "s_4_15_2.ipynb": "{",
    }
    worse = notebook({NUMBER: NUMBER.blank_source})
    second = {"s_LATE_2_22_1-1.ipynb": worse, "s_LATE_2_23_2-1.ipynb": notebook(owner=TWO, blank=True)}
    possible = FULL + TWO.max_score
    book = f"Student,ID,Section,HW (9)\nPoints Possible,,,{2 * possible}\n"
    book += "".join(f"{'Student 5' if n == 5 else 'S'},{n},A,\n" for n in range(1, 6))
    lay_out(tmp_path, {"first.zip": zipped(first), "second.zip": zipped(second), "book.csv": book})
    out = tmp_path / "out"
    rows = grade(out, tmp_path / "second.zip", tmp_path / "first.zip", "--gradebook", tmp_path / "book.csv")

    marks = [row["HW (9)"] for row in read_csv(out / "upload.csv")[1:]]
    assert marks == [f"{2 * score:g}" for score in (possible, possible - NUMBER.points, FULL)] + ["", ""]
    assert [(row["student"], row["file"]) for row in rows if row["late"]] == [("s_2", "1-1.ipynb")]
    assert [row["status"] for row in rows if row["student"] == "Student 5"] == ["not handed in"] * 2
    printed = capsys.readouterr().out
    assert "handed in nothing (1)\n  Student 5" in printed
    assert '3 filled in under "HW (9)"' in printed
    with zipfile.ZipFile(out / "feedback.zip") as returns:
        assert returns.namelist()[:2] == ["s_1_11_feedback.zip", "s_LATE_2_23_feedback.ipynb"]

    grade(out, tmp_path / "first.zip")
    assert "bring it up to date (1)\n  upload.csv" in capsys.readouterr().out


def test_moodle_with_doubt_about_which_chapters_were_set(tmp_path, capsys):
    files = {f"Student {n}_{n}_assignsubmission_file/1.ipynb": notebook() for n in range(1, 6)}
    files |= {
        f"Student {n}_{n}_assignsubmission_file/2.ipynb": notebook(owner=TWO, blank=True) for n in (1, 2)
    }
    sheet = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)\n"
    sheet += "".join(f"Participant {n},Student {n},{'late' * (n == 5)},,10.00,-\n" for n in range(1, 6))
    lay_out(tmp_path, {"class.zip": zipped(files), "sheet.csv": sheet})
    arguments = [tmp_path / "out", tmp_path / "class.zip", "--gradebook", tmp_path / "sheet.csv"]
    with pytest.raises(AssertionError):
        grade(*arguments)
    assert "Name them with --chapters" in capsys.readouterr().err
    rows = grade(*arguments, "--chapters", 1)
    assert [row["Grade"] for row in read_csv(tmp_path / "out" / "upload.csv")] == ["10"] * 5
    assert [row["student"] for row in rows if row["late"]] == ["Student 5_5"]


@needs_isolation
def test_submissions_reach_nothing_of_the_instructors(tmp_path, monkeypatch):
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "private")
    folder = tmp_path / "class"
    with socket.create_server(("127.0.0.1", 0)) as server:
        os.set_inheritable(server.fileno(), True)
        inode = os.fstat(server.fileno()).st_ino
        forbidden = {
            "classmate": f"open({str(folder / 'plots' / 'hw.ipynb')!r})",
            "solutions": f"open({str(MATERIALS / 'solutions' / f'{ONE.name}.ipynb')!r})",
            "bank": f"open({str(ONE.files[0])!r})",
            "variables": "os.environ['INSTRUCTOR_TOKEN']",
            "first-variables": "import ctypes\nassert ctypes.CDLL(None).getenv(b'INSTRUCTOR_TOKEN')",
            "descriptors": f"assert any(os.path.exists(fd) and os.stat(fd).st_ino == {inode} for fd in range(256))",
            "writes": f"open({str(tmp_path / 'new')!r}, 'w')",
            "network": f"socket.create_connection({server.getsockname()})",
            "signals": "os.kill(os.getppid(), 0)",
            "forks": "os.fork()",
            "large-files": "for n in range(5): open(str(n), 'wb').write(bytes(2**24))\ntime.sleep(3)",
            "many-files": "for n in range(1001): open(str(n), 'w').close()\ntime.sleep(3)",
        }
        allowed = {
            "plots": "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.savefig('x.png')\nplt.show()"
        }
        lay_out(
            folder, {f"{name}/hw.ipynb": after_running(code) for name, code in (forbidden | allowed).items()}
        )
        rows = grade(tmp_path / "out", folder)
    assert scores(rows) == dict.fromkeys(forbidden, 0) | dict.fromkeys(allowed, NUMBER.points)


def test_without_native_isolation_the_code_runs_in_webassembly(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("mccourse.runner.sandbox.why_no_isolation", lambda: "this system is not Linux")
    lay_out(tmp_path, {"hw.ipynb": after_running(f"os.makedirs({str(tmp_path / 'ran')!r})")})
    command = ["grade", str(tmp_path / "hw.ipynb"), "--out", str(tmp_path / "out")]
    assert main([*command, "--runner", "native"]) == 2
    assert "WebAssembly" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [tmp_path / "hw.ipynb"]
    assert main(command) == 0
    assert list(scores(read_csv(tmp_path / "out" / "grades.csv")).values()) == [NUMBER.points]
    assert not (tmp_path / "ran").exists()
    assert main([*command, "--trusted"]) == 0
    assert (tmp_path / "ran").exists()


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


@needs_isolation
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_keeps_its_work_and_leaves_no_process(tmp_path, capsys, how):
    folder = lay_out(
        tmp_path / "class", {"s-1/a.ipynb": notebook(), "s-2/a.ipynb": after_running("time.sleep(99)")}
    )
    out = tmp_path / "out"
    command = [sys.executable, "-m", "mclib", "grade", folder, "--out", out, "--jobs", "1"]
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with psutil.Popen(
        command, stderr=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path)}, **interruptible
    ) as grader:
        wait_until(lambda: list(out.glob(".results/[!.]*")) and list(tmp_path.glob("mclib-grade-*/*")))
        family = grader.children(recursive=True)
        grader.send_signal(getattr(signal, how))
        wait_until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family))
        assert b"Traceback" not in grader.stderr.read()
    lay_out(folder, {"s-2/a.ipynb": notebook(blank=True)})
    assert scores(grade(out, folder)) == {"s-1": FULL, "s-2": 0}
    assert "changed files: 1." in capsys.readouterr().out


def test_a_worker_that_dies_costs_only_its_notebook():
    others = set(multiprocessing.active_children())
    kept = {}
    with Workers(kept.__setitem__, Coursework(), confine=None, jobs=1) as workers:
        workers.add("first", after_running("time.sleep(4)"))
        (worker,) = set(multiprocessing.active_children()) - others
        worker.kill()
        workers.add("second", notebook())
        workers.finish()
    assert (kept["first"].retry, kept["first"].results) == (True, [])
    assert sum(result.score for result in kept["second"].results) == FULL


def test_a_failure_of_isolation_stops_the_run_and_marks_nobody():
    with (
        pytest.raises(OSError, match="cannot be run here"),
        Workers(pytest.fail, Coursework(), "os:rmdir_", 1) as workers,
    ):
        workers.add("first", notebook())
        workers.finish()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "class"], "holds the submissions"),
        (["--out", "book.csv"], "is a file"),
        (["--out", "."], "not from this command"),
        (["--chapters", "9"], "no chapter '9'"),
        (["--jobs", "0"], "at least 1"),
        (["--gradebook", "book.csv"], "Nobody in book.csv matches"),
        (["--gradebook", "out/upload.csv"], "would be written over"),
    ],
)
def test_bad_arguments_are_refused_before_any_grading(tmp_path, monkeypatch, capsys, arguments, message):
    lay_out(
        tmp_path, {"class/s-1/hw.ipynb": json.dumps({}), "book.csv": "Student,ID,Section,HW (9)\nx,1,A,\n"}
    )
    monkeypatch.chdir(lay_out(tmp_path, {"grades.csv": "the instructor's own"}))
    assert main(["grade", "class", "--out", "out", "--trusted", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_chapter_that_is_missing_is_out_of_the_edition_that_the_class_used(tmp_path):
    first_edition = (Path(__file__).parents[1] / "formats/answers-v1.ipynb").read_bytes()
    lay_out(
        tmp_path, {"class/ann/hw.ipynb": first_edition, "class/bob/hw.ipynb": notebook(owner=TWO, blank=True)}
    )
    rows = grade(tmp_path / "out", tmp_path / "class", "--chapters", "1")
    assert [row["max_score"] for row in rows if row["chapter"] == ONE.name] == ["15", "15"]
