"""The lines in which agents hear of a change."""

from __future__ import annotations

from ensemble.core.changes.steps import (
    CLAIMED,
    COMMITTED,
    MOVED,
    REMOVED,
    UNDONE,
    describe_move,
    find_author,
    name_agents,
    name_paths,
)
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import make_line, quote_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.changes.events import ChangeEvent, Hit

_PATHS_MAX = 3
_HITS_MAX = 4
_PATHS_ADVISED_MAX = 10


def _name_places(hit: Hit) -> str:
    lines, back = hit.get("lines") or {}, hit.get("back") or {}

    def name(path: str) -> str:
        details = [f"line {lines[path]}"] if path in lines else []
        details += [f"deleted line {back[path]} is back"] if path in back else []
        return path + f" ({'; '.join(details)})" * bool(details)

    return name_paths([name(path) for path in hit["paths"]], _PATHS_MAX)


def _word_hit(hit: Hit, change: ChangeEvent, is_own: bool) -> str:
    who = "you" if is_own else "the user" if hit["agent"] == HUMAN else hit["agent"]
    whose, places = "your" if is_own else f"{who}'s", _name_places(hit)
    if hit["kind"] == REMOVED and change.get("edit"):
        return f"rewrote or removed {whose} uncommitted lines in {places}"
    return {
        REMOVED: f"removed {whose} uncommitted lines from {places}",
        MOVED: f"moved {whose} uncommitted lines from {places} to another file",
        COMMITTED: f"committed {whose} work on {places}",
        CLAIMED: f"changed {places}, which {who} claimed",
    }.get(hit["kind"], f"changed {places}")


def _advise_undo(change: ChangeEvent, hits: Sequence[Hit]) -> str:
    """Only the files in question are named, so that the rest of the change stays."""
    paths = sorted({path for hit in hits for path in hit["paths"]})
    is_all = len(paths) >= len(change["files"]) or len(paths) > _PATHS_ADVISED_MAX
    words = [] if is_all else [quote_word(f"./{one}" if one[:1] == "-" else one) for one in paths]
    return make_line(" ".join(["ensemble undo", change["changeId"], *words]))


def word_hits(change: ChangeEvent, hits: Sequence[Hit], agent: Name) -> list[str]:
    """Give the line, if any, for an agent that `hits` concern or that may have caused them."""
    is_suspect = agent in change["agents"]
    own = [hit for hit in hits if agent == hit["agent"]]
    if undone := change.get("undoes"):
        # The one who undoes has read what that did in the command's own output.
        paths = name_paths([path for hit in own for path in hit["paths"]], _PATHS_MAX)
        who = "the user" if change["agents"] == [HUMAN] else name_agents(change)
        line = f"ensemble: {who} undid {name_paths(undone, 1)} in {paths}. Read before you edit."
        return [line] if own and not is_suspect else []
    told = [hit for hit in (hits if is_suspect else own) if hit["kind"] != UNDONE]
    if not told:
        return []
    deeds = [_word_hit(hit, change, hit in own) for hit in told[:_HITS_MAX]]
    deed = "; ".join(deeds) + "; and more" * (len(told) > _HITS_MAX)
    is_doubting = change["agents"] == [agent] and any(
        hit["kind"] == REMOVED and not (hit.get("lost") or change.get("edit")) for hit in own
    )
    actor = _name_actor(change, agent, is_victim=bool(own))
    if not is_suspect and find_author(change) and _is_probable(change, told):
        actor = f"probably {actor}"
    line = f"ensemble: {'your command, or the user while it ran,' if is_doubting else actor} {deed}"
    harms = [hit for hit in told if hit["kind"] in (REMOVED, CLAIMED)]
    commits = change.get("commits")
    if not harms:
        return [line + (f", in {name_paths([commits[-1]['id'][:7]])}." if commits else ".")]
    if is_doubting or not change["agents"] or (change.get("edit") and not is_suspect):
        return [
            f"{line}. It may be on purpose: see `ensemble changes {change['changeId']} --diff`. "
            f"Only if they must come back: {_advise_undo(change, harms)}"
        ]
    if change.get("edit"):
        return [f"{line}. You can commit this file once those are committed."]
    return [f"{line}. To take that back: {_advise_undo(change, harms)}"]


def _is_probable(change: ChangeEvent, hits: Sequence[Hit]) -> bool:
    """The files only changed while the call ran, so the person's editor may have saved them."""
    probable = {file["path"] for file in change["files"] if file.get("probable")}
    return all(probable.issuperset(hit["paths"]) and hit["kind"] != COMMITTED for hit in hits)


def _name_actor(change: ChangeEvent, agent: Name, *, is_victim: bool) -> str:
    others = " or ".join(name for name in change["agents"] if agent != name)
    if agent not in change["agents"]:
        return name_agents(change) if others else "the user, or a program of theirs,"
    if others:
        return f"a call of {others}, or yours,"
    return (
        "a call of your own team"
        if is_victim
        else "perhaps your call"
        if change.get("unsure")
        else "your call"
    )


def word_move(change: ChangeEvent) -> str:
    move = change.get("move")
    assert move
    who = name_agents(change) if change["agents"] else "someone"
    return (
        f"ensemble: {who} moved this checkout {describe_move(move, change.get('branch'))}. "
        "Read files again before you edit them."
    )
