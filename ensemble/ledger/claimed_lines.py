"""Telling a new holder whose uncommitted lines are in the files that it has claimed."""

from __future__ import annotations

import os

from ensemble.core.claims.areas import RESOURCE, Area, areas_clash
from ensemble.core.errors import EnsembleError
from ensemble.core.names import Name
from ensemble.core.text import make_line, quote_word
from ensemble.work.owners import find_work_tree, list_recorded_paths, list_uncommitted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.event_types import ClaimEvent
    from ensemble.store.project import Project

_FILES_NAMED_MAX = 5


def remark_on_lines(project: Project, agent: str, events: Sequence[ClaimEvent]) -> None:
    """The claims are granted already, so a failure to look must not pass for a refusal."""
    areas = [
        area
        for event in events
        if not event.get("shared")
        if not ((previous := event.get("previous")) and Name(agent) == previous.get("agent"))
        if (area := Area.from_json(event["area"])).checkout != RESOURCE
    ]
    try:
        authors = _find_authors(project, agent, areas) if areas else {}
    except (EnsembleError, OSError) as error:
        project.store.remark(f"Could not see whose uncommitted lines these files hold: {error}")
        return
    if not authors:
        return
    named = list(authors)[:_FILES_NAMED_MAX]
    listing = "; ".join(f"{path} ({', '.join(sorted(authors[path]))})" for path in named)
    rest = f"; and {len(authors) - len(named)} more" * (len(authors) > len(named))
    project.store.remark(
        make_line(
            f"Uncommitted lines of others are in: {listing}{rest}. Keep them. To see them: "
            f"ensemble diff {' '.join(map(quote_word, [] if rest else named))}".rstrip()
        )
    )


def _find_authors(project: Project, agent: str, areas: Sequence[Area]) -> dict[str, set[str]]:
    """Map each file, as the caller would spell it, to the others who have lines in it."""
    workspace = project.workspace
    folder = workspace.find_cwd()

    def is_claimed(location: str) -> bool:
        checkout, path = workspace.split_path(location)
        file = Area(path, checkout, literal=True)
        return any(areas_clash(area, file, workspace) for area in areas)

    tree = find_work_tree(project, folder)
    # Git is asked only if the journal has changes in these very files.
    if not (tree and any(is_claimed(tree.locate(x)) for x in list_recorded_paths(project, tree))):
        return {}
    authors: dict[str, set[str]] = {}
    for one in list_uncommitted(project, folder, besides=[agent]):
        if is_claimed(one.location):
            path = os.path.relpath(one.location, folder).replace(os.sep, "/")
            authors.setdefault(path, set()).add(
                one.agent if one.is_sure else f"probably {one.agent}"
            )
    return authors
