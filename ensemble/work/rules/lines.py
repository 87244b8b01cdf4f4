"""Whether a change removed somebody's lines, or only laid them out anew."""

import re
from collections import Counter
from collections.abc import Iterable

# Words and operators. Formatters add and drop quotes, brackets, commas and semicolons at will.
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[-+*/<>=!&|%^~]")
# Each suspect line is searched for in the whole file, so their number is bounded by its size.
_SEARCHED_BYTES_MAX = 100 * 1024 * 1024


def _split(data: bytes) -> list[bytes]:
    return _TOKEN.findall(data.lower())


def _join(tokens: list[bytes]) -> bytes:
    return b" %s " % b"  ".join(tokens)


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]


def is_reformatted(before: bytes, after: bytes) -> bool:
    return not is_binary(before) and Counter(_split(before)) == Counter(_split(after))


def list_written(edits: Iterable[tuple[bytes, bytes]]) -> set[bytes]:
    """Give the lines that some edits added, from the content before and after each."""
    written: set[bytes] = set()
    for before, after in edits:
        written.update(Counter(after.splitlines()) - Counter(before.splitlines()))
    return written


def removes_any(lines: Iterable[bytes], before: bytes, after: bytes) -> bool:
    """A line is removed if the file has it less often than it had, and is short of its words."""
    if is_binary(before) or is_binary(after):
        return before != after
    old, new = _split(before), _split(after)
    fewer = Counter(old) - Counter(new)
    old_text, new_text = _join(old), _join(new)
    kept = Counter(after.splitlines())
    had = Counter(before.splitlines())
    suspects = [
        _join(tokens)
        for line in sorted(lines)
        if not 0 < had[line] <= kept[line] and not fewer.keys().isdisjoint(tokens := _split(line))
    ]
    most = _SEARCHED_BYTES_MAX // (len(old_text) + len(new_text))
    return any(new_text.count(one) < old_text.count(one) for one in suspects[: most + 1])
