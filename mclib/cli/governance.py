"""Commands for whoever has to approve a policy, answer for it, or audit that decision."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import mclib as mc
from mclib.cli import options


def add_commands(commands: options.Commands) -> None:
    _add_gate_options(options.add_command(commands, gate, "Exit status 0 means approved."))
    _add_monitor_options(options.add_command(commands, monitor, "Exit status 1 means roll back."))
    checking = options.add_command(commands, verify, "Exit status 0 means verified.")
    printing = options.add_command(commands, card)
    for command in (checking, printing):
        command.add_argument("audit", metavar="AUDIT", help="the audit log")
        command.add_argument(
            "--record", metavar="ID", help="a decision's number or hash (default: the latest)"
        )
    checking.add_argument("log", metavar="LOG", help="the held-out episodes")
    checking.add_argument("--chosen-on", action="append", metavar="LOG", help="check these too (repeatable)")
    checking.add_argument("--date-format", metavar="FORMAT", help="for dates that read two ways")
    printing.add_argument("--out", required=True, type=Path, metavar="FILE", help="an HTML file")


def _add_gate_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("log", metavar="LOG", help="the held-out episodes")
    add("--candidate", required=True, metavar="POLICY")
    add("--baseline", required=True, metavar="POLICY")
    chosen = command.add_mutually_exclusive_group(required=True).add_argument
    chosen("--chosen-on", action="append", metavar="LOG", help="what shaped the candidate (repeatable)")
    chosen("--chosen-on-nothing", action="store_true", help="declare that no logged episode did")
    add("--candidates-tried", required=True, type=int, metavar="K", help="how many will be scored on LOG")
    add("--seed", type=int, default=0, help="for the worst case (default: 0)")
    add("--card", type=Path, metavar="FILE", help="also write the policy card")

    terms = command.add_argument_group("requirements, per episode")
    amounts: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN=X"}
    terms.add_argument("--improvement", type=float, default=0.0, metavar="X", help="least gain (default: 0)")
    terms.add_argument("--confidence", type=float, default=0.95, metavar="P", help="(default: 0.95)")
    terms.add_argument("--limit", **amounts, help="most that a cost may total (repeatable)")
    terms.add_argument("--worst-case", type=float, metavar="X", help="least mean of the worst returns")
    terms.add_argument("--worst-share", type=float, default=0.05, metavar="P", help="(default: 0.05)")
    harm = terms.add_mutually_exclusive_group().add_argument
    harm("--harm", **amounts, help="most that any group may lose (repeatable; default: reward=0)")
    harm("--ignore-groups", action="store_true", help="do not require that no group is harmed")
    _add_record_options(command)
    options.add_log_options(command)


def _add_monitor_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("log", metavar="RESULTS", help="a table of every finished episode since the launch")
    add("--promise", required=True, type=float, metavar="X", help="the worst acceptable mean")
    bound = command.add_mutually_exclusive_group(required=True).add_argument
    bound("--best", type=float, metavar="X", help="a total that no episode can beat")
    bound("--cap", type=float, metavar="X", help="count any better total as this one")
    add("--column", "--reward", default="reward", help="what to total in each episode (default: reward)")
    add("--episode", action="append", metavar="COLUMN", help="what tells episodes apart (repeatable)")
    about = "numbers or dates that put the episodes in order; those of one period are averaged"
    add("--period", default="episode", metavar="COLUMN", help=f"{about} (default: episode)")
    add("--date-format", metavar="FORMAT", help="for dates that read two ways")
    add("--false-alarm", type=float, default=0.05, metavar="P", help="(default: 0.05)")
    _add_record_options(command)


def _add_record_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("the record").add_argument
    add("--name", required=True, help="the policy's name")
    add("--owner", required=True, help="who answers for it")
    add("--source", help="where the data came from (default: the file's name)")
    add("--audit", default="audit.jsonl", metavar="FILE", help="(default: audit.jsonl)")
    add("--json", action="store_true", help="print the record")


def gate(arguments: Namespace) -> int:
    """Decide from held-out episodes whether a policy may be deployed."""
    options.require_output(arguments.card)
    requirements = mc.governance.Requirements(
        improvement=arguments.improvement,
        confidence=arguments.confidence,
        limits=options.by_column("--limit", arguments.limit),
        worst_case=arguments.worst_case,
        worst_share=arguments.worst_share,
        harm={} if arguments.ignore_groups else options.by_column("--harm", arguments.harm) or None,
    )
    held_out, names = options.read_named_log(arguments, requirements.columns), options.column_names(arguments)
    policies = {file: mc.read_policy(file, **names) for file in (arguments.candidate, arguments.baseline)}
    reading = names | {"continuing": arguments.continuing}
    chosen_on = _read_logs(arguments.chosen_on, reading)
    with options.naming_files(arguments.log, policies):
        decision = mc.governance.gate(
            held_out,
            policies[arguments.candidate],
            policies[arguments.baseline],
            requirements,
            chosen_on=chosen_on,
            candidates_tried=arguments.candidates_tried,
            gamma=arguments.gamma,
            rng=arguments.seed,
            **options.declarations(arguments),
        )
    more = {"baseline_name": Path(arguments.baseline).name, "reading": reading}
    record = _record(arguments, decision, f"{decision}\n\n{decision.notes}", **more)
    if arguments.card:
        arguments.card.write_text(mc.governance.policy_card(record), encoding="utf-8")
    return int(decision.verdict != "approve")


def monitor(arguments: Namespace) -> int:
    """Check a deployed policy's results against its promise."""
    capped = arguments.best is None
    best = arguments.cap if capped else arguments.best
    watch = mc.governance.Monitor(arguments.promise, best, arguments.false_alarm, cap=capped)
    names = {"episode": arguments.episode or "episode", "date_format": arguments.date_format}
    with options.suggesting_columns(arguments):
        watch.update(
            *mc.governance.read_results(arguments.log, arguments.column, arguments.period, watch, **names)
        )
    _record(arguments, watch, repr(watch))
    return int(watch.rollback)


def verify(arguments: Namespace) -> int:
    """Check a recorded decision against its data."""
    record = mc.governance.AuditLog(arguments.audit).decision(arguments.record)
    reading, costs = record.get("reading", {}), mc.governance.Requirements(**record["requirements"]).columns
    if arguments.date_format:
        reading = reading | {"date_format": arguments.date_format}
    held_out = mc.read_log(arguments.log, costs, labels=record["held_out"].get("labels", []), **reading)
    checks = mc.governance.verify(record, held_out, _read_logs(arguments.chosen_on, reading))
    print(f"{checks}\nRecord {record['number']} has the hash {record['hash']}.")
    return int(not checks)


def card(arguments: Namespace) -> None:
    """Write the one-page policy card of a recorded decision."""
    options.require_output(arguments.out)
    audit = mc.governance.AuditLog(arguments.audit)
    record = audit.decision(arguments.record)
    arguments.out.write_text(mc.governance.policy_card(record, audit.records()), encoding="utf-8")
    print(f"Wrote the card of record {record['number']} to {arguments.out}.")


def _record(arguments: Namespace, event: Any, said: str, **more: Any) -> dict[str, Any]:
    """Nothing is shown until it is on the record, so that a try cannot go uncounted."""
    audit, source = mc.governance.AuditLog(arguments.audit), arguments.source or Path(arguments.log).name
    record = audit.append(event, name=arguments.name, owner=arguments.owner, source=source, **more)
    saved = f"Saved as record {record['number']} of {arguments.audit}."
    print(json.dumps(record, indent=2) if arguments.json else f"{said}\n{saved}")
    return record


def _read_logs(paths: list[str] | None, reading: dict[str, Any]) -> "mc.Episodes | None":
    return mc.Episodes.concatenate(mc.read_log(path, **reading) for path in paths) if paths else None
