"""The few ways in which the ledger touches the disk."""

from __future__ import annotations

import errno
import os
import sys

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text, detect_encoding
from ensemble.system.files import BINARY as BINARY
from ensemble.system.files import outwait_others, swap_in, sync_descriptor
from ensemble.system.files import sync_folder as sync_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

FILE_MODE = 0o600
FOLDER_MODE = 0o700
NO_FILE_STAMP = "0:0:0"
_SNIFF_BYTES = 64
_SMALL_BYTES, _CHUNK_BYTES = 8192, 1 << 22


def make_folder(path: str) -> None:
    """Create a private folder, and its parents."""
    if not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, FOLDER_MODE, exist_ok=True)


def write_all(descriptor: int, data: bytes | Iterable[bytes]) -> None:
    for chunk in (data,) if isinstance(data, bytes) else data:
        view = memoryview(chunk)
        while view:
            view = view[os.write(descriptor, view) :]


def read_bytes(path: str, size: int = -1) -> bytes:
    """Read a file; one that is missing is empty."""
    try:
        descriptor = outwait_others(lambda: os.open(path, os.O_RDONLY | BINARY))
    except (FileNotFoundError, NotADirectoryError):
        return b""
    # Most files are small, and setting up a file object takes longer than reading one.
    chunks, left, step = [], sys.maxsize if size < 0 else size, _SMALL_BYTES
    try:
        while left and (chunk := os.read(descriptor, min(left, step))):
            chunks.append(chunk)
            left, step = left - len(chunk), min(step * 4, _CHUNK_BYTES)
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(descriptor)
    return b"".join(chunks)


def read_view(path: str) -> str:
    """Read a file that people may have edited. Bytes that are not text survive a rewrite."""
    data = read_bytes(path)
    try:
        return decode_text(data, path)
    except EnsembleError:
        return data.decode("utf-8", "surrogateescape").replace("\r\n", "\n")


def encode_view(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def convert_to_utf8(path: str) -> None:
    """Re-save a UTF-16 view, so that appended text stays readable."""
    if not detect_encoding(read_bytes(path, _SNIFF_BYTES)).startswith("utf-8"):
        replace_file(path, encode_view(read_view(path)))


def append_file(path: str, data: bytes | Iterable[bytes], *, title: bytes = b"") -> None:
    """Append all of `data` or none, after `title` if the file is empty."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | BINARY, FILE_MODE)
    try:
        size = os.fstat(descriptor).st_size
        try:
            write_all(descriptor, b"" if size else title)
            write_all(descriptor, data)
        except OSError:
            os.ftruncate(descriptor, size)
            raise
    finally:
        os.close(descriptor)


def replace_file(path: str, data: bytes | Iterable[bytes], *, durable: bool = False) -> None:
    """Swap in new content, so that a reader sees the old file or the new one."""
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, FILE_MODE)
    try:
        try:
            write_all(descriptor, data)
            if durable:
                sync_descriptor(descriptor)
        finally:
            os.close(descriptor)
        swap_in(scratch, path)
    except OSError:
        remove_file(scratch)
        raise


def remove_file(path: str) -> None:
    try:
        outwait_others(lambda: os.unlink(path))
    except FileNotFoundError:
        pass


def sync_file(path: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | BINARY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def stamp_file(path: str) -> str:
    """Give a string that changes whenever the file does: `inode:size:mtime`."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return NO_FILE_STAMP
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def explain_failure(error: OSError, folder: str) -> EnsembleError:
    """Turn a failed write into a refusal that names the fix."""
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        from ensemble.system.hints import spell_make_writable

        return EnsembleError(
            "read_only",
            f"The ledger at {folder} is read-only here. Nothing was changed.",
            hint="In a sandbox, allow writes to that folder (Codex: --add-dir; Claude Code: "
            "sandbox.filesystem.allowWrite). Otherwise run: " + spell_make_writable(folder),
            value=folder,
        )
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return EnsembleError(
            "disk_full",
            f"There is no room to write to {folder} ({error.strerror}). Nothing was changed.",
            hint="Free some space, then run the command again.",
            value=folder,
        )
    return EnsembleError(
        "io_error",
        f"Cannot use {error.filename or folder}: {error.strerror}. Nothing was changed.",
        hint="Check the ledger with: ensemble doctor",
        value=folder,
    )
