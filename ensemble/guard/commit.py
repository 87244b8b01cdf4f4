"""The check that git runs before a commit."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from ensemble.core.text import make_harmless
from ensemble.guard.committing import UNKNOWN_MESSAGE, advise_commit, find_trespass, read_staged
from ensemble.guard.findings import COMMIT_ALL_VARIABLE
from ensemble.guard.stakes import Stakes
from ensemble.sessions import failures, firings
from ensemble.sessions.exchange import list_readers
from ensemble.sessions.identity import Actor, find_own_session, identify_caller
from ensemble.store.checkouts.discovery import LEDGER_NAME
from ensemble.store.checkouts.git_files import find_checkout
from ensemble.store.project import Project
from ensemble.work.git import ask_git


def check_commit(root: str, environ: Mapping[str, str], tell: Callable[[str], None]) -> int:
    """Give git's exit code: 1 only for an agent's commit of another agent's lines."""
    actor = None
    try:
        project = Project(root, environ=environ)
        firings.mark_fired(project.folder, "git", "pre-commit", project.stamp_now())
        actor, mode = identify_caller(project), project.config.guard
        is_waived = mode == "off" or environ.get(COMMIT_ALL_VARIABLE) == "1"
        taken, advice = ("", "") if is_waived else _describe_taken(project, actor)
    except Exception as error:
        risk = (failures.CHECK, actor.name) if actor and not actor.is_person else ()
        failures.note_failure(os.path.join(root, LEDGER_NAME), "git", error, *risk)
        tell("ensemble could not check this commit against the claims. See: ensemble doctor")
        return 0
    is_refused = bool(taken) and not actor.is_person and mode != "warn"
    if is_refused:
        tell(f"ensemble refused this commit by {actor.name}:\n{taken}\n{advice}")
    elif taken:
        tell(f"ensemble warns that this commit has paths that an agent holds:\n{taken}")
    return int(is_refused)


def _describe_taken(project: Project, actor: Actor) -> tuple[str, str]:
    """Say whose lines the commit takes, and what to do instead."""
    top = os.path.realpath(ask_git(".", project.environ, "rev-parse", "--show-toplevel"))
    checkout = find_checkout(top)
    if checkout is None:
        return "", ""
    staged = read_staged(top, project.environ)
    session = find_own_session(project.environ, project.folder)
    is_session = session and session.agent == actor.name
    stakes = Stakes(
        project, list_readers(project, session) if session and is_session else [actor.name]
    )
    # A person commits agents' work all day, and hears only of claims.
    work = [] if actor.is_person else stakes.list_work(top)
    trespass = find_trespass(stakes, checkout, staged, work)
    if not trespass.paths:
        stakes.raise_failure()
    if not trespass.paths or actor.is_person:
        return make_harmless(trespass.text), ""
    cwd = os.path.normpath(os.path.join(top, project.environ.get("GIT_PREFIX", "")))
    return trespass.text, advise_commit(checkout, cwd, trespass, UNKNOWN_MESSAGE)
