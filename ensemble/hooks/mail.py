"""Putting mail in front of a model: between tool calls, at a stop, or by waking it."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import replace
from ensemble.core.mail.messages import should_wake
from ensemble.hooks import wakes
from ensemble.sessions.cautions import CautionMemo
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.limits import find_limit, is_limited
from ensemble.sessions.session import FAILED, IDLE, WORKING
from ensemble.sessions.signals import CONTEXT, DENY, PROMPT, WAKE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.reports import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot

# A runtime may not report an interrupted turn, so a session this quiet is taken for idle.
QUIET_SECONDS = 120
_UNREAD_CONSIDERED_MAX = 1000
_HEADING_CHARS = 300


def invite_to_offers(project: Project, session: Session) -> None:
    """Tell a session with nothing to do of the handoffs that are on offer to anyone."""
    if session.is_headless or session.state != IDLE:
        return
    if project.store.read(lambda snapshot: snapshot.list_offers(1, new_to=session.agent)):
        from ensemble.core.mail.offers import invite

        project.store.write(lambda draft: invite(draft, session.agent))


def miss_killed_workers(exchange: Exchange) -> None:
    """A worker's helper reports its death at once. This is for one that had none."""
    project, agent = exchange.project, exchange.agent
    if project.store.read(lambda state: state.list_open(sender=agent, kind="handoff", limit=1)):
        from ensemble.hooks.absence import report_killed_workers

        report_killed_workers(project)


def wake_with_mail(exchange: Exchange) -> None:
    if find_waking_mail(exchange.project, exchange.session):
        deliver_mail(exchange, WAKE, should_wake)


def find_waking_mail(project: Project, session: Session) -> Message | None:
    """Find the newest mail for which `session` is to be woken now."""
    is_quiet = session.seen_at < format_time(project.store.clock() - QUIET_SECONDS)
    is_idle = session.state in (IDLE, FAILED) or (session.state == WORKING and is_quiet)
    if not (project.config.wake and is_idle) or session.is_headless or session.is_handing_over:
        return None
    invite_to_offers(project, session)
    readers = list_readers(project, session)
    limit = find_limit(session) if is_limited(session, project.store.clock()) else None

    def is_worth_a_try(mail: Message) -> bool:
        """At a usage limit a turn only fails again, but the person may have lifted the limit."""
        is_own_word = wakes.is_from_person(mail) and not (mail.get("notice") or mail.get("after"))
        return limit is None or (is_own_word and mail["ts"] > limit.limit_hit_at)

    mail = _find_rousing_mail(project, readers, is_worth_a_try)
    return mail if mail and wakes.may_wake(project, session, readers) else None


def refuse_empty_nudge(exchange: Exchange) -> bool:
    """Turn back a nudge whose mail a hook has delivered while it stood in the runtime's queue."""
    event = exchange.event
    if event.kind != PROMPT or event.from_person or not exchange.traits.nudge or exchange.is_member:
        return False
    if _find_rousing_mail(exchange.project, exchange.list_readers()):
        return False
    exchange.say(DENY, "ensemble: that mail has been delivered already.")
    # The helper sends its next nudge only to a session that has stirred.
    now = exchange.project.stamp_now()
    exchange.update(lambda one: replace(one, seen_at=now, wakes=max(one.wakes - 1, 0)))
    return True


def _find_rousing_mail(
    project: Project, readers: Sequence[str], is_wanted: Callable[[Message], bool] = bool
) -> Message | None:
    unread = _list_unread(project, readers, _UNREAD_CONSIDERED_MAX)
    # Word that a request has ended is no news to one who has not yet heard of the request.
    unheard = {one["messageId"] for one in unread if one["status"] == "done" and not one["ackedBy"]}
    waking = (
        one for one in reversed(unread) if should_wake(one) and one.get("about") not in unheard
    )
    return next(filter(is_wanted, waking), None)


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


def deliver_mail(exchange: Exchange, kind: str, is_worth_it: Callable[[Message], bool]) -> None:
    """Answer with as much unread mail as fits, if any of it is worth such an answer."""
    readers = exchange.list_readers()
    if not _list_unread(exchange.project, readers, 1):
        return
    from ensemble.core.mail.framing import fit_mail
    from ensemble.store.mail.delivery import group_by_reader, hand_over, list_unread

    most = exchange.traits.context_chars_max - _HEADING_CHARS
    room = most - sum(len(notice.text) + 2 for notice in exchange.notices)
    shown: list[Message] = []
    is_cautioned = exchange.session.recall(CautionMemo).is_cautioned

    def select(snapshot: Snapshot) -> tuple[str, dict[str, list[str]]]:
        nonlocal shown
        unread = list_unread(snapshot, readers, _UNREAD_CONSIDERED_MAX)
        unread = unread if any(map(is_worth_it, unread)) else []
        text, shown = fit_mail(unread, room, most, is_cautioned=is_cautioned)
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
            if any(map(wakes.is_from_person, shown)):
                exchange.revise(CautionMemo, lambda _: CautionMemo(True))

    try:
        store = exchange.project.store
        hand_over(store, readers, select, deliver, wait_seconds=0, on_selected=exchange.attach_mail)
    except EnsembleError as error:
        # Another hook or command is handing this same mail over.
        if error.code != "busy":
            raise
