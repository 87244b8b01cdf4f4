"""What a POSIX or PowerShell command line would change, read from its text alone.

This is a guard against accidents, not a sandbox: it cannot see into scripts, interpreters, `xargs`,
`find` or words that only running would resolve. Every branch and function body counts as run.

A hook imports it on each tool call, so it uses nothing heavier than `posixpath`. It takes time
linear in the text and raises on none.
"""

from ensemble.guard.shell.effects import (
    UNRESOLVED,
    Effects,
    HistoryEdit,
    Invocation,
    Removal,
    Staging,
    StashUse,
    Wipe,
    Write,
)
from ensemble.guard.shell.looking import only_looks
from ensemble.guard.shell.reader import read_effects

__all__ = [
    "UNRESOLVED",
    "Effects",
    "HistoryEdit",
    "Invocation",
    "Removal",
    "Staging",
    "StashUse",
    "Wipe",
    "Write",
    "only_looks",
    "read_effects",
]
