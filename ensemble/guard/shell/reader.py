"""Walk a command line's simple commands, following its folder and variables."""

from __future__ import annotations

from ensemble.guard.shell.effects import ONLY_INSIDE, UNRESOLVED, Effects, Invocation
from ensemble.guard.shell.git import GitCall, read_git
from ensemble.guard.shell.limits import ALIASES_MAX, NESTING_MAX, PATH_CHARS_MAX, VARIABLES_MAX
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.programs import program_reads, program_writes
from ensemble.guard.shell.syntax import (
    BACKTICKED,
    BARE,
    QUOTED,
    UNKNOWN,
    SimpleCommand,
    is_name,
    split_commands,
)
from ensemble.guard.shell.words import Expander, Matches, Word, absolute, written
from ensemble.guard.shell.wrappers import ProgramRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.guard.shell.syntax import Parts

    # Given a folder and a name: the text of that alias of git's or "", and the checkout's top.
    AliasFinder = Callable[[str, str], tuple[str, str]]

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_OWN_NAMES = ("ensemble", "pi-ensemble")


def read_effects(
    command: str,
    cwd: str,
    home: str | None,
    *,
    is_powershell: bool = False,
    find_alias: AliasFinder = lambda folder, name: ("", folder),
) -> Effects:
    """Return what `command` would do if a shell ran it in the absolute folder `cwd`."""
    shell = _Shell(Effects(), Expander(), _Aliases(find_alias), {"HOME": home or UNKNOWN})
    shell.enter(absolute(cwd, None))
    if is_powershell:
        from ensemble.guard.shell.powershell import PowerShell

        PowerShell(shell).run_text(command, 0)
    else:
        shell.run(split_commands(command), 0)
    return shell.effects


class _Aliases:
    """Git's aliases, as far as one command line may ask for them."""

    __slots__ = ("_find", "_known", "_uses_left")

    def __init__(self, find: AliasFinder) -> None:
        self._find = find
        self._known: dict[tuple[str, str], tuple[str, str]] = {}
        # An alias may call itself more than once.
        self._uses_left = ALIASES_MAX * NESTING_MAX

    def find(self, call: GitCall) -> tuple[str, str]:
        if not (call.may_be_alias and call.folder and self._uses_left):
            return "", ""
        key = call.folder, call.command
        if key not in self._known and len(self._known) < ALIASES_MAX:
            self._known[key] = self._find(*key)
        text, top = self._known.get(key, ("", call.folder))
        text = call.find_given_alias() or text
        self._uses_left -= bool(text)
        return text, top


class _Shell:
    """The state of one shell process. PowerShell's reader builds on it."""

    __slots__ = ("aliases", "effects", "expander", "exported", "folder", "pushed", "variables")

    def __init__(
        self, effects: Effects, expander: Expander, aliases: _Aliases, variables: dict[str, str]
    ) -> None:
        self.aliases = aliases
        self.effects = effects
        self.expander = expander
        self.variables = variables
        self.exported: set[str] = set()
        self.folder: str | None = None
        self.pushed: list[str | None] = []

    def fork(self) -> _Shell:
        child = _Shell(self.effects, self.expander, self.aliases, dict(self.variables))
        child.exported, child.folder = set(self.exported), self.folder
        return child

    def enter(self, folder: str | None) -> None:
        self.variables.update(OLDPWD=self.folder or UNKNOWN, PWD=folder or UNKNOWN)
        self.folder = folder

    def assign(self, name: str, value: str, *, export: bool = False) -> None:
        if name in self.variables or len(self.variables) < VARIABLES_MAX:
            self.variables[name] = value if len(value) <= PATH_CHARS_MAX else UNKNOWN
            if export:
                self.exported.add(name)

    def run(self, commands: list[SimpleCommand], depth: int) -> None:
        piped_text, at = "", 0
        ends = _match_loops(commands) if depth < NESTING_MAX else {}
        while at < len(commands):
            command = commands[at]
            at += 1
            for subshell in command.subshells:
                self.fork().run(subshell, depth + 1)
            for place, output in enumerate(command.outputs):
                targets = self.expander.fields(output, self.variables)
                self.effects.writes += written(targets, self.folder, whole=place in command.emptied)
            stdin = piped_text if command.piped else ""
            if command.stdin is not None:
                stdin = self.expander.join(command.stdin, self.variables).text
            call = ProgramRun(self.expand(command.words), self.folder)
            if call.name == "for" and at in ends and [w.text for w in call.words[1:2]] == ["in"]:
                self.loop(call.words[0].text, call.words[2:], commands[at + 1 : ends[at]], depth)
                at = ends[at]
            else:
                (self.fork() if command.forked else self).execute(call, stdin, depth)
            piped_text = stdin if call.name == "cat" and not call.words else ""
            if call.name in ("echo", "printf") and _has_backticks(call.words):
                piped_text = BACKTICKED

    def loop(self, name: str, values: list[Word], body: list[SimpleCommand], depth: int) -> None:
        chars = _measure(body)
        for value in values or [Word(UNKNOWN)]:
            self.assign(name, Matches.of(value) if value.is_glob else value.text)
            self.run(body, depth + 1)
            self.expander.loop_chars_left -= chars
            if self.expander.loop_chars_left < 0:
                break

    def expand(self, words: list[Parts]) -> list[Word]:
        found: list[Word] = []
        may_assign = True
        for parts in words:
            name, equals, _ = parts[0][1].partition("=") if parts else ("", "", "")
            if may_assign and equals and parts[0][0] == BARE and is_name(name.removesuffix("+")):
                found.append(self.expander.join(parts, self.variables))
            else:
                may_assign = may_assign and parts == [(BARE, "export")]
                found += self.expander.fields(parts, self.variables)
        return found

    def execute(self, call: ProgramRun, stdin: str, depth: int) -> None:
        name, words = call.name, call.words
        if call.folder and name not in ("cd", "pushd", "popd"):
            self.effects.folders[call.folder] = None
        if not name:
            for variable, value in call.assignments.items():
                self.assign(variable, value)
        elif name in ("cd", "pushd", "popd"):
            self.change_folder(name, Arguments(words).operands)
        elif name in ("export", "declare", "local", "readonly", "for", "select", "read", "unset"):
            self.declare(name, words)
        elif name == "eval":
            self.run_text(" ".join(word.text for word in words), depth)
        elif name in _SHELLS:
            self.start_shell(call, stdin, depth)
        elif name in _WINDOWS_SHELLS:
            from ensemble.guard.shell.powershell import PowerShell

            PowerShell(self.start_child(call)).run_given(name, words, depth)
        elif name == "git":
            self.run_git(GitCall(words, call.folder), depth)
        elif name.partition("@")[0] in _OWN_NAMES:
            self.effects.invocations.append(self.invocation(call, stdin))
            if self.effects.commits_made is not None and words and words[0].text == "commit":
                self.effects.commits_made += 1
        else:
            self.effects.writes += program_writes(name, words, stdin, call.folder)
            self.effects.reads += program_reads(name, words, call.folder)

    def run_git(self, call: GitCall, depth: int) -> None:
        read_git(call, self.effects)
        if depth >= NESTING_MAX:
            return
        if script := call.find_script():
            inner = _Shell(Effects(), self.expander, self.aliases, dict(self.variables))
            inner.enter(call.folder)
            inner.run_text(script, depth)
            for wipe in inner.effects.wipes:
                wipe.folder, wipe.pathspecs, wipe.depth = call.folder, (), ONLY_INSIDE
            self.effects.wipes += inner.effects.wipes
        alias, top = self.aliases.find(call)
        commands = split_commands(alias.removeprefix("!"), depth + 1) if alias else []
        if not commands:
            return
        child, given = self.fork(), call.outer.operands[1:]
        if alias.startswith("!"):
            child.enter(absolute(top, None))
            commands[-1].words += [[(QUOTED, word.text)] for word in given]
            child.run(commands, depth + 1)
        else:
            words = child.expand(commands[0].words) + given
            child.run_git(GitCall(words, call.folder), depth + 1)

    def change_folder(self, name: str, operands: list[Word]) -> None:
        if name == "popd":
            if self.pushed:
                self.enter(self.pushed.pop())
            return
        if name == "pushd":
            self.pushed.append(self.folder)
        if not operands:
            target = self.variables["HOME"] if name == "cd" else UNKNOWN
        elif operands[0].text == "-":
            target = self.variables["OLDPWD"]
        else:
            target = UNKNOWN if operands[0].is_glob else operands[0].text or "."
        self.enter(absolute(target, self.folder))

    def declare(self, builtin: str, words: list[Word]) -> None:
        for word in words[:1] if builtin in ("for", "select") else words:
            name, equals, value = word.text.partition("=")
            if not equals:
                value = self.variables.get(name, UNKNOWN) if builtin == "export" else UNKNOWN
            if is_name(name):
                self.assign(name, value, export=builtin == "export")
            if builtin == "unset":
                self.exported.discard(name)

    def start_shell(self, call: ProgramRun, stdin: str, depth: int) -> None:
        arguments = Arguments(call.words, "o O rcfile init-file", in_order=True)
        if arguments.has("n"):
            return
        if arguments.has("c"):
            script = arguments.operands[0].text if arguments.operands else ""
        else:
            script = stdin if arguments.has("s") or not arguments.operands else ""
        self.start_child(call).run_text(script, depth)

    def start_child(self, call: ProgramRun) -> _Shell:
        child = self.fork()
        kept = self.exported | {"HOME"}
        child.variables = {name: value for name, value in self.variables.items() if name in kept}
        child.enter(call.folder)
        for name, value in call.assignments.items():
            child.assign(name, value, export=True)
        return child

    def run_text(self, script: str, depth: int) -> None:
        if depth < NESTING_MAX:
            self.run(split_commands(script, depth + 1), depth + 1)

    def invocation(self, call: ProgramRun, stdin: str) -> Invocation:
        given = {name: self.variables[name] for name in self.exported} | call.assignments
        return Invocation(
            [_show_unknown(word.text) for word in call.words],
            {name: _show_unknown(value) for name, value in given.items()},
            call.folder,
            backticked=BACKTICKED in stdin or _has_backticks(call.words),
        )


def _show_unknown(text: str) -> str:
    return text.replace(BACKTICKED, UNKNOWN).replace(UNKNOWN, UNRESOLVED)


def _has_backticks(words: list[Word]) -> bool:
    return any(BACKTICKED in word.text for word in words)


def _match_loops(commands: list[SimpleCommand]) -> dict[int, int]:
    """Give the place of each `do` that of its `done`."""
    ends, starts = {}, []
    for at, command in enumerate(commands):
        if command.starts_with("do"):
            starts.append(at)
        elif starts and command.starts_with("done"):
            ends[starts.pop()] = at
    return ends


def _measure(commands: list[SimpleCommand]) -> int:
    """Give about the length of the text that `commands` came from."""
    return 1 + sum(
        sum(
            1 + len(text)
            for word in (*one.words, *one.outputs, one.stdin or ())
            for _, text in word
        )
        + sum(map(_measure, one.subshells))
        + 1
        for one in commands
    )
