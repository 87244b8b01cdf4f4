"""The files that PowerShell's common cmdlets write, move or remove, given their arguments."""

from __future__ import annotations

from ensemble.guard.shell.effects import Write
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.programs import copy_writes
from ensemble.guard.shell.syntax import UNKNOWN
from ensemble.guard.shell.words import Word, written

# For each cmdlet: its aliases, and the parameters that need no name, in order.
_CMDLETS = {
    "add-content": ("ac", "path value"),
    "clear-content": ("clc", "path"),
    "copy-item": ("copy cp cpi", "path destination"),
    "export-clixml": ("", "path"),
    "export-csv": ("epcsv", "path"),
    "get-childitem": ("dir gci ls", "path filter"),
    "get-content": ("cat gc type", "path"),
    "get-item": ("gi", "path"),
    "get-location": ("gl pwd", ""),
    "invoke-expression": ("iex", "command"),
    "invoke-restmethod": ("irm", "uri"),
    "invoke-webrequest": ("iwr", "uri"),
    "join-path": ("", "path childpath value"),
    "move-item": ("mi move mv", "path destination"),
    "new-item": ("ni", "path"),
    "out-file": ("", "path encoding"),
    "pop-location": ("popd", ""),
    "push-location": ("pushd", "path"),
    "remove-item": ("del erase rd ri rm rmdir", "path"),
    "rename-item": ("ren rni", "path newname"),
    "resolve-path": ("rvpa", "path"),
    "set-content": ("sc", "path value"),
    "set-location": ("cd chdir sl", "path"),
    "tee-object": ("tee", "path"),
    "write-output": ("echo write", "inputobject"),
}
NAMES = {alias: name for name, (more, _) in _CMDLETS.items() for alias in (name, *more.split())}
# A parameter may be cut short. Of those that then fit, the first is taken.
_SWITCHES = ("recurse", "force", "append", "whatif", "noclobber", "file")
_VALUED = """path literalpath filepath value destination name newname encoding itemtype filter
    include exclude inputobject childpath command outfile uri variable delimiter width totalcount
    tail erroraction errorvariable warningaction outvariable stream target depth"""
_PARAMETERS = (*_SWITCHES, *_VALUED.split())
_SHORT = {"ea": "erroraction", "lp": "literalpath", "pspath": "literalpath", "type": "itemtype"}
_SHORT |= {"head": "totalcount", "first": "totalcount", "last": "tail", "wa": "warningaction"}
# Models bring these from other shells.
_SHORT |= {"rf": "recurse", "fr": "recurse"}
_NOT_FILES = ("env:", "variable:", "alias:", "function:", "hkcu:", "hklm:", "cert:", "temp:")


class Cmdlet:
    """A call, its arguments bound to its parameters. Each argument is a list of values."""

    __slots__ = ("name", "piped", "values")

    def __init__(self, name: str, arguments: list[list[Word]], piped: list[Word]) -> None:
        self.name = NAMES[name]
        self.piped = piped
        self.values: dict[str, list[Word]] = {}
        loose, rest = [], iter(arguments)
        for argument in rest:
            if not (argument and argument[0].bare.startswith("-")):
                loose.append(argument)
                continue
            typed, colon, after = argument[0].text[1:].lower().partition(":")
            fitting = (one for one in _PARAMETERS if one.startswith(typed))
            key = _SHORT.get(typed) or next(fitting, "")
            if after and key not in _SWITCHES:
                self.values[key] = [argument[0].cut(len(typed) + 2), *argument[1:]]
            elif key and ((colon and not after) or key not in _SWITCHES):
                self.values[key] = next(rest, [])
            elif after != "false":
                self.values[key] = []
        if "filepath" in self.values:
            self.values["path"] = self.values["filepath"]
        taken = {*self.values, *(["path"] if "literalpath" in self.values else [])}
        free = [key for key in _CMDLETS[self.name][1].split() if key not in taken]
        if free:
            # PowerShell refuses what is left over. A POSIX shell's `rm a b` would not.
            last = [word for argument in loose[len(free) - 1 :] for word in argument]
            bound = zip(free, [*loose[: len(free) - 1], last], strict=False)
            self.values |= {key: words for key, words in bound if words}

    def has(self, *names: str) -> bool:
        return any(name in self.values for name in names)

    def list_paths(self, key: str = "path", *, may_be_piped: bool = False) -> list[Word]:
        """Quotes do not keep a cmdlet from expanding a pattern; only `-LiteralPath` does."""
        is_literal = key != "path" or self.has("literalpath")
        words = self.values.get("literalpath" if is_literal and key == "path" else key)
        texts = (word.text.replace("\\", "/") for word in words or ())
        found = [Word(text, None if is_literal else text) for text in texts]
        found = self.piped if words is None and may_be_piped else found
        return [word for word in found if not word.text.lower().startswith(_NOT_FILES)]

    def list_writes(self, folder: str | None) -> list[Write]:
        name = self.name
        # A filter narrows the paths in ways that differ between PowerShell's versions.
        if self.has("whatif", "filter", "include", "exclude"):
            return []
        if name in ("remove-item", "clear-content"):
            paths = self.list_paths(may_be_piped=True)
            return written(paths, folder, recursive=self.has("recurse"))
        if name in ("copy-item", "move-item", "rename-item"):
            return self._list_moves(folder)
        if name == "new-item":
            paths = self.list_paths() or [Word(".")]
            if names := self.list_paths("name"):
                paths = [path + Word("/") + names[0] for path in paths]
            kind = "".join(word.text.lower() for word in self.values.get("itemtype", ()))
            return [] if kind.startswith("d") else written(paths, folder, whole=self.has("force"))
        if name in ("invoke-webrequest", "invoke-restmethod"):
            return written(self.list_paths("outfile"), folder, whole=True)
        if name.startswith(("set-content", "add-content", "out-file", "tee-", "export-")):
            is_added = name == "add-content" or self.has("append", "noclobber")
            return written(self.list_paths(), folder, whole=not is_added)
        return []

    def _list_moves(self, folder: str | None) -> list[Write]:
        sources = self.list_paths(may_be_piped=True) or [Word(UNKNOWN)]
        if self.name == "rename-item":
            parent = sources[0].text.rstrip("/").rpartition("/")[0] or "."
            names = [word.text.rpartition("/")[2] for word in self.list_paths("newname")]
            targets = [Word(f"{parent}/{one}") for one in names]
            return written(sources + targets, folder, recursive=True)
        flags = [Word("-r")] if self.has("recurse") else []
        target = self.list_paths("destination")[-1:] or [Word(".")]
        arguments = Arguments([*flags, Word("--"), *sources, *target])
        return copy_writes("cp" if self.name == "copy-item" else "mv", arguments, folder)

    def list_output(self, folder: str | None) -> list[Word]:
        """Give the paths or texts that it passes down a pipeline, where its words tell them."""
        if self.name == "write-output":
            return self.values.get("inputobject", [])
        if self.name == "get-location":
            return [Word(folder or UNKNOWN)]
        if self.name in ("get-item", "resolve-path"):
            return self.list_paths()
        if self.name == "join-path":
            rest = "".join(f"/{w.text}" for k in ("childpath", "value") for w in self.list_paths(k))
            return [Word(path.text + rest) for path in self.list_paths()]
        if self.name == "get-childitem" and not self.has("include", "exclude"):
            pattern = "".join(word.text for word in self.values.get("filter", ()))
            # Whether a plain path is a file or a folder is not known here, so both are given.
            inside = Word(f"/{pattern or '*'}", f"/{pattern or '*'}")
            paths = self.list_paths() or [Word(".")]
            is_whole = not (pattern or self.has("file"))
            return [path if path.is_glob else path + inside for path in paths] + [
                path for path in paths if is_whole and "." in path.text.rpartition("/")[2][1:-1]
            ]
        return [Word(UNKNOWN)]
