"""Run each notebook in a Deno process of its own."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mccourse.runner import worker
from mccourse.runner.execution import Request
from mccourse.runner.outcomes import Kernel
from mccourse.runner.process import Connection, Process
from mccourse.runner.runner import Runner
from mccourse.runner.wasm import runtime

SLOWER = 4  # WebAssembly takes two or three times as long, and that must cost nobody a mark


class WasmRunner(Runner):
    def start(self) -> Kernel:
        return _WasmProcess(self._connect(), self._memory)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        installed, files = runtime.installed()
        command = installed.command("serve", *files, memory=self._memory)
        if sys.platform != "win32":  # ends a loop even if the grader is no longer there to watch it
            command = ["/bin/sh", "-c", f'ulimit -t {worker.MAX_SECONDS}; exec "$@"', "sh", *command]
        with (
            tempfile.TemporaryDirectory(prefix="mclib-", ignore_cleanup_errors=True) as home,
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=home,
                env=runtime.environment(home),
                start_new_session=True,
            ) as process,
        ):
            assert process.stdin and process.stdout
            yield Connection(process.stdin, process.stdout, lambda pid: process.wait())


class _WasmProcess(Process):
    def send(self, request: Request) -> list[Any]:
        before = self.seconds_spent
        outcomes = super().send(replace(request, seconds=request.seconds * SLOWER))
        self.seconds_spent = before + (self.seconds_spent - before) / SLOWER
        return outcomes
