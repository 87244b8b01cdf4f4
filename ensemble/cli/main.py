"""The entry point: from a command line to an exit code."""

from __future__ import annotations

import gc
import os
import sys

from ensemble.cli.binder import bind, separate
from ensemble.cli.call import execute
from ensemble.cli.commands import MODULES, load_command, split_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


# A hot command ends before the first collection, which would take a twentieth of its time.
_OBJECTS_BEFORE_COLLECTING = 50_000


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream is not None:
                stream.flush()
        except OSError:
            pass
    # Everything is written and closed; tearing the interpreter down would add a tenth to the run.
    os._exit(code)


def run(tokens: list[str]) -> int:
    """Run one command line and give its exit code."""
    name, rest = split_command(tokens)
    if name in MODULES:
        command = load_command(name)
        flags, loose = separate(command, rest)
        if name == "hook" and "--help" not in flags:
            # A usage error exits 2, which a runtime takes for a veto. So an unknown flag
            # is left out.
            flags = [one for one in flags if "=" in one and one.split("=")[0] in command.by_flag]
            loose = loose[:1]
        values = bind(command, flags, loose)
        if values is not None:
            return execute(command, values)
        tokens = [*name.split(), *flags, *(["--", *loose] if loose else [])]
    from ensemble.cli.app import run_typer

    return run_typer(tokens)
