"""An edit holds its files from one of its hooks to the other, so that two are never mixed up.

A hold is a small file that names the call. It is never journalled, and it lapses by itself: a call
that is refused or interrupted has no hook after it.
"""

from __future__ import annotations

import os
import time

from ensemble.store import disk
from ensemble.work.rules.authors import HOLD_SECONDS
from ensemble.work.trees import digest_text, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project
    from ensemble.work.rules.authors import OpenCall
    from ensemble.work.trees import Tree

# However many edits are ahead of it, a call goes on after this long.
WAIT_SECONDS_MAX = 2.0
_POLL_SECONDS = 0.004
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


def _list_places(project: Project, tree: Tree, call: OpenCall) -> list[str]:
    """In one order for all, so that two patches never wait for each other."""
    paths = map(str.lower, call.paths) if tree.ignores_case else call.paths
    return sorted({locate_work(project, "holds", digest_text(tree.key + path)) for path in paths})


def take_holds(project: Project, tree: Tree, call: OpenCall) -> float:
    """Wait for other edits of the call's files to end, and give the seconds that this took."""
    started = time.monotonic()
    try:
        disk.make_folder(locate_work(project, "holds"))
        for location in _list_places(project, tree, call):
            while not _create(location, call.key):
                if _is_void(location, call) or time.monotonic() > started + WAIT_SECONDS_MAX:
                    disk.replace_file(location, call.key.encode())
                    break
                time.sleep(_POLL_SECONDS)
    except OSError:
        # The look that follows meets the same disk, and says what is wrong with it.
        pass
    return time.monotonic() - started


def _create(location: str, key: str) -> bool:
    try:
        descriptor = os.open(location, _NEW_FILE, disk.FILE_MODE)
    except FileExistsError:
        return False
    try:
        os.write(descriptor, key.encode())
    finally:
        os.close(descriptor)
    return True


def _is_void(location: str, call: OpenCall) -> bool:
    """A runtime may fire the hooks of several calls before it runs any, so none awaits its own."""
    try:
        age = time.time() - os.stat(location).st_mtime
    except FileNotFoundError:
        return False
    caller = call.key.partition(".")[0].encode()
    return abs(age) > HOLD_SECONDS or disk.read_bytes(location).startswith(caller)


def release_holds(project: Project, tree: Tree, call: OpenCall) -> None:
    for location in _list_places(project, tree, call):
        try:
            if disk.read_bytes(location) == call.key.encode():
                disk.remove_file(location)
        except OSError:
            continue
