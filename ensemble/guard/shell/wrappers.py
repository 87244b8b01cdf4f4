"""See through the programs that only run another one."""

from __future__ import annotations

from ensemble.guard.shell.limits import NESTING_MAX
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.syntax import UNKNOWN, is_name
from ensemble.guard.shell.words import Word, absolute
from ensemble.system.paths import read_program_name

_UV = "from with w with-editable with-requirements p python project directory extra group index"
# For each wrapper: its options that take a value, that change folder, and with which nothing runs.
_WRAPPERS = {
    "builtin": ("", "", ""),
    "command": ("", "", "v V"),
    "doas": ("u", "", "C"),
    "env": ("u unset C chdir", "C chdir", ""),
    "exec": ("a", "", ""),
    "ionice": ("c class n classdata", "", ""),
    "nice": ("n adjustment", "", ""),
    "nohup": ("", "", ""),
    "pipx": ("spec python", "", ""),
    "poetry": ("", "", ""),
    "setsid": ("", "", ""),
    "stdbuf": ("i input o output e error", "", ""),
    "sudo": ("u user g group p prompt C D chdir T", "D chdir", "l list"),
    "time": ("f format o output", "", ""),
    "timeout": ("k kill-after s signal", "", ""),
    "uv": (_UV, "directory", ""),
    "uvx": (_UV, "directory", ""),
}
_RUN_SUBCOMMANDS = ("pipx", "poetry", "uv")


class ProgramRun:
    """The program that a command comes down to. `name` is empty if it runs none."""

    __slots__ = ("assignments", "folder", "name", "words")

    def __init__(self, words: list[Word], folder: str | None) -> None:
        self.assignments: dict[str, str] = {}
        self.folder = folder
        self._start(words)
        for _ in range(NESTING_MAX):
            if self.name in _WRAPPERS:
                self._start(self._wrapped())
            elif self.name.rstrip("0123456789.") in ("python", "py"):
                self._start(self._module())
            else:
                break

    def _start(self, words: list[Word]) -> None:
        count = 0
        for word in words:
            name, equals, value = word.text.partition("=")
            if not (equals and is_name(name.removesuffix("+"))):
                break
            self.assignments[name.removesuffix("+")] = UNKNOWN if name.endswith("+") else value
            count += 1
        self.name: str = read_program_name(words[count].text) if count < len(words) else ""
        self.words: list[Word] = words[count + 1 :]

    def _wrapped(self) -> list[Word]:
        valued, changes_folder, runs_nothing = _WRAPPERS[self.name]
        words = self.words
        subcommands = ("tool", "run") if self.name in _RUN_SUBCOMMANDS else ()
        for subcommand in (*subcommands, None):
            arguments = Arguments(words, valued, in_order=True)
            if arguments.has(f"help version {runs_nothing}"):
                return []
            for word in arguments.values(changes_folder):
                self.folder = absolute(word.text, self.folder)
            words = arguments.operands
            if words and words[0].text == subcommand:
                words = words[1:]
            elif subcommand == "run":
                return []
        return words[1:] if self.name == "timeout" else words

    def _module(self) -> list[Word]:
        """`python -m ensemble ARGS` comes down to `ensemble ARGS`."""
        for index, word in enumerate(self.words[:NESTING_MAX]):
            if word.text in ("ensemble", "-mensemble"):
                own = Arguments(self.words[: index + 1], "c m W X", in_order=True)
                if [module.text for module in own.values("m")] == ["ensemble"]:
                    return [Word("ensemble"), *self.words[index + 1 :]]
        return []
