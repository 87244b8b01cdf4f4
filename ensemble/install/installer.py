"""Working out every change first, so that a refusal leaves every file as it was."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ensemble.core.errors import EnsembleError
from ensemble.install.files import (
    Change,
    check_writable,
    list_missing_folders,
    open_change,
    read_settings,
)
from ensemble.install.receipt import Receipt
from ensemble.install.site import Entry, Plan, Site
from ensemble.install.text_entries import OwnFile


class Installation:
    """The changes that add `entries`, or remove them where `site.is_removing`."""

    def __init__(self, site: Site, entries: Iterable[Entry]) -> None:
        self._site = site
        self._receipt = Receipt(site)
        by_file: dict[str, list[Entry]] = {}
        for entry in entries:
            is_own = isinstance(entry, OwnFile) and entry.aside
            by_file.setdefault(entry.file if is_own else os.path.realpath(entry.file), []).append(
                entry
            )
        planned = [self._plan(path, found) for path, found in by_file.items()]
        self.changes = [change for change in planned if change.action != "unchanged"]
        for change in self.changes:
            check_writable(change)

    def apply(self) -> None:
        if not self._site.is_removing:
            made = self._receipt.folders
            for path in (*(change.path for change in self.changes), self._receipt.path):
                made += [one for one in list_missing_folders(path) if one not in made]
            # The receipt goes first: should a write fail, `uninstall` still knows what to undo.
            self._receipt.save()
        for change in self.changes:
            change.write()
        if self._site.is_removing:
            self._receipt.save()
            for folder in sorted(self._receipt.folders, key=len, reverse=True):
                with suppress(OSError):
                    os.rmdir(folder)

    def _plan(self, path: str, entries: Sequence[Entry]) -> Change:
        first = entries[0]
        aside = first.aside if isinstance(first, OwnFile) else ""
        if aside and os.path.lexists(path) and not first.is_in(read_settings(path)):
            return self._set_aside(path, aside, first)
        if self._site.is_removing and path not in self._receipt.memos and not _may_be_marked(path):
            return Change(path, None, None)
        change = open_change(path)
        text = change.before or ""
        memo = self._receipt.memos.pop(path, {}) if change.before is not None else {}
        # Entries that carry no mark are ours only in a file that we are known to have written to.
        is_marked = any([entry.is_in(text) for entry in entries])  # noqa: C419 (each one validates)
        memo["installed"] = is_marked or bool(memo)
        if self._site.is_removing:
            for entry in reversed(entries):
                text = entry.remove(text, memo)
            is_spent = not text and change.before != "" and not memo.get("existed")
            change.after = None if is_spent else text
            if is_spent and change.before and aside and os.path.lexists(aside):
                change.moves = (aside, path)
            return change
        if not memo["installed"]:
            memo["existed"] = change.before is not None
        for entry in entries:
            text = entry.add(text, memo)
        self._receipt.memos[path] = {**memo, "installed": True}
        change.after, change.is_program = text, isinstance(first, OwnFile) and first.is_program
        return change

    def _set_aside(self, path: str, aside: str, entry: Entry) -> Change:
        if self._site.is_removing:
            return Change(path, None, None)
        if os.path.lexists(aside):
            raise EnsembleError(
                "not_ours",
                f"{path} has been replaced, and an earlier one is saved as {aside}. "
                "Nothing was changed.",
                hint="Merge or delete the saved one, then run the command again.",
                value=aside,
            )
        return Change(path, None, entry.add("", {}), is_program=True, moves=(path, aside))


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
