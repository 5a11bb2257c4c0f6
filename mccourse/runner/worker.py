"""The process in which a notebook runs, started by `runner.py`.

With `fork` it stays warm, and forks a child for each connection that it is handed. The child is sent the code only
after the fork, so no notebook can find another in memory. With `once` it serves its standard input.
"""

import gc
import json
import os
import pickle
import pkgutil
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

import mccourse
import mclib
from mccourse.runner.execution import Interpreter, Message

MAX_FILE = 16 << 20
MAX_SECONDS = 600  # only ends a process whose runner is no longer there to watch it
NUMBER_BYTES = 8  # of a process id or an exit status, between the runner and the warm process

Confine = Callable[[Path], None]


def serve(source: BinaryIO, sink: BinaryIO) -> None:
    """Answer pickled requests with lines of JSON, until there are no more."""
    load, interpreter = pickle.load, Interpreter()
    with suppress(EOFError):
        while True:
            for message in interpreter.answer(load(source)):
                _send(sink, message)


def warm_up() -> None:
    """Do once what every notebook would otherwise do for itself, in a process that is then copied for each."""
    for name in ("control", "envs", "exact", "governance", "importance", "predict", "risk"):
        getattr(mclib, name)
    cards, rng = mclib.envs.blackjack(), np.random.default_rng(0)
    for state in cards.states:
        for action in cards.actions_at(state):
            cards.step(state, action, rng)
    gc.freeze()  # the collector would otherwise make each copy write to the whole heap


def _send(sink: BinaryIO, message: Message, dumps: Callable[[Message], str] = json.dumps) -> None:
    sink.write(dumps(message).encode() + b"\n")
    sink.flush()


def _limit(memory: int) -> None:
    """The kernel's own limits, where it has them. The runner also watches from outside, on every system."""
    if sys.platform == "linux":
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        limits = {
            resource.RLIMIT_AS: in_use + memory,
            resource.RLIMIT_CPU: MAX_SECONDS,
            resource.RLIMIT_FSIZE: MAX_FILE,
            resource.RLIMIT_CORE: 0,
        }
        for kind, limit in limits.items():
            with suppress(ValueError):  # a lower limit is in force already
                resource.setrlimit(kind, (limit, limit))


def _run_notebook(source: BinaryIO, sink: BinaryIO, confine: Confine | None) -> None:
    try:
        if sys.platform != "win32":
            os.setsid()
        scratch, memory = pickle.load(source)
        os.chdir(scratch)
        os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], scratch))
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        _limit(memory)
        if confine:
            confine(Path(scratch))
    except Exception as error:
        _send(sink, {"refused": f"{type(error).__name__}: {error}"})
        return
    _send(sink, {"pid": os.getpid()})
    serve(source, sink)


if sys.platform == "linux":

    def _stay_warm(confine: Confine | None) -> None:
        """A message with a connection starts a child. One with a process id asks how that child ended."""
        warm_up()
        control = socket.socket(fileno=0)
        children: set[int] = set()
        while (received := socket.recv_fds(control, NUMBER_BYTES, 1))[0]:
            message, handed = received[:2]
            if not handed:
                children.remove(child := int.from_bytes(message))
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                control.sendall(status.to_bytes(NUMBER_BYTES, signed=True))
            elif child := os.fork():
                children.add(child)
                os.close(handed[0])
            else:
                try:
                    _run_notebook(os.fdopen(handed[0], "rb"), os.fdopen(os.dup(handed[0]), "wb"), confine)
                finally:
                    os._exit(0)
        for child in children:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def main(mode: str, confine_path: str = "") -> None:
    confine = pkgutil.resolve_name(confine_path) if confine_path else None
    mccourse.__path__ = []  # the questions, and all else that is not loaded yet, can no longer be imported
    if sys.platform == "linux" and mode == "fork":
        _stay_warm(confine)
    else:
        _run_notebook(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), confine)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
