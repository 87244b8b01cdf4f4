"""Whose claims stand in an edit's way, and what to tell the editor."""

from __future__ import annotations

import os

from ensemble.core.claims.areas import MAIN_CHECKOUT, OUTSIDE, Area, areas_clash
from ensemble.core.claims.conflicts import describe_conflicts
from ensemble.core.frozen import replace
from ensemble.core.limits import PATH_CHARS_MAX
from ensemble.core.names import Name
from ensemble.core.text import make_encodable, make_line, quote_word
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.journal.file import JOURNAL_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.core.claims.claim import Claim
    from ensemble.core.draft import Draft
    from ensemble.store.checkouts.workspace import Workspace

JOURNAL_PATH = f"{LEDGER_NAME}/{JOURNAL_NAME}"
_UNCLAIMED_FOLDERS = (LEDGER_NAME, ".git")


class Inspection:
    """The claims in an edit's way, and the areas of it that the editor does not hold."""

    def __init__(self) -> None:
        self.rivals: list[tuple[Claim, Area]] = []
        self.unclaimed: list[Area] = []


def resolve_targets(workspace: Workspace, targets: Iterable[tuple[str, bool]]) -> list[Area]:
    """Turn absolute paths, each with whether all below it is meant, into distinct areas."""
    areas: dict[str, Area] = {}
    for path, is_tree in dict.fromkeys(targets):
        # No file can have such a name, and it must not keep the other paths from being checked.
        if "\0" not in path and len(path) <= PATH_CHARS_MAX and path != os.devnull:
            area = workspace.resolve(make_encodable(path), here=True, one_file=True)
            was_tree = area.key in areas and areas[area.key].tree
            areas[area.key] = replace(area, tree=is_tree or was_tree)
    return list(areas.values())


def touches(workspace: Workspace, areas: Sequence[Area], path: str) -> bool:
    """Tell whether any of `areas` covers a file of the main checkout."""
    file = Area(path, MAIN_CHECKOUT, literal=True)
    return any(areas_clash(area, file, workspace) for area in areas)


def inspect(draft: Draft, names: Sequence[str], areas: Sequence[Area]) -> Inspection:
    """`names` are the editor's, then those of the agents that it stands in for."""
    inspection = Inspection()
    for area in areas:
        claims = draft.list_clashing(area)
        rivals = [claim for claim in claims if not _is_own(draft, claim, names)]
        inspection.rivals += [(claim, area) for claim in rivals]
        is_held = any(not area.tree or claim.area.contains(area) for claim in claims)
        is_project = area.checkout != OUTSIDE and area.path.split("/")[0] not in _UNCLAIMED_FOLDERS
        if is_project and not rivals and not is_held:
            inspection.unclaimed.append(area)
    return inspection


def describe_rivals(draft: Draft, rivals: Sequence[tuple[Claim, Area]]) -> str:
    from ensemble.sessions.holders import report_rivals

    return describe_conflicts(report_rivals(draft, rivals), draft.now)


def advise(claim: Claim, area: Area) -> str:
    path, question = quote_word(area.label), quote_word(f"Can you release {claim.area.label}?")
    return (
        make_line(f"Ask:  ensemble send {claim.agent} {question} --type question")
        + "\n"
        + make_line(f"Wait: ensemble claim {path} --wait 5m")
    )


def _is_own(draft: Draft, claim: Claim, names: Sequence[str]) -> bool:
    """A stand-in has the claims that came with a handoff, once it has acked that."""
    if claim.is_held_by(names[0]):
        return True
    purpose = claim.event.get("for")
    if not (purpose and any(map(claim.is_held_by, names))):
        return False
    handoff = draft.state.find_message(purpose)
    acks = handoff["ackedBy"] if handoff else []
    return any(Name(ack["from"]) == names[0] for ack in acks)
