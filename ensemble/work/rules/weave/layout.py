"""Which lines of a hunk were only laid out anew."""

from __future__ import annotations

import re
from itertools import pairwise

from ensemble.work.rules.lines import is_text
from ensemble.work.rules.weave.aligning import list_matches, measure_indent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.work.rules.weave.aligning import Hunk

_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")
# Formatters add and drop quotes, parentheses, commas, semicolons and continuations at will.
_FORMATTERS_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\s'\"(),;\\]")
_PARENT_LINES_MAX = 500


def list_words(line: bytes) -> list[bytes]:
    """Give what a formatter leaves of a line."""
    return _FORMATTERS_TOKEN.findall(line) if is_text(line) else [line]


class Layout:
    """Compares stretches of two versions. `minds_indent` is for languages such as Python."""

    def __init__(
        self, old: Sequence[bytes], new: Sequence[bytes], *, is_by_hand: bool, minds_indent: bool
    ) -> None:
        self._old, self._new = old, new
        self._pattern = _TOKEN if is_by_hand else _FORMATTERS_TOKEN
        self._minds_indent = minds_indent

    def split(self, line: bytes) -> list[bytes]:
        return self._pattern.findall(line) if is_text(line) else [line]

    def list_groups(self, hunk: Hunk) -> list[Hunk]:
        """List the smallest runs of lines, within `hunk`, that say the same on both sides."""
        old_tokens, old_starts = self._flatten(self._old, hunk[0], hunk[1])
        new_tokens, new_starts = self._flatten(self._new, hunk[2], hunk[3])
        groups = []
        for a, b, size in list_matches(old_tokens, new_tokens):
            cuts = [
                (old_starts[a + at], new_starts[b + at])
                for at in range(size + 1)
                if a + at in old_starts and b + at in new_starts
            ]
            groups += [(i1, i2, j1, j2) for (i1, j1), (i2, j2) in pairwise(cuts)]
        if self._minds_indent and any(map(self._is_regrouped, groups)):
            return [group for group in groups if not self._is_shifted(group)]
        return groups

    def _flatten(
        self, lines: Sequence[bytes], start: int, end: int
    ) -> tuple[list[bytes], dict[int, int]]:
        """Give the tokens, and the line that starts at each. Lines with none go with the last."""
        tokens: list[bytes] = []
        starts = {0: start}
        for at in range(start, end):
            tokens += self.split(lines[at])
            if tokens:
                starts[len(tokens)] = at + 1
        return tokens, starts

    def _find_first(self, group: Hunk) -> tuple[int, int]:
        i = next(at for at in range(group[0], group[1]) if self._old[at].strip())
        return i, next(at for at in range(group[2], group[3]) if self._new[at].strip())

    def _is_shifted(self, group: Hunk) -> bool:
        i, j = self._find_first(group)
        return measure_indent(self._old[i]) != measure_indent(self._new[j])

    def _is_regrouped(self, group: Hunk) -> bool:
        """It now belongs to another block, as after a dedent."""
        i, j = self._find_first(group)
        is_shifted = self._is_shifted(group)
        return is_shifted and self._name_parent(self._old, i) != self._name_parent(self._new, j)

    def _name_parent(self, lines: Sequence[bytes], at: int) -> list[bytes]:
        indent = measure_indent(lines[at])
        for line in reversed(lines[max(at - _PARENT_LINES_MAX, 0) : at]):
            is_opening = is_text(line) and line.strip()[:1] not in (b"", b")", b"]", b"}", b"#")
            if is_opening and measure_indent(line) < indent:
                return self.split(line)[:2]
        return []
