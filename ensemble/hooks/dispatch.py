"""What each kind of event sets off."""

from __future__ import annotations

from ensemble.guard.check import guard_tool
from ensemble.guard.noting import note_call
from ensemble.guard.reach import read_reach
from ensemble.hooks import primer
from ensemble.hooks.answers import settle_questions
from ensemble.hooks.arrival import admit_session
from ensemble.hooks.mail import refuse_empty_nudge
from ensemble.hooks.telling import tell_in_turn
from ensemble.hooks.turns import STEPS
from ensemble.hooks.wakes import reset_wakes
from ensemble.mirror.following import follow
from ensemble.sessions import signals
from ensemble.sessions.exchange import Exchange
from ensemble.sessions.files import find_session
from ensemble.sessions.identity import NO_MAIL_VARIABLE
from ensemble.sessions.naming import Arrival
from ensemble.sessions.notices import PRIMER_KEY
from ensemble.sessions.sharing import prepare
from ensemble.store.checkouts.spare import refresh_spare
from ensemble.tasks.following import follow_call, follow_task
from ensemble.work.calls import begin_call, close_calls, end_call
from ensemble.work.modes import note_modes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.sessions.session import Session
    from ensemble.sessions.signals import Answer, HookEvent, Origin, Traits
    from ensemble.store.project import Project

# Only these show a session at work. Any other event of an unknown session is let go.
_OPENING = (signals.START, signals.PROMPT, signals.BEFORE_TOOL, signals.AFTER_TOOL)
_MIRRORED = (signals.START, signals.PROMPT, signals.STOP, signals.END)
# After these no call of the same agent is still under way.
_CLOSING = (
    *(signals.PROMPT, signals.STOP, signals.INTERRUPT),
    *(signals.FAILURE, signals.MEMBER_STOP, signals.END),
)
_MIRRORED_TOOLS = ("AskUserQuestion", "pull_request")
_PUBLISHERS = ("git", "gh", "glab")


def respond(
    project: Project,
    traits: Traits,
    event: HookEvent,
    *,
    environ: Mapping[str, str],
    find_origin: Callable[[], Origin],
    emit: Callable[[Answer], None],
    on_checked: Callable[[Exchange], None] = lambda exchange: None,
) -> Session | None:
    """Act on `event`, call `emit` at most once, and give the session if it is known.

    `on_checked` is called once the guard has seen a tool call. Nothing that can fail for a write,
    a lock or a database comes before that.
    """
    session = known = find_session(project.folder, event.session_id)
    if event.kind == signals.START or not (session and session.is_live):
        is_back = known is not None and known.is_displaced and event.kind != signals.END
        if event.kind not in _OPENING and not is_back:
            return None

        session = admit_session(project, Arrival(traits, event, find_origin(), environ), emit)
    if session is None:
        return None
    exchange = Exchange(project, traits, event, session, emit)
    exchange.is_relayed = environ.get(NO_MAIL_VARIABLE) == "1"
    if event.kind == signals.BEFORE_TOOL:
        if event.paths or event.command or event.ledger_arguments:
            guard_tool(exchange)
        on_checked(exchange)
    elif project.store.is_shared:
        prepare(exchange)
    if refuse_empty_nudge(exchange):
        return exchange.session
    if event.kind in _CLOSING:
        close_calls(exchange)
    follow_task(exchange)
    if event.team_step or event.is_handover or event.kind in _MIRRORED:
        _mirror(exchange)
    _STEPS.get(event.kind, _follow_turn)(exchange)
    if event.kind in _OPENING:
        exchange.flush()
    if event.kind in (signals.START, signals.STOP):
        refresh_spare(project.root)
    return exchange.session


def _start(exchange: Exchange) -> None:
    if exchange.is_relayed:
        exchange.note_activity()
    elif exchange.is_member:
        exchange.say(signals.CONTEXT, primer.compose_member_primer(exchange.agent))
    else:
        primer.deliver_brief(exchange)


def _prompt(exchange: Exchange) -> None:
    exchange.note_activity()
    if exchange.is_member or exchange.is_relayed:
        return
    settle_questions(exchange)
    if exchange.event.from_person and exchange.session.wakes:
        exchange.update(reset_wakes)
    if PRIMER_KEY in exchange.told:
        tell_in_turn(exchange)
    else:
        # The ledger or the hooks came after the session had started.
        _start(exchange)


def _before_tool(exchange: Exchange) -> None:
    event = exchange.event
    exchange.note_activity()
    if exchange.verdict == signals.ASK or event.reason:
        exchange.note_question()
    if event.may_write and exchange.verdict != signals.DENY:
        reach = read_reach(event)
        begin_call(exchange, reach)
        if event.command and not reach.is_harmless:
            if exchange.project.config.track:
                note_modes(exchange.project, reach.paths)
            refresh_spare(exchange.project.root)


def _after_tool(exchange: Exchange) -> None:
    event = exchange.event
    exchange.note_activity()
    reach = read_reach(event)
    changes = end_call(exchange, reach) if event.may_write else []
    follow_call(exchange, changes)
    if event.paths or event.read_paths or event.command:
        note_call(exchange)
    if (
        any(change.get("commits") for change in changes)
        or any(one in event.tool_name for one in _MIRRORED_TOOLS)
        or any(one in event.command for one in _PUBLISHERS)
    ):
        _mirror(exchange, changes)
    if not event.is_unheard:
        tell_in_turn(exchange)
    if event.may_write and (event.paths or not reach.is_harmless):
        refresh_spare(exchange.project.root)


def _mirror(exchange: Exchange, changes: Sequence[ChangeEvent] = ()) -> None:
    if not exchange.is_relayed:
        follow(exchange, changes)


def _follow_turn(exchange: Exchange) -> None:
    STEPS[exchange.event.kind](exchange)


_STEPS: dict[str, Callable[[Exchange], None]] = {
    signals.START: _start,
    signals.PROMPT: _prompt,
    signals.BEFORE_TOOL: _before_tool,
    signals.AFTER_TOOL: _after_tool,
}
