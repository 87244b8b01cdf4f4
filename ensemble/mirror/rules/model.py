"""A linear model over features, and the packed form in which it ships."""

from __future__ import annotations

from binascii import a2b_base64
from math import exp, log, sqrt
from sys import byteorder

from ensemble.mirror.rules.kinds import KINDS, MILESTONE_KINDS

COLUMNS = len(KINDS)
ZERO_BYTE = 128
_LANE_BYTES = 4
_LOW_BYTE = 0 if byteorder == "little" else _LANE_BYTES - 1
# One more lane holds 1 in every row, and so counts the rows that were added up.
_ROW_BYTES = (COLUMNS + 1) * _LANE_BYTES
_MILESTONES = len(MILESTONE_KINDS)


def damp(feature_count: int) -> float:
    """Give the value of each feature, so that a long text is not surer for its length alone."""
    return 1 / sqrt(sqrt(feature_count))


class _Rows(dict[int, int]):
    """Each row as one integer with 32 bits a column, so that one addition adds every column.

    A row is made when it is first used, since a hook needs few of them.
    """

    def __init__(self, table: bytes) -> None:
        self._table = table

    def __missing__(self, number: int) -> int:
        lanes, start = bytearray(_ROW_BYTES), (number - 1) * COLUMNS
        lanes[_LOW_BYTE::_LANE_BYTES] = self._table[start : start + COLUMNS] + b"\1"
        self[number] = int.from_bytes(lanes, byteorder)
        return self[number]


class Model:
    """Unpacks three sections, parted by blank lines.

    They hold the threshold with each column's step and bias, the feature names, and in base64 a
    row of one byte a column for each feature.
    """

    def __init__(self, packed: str) -> None:
        numbers, names, rows = packed.split("\n\n")
        self.threshold, *values = [float(number) for number in numbers.split()]
        self._steps, self._biases = values[:COLUMNS], values[COLUMNS:]
        table = a2b_base64(rows)
        # Rows count from 1, so that only a feature that is unknown gives a false value.
        self.vocabulary = dict(zip(names.split(), range(1, len(table) // COLUMNS + 1), strict=True))
        self._rows = _Rows(table)

    def score(self, features: set[str]) -> tuple[float, str, str]:
        """Return the log-odds of a milestone, and the likeliest milestone and noise kinds."""
        summed = sum(map(self._rows.__getitem__, filter(None, map(self.vocabulary.get, features))))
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
