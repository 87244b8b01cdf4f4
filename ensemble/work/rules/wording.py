"""The lines in which agents hear of a change."""

from __future__ import annotations

from ensemble.core.changes.steps import (
    CLAIMED,
    COMMITTED,
    REMOVED,
    describe_move,
    find_author,
    name_agents,
    name_paths,
)
from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent, Hit

_PATHS_MAX = 3
_HITS_MAX = 4


def is_loss(change: ChangeEvent, agent: str) -> bool:
    hits = change.get("hits") or ()
    return any(hit["kind"] == REMOVED and Name(agent) == hit["agent"] for hit in hits)


def _word_hit(hit: Hit, whose: str, who: str) -> str:
    paths = name_paths(hit["paths"], _PATHS_MAX)
    if hit["kind"] == REMOVED:
        return f"removed {whose} uncommitted lines from {paths}"
    if hit["kind"] == COMMITTED:
        return f"committed {whose} work on {paths}"
    if hit["kind"] == CLAIMED:
        return f"changed {paths}, which {who} claimed"
    return f"changed {paths}, where {who} uncommitted work"


def _word_line(change: ChangeEvent, actor: str, deeds: Sequence[str], hits: Sequence[Hit]) -> str:
    deed = "; ".join(deeds[:_HITS_MAX]) + "; and more" * (len(deeds) > _HITS_MAX)
    if undone := change.get("undoes"):
        deed = f"undid {name_paths(undone, 1)}, which {deed}"
    commits = change.get("commits")
    if commits and all(hit["kind"] == COMMITTED for hit in hits):
        return f"ensemble: {actor} {deed}, in {name_paths([commits[-1]['id'][:7]])}."
    return f"ensemble: {actor} {deed}. To take that back: ensemble undo {change['changeId']}"


def word_hits(change: ChangeEvent, agent: str) -> list[str]:
    """Give the line, if there is one, for the agent that made a change or for one that it hit."""
    hits = change.get("hits") or []
    if Name(agent) == find_author(change):
        # The one who undoes has read what that did in the command's own output.
        hits = [] if change.get("undoes") else hits
        deeds = [_word_hit(hit, f"{hit['agent']}'s", f"{hit['agent']} has") for hit in hits]
        return [_word_line(change, "your call", deeds, hits)] if hits else []
    hits = [hit for hit in hits if Name(agent) == hit["agent"]]
    deeds = [_word_hit(hit, "your", "you have") for hit in hits]
    return [_word_line(change, name_agents(change), deeds, hits)] if hits else []


def word_move(change: ChangeEvent) -> str:
    move = change.get("move")
    assert move
    who = name_agents(change) if change["agents"] else "someone"
    return (
        f"ensemble: {who} moved this checkout {describe_move(move, change.get('branch'))}. "
        "Read files again before you edit them."
    )
