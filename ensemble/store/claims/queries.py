"""Questions about claims, answered from the index."""

from __future__ import annotations

from ensemble.core.claims.areas import OUTSIDE, RESOURCE, Area, areas_clash, paths_meet
from ensemble.core.claims.claim import Claim
from ensemble.core.formats.jsontext import format_json
from ensemble.store.index.database import load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from sqlite3 import Connection

    from ensemble.core.event_types import ReleaseEvent
    from ensemble.store.checkouts.workspace import Workspace

_LIVE = "(expires_at IS NULL OR +expires_at > ?)"
_BELOW = "(anchor >= ? AND anchor < ?)"
_RELEASES_COMPARED_MAX = 200
_EVENTS_RECALLED_MAX = 1000
_INSIDE_ANCHORS, _OUTSIDE_ANCHORS = Area("").anchor, Area("", OUTSIDE).anchor
_DOUBLE_CLAIMS_MAX = 100
# Claims with another agent's at or below their anchor, and those that may enclose the project.
_ABOVE_OTHERS = f"""
SELECT seq FROM claims AS one WHERE instr(anchor, '{_OUTSIDE_ANCHORS}') = 1 OR EXISTS (
    SELECT 1 FROM claims INDEXED BY by_anchor
    WHERE anchor >= one.anchor AND anchor < substr(one.anchor, 1, length(one.anchor) - 1) || '0'
    AND holder != one.holder
)"""


def _select_near(area: Area) -> tuple[str, list[object]]:
    """Write the condition for rows whose anchor is above or below that of `area`."""
    anchor = area.anchor
    above = [anchor[: at + 1] for at, char in enumerate(anchor[:-1]) if char == "/"]
    listed = ", ".join("?" * len(above))
    return f"(anchor IN ({listed}) OR {_BELOW})", [*above, *_bound(anchor)]


def _bound(anchor: str) -> tuple[str, str]:
    return anchor, anchor[:-1] + chr(ord("/") + 1)


class ClaimQueries:
    connection: Connection
    workspace: Workspace

    def _load_claims(self, condition: str, values: Sequence[object]) -> list[Claim]:
        rows = self.connection.execute(
            "SELECT seq, line, area, expires_at FROM claims CROSS JOIN events USING (seq) "
            f"WHERE {condition} ORDER BY +seq",
            values,
        )
        return [
            Claim(seq, load_json(line), Area.from_json(load_json(area)), expires_at)
            for seq, line, area, expires_at in rows
        ]

    def list_claims(
        self, now: str, *, agent: str | None = None, handoff: str | None = None
    ) -> list[Claim]:
        filters = {"holder": agent or None, "handoff": handoff}
        wanted = {column: value for column, value in filters.items() if value}
        clause = "".join(f" AND {column} = ?" for column in wanted)
        return self._load_claims(_LIVE + clause, (now, *wanted.values()))

    def has_uncommitted_files(self) -> bool:
        """Tell whether a new holder could find anybody's lines in its files."""
        sql = "SELECT 1 FROM open_files WHERE is_dirty LIMIT 1"
        return self.connection.execute(sql).fetchone() is not None

    def list_lapsed(self, now: str) -> list[Claim]:
        return self._load_claims("expires_at <= ?", (now,))

    def was_claimed(self, path: str) -> bool:
        """Tell whether one of the latest claim events names this absolute path."""
        sql = (
            "SELECT 1 FROM events WHERE seq > (SELECT max(seq) FROM events) - ? "
            "AND action IN ('claim', 'claim_update', 'release') AND instr(line, ?) LIMIT 1"
        )
        values = (_EVENTS_RECALLED_MAX, format_json(path))
        return self.connection.execute(sql, values).fetchone() is not None

    def list_clashing(self, area: Area, now: str) -> list[Claim]:
        """List the live claims that share a file with `area`, reading only likely ones."""
        near, values = _select_near(area)
        if area.is_one_file:
            near, values = f"{near} AND instr(?, needle)", [*values, area.path.casefold()]
        likely = self._load_claims(f"{near} AND {_LIVE}", (*values, now))
        if area.checkout != RESOURCE:
            # A claim outside the project can still enclose it.
            across = _INSIDE_ANCHORS if area.checkout == OUTSIDE else _OUTSIDE_ANCHORS
            likely += self._load_claims(f"{_BELOW} AND {_LIVE}", (*_bound(across), now))
        return [claim for claim in likely if areas_clash(area, claim.area, self.workspace)]

    def list_double_claims(self, now: str) -> list[tuple[Claim, Claim]]:
        """List pairs of live claims that no rule would have granted together, the older first.

        A v1 program, a merged journal or a moved symbolic link can bring them about.
        """
        suspects = self._load_claims(f"seq IN ({_ABOVE_OTHERS}) AND {_LIVE}", (now,))
        pairs: dict[tuple[int, int], tuple[Claim, Claim]] = {}
        for one in suspects:
            for other in self.list_clashing(one.area, now):
                if not other.is_held_by(one.agent) and not (one.shared and other.shared):
                    first, second = (one, other) if one.seq < other.seq else (other, one)
                    pairs[first.seq, second.seq] = first, second
            if len(pairs) >= _DOUBLE_CLAIMS_MAX:
                break
        return [pairs[key] for key in sorted(pairs)[:_DOUBLE_CLAIMS_MAX]]

    def find_foreign_release(self, area: Area, checkout: str) -> ReleaseEvent | None:
        """Find the last release touching `area`, if it was made from another checkout."""
        near, values = _select_near(area)
        rows = self.connection.execute(
            "SELECT seq, line FROM releases CROSS JOIN events USING (seq) "
            f"WHERE {near} AND (checkout != ? OR length(anchor) <= ?) ORDER BY +seq DESC LIMIT ?",
            (*values, checkout, len(area.anchor), _RELEASES_COMPARED_MAX),
        )
        for _, line in rows:
            release: ReleaseEvent = load_json(line)
            released = Area.from_json(release["area"])
            if release["checkout"] != checkout and paths_meet(area, released):
                return release
            if release["checkout"] == checkout and released.contains(area):
                return None
        return None
