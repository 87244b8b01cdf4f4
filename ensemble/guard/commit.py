"""The check that git runs before a commit."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from ensemble.core.draft import Draft
from ensemble.guard.check import resolve_targets
from ensemble.guard.rivals import advise, describe_rivals, inspect
from ensemble.sessions import hook_log
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.hook_log import log_failure
from ensemble.sessions.identity import find_own_session, identify_caller
from ensemble.store.git import find_checkout
from ensemble.store.project import Project
from ensemble.work.git import ask_git


def check_commit(root: str, environ: Mapping[str, str], tell: Callable[[str], None]) -> int:
    """Give git's exit code: 1 only for an agent's commit of what another agent holds."""
    try:
        project = Project(root, environ=environ)
        hook_log.mark_fired(project.folder, "git", "pre-commit", project.stamp_now())
        actor, mode = identify_caller(project), project.config.guard
        held = "" if mode == "off" else _describe_held(project, actor.name)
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


def _describe_held(project: Project, agent: str) -> str:
    top = ask_git(".", project.environ, "rev-parse", "--show-toplevel")
    # Without rename detection, a move shows as both of its ends.
    listing = ("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z")
    staged = set(ask_git(top, project.environ, *listing).split("\0"))
    checkout = find_checkout(top)
    if checkout and os.path.exists(os.path.join(checkout.admin, "MERGE_HEAD")):
        # What a merge takes over unchanged is not this agent's work.
        staged &= set(ask_git(top, project.environ, *listing, "MERGE_HEAD").split("\0"))
    paths = [(os.path.join(top, path), False) for path in sorted(staged) if path]
    areas = resolve_targets(project.workspace, paths)
    session = find_own_session(project.environ, project.folder)
    names = list_readers(project, session) if session and session.agent == agent else [agent]

    def describe(draft: Draft) -> str:
        rivals = inspect(draft, names, areas).rivals
        return f"{describe_rivals(draft, rivals)}\n{advise(*rivals[0])}" if rivals else ""

    return project.store.preview(describe)
