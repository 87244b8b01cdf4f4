"""Applying change events to the index."""

from __future__ import annotations

from ensemble.core.changes.steps import REMOVED, find_author, list_steps
from ensemble.core.text import make_encodable
from ensemble.store.changes.undoings import end_losses, fold_undoing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from sqlite3 import Cursor

    from ensemble.core.changes.events import ChangeEvent, DismissEvent

    Run = Callable[[str, Sequence[str | int | None]], Cursor]


def name_place(checkout: str, replica: str | None) -> str:
    return make_encodable(f"{checkout}@{replica}" if replica else checkout)


def fold_change(run: Run, seq: int, event: ChangeEvent | DismissEvent) -> None:
    if event["action"] == "change_dismiss":
        end_losses(run, event["changeId"], event.get("only"))
        return
    place = name_place(event["checkout"], event.get("replica"))
    agents = "".join(f" {name.lower()} " for name in event["agents"])
    row = (
        *(seq, event["changeId"], event["ts"], event.get("about"), agents, place),
        " ".join(event["agents"]),
        *(make_encodable(event.get("member") or ""), make_encodable(event.get("head") or "")),
        *(bool(event.get("edit")), bool(event.get("undoes")), bool(event.get("unsure"))),
    )
    if not run(f"INSERT OR IGNORE INTO changes VALUES ({'?, ' * len(row)}NULL)", row).rowcount:
        return
    for path in map(make_encodable, event.get("settled") or ()):
        _settle(run, place, path)
    _fold_files(run, seq, event, place)
    _fold_hits(run, seq, event)
    fold_undoing(run, event)


def name_caller(agents: Sequence[str], member: str) -> str:
    return make_encodable(f"{' '.join(agents).lower()}/{member}")


def _settle(run: Run, place: str, path: str) -> None:
    """A file's weave starts afresh once all of it is committed, unless it holds lost lines."""
    here = "place = ?1 AND path = ?2"
    run(f"DELETE FROM losses WHERE {here} AND NOT is_need", (place, path))
    run(f"UPDATE open_files SET is_dirty = 0 WHERE {here}", (place, path))
    sql = f"DELETE FROM open_files WHERE {here} AND NOT EXISTS (SELECT 1 FROM losses WHERE {here})"
    run(sql, (place, path))


def _fold_files(run: Run, seq: int, event: ChangeEvent, place: str) -> None:
    author = (find_author(event) or "").lower()
    caller = name_caller(event["agents"], event.get("member") or "")
    files = {file["path"]: file for file in event["files"]}
    for step in list_steps(event):
        file = files.get(step.path) or {"path": step.path, "status": "deleted"}
        path, before, after = map(make_encodable, (step.path, step.before, step.after))
        source = make_encodable(file.get("from") or "")
        row = (path, seq, place, author, before, after, bool(file.get("probable")), source)
        run("INSERT OR REPLACE INTO change_files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        run("DELETE FROM losses WHERE path = ? AND place = ? AND version = ?", (path, place, after))
        for mended in file.get("mends") or ():
            end_losses(run, mended, [path])
        is_clean = file.get("clean") or (author and file.get("owners") == [])
        run(
            "INSERT INTO open_files VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT (place, path) DO UPDATE "
            "SET steps = steps + 1, is_dirty = excluded.is_dirty, "
            "sole = CASE sole WHEN excluded.sole THEN sole ELSE '' END",
            (place, path, seq, caller, not is_clean),
        )


def _fold_hits(run: Run, seq: int, event: ChangeEvent) -> None:
    hits = event.get("hits") or []
    hearers = [hit["agent"] for hit in hits] + (event["agents"] if hits else [])
    for name in hearers + [""] * bool(event.get("move")):
        run("INSERT OR IGNORE INTO change_news VALUES (?, ?)", (name.lower(), seq))
    for hit in hits:
        for path in map(make_encodable, hit["paths"] if hit["kind"] == REMOVED else ()):
            run(
                "INSERT OR IGNORE INTO losses SELECT path, place, ?, seq, before, ? "
                "FROM change_files WHERE path = ? AND seq = ?",
                (hit["agent"], bool(hit.get("lost")), path, seq),
            )
