"""Setting aside a file that has to be rewritten, but holds something the journal does not."""

from __future__ import annotations

import os
from zlib import crc32

from ensemble.store import disk

RESCUED_NAME = "rescued"


def choose_rescue_path(ledger: str, path: str) -> str:
    """Name the copy after its content, so that rescuing the same bytes twice keeps one."""
    name = os.path.relpath(path, ledger).replace(os.sep, "-")
    return os.path.join(ledger, RESCUED_NAME, f"{name}.{crc32(disk.read_bytes(path)):08x}")


def rescue_file(ledger: str, path: str) -> None:
    data = disk.read_bytes(path)
    if data.strip(b"\0 \t\r\n"):
        target = choose_rescue_path(ledger, path)
        disk.make_folder(os.path.dirname(target))
        disk.replace_file(target, data, durable=True)
