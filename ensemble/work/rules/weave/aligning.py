"""The hunks between two lists of lines, each placed where it makes the most sense."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeAlias

    # The old lines from the first number to the second became the new from the third to the last.
    Hunk: TypeAlias = tuple[int, int, int, int]
    Cost: TypeAlias = Callable[[Hunk], tuple[int, ...]]

# `difflib` takes time by the product of the lengths, so it gets only what has no rare line.
_PAIRS_COMPARED_MAX = 4_000_000
_SLIDE_LINES_MAX = 200
_DEPTH_MAX = 20


def list_matches(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int, int]]:
    """Give where the equal stretches start on each side, and their lengths."""
    matches, i, j = [], 0, 0
    for i1, i2, _, j2 in (*_compare(old, new, (0, len(old), 0, len(new))), (len(old), 0, 0, 0)):
        if i1 > i:
            matches.append((i, j, i1 - i))
        i, j = i2, j2
    return matches


def find_hunks(old: Sequence[bytes], new: Sequence[bytes], cost: Cost) -> list[Hunk]:
    """A hunk that only adds or only removes can often slide. It goes where `cost` is least."""
    hunks = list(_compare(old, new, (0, len(old), 0, len(new))))
    for at, hunk in enumerate(hunks):
        if hunk[0] == hunk[1] or hunk[2] == hunk[3]:
            floor = hunks[at - 1][1] + 1 if at else 0
            ceiling = hunks[at + 1][0] - 1 if at + 1 < len(hunks) else len(old)
            places = _list_places(old, new, hunk, floor, ceiling)
            if len(places) > 1:
                hunks[at] = min(places, key=lambda one: (*cost(one), *_rate_shape(old, new, one)))
    return hunks


def _compare(
    old: Sequence[bytes], new: Sequence[bytes], span: Hunk, depth: int = 0
) -> Iterator[Hunk]:
    i1, i2, j1, j2 = span
    while i1 < i2 and j1 < j2 and old[i1] == new[j1]:
        i1, j1 = i1 + 1, j1 + 1
    while i1 < i2 and j1 < j2 and old[i2 - 1] == new[j2 - 1]:
        i2, j2 = i2 - 1, j2 - 1
    if i1 == i2 and j1 == j2:
        return
    olds, news = old[i1:i2], new[j1:j2]
    if set(olds).isdisjoint(news):
        yield i1, i2, j1, j2
    elif depth < _DEPTH_MAX and (anchors := _list_anchors(olds, news)):
        i, j = i1, j1
        for a, b in (*anchors, (len(olds), len(news))):
            if (i, j) != (i1 + a, j1 + b):
                yield from _compare(old, new, (i, i1 + a, j, j1 + b), depth + 1)
            i, j = i1 + a + 1, j1 + b + 1
    else:
        from difflib import SequenceMatcher

        is_large = len(olds) * len(news) > _PAIRS_COMPARED_MAX
        for tag, a1, a2, b1, b2 in SequenceMatcher(None, olds, news, is_large).get_opcodes():
            if tag != "equal":
                yield i1 + a1, i1 + a2, j1 + b1, j1 + b2


def _list_anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Pair the lines that each side has once, as many as keep their order."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places and line.strip()]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _list_places(
    old: Sequence[bytes], new: Sequence[bytes], hunk: Hunk, floor: int, ceiling: int
) -> list[Hunk]:
    i1, i2, j1, j2 = hunk
    lines, start, end = (new, j1, j2) if i1 == i2 else (old, i1, i2)
    up = down = 0
    while up < min(i1 - floor, _SLIDE_LINES_MAX) and lines[start - up - 1] == lines[end - up - 1]:
        up += 1
    while down < min(ceiling - i2, _SLIDE_LINES_MAX) and lines[start + down] == lines[end + down]:
        down += 1
    return [(i1 + by, i2 + by, j1 + by, j2 + by) for by in range(down, -up - 1, -1)]


def measure_indent(line: bytes) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _rate_shape(old: Sequence[bytes], new: Sequence[bytes], hunk: Hunk) -> tuple[int, int]:
    """A block is best cut before a line that opens something, and beside a blank one."""
    lines, *cuts = (new, *hunk[2:]) if hunk[0] == hunk[1] else (old, *hunk[:2])
    depth = crowding = 0
    for cut in cuts:
        following = next((line for line in lines[cut : cut + 9] if line.strip()), b"")
        depth += 2 * measure_indent(following) + (following.lstrip()[:1] in (b"}", b")", b"]"))
        crowding += bool(0 < cut < len(lines) and lines[cut - 1].strip() and lines[cut].strip())
    return depth, crowding
