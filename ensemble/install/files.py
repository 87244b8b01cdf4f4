"""The user's files as they are on disk: their encoding, mode and links all stay."""

from __future__ import annotations

import difflib
import os
import stat
from dataclasses import dataclass

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import detect_encoding
from ensemble.install.places import FILE_BYTES_MAX
from ensemble.store import disk

_MARK = "\ufeff"


@dataclass
class Change:
    """`before` and `after` are the text, or `None` where there is no file.

    `moves` is a rename that goes with it: before a new file is written, or after ours is removed.
    """

    path: str
    before: str | None
    after: str | None
    codec: str = "utf-8"
    mark: str = ""
    is_program: bool = False
    moves: tuple[str, str] | None = None

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "unchanged"
        return "removed" if self.after is None else "created" if self.before is None else "updated"

    def format_diff(self) -> str:
        old, new = (os.devnull if one is None else self.path for one in (self.before, self.after))
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        lines = list(difflib.unified_diff(before, after, old, new, lineterm=""))
        renamed = [f"rename {self.moves[0]} to {self.moves[1]}"] if self.moves else []
        return "\n".join([*renamed, *lines])

    def write(self) -> None:
        if self.after is None:
            disk.remove_file(self.path)
        if self.moves:
            os.rename(*self.moves)
        if self.after is not None:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            old = None if self.before is None else os.stat(self.path)
            disk.replace_file(self.path, (self.mark + self.after).encode(self.codec), durable=True)
            usual = 0o755 if self.is_program else 0o644
            os.chmod(self.path, stat.S_IMODE(old.st_mode) if old else usual)


def read_settings(path: str) -> str:
    """Read a file only to look at it. One that is missing is empty."""
    if os.path.isfile(path) and os.path.getsize(path) > FILE_BYTES_MAX:
        raise refuse_file(path, f"it is not a plain file of at most {FILE_BYTES_MAX:,} bytes")
    return disk.read_view(path)


def open_change(path: str) -> Change:
    """Read a file, or the one that it links to, as a change that so far changes nothing."""
    path = os.path.realpath(path)
    if not os.path.exists(path):
        return Change(path, None, None)
    data = disk.read_bytes(path, FILE_BYTES_MAX + 1) if os.path.isfile(path) else None
    if data is None or len(data) > FILE_BYTES_MAX:
        raise refuse_file(path, f"it is not a plain file of at most {FILE_BYTES_MAX:,} bytes")
    codec = detect_encoding(data).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if data.startswith(b"\xff") else "-be"
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        raise refuse_file(path, "it is not UTF-8 or UTF-16 text") from None
    body = text.removeprefix(_MARK)
    return Change(path, body, body, codec, text[: len(text) - len(body)])


def list_missing_folders(path: str) -> list[str]:
    """List the folders that writing `path` would create, the innermost first."""
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [folder, *list_missing_folders(folder)]


def check_writable(change: Change) -> None:
    nearest = os.path.dirname((list_missing_folders(change.path) or [change.path])[-1])
    if not os.path.isdir(nearest):
        raise refuse_file(change.path, f"{nearest} is not a folder")
    if not all(os.access(one, os.W_OK) for one in (nearest, change.path) if os.path.exists(one)):
        raise refuse_file(change.path, "it is read-only")


def refuse_file(path: str, problem: str) -> EnsembleError:
    return EnsembleError(
        "bad_settings",
        f"Cannot use {path}: {problem}. Nothing was changed.",
        hint="Correct that, then run the command again.",
        value=path,
    )
