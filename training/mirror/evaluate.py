"""Measure the shipped filter: `python -m training.mirror.evaluate [FILE]`.

FILE has one JSON object a line, as for `ensemble mirror`, each with a `decision` of `mirror` or
`drop`. Without it, the corpus's held-out scenarios are measured.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text
from ensemble.mirror.message_lines import parse_message
from ensemble.mirror.rules.team import DEFAULT_LEAD, DROP, MIRROR, Team
from ensemble.mirror.weights import load_model
from training.mirror.dataset import read_corpus


class Trial(NamedTuple):
    source: str
    is_milestone: bool
    is_kept: bool


def try_message(sender: str, recipient: str | None, text: str) -> bool:
    """Each message stands alone: the filter is told no teammate's name."""
    return Team(DEFAULT_LEAD, load_model).decide(sender, recipient, text)[0].decision == MIRROR


def try_held_out() -> list[Trial]:
    return [
        Trial("", line.is_milestone, try_message(DEFAULT_LEAD, line.recipient and "pi", line.text))
        for line in read_corpus()
        if line.is_held_out
    ]


def try_file(path: Path) -> Iterator[Trial]:
    for number, line in enumerate(decode_text(path.read_bytes(), str(path)).split("\n"), 1):
        try:
            if message := parse_message(line):
                row = {key.strip().lower(): value for key, value in json.loads(line).items()}
                label = str(row.get("decision")).strip().lower()
                if label not in (MIRROR, DROP):
                    raise ValueError(f'"decision" must be {MIRROR} or {DROP}')
                yield Trial(str(row.get("source") or ""), label == MIRROR, try_message(*message))
        except ValueError as error:
            raise ValueError(f"{path}:{number}: {error}") from None


def describe_share(trials: list[Trial], *, of_milestones: bool) -> str:
    kept = [one.is_kept for one in trials if one.is_milestone == of_milestones]
    return f"{sum(kept)} of {len(kept)} ({sum(kept) / len(kept):.1%})" if kept else "none labelled"


def format_row(name: str, trials: list[Trial]) -> str:
    kept, passed = (describe_share(trials, of_milestones=side) for side in (True, False))
    return f"| {name} | {len(trials)} | {kept} | {passed} |"


def tabulate(trials: list[Trial]) -> str:
    rows = ["| Source | Paragraphs | Milestones kept | Noise passed |", "|---|--:|--:|--:|"]
    for source in sorted({one.source for one in trials} - {""}):
        rows.append(format_row(source, [one for one in trials if one.source == source]))
    return "\n".join([*rows, format_row("All", trials)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="labelled messages")
    path = parser.parse_args().file
    try:
        print(tabulate(list(try_file(path)) if path else try_held_out()))
    except (OSError, ValueError, EnsembleError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
