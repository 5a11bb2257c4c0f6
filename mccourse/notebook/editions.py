"""The questions that a notebook was made from.

A released question never changes its id, its answer's name, its points or its meaning. So an edition of a chapter
is just a choice of its questions, and is known by a digest of them, which a notebook carries in a comment and in its
metadata. `editions.json` lists the questions of each release, the oldest first. That one's notebooks carry no digest.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mccourse.questions.chapters import Chapter, chapter
from mccourse.questions.kinds import Question
from mclib.core.errors import InputError

_STAMP = re.compile(r'(?:# Edition |"edition": ")([0-9a-f]{8})\b')
_WORTH = re.compile(r"These go with \[chapter .* are worth ([\d.]+) point")


class UnknownEdition(InputError):
    """A notebook's questions are not those of this installation, so any mark would mislead."""


@dataclass(frozen=True)
class Sheet:
    """A named list of questions: an edition of a chapter's exercises, or an assignment."""

    name: str
    title: str
    questions: Sequence[Question]
    edition: str = ""

    @property
    def max_score(self) -> float:
        return sum(asked.points for asked in self.questions)

    @property
    def stamp(self) -> str:
        return f"# Edition {self.edition}. Keep this line: it says which questions this notebook has."


def _sheet(owner: Chapter, questions: Sequence[Question]) -> Sheet:
    facts = sorted(f"{asked.id} {asked.name} {asked.points:g}" for asked in questions)
    return Sheet(owner.name, owner.title, questions, hashlib.sha256(str(facts).encode()).hexdigest()[:8])


@cache
def _releases() -> dict[str, dict[str, list[str]]]:
    return json.loads(Path(__file__).with_name("editions.json").read_bytes())


def _released(owner: Chapter) -> list[Sheet]:
    by_id = {asked.id: asked for asked in owner.graded}
    return [
        _sheet(owner, [by_id[each] for each in release.get(owner.name, ()) if each in by_id])
        for release in _releases().values()
    ]


def sheet_for(name: str | Chapter, edition: str = "") -> Sheet:
    """A chapter's exercises as they are now, or in a released edition."""
    owner = chapter(name)
    for sheet in (_sheet(owner, owner.graded), *_released(owner)):
        if edition in ("", sheet.edition):
            return sheet
    raise UnknownEdition(f"There is no edition {edition} of {owner.name} here.")


def edition_of(owner: Chapter, mentioned: set[str], text: str, name: str) -> Sheet:
    """The edition of a notebook, from its `text` and the names and ids that its code mentions."""
    present = [asked for asked in owner.graded if {asked.id, asked.name} & mentioned]
    # The last stands for an edition that was never released, such as an instructor's own.
    candidates = [*_released(owner), sheet_for(owner), _sheet(owner, present)]
    if stamps := _STAMP.findall(text):  # another's may have come in with pasted cells
        candidates = [sheet for stamp in stamps for sheet in candidates if sheet.edition == stamp]
    elif _has_a_strange_question(owner, mentioned):
        candidates = []
    elif worth := _WORTH.search(text):
        candidates = [sheet for sheet in candidates if f"{sheet.max_score:g}" == worth[1]]
    else:
        candidates = [sheet for sheet in candidates if set(present) <= set(sheet.questions)]
    if not candidates:
        raise UnknownEdition(
            f"{name} is from an edition of {owner.name} that this mclib does not have, so it was not marked. "
            "Install the copy of the book that it came from, or move its answers into this one's notebook."
        )
    return candidates[0]


def _has_a_strange_question(owner: Chapter, mentioned: set[str]) -> bool:
    """Whether some id is both checked and answered, and is not one of the chapter's."""
    known = {asked.id for asked in owner.questions}
    checked = {word for word in mentioned if word.startswith(f"{owner.bank}-")}
    return any(each.replace("-", "_") in mentioned for each in checked - known)
