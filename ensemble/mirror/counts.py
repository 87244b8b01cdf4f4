"""How much the mirror has kept and dropped. The counts are disposable, so not in the journal."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypedDict

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.mirror.rules.team import DROP, MIRROR, Decision
from ensemble.store import disk
from ensemble.store.lock import Lock
from ensemble.store.presence import PRESENCE_NAME

COUNTS_WAIT_SECONDS = 0.2
_COUNTS_NAME = "mirror-counts.json"


class RuleCount(TypedDict):
    decision: str
    kind: str
    rule: str
    count: int


class Totals(TypedDict):
    mirrored: int
    dropped: int
    counts: list[RuleCount]


def report_counts(ledger: str) -> Totals:
    """Give the totals, and a row for each decision, kind and rule, the commonest first."""
    found = _read_counts(ledger)
    rows = sorted(found.items(), key=lambda row: (-row[1], row[0]))
    return {
        "mirrored": sum(count for key, count in rows if key[0] == MIRROR),
        "dropped": sum(count for key, count in rows if key[0] == DROP),
        "counts": [
            {"decision": decision, "kind": kind, "rule": rule, "count": count}
            for (decision, kind, rule), count in rows
        ],
    }


def count_decisions(ledger: str, decisions: Sequence[Decision]) -> None:
    """Counts are disposable, so failing to keep them fails nothing."""
    if decisions:
        with suppress(OSError, EnsembleError):
            _add_counts(ledger, decisions)


def _read_counts(ledger: str) -> dict[tuple[str, ...], int]:
    """Give the number of messages for each decision, kind and rule. A damaged file holds none."""
    try:
        rows = parse_json(disk.read_view(os.path.join(ledger, PRESENCE_NAME, _COUNTS_NAME)) or "[]")
        return {(str(one), str(kind), str(rule)): int(count) for one, kind, rule, count in rows}
    except (ValueError, TypeError, OverflowError):
        return {}


def _add_counts(ledger: str, decisions: Iterable[tuple[str, ...]]) -> None:
    folder = os.path.join(ledger, PRESENCE_NAME)
    disk.make_folder(folder)
    with Lock(os.path.join(folder, "mirror.lock"), COUNTS_WAIT_SECONDS):
        counts = _read_counts(ledger)
        for decision in decisions:
            counts[decision] = counts.get(decision, 0) + 1
        rows = [[*decision, count] for decision, count in counts.items()]
        disk.replace_file(os.path.join(folder, _COUNTS_NAME), format_json(rows).encode())
