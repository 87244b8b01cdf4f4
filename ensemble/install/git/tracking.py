"""What git tracks, and keeping this machine's files out of it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping

from ensemble.core.errors import EnsembleError
from ensemble.core.text import quote_word
from ensemble.install.files import read_settings
from ensemble.install.site import Plan, Site
from ensemble.install.text_entries import TextBlock
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.checkouts.git_files import Checkout, find_checkout, find_repository
from ensemble.store.config import CONFIG_NAME
from ensemble.store.journal.file import JOURNAL_NAME
from ensemble.store.scaffold import IGNORE_NAME
from ensemble.work.git import ask_git

_BRANCHES_SHOWN_MAX = 5


def has_git(environ: Mapping[str, str]) -> bool:
    return shutil.which("git", path=environ.get("PATH", "")) is not None


def find_work_tree(file: str) -> Checkout | None:
    """Find the checkout from which a file could be committed."""
    found = find_repository(os.path.dirname(file))
    is_private = found and (not found.is_work_tree or file.startswith(found.common + os.sep))
    return None if is_private else found


def ask_checkout(checkout: Checkout, environ: Mapping[str, str], *words: str) -> str:
    """Ask about exactly this checkout, whichever one the caller's variables name."""
    named = {"GIT_DIR": checkout.admin, "GIT_WORK_TREE": checkout.top}
    others = {key: value for key, value in environ.items() if key != "GIT_INDEX_FILE"}
    is_found_by_git = os.path.exists(os.path.join(checkout.top, ".git"))
    # Only when git finds a repository by itself does it refuse one that another user owns.
    if is_found_by_git:
        others = {key: value for key, value in others.items() if key not in named}
    return ask_git(checkout.top, others if is_found_by_git else others | named, *words)


def list_tracked(files: Iterable[str], environ: Mapping[str, str]) -> set[str]:
    """Pick the files that git tracks, themselves or as what they link to."""
    by_top: dict[str, tuple[Checkout, dict[str, str]]] = {}
    for file in set(files) if has_git(environ) else ():
        for path in {file, os.path.realpath(file)}:
            if checkout := find_work_tree(path):
                paths = by_top.setdefault(checkout.top, (checkout, {}))[1]
                paths[_name_in(checkout, path)] = file
    tracked = set()
    for checkout, paths in by_top.values():
        listed = _list_files(checkout, environ, *paths)
        tracked |= {paths[path] for path in listed if path in paths}
    return tracked


def _name_in(checkout: Checkout, path: str) -> str:
    return os.path.relpath(path, checkout.top).replace(os.sep, "/")


def _list_files(
    checkout: Checkout, environ: Mapping[str, str], *paths: str, options: tuple[str, ...] = ()
) -> list[str]:
    try:
        listed = ask_checkout(
            checkout, environ, "--literal-pathspecs", "ls-files", *options, "-z", "--", *paths
        )
    except EnsembleError:
        # Nothing can be committed from a repository that git refuses.
        return []
    return listed.split("\0")[:-1]


def plan_exclusions(site: Site, hidden: Iterable[str], shown: Iterable[str]) -> Plan:
    """Keep the project's block in `info/exclude`, which all worktrees share, in step."""
    tops = {checkout.top for checkout in map(find_checkout, site.checkouts) if checkout}
    changes: dict[str, dict[str, bool]] = {}
    for files, is_hidden in ((shown, False), (hidden, True)):
        for file in map(os.path.realpath, files):
            checkout = find_work_tree(file)
            if checkout and checkout.top in tops:
                path = _name_in(checkout, file)
                pattern = "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")
                changes.setdefault(checkout.common, {})[pattern] = is_hidden
    plan = Plan()
    for common, patterns in changes.items():
        block = TextBlock(os.path.join(common, "info", "exclude"), "")
        kept = dict.fromkeys(block.read_lines(read_settings(block.file)), True) | patterns
        lines = sorted(pattern for pattern, is_hidden in kept.items() if is_hidden)
        (plan.entries if lines else plan.withdrawn).append(TextBlock(block.file, "\n".join(lines)))
    return plan


def describe_tracked_ledger(root: str, environ: Mapping[str, str]) -> str:
    """Say how to take the ledger out of git's hands, if it is in them."""
    checkout = find_checkout(root) if has_git(environ) and os.path.isdir(root) else None
    if checkout is None or not find_work_tree(os.path.join(root, LEDGER_NAME)):
        return ""
    ledger = _name_in(checkout, os.path.join(root, LEDGER_NAME))
    # A team may well share its settings.
    shared = (f"{ledger}/{CONFIG_NAME}", f"{ledger}/{IGNORE_NAME}")
    if any(one not in shared for one in _list_files(checkout, environ, ledger)):
        place = quote_word(root)
        return (
            f"Git tracks {LEDGER_NAME}/, so a checkout, reset or stash can take away mail and "
            f"claims. Run this, and commit: ensemble init --root {place} && "
            f"git -C {place} rm -r -q -f --cached {LEDGER_NAME}"
        )
    if branches := _list_branches_with(checkout, environ, f"{ledger}/{JOURNAL_NAME}"):
        return (
            f"Git still tracks {LEDGER_NAME}/ on {', '.join(branches[:_BRANCHES_SHOWN_MAX])}. "
            f"Checking out such a branch in {checkout.top} would overwrite the ledger. In another "
            f"worktree, run this on each, and commit: git rm -r -q {quote_word(ledger)}"
        )
    return ""


def is_ledger_exposed(root: str, environ: Mapping[str, str]) -> bool:
    """Tell whether `git add -A` would take the ledger."""
    journal = os.path.join(root, LEDGER_NAME, JOURNAL_NAME)
    checkout = find_work_tree(journal) if has_git(environ) else None
    untracked = ("--others", "--exclude-standard")
    return bool(checkout and _list_files(checkout, environ, journal, options=untracked))


def _list_branches_with(checkout: Checkout, environ: Mapping[str, str], path: str) -> list[str]:
    try:
        listed = ask_checkout(
            checkout, environ, "for-each-ref", "--format=%(refname)", "refs/heads"
        )
    except EnsembleError:
        return []
    refs = listed.split("\n") if listed else []
    found = subprocess.run(
        ["git", "--git-dir", checkout.admin, "cat-file", "--batch-check=%(objecttype)"],
        input=os.fsencode("".join(f"{ref}:{path}\n" for ref in refs)),
        env=environ,
        capture_output=True,
        check=False,
    )
    kinds = zip(refs, found.stdout.splitlines(), strict=False)
    return [ref.removeprefix("refs/heads/") for ref, kind in kinds if kind == b"blob"]
