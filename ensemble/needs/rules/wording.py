"""How each kind of need is put to the person, with what they can do about it."""

from __future__ import annotations

from ensemble.core.changes.steps import name_paths
from ensemble.core.claims.areas import RESOURCE
from ensemble.core.formats.times import format_duration, parse_time
from ensemble.core.mail.tasks import TASK, find_task, pick_point
from ensemble.core.names import HUMAN
from ensemble.core.text import make_excerpt, quote_word
from ensemble.needs.rules import stalls
from ensemble.needs.rules.phrases import count_things, outline_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.claim import Claim
    from ensemble.core.reports import Message
    from ensemble.install.git.coverage import Unguarded
    from ensemble.needs.rules.shapes import ListedClaim, Need, RosterEntry
    from ensemble.needs.rules.stalls import Stall
    from ensemble.sessions.failures import Failure
    from ensemble.store.changes.queries import Loss

_REQUEST_VERBS = {"blocker": "is blocked", "question": "asks"}
_RISKS = {
    "check": "ran a tool call unchecked",
    "record": "ran a tool call unrecorded",
}


def make_need(
    kind: str, agent: str | None, says: str, ts: str | None, text: str, remedy: tuple[str, str]
) -> Need:
    """`remedy` is the advice, and the words of its `ensemble` command if it has one."""
    advice, words = remedy
    return {
        # The survey names each need before it is put into words.
        "id": "",
        "kind": kind,
        "agent": agent,
        "says": says,
        "ts": ts,
        "text": make_excerpt(text),
        "advice": advice,
        "command": f"ensemble {words}" if words else None,
    }


def _concern(
    message: Message, kind: str, agent: str | None, says: str, remedy: tuple[str, str]
) -> Need:
    outline = outline_message(message)
    return {
        **make_need(kind, agent, says, outline["ts"], outline["text"], remedy),
        "messageId": outline["messageId"],
        "from": outline["from"],
        "to": outline["to"],
        "state": outline["state"],
        "type": TASK if find_task(message) else message["type"],
    }


def _reply(message: Message, to: str | None, kind: str) -> str:
    return f"send {to} '...' --type {kind} --reply-to {message['messageId']}"


def _take_over(message: Message) -> tuple[str, str]:
    if message["type"] == "handoff":
        return "Give it to another agent", f"reassign {message['messageId']} AGENT"
    return "Answer it yourself", _reply(message, message["from"], "result")


def describe_request(message: Message) -> Need:
    kind = message["type"] or "handoff"
    says = _REQUEST_VERBS.get(kind, "handed you work")
    remedy = "Answer", _reply(message, message["from"], "result")
    return _concern(message, kind, message["from"], says, remedy)


def describe_task(kind: str, task: Message, cause: str) -> Need:
    agent, typed = task["to"], task["typed"]
    if kind == "stalled":
        says = f"{'is gone' if cause == stalls.GONE else 'has gone silent'} and left its task"
        advice = "Give it to another agent (or end it with `ensemble cancel`)"
        need = _concern(task, kind, agent, says, (advice, _take_over(task)[1]))
        return {**need, "cause": cause, "ts": typed["changedAt"]}
    says = "asks" if kind == "question" else "could not finish its task"
    remedy = "Answer in its own window, or", _reply(task, agent, "note")
    if cause:
        remedy = "It has quit, so pass the task on with your answer", f"{_take_over(task)[1]} '...'"
    need = _concern(task, kind, agent, says, remedy)
    need["ts"] = typed["changedAt"]
    return {**need, "reason": make_excerpt(pick_point(typed))} if typed["lastWord"] else need


def describe_result(message: Message) -> Need:
    says = "ended a request of yours" if message.get("notice") else "reports to you"
    remedy = "Read it", f"inbox --agent {message['to']}"
    return _concern(message, "result", message["from"], says, remedy)


def describe_stall(stall: Stall, message: Message, now: float) -> Need:
    worker, cause = stall.worker, stall.cause
    what = f"a {message['type']} from {message['from']}"
    remedy = _take_over(message)
    if cause == stalls.UNTAKEN:
        says = "offered a handoff that nobody has taken"
        remedy = "Give it to an agent", remedy[1]
        return _concern(message, "untaken", message["from"], says, remedy)
    if cause == stalls.OVERDUE:
        says = f"has not {'acked' if message['type'] == 'handoff' else 'read'} {what}"
        return _concern(message, "overdue", worker.name, says, remedy)
    if cause == stalls.GONE:
        says = f"{'was retired' if worker.is_retired else 'is gone'} and left {what}"
    elif cause == stalls.SILENT:
        quiet = format_duration(now - (parse_time(worker.active_at) or now))
        says = f"has been silent for {quiet} on {what}"
    elif cause == stalls.CIRCLE:
        says = f"and {', '.join(stall.circle[1:])} wait for each other"
    else:
        owed = "a result for" if message["type"] == "handoff" else "answering"
        says = f"{'was interrupted' if worker.is_interrupted else 'stopped'} without {owed} {what}"
        # A note that replies to a question would end it, as its answer.
        if message["type"] == "handoff":
            remedy = "Tell it how to go on", _reply(message, worker.name, "note")
    need = _concern(message, "stalled", worker.name, says, remedy)
    since = max(worker.active_at, stall.request.taken_at or stall.request.delivered_at)
    need = {**need, "cause": cause, "ts": since}
    return {**need, "reason": make_excerpt(worker.last_words)} if worker.last_words else need


def describe_hold(held: Message, dependency: Message) -> Need:
    first = dependency["messageId"]
    if dependency.get("cancelled"):
        fate, remedy = "was cancelled", ("Cancel this one too", f"cancel {held['messageId']}")
    else:
        fate, remedy = "failed", ("Have that one tried again", f"reassign {first} AGENT")
    cause = "cancelled" if dependency.get("cancelled") else "failed"
    says = f"will not get a handoff, because the one before it {fate}"
    need = _concern(held, "held", held["to"], says, remedy)
    return {**need, "ts": dependency["doneAt"], "dependency": first, "cause": cause}


def describe_failure(message: Message) -> Need:
    says = f"failed a handoff from {message['from']}"
    remedy = "Have it tried again", f"reassign {message['messageId']} AGENT"
    need = _concern(message, "failed", message["doneBy"], says, remedy)
    return {**need, "ts": message["doneAt"], "reason": make_excerpt(message.get("doneBody"))}


def describe_absence(message: Message, count: int) -> Need:
    says = f"never showed up for {count_things(count, 'message')}"
    remedy = "Start it, or if the name is wrong", f"retire {message['to']}"
    return _concern(message, "absent", message["to"], says, remedy)


def describe_prompt(agent: str, since: str, reason: str) -> Need:
    remedy = "Answer in its own window", ""
    return make_need("permission", agent, "is waiting for your permission", since, reason, remedy)


def describe_error(agent: str, since: str, reason: str, request: Message | None) -> Need:
    says = "was stopped by an error"
    if not request:
        remedy = "Once the cause is gone, prompt it again", ""
        return make_need("error", agent, says, since, reason, remedy)
    nudge = f"send {agent} 'Go on.' --type note --reply-to {request['messageId']}"
    need = _concern(request, "error", agent, says, ("Once the cause is gone, wake it", nudge))
    return {**need, "ts": since, "reason": make_excerpt(reason)}


def describe_cap(agent: str, since: str) -> Need:
    says = "is no longer woken, after many turns in which no work was finished"
    remedy = "Tell it how to go on", f"send {agent} '...' --type note"
    return make_need("capped", agent, says, since, "", remedy)


def describe_stuck(agent: RosterEntry, claims: Sequence[ListedClaim], count: int) -> Need:
    name, says = agent["name"], f"is gone and holds {count_things(count, 'claim')}"
    labels = ", ".join(claim["label"] for claim in claims)
    remedy = "Free them", f"release --all --agent {name}"
    need = make_need("stuck", name, says, agent["lastSeenAt"], labels, remedy)
    return {**need, "claims": list(claims)}


def describe_double_claim(first: Claim, second: Claim, listed: ListedClaim) -> Need:
    labels = ", ".join(dict.fromkeys((first.area.label, second.area.label)))
    flag = "--resource " if second.area.checkout == RESOURCE else ""
    path = quote_word(second.area.path or ".")
    remedy = "End the later claim", f"release {flag}{path} --agent {second.agent}"
    says = f"and {first.agent} both hold"
    need = make_need("clash", second.agent, says, second.event["ts"], labels, remedy)
    return {**need, "claims": [listed]}


def describe_loss(loss: Loss) -> Need:
    says = f"removed uncommitted work of {'yours' if loss.victim == HUMAN else loss.victim}"
    remedy = "Bring it back (or add --dismiss to accept it)", f"undo {loss.change_id}"
    need = make_need("overwritten", loss.by or None, says, loss.ts, name_paths(loss.paths), remedy)
    return {**need, "changeId": loss.change_id}


def describe_wish(agent: str, ts: str, message: str) -> Need:
    remedy = "Commit its lines with its message", f"commit --for {agent}"
    return make_need("uncommitted", agent, "could not commit from its sandbox", ts, message, remedy)


def describe_risk(failure: Failure) -> Need:
    deed = _RISKS[failure.step]
    says = deed if failure.agent else f"An agent {deed}"
    remedy = "Find the cause", "doctor"
    return make_need("unchecked", failure.agent or None, says, failure.ts, failure.reason, remedy)


def describe_gap(gap: Unguarded) -> Need:
    remedy = "Guard it", gap.fix.removeprefix("ensemble ")
    says = f"{'The project' if gap.is_root else 'A worktree'} {gap.problem}"
    return make_need("unguarded", None, says, None, gap.folder, remedy)


def describe_backlog() -> Need:
    says = "Too many requests are open to check them all"
    remedy = "Cancel those that no longer matter", "messages --open"
    return make_need("backlog", None, says, None, "", remedy)
