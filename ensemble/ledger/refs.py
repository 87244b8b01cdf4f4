"""Result pointers, checked against the disk."""

from __future__ import annotations

import os

from ensemble.core.recall.pointers import is_url
from ensemble.core.text import make_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.store.transaction import Store


def place_refs(store: Store, refs: Sequence[str]) -> list[str]:
    """Write relative pointers from the project's root, where their reader will look for them."""
    workspace, placed = store.workspace, []
    cwd = workspace.find_cwd()
    for ref in refs:
        path = ref if os.path.exists(os.path.join(cwd, ref)) else _strip_position(ref)
        from_cwd = os.path.normpath(os.path.join(cwd, path))
        if is_url(ref) or not ref.strip():
            placed.append(ref)
        elif os.path.exists(from_cwd) and not os.path.isabs(path) and workspace.split_path(cwd)[1]:
            placed.append((workspace.split_path(from_cwd)[1] or ".") + ref[len(path) :])
        else:
            placed.append(ref)
            if not any(os.path.exists(os.path.join(top, path)) for top in (cwd, workspace.root)):
                store.remark(f"The pointer {make_line(ref)} does not exist here.")
    return placed


def _strip_position(ref: str) -> str:
    """Drop a `:line`, `:line:column` or `#anchor` from the end of a path."""
    path = ref.partition("#")[0]
    for _ in range(2):
        head, colon, tail = path.rpartition(":")
        path = head if colon and tail.replace("-", "").isdigit() else path
    return path or ref
