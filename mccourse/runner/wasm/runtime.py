"""Deno, Pyodide and NumPy: fetched on first use, checked against pinned hashes, and kept in the user's cache."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mccourse.runner import sandbox
from mccourse.runner.process import RunnerError
from mccourse.runner.wasm.packing import PIP_OPTIONS, needed_files, zipped
from mclib.core.files import replacing

HERE = Path(__file__).parent
PYODIDE = "314.0.8"
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
PYODIDE_SHA256 = "e9ee65db2ee6409a11c80e36ad9bdc2cc3cc8985048320a60d842bf71b8acd86"
GUEST_FILES = ("host.js", "guest.py", "packing.py")
_DAY = 24 * 3600
# All of mccourse that a student's code is run with. The questions are not among it.
WORKER = (
    "__init__",
    "runner/__init__",
    "runner/worker",
    "runner/execution",
    "runner/digest",
    "runner/serialization",
)


@dataclass(frozen=True)
class Runtime:
    folder: Path

    @property
    def deno(self) -> Path:
        return self.folder / ("deno.exe" if sys.platform == "win32" else "deno")

    def command(self, task: str, *files: str, memory: int = 2**31) -> list[str]:
        """Deno grants nothing that is not named here: no other file, no network, no variable and no process."""
        return [
            str(self.deno),
            "run",
            *("--no-prompt", "--no-remote", "--no-npm", "--no-config", "--no-lock", "--no-code-cache"),
            f"--allow-read={str(self.folder).replace(',', ',,')}",
            # Optimising the interpreter takes a second, which only a long computation earns back.
            f"--v8-flags=--wasm-max-mem-pages={memory >> 16},--wasm-tiering-budget=2000000000",
            str(self.folder / "host.js"),
            task,
            *(str(self.folder / name) for name in files),
        ]

    def output_of(self, task: str, *files: str, given: bytes = b"") -> bytes:
        with tempfile.TemporaryDirectory() as home:
            return _run(self.command(task, *files), input=given, env=environment(home))

    def compiled(self, archive: bytes) -> bytes:
        return self.output_of("compile", "python_stdlib.zip", given=archive)


def environment(home: str) -> dict[str, str]:
    """Deno keeps a script's local storage in its own folder, so no two processes may share one."""
    needed = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
    return needed | {"DENO_DIR": home, "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}


@cache
def installed() -> tuple[Runtime, list[str]]:
    """The runtime, and the files that it serves from: the standard library, `mclib` as it is now, and warm memory."""
    from filelock import FileLock
    from platformdirs import user_cache_path

    recipe = {name: (HERE / name).read_bytes() for name in ("deno.txt", "numpy.txt", *GUEST_FILES)}
    home = user_cache_path("mclib", appauthor=False, ensure_exists=True).resolve()
    runtime = Runtime(home / f"wasm-{PYODIDE}-{digest(recipe)[:12]}")
    files = _library_files()
    library, memory = (runtime.folder / f"library-{digest(files)[:12]}.{kind}" for kind in ("zip", "memory"))
    with FileLock(home / "wasm.lock"):
        if not runtime.folder.exists():
            print(f"Installing Python for WebAssembly into {home}. This happens once.", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=home) as workshop:
                _install(Path(workshop)).rename(runtime.folder)
        if not memory.exists():
            for stale in runtime.folder.glob("library-*.memory"):  # each is 60 MB
                if time.time() - stale.stat().st_mtime > _DAY:
                    stale.unlink()
                    stale.with_suffix(".zip").unlink(missing_ok=True)
            library.write_bytes(runtime.compiled(zipped(files)))
            with replacing(memory) as draft:
                draft.write_bytes(runtime.output_of("warm", "stdlib.zip", library.name))
        memory.touch()
    return runtime, ["stdlib.zip", library.name, memory.name]


def digest(files: dict[str, bytes]) -> str:
    hashes = (name.encode() + hashlib.sha256(content).digest() for name, content in sorted(files.items()))
    return hashlib.sha256(b"".join(hashes)).hexdigest()


def _library_files() -> dict[str, bytes]:
    course, library = sandbox.PACKAGES
    paths = [*(course / f"{name}.py" for name in WORKER), *library.rglob("*")]
    return {
        path.relative_to(course.parent).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def _install(workshop: Path) -> Path:
    runtime = Runtime(workshop / "runtime")
    runtime.folder.mkdir()
    pip = [sys.executable, "-m", "pip", "download", "--require-hashes", f"--dest={workshop}"]
    _run([*pip, f"--requirement={HERE / 'deno.txt'}", "--only-binary=:all:"])
    _run([*pip, f"--requirement={HERE / 'numpy.txt'}", *PIP_OPTIONS])

    deno = needed_files(next(workshop.glob("deno-*.whl")).read_bytes())
    runtime.deno.write_bytes(
        next(deno[name] for name in deno if name.endswith(f"/scripts/{runtime.deno.name}"))
    )
    runtime.deno.chmod(0o755)

    fetch = [
        str(runtime.deno),
        "cache",
        "--no-config",
        "--no-lock",
        "--node-modules-dir=auto",
        f"npm:pyodide@{PYODIDE}",
    ]
    settings = {"DENO_TLS_CA_STORE": "mozilla,system", **os.environ, **environment(str(workshop / "deno"))}
    _run(fetch, cwd=workshop, env=settings)
    pyodide = {name: (workshop / "node_modules/pyodide" / name).read_bytes() for name in PYODIDE_FILES}
    if digest(pyodide) != PYODIDE_SHA256:
        raise RunnerError(f"The copy of Pyodide {PYODIDE} that was fetched does not have the expected hash.")
    for name, content in pyodide.items():
        (runtime.folder / name).write_bytes(content)
    for name in GUEST_FILES:
        shutil.copyfile(HERE / name, runtime.folder / name)

    numpy = next(workshop.glob("numpy-*.whl")).read_bytes()
    (runtime.folder / "numpy.zip").write_bytes(runtime.compiled(numpy))
    (runtime.folder / "stdlib.zip").write_bytes(runtime.compiled(pyodide["python_stdlib.zip"]))
    (runtime.folder / "snapshot").write_bytes(runtime.output_of("snapshot", "stdlib.zip"))
    return runtime.folder


def _run(command: list[str], **options: Any) -> bytes:
    done = subprocess.run(command, capture_output=True, **options)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-600:]
        raise RunnerError(
            f"Python for WebAssembly could not be installed. That needs the network, once. Nothing was graded.\n{cause}"
        )
    return done.stdout
