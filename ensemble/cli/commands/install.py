"""`install` and `uninstall`."""

from __future__ import annotations

import os

from ensemble.cli.call import Call, remark
from ensemble.cli.spec import JSON, command, flag, words
from ensemble.core.errors import EnsembleError
from ensemble.install.installer import Installation
from ensemble.install.site import Site, find_site
from ensemble.ledger import Ledger
from ensemble.runtimes import TARGETS, load_target
from ensemble.runtimes.servers import add_servers, plan_server

_USER = flag("for_user", "--user", "In your own settings, for every project.")
_DRY_RUN = flag("dry_run", "--dry-run", "Show the diff, and change nothing.")
_MCP = flag("with_mcp", "--mcp", "Also register the MCP server.")
_CHOICES = ", ".join(TARGETS)


@command(
    words("names", "[RUNTIME]...", f"{_CHOICES}. Default: those found."),
    _USER,
    _MCP,
    _DRY_RUN,
    JSON,
)
def install_command(
    call: Call, names: list[str], for_user: bool, with_mcp: bool, dry_run: bool
) -> None:
    """Make runtimes read the ledger and respect its claims. Safe to repeat."""
    site = find_site(call.root, for_user=for_user, is_removing=False)
    chosen = _check_names(names) or [one for one in TARGETS if load_target(one).is_present(site)]
    if not chosen:
        raise EnsembleError(
            "no_runtime",
            "No runtime was found on PATH or in your settings.",
            hint=f"Name one of {_CHOICES}, such as: ensemble install claude",
        )
    plans = {name: load_target(name).plan_install(site) for name in chosen}
    for name, plan in plans.items():
        if plan.obstacle and names:
            raise EnsembleError("cannot_install", plan.obstacle, value=name)
    if with_mcp:
        add_servers(site, plans)
    installation = Installation(site, [one for plan in plans.values() for one in plan.entries])
    steps = [
        f"{name}: {step}"
        for name, plan in plans.items()
        for step in (plan.obstacle, *plan.steps)
        if step
    ]
    if not site.has_program("ensemble"):
        folder = os.path.dirname(site.program[0])
        steps.append(
            f"The hooks work as they are, but put {folder} on PATH for the models' shells."
        )
    if not for_user and set(chosen) != {"git"}:
        steps.append("These entries hold this machine's paths, so keep them out of your commits.")
    if not dry_run:
        if not for_user and not os.path.isdir(site.ledger):
            Ledger.init(site.root, on_remark=remark)
            remark(f"initialized {site.ledger}")
        installation.apply()
    done = [name for name, plan in plans.items() if not plan.obstacle]
    _report(call, site, installation, done, steps, dry_run)


@command(words("names", "[RUNTIME]...", f"{_CHOICES}. Default: all."), _USER, _DRY_RUN, JSON)
def uninstall_command(call: Call, names: list[str], for_user: bool, dry_run: bool) -> None:
    """Take out what `install` wrote. The ledger stays."""
    site = find_site(call.root, for_user=for_user, is_removing=True)
    chosen = _check_names(names) or list(TARGETS)
    entries = [entry for name in chosen for entry in load_target(name).plan_install(site).entries]
    entries += [entry for name in chosen for entry in plan_server(site, name).entries]
    installation = Installation(site, entries)
    if not dry_run:
        installation.apply()
    _report(call, site, installation, chosen, [], dry_run)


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


def _report(
    call: Call,
    site: Site,
    installation: Installation,
    names: list[str],
    steps: list[str],
    dry_run: bool,
) -> None:
    changes = installation.changes
    files = [{"path": one.path, "action": one.action, "diff": one.format_diff()} for one in changes]
    if dry_run:
        lines = [one["diff"] for one in files]
    else:
        lines = [f"{one.action} {one.path.removeprefix(site.root + os.sep)}" for one in changes]
        lines += [f"moved {one.moves[0]} to {one.moves[1]}" for one in changes if one.moves]
    if not changes:
        lines = ["nothing to remove" if site.is_removing else f"up to date: {', '.join(names)}"]
    if steps:
        lines += ["", "Left to you:", *(f"- {step}" for step in steps)]
        lines.append("Then `ensemble doctor` shows whether each hook has fired.")
    call.confirm({"runtimes": names, "dryRun": dry_run, "files": files, "steps": steps}, lines)
