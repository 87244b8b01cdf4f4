"""Applying change events to the index."""

from __future__ import annotations

from ensemble.core.changes.steps import find_author, list_owners, list_steps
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
    row = (seq, event["changeId"], event["ts"], event.get("about"), agents, place)
    if not run("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, ?, NULL)", row).rowcount:
        return
    for path in map(make_encodable, event.get("settled") or ()):
        run("DELETE FROM uncommitted WHERE place = ? AND path = ?", (place, path))
    _fold_files(run, seq, event, place)
    _fold_hits(run, seq, event)
    fold_undoing(run, event)


def _fold_files(run: Run, seq: int, event: ChangeEvent, place: str) -> None:
    author = (find_author(event) or "").lower()
    owners = {file["path"]: list_owners(event, file) for file in event["files"]}
    for step in list_steps(event):
        path, names = make_encodable(step.path), owners.get(step.path, [])
        before, after = make_encodable(step.before), make_encodable(step.after)
        row = (path, seq, place, author, before, after, " ".join(names))
        run("INSERT OR REPLACE INTO change_files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        run("DELETE FROM losses WHERE path = ? AND place = ? AND version = ?", (path, place, after))
        run(
            "DELETE FROM uncommitted WHERE place = ? AND path = ? "
            "AND NOT instr(?, ' ' || agent || ' ')",
            (place, path, f" {' '.join(names).lower()} "),
        )
        for name in names:
            verb = "UPDATE SET seq = excluded.seq" if name.lower() == author else "NOTHING"
            run(
                "INSERT INTO uncommitted VALUES (?, ?, ?, ?, ?, ?) "
                f"ON CONFLICT (place, path, agent) DO {verb}",
                (place, path, name.lower(), name, seq, seq),
            )


def _fold_hits(run: Run, seq: int, event: ChangeEvent) -> None:
    hits = event.get("hits") or []
    hearers = [hit["agent"] for hit in hits] + (
        event["agents"] if hits and find_author(event) else []
    )
    for name in hearers + [""] * bool(event.get("move")):
        run("INSERT OR IGNORE INTO change_news VALUES (?, ?)", (name.lower(), seq))
    for hit in hits:
        for path in map(make_encodable, hit["paths"] if hit.get("lost") else ()):
            run(
                "INSERT OR IGNORE INTO losses SELECT path, place, ?, seq, before "
                "FROM change_files WHERE path = ? AND seq = ?",
                (hit["agent"], path, seq),
            )
