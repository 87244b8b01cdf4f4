"""The rule for moving a handoff, or a typed task, to another worker."""

from __future__ import annotations

from ensemble.core.claims.areas import Area
from ensemble.core.claims.claim import Claim
from ensemble.core.claims.entries import ClaimEntry
from ensemble.core.claims.granting import make_lease
from ensemble.core.claims.releasing import end_claim
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import Aside, ClaimTerms, HoldEvent, SendEvent
from ensemble.core.frozen import Frozen
from ensemble.core.mail import ending
from ensemble.core.mail.asides import list_asides, pass_asides
from ensemble.core.mail.deferred_claims import give_if_free, give_promised, report_withheld
from ensemble.core.mail.framing import cite
from ensemble.core.mail.messages import (
    NEWS_KIND,
    describe_state,
    is_untaken,
    list_workers,
    tells_outcome,
)
from ensemble.core.mail.recipients import check_recipient, is_group
from ensemble.core.mail.tasks import NO_WORDS, TASK, find_task, find_work
from ensemble.core.message_ids import check_handoff, require_message
from ensemble.core.names import ANYONE, EVERYONE, HUMAN, ID_PREFIX, Name, is_name
from ensemble.core.reports import Message
from ensemble.core.secrets import remark_on_secret
from ensemble.core.text import check_body, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.state import State

THREAD_ENTRIES_MAX = 8
_ENTRY_CHARS_MAX = 400


class Trail(Frozen):
    """What the files say of a piece of work. `advice` is for whoever moves it."""

    message_id: str = ""
    diff: str = ""
    whereabouts: str = ""
    advice: str = ""


def require_work(state: State, target: str) -> Message:
    """`target` is an agent's name, or an id. A name that is also the start of an id is a name."""
    name = target.strip()
    if is_name(name) and not name.lower().startswith(ID_PREFIX):
        if work := find_work(state, name):
            return work
        if state.find_agent(name):
            raise EnsembleError(
                "no_work",
                f"{name} has no open task or handoff. A prompt is a task only once its agent "
                "has changed, committed or claimed something.",
                hint="Send the request itself with: ensemble send AGENT '...'",
                value=name,
            )
    return require_message(state, target)


def reassign(
    draft: Draft,
    by: str,
    target: str,
    worker: str,
    words: str = "",
    *,
    new: bool = False,
    trail: Trail | None = None,
) -> SendEvent | HoldEvent:
    """Send open or failed work afresh under its own id, and tell all whom that affects."""
    by, worker = draft.spell(by), draft.spell(worker)
    words = check_body(words, required=False).rstrip()
    message = require_work(draft.state, target)
    message_id, is_offer = message["messageId"], is_group(draft, worker, ANYONE)
    trail = trail if trail and trail.message_id == message_id else Trail()
    _check_move(draft, by, message, worker)
    if not is_offer:
        check_recipient(draft, by, worker, new)
    event = _copy_request(draft, message)
    event.update({"ts": draft.ts, "to": ANYONE if is_offer else worker, "by": by, "via": None})
    event.update({"formerly": message["to"], "offered": is_offer or None})
    deed = f"{by} reassigned {message_id} from {message['to']} to {event['to']}"
    news = f"{deed}: {shorten(words, ending.NOTICE_CHARS_MAX)}" if words else f"{deed}."
    # The handoff itself is sent as it was, so this tells the worker what came of it.
    opening = f"{deed}:" + (" " if words == " ".join(words.split()) else "\n") + words
    briefing = "\n".join([opening if words else news, *_tell_story(draft, message, trail)])
    is_deferred = is_offer or event["action"] == "hold"
    unheard = list_asides(event) if message["status"] == "held" or is_untaken(message) else []
    aside: Aside = {"from": by, "body": briefing, "person": draft.is_person(by)}
    is_news = bool(words or list_workers(message))
    event["asides"] = ([*unheard, *[aside] * is_news] if is_deferred else unheard) or None

    _let_go(draft, by, message, worker, news)
    draft.add(event)
    if event["action"] == "send":
        _move_claims(draft, by, message, event)
        if not is_offer:
            pass_asides(draft, event, worker)
            notice = draft.add_notice(by, worker, briefing, about=message_id)
            remark_on_secret(draft, {**notice, "body": words})
            draft.remarks += [trail.advice] if trail.advice else []
    requester = event["from"]
    involved = [by, worker, *list_workers(message)]
    if not (
        any(draft.is_same_party(requester, x) for x in involved) or draft.is_retired(requester)
    ):
        draft.add_notice(by, requester, news, about=message_id, kind=NEWS_KIND)
    return event


def _copy_request(draft: Draft, message: Message) -> SendEvent | HoldEvent:
    message_id = message["messageId"]
    if last := draft.state.find_hold(message_id) or draft.state.find_send(message_id):
        return last.copy()
    return {
        "ts": draft.ts,
        "action": "send",
        "from": HUMAN,
        "to": str(message["to"]),
        "type": "handoff",
        # A journal may be shared later. On their own machine, readers are shown the words.
        "body": NO_WORDS,
        "messageId": message_id,
    }


def _tell_story(draft: Draft, message: Message, trail: Trail) -> list[str]:
    message_id, lines = message["messageId"], _tell_thread(draft, message)
    if (typed := message.get("typed")) and (words := typed["lastWord"]):
        lines = ["The last word of the agent to which it was typed:", cite(words), *lines]
    if work := draft.state.describe_work(message_id, is_ending=False):
        lines += [f"The changes so far (ensemble changes {message_id} --diff):", *work]
    if trail.diff:
        lines += [cite(trail.diff), "What is uncommitted of this is yours to finish and commit."]
    if trail.whereabouts:
        lines.append(trail.whereabouts)
    return lines or [f"Nothing has been reported on it yet. See: ensemble show {message_id}"]


def _check_move(draft: Draft, by: str, message: Message, worker: str) -> None:
    message_id, state = message["messageId"], describe_state(message)
    check_handoff(message)
    # A typed task counts as done when its turn ends, whatever the person makes of the result.
    if state == "cancelled" or (state == "done" and not find_task(message)):
        raise EnsembleError(
            "message_done",
            f"{message_id} is {state}. Only an open or failed handoff can move.",
            hint=f"Send a new one: ensemble send {worker} '...'",
            value=message_id,
        )
    if is_group(draft, worker, EVERYONE):
        raise EnsembleError(
            "bad_recipient",
            "A handoff has one worker.",
            hint=f"To offer it to the idle agents: ensemble reassign {message_id} {ANYONE}",
            value=worker,
        )
    # A task reaches a new session of the same name only as mail.
    if state != "failed" and not find_task(message) and Name(worker) == message["to"]:
        raise EnsembleError(
            "same_worker",
            f"{message_id} is already with {message['to']}.",
            hint="Name another agent from: ensemble status",
            value=worker,
        )
    ending.refuse_bystander(draft, by, message)


def _let_go(draft: Draft, by: str, message: Message, worker: str, news: str) -> None:
    """Take the handoff out of the old worker's inbox and hands."""
    message_id, old = message["messageId"], str(message["to"])
    if message.get("offered"):
        ending.withdraw_invitations(draft, message_id)
    elif not (message["status"] == "held" or find_task(message) or draft.is_retired(old)):
        draft.add_read(old, [message_id], clear=True, via="reassign")
    ending.drop_side_requests(draft, by, message, all_of_them=True)
    for name in list_workers(message):
        if draft.is_same_party(name, by) or name == worker or draft.is_retired(name):
            continue
        kind = ending.choose_urgency(message)
        draft.add_notice(by, name, f"{news}\n{ending.STOP_ADVICE}", about=message_id, kind=kind)


def _move_claims(draft: Draft, by: str, message: Message, event: SendEvent) -> None:
    message_id, worker = event["messageId"], event["to"]
    old = [name for name in list_workers(message) if name != worker]
    moving: list[tuple[Area, ClaimEntry | ClaimTerms]] = []
    for claim in draft.state.list_claims(draft.ts, handoff=message_id):
        if claim.seq not in draft.ended_claims and any(map(claim.is_held_by, old)):
            moving.append((claim.area, claim.event))
            end_claim(draft, claim, "give", by=by)
    if message.get("failed"):
        freed = draft.state.list_freed_by(message_id)
        moving += [(Area.from_json(one["area"]), one.get("previous") or {}) for one in freed]
    for name in old:
        for claim in _list_taken_meanwhile(draft, message, name):
            moving.append((claim.area, claim.event))
            end_claim(draft, claim, "give", by=by)
    if event.get("offered"):
        if not is_untaken(message):
            event["give"] = [area.to_json() for area, _ in moving]
        return
    if is_untaken(message):
        give_promised(draft, event, worker)
    withheld = []
    for area, before in {area.key: (area, before) for area, before in moving}.values():
        seconds = before.get("ttlSeconds")
        terms: ClaimTerms = {
            "by": by,
            "for": message_id,
            "reason": before.get("reason"),
            "shared": before.get("shared"),
            **make_lease(draft, seconds if isinstance(seconds, (int, float)) else None),
        }
        withheld += give_if_free(draft, event["from"], worker, area, terms)
    report_withheld(draft, event, worker, withheld)


def _list_taken_meanwhile(draft: Draft, message: Message, name: str) -> list[Claim]:
    """List what a worker claimed with no `--for`, from taking this work up until it took other."""

    def find_start(work: Message) -> str:
        return work["ackedBy"][0]["ts"] if work["ackedBy"] else work["readAt"] or "~"

    start = min(find_start(message), message["readAt"] or "~")
    others = [
        find_start(one)
        for kind in ("handoff", TASK)
        for one in draft.state.list_open(recipient=name, kind=kind, status="acked")
        if one["messageId"] != message["messageId"]
    ]
    end = min([*(one for one in others if one > find_start(message)), message["doneAt"] or "~"])
    return [
        claim
        for claim in draft.state.list_claims(draft.ts, agent=name)
        if claim.seq not in draft.ended_claims and not claim.event.get("for")
        if start <= claim.since <= end
    ]


def _tell_thread(draft: Draft, message: Message) -> list[str]:
    """Give the last things said about the handoff, with the answers to what was asked."""
    entries = []
    for event in list(draft.state.iterate_mentions(message["messageId"])):
        said = [event]
        if event["action"] == "send" and event["type"] in ("question", "blocker"):
            said += draft.state.iterate_mentions(event.get("messageId") or "")
        for one in said:
            if tells_outcome(one) and not one.get("notice") and not one.get("cancelled"):
                kind = "failed" if one.get("failed") else one.get("type") or one["action"]
                refs = one.get("refs")
                words = [one.get("body") or "", *(refs if isinstance(refs, list) else ())]
                entries.append(
                    f"> {one['from']} ({kind}): {shorten(' '.join(words), _ENTRY_CHARS_MAX)}"
                )
    if not entries:
        return []
    title = f"The thread so far (all of it: ensemble show {message['messageId']}):"
    return [title, *list(dict.fromkeys(entries))[-THREAD_ENTRIES_MAX:]]
