"""Going through a Markdown view a block at a time: it may be larger than the memory allows."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.core.formats.encoding import detect_encoding
from ensemble.core.mail.blocks import find_header_id, is_header, render_view_block, subtract_blocks
from ensemble.store import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator

    from ensemble.core.event_types import Post

_BATCH_CHARS = 256 * 1024


def iterate_pieces(path: str) -> Iterator[str]:
    """Cut a view as `split_blocks` does, having read it as `disk.read_view` does."""
    head = disk.read_bytes(path, _BATCH_CHARS)
    if not head:
        return
    encoding = detect_encoding(head)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    lines: list[str] = []
    with open(
        path, encoding=encoding, errors=errors, newline="\n" if b"\n" in head else None
    ) as file:
        for line in file:
            if lines and is_header(line):
                yield "".join(lines)[:-1]
                lines = ["\n"]
            lines.append(line[:-2] + "\n" if line.endswith("\r\n") else line)
    yield "".join(lines)


def sift_view(path: str, list_events: Callable[[], Iterable[Post]]) -> tuple[str, list[Post]]:
    """Do what `subtract_blocks` does, holding only the text and the events that it would give."""
    # Blocks go without their time, which the Node tool writes differently from the journal's.
    wanted: dict[int, list[int]] = {}
    sizes: dict[str, set[int]] = {}
    count = 0
    for count, event in enumerate(list_events(), 1):
        block = render_view_block(event).partition(" — ")[2]
        wanted.setdefault(hash(block), []).append(count)
        sizes.setdefault(block[: block.find("\n")], set()).add(len(block))
    left: list[str] = []
    found: set[int] = set()
    for piece in iterate_pieces(path):
        block = piece.partition(" — ")[2] if piece.startswith("\n## ") else ""
        known = sizes.get(block[: block.find("\n")], ())
        for size in (len(block),) if wanted.get(hash(block)) else sorted(known, reverse=True):
            if numbers := wanted.get(hash(block[:size])):
                found.add(numbers.pop())
                piece = block[size:]
                break
        left.append(piece)
    if len(found) == count:
        return "".join(left), []
    text = "".join(left)
    others = [one for number, one in enumerate(list_events(), 1) if number not in found]
    return subtract_blocks(text, others) if "\n## " in text else (text, others)


def archive_blocks(
    inbox: str,
    title: str,
    archive: str,
    retained: Collection[str],
    ts: str,
    superseded: Collection[tuple[str, str]] = (),
) -> None:
    """Move all of an inbox to its archive, but for the blocks with the handles `retained`.

    Where a handoff was sent again, `superseded` has the handle and the time of its older block.
    """

    def select(*, is_kept: bool) -> Iterator[str]:
        for piece in iterate_pieces(inbox):
            name = _name_piece(piece)
            if (name[0] in retained and name not in superseded) == is_kept:
                yield piece

    size = checksum = 0
    has_content = False
    for piece in select(is_kept=False):
        data = disk.encode_view(piece)
        has_content = has_content or piece.strip() not in ("", title.strip())
        size, checksum = size + len(data), crc32(data, checksum)
    if not has_content:
        return
    disk.convert_to_utf8(archive)
    # A writer killed before it emptied the inbox has archived this text already.
    if _sum_end(archive, size + 1) != crc32(b"\n", checksum):
        moved = _batch(f"\n<!-- cleared {ts} -->\n", select(is_kept=False), "\n")
        disk.append_file(archive, moved)
    disk.replace_file(inbox, _batch(title, select(is_kept=True) if retained else (), ""))


def _name_piece(piece: str) -> tuple[str, str]:
    header = piece[1:].partition("\n")[0]
    ts = header[3:].partition(" ")[0]
    return find_header_id(header) or f"@{ts}", ts


def _sum_end(path: str, size: int) -> int | None:
    if not os.path.exists(path) or os.path.getsize(path) < size:
        return None
    checksum = 0
    with open(path, "rb") as file:
        file.seek(-size, os.SEEK_END)
        while chunk := file.read(_BATCH_CHARS):
            checksum = crc32(chunk, checksum)
    return checksum


def _batch(opening: str, pieces: Iterable[str], ending: str) -> Iterator[bytes]:
    batch, chars = [opening], 0
    for piece in pieces:
        batch.append(piece)
        chars += len(piece)
        if chars > _BATCH_CHARS:
            yield disk.encode_view("".join(batch))
            batch, chars = [], 0
    yield disk.encode_view("".join(batch) + ending)
