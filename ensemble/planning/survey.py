"""Finding out how a runtime is set up in this project."""

from __future__ import annotations

import shutil
from collections.abc import Mapping

from ensemble.core.errors import EnsembleError
from ensemble.core.settings import Settings
from ensemble.install.installer import list_installed
from ensemble.install.json_entries import JsonItem, JsonMember
from ensemble.install.site import Entry, Site
from ensemble.install.text_entries import OwnFile
from ensemble.planning.rules.capabilities import Setup
from ensemble.planning.rules.modes import TEAMS_VARIABLE
from ensemble.planning.settings import read_claude_variables
from ensemble.runtimes import load_target
from ensemble.runtimes.switches import describe_switch
from ensemble.sessions.signals import BEFORE_TOOL
from ensemble.store.checkouts.git_files import find_repository

_FORKS_VARIABLE = "CLAUDE_CODE_FORK_SUBAGENT"


def _has_hooks(runtime: str, root: str, environ: Mapping[str, str]) -> bool:
    """Tell whether ensemble's hooks, and so its guard, are installed for this project."""
    site = Site(root, root, environ)
    if describe_switch(site, runtime):
        return False
    try:
        installed = list_installed(site, load_target(runtime).plan_install)
    except (EnsembleError, OSError):
        # Settings that cannot be read run no hook.
        return False
    guarded = [name for name, kind in load_target(runtime).EVENTS.items() if kind == BEFORE_TOOL]

    def guards(entry: Entry, text: str) -> bool:
        if isinstance(entry, JsonItem):
            programs = entry.list_programs(text) if entry.route[-1] in guarded else []
            return any(shutil.which(one, path=environ.get("PATH")) for one in programs)
        if isinstance(entry, JsonMember):
            return any(name in str(entry.value) for name in guarded)
        return isinstance(entry, OwnFile)

    return any(guards(entry, text) for entry, text in installed)


def survey(runtime: str, root: str, environ: Mapping[str, str], config: Settings) -> Setup:
    setup = Setup(
        runtime,
        hooks=_has_hooks(runtime, root, environ),
        guard=config.guard,
        in_git=find_repository(root) is not None,
    )
    if runtime == "claude":
        variables = read_claude_variables(root, environ)
        return setup._replace(
            teams_on=variables.get(TEAMS_VARIABLE) in ("1", "true", "yes", "on"),
            forks_off=variables.get(_FORKS_VARIABLE) in ("0", "false", "no", "off"),
        )
    return setup
