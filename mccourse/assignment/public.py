"""The questions as the student's own computer has them, for `mc.check` and `mclib check`.

In assessed mode a question holds no key, so all that can be confirmed is the form of an answer and the example in
the statement. In practice mode the book's questions are the installed ones, and an instructor's own travel as data.
"""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from mccourse.assignment.stamp import DamagedStamp, Stamp
from mccourse.notebook.editions import Sheet
from mccourse.questions.chapters import question
from mccourse.questions.derivations import Expression, Order, Step
from mccourse.questions.forms import form_problem
from mccourse.questions.functions import NO_RETURN, Function
from mccourse.questions.kinds import BLANK, Choice, Claims, Mark, Number, Option, Question, Written
from mccourse.runner.execution import Code, Job, arguments, namespace
from mccourse.runner.outcomes import Failure, Run
from mccourse.runner.serialization import agree, decode, encode, fenced, shown

WELL_FORMED = "formed"
_KINDS: dict[str, type[Question]] = {kind.kind: kind for kind in (Choice, Claims, Number, Order, Expression)}


def digest(*texts: str) -> str:
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:8]


def wording(asked: Question) -> str:
    """A digest of what the student was asked."""
    return digest(asked.statement, *(option.text for option in asked.lettered.values()))


def with_points(asked: Question, points: float) -> Question:
    asked = copy(asked)
    asked.points, asked.quick = points, False
    return asked


def assessed_view(asked: Question) -> dict[str, Any]:
    view = asked.public() | {"digest": wording(asked)}
    del view["prompt"]  # it is in the notebook already
    view["options"] = list(asked.lettered)
    view["written"] = bool(asked.written)
    if isinstance(asked, Function):
        view |= {"tolerance": asked.tolerance, "seconds": asked.seconds}
    return view


def practice_view(asked: Question, *, is_own: bool) -> dict[str, Any]:
    if not is_own:
        return {"id": asked.id, "digest": wording(asked), "points": asked.points, "installed": True}
    view = assessed_view(asked)
    if isinstance(asked, Function):
        return view if asked.judge else view | {"examples": _examples(asked), "scored": True}
    names = [each.name for each in fields(_KINDS[asked.kind]) if each.name not in ("maker", "pool")]
    return view | {"key": encode({name: value for name, value in asdict(asked).items() if name in names})}


def _examples(asked: Function) -> list[dict[str, Any]]:
    """The inputs of a full check, with their results, since the solution itself is code and cannot be handed out."""
    rng, scope = np.random.default_rng(0), namespace(asked.supplied_source)
    cases = [*asked.examples, *(asked.cases(rng) for _ in range(asked.count))]
    with np.printoptions(threshold=2**30, floatmode="unique"):
        return [
            {
                "arguments": [repr(each).replace("array(", "np.array(") for each in case],
                "result": encode(asked.solution(*arguments(pickle.dumps(case), scope))),
            }
            for case in cases
        ]


def public_sheet(stamp: Stamp, file: str) -> Sheet:
    try:
        return Sheet(stamp.name, stamp.title, [_question(view) for view in stamp.questions])
    except (KeyError, TypeError, AttributeError):
        raise DamagedStamp(file) from None


def _question(view: Mapping[str, Any]) -> Question:
    if view.get("installed"):
        return with_points(question(view["id"]), view["points"])
    if "key" in view:
        return _from_key(view["kind"], decode(view["key"]))
    return _PublicFunction(view) if view["kind"] == "function" else _PublicValue(view)


def _from_key(kind: str, key: dict[str, Any]) -> Question:
    for name in {"options", "claims"} & key.keys():
        key[name] = [Option(**option) for option in key[name]]
    if "steps" in key:
        key["steps"] = [
            Step(**each | {"slip": each["slip"] and Option(**each["slip"])}) for each in key["steps"]
        ]
    key["written"] = key["written"] and Written(**key["written"])
    return _KINDS[kind](**key)


class _PublicValue(Question):
    def __init__(self, view: Mapping[str, Any]) -> None:
        self._view, self.form_only = view, not view.get("scored")
        written = Written("", "", ()) if view["written"] else None
        Question.__init__(self, view["id"], "", title=view["title"], points=view["points"], written=written)

    @property
    def name(self) -> str:
        return self._view["name"]

    @property
    def blank_source(self) -> str:
        return self._view["blank"]

    def mark(self, value: Any) -> Mark:
        if problem := form_problem(self._view, value):
            return BLANK if problem == BLANK.feedback else Mark(0, problem, problem="error")
        if self._view["kind"] == "claims":
            claims = Claims(self.id, "", claims=[Option(each, True, "-") for each in self._view["options"]])
            if open_ones := [each for each in claims.lettered if each not in (claims.verdicts(value) or {})]:
                return Mark(1, f"Not judged yet: {', '.join(open_ones)}.", problem=WELL_FORMED)
        return Mark(1, problem=WELL_FORMED)


class _PublicFunction(_PublicValue, Function):
    @property
    def supplied_source(self) -> str:
        return self._view["supplied"]

    def mark_code(self, statements: Sequence[str], run: Run) -> Mark:
        if self._is_blank(statements):
            return BLANK
        examples = self._view["examples"]
        cases = [pickle.dumps(tuple(map(Code, example["arguments"]))) for example in examples]
        outcomes = run(
            Job(self.name, statements, cases or None, self.supplied_source, (), self._view["seconds"])
        )
        if failure := next((each for each in outcomes if isinstance(each, Failure)), None):
            return (
                BLANK
                if failure.error == "NotImplementedError"
                else Mark(0, failure.feedback, problem="error")
            )
        for example, outcome in zip(examples, outcomes, strict=False):
            if "result" not in example:
                if outcome is None:
                    return Mark(0, NO_RETURN, problem="error")
            elif not agree(outcome, expected := decode(example["result"]), self._view["tolerance"]):
                call = f"{self.name}({', '.join(example['arguments'])})"[:600]
                evidence = f"call:     {call}\nreturned: {shown(outcome)}\nexpected: {shown(expected)}"
                return Mark(0, f"Your function gives a wrong result on this input.\n\n{fenced(evidence)}")
        if not self.form_only:
            return Mark(1)
        shown_to_work = "It passes the example." if examples and "result" in examples[0] else "It runs."
        later = "It is tried on other inputs when it is graded."
        return Mark(1, f"{shown_to_work} {later}" if examples else later, problem=WELL_FORMED)
