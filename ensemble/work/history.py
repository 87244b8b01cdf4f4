"""What a handoff changed, and who changed a file."""

import os
from collections.abc import Iterator

from ensemble.core.changes.events import ChangedFile, ChangeEvent, ChangeReport
from ensemble.core.changes.steps import CHANGE_PREFIX, report_file
from ensemble.core.formats.times import parse_since
from ensemble.core.names import ID_PREFIX, check_name
from ensemble.core.text import make_line
from ensemble.store.changes import queries as changes
from ensemble.store.project import Project
from ensemble.store.snapshot import Snapshot
from ensemble.work.archive import explain_absence, read_shown_versions
from ensemble.work.contents import name_git_mode
from ensemble.work.lookup import choose_files, place_path, require_changes
from ensemble.work.rules.diffs import format_hunks
from ensemble.work.rules.lines import is_binary

_BARE_ID_CHARS_MIN = 4


def list_changes(
    project: Project,
    target: str | None = None,
    *,
    agent: str | None = None,
    since: str | None = None,
    diff: bool = False,
) -> list[ChangeReport]:
    """List changes, oldest first. `target` is a handoff, a change, a file or a folder."""
    start = parse_since(since, project.store.clock()) if since else None
    name = check_name(agent).lower() if agent else None

    def select(snapshot: Snapshot) -> tuple[list[ChangeEvent], str]:
        if target and _is_id(project, snapshot, target):
            chosen = [
                change
                for change in require_changes(snapshot, target)
                if change["ts"] >= (start or "")
                and name in (None, *map(str.lower, change["agents"]))
            ]
            return chosen, ""
        path = place_path(project, snapshot, target) if target else ""
        return changes.list_changes(snapshot, path=path, agent=name, since=start), path

    found, path = project.store.read(select)
    return [_report(project, change, path, diff) for change in found]


def _is_id(project: Project, snapshot: Snapshot, word: str) -> bool:
    if os.path.lexists(os.path.join(project.workspace.find_cwd(), word)):
        return False
    if not (word.isascii() and word.replace("_", "").replace("-", "").isalnum()):
        return False
    if word.lower().startswith((ID_PREFIX, CHANGE_PREFIX)):
        return not changes.list_changes(snapshot, path=word, limit=1)
    known = snapshot.match_ids(ID_PREFIX + word) or changes.match_changes(
        snapshot, CHANGE_PREFIX + word
    )
    return len(word) >= _BARE_ID_CHARS_MIN and bool(known)


def _report(project: Project, change: ChangeEvent, path: str, has_diff: bool) -> ChangeReport:
    report: ChangeReport = {
        "changeId": change["changeId"],
        "ts": change["ts"],
        "agents": change["agents"],
        "about": change.get("about"),
        "files": [report_file(file) for file in change["files"]],
        "checkout": change["checkout"],
        "branch": change.get("branch"),
    }
    if change.get("unsure"):
        report["unsure"] = True
    if change.get("guessed"):
        report["guessed"] = True
    if change.get("partial"):
        report["partial"] = True
    if hits := change.get("hits"):
        report["hits"] = hits
    if commits := change.get("commits"):
        report["commits"] = commits
    if move := change.get("move"):
        report["move"] = move
    if undone := change.get("undoes"):
        report["undoes"] = undone
    if has_diff:
        report["diff"] = format_diff(project, change, path)
    return report


def format_diff(project: Project, change: ChangeEvent, path: str | None = None) -> str:
    """Write a change, or its part in one file or folder, as a unified diff."""
    files = choose_files(change, [path or ""])
    held = read_shown_versions(project, change, files)
    return "".join(line for file in files for line in _format_file(file, held))


def _format_file(file: ChangedFile, held: dict[str, bytes]) -> Iterator[str]:
    before, after = file.get("before") or "", file.get("after") or ""
    old, new = make_line(file.get("from") or file["path"]), make_line(file["path"])
    yield f"diff --git a/{old} b/{new}\n"
    if file.get("from"):
        yield f"rename from {old}\nrename to {new}\n"
    elif not before or not after:
        yield f"{'deleted' if before else 'new'} file mode {name_git_mode(before or after)}\n"
    elif name_git_mode(before) != name_git_mode(after):
        yield f"old mode {name_git_mode(before)}\nnew mode {name_git_mode(after)}\n"
    if missing := [one for one in (before, after) if one not in held]:
        yield f"Cannot show {new}: {explain_absence(missing[0])}\n"
    elif held[before] != held[after]:
        sides = f"a/{old}" if before else "/dev/null", f"b/{new}" if after else "/dev/null"
        if is_binary(held[before]) or is_binary(held[after]):
            yield f"Binary files {sides[0]} and {sides[1]} differ\n"
        else:
            yield f"--- {sides[0]}\n+++ {sides[1]}\n"
            yield from format_hunks(held[before], held[after])
