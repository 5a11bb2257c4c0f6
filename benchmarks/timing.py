"""Clocks and scales shared by the studies."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def fastest(work: Callable[[], object], repeats: int = 3) -> float:
    """Seconds on the clock for the best of a few runs, which is the one least disturbed by other programs."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def processor_seconds(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """The least processor time of each piece of work. They take turns, so that a busy spell slows them all."""
    least = [float("inf")] * len(works)
    for _ in range(repeats):
        for number, work in enumerate(works):
            began = time.process_time()
            work()
            least[number] = min(least[number], time.process_time() - began)
    return least


def cheapest(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of one piece of work."""
    return processor_seconds(work, repeats=repeats)[0]


def run_json(python: Path | str, *arguments: str) -> Any:
    """Run a program in a fresh interpreter, and read the JSON on its last line."""
    output = subprocess.check_output([python, *arguments], cwd=ROOT, text=True)
    return json.loads(output.splitlines()[-1])


def peak_megabytes() -> float:
    """This process's own peak, on Linux. `getrusage` would report its parent's, if that was higher."""
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kilobytes) * 1024 / 1e6


def seconds_and_megabytes(program: str) -> tuple[float, float]:
    """The processor time of a program in a fresh interpreter with `mc` imported, and the process's peak memory."""
    measured = (
        "import time, mclib as mc\nfrom benchmarks.timing import peak_megabytes\n"
        f"began = time.process_time()\n{program}\nprint([time.process_time() - began, peak_megabytes()])"
    )
    seconds, megabytes = run_json(sys.executable, "-c", measured)
    return seconds, megabytes


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
