"""Reading a runtime's own settings. A file that its runtime cannot read turns nothing on."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ensemble.core.errors import EnsembleError
from ensemble.install.files import read_settings


def find_codex_config(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CODEX_HOME") or _find_home(environ) / ".codex", "config.toml")


def pick_table(settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def read_toml(path: Path) -> dict[str, Any]:
    return _read_settings(path, lambda text: tomlkit.parse(text).unwrap())


def read_claude_variables(root: str, environ: Mapping[str, str]) -> dict[str, str]:
    """Give the environment as Claude Code would have it, with the values in lower case."""
    user = Path(environ.get("CLAUDE_CONFIG_DIR") or _find_home(environ) / ".claude")
    project = Path(root, ".claude")
    variables: dict[str, object] = dict(environ)
    for path in (
        user / "settings.json",
        project / "settings.json",
        project / "settings.local.json",
    ):
        variables |= pick_table(_read_settings(path, json.loads), "env")
    return {name: str(value).lower() for name, value in variables.items()}


def _find_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or os.path.expanduser("~"))


def _read_settings(path: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    try:
        settings = parse(read_settings(str(path))) if path.is_file() else None
    except (OSError, ValueError, RecursionError, EnsembleError):
        return {}
    return settings if isinstance(settings, dict) else {}
