"""Typed tasks in the index, and the two things about them that never enter the journal.

The person's words lie in `tasks/ID.md`, so that sharing a ledger cannot carry them off. A prompt
that may yet become a task has only a mark, with no words in it.
"""

from __future__ import annotations

import os

from ensemble.core.frozen import Frozen
from ensemble.core.mail.tasks import TASK
from ensemble.core.names import is_message_id
from ensemble.store import disk
from ensemble.store.checkouts.spare import spare_copy
from ensemble.store.presence import PRESENCE_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.reports import Message
    from ensemble.store.snapshot import Snapshot

TASKS_NAME = "tasks"
# How plainly a prompt is work of its own, and not a word about what the agent has in hand.
FOLLOWS, PLAIN, NEW = range(3)
_MARK_BYTES_MAX = 200
_TASK_ROWS = f"SELECT id FROM messages INDEXED BY tasks WHERE type = '{TASK}'"


class PromptMark(Frozen):
    """The task that an agent's next change is for, and the journal's length at its prompt."""

    task_id: str
    seq: int
    novelty: int


def _locate_mark(ledger: str, agent: str) -> str:
    return os.path.join(ledger, PRESENCE_NAME, f"{agent.lower()}.task")


def write_mark(ledger: str, agent: str, mark: PromptMark | None) -> None:
    path = _locate_mark(ledger, agent)
    if mark is None:
        disk.remove_file(path)
    else:
        disk.make_folder(os.path.dirname(path))
        disk.replace_file(path, f"{mark.task_id} {mark.seq} {mark.novelty}".encode())


def read_mark(ledger: str, agent: str) -> PromptMark | None:
    try:
        text = disk.read_bytes(_locate_mark(ledger, agent), _MARK_BYTES_MAX).decode("ascii")
        task_id, seq, novelty = text.split()
        return PromptMark(task_id, int(seq), int(novelty)) if is_message_id(task_id) else None
    except (OSError, ValueError):
        return None


def write_words(ledger: str, task_id: str, words: str) -> None:
    path = os.path.join(ledger, TASKS_NAME, f"{task_id}.md")
    disk.make_folder(os.path.dirname(path))
    disk.replace_file(path, disk.encode_view(words + "\n"))
    spare_copy(os.path.dirname(ledger), path)


def read_words(ledger: str, task_id: str) -> str:
    try:
        return disk.read_view(os.path.join(ledger, TASKS_NAME, f"{task_id}.md")).rstrip("\n")
    except OSError:
        return ""


def list_tasks(
    snapshot: Snapshot, *, agent: str | None = None, only_open: bool = False, limit: int = 0
) -> list[Message]:
    """List the last typed tasks, oldest first. One that was reassigned is a handoff instead."""
    clause = " AND recipient = :agent" * bool(agent) + " AND +status != 'done'" * only_open
    rows = snapshot.connection.execute(
        f"{_TASK_ROWS}{clause} ORDER BY seq DESC LIMIT :limit",
        {"agent": agent, "limit": limit or -1},
    ).fetchall()
    return [message for (handle,) in rows[::-1] if (message := snapshot.find_message(handle))]


def find_current_work(snapshot: Snapshot, agent: str) -> str | None:
    """Give the id of the handoff or task that what an agent does now is `about`.

    A task may not be in the journal yet: the change that names it is what makes it one.
    """
    handoff, acked_seq = _find_handoff(snapshot, agent.lower())
    mark = read_mark(snapshot.workspace.ledger, agent)
    if mark is None or acked_seq > mark.seq:
        return handoff
    sql = "SELECT type, ending FROM messages WHERE id = ?"
    row = snapshot.connection.execute(sql, (mark.task_id,)).fetchone()
    if row:
        return mark.task_id if row == (TASK, None) else handoff
    is_its_own = not handoff or mark.novelty >= (NEW if acked_seq else PLAIN)
    return mark.task_id if is_its_own else handoff


def _find_handoff(snapshot: Snapshot, key: str) -> tuple[str | None, int]:
    """Find the open handoff that an agent acked last, with that ack's position, or read last."""
    run = snapshot.connection.execute
    row = (
        run(
            "SELECT m.id, n.seq FROM messages m INDEXED BY open CROSS JOIN mentions n "
            "ON n.id = m.id CROSS JOIN events e ON e.seq = n.seq WHERE status != 'done' "
            "AND type = 'handoff' AND action = 'ack' "
            "AND lower(json_extract(line, '$.from')) = :key AND (recipient = :key OR NOT EXISTS ("
            "SELECT 1 FROM mentions later CROSS JOIN events USING (seq) "
            "WHERE later.id = m.id AND later.seq > n.seq AND action != 'send')) "
            "ORDER BY n.seq DESC LIMIT 1",
            {"key": key},
        ).fetchone()
        or run(
            "SELECT id, 0 FROM messages WHERE status != 'done' AND recipient = ? "
            "AND type = 'handoff' AND NOT unread ORDER BY +seq DESC LIMIT 1",
            (key,),
        ).fetchone()
    )
    return (str(row[0]), int(row[1])) if row else (None, 0)
