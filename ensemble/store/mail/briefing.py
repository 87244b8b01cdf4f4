"""Gathering what goes into a brief."""

from __future__ import annotations

from ensemble.core.recall.brief import ITEMS_MAX, compose_brief
from ensemble.store.mail.delivery import group_by_reader, list_unread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.event_types import NoteEvent
    from ensemble.core.reports import Brief
    from ensemble.store.snapshot import Snapshot

# More framed messages than this cannot fit into a brief.
_MAIL_CONSIDERED_MAX = 64
_NOTES_MAX = 5
_NOTES_CONSIDERED_MAX = 50
# Notes of the mirror: git tells the first two better, and the last is only a mark.
_ROUTINE_KINDS = ("commit", "push", "answered")


def select_brief(
    snapshot: Snapshot,
    readers: Sequence[str],
    now: str,
    list_standing: Callable[[list[NoteEvent]], list[NoteEvent]] = list,
) -> tuple[Brief, dict[str, list[str]]]:
    agents = [snapshot.find_agent(reader) for reader in readers]
    name = agents[0].name if agents[0] else readers[0]
    unread = sum(agent.unread for agent in agents if agent)
    claims, most = snapshot.list_claims(now), ITEMS_MAX + 1
    held = [claim for claim in claims if claim.is_held_by(name)][:most]
    others = [claim for claim in claims if not claim.is_held_by(name)][:most]
    notes = list_standing(snapshot.list_recent_notes(_NOTES_CONSIDERED_MAX)[::-1])
    content, delivered = compose_brief(
        name,
        mail=list_unread(snapshot, readers, _MAIL_CONSIDERED_MAX),
        unread=unread,
        assigned=[
            message
            for reader in readers
            for message in snapshot.list_open(recipient=reader, limit=most)
            if message["readAt"] or message["ackedBy"]
        ],
        requested=snapshot.list_open(sender=name, limit=most),
        held=[claim.to_report(snapshot.workspace) for claim in held],
        held_by_others=[claim.to_report(snapshot.workspace) for claim in others],
        notes=[one for one in reversed(notes) if one.get("kind") not in _ROUTINE_KINDS][
            :_NOTES_MAX
        ],
    )
    brief: Brief = {
        "agent": name,
        "content": content,
        "delivered": [message["messageId"] for message in delivered],
        "unread": unread - len(delivered),
    }
    return brief, group_by_reader(delivered)
