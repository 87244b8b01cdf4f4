"""The git commands that decide what a commit takes."""

from __future__ import annotations

from ensemble.guard.shell.effects import Staging, Write
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.syntax import UNKNOWN
from ensemble.guard.shell.words import Word, written

COMMIT_VALUED = (
    "m message F file C reuse-message c reedit-message t template author date fixup squash "
    "cleanup trailer pathspec-from-file"
)
_EVERYTHING = (":/",)
_CHOOSING = ("a", "all", "i", "include", "o", "only")


def read_staging(command: str, arguments: Arguments, folder: str | None) -> Staging | None:
    pathspecs = _read_pathspecs(arguments.operands, folder)
    if arguments.has("p patch interactive pathspec-from-file"):
        pathspecs = None
    if command == "commit":
        is_only = arguments.has("o only") or (pathspecs != () and not arguments.has("i include"))
        pathspecs = _EVERYTHING if arguments.has("a all") else pathspecs
        return Staging(command, folder, pathspecs, staged=not is_only, options=_keep(arguments))
    if command == "add" and not arguments.has("N intent-to-add"):
        if pathspecs == () and arguments.has("A all u update"):
            pathspecs = _EVERYTHING
        return Staging(command, folder, pathspecs, untracked=not arguments.has("u update"))
    if command == "reset" and not arguments.has("soft"):
        # A revision, taken for a path, matches nothing.
        words = [word for word in arguments.operands if not word.text.startswith("HEAD")]
        return Staging("unstage", folder, pathspecs if words else _EVERYTHING)
    if command == "restore" and arguments.has("S staged"):
        return Staging("unstage", folder, pathspecs)
    return None


def _read_pathspecs(words: list[Word], folder: str | None) -> tuple[str | Write, ...] | None:
    if any(UNKNOWN in word.text for word in words):
        return None
    found: list[str | Write] = []
    for word in words:
        found += written([word], folder) if word.is_glob else [word.text]
    return tuple(found)


def _keep(arguments: Arguments) -> tuple[str, ...]:
    """Spell a commit's options again, without those that choose its files."""
    kept: list[str] = []
    valued = COMMIT_VALUED.split()
    for name, value in arguments.options:
        if UNKNOWN in value.text or (name in ("F", "file") and value.text == "-"):
            kept += ["-m", "..."] if name in ("m", "message", "F", "file") else []
        elif len(name) > 1 and name not in _CHOOSING:
            kept.append(f"--{name}={value.text}" if value.text else f"--{name}")
        elif name not in _CHOOSING:
            kept += [f"-{name}", value.text] if name in valued else [f"-{name}{value.text}"]
    return tuple(kept)
