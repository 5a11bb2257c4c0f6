"""Find the answers in a notebook's code: where each is defined, and where it is to be read.

Answers are known by their names alone, so they survive lost metadata and moved cells. The statements that an
answer can be seen to use are gathered only to show it and to seed its inputs. All of the notebook is run.
"""

import ast
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from mccourse.notebook.statements import NOT_LITERAL, Statement, statements_of
from mccourse.questions.functions import Function
from mccourse.questions.kinds import Question

MOST_CHECKS = 5  # of one answer, at which it is read


@dataclass(frozen=True)
class Answer:
    """An answer's last definition, at `place` in the program. It is read once `moment` statements have run.

    `literal` is its value, if nothing that runs could make it any other.
    """

    name: str
    definition: Statement
    place: int
    moment: int
    statements: Sequence[Statement]
    literal: Any

    @property
    def sources(self) -> list[str]:
        return [statement.source for statement in self.statements]

    @property
    def source(self) -> str:
        return "\n".join(self.sources)

    @cached_property
    def data(self) -> set[str]:
        """The names of the variables that it uses."""
        setting = (each for each in self.statements if not (each.is_import or each.defines_code))
        return {name for statement in setting for name in statement.binds} - {self.name}


class Program:
    """A notebook's code from top to bottom, without its checks, or the blanks that are left below answers.

    `cells` has the source of every cell, empty for a text cell. `texts` has those, by their number. In the history
    of what a kernel ran, a check is only the same cell as the one before it, run again.
    """

    def __init__(
        self,
        cells: Sequence[str],
        questions: Sequence[Question],
        texts: Mapping[int, str] | None = None,
        *,
        is_history: bool = False,
    ) -> None:
        self.supplied = list(dict.fromkeys(q.supplied_source for q in questions if isinstance(q, Function)))
        found = [statement for number, cell in enumerate(cells) for statement in statements_of(cell, number)]
        strays = _answers_in_text(texts or {}, questions, found)
        self.text_cells = {statement.cell for statement in strays}
        self.cells = [(texts or {})[n] if n in self.text_cells else cell for n, cell in enumerate(cells)]
        found = sorted(found + strays, key=lambda statement: statement.cell)
        leftovers = _leftover_blanks(questions, found)
        ids = {asked.id for asked in questions}

        self.statements: list[Statement] = []
        self._checks: dict[str, list[int]] = defaultdict(list)
        self._most_checks = 1 if is_history else MOST_CHECKS
        self._writers: dict[str, list[int]] = defaultdict(list)
        modules = {"np", "mc"}
        for statement in found:
            if (checked := checked_by(statement)) in ids:
                self._checks[checked].append(len(self.statements))
            elif statement not in leftovers:
                (modules.update if statement.is_import else modules.difference_update)(statement.binds)
                for name in statement.binds | statement.shares | (statement.alters - modules):
                    self._writers[name].append(len(self.statements))
                self.statements.append(statement)

    def definitions(self, name: str) -> list[int]:
        """The places where a name is given a value. Reusing a function's name for a result does not undo it."""
        writers = {place: self.statements[place] for place in self._writers.get(name, ())}
        places = [place for place, writer in writers.items() if name in writer.binds | writer.shares]
        if any(
            isinstance(writers[place].node, ast.FunctionDef) and name in writers[place].binds
            for place in places
        ):
            return [place for place in places if not _stores_a_result(writers[place], name)]
        return places

    def answer(self, asked: Question, moment: int | None = None) -> Answer | None:
        """The answer as it stands at a moment, which is otherwise the first of its `moments`."""
        if not (places := self.definitions(asked.name)):
            return None
        place, moment = places[-1], moment or self.moments(asked)[0]
        used = [self.statements[each] for each in sorted(self._used(asked.name, moment) | {place})]
        from_it_on = self.statements[place:moment]
        settled = all(statement.literal is not NOT_LITERAL for statement in from_it_on)
        literal = from_it_on[0].literal if settled else NOT_LITERAL
        return Answer(asked.name, self.statements[place], place, moment, used, literal)

    def prose(self, asked: Question) -> str:
        """The lowest written answer that is not empty."""
        places = self.definitions(asked.prose_name) if asked.written else []
        written = (self._prose_at(self.statements[place], asked.prose_name) for place in reversed(places))
        return next(filter(None, written), "")

    def _prose_at(self, statement: Statement, name: str) -> str:
        cell = self.cells[statement.cell]
        opening = re.search(rf"(?m)^\s*{name}\s*=\s*(?:[rf]?(\"\"\"|'''|\"|'))?", cell)
        rest = statements_of(cell[opening.start() :], 0) if opening else []
        if opening and not (rest and rest[0].node and not any(map(_is_words, rest))):
            # With a slip in its quotes, or words outside them, all that was typed is still worth reading.
            return "".join(cell[opening.end() :].rsplit(opening[1] or '"""', 1)).strip()
        return statement.literal.strip() if isinstance(statement.literal, str) else statement.source

    def moments(self, asked: Question) -> list[int]:
        """Where an answer is read: a value at its last check, and a function at each check below it.

        With no check, a value is read at the end of the notebook, and a function at the end of its cell.
        """
        defined, writers = self.definitions(asked.name)[-1], self._writers[asked.name]
        if not isinstance(asked, Function):
            checks = [check for check in self._checks[asked.id] if check > writers[-1]]
            return checks[-1:] or [len(self.statements)]
        checks = [check for check in self._checks[asked.id] if check > defined][-self._most_checks :]
        cell_end = bisect_right(self.statements, self.statements[defined].cell, key=lambda each: each.cell)
        reused = [
            place for place in writers if place > defined and asked.name in self.statements[place].binds
        ]
        return sorted({min([moment, *reused]) for moment in checks or [cell_end]})

    def _used(self, name: str, moment: int) -> set[int]:
        """Follow each name back to the statements that can be seen to give it its value, and theirs in turn."""
        pending = [
            (name, moment, moment)
        ]  # a name, when it is read, and when any code that it holds is called
        seen = set()
        while pending:
            name, read_at, called_at = pending.pop()
            writers = self._writers.get(name, [])
            if not (earlier := bisect_left(writers, read_at)):
                continue
            statement = self.statements[place := writers[earlier - 1]]
            # Only for code does the time of the call matter, so nothing else is followed twice.
            if (step := (place, name, called_at * statement.defines_code)) in seen:
                continue
            seen.add(step)
            if not statement.replaces(name):
                pending.append((name, place, called_at))
            pending += [(read, place, place) for read in statement.reads_at_once]
            if statement.defines_code:
                pending += [(read, called_at, called_at) for read in statement.reads]
        return {place for place, _, _ in seen}


def checked_by(statement: Statement) -> str:
    """The id in a statement such as `mc.check("returns-by-hand")`, or an empty string."""
    match statement.node:
        case ast.Expr(
            ast.Call(ast.Attribute(attr="check") | ast.Name("check"), [ast.Constant(str(checked))])
        ):
            return checked
    return ""


@cache
def _outline(source: str) -> set[str]:
    return {ast.dump(statement.node) for statement in statements_of(source, 0) if statement.node}


def is_blank(statement: Statement, asked: Question) -> bool:
    """Whether a statement is the one that the question starts from, or sets a value to None."""
    if statement.literal is None and not isinstance(asked, Function):
        return True
    try:
        return statement.node is not None and ast.dump(statement.node) in _outline(asked.blank_source)
    except (RecursionError, ValueError):  # too deep or too long to write out, which no blank is
        return False


def _leftover_blanks(questions: Sequence[Question], statements: Sequence[Statement]) -> set[Statement]:
    leftovers: set[Statement] = set()
    for asked in questions:
        definitions = [statement for statement in statements if asked.name in statement.binds]
        while len(definitions) > 1 and is_blank(definitions[-1], asked):
            leftovers.add(definitions.pop())
    return leftovers


def _answers_in_text(
    texts: Mapping[int, str], questions: Sequence[Question], code: Sequence[Statement]
) -> list[Statement]:
    """The statements of each text cell that is Python, and gives an answer that the code does not."""
    all_text = "\n".join(texts.values())
    wanted = "|".join(
        asked.name
        for asked in questions
        if re.search(rf"\n(def )?{asked.name} *[(=]", f"\n{all_text}")
        and not any(asked.name in each.binds and not is_blank(each, asked) for each in code)
    )
    opening = re.compile(rf"^(def ({wanted})\(|({wanted}) *=)", re.MULTILINE)
    cells = [statements_of(text, number) for number, text in texts.items() if wanted and opening.search(text)]
    return [statement for cell in cells if all(each.node for each in cell) for statement in cell]


def _is_words(statement: Statement) -> bool:
    return statement.node is None or (isinstance(statement.node, ast.Expr) and "(" not in statement.source)


def _stores_a_result(statement: Statement, function: str) -> bool:
    match statement.node:
        case ast.Assign(value=ast.Call(func=ast.Name(id=called))):
            return called == function
        case ast.Assign(value=ast.Constant() | ast.List() | ast.Dict() | ast.BinOp() | ast.ListComp()):
            return True
    return False
