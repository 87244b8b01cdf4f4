"""Bytes to text, for files as people really save them."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError


def detect_encoding(data: bytes) -> str:
    """Name the codec of a file that a person may have saved, and that starts with `data`."""
    head = data[:4]
    # Plain text, and the zeros that a crash leaves, are spared an import that the hot path avoids.
    if head.isascii() and head.count(0) not in (1, 2):
        return "utf-8"
    import json

    return json.detect_encoding(head)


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
