"""The terminal programs through which the person may be using a session of Codex's server."""

from __future__ import annotations

import os

import psutil

from ensemble.sessions.session import Session
from ensemble.system.paths import read_program_name
from ensemble.system.processes import is_running, read_arguments, stamp_process

_WINDOWLESS = {"app-server", "exec", "e", "review", "queue", "mcp-server", "sandbox"}
_FOLDER_CHOICES = ("-C", "--cd", "resume", "fork")


def list_windows(session: Session) -> set[str] | None:
    """Give their stamps, or None for a session that ends with its own process."""
    if not is_running(session.process):
        return None
    if "--managed-daemon" not in read_arguments(int(session.process.partition("/")[0])):
        return None
    folder, found = os.path.realpath(session.folder), set()
    for process in psutil.process_iter(["name"]):
        if read_program_name(process.info["name"] or "") != "codex":
            continue
        try:
            words, cwd = process.cmdline()[1:], process.cwd()
        except psutil.Error:
            continue
        is_here = cwd == folder or any(word.startswith(_FOLDER_CHOICES) for word in words)
        if is_here and _WINDOWLESS.isdisjoint(words):
            found.add(stamp_process(process.pid))
    return found
