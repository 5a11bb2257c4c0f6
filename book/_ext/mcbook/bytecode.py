"""Python compiled for the browser, which would otherwise spend most of its start on compiling."""

import hashlib
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path

from mccourse.runner.wasm import packing

from .assets import ROOT

PYODIDE = ROOT / "node_modules/pyodide"
_CACHE = ROOT / "node_modules/.cache/bytecode"


def compiled(sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """The bytecode of each module, by the name of its source file. Each is compiled once, and then recalled."""
    recipe = (PYODIDE / "package.json").read_bytes() + Path(packing.__file__).read_bytes()
    kept = {
        name: _CACHE / hashlib.sha256(recipe + name.encode() + source).hexdigest()
        for name, source in sources.items()
    }
    if missing := {
        str(path): (name, sources[name].decode()) for name, path in kept.items() if not path.exists()
    }:
        _CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run(["node", ROOT / "web/compile.js"], input=json.dumps(missing).encode(), check=True)
    return {name: path.read_bytes() for name, path in kept.items()}


def _modules(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: content for name, content in files.items() if name.endswith(".py")}


def instead_of_source(files: Mapping[str, bytes]) -> dict[str, bytes]:
    others = {name: content for name, content in files.items() if not name.endswith(".py")}
    return others | {f"{name}c": bytecode for name, bytecode in compiled(_modules(files)).items()}


def beside_source(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """For the book's own library, whose source a reader may ask to see."""
    major, minor, _ = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())["info"]["python"].split(".")
    return dict(files) | {
        f"{Path(name).parent.as_posix()}/__pycache__/{Path(name).stem}.cpython-{major}{minor}.pyc": bytecode
        for name, bytecode in compiled(_modules(files)).items()
    }
