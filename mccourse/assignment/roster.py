"""Who is in the class, and which of them handed in each file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mccourse.assignment.stamp import normal_id
from mccourse.results.gradebooks import PLATFORMS, Person
from mccourse.results.sheets import Sheet, plain, read_sheet
from mccourse.submissions.platforms import BLACKBOARD, CANVAS, Student
from mclib.core.errors import InputError
from mclib.tables import from_text

MOST_STUDENTS = 5000
_IDS = ["student", "username", "login", "emailaddress", "email", "idnumber", "studentid", "id"]


@dataclass(frozen=True)
class Roster:
    """Each person's `id` is the first of their logins. It decides their paper, and names them in the results."""

    platform: str
    people: list[Person]

    @cached_property
    def _by_login(self) -> dict[str, Person]:
        """An id that two people share stands for neither, unless it is the main id of one."""
        uses = Counter(login for person in self.people for login in set(map(normal_id, person.logins)))
        others = {normal_id(each): p for p in self.people for each in p.logins if uses[normal_id(each)] == 1}
        return others | {normal_id(person.id): person for person in self.people}

    @cached_property
    def _by_alias(self) -> dict[str, list[Person]]:
        people = defaultdict(list)
        for person in self.people:
            for alias in person.aliases:
                people[alias].append(person)
        return people

    def logins(self, person: Person) -> list[str]:
        return [login for login in person.logins if self._by_login.get(normal_id(login)) is person]

    def find(self, names: Iterable[str]) -> Person | None:
        """The person with the first of these logins or names that is one person's alone."""
        for name in names:
            if person := self._by_login.get(normal_id(name)):
                return person
            if len(people := self._by_alias.get(plain(name), [])) == 1:
                return people[0]
        return None

    def owner(self, student: Student) -> Person | None:
        """Whose files these are, by what they are called in a download or a folder."""
        if student.platform == self.platform == CANVAS:
            return next((person for person in self.people if person.logins[-1] == student.id), None)
        if student.platform == BLACKBOARD:
            endings = (student.id[found.end() :] for found in re.finditer("_", student.id))
            return next(filter(None, (self._by_login.get(normal_id(each)) for each in endings)), None)
        return self.find([student.name.removesuffix(f"_{student.id}") if student.id else student.name])


def read_roster(path: Path) -> Roster:
    def likeness(row: list[str], below: list[str]) -> bool:
        is_gradebook = any(kind.has_header(row, below) for kind in PLATFORMS)
        return is_gradebook or bool({"student", "username", "emailaddress"} & set(map(plain, row)))

    sheet = read_sheet(path, likeness, "a roster: a platform's gradebook, or a table with the column student")
    titles = set(map(plain, sheet.header))
    below = sheet.rows[0][1] if sheet.rows else []
    kind = next((kind for kind in PLATFORMS if kind.has_header(sheet.header, below)), None)
    is_plain = "student" in titles and not {"id", "section"} <= titles
    book = kind(path, sheet) if kind and not is_plain else None
    people = [
        Person(each.name, each.logins[0] if each.logins else "", each.logins)
        for each in (book.people if book else _listed(sheet))
    ]
    if not 0 < len(people) <= MOST_STUDENTS:
        raise InputError(f"{path} lists {len(people)} students. A roster has from 1 to {MOST_STUDENTS:,}.")
    if nameless := [person.name for person in people if not plain(person.id)]:
        raise InputError(
            f"{path} has no id for {nameless[0]}, who would have nothing to open the handout with. "
            "Give a table whose column student has an id that each student knows, such as their e-mail address."
        )
    if mangled := [person.id for person in people if re.fullmatch(r"\d[.,]\d+E\+\d+", person.id)]:
        raise InputError(f"{path}: a spreadsheet has rounded an id to {mangled[0]}. Export the roster again.")
    student, count = Counter(normal_id(person.id) for person in people).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{path} has {count} rows for the student {student}. Give each student an id of their own."
        )
    return Roster(book.platform if book else "", people)


def _listed(sheet: Sheet) -> Iterator[Person]:
    for _, row in sheet.rows:
        cells = {plain(title): from_text(cell.strip()) for title, cell in zip(sheet.header, row, strict=True)}
        logins = [" ".join(cells[title].split()) for title in _IDS if cells.get(title)]
        parts = [cells[title] for title in ("lastname", "surname", "firstname") if cells.get(title)]
        yield Person(cells.get("name") or ", ".join(parts) or " ".join([*logins[:1]] or row), "", logins)
