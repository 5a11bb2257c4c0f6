"""Fresh variants in a chapter, and the review page's schedule."""

import json
from datetime import datetime, timedelta

from playwright.sync_api import expect

from mclib import course
from publish import ROOT, reader
from publish.chromium import visit

ASKED = course.question("returns-by-hand")
MONDAY = datetime(2030, 1, 7, 20)


def answer(form, value):
    reader.enter(form, "number", value)
    reader.press(form, "Check")


def practice_form(page, seed):
    """The form that shows this variant. The first few variants of this question all differ."""
    form = page.locator(".mc-practice form")
    expect(form).to_be_focused()
    return form, ASKED.variant(seed)


def test_another_variant_is_marked_by_its_own_key_and_leaves_the_saved_answer_alone(page, site):
    visit(page, (site / "01-returns.html").as_uri())
    first = reader.question(page, ASKED.id).first
    answer(first, ASKED.answer)
    saved = page.evaluate(f"localStorage['mc-answer:{ASKED.id}']")
    first.get_by_role("button", name="Try another").click()
    for seed in (1, 2):
        form, variant = practice_form(page, seed)
        mistake, (value, _) = next(iter(variant.mistakes.items()))
        answer(form, value)
        assert form.locator(".mc-hint").get_attribute("data-markdown") == variant.misconceptions[mistake]
        answer(form, f"2 * {variant.answer} / 2")
        expect(form).to_have_attribute("data-status", "right")
        form.get_by_role("button", name="Try another").click()
    page.get_by_role("button", name="Back to the first").click()
    expect(first).to_be_visible()
    assert page.evaluate(f"localStorage['mc-answer:{ASKED.id}']") == saved


def test_a_question_comes_back_when_it_is_due_and_is_mastered_only_on_another_day(page, address):
    def on_day(day):
        page.clock.set_fixed_time(MONDAY + timedelta(days=day))
        visit(page, f"{address}review.html")
        return page.locator(f"i[data-of={ASKED.id}]")

    def review(seed, error=0):
        page.get_by_role("button", name="Start the review").click()
        form, variant = practice_form(page, seed)
        answer(form, variant.answer + error)
        answer(form, variant.answer)
        form.get_by_role("button", name="Next").click()
        expect(page.locator(".mc-due")).to_contain_text("Nothing is due. Come back on")

    expect(on_day(0)).to_have_attribute("data-level", "new")
    page.locator(".mc-mastery summary").first.click()
    page.locator(f".mc-mastery [data-practise={ASKED.id}]").click()
    for seed in (1, 2, 3):
        form, variant = practice_form(page, seed)
        answer(form, variant.answer)
        form.get_by_role("button", name="Close" if seed == 3 else "Try another").click()
    expect(on_day(1)).to_have_attribute("data-level", "learning")
    expect(level := on_day(6)).to_have_attribute("data-level", "due")
    review(4)
    expect(level).to_have_attribute("data-level", "mastered")
    expect(level := on_day(90)).to_have_attribute("data-level", "due")
    review(5, error=1000)
    expect(level).to_have_attribute("data-level", "learning")


def test_stored_answers_and_schedules_of_version_1_are_reviewed(page, address):
    page.clock.set_fixed_time(MONDAY)
    visit(page, f"{address}review.html")
    for name in ("browser-answers-v1.json", "browser-practice-v1.json"):
        reader.store(page, json.loads((ROOT / "tests/formats" / name).read_bytes()))
    expect(page.locator(".mc-due")).to_contain_text("2 questions are due.")
    expect(page.locator(f"i[data-of={ASKED.id}]")).to_have_attribute("data-level", "mastered")


def test_words_alone_are_acknowledged_and_open_the_model_answer(page, site):
    visit(page, (site / "01-returns.html").as_uri())
    form = reader.question(page, "returns-against-td")
    form.locator("textarea").fill("One waits for the return.")
    reader.press(form, "Check")
    expect(form.locator(".mc-hint")).to_contain_text("Your words are saved")
    expect(form.locator(".mc-solution")).to_be_visible()
