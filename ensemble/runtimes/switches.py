"""The settings with which a runtime turns every hook off, ours among them."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings
from ensemble.install.json_source import blank_comments
from ensemble.install.site import Site
from ensemble.install.text_entries import read_toml
from ensemble.runtimes import claude, codex, gemini

_MANAGED_FOLDERS = {
    "claude": {
        "darwin": "/Library/Application Support/ClaudeCode",
        "win32": r"C:\Program Files\ClaudeCode",
        "": "/etc/claude-code",
    },
    "gemini": {
        "darwin": "/Library/Application Support/GeminiCli",
        "win32": r"C:\ProgramData\gemini-cli",
        "": "/etc/gemini-cli",
    },
}


class _Switch(NamedTuple):
    # The first of these that has the setting prevails.
    files: list[str]
    route: tuple[str, ...]
    off: bool


def describe_switch(site: Site, runtime: str) -> str:
    """Say what keeps the runtime from running hooks here, and how to end that. Empty if nothing."""
    for switch in _SWITCHES[runtime](site) if runtime in _SWITCHES else ():
        values = ((file, _read_value(file, switch.route)) for file in switch.files)
        file, value = next((pair for pair in values if isinstance(pair[1], bool)), ("", None))
        if value is switch.off:
            setting = f"{'.'.join(switch.route)} is {json.dumps(value)} in {file}"
            return f"{setting}, so no hook runs and nothing is guarded. Remove that setting."
    return ""


def _read_value(file: str, route: tuple[str, ...]) -> object:
    try:
        text = read_settings(file)
        if route[-1] not in text:
            return None
        found = read_toml(file) if file.endswith(".toml") else json.loads(blank_comments(text))
        for key in route:
            found = found[key]
    except (EnsembleError, OSError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return found


def _locate_managed(runtime: str, name: str) -> str:
    folders = _MANAGED_FOLDERS[runtime]
    return os.path.join(folders.get(sys.platform, folders[""]), name)


def _list_claudes(site: Site) -> Iterator[_Switch]:
    managed = _locate_managed("claude", "managed-settings.json")
    local, shared = (
        claude.locate_settings(site),
        os.path.join(site.root, ".claude", "settings.json"),
    )
    users = claude.locate_settings(replace(site, for_user=True))
    yield _Switch([managed], ("allowManagedHooksOnly",), True)
    # In 2.1.358 only the local file can turn on again what the user has turned off.
    for files in ([managed], [local, users], [] if site.for_user else [local, shared]):
        yield _Switch(files, ("disableAllHooks",), True)


def _list_codexes(site: Site) -> Iterator[_Switch]:
    own = [] if site.for_user else [os.path.join(site.root, ".codex")]
    files = [os.path.join(folder, "config.toml") for folder in (*own, codex.locate_home(site))]
    # Codex 0.177 still honours the older name.
    for name in ("hooks", "codex_hooks"):
        yield _Switch(files, ("features", name), False)


def _list_geminis(site: Site) -> Iterator[_Switch]:
    named = site.environ.get
    files = [
        named("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _locate_managed("gemini", "settings.json"),
        gemini.locate_settings(site),
        gemini.locate_settings(replace(site, for_user=True)),
        named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        or _locate_managed("gemini", "system-defaults.json"),
    ]
    yield _Switch(files, ("hooksConfig", "enabled"), False)


_SWITCHES: dict[str, Callable[[Site], Iterator[_Switch]]] = {
    "claude": _list_claudes,
    "codex": _list_codexes,
    "gemini": _list_geminis,
}
