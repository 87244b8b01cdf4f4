"""The recorded steps from which a file's weave is made, and who has inherited whose work."""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.text import make_encodable
from ensemble.store.index.database import load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import ClaimEvent
    from ensemble.store.snapshot import Snapshot

_GIFTS_MAX = 1000


class OpenFile(Frozen):
    """A file with changes since it was last committed whole."""

    first_seq: int
    steps: int
    # The one caller who made them all, if there is one.
    sole: str
    has_losses: bool


class RecordedStep(Frozen):
    """What one change did to one file. `source` is the file's former name, if it was renamed."""

    agents: tuple[str, ...]
    seq: int
    change_id: str
    ts: str
    about: str
    member: str
    head: str
    is_edit: bool
    is_undo: bool
    is_unsure: bool
    is_probable: bool
    before: str
    after: str
    source: str


def find_open_file(snapshot: Snapshot, place: str, path: str) -> OpenFile | None:
    row = snapshot.connection.execute(
        "SELECT first_seq, steps, sole, "
        "EXISTS (SELECT 1 FROM losses WHERE path = ?2 AND place = ?1) FROM open_files "
        "WHERE place = ?1 AND path = ?2",
        (place, make_encodable(path)),
    ).fetchone()
    return OpenFile(*row) if row else None


def list_dirty_paths(snapshot: Snapshot, place: str) -> list[str]:
    """List the files that were last seen to differ from their commit."""
    sql = "SELECT path FROM open_files WHERE place = ? AND is_dirty ORDER BY path"
    return [path for (path,) in snapshot.connection.execute(sql, (place,))]


def list_steps_of(snapshot: Snapshot, place: str, path: str, first_seq: int) -> list[RecordedStep]:
    rows = snapshot.connection.execute(
        "SELECT names, seq, id, ts, coalesce(about, ''), member, head, is_edit, is_undo, "
        "is_unsure, is_probable, before, after, source FROM change_files f "
        "CROSS JOIN changes USING (seq) WHERE path = ? AND seq >= ? AND f.place = ? ORDER BY seq",
        (make_encodable(path), first_seq, place),
    )
    return [RecordedStep(tuple(row[0].split()), *row[1:]) for row in rows]


def list_woven_versions(snapshot: Snapshot) -> set[str]:
    """Name the kept contents that the weaves of uncommitted files, and the open losses, need."""
    rows = snapshot.connection.execute(
        "SELECT before, after FROM open_files o CROSS JOIN change_files f USING (path, place) "
        "WHERE is_dirty AND f.seq >= first_seq UNION SELECT before, after FROM losses "
        "CROSS JOIN change_files USING (path, seq) WHERE is_need"
    )
    return {version for row in rows for version in row if version}


def list_gifts(snapshot: Snapshot, after_seq: int) -> list[tuple[int, ClaimEvent]]:
    """List the last claims that one agent gave to another."""
    rows = snapshot.connection.execute(
        "SELECT seq, line FROM events INDEXED BY gifts WHERE seq > ? AND "
        """action IN ('claim', 'claim_update') AND instr(line, '"via":"give"') """
        "ORDER BY seq DESC LIMIT ?",
        (after_seq, _GIFTS_MAX),
    )
    return [(seq, load_json(line)) for seq, line in rows]
