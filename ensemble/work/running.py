"""Whether a call's command really runs, which a runtime's events do not always say."""

from __future__ import annotations

import os

from ensemble.sessions.files import find_session
from ensemble.sessions.session import WAITING
from ensemble.system import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project
    from ensemble.work.rules.authors import OpenCall

_PROCESSES_MAX = 20
# What adopts a process whose parent has ended, where that is not the first process.
_ADOPTERS = ("systemd", "init", "tini", "launchd")
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()<>'\"`\\", " "))


def list_words(text: str) -> set[str]:
    """Give the names in a command line, without their folders."""
    words = (word for word in text.translate(_SEPARATORS).split() if word[0] != "-")
    return {word.rpartition("/")[2].removesuffix(".exe") for word in words} - {"", "."}


def may_detach(command: str) -> bool:
    """Tell whether a command line could leave a process behind."""
    for pair in ("&&", ">&", "&>", "|&", "<&"):
        command = command.replace(pair, " ")
    return "&" in command or any(word in command for word in ("setsid", "Start-Process"))


def find_processes(call: OpenCall, runtime: str) -> list[str]:
    """Stamp the processes that run the call's command. `runtime` is the session's own stamp.

    They began after the call did, have one of its words, and are the runtime's or nobody's.
    """
    if not (call.text and call.ticks and processes.is_running(runtime)):
        return []
    own, words = int(runtime.partition("/")[0]), list_words(call.text)
    parents, found = processes.map_parents(), {}
    for pid, (parent, ticks) in parents.items():
        line = " ".join(processes.read_arguments(pid)) if ticks >= call.ticks else ""
        theirs = list_words(line)
        if pid == os.getpid() or words.isdisjoint(theirs) or {"ensemble", "hook"} <= theirs:
            continue
        family = [pid]
        while parent in parents and parents[parent][1] >= call.ticks and parent not in family:
            family.append(parent)
            parent = parents[parent][0]
        if _descends(pid, own, parents) or _adopts(parent):
            found.update(dict.fromkeys(one for one in family if one != own))
    return [processes.stamp_process(pid) for pid in sorted(found)[:_PROCESSES_MAX]]


def _descends(pid: int, ancestor: int, parents: dict[int, tuple[int, int]]) -> bool:
    seen = set()
    while pid in parents and pid not in seen:
        seen.add(pid)
        pid = parents[pid][0]
        if pid == ancestor:
            return True
    return False


def _adopts(pid: int) -> bool:
    return pid == 1 or not list_words("".join(processes.read_arguments(pid)[:1])).isdisjoint(
        _ADOPTERS
    )


def is_alive(call: OpenCall) -> bool:
    return any(map(processes.is_running, call.processes))


def is_waiting(project: Project, call: OpenCall) -> bool:
    """Tell whether a command stands at a permission prompt. No event says that it was allowed."""
    if call.is_job or not call.text:
        return False
    session = find_session(project.folder, call.session_id, project.store.clock())
    if not (session and session.state == WAITING and processes.is_running(session.process)):
        return False
    askers = {one.asker for one in session.list_questions()}
    is_asked = call.member in askers or (session.member and "" in askers)
    return bool(is_asked) and not find_processes(call, session.process)
