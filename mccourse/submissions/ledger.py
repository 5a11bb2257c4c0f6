"""Grade every file of every student, and decide which one counts for each chapter."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from tqdm import tqdm

from mccourse.runner.checker import Result
from mccourse.runner.pool import Workers
from mccourse.runner.runner import MAX_MEMORY
from mccourse.submissions.archives import Content, Unpacker
from mccourse.submissions.intake import Handin, Order, Upload
from mccourse.submissions.platforms import Student
from mccourse.submissions.store import Store

GRADED, MISSING, UNREAD = "graded", "not handed in", "not graded"
_FILES_TO_NAME = 5


@dataclass(frozen=True, slots=True)
class File:
    """A file that a student handed in. Its results stay on disk, under `key`."""

    name: str
    late: bool
    time: datetime | None
    order: Order
    key: str = ""
    problem: str = ""
    stray: bool = False
    digest: str = ""


@dataclass(frozen=True, slots=True)
class Line:
    """One student and one chapter: a row of grades.csv, but for the score."""

    chapter: str
    status: str
    file: File | None = None
    notes: str = ""


@dataclass
class Record:
    """One student's files: the one that counts for each chapter, and what became of the others."""

    student: Student
    name: str  # in the results: their id on the roster, if there is one
    reply_as: list[str] = field(default_factory=list)  # the names that feedback could have, the latest first
    loose: bool = False
    group: str = ""
    is_on_roster: bool = False
    counted: dict[str, File] = field(default_factory=dict)
    passed_over: dict[str, list[str]] = field(default_factory=dict)
    unread: list[File] = field(default_factory=list)

    def lacks(self, assigned: Collection[str]) -> list[str]:
        return [] if self.loose else [chapter for chapter in assigned if chapter not in self.counted]

    def lines(self, assigned: Collection[str]) -> list[Line]:
        """A row for each chapter that was set or handed in, and one for broken files that those do not explain."""
        lacking = self.lacks(assigned) or ([] if self.counted else [""])
        broken = [file for file in self.unread if lacking or not file.stray]
        ignored = [file.name for file in self.unread if not lacking and file.stray]
        lines = []
        for chapter, file in self.counted.items():
            others = self.passed_over.get(chapter, [])
            notes = []
            if others:
                notes.append(f"counted in place of {_some(others)}")
            if ignored:
                notes.append(f"no answers in {_some(ignored)}")
            lines.append(Line(chapter, GRADED, file, "; ".join(notes)))
        broken.sort(key=lambda file: file.stray)
        reasons = _some([f"{file.name}: {file.problem.rstrip('.')}" for file in broken], "; ")
        for chapter in lacking or ([""] if broken else []):
            lines.append(
                Line(chapter, f"{UNREAD}: {reasons}", broken[0]) if broken else Line(chapter, MISSING)
            )
        return sorted(lines, key=lambda line: line.chapter or "~")


def _some(names: list[str], separator: str = ", ") -> str:
    more = len(names) - _FILES_TO_NAME
    return separator.join(names[:_FILES_TO_NAME]) + (f" and {more} more" if more > 0 else "")


def grade_handins(
    handins: Sequence[Handin], store: Store, jobs: int, memory: int = MAX_MEMORY
) -> tuple[list[Record], int]:
    """Return each student's record, and how many files had to be graded afresh."""
    fresh: set[str] = set()

    def register(handin: Handin, upload: Upload, content: Content) -> File:
        student = handin.name
        if handin.refusal:
            content = replace(content, problem=handin.refusal)
        key = "" if content.problem else store.key(content.data, student)
        if key and key not in fresh and not store.is_current(key):
            fresh.add(key)
            workers.add(key, content.data, student)
        digest = hashlib.sha256(content.data).hexdigest()
        return File(
            content.file, upload.late, upload.time, upload.order, key, content.problem, content.stray, digest
        )

    files: list[list[File]] = []
    with Workers(store.save, store.coursework, store.confine, jobs, memory) as workers:
        for handin in tqdm(handins, desc="Grading", unit="student", delay=1, mininterval=0.5):
            unpacker = Unpacker()
            opened = (
                (upload, content) for upload in handin.uploads for content in unpacker.open(upload.entry)
            )
            files.append([register(handin, *pair) for pair in opened])
        workers.finish()
    return [_record(*pair, store) for pair in zip(handins, files, strict=True)], len(fresh)


def _record(handin: Handin, files: list[File], store: Store) -> Record:
    uploads = sorted(handin.uploads, key=lambda upload: upload.order, reverse=True)
    replies = [upload.reply_as for upload in uploads if upload.reply_as]
    record = Record(handin.student, handin.name, replies, handin.loose, handin.group, bool(handin.roster_id))
    versions: dict[str, list[tuple[tuple[object, ...], File]]] = {}
    for file in files:
        graded = store.load(file.key) if file.key else None
        if graded is None:
            record.unread.append(file)
        elif graded.problem:
            stray = graded.unrelated or not file.name.lower().endswith(".ipynb")
            record.unread.append(replace(file, problem=graded.problem, stray=stray))
        else:
            versions.setdefault(graded.chapter, []).append((_precedence(file, graded.results), file))
    for chapter, candidates in sorted(versions.items()):
        best, *others = [file for _, file in sorted(candidates, key=lambda pair: pair[0], reverse=True)]
        record.counted[chapter] = best
        record.passed_over[chapter] = [
            file.name for file in others if (file.name, file.key) != (best.name, best.key)
        ]
    return record


def _precedence(file: File, results: list[Result]) -> tuple[object, ...]:
    """A resubmission counts, unless it is blank. Files' dates change as they are copied, so next comes the score."""
    attempted = any(result.status != "blank" or result.prose for result in results)
    return attempted, file.order, sum(result.score for result in results), sum(len(r.prose) for r in results)


def chapter_counts(records: Sequence[Record]) -> tuple[Counter[str], int]:
    """How many students handed in each chapter, and how many handed in any."""
    counts = Counter(chapter for record in records for chapter in record.counted)
    return counts, sum(bool(record.counted) for record in records)
