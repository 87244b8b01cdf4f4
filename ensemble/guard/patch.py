"""The files that a patch in Codex's `apply_patch` syntax changes."""

from __future__ import annotations

_UPDATE = "*** Update File:"
_ADD = "*** Add File:"
_HEADERS = (_ADD, "*** Delete File:", _UPDATE, "*** Move to:")


def patched_paths(text: str) -> list[str]:
    """Return each path once, in order and as the patch spells it. A move gives both its ends."""
    return _list_paths(text, _HEADERS)


def added_paths(text: str) -> list[str]:
    """Return the paths that are written whole. Codex adds a file over one that exists."""
    return _list_paths(text, (_ADD,))


def _list_paths(text: str, headers: tuple[str, ...]) -> list[str]:
    paths: dict[str, None] = {}
    in_update = False
    for raw in text.lstrip("\ufeff").split("\n"):
        # A header may be padded, except inside an update, where a leading space marks context.
        line = raw.rstrip() if in_update else raw.strip()
        if line.startswith(_HEADERS):
            in_update = line.startswith((_UPDATE, "*** Move to:"))
            if line.startswith(headers) and (path := line.partition(":")[2].strip()):
                paths[path] = None
    return list(paths)
