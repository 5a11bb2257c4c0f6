"""The book's other forms: the PDF, the site without solutions, and a chapter downloaded as a notebook."""

import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
from pypdf import PdfReader

from mclib import course
from publish import pdf, reader, server
from publish.chromium import visit

CHAPTER = course.chapter("01-returns")


def test_the_pdf_has_a_true_contents_list_page_numbers_and_a_still_of_each_figure(browser, site, tmp_path):
    chapters = course.CHAPTERS[:2]
    names = ["index", *(chapter.name for chapter in chapters)]
    book = PdfReader(pdf.write(browser, site, names, tmp_path / "book.pdf"))
    contents = " ".join(book.pages[1].extract_text().split())
    for chapter in chapters:
        title, number = re.search(rf" ({chapter.number}\. \D+?) ?(\d+) ", contents).groups()
        text = " ".join(book.pages[int(number) - 1].extract_text().split())
        assert title in text
        assert text.startswith(number) or text.endswith(number)
    whole = " ".join(" ".join(page.extract_text() for page in book.pages).split())
    assert all(1 < int(number) <= len(book.pages) for number in re.findall(r"\(p\. ?(\d+) ?\)", whole))
    assert "(p." in whole and "Exercise 2.1" in whole.rpartition("Answers Chapter 1")[2]
    figures = sum((site / f"{name}.html").read_bytes().count(b'class="mc-figure"') for name in names)
    assert sum(len(page.images) for page in book.pages) == figures


def contents_of(folder):
    for path in folder.rglob("*"):
        if path.name == "mclib.zip" or path.suffix == ".whl":
            archive = zipfile.ZipFile(path)
            yield from map(archive.read, archive.namelist())
        elif (
            path.suffix in (".html", ".ipynb", ".txt")
            or path.name in ("course.js", "sections.js")
            or path.parent.name == "variants"
        ):
            yield path.read_bytes()


def secrets():
    """From each explanation, model answer and solution, a run of plain text that no escaping would alter."""
    questions = [question for chapter in course.CHAPTERS for question in chapter.questions]
    public = " ".join(f"{q.statement} {q.blank_source} {list(q.misconceptions.values())}" for q in questions)
    texts = [question.explanation for question in questions]
    texts += [question.written.model_answer for question in questions if question.written]
    runs = [max(re.findall(r"[\w ,.]*", text, flags=re.ASCII), key=len) for text in texts]
    return [run.encode() for run in runs if len(run) > 50 and run not in public]


def test_a_site_without_solutions_holds_none_and_still_checks_code(page, site, tmp_path):
    shutil.copytree(site.parent / "outputs", tmp_path / "outputs")
    build = [sys.executable, "-m", "publish", "page", CHAPTER.name, "--out", tmp_path, "--solutions", "no"]
    subprocess.run(build, check=True)
    usual, sealed = b"".join(contents_of(site / "_static")), b"".join(contents_of(tmp_path / "html"))
    coding = [question for question in CHAPTER.graded if question.kind == "function"]
    bodies = [question.solution_source.rpartition('"""')[2].encode() for question in coding]
    for secret in [*secrets(), *bodies]:
        assert secret not in sealed
    assert all(body in usual for body in bodies) and any(secret in usual for secret in secrets())

    with server.serving(tmp_path / "html") as address:
        visit(page, f"{address}{CHAPTER.name}.html")
        assert page.locator(".mc-solution").count() == 0
        for question in coding:
            form = reader.question(page, question.id)
            for source in (next(iter(question.mistake_sources.values())), question.solution_source):
                reader.enter(form, question.kind, source)
                reader.press(form, "Check")
                assert (reader.score(form) == question.points) == (source == question.solution_source)


def test_a_downloaded_chapter_runs_and_knows_where_its_library_is(page, site, address, tmp_path):
    visit(page, f"{address}primer.html")
    notebook = nbformat.read(reader.download(page, "This chapter as a notebook", tmp_path), as_version=4)
    wheel = re.search(r"%pip install (\S+)", notebook.cells[0].source)[1]
    assert "mclib/__init__.py" in zipfile.ZipFile(site / wheel.removeprefix(address)).namelist()
    subprocess.run([sys.executable, "-m", "jupyter", "execute", tmp_path / "primer.ipynb"], check=True)


def test_a_chapter_that_was_opened_from_disk_downloads_its_notebook(page, site, tmp_path):
    visit(page, (site / f"{CHAPTER.name}.html").as_uri())
    nbformat.validate(nbformat.read(reader.download(page, "This chapter as a notebook", tmp_path), 4))
    assert page.url.endswith(".html")
