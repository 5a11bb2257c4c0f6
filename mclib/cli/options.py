"""What the analyst's commands share: naming an export's columns, declaring what it cannot show, and naming files."""

import argparse
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

import mclib as mc
from mclib.core.errors import InputError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

# Only for the suggestion in an error message. No column is ever used on the strength of its name.
LIKELY_WORDS = {
    "step": ("date", "day", "time", "week", "month", "period"),
    "episode": ("season", "session", "run", "customer", "user", "shop", "store", "site", "branch", "id"),
    "reward": ("profit", "margin", "revenue", "return", "click", "outcome"),
    "action": ("order", "decision", "choice", "offer", "treatment", "price", "item"),
    "state": ("stock", "inventory", "hand", "level", "segment", "status"),
}


def add_command(
    commands: Commands, run: Callable[..., int | None], more: str = ""
) -> argparse.ArgumentParser:
    """A command with this function's name and summary. Status 1 is a verdict, so an interrupt ends with 2."""
    summary = run.__doc__ or ""
    command = commands.add_parser(
        run.__name__, help=summary[:1].lower() + summary[1:-1], description=f"{summary} {more}"
    )
    command.set_defaults(run=run, status_if_interrupted=2)
    return command


def add_log_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--gamma", type=float, default=1.0, metavar="G", help="discount factor (default: 1)")
    column: dict[str, Any] = {"metavar": "COLUMN"}
    own = command.add_argument_group("your own columns").add_argument
    own("--episode", **column, action="append", help="what tells one run from another (repeatable)")
    own("--step", **column, help="numbers or dates that put a run in order")
    own("--state", **column, action="append", help="what was known when deciding (repeatable)")
    own("--action", **column, action="append", help="what was decided (repeatable)")
    own("--reward", **column, help="what to total")
    own("--propensity", **column, help="the probability of the logged action")
    own("--group", **column, help="groups that a new policy must not harm")
    own("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y, for dates that read two ways")
    about = "group a column's values, by a width (stock=5) or by lower edges (stock=0,5,20) (repeatable)"
    own("--bin", action="append", default=[], metavar="COLUMN=WIDTH", help=about)

    known = command.add_argument_group("what you know, and the log cannot show").add_argument
    known("--assume-markov", action="store_true", help="the state holds all that matters for what follows")
    known("--assume-no-confounding", action="store_true", help="it holds all that the decisions depended on")
    known("--continuing", action="store_true", help="the runs never end: use a step's long-run mean reward")
    known("--cluster", **column, help="episodes with one value here share their luck")
    known("--clock", **column, help="the part of the state that counts steps")
    known("--reward-bounds", nargs=2, type=float, metavar=("LOW", "HIGH"), help="what one step can earn")


def declarations(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `evaluate`, `gate` and `improve`."""
    return {name: getattr(arguments, name) for name in vars(mc.offline.Options())}


def column_names(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `read_log` and `read_policy`."""
    names = {role: getattr(arguments, role) for role in (*LIKELY_WORDS, "propensity", "group", "date_format")}
    names["bins"] = by_column("--bin", arguments.bin, several=True)
    return {role: name for role, name in names.items() if name}


def by_column(option: str, settings: list[str], several: bool = False) -> dict[str, Any]:
    """Read an option's settings, such as stock=5 or, if there may be `several` numbers, stock=0,5,20."""
    found: dict[str, Any] = {}
    for setting in settings:
        column, _, amount = setting.lower().rpartition("=")
        if column.strip() in found:
            raise InputError(f"{option} names one column twice. Give each column once.")
        try:
            found[column.strip()] = (
                list(map(float, amount.split(","))) if several and "," in amount else float(amount)
            )
        except ValueError:
            column = ""
        if not column.strip():
            raise InputError(f"{option} takes a column and a number, as in stock=2.5, not {setting!r}.")
    return found


def read_named_log(arguments: argparse.Namespace, numbers: Sequence[str] = ()) -> "mc.Episodes":
    labels, names = mc.offline.Options(**declarations(arguments)).label_columns, column_names(arguments)
    with suggesting_columns(arguments):
        return mc.read_log(arguments.log, numbers, labels=labels, continuing=arguments.continuing, **names)


@contextmanager
def suggesting_columns(arguments: argparse.Namespace) -> Iterator[None]:
    """If a column is missing, show the command that would probably work."""
    from mclib.tables import MissingColumnsError

    try:
        yield
    except MissingColumnsError as error:
        command = shlex.join(_mended(["mclib", *arguments.typed], error.missing, error.header))
        raise InputError(f"{error}\nSay which column holds what, as in:\n  {command}") from None


def _mended(command: list[str], missing: list[str], header: list[str]) -> list[str]:
    """The command, with a guess at each column that it left unnamed or misspelt."""
    from mclib.tables import column_name

    used = {*map(column_name, command), *LIKELY_WORDS, "propensity"}
    titles = {column_name(title): title for title in header if column_name(title) not in used}
    for role in (role for role in LIKELY_WORDS if role in missing):
        likely = (title for word in (role, *LIKELY_WORDS[role]) for title in titles if word in title)
        command += [f"--{role}", titles.pop(next(likely, ""), "COLUMN")]
    for name in (name for name in missing if name not in LIKELY_WORDS):
        close = get_close_matches(name, titles) or [title for title in titles if name in title]
        guess = titles.pop(close[0]) if close else "COLUMN"
        command = [guess if column_name(word) == name else word for word in command]
    return command


@contextmanager
def naming_files(log: str, policies: "Mapping[str, mc.Policy]") -> Iterator[None]:
    """Say which files an error is about, since the library has only their contents."""
    try:
        yield
    except InputError as error:
        culprit = error.policy if isinstance(error, mc.offline.UnmentionedStateError) else None
        names = [name for name, policy in policies.items() if policy is culprit] or list(policies)
        files = f"{' and '.join(names)}, held against {log}" if names else log
        raise InputError(f"{files}: {error}") from None


def require_output(path: Path | None, *suffixes: str) -> None:
    """Check a name before the work starts. Its ending keeps a slip from writing over the data or the audit log."""
    suffixes = suffixes or (".html", ".htm")
    if path and (path.suffix.lower() not in suffixes or path.is_dir() or not path.parent.is_dir()):
        raise InputError(f"{path}: give a name that ends in {suffixes[0]}, in a folder that exists.")
