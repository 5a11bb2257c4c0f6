"""Whatever a student does in the page, each mark that it shows is the one that the grader gives to its download."""

import csv
import json
import random
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from mccourse.notebook.generation import answer_cell_id, exercise_notebook, new_cell
from mclib import course
from publish import reader
from publish.chromium import visit

ONE, EVERY = course.question("returns-discounted"), course.question("returns-backward-pass")
CALLING = f"def {EVERY.name}(r, gamma):\n    return [{ONE.name}(r[t:], gamma) for t in range(len(r))]"
WITH_HELPER = (
    f"def w(g, k): return g**k\ndef {ONE.name}(r, g): return sum(w(g, k) * x for k, x in enumerate(r))"
)
WITH_NUMPY = f"def {ONE.name}(r, g): return np.dot(r, g ** np.arange(len(r)))"
SOURCES = {
    ONE: [
        ONE.solution_source,
        WITH_HELPER,
        WITH_NUMPY,
        f"np.dot = lambda *_: 0\n{WITH_NUMPY}",
        f"def {ONE.name}(r, g): return sum(w(g, k) * x for k, x in enumerate(r))",
        f"sum = max\n{ONE.solution_source}\n1 / 0",
    ],
    EVERY: [
        CALLING,
        f"w = 0.5\n{CALLING}",
        f"def w(g, k): return g**k\n{CALLING}",
        f"{WITH_NUMPY}\n{CALLING}",
    ],
}


@pytest.fixture
def forms(page, address):
    visit(page, f"{address}01-returns.html")
    page.on("dialog", lambda dialog: dialog.accept())
    return {asked: reader.question(page, asked.id) for asked in (ONE, EVERY)}


def settle(page):
    expect(page.locator("form[aria-busy]")).to_have_count(0, timeout=reader.PYTHON_PATIENCE)


def give(form, source, button="Check"):
    reader.enter(form, "function", source)
    reader.press(form, button)
    settle(form.page)
    return form


def load(page, file):
    page.locator(".mc-answers [type=file]").set_input_files(file)
    page.wait_for_function("!document.querySelector('.mc-answers [type=file]').value")


def graded(file, runner):
    report = course.check_notebook(course.read_notebook(file.read_bytes(), file.name), runner)
    return {result.question: result.score for result in report.results}


def test_the_page_and_the_grader_agree_after_every_action(page, forms, tmp_path):
    rng, files, compared, totals = random.Random(0), [], [], []
    with course.Runner() as runner:
        for step in range(30):
            asked = rng.choice([ONE, EVERY])
            action = rng.choice(["edit", "Check", "Check", "Check", "Run", "Start again", "load"])
            if action == "load" and files:
                load(page, rng.choice(files))
            elif action == "Start again":
                reader.press(forms[asked], action)
            else:
                reader.enter(forms[asked], "function", rng.choice(SOURCES[asked]))
                if action in ("Check", "Run"):
                    reader.press(forms[asked], action)
            settle(page)
            (folder := tmp_path / "class" / str(step)).mkdir(parents=True)
            files.append(reader.download(page, "Download my answers", folder))
            # As JupyterLab would save it, so that it is loaded from its code.
            files[-1].write_text(json.dumps(json.loads(files[-1].read_bytes()) | {"metadata": {}}))
            marks = graded(files[-1], runner)
            totals.append(sum(marks.values()))
            for each, form in forms.items():
                if (shown := reader.score(form)) is not None:
                    assert shown == marks[each.id], (step, action, each.id)
                    compared.append(shown)
            page.wait_for_timeout(100)  # Chromium drops downloads that come faster than ten a second
        assert len(compared) > 10 and len(set(compared)) == 3

    grade = [
        sys.executable,
        "-m",
        "mclib",
        "grade",
        tmp_path / "class",
        "--out",
        tmp_path / "out",
        "--trusted",
    ]
    subprocess.run(grade, check=True, capture_output=True)
    rows = csv.DictReader((tmp_path / "out/grades.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {int(row["student"]): float(row["score"]) for row in rows} == dict(enumerate(totals))


def test_a_mark_follows_the_answer_that_it_calls_and_not_the_other_way(forms):
    give(forms[ONE], ONE.solution_source)
    assert reader.score(give(forms[EVERY], CALLING)) == EVERY.points
    assert reader.score(forms[ONE]) == ONE.points
    give(forms[ONE], f"def {ONE.name}(rewards, gamma):\n    return sum(rewards)")
    assert reader.score(forms[EVERY]) == 0
    reader.press(forms[ONE], "Start again")
    assert reader.score(forms[EVERY]) is None


def test_run_sees_the_other_answers_forgives_an_indent_and_cannot_change_a_mark(forms):
    give(forms[ONE], "np.dot = lambda *_: 0", "Run")
    assert reader.score(give(forms[ONE], WITH_NUMPY)) == ONE.points
    reader.enter(forms[ONE], "function", ONE.solution_source)
    indented = "\n".join(f"    {line}" for line in f"{CALLING}\n{EVERY.name}([1, 2], 0.5)".splitlines())
    expect(give(forms[EVERY], indented, "Run").locator(".mc-output")).to_have_text("[2.0, 2.0]")


def test_what_the_page_cannot_judge_gets_no_mark(page, forms):
    for line, told in ("import scipy", "not installed here"), ("while True: pass", "limit is 5 seconds"):
        assert reader.score(give(forms[ONE], f"{line}\n{WITH_NUMPY}")) == ONE.points
        form = give(forms[ONE], f"def {ONE.name}(r, g):\n    {line}")
        expect(form.locator(".mc-hint")).to_contain_text(told)
    page.reload()
    expect(form.locator(".mc-feedback")).to_contain_text("cannot judge")
    assert reader.score(form) is None
    expect(page.locator(".mc-tally")).to_contain_text(f"{ONE.points:g} not judged here")


def test_a_loaded_notebook_keeps_its_comments_its_trials_and_its_marks(page, forms, tmp_path):
    first = f"# My way.\n{WITH_HELPER}  # at last\nprint({ONE.name}([1], 1))"
    notebook = exercise_notebook("returns", {ONE.id: first, EVERY.id: CALLING})
    after_its_check = [cell["id"] for cell in notebook["cells"]].index(answer_cell_id(ONE)) + 2
    notebook["cells"].insert(after_its_check, new_cell("code", "mine", "w = 0.5"))
    (file := tmp_path / "hw.ipynb").write_text(json.dumps(notebook))
    load(page, file)
    page.get_by_role("button", name="Check all").click()
    settle(page)
    expect(forms[ONE].get_by_role("textbox")).to_contain_text("# My way.")
    expect(forms[ONE].get_by_role("textbox")).to_contain_text("# at lastprint(")
    expect(forms[EVERY].get_by_role("textbox")).not_to_contain_text(f"def {ONE.name}")
    with course.Runner() as runner:
        marks = graded(file, runner)
    assert (
        [reader.score(form) for form in forms.values()] == [marks[ONE.id], marks[EVERY.id]] == [ONE.points, 0]
    )
