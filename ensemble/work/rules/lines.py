"""A file as the lines that a weave holds.

The first stands for the file's being there, with its mode. So making, deleting or marking a file
is work like any other. Content that has no lines, or that was not kept, is one more such line.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# No line of text starts with these, since content with a NUL is not text.
_MODE, _WHOLE = b"\0mode ", b"\0whole "
LINK_MODE = "120000"


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def split_text(data: bytes) -> list[bytes]:
    lines = data.splitlines(keepends=True)
    if data.count(b"\r") != data.count(b"\r\n"):
        # To git, a lone carriage return ends no line.
        *ended, last = data.split(b"\n")
        lines = [line + b"\n" for line in ended] + [last] * bool(last)
    return lines


def join_text(lines: Sequence[bytes]) -> bytes:
    """A line that was the last of its version may lack an end, and must get one before another."""
    end = b"\r\n" if lines and lines[0].endswith(b"\r\n") else b"\n"
    return b"".join([*(one if one[-1:] == b"\n" else one + end for one in lines[:-1]), *lines[-1:]])


def split_file(mode: str, content_id: str, data: bytes | None) -> list[bytes]:
    """`mode` is git's, and empty where there is no file."""
    if not mode:
        return []
    if data is None or mode == LINK_MODE or is_binary(data):
        return [_MODE + mode.encode(), _WHOLE + content_id.encode()]
    return [_MODE + mode.encode(), *split_text(data)]


def join_file(lines: Sequence[bytes]) -> tuple[str, str, bytes]:
    """Give the mode, the id of content that is taken whole, and else the text."""
    mode = next((one[len(_MODE) :] for one in reversed(lines[:9]) if one.startswith(_MODE)), b"")
    whole = next((one[len(_WHOLE) :] for one in reversed(lines) if is_whole(one)), b"")
    return mode.decode(), whole.decode(), join_text([one for one in lines if is_text(one)])


def is_text(line: bytes) -> bool:
    return line[:1] != b"\0"


def is_unended(line: bytes) -> bool:
    return is_text(line) and line[-1:] != b"\n"


def is_mode(line: bytes) -> bool:
    return line.startswith(_MODE)


def is_whole(line: bytes) -> bool:
    return line.startswith(_WHOLE)


def is_telling(line: bytes) -> bool:
    """Blank lines and lone brackets are everywhere, and say nothing of whose a hunk is."""
    return bool(line.strip(b" \t\r\n{}()[],;"))


def name_numbers(numbers: Sequence[int], most: int = 4) -> str:
    """Write rising line numbers as in `3-5, 9`."""
    spans: list[list[int]] = []
    for number in numbers:
        if spans and number <= spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    named = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:most]]
    return ", ".join(named + ["…"] * (len(spans) > most))
