"""Judging and recording what a hook has found. Loaded only when it has found something."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.mirror.memo import TeamMemo
from ensemble.mirror.recording import REPEAT_RULE, Mirror, count_decisions
from ensemble.mirror.rules import DROP, Decision, split_paragraphs
from ensemble.mirror.rules.entries import Milestone
from ensemble.mirror.rules.team import DEFAULT_LEAD
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.signals import DENY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.records import Message
    from ensemble.mirror.rules.team import Team
    from ensemble.sessions.exchange import Exchange

# A hook's time must not grow with the journal.
LOOKBACK_EVENTS_MAX = 2000
PARAGRAPHS_MAX = 200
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


def record_closing_words(exchange: Exchange, only_kind: str | None) -> None:
    mirror, team = _open(exchange)
    paragraphs = split_paragraphs(exchange.event.closing_words)[-PARAGRAPHS_MAX:]
    judged = [team.judge(team.lead, None, text, exchange.event.source) for text in paragraphs]
    mirror.record([pair for pair in judged if only_kind in (None, pair[0].kind)])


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
            "blocker",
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
        count_decisions(exchange.project, [Decision(DROP, "teammate", "structure:from-teammate")])
        return
    try:
        mirror, team = _open(exchange)
    except EnsembleError as error:
        exchange.remarks.append(f"ensemble: the mirror is stopped. {error}")
        raise
    outsider = team.find_outsider(step.name)
    if outsider is None:
        count_decisions(exchange.project, [Decision(DROP, "teammate", "structure:to-teammate")])
        return
    judged = team.judge(team.lead, outsider, step.text, exchange.event.source)
    [(decision, event)] = mirror.record([judged])
    always = f'`ensemble send` always delivers: ensemble send {outsider} "..." --type note'
    if event and event["action"] == "send":
        outcome = f"delivered to its inbox as {event['messageId']}. Do not send it again."
        if event.get("about"):
            outcome += (
                f" Handoff {event['about']} stays open until you run: "
                f'ensemble send NAME "..." --type result --reply-to {event["about"]}'
            )
    elif decision.rule == REPEAT_RULE:
        outcome = f"not sent again, as it has had this already. {always}"
    else:
        outcome = (
            f"not delivered: the mirror passes on milestones only, and took this for "
            f"`{decision.kind}` (rule {decision.rule}). {always}"
        )
    exchange.say(DENY, f"ensemble: {outsider} is outside your team, so your message was {outcome}")
