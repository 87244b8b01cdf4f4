"""Which files a shell command can touch, as far as its own words tell."""

from __future__ import annotations

import os
from itertools import islice

from ensemble.core.limits import PATHS_PER_COMMAND_MAX
from ensemble.system.users import read_home
from ensemble.work.reach import Reach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.guard.shell import Effects, Write
    from ensemble.sessions.signals import HookEvent


def read_command(event: HookEvent) -> Effects:
    from ensemble.guard.shell import read_effects

    def find_alias(folder: str, name: str) -> tuple[str, str]:
        from ensemble.guard import aliases

        return aliases.find_alias(folder, name)

    home = read_home(os.environ)
    return read_effects(
        event.command, event.cwd, home, is_powershell=event.is_powershell, find_alias=find_alias
    )


def read_reach(event: HookEvent) -> Reach:
    """Say what a shell command names as written, where it runs, and whether it only looks."""
    if not event.command:
        return Reach()
    from ensemble.guard.shell import only_looks

    if only_looks(event.command, is_powershell=event.is_powershell):
        return Reach(is_harmless=True)
    effects = read_command(event)
    paths = dict.fromkeys(path for path, _ in list_targets(effects.writes))
    wipes = bool(effects.stashes)
    for wipe in (one for one in effects.wipes if not one.settings):
        files = [one.replace("/", os.sep) for one in wipe.pathspecs if os.path.isfile(one)]
        paths.update(dict.fromkeys(files))
        wipes = wipes or not files or len(files) < len(wipe.pathspecs)
    return Reach(tuple(paths), tuple(map(os.path.normpath, effects.folders)), wipes=wipes)


def list_targets(writes: Iterable[Write]) -> list[tuple[str, bool]]:
    """Give each absolute path that is written, with whether all below it is meant."""
    return [
        (path.replace("/", os.sep), write.recursive and os.path.isdir(path))
        for write in writes
        for path in write.targets(os.path.isdir, expand_pattern)
        if write.recursive or not os.path.isdir(path)
    ]


def expand_pattern(pattern: str) -> Iterable[str]:
    from glob import iglob

    return islice(iglob(pattern), PATHS_PER_COMMAND_MAX)
