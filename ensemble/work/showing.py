"""The uncommitted lines, by author."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from ensemble.core.changes.steps import name_paths
from ensemble.core.claims.areas import OUTSIDE
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, Name, check_name
from ensemble.core.text import make_line, shorten
from ensemble.store.project import Project
from ensemble.work.looking import catch_up
from ensemble.work.owners import find_work_tree, list_recorded_paths
from ensemble.work.rules.authors import is_within
from ensemble.work.rules.diffs import format_hunks
from ensemble.work.rules.lines import join_file
from ensemble.work.sheets import Sheet, list_unrecorded, load_sheets
from ensemble.work.trees import Tree, group_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.changes.reports import AuthorDiff

# Of the files that only the person has touched, as in an unignored folder of dependencies.
UNRECORDED_SHOWN_MAX = 500


def require_tree(project: Project) -> Tree:
    """Give the checkout in which a command runs, or else the main one."""
    here = project.workspace.find_cwd()
    is_outside = project.workspace.split_path(os.path.realpath(here))[0] == OUTSIDE
    tree = find_work_tree(project, project.root if is_outside else here)
    if tree is None or not tree.top:
        raise EnsembleError(
            "no_repository",
            f"{project.root} is not in a git repository, so nothing in it is uncommitted.",
            hint="See what changed with: ensemble changes --diff",
        )
    if not project.config.track:
        raise EnsembleError(
            "not_tracked",
            "With `track: off`, nothing records whose lines are whose.",
            hint="Use git, or set `track: on` in .pi-ensemble/config.yaml.",
        )
    return tree


def place_paths(project: Project, tree: Tree, typed: Sequence[str]) -> list[str]:
    """A path starts at the current folder or, as in the notices, at the project's root."""
    places = []
    for word in map(os.fspath, typed):
        near, far = (
            os.path.join(project.workspace.find_cwd(), word),
            os.path.join(tree.folder, word),
        )
        is_far = "\0" not in word and os.path.lexists(far) and not os.path.lexists(near)
        groups = group_paths(project, [far if is_far else near])
        found = [paths[0] for one, paths in groups.items() if one.checkout == tree.checkout]
        if not found:
            raise EnsembleError(
                "bad_path",
                f"Not a path in this checkout: {shorten(word)!r}.",
                hint="Name a file or a folder that `ensemble diff` lists.",
                value=word,
            )
        places.append(found[0])
    return places


def load_work(
    project: Project, tree: Tree, places: Sequence[str], *, with_person: bool
) -> list[Sheet]:
    """Load the uncommitted files within `places`, or all."""
    recorded = list_recorded_paths(project, tree)
    rest = list_unrecorded(project, tree, recorded) if with_person else []
    recorded, rest = (
        [path for path in paths if not places or is_within(path, places)]
        for paths in (recorded, rest)
    )
    if len(rest) > UNRECORDED_SHOWN_MAX and not places:
        count = f"{UNRECORDED_SHOWN_MAX} of the {len(rest):,} files that only the user has touched"
        project.store.remark(f"This takes {count}. Name a folder for the others.")
        del rest[UNRECORDED_SHOWN_MAX:]
    return load_sheets(project, [*recorded, *rest], tree)


def list_diffs(
    project: Project, paths: Sequence[str], author: str | None, *, look: bool = True
) -> list[AuthorDiff]:
    """Without `look` nothing is journalled, and what no hook has yet seen is the person's."""
    tree = require_tree(project)
    wanted = check_name(author) if author else None
    if wanted and project.store.read(lambda snapshot: snapshot.is_person(author or "")):
        wanted = HUMAN
    places = place_paths(project, tree, paths)
    if look:
        # A ledger that cannot be written still tells what it knows.
        with suppress(OSError, EnsembleError):
            catch_up(project, tree)
    sheets = load_work(project, tree, places, with_person=wanted in (None, HUMAN))
    return [one for sheet in sheets for one in _split_by_author(sheet, wanted)]


def _split_by_author(sheet: Sheet, wanted: Name | None) -> Iterator[AuthorDiff]:
    groups: dict[tuple[Name, ...], set[int]] = {}
    for at, title in enumerate(sheet.titles):
        groups.setdefault(title.owners, set()).add(at)
    working = sheet.weave.list_working()
    for owners, deeds in groups.items():
        old, new = sheet.weave.list_sides(deeds)
        if old != new and (wanted is None or wanted in owners):
            diff = "".join(format_file(sheet.path, old, new))
            signs = [line[:1] for line in diff.partition("\n@@")[2].split("\n")]
            yield {
                "path": sheet.path,
                "status": name_status(old, new),
                "agents": list(map(str, owners)),
                "probable": not all(map(sheet.is_sure, deeds.intersection(working))),
                "added": signs.count("+"),
                "removed": signs.count("-"),
                "diff": diff,
            }


def format_diffs(diffs: Sequence[AuthorDiff]) -> Iterator[str]:
    """Give the lines that show each author's files together, the person's last."""
    ordered = sorted(
        diffs, key=lambda one: (HUMAN in one["agents"], one["agents"], one["probable"])
    )
    for (agents, is_probable), group in groupby(
        ordered, lambda one: (one["agents"], one["probable"])
    ):
        own = list(group)
        who = " or ".join(f"{name} (the user)" if name == HUMAN else name for name in agents)
        counts = f"+{sum(one['added'] for one in own)} -{sum(one['removed'] for one in own)}"
        guess = "probably " * (is_probable and len(agents) == 1)
        yield f"# {guess}{who}: {counts} in {name_paths([one['path'] for one in own])}"
        yield from (one["diff"].removesuffix("\n") for one in own)


def name_status(old: Sequence[bytes], new: Sequence[bytes]) -> str:
    was_there, is_there = (bool(join_file(side)[0]) for side in (old, new))
    return "modified" if was_there == is_there else "added" if is_there else "deleted"


def format_file(path: str, old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[str]:
    """Write the difference between two lists of a weave's lines as git would."""
    (old_mode, old_whole, before), (mode, whole, after) = join_file(old), join_file(new)
    name = make_line(path)
    yield f"diff --git a/{name} b/{name}\n"
    if old_mode and mode and old_mode != mode:
        yield f"old mode {old_mode}\nnew mode {mode}\n"
    elif old_mode != mode:
        yield f"{'new' if mode else 'deleted'} file mode {mode or old_mode}\n"
    sides = f"a/{name}" if old_mode else "/dev/null", f"b/{name}" if mode else "/dev/null"
    if old_whole != whole:
        yield f"Binary files {sides[0]} and {sides[1]} differ\n"
    elif before != after:
        yield f"--- {sides[0]}\n+++ {sides[1]}\n"
        yield from format_hunks(before, after)
