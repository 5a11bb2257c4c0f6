"""The kinds of question whose answer is a value: a choice, a set of claims, a number.

Each knows how its answer is written in a notebook and how to mark it. `derivations.py` and `functions.py`
add more kinds.
All text is Markdown with maths between dollar signs.
"""

import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import combinations
from string import ascii_uppercase as LETTERS
from typing import Any, ClassVar, Self, TypeVar

from mccourse.questions.arithmetic import NotArithmetic, evaluate
from mccourse.questions.draws import Draw, Redraw
from mccourse.runner.serialization import fenced, shown
from mclib.core.errors import InputError

_MOST_DRAWS = 500


@dataclass(frozen=True)
class Mark:
    """The share of a question's points that an answer earns, and why."""

    share: float
    feedback: str = ""
    misconceptions: tuple[str, ...] = ()
    problem: str = ""  # "blank" or "error" when there was nothing to judge
    figure: str = ""  # SVG, drawn by the question's own judge


BLANK = Mark(0, "Not answered yet.", problem="blank")


@dataclass(frozen=True)
class Option:
    """An option to choose or a claim to judge, with the hint for whoever gets it wrong.

    Two claims `about` the same thing are never drawn together. A claim's `why` is shown once it is solved.
    """

    text: str
    holds: bool
    hint: str
    about: str = ""
    why: str = ""


def true(text: str, hint: str = "", *, about: str = "", why: str = "") -> Option:
    return Option(inspect.cleandoc(text), True, inspect.cleandoc(hint), about, inspect.cleandoc(why))


def false(text: str, hint: str, *, about: str = "", why: str = "") -> Option:
    return Option(inspect.cleandoc(text), False, inspect.cleandoc(hint), about, inspect.cleandoc(why))


right, wrong = true, false


@dataclass
class Written:
    """Prose asked for beside a marked question. It earns no automatic marks, and is kept for the instructor."""

    prompt: str
    model_answer: str
    rubric: Sequence[str]

    def __post_init__(self) -> None:
        self.prompt, self.model_answer = inspect.cleandoc(self.prompt), inspect.cleandoc(self.model_answer)


@dataclass(eq=False)
class Question:
    """What all kinds share. The `id` is stored in learners' notebooks, so it never changes."""

    kind: ClassVar[str]
    form_only = False  # true on a student's assessed paper, where nothing can tell whether an answer is right

    id: str
    prompt: str
    _: KW_ONLY
    section: str = ""
    title: str = ""
    points: float = 1
    covers: str = ""
    quick: bool = False
    explanation: str = ""
    written: Written | None = None
    maker: Callable[[Draw], Any] | None = field(default=None, repr=False)  # set by `varied`

    def __post_init__(self) -> None:
        self.require(
            bool(re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)+", self.id)), "an id like 'returns-by-hand'"
        )
        self.prompt, self.explanation = inspect.cleandoc(self.prompt), inspect.cleandoc(self.explanation)
        self.title = self.title or ("Quick check" if self.quick else self.id)

    def require(self, condition: bool, what: str) -> None:
        if not condition:
            raise InputError(f"The question {self.id!r} needs {what}.")

    @property
    def name(self) -> str:
        """The Python name that holds the answer."""
        return self.id.replace("-", "_")

    @property
    def prose_name(self) -> str:
        return self.id.replace("-", "_") + "_text"

    @property
    def statement(self) -> str:
        """The prompt, with whatever else the learner must know to answer."""
        return self.prompt

    @property
    def lettered(self) -> dict[str, Option]:
        """The options, claims or steps that are shown, if it has any."""
        return {}

    @property
    def worked_answer(self) -> str:
        """What is shown once the question is solved."""
        return self.explanation

    def variant(self, seed: int | str) -> Self:
        """The same question with other numbers, claims and order. Variant 0 is the one in the book."""
        if seed == 0:
            return self
        draw = Draw(f"{self.id} {seed}")
        for _ in range(_MOST_DRAWS):
            try:
                made = replace(self.maker(draw), points=self.points, maker=self.maker) if self.maker else self
            except Redraw:
                continue
            self.require(
                (made.id, made.name) == (self.id, self.name), "the same id and name in every variant"
            )
            if not self.maker or made._is_clear:
                return made._dealt(draw)
        raise InputError(
            f"The question {self.id!r} found no variant in {_MOST_DRAWS} draws. Loosen what it requires, "
            "or remove a mistake that always gives the same result as the answer or as another mistake."
        )

    @property
    def _is_clear(self) -> bool:
        """Whether the right answer and each known mistake can be told apart."""
        return True

    def _dealt(self, draw: Draw) -> Self:
        """With its options drawn and ordered afresh."""
        return self

    def public(self) -> dict[str, Any]:
        """All that a student needs to answer it, as plain data. It holds no key, hint or solution."""
        return {
            "id": self.id,
            "kind": self.kind,
            "title": self.title,
            "prompt": self.statement,
            "points": self.points,
            "name": self.name,
            "blank": self.blank_source,
            "options": [{"letter": letter, "text": option.text} for letter, option in self.lettered.items()],
            "written": self.written and {"prompt": self.written.prompt, "name": self.prose_name},
        }

    @property
    def blank_source(self) -> str:
        raise NotImplementedError

    @property
    def solution_source(self) -> str:
        raise NotImplementedError

    @property
    def mistake_sources(self) -> dict[str, str]:
        """An answer that shows each known misconception."""
        raise NotImplementedError

    @property
    def misconceptions(self) -> dict[str, str]:
        """The hint for each known misconception."""
        raise NotImplementedError

    def mark(self, value: Any) -> Mark:
        raise NotImplementedError


Kind = TypeVar("Kind", bound=Question)


def varied(maker: Callable[[Draw], Kind]) -> Kind:
    """Turn a function that draws its numbers into a question with variants.

    >>> @varied
    ... def double(draw):
    ...     n = draw(2, range(3, 99))
    ...     return Number("mine-double", f"What is twice {n}?", answer=2 * n)
    >>> double.answer, double.variant(1).answer > 4
    (4.0, True)
    """
    first = maker(Draw())
    if not isinstance(first, Question):
        raise InputError(f"The function {maker.__name__} must return a question.")
    first.maker = maker
    return first


def unreadable(value: Any, wanted: str) -> Mark:
    return Mark(0, f"The answer should be {wanted}. Yours is:\n\n{fenced(shown(value))}", problem="error")


def _letter(value: Any) -> str:
    return str(value).strip().strip("().").upper()


@dataclass(eq=False, kw_only=True)
class Choice(Question):
    """One right option among several. A variant draws as many from `options` and `pool` together."""

    kind = "choice"
    options: Sequence[Option]
    pool: Sequence[Option] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(sum(option.holds for option in self.options) == 1, "exactly one right option")

    def _dealt(self, draw: Draw) -> Self:
        deck = draw.shuffled([*self.options, *self.pool])
        key = next(option for option in deck if option.holds)
        others = [option for option in deck if not option.holds][: len(self.options) - 1]
        hand = draw.shuffled([key, *others])
        return replace(self, options=hand, pool=[option for option in deck if option not in hand])

    @property
    def lettered(self) -> dict[str, Option]:
        return dict(zip(LETTERS, self.options, strict=False))

    @property
    def key(self) -> str:
        return next(letter for letter, option in self.lettered.items() if option.holds)

    @property
    def blank_source(self) -> str:
        return f"{self.name} = None  # a letter from A to {max(self.lettered)}, in quotes"

    @property
    def solution_source(self) -> str:
        return f'{self.name} = "{self.key}"'

    @property
    def mistake_sources(self) -> dict[str, str]:
        return {letter: f'{self.name} = "{letter}"' for letter in self.misconceptions}

    @property
    def misconceptions(self) -> dict[str, str]:
        return {letter: option.hint for letter, option in self.lettered.items() if not option.holds}

    def chosen(self, value: Any) -> str | None:
        """The letter that a value stands for, if any."""
        letter = _letter(value[0] if isinstance(value, list | tuple) and len(value) == 1 else value)
        return letter if letter in self.lettered else None

    def mark(self, value: Any) -> Mark:
        if value in (None, ""):
            return BLANK
        if (letter := self.chosen(value)) is None:
            return unreadable(value, f"one letter from A to {max(self.lettered)}, in quotes")
        return Mark(1) if letter == self.key else Mark(0, self.lettered[letter].hint, (letter,))


_VERDICTS = {
    "TRUE": True,
    "T": True,
    "1": True,
    "FALSE": False,
    "F": False,
    "0": False,
    "NONE": None,
    "": None,
}


@dataclass(eq=False, kw_only=True)
class Claims(Question):
    """Claims to judge true or false. A wrong verdict cancels a right one, so that guessing earns little.

    A variant draws as many from `claims` and `pool` together, with a toss for whether each is true.
    """

    kind = "claims"
    claims: Sequence[Option]
    pool: Sequence[Option] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        deck = [*self.claims, *self.pool]
        self.require(bool(self.claims) and all(claim.hint for claim in deck), "a hint for each claim")
        subjects = {claim.about or claim.text for claim in deck}
        self.require(len(subjects) >= len(self.claims), "claims about as many different things as it shows")

    def _dealt(self, draw: Draw) -> Self:
        deck = draw.shuffled([*self.claims, *self.pool])
        hand: list[Option] = []
        for _ in self.claims:
            taken = {claim.about or claim.text for claim in hand}
            free = [claim for claim in deck if (claim.about or claim.text) not in taken]
            holds = draw.one_of([True, False])
            hand.append(next((claim for claim in free if claim.holds == holds), free[0]))
        return replace(self, claims=draw.shuffled(hand), pool=[claim for claim in deck if claim not in hand])

    @property
    def worked_answer(self) -> str:
        reasons = [f"**{letter}.** {claim.why}" for letter, claim in self.lettered.items() if claim.why]
        return "\n\n".join(filter(None, [*reasons, self.explanation]))

    @property
    def lettered(self) -> dict[str, Option]:
        return dict(zip(LETTERS, self.claims, strict=False))

    def _source(self, verdicts: Mapping[str, bool | None]) -> str:
        return f"{self.name} = {{\n" + "".join(f'    "{k}": {v},\n' for k, v in verdicts.items()) + "}"

    @property
    def key(self) -> dict[str, bool]:
        return {letter: claim.holds for letter, claim in self.lettered.items()}

    @property
    def blank_source(self) -> str:
        return "# Replace each None with True or False.\n" + self._source(dict.fromkeys(self.lettered))

    @property
    def solution_source(self) -> str:
        return self._source(self.key)

    @property
    def mistake_sources(self) -> dict[str, str]:
        return {letter: self._source(self.key | {letter: not holds}) for letter, holds in self.key.items()}

    @property
    def misconceptions(self) -> dict[str, str]:
        return {letter: claim.hint for letter, claim in self.lettered.items()}

    def verdicts(self, value: Any) -> dict[str, bool] | None:
        """The verdicts that a value gives, by letter, or None if it cannot be read."""
        if isinstance(value, list | tuple) and len(value) == len(self.claims):
            value = dict(zip(self.lettered, value, strict=True))
        if not isinstance(value, dict):
            return None
        words = {_letter(letter): _letter(verdict) for letter, verdict in value.items()}
        if not all(letter in self.lettered and word in _VERDICTS for letter, word in words.items()):
            return None
        return {letter: verdict for letter, word in words.items() if (verdict := _VERDICTS[word]) is not None}

    def mark(self, value: Any) -> Mark:
        verdicts = {} if value is None else self.verdicts(value)
        if verdicts is None:
            return unreadable(value, f"a dictionary with True or False for each of A to {max(self.lettered)}")
        if not verdicts:
            return BLANK
        unjudged = [letter for letter in self.lettered if letter not in verdicts]
        missed = tuple(letter for letter, holds in self.key.items() if verdicts.get(letter) is (not holds))
        notes = self._hints_around(missed[0]) if missed else []
        if unjudged:
            notes.append(f"Not judged yet: {', '.join(unjudged)}.")
        net = len(self.claims) - len(unjudged) - 2 * len(missed)
        return Mark(max(0, net) / len(self.claims), "\n\n".join(notes), missed)

    def _hints_around(self, missed: str) -> list[str]:
        """Hints for the half of the claims in which a wrong verdict lies. To name it would give the key away."""
        letters, size = list(self.lettered), max(2, math.ceil(len(self.claims) / 2))
        half = letters[:size] if missed in letters[:size] else letters[-size:]
        hints = [f"**{letter}.** {self.lettered[letter].hint}" for letter in half]
        return ["At least one of these verdicts is wrong.", *hints]


def read_number(value: Any) -> float:
    """Read a number, or text such as "1.6 * 31/3" or "0,5". Anything else is NaN."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    try:
        return value if isinstance(value, float) else evaluate(str(value))
    except NotArithmetic:
        return math.nan


@dataclass(eq=False, kw_only=True)
class Calculation(Question):
    """A result to work out. `mistakes` maps a misconception's id to the result that it leads to, and its hint."""

    answer: Any
    mistakes: Mapping[str, tuple[Any, str]] = field(default_factory=dict)
    hint: str = "That is not it. Work through it again, one step at a time."

    def __post_init__(self) -> None:
        super().__post_init__()
        self.hint = inspect.cleandoc(self.hint)

    @property
    def _results(self) -> list[Any]:
        return [self.answer, *(result for result, _ in self.mistakes.values())]

    @property
    def misconceptions(self) -> dict[str, str]:
        return {key: inspect.cleandoc(hint) for key, (_, hint) in self.mistakes.items()}

    def _is_readable(self, value: Any) -> bool:
        raise NotImplementedError

    @property
    def _wanted(self) -> str:
        """The form of an answer, in words."""
        raise NotImplementedError

    def _same(self, value: Any, result: Any) -> bool:
        raise NotImplementedError

    def mark(self, value: Any) -> Mark:
        if value in (None, ""):
            return BLANK
        if not self._is_readable(value):
            return unreadable(value, self._wanted)
        if self._same(value, self.answer):
            return Mark(1)
        for key, (mistaken, _) in self.mistakes.items():
            if self._same(value, mistaken):
                return Mark(0, self.misconceptions[key], (key,))
        return Mark(0, self.hint)


@dataclass(eq=False, kw_only=True)
class Number(Calculation):
    """A number to work out, to within `tolerance`."""

    kind = "number"
    _wanted = "one number, such as 0.25, or arithmetic, such as 2 * 1/8"
    answer: float
    tolerance: float = 0.005

    def __post_init__(self) -> None:
        super().__post_init__()
        self.answer = float(self.answer)
        self.require(math.isfinite(self.answer), "a finite answer")

    @property
    def _is_clear(self) -> bool:
        return all(abs(a - b) > 2 * self.tolerance + 1e-9 for a, b in combinations(self._results, 2))

    @property
    def statement(self) -> str:
        return f"{self.prompt}\n\nAnswer to within {self.tolerance:g}." if self.tolerance else self.prompt

    @property
    def blank_source(self) -> str:
        return f"{self.name} = None  # a number, or Python that works it out"

    @property
    def solution_source(self) -> str:
        return f"{self.name} = {self.answer:.10g}"

    @property
    def mistake_sources(self) -> dict[str, str]:
        return {key: f"{self.name} = {float(value)}" for key, (value, _) in self.mistakes.items()}

    def _is_readable(self, value: Any) -> bool:
        return not math.isnan(read_number(value))

    def _same(self, value: Any, result: float) -> bool:
        margin = self.tolerance * (1 + 1e-9)  # a number rounded to the very edge still counts
        return abs(read_number(value) - result) <= margin
