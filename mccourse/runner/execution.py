"""Run a learner's statements, and report what an answer returns. No other module runs code that is to be marked.

It knows the inputs and nothing of the right results, and imports nothing that does.
"""

import __future__

import builtins
import difflib
import errno
import hashlib
import inspect
import io
import json
import linecache
import pickle
import pkgutil
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
from numpy.random import bit_generator

import mclib
import mclib.course
from mccourse.runner.digest import digest
from mccourse.runner.serialization import encode

_FILE = "<your code"
_ONLY_IN_WEBASSEMBLY = ("can't start new thread", "from dtype('int64') to dtype('int32')")

Message = dict[str, Any]


@dataclass(frozen=True)
class Code:
    """An argument given as a Python expression, such as an environment. It is evaluated afresh for each call."""

    expression: str

    def __repr__(self) -> str:
        return self.expression


@dataclass(frozen=True)
class Step:
    """Run one statement of the notebook, after removing the names in `forget`."""

    source: str
    seconds: float = 5
    forget: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    """Read one answer. With `cases`, it is a function to call on each pickled tuple of arguments.

    `statements` are run first. An interpreter that has been running the whole notebook needs none.
    """

    name: str
    statements: Sequence[str]
    cases: Sequence[bytes] | None = None
    supplied: str = ""
    forbidden: Sequence[str] = ()
    seconds: float = 5
    driver: str = ""  # a function in `supplied` to call instead, with the answer as its first argument


@dataclass(frozen=True)
class Look:
    """Give a digest of all that a name can reach."""

    name: str
    seconds: float = 5


Request = Step | Job | Look


def replies_to(request: Request) -> int:
    return len(request.cases) if isinstance(request, Job) and request.cases is not None else 1


def namespace(supplied: str = "") -> dict[str, Any]:
    """What every answer can use, even if the learner has deleted the cells that define it."""
    scope = {"__name__": "__main__", "np": np, "mc": mclib, "display": print, "input": _no_input}
    scope |= {"exit": sys.exit, "quit": sys.exit, "__builtins__": builtins}
    exec(supplied, scope)
    return scope


def arguments(case: bytes, scope: dict[str, Any]) -> list[Any]:
    # Pickles go only this way, from the checker to the answer. What comes back is JSON.
    return [eval(item.expression, scope) if isinstance(item, Code) else item for item in pickle.loads(case)]


class _Patches:
    """A learner's changes to the modules that this one relies on. They hold only while the learner's code runs.

    Nothing here may call a builtin, since that may be what was changed.
    """

    def __init__(self) -> None:
        modules = builtins, difflib, hashlib, inspect, json, linecache, pickle, pkgutil, traceback
        self._modules = [(vars(module), vars(module).copy(), vars(module).copy()) for module in modules]

    def __enter__(self) -> None:
        for names, _, theirs in self._modules:
            names.update(theirs)

    def __exit__(self, *_: object) -> None:
        for names, ours, theirs in self._modules:
            theirs.update(names)
            names.update(ours)


class Interpreter:
    """One run of a notebook, in this process."""

    def __init__(self) -> None:
        self._main = ModuleType("__main__")
        self._scope = vars(self._main)
        self._scope.update(namespace(), print=_print, display=_do_nothing)
        self._statements, self._patches = 0, _Patches()
        for door in (mclib, mclib.course):
            vars(door).update(dict.fromkeys(["ask", "check", "exercises", "submit"], _do_nothing))
        _seed()

    def answer(self, request: Request) -> Generator[Message, None, None]:
        """Yield each reply as soon as it is known."""
        with self._in_charge():
            match request:
                case Step():
                    for name in request.forget:
                        self._scope.pop(name, None)
                    yield self._run(request.source) or {"value": None}
                case Look():
                    yield {"value": digest(self._scope.get(request.name), self._scope)}
                case Job():
                    yield from self._read(request)

    @contextmanager
    def _in_charge(self) -> Iterator[None]:
        main, sys.modules["__main__"] = sys.modules["__main__"], self._main
        try:
            with (
                redirect_stdout(_DISCARD),
                redirect_stderr(_DISCARD),
                warnings.catch_warnings(action="ignore"),
            ):
                yield
        finally:
            sys.modules["__main__"] = main

    def _run(self, source: str) -> Message | None:
        self._statements += 1
        file = f"{_FILE} {self._statements}"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        try:
            code = compile(source, file, "exec", __future__.annotations.compiler_flag)
            self._call(exec, [code, self._scope])
        except BaseException as error:
            return self._failure(error)
        return None

    def _call(self, function: Any, given: list[Any]) -> Any:
        with self._patches:
            return function(*given)

    def _read(self, job: Job) -> Iterator[Message]:
        failures = []
        if job.statements:
            failures = [
                failure for source in [job.supplied, *job.statements] if (failure := self._run(source))
            ]
        given = namespace(job.supplied)
        forbidden = [_library_function(path) for path in job.forbidden]
        with _own_random_numbers():
            for case in [None] if job.cases is None else job.cases:
                try:
                    value = eval(job.name, self._scope)
                    if job.driver:
                        value = partial(given[job.driver], value)
                    with _refusing(forbidden):
                        result = value if case is None else self._call(value, arguments(case, given))
                        message = {"value": encode(result)}
                except BaseException as error:
                    message = (
                        failures[0] if failures and isinstance(error, NameError) else self._failure(error)
                    )
                yield message

    def _failure(self, error: BaseException) -> Message:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(_FILE)]
        line, function = (frames[-1].line or "", frames[-1].name) if frames else ("", "")
        kind, message, undefined = type(error).__name__, _text_of(error), ""
        match error:
            case SyntaxError():
                line, message = error.text or "", error.msg
            case NameError(name=str(undefined)):
                known = [*self._scope, *vars(builtins), *_local_names(error)]
                if similar := difflib.get_close_matches(undefined, known, n=1, cutoff=0.75):
                    message += f". Did you mean '{similar[0]}'?"
            case ModuleNotFoundError(name=str(package)) if "." not in package:
                kind = "Missing package"
            case OSError(errno=errno.ENOSPC | errno.EDQUOT):
                kind = "Disk full"
            case _ if sys.platform == "emscripten" and any(text in message for text in _ONLY_IN_WEBASSEMBLY):
                kind = "Not in WebAssembly"
        return {
            "error": kind,
            "message": message[:500],
            "line": line.strip()[:200],
            "function": function,
            "undefined": undefined,
        }


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # the learner's own class of error may itself be broken
        return ""


def _local_names(error: BaseException) -> Sequence[str]:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return frame.f_code.co_varnames


# Taken now, since `np.random.seed = 1` is a slip that learners make.
_GENERATORS: list[tuple[Callable[..., Any], ...]] = [
    (random.seed, random.getstate, random.setstate),
    (np.random.seed, np.random.get_state, np.random.set_state),
]


def _seed() -> None:
    """Code that draws numbers with no seed of its own must still get the same mark each time."""
    for seed, _, _ in _GENERATORS:
        seed(0)
    bit_generator.randbits = random.Random(0).getrandbits  # type: ignore[attr-defined]


@contextmanager
def _own_random_numbers() -> Iterator[None]:
    """The calls of a check neither depend on what the notebook has drawn, nor change what it draws next."""
    with ExitStack() as stack:
        stack.enter_context(_replaced(bit_generator, "randbits", None))
        for _, get_state, set_state in _GENERATORS:
            stack.callback(set_state, get_state())
        _seed()
        yield


def _no_input(prompt: str = "") -> NoReturn:
    raise EOFError("nobody is there to answer input() when an answer is checked")


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


_DISCARD = _Discard()


def _print(*args: Any, file: Any = None, **options: Any) -> None:
    """Skips the formatting of what nobody will read, so that a flood of prints takes little of an answer's time."""
    if (file or sys.stdout) is not _DISCARD:
        print(*args, file=file, **options)


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise PermissionError(
        "this exercise asks you to write what this mclib function does, so it cannot be used"
    )


@contextmanager
def _replaced(owner: Any, attribute: str, value: Any) -> Iterator[None]:
    original = getattr(owner, attribute)
    setattr(owner, attribute, value)
    try:
        yield
    finally:
        setattr(owner, attribute, original)


def _library_function(path: str) -> FunctionType | None:
    """None if the learner has put something else in its place."""
    try:
        function = inspect.unwrap(pkgutil.resolve_name(path))
    except AttributeError:
        return None
    function = getattr(function, "__func__", function)
    return function if isinstance(function, FunctionType) and function.__module__ != "__main__" else None


@contextmanager
def _refusing(forbidden: Sequence[FunctionType | None]) -> Iterator[None]:
    with ExitStack() as stack:
        for each in filter(None, forbidden):  # swapping the code stops it under whatever name it was imported
            refusal = _refuse.__code__.replace(co_freevars=each.__code__.co_freevars)
            stack.enter_context(_replaced(each, "__code__", refusal))
        yield
