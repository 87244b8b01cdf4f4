"""A linear model over features, and the packed form in which it ships."""

from __future__ import annotations

from binascii import a2b_base64
from collections.abc import Iterable
from math import exp, log, sqrt
from sys import byteorder

from ensemble.mirror.rules.kinds import KINDS, MILESTONE_KINDS

COLUMNS = len(KINDS)
ZERO_BYTE = 128
_LANE_BYTES = 4
_LOW_BYTE = 0 if byteorder == "little" else _LANE_BYTES - 1
# One more lane holds 1 in every row, and so counts the rows that were added up.
_ROW_BYTES = (COLUMNS + 1) * _LANE_BYTES
# A hook judges fewer texts than this. A stream is better off with every row made ready.
_FEW_TEXTS = 250
_MILESTONES = len(MILESTONE_KINDS)


def damp(feature_count: int) -> float:
    """Give the value of each feature, so that a long text is not surer for its length alone."""
    return 1 / sqrt(sqrt(feature_count))


class Model:
    """Unpacks three sections, parted by blank lines.

    They hold the threshold with each column's step and bias, the feature names, and in base64 a
    row of one byte a column for each feature. Rows stay bytes until used, to load quickly.
    """

    def __init__(self, packed: str) -> None:
        numbers, names, rows = packed.split("\n\n")
        self.threshold, *values = [float(number) for number in numbers.split()]
        self._steps, self._biases = values[:COLUMNS], values[COLUMNS:]
        self._table = a2b_base64(rows)
        self.vocabulary = dict(zip(names.split(), range(len(self._table) // COLUMNS), strict=True))
        self._rows: dict[str, int] = {}
        self._scored = 0

    def _widen(self, names: Iterable[str]) -> None:
        """Make each row one integer with 32 bits a column, so one addition adds every column."""
        lanes = bytearray(_ROW_BYTES)
        for name in names:
            start = self.vocabulary[name] * COLUMNS
            lanes[_LOW_BYTE::_LANE_BYTES] = self._table[start : start + COLUMNS] + b"\1"
            self._rows[name] = int.from_bytes(lanes, byteorder)

    def score(self, features: set[str]) -> tuple[float, str, str]:
        """Return the log-odds of a milestone, and the likeliest milestone and noise kinds."""
        self._scored += 1
        if self._scored <= _FEW_TEXTS:
            is_stream = self._scored == _FEW_TEXTS
            self._widen(self.vocabulary if is_stream else self.vocabulary.keys() & features)
        summed = sum(filter(None, map(self._rows.get, features)))
        *totals, known = memoryview(summed.to_bytes(_ROW_BYTES, byteorder)).cast("I").tolist()
        zero = ZERO_BYTE * known
        value = damp(len(features))
        kinds = [
            (total - zero) * step * value + bias
            for total, step, bias in zip(totals, self._steps, self._biases, strict=True)
        ]
        milestone_mass, milestone = _weigh(kinds[:_MILESTONES])
        noise_mass, noise = _weigh(kinds[_MILESTONES:])
        return milestone_mass - noise_mass, KINDS[milestone], KINDS[_MILESTONES + noise]


def _weigh(scores: list[float]) -> tuple[float, int]:
    """Return the log of the summed exponentials, and the place of the best score."""
    best = max(scores)
    return best + log(sum([exp(score - best) for score in scores])), scores.index(best)
