"""From what each target wants in one folder to what a repository gets.

Every worktree is served, a tracked file gets no path of this machine, and the rest is excluded.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.install.files import read_settings
from ensemble.install.git import target as git
from ensemble.install.git.coverage import COMMIT, NEW_WORKTREE, has_hooks, locate_source
from ensemble.install.git.tracking import describe_tracked_ledger, list_tracked, plan_exclusions
from ensemble.install.installer import Installation
from ensemble.install.json_entries import JsonEntry
from ensemble.install.memo import FileMemo
from ensemble.install.places import HOOK_FILES
from ensemble.install.site import PORTABLE_PROGRAM, Entry, Plan, Site
from ensemble.install.text_entries import OwnFile
from ensemble.runtimes import TARGETS, load_target
from ensemble.runtimes.servers import check_servable, plan_server
from ensemble.runtimes.switches import describe_switch
from ensemble.store.checkouts.git_files import find_checkout

_Planner = Callable[[Site], Plan]


@dataclass(frozen=True)
class Rollout:
    """`names` are the targets that `plan` serves."""

    names: list[str]
    plan: Plan


def plan_setup(site: Site, names: list[str], with_mcp: bool) -> Rollout:
    """With no names, take the targets that are found, and pass over those that cannot be had."""
    chosen = names or [one for one in TARGETS if load_target(one).is_present(site)]
    if not chosen:
        raise EnsembleError(
            "no_runtime",
            "No runtime was found on PATH or in your settings.",
            hint=f"Name one of {', '.join(TARGETS)}, such as: ensemble install claude",
        )
    if with_mcp:
        check_servable(chosen)
    plans = {name: plan_target(site, name, with_mcp) for name in chosen}
    for name in chosen:
        if switch := describe_switch(site, name):
            # The MCP server is of use without hooks.
            plans[name].steps.insert(0, switch)
            obstacle = f"{switch} Then run: ensemble install {name}{' --user' * site.for_user}"
            plans[name] = plans[name] if with_mcp else Plan(obstacle=obstacle)
    for name, plan in plans.items():
        if plan.obstacle and names:
            raise EnsembleError("cannot_install", plan.obstacle, value=name)
    done = [name for name, plan in plans.items() if not plan.obstacle]
    if git.is_present(site) and set(done) - {"generic"}:
        plans.setdefault("git", Plan()).extend(_plan_new_worktrees(site))
    whole = _combine(site, plans)
    if not site.has_program("ensemble"):
        folder = os.path.dirname(site.program[0])
        whole.steps.append(f"Put {folder} on PATH, for the models' shells and tracked hooks.")
    if not site.for_user and (advice := describe_tracked_ledger(site.root, site.environ)):
        whole.steps.append(advice)
    return Rollout(done, whole)


def plan_worktree(site: Site) -> Rollout:
    """Give the caller's checkout what the root has."""
    if not os.path.isdir(site.ledger):
        return Rollout([], Plan())
    names = [name for name in HOOK_FILES if has_hooks(name, site.root)]
    plans = {name: plan_target(site, name, _has_server(site, name)) for name in names}
    if git.has_script(site, COMMIT):
        plans["git"] = plan_target(site, "git", with_mcp=False)
        names.append("git")
    if git.has_script(site, NEW_WORKTREE):
        plans.setdefault("git", Plan()).extend(_plan_new_worktrees(site))
    here = find_checkout(site.here)
    for plan in plans.values():
        # Nobody is looking, so a link that came with the checkout is not followed out of it.
        tops = ((entry, find_checkout(os.path.realpath(entry.file))) for entry in plan.entries)
        plan.entries = [entry for entry, at in tops if at and here and at.top == here.top]
        plan.withdrawn, plan.steps = [], []
    return Rollout(names, _combine(site, plans))


def plan_removal(site: Site, names: list[str]) -> Rollout:
    entries = [entry for name in names for entry in plan_target(site, name, True).entries]
    kept = [name for name in HOOK_FILES if name not in names and has_hooks(name, site.root)]
    if not site.for_user and not kept and ("git" in names or not git.has_script(site, COMMIT)):
        entries += _fit(site, _plan_worktree_hook).entries
    exclusions = Plan() if site.for_user else plan_exclusions(site, [], _list_files(entries))
    return Rollout(names, Plan(exclusions.entries, withdrawn=entries + exclusions.withdrawn))


def _has_server(site: Site, name: str) -> bool:
    entries = plan_server(replace(site, is_removing=True), name).entries[:1]
    texts = ((entry, read_settings(entry.file)) for entry in entries)
    return any("ensemble" in text and entry.is_in(text) for entry, text in texts)


def _list_files(entries: Iterable[Entry]) -> set[str]:
    return {entry.file for entry in entries}


def _plan_worktree_hook(site: Site) -> Plan:
    plan = git.plan_event(site, NEW_WORKTREE)
    plan.extend(Plan() if plan.obstacle else git.plan_lefthook(site))
    return plan


def _plan_new_worktrees(site: Site) -> Plan:
    """Nobody named this hook, so trouble with it holds up nothing else."""
    try:
        plan = _fit(site, _plan_worktree_hook)
        Installation(site, plan.entries, plan.withdrawn)
    except EnsembleError as error:
        plan = Plan(obstacle=error.message.removesuffix(" Nothing was changed."))
    if plan.obstacle:
        return Plan(
            steps=[f"Run `ensemble install` again after `git worktree add`. {plan.obstacle}"]
        )
    return plan


def plan_target(site: Site, name: str, with_mcp: bool) -> Plan:
    def plan_all(scope: Site) -> Plan:
        plan = load_target(name).plan_install(scope)
        if with_mcp and not plan.obstacle:
            plan.extend(plan_server(scope, name))
        if name in HOOK_FILES and not scope.for_user:
            plan.entries += _copy_to_worktrees(scope, name, plan.entries)
        return plan

    # Its section of AGENTS.md is prose for everyone, with no path in it.
    return plan_all(site) if name == "generic" else _fit(site, plan_all)


def _copy_to_worktrees(site: Site, runtime: str, entries: list[Entry]) -> list[Entry]:
    """Adapters put their JSON settings in the root only. Other files they place themselves."""
    copies: list[Entry] = []
    for entry in entries:
        if isinstance(entry, JsonEntry) and entry.file.startswith(site.root + os.sep):
            inner = entry.file[len(site.root) + 1 :]
            folders = site.checkouts
            if inner == HOOK_FILES[runtime].in_project:
                sources = [locate_source(runtime, folder) for folder in folders]
                folders = folders + sources if site.is_removing else sources
            others = (folder for folder in dict.fromkeys(folders) if folder != site.root)
            copies += [replace(entry, file=os.path.join(folder, inner)) for folder in others]
    return copies


def _fit(site: Site, planner: _Planner) -> Plan:
    """Plan once more for the files that git tracks. Those of other worktrees are left alone."""
    plan = planner(site)
    tracked = list_tracked(filter(os.path.lexists, _list_files(plan.entries)), site.environ)
    if not tracked:
        return plan
    own = [] if site.only_here else [find_checkout(one) for one in (site.root, site.here)]
    tops = {checkout.top for checkout in own if checkout}
    editable = {
        file
        for file in tracked
        if site.for_user or ((at := find_checkout(file)) and at.top in tops)
    }
    plan.entries = [entry for entry in plan.entries if entry.file not in tracked]
    for entry in planner(replace(site, program=PORTABLE_PROGRAM)).entries:
        if entry.file in editable:
            is_local = not site.is_removing and _names_root(site, entry)
            (plan.withdrawn if is_local else plan.entries).append(entry)
    for file in sorted(editable & _list_files(plan.entries)):
        plan.steps.append(
            f"{file} is tracked, so its entry holds no path of this machine. Commit it, for "
            "other worktrees to have it."
        )
    for file in sorted(editable & _list_files(plan.withdrawn)):
        plan.steps.append(
            f"{file} is tracked, so it cannot name the ledger. Give the runtime or its sandbox "
            f"access to {site.ledger} in your own settings."
        )
    return plan


def _names_root(site: Site, entry: Entry) -> bool:
    text = "" if isinstance(entry, OwnFile) else entry.add("", FileMemo())
    spellings = {format_json(site.root)[:-1], json.dumps(site.root)[:-1]}
    return any(spelled in text for spelled in spellings)


def _combine(site: Site, plans: dict[str, Plan]) -> Plan:
    whole, hidden = Plan(), set()
    for name, plan in plans.items():
        steps = [f"{name}: {step}" for step in dict.fromkeys([plan.obstacle, *plan.steps]) if step]
        whole.extend(replace(plan, steps=steps))
        files = _list_files(plan.entries)
        if name in HOOK_FILES:
            hidden |= files
        elif name == "git":
            # A hook of the user's stays theirs to commit: our line in it names no path.
            hidden |= {file for file in files if not os.path.lexists(file)}
            hidden |= {one.file for one in plan.entries if isinstance(one, OwnFile)}
    if not site.for_user:
        hidden -= list_tracked(filter(os.path.lexists, hidden), site.environ)
        whole.extend(plan_exclusions(site, hidden, []))
    return whole
