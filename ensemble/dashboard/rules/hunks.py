"""Whether two sides' changes to one file would conflict in a merge."""

from difflib import SequenceMatcher

# Above this, comparing lines is too slow, and a file that both sides changed is taken to conflict.
COMPARED_BYTES_MAX = 300_000


def will_conflict(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bool:
    """None stands for no file. As in git, changes to neighbouring lines conflict too."""
    base, ours, theirs = (one and one.replace(b"\r\n", b"\n") for one in (base, ours, theirs))
    if ours == theirs or base in (ours, theirs):
        return False
    if base is None or ours is None or theirs is None:
        return True
    if any(b"\0" in one or len(one) > COMPARED_BYTES_MAX for one in (base, ours, theirs)):
        return True
    mine, others = _list_hunks(base, ours), _list_hunks(base, theirs)
    return any(
        one != other and one[0] <= other[1] and other[0] <= one[1]
        for one in mine
        for other in others
    )


def _list_hunks(base: bytes, side: bytes) -> list[tuple[int, int, list[bytes]]]:
    lines = side.splitlines(keepends=True)
    steps = SequenceMatcher(None, base.splitlines(keepends=True), lines).get_opcodes()
    return [(start, end, lines[a:b]) for tag, start, end, a, b in steps if tag != "equal"]
