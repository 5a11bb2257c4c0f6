"""What the class did as a whole, added up one student at a time."""

import json
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mccourse.questions.kinds import Question
from mccourse.results.marked_work import MarkedPaper
from mccourse.results.marks import Answer
from mccourse.submissions.coursework import Paper


@dataclass
class Misconception:
    """A known mistake, with a question on which somebody made it. Students' numbers and letters differ."""

    question: Question
    id: str
    students: int = 0


@dataclass
class QuestionStats:
    question: Question
    points: float = 0
    statuses: Counter[str] = field(default_factory=Counter)
    misconceptions: dict[str, Misconception] = field(default_factory=dict)

    @property
    def students(self) -> int:
        return self.statuses.total()

    @property
    def mean(self) -> float:
        return self.points / self.students


@dataclass
class PaperStats:
    title: str
    shares: list[float] = field(default_factory=list)  # of each student's own maximum, since editions differ
    maxima: Counter[float] = field(default_factory=Counter)
    questions: dict[str, QuestionStats] = field(default_factory=dict)

    @property
    def max_score(self) -> float:
        return self.maxima.most_common(1)[0][0]

    def in_order(self, paper: Paper) -> list[QuestionStats]:
        """Each student has the questions in an order of their own."""
        return [self.questions[each.id] for each in paper.questions if each.id in self.questions]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.shares) * self.max_score

    @property
    def median(self) -> float:
        return statistics.median(self.shares) * self.max_score

    @property
    def tenths(self) -> list[int]:
        """How many scores fall in each tenth of the marks. Full marks go in the last."""
        counts = Counter(min(9, int(10 * share + 1e-9)) for share in self.shares)
        return [counts[tenth] for tenth in range(10)]


class ClassStats:
    """Written answers wait in `folder`, a file for each question, so that memory does not grow with the class."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spooled: dict[str, Path] = {}
        self.papers: dict[str, PaperStats] = {}

    def add(self, marked: MarkedPaper) -> None:
        for row in marked.for_the_sheet():
            spool = self._spooled.setdefault(row.question, self._folder / str(len(self._spooled)))
            with spool.open("a") as file:
                print(json.dumps(asdict(row)), file=file)
        if not marked.answers or not marked.max_score:
            return
        paper = self.papers.setdefault(marked.line.chapter, PaperStats(marked.title))
        paper.maxima[marked.max_score] += 1
        paper.shares.append((marked.earned if marked.score is None else marked.score) / marked.max_score)
        for answer in marked.answers:
            if answer.score is None:
                continue
            question = answer.question
            stats = paper.questions.setdefault(question.id, QuestionStats(question))
            stats.points += answer.score
            stats.statuses[answer.status] += 1
            options = getattr(question, "lettered", {})
            for each in answer.result.misconceptions:
                name = options[each].text if each in options else each
                stats.misconceptions.setdefault(name, Misconception(question, each)).students += 1

    @property
    def questions(self) -> list[QuestionStats]:
        return [stats for _, paper in sorted(self.papers.items()) for stats in paper.questions.values()]

    def answers(self, question: str | None = None) -> Iterator[Answer]:
        """The answers that belong in the instructor's sheet: to one question, or to each in turn."""
        for name, spool in sorted(self._spooled.items()):
            if question in (None, name):
                with spool.open() as file:
                    yield from (Answer(**json.loads(line)) for line in file)

    def commonest(self, most: int) -> list[tuple[QuestionStats, Misconception]]:
        """The misconceptions that most students showed."""
        found = [
            (stats, each) for stats in self.questions for _, each in sorted(stats.misconceptions.items())
        ]
        return sorted(found, key=lambda pair: -pair[1].students)[:most]
