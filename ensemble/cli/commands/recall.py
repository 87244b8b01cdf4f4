"""`show` and `search`."""

from __future__ import annotations

from collections.abc import Iterator

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import ANY_AGENT, JSON, SINCE, argument, command, option, words
from ensemble.cli.values import parse_limit
from ensemble.core.changes.steps import GUESS_REMARK
from ensemble.core.claims.claim import describe_terms
from ensemble.core.event_types import Post
from ensemble.core.limits import SEARCH_CHARS_MAX
from ensemble.core.mail.framing import quote
from ensemble.core.mail.messages import describe_setting, describe_state
from ensemble.core.recall.search_terms import make_search_excerpt
from ensemble.core.reports import Message
from ensemble.core.text import make_line
from ensemble.ledger.recap import ShownThread

_EXCERPT_CHARS = 160
_STEP_VERBS = {"ack": "acked", "done": "ended", "cancel": "cancelled", "reassign": "reassigned"}


@command(argument("message_id", "ID", "The message id, or a unique start of it."), JSON, ANY_AGENT)
def show_command(call: Call, message_id: str | None) -> None:
    """Print a thread with its claims, pointers and changed files. Marks nothing as read."""
    thread = call.ledger.show(message_id or "")
    call.report(thread, _format_thread(thread))


@command(
    words("text", "TEXT...", "Words that must all occur. A quoted phrase must occur as it is."),
    option("agent", "--from --agent", "NAME", "Only from this sender."),
    option("kind", "--type", "TYPE", "Only of this type of mail, or task, done or change."),
    SINCE,
    option("limit", "--limit", "N", "How many of the latest to list; 0 means all.", "50"),
    JSON,
)
def search_command(
    call: Call, text: list[str], agent: str | None, kind: str | None, since: str | None, limit: str
) -> None:
    """Search tasks, mail, notes, acks, endings, ids and changed files. Whole words come first."""

    def find(wanted: str) -> list[Post]:
        return call.ledger.search(
            wanted, agent=agent, type=kind, since=since, limit=parse_limit(limit)
        )

    # The shell has taken the quotes off a phrase, and left it as one argument.
    loose = " ".join(text)
    wanted = " ".join(
        f'"{one}"' if len(one.split()) > 1 and '"' not in one else one for one in text
    )
    found = find(wanted) if len(wanted) <= SEARCH_CHARS_MAX or wanted == loose else []
    if not found and wanted != loose and (found := find(wanted := loose)):
        remark("Nothing has that exact phrase. These have all of its words.")
    call.report(found, (_format_hit(event, wanted) for event in found))
    if not found:
        remark("Nothing found.")


def _format_hit(event: Post, wanted: str) -> str:
    route = f"{event['from']} → {to}" if (to := event.get("to")) else event["from"]
    handle = event.get("messageId") or event.get("changeId")
    excerpt = make_search_excerpt(
        " ".join([event["body"], *(event.get("refs") or ())]), wanted, _EXCERPT_CHARS
    )
    start = f"{event['ts']} {handle}" if handle else event["ts"]
    return make_line(f"{start} {route} [{event.get('type') or event['action']}] {excerpt}")


def _format_thread(thread: ShownThread) -> Iterator[str]:
    for at, message in enumerate(thread["thread"]):
        yield from [""] if at else []
        yield from _format_message(message)
    for note in thread["notes"]:
        mark = f", mirrored {note.get('kind')}" if note.get("mirrored") else ""
        yield from (
            "",
            make_line(f"note from {note['from']}, {note['ts']}{mark}"),
            quote(note["body"]),
        )
    if thread["claims"]:
        yield from ("", "Claims:")
    for claim in thread["claims"]:
        yield make_line(f"  {claim['label']}: {claim['agent']} ({describe_terms(claim)})")
    if thread["pointers"]:
        yield from ("", "Pointers:", *(f"  {make_line(one)}" for one in thread["pointers"]))
    if thread["files"] or thread["commits"]:
        yield from (
            "",
            make_line(f"Changed on {thread['branch']}:" if thread["branch"] else "Changed:"),
        )
        yield from (make_line(f"  {one['status']} {one['path']}") for one in thread["files"])
        for commit in thread["commits"]:
            yield make_line(f"  commit {commit['id'][:7]} {commit['subject']}")
        yield from [f"  {GUESS_REMARK}"] * thread["guessed"]


def _format_message(message: Message) -> Iterator[str]:
    route = f"{message['from'] or '?'} → {message['to'] or '?'} [{message['type'] or '?'}]"
    parent = f", reply to {message['replyTo']}" if message["replyTo"] else ""
    parent += f", after {', '.join(message['after'])}" if message.get("after") else ""
    state = describe_state(message) + ", late" * message.get("late", False)
    yield f"{message['messageId']} {state} — {route}, {message['ts']}{parent}"
    yield quote(message["body"] or "")
    yield from (f"  {make_line(fact)}" for fact in describe_setting(message))
    if message["readAt"]:
        yield f"  {message['readAt']} read by {message['to']}"
    for step in message["events"]:
        if verb := _STEP_VERBS.get(step["action"]):
            worker = f" to {step['to']}" if step.get("to") else ""
            yield f"  {step['ts']} {verb}{worker} by {step['from']}"
            yield from [quote(step["body"])] if step.get("body") else []
    if (typed := message.get("typed")) and (words := typed["lastWord"]):
        yield from ("  last word:", quote(words))
