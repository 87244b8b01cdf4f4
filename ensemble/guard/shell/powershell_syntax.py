"""Split a PowerShell command line into statements, reading on past broken syntax."""

from __future__ import annotations

from ensemble.guard.shell.limits import NESTING_MAX
from ensemble.guard.shell.syntax import BARE, QUOTED, QUOTED_VARIABLE, UNKNOWN
from ensemble.system.quoting import DOUBLE_QUOTES, SINGLE_QUOTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.guard.shell.syntax import Parts

_BLANKS = " \t\u00a0"
_WORD_ENDS = frozenset(_BLANKS + "\r\n;&|(){},")
_NOT_PLAIN = _WORD_ENDS | frozenset("`$" + SINGLE_QUOTES + DOUBLE_QUOTES)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# The members of a file or a location that stand for its path.
_PATH_MEMBERS = (".fullname", ".path")


class Element:
    """A word, or what stands between brackets.

    inner: the statements inside it. bracket: `(` or `{` if they are all of it.
    is_listed: a comma joins it to the element before.
    """

    __slots__ = ("bracket", "inner", "is_listed", "parts")

    def __init__(self) -> None:
        self.parts: Parts = []
        self.inner: list[Statement] = []
        self.bracket = ""
        self.is_listed = False

    @property
    def bare(self) -> str:
        """Its text, if it has no quotes and no variables."""
        return self.parts[0][1] if len(self.parts) == 1 and self.parts[0][0] == BARE else ""


class Statement:
    """One step of a pipeline.

    outputs: the targets of its redirections, each with whether it starts anew.
    is_called: it follows `&`, so even a string names a program.
    variable: the one that it is assigned to, in lower case.
    opaque: a part of it was skipped, in which a command could hide.
    """

    __slots__ = ("elements", "is_called", "opaque", "outputs", "piped", "variable")

    def __init__(self, *, piped: bool = False, variable: str = "") -> None:
        self.elements: list[Element] = []
        self.outputs: list[tuple[Element, bool]] = []
        self.piped = piped
        self.variable = variable
        self.is_called = self.opaque = False


def split_statements(text: str, depth: int = 0) -> list[Statement]:
    return _PowerShellScanner(text, depth).statements("")


class _PowerShellScanner:
    __slots__ = ("at", "depth", "text")

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth

    def take(self, *prefixes: str) -> str:
        found = next((one for one in prefixes if self.text.startswith(one, self.at)), "")
        self.at += len(found)
        return found

    def read_to(self, closer: str) -> str:
        start, end = self.at, self.text.find(closer, self.at)
        self.at = len(self.text) if end < 0 else end + len(closer)
        return self.text[start:] if end < 0 else self.text[start:end]

    def statements(self, closer: str) -> list[Statement]:
        text, found, is_listed = self.text, [Statement()], False
        while self.at < len(text) and not (closer and self.take(closer)):
            char, last = text[self.at], found[-1]
            if char in _BLANKS + "\r":
                self.at += 1
            elif self.take("`\n", "`\r\n"):
                pass
            elif self.take("<#"):
                self.read_to("#>")
            elif char in "#\n":
                self.read_to("\n")
                found += [Statement()] if last.elements and not is_listed else []
            elif self.take(","):
                is_listed = True
            elif self.take("&&", "||", ";"):
                found.append(Statement())
            elif self.take("|"):
                found.append(Statement(piped=True, variable=last.variable))
            elif not last.elements and self.take("&", ". "):
                last.is_called = True
            elif self.take("&"):
                found.append(Statement())
            elif self.take(")", "}", "<"):
                last.opaque = True
            elif not (self.redirect(last) or self.assign(last)):
                last.elements.append(self.element(last))
                last.elements[-1].is_listed, is_listed = is_listed, False
        return [one for one in found if one.elements or one.outputs or one.opaque]

    def assign(self, statement: Statement) -> bool:
        """Read the `=` after a variable, or the `in` of a `foreach`."""
        parts = statement.elements[0].parts if len(statement.elements) == 1 else []
        if [kind for kind, _ in parts] != [QUOTED_VARIABLE]:
            return False
        operator = self.take("=", "in ", "+=")
        if operator:
            statement.variable, statement.elements = parts[0][1], []
        if operator == "+=":
            statement.opaque = True
        return bool(operator)

    def redirect(self, statement: Statement) -> bool:
        start = self.at + (self.text[self.at] in "123456*")
        if not self.text.startswith(">", start):
            return False
        self.at = start
        operator = self.take(">&1", ">&2", ">>", ">")
        if "&" not in operator:
            while self.take(*_BLANKS):
                pass
            statement.outputs.append((self.element(statement), operator == ">"))
        return True

    def element(self, statement: Statement) -> Element:
        text, element = self.text, Element()
        if opener := self.take("(", "@(", "$(", "{", "@{"):
            element.bracket = opener[-1]
            self.nest(statement, element, ")" if "(" in opener else "}")
        elif self.take("@'\n", "@'\r\n"):
            element.parts.append((QUOTED, self.read_to("\n'@").removesuffix("\r")))
        elif self.take('@"\n', '@"\r\n'):
            body = self.read_to('\n"@').removesuffix("\r")
            _PowerShellScanner(body, self.depth + 1).expandable(statement, element, "")
        elif self.take("@"):
            element.parts.append((QUOTED, UNKNOWN))  # splatting
        # A quoted word ends with its quote, where a bare one goes on past quotes.
        elif self.quoted(statement, element):
            return element
        while self.at < len(text) and text[self.at] not in _WORD_ENDS:
            start = self.at
            if text[start] == ">" or (text[start] == "=" and self.is_variable(statement, element)):
                break
            if self.take("`"):
                element.parts.append((QUOTED, self.escaped()))
            elif text[start] == "$":
                self.variable(statement, element)
                self.member(element)
            elif not self.quoted(statement, element):
                while self.at < len(text) and text[self.at] not in _NOT_PLAIN:
                    self.at += 1
                element.parts.append((BARE, text[start : self.at]))
        if element.bracket and element.parts:
            if element.bare.lower() in _PATH_MEMBERS:
                element.parts = []
            else:
                element.bracket, element.parts = "", [(QUOTED, UNKNOWN)]
        return element

    @staticmethod
    def is_variable(statement: Statement, element: Element) -> bool:
        is_alone = not statement.elements and len(element.parts) == 1
        return is_alone and element.parts[0][0] == QUOTED_VARIABLE

    def nest(self, statement: Statement, element: Element, closer: str) -> None:
        if self.depth < NESTING_MAX:
            self.depth += 1
            element.inner += self.statements(closer)
            self.depth -= 1
        else:
            statement.opaque = True

    def escaped(self) -> str:
        char = self.text[self.at : self.at + 1]
        self.at += 1
        return _ESCAPES.get(char, char)

    def quoted(self, statement: Statement, element: Element) -> bool:
        if self.take(*DOUBLE_QUOTES):
            self.expandable(statement, element, DOUBLE_QUOTES)
            return True
        if not self.take(*SINGLE_QUOTES):
            return False
        chars = []
        while self.at < len(self.text):
            char = self.text[self.at]
            self.at += 1
            if char in SINGLE_QUOTES and not self.take(*SINGLE_QUOTES):
                break
            chars.append(char)
        element.parts.append((QUOTED, "".join(chars)))
        return True

    def expandable(self, statement: Statement, element: Element, closers: str) -> None:
        """Read the inside of double quotes or, with no `closers`, of a here-string."""
        text, special = self.text, "`$" + closers
        element.parts.append((QUOTED, ""))
        while self.at < len(text):
            start = self.at
            if text[start] not in special:
                while self.at < len(text) and text[self.at] not in special:
                    self.at += 1
                element.parts.append((QUOTED, text[start : self.at]))
            elif self.take("`"):
                element.parts.append((QUOTED, self.escaped()))
            elif text[start] == "$":
                self.variable(statement, element)
            elif self.take(*closers) and self.take(*closers):
                element.parts.append((QUOTED, '"'))
            else:
                return

    def variable(self, statement: Statement, element: Element) -> None:
        self.at += 1
        if self.take("("):
            self.nest(statement, element, ")")
            element.parts.append((QUOTED, UNKNOWN))
        else:
            name = self.read_to("}") if self.take("{") else self.name("_:")
            element.parts.append((QUOTED_VARIABLE, name.lower()) if name else (QUOTED, "$"))

    def member(self, element: Element) -> None:
        is_after_variable = element.parts[-1][0] == QUOTED_VARIABLE and len(element.parts) == 1
        is_member = is_after_variable and self.text.startswith((".", "["), self.at)
        if is_member and self.name("_.[").lower() not in _PATH_MEMBERS:
            element.parts.append((QUOTED, UNKNOWN))

    def name(self, marks: str) -> str:
        text, start = self.text, self.at
        while self.at < len(text) and (text[self.at].isalnum() or text[self.at] in marks):
            self.at += 1
        return text[start : self.at]
