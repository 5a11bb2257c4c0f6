"""The kinds of question that check a derivation: order its steps, find its false step, or give its result."""

import inspect
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from string import ascii_uppercase as LETTERS
from typing import Any, Self

from mccourse.questions.arithmetic import FUNCTIONS, NotArithmetic, evaluate
from mccourse.questions.draws import Draw
from mccourse.questions.kinds import BLANK, Calculation, Choice, Mark, Option, Question, unreadable

_POINTS = 8  # at which two expressions must agree


@dataclass(frozen=True)
class Step:
    text: str
    hint: str
    slip: Option | None
    needs: Sequence[int] | None


def step(
    text: str, hint: str, *, slip: tuple[str, str] | None = None, needs: Sequence[int] | None = None
) -> Step:
    """One step of a proof.

    `slip` is the same step with an error in it, and the hint for that error. `needs` numbers the steps, from 1,
    that must come before this one. By default it is the step before.
    """
    false = Option(inspect.cleandoc(slip[0]), False, inspect.cleandoc(slip[1])) if slip else None
    return Step(inspect.cleandoc(text), inspect.cleandoc(hint), false, needs)


@dataclass(eq=False, kw_only=True)
class _Proof(Question):
    steps: Sequence[Step]
    seed: str = ""  # decides what is shown, and in which order

    def _dealt(self, draw: Draw) -> Self:
        return replace(self, seed=draw.seed)

    @property
    def _slips(self) -> dict[int, Option]:
        return {place: each.slip for place, each in enumerate(self.steps) if each.slip}

    @property
    def worked_answer(self) -> str:
        lines = [f"{n}. " + each.text.replace("\n", "\n   ") for n, each in enumerate(self.steps, 1)]
        return "\n\n".join(filter(None, ["The whole argument:", "\n".join(lines), self.explanation]))


@dataclass(eq=False, kw_only=True)
class FalseStep(_Proof, Choice):
    """A proof in which one step has been swapped for its slip. Each variant may swap another."""

    options: Sequence[Option] = ()

    def __post_init__(self) -> None:
        self.require(bool(self._slips), "a step with a slip")
        self._false = Draw(f"{self.id} {self.seed}").one_of(list(self._slips))
        options = [Option(each.text, False, each.hint) for each in self.steps]
        options[self._false] = replace(self._slips[self._false], holds=True)
        self.options = options
        super().__post_init__()

    @property
    def worked_answer(self) -> str:
        return (
            f"Step {self.key} is the false one. {self.options[self._false].hint}\n\n{super().worked_answer}"
        )


@dataclass(eq=False, kw_only=True)
class Order(_Proof):
    """The steps of a proof, shuffled. If any has a slip, one slip is mixed in, to be left out."""

    kind = "order"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(len(self.steps) >= 3, "at least three steps")
        earlier = all(0 < need <= place for place, each in enumerate(self.steps) for need in each.needs or ())
        self.require(earlier, "`needs` to number only earlier steps, counting from 1")
        draw = Draw(f"{self.id} {self.seed}")
        options = [Option(each.text, True, each.hint) for each in self.steps]
        if self._slips:
            options.append(draw.one_of(list(self._slips.values())))
        places = draw.shuffled(range(len(options)))
        if (right := [place for place in places if place < len(self.steps)]) == sorted(right):
            places.reverse()
        self._lettered = {letter: options[place] for letter, place in zip(LETTERS, places, strict=False)}
        self.key = "".join(LETTERS[places.index(place)] for place in range(len(self.steps)))

    @property
    def lettered(self) -> dict[str, Option]:
        return self._lettered

    @property
    def needs(self) -> dict[str, str]:
        """For the letter of each true step, the letters that must come before it."""
        return {
            letter: self.key[:place][-1:]
            if each.needs is None
            else "".join(self.key[n - 1] for n in each.needs)
            for place, (letter, each) in enumerate(zip(self.key, self.steps, strict=True))
        }

    @property
    def statement(self) -> str:
        return f"{self.prompt}\n\nOne of the steps is false. Leave it out." if self._slips else self.prompt

    @property
    def blank_source(self) -> str:
        return f"{self.name} = None  # the steps' letters in order, in one pair of quotes"

    @property
    def solution_source(self) -> str:
        return f'{self.name} = "{self.key}"'

    @property
    def mistake_sources(self) -> dict[str, str]:
        return {
            first: f'{self.name} = "{first}{self.key.replace(first, "")}"' for first in self.misconceptions
        }

    @property
    def misconceptions(self) -> dict[str, str]:
        return {letter: each.hint for letter, each in self.lettered.items() if self.needs.get(letter, True)}

    def mark(self, value: Any) -> Mark:
        if value in (None, "", [], ()):
            return BLANK
        if (given := read_order(value, "".join(self.lettered))) is None:
            return unreadable(value, f"letters from A to {max(self.lettered)}, each at most once, in quotes")
        for letter in given:
            if not self.lettered[letter].holds:
                return Mark(0, f"One of your steps is false. {self.lettered[letter].hint}", (letter,))
        if len(given) < len(self.key):
            return Mark(0, f"The argument has {len(self.key)} steps, and you have placed {len(given)}.")
        for place, letter in enumerate(given):
            if not set(self.needs[letter]) <= set(given[:place]):
                return Mark(0, f"Step {letter} comes too early. {self.lettered[letter].hint}", (letter,))
        return Mark(1)


def read_order(value: Any, letters: str) -> str | None:
    """The letters that a value lists, or None if they are not different ones among `letters`.

    >>> read_order("c, a -> b", "ABC"), read_order(["B", "A"], "ABC"), read_order("AA", "ABC")
    ('CAB', 'BA', None)
    """
    given = re.sub(r"\W", "", str(value)).upper()
    return given if given and len(set(given) & set(letters)) == len(given) else None


@dataclass(eq=False, kw_only=True)
class Expression(Calculation):
    """A formula to derive. Any formula passes that has the same values.

    `symbols` says where each symbol is tried: between the ends of a tuple, or at the items of a list or a range.
    """

    kind = "expression"
    symbols: Mapping[str, Sequence[float]]
    answer: str
    hint: str = "That is not it. Try your formula on a small case that you can work out by hand."

    def __post_init__(self) -> None:
        super().__post_init__()
        for formula in self._results:
            values = self.values(formula)
            defined = values is not None and all(map(math.isfinite, values))
            self.require(
                defined, f"{formula!r} to be a formula in its symbols, defined throughout their ranges"
            )

    @cached_property
    def trials(self) -> list[dict[str, float]]:
        draw = Draw(self.id)

        def within(span: Sequence[float]) -> float:
            if isinstance(span, tuple) and len(span) == 2:
                return span[0] + (span[1] - span[0]) * draw.fraction()
            return draw.one_of(span)

        return [{name: within(span) for name, span in self.symbols.items()} for _ in range(_POINTS)]

    def values(self, formula: Any) -> list[float] | None:
        """A formula's value in each trial, or None if it cannot be read."""
        try:
            return [evaluate(str(formula), trial) for trial in self.trials]
        except NotArithmetic:
            return None

    def _is_readable(self, value: Any) -> bool:
        return self.values(value) is not None

    @property
    def _wanted(self) -> str:
        return (
            f"a formula with `*` for every product, and no names but {', '.join([*self.symbols, *FUNCTIONS])}"
        )

    def _same(self, value: Any, result: str) -> bool:
        pairs = zip(self.values(value) or [], self.values(result) or [], strict=True)
        return all(abs(given - wanted) <= 1e-9 + 1e-7 * abs(wanted) for given, wanted in pairs)

    @property
    def _is_clear(self) -> bool:
        return not any(self._same(*pair) for pair in combinations(self._results, 2))

    @property
    def statement(self) -> str:
        names = ", ".join(f"`{name}`" for name in self.symbols)
        return f"{self.prompt}\n\nWrite a formula in {names}, with `*` for a product and `**` for a power."

    def public(self) -> dict[str, Any]:
        return super().public() | {"symbols": list(self.symbols)}

    @property
    def blank_source(self) -> str:
        return f"{self.name} = None  # a formula, in quotes"

    @property
    def solution_source(self) -> str:
        return f'{self.name} = "{self.answer}"'

    @property
    def mistake_sources(self) -> dict[str, str]:
        return {key: f'{self.name} = "{formula}"' for key, (formula, _) in self.mistakes.items()}
