"""Commands for whoever has a log, and wants to know what a policy is worth or to find a better one."""

import json
import shutil
import sys
from argparse import Namespace
from pathlib import Path

import mclib as mc
from mclib.cli import options
from mclib.core.errors import InputError
from mclib.core.files import replacing

LOG = "a table with the columns episode, step, state, action, reward and propensity, or your own"


def add_commands(commands: options.Commands) -> None:
    command = options.add_command(commands, evaluate, "Tables may be CSV, Excel or Parquet files.")
    command.add_argument("log", metavar="LOG", help=LOG)
    command.add_argument(
        "--policy", required=True, metavar="FILE", help="columns: state, action, probability"
    )
    command.add_argument("--baseline", metavar="FILE", help="estimate the gain over this other policy")
    command.add_argument(
        "--level", type=float, default=0.95, help="the interval's confidence (default: 0.95)"
    )
    command.add_argument("--json", action="store_true", help="print the result as JSON")
    command.add_argument("--report", type=Path, metavar="FILE", help="also write the result as an HTML page")
    options.add_log_options(command)

    command = options.add_command(commands, improve, "It is written only if it passes a test on unseen data.")
    command.add_argument("log", metavar="LOG", help=LOG)
    command.add_argument("--out", required=True, type=Path, metavar="POLICY", help="the CSV file to write")
    command.add_argument("--json", action="store_true", help="print the result as JSON")
    command.add_argument("--report", type=Path, metavar="FILE", help="the page (default: POLICY, as .html)")
    options.add_log_options(command)

    command = options.add_command(commands, sample)
    command.add_argument(
        "folder", nargs="?", type=Path, default=Path(), metavar="FOLDER", help="default: here"
    )


def evaluate(arguments: Namespace) -> None:
    """Estimate a policy's value from logged decisions, or say why they cannot tell."""
    options.require_output(arguments.report)
    log, names = options.read_named_log(arguments), options.column_names(arguments)
    files = {role: file for role in ("policy", "baseline") if (file := getattr(arguments, role))}
    policies = {file: mc.read_policy(file, **names) for file in files.values()}
    with options.naming_files(arguments.log, policies):
        result = mc.evaluate(
            log,
            policies[arguments.policy],
            arguments.gamma,
            level=arguments.level,
            baseline=policies.get(arguments.baseline),
            **options.declarations(arguments),
        )
    if arguments.report:
        titles = {role: Path(file).name for role, file in {"log": arguments.log, **files}.items()}
        page = mc.offline.report(result, **titles, measure=arguments.reward or "reward")
        arguments.report.write_text(page, encoding="utf-8")
        print(f"Wrote {arguments.report}", file=sys.stderr)
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if arguments.json else result)


def improve(arguments: Namespace) -> None:
    """Learn a better policy from logged decisions, if they can show one."""
    out, names = arguments.out, options.column_names(arguments)
    options.require_output(out, ".csv")
    options.require_output(page := arguments.report or out.with_suffix(".html"))
    log = options.read_named_log(arguments)
    if out.exists() and out.samefile(arguments.log):
        raise InputError(f"{out} is the log itself. Give another name.")
    with options.naming_files(arguments.log, {}):
        result = mc.improve(log, arguments.gamma, **options.declarations(arguments))

    state = ", ".join(names.get("state", ["State"]))
    page.write_text(mc.governance.improvement_page(result, Path(arguments.log).name, state), encoding="utf-8")
    if result.policy:
        mc.offline.write_policy(result.policy, out, **names)
        written = f"Wrote {out} and {page}"
    else:
        written = f"Wrote {page}, and no policy." + (f" {out} is from before." if out.exists() else "")
    said = f"{result}\n\n{result.decision.notes}"
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if arguments.json else said)
    print(written, file=sys.stderr)


def sample(arguments: Namespace) -> None:
    """Write sample logs and policies to try."""
    from mclib.offline.files.samples import SAMPLES

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in SAMPLES:
        if (path := arguments.folder / name).exists():
            print(f"Kept {path}, which was already there")
        else:
            with replacing(path) as draft:
                shutil.copyfile(mc.offline.sample(name), draft)
            print(f"Wrote {path}")
