import sys

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from sphinx.errors import ExtensionError

from mclib.course import CHAPTERS
from publish import BOOK

PARTS = (".mc-figure", "[data-lab]", ".proof.algorithm")


@pytest.mark.parametrize("chapter", [each.name for each in CHAPTERS])
def test_the_slides_hold_every_figure_algorithm_and_lab(page, site, address, chapter):
    text = BeautifulSoup((site / f"{chapter}.html").read_bytes(), "html.parser")
    counts = [len(text.select(part)) for part in PARTS]
    page.goto(f"{address}{chapter}.html{text.find('a', string='Slides for a lecture')['href']}")
    expect(page.locator(".mc-slide:visible")).to_have_count(1)
    assert [page.locator(f".mc-slide {part}").count() for part in PARTS] == counts
    assert counts[0] > 0 and counts[1] == 1


def test_a_figure_is_revealed_after_its_question_and_a_reload_keeps_the_place(page, address):
    page.goto(f"{address}02-prediction.html?slides")
    shown = page.locator(".mc-slide:visible")
    expect(shown).to_have_count(1)
    for _ in range(10):
        if shown.locator(".mc-predict").count():
            break
        page.keyboard.press("ArrowRight")
    expect(shown.locator(".mc-figure")).to_have_count(0)
    page.get_by_role("button", name="Next").click()
    page.reload()
    expect(shown).to_contain_text("Figure 2.1")


def test_launch_links_name_the_repository(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(BOOK / "_ext"), *sys.path])
    from mcbook.launch import launch_links

    colab, binder = (link for _, link in launch_links("https://github.com/a/b.git", "main", "01-returns"))
    assert colab.endswith("/github/a/b/blob/main/book/01-returns.ipynb") and "/gh/a/b/main?" in binder
    with pytest.raises(ExtensionError, match="OWNER/NAME"):
        launch_links("a/b", "main", "01-returns")
