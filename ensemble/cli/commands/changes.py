"""`changes` and `undo`."""

from __future__ import annotations

from collections.abc import Iterator

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import AGENT, JSON, argument, command, flag, option, words
from ensemble.cli.values import require
from ensemble.core.changes.events import ChangeReport, FileStatus, UndoReport
from ensemble.core.changes.steps import describe_move, name_paths
from ensemble.core.claims.claim import name_checkout
from ensemble.core.text import make_line


@command(
    argument("target", "[MSG | PATH]", "A handoff's id, a change's id, a file or a folder."),
    option("agent", "--agent --from", "NAME", "Only what this agent changed, or may have."),
    option("since", "--since", "WHEN", "Only since a duration ago (2h) or a date (2026-01-31)."),
    flag("diff", "--diff", "Print the changed lines too."),
    JSON,
)
def changes_command(
    call: Call, target: str | None, agent: str | None, since: str | None, diff: bool
) -> None:
    """List what tool calls changed: for one handoff, in one file, or everywhere."""
    changes = call.ledger.changes(target, agent=agent, since=since, diff=diff)
    call.report(changes, (line for change in changes for line in _format_change(change)))
    if not changes:
        remark("No such change is recorded.")


@command(
    argument("change_id", "ID", "A change's id or a handoff's, or a unique start of it."),
    words("paths", "[PATH]...", "Only these files or folders. The rest can be undone later."),
    flag("dry_run", "--dry-run", "Say what would change, and change nothing."),
    flag("dismiss", "--dismiss", "Leave the files as they are, and end the need that it raised."),
    AGENT,
    JSON,
)
def undo_command(
    call: Call,
    change_id: str | None,
    paths: list[str],
    dry_run: bool,
    dismiss: bool,
    agent: str | None,
) -> None:
    """Take back a change, or all of a handoff's, and keep what was done since."""
    typed = require(change_id, "The id of a change or a handoff", "ensemble undo ID")
    report = call.ledger.undo(typed, *paths, agent=agent, dry_run=dry_run, dismiss=dismiss)
    call.confirm(report, _format_undo(report))


def _format_file(file: FileStatus) -> str:
    source = f"{file['from']} → " if "from" in file else ""
    return make_line(f"  {file['status']:<9}{source}{file['path']}")


def _format_change(change: ChangeReport) -> Iterator[str]:
    who = " or ".join(change["agents"]) or "no agent"
    marks = (
        f"perhaps {who}" if change.get("unsure") else who,
        change["about"] and f"{'probably ' * ('guessed' in change)}for {change['about']}",
        change["branch"] and f"on {change['branch']}",
        change["checkout"] != "." and f"in {name_checkout(change['checkout'])}",
        change.get("partial") and "(not every file was looked at)",
    )
    yield make_line(
        f"{change['changeId']} {change['ts']} {' '.join(map(str, filter(None, marks)))}"
    )
    if undone := change.get("undoes"):
        yield f"  {'undid':<9}{name_paths(undone)}"
    yield from map(_format_file, change["files"])
    for commit in change.get("commits", ()):
        yield make_line(f"  {'commit':<9}{commit['id'][:7]} {commit['subject']}")
    if move := change.get("move"):
        yield f"  {'moved':<9}{describe_move(move, change['branch'])}"
    for hit in change.get("hits", ()):
        yield make_line(f"  {'hit':<9}{hit['agent']} ({hit['kind']}): {name_paths(hit['paths'])}")
    if diff := change.get("diff"):
        yield diff


def _format_undo(report: UndoReport) -> Iterator[str]:
    undone = name_paths(report["undoes"])
    if report["dismissed"]:
        verb = "would dismiss" if report["dryRun"] else "dismissed"
        yield f"{verb} {undone}" if undone else "No need is open for that."
    elif not report["files"]:
        yield f"The files are already as they were before {undone}."
    else:
        yield f"{'would undo' if report['dryRun'] else 'undid'} {undone}"
        yield from map(_format_file, report["files"])
    if report["changeId"]:
        yield f"To bring it back: ensemble undo {report['changeId']}"
