"""The person at the keyboard, as the environment names them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def read_login(environ: Mapping[str, str]) -> str:
    return environ.get("USER") or environ.get("USERNAME", "")


def read_home(environ: Mapping[str, str]) -> str | None:
    return environ.get("HOME") or environ.get("USERPROFILE")
