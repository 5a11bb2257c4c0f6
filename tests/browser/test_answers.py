"""A learner's answers are never lost, and travel between browsers and JupyterLab."""

import json
import zipfile

import nbformat
import pytest
from playwright.sync_api import expect

from mccourse.notebook.generation import exercise_notebook, solution_notebook
from mclib import course
from publish import ROOT, reader
from publish.chromium import visit

CHAPTER = course.chapter("01-returns")
CHOICE, NUMBER, CODE = (
    next(q for q in CHAPTER.graded if q.kind == kind) for kind in ("choice", "number", "function")
)
WRITTEN = next(question for question in CHAPTER.graded if question.written)
PROSE = 'Quotes """ and \'s, a \\ backslash,\na second line, γ and 🎲.'
ENDLESS = f"def {CODE.name}(*arguments):\n    while True: pass"


@pytest.fixture
def url(address):
    return f"{address}{CHAPTER.name}.html"


def answer(page, question, value, button="Check"):
    form = reader.question(page, question.id)
    reader.enter(form, question.kind, value)
    if button:
        reader.press(form, button)
    return form


def answer_some(page):
    answer(page, CHOICE, CHOICE.key)
    answer(page, NUMBER, NUMBER.answer)
    answer(page, CODE, CODE.solution_source, button=None)
    reader.question(page, WRITTEN.id).locator("textarea").fill(PROSE)


def code_in(page):
    return reader.question(page, CODE.id).locator(".cm-content")


def expect_some_answered(page):
    expect(page.locator(".mc-tally .mc-score")).to_have_text(f"{CHOICE.points + NUMBER.points:g}")
    expect(reader.question(page, CHOICE.id).locator(f"[value={CHOICE.key}]")).to_be_checked()
    expect(reader.question(page, WRITTEN.id).locator("textarea")).to_have_value(PROSE)
    expect(code_in(page)).to_contain_text(CODE.solution_source.splitlines()[-1])


def load(page, *paths):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load answers").click()
    chooser.value.set_files(paths)
    return page.locator(".mc-answers .mc-note")


def test_answers_and_progress_survive_a_reload_and_reach_other_tabs(page, url):
    visit(page, url)
    visit(other := page.context.new_page(), url)
    answer_some(page)
    expect_some_answered(other)
    page.reload()
    expect_some_answered(page)
    expect(page.locator(".mc-contents a.current")).to_contain_text(f"/{CHAPTER.max_score:g}")


def test_answers_stored_in_format_1_still_open(page, url):
    visit(page, url)
    stored = json.loads((ROOT / "tests/formats/browser-answers-v1.json").read_bytes())
    reader.store(page, stored)
    for key, record in stored.items():
        question = course.question(key.removeprefix("mc-answer:"))
        form = reader.question(page, question.id)
        if question.kind == "function":  # an earlier edition's mark is dropped, and the code is kept
            expect(form.locator(".cm-content")).to_contain_text(record["value"].splitlines()[-1])
            assert reader.score(form) is None
        else:
            assert reader.score(form) == round(question.mark(record["value"]).share * question.points, 2)


def test_an_answer_from_a_newer_edition_is_not_overwritten(page, url):
    visit(page, url)
    key, newer = f"mc-answer:{NUMBER.id}", '{"format":2,"anything":1}'
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", [key, newer])
    expect(answer(page, NUMBER, 1).locator(".mc-note")).to_contain_text("newer edition")
    assert page.evaluate("key => localStorage.getItem(key)", key) == newer


def test_a_browser_that_saves_nothing_still_marks_and_says_so(page, url):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    visit(page, url)
    form = answer(page, NUMBER, NUMBER.answer)
    assert reader.score(form) == NUMBER.points
    expect(form.locator(".mc-note")).to_contain_text("Download your answers")


def test_a_solution_unfolds_only_after_an_attempt(page, url):
    visit(page, url)
    form = reader.question(page, NUMBER.id)
    reader.press(form, "Check")
    expect(form.locator(".mc-solution")).to_be_hidden()
    answer(page, NUMBER, 987654).get_by_text("Solution", exact=True).click()
    expect(form.locator(".mc-solution")).to_contain_text(f"The answer is {NUMBER.answer:g}")


def test_changing_an_answer_takes_back_its_marks(page, url):
    visit(page, url)
    answer(page, NUMBER, NUMBER.answer)
    assert reader.score(answer(page, NUMBER, 987654, button=None)) is None
    expect(page.locator(".mc-tally .mc-score")).to_have_text("0")


def test_code_can_be_run_stopped_and_checked_again(page, url):
    visit(page, url)
    form = answer(page, CODE, "print('<b>printed</b>')\nnp.arange(3)", "Run")
    expect(form.locator(".mc-output")).to_have_text("<b>printed</b>\narray([0, 1, 2])")
    answer(page, CODE, f"def {CODE.name}(*arguments):\n    raise ValueError('` <img src=x> ![](x)')")
    expect(form.locator(".mc-hint")).to_contain_text("<img src=x>")
    assert form.locator(".mc-hint img").count() == 0

    answer(page, CODE, ENDLESS, button=None).get_by_role("button", name="Check").click()
    expect(form.locator(".mc-note")).to_have_text("Running…")
    reader.press(form, "Stop")
    expect(form.locator(".mc-note")).to_contain_text("Stopped")
    expect(code_in(page)).to_contain_text("while True")
    assert reader.score(answer(page, CODE, CODE.solution_source)) == CODE.points

    page.clock.install()
    answer(page, CODE, ENDLESS, button=None).get_by_role("button", name="Check").click()
    expect(form.locator(".mc-note")).to_have_text("Running…")
    page.clock.fast_forward("05:00")
    expect(form.locator(".mc-note")).to_contain_text("Does a loop never end?")


def test_python_that_fails_to_load_says_so_and_can_be_tried_again(new_page, url):
    page = new_page()
    page.context.route("**/numpy.zip*", lambda route: route.fulfill(status=503))
    visit(page, url)
    form = answer(page, CODE, CODE.solution_source)
    expect(form.locator(".mc-note")).to_contain_text("numpy.zip could not be fetched")
    page.context.unroute("**/numpy.zip*")
    new_page.faults.clear()
    reader.press(form, "Check")
    assert reader.score(form) == CODE.points


def test_the_editor_indents_with_tab_but_never_traps_the_keyboard(page, url):
    visit(page, url)
    check = reader.question(page, CODE.id).get_by_role("button", name="Check")
    for keys in (["Tab"], ["ControlOrMeta+A", "x", "Tab", "Escape", "Tab"]):
        code_in(page).focus()
        for key in keys:
            page.keyboard.press(key)
        expect(check).to_be_focused()
    assert code_in(page).text_content() == "    x"


def test_from_disk_answers_download_and_load_and_python_says_what_to_do(new_page, site, tmp_path):
    first, second = new_page(), new_page()
    visit(first, (site / f"{CHAPTER.name}.html").as_uri())
    answer_some(first)
    reader.press(form := reader.question(first, CODE.id), "Check")
    expect(form.locator(".mc-note")).to_contain_text("python -m http.server")
    file = reader.download(first, "Download my answers", tmp_path)

    nbformat.validate(nbformat.read(file, as_version=4))
    with course.Runner() as runner:
        report = course.check_notebook(course.read_notebook(file.read_bytes(), file.name), runner)
    assert report.score == CHOICE.points + NUMBER.points + CODE.points
    assert [result.prose for result in report.results if result.prose] == [PROSE]

    visit(second, first.url)
    load(second, file)
    expect_some_answered(second)


def test_the_whole_course_downloads_and_loads_as_one_zip(new_page, address, url, tmp_path):
    first, second = new_page(), new_page()
    visit(first, url)
    answer_some(first)
    visit(first, f"{address}index.html")
    file = reader.download(first, "Download my answers", tmp_path)
    assert zipfile.ZipFile(file).namelist() == [f"{CHAPTER.name}.ipynb"]
    visit(second, url)
    load(second, file)
    expect_some_answered(second)


def test_a_notebook_from_jupyterlab_loads_and_earns_the_same_marks(page, url, tmp_path):
    visit(page, url)
    answer(page, NUMBER, 987654)
    downloaded = json.loads(reader.download(page, "Download my answers", tmp_path).read_bytes())
    (file := tmp_path / "hw (1).ipynb").write_text(
        json.dumps(downloaded | {"cells": solution_notebook(CHAPTER)["cells"]})
    )

    page.once("dialog", lambda dialog: dialog.dismiss())
    expect(load(page, file)).to_contain_text(f"Loaded {len(CHAPTER.graded) - 1} answers")
    expect(reader.question(page, NUMBER.id).get_by_label("Your answer")).to_have_value("987654")
    page.once("dialog", lambda dialog: dialog.accept())
    expect(load(page, file)).to_contain_text(f"Loaded {len(CHAPTER.graded)} answers")
    page.get_by_role("button", name="Check all").click()
    expect(page.locator(".mc-tally .mc-score")).to_have_text(f"{CHAPTER.max_score:g}")


def test_bad_and_blank_files_are_explained_and_cost_nothing(page, url, tmp_path):
    blank = json.dumps(exercise_notebook(CHAPTER))
    files = {"cut.ipynb": blank[:500], "paper.ipynb": "%PDF-1.7", "broken.zip": "PK", "blank.ipynb": blank}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    visit(page, url)
    answer_some(page)
    note = load(page, *(tmp_path / name for name in files))
    for words in (
        "cut.ipynb is cut short",
        "paper.ipynb is a PDF",
        "broken.zip is damaged",
        "Loaded 0 answers",
    ):
        expect(note).to_contain_text(words)
    expect_some_answered(page)
