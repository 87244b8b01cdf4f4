"""The state of the checkout that a worker is given."""

from __future__ import annotations

import os
import subprocess
from typing import NamedTuple

from ensemble.core.text import make_encodable
from ensemble.store.checkouts.workspace import Workspace


class Checkpoint(NamedTuple):
    """Outside git all of it is empty. `changed` lists what differs from the commit."""

    branch: str
    commit: str
    changed: list[str]


def find_top(workspace: Workspace) -> str:
    """Give the project's root in the caller's checkout: a capsule's paths start there."""
    return workspace.list_folders(workspace.split_path(workspace.find_cwd())[0])[0]


def read_commit(cwd: str) -> str:
    return (_ask_git(cwd, "rev-parse", "--verify", "--quiet", "HEAD") or "").strip()


def read_checkpoint(cwd: str) -> Checkpoint:
    status = _ask_git(cwd, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return Checkpoint(
        (_ask_git(cwd, "branch", "--show-current") or "").strip(),
        read_commit(cwd),
        [entry[3:] for entry in (status or "").split("\0") if entry],
    )


def is_default_branch(cwd: str, branch: str) -> bool:
    remote = (_ask_git(cwd, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") or "").strip()
    return branch == remote.partition("/")[2] if remote else branch in ("main", "master")


def holds_only(cwd: str, since: str, paths: list[str]) -> bool:
    """Tell whether the commits after `since` change nothing but `paths`."""
    if not since.isalnum():
        return False
    names = _ask_git(cwd, "diff", "--name-only", "--no-renames", "-z", since, "HEAD", "--")
    return names is not None and set(filter(None, names.split("\0"))) <= set(paths)


def _ask_git(cwd: str, *words: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *words],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return make_encodable(os.fsdecode(done.stdout))
