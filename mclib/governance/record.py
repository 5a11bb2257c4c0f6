"""What is written down about a decision, and checking it again later. A record is plain JSON data."""

import hashlib
import json
import math
import platform
from dataclasses import asdict
from typing import Any

import numpy as np

from mclib import __version__
from mclib.core.episodes import Episodes
from mclib.core.errors import InputError
from mclib.core.policy import Policy
from mclib.governance import reuse
from mclib.governance.decision import Decision, gate
from mclib.governance.monitor import Monitor
from mclib.governance.requirements import Requirements
from mclib.offline import Check, Options
from mclib.offline.prepared import fingerprints
from mclib.tables import tidy_label

Record = dict[str, Any]


def describe_decision(decision: Decision) -> Record:
    terms, held_out, chosen_on = decision.requirements, decision.held_out, decision.chosen_on
    labels = Options(**decision.options).label_columns
    return {
        "kind": "decision",
        "verdict": decision.verdict,
        "findings": [asdict(finding) for finding in decision.findings],
        "method": decision.method,
        "caveats": decision.caveats,
        "requirements": {**vars(terms), "limits": dict(terms.limits), "harm": dict(terms.harm or {})},
        "candidates_tried": decision.candidates_tried,
        "gamma": decision.gamma,
        "seed": decision.seed,
        "options": decision.options,
        "sensitivity": decision.sensitivity,
        "held_out": {
            **_describe_log(held_out, ["date", *terms.columns], labels),
            "landmarks": reuse.landmarks(held_out),
            "steps_sha256": fingerprints.digest(held_out),
        },
        "chosen_on": None if chosen_on is None else _describe_log(chosen_on, [], []),
        "versions": {"mclib": __version__, "python": platform.python_version(), "numpy": np.__version__},
        "candidate": _rows(decision.candidate),
        "baseline": _rows(decision.baseline),
    }


def describe_monitor(monitor: Monitor) -> Record:
    facts = ("promise", "best", "cap", "false_alarm", "seen", "alarm_at")
    return {
        "kind": "monitoring",
        "verdict": "rollback" if monitor.rollback else "no_alarm",
        "summary": repr(monitor),
        **{key: getattr(monitor, key) for key in facts},
        "versions": {"mclib": __version__},
    }


def seal(record: Record) -> str:
    """The SHA-256 of everything in a record but its hash, as JSON with sorted keys and no spaces."""
    sealed = {key: value for key, value in record.items() if key != "hash"}
    return hashlib.sha256(json.dumps(sealed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def require_decision(record: Record) -> None:
    if record["kind"] != "decision":
        raise InputError(
            f"Record {record['number']} is of {record['kind']}. Choose the record of a decision."
        )


class Verification(list[Check]):
    """The checks on a record. It is true only if all of them passed.

    `today` says what the gate now makes of the same episodes. Methods improve, so that is not one of the checks.
    """

    today = ""

    def __bool__(self) -> bool:
        return all(check.passed for check in self)

    def __repr__(self) -> str:
        lines = [f"{'pass' if check.passed else 'FAIL'}  {check.name}: {check.detail}" for check in self]
        return "\n".join(["VERIFIED" if self else "NOT VERIFIED", *lines, self.today]).strip()


def verify(record: Record, held_out: Episodes, chosen_on: Episodes | None = None) -> Verification:
    """Check that the record is as it was written, and that these are the episodes that it is about.

    The episodes that the candidate was chosen on are checked too, if they are given.
    """
    require_decision(record)
    checks = Verification([_same_log("Held-out episodes", record["held_out"], held_out)])
    if chosen_on is not None:
        checks.append(_same_log("Episodes chosen on", record["chosen_on"], chosen_on))
    intact = record.get("hash") == seal(record)
    checks.append(Check("Record", intact, "It matches its hash." if intact else "It has been changed."))
    if checks:
        try:
            checks.today = _compared(record, _decided_again(record, held_out, chosen_on))
        except InputError as error:
            checks.today = f"Today's method gives no verdict on these episodes: {error}"
    return checks


def _decided_again(record: Record, held_out: Episodes, chosen_on: Episodes | None) -> Decision:
    return gate(
        held_out,
        _policy(record["candidate"]),
        _policy(record["baseline"]),
        Requirements(**record["requirements"]),
        chosen_on=chosen_on,
        candidates_tried=record["candidates_tried"],
        gamma=record["gamma"],
        rng=record["seed"],
        **record.get("options", {}),
    )


def _compared(record: Record, again: Decision) -> str:
    then = {finding["name"]: finding for finding in record["findings"]}
    now = {finding.name: asdict(finding) for finding in again.findings}
    changed = [
        name for name in then | now if not (name in then and name in now and _agree(then[name], now[name]))
    ]
    answer = f"Today's method answers {again.verdict.replace('_', ' ')}"
    if not changed and again.verdict == record["verdict"]:
        return f"{answer}, with the recorded figures."
    return (
        f"{answer}, and differs on: {', '.join(changed) or 'the verdict'}. The record says "
        f"{record['verdict'].replace('_', ' ')}, and was made by mclib {record['versions']['mclib']}."
    )


def _describe_log(log: Episodes, numbers: list[str], labels: list[str]) -> Record:
    columns = [
        name for name in dict.fromkeys(["propensity", "group", *numbers, *labels]) if name in log.columns
    ]
    return {
        "episodes": len(log),
        "steps": len(log.state),
        "truncated": int(np.count_nonzero(~log.ended)),
        "columns": columns,
        "labels": labels,
        "sha256": fingerprints.digest(log, columns, labels),
    }


def _same_log(name: str, recorded: Record | None, log: Episodes) -> Check:
    if recorded is None:
        return Check(name, False, "The record declares that there were none.")
    if missing := [column for column in recorded["columns"] if column not in log.columns]:
        return Check(name, False, f"They lack the column {missing[0]!r}, which the recorded ones had.")
    if recorded.get("truncated") not in (None, np.count_nonzero(~log.ended)):
        return Check(
            name, False, f"The record has {recorded['truncated']:,} truncated episodes, and these do not."
        )
    if fingerprints.digest(log, recorded["columns"], recorded.get("labels", [])) == recorded["sha256"]:
        return Check(name, True, f"All {len(log):,} match the recorded hash.")
    return Check(name, False, f"These {len(log):,} are not the {recorded['episodes']:,} that were recorded.")


def _agree(then: Record, now: Record) -> bool:
    figures = ([finding["estimate"] or 0.0, *(finding["interval"] or (0.0, 0.0))] for finding in (then, now))
    return then["status"] == now["status"] and all(
        math.isclose(old, new, rel_tol=1e-6, abs_tol=1e-9) for old, new in zip(*figures, strict=True)
    )


def _rows(policy: Policy) -> list[list[Any]]:
    return [[tidy_label(s), tidy_label(a), chance] for s in policy.states for a, chance in policy[s].items()]


def _policy(rows: list[list[Any]]) -> Policy:
    table: dict[Any, dict[Any, float]] = {}
    for state, action, probability in rows:
        table.setdefault(state, {})[action] = probability
    return Policy.from_table(table)
