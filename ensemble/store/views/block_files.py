"""Keeping a Markdown view in step with the journal, without losing what people typed into it."""

from __future__ import annotations

import os

from ensemble.core.limits import BODY_BYTES_MAX
from ensemble.core.mail.blocks import find_header_id, is_header, render_view_block
from ensemble.core.text import make_harmless
from ensemble.store import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ensemble.core.event_types import Post

_BATCH_CHARS = 256 * 1024
# Escapes can make a body six times as long.
_BLOCK_BYTES_MAX = 8 * BODY_BYTES_MAX
_STUB_BYTES_MAX = len("\n\n## 2000")


def append_text(path: str, title: str, text: str) -> None:
    disk.convert_to_utf8(path)
    disk.append_file(path, disk.encode_view(text), title=title.encode())


def identify_block(header: str, first_line: str) -> str:
    """A message is known by its id. Other blocks are known by their words, not by their time,
    which the Node tool writes differently in the view and in the journal."""
    words = make_harmless(first_line.strip()).lstrip("\\")[:200]
    return find_header_id(header) or f"{header.partition(' — ')[2].strip()}\n{words}"


def iterate_blocks(path: str, offset: int = 0) -> Iterator[tuple[str, int]]:
    """Stream each block's identity and the byte at which its header starts, from `offset` on."""
    disk.convert_to_utf8(path)
    header, start = "", 0
    try:
        with open(path, "rb") as file:
            file.seek(offset)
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


def add_missing_blocks(path: str, title: str, events: Iterable[Post], offset: int = 0) -> None:
    """Append the block of each event that the file lacks. Running it twice adds nothing.

    None of them is looked for before the byte `offset`. The last block is not counted with the
    others, since a writer may have died inside it.
    """
    present: dict[int, int] = {}
    last_key, last_start = None, 0
    for identity, start in iterate_blocks(path, offset):
        if last_key is not None:
            present[last_key] = present.get(last_key, 0) + 1
        last_key, last_start = hash(identity), start
    _complete_title(path, title)
    last = b"" if last_key is None else _read_from(path, last_start)
    stub = _find_stub(path, title)
    batch, batch_chars = [], 0
    for event in events:
        block = render_view_block(event)
        _, header, _, first_line = block.split("\n", 4)[:4]
        key = hash(identify_block(header, first_line))
        if present.get(key):
            present[key] -= 1
            continue
        data = block.encode()
        if last and data.startswith(last, 1):
            disk.append_file(path, data[1 + len(last) :])
            last_key, last, stub = None, b"", b""
        elif key == last_key:
            last_key, last = None, b""
        elif stub and data.startswith(stub):
            disk.append_file(path, data[len(stub) :])
            last = stub = b""
        else:
            batch.append(block)
            batch_chars += len(block)
        if batch_chars > _BATCH_CHARS:
            append_text(path, title, "".join(batch))
            batch, batch_chars, last, stub = [], 0, b"", b""
    if batch or title:
        append_text(path, title, "".join(batch))


def _complete_title(path: str, title: str) -> None:
    whole = title.encode()
    head = disk.read_bytes(path, len(whole))
    if head and head != whole and whole.startswith(head):
        disk.append_file(path, whole[len(head) :])


def _find_stub(path: str, title: str) -> bytes:
    """Give the end of the file where it may be the start of a block, too short to be a header."""
    size = os.path.getsize(path) if os.path.exists(path) else 0
    if size <= len(title.encode()):
        return b""
    _, gap, rest = _read_from(path, max(size - _STUB_BYTES_MAX, 0)).rpartition(b"\n\n")
    return b"\n" + rest if gap else b""


def _read_from(path: str, start: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(_BLOCK_BYTES_MAX)
