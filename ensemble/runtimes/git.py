"""Installing the commit check. Git is no runtime: it has entries to install, and no sessions."""

from __future__ import annotations

import os
import re
import shlex

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings
from ensemble.install.site import Plan, Site
from ensemble.install.text_entries import MARK, OwnFile, TextBlock
from ensemble.store import disk
from ensemble.store.git import find_checkout
from ensemble.work.git import ask_git

TYPE_CHECKING = False
if TYPE_CHECKING:
    pass

EVENTS = {"pre-commit": "commit"}
_ASIDE_SUFFIX = ".before-ensemble"
_SHELL_SCRIPT = re.compile(rb"#![^\r\n]*\b(ba|da|z|k)?sh\b[^\r\n]*\n")
_SHEBANG_BYTES_MAX = 256


def is_present(site: Site) -> bool:
    return site.has_program("git") and not site.for_user and find_checkout(site.root) is not None


def plan_install(site: Site) -> Plan:
    """A repository that git refuses, such as another user's, holds up no other target."""
    try:
        return _plan_hooks(site)
    except EnsembleError as error:
        if error.code != "git_failed":
            raise
        checkout = find_checkout(site.root)
        if site.is_removing and checkout and not site.for_user:
            return Plan([_make_entry(os.path.join(checkout.common, "hooks", "pre-commit"), site)])
        return Plan(obstacle=f"{error.message.splitlines()[0]}. To see why, run: git status")


def _plan_hooks(site: Site) -> Plan:
    if not site.has_program("git") or not (site.for_user or find_checkout(site.root)):
        return Plan(obstacle=f"{site.root} is not in a git repository. Run `git init` first.")
    setting = ("--path", "--get", "core.hooksPath")
    shared = ask_git(site.root, site.environ, "config", "--global", *setting, may_fail=True)
    if site.for_user:
        if not os.path.isabs(shared):
            return Plan(
                obstacle="Git has no hooks for every project unless the global core.hooksPath "
                "names a folder. Run `ensemble install git` in each project."
            )
        return Plan([_make_entry(os.path.join(shared, "pre-commit"), site)])
    # A relative core.hooksPath names another folder in each worktree.
    folders = {
        os.path.realpath(
            os.path.join(one, ask_git(one, site.environ, "rev-parse", "--git-path", "hooks"))
        )
        for one in site.checkouts
    }
    if os.path.isabs(shared) and os.path.realpath(shared) in folders:
        return Plan(
            obstacle=f"core.hooksPath is {shared}, which all your projects share. To add the "
            "check there, run: ensemble install git --user"
        )
    return Plan([_make_entry(os.path.join(one, "pre-commit"), site) for one in sorted(folders)])


def _make_entry(file: str, site: Site) -> OwnFile | TextBlock:
    """Join a shell hook, since hook managers go by its name and folder. Set any other aside."""
    check = f"if [ -x {shlex.quote(site.program[0])} ]; then {site.spell_hook('git')} || exit 1; fi"
    block = TextBlock(file, check, after_first_line=True)
    text = read_settings(file)
    is_shell = _SHELL_SCRIPT.match(disk.read_bytes(file, _SHEBANG_BYTES_MAX))
    can_join = is_shell and os.access(file, os.X_OK) and not os.path.islink(file)
    if block.is_in(text) or (can_join and MARK not in text):
        return block
    script = (
        f"#!/bin/sh\n# {MARK}\n{check}\n"
        f'if [ -x "$0{_ASIDE_SUFFIX}" ]; then exec "$0{_ASIDE_SUFFIX}" "$@"; fi\n'
    )
    return OwnFile(file, script, is_program=True, aside=file + _ASIDE_SUFFIX)
