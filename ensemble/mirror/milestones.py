"""Judging and recording what a hook has found. Loaded only when it has found something."""

from __future__ import annotations

from collections.abc import Sequence

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.mail.messages import GONE_KIND
from ensemble.mirror.counts import count_decisions
from ensemble.mirror.deeds import list_deeds
from ensemble.mirror.leads import LOOKBACK_EVENTS_MAX, TeamMemo, TurnMemo
from ensemble.mirror.recording import REPEAT_RULE, Mirror
from ensemble.mirror.rules.closing import judge_acceptance, judge_closing
from ensemble.mirror.rules.entries import Milestone, prepare
from ensemble.mirror.rules.kinds import ASKING_KINDS, LAST_WORD
from ensemble.mirror.rules.team import DEFAULT_LEAD, FROM_TEAMMATE, TO_TEAMMATE, Team
from ensemble.sessions.exchange import Exchange, list_readers
from ensemble.sessions.signals import DENY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.events import ChangeEvent
    from ensemble.core.event_types import Post
    from ensemble.core.reports import Message

SUBJECT_CHARS_MAX = 300
_BLOCKERS_MAX = 1000


def _open(exchange: Exchange) -> tuple[Mirror, Team]:
    agent, *aliases = list_readers(exchange.project, exchange.session)
    mirror = Mirror(exchange.project, agent, aliases=aliases, events_max=LOOKBACK_EVENTS_MAX)
    return mirror, mirror.make_team(DEFAULT_LEAD, exchange.session.recall(TeamMemo).teammates)


def record_run(exchange: Exchange, run: str) -> None:
    mirror, team = _open(exchange)
    entry = Milestone("run", None, "A team run has started.", run, is_worded=False)
    judged = team.judge_event("event:team-started", entry)
    # Each teammate offers the note, so that a hook which failed is made up for by the next.
    mirror.record([judged])


def record_task(exchange: Exchange, subject: str) -> None:
    mirror, team = _open(exchange)
    entry = Milestone("result", None, f"Task completed: {subject}", exchange.event.source)
    mirror.record([team.judge_event("event:marked-task", entry)])


def prepare_subject(subject: str) -> str:
    return prepare(subject)[:SUBJECT_CHARS_MAX]


def keep_subject(exchange: Exchange, subject: str) -> str:
    """Give a task's subject as it may be stored, or nothing where a user's rule drops it."""
    _, team = _open(exchange)
    entry = Milestone("result", None, subject, exchange.event.source)
    return prepare_subject(subject) if team.judge_event("event:task", entry)[1] else ""


def record_acceptance(exchange: Exchange) -> None:
    mirror, team = _open(exchange)
    mirror.record(judge_acceptance(team, exchange.event.closing_words, exchange.event.source))


def record_closing_words(exchange: Exchange, in_hand: Sequence[Message]) -> None:
    mirror, team = _open(exchange)
    event = exchange.event
    named = [one for one in in_hand if one["messageId"] in event.closing_words]
    about = (named or in_hand)[-1]["messageId"] if in_hand else None
    judged = judge_closing(
        team, event.closing_words, event.source, about, is_last=not event.has_teammates
    )
    _notice_asking(exchange, [written for _, written in mirror.record(judged)])


def passes_rules(exchange: Exchange) -> bool:
    try:
        _, team = _open(exchange)
    except EnsembleError:
        return False
    judged = judge_closing(team, exchange.event.closing_words, "", None, is_last=True)
    return any(entry and entry.kind == LAST_WORD for _, entry in judged)


def record_deeds(
    exchange: Exchange, changes: Sequence[ChangeEvent], in_hand: Sequence[Message]
) -> None:
    deeds = list(list_deeds(exchange, changes, in_hand[-1]["messageId"] if in_hand else None))
    if deeds:
        mirror, team = _open(exchange)
        mirror.record(
            [team.judge_event(f"event:{one.kind.replace('_', '-')}", one) for one in deeds]
        )


def _notice_asking(exchange: Exchange, events: Sequence[Post | None]) -> None:
    if any(event and event.get("kind") in ASKING_KINDS for event in events):
        exchange.revise(TurnMemo, lambda memo: replace(memo, has_asked=True))


def record_ending(exchange: Exchange, handoffs: Sequence[Message]) -> None:
    """Send a blocker, since that also ends the requester's `wait`. One open at a time will do."""
    mirror, team = _open(exchange)
    agent, session = exchange.agent, exchange.session
    waiting = exchange.project.store.read(
        lambda snapshot: {
            one["body"]
            for one in snapshot.list_open(sender=agent, kind="blocker", limit=_BLOCKERS_MAX)
        }
    )
    entries = [
        Milestone(
            GONE_KIND,
            one["from"],
            f"The session of {agent} has ended with your handoff {one['messageId']} still open. "
            "To see how far it got, run: ensemble resume",
            f"end:{session.started_at}",
            about=one["messageId"],
            is_worded=False,
        )
        for one in handoffs
    ]
    fresh = [entry for entry in entries if entry.text not in waiting]
    mirror.record([team.judge_event("event:session-ended", entry) for entry in fresh])


def pass_message(exchange: Exchange) -> None:
    """Deliver the lead's message to an outsider in place of the runtime, which knows none."""
    step = exchange.event.team_step
    assert step is not None
    if exchange.is_member:
        count_decisions(exchange.project.folder, [FROM_TEAMMATE])
        return
    try:
        mirror, team = _open(exchange)
    except EnsembleError as error:
        exchange.tell(f"ensemble: the mirror is stopped. {error}")
        raise
    outsider = team.find_outsider(step.name)
    if outsider is None:
        count_decisions(exchange.project.folder, [TO_TEAMMATE])
        return
    judged = team.judge(team.lead, outsider, step.text, exchange.event.source)
    [(decision, event)] = mirror.record([judged])
    _notice_asking(exchange, [event])
    always = f"`ensemble send` always delivers: ensemble send {outsider} '...' --type note"
    if event and event["action"] == "send":
        outcome = f"delivered to its inbox as {event['messageId']}. Do not send it again."
        if event.get("about"):
            outcome += (
                f" Handoff {event['about']} stays open until you run: "
                f"ensemble reply {event['about']} '...'"
            )
    elif decision.rule == REPEAT_RULE:
        outcome = f"not sent again, as it has had this already. {always}"
    else:
        outcome = (
            f"not delivered: the mirror passes on milestones only, and took this for "
            f"`{decision.kind}` (rule {decision.rule}). {always}"
        )
    exchange.say(DENY, f"ensemble: {outsider} is outside your team, so your message was {outcome}")
