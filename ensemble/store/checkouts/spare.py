"""A second name, in git's own folder, for each file of the ledger: `git clean -x` never goes there.

They are hard links. So they take no room, and the journal's is current whoever appends to it, be
that the Node tool or a command in a sandbox. Hooks, which run outside any sandbox, make them.
"""

from __future__ import annotations

import os
import time

from ensemble.store import disk
from ensemble.store.checkouts import git_files

LEDGER_NAME = ".pi-ensemble"
SPARE_NAME = "ensemble-spare"
_JOURNAL_NAME = "audit.jsonl"
# While the ledger has this file, it is the one that the spare was made from.
_MARK_NAME = "spared"
# A `git clean` may still be at work, so for a while every command puts back what is missing.
_RETURNING_NAME = "returning"
RETURNING_SECONDS = 5
# All but the caches, and the views that a rebuild writes in full.
_HELD_FILES = (
    *(".gitignore", "config.yaml", "installed.json", "shared.json", "replica.json"),
    *("blackboard.md", _JOURNAL_NAME),
)
_HELD_FOLDERS = (
    "work",
    "sessions",
    "presence",
    "rescued",
    "unconfirmed",
    "unshared",
    "archive",
    "relay",
    "dropped",
    "tasks",
)
_AGENTS, _STATE_NAME = "agents", "state.json"
# A call or a wait that has ended must not come back as open.
_PASSING = ("presence", *(os.path.join("work", name) for name in ("calls", "holds", "sightings")))
# A cache, which is rebuilt from the rest.
_WEAVES = os.path.join("work", "weaves")
# These are many, so each is linked as it is kept.
_MANY = (os.path.join("work", "contents"), "tasks")


def locate_spare(common: str, inner: str) -> str:
    """`inner` leads from the top of the main checkout to the project."""
    return os.path.join(common, SPARE_NAME + inner, LEDGER_NAME)


def _find_spare(root: str) -> str | None:
    checkout = git_files.find_checkout(root)
    if checkout is None or checkout.main_top != checkout.top:
        return None
    is_inside = (root + os.sep).startswith(checkout.common + os.sep)
    return None if is_inside else locate_spare(checkout.common, root[len(checkout.top) :])


def is_returning(root: str) -> bool:
    """Tell whether a file that the ledger lacks may just have been cleaned away."""
    return os.path.exists(os.path.join(root, LEDGER_NAME, _RETURNING_NAME))


def drop_spare(root: str) -> None:
    """Let the ledger be deleted for good. The next hook, if there is one, makes a new spare."""
    import shutil

    spare = _find_spare(root)
    if spare and os.path.isdir(spare):
        shutil.rmtree(spare)
        try:
            os.removedirs(os.path.dirname(spare))
        except OSError:
            pass


def remove_spared(root: str, inner: str) -> None:
    """Remove the second name of one of the ledger's files, so that it never comes back."""
    if spare := _find_spare(root):
        disk.remove_file(os.path.join(spare, inner))


def refresh_spare(root: str, *, is_exact: bool = False) -> None:
    """Link what is new. `is_exact` makes no spare, but takes from one what the ledger has lost."""
    ledger, spare = os.path.join(root, LEDGER_NAME), _find_spare(root)
    if spare is None or not os.path.exists(os.path.join(ledger, _JOURNAL_NAME)):
        return
    mark = os.path.join(ledger, _MARK_NAME)
    try:
        if not os.path.exists(os.path.join(spare, _JOURNAL_NAME)):
            if is_exact:
                return
            disk.make_folder(spare)
            disk.replace_file(mark, b"")
        elif not os.path.exists(mark) and not is_returning(root):
            return
        _link_folder(ledger, spare, "", is_exact)
        _link_agents(ledger, spare)
    except OSError:
        # Git's folder is read-only, or on a file system that cannot link to the ledger.
        pass


def spare_copy(root: str, location: str) -> None:
    """Link a file that has just been added to the kept contents, or to the words of tasks."""
    spare, inner = _find_spare(root), location.rpartition(LEDGER_NAME)[2]
    folder = next(one for one in _MANY if inner[1:].startswith(one))
    if spare and os.path.isdir(os.path.join(spare, folder)):
        target = spare + inner
        try:
            disk.make_folder(os.path.dirname(target))
            disk.remove_file(target)
            os.link(location, target)
        except OSError:
            # In a sandbox. The next pruning links it.
            pass


def _link_agents(ledger: str, spare: str) -> None:
    """An agent that has only looked so far is in no event, and is known by its state file alone."""
    names, held = ({*_list_held(folder, _AGENTS)} - {".retired"} for folder in (ledger, spare))
    for name in names ^ held:
        source, target = (os.path.join(one, _AGENTS, name, _STATE_NAME) for one in (ledger, spare))
        if name in held:
            disk.remove_file(target)
            os.rmdir(os.path.dirname(target))
        elif os.path.exists(source):
            disk.make_folder(os.path.dirname(target))
            os.link(source, target)


def _list_held(folder: str, inner: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(os.path.join(folder, inner)) as entries:
            if not inner:
                return {one.name: one for one in entries if one.name in _HELD_FILES + _HELD_FOLDERS}
            return {one.name: one for one in entries if not one.name.endswith((".tmp", ".lock"))}
    except FileNotFoundError:
        return {}


def _link_folder(ledger: str, spare: str, inner: str, is_exact: bool) -> None:
    is_linked = inner in _MANY and os.path.isdir(os.path.join(spare, inner))
    if inner == _WEAVES or (is_linked and not is_exact):
        return
    target = os.path.join(spare, inner)
    disk.make_folder(target)
    wanted, held = _list_held(ledger, inner), _list_held(spare, inner)
    for name, entry in wanted.items():
        try:
            if entry.is_dir(follow_symlinks=False):
                _link_folder(ledger, spare, os.path.join(inner, name), is_exact)
            elif name not in held or held[name].inode() != entry.inode():
                scratch = os.path.join(target, f"{os.urandom(4).hex()}.tmp")
                os.link(entry.path, scratch)
                os.replace(scratch, os.path.join(target, name))
                # Renaming does nothing if another hook has just made the same link.
                disk.remove_file(scratch)
        except FileNotFoundError:
            continue
    for name in held.keys() - wanted.keys() if is_exact or inner in _PASSING else ():
        if held[name].is_file(follow_symlinks=False) and name != _JOURNAL_NAME:
            disk.remove_file(held[name].path)


def bring_back(root: str, spare: str) -> bool:
    """Put back a ledger that was deleted. Tell whether this call is the first to find it so."""
    ledger = os.path.join(root, LEDGER_NAME)
    journal, mark, returning = (
        os.path.join(ledger, name) for name in (_JOURNAL_NAME, _MARK_NAME, _RETURNING_NAME)
    )
    if not os.path.exists(os.path.join(spare, _JOURNAL_NAME)):
        return False
    if (os.path.exists(mark) and os.path.exists(journal)) or not os.path.isdir(root):
        return False
    from ensemble.store.lock import Lock

    try:
        disk.make_folder(os.path.join(ledger, _AGENTS))
        with Lock(returning + ".lock", RETURNING_SECONDS):
            is_first = not os.path.exists(returning)
            if os.path.exists(mark) and os.path.exists(journal):
                return False
            disk.remove_file(mark)
            _join_journals(os.path.join(spare, _JOURNAL_NAME), journal)
            if is_first:
                _put_back(spare, ledger, _AGENTS, is_first)
            _put_back(spare, ledger, "", is_first)
            if is_first:
                disk.replace_file(returning, b"")
            elif not 0 <= time.time() - os.stat(returning).st_mtime < RETURNING_SECONDS:
                disk.replace_file(mark, b"")
                disk.remove_file(returning)
    except OSError:
        # The project is read-only, or is being cleaned right now. The next command tries again.
        return False
    return is_first


def _join_journals(kept: str, journal: str) -> None:
    """The Node tool, or a write that was under way, may have begun a new journal meanwhile."""
    if os.path.exists(journal) and not os.path.samefile(kept, journal):
        old, new = disk.read_bytes(kept), disk.read_bytes(journal)
        if old and old.partition(b"\n")[0] != new.partition(b"\n")[0]:
            disk.replace_file(journal, (old.removesuffix(b"\n"), b"\n", new), durable=True)


def _put_back(spare: str, ledger: str, inner: str, is_first: bool) -> None:
    disk.make_folder(os.path.join(ledger, inner))
    present = _list_held(ledger, inner)
    # The journal goes last, since whoever sees it takes the ledger for whole.
    for name, entry in sorted(
        _list_held(spare, inner).items(), key=lambda one: one[0] == _JOURNAL_NAME
    ):
        path = os.path.join(inner, name)
        if entry.is_dir(follow_symlinks=False):
            if is_first or path not in _PASSING:
                _put_back(spare, ledger, path, is_first)
        elif name not in present:
            try:
                os.link(entry.path, os.path.join(ledger, path))
            except FileExistsError:
                pass
            except OSError:
                # A sandbox mounts git's folder apart, and no link crosses that.
                disk.replace_file(
                    os.path.join(ledger, path), disk.read_bytes(entry.path), durable=True
                )
