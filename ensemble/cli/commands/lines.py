"""`commit` and `diff`."""

from __future__ import annotations

import os

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import AGENT, JSON, command, flag, internal, option, repeated, words
from ensemble.cli.values import read_body
from ensemble.core.changes.steps import name_paths
from ensemble.core.text import make_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from ensemble.core.changes.reports import CommitReport

_PATHS = words("paths", "[PATH]...", "Only these files and folders.")
_FILES_SHOWN_MAX = 30
_NOTES = {
    "probable": "Only probably the author's, as they changed while its command ran: {}",
    "shared": "Left out, as several calls could have written them: {}. To take them, name them.",
    "waiting": "The later lines in {} build on another agent's. Commit again once that has.",
    "changedByHooks": "A hook changed {} in the commit only. Run its formatter on the files too.",
}


@command(
    _PATHS,
    repeated("message", "-m --message", "TEXT", "The message. Each makes a paragraph."),
    option("file", "--file -F", "PATH", "Read the message from a file, or from stdin with -."),
    option("check", "--check", "COMMAND", "Commit only if this passes on a copy of the commit."),
    option("author", "--for", "AGENT", "Commit this agent's lines, and not your own."),
    flag("dry_run", "--dry-run", "Show the diff and run the check, but commit nothing."),
    internal("finish", "--finish", "Complete the commit of a command that was killed."),
    AGENT,
    JSON,
)
def commit_command(
    call: Call,
    paths: list[str],
    message: list[str],
    file: str | None,
    check: str | None,
    author: str | None,
    dry_run: bool,
    finish: str | None,
    agent: str | None,
) -> None:
    """Commit your own lines and no one else's, even from a file that you share."""
    if finish:
        from ensemble.committing.finishing import finish_alone

        finish_alone(finish, os.environ)
        return
    text = read_body(["\n\n".join(message)] if message else [], file)
    report = call.ledger.commit(
        text, *paths, agent=agent, author=author, check=check, dry_run=dry_run
    )
    if report["output"]:
        remark(report["output"])
    call.confirm(report, _format_commit(report))


@command(
    _PATHS,
    option("author", "--agent --from", "NAME", "Only this agent's lines, or with `human` yours."),
    JSON,
)
def diff_command(call: Call, paths: list[str], author: str | None) -> None:
    """Show the uncommitted lines, by author."""
    from ensemble.work.showing import format_diffs

    diffs = call.ledger.diff(*paths, author=author)
    call.report(diffs, format_diffs(diffs))
    if not diffs:
        remark("No such lines are uncommitted.")


def _format_commit(report: CommitReport) -> Iterator[str]:
    lists: Mapping[str, Any] = report
    files, made = report["files"], report["commit"]
    yield (
        f"committed {made[:7]} for {report['author']}"
        if made
        else f"would commit for {report['author']}"
    )
    yield from (make_line(f"  {one['status']:<9}{one['path']}") for one in files[:_FILES_SHOWN_MAX])
    if len(files) > _FILES_SHOWN_MAX:
        yield f"  and {len(files) - _FILES_SHOWN_MAX:,} more"
    yield from (
        text.format(name_paths(paths)) for key, text in _NOTES.items() if (paths := lists[key])
    )
    if report["diff"]:
        yield report["diff"].removesuffix("\n")
