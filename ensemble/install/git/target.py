"""Installing git's hooks. Git is no runtime: it has entries to install, and no sessions.

This machine's paths stay in scripts in the git folder. What calls those is the same everywhere,
so it may stand in a hook that is committed.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings
from ensemble.install.git import hook_files
from ensemble.install.git.coverage import COMMIT, NEW_WORKTREE, SCRIPTS_NAME, calls_scripts
from ensemble.install.git.tracking import ask_checkout, list_tracked
from ensemble.install.memo import FileMemo
from ensemble.install.site import Entry, Plan, Site
from ensemble.install.text_entries import MARK, GitSection, OwnFile, TextBlock
from ensemble.store.checkouts.git_files import Checkout, find_repository
from ensemble.work.git import ask_git

EVENTS = {COMMIT: "commit"}
_CONFIGURED_HOOKS_SINCE = (2, 54)
# For a repository that an older git, such as an editor's, commits to as well.
_FILES_SETTING = "ensemble.hookFiles"
_HOOKS_SETTING = ("--path", "--get", "core.hooksPath")


def is_present(site: Site) -> bool:
    return site.has_program("git") and not site.for_user and find_repository(site.root) is not None


def plan_install(site: Site) -> Plan:
    return _plan_for_user(site) if site.for_user else plan_event(site, COMMIT)


def plan_event(site: Site, event: str) -> Plan:
    """A repository that git refuses, such as another user's, holds up no other target."""
    home = find_repository(site.root)
    if home is None or not (site.has_program("git") or site.is_removing):
        return Plan(obstacle=f"{site.root} is not in a git repository. Run `git init` first.")
    script = _make_script(site, home, event)
    if site.is_removing:
        # Another project in this repository may still need what calls the script.
        is_shared = script.remove(read_settings(script.file), FileMemo())
        return Plan([script, *([] if is_shared else _list_possible(site, home, event))])
    try:
        plan = _plan_callers(site, home, event)
    except EnsembleError as error:
        if error.code != "git_failed":
            raise
        return Plan(obstacle=f"{error.message.splitlines()[0]}. To see why, run: git status")
    plan.entries += [] if plan.obstacle else [script]
    return plan


def has_script(site: Site, event: str) -> bool:
    home = find_repository(site.root)
    script = _make_script(site, home, event) if home else None
    return script is not None and script.is_in(read_settings(script.file))


def _spell_check(site: Site, *more: str) -> str:
    program = _spell_program(site)
    command = shlex.join([*program, "hook", "git", *more])
    return f"if command -v {shlex.quote(program[0])} >/dev/null; then {command} || exit 1; fi"


def _spell_program(site: Site) -> list[str]:
    """On Windows too git runs hooks in `sh`, which knows a path by its forward slashes."""
    return [word.replace(os.sep, "/") for word in site.program]


def _make_script(site: Site, home: Checkout, event: str) -> TextBlock:
    """Git runs a hook at the checkout's top, so a project in a subfolder must be named."""
    inner = site.root[len(home.top) + 1 :].replace(os.sep, "/")
    if event == COMMIT:
        line = _spell_check(site, *["--root", inner] * bool(inner))
    else:
        command = shlex.join(
            [*_spell_program(site), "install", "--worktree", "--root", inner or "."]
        )
        # The commit that a new worktree comes from is all zeros.
        line = f'case "${{1-}}" in *[!0]*) ;; *) {command} >/dev/null </dev/null || true ;; esac'
        line = f"if [ -d {shlex.quote(inner or '.')} ]; then {line}; fi"
    comment = "# {}" + f" {inner!a}".replace("{", "{{").replace("}", "}}") * bool(inner)
    return TextBlock(os.path.join(home.common, SCRIPTS_NAME, event), line, comment)


def _spell_call(event: str) -> str:
    script = f'"{hook_files.SCRIPTS_IN_SHELL}/{event}"'
    return f'if [ -f {script} ]; then sh {script} "$@" || exit 1; fi'


def _make_section(file: str, event: str, line: str) -> GitSection:
    # Git puts the hook's arguments after the command.
    values = (("event", event), ("command", f"run() {{ {line}; }}; run"))
    return GitSection(file, f'hook "ensemble-{event}"', values)


def _has_configured_hooks(site: Site) -> bool:
    numbers = re.findall(r"\d+", ask_git(site.cwd, site.environ, "version"))
    if tuple(map(int, numbers[:2])) < _CONFIGURED_HOOKS_SINCE:
        return False
    setting = ("config", "--bool", "--get", _FILES_SETTING)
    return ask_git(site.cwd, site.environ, *setting, may_fail=True) != "true"


def _list_checkouts(site: Site) -> list[Checkout]:
    found = map(find_repository, site.checkouts)
    return [checkout for checkout in found if checkout and checkout.is_work_tree]


def _locate_hooks(site: Site, checkout: Checkout) -> str:
    """A relative core.hooksPath names another folder in each worktree."""
    folder = ask_checkout(checkout, site.environ, "rev-parse", "--git-path", "hooks")
    return os.path.realpath(os.path.join(checkout.top, folder))


def _read_shared_folder(site: Site) -> str:
    folder = ask_git(site.cwd, site.environ, "config", "--global", *_HOOKS_SETTING, may_fail=True)
    return os.path.realpath(folder) if os.path.isabs(folder) else ""


def _list_possible(site: Site, home: Checkout, event: str) -> Iterator[Entry]:
    line, folders = _spell_call(event), {os.path.join(home.common, "hooks")}
    yield _make_section(os.path.join(home.common, "config"), event, line)
    if site.has_program("git"):
        for checkout in _list_checkouts(site):
            with suppress(EnsembleError):
                folders.add(_locate_hooks(site, checkout))
        folders.discard(_read_shared_folder(site))
    for folder in sorted(
        filter(lambda one: not os.path.exists(one) or os.path.isdir(one), folders)
    ):
        yield from hook_files.list_possible(folder, event, line)


def _plan_callers(site: Site, home: Checkout, event: str) -> Plan:
    line = _spell_call(event)
    folders = {_locate_hooks(site, checkout) for checkout in _list_checkouts(site)}
    if _has_configured_hooks(site):
        plan = Plan([_make_section(os.path.join(home.common, "config"), event, line)])
    elif (shared := _read_shared_folder(site)) in folders:
        if event == NEW_WORKTREE and calls_scripts(shared, event):
            return Plan()
        return Plan(
            obstacle=f"core.hooksPath is {shared}, which all your projects share. To add "
            "ensemble's hooks there, run: ensemble install git --user"
        )
    elif wrong := [one for one in folders if os.path.exists(one) and not os.path.isdir(one)]:
        return Plan(obstacle=f"core.hooksPath is {wrong[0]}, so git runs no hooks.")
    else:
        folders = folders or {os.path.join(home.common, "hooks")}
        plan = Plan(
            [one for at in sorted(folders) for one in hook_files.plan_hook(at, event, line)]
        )
    _settle(site, plan, list(_list_possible(site, home, event)), line)
    return plan


def _settle(site: Site, plan: Plan, possible: list[Entry], line: str) -> None:
    """Take out what is now in the wrong place, and never move a hook that git tracks."""
    wanted = {entry.file for entry in plan.entries}
    tracked = list_tracked(
        (one.file for one in possible if os.path.lexists(one.file)), site.environ
    )
    for entry in possible:
        is_there = entry.is_in(read_settings(entry.file))
        if entry.file not in wanted and is_there:
            # A committed call serves other people's older git. It is only brought up to date.
            (plan.entries if entry.file in tracked else plan.withdrawn).append(entry)
        elif entry.file in wanted & tracked and isinstance(entry, OwnFile) and not is_there:
            plan.entries.remove(entry)
            plan.steps.append(
                f"{entry.file} is tracked and is no plain shell script, so it was left alone. "
                f"Have it run this shell command: {line}"
            )


def plan_lefthook(site: Site) -> Plan:
    """Both events share these entries. Configured hooks need none."""
    home = find_repository(site.root)
    if home is None:
        return Plan()
    file = os.path.join(home.common, SCRIPTS_NAME, hook_files.LEFTHOOK_RC_NAME)
    script = OwnFile(file, f"# {MARK}\n{_spell_call('${0##*/}')}\n")
    tops = [checkout.top for checkout in _list_checkouts(site)]
    if site.is_removing:
        return Plan([script, *map(hook_files.make_lefthook_entry, tops)])
    plan = Plan()
    for top in tops:
        plan.extend(hook_files.plan_lefthook(top))
    if (plan.entries or plan.steps) and not _has_configured_hooks(site):
        return Plan([script, *plan.entries], plan.steps[:1])
    return Plan()


def list_unreached(site: Site, event: str) -> list[str]:
    """List the project's folder in each checkout where git would not call us on `event`."""
    unreached = []
    for folder in site.checkouts:
        checkout = find_repository(folder)
        if checkout is None or not checkout.is_work_tree:
            continue
        try:
            names = ask_checkout(checkout, site.environ, "hook", "list", event).splitlines()
        except EnsembleError:
            names = []
        if f"ensemble-{event}" not in names and not calls_scripts(
            _locate_hooks(site, checkout), event
        ):
            unreached.append(folder)
    return unreached


def _plan_for_user(site: Site) -> Plan:
    """The user's hooks check commits in every project, and pass a new worktree on to its own."""
    if not site.has_program("git"):
        return Plan(obstacle="Git is not on PATH.")
    lines = {COMMIT: _spell_check(site), NEW_WORKTREE: _spell_call(NEW_WORKTREE)}
    if shared := _read_shared_folder(site):
        list_entries = hook_files.list_possible if site.is_removing else hook_files.plan_hook
        plan = Plan([one for event in lines for one in list_entries(shared, event, lines[event])])
    else:
        plan = Plan()
    if site.is_removing or (not shared and _has_configured_hooks(site)):
        file = site.environ.get("GIT_CONFIG_GLOBAL") or os.path.join(site.home, ".gitconfig")
        plan.entries.append(_make_section(file, COMMIT, lines[COMMIT]))
    elif not shared:
        plan.obstacle = (
            "Before version 2.54, git has no hooks for every project unless the global "
            "core.hooksPath names a folder. Run `ensemble install git` in each project."
        )
    return plan
