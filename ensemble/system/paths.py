"""The spellings of a path. On Windows each shell and editor has its own for a drive."""

from __future__ import annotations

import os
import sys

IS_WINDOWS = os.name == "nt"

# WSL, Cygwin, and Git Bash (`/c/`) or a URL (`/c:/`).
_DRIVE_MOUNTS = ("/mnt/", "/cygdrive/", "/")


def has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[0].isascii() and path[0].isalpha()


def is_windows_path(path: str) -> bool:
    """Tell whether an absolute path is on a drive or a share."""
    return (has_drive(path) and path[2:3] in ("/", "\\")) or path.startswith("\\\\")


def read_windows_path(text: str) -> str:
    """Give a path with forward slashes, and with its drive as `C:/` however that was spelled."""
    path = text.replace("\\", "/")
    if path.startswith(("//?/", "//./")):
        path = "/" + path[7:] if path[4:8].upper() == "UNC/" else path[4:]
    # No shell that spells a drive as a folder uses backslashes for it.
    for mount in () if text.startswith("\\") else _DRIVE_MOUNTS:
        name, _, rest = path[len(mount) :].partition("/")
        if path.startswith(mount) and name[1:] in ("", ":") and has_drive(name + ":"):
            path = f"{name[0]}:/{rest}"
            break
    return path[0].upper() + path[1:] if has_drive(path) else path


def make_native(path: str) -> str:
    """Give a path from a runtime, a model or a shell as this system's own calls take it."""
    return read_windows_path(path).replace("/", "\\") if IS_WINDOWS else path


def join_inner(folder: str, inner: str) -> str:
    """Join a path with forward slashes, such as git prints, so that equal paths compare equal."""
    return os.path.join(folder, inner.replace("/", os.sep))


def read_program_name(path: str) -> str:
    """Give `git` for `/usr/bin/git` and for `C:\\Git\\cmd\\Git.EXE`."""
    name = path.rpartition("/")[2].rpartition("\\")[2]
    return name[:-4].lower() if name[-4:].lower() == ".exe" else name


def fold_case(path: str) -> str:
    """Give what the spellings of one file share, on a disk that ignores case."""
    if sys.platform == "darwin" and not path.isascii():
        from unicodedata import normalize

        # There, an accent may also be written apart from its letter.
        return normalize("NFC", path.casefold())
    return path.lower()


def match_case(folder: str, inner: str, listings: dict[str, dict[str, str]] | None = None) -> str:
    """Spell the parts of `inner` that exist in `folder` as the disk does.

    `listings` spares a caller with many paths from having each folder read again.
    """
    parts, listings = inner.split("/"), {} if listings is None else listings
    for at, part in enumerate(parts):
        parent = os.path.join(folder, *parts[:at])
        if parent not in listings:
            try:
                names = os.listdir(parent)
            except (OSError, ValueError):
                names = []
            listings[parent] = {fold_case(one): one for one in names} | {one: one for one in names}
        parts[at] = listings[parent].get(part) or listings[parent].get(fold_case(part), part)
    return "/".join(parts)


def match_whole_case(location: str) -> str:
    """Spell an absolute path as the disk does. macOS resolves one without correcting its case."""
    drive, inner = os.path.splitdrive(location)
    top = drive + os.sep
    return join_inner(top, match_case(top, inner[1:].replace(os.sep, "/")))
