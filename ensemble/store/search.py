"""`search.sqlite`: full-text search, brought up to date by each search so that no write pays."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from unicodedata import normalize

from sqlite_utils import Database

from ensemble.core.event_types import Post
from ensemble.core.text import make_encodable
from ensemble.store import disk
from ensemble.store.index import load_json
from ensemble.store.snapshot import Snapshot
from ensemble.store.transaction import Store

SEARCH_NAME = "search.sqlite"
_BATCH_EVENTS = 2000
# The trigram tokenizer finds any run of three or more characters, in any script.
_TRIGRAM = 3


def fold_text(text: str) -> str:
    return normalize("NFC", make_encodable(text)).casefold().replace("\0", " ")


def search_events(
    store: Store, text: str, *, sender: str | None, kind: str | None, since: str | None, limit: int
) -> list[Post]:
    """List the last messages and notes that hold every word of `text`, in journal order."""

    def run(database: Database) -> list[Post]:
        with closing(database.conn):
            _update(database, store)
            return _query(database, fold_text(text).split(), sender, kind, since, limit)

    try:
        with store.lock(name="search.lock"):
            return _run_on_file(os.path.join(store.folder, SEARCH_NAME), run)
    except (OSError, sqlite3.DatabaseError):
        return run(Database(memory=True))


def _run_on_file(path: str, run: Callable[[Database], list[Post]]) -> list[Post]:
    try:
        disk.append_file(path, b"")
        return run(Database(path))
    except sqlite3.DatabaseError:
        disk.remove_file(path + "-journal")
        disk.replace_file(path, b"")
        return run(Database(path))


def _update(database: Database, store: Store) -> None:
    generation = store.read(lambda snapshot: snapshot.generation)
    if not database.table_names():
        _create(database, generation)
    if database.execute("SELECT generation FROM source").fetchone() != (generation,):
        raise sqlite3.DatabaseError("built from another index")
    while True:
        after = database.execute("SELECT coalesce(max(seq), 0) FROM entries").fetchone()[0]
        rows = store.read(lambda snapshot: list(_read_batch(snapshot, after)))  # noqa: B023
        database.table("entries").insert_all(rows)
        if len(rows) < _BATCH_EVENTS:
            return


def _create(database: Database, generation: str) -> None:
    columns = {"seq": int, "ts": str, "sender": str, "type": str, "text": str, "line": str}
    entries = database.create_table("entries", columns, pk="seq")
    entries.enable_fts(["text"], tokenize="trigram", create_triggers=True)
    database.table("source").insert({"generation": generation})


def _read_batch(snapshot: Snapshot, after: int) -> Iterator[dict[str, object]]:
    rows = snapshot.connection.execute(
        "SELECT seq, line FROM events WHERE seq > ? AND action IN ('send', 'note') "
        "ORDER BY seq LIMIT ?",
        (after, _BATCH_EVENTS),
    )
    for seq, line in rows:
        event = load_json(line)
        yield {
            "seq": seq,
            "ts": event["ts"],
            "sender": event["from"].lower(),
            "type": event.get("type") or "note",
            "text": fold_text("\n".join([event["body"], *(event.get("refs") or ())])),
            "line": line,
        }


def _query(
    database: Database,
    words: list[str],
    sender: str | None,
    kind: str | None,
    since: str | None,
    limit: int,
) -> list[Post]:
    phrases = ['"' + word.replace('"', '""') + '"' for word in words if len(word) >= _TRIGRAM]
    filters = [
        ("seq IN (SELECT rowid FROM entries_fts WHERE entries_fts MATCH ?)", " ".join(phrases)),
        *(("instr(text, ?)", word) for word in set(words) if len(word) < _TRIGRAM),
        ("sender = ?", sender and sender.lower()),
        ("type = ?", kind),
        ("ts >= ?", since),
    ]
    used = [(condition, value) for condition, value in filters if value]
    rows = database.execute(
        f"SELECT line FROM entries WHERE {' AND '.join(condition for condition, _ in used)} "
        "ORDER BY seq DESC LIMIT ?",
        [*(value for _, value in used), limit or -1],
    ).fetchall()
    return [load_json(line) for (line,) in reversed(rows)]
