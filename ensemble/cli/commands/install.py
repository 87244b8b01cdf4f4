"""`install` and `uninstall`."""

from __future__ import annotations

import os

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import JSON, command, flag, words
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN
from ensemble.install.installer import Installation, take_turn
from ensemble.install.places import HOOK_FILES
from ensemble.install.site import Site, find_site
from ensemble.ledger import Ledger
from ensemble.runtimes import TARGETS
from ensemble.runtimes.rollout import Rollout, plan_removal, plan_setup, plan_worktree
from ensemble.system.users import read_login

_USER = flag("for_user", "--user", "In your own settings, for every project.")
_DRY_RUN = flag("dry_run", "--dry-run", "Show the diff, and change nothing.")
_MCP = flag("with_mcp", "--mcp", "Also register the MCP server.")
_CHOICES = ", ".join(TARGETS)
_STORED = (
    "Once a prompt leads to a change, its start and the agent's last word are stored, with secrets "
    "redacted. `mirror: off` or a drop rule keeps the words out. "
    "On a shared ledger, your own words stay on this machine."
)


@command(
    words("names", "[RUNTIME]...", f"{_CHOICES}. Default: those found."),
    _USER,
    _MCP,
    flag("only_here", "--worktree", "Only give this worktree what the project has. Git runs this."),
    _DRY_RUN,
    JSON,
)
def install_command(
    call: Call, names: list[str], for_user: bool, with_mcp: bool, only_here: bool, dry_run: bool
) -> None:
    """Make runtimes read the ledger and respect its claims, in every worktree. Safe to repeat."""
    if only_here and (names or for_user or with_mcp):
        raise EnsembleError(
            "cannot_install",
            "--worktree takes no runtime, --user or --mcp.",
            hint="Leave it out: a plain `ensemble install` covers every worktree too.",
        )
    site = find_site(call.root, for_user=for_user, is_removing=False, only_here=only_here)
    with take_turn(site, dry_run):
        rollout = (
            plan_worktree(site) if only_here else plan_setup(site, _check_names(names), with_mcp)
        )
        installation = Installation(site, rollout.plan.entries, rollout.plan.withdrawn)
        if not dry_run and rollout.names:
            if not for_user and not os.path.isdir(site.ledger):
                # With no login to go by, the person would be listed as an agent named `agent`.
                person = None if read_login(os.environ) else HUMAN
                Ledger.init(site.root, agent=person, on_remark=remark)
                remark(f"initialized {site.ledger}")
            installation.apply()
    _report(call, site, installation, rollout, dry_run)


@command(words("names", "[RUNTIME]...", f"{_CHOICES}. Default: all."), _USER, _DRY_RUN, JSON)
def uninstall_command(call: Call, names: list[str], for_user: bool, dry_run: bool) -> None:
    """Take out what `install` wrote. The ledger stays."""
    site = find_site(call.root, for_user=for_user, is_removing=True)
    with take_turn(site, dry_run):
        rollout = plan_removal(site, _check_names(names) or list(TARGETS))
        installation = Installation(site, rollout.plan.entries, rollout.plan.withdrawn)
        if not dry_run:
            installation.apply()
    _report(call, site, installation, rollout, dry_run)


def _check_names(names: list[str]) -> list[str]:
    for name in names:
        if name.lower() not in TARGETS:
            raise EnsembleError(
                "bad_runtime",
                f"Unknown runtime: {name!r}.",
                hint=f"Name any of: {_CHOICES}. For any other, run: ensemble install generic",
                value=name,
            )
    return list(dict.fromkeys(name.lower() for name in names))


def _list_parting_words(site: Site) -> list[str]:
    stays = (
        "Each project's ledger stays." if site.for_user else f"The ledger stays in {site.ledger}."
    )
    return [
        "Restart the agents that are running: they may keep their hooks until then.",
        *([stays] if site.for_user or os.path.isdir(site.ledger) else []),
        "To remove the program too, uninstall its package, which is named pi-ensemble.",
    ]


def _report(
    call: Call, site: Site, installation: Installation, rollout: Rollout, dry_run: bool
) -> None:
    changes, names, steps = installation.changes, rollout.names, rollout.plan.steps
    files = [{"path": one.path, "action": one.action, "diff": one.format_diff()} for one in changes]
    if dry_run:
        lines = [one["diff"] for one in files]
    else:
        lines = [f"{one.action} {one.path.removeprefix(site.root + os.sep)}" for one in changes]
        lines += [f"moved {one.moves[0]} to {one.moves[1]}" for one in changes if one.moves]
    if not changes:
        lines = [
            "nothing to remove"
            if site.is_removing
            else f"up to date: {', '.join(names) or 'nothing is installed'}"
        ]
    elif site.is_removing and not dry_run:
        lines += ["", *_list_parting_words(site)]
    elif not (dry_run or site.only_here) and HOOK_FILES.keys() & names:
        lines += ["", _STORED]
    if steps:
        lines += ["", "Left to you:", *(f"- {step}" for step in steps)]
        lines.append("Then `ensemble doctor` shows whether each hook has fired.")
    call.confirm({"runtimes": names, "dryRun": dry_run, "files": files, "steps": steps}, lines)
