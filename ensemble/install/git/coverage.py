"""Which checkouts lack hooks that were installed. `status` asks, so it only reads files."""

from __future__ import annotations

import os
import time

from ensemble.core.claims.areas import EVERY_CHECKOUT
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.core.frozen import Frozen
from ensemble.core.text import quote_word
from ensemble.install.places import FILE_BYTES_MAX, HOOK_FILES, RECEIPT_NAME
from ensemble.store import disk
from ensemble.store.checkouts import git_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from ensemble.store.checkouts.workspace import Workspace

# In the shared git folder: a script for each of git's events, with this machine's paths in it.
SCRIPTS_NAME = "ensemble-hooks"
COMMIT, NEW_WORKTREE = "pre-commit", "post-checkout"
_SETTING_UP_SECONDS = 10


class Unguarded(Frozen):
    """A checkout in which the runtimes `names`, or git, run without the project's hooks."""

    folder: str
    names: tuple[str, ...]
    problem: str
    fix: str
    is_root: bool = False


def _read(*parts: str) -> str:
    path = os.path.join(*parts)
    try:
        return disk.read_view(path) if os.path.getsize(path) <= FILE_BYTES_MAX else ""
    except OSError:
        return ""


def has_hooks(runtime: str, folder: str) -> bool:
    return f"hook {runtime}" in _read(folder, HOOK_FILES[runtime].in_project)


def has_user_hooks(runtime: str, environ: Mapping[str, str]) -> bool:
    files = HOOK_FILES[runtime]
    return f"hook {runtime}" in _read(files.locate_home(environ), files.for_user)


def locate_source(runtime: str, folder: str) -> str:
    """Give the folder whose hook file serves a session that starts in `folder`.

    In a linked worktree, Claude Code 2.1 also reads that of an ordinary main checkout's top. Codex
    0.177 reads only that of the folder around the shared git folder, if that has a `.git`.
    """
    checkout = git_files.find_checkout(folder) if runtime in ("claude", "codex") else None
    if checkout is None or not checkout.linked_name:
        return folder
    around = git_files.read_checkout(os.path.dirname(checkout.common))
    if around is None or around.admin != checkout.common:
        return folder
    if runtime == "codex":
        return around.top + folder[len(checkout.top) :]
    is_ordinary = os.path.exists(os.path.join(around.top, ".git", "index"))
    return around.top if is_ordinary and folder == checkout.top else folder


def is_husky_folder(hooks: str) -> bool:
    return os.path.basename(hooks) == "_"


def calls_scripts(hooks: str, event: str) -> bool:
    """Tell whether the hook in this folder reaches ensemble, itself or through its manager."""
    file = os.path.join(hooks, event)
    texts = [_read(file)] if os.access(file, os.X_OK) else []
    if texts and is_husky_folder(hooks):
        texts.append(_read(os.path.dirname(hooks), event))
    if texts and "hook-impl" in texts[0]:
        texts.append(_read(file + ".legacy"))
    return any(SCRIPTS_NAME in text or " hook git " in text for text in texts)


def list_project_only(root: str, environ: Mapping[str, str]) -> list[str]:
    """List the runtimes whose hooks are the project's alone, and so are needed in each checkout."""
    return [one for one in HOOK_FILES if has_hooks(one, root) and not has_user_hooks(one, environ)]


def list_lost(workspace: Workspace, environ: Mapping[str, str]) -> list[Unguarded]:
    """Give the root, if hooks that `install` wrote there have gone, as after `git clean -x`."""
    root, receipt = workspace.root, _read_mapping(workspace.ledger, RECEIPT_NAME)
    written = receipt.get("files")
    if not isinstance(written, dict):
        return []
    # The project may have been moved since, and a file may be a link.
    former = str(receipt.get("root") or root)

    def was_written(inner: str) -> bool:
        file = os.path.normpath(os.path.join(former, inner))
        return file in written or (os.path.islink(file) and os.path.realpath(file) in written)

    names = tuple(
        name
        for name, files in HOOK_FILES.items()
        if was_written(files.in_project)
        and not (has_hooks(name, root) or has_user_hooks(name, environ))
    )
    problem, fix = (
        f"has lost its hooks for {', '.join(names)}",
        f"ensemble install {' '.join(names)}",
    )
    fix += " --mcp" * (bool(names) and was_written(".mcp.json") and "claude" in names)
    return [Unguarded(root, names, problem, fix, is_root=True)] if names else []


def list_unguarded(
    workspace: Workspace, environ: Mapping[str, str], *, with_newest: bool = False
) -> list[Unguarded]:
    """List the checkouts that lack something. It starts no process.

    Unless `with_newest`, a worktree that git may still be setting up is left out.
    """
    folders, found = workspace.list_folders(EVERY_CHECKOUT), list_lost(workspace, environ)
    if len(folders) == 1:
        return found
    names = list_project_only(workspace.root, environ)
    for folder in filter(os.path.isdir, folders[1:]):
        checkout = git_files.find_checkout(folder)
        if checkout is None or (not with_newest and _is_being_set_up(checkout)):
            continue
        # Claude Code makes these for its own sessions, with git's hooks turned off.
        is_claudes = os.path.dirname(checkout.top).endswith("/.claude/worktrees")
        missing = [
            one
            for one in names
            if (one == "claude" or not is_claudes) and not _is_served(one, folder)
        ]
        missing += ["git"] * _lacks_commit_check(checkout)
        if missing:
            problem = f"has no hooks for {', '.join(missing)}"
            fix = f"ensemble install {' '.join(missing)} --root {quote_word(folder)}"
            found.append(Unguarded(folder, tuple(missing), problem, fix))
    served = [one for one in folders if os.path.isdir(one) and "/.claude/worktrees/" not in one]
    if "codex" in names:
        problem = "has hooks that Codex skips until you approve them there in /hooks"
        for folder in _list_unapproved("codex", served, _read_codex_approvals(environ)):
            found.append(Unguarded(folder, ("codex",), problem, f"codex --cd {quote_word(folder)}"))
    if "pi" in names:
        problem = "is not trusted by Pi, which skips its hooks there"
        for folder in _list_unapproved("pi", served, _read_pi_approvals(environ)):
            found.append(Unguarded(folder, ("pi",), problem, "ensemble install pi --user"))
    return found


def _is_being_set_up(checkout: git_files.Checkout) -> bool:
    """Git checks the files out under a lock, and then runs the hook that installs."""
    if not checkout.linked_name or not os.path.exists(
        os.path.join(checkout.common, SCRIPTS_NAME, NEW_WORKTREE)
    ):
        return False
    if _read(checkout.admin, "locked").strip() == "initializing":
        return True
    age = time.time() - git_files.read_creation_time(checkout.common, checkout.linked_name)
    return 0 <= age < _SETTING_UP_SECONDS and os.path.exists(os.path.join(checkout.admin, "index"))


def _is_served(runtime: str, folder: str) -> bool:
    if runtime == "codex" and not os.path.isdir(os.path.join(folder, ".codex")):
        return False
    if runtime == "claude" and has_hooks(runtime, folder):
        return True
    return has_hooks(runtime, locate_source(runtime, folder))


def _lacks_commit_check(checkout: git_files.Checkout) -> bool:
    if not os.path.exists(os.path.join(checkout.common, SCRIPTS_NAME, COMMIT)):
        return False
    hooks = checkout.read_setting("hookspath")
    if not hooks or hooks.startswith(("/", "~")):
        return False
    is_configured = f'"ensemble-{COMMIT}"' in _read(checkout.common, "config")
    return not is_configured and not calls_scripts(
        os.path.normpath(os.path.join(checkout.top, hooks)), COMMIT
    )


def _list_unapproved(
    runtime: str, folders: list[str], is_approved: Callable[[str], bool]
) -> list[str]:
    """Only a runtime that the user has approved in some checkout is taken to be in use."""
    waiting = [folder for folder in folders if not is_approved(folder)]
    if len(waiting) == len(folders):
        return []
    return [folder for folder in waiting if folder != folders[0] and _is_served(runtime, folder)]


def _read_codex_approvals(environ: Mapping[str, str]) -> Callable[[str], bool]:
    files = HOOK_FILES["codex"]
    settings = _read(files.locate_home(environ), "config.toml")

    def is_approved(folder: str) -> bool:
        key = os.path.join(locate_source("codex", folder), f"{files.in_project}:pre_tool_use")
        return key in settings or format_json(key)[1:-1] in settings

    return is_approved


def _read_pi_approvals(environ: Mapping[str, str]) -> Callable[[str], bool]:
    home = HOOK_FILES["pi"].locate_home(environ)
    default = _read_mapping(home, "settings.json").get("defaultProjectTrust") == "always"
    decisions = _read_mapping(home, "trust.json")

    def is_approved(folder: str) -> bool:
        saved = map(decisions.get, git_files.list_upward(folder))
        return next((choice for choice in saved if choice is not None), default) is True

    return is_approved


def _read_mapping(*parts: str) -> Mapping[str, object]:
    try:
        value = parse_json(_read(*parts) or "{}")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
