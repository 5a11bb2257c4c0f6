"""The chapters: one for each folder of `exercises/questions`, loaded when it is first needed."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from mccourse.questions.kinds import Question
from mccourse.questions.loading import load_questions, require_distinct
from mclib.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks and questions inside the package; a checkout has them at its root.
MATERIALS = _PACKAGE / "materials" if (_PACKAGE / "materials").is_dir() else _PACKAGE.parent
QUESTIONS_FOLDER = MATERIALS / "exercises" / "questions"


@dataclass(frozen=True)
class Chapter:
    name: str

    @property
    def number(self) -> int:
        return int(self.name[:2])

    @property
    def bank(self) -> str:
        """The word with which its questions' ids start."""
        return self.name.split("-")[1]

    @property
    def title(self) -> str:
        heading = re.search(r"^# (.+)", _text(self), flags=re.MULTILINE)
        return heading[1] if heading else self.name[3:].replace("-", " ").capitalize()

    @property
    def files(self) -> list[Path]:
        """Its files of questions, and the helpers that they can import, whose names start with an underscore."""
        # A site without solutions has only their bytecode.
        files = [*sorted((QUESTIONS_FOLDER / self.name).glob("[!.]*")), *sorted(QUESTIONS_FOLDER.glob("_*"))]
        return [file for file in files if file.suffix in (".py", ".pyc")]

    @cached_property
    def questions(self) -> list[Question]:
        files = [file for file in self.files if not file.name.startswith("_")]
        questions = [each for file in files for each in load_questions(file)]
        for each in questions:
            each.require(each.id.startswith(f"{self.bank}-"), f"an id that starts with '{self.bank}-'")
            each.require(bool(each.section), "a `section`: the label of the heading that teaches it")
        require_distinct(questions)
        return questions

    @property
    def graded(self) -> list[Question]:
        return [each for each in self.questions if not each.quick]

    @property
    def max_score(self) -> float:
        return sum(each.points for each in self.graded)


CHAPTERS = tuple(Chapter(folder.name) for folder in sorted(QUESTIONS_FOLDER.glob("[0-9][0-9]-*")))


def chapter(name: "str | Chapter") -> Chapter:
    """Find a chapter by its name, its bank's name or its number.

    >>> chapter("importance").name
    '03-importance-sampling'
    """
    if isinstance(name, Chapter):
        return name
    for each in CHAPTERS:
        if name in (each.name, each.bank, each.name[:2], str(each.number)):
            return each
    raise InputError(
        f"There is no chapter {name!r}. Choose from {', '.join(each.name for each in CHAPTERS)}."
    )


def question(question_id: str) -> Question:
    bank = question_id.partition("-")[0]
    candidates = [each for owner in CHAPTERS if owner.bank == bank for each in owner.questions]
    for each in candidates:
        if each.id == question_id:
            return each
    known = f" This chapter has {', '.join(each.id for each in candidates)}." if candidates else ""
    raise InputError(f"There is no question {question_id!r}.{known}")


@dataclass(frozen=True)
class Section:
    label: str
    chapter: Chapter
    title: str


@cache
def _text(owner: Chapter) -> str:
    """A chapter's prose, which the page's Python is without."""
    path = MATERIALS / "book" / f"{owner.name}.ipynb"
    cells = json.loads(path.read_bytes())["cells"] if path.exists() else []
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


@cache
def headings(owner: Chapter) -> dict[str, str]:
    """The title of each labelled section of a chapter."""
    return dict(re.findall(r"^\(([\w-]+)\)=\s*\n#+ +(.+)", _text(owner), flags=re.MULTILINE))


def section(label: str) -> Section:
    owner = chapter(label.partition("-")[0])
    return Section(label, owner, headings(owner).get(label, owner.title))


def fingerprint(owner: "str | Chapter") -> str:
    """A hash that changes whenever a chapter's marks could."""
    files = [*sorted(_PACKAGE.glob("*/*.py")), *chapter(owner).files]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def question_files() -> dict[str, Path]:
    """Every file of questions, by the place that it has in an installed copy of the package."""
    files = (file for each in CHAPTERS for file in each.files)
    return {f"mccourse/materials/{file.relative_to(MATERIALS).as_posix()}": file for file in files}
