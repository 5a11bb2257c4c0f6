"""A learner's files: the notebooks to check, the one file to hand in, and what may not have been saved yet."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from mccourse.notebook.answers import Program, is_blank
from mccourse.notebook.editions import Sheet
from mccourse.notebook.reading import FORMAT, MAX_BYTES, Notebook, parse_notebook, read_notebook
from mclib.core.errors import InputError
from mclib.core.files import replacing

SUBMISSION = "submission.zip"

Snapshot = Mapping[str, Sequence[str]]
"""The statements of each answer, and its prose, as the learner last ran them, by the question's id."""


def notebook_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(
            f"{path} is not a file. Give the path of a notebook, such as exercises/01-returns.ipynb."
        )
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def open_notebook(path: Path) -> Notebook:
    return read_notebook(notebook_bytes(path), str(path))


def notebooks_in(path: Path) -> Iterator[Notebook]:
    """The notebook at `path`, or each one in a submission."""
    if path.suffix.lower() != ".zip":
        yield open_notebook(path)
        return
    for name, data in _members(path, "Give the notebook itself.").items():
        yield read_notebook(data, f"{path}: {name}")


def _members(path: Path, cure: str) -> dict[str, bytes]:
    with suppress(zipfile.BadZipFile, RuntimeError, zlib.error), zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        only_notebooks = all(
            each.filename.endswith(".ipynb") and "/" not in each.filename for each in entries
        )
        if entries and only_notebooks and sum(each.file_size for each in entries) <= MAX_BYTES:
            return {each.filename: archive.read(each) for each in entries}
    raise InputError(f"{path} is not a file that `mclib submit` wrote. {cure}")


def write_submission(notebooks: Mapping[str, bytes], out: Path) -> list[str]:
    """Put notebooks, given by name, into a zip beside those that it has. Return what became of those, in words."""
    if out.suffix.lower() != ".zip":
        raise InputError(f"The file to hand in is a zip, so its name must end in .zip, which {out} does not.")
    earlier = (
        _members(out, "Nothing was written: rename it, or write to another file.") if out.exists() else {}
    )
    members: dict[str, bytes] = {}
    sources: dict[str, str] = {}
    for name, data in notebooks.items():
        notebook = read_notebook(data, name)
        member = f"{notebook.sheet.name}.ipynb"
        if sources.setdefault(member, name) != name:
            raise InputError(
                f"{sources[member]} and {name} both answer {notebook.sheet.name}. Submit the one that should count."
            )
        if member in earlier:
            _require_no_loss(read_notebook(earlier[member], f"{out}: {member}"), notebook, out)
        members[member] = _without_outputs(data, notebook)
    with replacing(out) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in sorted((earlier | members).items()):
            archive.writestr(member, data)
    return [
        f"It replaces the earlier version of {member}."
        if member in members
        else f"It still holds {member} too."
        for member, data in earlier.items()
        if members.get(member) != data
    ]


def _without_outputs(data: bytes, notebook: Notebook) -> bytes:
    document = parse_notebook(data, notebook.name)
    for cell in document["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    document["metadata"] = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "mclib": {"format": FORMAT, "edition": notebook.sheet.edition},
    }
    return json.dumps(document, indent=1).encode()


def _require_no_loss(earlier: Notebook, notebook: Notebook, out: Path) -> None:
    if lost := dict.fromkeys(
        title for title, part in answered(earlier) if (title, part) not in answered(notebook)
    ):
        raise InputError(
            f"Nothing was written: {out} has answers that {notebook.name} leaves blank ({'; '.join(lost)}). "
            f"Submit the notebook that has them or, if they should go, rename {out.name} first."
        )


def answered(notebook: Notebook) -> list[tuple[str, str]]:
    """The title and the name of each answer, and each piece of prose, that is filled in."""
    parts = []
    for asked in notebook.sheet.questions:
        if (answer := notebook.program.answer(asked)) and not is_blank(answer.definition, asked):
            parts.append((asked.title, asked.name))
        if notebook.program.prose(asked):
            parts.append((asked.title, asked.prose_name))
    return parts


def last_saved(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime).strftime("%H:%M on %d %B")


def snapshot(sheet: Sheet, program: Program) -> Snapshot:
    answers = {asked: program.answer(asked) for asked in sheet.questions}
    return {
        asked.id: [
            *(answer.sources if answer and not is_blank(answer.definition, asked) else ()),
            program.prose(asked),
        ]
        for asked, answer in answers.items()
    }


def unsaved(notebook: Notebook, ran: Snapshot) -> list[str]:
    """The titles of the exercises whose answers, as last run, are not those in the saved file."""
    saved = {"", *(statement.source for statement in notebook.program.statements)}
    return [
        asked.title
        for asked in notebook.sheet.questions
        if not (saved | {notebook.program.prose(asked)}).issuperset(ran.get(asked.id, ()))
    ]


def _note_for(path: Path) -> Path:
    return path.parent / ".ipynb_checkpoints" / f"{path.stem}-checked.json"


def remember(path: Path, ran: Snapshot) -> None:
    """Leave a note beside a notebook, from which a terminal can tell that it has unsaved edits."""
    with suppress(OSError):
        _note_for(path).parent.mkdir(exist_ok=True)
        _note_for(path).write_text(json.dumps(ran), encoding="utf-8")


def checked_since_saved(path: Path) -> Snapshot:
    with suppress(OSError, ValueError):
        if _note_for(path).stat().st_mtime >= path.stat().st_mtime:
            return json.loads(_note_for(path).read_bytes())
    return {}
