"""The page that opens a handout, and the page on which prose is marked."""

import json
from pathlib import Path

from playwright.sync_api import expect

from mccourse.assignment.handout import open_paper
from mccourse.notebook.generation import answer_cell_id
from publish import reader
from publish.chromium import visit
from tests.mccourse.assignment.course import STUDENTS, TOML, answered, assign, paper
from tests.mccourse.classroom import grade, lay_out, scores

FORMATS = Path(__file__).parents[1] / "formats"
HANDOUT = FORMATS / "assignment-v1/issued/handout.zip"


def test_the_page_opens_a_handout_as_the_command_does(page, address):
    page.goto(f"{address}guide/assignments.html")
    button = page.get_by_role("button", name="Download my notebook")
    for file, student, message in [
        (__file__, "student-a", "is not a handout"),
        (HANDOUT, "student-z", "no paper for"),
    ]:
        page.get_by_label("The handout").set_input_files(file)
        page.get_by_label("Your id").fill(student)
        button.click()
        expect(page.locator(".mc-handout output")).to_contain_text(message)
    page.get_by_label("Your id").fill(" Student-A")
    with page.expect_download() as download:
        button.click()
    assert download.value.suggested_filename == "week-1.ipynb"
    assert json.loads(download.value.path().read_bytes()) == open_paper(HANDOUT, " Student-A")[1]


def test_an_assessed_paper_is_answered_checked_and_handed_in_from_the_page(page, address, tmp_path):
    assert assign(tmp_path) == 0
    visit(page, f"{address}guide/assignments.html")
    page.get_by_label("The handout").set_input_files(tmp_path / "issued/handout.zip")
    page.get_by_label("Your id").fill("student-b")
    page.get_by_role("button", name="Answer it here").click()
    questions = paper(tmp_path, "student-b")
    cells = {id: page.locator(f"[data-cell='{answer_cell_id(asked)}']") for id, asked in questions.items()}

    def check(id, source):
        reader.enter(cells[id], "function", source)
        reader.press(bar := cells[id].locator("+ *"), "Check")
        return bar.get_by_role("status")

    expect(check("mine-count-steps", "def count_steps(rewards): return 0")).to_contain_text("expected: 2")
    expect(check("returns-by-hand", "returns_by_hand = 987654")).to_contain_text("Well formed")
    for id in "mine-count-steps", "mine-steady-reward", "mine-claims":
        expect(check(id, questions[id].solution_source)).to_contain_text("Well formed")
    page.reload()
    (folder := tmp_path / "class/student-b").mkdir(parents=True)
    reader.download(page, "Download submission.zip", folder)
    expect(page.locator(".mc-paper")).to_contain_text("4 of 4 answers pass these checks")
    marks = scores(grade(tmp_path / "out", folder.parent, "--assignment", tmp_path / "issued"))
    assert marks["student-b"] == 8


def test_a_paper_stored_in_format_1_still_opens(page, address):
    visit(page, f"{address}guide/assignments.html")
    reader.store(page, json.loads((FORMATS / "browser-paper-v1.json").read_bytes()))
    expect(page.locator(".mc-paper [data-cell]").nth(2)).to_contain_text("mine_steady_reward = 4588 * 5")


def test_two_assistants_share_the_prose_and_mark_it_from_the_keyboard(new_page, tmp_path):
    assert assign(tmp_path, f"{TOML}[prose]\nmine-claims = 2") == 0
    keys = dict(zip(STUDENTS, ["12", "2", "0"], strict=True))
    for student, pressed in keys.items():
        prose = f'\nmine_claims_text = "</script><b>{pressed}"'
        answer = {"mine-claims": paper(tmp_path, student)["mine-claims"].solution_source + prose}
        lay_out(tmp_path, {f"class/{student}/a.ipynb": answered(tmp_path, student, answer)})
    command = tmp_path / "out", tmp_path / "class", "--assignment", tmp_path / "issued"
    assert scores(grade(*command)) == dict.fromkeys(STUDENTS)

    for marker in "12":
        page = new_page()
        page.goto((tmp_path / "out/marking.html").as_uri())
        page.locator("#markers").fill("2")
        page.locator("#marker").fill(marker)
        while not page.locator("#progress").inner_text().startswith("0 of"):
            page.locator("#answer").focus()
            page.keyboard.type(
                page.locator("#prose").inner_text().removeprefix("</script><b>") + 'c=Say "why", too.'
            )
            page.keyboard.press("Escape")
            page.keyboard.press("Enter")
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
        with page.expect_download() as download:
            page.get_by_role("button", name="Save my marks").click()
        download.value.save_as(tmp_path / "out" / download.value.suggested_filename)
    assert scores(grade(*command)) == dict(zip(STUDENTS, [12, 11, 10], strict=True))
    assert ">=Say &#34;why&#34;, too.<" in (tmp_path / "out/feedback/student-a.html").read_text("utf-8")
