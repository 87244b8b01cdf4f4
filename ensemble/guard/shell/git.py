"""The git commands that write named files or can throw away work."""

from __future__ import annotations

from ensemble.guard.shell.effects import Effects, Wipe
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.programs import copy_writes
from ensemble.guard.shell.words import Word, absolute, written

_GLOBAL_VALUED = "C c git-dir work-tree namespace config-env"
_VALUED = {
    "checkout": "b B orphan conflict pathspec-from-file",
    "clean": "e exclude",
    "mv": "",
    "reset": "",
    "restore": "s source conflict pathspec-from-file",
    "rm": "pathspec-from-file",
    "stash": "m message pathspec-from-file",
    "switch": "c C create force-create orphan conflict",
}
_HARMLESS_STASHES = ("list", "show", "create", "store")


def read_git(words: list[Word], folder: str | None, effects: Effects) -> None:
    """Add what `git WORDS` does to `effects`."""
    outer = Arguments(words, _GLOBAL_VALUED, in_order=True)
    command = outer.operands[0].text if outer.operands else ""
    if command not in _VALUED or outer.has("h help"):
        return
    for word in outer.values("C") + outer.values("work-tree")[-1:]:
        folder = absolute(word.text or ".", folder)
    arguments = Arguments(outer.operands[1:], _VALUED[command])
    if arguments.has("h help n dry-run"):
        return
    if command == "mv":
        effects.writes += copy_writes("mv", arguments, folder)
    elif command == "rm":
        if not arguments.has("cached"):
            # git expands the patterns that quotes kept from the shell.
            patterns = [Word(word.text, word.text) for word in arguments.operands]
            effects.writes += written(patterns, folder, recursive=arguments.has("r"))
    elif wipe := _wipe(command, arguments, folder):
        effects.wipes.append(wipe)


def _wipe(command: str, arguments: Arguments, folder: str | None) -> Wipe | None:
    if command == "reset":
        return Wipe(command, folder) if arguments.has("hard") else None
    if command == "switch":
        return Wipe(command, folder) if arguments.has("f force discard-changes") else None
    if command == "restore":
        if arguments.has("S staged") and not arguments.has("W worktree"):
            return None
        return Wipe(command, folder, _pathspecs(arguments.operands, folder))
    if command == "clean":
        pathspecs = _pathspecs(arguments.operands or [Word(".")], folder)
        untracked, ignored = not arguments.has("X"), arguments.has("x X")
        return Wipe(command, folder, pathspecs, untracked=untracked, ignored=ignored)
    return _stash(arguments, folder) if command == "stash" else _checkout(arguments, folder)


def _stash(arguments: Arguments, folder: str | None) -> Wipe | None:
    paths, action = arguments.operands, "push"
    if paths and arguments.dashes_at != 0:
        paths, action = paths[1:], paths[0].text
    if action in _HARMLESS_STASHES:
        return None
    ignored = arguments.has("a all")
    untracked = ignored or arguments.has("u include-untracked")
    pathspecs = _pathspecs(paths, folder) if action == "push" else ()
    return Wipe("stash", folder, pathspecs, untracked=untracked, ignored=ignored)


def _checkout(arguments: Arguments, folder: str | None) -> Wipe | None:
    paths = arguments.operands
    if arguments.dashes_at is not None:
        paths = paths[arguments.dashes_at :]
    elif arguments.has("b B orphan d detach t track"):
        paths = []
    elif len(paths) == 1 and not _is_surely_path(paths[0]):
        if not arguments.has("f force"):
            pathspecs = _pathspecs(paths, folder) if paths[0].text != "-" else ()
            return Wipe("checkout", folder, pathspecs, ambiguous=True) if pathspecs else None
        paths = []
    # Of several operands the first may be a revision. Taken for a path, it matches nothing.
    if paths or arguments.has("f force p patch pathspec-from-file"):
        return Wipe("checkout", folder, _pathspecs(paths, folder))
    return None


def _is_surely_path(word: Word) -> bool:
    """No branch may be named so."""
    text = word.text
    return text.startswith((".", "/", ":")) or text.endswith("/") or "*" in text


def _pathspecs(words: list[Word], folder: str | None) -> tuple[str, ...]:
    """One pathspec that is unknown, or has git's `:` magic, may match anything."""
    paths = []
    for word in words:
        path = absolute(word.text, folder)
        if path is None or word.text.startswith(":"):
            return ()
        paths.append(path)
    return tuple(paths)
