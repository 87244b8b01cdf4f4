"""Finding things again: the board, a thread, a search, the whole story."""

from __future__ import annotations

from ensemble.core.blocks import BOARD_TITLE, render_view_block, subtract_blocks
from ensemble.core.errors import EnsembleError
from ensemble.core.limits import SEARCH_CHARS_MAX
from ensemble.core.lookup import require_message
from ensemble.core.mail import check_type
from ensemble.core.names import check_name
from ensemble.core.pointers import find_pointers
from ensemble.core.records import Event, Message, Story, Thread
from ensemble.core.story import tell_story
from ensemble.core.text import check_text
from ensemble.core.times import format_time, parse_duration, parse_time
from ensemble.store import disk
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store
from ensemble.store.views import Views


def read_board(snapshot: Snapshot) -> str:
    text = disk.read_view(Views(snapshot).board) or BOARD_TITLE
    _, missing = subtract_blocks(text, snapshot.iterate_notes())
    return text + "".join(map(render_view_block, sorted(missing, key=lambda note: note["ts"])))


def read_thread(snapshot: Snapshot, typed_id: str, now: str) -> Thread:
    message = require_message(snapshot, typed_id)
    thread = [_find_top(snapshot, message)]
    seen = {thread[0]["messageId"]}
    notes: list[Event] = []
    pointers: list[str] = []
    for member in thread:
        pointers += find_pointers(member) if member["type"] == "result" else member.get("refs", [])
        for event in snapshot.iterate_mentions(member["messageId"]):
            if event["action"] == "note":
                notes.append(event)
            if event["action"] in ("note", "done"):
                pointers += find_pointers(event)
            elif (
                (reply := event.get("messageId"))
                and event["action"] == "send"
                and reply not in seen
            ):
                seen.add(reply)
                thread.append(require_message(snapshot, reply))
    order = snapshot.find_positions(seen)
    thread.sort(key=lambda member: order[member["messageId"]])
    return {
        "message": message,
        "thread": thread,
        "notes": notes,
        "claims": [
            claim.to_report(snapshot.workspace)
            for member in thread
            for claim in snapshot.list_claims(now, handoff=member["messageId"])
        ],
        "pointers": list(dict.fromkeys(pointers)),
    }


def _find_top(snapshot: Snapshot, message: Message) -> Message:
    seen = set()
    while (above := message["replyTo"] or message.get("about")) and above not in seen:
        seen.add(above)
        message = snapshot.find_message(above) or message
    return message


def read_story(snapshot: Snapshot, agent: str | None, now: str) -> Story:
    return tell_story(
        snapshot.list_messages(),
        snapshot.iterate_notes(),
        snapshot.iterate_events("done"),
        [claim.to_report(snapshot.workspace) for claim in snapshot.list_claims(now)],
        {one.name.lower() for one in snapshot.list_journalled_agents() if one.retired},
        None if agent is None else check_name(agent),
    )


def search(
    store: Store, text: str, sender: str | None, kind: str | None, since: str | None, limit: int
) -> list[Event]:
    from ensemble.store.search import fold_text, search_events

    text = check_text(text, "search text", SEARCH_CHARS_MAX)
    if not fold_text(text).strip():
        raise EnsembleError(
            "empty_search", "There is nothing to search for.", hint="Try: ensemble search auth.py"
        )
    return search_events(
        store,
        text,
        sender=None if sender is None else check_name(sender),
        kind=None if kind is None else check_type(kind),
        since=None if since is None else _read_since(since, store.clock()),
        limit=limit,
    )


def _read_since(since: str, now: float) -> str:
    moment = parse_time(since) if "-" in since else None
    return format_time(now - parse_duration(since) if moment is None else moment)
