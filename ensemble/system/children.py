"""Starting a process that outlives this one."""

from __future__ import annotations

import subprocess
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def start_detached(arguments: list[str], *, cwd: str, environ: Mapping[str, str]) -> None:
    """Start a program that shares nothing with this process. Raises `OSError` if it cannot start.

    A runtime waits for a hook's pipes to close, and may end the hook's process group or job.
    """

    def start(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            arguments,
            cwd=cwd,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        # With no console at all, each program that it starts would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            child = start(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:
            # This process is in a job that lets none leave.
            child = start(flags)
    else:
        child = start(0)
    # Reaps it, should this process be the one that lives longer. The thread delays no exit.
    threading.Thread(target=child.wait, daemon=True).start()
