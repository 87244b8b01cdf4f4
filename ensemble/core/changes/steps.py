"""What a change event must look like to count, and how it reads.

A file's *version* is the start of git's id for its bytes, then `:link` for a symbolic link or its
permissions unless they are 644, as in `3b18e512dba79e4c:755`. It starts with `~` where the
content was not read, and is empty where there is no file.
"""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.names import is_message_id, is_name
from ensemble.core.text import make_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import TypeGuard

    from ensemble.core.changes.events import (
        BranchMove,
        ChangedFile,
        ChangeEvent,
        DismissEvent,
        FileStatus,
        WorkSummary,
    )
    from ensemble.core.event_types import JournalRecord

    Check = Callable[[object], bool]

CHANGE_PREFIX = "chg_"
CHANGE_ACTIONS = ("change", "change_dismiss")
# Kinds of hit.
GUESS_REMARK = "(a guess: its worker had another handoff open at the time)"
REMOVED, MOVED, CLAIMED, COMMITTED, UNDONE = "removed", "moved", "claimed", "committed", "undone"
_PATHS_NAMED_MAX = 5
_SUMMARY_PATHS_MAX = 12
_SUMMARY_COMMITS_MAX = 5
_PATH_CHARS_SHOWN = 120


class FileStep(Frozen):
    """One path going from one version to another."""

    path: str
    before: str
    after: str


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and is_name(value)


def _is_change_id(value: object) -> bool:
    return isinstance(value, str) and value.startswith(CHANGE_PREFIX) and is_name(value)


def _is_texts_by_path(value: object) -> bool:
    return isinstance(value, dict) and all(map(_is_text, value.values()))


def _list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _record_of(required: Mapping[str, Check], optional: Mapping[str, Check]) -> Check:
    return lambda value: (
        isinstance(value, dict)
        and all(check(value.get(key)) for key, check in required.items())
        and all(value.get(key) is None or check(value[key]) for key, check in optional.items())
    )


def _texts(*keys: str) -> dict[str, Check]:
    return dict.fromkeys(keys, _is_text)


_is_file = _record_of(
    _texts("path", "status"),
    {**_texts("from", "before", "after"), "mends": _list_of(_is_change_id)},
)
_is_hit = _record_of(
    {"agent": _is_name, "kind": _is_text, "paths": _list_of(_is_text)},
    dict.fromkeys(("lines", "back"), _is_texts_by_path),
)
_STAMP: dict[str, Check] = {
    "ts": lambda value: isinstance(value, str) and value.isascii() and value.isprintable(),
    "changeId": _is_change_id,
}
_is_change = _record_of(
    {**_STAMP, "agents": _list_of(_is_name), "checkout": _is_text, "files": _list_of(_is_file)},
    {
        **_texts("branch", "replica", "head", "member"),
        "about": lambda value: isinstance(value, str) and is_message_id(value),
        "hits": _list_of(_is_hit),
        "settled": _list_of(_is_text),
        "commits": _list_of(_record_of(_texts("id", "subject"), {})),
        "move": _record_of(_texts("from", "to", "fromBranch", "how"), {}),
        "undoes": _list_of(_is_change_id),
        "only": _list_of(_is_text),
    },
)
_is_dismissal = _record_of({**_STAMP, "by": _is_name}, {"only": _list_of(_is_text)})


def is_change(record: JournalRecord) -> TypeGuard[ChangeEvent]:
    return record.get("action") == "change" and _is_change(record)


def is_dismissal(record: JournalRecord) -> TypeGuard[DismissEvent]:
    return record.get("action") == "change_dismiss" and _is_dismissal(record)


def is_change_record(record: JournalRecord) -> TypeGuard[ChangeEvent | DismissEvent]:
    return is_change(record) or is_dismissal(record)


def is_routine_change(record: JournalRecord) -> bool:
    """Tell whether this is an ordinary edit, which touched nobody else and moved no branch."""
    marks = ("hits", "move", "commits", "undoes")
    return record.get("action") == "change" and not any(map(record.get, marks))


def find_author(change: ChangeEvent) -> str | None:
    """Name the agent that certainly made a change."""
    agents = change["agents"]
    return agents[0] if len(agents) == 1 and not change.get("unsure") else None


def list_steps(change: ChangeEvent) -> list[FileStep]:
    """List what happened to each path. A rename is a deletion and an addition."""
    steps = []
    for file in change["files"]:
        before, after = file.get("before") or "", file.get("after") or ""
        if source := file.get("from"):
            steps += [FileStep(source, before, ""), FileStep(file["path"], "", after)]
        else:
            steps.append(FileStep(file["path"], before, after))
    return steps


def join_steps(steps: Iterable[FileStep]) -> list[FileStep]:
    """Give the net effect on each path of steps that follow one another."""
    net: dict[str, FileStep] = {}
    for step in steps:
        net[step.path] = FileStep(step.path, net.get(step.path, step).before, step.after)
    return [step for step in net.values() if step.before != step.after]


def list_files(steps: Sequence[FileStep]) -> list[ChangedFile]:
    """Describe steps. A file that vanishes here and appears there unchanged was renamed."""
    vanished: dict[str, list[str]] = {}
    for step in steps:
        if not step.after:
            vanished.setdefault(step.before, []).append(step.path)
    files: dict[str, ChangedFile] = {}
    sources = []
    for step in steps:
        status = "added" if not step.before else "modified" if step.after else "deleted"
        file = files[step.path] = {"path": step.path, "status": status}
        if step.before:
            file["before"] = step.before
        elif vanished.get(step.after):
            sources.append(vanished[step.after].pop(0))
            file.update({"status": "renamed", "from": sources[-1], "before": step.after})
        if step.after:
            file["after"] = step.after
    for path in sources:
        del files[path]
    return [files[path] for path in sorted(files)]


def report_file(file: ChangedFile) -> FileStatus:
    status: FileStatus = {"path": file["path"], "status": file["status"]}
    if source := file.get("from"):
        status["from"] = source
    return status


def name_paths(paths: Sequence[str], most: int = _PATHS_NAMED_MAX) -> str:
    shown = ", ".join(shorten(make_line(path), _PATH_CHARS_SHOWN) for path in paths[:most])
    return shown + f" and {len(paths) - most:,} more" * (len(paths) > most)


def name_agents(change: ChangeEvent) -> str:
    names = " or ".join(change["agents"]) or "no agent"
    return f"perhaps {names}" if change.get("unsure") and change["agents"] else names


def describe_move(move: BranchMove, branch: str | None) -> str:
    if branch and branch != move["fromBranch"]:
        return shorten(make_line(f"from {move['fromBranch']} to {branch} ({move['how']})"), 200)
    ends = f"from {move['from'][:7] or 'nothing'} to {move['to'][:7] or 'nothing'}"
    return shorten(make_line(f"{ends} on {move['fromBranch']} ({move['how']})"), 200)


def summarise_change(record: ChangeEvent | DismissEvent) -> str:
    if record["action"] == "change_dismiss":
        return f"{record['by']} dismissed {record['changeId']}"
    deeds = []
    if undone := record.get("undoes"):
        deeds.append(f"undid {name_paths(undone, 2)}")
    if record["files"]:
        deeds.append(f"changed {name_paths([file['path'] for file in record['files']])}")
    if commits := record.get("commits"):
        deeds.append(f"committed {name_paths([one['id'][:7] for one in commits])}")
    elif settled := record.get("settled"):
        deeds.append(f"committed {name_paths(settled)}")
    if move := record.get("move"):
        deeds.append(f"moved the checkout {describe_move(move, record.get('branch'))}")
    victims = dict.fromkeys(hit["agent"] for hit in record.get("hits") or ())
    touched = f", touching the work of {', '.join(victims)}" * bool(victims)
    who = name_agents(record) if record["agents"] else "someone outside any tool call"
    return f"{who} {', '.join(deeds) or 'changed nothing'}{touched} ({record['changeId']})"


def describe_work(summary: WorkSummary) -> list[str]:
    """Give a handoff's files, branch and commits in a few short lines."""
    lines = []
    if files := summary["files"]:
        named = [
            file["path"] + f" ({file['status']})" * (file["status"] != "modified") for file in files
        ]
        lines.append(f"changed: {name_paths(named, _SUMMARY_PATHS_MAX)}")
    if branch := summary["branch"]:
        lines.append(f"branch: {name_paths([branch])}")
    if commits := [f"{one['id'][:7]} {one['subject']}" for one in summary["commits"]]:
        lines.append(f"commits: {name_paths(commits, _SUMMARY_COMMITS_MAX)}")
    return lines + [GUESS_REMARK] * summary["guessed"]
