"""Following a lead and its team, to see when there is something for the mirror to judge."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import is_same_name
from ensemble.mirror.handoffs import list_handoffs
from ensemble.mirror.memo import TeamMemo
from ensemble.sessions import hook_log, signals
from ensemble.sessions.exchange import list_readers, update_session
from ensemble.sessions.files import list_sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.core.records import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session
    from ensemble.store.snapshot import Snapshot

TEAMMATES_MAX = 200
MARKED_TASKS_MAX = 100
SUBJECT_CHARS_MAX = 300


def follow(exchange: Exchange) -> None:
    """Mirror what the event holds. If that is refused, mail and the guard still go on."""
    event = exchange.event
    try:
        step = _STEPS.get(event.team_step.kind if event.team_step else event.kind)
        if step and exchange.project.config.mirror:
            step(exchange)
    except EnsembleError as error:
        project, problem = exchange.project, " ".join(str(error).split())
        hook_log.mark_failed(project.folder, exchange.traits.name, project.stamp_now(), problem)


def _inherit_team(exchange: Exchange) -> None:
    """Teammates outlive the conversation that `/clear` replaces."""
    own = exchange.session
    if not exchange.event.is_handover or exchange.is_member:
        return
    earlier = [
        one
        for one in list_sessions(exchange.project.folder)
        if (one.process, one.agent) == (own.process, own.agent) and one.session_id != own.session_id
    ]
    if earlier:
        exchange.revise(TeamMemo, lambda _: earlier[-1].recall(TeamMemo))


def _find_lead(exchange: Exchange) -> Session:
    """A teammate in a pane has a session of its own, and the team is in its lead's."""
    if not exchange.session.member:
        return exchange.session
    everyone = list_sessions(exchange.project.folder)
    leads = [one for one in everyone if is_same_name(one.agent, exchange.agent) and not one.member]
    return leads[-1] if leads else exchange.session


def _spawn(exchange: Exchange) -> None:
    step = exchange.event.team_step
    assert step is not None
    starts_run = step.kind == signals.TEAMMATE_SPAWNED and not exchange.is_member

    new_run = (exchange.event.source or exchange.project.stamp_now()) if starts_run else ""

    def change(lead: Session) -> Session:
        memo = lead.recall(TeamMemo)
        names = (*(name for name in memo.teammates if name != step.name), step.name)
        return lead.remember(
            replace(memo, teammates=names[-TEAMMATES_MAX:], run=memo.run or new_run)
        )

    lead = update_session(exchange.project, _find_lead(exchange), change)
    if starts_run:
        from ensemble.mirror.milestones import record_run

        record_run(exchange, lead.recall(TeamMemo).run)


def _mark_task(exchange: Exchange) -> None:
    """Only the lead's mark counts, and only the subject of a marked task is kept."""
    step, lead = exchange.event.team_step, _find_lead(exchange)
    assert step is not None
    is_known = step.name in lead.recall(TeamMemo).tasks
    if not exchange.is_member and (step.is_marked or is_known):
        from ensemble.mirror.rules import prepare

        def change(memo: TeamMemo) -> TeamMemo:
            tasks = dict(memo.tasks)
            earlier = tasks.pop(step.name, "")
            if step.is_marked is not False:
                tasks[step.name] = prepare(step.text)[:SUBJECT_CHARS_MAX] or earlier
            return replace(memo, tasks=dict(list(tasks.items())[-MARKED_TASKS_MAX:]))

        exchange.revise(TeamMemo, change)
        lead = exchange.session
    subject = lead.recall(TeamMemo).tasks.get(step.name)
    if step.kind == signals.TASK_COMPLETED and subject is not None:
        from ensemble.mirror.milestones import record_task

        record_task(exchange, subject or f"task {step.name}")


def _pass_message(exchange: Exchange) -> None:
    from ensemble.mirror.milestones import pass_message

    pass_message(exchange)


def _close_turn(exchange: Exchange) -> None:
    event = exchange.event
    if exchange.is_member:
        return
    runs_team = event.has_teammates or bool(exchange.session.recall(TeamMemo).run)
    if not event.has_teammates:
        exchange.revise(TeamMemo, lambda memo: replace(memo, run=""))
    if not event.closing_words:
        return
    readers = list_readers(exchange.project, exchange.session)

    def look(snapshot: Snapshot) -> tuple[bool, bool]:
        handoffs = list_handoffs(snapshot, readers)
        is_held = any(_is_taken(snapshot, one, exchange.agent) for one in handoffs)
        return is_held, any(one["readAt"] for one in handoffs)

    holds, is_offered = (True, True) if runs_team else exchange.project.store.read(look)
    if holds or is_offered:
        from ensemble.mirror.milestones import record_closing_words

        record_closing_words(exchange, only_kind=None if holds else "accept")


def _end_session(exchange: Exchange) -> None:
    if exchange.is_member or exchange.event.is_handover:
        return
    project, own = exchange.project, exchange.session
    readers = list_readers(project, own)
    handoffs = project.store.read(
        lambda snapshot: [
            one
            for one in list_handoffs(snapshot, readers)
            if not any(is_same_name(one["from"], name) for name in readers)
            and (is_same_name(one["to"], own.agent) or _is_taken(snapshot, one, own.agent))
        ]
    )
    if handoffs and not any(
        one.holds_name and one.session_id != own.session_id
        for one in list_sessions(project.folder)
        if is_same_name(one.agent, own.agent)
    ):
        from ensemble.mirror.milestones import record_ending

        record_ending(exchange, handoffs)


def _is_taken(snapshot: Snapshot, handoff: Message, agent: str) -> bool:
    """The lead has acked it, said that it takes it, or started a team on it."""
    return any(
        is_same_name(event["from"], agent)
        and (event["action"] == "ack" or event.get("kind") in ("accept", "run"))
        for event in snapshot.iterate_mentions(handoff["messageId"])
    )


_STEPS: dict[str, Callable[[Exchange], None]] = {
    signals.START: _inherit_team,
    signals.STOP: _close_turn,
    signals.END: _end_session,
    signals.TEAMMATE_SPAWNED: _spawn,
    signals.HELPER_NAMED: _spawn,
    signals.TEAM_MESSAGE: _pass_message,
    signals.TASK_CHANGED: _mark_task,
    signals.TASK_COMPLETED: _mark_task,
}
