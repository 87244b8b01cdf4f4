"""Which files of which changes are undone, and the losses that this or a dismissal ends."""

from __future__ import annotations

from ensemble.core.text import make_encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.changes.fold import Run
    from ensemble.store.snapshot import Snapshot


def end_losses(run: Run, change_id: str, only: Sequence[str] | None) -> None:
    sql = "DELETE FROM losses WHERE seq = (SELECT seq FROM changes WHERE id = ?)"
    if not only:
        run(sql, (change_id,))
    for path in only or ():
        run(f"{sql} AND path = ?", (change_id, make_encodable(path)))


def fold_undoing(run: Run, event: ChangeEvent) -> None:
    """A change is undone once every one of its files is."""
    by, only = event["changeId"], event.get("only")
    chosen = set(map(make_encodable, only or ()))
    for undone in event.get("undoes") or ():
        sql = "SELECT path FROM changes CROSS JOIN change_files USING (seq) WHERE id = ?"
        paths = {path for (path,) in run(sql, (undone,))}
        for path in paths & chosen if only else paths:
            run("INSERT OR IGNORE INTO undoings VALUES (?, ?, ?)", (undone, path, by))
        count = run("SELECT count(*) FROM undoings WHERE id = ?", (undone,)).fetchone()[0]
        if count == len(paths):
            run("UPDATE changes SET undone_by = ? WHERE id = ?", (by, undone))
        # Undoing an undo puts back what that took away.
        for earlier, path in run(
            "SELECT id, path FROM undoings WHERE by = ?", (undone,)
        ).fetchall():
            if not only or path in chosen:
                run("DELETE FROM undoings WHERE id = ? AND path = ?", (earlier, path))
                run("UPDATE changes SET undone_by = NULL WHERE id = ?", (earlier,))
        end_losses(run, undone, only)


def list_undone(snapshot: Snapshot, change_id: str) -> dict[str, str]:
    """Give the paths of a change that are undone, each with the id of its undo."""
    sql = "SELECT path, by FROM undoings WHERE id = ?"
    return dict(snapshot.connection.execute(sql, (change_id,)).fetchall())
