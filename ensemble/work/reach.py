"""What can be told about a shell command before it runs."""

from __future__ import annotations

from ensemble.core.frozen import Frozen


class Reach(Frozen):
    """The absolute paths that a command names as written, and the folders that it runs in."""

    paths: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    # It surely writes no file and moves no branch.
    is_harmless: bool = False
    # It has git discard or stash changes in files that it does not name.
    wipes: bool = False
