"""What an edit's hook saw of its files when it could not have a look at the checkout.

An edit does not queue for the checkout. It leaves each file's bytes here, and whichever look comes
next takes them in, in their order. They are not yet kept contents: git may ignore the file.
"""

from __future__ import annotations

import os
import time

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import Frozen, replace
from ensemble.store import disk
from ensemble.work.contents import read_file
from ensemble.work.picture import FileFinding
from ensemble.work.trees import locate_work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.store.project import Project
    from ensemble.work.trees import Tree


class Sighting(Frozen):
    """A file just before or just after the call with this key."""

    key: str
    path: str
    is_after: bool
    seen_ns: int
    version: str
    data: bytes | None


def sight_files(tree: Tree, key: str, paths: Sequence[str], *, is_after: bool) -> list[Sighting]:
    return [
        Sighting(key, path, is_after, time.time_ns(), *read_file(tree.locate(path)))
        for path in paths
    ]


def _locate(project: Project, sighting: Sighting) -> str:
    return locate_work(project, "sightings", f"{sighting.seen_ns:x}.{sighting.key}")


def leave_sightings(project: Project, sightings: Sequence[Sighting]) -> None:
    disk.make_folder(locate_work(project, "sightings"))
    for number, one in enumerate(sightings):
        # A coarse clock gives the files of one patch the same time, and so the same name.
        one = replace(one, seen_ns=one.seen_ns + number)
        head = [one.key, one.path, one.is_after, one.seen_ns, one.version, one.data is not None]
        disk.replace_file(
            _locate(project, one), [format_json(head).encode(), b"\n", one.data or b""]
        )


def list_waiting(project: Project, tree: Tree) -> list[str]:
    """Name the tree's sightings, oldest first."""
    try:
        names = os.listdir(locate_work(project, "sightings"))
    except OSError:
        return []
    return sorted(name for name in names if name.endswith(f".{tree.key}"))


def load_sightings(project: Project, tree: Tree) -> list[Sighting]:
    found = []
    for name in list_waiting(project, tree):
        location = locate_work(project, "sightings", name)
        head, _, data = disk.read_bytes(location).partition(b"\n")
        try:
            key, path, is_after, seen_ns, version, has_data = parse_json(head.decode() or "0")
            found.append(
                Sighting(key, path, is_after, seen_ns, version, data if has_data else None)
            )
        except (ValueError, TypeError):
            disk.remove_file(location)
    return found


def forget_sightings(project: Project, sightings: Iterable[Sighting]) -> None:
    for one in sightings:
        disk.remove_file(_locate(project, one))


def split_finding(
    whole: FileFinding, sightings: Sequence[Sighting]
) -> list[tuple[FileFinding, Sighting | None]]:
    """Cut a change at the states that were sighted. Each step comes with the one that ends it."""
    steps: list[tuple[FileFinding, Sighting | None]] = []
    version = whole.before
    for one in (*sightings, None):
        after = one.version if one else whole.after
        if after != version:
            steps.append((FileFinding(whole.path, version, after, was_known=whole.was_known), one))
            version = after
    if steps:
        steps[-1] = replace(whole, before=steps[-1][0].before), steps[-1][1]
    return steps
