"""Questions about changes to files, answered from the index."""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.text import make_encodable
from ensemble.store.changes.guesses import PENDING
from ensemble.store.index.database import load_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.events import ChangeEvent, WorkSummary
    from ensemble.store.snapshot import Snapshot

_CHANGES = "SELECT line FROM changes c CROSS JOIN events USING (seq)"
_ID_MATCHES_MAX = 5
_REVISIONS_RECALLED_MAX = 50
_NEWS_MAX = 200


class Loss(Frozen):
    """Lines of `victim` that a command of `by` removed, and nobody has brought back."""

    change_id: str
    ts: str
    by: str
    victim: str
    paths: tuple[str, ...]


class Revision(Frozen):
    """What one change did to one file. `author` is a key, and empty unless it is certain."""

    seq: int
    author: str
    before: str
    after: str


def list_changes(
    snapshot: Snapshot,
    *,
    about: str | None = None,
    path: str | None = None,
    checkout: str | None = None,
    agent: str | None = None,
    since: str | None = None,
    limit: int = 0,
    is_ending: bool = False,
) -> list[ChangeEvent]:
    """List the last changes, oldest first. `path` is a file or folder below the root.

    `is_ending` adds those that `about` gets by ending now.
    """
    filters = {
        f"(about = :about OR seq IN ({PENDING}))" if is_ending else "about = :about": about,
        "seq IN (SELECT seq FROM change_files WHERE path = :path "
        "OR (path >= :path || '/' AND path < :path || '0'))": path,
        "instr(place || '@', :checkout || '@') = 1": checkout,
        "instr(agents, ' ' || lower(:agent) || ' ')": agent,
        "ts >= :since": since,
    }
    clause = " AND ".join(sql for sql, value in filters.items() if value) or "1"
    values = {"about": about, "path": path, "checkout": checkout, "agent": agent, "since": since}
    rows = snapshot.connection.execute(
        "SELECT line, (SELECT c.about FROM guesses WHERE seq = c.seq) FROM changes c "
        f"CROSS JOIN events USING (seq) WHERE {clause} ORDER BY seq DESC LIMIT {int(limit) or -1}",
        {name: make_encodable(value or "") for name, value in values.items()},
    )
    found: list[ChangeEvent] = []
    for line, guess in rows:
        found.append(load_json(line))
        if guess:
            found[-1]["about"], found[-1]["guessed"] = guess, True
    return found[::-1]


def match_changes(snapshot: Snapshot, prefix: str) -> list[ChangeEvent]:
    """List a few of the changes whose id starts so."""
    rows = snapshot.connection.execute(
        f"{_CHANGES} WHERE id >= ? AND id < ? ORDER BY id LIMIT ?",
        (prefix, prefix + "\x7f", _ID_MATCHES_MAX),
    )
    return [load_json(line) for (line,) in rows]


def summarise_work(
    snapshot: Snapshot, handoff_id: str, *, is_ending: bool = False
) -> WorkSummary | None:
    """Give the net effect of the changes made for a handoff, if there are any."""
    changes = list_changes(snapshot, about=handoff_id, is_ending=is_ending)
    if not changes:
        return None
    from ensemble.core.changes.steps import join_steps, list_files, list_steps, report_file

    steps = join_steps(step for change in changes for step in list_steps(change))
    return {
        "files": [report_file(file) for file in list_files(steps)],
        "branch": changes[-1].get("branch"),
        "commits": [commit for change in changes for commit in change.get("commits") or ()],
        "changes": len(changes),
        "guessed": any(change.get("guessed") for change in changes),
    }


def list_losses(snapshot: Snapshot, limit: int = 20) -> list[Loss]:
    """List the last losses that are neither undone nor dismissed, oldest first."""
    run = snapshot.connection.execute
    groups = run(
        "SELECT DISTINCT seq, victim FROM losses WHERE is_need ORDER BY seq DESC, victim LIMIT ?",
        (limit or -1,),
    )
    losses = []
    for seq, victim in groups.fetchall()[::-1]:
        change: ChangeEvent = load_json(run(f"{_CHANGES} WHERE seq = ?", (seq,)).fetchone()[0])
        rows = run("SELECT path FROM losses WHERE seq = ? AND victim = ?", (seq, victim))
        paths = tuple(path for (path,) in rows)
        by = " or ".join(change["agents"])
        losses.append(Loss(change["changeId"], change["ts"], by, victim, paths))
    return losses


def list_revisions(snapshot: Snapshot, place: str, path: str) -> list[Revision]:
    """List the last changes to one file, the newest first."""
    rows = snapshot.connection.execute(
        "SELECT seq, author, before, after FROM change_files "
        "WHERE path = ? AND place = ? ORDER BY seq DESC LIMIT ?",
        (make_encodable(path), place, _REVISIONS_RECALLED_MAX),
    )
    return [Revision(*row) for row in rows]


def list_news(snapshot: Snapshot, agent: str, since: str) -> list[str]:
    """Name the last standing changes that concern an agent, or that moved a branch.

    Of those before `since`, only its open losses count.
    """
    rows = snapshot.connection.execute(
        "SELECT id FROM changes WHERE seq IN (SELECT seq FROM change_news WHERE agent IN (?1, '') "
        "ORDER BY seq DESC LIMIT ?3) AND undone_by IS NULL "
        "AND (ts >= ?2 OR seq IN (SELECT seq FROM losses WHERE victim = ?1 AND is_need)) "
        "ORDER BY seq",
        (agent.lower(), since, _NEWS_MAX),
    )
    return [one for (one,) in rows]


def list_still_gone(snapshot: Snapshot, change_id: str) -> set[tuple[str, str]]:
    """Give each author, by key, and path whose lines a change removed and nothing has restored."""
    sql = (
        "SELECT lower(victim), path FROM losses WHERE seq = (SELECT seq FROM changes WHERE id = ?)"
    )
    return set(snapshot.connection.execute(sql, (change_id,)))
