"""Reading a stream of `{"from", "to", "text"}` lines, as much at a time as has arrived."""

from __future__ import annotations

import codecs
import os
import sys
import time
from collections.abc import Iterator
from io import FileIO, IncrementalNewlineDecoder
from select import select

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import detect_encoding
from ensemble.core.formats.jsontext import parse_json

LINE_CHARS_MAX = 4 * 1024 * 1024
BATCH_BYTES_MAX = 512 * 1024
GATHER_SECONDS_MAX = 0.01
_MARK_BYTES = 4
# No valid input decodes to a lone surrogate, so one can stand for bytes that do not decode.
_UNDECODED = "\udcff"
_ERRORS = "ensemble-undecoded"
_KEYS = ("from", "to", "text")


def read_batches(file: str) -> Iterator[list[str]]:
    """Give the lines that are complete, without waiting for a slow writer to fill a batch.

    Of a line that is too long, only enough is kept for `parse_message` to refuse it.
    """
    pieces: list[str] = []
    size = 0
    for text in _decode(_read_chunks(file)):
        *lines, rest = text.split("\n")
        if lines:
            yield ["".join([*pieces, lines[0]]), *lines[1:]]
            pieces, size = [], 0
        if size <= LINE_CHARS_MAX:
            pieces.append(rest)
            size += len(rest)
    if size:
        yield ["".join(pieces)]


def parse_message(line: str) -> tuple[str, str | None, str] | None:
    """Give sender, recipient and text, or None for a blank line.

    The `ValueError` for a bad line never quotes it: it may hold a secret.
    """
    if len(line) > LINE_CHARS_MAX:
        raise ValueError(f"it is longer than {LINE_CHARS_MAX:,} characters")
    line = line.strip("\ufeff \t")
    if not line:
        return None
    if _UNDECODED in line:
        raise ValueError("it is not UTF-8 or UTF-16 text")
    try:
        record = parse_json(line)
    except ValueError:
        raise ValueError("it is not valid JSON") from None
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    if "to" not in record or "from" not in record or "text" not in record:
        record = {key.strip().lower(): value for key, value in record.items()}
    sender, recipient, text = map(record.get, _KEYS)
    if not isinstance(sender, str) or not sender.strip():
        raise ValueError('"from" must be a name')
    if not isinstance(text, str):
        raise ValueError('"text" must be a string')
    if not (recipient is None or isinstance(recipient, str)):
        raise ValueError('"to" must be a name or null')
    return sender, recipient, text


def _read_chunks(file: str) -> Iterator[bytes]:
    try:
        if file == "-" and sys.stdin is None:
            raise ValueError("it is closed")
        with open(0 if file == "-" else file, "rb", buffering=0, closefd=file != "-") as stream:
            yield from _gather(stream)
    except (OSError, ValueError) as error:
        raise EnsembleError(
            "bad_file",
            f"Cannot read {'stdin' if file == '-' else file}: {getattr(error, 'strerror', error)}.",
            hint="Check the path, or pipe the lines in: ensemble mirror --stdin",
            value=file,
        ) from None


def _gather(stream: FileIO) -> Iterator[bytes]:
    """Join reads that follow closely: a pipe holds little, and each batch costs an fsync."""
    batch, deadline = bytearray(), 0.0
    # A read gives None where the parent left the pipe non-blocking.
    while (chunk := stream.read(BATCH_BYTES_MAX - len(batch))) != b"":
        if chunk is None:
            select([stream], [], [])
            continue
        if not batch:
            deadline = time.monotonic() + GATHER_SECONDS_MAX
        batch += chunk
        left = deadline - time.monotonic()
        # Windows can select on sockets only.
        may_grow = len(batch) < BATCH_BYTES_MAX and left > 0 and os.name == "posix"
        if not (may_grow and select([stream], [], [], left)[0]):
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def _decode(chunks: Iterator[bytes]) -> Iterator[str]:
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= _MARK_BYTES:
            break
    codecs.register_error(_ERRORS, _mark_undecoded)
    decoder = IncrementalNewlineDecoder(
        codecs.getincrementaldecoder(detect_encoding(head))(_ERRORS), translate=True
    )
    yield decoder.decode(head)
    yield from map(decoder.decode, chunks)
    yield decoder.decode(b"", final=True)


def _mark_undecoded(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _UNDECODED, error.end
