"""The files that common programs write, given their arguments."""

from __future__ import annotations

import posixpath

from ensemble.guard.patch import added_paths, patched_paths
from ensemble.guard.shell.effects import Write
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.words import Word, written

_TARGET = "t target-directory"
# The programs that write each operand, and their options that take a value.
_WRITERS = {
    "rm": "",
    "unlink": "",
    "tee": "",
    "touch": "d date r reference t time",
    "truncate": "r reference s size",
}
_COPIERS = {
    "cp": f"{_TARGET} S suffix",
    "mv": f"{_TARGET} S suffix",
    "ln": f"{_TARGET} S suffix",
    "install": f"{_TARGET} S suffix g group m mode o owner",
}
_SHOWERS = {
    **dict.fromkeys(("cat", "nl", "bat", "less", "more", "tac", "awk", "jq", "sort", "diff"), ""),
    **dict.fromkeys(("head", "tail"), "n c"),
    "sed": "e f",
}


def program_writes(name: str, words: list[Word], stdin: str, folder: str | None) -> list[Write]:
    if name in _WRITERS or name in _COPIERS:
        arguments = Arguments(words, _WRITERS.get(name) or _COPIERS.get(name, ""))
        if arguments.has("help version"):
            return []
        if name in _COPIERS:
            return copy_writes(name, arguments, folder)
        recursive = name == "rm" and arguments.has("r R recursive")
        whole = name == "tee" and not arguments.has("a append")
        return written(arguments.operands, folder, recursive=recursive, whole=whole)
    if name in ("sed", "gsed"):
        arguments = Arguments(words, "e expression f file l line-length", attached="i")
        # BSD sed takes the backup suffix as a word of its own, usually an empty one.
        arguments.operands = [word for word in arguments.operands if word.text]
        return _edited(arguments, "e expression f file", folder)
    if name == "perl":
        arguments = Arguments(words, "e E I", attached="iCdDFmMVx", in_order=True)
        return _edited(arguments, "e E", folder)
    if name == "dd":
        outputs = [Word(word.text[3:]) for word in words if word.text.startswith("of=")]
        return written(outputs[-1:], folder)
    if name in ("apply_patch", "applypatch"):
        patch = words[0].text if words else stdin
        added = set(added_paths(patch))
        return [
            write
            for path in patched_paths(patch)
            for write in written([Word(path)], folder, whole=path in added)
        ]
    return []


def program_reads(name: str, words: list[Word], folder: str | None) -> list[Write]:
    """Return the files that a program shows. A script among them names no file, and is harmless."""
    if name not in _SHOWERS:
        return []
    arguments = Arguments(words, _SHOWERS[name])
    return (
        [] if name == "sed" and arguments.has("i in-place") else written(arguments.operands, folder)
    )


def _edited(arguments: Arguments, script_options: str, folder: str | None) -> list[Write]:
    if not arguments.has("i in-place"):
        return []
    return written(arguments.operands[0 if arguments.has(script_options) else 1 :], folder)


def copy_writes(name: str, arguments: Arguments, folder: str | None) -> list[Write]:
    """Return what `cp`, `mv`, `ln` or `install` writes."""
    if name == "install" and arguments.has("d directory"):
        return []
    sources, destination = arguments.operands, arguments.values(_TARGET)[-1:]
    if not destination:
        if name == "ln" and len(sources) == 1:
            destination = [Word(".")]
        else:
            sources, destination = sources[:-1], sources[-1:]
    if not sources:
        return []
    recursive = name == "mv" or (name == "cp" and arguments.has("r R a recursive archive"))
    whole = name != "ln" and not arguments.has("n no-clobber")
    found = written(destination, folder, recursive=recursive, whole=whole)
    replaces = arguments.has("T no-target-directory") or (
        name == "ln" and arguments.has("n no-dereference") and len(sources) == 1
    )
    if found and not replaces:
        found[0].sources = tuple(each for word in sources for each in _source(word, folder))
    return written(sources, folder, recursive=True) + found if name == "mv" else found


def _source(word: Word, folder: str | None) -> list[Write]:
    """Only its last name matters, so it is known even where its folder is not."""
    name = posixpath.basename(word.text.rstrip("/"))
    if word.is_glob:
        return written([word], folder)
    if name in (".", ".."):  # the folder's contents, not the folder
        return [Write("/.")]
    return written([word], folder) or written([Word(name)], "/")
