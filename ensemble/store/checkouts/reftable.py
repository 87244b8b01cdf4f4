"""Reading `HEAD` from a reftable stack, as git's `technical/reftable` describes the format."""

from __future__ import annotations

import os

from ensemble.store import disk

# Names are sorted, and only a few such as AUTO_MERGE come before HEAD.
_BYTES_MAX = 16 * 1024
_HEADER_BYTES = {b"REFT\x01": 24, b"REFT\x02": 28}
_DELETED, _SYMBOLIC = 0, 3
_TRIES = 3


def read_head(folder: str) -> str:
    """Give what a `HEAD` file would hold, or nothing if the tables cannot be read."""
    for _ in range(_TRIES):
        try:
            names = disk.read_bytes(os.path.join(folder, "tables.list")).split()
            for name in map(os.fsdecode, reversed(names)):
                if head := _find_head(disk.read_bytes(os.path.join(folder, name), _BYTES_MAX)):
                    return head
        except (OSError, ValueError, LookupError):
            pass
        # Git may have merged the tables since the list was read.
    return ""


def _find_head(table: bytes) -> str:
    at = _HEADER_BYTES[table[:5]]
    hash_bytes = 32 if table[24:at] == b"s256" else 20
    if table[at : at + 1] != b"r":
        return ""
    end = int.from_bytes(table[at + 1 : at + 4], "big")
    if end <= len(table):
        end -= 2 + 3 * int.from_bytes(table[end - 2 : end], "big")
    at, name = at + 4, b""
    while at < end and name < b"HEAD":
        shared, at = _read_number(table, at)
        packed, at = _read_number(table, at)
        length, kind = packed >> 3, packed & 7
        name = name[:shared] + table[at : at + length]
        _, at = _read_number(table, at + length)
        size, at = _read_number(table, at) if kind == _SYMBOLIC else (kind * hash_bytes, at)
        value, at = table[at : at + size], at + size
        if name == b"HEAD" and kind != _DELETED:
            return f"ref: {os.fsdecode(value)}" if kind == _SYMBOLIC else value.hex()
    return ""


def _read_number(table: bytes, at: int) -> tuple[int, int]:
    number = table[at] & 0x7F
    while table[at] & 0x80:
        at += 1
        number = (number + 1) << 7 | table[at] & 0x7F
    return number, at + 1
