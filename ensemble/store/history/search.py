"""`search.sqlite`: full-text search, brought up to date by each search so that no write pays."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

from sqlite_utils import Database

from ensemble.core.event_types import Post
from ensemble.core.formats.jsontext import format_json
from ensemble.core.mail.tasks import TASK
from ensemble.core.names import HUMAN
from ensemble.core.recall.search_terms import SearchTerm, fold_text
from ensemble.store import disk
from ensemble.store.index.database import load_json
from ensemble.store.mail.tasks import read_words
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store

Hit: TypeAlias = Post
"""An event that was found. Each has `from` and `body`, which for a change lists its files."""

SEARCH_NAME = "search.sqlite"
SEARCH_LOCK_NAME = "search.lock"
_LAYOUT = "3"
_BATCH_EVENTS = 2000
# The trigram tokenizer finds any run of three or more characters, in any script.
_TRIGRAM = 3
_ID_FIELDS = ("messageId", "replyTo", "about", "changeId")


class SearchFilter(NamedTuple):
    sender: str | None = None
    kind: str | None = None
    since: str | None = None


def search_events(
    store: Store, terms: Sequence[SearchTerm], wanted: SearchFilter, limit: int
) -> tuple[list[Hit], list[Hit]]:
    """Give the last events that hold every term as a whole word, and those that hold them in part.

    Both are in journal order, and the first fill `limit` before any of the second count.
    """

    def run(database: Database) -> tuple[list[Hit], list[Hit]]:
        with closing(database.conn):
            _update(database, store)
            return _rank(_iterate_rows(database, terms, wanted), terms, limit)

    try:
        with store.lock(name=SEARCH_LOCK_NAME):
            return _run_on_file(os.path.join(store.folder, SEARCH_NAME), run)
    except (OSError, sqlite3.DatabaseError):
        return run(Database(memory=True))


def _run_on_file(
    path: str, run: Callable[[Database], tuple[list[Hit], list[Hit]]]
) -> tuple[list[Hit], list[Hit]]:
    try:
        disk.append_file(path, b"")
        return run(Database(path))
    except sqlite3.DatabaseError:
        disk.remove_file(path + "-journal")
        disk.replace_file(path, b"")
        return run(Database(path))


def _update(database: Database, store: Store) -> None:
    generation = store.read(lambda snapshot: f"{snapshot.generation}/{_LAYOUT}")
    if not database.table_names():
        _create(database, generation)
    if database.execute("SELECT generation FROM source").fetchone() != (generation,):
        raise sqlite3.DatabaseError("built from another index")
    after = database.execute("SELECT coalesce(max(seq), 0) FROM entries").fetchone()[0]
    while batch := store.read(lambda snapshot: _read_batch(snapshot, after)):  # noqa: B023
        rows = (_make_row(store.folder, seq, load_json(line)) for seq, line in batch)
        database.table("entries").insert_all(filter(None, rows))
        after = batch[-1][0]


def _create(database: Database, generation: str) -> None:
    texts = dict.fromkeys(("ts", "sender", "type", "text", "ids", "line"), str)
    entries = database.create_table("entries", {"seq": int, **texts}, pk="seq")
    entries.enable_fts(["text", "ids"], tokenize="trigram", create_triggers=True)
    database.table("source").insert({"generation": generation})


def _read_batch(snapshot: Snapshot, after: int) -> list[tuple[int, str]]:
    return snapshot.connection.execute(
        "SELECT seq, line FROM events WHERE seq > ? "
        "AND action IN ('send', 'hold', 'note', 'ack', 'done', 'change', 'task') "
        "ORDER BY seq LIMIT ?",
        (after, _BATCH_EVENTS),
    ).fetchall()


def _make_row(ledger: str, seq: int, event: Any) -> dict[str, object] | None:
    action = event["action"]
    if action == "change":
        paths = "\n".join(one["path"] for one in event["files"])
        event = {**event, "from": next(iter(event["agents"]), "nobody"), "body": paths}
    elif action == TASK and event.get("since"):
        words = read_words(ledger, event["messageId"])
        event = {**event, "from": HUMAN, "to": event["agent"], "body": words}
    elif action == TASK:
        event = {**event, "from": event["agent"]}
    body, refs = event.get("body") or "", event.get("refs") or ()
    if body.startswith("auto-closed by ") or not (body or refs):
        return None
    return {
        "seq": seq,
        "ts": event["ts"],
        "sender": event["from"].lower(),
        "type": event.get("type") or action,
        "text": "\n".join(map(fold_text, [body, *refs])),
        "ids": " ".join(str(event.get(field) or "") for field in _ID_FIELDS).lower(),
        "line": format_json({**event, "body": body}),
    }


def _iterate_rows(
    database: Database, terms: Sequence[SearchTerm], wanted: SearchFilter
) -> Iterator[tuple[str, str, str]]:
    """Give the text, ids and event of each row that holds every term, the latest first."""
    clauses = [
        ("" if term.may_be_id else "text : ") + '"' + term.text.replace('"', '""') + '"'
        for term in terms
        if len(term.text) >= _TRIGRAM
    ]
    filters = [
        ("seq IN (SELECT rowid FROM entries_fts WHERE entries_fts MATCH ?)", " AND ".join(clauses)),
        *(("instr(text, ?)", term.text) for term in terms if len(term.text) < _TRIGRAM),
        ("sender = ?", wanted.sender and wanted.sender.lower()),
        ("type = ?", wanted.kind),
        ("ts >= ?", wanted.since),
    ]
    used = [(condition, value) for condition, value in filters if value]
    return database.execute(
        f"SELECT text, ids, line FROM entries WHERE {' AND '.join(one for one, _ in used)} "
        "ORDER BY seq DESC",
        [value for _, value in used],
    )


def _rank(
    rows: Iterator[tuple[str, str, str]], terms: Sequence[SearchTerm], limit: int
) -> tuple[list[Hit], list[Hit]]:
    whole: list[str] = []
    partial: list[str] = []
    for text, ids, line in rows:
        loose = [
            term
            for term in terms
            if not (term.find_whole(text) or (term.may_be_id and term.text in ids))
        ]
        if not loose:
            whole.append(line)
            if len(whole) == limit:
                break
        elif not any(term.is_phrase for term in loose) and (not limit or len(partial) < limit):
            partial.append(line)
    del partial[limit - len(whole) if limit else len(partial) :]
    return [*map(load_json, reversed(whole))], [*map(load_json, reversed(partial))]
