"""What the person can do from the page. Each is an ordinary event by `human`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ensemble.core.changes.events import UndoReport
from ensemble.core.event_types import (
    AckEvent,
    DoneEvent,
    HoldEvent,
    ReleaseEvent,
    RetireEvent,
    SendEvent,
)
from ensemble.core.mail import sending
from ensemble.core.names import HUMAN, Name, check_name
from ensemble.core.recall.redaction import RedactEvent
from ensemble.core.text import check_body
from ensemble.ledger import Ledger
from ensemble.ledger.expecting import Sight, require_as_seen, write_as_seen
from ensemble.ledger.replies import send_aside
from ensemble.ledger.seen import mark_seen
from ensemble.ledger.upkeep import release_listed
from ensemble.needs.roster import ABSENT
from ensemble.needs.rules.shapes import RosterEntry
from ensemble.needs.survey import read_survey
from ensemble.web import lines
from ensemble.web.prose import parse_prose
from ensemble.web.wire import Fields, read_text, refuse_request, refuse_stale
from ensemble.web.wording import explain_start, word_remark


def _read_recipient(fields: Fields) -> str:
    """The page calls the person "you", so that is what they type."""
    name = read_text(fields, "to")
    return HUMAN if Name(name) == "you" else name


def _read_sight(fields: Fields, name: str = "messageId") -> Sight:
    return Sight(*(read_text(fields, one) for one in (name, "seenTo", "seenState")))


def send(ledger: Ledger, fields: Fields) -> SendEvent | HoldEvent:
    to, body = _read_recipient(fields), read_text(fields, "body")
    key = read_text(fields, "key", "") or None
    if "replyTo" in fields:
        require_as_seen(ledger.project, _read_sight(fields, "replyTo"), HUMAN, key)
    if fields.get("keepsOpen") is True:
        return send_aside(ledger.project, to, body, read_text(fields, "replyTo"), key)
    return ledger.send(
        to,
        body,
        agent=HUMAN,
        type=read_text(fields, "type", "handoff"),
        reply_to=read_text(fields, "replyTo", "") or None,
        key=key,
        new=fields.get("new") is True,
    )


def ack(ledger: Ledger, fields: Fields) -> AckEvent:
    sight = _read_sight(fields)
    return write_as_seen(
        ledger.project, sight, lambda draft: sending.ack(draft, HUMAN, sight.message_id)
    )


def _end(ledger: Ledger, sight: Sight, body: str, *, failed: bool) -> DoneEvent | SendEvent:
    return write_as_seen(
        ledger.project,
        sight,
        lambda draft: sending.done(draft, HUMAN, sight.message_id, body, failed=failed),
    )


def done(ledger: Ledger, fields: Fields) -> DoneEvent | SendEvent:
    return _end(ledger, _read_sight(fields), read_text(fields, "body", ""), failed=False)


def decline(ledger: Ledger, fields: Fields) -> DoneEvent | SendEvent:
    reason = check_body(read_text(fields, "body"))
    return _end(ledger, _read_sight(fields), f"declined: {reason}", failed=True)


def cancel(ledger: Ledger, fields: Fields) -> DoneEvent:
    sight, body = _read_sight(fields), read_text(fields, "body", "")
    return write_as_seen(
        ledger.project, sight, lambda draft: sending.cancel(draft, HUMAN, sight.message_id, body)
    )


def reassign(ledger: Ledger, fields: Fields) -> SendEvent | HoldEvent:
    sight = _read_sight(fields)
    require_as_seen(ledger.project, sight, HUMAN)
    return ledger.reassign(
        sight.message_id,
        _read_recipient(fields),
        read_text(fields, "body", ""),
        agent=HUMAN,
        new=fields.get("new") is True,
    )


def _list_agents(ledger: Ledger) -> list[RosterEntry]:
    return read_survey(ledger.project, lambda survey: survey.roster)


def retire(ledger: Ledger, fields: Fields) -> list[RetireEvent]:
    name, seen_at = Name(read_text(fields, "agent")), read_text(fields, "seenAt", "")
    for agent in _list_agents(ledger):
        if name == agent["name"] and (agent["lastSeenAt"] or "") > seen_at:
            raise refuse_stale(f"{name} has shown up")
    return ledger.retire(name, agent=HUMAN)


def redact(ledger: Ledger, fields: Fields) -> RedactEvent:
    return ledger.redact(read_text(fields, "messageId"), agent=HUMAN)


def seen(ledger: Ledger, fields: Fields) -> None:
    mark_seen(ledger.project, read_text(fields, "messageId"))


def undo(ledger: Ledger, fields: Fields) -> UndoReport:
    """`seen` has the changes that a dry run named. A task under way may have more by now."""
    change_id, paths = read_text(fields, "changeId"), filter(None, [read_text(fields, "path", "")])
    take_back = partial(ledger.undo, change_id, *paths, agent=HUMAN)
    plan = take_back(dry_run=True)
    if fields.get("dryRun") is True:
        return plan
    if plan["undoes"] != fields.get("seen"):
        raise refuse_stale("this work has changed")
    return take_back()


def dismiss(ledger: Ledger, fields: Fields) -> UndoReport:
    return ledger.undo(read_text(fields, "changeId"), agent=HUMAN, dismiss=True)


def release(ledger: Ledger, fields: Fields) -> list[ReleaseEvent]:
    """Release exactly the claims that the person confirmed, named by journal position."""
    holder, wanted = check_name(read_text(fields, "agent")), fields.get("claims")
    if not (isinstance(wanted, list) and wanted and all(type(seq) is int for seq in wanted)):
        raise refuse_request("The request needs a list of claims.")
    return release_listed(ledger.project, HUMAN, holder, set(wanted))


ACTIONS: dict[str, Callable[[Ledger, Fields], object]] = {
    "send": send,
    "ack": ack,
    "done": done,
    "decline": decline,
    "cancel": cancel,
    "reassign": reassign,
    "retire": retire,
    "redact": redact,
    "seen": seen,
    "undo": undo,
    "undo-lines": lines.undo,
    "commit": lines.commit,
    "dismiss": dismiss,
    "release": release,
}


def perform(served: Ledger, name: str, fields: Fields) -> dict[str, object]:
    """Run an action, and give its result with what the ledger remarked on it."""
    said: list[str] = []
    root = served.root
    ledger = Ledger(root, cwd=root, environ=served.project.environ, on_remark=said.append)
    result = ACTIONS[name](ledger, fields)
    remarks = [word_remark(text) for text in dict.fromkeys(said)]
    to = result.get("to") if name in ("send", "reassign") and isinstance(result, dict) else None
    agents = _list_agents(ledger) if to else []
    is_absent = any(Name(one["name"]) == to and one["state"] == ABSENT for one in agents)
    advice = parse_prose(explain_start(str(to))) if is_absent else None
    return {"result": result, "remarks": remarks, "advice": advice}
