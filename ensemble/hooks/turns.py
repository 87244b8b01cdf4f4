"""The events around a turn: it stops, fails or waits, and the session is woken or ends."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.hooks import mail, wakes
from ensemble.hooks.fallback import fall_back, note_limit
from ensemble.hooks.telling import tell_at_stop
from ensemble.mirror.following import may_keep_words
from ensemble.sessions import signals, states
from ensemble.sessions.exchange import Exchange
from ensemble.sessions.session import GONE, IDLE
from ensemble.sessions.stand_ins import share_live_names
from ensemble.tasks.following import end_task_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.sessions.session import Session

_HANDOFFS_CONSIDERED_MAX = 50


def _stop(exchange: Exchange) -> None:
    if not (exchange.is_member or exchange.is_relayed):
        # Idle comes first, so that mail which just misses this look wakes the session.
        exchange.mark(lambda session, now: states.pause(session, exchange.event, now))
        if not (exchange.has_members or exchange.event.has_jobs):
            fall_back(exchange)
        mail.miss_killed_workers(exchange)
        tell_at_stop(exchange)
    if exchange.is_answered:
        exchange.mark(states.begin_turn)
    else:
        _end_turn(exchange)


def _end_turn(exchange: Exchange) -> None:
    event, project = exchange.event, exchange.project
    if exchange.is_member:
        exchange.note_activity()
        return
    # Pi reports the end of a turn that its stop has ended already.
    if event.kind != signals.INTERRUPT or event.is_aborted or exchange.session.state != IDLE:
        keeps = bool(event.closing_words) and _holds_handoff(exchange) and may_keep_words(exchange)
        exchange.mark(lambda one, now: states.end_turn(one, event, now, keeps_words=keeps))
    end_task_turn(exchange)
    session = exchange.session
    if session.is_capped and wakes.may_wake(project, session, exchange.list_readers()):
        exchange.update(wakes.reset_wakes)


def _fail(exchange: Exchange) -> None:
    if not exchange.is_member:
        note_limit(exchange)
    _end_turn(exchange)
    fall_back(exchange)


def _holds_handoff(exchange: Exchange) -> bool:
    readers = exchange.list_readers()
    return exchange.project.store.read(
        lambda snapshot: any(
            one["readAt"] or one["ackedBy"]
            for name in readers
            for one in snapshot.list_open(
                recipient=name, kind="handoff", limit=_HANDOFFS_CONSIDERED_MAX
            )
        )
    )


def _wake(exchange: Exchange) -> None:
    if not (exchange.is_member or exchange.is_relayed):
        mail.wake_with_mail(exchange)


def _watch_again(exchange: Exchange) -> None:
    if not exchange.session.is_headless:
        exchange.say(signals.CONTEXT, "", exchange.project.store.journal.path)


def _count_members(exchange: Exchange) -> None:
    event = exchange.event
    started = (event.member_id,) if event.kind == signals.MEMBER_START else ()

    def change(session: Session) -> Session:
        members = (*(one for one in session.members if one != event.member_id), *started)
        return replace(session, members=members, has_helpers=session.has_helpers and bool(members))

    exchange.update(change)
    exchange.note_activity()


def _end(exchange: Exchange) -> None:
    if exchange.event.is_handover:
        exchange.update(lambda session: replace(session, is_handing_over=True))
        return
    exchange.mark(lambda session, now: states.enter(session, GONE, now))
    if not exchange.is_member:
        share_live_names(exchange.project)


STEPS: dict[str, Callable[[Exchange], None]] = {
    signals.STOP: _stop,
    signals.INTERRUPT: _end_turn,
    signals.FAILURE: _fail,
    signals.ASKING: Exchange.note_question,
    signals.ANSWERED: Exchange.note_activity,
    signals.FOLDER_CHANGED: _watch_again,
    signals.JOURNAL_CHANGED: _wake,
    signals.MEMBER_START: _count_members,
    signals.MEMBER_STOP: _count_members,
    signals.END: _end,
}
