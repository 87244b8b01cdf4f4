"""Tell the command lines that only look. Whatever is not known to be one may write."""

from __future__ import annotations

from ensemble.guard.shell.limits import NESTING_MAX
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.syntax import (
    BARE,
    QUOTED,
    QUOTED_VARIABLE,
    UNKNOWN,
    is_name,
    split_commands,
)
from ensemble.guard.shell.words import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.guard.shell.powershell_syntax import Statement
    from ensemble.guard.shell.syntax import Parts, SimpleCommand


def _split(names: str) -> frozenset[str]:
    return frozenset(names.split())


# No argument makes one of these write a file or start a program.
_LOOKERS = _split(
    """: [ [[ } basename case cat cd cksum cmp column comm cut date df diff dirname do done du echo
    egrep esac exit expr false fgrep fi fold grep head hexdump hostname id jq ls lsof md5 md5sum nl
    nproc od paste pgrep popd printenv printf ps pushd pwd read readlink realpath rev seq set
    sha1sum sha256sum shasum sleep stat strings tac tail test tr true type uname wc which whoami"""
)
# These only look, unless they have one of the letters, or a long option that starts so.
_WRITING_OPTIONS = {
    "base64": ("o", "o"),
    "fd": ("xX", "exe"),
    "file": ("C", "co"),
    "rg": ("", "pre hostname-bin"),
    "sort": ("oT", "o co t"),
    "tree": ("oR", "o"),
}
_WRITING_FINDS = ("-delete", "-exec", "-ok", "-fprint", "-fls")
_GIT_LOOKERS = _split(
    """blame cat-file check-ignore cherry count-objects describe diff diff-tree fetch for-each-ref
    grep log ls-files ls-remote ls-tree merge-base name-rev rev-list rev-parse shortlog show
    show-ref status version"""
)
_GIT_LISTERS = {
    "config": _split("--get --get-all --get-regexp --list -l get list"),
    "reflog": _split("show"),
    "remote": _split("-v get-url show"),
    "stash": _split("list show"),
    "tag": _split("-l --list"),
    "worktree": _split("list"),
}
_BRANCH_LISTING = _split("-a -r -v -vv -av -avv --all --remotes --list --show-current")
_GH_LOOKERS = _split("view list status diff checks")
_OWN_LOOKERS = _split(
    """--help --version -h ack audit board brief cancel changes check claim claims diff done inbox
    messages name note overview prompt reassign release renew reply resume retire runtimes search
    send show stale status timeline wait watch whoami"""
)
_CMDLET_LOOKERS = _split(
    """cat cd compare-object convertfrom-json convertto-json dir echo fl format-list format-table ft
    gc gci get-childitem get-command get-content get-date get-filehash get-item get-location
    get-process join-path ls measure measure-object out-null out-string pop-location push-location
    pwd resolve-path select select-object select-string set-location sls sort-object split-path
    start-sleep test-path type where-object write-host write-output"""
)
# Others, such as `sort` and `find`, are different programs on Windows.
_PROGRAMS_IN_POWERSHELL = ("ensemble", "fd", "gh", "git", "jq", "rg")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_NO_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr")
# Variables through which a program that only looks can be made to run another.
_STEERING_STARTS = ("GIT_", "GH_", "LD_", "DYLD_", "BASH", "XDG_", "PYTHON", "LESS")
_STEERING_ENDS = ("PATH", "PAGER", "HOME", "ENV", "BROWSER", "EDITOR", "PS4")


def only_looks(command: str, *, is_powershell: bool = False) -> bool:
    """Tell whether `command` surely changes no file and moves no branch.

    Git's and the ledger's own files do not count, and programs are taken for what their names say.
    """
    if is_powershell:
        from ensemble.guard.shell.powershell_syntax import split_statements

        # Where a runtime's shell is in fact a POSIX one, backticks run a command.
        return "`" not in command and all(map(_statement_looks, split_statements(command)))
    return _all_look(split_commands(command), 0)


def _statement_looks(statement: Statement) -> bool:
    """Brackets and assignments are never trusted: a method or a variable can write a file."""
    elements = statement.elements
    if statement.opaque or statement.variable or any(one.inner or one.bracket for one in elements):
        return False
    if any(one.inner or one.parts != [(QUOTED_VARIABLE, "null")] for one, _ in statement.outputs):
        return False
    name = elements[0].bare.lower() if elements else ""
    if name in _CMDLET_LOOKERS:
        return True
    program, words = name.removesuffix(".exe"), [_spell(one.parts) for one in elements[1:]]
    # Windows PowerShell lets a double quote inside an argument split it.
    is_plain = "--%" not in words and not any('"' in word for word in words)
    return program in _PROGRAMS_IN_POWERSHELL and is_plain and _looks([program, *words], 0)


def _all_look(commands: list[SimpleCommand], depth: int) -> bool:
    return all(
        not command.opaque
        and all(_spell(output) in _NO_FILES for output in command.outputs)
        and all(_all_look(subshell, depth + 1) for subshell in command.subshells)
        and _looks([_spell(word) for word in command.words], depth)
        for command in commands
    )


def _spell(parts: Parts) -> str:
    """No variable is trusted: its value may depend on a branch. Braces can make any option."""
    return "".join(
        text if kind == QUOTED or (kind == BARE and not ("{" in text and "," in text)) else UNKNOWN
        for kind, text in parts
    )


def _looks(words: list[str], depth: int) -> bool:
    start = 0
    for word in words:
        name, equals, value = word.partition("=")
        if not (equals and is_name(name)):
            break
        is_steering = name.startswith(_STEERING_STARTS) or name.endswith(_STEERING_ENDS)
        if is_steering and not (name.endswith("PAGER") and value in ("", "cat")):
            return False
        start += 1
    if start == len(words):
        return True
    (folder, slash, name), rest = words[start].rpartition("/"), words[start + 1 :]
    if name in ("ensemble", "ensemble.exe"):
        start = 2 if rest[:1] == ["--root"] else int("".join(rest[:1]).startswith("--root="))
        return len(rest) > start and rest[start] in _OWN_LOOKERS
    if depth >= NESTING_MAX or (slash and folder not in _SYSTEM_FOLDERS):
        return False
    if name in _LOOKERS:
        return True
    if name == "for":
        return rest[1:2] == ["in"]
    if name == "command":
        return rest[:1] in (["-v"], ["-V"])
    if name == "xargs":
        operands = _parse(rest, "I n P L d").operands
        return bool(operands) and operands[0].text in _LOOKERS
    if name == "timeout":
        return bool(rest) and rest[0][:1].isdigit() and _looks(rest[1:], depth + 1)
    return not any(UNKNOWN in word for word in rest) and _looks_with(name, rest, depth)


def _looks_with(name: str, words: list[str], depth: int) -> bool:
    """Judge a program whose arguments decide, all of them known."""
    if name in _WRITING_OPTIONS:
        return not _has_option(words, *_WRITING_OPTIONS[name])
    if name in ("sh", "bash", "zsh"):
        is_inline = len(words) == 2 and words[0] in ("-c", "-lc")
        return is_inline and _all_look(split_commands(words[1], depth + 1), depth + 1)
    if name == "find":
        return not any(word.startswith(_WRITING_FINDS) for word in words)
    if name == "uniq":
        return all(word.startswith("-") and word.strip("-") for word in words)
    if name == "awk":
        text = " ".join(words)
        has_options = any(word.startswith("-") and not word.startswith("-F") for word in words)
        return not (has_options or any(mark in text for mark in (">", "|", "@", "system")))
    if name == "gh":
        return words[:1] == ["api"] or (
            len(words) > 1
            and words[0] in ("pr", "issue", "run", "repo", "release")
            and words[1] in _GH_LOOKERS
        )
    return _sed_looks(words) if name == "sed" else name == "git" and _git_looks(words)


def _parse(words: list[str], valued: str, *, in_order: bool = True) -> Arguments:
    return Arguments([Word(word) for word in words], valued, in_order=in_order)


def _has_option(words: list[str], letters: str, starts: str) -> bool:
    """A long option may be cut short, so only its start is compared."""
    return any(
        word[2:].startswith(tuple(starts.split()))
        if word.startswith("--")
        else word.startswith("-") and any(letter in word for letter in letters)
        for word in words
    )


def _sed_looks(words: list[str]) -> bool:
    arguments = _parse(words, "e", in_order=False)
    scripts = arguments.values("e") or arguments.operands[:1]
    is_plain = all(name in ("n", "E", "r", "e", "quiet") for name, _ in arguments.options)
    return is_plain and all(_sed_prints(script.text) for script in scripts)


def _sed_prints(script: str) -> bool:
    """Know line ranges, `/a/,/b/p` and one `s///`. Other scripts can write with `w` and `e`."""
    if "w" not in script and "W" not in script and "e" not in script:
        return True
    pieces = script.split("/")
    if "\\/" in script or "[" in script or "\n" in script or len(pieces) < 3:
        return False
    if pieces[0] == "s":
        return len(pieces) == 4 and not pieces[3].strip("gpI0123456789")
    return len(pieces) % 2 == 1 and not "".join(pieces[::2]).strip("0123456789,$+pdq!; ")


def _git_looks(words: list[str]) -> bool:
    outer = _parse(words, "C")
    if any(name not in ("C", "P", "no-pager", "no-optional-locks") for name, _ in outer.options):
        return False
    name, *rest = [word.text for word in outer.operands] or ["version"]
    if name == "branch":
        flags = {word for word in rest if word.startswith("-")}
        return flags <= _BRANCH_LISTING and ("--list" in flags or len(flags) == len(rest))
    if _has_option(rest, "O" if name == "grep" else "", "ou op up exe"):
        return False
    if name in _GIT_LISTERS:
        return rest[0] in _GIT_LISTERS[name] if rest else name != "stash"
    return name in _GIT_LOOKERS and not (name == "fetch" and _has_option(rest, "u", "up"))
