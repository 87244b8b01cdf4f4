"""The files of an empty ledger."""

from __future__ import annotations

import os
from collections.abc import Callable

from ensemble.core.limits import LOCK_WAIT_SECONDS
from ensemble.core.mail.blocks import BOARD_TITLE
from ensemble.core.settings import PROTOCOL_VERSION
from ensemble.store import disk
from ensemble.store.checkouts import git_files
from ensemble.store.checkouts.discovery import LEDGER_NAME, has_ledger, place_project, search_root
from ensemble.store.config import CONFIG_NAME
from ensemble.store.journal.file import JOURNAL_NAME
from ensemble.store.lock import Lock
from ensemble.store.transaction import LOCK_NAME
from ensemble.store.views.writing import BOARD_NAME, CLAIMS_NAME

IGNORE_NAME = ".gitignore"
_IGNORE_ALL = "*\n"


def choose_root(start: str, on_remark: Callable[[str], None] | None) -> str:
    """A linked worktree shares the main checkout's ledger, so that is where one is made."""
    start = os.path.realpath(start)
    if os.path.basename(start) == LEDGER_NAME:
        start = os.path.dirname(start)
    outer, root = search_root(start, on_remark), place_project(start)
    if outer and not has_ledger(root) and not git_files.read_checkout(start) and on_remark:
        on_remark(f"There is already a ledger in {outer}. Agents here will not see it.")
    return root


def hide_from_git(folder: str) -> None:
    """The Node tool's ledgers have no `.gitignore`."""
    if not os.path.lexists(os.path.join(folder, IGNORE_NAME)):
        disk.replace_file(os.path.join(folder, IGNORE_NAME), _IGNORE_ALL.encode())


def lay_out(root: str, agent: str) -> None:
    """Create whatever is missing. Nothing that exists is changed."""
    folder = os.path.join(root, LEDGER_NAME)
    files = {
        IGNORE_NAME: _IGNORE_ALL,
        CONFIG_NAME: f"version: {PROTOCOL_VERSION}\ndefault_agent: {agent}\n",
        BOARD_NAME: BOARD_TITLE,
        CLAIMS_NAME: "{}\n",
        JOURNAL_NAME: "",
    }
    try:
        os.makedirs(root, exist_ok=True)
        disk.make_folder(os.path.join(folder, "agents"))
        with Lock(os.path.join(folder, LOCK_NAME), LOCK_WAIT_SECONDS):
            for name, text in files.items():
                if not os.path.lexists(os.path.join(folder, name)):
                    disk.replace_file(os.path.join(folder, name), text.encode(), durable=True)
        disk.sync_folder(root)
    except OSError as error:
        raise disk.explain_failure(error, folder) from error
