"""Commits whose answer was lost: finding out what became of them, and not repeating them."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import JournalRecord
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.formats.times import parse_time
from ensemble.store import disk
from ensemble.store.postgres import limits

if TYPE_CHECKING:
    from ensemble.core.draft import Draft
    from ensemble.store.postgres.database import Database, Remote
    from ensemble.store.postgres.replica import Tail

_DOUBTS_NAME = "unconfirmed"
# What a repeated command would add again. A reply may bring a `done` along, so posts come first.
_POSTS, _ANSWERS = ("send", "note"), ("ack", "done")


def settle(database: Database, tail: Tail, folder: str, wait_seconds: float) -> bool:
    """Tell whether `tail` was committed. Holding the lock proves that its transaction is over."""
    give_up_at = time.monotonic() + min(wait_seconds, limits.ANSWER_SECONDS)
    while True:
        try:
            with database.borrow() as remote:
                remote.lock(wait_seconds)
                return remote.holds(tail.start.offset, tail.data)
        except EnsembleError:
            if time.monotonic() + limits.RECONNECT_SECONDS >= give_up_at:
                raise _record(folder, tail) from None
        time.sleep(limits.RECONNECT_SECONDS)


def _record(folder: str, tail: Tail) -> EnsembleError:
    hint = "Run the same command here once the database is back: it will count only once."
    try:
        disk.make_folder(os.path.join(folder, _DOUBTS_NAME))
        name = f"{tail.start.offset}-{tail.end.checksum:08x}.jsonl"
        disk.replace_file(os.path.join(folder, _DOUBTS_NAME, name), tail.data, durable=True)
    except OSError:
        hint = "See whether it counted before you try again: ensemble timeline --limit 5"
    return EnsembleError(
        "unconfirmed",
        "The database went out of reach during the commit, so this may or may not have counted.",
        hint=hint,
    )


def recall_repeat(remote: Remote, folder: str, draft: Draft) -> bool:
    """If `draft` repeats an unconfirmed commit that did count, give it that commit's events."""
    doubts = os.path.join(folder, _DOUBTS_NAME)
    for name in sorted(os.listdir(doubts)) if os.path.isdir(doubts) else ():
        path = os.path.join(doubts, name)
        data = disk.read_bytes(path)
        try:
            offset = int(name.partition("-")[0])
            earlier = _list_repeatable([parse_json(line.decode()) for line in data.splitlines()])
        except (ValueError, AttributeError):
            continue
        sent_at = parse_time(earlier[0].get("ts")) if earlier else None
        if draft.now - (sent_at or 0) > limits.DOUBT_SECONDS or not remote.holds(offset, data):
            _forget(path)
            continue
        again = _list_repeatable(draft.events)
        if list(map(_spell_intent, again)) == list(map(_spell_intent, earlier)):
            for event, first in zip(again, earlier, strict=True):
                event.clear()
                event.update(first)
            _forget(path)
            return True
    return False


def _list_repeatable(events: Sequence[Any]) -> list[dict[str, Any]]:
    posts = [one for one in events if one.get("action") in _POSTS and not one.get("notice")]
    return posts or [one for one in events if one.get("action") in _ANSWERS]


def _spell_intent(event: JournalRecord) -> str:
    made_up = ("ts", "tx", "messageId") if event["action"] in _POSTS else ("ts", "tx")
    return format_json({key: event[key] for key in event if key not in made_up})


def _forget(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
