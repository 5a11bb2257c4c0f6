"""What a reader does in a page, for the browser tests and the benchmark."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Locator, Page

PYTHON_PATIENCE = 180_000  # milliseconds


def question(page: Page, question_id: str) -> Locator:
    return page.locator(f"#question-{question_id} form")


def enter(form: Locator, kind: str, value: Any) -> None:
    """Give an answer: a letter, a dictionary of verdicts, letters in order, a formula, or source code."""
    if kind == "choice":
        form.locator(f"[value={value}]").check()
    elif kind == "claims":
        form.get_by_role("button", name="Clear").click()
        for letter, verdict in value.items():
            form.locator(f"[name={letter}][value={str(verdict).lower()}]").check()
    elif kind == "order":
        form.get_by_role("button", name="Clear").click()
        for letter in value:
            form.locator(f"[data-letter={letter}] button").click()
    elif kind in ("number", "expression"):
        form.get_by_label("Your answer").fill(str(value))
    else:
        form.locator(".cm-content").focus()
        form.page.keyboard.press("ControlOrMeta+A")
        form.page.keyboard.insert_text(value)


def press(form: Locator, button: str) -> None:
    """Press a button, and wait for Python if that asked for it."""
    form.get_by_role("button", name=button, exact=True).click()
    element = form.element_handle()
    form.page.wait_for_function("form => !form.ariaBusy", arg=element, polling=20, timeout=PYTHON_PATIENCE)


def score(form: Locator) -> float | None:
    shown = form.get_attribute("data-score")
    return None if shown is None else float(shown)


def download(page: Page, label: str, folder: Path) -> Path:
    with page.expect_download() as event:
        page.get_by_text(label, exact=True).click()
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path


def store(page: Page, records: dict[str, Any]) -> None:
    """Come back to the page in a browser that has kept these records."""
    page.evaluate("all => { for (const key in all) localStorage[key] = JSON.stringify(all[key]); }", records)
    page.reload()


def compressed_bytes(page: Page, site: Path, address: str) -> int:
    """All that an open page loads if it is read to the end, as a server that uses gzip would send it."""
    urls = page.evaluate("""() => [
      location.href,
      ...performance.getEntriesByType("resource").map((entry) => entry.name),
      ...[...document.images].map((image) => image.src),
    ]""")
    paths = {urlsplit(url.removeprefix(address)).path for url in urls if url.startswith(address)}
    return sum(_compressed(site / path) for path in paths)


@cache
def _compressed(path: Path) -> int:
    return len(gzip.compress(path.read_bytes(), 6))
