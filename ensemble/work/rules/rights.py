"""Which files of a change an agent may take back without asking the user."""

from collections.abc import Callable, Sequence

from ensemble.core.changes.events import ChangedFile, ChangeEvent, Hit
from ensemble.core.changes.steps import CLAIMED, REMOVED, find_author
from ensemble.core.names import Name


def list_harms(change: ChangeEvent, file: ChangedFile) -> list[Hit]:
    """List the hits whose lines, or whose claimed file, undoing this file would give back."""
    paths = {file["path"], file.get("from")}
    return [
        hit
        for hit in change.get("hits") or ()
        if hit["kind"] in (REMOVED, CLAIMED) and not paths.isdisjoint(hit["paths"])
    ]


def may_take_back(
    change: ChangeEvent, file: ChangedFile, names: Sequence[str], has_new_lines: Callable[[], bool]
) -> bool:
    """It may if it surely made the change, or to give back what the change took.

    Lines that the change wrote stay if they may be the person's, unless the one who asks was harmed
    and another agent is a suspect.
    """
    own, harms = set(map(Name, names)), list_harms(change, file)
    if Name(find_author(change) or "") in own and not file.get("probable"):
        return True
    if change.get("undoes") or not harms:
        return False
    if any(Name(hit["agent"]) in own for hit in harms):
        return not own.issuperset(map(Name, change["agents"])) or not has_new_lines()
    return not own.isdisjoint(map(Name, change["agents"])) and not has_new_lines()
