"""The spellings of a path. On Windows each shell and editor has its own for a drive."""

from __future__ import annotations

import os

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


def match_case(folder: str, inner: str) -> str:
    """Spell the parts of `inner` that exist in `folder` as the disk does."""
    parts = inner.split("/")
    for at, part in enumerate(parts):
        try:
            names = os.listdir(os.path.join(folder, *parts[:at]))
        except OSError:
            break
        if part not in names:
            parts[at] = next((name for name in names if name.casefold() == part.casefold()), part)
    return "/".join(parts)
