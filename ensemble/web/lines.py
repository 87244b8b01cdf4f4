"""The page's reports and actions on uncommitted lines. Each works in one checkout."""

from __future__ import annotations

import zlib
from collections.abc import Mapping

from ensemble.core.changes.events import UndoReport
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, check_name
from ensemble.core.text import check_body
from ensemble.dashboard import lines
from ensemble.dashboard.rules.net import FileDiff
from ensemble.ledger import Ledger
from ensemble.web.wire import Fields, read_text, refuse_stale
from ensemble.work.undo import undo_selection


def _open(ledger: Ledger, folder: str) -> Ledger:
    project = ledger.project
    return Ledger(ledger.root, cwd=folder, environ=project.environ, on_remark=project.remark)


def _enter(ledger: Ledger, fields: Fields) -> Ledger:
    folder = lines.list_checkouts(ledger.project).get(read_text(fields, "checkout"))
    if folder is None:
        raise EnsembleError("bad_checkout", "That checkout is no longer there.")
    return _open(ledger, folder)


def authors(ledger: Ledger, query: Mapping[str, str]) -> list[lines.Authorship]:
    return [
        group
        for checkout, folder in lines.list_checkouts(ledger.project).items()
        for group in lines.list_authors(_open(ledger, folder).project, checkout, query.get("agent"))
    ]


def diff(ledger: Ledger, query: Mapping[str, str]) -> FileDiff:
    agents = read_text(query, "agents").split(",")
    return lines.read_lines(_enter(ledger, query).project, agents, read_text(query, "path"))


def commit(ledger: Ledger, fields: Fields) -> dict[str, object]:
    """`seen` is the `version` of a dry run. Lines that were written since are not taken unseen."""
    there, author = _enter(ledger, fields), check_name(read_text(fields, "agent"))
    # Without a message, `commit` takes the one that it has kept for this agent, with its paths.
    is_kept = fields.get("isKept") is True
    plan = there.commit("" if is_kept else "A dry run", agent=HUMAN, author=author, dry_run=True)
    version = zlib.crc32(ascii(plan["diff"]).encode())
    if fields.get("dryRun") is True:
        return {**plan, "diff": "", "version": version}
    if version != fields.get("seen"):
        raise refuse_stale(f"the lines of {author} have changed")
    message = "" if is_kept else check_body(read_text(fields, "body"))
    made = there.commit(message, agent=HUMAN, author=author)
    if changed := made["changedByHooks"]:
        words = f"A hook changed {', '.join(changed)} in the commit, and not in the working files."
        ledger.project.remark(words)
    return {**made}


def undo(ledger: Ledger, fields: Fields) -> UndoReport:
    project, author = _enter(ledger, fields).project, check_name(read_text(fields, "agent"))
    selection = lines.select_lines(project, author, read_text(fields, "path"))
    is_dry = fields.get("dryRun") is True
    if not is_dry and [one["changeId"] for one in selection.changes] != fields.get("seen"):
        raise refuse_stale(f"the lines of {author} have changed")
    return undo_selection(project, HUMAN, selection, dry_run=is_dry)
