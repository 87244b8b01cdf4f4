"""Following a lead and its team, to see when there is something for the mirror to judge."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.mirror.lapsing import lapse_questions
from ensemble.mirror.leads import TeamMemo, TurnMemo, is_taken, list_handoffs, list_in_hand
from ensemble.mirror.progress import ProgressMemo, note_progress
from ensemble.sessions import signals
from ensemble.sessions.exchange import list_readers, update_session
from ensemble.sessions.files import list_sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.core.reports import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.sessions.session import Session

TEAMMATES_MAX = 200
MARKED_TASKS_MAX = 100
_PUBLISHING_WORDS = ("push", "pr create", "pr new", "mr create", "mr new")


def follow(exchange: Exchange, changes: Sequence[ChangeEvent] = ()) -> None:
    """Mirror what the event holds. If that is refused, mail and the guard still go on.

    `changes` are those that were recorded for the tool call that has just ended.
    """
    event = exchange.event
    kind = event.team_step.kind if event.team_step else event.kind
    try:
        if not exchange.project.config.mirror:
            return
        if kind in _STEPS:
            _STEPS[kind](exchange)
        elif kind == signals.AFTER_TOOL:
            _follow_call(exchange, changes)
    except EnsembleError as error:
        exchange.own_up(error)


def may_keep_words(exchange: Exchange) -> bool:
    """Tell whether the closing words could be a last word, for whoever else would store them."""
    config = exchange.project.config
    if not config.mirror or exchange.event.has_teammates:
        return False
    if not config.mirror_rules:
        return True
    from ensemble.mirror.milestones import passes_rules

    return passes_rules(exchange)


def _start(exchange: Exchange) -> None:
    _inherit_team(exchange)
    # A compaction starts the session again in the middle of a turn.
    if not exchange.session.recall(TurnMemo).turn_seq:
        _begin_turn(exchange)


def _prompt(exchange: Exchange) -> None:
    if exchange.event.from_person:
        _hear_person(exchange)
    _begin_turn(exchange)


def _hear_person(exchange: Exchange) -> None:
    if not exchange.is_member:
        lapse_questions(exchange)


def _begin_turn(exchange: Exchange) -> None:
    if not exchange.is_member:
        seq = exchange.project.store.read(lambda snapshot: snapshot.find_last_seq())
        exchange.revise(TurnMemo, lambda memo: replace(memo, turn_seq=seq))


def _list_in_hand(exchange: Exchange, lead: Session) -> list[Message]:
    names, turn = list_readers(exchange.project, lead), lead.recall(TurnMemo)
    return exchange.project.store.read(lambda state: list_in_hand(state, names, turn.turn_seq))


def _follow_call(exchange: Exchange, changes: Sequence[ChangeEvent]) -> None:
    event = exchange.event
    if event.tool_name == "AskUserQuestion" and not event.is_failed:
        _hear_person(exchange)
    if not (
        any(change.get("commits") for change in changes)
        or any(word in event.command for word in _PUBLISHING_WORDS)
        or event.tool_name.endswith("create_pull_request")
    ):
        return
    lead = _find_lead(exchange)
    in_hand = _list_in_hand(exchange, lead)
    if in_hand or lead.recall(TeamMemo).run:
        from ensemble.mirror.milestones import record_deeds

        record_deeds(exchange, changes, in_hand)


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
        exchange.revise(TurnMemo, lambda _: earlier[-1].recall(TurnMemo))
        exchange.revise(ProgressMemo, lambda _: earlier[-1].recall(ProgressMemo))


def _find_lead(exchange: Exchange) -> Session:
    """A teammate in a pane has a session of its own, and the team is in its lead's."""
    if not exchange.session.member:
        return exchange.session
    everyone = list_sessions(exchange.project.folder)
    leads = [one for one in everyone if one.agent == exchange.agent and not one.member]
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
    """Only the lead's mark counts, and only a marked task is recorded when it is completed."""
    step, lead = exchange.event.team_step, _find_lead(exchange)
    assert step is not None
    note_progress(exchange, lead)
    is_known = step.name in lead.recall(TeamMemo).tasks
    if not exchange.is_member and (step.is_marked or is_known):
        from ensemble.mirror.milestones import prepare_subject

        def change(memo: TeamMemo) -> TeamMemo:
            tasks = dict(memo.tasks)
            earlier = tasks.pop(step.name, "")
            if step.is_marked is not False:
                tasks[step.name] = prepare_subject(step.text) or earlier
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
    if event.closing_words.strip():
        in_hand = _list_in_hand(exchange, exchange.session)
        if not (in_hand or runs_team) and _is_offered(exchange):
            from ensemble.mirror.milestones import record_acceptance

            record_acceptance(exchange)
            in_hand = _list_in_hand(exchange, exchange.session)
        if in_hand or runs_team:
            from ensemble.mirror.milestones import record_closing_words

            record_closing_words(exchange, in_hand)
    _begin_turn(exchange)


def _is_offered(exchange: Exchange) -> bool:
    names = list_readers(exchange.project, exchange.session)
    handoffs = exchange.project.store.read(lambda snapshot: list_handoffs(snapshot, names))
    return any(one["readAt"] for one in handoffs)


def _end_session(exchange: Exchange) -> None:
    if exchange.is_member or exchange.event.is_handover:
        return
    project, own = exchange.project, exchange.session
    readers = list_readers(project, own)
    handoffs = project.store.read(
        lambda snapshot: [
            one
            for one in list_handoffs(snapshot, readers)
            if one["status"] != "blocked"
            and one["from"] not in readers
            and (own.agent == one["to"] or is_taken(snapshot, one, own.agent))
        ]
    )
    if handoffs and not any(
        one.holds_name and one.session_id != own.session_id
        for one in list_sessions(project.folder)
        if one.agent == own.agent
    ):
        from ensemble.mirror.milestones import record_ending

        record_ending(exchange, handoffs)


_STEPS: dict[str, Callable[[Exchange], None]] = {
    signals.START: _start,
    signals.PROMPT: _prompt,
    signals.STOP: _close_turn,
    signals.END: _end_session,
    signals.TEAMMATE_SPAWNED: _spawn,
    signals.HELPER_NAMED: _spawn,
    signals.TEAM_MESSAGE: _pass_message,
    signals.TASK_CHANGED: _mark_task,
    signals.TASK_COMPLETED: _mark_task,
}
