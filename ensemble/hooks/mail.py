"""Putting mail in front of a model: between tool calls, at a stop, or by waking it."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.messages import should_wake
from ensemble.core.times import format_time
from ensemble.hooks import wakes
from ensemble.hooks.memo import MailMemo
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.session import FAILED, IDLE, WORKING
from ensemble.sessions.signals import CONTEXT, CONTINUE, WAKE
from ensemble.work.news import confirm_news, tell_news

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.records import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot

# A runtime may not report an interrupted turn, so a session this quiet is taken for idle.
QUIET_SECONDS = 120
_UNREAD_CONSIDERED_MAX = 1000
_REMINDED_MAX = 200
_REMINDERS_SHOWN_MAX = 5
_HEADING_CHARS = 300


def add_news(exchange: Exchange, *, only_losses: bool = False) -> None:
    """Add to the remarks what has become of the agent's work, and of its name."""
    if mark := tell_news(exchange, only_losses=only_losses):
        exchange.on_said.append(lambda: confirm_news(exchange, mark))
    if (lost := exchange.session.lost_name) and not (only_losses or exchange.is_member):
        exchange.remarks.append(
            f"ensemble: another session is now {lost}. You are {exchange.agent}."
        )
        exchange.on_said.append(lambda: exchange.update(lambda one: replace(one, lost_name="")))


def invite_to_offers(project: Project, session: Session) -> None:
    """Tell a session with nothing to do of the handoffs that are on offer to anyone."""
    if session.is_headless or session.state != IDLE:
        return
    if project.store.read(lambda snapshot: snapshot.list_offers(1, new_to=session.agent)):
        from ensemble.core.offers import invite

        project.store.write(lambda draft: invite(draft, session.agent))


def deliver_mail(exchange: Exchange) -> None:
    """Add unread mail to the running turn. With none, add nothing."""
    readers = list_readers(exchange.project, exchange.session)
    if _list_unread(exchange.project, readers, 1):
        _hand_over(exchange, readers, CONTEXT, lambda message: True)


def hold_stop(exchange: Exchange) -> None:
    """Keep the turn going for mail, for lost work, and once for each handoff with no result."""
    readers = list_readers(exchange.project, exchange.session)
    reminder = "" if exchange.has_members else _compose_reminder(exchange, readers)
    if reminder:
        exchange.remarks.append(reminder)
    project, session = exchange.project, exchange.session
    # What cannot be marked as told would hold every stop.
    if not exchange.is_unsaved:
        add_news(exchange, only_losses=True)
        invite_to_offers(project, session)
    if _list_unread(project, readers, 1) and wakes.may_wake(project, session, readers):
        _hand_over(exchange, readers, CONTINUE, lambda message: message["type"] != "ack")
    if exchange.remarks and not exchange.is_answered:
        exchange.say(CONTINUE, "")


def wake_with_mail(exchange: Exchange) -> None:
    if find_waking_mail(exchange.project, exchange.session):
        _hand_over(exchange, list_readers(exchange.project, exchange.session), WAKE, should_wake)


def find_waking_mail(project: Project, session: Session) -> Message | None:
    """Find the newest mail for which `session` is to be woken now."""
    is_quiet = session.seen_at < format_time(project.store.clock() - QUIET_SECONDS)
    is_idle = session.state in (IDLE, FAILED) or (session.state == WORKING and is_quiet)
    if not (project.config.wake and is_idle) or session.is_headless or session.is_handing_over:
        return None
    invite_to_offers(project, session)
    readers = list_readers(project, session)
    unread = _list_unread(project, readers, _UNREAD_CONSIDERED_MAX)
    # Word that a request has ended is no news to one who has not yet heard of the request.
    unheard = {one["messageId"] for one in unread if one["status"] == "done" and not one["ackedBy"]}
    waking = (
        one for one in reversed(unread) if should_wake(one) and one.get("about") not in unheard
    )
    mail = next(waking, None)
    return mail if mail and wakes.may_wake(project, session, readers) else None


def _list_unread(project: Project, readers: Sequence[str], limit: int) -> list[Message]:
    unread = project.store.read(
        lambda snapshot: [
            message
            for reader in readers
            for message in snapshot.list_mail(reader, only_unread=True, limit=limit)
        ]
    )
    # Mail that cannot be marked as read would come again on every tool call, so it waits.
    return [] if project.store.is_stale else unread


def _hand_over(
    exchange: Exchange, readers: Sequence[str], kind: str, is_worth_it: Callable[[Message], bool]
) -> None:
    """Answer with as much unread mail as fits, if any of it is worth such an answer."""
    from ensemble.core.frame import fit_mail
    from ensemble.store.delivery import group_by_reader, hand_over, list_unread

    most = exchange.traits.context_chars_max - _HEADING_CHARS
    room = most - sum(len(remark) + 2 for remark in exchange.remarks)
    shown: list[Message] = []

    def select(snapshot: Snapshot) -> tuple[str, dict[str, list[str]]]:
        nonlocal shown
        unread = list_unread(snapshot, readers, _UNREAD_CONSIDERED_MAX)
        text, shown = fit_mail(unread, room, most) if any(map(is_worth_it, unread)) else ("", [])
        if not shown:
            return "", {}
        others = sorted({str(one["to"]) for one in shown} - {exchange.agent})
        also = f" (and for {', '.join(others)}, whose mail you take)" if others else ""
        more = "\nMore mail is waiting, and will follow." if len(shown) < len(unread) else ""
        return f"New ensemble mail for {exchange.agent}{also}.\n{text}{more}", group_by_reader(
            shown
        )

    def deliver(text: str) -> None:
        if text:
            if kind == WAKE:
                # Until the turn begins, it must not pass for one that has read this and stopped.
                exchange.update(lambda session: replace(session, turn_ended_at="", last_words=""))
            if any(map(wakes.is_from_person, shown)):
                exchange.mark(lambda session, _: wakes.reset_wakes(session))
            elif kind != CONTEXT:
                exchange.mark(wakes.count_wake)
            exchange.say(kind, text)

    try:
        store = exchange.project.store
        hand_over(store, readers, select, deliver, wait_seconds=0, on_selected=exchange.attach_mail)
    except EnsembleError as error:
        # Another hook or command is handing this same mail over.
        if error.code != "busy":
            raise


def _compose_reminder(exchange: Exchange, readers: Sequence[str]) -> str:
    reminded = exchange.session.recall(MailMemo).reminded
    owed = exchange.project.store.read(
        lambda snapshot: [
            message
            for reader in readers
            for message in snapshot.list_open(
                recipient=reader, kind="handoff", status="acked", limit=_REMINDED_MAX
            )
            if message["status"] == "acked"
            and message["messageId"] not in reminded
            and any(ack["from"].lower() in map(str.lower, readers) for ack in message["ackedBy"])
        ]
    )
    if not owed:
        return ""
    # Remembered before it is said: a reminder that cannot be remembered would never end.
    ids = [*reminded, *(message["messageId"] for message in owed)]
    kept = tuple(ids[-_REMINDED_MAX * len(readers) :])
    exchange.revise(MailMemo, lambda memo: replace(memo, reminded=kept))
    if exchange.is_unsaved:
        return ""
    lines = [
        f"  ensemble send {one['from']} '...' --type result --reply-to {one['messageId']}"
        for one in owed[:_REMINDERS_SHOWN_MAX]
    ]
    return "\n".join(
        [
            f"ensemble: you acked {len(owed)} handoff(s) and have sent no result. If the work is "
            "done, send it with exact paths; if you are stuck, use --type blocker.",
            *lines,
            "If it is still under way, just stop: this reminder comes once.",
        ]
    )
