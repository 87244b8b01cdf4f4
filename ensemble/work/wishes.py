"""Commits that an agent's sandbox kept it from making, with their messages."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import Frozen
from ensemble.core.names import Name, is_name
from ensemble.store import disk
from ensemble.work.trees import locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.store.project import Project

_FOLDER_NAME = "wishes"


class Wish(Frozen):
    agent: str
    ts: str
    message: str
    # The project's folder in the agent's checkout, and the paths that it named from there.
    folder: str
    paths: list[str]


def _locate(project: Project, agent: str) -> str:
    return locate_work(project, _FOLDER_NAME, f"{Name(agent).key}.json")


def keep_wish(project: Project, wish: Wish) -> None:
    disk.make_folder(locate_work(project, _FOLDER_NAME))
    disk.replace_file(_locate(project, wish.agent), format_json(vars(wish)).encode(), durable=True)


def drop_wish(project: Project, agent: str) -> None:
    disk.remove_file(_locate(project, agent))


def find_wish(project: Project, agent: str) -> Wish | None:
    try:
        wish = Wish(**parse_json(disk.read_bytes(_locate(project, agent)).decode() or "0"))
        return wish if is_name(wish.agent) and os.path.isdir(wish.folder) else None
    except (OSError, ValueError, TypeError):
        return None


def list_wishes(project: Project) -> list[Wish]:
    """List those whose agent still has lines that it could commit."""
    folder = locate_work(project, _FOLDER_NAME)
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else ()
    wishes = [one for name in names if (one := find_wish(project, name.removesuffix(".json")))]
    if not wishes:
        return []
    from ensemble.work.owners import list_uncommitted

    authors = {
        folder: [work.agent for work in list_uncommitted(project, folder)]
        for folder in {wish.folder for wish in wishes}
    }
    return [wish for wish in wishes if wish.agent in authors[wish.folder]]
