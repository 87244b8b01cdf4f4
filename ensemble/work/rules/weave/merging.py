"""Taking one change out of a file that has changed since."""

from __future__ import annotations

from ensemble.work.rules.lines import is_binary, join_text, split_text
from ensemble.work.rules.weave.aligning import find_hunks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def take_back(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """Give `now` without the change from `before` to `after`, or None if its lines were rewritten.

    Unlike git's merge, this separates a change from a later one in the next line.
    """
    if now in (before, after):
        return before
    if any(map(is_binary, (before, after, now))):
        return now if before == after else None
    base = _split(after)
    undoing, later = (_list_edits(base, _split(side)) for side in (before, now))
    kept = []
    for start, end, lines in later:
        met = [one for one in undoing if _is_overlapping((start, end), one[:2])]
        if any(one[:2] == (start, end) and _holds(lines, one[2], start == end) for one in met):
            undoing.remove(met[0])
        elif met and (start, end) != (met[0][0],) * 2:
            is_swallowed = not lines and met[0][0] <= start and end <= met[0][1]
            if is_swallowed:
                continue
            return None
        kept.append((start, end, lines))
    merged, done = [], 0
    for start, end, lines in sorted([*undoing, *kept], key=lambda one: one[:2]):
        merged += [*base[done:start], *lines]
        done = end
    text = join_text([*merged, *base[done:]])
    is_ended = (now if after[-1:] != now[-1:] == b"\n" else before)[-1:] in (b"\n", b"")
    return text if is_ended and now[-1:] in (b"\n", after[-1:]) else _drop_end(text)


def _split(data: bytes) -> list[bytes]:
    """With every line ended, adding one after the last does not look like a rewrite of that."""
    return split_text(join_text([*split_text(data), b""]))


def _drop_end(text: bytes) -> bytes:
    return text.removesuffix(b"\n").removesuffix(b"\r")


def _list_edits(base: Sequence[bytes], side: Sequence[bytes]) -> list[tuple[int, int, list[bytes]]]:
    return [(i1, i2, list(side[j1:j2])) for i1, i2, j1, j2 in find_hunks(base, side, lambda _: ())]


def _is_overlapping(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one == other or (one[0] < other[1] and other[0] < one[1])


def _holds(lines: Sequence[bytes], wanted: Sequence[bytes], is_insertion: bool) -> bool:
    """Tell whether the later edit has already done what the undoing would."""
    rest = iter(lines)
    return lines == wanted or (is_insertion and all(line in rest for line in wanted))
