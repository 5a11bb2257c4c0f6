"""The page gives the marks and hints that the notebooks' checker gives, for every question in the bank."""

import ast
from itertools import product

import pytest
from playwright.sync_api import expect

from mccourse.questions.agents import Agent
from mclib import course
from publish import reader
from publish.chromium import visit

every_chapter = pytest.mark.parametrize("chapter", course.CHAPTERS, ids=lambda chapter: chapter.name)

# Thousands of answers are tried, so they are given in one call and not through the mouse.
MARK_EACH = """(form, answers) => answers.map((answer) => {
  form.querySelector(".mc-clear")?.click();
  const box = form.querySelector("[type=text]");
  if (box) {
    box.value = answer;
    box.dispatchEvent(new Event("input"));
  } else if (form.querySelector(".mc-steps")) {
    for (const letter of answer) form.querySelector(`[data-letter=${letter}]`).click();
  } else {
    const chosen = typeof answer === "string" ? { option: answer } : answer;
    for (const [name, value] of Object.entries(chosen)) form.querySelector(`[name=${name}][value=${value}]`)?.click();
  }
  form.requestSubmit();
  return [Number(form.dataset.score), form.dataset.status, form.querySelector(".mc-hint").dataset.markdown];
})"""


def answers_to_try(question):
    if question.kind == "choice":
        return list(question.lettered)
    if question.kind == "claims":
        verdicts = product([True, False, None], repeat=len(question.claims))
        return [question.key, *[dict(zip(question.lettered, each, strict=True)) for each in verdicts][::-7]]
    if question.kind in ("order", "expression"):
        sources = [question.solution_source, *question.mistake_sources.values()]
        known = [entered(source) for source in sources]
        if question.kind == "order":
            return [*known, question.key[::-1], question.key[:2], question.key[1:] + question.key[0], ""]
        return [*known, f"2 * ({question.answer}) / 2^1", f"2({question.answer})", "unknown", "1/0", "7", ""]
    near = [question.answer + question.tolerance * shift for shift in (0, -1, 1, -1.01, 1.01)]
    values = [*near, *(value for value, _ in question.mistakes.values()), 987654.0]
    spellings = [
        f" {question.answer:e} ",
        f"{question.answer * 4}/4",
        f"-2^2 + sqrt(16) + 2**-1 × ({question.answer} * 2)",
        f"{question.answer:.9f}".replace(".", ","),
    ]
    return [
        *(repr(float(value)) for value in values),
        *spellings,
        "−3",
        "1/0",
        "1/2/3",
        "0x10",
        "twelve",
        "(1",
        "2 3",
        "1//2",
        "007",
        "1e999",
        "",
    ]


def entered(source):
    return ast.literal_eval(ast.parse(source).body[0].value)


def check(form, source):
    reader.enter(form, "function", source)
    reader.press(form, "Check")
    return reader.score(form)


@every_chapter
def test_all_but_code_is_marked_without_python_as_a_notebook_and_the_grader_mark_it(
    new_page, site, chapter, tmp_path
):
    visit(page := new_page(maths=True), (site / f"{chapter.name}.html").as_uri())
    for question in chapter.questions:
        form = reader.question(page, question.id)
        if question.kind == "function" or (question.quick and not form.count()):
            continue
        answers = answers_to_try(question)
        for answer, (score, status, hint) in zip(answers, form.evaluate(MARK_EACH, answers), strict=True):
            mark = question.mark(answer)
            assert score == round(mark.share * question.points, 2), (question.id, answer)
            assert status == mark.problem or not (mark.problem or status in ("blank", "error"))
            if mark.share < 1 and mark.problem != "error":
                assert hint == mark.feedback, (question.id, answer)
    page.evaluate("MathJax.typesetPromise()")
    assert page.locator("mjx-merror").all_text_contents() == []

    for place, question in enumerate(each for each in chapter.graded if each.kind != "function"):
        sources = [question.solution_source, *question.mistake_sources.values()]
        answer = entered(sources[-(place % 2)])
        reader.question(page, question.id).evaluate(MARK_EACH, [answer])
    file = reader.download(page, "Download my answers", tmp_path)
    with course.Runner() as runner:
        report = course.check_notebook(course.read_notebook(file.read_bytes(), file.name), runner)
    assert 0 < report.score == float(page.locator(".mc-tally .mc-score").text_content())


@every_chapter
def test_code_earns_full_marks_in_the_pages_python_and_a_mistake_gets_its_hint(page, address, chapter):
    """tests/exercises tries every mistake on the same checker. One for each function, and one agent's, do here."""
    visit(page, f"{address}{chapter.name}.html")
    coding = [question for question in chapter.graded if question.kind == "function"]
    agents = [question for question in coding if isinstance(question, Agent)]
    for question in coding:
        form = reader.question(page, question.id)
        mistakes = [each for each in question.mistake_sources.items() if each[1] != question.blank_source]
        for name, source in [] if question in agents[1:] else mistakes[:1]:
            assert check(form, source) < question.points, (question.id, name)
            assert question.misconceptions[name] in form.locator(".mc-hint").get_attribute("data-markdown")
        assert check(form, question.solution_source) == question.points, question.id
    expect(page.locator(".mc-tally .mc-score")).to_have_text(f"{sum(each.points for each in coding):g}")
