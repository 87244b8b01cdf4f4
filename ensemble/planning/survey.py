"""Finding out how a runtime is set up in this project."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ensemble.core.encoding import decode_text
from ensemble.core.errors import EnsembleError
from ensemble.core.planning.capabilities import Setup
from ensemble.core.planning.modes import TEAMS_VARIABLE
from ensemble.hooks.events import BEFORE_TOOL
from ensemble.runtimes import RUNTIMES, load_target
from ensemble.runtimes.install.installer import list_installed
from ensemble.runtimes.install.json_entries import JsonItem, JsonMember
from ensemble.runtimes.install.site import Entry, Site
from ensemble.runtimes.install.text_entries import OwnFile
from ensemble.store.git import find_checkout

_FORKS_VARIABLE = "CLAUDE_CODE_FORK_SUBAGENT"


def has_hooks(runtime: str, root: str, environ: Mapping[str, str]) -> bool:
    """Tell whether ensemble's hooks, and so its guard, are installed for this project."""
    if runtime not in RUNTIMES:
        return False
    try:
        installed = list_installed(Site(root, root, environ), load_target(runtime).plan_install)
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


def survey(runtime: str, root: str, environ: Mapping[str, str], config: Mapping[str, Any]) -> Setup:
    setup = Setup(
        runtime,
        hooks=has_hooks(runtime, root, environ),
        guard=config.get("guard", "block"),
        in_git=find_checkout(root) is not None,
    )
    if runtime == "claude":
        variables = _read_claude_variables(root, environ)
        return setup._replace(
            teams_on=variables.get(TEAMS_VARIABLE) in ("1", "true", "yes", "on"),
            forks_off=variables.get(_FORKS_VARIABLE) in ("0", "false", "no", "off"),
        )
    return setup


def find_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or os.path.expanduser("~"))


def find_codex_config(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CODEX_HOME") or find_home(environ) / ".codex", "config.toml")


def pick_table(settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def read_toml(path: Path) -> dict[str, Any]:
    import tomlkit

    return _read_settings(path, lambda text: tomlkit.parse(text).unwrap())


def _read_claude_variables(root: str, environ: Mapping[str, str]) -> dict[str, str]:
    user = Path(environ.get("CLAUDE_CONFIG_DIR") or find_home(environ) / ".claude")
    project = Path(root, ".claude")
    variables: dict[str, object] = dict(environ)
    for path in (
        user / "settings.json",
        project / "settings.json",
        project / "settings.local.json",
    ):
        variables |= pick_table(_read_settings(path, json.loads), "env")
    return {name: str(value).lower() for name, value in variables.items()}


def _read_settings(path: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    """A file that its runtime cannot read turns nothing on."""
    try:
        settings = parse(decode_text(path.read_bytes(), str(path))) if path.is_file() else None
    except (OSError, ValueError, RecursionError, EnsembleError):
        return {}
    return settings if isinstance(settings, dict) else {}
