"""Split a command line into simple commands as bash would, reading on past broken syntax."""

from __future__ import annotations

from ensemble.guard.shell.limits import NESTING_MAX

# The kinds of a word's parts. No real word can hold NUL, so it marks what only running would tell.
BARE, QUOTED, VARIABLE, QUOTED_VARIABLE = range(4)
UNKNOWN = "\0"
# What a pair of backticks leaves in a word.
BACKTICKED = UNKNOWN + "`"

TYPE_CHECKING = False
if TYPE_CHECKING:
    Parts = list[tuple[int, str]]

# Reserved words that a command follows.
_OPENERS = frozenset(("if", "then", "elif", "else", "while", "until", "!", "{"))
_WORD_ENDS = frozenset(" \t\n;&|()<>")
_NOT_PLAIN = _WORD_ENDS | frozenset("\\'\"`$")
_REDIRECTS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<>", "<&", ">", "<")
_NAME_CHARS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_HIDING = frozenset("(){}`'\"\\;|\n")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class SimpleCommand:
    """A simple command, its words not yet expanded.

    outputs: the targets of its writing redirections. emptied: the places of those that start anew.
    stdin: its here-document or here-string.
    subshells: the command lists of its `( )`, `$( )`, backticks and `<( )`.
    piped: it reads the command before it. forked: it cannot change the shell's own state.
    opaque: a part of it was skipped, in which a command could hide.
    A loop's `do` and `done` are commands of their own.
    """

    __slots__ = ("emptied", "forked", "opaque", "outputs", "piped", "stdin", "subshells", "words")

    def __init__(self, *, piped: bool = False) -> None:
        self.words: list[Parts] = []
        self.outputs: list[Parts] = []
        self.emptied: set[int] = set()
        self.stdin: Parts | None = None
        self.subshells: list[list[SimpleCommand]] = []
        self.piped = self.forked = piped
        self.opaque = False

    def starts_with(self, word: str) -> bool:
        return bool(self.words) and self.words[0] == [(BARE, word)]


def split_commands(text: str, depth: int = 0) -> list[SimpleCommand]:
    return _Scanner(text, depth).commands(closed=False)


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


class _Scanner:
    __slots__ = ("at", "depth", "heredocs", "text")

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.heredocs: list[tuple[SimpleCommand, Parts, bool]] = []

    def take(self, prefix: str) -> bool:
        found = self.text.startswith(prefix, self.at)
        if found:
            self.at += len(prefix)
        return found

    def find(self, char: str) -> int:
        index = self.text.find(char, self.at)
        return len(self.text) if index < 0 else index

    def commands(self, *, closed: bool) -> list[SimpleCommand]:
        """Read to the end of the text or, if `closed`, to the closing parenthesis."""
        text, found, open_cases = self.text, [SimpleCommand()], 0
        while self.at < len(text):
            char, command = text[self.at], found[-1]
            if char in " \t":
                self.at += 1
            elif self.take("\\\n"):
                pass
            elif char == "#":
                self.at = self.find("\n")
            elif char not in _WORD_ENDS or text.startswith(("<(", ">("), self.at):
                open_cases = max(0, open_cases + self.add_word(command))
                if command.starts_with("do"):
                    found.append(SimpleCommand())
            elif command.starts_with("[[") and command.words[-1] != [(BARE, "]]")]:
                self.at += 1  # inside a test, `<`, `>` and `&&` compare
            elif char in "<>" or text.startswith("&>", self.at):
                self.redirect(command)
            elif text.startswith("((", self.at):
                self.skip_balanced(command, "((", ")")
            elif self.take("("):
                self.subshell(command)
                found.append(SimpleCommand())
            elif self.take(")"):
                if open_cases:
                    command.words.clear()  # they were a pattern
                elif closed:
                    break
                found.append(SimpleCommand())
            else:
                found.append(self.separator(command))
        return [
            each for each in found if each.words or each.outputs or each.subshells or each.opaque
        ]

    def add_word(self, command: SimpleCommand) -> int:
        """Read a word into `command`. Return 1 if it opens a `case` and -1 if it closes one."""
        word = self.word(command)
        bare = word[0][1] if len(word) == 1 and word[0][0] == BARE else ""
        is_descriptor = bare.isdigit() and self.text.startswith(("<", ">"), self.at)
        if is_descriptor or (bare in _OPENERS and not command.words):
            return 0
        if bare == "{" and command.starts_with("function"):
            command.words.clear()
            return 0
        command.words.append(word)
        return (bare == "case") - (bare == "esac") if len(command.words) == 1 else 0

    def separator(self, command: SimpleCommand) -> SimpleCommand:
        if self.take("\n"):
            self.read_heredocs()
            return SimpleCommand(piped=command.piped and not command.words)
        if self.take("&&") or self.take("||") or self.take(";"):
            return SimpleCommand()
        command.forked = True
        return SimpleCommand(piped=not self.take("&") and (self.take("|&") or self.take("|")))

    def subshell(self, command: SimpleCommand) -> None:
        if self.depth < NESTING_MAX:
            self.depth += 1
            command.subshells.append(self.commands(closed=True))
            self.depth -= 1
        else:
            command.opaque = True

    def redirect(self, command: SimpleCommand) -> None:
        operator = next(each for each in _REDIRECTS if self.take(each))
        while self.take(" ") or self.take("\t") or self.take("\\\n"):
            pass
        word = self.word(command)
        if operator in ("<<", "<<-"):
            self.heredocs.append((command, word, operator == "<<-"))
        elif operator == "<<<":
            command.stdin = word
        elif operator == ">&":
            if "".join(text for _, text in word).strip("0123456789-"):
                command.outputs.append(word)
        elif ">" in operator:
            if operator in (">", ">|", "&>"):
                command.emptied.add(len(command.outputs))
            command.outputs.append(word)

    def read_heredocs(self) -> None:
        waiting, self.heredocs = self.heredocs, []
        for command, word, strips_tabs in waiting:
            delimiter, lines = "".join(text for _, text in word), []
            while self.at < len(self.text):
                end = self.find("\n")
                line = self.text[self.at : end].lstrip("\t" if strips_tabs else "")
                self.at = end + 1
                if line == delimiter:
                    break
                lines.append(line + "\n")
            body = "".join(lines)
            if self.depth >= NESTING_MAX or any(kind == QUOTED for kind, _ in word):
                command.stdin = [(QUOTED, body)]
                command.opaque |= self.depth >= NESTING_MAX
            else:
                command.stdin = _Scanner(body, self.depth + 1).quoted(command, closer="")

    def word(self, command: SimpleCommand) -> Parts:
        text = self.text
        parts: Parts = []
        if self.take("<(") or self.take(">("):
            self.subshell(command)
            parts.append((QUOTED, UNKNOWN))
        while self.at < len(text) and text[self.at] not in _WORD_ENDS:
            start = self.at
            if text[start] not in _NOT_PLAIN:
                while self.at < len(text) and text[self.at] not in _NOT_PLAIN:
                    self.at += 1
                parts.append((BARE, text[start : self.at]))
                if text.startswith("=(", self.at - 1):
                    self.skip_balanced(command, "(", ")")  # an array
                    parts.append((QUOTED, UNKNOWN))
            elif self.take("\\\n"):
                pass
            elif self.take("\\"):
                parts.append((QUOTED, text[self.at : self.at + 1]))
                self.at += 1
            elif self.take("'"):
                self.at = self.find("'") + 1
                parts.append((QUOTED, text[start + 1 : self.at - 1]))
            elif self.take("$'"):
                parts.append((QUOTED, self.escaped("'", _ESCAPES, UNKNOWN)))
            elif self.take('"') or self.take('$"'):
                parts.extend(self.quoted(command, closer='"'))
            else:
                parts += self.expansion(command, VARIABLE)
        return parts

    def quoted(self, command: SimpleCommand, closer: str) -> Parts:
        """Read the inside of double quotes or, with no `closer`, of a here-document."""
        text, special = self.text, "\\$`" + closer
        parts: Parts = [(QUOTED, "")]
        while self.at < len(text) and not (closer and self.take(closer)):
            start = self.at
            if text[start] not in special:
                while self.at < len(text) and text[self.at] not in special:
                    self.at += 1
                parts.append((QUOTED, text[start : self.at]))
            elif self.take("\\"):
                char = text[self.at : self.at + 1]
                self.at += 1
                if char != "\n":
                    parts.append((QUOTED, char if char in special else "\\" + char))
            else:
                parts += self.expansion(command, QUOTED_VARIABLE)
        return parts

    def escaped(self, closer: str, escapes: dict[str, str], otherwise: str) -> str:
        """Read up to `closer`. A backslash that starts none of `escapes` reads as `otherwise`."""
        chars = []
        while self.at < len(self.text) and not self.take(closer):
            char, following = self.text[self.at], self.text[self.at + 1 : self.at + 2]
            if char == "\\":
                char = escapes.get(following, otherwise)
                self.at += following in escapes
            chars.append(char)
            self.at += 1
        return "".join(chars)

    def expansion(self, command: SimpleCommand, kind: int) -> Parts:
        """Read what starts with `$` or a backtick."""
        text = self.text
        if self.take("`"):
            inner = self.escaped("`", {char: char for char in "`$\\"}, "\\")
            if self.depth < NESTING_MAX:
                command.subshells.append(split_commands(inner, self.depth + 1))
            else:
                command.opaque = True
            return [(QUOTED, BACKTICKED)]
        start = self.at = self.at + 1
        if self.take("(pwd)"):
            return [(kind, "PWD")]
        if text.startswith("((", start):
            self.skip_balanced(command, "((", ")")
        elif self.take("("):
            self.subshell(command)
            if kind == QUOTED_VARIABLE and not command.opaque:
                return _read_printed(command.subshells[-1])
        elif text.startswith("{", start):
            self.skip_balanced(command, "{", "}")
            return [(kind, text[start + 1 : self.at - 1])]
        elif text.startswith(tuple("@*#?$!-0123456789"), start):
            self.at += 1
        else:
            while self.at < len(text) and text[self.at] in _NAME_CHARS:
                self.at += 1
            return [(kind, text[start : self.at]) if self.at > start else (QUOTED, "$")]
        return [(QUOTED, UNKNOWN)]

    def skip_balanced(self, command: SimpleCommand, opening: str, closer: str) -> None:
        start, level = self.at, 0
        while self.at < len(self.text):
            char = self.text[self.at]
            self.at += 1
            level += (char == opening[0]) - (char == closer)
            if not level:
                break
        inner = self.text[start + len(opening) : self.at - len(opening)]
        command.opaque |= bool(level) or not _HIDING.isdisjoint(inner)


def _read_printed(commands: list[SimpleCommand]) -> Parts:
    """Know the text of `"$(cat <<EOF ...)"`, in which models like to pass a message."""
    if len(commands) == 1 and commands[0].words == [[(BARE, "cat")]] and commands[0].stdin:
        *start, (kind, text) = commands[0].stdin
        return [*start, (kind, text.rstrip("\n"))]
    return [(QUOTED, UNKNOWN)]
