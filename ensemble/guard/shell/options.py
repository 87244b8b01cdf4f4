"""Tell a program's options from its operands, as getopt does."""

from __future__ import annotations

from ensemble.guard.shell.words import Word


class Arguments:
    """Parsed arguments. Options are named without dashes.

    valued: names, space-separated, of the options that take a value.
    attached: letters whose value is optional, and so is only the rest of their word.
    in_order: options end at the first operand.
    `dashes_at` is the number of operands before `--`, if there is one.
    """

    __slots__ = ("dashes_at", "operands", "options")

    def __init__(
        self, words: list[Word], valued: str = "", *, attached: str = "", in_order: bool = False
    ) -> None:
        self.options: list[tuple[str, Word]] = []
        self.operands: list[Word] = []
        self.dashes_at: int | None = None
        takes_value, rest, empty = valued.split(), iter(words), Word("")
        for word in rest:
            text = word.text
            if text == "--":
                self.dashes_at = len(self.operands)
                break
            if text.startswith("--"):
                name, equals, _ = text[2:].partition("=")
                is_apart = name in takes_value and not equals
                value = next(rest, empty) if is_apart else word.cut(len(name) + 3)
                self.options.append((name, value))
            elif text.startswith("-") and text != "-":
                for end, letter in enumerate(text[1:], 2):
                    if letter in takes_value or letter in attached:
                        is_apart = end == len(text) and letter in takes_value
                        value = next(rest, empty) if is_apart else word.cut(end)
                        self.options.append((letter, value))
                        break
                    self.options.append((letter, empty))
            else:
                self.operands.append(word)
                if in_order:
                    break
        self.operands.extend(rest)

    def values(self, names: str) -> list[Word]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))
