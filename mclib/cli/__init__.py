"""The `mclib` command: arguments in, one call, result out.

Each module of this package adds one user's commands, and imports the library only once a command runs.
"""

import argparse
import errno
import io
import sys
from collections.abc import Sequence

from mccourse.cli import instructor, learner
from mclib import __version__
from mclib.cli import analyst, governance
from mclib.core.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="mclib", description="The companion to The Monte Carlo Book.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (learner, instructor, analyst, governance):
        module.add_commands(commands)
    parser.set_defaults(typed=list(sys.argv[1:] if argv is None else argv), status_if_interrupted=130)
    parser.set_defaults(run=lambda _: parser.print_help())
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack the letters of a name or a label
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # whoever was reading, such as `head`, has seen enough
        return 141
    except (InputError, OSError, MemoryError) as error:
        print(f"mclib: {_explained(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mclib: interrupted before it had finished.", file=sys.stderr)
        return arguments.status_if_interrupted


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory. Close other programs, or use a smaller file."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
        return f"{error.filename or 'the output'}: {error.strerror}. Make room on the disk, and run again."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the name and the permissions, and close it if it is open."
    return str(error)
