"""In JupyterLab, with a live kernel, a figure is drawn again when its control moves, and labs answer."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from publish.chromium import offline_context
from tests.browser.test_labs import FIRST_MOVES, play_each

NOTEBOOK = "playing.ipynb"
FIGURE = """
import mclib as mc

def draw(slope):
    figure, axes = mc.figures.panels()
    axes.plot([0, 1], [0, slope])
    return figure

mc.figures.interactive(draw, slope=[1, 2], caption="A line.", alt="A line.")
"""
RENDER_EVERY_CELL = """() => {
  const notebook = jupyterapp.shell.currentWidget.content;
  notebook.notebookConfig = { ...notebook.notebookConfig, windowingMode: "none" };
}"""
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab that serves one notebook and uses none of the user's settings."""
    cells = map(nbformat.v4.new_code_cell, [FIGURE, *(f"mc.labs.{name}()" for name in FIRST_MOVES)])
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=list(cells), metadata=kernel), tmp_path / NOTEBOOK)
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser"]
    command += ["--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}", *OFFLINE]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as process:
        try:
            while not list(tmp_path.glob("RUNTIME/jpserver-*-open.html")):
                assert process.poll() is None
                time.sleep(0.1)
            port = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_bytes())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK}?token={token}"
        finally:
            process.terminate()


def test_a_slider_redraws_its_figure_and_every_lab_answers(browser, lab):
    with offline_context(browser, viewport={"width": 1280, "height": 1000}) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto(lab)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        )
        page.evaluate(RENDER_EVERY_CELL)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

        figure = page.locator(".widget-vbox:has(.noUi-handle)").first
        before = figure.locator("img").get_attribute("src")
        figure.locator(".noUi-handle").press("End")
        expect(figure.locator("img")).not_to_have_attribute("src", before)
        play_each(page)
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_text_contents() == []
