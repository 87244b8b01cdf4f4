"""Questions about the commits that change events list."""

from __future__ import annotations

from ensemble.store.index.database import load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.events import ChangeEvent
    from ensemble.store.snapshot import Snapshot

COMMITTINGS_RECALLED_MAX = 500
_CHANGES_SEARCHED_MAX = 20_000


def list_committings(snapshot: Snapshot) -> list[ChangeEvent]:
    """List the last changes in which a commit was made, oldest first."""
    rows = snapshot.connection.execute(
        "SELECT line FROM (SELECT seq FROM changes ORDER BY seq DESC LIMIT ?) "
        "CROSS JOIN events USING (seq) WHERE instr(line, '\"commits\":') ORDER BY seq DESC LIMIT ?",
        (_CHANGES_SEARCHED_MAX, COMMITTINGS_RECALLED_MAX),
    )
    return [load_json(line) for (line,) in rows][::-1]
