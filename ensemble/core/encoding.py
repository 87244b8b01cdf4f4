"""Bytes to text, for files as people really save them."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError

# The UTF-32 LE mark starts with the UTF-16 LE one, so it is tried first.
_MARKS = (
    (b"\xef\xbb\xbf", "utf-8-sig"),
    (b"\xff\xfe\x00\x00", "utf-32"),
    (b"\x00\x00\xfe\xff", "utf-32"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
)
_SNIFF_BYTES = 512


def detect_encoding(data: bytes) -> str:
    """Name the codec of text that starts with `data`."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return codec
    # Unmarked UTF-16 that is mostly Latin has a zero in every other byte.
    head = data[:_SNIFF_BYTES]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if len(head) >= 4 and max(even, odd) * 3 > len(head) and min(even, odd) * 16 < len(head):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def decode_text(data: bytes, source: str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, drop the byte order mark, and make line ends LF."""
    codec = detect_encoding(data)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        raise EnsembleError(
            "bad_encoding",
            f"{source} is not UTF-8 or UTF-16 text (byte {error.start}).",
            hint="Save it as UTF-8 and try again.",
            value=source,
        ) from None
    if "\r" not in text:
        return text
    # A lone CR ends a line only in a file that has no LF at all.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
