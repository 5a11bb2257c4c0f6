"""How much a chapter's page loads, how soon it runs and marks code, and how its lab answers."""

import shutil
import statistics
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page

from benchmarks import Row, playing
from mccourse.questions.agents import Agent
from mclib import course
from publish import ROOT, chromium, reader, server, site

TITLE = "The book in a browser"
METHOD = """
Headless Chromium opens each chapter from localhost in a new profile, with an empty cache. A page's size is all
that it loads before Python is asked for, with every frame of every figure, each file compressed with gzip. A time runs
from the press of the button to the result, and is the processor time of the page and its workers together, which on an
idle computer is more than the wait. A first Run or check includes fetching and starting Python. A chapter's slowest
cell is its last, run first, because that also runs every cell above it.

The first Run is of chapter 1's first cell. It takes turns with a first check on a copy of the site that has Python's
library, NumPy and mclib as source and not as bytecode. Each is the median of three.

Each lab is played up to its heaviest settings, once its Python has started, and is timed on the clock: from a control
to the picture that answers it, and over the frames of its slowest animation. A lab draws at most 36 frames a second. In
brackets are the times of its Python alone, outside the browser, as in a notebook.
"""


def renderers() -> list[psutil.Process]:
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # that of the page before, which has just ended
            found += [process] if "--type=renderer" in " ".join(process.cmdline()) else []
    return found


def seconds(action: Callable[[], object]) -> float:
    processes = renderers()
    before = sum(sum(each.cpu_times()[:2]) for each in processes)
    action()
    return sum(sum(each.cpu_times()[:2]) for each in processes) - before


def to_check(page: Page, question: course.Question) -> float:
    form = reader.question(page, question.id)

    def check() -> None:
        reader.enter(form, question.kind, question.solution_source)
        reader.press(form, "Check")

    taken = seconds(check)
    if reader.score(form) != question.points:
        raise RuntimeError(f"The solution of {question.id} did not earn full marks in the page.")
    return taken


def to_run(page: Page, number: int) -> float:
    cell = page.locator("[data-cell]").nth(number)
    cell.scroll_into_view_if_needed()
    taken = seconds(lambda: reader.press(cell, "Run"))
    if errors := page.locator(".mc-error").all_text_contents():
        raise RuntimeError(f"A cell of {page.url} failed: {errors[0]}")
    return taken


def in_a_new_profile(browser: Browser, url: str, measure: Callable[[Page], float]) -> float:
    with chromium.offline_context(browser) as context:
        chromium.visit(page := context.new_page(), url)
        return measure(page)


def without_bytecode(built: Path, copy: Path) -> Path:
    python = shutil.copytree(built, copy) / "_static/book/python"
    shutil.copy(ROOT / "node_modules/pyodide/python_stdlib.zip", python)
    sources = {
        "numpy.zip": max(Path(sys.prefix).glob("browser-wheels/numpy-*.whl")),
        "mclib.zip": built / "_static/book/python/mclib.zip",
    }
    for target, source in sources.items():
        with (
            zipfile.ZipFile(source) as whole,
            zipfile.ZipFile(python / target, "w", zipfile.ZIP_DEFLATED) as part,
        ):
            for name in whole.namelist():
                if not (name.endswith((".pyc", ".pyi")) or "/tests/" in name or "/f2py/" in name):
                    part.writestr(name, whole.read(name))
    return copy


def first_run(browser: Browser, built: Path, address: str) -> Row:
    chapter = course.CHAPTERS[0]
    check = partial(to_check, question=next(each for each in chapter.graded if each.kind == "function"))
    with (
        tempfile.TemporaryDirectory() as folder,
        server.serving(without_bytecode(built, Path(folder, "html"))) as plain,
    ):
        pairs = [
            (
                in_a_new_profile(browser, f"{address}{chapter.name}.html", partial(to_run, number=0)),
                in_a_new_profile(browser, f"{plain}{chapter.name}.html", check),
            )
            for _ in range(3)
        ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    measured = f"{ours:.1f} s; a first check from source {theirs:.1f} s: {theirs / ours:.1f} times as soon"
    return Row("The first Run", measured, "Twice as soon", theirs >= 2 * ours)


def worst(work: str, measured: dict[str, float], unit: str, target: float | None = None) -> Row:
    where = max(measured, key=measured.__getitem__)
    figure = f"{measured[where]:.1f} {unit} ({where})"
    return (
        Row(work, figure, f"Under {target} {unit}", measured[where] < target) if target else Row(work, figure)
    )


def lab_row(page: Page) -> Row:
    name = str(page.locator("[data-lab]").get_attribute("data-lab"))
    control, frame = playing.slowest(playing.in_the_page(page))
    native_control, native_frame = playing.slowest(playing.natively(name))
    measured = f"The slowest control {control:.0f} ms ({native_control:.0f} ms)"
    measured += f"; {1e3 / frame:.0f} frames a second ({native_frame:.0f} ms each)" if frame else ""
    return Row(
        f"`mc.labs.{name}`", measured, "100 ms, and 30 frames a second", control < 100 and frame < 33.3
    )


def measure() -> list[Row]:
    sizes, first, later, agents, cells, labs = {}, {}, {}, {}, [], []
    built = site.build()
    with server.serving(built) as address, chromium.launched() as browser:
        start = first_run(browser, built, address)
        for chapter in course.CHAPTERS:
            with chromium.offline_context(browser) as context:
                where = f"chapter {chapter.number}"
                chromium.visit(page := context.new_page(), f"{address}{chapter.name}.html")
                sizes[where] = reader.compressed_bytes(page, built, address) / 1e6
                last = to_run(page, -1)
                cells.append(Row(f"The slowest cell of {where}", f"{last:.1f} s", "Under 10 s", last < 10))
                labs.append(lab_row(page))
                checks = {each: to_check(page, each) for each in chapter.graded if each.kind == "function"}
                first[where] = checks.pop(next(iter(checks)))
                later[where] = max(
                    (checks[each] for each in checks if not isinstance(each, Agent)), default=0
                )
                agents[where] = max((checks[each] for each in checks if isinstance(each, Agent)), default=0)
    return [
        worst("The largest page, compressed", sizes, "MB", 2),
        start,
        *cells,
        worst("The slowest first check of code", first, "s", 10),
        worst("The slowest later check", later, "s", 2),
        worst("The slowest check of an agent", agents, "s"),
        *labs,
    ]
