"""The git commands that write named files, can throw away work, or lead to a commit."""

from __future__ import annotations

from ensemble.guard.shell.effects import (
    ALSO_INSIDE,
    AS_SET,
    HERE,
    ONLY_INSIDE,
    Effects,
    Removal,
    StashUse,
    Wipe,
)
from ensemble.guard.shell.history import read_history
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.programs import copy_writes
from ensemble.guard.shell.staging import COMMIT_VALUED, read_staging
from ensemble.guard.shell.words import Word, absolute, written

_GLOBAL_VALUED = "C c git-dir work-tree namespace config-env"
_VALUED = {
    "add": "chmod pathspec-from-file",
    "am": "",
    "branch": "u set-upstream-to contains no-contains merged no-merged points-at sort format",
    "cherry-pick": "m mainline X",
    "push": "",
    "revert": "m mainline X",
    "submodule": "",
    "tag": "m F u",
    "update-ref": "m",
    "checkout-index": "prefix",
    "commit": COMMIT_VALUED,
    "diff": "",
    "merge": "m F s X",
    "pull": "s X",
    "read-tree": "",
    "rebase": "onto s X x exec",
    "worktree": "",
    "checkout": "b B orphan conflict pathspec-from-file",
    "clean": "e exclude",
    "mv": "",
    "reset": "",
    "restore": "s source conflict pathspec-from-file",
    "rm": "pathspec-from-file",
    "stash": "m message pathspec-from-file",
    "switch": "c C create force-create orphan conflict",
}
_USING_STASHES = ("pop", "apply", "drop", "clear", "branch")
_NO = ("false", "no", "off", "0")
# Git takes no alias for a name of its own. These are the usual ones that `_VALUED` lacks.
_OTHER_COMMANDS = """apply archive bisect blame bundle cat-file check-ignore cherry clone config
    describe diff-files diff-index diff-tree fetch for-each-ref format-patch fsck gc grep help
    hash-object init log ls-files ls-remote ls-tree merge-base notes range-diff reflog remote
    rev-list rev-parse shortlog show show-ref status symbolic-ref update-index version"""
# What is in git's folder while each can be aborted.
_UNDER_WAY = {
    "am": ("rebase-apply",),
    "cherry-pick": ("CHERRY_PICK_HEAD", "sequencer"),
    "merge": ("MERGE_HEAD",),
    "revert": ("REVERT_HEAD", "sequencer"),
}
_RECURSING = ("checkout", "read-tree", "reset", "restore", "switch")


class GitCall:
    """`git WORDS`, parted at its command."""

    __slots__ = ("command", "folder", "outer")

    def __init__(self, words: list[Word], folder: str | None) -> None:
        self.outer = Arguments(words, _GLOBAL_VALUED, in_order=True)
        self.command = self.outer.operands[0].text if self.outer.operands else ""
        for word in self.outer.values("C") + self.outer.values("work-tree")[-1:]:
            folder = absolute(word.text or ".", folder)
        self.folder = folder

    @property
    def may_be_alias(self) -> bool:
        is_known = self.command in _VALUED or self.command in _OTHER_COMMANDS.split()
        return self.command.replace("-", "").isalnum() and not is_known

    def find_given_alias(self) -> str:
        settings = (word.text.partition("=") for word in self.outer.values("c"))
        given = {name.lower(): text for name, _, text in settings}
        return given.get(f"alias.{self.command.lower()}", "")

    def find_script(self) -> str:
        """Give the command line that `submodule foreach` runs."""
        words = self.outer.operands[1:] if self.command == "submodule" else []
        action, *rest = Arguments(words, in_order=True).operands or [Word("")]
        script = Arguments(rest, in_order=True).operands if action.text == "foreach" else []
        return " ".join(word.text for word in script)


def read_git(call: GitCall, effects: Effects) -> None:
    """Add what it does to `effects`."""
    outer, command, folder = call.outer, call.command, call.folder
    if folder:
        effects.folders[folder] = None
    if command not in _VALUED or outer.has("h help"):
        return
    attached = "uS" if command == "commit" else ""
    arguments = Arguments(outer.operands[1:], _VALUED[command], attached=attached)
    # To the others, `-n` means something else.
    is_dry = arguments.has("n") and command in (
        "add",
        "clean",
        "mv",
        "push",
        "read-tree",
        "rm",
        "checkout-index",
        "worktree",
    )
    if is_dry or arguments.has("h help dry-run"):
        return
    if staging := read_staging(command, arguments, folder):
        effects.stagings.append(staging)
    read_history(command, arguments, folder, effects)
    if command in _UNDER_WAY and arguments.has("abort skip"):
        name = f"{command} --{'abort' if arguments.has('abort') else 'skip'}"
        effects.wipes.append(Wipe(name, folder, during=_UNDER_WAY[command], staged=True))
    elif command == "diff":
        if not arguments.has("stat name-only name-status numstat shortstat quiet"):
            effects.reads += written(arguments.operands, folder)
    elif command == "worktree":
        action, name, *_ = [*(word.text for word in arguments.operands), "", ""]
        if action in ("remove", "move") and name:
            discards = action == "remove" and arguments.has("f force")
            effects.removals.append(Removal(name, folder, discards=discards))
    elif command == "stash":
        _read_stash(arguments, folder, effects)
    elif command in ("merge", "pull", "rebase"):
        effects.wipes += _update(command, arguments, outer.values("c"), folder)
    elif command == "mv":
        effects.writes += copy_writes("mv", arguments, folder)
    elif command == "rm":
        if not arguments.has("cached"):
            # git expands the patterns that quotes kept from the shell.
            patterns = [Word(word.text, word.text) for word in arguments.operands]
            effects.writes += written(patterns, folder, recursive=arguments.has("r"))
    elif wipe := _wipe(command, arguments, folder):
        if command in _RECURSING and not arguments.has("no-recurse-submodules"):
            wipe.depth = ALSO_INSIDE if arguments.has("recurse-submodules") else AS_SET
        effects.wipes.append(wipe)


def _wipe(command: str, arguments: Arguments, folder: str | None) -> Wipe | None:
    if command == "submodule":
        action, *paths = arguments.operands or [Word("")]
        if action.text not in ("update", "deinit") or not arguments.has("f force"):
            return None
        name, pathspecs = f"submodule {action.text} --force", _pathspecs(paths, folder)
        return Wipe(name, folder, pathspecs, untracked=action.text == "deinit", depth=ONLY_INSIDE)
    if command == "reset" and arguments.has("merge"):
        return Wipe("reset --merge", folder, staged=True)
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
        # Forced twice, it removes untracked repositories too.
        depth = ALSO_INSIDE if len(arguments.values("f force")) > 1 else HERE
        return Wipe(command, folder, pathspecs, untracked=untracked, ignored=ignored, depth=depth)
    if command == "read-tree":
        return Wipe(command, folder) if arguments.has("reset") and arguments.has("u") else None
    if command == "checkout-index" and arguments.has("f force") and not arguments.has("prefix"):
        return Wipe(command, folder, _pathspecs(arguments.operands, folder))
    return _checkout(arguments, folder) if command == "checkout" else None


def _update(
    command: str, arguments: Arguments, given: list[Word], folder: str | None
) -> list[Wipe]:
    """A merge or rebase leaves uncommitted work alone, unless it stashes that or starts over."""
    if command == "rebase" and arguments.has("abort skip"):
        return [Wipe(f"rebase --{'abort' if arguments.has('abort') else 'skip'}", folder)]
    if arguments.has("no-autostash continue abort quit edit-todo show-current-patch"):
        return []
    kind = "rebase" if command == "rebase" or arguments.has("r rebase") else "merge"
    settings = (f"{kind}.autostash", *(["pull.autostash"] if command == "pull" else []))
    values = dict(word.text.lower().partition("=")[::2] for word in given)
    chosen = [values[name] not in _NO for name in settings if name in values]
    if arguments.has("autostash") or any(chosen):
        return [Wipe(f"{command} --autostash", folder)]
    if command == "pull" and not arguments.has("r rebase no-rebase ff-only"):
        # Whether it rebases is itself a setting.
        settings += ("rebase.autostash",)
    return [] if chosen else [Wipe(f"{command} --autostash", folder, settings=settings)]


def _read_stash(arguments: Arguments, folder: str | None, effects: Effects) -> None:
    paths, action = arguments.operands, "push"
    if paths and arguments.dashes_at != 0:
        paths, action = paths[1:], paths[0].text
    if action in _USING_STASHES:
        entries = paths[1:] if action == "branch" else paths
        effects.stashes.append(StashUse(action, folder, entries[0].text if entries else ""))
    if action in (*_USING_STASHES, "list", "show", "create", "store"):
        return
    ignored = arguments.has("a all")
    untracked = ignored or arguments.has("u include-untracked")
    pathspecs = _pathspecs(paths, folder) if action == "push" else ()
    effects.wipes.append(Wipe("stash", folder, pathspecs, untracked=untracked, ignored=ignored))
    effects.stashes.append(StashUse("push", folder))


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
