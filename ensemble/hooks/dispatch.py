"""What each kind of event sets off. Every step imports its own rules, to keep the others fast."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.guard import leases
from ensemble.hooks.memo import MailMemo
from ensemble.sessions import signals
from ensemble.sessions.exchange import Exchange
from ensemble.sessions.files import find_session
from ensemble.sessions.identity import NO_MAIL_VARIABLE
from ensemble.sessions.session import GONE, IDLE, WORKING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Answer, HookEvent, Origin, Traits
    from ensemble.store.project import Project

# Only these show a session at work. Any other event of an unknown session is let go.
_OPENING = (signals.START, signals.PROMPT, signals.BEFORE_TOOL, signals.AFTER_TOOL)
_CLOSING = (signals.STOP, signals.END)


def respond(
    project: Project,
    traits: Traits,
    event: HookEvent,
    *,
    environ: Mapping[str, str],
    find_origin: Callable[[], Origin],
    emit: Callable[[Answer], None],
) -> Session | None:
    """Act on `event`, call `emit` at most once, and give the session if it is known."""
    session = find_session(project.folder, event.session_id)
    if event.kind == signals.START or not (session and session.is_live):
        if event.kind not in _OPENING:
            return None
        from ensemble.sessions.naming import bind_session

        session = bind_session(project, traits, event, find_origin(), environ)
    assert session is not None
    exchange = Exchange(project, traits, event, session, emit)
    if project.store.is_shared:
        from ensemble.sessions.sharing import prepare

        prepare(exchange)
    if environ.get(NO_MAIL_VARIABLE) == "1":
        _RELAYED_STEPS[event.kind](exchange)
    else:
        if traits.mirrored and (event.team_step or event.is_handover or event.kind in _CLOSING):
            from ensemble.mirror.following import follow

            follow(exchange)
        _STEPS[event.kind](exchange)
    exchange.flush()
    return exchange.session


def _start(exchange: Exchange) -> None:
    from ensemble.hooks import primer

    if exchange.is_member:
        exchange.say(signals.CONTEXT, primer.compose_member_primer(exchange.agent))
    else:
        primer.deliver_brief(exchange)


def _prompt(exchange: Exchange) -> None:
    _note_activity(exchange)
    if exchange.is_member:
        return
    if exchange.event.from_person and exchange.session.wakes:
        exchange.update(lambda session: replace(session, wakes=0, wakes_since=""))
    if exchange.session.recall(MailMemo).briefed:
        _deliver(exchange)
    else:
        # The ledger or the hooks came after the session had started.
        _start(exchange)


def _before_tool(exchange: Exchange) -> None:
    event = exchange.event
    if event.paths or event.command or event.ledger_arguments:
        from ensemble.guard.check import guard_tool

        guard_tool(exchange)
    _note_activity(exchange)


def _after_tool(exchange: Exchange) -> None:
    _note_activity(exchange)
    _deliver(exchange)


def _stop(exchange: Exchange) -> None:
    if exchange.is_member:
        return
    from ensemble.hooks.mail import hold_stop

    # Idle comes first, so that mail which just misses this look wakes the session.
    exchange.mark(IDLE)
    hold_stop(exchange)
    if exchange.is_answered:
        exchange.mark(WORKING)
    else:
        _end_turn(exchange)


def _end_turn(exchange: Exchange) -> None:
    if not exchange.is_member:
        exchange.mark(IDLE)
        if not exchange.has_members:
            leases.end_leases(exchange.project, exchange.agent)


def _wake(exchange: Exchange) -> None:
    from ensemble.hooks.mail import wake_with_mail

    if not exchange.is_member:
        wake_with_mail(exchange)


def _watch_again(exchange: Exchange) -> None:
    if not exchange.session.is_headless:
        exchange.say(signals.CONTEXT, "", exchange.project.store.journal.path)


def _count_members(exchange: Exchange) -> None:
    event = exchange.event
    started = (event.member_id,) if event.kind == signals.MEMBER_START else ()

    def change(session: Session) -> Session:
        others = (one for one in session.members if one != event.member_id)
        return replace(session, members=(*others, *started))

    exchange.update(change)
    if exchange.session.state == IDLE and not exchange.has_members:
        leases.end_leases(exchange.project, exchange.agent)


def _end(exchange: Exchange) -> None:
    if exchange.event.is_handover:
        exchange.update(lambda session: replace(session, is_handing_over=True))
        return
    exchange.mark(GONE)
    if not exchange.is_member:
        from ensemble.sessions.stand_ins import share_live_names

        leases.end_leases(exchange.project, exchange.agent)
        share_live_names(exchange.project)


def _note_activity(exchange: Exchange) -> None:
    # A member at work says nothing of its lead, who may be idle and in need of a wake.
    exchange.mark(None if exchange.is_member else WORKING)


def _deliver(exchange: Exchange) -> None:
    from ensemble.hooks.mail import deliver_mail

    if not exchange.is_member:
        deliver_mail(exchange)
    leases.renew_leases(exchange.project, exchange.agent)


_STEPS: dict[str, Callable[[Exchange], None]] = {
    signals.START: _start,
    signals.PROMPT: _prompt,
    signals.BEFORE_TOOL: _before_tool,
    signals.AFTER_TOOL: _after_tool,
    signals.STOP: _stop,
    signals.INTERRUPT: _end_turn,
    signals.FAILURE: _end_turn,
    signals.ASKING: lambda exchange: None,
    signals.ANSWERED: lambda exchange: None,
    signals.FOLDER_CHANGED: _watch_again,
    signals.JOURNAL_CHANGED: _wake,
    signals.MEMBER_START: _count_members,
    signals.MEMBER_STOP: _count_members,
    signals.END: _end,
}
# A relay's worker is guarded, but the relay itself does its mail and reports its end.
_RELAYED_STEPS = {
    **_STEPS,
    **dict.fromkeys((signals.START, signals.PROMPT, signals.JOURNAL_CHANGED), _note_activity),
    signals.AFTER_TOOL: lambda exchange: leases.renew_leases(exchange.project, exchange.agent),
    signals.STOP: _end_turn,
}
