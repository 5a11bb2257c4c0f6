"""From what each file earned to everything in the folder of results."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from tqdm import tqdm

from mccourse.questions.kinds import Question
from mccourse.results import similarity, upload
from mccourse.results.class_stats import ClassStats
from mccourse.results.folder import (
    CHANGES,
    EARLIER,
    GRADES,
    MARKS,
    SIMILAR,
    UPLOAD,
    ResultsFolder,
    SavedMeanwhile,
)
from mccourse.results.gradebooks import Gradebook, Person
from mccourse.results.grades import Grades, Row
from mccourse.results.marked_work import Arrival, MarkedPaper, highest_marks, marked_papers
from mccourse.results.marking_page import write_marking_page
from mccourse.results.marks import Answer, Marks
from mccourse.results.pages import file_stems, write_page
from mccourse.results.replies import Replies
from mccourse.results.sheets import Style, csv_bytes, figure
from mccourse.results.summary import Summary
from mccourse.submissions.coursework import Coursework
from mccourse.submissions.ledger import MISSING, UNREAD, Record
from mccourse.submissions.platforms import BLACKBOARD, CANVAS, Student
from mccourse.submissions.store import Store
from mclib.tables import as_text


@dataclass(frozen=True)
class GradedClass:
    records: Sequence[Record]
    coursework: Coursework
    assigned: Sequence[str]
    store: Store
    graded_afresh: int


def publish(graded: GradedClass, out: Path, book: Gradebook | None) -> Summary:
    """Write the marks, the feedback and the report; and all of them again if a sheet is saved in the meantime."""
    while True:
        with suppress(SavedMeanwhile), tempfile.TemporaryDirectory() as spool:
            return _Publication(graded, ResultsFolder(out), deepcopy(book), ClassStats(Path(spool))).write()


class _Publication:
    def __init__(
        self, graded: GradedClass, folder: ResultsFolder, book: Gradebook | None, stats: ClassStats
    ) -> None:
        self.graded, self.folder, self.book, self.stats = graded, folder, book, stats
        self.out = folder.path
        self.summary = Summary(len(graded.records), graded.graded_afresh)
        names = {*graded.assigned, *(name for record in graded.records for name in record.counted)}
        self.papers = {name: graded.coursework.paper(name) for name in sorted(names)}
        most = {what: mark for paper in self.papers.values() for what, mark in highest_marks(paper).items()}
        self.marks = Marks(folder, [record.name for record in graded.records], most)
        self.grades = Grades(folder)
        self.feedback_in_brief: dict[Student, str] = {}
        self.prose: list[tuple[Question, Answer]] = []
        self.unmarked: Counter[str] = Counter()
        self.works: dict[str, similarity.Work] = {}
        is_assignment = any(record.is_on_roster for record in graded.records)
        folder.history("assigned").update(papers=list(graded.assigned), is_assignment=is_assignment)

    def write(self) -> Summary:
        summary, records = self.summary, self.graded.records
        summary.files |= {"report.html": "start here", GRADES: "a row for each student and paper"}
        summary.files["feedback/"] = "a page for each student"
        self.grades.adopt_edits(self.marks)
        with Replies(self.out / "feedback.zip") as replies:
            stems = file_stems(record.name for record in records)
            for record, stem in zip(tqdm(records, "Writing", unit="student", delay=2), stems, strict=True):
                self._add_student(record, f"{stem}.html", replies)
        if replies.count:
            summary.files["feedback.zip"] = "the same feedback, named for upload to the platform"
        self._settle_editions()
        sheets = {MARKS: self.marks.sheet(self.stats.answers())}
        if self.book:
            assigned = {name: self._usual_maximum(name) for name in self.graded.assigned}
            sheets[UPLOAD] = upload.filled_gradebook(
                self.folder, self.book, records, assigned, self.feedback_in_brief, summary
            )
        elif (self.out / UPLOAD).exists():
            summary.note("Left from an earlier run; give --gradebook to bring it up to date", [UPLOAD])
        if any(record.is_on_roster for record in records):
            sheets[SIMILAR] = self._similar_work()
        sheets |= self.grades.sheets(summary.rows)
        self._note_marks(sheets)
        self.folder.save(sheets)
        self._write_written_answers()
        write_page(
            self.out / "report.html",
            "report.html",
            summary=summary,
            stats=self.stats,
            papers=self.papers,
            marked_apart=self._marked_apart,
        )
        return summary

    def _add_student(self, record: Record, page: str, replies: Replies) -> None:
        graded, name, note = self.graded, record.name, self.summary.note
        people = self.book.find(record.student) if self.book else []
        papers = marked_papers(record, graded.assigned, graded.coursework, graded.store, self.marks)
        papers = [replace(paper, arrival=self._arrival(paper, people)) for paper in papers]
        write_page(self.out / "feedback" / page, "feedback.html", student=name, papers=papers)
        delivered = replies.add(record.reply_as, self.out / "feedback" / page, papers)
        if not delivered and record.student.platform not in ("", BLACKBOARD):
            note(
                "The platform cannot deliver their feedback, so send them their page",
                [f"{name}: feedback/{page}"],
            )
        drafts = [person.draft for person in people if person.draft]
        note("Graded, though still a draft in Moodle", (f"{name}: {status}" for status in drafts))
        for paper in papers:
            self.stats.add(paper)
            self._add_row(paper, page, drafts[:1])
            self.prose += [
                (a.question, paper.prose_row(a)) for a in paper.answers if a.prose_points and a.result.prose
            ]
            self.unmarked.update(answer.question.id for answer in paper.unmarked)
            if record.is_on_roster:
                self._keep_for_comparison(record, paper)
            is_timed = paper.arrival != Arrival() or record.student.platform == CANVAS
            if paper.answers and paper.paper and paper.paper.late and not is_timed:
                note("No time of arrival is known, so these count as on time", [name])
        self.feedback_in_brief[record.student] = "; ".join(
            paper.summary for paper in papers if paper.answers and paper.line.chapter in graded.assigned
        )
        if any(record.passed_over.values()):
            hint = " (if this is several students' work, unpack it)" if record.loose else ""
            note("More than one version, of which one counted", [name + hint])

    def _keep_for_comparison(self, record: Record, paper: MarkedPaper) -> None:
        if paper.answers and (file := paper.line.file):
            opener = self.graded.store.load(file.key).opened_by
            self.works[record.group or record.name] = similarity.Work(
                questions={answer.question.id: answer.question for answer in paper.answers},
                results=[answer.result for answer in paper.answers],
                file=file.digest,
                opened_by="" if opener == record.name or record.group else opener,
            )

    def _arrival(self, paper: MarkedPaper, people: Sequence[Person]) -> Arrival:
        """Moodle's word on a file is in its worksheet, and is remembered for runs that are not given one."""
        if not paper.line.file or paper.arrival.time:
            return paper.arrival
        known, file = self.folder.history("arrivals"), f"{paper.student} {paper.line.file.digest}"
        for person in people:
            if person.late or person.time:
                known[file] = person.late, person.time and person.time.isoformat()
            else:
                known.pop(file, None)
        late, time = known.get(file, (False, None))
        return Arrival(late or paper.arrival.late, time and datetime.fromisoformat(time))

    def _add_row(self, paper: MarkedPaper, page: str, notes: list[str]) -> None:
        line, note, late = paper.line, self.summary.note, paper.is_late
        notes = [*filter(None, [line.notes]), *paper.notes, *notes]
        facts = paper.score, paper.max_score, paper.status, late, line.file.name if line.file else ""
        self.summary.rows.append(Row(paper.student, line.chapter, *facts, "; ".join(notes), page))
        if paper.status.startswith(UNREAD) and not 0 < len(paper.unmarked) == len(paper.waiting_for):
            note("Not graded", [paper.status.replace(UNREAD, paper.student, 1)])
        elif paper.status == MISSING:
            note("Not handed in", [f"{paper.student} {line.chapter}"])
        if late and not paper.notes and paper.score is not None:
            note("Late, with nothing taken off", [paper.student])

    def _usual_maximum(self, name: str) -> float:
        return self.stats.papers[name].max_score if name in self.stats.papers else self.papers[name].max_score

    def _settle_editions(self) -> None:
        """A paper that is missing is out of what the class's edition is worth, and another edition is pointed out."""
        self.summary.rows[:] = [
            replace(row, max_score=self._usual_maximum(row.chapter)) if row.chapter and not row.file else row
            for row in self.summary.rows
        ]
        self.summary.note(
            "Made from another edition than most of the class, and graded on that edition's questions",
            (
                f"{row.student} {row.chapter}: out of {figure(row.max_score)}"
                for row in self.summary.rows
                if row.score is not None and row.file and row.max_score != self._usual_maximum(row.chapter)
            ),
        )

    def _note_marks(self, sheets: dict[str, bytes]) -> None:
        note, marks = self.summary.note, self.marks
        self.summary.files[MARKS] = "for your own marks and comments; run again to apply them"
        if CHANGES in sheets:
            self.summary.files[CHANGES] = "every score that a rerun has changed"
        note(
            "Prose to mark in marking.html. Until then those students have no score, and none is uploaded",
            (f"{question}: {count} unmarked" for question, count in sorted(self.unmarked.items())),
        )
        note(f"Conflicting marks, to settle in {MARKS}", marks.conflicts)
        note(f"Typed over the grader's own score, and now your mark in {MARKS}", marks.adopted)
        note(f"Missing from {MARKS}, and put back. To withdraw a mark, clear its cell", marks.restored)
        note("Answers that changed after you marked them (your marks still apply)", marks.changed)
        note(f"Rows of {MARKS} that match no graded answer (kept, and not applied)", marks.unapplied)
        note(
            f"An earlier run's score stood in {GRADES}. To give it, add a row for the total to {MARKS}",
            self.grades.not_adopted,
        )
        note("Scores that changed since the last run", self.grades.changes)
        if any(map(self.folder.is_edited, sheets)):
            self.summary.files[f"{EARLIER}/"] = "each sheet as you last saved it"

    def _similar_work(self) -> bytes:
        matches = similarity.similar(self.works)
        self.summary.files[SIMILAR] = "work that is alike, for you to judge; it changes no mark"
        self.summary.note(
            f"Alike in ways that chance does not explain; see {SIMILAR}",
            (f"{' and '.join(sorted([m.student, m.other]))}: {m.reason}" for m in matches),
        )
        return csv_bytes(
            [[as_text(cell) for cell in row] for row in similarity.rows(matches)],
            Style(newline="\n", encoding="utf-8"),
        )

    @property
    def _marked_apart(self) -> set[str]:
        return {
            question for paper in self.papers.values() for question, points in paper.prose.items() if points
        }

    def _write_written_answers(self) -> None:
        if self.prose:
            title = ", ".join(paper.title for paper in self.papers.values())
            write_marking_page(self.out / "marking.html", title, self.prose, self.marks)
            self.summary.files["marking.html"] = "for marking the prose, without names"
        for question in (each.question for each in self.stats.questions):
            if question.written and question.id not in self._marked_apart:
                facts = {
                    "question": question,
                    "answers": self.stats.answers(question.id),
                    "marks": self.marks,
                }
                write_page(self.out / "written" / f"{question.id}.html", "written.html", **facts)
                self.summary.files["written/"] = "the written answers, beside their rubrics"
