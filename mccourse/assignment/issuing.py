"""`mclib assign`: check an assignment, and write its handout and its private folder."""

import secrets
import shutil
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mccourse.assignment.handout import notebook_text, signed, write_handout
from mccourse.assignment.private import KEY, PRIVATE, Assignment, files_of, load_assignment
from mccourse.assignment.public import assessed_view, practice_view, wording
from mccourse.assignment.roster import read_roster
from mccourse.assignment.spec import Spec, parse_spec, suggestion
from mccourse.assignment.stamp import stamp_text
from mccourse.assignment.vetting import flaws
from mccourse.notebook.editions import Sheet
from mccourse.notebook.generation import exercise_notebook, new_cell, solution_notebook
from mccourse.questions.feedback import points
from mccourse.questions.functions import Function
from mccourse.results.pages import file_stems, write_page
from mccourse.runner.runner import Runner
from mccourse.submissions.coursework import Paper
from mclib.core.errors import InputError
from mclib.core.files import replacing

READY = Path(__file__).with_name("ready")
HANDOUT, EDITABLE = "handout.zip", "assignment.toml"

_ADVICE = """\
Run the cell below first. Then, for each question, put your answer in its cell, run that, and run the check under \
it. Keep each answer's name as it is, since that is how it is found. You may add cells of your own anywhere."""
_ASSESSED = """\
**It is assessed, so the numbers, the claims and their order are your own.** The checks confirm that an answer is \
well formed, and they try code on one example. They do not say whether it is right. \
Marks and feedback come after grading."""
_HAND_IN = """\
## Hand it in

Save the notebook, then run the cell below. It checks the saved file once more, and puts it in `submission.zip`, \
beside the notebook."""


@dataclass(frozen=True)
class Issue:
    assignment: Assignment
    notices: list[str]


def assign(file: Path, roster: Path, out: Path, *, printed: bool = False) -> Issue:
    """Do all that `mclib assign` does. In a folder that it wrote before, every student keeps their paper."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder for --out.")
    source = _source(file, out)
    text, spec = _read(source)
    includes = [source.parent / each for each in spec.include]
    assignment = Assignment(text, str(source), includes, read_roster(roster), secrets.token_hex(32))
    if (out / PRIVATE / KEY).exists():
        earlier = load_assignment(out)
        if earlier.spec.name != spec.name:
            raise InputError(
                f'{out} holds the key of "{earlier.spec.title}". Choose another --out, or keep the title as it was.'
            )
        assignment.secret, assignment.issued = earlier.secret, earlier.issued
    elif (out / PRIVATE).exists() or (out / HANDOUT).exists():
        raise InputError(
            f"{out} has a {PRIVATE} folder or a handout, and no {KEY}. Restore it, or choose another --out."
        )
    papers = {person.id: assignment.paper(student=person.id) for person in assignment.roster.people}
    notices = _check(assignment, list(papers.values()))
    spoilt = Counter(
        each for student, paper in papers.items() for each in assignment.note_issue(student, paper)
    )
    notices += [
        f"{name} is new or has changed. On the earlier papers of {count} students, it is left for you to mark."
        for name, count in spoilt.items()
    ]
    _write(assignment, papers, out, printed)
    if source.parent == READY:
        shutil.copyfile(source, out / EDITABLE)
    return Issue(assignment, notices)


def _source(file: Path, out: Path) -> Path:
    """The file, or the ready assignment of that name: its copy in `out`, once there is one."""
    ready = {path.stem: path for path in sorted(READY.glob("*.toml"))}
    if file.is_file():
        return file
    if str(file) not in ready:
        raise InputError(
            f"There is no file {file}.{suggestion(str(file), ready)} "
            f"Give an assignment file, or a ready one: {', '.join(ready)}."
        )
    original, copy = ready[str(file)], out / EDITABLE
    return copy if copy.is_file() and _read(copy)[1].name == _read(original)[1].name else original


def _read(file: Path) -> tuple[str, Spec]:
    text = file.read_text("utf-8-sig", errors="replace")
    return text, parse_spec(text, str(file))


def _check(assignment: Assignment, papers: list[Paper]) -> list[str]:
    """Refuse a flawed question, and return notices of those that are the same for everybody."""
    found, notices = [], []
    with Runner() as runner:
        for asked in assignment.questions:
            variants = [each for paper in papers for each in paper.questions if each.id == asked.id]
            if asked.id in assignment.own:
                try:
                    found += [f"{asked.id}: {flaw}" for flaw in flaws([asked, *variants], runner)]
                except InputError:
                    raise
                except Exception as error:  # it comes from the instructor's own functions
                    found.append(
                        f"{asked.id}: its solution or its cases fail, with {type(error).__name__}: {error}"
                    )
            is_fixed = not isinstance(asked, Function) and not asked.maker and not asked.lettered
            if assignment.spec.is_assessed and is_fixed and len(set(map(wording, variants))) == 1:
                notices.append(f"{asked.id} has no variants, so it is the same for every student.")
    if found:
        raise InputError("\n  ".join([f"{assignment.file} was not assigned:", *found]))
    return notices


def _write(assignment: Assignment, papers: dict[str, Paper], out: Path, printed: bool) -> None:
    private, spec, roster = out / PRIVATE, assignment.spec, assignment.roster
    notebooks = {
        student: _notebooks(assignment, paper)
        for student, paper in tqdm(papers.items(), "Writing", unit="paper", delay=2)
    }
    private.mkdir(0o700, parents=True, exist_ok=True)
    copies = [
        _copied(path, private / "questions" / str(number))
        for number, path in enumerate(assignment.includes, 1)
    ]
    with replacing(private / KEY) as draft:
        draft.write_text(replace(assignment, includes=copies).key_text(private), encoding="utf-8")
    load_assignment(out).paper()  # the copies must do without whatever was left behind
    shutil.rmtree(private / "solutions", ignore_errors=True)
    (private / "solutions").mkdir()
    for stem, (student, (_, solved)) in zip(file_stems(notebooks), notebooks.items(), strict=True):
        (private / "solutions" / f"{stem}.ipynb").write_text(notebook_text(signed(solved, student)), "utf-8")
    blanks = ((roster.logins(person), notebooks[person.id][0]) for person in roster.people)
    write_handout(
        out / HANDOUT, {"name": spec.name, "title": spec.title}, assignment.seed("", "salt")[:32], blanks
    )
    if printed or (private / "papers.html").exists():
        sitters = [(person, papers[person.id]) for person in roster.people]
        write_page(private / "papers.html", "exam.html", title=spec.title, sitters=sitters, with_key=False)
        write_page(private / "answers.html", "exam.html", title=spec.title, sitters=sitters, with_key=True)


def _copied(include: Path, folder: Path) -> Path:
    contents = {file.name: file.read_bytes() for file in files_of(include)}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return folder / include.name


def _notebooks(assignment: Assignment, paper: Paper) -> tuple[dict[str, Any], dict[str, Any]]:
    """A student's notebook, blank and solved."""
    spec = assignment.spec
    views = [
        assessed_view(asked) if spec.is_assessed else practice_view(asked, is_own=asked.id in assignment.own)
        for asked in paper.questions
    ]
    worth = f"This is worth {points(paper.max_score)}. {paper.late or ''}".strip()
    opening = "\n\n".join([f"# {spec.title}", worth, *([_ASSESSED] if spec.is_assessed else []), _ADVICE])
    sheet, stamp = Sheet(paper.name, paper.title, paper.questions), stamp_text(spec.name, spec.title, views)
    blank = exercise_notebook(sheet, opening=opening, setup=stamp)
    closing = new_cell("markdown", "closing", _HAND_IN)
    blank["cells"] = [closing if cell["id"] == closing["id"] else cell for cell in blank["cells"]]
    for question, worth_of_prose in paper.prose.items():
        (cell,) = (cell for cell in blank["cells"] if cell["id"] == new_cell("markdown", question, "")["id"])
        cell["source"].append(f"\n\n*A person marks your words, for a further {points(worth_of_prose)}.*")
    return blank, solution_notebook(sheet, opening=f"# Solutions: {spec.title}", setup=stamp)
