"""Whether two path patterns can match the same path. Only `*`, `?` and `**` are wildcards."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

ANY_DEPTH = "**"
# NUL cannot occur in a path, so it marks a part whose `*` and `?` are plain characters.
_LITERAL = "\0"


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def split_pattern(path: str, *, tree: bool = False, literal: bool = False) -> list[str]:
    """Split a normalised path into parts. A tree also matches everything below its matches."""
    parts = [part for part in path.split("/") if part]
    if literal:
        parts = [_LITERAL + part if has_wildcard(part) else part for part in parts]
    return [*parts, ANY_DEPTH] if tree else parts


def can_meet(one: Sequence[str], other: Sequence[str]) -> bool:
    """Tell whether some path matches both patterns. The cost is at most their sizes multiplied."""
    return _meet(one, other, ANY_DEPTH, _parts_meet)


def _parts_meet(one: str, other: str) -> bool:
    if not has_wildcard(one) and not has_wildcard(other):
        return one == other
    return _meet(_spell(one), _spell(other), "*", _chars_meet)


def _spell(part: str) -> Sequence[str]:
    if part.startswith(_LITERAL):
        return [_LITERAL + char if char in "*?" else char for char in part[1:]]
    return part


def _chars_meet(one: str, other: str) -> bool:
    return one == other or one == "?" or other == "?"


def _meet(
    one: Sequence[str], other: Sequence[str], star: str, agree: Callable[[str, str], bool]
) -> bool:
    """The rule at either level: `star` stands for any run of items."""
    if star not in one:
        one, other = other, one
    if star not in one:
        return len(one) == len(other) and all(map(agree, one, other))
    if star in other:
        # Each star can absorb the other's middle, so only the two ends can disagree.
        return _heads_meet(one, other, star, agree) and _heads_meet(
            one[::-1], other[::-1], star, agree
        )
    return _absorb(one, other, star, agree)


def _heads_meet(
    one: Sequence[str], other: Sequence[str], star: str, agree: Callable[[str, str], bool]
) -> bool:
    return all(map(agree, one[: one.index(star)], other[: other.index(star)]))


def _absorb(
    starred: Sequence[str], plain: Sequence[str], star: str, agree: Callable[[str, str], bool]
) -> bool:
    """Greedy matching: after a mismatch only the latest star needs to take one more item."""
    at = taken = 0
    retry: tuple[int, int] | None = None
    while taken < len(plain):
        if at < len(starred) and starred[at] == star:
            at += 1
            retry = (at, taken)
        elif at < len(starred) and agree(starred[at], plain[taken]):
            at, taken = at + 1, taken + 1
        elif retry:
            at, taken = retry = (retry[0], retry[1] + 1)
        else:
            return False
    return all(item == star for item in starred[at:])
