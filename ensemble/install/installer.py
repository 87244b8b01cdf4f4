"""Working out every change first, so that a refusal leaves every file as it was."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from ensemble.core.errors import EnsembleError
from ensemble.install.files import (
    Change,
    check_writable,
    list_missing_folders,
    open_change,
    read_settings,
)
from ensemble.install.memo import FileMemo
from ensemble.install.receipt import Receipt
from ensemble.install.site import Entry, Plan, Site
from ensemble.install.text_entries import OwnFile
from ensemble.store.checkouts.spare import drop_spare, refresh_spare
from ensemble.store.lock import Lock
from ensemble.store.scaffold import hide_from_git

_LOCK_NAME = "install.lock"
_LOCK_WAIT_SECONDS = 30


def take_turn(site: Site, is_dry_run: bool) -> AbstractContextManager[None]:
    """Worktrees that are added at once all write to one receipt and one list of exclusions."""
    if is_dry_run or site.for_user or not os.access(site.ledger, os.W_OK):
        return nullcontext()
    return Lock(os.path.join(site.ledger, _LOCK_NAME), _LOCK_WAIT_SECONDS)


class Installation:
    """The changes that add the entries `added`, and take out those `removed`."""

    def __init__(self, site: Site, added: Sequence[Entry], removed: Sequence[Entry]) -> None:
        self._site = site
        self._receipt = Receipt(site)
        adding, removing = _group_by_file(added), _group_by_file(removed)
        planned = [
            self._plan(path, adding.get(path, []), removing.get(path, []))
            for path in {**removing, **adding}
        ]
        self.changes = [change for change in planned if change.action != "unchanged"]
        for change in self.changes:
            check_writable(change)

    def apply(self) -> None:
        made = self._receipt.folders
        if not self._site.is_removing:
            for path in (*(change.path for change in self.changes), self._receipt.path):
                made += [one for one in list_missing_folders(path) if one not in made]
            if not self._site.for_user:
                hide_from_git(self._site.ledger)
            # The receipt goes first: should a write fail, `uninstall` still knows what to undo.
            self._receipt.save()
        for change in self.changes:
            change.write()
        if self._site.is_removing:
            self._receipt.save()
            for folder in sorted(made, key=len, reverse=True):
                with suppress(OSError):
                    os.rmdir(folder)
        if not self._site.for_user:
            (drop_spare if self._site.is_removing else refresh_spare)(self._site.root)

    def _plan(self, path: str, added: list[Entry], removed: list[Entry]) -> Change:
        first = [*added, *removed][0]
        aside = first.aside if isinstance(first, OwnFile) else ""
        if aside and os.path.lexists(path) and not first.is_in(read_settings(path)):
            return self._set_aside(path, aside, first) if added else Change(path, None, None)
        if not added and path not in self._receipt.memos and not _may_be_marked(path):
            return Change(path, None, None)
        change = open_change(path)
        text = change.before or ""
        memo = self._receipt.memos.pop(path, FileMemo())
        # Entries that carry no mark are ours only in a file that we are known to have written to.
        marks = [entry.is_in(text) for entry in (*added, *removed)]
        memo.installed = memo.installed or any(marks)
        if not memo.installed:
            memo.existed = change.before is not None
        for entry in reversed(removed):
            text = entry.remove(text, memo)
        for entry in added:
            text = entry.add(text, memo)
        is_spent = not text and change.before != "" and not memo.existed
        change.after = None if is_spent else text
        change.is_program = isinstance(first, OwnFile) and first.is_program
        if is_spent and change.before and aside and os.path.lexists(aside):
            change.moves = (aside, path)
        if added:
            self._receipt.memos[path] = replace(memo, installed=True)
        return change

    def _set_aside(self, path: str, aside: str, entry: Entry) -> Change:
        if os.path.lexists(aside):
            raise EnsembleError(
                "not_ours",
                f"{path} has been replaced, and an earlier one is saved as {aside}. "
                "Nothing was changed.",
                hint="Merge or delete the saved one, then run the command again.",
                value=aside,
            )
        return Change(path, None, entry.add("", FileMemo()), is_program=True, moves=(path, aside))


def _group_by_file(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    by_file: dict[str, list[Entry]] = {}
    for entry in entries:
        is_own = isinstance(entry, OwnFile) and entry.aside
        path = entry.file if is_own else os.path.realpath(entry.file)
        by_file.setdefault(path, []).append(entry)
    return by_file


def _may_be_marked(path: str) -> bool:
    """A file that never names us is not parsed: its runtime may allow comments in it."""
    return "ensemble" in read_settings(path)


def list_installed(site: Site, plan: Callable[[Site], Plan]) -> list[tuple[Entry, str]]:
    """List a plan's marked entries in the project and for the user, each with its file's text."""
    found = []
    for for_user in (False, True):
        scope = replace(site, for_user=for_user, is_removing=True)
        for entry in plan(scope).entries:
            if _may_be_marked(entry.file) and entry.is_in(text := read_settings(entry.file)):
                found.append((entry, text))
    return found
