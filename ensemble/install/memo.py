"""What is remembered of one file from `install` to `uninstall`."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class FileMemo:
    """Entries fill it in as they are added. It may have been lost by the time they are removed.

    installed: the file was written to before, so a value with no mark may be ours.
    existed: the user had the file.
    blank: its text, if that was only white space.
    empty: by JSON route, the white space inside each container that the user had empty.
    had: each route and value of ours that the user had first.
    path: the ledger's path as it was written, which a move of the project makes wrong.
    """

    installed: bool = False
    existed: bool = False
    blank: str = ""
    empty: dict[str, str] = field(default_factory=dict)
    had: list[list[object]] = field(default_factory=list)
    path: str = ""
