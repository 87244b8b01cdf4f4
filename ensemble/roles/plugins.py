"""Claude Code plugins: which are enabled, and which agents each ships."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ensemble.roles.files import OnProblem, absolute, find_markdown, read_object
from ensemble.roles.rules.definition import text_field

MANIFEST_FOLDER = ".claude-plugin"


class Plugin(NamedTuple):
    """`prefixes` maps each agent file to what precedes its name in a call, such as `kit:sub:`."""

    name: str
    prefixes: dict[Path, str]


def read_plugin(root: Path, report: OnProblem, name: str = "") -> Plugin:
    manifest = read_object(root / MANIFEST_FOLDER / "plugin.json", report)
    name = text_field(manifest, "name") or name or root.name
    listed = manifest.get("agents", "agents")
    prefixes = {}
    for entry in listed if isinstance(listed, list) else [listed]:
        if not isinstance(entry, str) or "\0" in entry:
            continue
        place = absolute(root / entry)
        if not place.is_relative_to(root):
            continue
        if os.path.isfile(place):
            prefixes[place] = f"{name}:"
        for path in find_markdown(place, report):
            prefixes[path] = ":".join([name, *path.parent.relative_to(place).parts, ""])
    return Plugin(name, prefixes)


def find_enabled_plugins(
    project: Path, config: Path, managed: Path, report: OnProblem
) -> Iterator[Plugin]:
    """Yield the installed plugins that the settings in force for `project` switch on."""
    enabled: dict[str, Any] = {}
    for settings in (
        config / "settings.json",
        project / ".claude" / "settings.json",
        project / ".claude" / "settings.local.json",
        managed / "managed-settings.json",
    ):
        enabled |= _as_object(read_object(settings, report).get("enabledPlugins"))
    installed = read_object(config / "plugins" / "installed_plugins.json", report)
    for key, installs in _as_object(installed.get("plugins")).items():
        if not enabled.get(key):
            continue
        # The file's first format holds one install for each plugin, its second a list.
        for install in map(_as_object, installs if isinstance(installs, list) else [installs]):
            owner, root = text_field(install, "projectPath"), text_field(install, "installPath")
            if root and (not owner or project.is_relative_to(owner)):
                yield read_plugin(absolute(root), report, key.partition("@")[0])
                break


def _as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
