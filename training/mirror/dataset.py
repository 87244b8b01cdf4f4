"""The labelled corpus and its fixed split."""

from __future__ import annotations

import re
import zlib
from pathlib import Path
from typing import NamedTuple

from ensemble.core.formats.encoding import decode_text
from ensemble.mirror.rules.kinds import KINDS, MILESTONE_KINDS

HERE = Path(__file__).parent
HELD_OUT_ONE_IN = 5

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


class Line(NamedTuple):
    scenario: str
    kind: str
    recipient: str | None
    text: str

    @property
    def is_milestone(self) -> bool:
        return self.kind in MILESTONE_KINDS

    @property
    def is_held_out(self) -> bool:
        """The scenario's name alone decides, so adding text never moves a line across."""
        return zlib.crc32(self.scenario.encode()) % HELD_OUT_ONE_IN == 0


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Return the number and the columns of each line that is not blank."""
    lines = decode_text(path.read_bytes(), str(path)).split("\n")
    return [(number, line.split("\t")) for number, line in enumerate(lines, 1) if line.strip()]


def read_scenario(path: Path) -> list[Line]:
    lines = []
    for number, row in read_rows(path):
        if len(row) != 3 or row[0] not in KINDS or not row[2].strip():
            raise ValueError(f"{path}:{number}: expected a kind, a recipient and text, with tabs")
        text = re.sub(r"\\([nt\\])", lambda match: _ESCAPES[match[1]], row[2])
        lines.append(Line(path.stem, row[0], None if row[1] == "-" else row[1], text.strip()))
    return lines


def read_corpus() -> list[Line]:
    return [line for path in sorted(HERE.glob("corpus/*.tsv")) for line in read_scenario(path)]


def read_writers() -> dict[str, str]:
    """Map each scenario to the writer of its lines."""
    return {scenario: writer for _, (scenario, writer) in read_rows(HERE / "writers.tsv")}
