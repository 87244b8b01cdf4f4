"""Claims as a tree of paths."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.dashboard.rules.shapes import ClaimRow
    from ensemble.needs.rules.shapes import ListedClaim


# Deeper parts share one row, which also bounds the recursion.
_DEPTH_MAX = 12


class _Node:
    def __init__(self) -> None:
        self.claims: list[ListedClaim] = []
        self.below: dict[str, _Node] = {}


def grow_tree(claims: Iterable[ListedClaim]) -> list[ClaimRow]:
    """Give the tree's rows from the top, each with its `name`, `path`, `depth` and `claims`.

    An unclaimed folder with a single entry shares that entry's row.
    """
    top = _Node()
    for claim in claims:
        node = top
        for part in [claim["label"]] if "resource" in claim else _split(claim["label"]):
            node = node.below.setdefault(part, _Node())
        node.claims.append(claim)
    return _list_rows(top, "", 0)


def _split(label: str) -> list[str]:
    return label.split("/", _DEPTH_MAX)


def _list_rows(parent: _Node, above: str, depth: int) -> list[ClaimRow]:
    rows: list[ClaimRow] = []
    for name, node in sorted(parent.below.items(), key=lambda pair: pair[0]):
        while not node.claims and len(node.below) == 1:
            ((part, node),) = node.below.items()
            name = f"{name}/{part}"
        name += "/" if node.below else ""
        rows.append({"name": name, "path": above + name, "depth": depth, "claims": node.claims})
        rows += _list_rows(node, above + name, depth + 1)
    return rows
