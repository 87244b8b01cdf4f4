"""Keeping a Markdown view in step with the journal, without losing what people typed into it."""

from __future__ import annotations

from ensemble.core.blocks import find_header_id, is_header, render_view_block
from ensemble.core.limits import BODY_BYTES_MAX
from ensemble.core.text import make_harmless
from ensemble.store import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ensemble.core.records import Event

_BATCH_CHARS = 256 * 1024
# Escapes can make a body six times as long.
_BLOCK_BYTES_MAX = 8 * BODY_BYTES_MAX


def append_text(path: str, title: str, text: str) -> None:
    disk.convert_to_utf8(path)
    disk.append_file(path, disk.encode_view(text), title=title.encode())


def identify_block(header: str, first_line: str) -> str:
    """A message is known by its id. Other blocks are known by their words, not by their time,
    which the Node tool writes differently in the view and in the journal."""
    words = make_harmless(first_line.strip()).lstrip("\\")[:200]
    return find_header_id(header) or f"{header.partition(' — ')[2].strip()}\n{words}"


def iterate_blocks(path: str) -> Iterator[tuple[str, int]]:
    """Stream each block's identity and the byte at which its header starts."""
    disk.convert_to_utf8(path)
    header, start, offset = "", 0, 0
    try:
        with open(path, "rb") as file:
            for raw in file:
                line = raw.decode("utf-8", "replace") if header or raw.startswith(b"## ") else ""
                if header and line.strip():
                    yield identify_block(header, line), start
                    header = ""
                if is_header(line):
                    header, start = line, offset
                offset += len(raw)
    except FileNotFoundError:
        return
    if header:
        yield identify_block(header, ""), start


def add_missing_blocks(path: str, title: str, events: Iterable[Event]) -> None:
    """Append the block of each event that the file lacks. Running it twice adds nothing."""
    present: dict[int, int] = {}
    last_start = 0
    for identity, last_start in iterate_blocks(path):  # noqa: B007
        present[hash(identity)] = present.get(hash(identity), 0) + 1
    last = _read_from(path, last_start)
    batch, batch_chars = [], 0
    for event in events:
        block = render_view_block(event)
        _, header, _, first_line = block.split("\n", 4)[:4]
        key = hash(identify_block(header, first_line))
        is_present = present.get(key, 0) > 0
        if is_present:
            present[key] -= 1
        data = block[1:].encode() if last else b""
        if last and len(last) < len(data) and data.startswith(last):
            # A writer died inside this block.
            disk.append_file(path, data[len(last) :])
            last = b""
        elif not is_present:
            batch.append(block)
            batch_chars += len(block)
        if batch_chars > _BATCH_CHARS:
            append_text(path, title, "".join(batch))
            batch, batch_chars, last = [], 0, b""
    if batch or title:
        append_text(path, title, "".join(batch))


def _read_from(path: str, start: int) -> bytes:
    if not start:
        return b""
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(_BLOCK_BYTES_MAX)
