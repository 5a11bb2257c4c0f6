"""What runs inside WebAssembly. `host.js` calls these functions."""

import ctypes
import io
import json
import os
import pickle
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

# The compiled modules that `import numpy.random` loads, by folder.
EXTENSIONS = {
    "_core": "_multiarray_umath",
    "linalg": "_umath_linalg",
    "random": "_bounded_integers _common _generator _mt19937 _pcg64 _philox _sfc64 bit_generator mtrand",
}


class Pipes(io.RawIOBase):
    """The host's standard input and output."""

    def __init__(self) -> None:
        import host

        self.host = host

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.host.read(len(buffer)).to_bytes()
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int:
        return self.host.write(bytes(data[: 2**16]))


def link_numpy(site: str) -> str:
    """Link NumPy's compiled modules without running them, and say where they are."""
    sys.path.append(site)
    places = []
    for folder, names in EXTENSIONS.items():
        for name in names.split():
            path = f"{site}/numpy/{folder}/{name}{EXTENSION_SUFFIXES[0]}"
            module = ctypes.CDLL(path, os.RTLD_NOW)  # type: ignore[attr-defined]  # Windows lacks it
            places.append((module._handle, ctypes.cast(module[f"PyInit_{name}"], ctypes.c_void_p).value))
    return str(places)


def warm_up() -> None:
    from mccourse.runner import worker

    worker.warm_up()


def serve() -> None:
    from mccourse.runner import worker

    pipes = Pipes()
    source, sink = io.BufferedReader(pipes), io.BufferedWriter(pipes)
    pickle.load(source)  # a scratch folder and a limit on memory, for which Pyodide has its own
    sink.write(json.dumps({"pid": pipes.host.pid}).encode() + b"\n")
    sink.flush()
    worker.serve(source, sink)


def compile_archive() -> None:
    """Turn a zip of source into one of bytecode."""
    from packing import bytecode, needed_files, zipped  # type: ignore[import-not-found]

    pipes, files = Pipes(), {}
    for name, content in needed_files(pipes.readall()).items():
        if name.endswith(".py"):
            name, content = f"{name}c", bytecode(name, content.decode())
        files[name] = content
    with io.BufferedWriter(pipes) as sink:
        sink.write(zipped(files))
