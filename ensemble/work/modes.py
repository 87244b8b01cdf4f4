"""Remembering which folders and files are private. Git forgets that, and an undo must not."""

from __future__ import annotations

import os
import stat
import time

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.system.paths import IS_WINDOWS
from ensemble.work.trees import is_followed, is_nameable, locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.store.project import Project

_NAME = "modes"
_SURVEYED_NAME = "modes-surveyed"
# What a command names is looked at before it runs. The rest is looked at this often.
SURVEY_SECONDS = 600
_WALK_SECONDS_MAX = 0.03


def load_modes(project: Project) -> dict[str, int]:
    """Give permissions by absolute path. A folder's ends with a separator."""
    try:
        noted = parse_json(disk.read_bytes(locate_work(project, _NAME)).decode() or "{}")
        return {path: mode & 0o777 for path, mode in noted.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def note_modes(project: Project, named: Sequence[str]) -> None:
    """Look at what a command is about to write, the shallowest first, for a bounded time."""
    try:
        if not IS_WINDOWS:
            _note_modes(project, named)
    except OSError:
        # The ledger cannot be written, which the look before the call has already told.
        pass


def _note_modes(project: Project, named: Sequence[str]) -> None:
    queue = [
        os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        for path in map(os.path.normpath, filter(is_nameable, named))
    ]
    if _start_survey(project):
        queue += project.workspace.list_folders("")
    if not queue:
        return
    old = load_modes(project)
    modes, until = dict(old), time.monotonic() + _WALK_SECONDS_MAX
    for path in queue:
        try:
            mode = os.lstat(path).st_mode
            key = path + os.sep * stat.S_ISDIR(mode)
            if mode & stat.S_IROTH:
                modes.pop(key, None)
            else:
                modes[key] = mode & 0o777
            if time.monotonic() > until:
                break
            if stat.S_ISDIR(mode):
                queue += (os.path.join(path, one) for one in os.listdir(path) if is_followed(one))
        except OSError:
            continue
    if modes != old:
        disk.replace_file(locate_work(project, _NAME), format_json(modes).encode())


def _start_survey(project: Project) -> bool:
    stamp = locate_work(project, _SURVEYED_NAME)
    if os.path.exists(stamp) and 0 <= time.time() - os.stat(stamp).st_mtime < SURVEY_SECONDS:
        return False
    disk.make_folder(os.path.dirname(stamp))
    disk.replace_file(stamp, b"")
    return True
