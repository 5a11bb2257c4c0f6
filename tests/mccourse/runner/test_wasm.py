"""The WebAssembly runner: what it keeps a student's code from, and that it marks as the native one does."""

import socket
from contextlib import closing
from pathlib import Path

import pytest

from mccourse.runner.execution import Job
from mccourse.runner.outcomes import Failure
from mccourse.runner.process import RunnerError
from mccourse.runner.wasm import runtime
from mccourse.runner.wasm.runner import WasmRunner
from mclib.course import check_notebook, read_notebook

ROOT = Path(__file__).parents[3]


def test_the_code_reaches_no_file_variable_process_or_port(tmp_path, monkeypatch):
    (secret := tmp_path / "exam.txt").write_text("the key")
    monkeypatch.setenv("INSTRUCTORS_TOKEN", "the key")
    deno, made = runtime.installed()[0].deno, tmp_path / "made"
    with socket.create_server(("127.0.0.1", 0)) as server, closing(WasmRunner().start()) as kernel:

        def outcome(code):
            return kernel.send(Job("x", ["import js; x = None; del x", f"x = str({code})"]))[0]

        def refusal(script):
            attempt = f"try {{ {script}; 'done' }} catch (error) {{ error.name }}"
            return outcome(f"js.eval({attempt!r})")

        assert refusal(f"Deno.statSync({str(deno)!r})") == "done"
        for script in (
            f"Deno.readTextFileSync({str(secret)!r})",
            f"Deno.statSync({str(secret)!r})",
            f"Deno.readDirSync({str(ROOT)!r}).next()",
            f"Deno.writeTextFileSync({str(made)!r}, '')",
            f"Deno.writeTextFileSync({str(deno.with_name('extra.js'))!r}, '')",
            "Deno.env.get('INSTRUCTORS_TOKEN')",
            f"new Deno.Command({str(deno)!r}, {{args: ['--version']}}).outputSync()",
            "Deno.listen({hostname: '127.0.0.1', port: 0})",
            f"new WebSocket('ws://127.0.0.1:{server.getsockname()[1]}')",
        ):
            assert refusal(script) == "NotCapable", script
        for code in (
            f"open({str(secret)!r}).read()",
            "__import__('mccourse.questions')",
            "mc.course.chapter(1)",
        ):
            assert isinstance(outcome(code), Failure), code
        assert outcome("js.localStorage.setItem('note', 'left'), open('note', 'w').write('left')")
    assert not made.exists()
    look = "import js, os; x = [js.localStorage.length, os.path.exists('note')]"
    assert WasmRunner()(Job("x", [look])) == [[0, False]]


@pytest.mark.parametrize(
    "line",
    [
        "import scipy",
        "import threading; threading.Thread(target=int).start()",
        "np.add.reduceat([1, 2], np.int64([1]))",
    ],
)
def test_what_webassembly_lacks_is_left_to_the_instructor(mark, sample, line):
    answer = sample.ANSWERS["total"].replace(":\n", f":\n    {line}\n", 1)
    assert mark(answer, run=WasmRunner())["total"].status == "unjudged"


def test_a_solution_earns_full_marks():
    path = ROOT / "solutions/02-prediction.ipynb"
    report = check_notebook(read_notebook(path.read_bytes(), path.name), WasmRunner())
    assert [result.feedback for result in report.results if result.status != "right"] == []


def test_it_is_the_python_of_the_books_pages():
    files = {name: (ROOT / "node_modules/pyodide" / name).read_bytes() for name in runtime.PYODIDE_FILES}
    assert runtime.digest(files) == runtime.PYODIDE_SHA256


def test_a_notebook_starts_with_numpy_loaded_and_can_still_load_the_rest_of_it():
    code = "import sys; x = ['mclib.governance' in sys.modules, np.fft.fft([1, 2]).real]"
    assert WasmRunner()(Job("x", [code])) == [[True, [3, -1]]]


def test_with_no_network_the_first_run_says_so_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(RunnerError, match="needs the network, once"):
        runtime.installed.__wrapped__()
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]
