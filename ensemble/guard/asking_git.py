"""The guard's questions to git. They are asked only of a command that can wipe or commit."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ensemble.core.claims.areas import OUTSIDE
from ensemble.store.checkouts.git_files import Checkout, find_checkout
from ensemble.store.project import Project
from ensemble.system.paths import join_inner
from ensemble.work.git import ask_git

UNTRACKED = "??"


def ask(folder: str, *words: str, may_fail: bool = False) -> str:
    """Git gets the runtime's environment, and so the user's settings, but no lock or network."""
    environ = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    return ask_git(folder, environ, *words, may_fail=may_fail)


def find_own_checkout(project: Project, folder: str) -> Checkout | None:
    """Find the checkout that holds `folder`, if it is the project's or lies inside the project."""
    checkout, home = find_checkout(os.path.realpath(folder)), project.workspace.home
    if checkout is None or project.workspace.split_path(checkout.top)[0] != OUTSIDE:
        return checkout
    is_ours = home and os.path.realpath(home.common) == os.path.realpath(checkout.common)
    return checkout if is_ours else None


def read_status(
    top: str, folder: str, pathspecs: Iterable[str] = (), *, may_fail: bool = False
) -> dict[str, str]:
    """Give each changed file's two letters of `git status`, by its absolute path."""
    words = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
    entries = ask(folder, *words, "--", *pathspecs, may_fail=may_fail).split("\0")
    return {join_inner(top, entry[3:]): entry[:2] for entry in entries if entry}
