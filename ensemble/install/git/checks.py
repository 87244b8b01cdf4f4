"""What `doctor` says about the repository: its one ledger, and hooks in every worktree."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from ensemble.core.doctor_checks import make_check
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.core.reports import Check
from ensemble.core.text import quote_word
from ensemble.install.files import read_settings
from ensemble.install.git import target as git
from ensemble.install.git.coverage import (
    NEW_WORKTREE,
    list_project_only,
    list_unguarded,
)
from ensemble.install.git.tracking import describe_tracked_ledger, is_ledger_exposed, list_tracked
from ensemble.install.receipt import Receipt
from ensemble.install.site import Site
from ensemble.store.checkouts.discovery import LEDGER_NAME, list_copies, list_homes
from ensemble.store.checkouts.git_files import Checkout
from ensemble.store.checkouts.workspace import Workspace
from ensemble.store.journal.file import JOURNAL_NAME


def check_repository(site: Site) -> Iterator[Check]:
    workspace = Workspace(site.root)
    try:
        for one in list_unguarded(workspace, site.environ, with_newest=True):
            name = "hooks-lost" if one.is_root else "worktrees"
            yield make_check(name, "warn", f"{one.folder} {one.problem}: {one.fix}")
        if workspace.home:
            yield from _check_ledgers(site, workspace.home)
            yield from _check_new_worktrees(site)
        yield from _check_written(site)
    except (EnsembleError, OSError) as error:
        yield make_check("repository", "warn", " ".join(str(error).split()))


def _check_ledgers(site: Site, home: Checkout) -> Iterator[Check]:
    if advice := describe_tracked_ledger(site.root, site.environ):
        yield make_check("tracked", "warn", advice)
    elif is_ledger_exposed(site.root, site.environ):
        message = f"git does not ignore {LEDGER_NAME}/, so it may get committed: ensemble init"
        yield make_check("tracked", "warn", f"{message} --root {quote_word(site.root)}")
    inner = site.root[len(home.top) :]
    copies = {os.path.realpath(os.path.join(one, LEDGER_NAME)) for one in list_copies(home, inner)}
    journals = {os.path.join(one, JOURNAL_NAME) for one in copies - {os.path.realpath(site.ledger)}}
    # What git checked out is only a copy. Any other has had agents of its own.
    unused = set(filter(os.path.exists, journals)) - list_tracked(journals, site.environ)
    for journal in sorted(unused):
        message = (
            f"{os.path.dirname(journal)} is not in use, since a repository has one ledger. Move it "
            "into a folder outside the repository; there, `ensemble messages --open` lists its work"
        )
        yield make_check("other-ledgers", "warn", message)
    if home.linked_name:
        better = quote_word(list_homes(home)[0] + inner)
        message = (
            "the ledger is in a linked worktree, and `git worktree remove` would delete it. With "
            f"no agent running: mkdir -p {better} && mv {quote_word(site.ledger)} {better}"
        )
        yield make_check("ledger-in-worktree", "warn", message)


def _check_new_worktrees(site: Site) -> Iterator[Check]:
    names = list_project_only(site.root, site.environ)
    if not names or not site.has_program("git"):
        return
    if git.has_script(site, NEW_WORKTREE) and not git.list_unreached(site, NEW_WORKTREE):
        yield make_check("new-worktrees", "pass", "git gives each new worktree the hooks")
        return
    obstacle = git.plan_event(site, NEW_WORKTREE).obstacle
    fix = obstacle or f"ensemble install {' '.join(names)}"
    yield make_check("new-worktrees", "warn", f"a new worktree would get no hooks: {fix}")


def _check_written(site: Site) -> Iterator[Check]:
    """Git may have been made to track an excluded file."""
    try:
        files = Receipt(site).written
    except EnsembleError:
        return
    paths = [format_json(one)[1:-1] for one in (site.program[0], sys.executable, site.ledger)]
    for file in sorted(list_tracked(filter(os.path.lexists, files), site.environ)):
        if any(path in read_settings(file) for path in paths):
            message = f"git tracks {file}, which holds a path of this machine: ensemble install"
            yield make_check("tracked-paths", "warn", message)
