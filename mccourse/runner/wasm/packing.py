"""How Python's libraries are packed for WebAssembly, for the grader and for the book's pages alike.

It imports only the standard library, since it is also run by `tasks.py` and inside Pyodide.
"""

import io
import py_compile
import re
import tempfile
import zipfile
from pathlib import Path

# What pip needs in order to fetch `numpy.txt` for Pyodide.
PIP_OPTIONS = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14", "--only-binary=:all:"]
_FOR_DEVELOPERS = re.compile(r"/tests/|/f2py/|/_examples/|/_pyinstaller/|_tests\.cpython|\.(pyi|pxd|h|a)$|/$")


def needed_files(archive: bytes) -> dict[str, bytes]:
    """The files of a wheel or a zip that running it needs."""
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return {name: files.read(name) for name in files.namelist() if not _FOR_DEVELOPERS.search(name)}


def zipped(files: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def bytecode(name: str, source: str) -> bytes:
    """A module's `.pyc`, which halves the time to start. Call it in Pyodide, since no other Python's will do."""
    with tempfile.TemporaryDirectory() as folder:
        module, compiled = Path(folder, "module.py"), Path(folder, "module.pyc")
        module.write_text(source, "utf-8")
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(module), str(compiled), name, doraise=True, invalidation_mode=unchecked)
        return compiled.read_bytes()
