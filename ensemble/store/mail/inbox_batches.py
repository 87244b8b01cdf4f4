"""Reading an inbox in batches, each of which fits in memory."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.reports import Message
    from ensemble.store.snapshot import Snapshot

BATCH_CHARS = 1024 * 1024


def plan_batches(
    snapshot: Snapshot, agent: str, *, only_unread: bool
) -> tuple[list[list[int]], list[str]]:
    """Give the positions of the mail in an inbox, in batches, and the ids of what is unread."""
    rows = snapshot.connection.execute(
        "SELECT seq, id, unread, length(line) FROM messages CROSS JOIN events USING (seq) "
        f"WHERE {'unread' if only_unread else 'retained'} AND recipient = ? ORDER BY seq",
        (agent,),
    )
    batches: list[list[int]] = []
    unread, room = [], 0
    for seq, handle, is_unread, chars in rows:
        if chars > room:
            batches.append([])
            room = BATCH_CHARS
        batches[-1].append(seq)
        room -= chars
        if is_unread:
            unread.append(handle)
    return batches, unread


def load_batch(snapshot: Snapshot, positions: list[int]) -> list[Message]:
    return snapshot._load_messages(f"WHERE seq IN ({','.join(map(str, positions))}) ORDER BY seq")
