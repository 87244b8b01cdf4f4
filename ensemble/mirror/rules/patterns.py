"""The pattern language of the user's rules: phrases with `*`, `|`, `^` and `$`.

Regular expressions are not offered, because one careless `(a+)+` would hang a hook. These
patterns match in one pass over the text for each alternative.
"""

from __future__ import annotations

import re

from ensemble.core.frozen import Frozen

PATTERN_CHARS_MAX = 200

# Syntax that means something in a regular expression, and would silently match nothing here.
_REGEX_SYNTAX = r"\.[*+?]|\(\?|[)\]][+?]|\)\*|\([^)]*\|.*\)|\[\^|\[\w-\w|\{\d+,?\d*\}|\w\?(?=[\w|])"


class Phrase(Frozen):
    """Literal pieces with a wildcard between each two. It must cover the whole text."""

    pieces: tuple[str, ...]

    def matches(self, folded: str) -> bool:
        if len(self.pieces) == 1:
            return folded == self.pieces[0]
        first, *middle, last = self.pieces
        if not folded.startswith(first):
            return False
        position = len(first)
        # The earliest place for a piece leaves most room for the rest, so nothing is retried.
        for piece in middle:
            position = folded.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return folded.endswith(last, position)


def parse_pattern(pattern: str) -> tuple[Phrase, ...]:
    """Return the alternatives of `pattern`, or raise ValueError with the reason."""
    if len(pattern) > PATTERN_CHARS_MAX:
        raise ValueError(f"is longer than {PATTERN_CHARS_MAX} characters")
    symbols = re.findall(r"(?s)\\?.", pattern)
    for symbol in symbols:
        if symbol == "\\" or symbol[1:].isalnum():
            raise ValueError(f"holds {symbol}, but a backslash only escapes punctuation")
    found = re.search(_REGEX_SYNTAX, "".join(s if len(s) == 1 else " " for s in symbols))
    if found:
        raise ValueError(f"holds {found[0]!r}, but patterns are not regular expressions")
    alternatives: list[list[str]] = [[]]
    for symbol in symbols:
        if symbol == "|":
            alternatives.append([])
        else:
            alternatives[-1].append(symbol)
    return tuple(map(_parse_phrase, alternatives))


def _parse_phrase(symbols: list[str]) -> Phrase:
    if not "".join(symbols).strip("^$ "):
        raise ValueError("has an empty alternative")
    symbols = symbols[1:] if symbols[0] == "^" else ["*", *symbols]
    symbols = symbols[:-1] if symbols[-1] == "$" else [*symbols, "*"]
    pieces = [""]
    for symbol in symbols:
        if symbol == "*":
            pieces.append("")
        else:
            pieces[-1] += symbol[-1].casefold()
    return Phrase(tuple(pieces))
