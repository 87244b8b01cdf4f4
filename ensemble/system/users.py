"""The person at the keyboard, as the environment names them."""

from __future__ import annotations

import os

from ensemble.system.paths import IS_WINDOWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def read_login(environ: Mapping[str, str]) -> str:
    return environ.get("USER") or environ.get("USERNAME", "")


def read_home(environ: Mapping[str, str]) -> str | None:
    """On Windows the runtimes ignore a `HOME` that Git Bash has set."""
    return (environ.get("USERPROFILE") if IS_WINDOWS else None) or environ.get("HOME")


def find_rightful_owner(folder: str) -> int | None:
    """Give the user who should own what is made in `folder`: under sudo, the folder's owner."""
    return None if IS_WINDOWS else os.geteuid() or os.stat(folder).st_uid
