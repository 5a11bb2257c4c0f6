"""Status 1 means rejected, so a command that could not finish must not end with it, nor harm the audit log."""

import subprocess
import sys
from pathlib import Path

import pytest

from mclib.cli import main
from mclib.governance import AuditLog

GATE = "gate log.csv --candidate new.csv --baseline old.csv --candidates-tried 9 --chosen-on-nothing"
COMMAND = [*GATE.split(), "--name", "Offer", "--owner", "Sales"]


@pytest.fixture
def before(files):
    assert main(COMMAND) == 0
    return Path("audit.jsonl").read_bytes()


def assert_whole(before):
    assert Path("audit.jsonl").read_bytes() == before
    assert not list(Path().glob(".*"))
    assert main(COMMAND) == 0 and len(AuditLog("audit.jsonl").records()) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_a_full_disk(before):
    import resource

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100,) * 2)

    command = [sys.executable, "-B", "-m", "mclib", *COMMAND]
    done = subprocess.run(command, preexec_fn=fill_up, capture_output=True, text=True)
    assert done.returncode == 2 and "audit.jsonl" in done.stderr and "Make room" in done.stderr
    assert_whole(before)


@pytest.mark.parametrize(("error", "message"), [(KeyboardInterrupt, "interrupted"), (MemoryError, "memory")])
@pytest.mark.parametrize("during", ["pyarrow.csv.read_csv", "os.fsync"])
def test_an_interrupt_or_a_lack_of_memory(before, monkeypatch, capsys, error, message, during):
    def fail(*_, **__):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(during, fail)
        assert main(COMMAND) == 2
    assert message in capsys.readouterr().err
    assert_whole(before)
