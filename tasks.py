"""Build, test and measure the book: python tasks.py TASK

book    build the site and serve it on localhost
html    build the site into book/_build/html
page    build single pages, such as `page 01-returns`
pdf     write book/_build/monte-carlo-book.pdf
test    run every check
engines try the site in Firefox and WebKit
bench   run the benchmarks
setup   only install what the other tasks need

Each task first installs what it needs into .venv and node_modules. That takes Python 3.11+ and Node 20+.
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")

PIP: list[str | Path] = [PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet"]
PYTEST: list[str | Path] = [
    PYTHON,
    "-m",
    "pytest",
    "-q",
    "--numprocesses=auto",
    "--maxprocesses=4",
    "--dist=worksteal",
]
PUBLISH: list[str | Path] = [PYTHON, "-m", "publish"]
WASM = "mccourse/runner/wasm"


def run(*command: str | Path) -> None:
    """Run a command as if .venv were active, and stop everything if it fails."""
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    # The tasks start hundreds of processes, and without bytecode each compiles its imports again.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    status = subprocess.call(command, cwd=ROOT, env=environment)
    if status:
        print(f"Failed: {' '.join(map(str, command))}", file=sys.stderr)
        sys.exit(status)


def npm() -> str:
    return shutil.which("npm") or sys.exit("The book needs Node 20 or newer, from https://nodejs.org.")


def install(what: str, folder: Path, lists: list[str], *commands: list[str | Path]) -> None:
    """Run `commands`, unless `folder` was last filled from `lists` as they are now."""
    wanted = hashlib.sha256(bytes(ROOT) + b"".join((ROOT / name).read_bytes() for name in lists)).hexdigest()
    stamp = folder / ".installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {what} into {folder.relative_to(ROOT)} ...", flush=True)
    for command in commands:
        run(*command)
    stamp.write_text(wanted)


def set_up() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The book needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    install(
        "scripts and fonts",
        ROOT / "node_modules",
        ["package-lock.json"],
        [npm(), "ci", "--ignore-scripts", "--no-audit", "--no-fund"],
    )
    if not PYTHON.exists() or not shutil.which("pip", path=SCRIPTS):
        run(sys.executable, "-m", "venv", VENV)
    install(
        "Python packages",
        VENV,
        ["requirements.txt", "constraints.txt", "pyproject.toml"],
        [*PIP, "install", "--no-compile", "--requirement", "requirements.txt"],
        [*PIP, "install", "--no-deps", "--no-build-isolation", "--editable", "."],
    )
    for_pyodide = runpy.run_path(str(ROOT / WASM / "packing.py"))["PIP_OPTIONS"]
    wheels = VENV / "browser-wheels"
    install(
        "NumPy for the browser",
        wheels,
        [f"{WASM}/numpy.txt"],
        [*PIP, "download", *for_pyodide, "--requirement", f"{WASM}/numpy.txt", "--dest", wheels],
    )


def checks() -> Iterator[list[str | Path]]:
    """Every check, the quickest first."""
    yield [SCRIPTS / "ruff", "check", "."]
    yield [SCRIPTS / "ruff", "format", "--check", "."]
    yield [npm(), "run", "--silent", "lint"]
    yield [SCRIPTS / "lint-imports"]
    yield [SCRIPTS / "mypy"]
    yield [
        *PYTEST,
        "--doctest-modules",
        "mclib",
        "mccourse",
        "tests",
        "--ignore=tests/browser",
        "--ignore=tests/engines",
    ]
    folders = "book", "book/projects", "exercises", "solutions"
    notebooks = sorted(path for name in folders for path in ROOT.glob(f"{name}/*.ipynb"))
    yield [*PYTEST, "--dist=loadfile", "--nbval-lax", "--nbval-current-env", *notebooks]
    yield [*PUBLISH, "html"]
    yield [*PYTEST, "tests/browser"]


def main(task: str = "", *options: str) -> None:
    if task not in ("book", "html", "page", "pdf", "test", "engines", "bench", "setup"):
        sys.exit(__doc__)
    set_up()
    if task == "test":
        # The tests already keep every core busy.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        for command in checks():
            run(*command)
    elif task == "engines":
        run(*PUBLISH, "html")
        run(PYTHON, "-m", "pytest", "-q", "tests/engines")
    elif task == "bench":
        run(PYTHON, "-m", "benchmarks", *options)
    elif task != "setup":
        run(*PUBLISH, task, *options)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
