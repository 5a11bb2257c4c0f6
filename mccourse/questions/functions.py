"""The coding kind of question: a function, judged by what it returns."""

import hashlib
import inspect
import math
import pickle
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mccourse.notebook.statements import statements_of
from mccourse.questions.kinds import BLANK, Mark, Question
from mccourse.questions.sources import Definition, source_of, stub_of
from mccourse.runner.execution import Job, arguments, namespace
from mccourse.runner.outcomes import Failure, Run
from mccourse.runner.serialization import WIDTH, agree, encode, fenced, plain, shown

NO_RETURN = (
    "Your function returned `None`. Does every path through it reach a `return` statement with a value?"
)
_PLOTTING_SECONDS = 30  # extra time for an answer that also draws, so that a plot costs no marks


@dataclass(frozen=True)
class Mistake:
    """A wrong implementation that learners really write. An answer with the same outputs gets its hint."""

    implementation: Definition
    hint: str

    @property
    def id(self) -> str:
        return self.implementation.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.implementation(*args, **kwargs)


def mistake(hint: str) -> Callable[[Definition], Mistake]:
    return lambda implementation: Mistake(implementation, inspect.cleandoc(hint))


Verdict = None | str | Mistake | tuple[float, str]


def _form(value: Any) -> str:
    """The type and shape of a result, in words.

    >>> _form([[0, 1, 2], [3, 4, 5]]), _form(([0.5], {}))
    ('a table of 2 by 3 numbers', 'a sequence of 2 (a sequence of 1 number, a dictionary)')
    """
    if not isinstance(value, list | tuple):
        names = {dict: "a dictionary", str: "text", frozenset: "a set", type(None): "`None`"}
        return names.get(type(value), "a number")
    parts = [_form(item) for item in value]
    if set(parts) <= {"a number"}:
        return f"a sequence of {len(value)} number{'' if len(value) == 1 else 's'}"
    if (
        len(set(parts)) == 1
        and isinstance(row := value[0], list | tuple)
        and set(map(_form, row)) == {"a number"}
    ):
        return f"a table of {len(value)} by {len(row)} numbers"
    return f"a sequence of {len(value)}" + (f" ({', '.join(parts)})" if len(parts) <= 3 else " items")


@dataclass(eq=False, kw_only=True)
class Function(Question):
    """A function to write. It is called on the `examples`, and on `count` inputs that `cases` draws.

    The draws are seeded by the answer's own source. So the learner's check and the grader see the same inputs
    and give the same mark, while code that is edited to fit those inputs meets new ones.
    """

    kind = "function"
    solution: Definition
    alternative: Definition | None = None
    cases: Callable[[np.random.Generator], tuple[Any, ...]]
    examples: Sequence[tuple[Any, ...]] = ()
    count: int = 20
    mistakes: Sequence[Mistake] = ()
    starter: Definition | None = None
    supplied: Sequence[Definition] = ()
    forbidden: Sequence[Definition] = ()
    judge: Callable[..., Verdict] | None = None
    tolerance: float = 1e-6
    seconds: float = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(not self.quick, "to be graded: a quick check cannot ask for code")
        self.require(self.count > 0, "at least one drawn case")
        # A class is forbidden by way of its constructor, and a decorated function by way of the one inside.
        self.forbidden = [
            inspect.unwrap(each.__init__ if inspect.isclass(each) else each) for each in self.forbidden
        ]
        functions = all(hasattr(function, "__code__") for function in self.forbidden)
        self.require(functions, "functions, methods or classes, not modules, in `forbidden`")

    @property
    def name(self) -> str:
        return self.solution.__name__

    @cached_property
    def statement(self) -> str:
        if not self.examples or self.judge:
            return self.prompt
        case = pickle.dumps(self.examples[0])
        example = f">>> {self._call_text(case)}\n{shown(self._outcome(self.solution, case))}"
        return f"{self.prompt}\n\nFor example:\n\n{fenced(example)}"

    def public(self) -> dict[str, Any]:
        """Only the first example is public, and where a judge decides, it has no result. The rest test edge cases."""
        examples = [
            {
                "arguments": [repr(argument).replace("array(", "np.array(") for argument in example],
                **(
                    {}
                    if self.judge
                    else {"result": encode(self._outcome(self.solution, pickle.dumps(example)))}
                ),
            }
            for example in self.examples[:1]
        ]
        return super().public() | {"supplied": self.supplied_source, "examples": examples}

    @cached_property
    def supplied_source(self) -> str:
        return source_of(self.supplied)

    def source_of(self, function: Definition) -> str:
        """Any implementation, as the learner would have written it."""
        implementation = function.implementation if isinstance(function, Mistake) else function
        return source_of(
            [implementation], given=[helper.__name__ for helper in self.supplied], name=self.name
        )

    @cached_property
    def blank_source(self) -> str:
        return self.source_of(self.starter) if self.starter else stub_of(self.solution)

    @cached_property
    def solution_source(self) -> str:
        return self.source_of(self.solution)

    @property
    def mistake_sources(self) -> dict[str, str]:
        return {known.id: self.source_of(known) for known in self.mistakes}

    @property
    def misconceptions(self) -> dict[str, str]:
        return {known.id: known.hint for known in self.mistakes}

    def mark_code(self, statements: Sequence[str], run: Run) -> Mark:
        if self._is_blank(statements):
            return BLANK
        rng = self._rng(statements)
        cases = [
            pickle.dumps(case) for case in [*self.examples, *(self.cases(rng) for _ in range(self.count))]
        ]
        outcomes = run(self._job(statements, cases))
        if all(
            isinstance(outcome, Failure) and outcome.error == "NotImplementedError" for outcome in outcomes
        ):
            return BLANK
        marks = [(self._mark_case(*trial), *trial) for trial in zip(cases, outcomes, strict=False)]
        worst, case, outcome = min(
            marks, key=lambda entry: (entry[0].share, not entry[0].problem, len(entry[1]))
        )
        if worst.share == 1:
            return worst
        named = next((mark for mark, _, _ in marks if mark.misconceptions), None)
        if known := self._recognised(marks):
            named = Mark(0, known.hint, (known.id,))
        notes = [named.feedback] if named else []
        if not worst.misconceptions and (self.judge or worst.problem or not named):
            notes.append(worst.feedback)
        notes.append(self._evidence(case, outcome))
        return Mark(worst.share, "\n\n".join(notes), named.misconceptions if named else (), worst.problem)

    def _is_blank(self, statements: Sequence[str]) -> bool:
        return {statement.source for statement in statements_of(self.blank_source, 0)} <= set(statements)

    def _rng(self, statements: Sequence[str]) -> np.random.Generator:
        return np.random.default_rng(list(hashlib.sha256("\n".join(statements).encode()).digest()))

    def _job(self, statements: Sequence[str], cases: Sequence[bytes]) -> Job:
        forbidden = [f"{function.__module__}:{function.__qualname__}" for function in self.forbidden]
        seconds = self.seconds + _PLOTTING_SECONDS * any("matplotlib" in source for source in statements)
        return Job(self.name, statements, cases, self.supplied_source, forbidden, seconds)

    @cached_property
    def _scope(self) -> dict[str, Any]:
        return namespace(self.supplied_source)

    def _outcome(self, function: Definition, case: bytes) -> Any:
        return plain(function(*arguments(case, self._scope)))

    def _mark_case(self, case: bytes, outcome: Any) -> Mark:
        if isinstance(outcome, Failure):
            return Mark(0, outcome.feedback, problem="error")
        if self.judge:
            return self._judged(self.judge, case, outcome)
        expected = self._outcome(self.solution, case)
        if agree(outcome, expected, self.tolerance):
            return Mark(1)
        if outcome is None and not self._may_return_none:
            return Mark(0, NO_RETURN)
        if (given := _form(outcome)) != (wanted := _form(expected)):
            return Mark(0, f"On this input your function returns {given}, where {wanted} is wanted.")
        return Mark(0, "Your function gives a wrong result on this input.")

    @cached_property
    def _may_return_none(self) -> bool:
        return any(self._outcome(self.solution, pickle.dumps(case)) is None for case in self.examples)

    def _judged(self, judge: Callable[..., Verdict], case: bytes, outcome: Any) -> Mark:
        given = arguments(case, self._scope)
        try:
            with np.errstate(all="ignore"):
                verdict = judge(outcome, *given)
        except Exception:  # a judge may assume the form that the question asks for
            verdict = (
                NO_RETURN if outcome is None else "The result is not of the form that the question asks for."
            )
        match verdict:
            case Mistake():
                return Mark(0, verdict.hint, (verdict.id,))
            case str():
                return Mark(0, verdict)
            case (share, feedback):
                return Mark(min(1.0, max(0.0, float(share))), feedback)
        return Mark(1)

    def _recognised(self, marks: Sequence[tuple[Mark, bytes, Any]]) -> Mistake | None:
        """The known mistake with the same results. Failing that, the same apart from where the answer breaks down."""
        sound = [
            (mark, case, outcome)
            for mark, case, outcome in marks
            if not (isinstance(outcome, Failure) or agree(outcome, math.nan, 0))
        ]
        for trials in (marks, sound):
            if all(mark.share == 1 for mark, _, _ in trials):
                continue
            for known in self.mistakes:
                if all(self._behaves_as(known, case, outcome) for _, case, outcome in trials):
                    return known
        return None

    def _behaves_as(self, known: Mistake, case: bytes, outcome: Any) -> bool:
        try:
            with np.errstate(all="ignore"):
                return agree(outcome, self._outcome(known, case), self.tolerance)
        except Exception as error:
            return isinstance(outcome, Failure) and outcome.error == type(error).__name__

    def _call_text(self, case: bytes) -> str:
        given = [shown(argument) for argument in pickle.loads(case)]
        if len(line := f"{self.name}({', '.join(given)})") <= WIDTH and "\n" not in line:
            return line
        return "\n".join([f"{self.name}(", *(textwrap.indent(f"{text},", "    ") for text in given), ")"])

    def _evidence(self, case: bytes, outcome: Any) -> str:
        rows = {"call:": self._call_text(case)}
        if not isinstance(outcome, Failure):
            rows["returned:"] = shown(outcome)
            if not self.judge:
                rows["expected:"] = shown(self._outcome(self.solution, case))
        hanging = "\n" + " " * 10
        return fenced(
            "\n".join(label.ljust(10) + text.replace("\n", hanging) for label, text in rows.items())
        )
