"""The pre-commit check. Git is no runtime: it has entries to install, and no sessions."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Mapping

from ensemble.core.errors import EnsembleError
from ensemble.guard.check import advise, describe_rivals, inspect, resolve_targets
from ensemble.install.files import read_settings
from ensemble.install.site import Plan, Site
from ensemble.install.text_entries import MARK, OwnFile, TextBlock
from ensemble.ledger import Ledger
from ensemble.runtimes.serve import is_switched_off, locate_root, log_failure
from ensemble.sessions import hook_log
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.identity import find_own_session
from ensemble.store import disk
from ensemble.store.git import find_checkout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft

EVENTS = {"pre-commit": "commit"}
_ASIDE_SUFFIX = ".before-ensemble"
_SHELL_SCRIPT = re.compile(rb"#![^\r\n]*\b(ba|da|z|k)?sh\b[^\r\n]*\n")
_SHEBANG_BYTES_MAX = 256


def check_commit(root: str | None, environ: Mapping[str, str], tell: Callable[[str], None]) -> int:
    """Give git's exit code: 1 only for an agent's commit of what another agent holds."""
    root = None if is_switched_off(environ) else locate_root(root, environ, ".")
    if root is None:
        return 0
    try:
        ledger = Ledger(root, environ=environ)
        hook_log.mark_fired(ledger.workspace.ledger, "git", "pre-commit", ledger.stamp_now())
        actor, mode = ledger.identify(), ledger.config["guard"]
        held = "" if mode == "off" else _describe_held(ledger, actor.name)
    except Exception as error:
        log_failure(root, "git", error)
        tell("ensemble could not check this commit against the claims. See: ensemble doctor")
        return 0
    is_refused = bool(held) and not actor.is_person and mode != "warn"
    if is_refused:
        tell(
            f"ensemble refused this commit by {actor.name}:\n{held}\n"
            "Or leave them out: git restore --staged PATH"
        )
    elif held:
        tell(f"ensemble warns that this commit has paths that an agent holds:\n{held}")
    return int(is_refused)


def _describe_held(ledger: Ledger, agent: str) -> str:
    top = _ask_git(".", ledger.environ, "rev-parse", "--show-toplevel")
    # Without rename detection, a move shows as both of its ends.
    listing = ("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z")
    staged = set(_ask_git(top, ledger.environ, *listing).split("\0"))
    checkout = find_checkout(top)
    if checkout and os.path.exists(os.path.join(checkout.admin, "MERGE_HEAD")):
        # What a merge takes over unchanged is not this agent's work.
        staged &= set(_ask_git(top, ledger.environ, *listing, "MERGE_HEAD").split("\0"))
    paths = [(os.path.join(top, path), False) for path in sorted(staged) if path]
    areas = resolve_targets(ledger.workspace, paths)
    session = find_own_session(ledger.environ, ledger.workspace.ledger)
    names = list_readers(ledger, session) if session and session.agent == agent else [agent]

    def describe(draft: Draft) -> str:
        rivals = inspect(draft, names, areas).rivals
        return f"{describe_rivals(draft, rivals)}\n{advise(*rivals[0])}" if rivals else ""

    return ledger.store.preview(describe)


def _ask_git(folder: str, environ: Mapping[str, str], *words: str, may_fail: bool = False) -> str:
    done = subprocess.run(
        ["git", *words], cwd=folder, env=environ, capture_output=True, check=False
    )
    if done.returncode and not may_fail:
        problem = done.stderr.decode(errors="replace").strip()
        raise EnsembleError(
            "git_failed", f"git {words[0]} failed: {problem}", hint="Try: git status"
        )
    return os.fsdecode(done.stdout).removesuffix("\n")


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
    shared = _ask_git(site.root, site.environ, "config", "--global", *setting, may_fail=True)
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
            os.path.join(one, _ask_git(one, site.environ, "rev-parse", "--git-path", "hooks"))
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
