"""What a command line would do, read from the commands' own declarations. The guard asks this."""

from __future__ import annotations

from ensemble.cli.binder import separate
from ensemble.cli.commands import MODULES, load_command, split_command
from ensemble.core.frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class CommandLine(Frozen):
    name: str
    # The flags that it has, each with its last value.
    values: dict[str, str]
    operands: tuple[str, ...]
    # The name in which it acts, if it says. None for a command that acts in nobody's name.
    actor: str | None
    # Every flag that the command takes.
    known_flags: frozenset[str]

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(self.values)


def read_command_line(tokens: Sequence[str]) -> CommandLine | None:
    name, rest = split_command(list(tokens))
    if name not in MODULES:
        return None
    command = load_command(name)
    flags, loose = separate(command, rest)
    pairs = [flag.partition("=")[::2] for flag in flags]
    naming = {flag for one in command.parameters if one.names_actor for flag in one.flags}
    named = next((value for flag, value in reversed(pairs) if flag in naming), "")
    return CommandLine(
        name,
        dict(pairs),
        tuple(loose),
        named if naming else None,
        frozenset(command.by_flag),
    )
