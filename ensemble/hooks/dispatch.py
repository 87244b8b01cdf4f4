"""What each kind of event sets off. Every step imports its own rules, to keep the others fast."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.guard import leases
from ensemble.hooks.memo import MailMemo
from ensemble.sessions import processes, signals, states
from ensemble.sessions.exchange import Exchange
from ensemble.sessions.files import find_session
from ensemble.sessions.identity import NO_MAIL_VARIABLE
from ensemble.sessions.session import GONE, IDLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from ensemble.sessions.naming import Arrival
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Answer, HookEvent, Origin, Traits
    from ensemble.store.project import Project

# Only these show a session at work. Any other event of an unknown session is let go.
_OPENING = (signals.START, signals.PROMPT, signals.BEFORE_TOOL, signals.AFTER_TOOL)
_MIRRORED = (signals.START, signals.PROMPT, signals.STOP, signals.END)
_HANDOFFS_CONSIDERED_MAX = 50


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
    session = known = find_session(project.folder, event.session_id)
    if event.kind == signals.START or not (session and session.is_live):
        is_back = known is not None and known.is_displaced and event.kind != signals.END
        if event.kind not in _OPENING and not is_back:
            return None
        from ensemble.sessions.naming import Arrival

        session = _bind(project, Arrival(traits, event, find_origin(), environ), emit)
    if session is None:
        return None
    exchange = Exchange(project, traits, event, session, emit)
    if known and known.agent != session.agent and event.kind in _OPENING[1:]:
        exchange.remarks.append(
            f"ensemble: another session is now {known.agent}. You are {session.agent}."
        )
    if project.store.is_shared and event.kind != signals.BEFORE_TOOL:
        from ensemble.sessions.sharing import prepare

        prepare(exchange)
    if environ.get(NO_MAIL_VARIABLE) == "1":
        _RELAYED_STEPS[event.kind](exchange)
    else:
        if event.team_step or event.is_handover or event.kind in _MIRRORED:
            _mirror(exchange)
        _STEPS[event.kind](exchange)
    exchange.flush()
    return exchange.session


def _bind(project: Project, arrival: Arrival, emit: Callable[[Answer], None]) -> Session | None:
    """Record a session. A denial waits for no database, and holds where nothing can be saved."""
    from ensemble.sessions.naming import bind_session

    if arrival.event.kind != signals.BEFORE_TOOL:
        return bind_session(project, arrival)
    if project.store.is_shared and _guard_unbound(project, arrival, emit, signals.DENY):
        return None
    try:
        return bind_session(project, arrival)
    except (OSError, EnsembleError):
        _guard_unbound(project, arrival, emit, signals.DENY, signals.ASK)
        raise


def _guard_unbound(
    project: Project, arrival: Arrival, emit: Callable[[Answer], None], *kinds: str
) -> bool:
    """Guard a call under the name that its session is likely to get. Only `kinds` are said."""
    from ensemble.sessions.naming import guess_session

    exchange = Exchange(
        project,
        arrival.traits,
        arrival.event,
        guess_session(project, arrival),
        lambda answer: emit(answer) if answer.kind in kinds else None,
    )
    exchange.is_unsaved = True
    settings = project.config
    # Nothing is leased to a name that may not become its own.
    project.assume_settings(replace(settings, auto_claim=False))
    _guard(exchange)
    project.assume_settings(settings)
    return exchange.verdict in kinds


def _mirror(exchange: Exchange) -> None:
    from ensemble.mirror.following import follow

    follow(exchange)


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
        from ensemble.hooks.wakes import reset_wakes

        exchange.update(reset_wakes)
    if exchange.session.recall(MailMemo).briefed:
        _deliver(exchange)
    else:
        # The ledger or the hooks came after the session had started.
        _start(exchange)


def _before_tool(exchange: Exchange) -> None:
    _guard(exchange)
    _note_activity(exchange)
    if exchange.verdict == signals.ASK:
        _note_question(exchange)


def _guard(exchange: Exchange) -> None:
    event = exchange.event
    if event.paths or event.command or event.ledger_arguments:
        from ensemble.guard.check import guard_tool

        guard_tool(exchange)


def _after_tool(exchange: Exchange) -> None:
    event = exchange.event
    _note_call(exchange)
    if "pull_request" in event.tool_name or any(
        one in event.command for one in ("git", "gh", "glab")
    ):
        _mirror(exchange)
    _deliver(exchange)


def _after_relayed_tool(exchange: Exchange) -> None:
    _note_call(exchange)
    leases.renew_leases(exchange.project, exchange.agent)


def _note_call(exchange: Exchange) -> None:
    event = exchange.event
    _note_activity(exchange)
    if event.paths or event.read_paths or event.command:
        from ensemble.guard.noting import note_call

        note_call(exchange)


def _note_question(exchange: Exchange) -> None:
    # With nobody to ask, the runtime refuses the call and goes on.
    if not exchange.session.is_headless:
        event, ticks, is_member = exchange.event, processes.read_ticks(), exchange.is_member
        exchange.mark(lambda one, now: states.ask(one, event, now, ticks, is_member=is_member))


def _stop(exchange: Exchange) -> None:
    if exchange.is_member:
        _end_turn(exchange)
        return
    from ensemble.hooks.mail import hold_stop

    # Idle comes first, so that mail which just misses this look wakes the session.
    exchange.mark(lambda session, now: states.pause(session, exchange.event, now))
    hold_stop(exchange)
    if exchange.is_answered:
        exchange.mark(states.begin_turn)
    else:
        _end_turn(exchange)


def _end_turn(exchange: Exchange) -> None:
    event, project = exchange.event, exchange.project
    if exchange.is_member:
        _note_activity(exchange)
        return
    # Pi reports the end of a turn that its stop has ended already.
    if event.kind != signals.INTERRUPT or event.is_aborted or exchange.session.state != IDLE:
        holds = bool(event.closing_words) and _holds_handoff(exchange)
        exchange.mark(lambda one, now: states.end_turn(one, event, now, holds_handoff=holds))
    if exchange.session.is_capped:
        from ensemble.hooks import wakes

        if wakes.may_wake(project, exchange.session, exchange.list_readers()):
            exchange.update(wakes.reset_wakes)
    if not exchange.has_members:
        leases.end_leases(project, exchange.agent)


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
        members = (*others, *started)
        return replace(session, members=members, has_helpers=session.has_helpers and bool(members))

    exchange.update(change)
    _note_activity(exchange)
    if exchange.session.state == IDLE and not exchange.has_members:
        leases.end_leases(exchange.project, exchange.agent)


def _end(exchange: Exchange) -> None:
    if exchange.event.is_handover:
        exchange.update(lambda session: replace(session, is_handing_over=True))
        return
    exchange.mark(lambda session, now: states.enter(session, GONE, now))
    if not exchange.is_member:
        from ensemble.sessions.stand_ins import share_live_names

        leases.end_leases(exchange.project, exchange.agent)
        share_live_names(exchange.project)


def _note_activity(exchange: Exchange) -> None:
    event, is_member = exchange.event, exchange.is_member
    exchange.mark(lambda one, now: states.note_activity(one, event, now, is_member=is_member))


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
    signals.ASKING: _note_question,
    signals.ANSWERED: _note_activity,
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
    signals.AFTER_TOOL: _after_relayed_tool,
    signals.STOP: _end_turn,
}
