"""The audit log: one record a line, in JSON, each sealed with a hash that covers the hash of the one before.

An edit, a removal or an insertion breaks the chain. Cutting off the end does not, and nor does rewriting every
later hash, so a record's hash should also be kept where the log's keeper cannot reach it. The policy card shows it.
"""

import json
import os
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.files import replacing
from mclib.governance import reuse
from mclib.governance.decision import Decision
from mclib.governance.monitor import Monitor
from mclib.governance.record import Record, describe_decision, describe_monitor, seal

FORMAT, VERSION = "mclib-audit", 2
MOST_BYTES = 2**30
WHAT_WAS_TRIED = ("candidate", "baseline", "requirements", "gamma", "seed", "held_out", "options")


class AuditLog:
    """A file to which records are added, and in which none is changed. It is made by the first `append`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def append(
        self,
        event: Decision | Monitor,
        *,
        name: str,
        owner: str,
        source: str,
        baseline_name: str = "",
        reading: dict[str, Any] | None = None,
    ) -> Record:
        """Record a decision or the state of a monitor: which policy, who answers for it, and where the data are from.

        A decision with `candidates_tried=k` uses up 1 / k of its held-out episodes' allowance for a wrong approval.
        One that would overdraw it is refused. `reading` holds the keywords with which `read_log` read the
        episodes, so that `mclib verify` can read them in the same way.
        """
        from filelock import FileLock

        signed = {"policy's name": name, "accountable owner": owner, "data's source": source}
        for what, text in signed.items():
            if not isinstance(text, str) or not text.strip():
                raise InputError(f"A record needs the {what}, in words.")
        if not self.path.parent.is_dir():
            raise InputError(f"{self.path}: there is no such folder. Make it, or check the name.")
        if isinstance(event, Decision):
            body = describe_decision(event) | {"baseline_name": baseline_name, "reading": reading or {}}
        else:
            body = describe_monitor(event)

        with FileLock(f"{self.path}.lock"):
            earlier = self.records() if self.path.exists() else []
            head = {
                "format": FORMAT,
                "version": VERSION,
                "number": len(earlier) + 1,
                "previous": earlier[-1]["hash"] if earlier else None,
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
                "name": name,
                "owner": owner,
                "source": source,
            }
            record = json.loads(json.dumps(head | body, allow_nan=False, default=float))
            if isinstance(event, Decision):
                self._require_allowance(record, earlier, event.held_out)
            record["hash"] = seal(record)
            self._add_line(json.dumps(record))
        return record

    def _add_line(self, line: str) -> None:
        """The longer file takes the old one's place in one step, so no failure can leave half a record."""
        before = self.path.read_bytes() if self.path.exists() else b""
        if before and not before.endswith(b"\n"):
            before += b"\n"
        with replacing(self.path) as draft, draft.open("wb") as file:
            file.write(before + line.encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def records(self) -> list[Record]:
        """Every record, oldest first. A broken chain is an error that names the line."""
        if not self.path.is_file():
            raise InputError(f"{self.path}: there is no such file. Check the name and the folder.")
        if self.path.stat().st_size > MOST_BYTES:
            raise InputError(f"{self.path} is larger than 1 GB. Archive it, and start another audit log.")
        records: list[Record] = []
        for number, line in enumerate(self.path.read_bytes().splitlines(), start=1):
            if line.strip():
                records.append(_read(line, f"{self.path}, line {number}", records[-1] if records else None))
        return records

    def decision(self, which: int | str | None = None) -> Record:
        """The decision with this number, or whose hash starts with these 8 or more digits, or else the latest."""
        decisions = [record for record in self.records() if record["kind"] == "decision"]
        wanted = str(which).strip().lower()
        for record in reversed(decisions):
            if which is None or wanted == str(record["number"]):
                return record
            if len(wanted) >= 8 and record["hash"].startswith(wanted):
                return record
        numbers = ", ".join(str(record["number"]) for record in decisions[-12:]) or "none"
        raise InputError(f"{self.path} holds no such decision. The latest decisions' numbers are: {numbers}.")

    def _require_allowance(self, record: Record, earlier: list[Record], held_out: Episodes) -> None:
        prints = reuse.marks_in(held_out)
        rivals = [
            other
            for other in earlier
            if other["kind"] == "decision"
            and (
                other["held_out"]["steps_sha256"] == record["held_out"]["steps_sha256"]
                or any(int(mark, 16) in prints for mark in other["held_out"]["landmarks"])
            )
        ]
        # The same question, asked again of the same episodes, is not a new chance to be lucky.
        tries: dict[str, Fraction] = {}
        for each in [*rivals, record]:
            question = json.dumps([each.get(key) for key in WHAT_WAS_TRIED], sort_keys=True)
            tries[question] = max(tries.get(question, Fraction(0)), Fraction(1, each["candidates_tried"]))
        if sum(tries.values()) > 1:
            raise reuse.ReusedEpisodesError(
                f"{self.path}: these episodes have already been used, in record "
                f"{', '.join(str(other['number']) for other in rivals)}, and this try would exceed the number of "
                "candidates that was declared. Trying until one passes makes approval meaningless. Log new episodes."
            )


def _read(line: bytes, place: str, previous: Record | None) -> Record:
    restore = "Restore the audit log from a copy."
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f"{place} is not a whole audit record. Check that this is the right file. {restore}")
    if isinstance(record.get("version"), int) and record["version"] > VERSION:
        raise InputError(
            f"{place} is in version {record['version']} of the format, and this mclib reads up to {VERSION}. "
            "Install a newer one."
        )
    if record.get("hash") != seal(record):
        raise InputError(f"{place} has been changed since it was written. {restore}")
    if record.get("previous") != (previous["hash"] if previous else None):
        raise InputError(
            f"{place} does not follow the record before: one was removed, moved or replaced. {restore}"
        )
    return record
