"""A linear model over features, and the packed form in which it ships."""

from __future__ import annotations

from binascii import a2b_base64
from math import exp, log, sqrt
from sys import byteorder

from ensemble.core.mirror.kinds import KINDS, MILESTONE_KINDS

COLUMNS = len(KINDS)
ZERO_BYTE = 128
_LANE_BYTES = 4
_MILESTONES = len(MILESTONE_KINDS)


def damp(feature_count: int) -> float:
    """Give the value of each feature, so that a long text is not surer for its length alone."""
    return 1 / sqrt(sqrt(feature_count))


class _WideRows(dict[int, int]):
    """Each row as one integer with 32 bits to a column, so one addition adds every column."""

    def __init__(self, table: bytes) -> None:
        self._table = table

    def __missing__(self, start: int) -> int:
        row = self._table[start : start + COLUMNS]
        lanes = b"".join([weight.to_bytes(_LANE_BYTES, byteorder) for weight in row])
        self[start] = wide = int.from_bytes(lanes, byteorder)
        return wide


class Model:
    """Unpacks three sections, parted by blank lines.

    They hold each column's step and then each column's bias, the feature names, and in base64 a
    row of one byte a column for each feature. Rows stay bytes until used, to load quickly.
    """

    def __init__(self, packed: str) -> None:
        numbers, names, rows = packed.split("\n\n")
        values = [float(number) for number in numbers.split()]
        self._steps, self._biases = values[:COLUMNS], values[COLUMNS:]
        table = a2b_base64(rows)
        self._rows = _WideRows(table)
        self.vocabulary = dict(zip(names.split(), range(0, len(table), COLUMNS), strict=True))

    def score(self, features: set[str]) -> tuple[float, str, str]:
        """Return the log-odds of a milestone, and the likeliest milestone and noise kinds."""
        rows = [self._rows[at] for at in map(self.vocabulary.get, features) if at is not None]
        totals = memoryview(sum(rows).to_bytes(COLUMNS * _LANE_BYTES, byteorder)).cast("I")
        zero = ZERO_BYTE * len(rows)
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
