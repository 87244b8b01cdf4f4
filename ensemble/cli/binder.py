"""Binding a well-formed command line without loading typer, which takes 100 ms to import."""

from __future__ import annotations

from ensemble.cli.spec import ARGUMENT, FLAG, OPTION, REPEATED, WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ensemble.cli.spec import Command


def looks_like_flag(token: str, command: Command) -> bool:
    """`--form` is a mistyped flag. `- item`, `-5` and `--force is broken` are text."""
    name, equals, _ = token.partition("=")
    if equals and name in command.by_flag:
        return True
    stem = name[2:] if name.startswith("--") else name[1:] if name.startswith("-") else ""
    is_word = stem[:1].isalpha() and stem.isascii() and stem.replace("-", "_").isidentifier()
    return is_word and len(token.split()) == 1


def separate(command: Command, tokens: list[str]) -> tuple[list[str], list[str]]:
    """Part the flags, with their values, from the loose words."""
    flags: list[str] = []
    loose: list[str] = []
    rest = iter(tokens)
    for token in rest:
        if token == "--":
            loose += rest
        elif not looks_like_flag(token, command):
            loose.append(token)
        elif token in command.by_flag and command.by_flag[token].kind != FLAG:
            value = next(rest, None)
            if value is None or value in command.by_flag:
                # The value was forgotten. Left last, the flag gets typer's usage error.
                return [*flags, token], []
            flags.append(f"{token}={value}")
        else:
            flags.append(token)
    return flags, loose


def bind(command: Command, flags: list[str], loose: list[str]) -> dict[str, Any] | None:
    """Give each parameter's value, or nothing if the line needs help or a usage error."""
    values: dict[str, Any] = {}
    left = list(loose)
    for parameter in command.parameters:
        if parameter.kind == ARGUMENT:
            values[parameter.name] = left.pop(0) if left else None
        elif parameter.kind == WORDS:
            values[parameter.name], left = left, []
        else:
            blank: dict[str, Any] = {FLAG: False, OPTION: parameter.default, REPEATED: []}
            values[parameter.name] = blank[parameter.kind]
    for token in flags:
        name, equals, value = token.partition("=")
        found = command.by_flag.get(name)
        if found is None or bool(equals) == (found.kind == FLAG):
            return None
        if found.kind == REPEATED:
            values[found.name].append(value)
        else:
            values[found.name] = value if equals else True
    return None if left else values
