"""Every visible code cell can be edited and run where it stands."""

import json

import nbformat
import pytest
from playwright.sync_api import expect

from publish import BOOK, reader
from publish import site as building
from publish.chromium import visit

NOTEBOOKS = [name for name in building.pages() if (BOOK / f"{name}.ipynb").exists()]


@pytest.fixture
def cells(page, address):
    visit(page, f"{address}01-returns.html")
    return page.locator("[data-cell]")


def run(cell, source=None):
    if source is not None:
        reader.enter(cell, "function", source)
    reader.press(cell, "Run")
    return cell.locator(".mc-output")


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_every_visible_cell_runs_in_the_page(page, address, name):
    visit(page, f"{address}{name}.html")
    cells = page.locator("[data-cell]")
    visible = page.locator(".cell:not(.tag_hide-input, .tag_hide-cell) > .cell_input")
    labs = visible.filter(has_text="mc.labs.")
    assert cells.count() == cells.get_by_role("textbox").count() == visible.count() - labs.count() > 0
    run(cells.last)
    assert page.locator(".mc-error").all_text_contents() == []
    expect(page.locator("[data-cell][data-ran]")).to_have_count(cells.count())
    for cell in cells.all():
        assert cell.locator(".mc-output > *").count() or not cell.locator(".cell_output").count()


def test_a_cell_runs_after_those_above_and_sees_the_names_that_they_left(cells):
    first, second, third = cells.all()[:3]
    reader.enter(first, "function", "x = 1\nprint('first')")
    reader.enter(second, "function", "x += 1\nx")
    expect(run(third, "x *= 10\nx")).to_have_text("20")
    expect(first.locator(".mc-output")).to_have_text("first")
    expect(run(second)).to_have_text("2")
    reader.enter(first, "function", "x = 5")
    expect(run(third)).to_have_text("60")


def test_an_error_points_at_the_readers_line_and_text_stays_text(cells):
    source = "import mclib as mc\nprint('<b>so far</b>')\nmc.envs.no_such_world()\nprint('never')"
    output = run(cells.first, source)
    expect(output.locator(".mc-printed")).to_have_text("<b>so far</b>")
    expect(output.locator(".mc-error")).to_contain_text("Line 3: mc.envs.no_such_world()")
    expect(cells.first.locator(".mc-fault")).to_have_text("mc.envs.no_such_world()")
    run(cells.nth(1), "1")
    expect(cells.nth(1).get_by_role("status")).to_contain_text("A cell above ended with an error")


def test_output_appears_as_it_is_printed_and_outlasts_stop(cells):
    cell = cells.first
    reader.enter(cell, "function", "print('on my way')\nwhile True: pass")
    cell.get_by_role("button", name="Run").click()
    expect(cell.locator(".mc-output")).to_have_text("on my way")
    reader.press(cell, "Stop")
    expect(cell.locator(".mc-output")).to_have_text("on my way")
    drawn = "class Dot:\n    def _repr_svg_(self): return '<svg><circle r=\"4\"/></svg>'\nDot()"
    expect(run(cell, drawn).locator("svg circle")).to_have_count(1)


def test_an_edit_outlasts_a_reload_is_downloaded_dates_the_figures_and_can_be_reset(page, cells, tmp_path):
    def downloaded():
        notebook = nbformat.read(reader.download(page, "This chapter as a notebook", tmp_path), as_version=4)
        return next(
            cell.source for cell in notebook.cells if cell.id == cells.first.get_attribute("data-cell")
        )

    original, mine = downloaded(), 'mine = "γ \\" $& 🎲"'
    reader.enter(cells.first, "function", mine)
    page.reload()
    expect(cells.first.get_by_role("textbox")).to_have_text(mine)
    assert downloaded() == mine
    expect(page.locator(".mc-figure").last).to_contain_text("not your changes")
    cells.first.get_by_role("button", name="Reset").click()
    assert downloaded() == original
    expect(page.locator("[data-stale]")).to_have_count(0)


def test_the_scratch_page_keeps_downloads_and_loads_a_notebook(page, address, tmp_path):
    visit(page, f"{address}scratch.html")
    cells = page.locator("[data-cell]")
    page.get_by_role("button", name="Add code").click()
    expect(run(cells.last, "len(env.actions)")).to_have_text("2")
    assert page.locator(".mc-error").all_text_contents() == []
    page.get_by_role("button", name="Add text").click()
    page.get_by_label("Text cell").fill("What I found.")
    page.reload()
    file = reader.download(page, "Download", tmp_path)
    nbformat.validate(notebook := nbformat.read(file, as_version=4))
    assert [cell.source for cell in notebook.cells[1:]] == ["len(env.actions)", "What I found."]

    page.locator(".mc-scratch [type=file]").set_input_files(file)
    expect(cells).to_have_count(4)
    file.write_text(json.dumps({"cells": 3}))
    page.locator(".mc-scratch [type=file]").set_input_files(file)
    expect(page.locator(".mc-scratch-note")).to_contain_text("is not a notebook")
    expect(cells).to_have_count(4)


def test_what_was_stored_in_format_1_still_opens(page, address):
    stored = json.loads((BOOK.parent / "tests/formats/browser-cells-v1.json").read_bytes())
    visit(page, f"{address}01-returns.html")
    cell_id = page.locator("[data-cell]").first.get_attribute("data-cell")
    reader.store(page, {key.replace("CELL", cell_id): record for key, record in stored.items()})
    expect(page.locator("[data-cell]").first.get_by_role("textbox")).to_have_text("gamma = 0.5")
    visit(page, f"{address}scratch.html")
    expect(page.locator("[data-cell]").get_by_role("textbox")).to_have_text("1 + 1")
    expect(page.get_by_label("Text cell")).to_have_value("Two, as I thought.")
