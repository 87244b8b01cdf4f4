"""Walk a PowerShell command line's statements, following its location and variables."""

from __future__ import annotations

from ensemble.guard.shell.cmdlets import NAMES, Cmdlet
from ensemble.guard.shell.limits import NESTING_MAX, VARIABLES_MAX
from ensemble.guard.shell.powershell_syntax import Element, Statement, split_statements
from ensemble.guard.shell.syntax import BARE, QUOTED_VARIABLE, UNKNOWN
from ensemble.guard.shell.words import Word, written
from ensemble.guard.shell.wrappers import ProgramRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from ensemble.guard.shell.effects import Effects
    from ensemble.guard.shell.words import Expander

    class Process(Protocol):
        """What PowerShell has in common with any shell. Its `variables` are the environment."""

        effects: Effects
        expander: Expander
        folder: str | None
        variables: dict[str, str]

        def assign(self, name: str, value: str, *, export: bool = False) -> None: ...

        def change_folder(self, name: str, operands: list[Word]) -> None: ...

        def execute(self, call: ProgramRun, stdin: str, depth: int) -> None: ...


_MOVES = {"set-location": "cd", "push-location": "pushd", "pop-location": "popd"}
_LOOPS = ("foreach-object", "foreach", "%")
_KEYWORDS = ("if", "else", "elseif", "foreach", "for", "while", "do", "try", "catch", "finally")
_FILE_METHODS = ("[io.file]::write", "[io.file]::append", "[io.file]::delete")
_CONSTANTS = {"null": "", "true": "true", "false": "false"}


class PowerShell:
    __slots__ = ("process", "start", "variables")

    def __init__(self, process: Process) -> None:
        self.process = process
        self.start = process.folder
        self.variables: dict[str, list[Word]] = {}

    def run_text(self, script: str, depth: int) -> None:
        if depth < NESTING_MAX:
            self.run(split_statements(script, depth), depth + 1)

    def run_given(self, program: str, words: list[Word], depth: int) -> None:
        """Read the script in the arguments of `pwsh` or `cmd`. That of `cmd` reads much alike."""
        marks = ("/c", "//c") if program == "cmd" else ("-c", "-command")
        at = next((at for at, word in enumerate(words) if word.text.lower() in marks), len(words))
        texts = [word.text for word in words[at + 1 :]]
        if program == "cmd":
            texts = [f'"{one}"' if " " in one and len(texts) > 1 else one for one in texts]
            switches = {"/s": "-Recurse", "/q": "", "/f": "", "/y": "", "/d": "", "call": "&"}
            texts = [switches.get(one.lower(), one) for one in " ".join(texts).split(" ")]
        self.run_text(" ".join(texts), depth)

    def run(self, statements: list[Statement], depth: int) -> list[Word]:
        """Give the values of the last statement."""
        values: list[Word] = []
        for statement in statements:
            values = self.evaluate(statement, values if statement.piped else [], depth)
            for target, is_emptied in statement.outputs:
                paths = [Word(one.text.replace("\\", "/")) for one in self.expand(target, depth)]
                self.process.effects.writes += written(paths, self.process.folder, whole=is_emptied)
            if statement.variable:
                self.assign(statement.variable, [Word(UNKNOWN)] if statement.opaque else values)
        return values

    def assign(self, name: str, values: list[Word]) -> None:
        if name.startswith("env:"):
            self.process.assign(name[4:].upper(), _join(values, " "), export=True)
        elif name in self.variables or len(self.variables) < VARIABLES_MAX:
            self.variables[name] = values

    def look_up(self, name: str) -> list[Word]:
        if name in _CONSTANTS:
            return [Word(_CONSTANTS[name])]
        if name in ("home", "pwd") or name.startswith("env:"):
            key = name.removeprefix("env:").upper().replace("USERPROFILE", "HOME")
            return [Word(self.process.variables.get(key, UNKNOWN))]
        return self.variables.get(name.replace("psitem", "_"), [Word(UNKNOWN)])

    def expand(self, element: Element, depth: int) -> list[Word]:
        """A variable that holds a list stands for each of its values, as in a loop's body."""
        inner = self.run(element.inner, depth + 1)
        if element.bracket:
            return inner if element.bracket == "(" else [Word(UNKNOWN)]
        words = [Word("")]
        for at, (kind, text) in enumerate(element.parts):
            if not at and text[:2] in ("~", "~/", "~\\") and kind != QUOTED_VARIABLE:
                words, text = self.look_up("home"), text[1:]
            if kind == QUOTED_VARIABLE:
                ends = self.look_up(text)
            else:
                ends = [Word(text, text if kind == BARE else None)]
            is_known = len(element.parts) == 1 and kind != QUOTED_VARIABLE
            chars = len(ends) * _measure(words) + len(words) * _measure(ends)
            if not (is_known or self.process.expander.spend(chars)):
                return [Word(UNKNOWN)]
            words = [word + end for word in words for end in ends]
        return words

    def evaluate(self, statement: Statement, piped: list[Word], depth: int) -> list[Word]:
        elements = statement.elements
        first = elements[0].bare.lower() if elements else ""
        if first in _LOOPS and statement.piped:
            self.assign("_", piped)
        elif first in _KEYWORDS:
            return self.run_blocks(elements, depth)
        arguments: list[list[Word]] = []
        for element in elements:
            if element.is_listed and arguments:
                arguments[-1] += self.expand(element, depth)
            else:
                arguments.append([*self.expand(element, depth)])
        if first in _LOOPS:
            self.variables.pop("_", None)
        # A key of a hash table may look like a command.
        if not (arguments and arguments[0]) or [one.bare for one in elements[1:2]] == ["="]:
            return []
        if first.replace("[system.", "[").startswith(_FILE_METHODS) and arguments[1:]:
            # .NET knows nothing of PowerShell's location.
            paths = [Word(word.text.replace("\\", "/")) for word in arguments[1][:1]]
            self.process.effects.writes += written(paths, self.start, whole="::write" in first)
        elif statement.is_called or [kind for kind, _ in elements[0].parts[:1]] == [BARE]:
            return self.call(arguments, piped, depth)
        return arguments[0] if len(arguments) == 1 else [Word(UNKNOWN)]

    def run_blocks(self, elements: list[Element], depth: int) -> list[Word]:
        """A statement may follow a closing brace on the same line."""
        for at, element in enumerate(elements):
            if not (element.bracket or element.bare.lower().startswith((*_KEYWORDS, "["))):
                rest = Statement()
                rest.elements = elements[at:]
                return self.evaluate(rest, [], depth)
            self.expand(element, depth)
        return [Word(UNKNOWN)]

    def call(self, arguments: list[list[Word]], piped: list[Word], depth: int) -> list[Word]:
        process, typed = self.process, arguments[0][0].text.lower()
        if typed not in NAMES:
            name = typed.rpartition("\\")[2]
            words = [Word(name), *(Word(_join(one, ",")) for one in arguments[1:])]
            process.execute(ProgramRun(words, process.folder), _join(piped, "\n"), depth)
            return [Word(UNKNOWN)]
        cmdlet = Cmdlet(typed, arguments[1:], piped)
        if cmdlet.name in _MOVES:
            process.change_folder(_MOVES[cmdlet.name], cmdlet.list_paths())
        elif cmdlet.name == "invoke-expression":
            self.run_text(_join(cmdlet.values.get("command", piped), " "), depth)
        elif cmdlet.name == "get-content":
            process.effects.reads += written(cmdlet.list_paths(), process.folder)
        elif process.folder:
            process.effects.folders[process.folder] = None
        process.effects.writes += cmdlet.list_writes(process.folder)
        return cmdlet.list_output(process.folder)


def _join(words: list[Word], separator: str) -> str:
    return separator.join(word.text for word in words)


def _measure(words: list[Word]) -> int:
    return sum(1 + len(word.text) for word in words)
