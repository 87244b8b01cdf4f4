"""How a command is declared. The fast binder and typer both read this one declaration."""

from __future__ import annotations

from ensemble.core.frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    Handler: TypeAlias = Callable[..., int | None]

ARGUMENT, WORDS, OPTION, REPEATED, FLAG = "argument", "words", "option", "repeated", "flag"


class Parameter(Frozen):
    """`name` is the handler's keyword. Values stay text: a bad one is the handler's to refuse."""

    kind: str
    name: str
    help: str
    flags: tuple[str, ...] = ()
    metavar: str = ""
    default: str | None = None
    names_actor: bool = False
    is_internal: bool = False


def argument(name: str, metavar: str, help: str) -> Parameter:
    """One word; `None` if it is left out."""
    return Parameter(ARGUMENT, name, help, metavar=metavar)


def words(name: str, metavar: str, help: str) -> Parameter:
    """All the remaining words, as a list."""
    return Parameter(WORDS, name, help, metavar=metavar)


def option(name: str, flags: str, metavar: str, help: str, default: str | None = None) -> Parameter:
    return Parameter(OPTION, name, help, tuple(flags.split()), metavar, default)


def repeated(name: str, flags: str, metavar: str, help: str) -> Parameter:
    """An option that may be given many times, as a list."""
    return Parameter(REPEATED, name, help, tuple(flags.split()), metavar)


def flag(name: str, flags: str, help: str) -> Parameter:
    return Parameter(FLAG, name, help, tuple(flags.split()))


def internal(name: str, flags: str, help: str) -> Parameter:
    """An option that only ensemble's own parts pass to each other. Help and docs leave it out."""
    return Parameter(OPTION, name, help, (flags,), is_internal=True)


def actor(help: str, flags: str = "--agent --from") -> Parameter:
    """The agent in whose name the command acts, as opposed to one that it only asks about."""
    return Parameter(OPTION, "agent", help, tuple(flags.split()), "NAME", names_actor=True)


ROOT = option("root", "--root", "DIR", "The project whose ledger to use.")
SINCE = option("since", "--since", "WHEN", "Only since a duration ago (8h) or a date (2026-01-31).")
JSON = flag("json", "--json", "Print JSON.")
AGENT = actor("Who is acting.")
# Agents name themselves on every command, and protocol v1 let them.
ANY_AGENT = option(
    "any_agent", "--agent --from", "NAME", "Accepted; the answer is the same for all."
)


class Command:
    """A handler takes a `Call`, then its parameters by keyword. The call gets `root`, `json`."""

    def __init__(self, handler: Handler, parameters: tuple[Parameter, ...]) -> None:
        self.handler = handler
        self.parameters = (*parameters, ROOT)
        self.by_flag = {name: one for one in self.parameters for name in one.flags}


def command(*parameters: Parameter) -> Callable[[Handler], Command]:
    """Declare a command. Its docstring is its help."""
    return lambda handler: Command(handler, parameters)
