"""Finding the project that a folder belongs to."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.store import git

LEDGER_NAME = ".pi-ensemble"


def map_to_main_checkout(folder: str) -> str | None:
    """Give the main checkout's counterpart of a folder in a linked worktree."""
    checkout = git.find_checkout(folder)
    if checkout and checkout.linked_name and checkout.main_top and os.path.isdir(checkout.common):
        return checkout.main_top + folder[len(checkout.top) :]
    return None


def _has_ledger(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, LEDGER_NAME))


def search_root(start: str) -> str | None:
    """Find the nearest ledger upward. A linked worktree without its own uses the main one's."""
    start = os.path.realpath(start)
    for folder in git.list_upward(start):
        if _has_ledger(folder):
            return _prefer_main(folder)
        checkout = git.read_checkout(folder)
        if checkout and checkout.linked_name and checkout.main_top:
            counterpart = checkout.main_top + start[len(folder) :]
            found = next(filter(_has_ledger, git.list_upward(counterpart)), None)
            if found:
                return found
    return None


def _prefer_main(folder: str) -> str:
    """A worktree whose ledger is a link to the main checkout's is that same project."""
    ledger = os.path.join(folder, LEDGER_NAME)
    if os.path.islink(ledger):
        main = map_to_main_checkout(folder)
        if main and os.path.realpath(os.path.join(main, LEDGER_NAME)) == os.path.realpath(ledger):
            return main
    return folder


def find_root(start: str) -> str:
    root = search_root(start) if os.path.exists(start) else None
    if root is None:
        raise EnsembleError(
            "no_ledger",
            f"No {LEDGER_NAME}/ found in {start} or above it.",
            hint="Run `ensemble init` in the project's root, or point to it with --root.",
            value=start,
        )
    return root
