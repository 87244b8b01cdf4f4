"""The agents that Claude Code would load in a project, from all five scopes."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.roles import files
from ensemble.roles.files import OnProblem, PathName, absolute
from ensemble.roles.plugins import find_enabled_plugins, read_plugin
from ensemble.roles.rules.definition import REQUIRED_FIELDS, granted_tools, text_field
from ensemble.roles.rules.scopes import Role, resolve_shadowing
from ensemble.roles.rules.showing import shorten

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}
MANAGED_FOLDER = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")


def list_roles(
    project: PathName,
    home: PathName,
    *,
    agents_json: str | None = None,
    plugin_dirs: Iterable[PathName] = (),
    config_dir: PathName | None = None,
    managed_dir: PathName = MANAGED_FOLDER,
) -> dict[str, Any]:
    """Return `roles`, shadowed ones included, and `skipped`, the files that do not load.

    `agents_json`, `plugin_dirs` and `config_dir` stand for Claude Code's `--agents`,
    `--plugin-dir` and `CLAUDE_CONFIG_DIR`. A bad argument raises `EnsembleError`.
    """
    skipped: dict[Path, dict[str, str]] = {}

    def report(path: Path, error: EnsembleError) -> None:
        skipped[path] = {"path": str(path), "message": error.message, "fix": error.hint}

    start, managed = _require_folder(project), absolute(managed_dir)
    config = absolute(config_dir or Path(home, ".claude"))
    roles = list(_parse_cli_roles(agents_json)) if agents_json is not None else []
    folders = [("managed", managed / ".claude" / "agents")]
    folders += [("project", folder) for folder in _project_folders(start, absolute(home))]
    for scope, folder in [*folders, ("user", config / "agents")]:
        # Of two files in one folder with the same name, Claude Code keeps the one it reads last.
        for path in reversed(list(files.find_markdown(folder, report))):
            roles += _read_role(path, scope, "", report)
    plugins = [read_plugin(_require_folder(root), report) for root in plugin_dirs]
    for plugin in [*plugins, *find_enabled_plugins(start, config, managed, report)]:
        for path, prefix in plugin.prefixes.items():
            roles += _read_role(path, "plugin", prefix, report)
    return {
        "roles": [_describe(role, winner) for role, winner in resolve_shadowing(roles)],
        "skipped": [skipped[path] for path in sorted(skipped)],
    }


def _require_folder(path: PathName) -> Path:
    if not os.path.isdir(path):
        raise EnsembleError(
            "not_found", f"{path} is not a folder.", hint="Check the path.", value=str(path)
        )
    return absolute(path)


def _project_folders(start: Path, home: Path) -> Iterator[Path]:
    """Yield agent folders, nearest first, up to the repository's root and short of home."""
    for folder in (start, *start.parents):
        if os.path.realpath(folder) == os.path.realpath(home):
            return
        yield folder / ".claude" / "agents"
        if os.path.lexists(folder / ".git"):
            return


def _parse_cli_roles(text: str) -> Iterator[Role]:
    for name, fields in files.parse_object(text, "--agents").items():
        if not isinstance(fields, dict) or not all(
            text_field(fields, key) for key in ("description", "prompt")
        ):
            raise EnsembleError(
                "bad_role",
                f"`{shorten(name)}` in --agents needs a description and a prompt.",
                hint="""Pass --agents '{"NAME": {"description": "...", "prompt": "..."}}'.""",
                value=name,
            )
        yield Role(name, name, "cli", None, fields)


def _read_role(path: Path, scope: str, prefix: str, report: OnProblem) -> list[Role]:
    try:
        document = files.read_document(path)
    except EnsembleError as error:
        report(path, error)
        return []
    fields, name = document.fields, text_field(document.fields, "name")
    if not fields and files.is_project_page(path):
        return []
    missing = [field for field in REQUIRED_FIELDS if not text_field(fields, field)]
    if path.suffix != ".md":
        cause, fix = "its extension is not a lowercase .md", "Rename it."
    elif document.flaw:
        cause, fix = document.flaw.message, document.flaw.fix
    elif prefix:
        name = name or path.stem
        return [Role(name, prefix + name, scope, str(path), fields)]
    elif missing:
        cause, fix = f"it has no {' and no '.join(missing)}", "Add that to its frontmatter."
    elif ":" in name or name.startswith("-"):
        cause, fix = "its name has a colon or starts with a hyphen", "Rename the agent."
    else:
        return [Role(name, name, scope, str(path), fields)]
    report(path, EnsembleError("bad_role", f"Claude Code cannot read it: {cause}.", hint=fix))
    return []


def _describe(role: Role, winner: Role | None) -> dict[str, Any]:
    tools = granted_tools(role.fields)
    return {
        "name": role.name,
        "callName": role.call_name,
        "scope": role.scope,
        "path": role.path,
        "description": text_field(role.fields, "description"),
        "model": text_field(role.fields, "model") or "inherit",
        "tools": None if tools is None else [str(tool) for tool in tools],
        "shadowed": winner is not None,
        "shadowedBy": winner and {"scope": winner.scope, "path": winner.path},
    }
