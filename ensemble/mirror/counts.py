"""How much the mirror has kept and dropped. The counts are disposable, so not in the journal."""

from __future__ import annotations

import os

from ensemble.core.jsontext import format_json, parse_json
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import PRESENCE_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


COUNTS_WAIT_SECONDS = 0.2
_COUNTS_NAME = "mirror-counts.json"


def read_counts(ledger: str) -> dict[tuple[str, ...], int]:
    """Give the number of messages for each decision, kind and rule. A damaged file holds none."""
    try:
        rows = parse_json(disk.read_view(os.path.join(ledger, PRESENCE_NAME, _COUNTS_NAME)) or "[]")
        return {(str(one), str(kind), str(rule)): int(count) for one, kind, rule, count in rows}
    except (ValueError, TypeError, OverflowError):
        return {}


def add_counts(ledger: str, decisions: Iterable[tuple[str, ...]]) -> None:
    folder = os.path.join(ledger, PRESENCE_NAME)
    disk.make_folder(folder)
    with Lock(os.path.join(folder, "mirror.lock"), COUNTS_WAIT_SECONDS):
        counts = read_counts(ledger)
        for decision in decisions:
            counts[decision] = counts.get(decision, 0) + 1
        rows = [[*decision, count] for decision, count in counts.items()]
        disk.replace_file(os.path.join(folder, _COUNTS_NAME), format_json(rows).encode())
