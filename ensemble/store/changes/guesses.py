"""Which handoff a change was for, where its author had several acked. That is always a guess.

It is the one whose request names a changed file or, failing that, the next that its author ends.
"""

from __future__ import annotations

from ensemble.core.text import make_encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.changes.fold import Run

# The changes that the handoff `:about` gets if it ends now.
PENDING = "SELECT seq FROM guesses INDEXED BY open_guesses WHERE is_open AND instr(among, :about)"
_CANDIDATES_MAX = 20
_FILES_MAX = 20
_ACKED = (
    "SELECT other.id, other.seq FROM messages own CROSS JOIN messages other INDEXED BY open_to "
    "WHERE own.id = ? AND +own.type = 'handoff' AND +own.status = 'acked' "
    "AND other.status != 'done' AND other.recipient = own.recipient AND other.status = 'acked' "
    f"AND other.type = 'handoff' ORDER BY other.seq DESC LIMIT {_CANDIDATES_MAX}"
)


def note_guess(run: Run, seq: int, event: ChangeEvent) -> None:
    about = event.get("about")
    candidates = run(_ACKED, (about,)).fetchall() if about else []
    if not candidates[1:]:
        return
    names = [make_encodable(one["path"]).rpartition("/")[2] for one in event["files"][:_FILES_MAX]]
    sql = "SELECT 1 FROM events WHERE seq = ? AND instr(json_extract(line, '$.body'), ?)"
    naming = [
        handle
        for handle, sent in candidates
        if any(run(sql, (sent, name)).fetchone() for name in names)
    ]
    among = naming or [handle for handle, _ in candidates]
    run("INSERT OR IGNORE INTO guesses VALUES (?, ?, ?)", (seq, " ".join(among), len(among) > 1))
    if about not in among:
        run("UPDATE changes SET about = ? WHERE seq = ?", (among[0], seq))


def settle_guesses(run: Run, handoff_id: str) -> None:
    """Its worker has just ended the handoff."""
    pending = PENDING.replace(":about", "?1")
    run(f"UPDATE changes SET about = ?1 WHERE seq IN ({pending})", (handoff_id,))
    run(f"UPDATE guesses SET is_open = 0 WHERE seq IN ({pending})", (handoff_id,))
