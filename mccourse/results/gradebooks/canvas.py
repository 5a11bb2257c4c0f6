"""Canvas's gradebook: a column for each assignment, and under the header a row with their points."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from mccourse.results.gradebooks.base import Column, Gradebook, Person
from mccourse.results.sheets import Style, plain
from mccourse.submissions.platforms import CANVAS, Student
from mclib.core.errors import InputError

_ASSIGNMENT = re.compile(r"(?P<title>.*?)\s*\((?P<id>\d+)\)")
_NAMES = ("Student", "LastName", "FirstName")
_IDENTITY = (*_NAMES, "ID", "SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section")


class Canvas(Gradebook):
    platform = CANVAS

    @staticmethod
    def has_header(row: list[str], below: list[str]) -> bool:
        titles = {plain(cell) for cell in row}
        return titles >= {"student", "id"} or titles >= {"lastname", "firstname", "id"}

    def _people(self) -> Iterator[Person]:
        for row in self.rows:
            name, user = (
                ", ".join(self.cells(row, *_NAMES)),
                "".join(self.cells(row, "ID")).removesuffix(".0"),
            )
            if user.isdecimal():
                logins = [*self.cells(row, "SIS Login ID", "SIS User ID"), user]
                yield Person(name, user, logins, row, group="".join(self.cells(row, "Group")))
            elif user:
                raise InputError(
                    f'{self.path}: the ID of {name} is "{user}", not a whole number. Export it again.'
                )

    def _columns(self) -> list[Column]:
        # Rows without an ID are about the assignments, and the one with their points has a label.
        labelled = (
            row
            for row in self.rows
            if not self.cells(row, "ID") and (self.cells(row, *_NAMES) or any(map(self.read, row)))
        )
        points = next(labelled, [""] * len(self.header))
        return [
            Column(place, found["title"], found["id"], points[place].strip())
            for place, title in enumerate(self.header)
            if (found := _ASSIGNMENT.fullmatch(title.strip())) and plain(points[place]) != "readonly"
        ]

    def _owners(self, student: Student) -> list[Person]:
        """A group's work has the group's name and one member's id. Only a column "Group" can name the others."""
        person = self._by_id.get(student.id)
        if person is None:
            return []
        members = self._members(student.name.removesuffix(f"_{student.id}"))
        return members if person in members else [person]

    def groups_of_unknown_members(self, students: Iterable[Student]) -> list[str]:
        """The files of a group are the only ones that are not named after the person whose id they have."""
        return [
            f"{student.name}: {people[0].name}"
            for student in students
            if student.platform and len(people := self.find(student)) == 1 and not people[0].group
            if _unaccented(student.name.removesuffix(f"_{student.id}"))
            not in map(_unaccented, people[0].aliases)
        ]

    def _table(self) -> tuple[list[list[str]], Style]:
        """Canvas looks for the student's columns first, and in this order."""
        first = self.places(*_IDENTITY)
        order = [*first, *(place for place in range(len(self.header)) if place not in first)]
        return [[row[place] for place in order] for row in [self.header, *self.rows]], self.style


def _unaccented(name: str) -> str:
    return "".join(
        each for each in unicodedata.normalize("NFD", plain(name)) if not unicodedata.combining(each)
    )
