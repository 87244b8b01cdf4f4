"""Writing a command for a POSIX shell, cmd.exe or PowerShell, and reading one back."""

from __future__ import annotations

from ensemble.system.paths import IS_WINDOWS, has_drive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

POSIX = "posix"
CMD = "cmd"
POWERSHELL = "powershell"

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+=:./-")
_PLAIN_IN_POSIX = _PLAIN | frozenset("@%,")
# PowerShell takes typographic quotes for plain ones.
SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b"
DOUBLE_QUOTES = '"\u201c\u201d\u201e'
_LIVE_IN_DOUBLE_QUOTES = frozenset("$`" + DOUBLE_QUOTES)
_THROUGH_CMD = "cmd.exe /d /c call "
# PowerShell turns every failure into exit code 1. A POSIX shell reads this as a bare `exit`.
_KEEP_EXIT_CODE = "; exit $LASTEXITCODE"


def quote_posix(word: str) -> str:
    if word and _PLAIN_IN_POSIX.issuperset(word):
        return word
    return "'" + word.replace("'", "'\"'\"'") + "'"


def quote_powershell(word: str) -> str:
    if is_plain(word):
        return word
    return "'" + "".join(char * (2 if char in SINGLE_QUOTES else 1) for char in word) + "'"


def quote_cmd(word: str) -> str:
    """Quote a path or an option. Nothing keeps cmd.exe from expanding `%NAME%`."""
    return word if is_plain(word) else f'"{word}"'


def is_plain(word: str) -> bool:
    """Tell whether all three shells take a word as it stands. A short name has a `~` inside."""
    return bool(word) and _PLAIN.issuperset(word[0] + word[1:].replace("~", ""))


def quote_hint(word: str, *, for_windows: bool = IS_WINDOWS) -> str:
    """Quote a word of a suggested command. On Windows the reader's shell may be any of three."""
    if not for_windows or is_plain(word):
        return quote_posix(word)
    is_live = not _LIVE_IN_DOUBLE_QUOTES.isdisjoint(word) or "\\\\" in word or word.endswith("\\")
    return quote_powershell(word) if is_live else f'"{word}"'


def spell_command(words: Sequence[str], shells: Collection[str]) -> str:
    """Give one line that runs `words` in each of `shells`.

    For more than one shell, the program is an absolute path and the other words are plain.
    """
    if set(shells) == {POSIX}:
        return " ".join(map(quote_posix, words))
    program = words[0].replace("\\", "/")
    if CMD in shells and not is_plain(program):
        # pip's launcher finds its arguments only after a program that is quoted as a whole.
        line = " ".join(map(quote_cmd, [words[0], *words[1:]]))
        return _THROUGH_CMD + line if POWERSHELL in shells else line
    if POSIX in shells:
        return " ".join([_quote_inside(program), *words[1:]])
    return "& " * (not is_plain(program)) + " ".join(map(quote_powershell, [program, *words[1:]]))


def keep_exit_code(line: str) -> str:
    """Make a line end with its program's exit code, in PowerShell as in a POSIX shell."""
    return line + _KEEP_EXIT_CODE


def _quote_inside(path: str) -> str:
    """PowerShell runs a path that has quotes inside, and only prints one that starts with one."""
    parts = []
    for part in path.split("/"):
        if part and not is_plain(part):
            kept = (f"\"'{char}'\"" if char in _LIVE_IN_DOUBLE_QUOTES else char for char in part)
            part = f'"{"".join(kept)}"'.replace('""', "")
        parts.append(part)
    return "/".join(parts)


def read_command(line: str) -> list[str]:
    """Give the words of a line that `spell_command` wrote. Raises ValueError for an open quote."""
    import shlex

    line = line.removesuffix(_KEEP_EXIT_CODE).removeprefix(_THROUGH_CMD)
    if line.startswith("& '"):
        for quote in SINGLE_QUOTES:
            line = line.replace(quote * 2, f"'\"{quote}\"'")
        return shlex.split(line[2:])
    if has_drive(line.lstrip('"')) or line.startswith('"\\\\'):
        line = line.replace("\\", "\\\\")
    return shlex.split(line)
