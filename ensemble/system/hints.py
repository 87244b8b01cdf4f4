"""Suggested commands that each system spells in its own way."""

from __future__ import annotations

from ensemble.system.paths import IS_WINDOWS
from ensemble.system.quoting import quote_hint

# It is installed from a clone. Its name on a package index may be somebody else's.
ADD_EXTRAS = 'In its clone, install ensemble again as you did before, but as ".[all]".'


def spell_make_writable(folder: str) -> str:
    if IS_WINDOWS:
        return "attrib -r " + quote_hint(folder + r"\*") + " /s"
    return f"chmod -R u+w {quote_hint(folder)}"


def spell_find_user(path: str) -> str:
    """Say how to find the process that has a file open."""
    if IS_WINDOWS:
        return f"resmon (under CPU, Associated Handles, search for {path})"
    return f"lsof {quote_hint(path)}"


def spell_set_variable(name: str, value: str) -> str:
    posix = f"export {name}={value}"
    return f"$env:{name}='{value}' (in Git Bash: {posix})" if IS_WINDOWS else posix
