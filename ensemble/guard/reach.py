"""Which files a tool call can touch, as far as its own words tell."""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen
from ensemble.core.limits import PATHS_PER_COMMAND_MAX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.guard.shell import Write
    from ensemble.sessions.signals import HookEvent


class Reach(Frozen):
    # False only for a call that surely changes no file and moves no branch.
    may_write: bool
    # The absolute paths that it says it writes. A command may write others too.
    paths: tuple[str, ...] = ()
    # The files that a command shows.
    read_paths: tuple[str, ...] = ()


def read_reach(event: HookEvent) -> Reach:
    paths = [os.path.normpath(os.path.join(event.cwd, path)) for path in event.paths]
    if not event.command:
        return Reach(bool(paths), tuple(paths))
    from ensemble.guard.shell import only_looks, read_effects

    effects = read_effects(event.command, event.cwd, os.environ.get("HOME"))
    paths += [path for path, _ in list_targets(effects.writes)]
    shown = (path for path, _ in list_targets(effects.reads) if os.path.isfile(path))
    may_write = bool(paths) or not only_looks(event.command)
    return Reach(may_write, tuple(dict.fromkeys(paths)), tuple(dict.fromkeys(shown)))


def list_targets(writes: Iterable[Write]) -> list[tuple[str, bool]]:
    """Give each absolute path that is written, with whether all below it is meant."""
    return [
        (path, write.recursive and os.path.isdir(path))
        for write in writes
        for path in write.targets(os.path.isdir, expand_pattern)
        if write.recursive or not os.path.isdir(path)
    ]


def expand_pattern(pattern: str) -> Iterable[str]:
    from glob import iglob
    from itertools import islice

    return islice(iglob(pattern), PATHS_PER_COMMAND_MAX)
