"""Working out every change first, so that a refusal leaves every file as it was."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ensemble.core.errors import EnsembleError
from ensemble.core.records import Report
from ensemble.runtimes.install.files import (
    Change,
    check_writable,
    list_missing_folders,
    open_change,
)
from ensemble.runtimes.install.site import Entry, Plan, Site
from ensemble.runtimes.install.text_entries import OwnFile
from ensemble.store import disk

RECEIPT_NAME = "installed.json"


class Installation:
    """The changes that add `entries`, or remove them where `site.is_removing`.

    The receipt notes what a file's text cannot tell: that the user already had one of our values,
    and which files and folders were made. It holds none of the user's settings.
    """

    def __init__(self, site: Site, entries: Iterable[Entry]) -> None:
        self._site = site
        state = site.environ.get("XDG_STATE_HOME") or os.path.join(site.home, ".local", "state")
        folder = os.path.join(state, "ensemble") if site.for_user else site.ledger
        self._receipt = os.path.join(folder, RECEIPT_NAME)
        self._memos, self._folders = _read_receipt(self._receipt)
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
            for path in (*(change.path for change in self.changes), self._receipt):
                self._folders += [
                    one for one in list_missing_folders(path) if one not in self._folders
                ]
            # The receipt goes first: should a write fail, `uninstall` still knows what to undo.
            self._save_receipt()
        for change in self.changes:
            change.write()
        if self._site.is_removing:
            self._save_receipt()
            for folder in sorted(self._folders, key=len, reverse=True):
                with suppress(OSError):
                    os.rmdir(folder)

    def _plan(self, path: str, entries: Sequence[Entry]) -> Change:
        first = entries[0]
        aside = first.aside if isinstance(first, OwnFile) else ""
        if aside and os.path.lexists(path) and not first.is_in(disk.read_view(path)):
            return self._set_aside(path, aside, first)
        if self._site.is_removing and path not in self._memos and not _may_be_marked(path):
            return Change(path, None, None)
        change = open_change(path)
        text = change.before or ""
        memo = self._memos.pop(path, {}) if change.before is not None else {}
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
        self._memos[path] = {**memo, "installed": True}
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

    def _save_receipt(self) -> None:
        if self._memos:
            disk.make_folder(os.path.dirname(self._receipt))
            receipt = {"files": self._memos, "folders": self._folders}
            disk.replace_file(self._receipt, json.dumps(receipt, indent=2).encode())
        else:
            disk.remove_file(self._receipt)


def _may_be_marked(path: str) -> bool:
    """A file that never names us is not parsed: its runtime may allow comments in it."""
    return "ensemble" in disk.read_view(path)


def _read_receipt(path: str) -> tuple[dict[str, Report], list[str]]:
    try:
        receipt = json.loads(disk.read_view(path))
        memos = {file: dict(memo) for file, memo in receipt["files"].items()}
        return memos, [str(folder) for folder in receipt["folders"]]
    except (ValueError, KeyError, TypeError, AttributeError):
        return {}, []


def list_installed(site: Site, plan: Callable[[Site], Plan]) -> list[tuple[Entry, str]]:
    """List a plan's marked entries in the project and for the user, each with its file's text."""
    found = []
    for for_user in (False, True):
        scope = replace(site, for_user=for_user, is_removing=True)
        for entry in plan(scope).entries:
            if _may_be_marked(entry.file) and entry.is_in(text := disk.read_view(entry.file)):
                found.append((entry, text))
    return found
